//! Converts a value to an input's type, as Terraform does.

use std::sync::Arc;

use gkeel_diag::{Diagnostic, rule};
use gkeel_spec::{Author, Map, Node, Origin, Value};
use indexmap::IndexMap;

use super::types::{InputField, InputType};
use crate::ReaderState;
use crate::suggest::did_you_mean;
use crate::value::{describe, to_bool, to_float, to_int, to_text};

pub fn input(ty: &InputType, given: &Node, name: &Arc<str>, reading: &mut ReaderState<'_>) -> Node {
    let origin = Origin { spelling: Some(Arc::clone(name)), holder: None, ..given.origin.clone() };
    Converter { input: name, reading }.convert(ty, given, origin)
}

type Attributes = IndexMap<Arc<str>, InputField>;

struct Converter<'r, 'a> {
    input: &'r Arc<str>,
    reading: &'r mut ReaderState<'a>,
}

impl Converter<'_, '_> {
    fn convert(&mut self, ty: &InputType, given: &Node, origin: Origin) -> Node {
        let value = match (ty, &given.value) {
            (_, Value::Null | Value::Unknown(_)) => Some(given.value.clone()),
            (InputType::List(element), Value::List(items)) => {
                Some(self.list(element, items, &origin))
            }
            (InputType::Any, Value::List(items)) => Some(self.list(ty, items, &origin)),
            (InputType::Map(element), Value::Map(entries)) => {
                Some(self.map(element, entries, &origin))
            }
            (InputType::Any, Value::Map(entries)) => Some(self.map(ty, entries, &origin)),
            (InputType::Object(attributes), Value::Map(entries)) => {
                Some(self.object(attributes, entries, &origin))
            }
            (InputType::Any, scalar) => Some(scalar.clone()),
            (InputType::Bool, _) => to_bool(given).map(Into::into),
            (InputType::Number, _) => {
                (to_int(given).map(Into::into)).or(to_float(given).map(Into::into))
            }
            (InputType::String, _) => to_text(given).map(Into::into),
            _ => None,
        };
        let value = value.unwrap_or_else(|| {
            let name = self.name(&origin);
            let expected = if let InputType::Bool = ty { "true or false" } else { ty.describe() };
            let message = format!("{name} must be {expected}, not {}", describe(given));
            self.reading.report(Diagnostic::error(rule::TYPE_MISMATCH, message).at(origin.span));
            self.unknown()
        });
        Node::new(value, origin)
    }

    fn list(&mut self, element: &InputType, items: &[Node], list: &Origin) -> Value {
        let convert = |item| self.convert(element, item, self.below(list, item, None));
        items.iter().map(convert).collect::<Vec<_>>().into()
    }

    /// Terraform keeps a map in the order of its keys.
    fn map(&mut self, element: &InputType, entries: &Map, map: &Origin) -> Value {
        let mut converted = Map::with_capacity_and_hasher(entries.len(), Default::default());
        for (key, entry) in entries {
            let origin = self.below(map, entry, None);
            converted.insert(key.clone(), self.convert(element, entry, origin));
        }
        converted.sort_unstable_keys();
        converted.into()
    }

    fn object(&mut self, attributes: &Attributes, entries: &Map, object: &Origin) -> Value {
        let mut converted = Map::with_capacity_and_hasher(attributes.len(), Default::default());
        for (name, field) in attributes {
            let value = self.attribute(name, field, entries.get(&**name), object);
            converted.insert(name.to_string(), value);
        }
        let written = |entry: &Node| entry.origin.author == Author::User;
        for (key, entry) in entries.iter().filter(|(_, entry)| written(entry)) {
            if !converted.contains_key(key) {
                self.reading.report(dropped(&self.name(object), key, entry, &converted));
            }
        }
        converted.into()
    }

    fn attribute(
        &mut self,
        name: &Arc<str>,
        field: &InputField,
        given: Option<&Node>,
        object: &Origin,
    ) -> Node {
        let InputField { kind: ty, default } = field;
        let has_default = default.as_ref().is_some_and(|default| !default.is_null());
        if let Some(given) = given.filter(|given| !given.is_null() || !has_default) {
            return self.convert(ty, given, self.below(object, given, Some(name)));
        }
        let origin = Origin {
            span: object.anchor(),
            spelling: Some(Arc::clone(name)),
            holder: Some(Arc::clone(self.input)),
            author: Author::ModuleDefault,
            ..Origin::default()
        };
        let Some(default) = default else {
            let message = format!("{} needs the attribute `{name}`", self.name(object));
            let missing = Diagnostic::error(rule::MISSING_REQUIRED_INPUT, message);
            self.reading.report(missing.at(origin.span));
            return Node::new(self.unknown(), origin);
        };
        self.convert(ty, &Node::from_json(default, &origin), origin)
    }

    /// The origin of a part of a value. Only an attribute has a spelling of its own.
    fn below(&self, whole: &Origin, part: &Node, attribute: Option<&Arc<str>>) -> Origin {
        Origin {
            span: part.origin.span.or(whole.span),
            spelling: attribute.or(whole.spelling.as_ref()).cloned(),
            holder: Some(Arc::clone(self.input)),
            secret: part.origin.secret || whole.secret,
            ..part.origin
        }
    }

    fn name(&self, origin: &Origin) -> String {
        match (&origin.spelling, &origin.holder) {
            (Some(name), Some(input)) if name != input => format!("`{name}` in `{input}`"),
            (_, Some(input)) => format!("an entry of `{input}`"),
            _ => format!("`{}`", self.input),
        }
    }

    fn unknown(&self) -> Value {
        Value::Unknown(Arc::clone(self.input))
    }
}

fn dropped(object: &str, key: &str, entry: &Node, attributes: &Map) -> Diagnostic {
    let message = format!("{object} has no attribute `{key}`, so it has no effect");
    let dropped = Diagnostic::warning(rule::UNKNOWN_OBJECT_ATTRIBUTE, message)
        .at(entry.origin.place_of_key());
    let known: Vec<_> = attributes.keys().map(String::as_str).collect();
    did_you_mean(dropped, key, &known, entry.origin.key)
}
