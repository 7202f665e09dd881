//! From YAML nodes to values, directed by the schema's types.
//!
//! What cannot be read is reported and becomes an unknown value, on which no rule then fires.

use gkeel_diag::rule::{READ_ONLY_FIELD, TYPE_MISMATCH, UNSUPPORTED_INPUT};
use gkeel_diag::{Diagnostic, Sources, Span, surely_meant};
use gkeel_schema::{Field, Message, Type};
use gkeel_spec::{Map, Node, Origin, Value};
use gkeel_yaml::{self as yaml, Entry, Mapping};

use super::foreign_names::field_called;
use super::scalars::{self, is_writable};
use super::suggest;

const STANDARD_TAGS: [&str; 9] =
    ["!", "!!bool", "!!float", "!!int", "!!map", "!!null", "!!seq", "!!str", "!!timestamp"];
/// Marks a value of a base that needs the project, while that is unknown. No file can write this tag.
pub(super) const UNKNOWN_PROJECT_TAG: &str = "unknown project";
/// Searching for what was meant is slow, and nobody reads past this many findings.
const MOST_SUGGESTIONS: usize = 1000;

/// The field that a bare string stands for, in a type that allows one.
pub(super) fn shorthand(message: &Message) -> Option<&'static str> {
    (message.name == "gkeel.Role").then_some("role")
}

pub(super) fn unreadable(origin: Origin) -> Node {
    Node::new(Value::Unknown("invalid".into()), origin)
}

pub(super) fn origin_of(entry: &Entry) -> Origin {
    Origin { key: Some(entry.key_span), ..Origin::written(entry.value.span) }
}

