//! What a module's reader builds provider blocks with, when any input may be unknown.

use std::borrow::Borrow;
use std::ops::{BitAnd, BitOr, Not};
use std::sync::Arc;

use gkeel_spec::{Author, Map, Node, Origin, Value};

use crate::value::{derived, to_bool, to_float};

/// A condition in three-valued logic.
#[derive(Clone, Debug, PartialEq)]
pub enum When {
    Yes,
    No,
    /// It depends on what is named.
    Unknown(Arc<str>),
}

impl When {
    pub fn of(node: &Node, test: impl FnOnce(&Node) -> bool) -> Self {
        match &node.value {
            Value::Unknown(what) => Self::Unknown(Arc::clone(what)),
            _ => test(node).into(),
        }
    }

    pub fn on(node: &Node) -> Self {
        Self::of(node, |node| to_bool(node) == Some(true))
    }

    pub fn not_null(node: &Node) -> Self {
        Self::of(node, |node| !node.is_null())
    }

    /// Neither null nor an empty string, list or map.
    pub fn filled(node: &Node) -> Self {
        Self::of(node, |node| match &node.value {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::List(items) => !items.is_empty(),
            Value::Map(map) => !map.is_empty(),
            _ => true,
        })
    }

    pub fn is(node: &Node, text: &str) -> Self {
        Self::of(node, |node| node.as_str() == Some(text))
    }

    /// Also true of what is no number at all, so that it reaches the provider and is reported.
    pub fn positive(node: &Node) -> Self {
        Self::of(node, |node| to_float(node).map_or(!node.is_null(), |number| number > 0.0))
    }

    pub fn holds(&self) -> bool {
        *self == Self::Yes
    }

    pub fn pick(&self, then: impl Borrow<Node>, otherwise: impl Borrow<Node>) -> Node {
        match self {
            Self::Yes => then.borrow().clone(),
            Self::No => otherwise.borrow().clone(),
            Self::Unknown(what) => derived(then.borrow(), Value::Unknown(Arc::clone(what))),
        }
    }

    /// `value` if it holds, and null if it does not.
    pub fn then(&self, value: impl Borrow<Node>) -> Node {
        self.pick(value, Node::default())
    }

    /// As a bool with the origin of `from`.
    pub fn to_node(&self, from: &Node) -> Node {
        self.pick(derived(from, true), derived(from, false))
    }
}

impl From<bool> for When {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Not for When {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            unknown => unknown,
        }
    }
}

impl<T: Into<When>> BitAnd<T> for When {
    type Output = Self;

    fn bitand(self, other: T) -> Self {
        match (self, other.into()) {
            (Self::No, _) | (_, Self::No) => Self::No,
            (Self::Yes, other) | (other, _) => other,
        }
    }
}

impl<T: Into<When>> BitOr<T> for When {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        !(!self & !other.into())
    }
}

/// The arguments of a block under construction. A dotted path makes the nested blocks on its way.
#[derive(Clone, Debug)]
pub struct Arguments(pub Node);

impl Arguments {
    pub fn new(origin: &Origin) -> Self {
        Self(Node::new(Map::default(), Origin { secret: false, ..origin.clone() }))
    }

    /// Sets nothing, and makes no block, for null.
    pub fn set(&mut self, path: &str, value: impl Borrow<Node>) {
        let value = value.borrow();
        if !value.is_null() {
            self.0.set(path, value.clone());
        }
    }

    /// A `dynamic` block.
    pub fn block(&mut self, path: &str, when: impl Into<When>, fill: impl FnOnce(&mut Self)) {
        match when.into() {
            When::No => {}
            When::Yes => self.0.set(path, self.nested(fill)),
            When::Unknown(what) => self.0.set(path, derived(&self.0, Value::Unknown(what))),
        }
    }

    /// A block to put in a list. It takes the origin of the first argument that the user wrote.
    pub fn nested(&self, fill: impl FnOnce(&mut Self)) -> Node {
        let mut block = Self::new(&Origin { author: Author::Tool, ..self.0.origin.clone() });
        fill(&mut block);
        let mut arguments = block.0.as_map().into_iter().flat_map(Map::values);
        if let Some(written) = arguments.find(|node| node.origin.author == Author::User) {
            block.0.origin = Origin { secret: false, ..written.origin.clone() };
        }
        block.0
    }
}

/// Terraform's `concat`. Null adds nothing, and anything else that is no list is one item.
pub fn concat<'a>(parts: impl IntoIterator<Item = &'a Node>) -> Node {
    let mut whole = Node::default();
    let mut items = Vec::new();
    for part in parts {
        let added = crate::value::blocks(part);
        items.extend_from_slice(added);
        take_origin(&mut whole, part, !added.is_empty());
    }
    Node::new(items, whole.origin)
}

/// Terraform's `merge`. Null adds nothing, and one unknown map makes the whole unknown.
pub fn merge<'a>(parts: impl IntoIterator<Item = &'a Node>) -> Node {
    let mut whole = Node::default();
    let mut entries = Map::default();
    for part in parts {
        if part.is_unknown() {
            return part.clone();
        }
        let added = part.as_map().into_iter().flatten();
        entries.extend(added.map(|(key, entry)| (key.clone(), entry.clone())));
        take_origin(&mut whole, part, part.as_map().is_some_and(|map| !map.is_empty()));
    }
    Node::new(entries, whole.origin)
}

/// A collection points at the last part that the user wrote, or else at its first.
fn take_origin(whole: &mut Node, part: &Node, adds: bool) {
    if (adds && part.origin.author == Author::User) || whole.origin.span.is_none() {
        whole.origin = Origin { secret: false, ..part.origin.clone() };
    }
}

#[test]
fn an_unknown_decides_only_what_the_rest_leaves_open() {
    let unknown = || When::Unknown("x".into());
    assert_eq!((unknown() & false, unknown() | true), (When::No, When::Yes));
    assert_eq!((unknown() & true, unknown() | false), (unknown(), unknown()));
}
