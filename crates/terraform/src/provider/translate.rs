//! A block's arguments to an API message, guided by the schema and the table of exceptions.

use gkeel_diag::{Diagnostic, rule};
use gkeel_schema::{Message, Type};
use gkeel_spec::{Kind, Map, Node, Origin, Value};

use super::links;
use super::table::{self, ArgumentRow, Form};
use crate::ReaderState;
use crate::suggest::did_you_mean;
use crate::value::{self, blocks, derived, describe, not, to_bool, to_float, to_int, to_text};

/// The body that `arguments` spell. Like the provider, it leaves out what is empty or unspecified.
pub fn body(kind: Kind, block: &str, arguments: &Node, reading: &mut ReaderState<'_>) -> Node {
    let Some(root) = kind.schema() else { return derived(arguments, Map::default()) };
    let mut translator = Translator { root, outside: Vec::new(), reading };
    let mut body = translator.message(root, arguments, block, &arguments.origin);
    for (path, node) in translator.outside {
        merge(&mut body, path, node);
    }
    body
}

/// A map of strings that belongs to no message. Null if it is empty.
pub fn strings(name: &str, given: &Node, reading: &mut ReaderState<'_>) -> Node {
    let Some(root) = Kind::Cluster.schema() else { return Node::default() };
    let mut translator = Translator { root, outside: Vec::new(), reading };
    translator.value(&Type::Map(Box::new(Type::String)), given, name, &given.origin)
}

struct Translator<'r, 'a> {
    root: &'static Message,
    /// Fields that lie outside the message of the block that sets them.
    outside: Vec<(&'static str, Node)>,
    reading: &'r mut ReaderState<'a>,
}

impl Translator<'_, '_> {
    fn message(
        &mut self,
        message: &'static Message,
        block: &Node,
        name: &str,
        origin: &Origin,
    ) -> Node {
        let rows = table::rows(message);
        let Some(arguments) = block.as_map() else {
            let unknown = self.unusable(block, name, "a block", origin.clone());
            let outside = rows.iter().filter_map(ArgumentRow::outside);
            self.outside.extend(outside.map(|path| (path, unknown.clone())));
            return unknown;
        };
        let fields = Map::with_capacity_and_hasher(arguments.len(), Default::default());
        let mut body = Node::new(fields, origin.clone());
        for (argument, given) in arguments.iter().filter(|(_, given)| !given.is_null()) {
            if let Some(row) = rows.iter().find(|row| row.argument == argument) {
                let node = self.exception(message, row, given, origin);
                match row.outside() {
                    Some(path) => self.outside.push((path, node)),
                    None => merge(&mut body, row.field, node),
                }
            } else if let Some(field) = table::derived_field(message, argument) {
                merge(&mut body, field.name, self.value(&field.ty, given, argument, origin));
            } else if message != self.root || !table::COMMON.contains(&argument.as_str()) {
                self.reading.report(unknown_argument(message, name, argument, given));
            }
        }
        body
    }

    fn exception(
        &mut self,
        message: &Message,
        row: &ArgumentRow,
        given: &Node,
        parent: &Origin,
    ) -> Node {
        let field =
            row.outside().map_or_else(|| message.field_at(row.field), |at| self.root.field_at(at));
        let Some(field) = field else { return Node::default() };
        let mut plain = |given: &Node| self.value(&field.ty, given, row.argument, parent);
        let rewritten = |change: fn(&str) -> Option<String>| {
            given.as_str().and_then(change).map_or_else(|| given.clone(), |to| derived(given, to))
        };
        match row.form {
            Form::Own => Node::default(),
            Form::Same => plain(given),
            Form::Negated => not(&plain(given)),
            Form::Word if given.as_str() == Some("") => Node::default(),
            Form::Word => plain(&rewritten(|word| Some(word.to_lowercase()))),
            Form::Hours => plain(&rewritten(seconds)),
            Form::MayBeEmpty if given.as_list().is_some_and(<[Node]>::is_empty) => {
                Node::new(Vec::new(), inherit(given, row.argument, parent))
            }
            Form::MayBeEmpty => plain(given),
            Form::Scopes => links::expand_scopes(plain(given)),
            Form::Inside(name) => value::argument(given, name).map(plain).unwrap_or_default(),
            Form::Switch(name) => {
                let mut block = plain(given);
                if block.as_map().is_some() {
                    block.set(name, derived(&block, true));
                }
                block
            }
            Form::KeyedBy(key) => self.keyed(&field.ty, given, row.argument, key, parent),
        }
    }

    fn keyed(&mut self, ty: &Type, given: &Node, name: &str, key: &str, parent: &Origin) -> Node {
        let Type::Map(element) = ty else { return Node::default() };
        let origin = inherit(given, name, parent);
        let mut map = Map::default();
        for block in blocks(given) {
            let key = block.at(key).unwrap_or(block);
            let Some(key) = to_text(key) else {
                return self.unusable(key, name, "a block with a name", origin);
            };
            map.insert(key, self.value(element, block, name, &origin));
        }
        if map.is_empty() { Node::default() } else { Node::new(map, origin) }
    }

