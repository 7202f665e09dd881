//! A value in a resource, with its path and the user's name for it.

use std::fmt;

use gkeel_spec::{Author, Node, Resource, Value};

/// Field names that say nothing without the one before them.
const VAGUE: [&str; 3] = ["enabled", "disabled", "mode"];

/// It displays as the user's name for it, in backticks.
#[derive(Clone)]
pub(crate) struct Field<'a, T = ()> {
    pub resource: &'a Resource,
    pub node: &'a Node,
    pub value: T,
    /// From the resource's root, as far as the first list.
    pub path: Vec<&'a str>,
    in_list: bool,
    /// The API's name for it, and for what holds it.
    names: [&'a str; 2],
}

pub(crate) type Text<'a> = Field<'a, &'a str>;
pub(crate) type Int<'a> = Field<'a, i64>;

impl<'a> Field<'a> {
    pub fn root(resource: &'a Resource) -> Self {
        let names = ["", ""];
        Self { resource, node: &resource.body, value: (), path: Vec::new(), in_list: false, names }
    }
}

impl<'a, T> Field<'a, T> {
    pub fn with<U>(&self, value: U) -> Field<'a, U> {
        let Self { resource, node, in_list, names, .. } = *self;
        Field { resource, node, value, path: self.path.clone(), in_list, names }
    }

    /// `node`, as if it were under `key` in this one.
    pub fn child(&self, key: &'a str, node: &'a Node) -> Field<'a> {
        let mut child = Field { node, names: [key, self.names[0]], ..self.with(()) };
        child.path.extend(Some(key).filter(|_| !self.in_list));
        child
    }

    /// The field at a dotted path, if it is there and may be judged.
    pub fn at(&self, path: &'a str) -> Option<Field<'a>> {
        let node =
            path.split(['.']).try_fold(self.node, |node, key| node.get(key).filter(is_open))?;
        let mut names = path.rsplit(['.']).chain(self.names);
        let names = [names.next()?, names.next()?];
        let mut field = Field { node, names, ..self.with(()) };
        field.path.extend(path.split(['.']).filter(|_| !self.in_list));
        Some(field)
    }

    pub fn first(&self, paths: &[&'a str]) -> Option<Field<'a>> {
        paths.iter().find_map(|path| self.at(path))
    }

    pub fn as_text(&self) -> Option<Text<'a>> {
        self.node.as_str().filter(|_| is_open(&self.node)).map(|text| self.with(text))
    }

    /// A string that is not empty.
    pub fn text(&self, path: &'a str) -> Option<Text<'a>> {
        self.at(path)?.as_text().filter(|text| !text.value.is_empty())
    }

    pub fn int(&self, path: &'a str) -> Option<Int<'a>> {
        let field = self.at(path)?;
        Some(field.with(field.node.as_i64()?))
    }

    pub fn positive(&self, path: &'a str) -> Option<Int<'a>> {
        self.int(path).filter(|count| count.value > 0)
    }

    pub fn on(&self, path: &'a str) -> Option<Field<'a>> {
        self.at(path).filter(|field| field.node.as_bool() == Some(true))
    }

    /// A `false` that is sent.
    pub fn off(&self, path: &'a str) -> Option<Field<'a>> {
        self.at(path).filter(|field| field.node.as_bool() == Some(false))
    }

    /// Whether the field is certainly left out.
    pub fn lacks(&self, path: &str) -> bool {
        self.node.at(path).is_none()
    }

    /// Whether the field is certainly left out, false, 0 or empty.
    pub fn is_zero(&self, path: &str) -> bool {
        self.node.at(path).is_none_or(|node| match &node.value {
            Value::List(items) => items.is_empty(),
            Value::String(text) => matches!(text.as_str(), "" | "0"),
            other => matches!(other, Value::Bool(false) | Value::Int(0)),
        })
    }

    /// The known items of the list at a path. Each goes by the list's name.
    pub fn items(&self, path: &'a str) -> Vec<Field<'a>> {
        let Some(list) = self.at(path) else { return Vec::new() };
        let items = list.node.as_list().unwrap_or_default().iter().filter(is_open);
        items.map(|node| Field { node, in_list: true, ..list.clone() }).collect()
    }

    pub fn texts(&self, path: &'a str) -> impl Iterator<Item = Text<'a>> + use<'a, T> {
        self.items(path).into_iter().filter_map(|item| item.as_text())
    }

    /// The entries of the map at a path, with their keys as values. Each goes by the map's name.
    pub fn entries(&self, path: &'a str) -> Vec<Text<'a>> {
        let Some(map) = self.at(path) else { return Vec::new() };
        let entries = map.node.as_map().into_iter().flatten();
        let entry = |(key, node): (&'a String, _)| {
            Field { names: map.names, ..map.child(key, node) }.with(&**key)
        };
        entries.map(entry).collect()
    }

    pub fn is_written(&self) -> bool {
        self.node.origin.author == Author::User
    }
}

/// A secret counts as unknown, so that no message can show it.
pub(crate) fn is_open(node: &&Node) -> bool {
    !node.is_unknown() && !node.origin.secret
}

impl<T> fmt::Display for Field<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.node.origin.spelling.as_deref(), self.names) {
            (Some(own), [_, parent]) if VAGUE.contains(&own) => {
                write!(f, "`{}.{own}`", snake_case(parent))
            }
            (Some(own), _) => write!(f, "`{own}`"),
            (None, [own, parent]) if VAGUE.contains(&own) => write!(f, "`{parent}.{own}`"),
            (None, [own, _]) => write!(f, "`{own}`"),
        }
    }
}

fn snake_case(name: &str) -> String {
    let letters =
        name.chars().flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c]));
    letters.collect::<String>().to_ascii_lowercase()
}