pub(super) struct Decoder<'a> {
    pub sources: &'a Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Decoder<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, diagnostics: Vec::new() }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// An entry's value as `ty`. A null stays a null.
    pub fn entry(&mut self, entry: &Entry, ty: &Type) -> Node {
        self.decode(&entry.value, ty, &entry.key, origin_of(entry))
    }

    fn decode(&mut self, node: &yaml::Node, ty: &Type, name: &str, origin: Origin) -> Node {
        if node.tag.as_deref() == Some(UNKNOWN_PROJECT_TAG) {
            return Node::new(Value::Unknown("project".into()), origin);
        }
        if let Some(tag) = node.tag.as_deref().filter(|tag| !STANDARD_TAGS.contains(tag)) {
            let message = format!("`{name}` has the tag `{tag}`, which gkeel does not read");
            self.report(Diagnostic::error(UNSUPPORTED_INPUT, message).at(origin.anchor()));
            return unreadable(origin);
        }
        let value = match (&node.value, ty) {
            _ if node.is_null() => Some(Value::Null),
            (yaml::Value::Sequence(items), Type::List(item)) => Some(self.list(items, item, name)),
            (yaml::Value::Sequence(items), Type::Any) => Some(self.list(items, ty, name)),
            (yaml::Value::Mapping(map), Type::Map(item)) => Some(self.map(map, item)),
            (yaml::Value::Mapping(map), Type::Any) => Some(self.map(map, ty)),
            (yaml::Value::Mapping(map), Type::Message(message)) => {
                Some(self.message(map, message, name))
            }
            (yaml::Value::Scalar(scalar), Type::Message(message)) => {
                shorthand(message).map(|key| {
                    Map::from_iter([(key.to_owned(), Node::new(&*scalar.text, origin.clone()))])
                        .into()
                })
            }
            (yaml::Value::Scalar(scalar), _) => scalars::decode(scalar, ty),
            _ => None,
        };
        match value {
            Some(value) => Node::new(value, origin),
            None => {
                self.mismatch(node, ty, name, origin.key);
                unreadable(origin)
            }
        }
    }

    fn list(&mut self, items: &[yaml::Node], ty: &Type, name: &str) -> Value {
        let items =
            items.iter().map(|item| self.decode(item, ty, name, Origin::written(item.span)));
        items.filter(|item| !item.is_null()).collect::<Vec<_>>().into()
    }

    fn map(&mut self, mapping: &Mapping, ty: &Type) -> Value {
        let entries = mapping.entries.iter().map(|e| (e.key.to_string(), self.entry(e, ty)));
        entries.filter(|(_, node)| !node.is_null()).collect::<Map>().into()
    }

    fn message(&mut self, mapping: &Mapping, message: &'static Message, name: &str) -> Value {
        let mut map = Map::with_capacity_and_hasher(mapping.entries.len(), Default::default());
        for entry in &mapping.entries {
            match message.field(&entry.key) {
                Some(_) if entry.value.is_null() => {}
                Some(field) if is_writable(field) => {
                    let mut node = self.entry(entry, &field.ty);
                    if field.name == "password" {
                        node.origin.secret = true;
                        self.sources.conceal(entry.value.span);
                    }
                    map.insert(field.name.to_owned(), node);
                }
                Some(field) => self.read_only(entry, field),
                None => map.extend(self.unknown_field(entry, mapping, message, name)),
            }
        }
        map.into()
    }

    /// Reports the entry, and marks as unknown the field that it was probably meant to set.
    fn unknown_field(
        &mut self,
        entry: &Entry,
        mapping: &Mapping,
        message: &'static Message,
        name: &str,
    ) -> Option<(String, Node)> {
        // A name that is one slip from its field is a misspelling, which `--fix` can correct.
        let is_slip = |path: &&str| surely_meant(&entry.key, [*path]).is_some();
        if let Some(path) = field_called(&entry.key, message).filter(|path| !is_slip(path)) {
            self.unknown_key(entry, mapping, &[], name);
            let help = format!("gkeel uses the API's name for it: `{path}`");
            self.diagnostics.last_mut()?.help = Some(help);
            let meant = message.field(path).filter(|_| mapping.entry(path).is_none())?;
            return Some((meant.name.to_owned(), unreadable(origin_of(entry))));
        }
        let fields = message.fields().iter().filter(|field| is_writable(field));
        let names: Vec<_> = fields.map(|field| field.name).collect();
        let meant = self.unknown_key(entry, mapping, &names, name);
        let Some(field) = meant.and_then(|meant| message.field(meant)) else {
            let last = self.diagnostics.last_mut();
            if let Some((error, help)) = last.zip(suggest::further_down(&entry.key, message)) {
                error.help = Some(help);
            }
            return None;
        };
        if field.ty.element().as_message().is_some() && entry.value.as_scalar().is_none() {
            self.entry(entry, &field.ty);
        }
        Some((field.name.to_owned(), unreadable(origin_of(entry))))
    }

    /// Reports a key that is not `known`. Returns the one it probably stands for, if that is unset.
    pub fn unknown_key(
        &mut self,
        entry: &Entry,
        mapping: &Mapping,
        known: &[&'static str],
        holder: &str,
    ) -> Option<&'static str> {
        let known = if self.diagnostics.len() < MOST_SUGGESTIONS { known } else { &[] };
        let (error, meant) = suggest::unknown_key(entry, mapping, known, holder);
        self.report(error);
        meant
    }

    fn read_only(&mut self, entry: &Entry, field: &Field) {
        if field.name == "clientKey" {
            self.sources.conceal(entry.value.span);
        }
        let help = match field.name {
            "location" | "zone" | "name" => "remove it: `metadata` says where and what this is",
            _ => "remove it",
        };
        let message = format!("`{}` is set by Google, and is not sent", field.name);
        self.report(Diagnostic::warning(READ_ONLY_FIELD, message).at(entry.key_span).help(help));
    }

    pub fn mismatch(&mut self, node: &yaml::Node, ty: &Type, name: &str, key: Option<Span>) {
        let (found, place) = match &node.value {
            yaml::Value::Scalar(_) => ("a single value", node.span),
            yaml::Value::Sequence(_) => ("a list", key.unwrap_or(node.span)),
            yaml::Value::Mapping(_) => ("a mapping", key.unwrap_or(node.span)),
        };
        let subject = if key.is_some() { "" } else { "each item of " };
        let mut message = format!("{subject}`{name}` must be {}", scalars::describe(ty));
        if node.as_scalar().is_none()
            || matches!(ty, Type::List(_) | Type::Map(_) | Type::Message(_))
        {
            message = format!("{message}, not {found}");
        }
        let mut error = Diagnostic::error(TYPE_MISMATCH, message).at(place);
        error.help = suggest::for_mismatch(node, ty, name);
        self.report(error);
    }
}