    /// Null stands for a value that is not sent.
    fn value(&mut self, ty: &Type, given: &Node, name: &str, parent: &Origin) -> Node {
        let origin = inherit(given, name, parent);
        let value = match (ty, &given.value) {
            (_, Value::Null) => Value::Null,
            (Type::Message(message), _) => return self.block(message, given, name, &origin),
            (Type::Any, value) | (_, value @ Value::Unknown(_)) => value.clone(),
            (Type::List(element), Value::List(_)) => self.list(element, given, name, &origin),
            (Type::List(element), Value::Map(_)) if element.as_message().is_some() => {
                self.list(element, given, name, &origin)
            }
            (Type::Map(element), Value::Map(entries)) => self.map(element, entries, name, &origin),
            _ => match scalar(ty, given) {
                Some(value) => value,
                None => return self.unusable(given, name, expected(ty), origin),
            },
        };
        Node::new(value, origin)
    }

    fn block(
        &mut self,
        message: &'static Message,
        given: &Node,
        name: &str,
        origin: &Origin,
    ) -> Node {
        let [block, more @ ..] = blocks(given) else { return Node::default() };
        if let Some(second) = more.iter().find(|block| !block.is_unknown()) {
            let message = format!("only one `{name}` block is allowed");
            let repeated = Diagnostic::error(rule::TYPE_MISMATCH, message);
            self.reading.report(repeated.at(second.origin.anchor()));
        }
        self.message(message, block, name, &inherit(block, name, origin))
    }

    fn list(&mut self, element: &Type, given: &Node, name: &str, origin: &Origin) -> Value {
        let items = blocks(given).iter().map(|item| self.value(element, item, name, origin));
        let items: Vec<_> = items.filter(|item| !item.is_null()).collect();
        if items.is_empty() { Value::Null } else { items.into() }
    }

    fn map(&mut self, element: &Type, entries: &Map, name: &str, origin: &Origin) -> Value {
        let mut map = Map::with_capacity_and_hasher(entries.len(), Default::default());
        for (key, entry) in entries.iter().filter(|(_, entry)| !entry.is_null()) {
            let entry = match entry.as_str() {
                Some(text) => Node::new(text, inherit(entry, name, origin)),
                None => self.value(element, entry, name, origin),
            };
            map.insert(key.clone(), entry);
        }
        if map.is_empty() { Value::Null } else { map.into() }
    }

    /// Reports that `given` has the wrong type, unless it is unknown, and returns an unknown for it.
    fn unusable(&mut self, given: &Node, name: &str, expected: &str, origin: Origin) -> Node {
        if given.is_unknown() {
            return Node::new(given.value.clone(), origin);
        }
        let name = origin.spelling.clone().unwrap_or_else(|| name.into());
        let message = format!("`{name}` must be {expected}, not {}", describe(given));
        self.reading.report(Diagnostic::error(rule::TYPE_MISMATCH, message).at(origin.span));
        Node::new(Value::Unknown(name), origin)
    }
}

fn scalar(ty: &Type, given: &Node) -> Option<Value> {
    Some(match ty {
        Type::Bool => to_bool(given)?.into(),
        Type::Int32 => to_int(given)?.into(),
        Type::Int64 => match to_int(given)? {
            0 => Value::Null,
            number => number.to_string().into(),
        },
        Type::Float => to_float(given)?.into(),
        Type::List(_) | Type::Map(_) => return None,
        _ => match to_text(given)? {
            text if text.is_empty() => Value::Null,
            text if matches!(ty, Type::Enum(_)) && text.ends_with("_UNSPECIFIED") => Value::Null,
            text => text.into(),
        },
    })
}

fn expected(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "true or false",
        Type::Int32 | Type::Int64 => "a whole number",
        Type::Float => "a number",
        Type::List(_) => "a list",
        Type::Map(_) => "a map",
        _ => "a string",
    }
}

/// A value's origin, with what it lacks taken from its argument's name and from its container.
fn inherit(given: &Node, name: &str, parent: &Origin) -> Origin {
    let mut origin = given.origin.clone();
    origin.span = origin.span.or(parent.anchor());
    origin.secret |= parent.secret;
    origin.spelling.get_or_insert_with(|| name.into());
    origin
}

/// Sets a field, keeping what other arguments have put below it.
fn merge(body: &mut Node, path: &str, node: Node) {
    match (body.at_mut(path), node.value) {
        (_, Value::Null) => {}
        (Some(present), Value::Map(fields)) => {
            fields.into_iter().for_each(|(name, field)| merge(present, &name, field));
        }
        (_, value) => body.set(path, Node::new(value, node.origin)),
    }
}

fn unknown_argument(
    message: &'static Message,
    block: &str,
    argument: &str,
    given: &Node,
) -> Diagnostic {
    let text = format!("`{block}` has no argument `{argument}`");
    let unknown = Diagnostic::error(rule::UNKNOWN_INPUT, text).at(given.origin.place_of_key());
    let known = table::arguments(message);
    let known: Vec<_> = known.iter().map(String::as_str).collect();
    did_you_mean(unknown, argument, &known, given.origin.key)
}

/// `4h30m` as `16200s`.
fn seconds(duration: &str) -> Option<String> {
    Some(format!("{}s", gkeel_gke::duration::parse(duration)?.as_secs()))
}
