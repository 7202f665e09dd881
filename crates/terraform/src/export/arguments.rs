//! An API message to a block's arguments: the provider's table of exceptions, read backwards.

use std::collections::HashMap;

use gkeel_schema::{Message, Type};
use gkeel_spec::{Map, Node, Value};

use super::hcl::{Body, Expression};
use super::provider_facts as facts;
use crate::provider::table::{self, ArgumentRow, Form};
use crate::value::{blocks, derived, not, to_text};

pub struct Writer<'a> {
    /// By an argument and its text, the expression for the written resource that it names.
    references: &'a HashMap<(String, String), String>,
    /// The fields that their block's message does not hold, by their path from the resource.
    outside: HashMap<&'static str, Node>,
    pub needs_beta: bool,
    /// What has no argument, with its field's name.
    pub lacking: Vec<(String, Node)>,
}

/// Where a value is, as the provider and as the API name it.
#[derive(Clone, Default)]
struct ArgumentPath {
    argument: String,
    field: String,
}

impl ArgumentPath {
    fn join(&self, argument: &str, field: &str) -> Self {
        let join = |path: &str, name| {
            if path.is_empty() { String::from(name) } else { format!("{path}.{name}") }
        };
        Self { argument: join(&self.argument, argument), field: join(&self.field, field) }
    }

    fn name(&self) -> &str {
        self.argument.rsplit('.').next().unwrap_or_default()
    }
}

impl<'a> Writer<'a> {
    pub fn new(references: &'a HashMap<(String, String), String>) -> Self {
        Self { references, outside: HashMap::new(), needs_beta: false, lacking: Vec::new() }
    }

    pub fn resource(&mut self, message: &'static Message, mut body: Node) -> Body {
        for field in message.fields() {
            let rows = field.ty.as_message().map(table::rows).unwrap_or_default();
            for path in rows.iter().filter_map(ArgumentRow::outside) {
                if let Some(value) = take(&mut body, path) {
                    if body.get(field.name).is_none() {
                        body.set(field.name, derived(&value, Map::default()));
                    }
                    self.outside.insert(path, value);
                }
            }
        }
        self.message(message, body, &ArgumentPath::default())
    }

    fn message(&mut self, message: &'static Message, mut node: Node, at: &ArgumentPath) -> Body {
        let mut body = Body::default();
        let rows = table::rows(message);
        for row in rows.iter().filter(|row| row.form != Form::Own) {
            let value = match row.outside() {
                Some(path) => self.outside.remove(path),
                None => take(&mut node, row.field),
            };
            let ty = message.field_at(row.field).map_or(&Type::Any, |field| &field.ty);
            if let Some(value) = value {
                self.exception(&mut body, row.form, ty, value, &at.join(row.argument, row.field));
            }
        }
        let Value::Map(rest) = node.value else { return body };
        for (name, value) in *rest {
            let argument = table::snake_case(&name);
            let at = at.join(&argument, &name);
            match message.field(&name) {
                Some(field) if table::is_derived(message, field) => {
                    self.argument(&mut body, &field.ty, value, &at);
                }
                _ => self.lack(&at.field, value),
            }
        }
        body.attributes.sort_by_cached_key(|(name, value)| {
            (
                !matches!(name.as_str(), "enabled" | "key"),
                matches!(value, Expression::Map(_)),
                name.clone(),
            )
        });
        body.blocks.sort_by(|a, b| a.0.cmp(&b.0));
        body
    }

    fn exception(
        &mut self,
        body: &mut Body,
        form: Form,
        ty: &Type,
        mut value: Node,
        at: &ArgumentPath,
    ) {
        match (form, ty) {
            (Form::Negated, _) => self.argument(body, ty, not(&value), at),
            (Form::Word, _) => {
                body.set(
                    at.name(),
                    Expression::text(to_text(&value).unwrap_or_default().to_uppercase()),
                );
            }
            (Form::Inside(name), _) => {
                let mut block = Body::default();
                block.set(name, self.expression(ty, &value, name));
                body.add(at.name(), block);
            }
            (Form::Switch(name), Type::Message(message)) => {
                if value.remove(name).and_then(|on| on.as_bool()) == Some(true) {
                    let block = self.block(message, value, at);
                    body.add(at.name(), block);
                }
            }
            (Form::KeyedBy(key), Type::Map(element)) => {
                let entries = value.as_map().into_iter().flatten();
                for ((name, entry), message) in
                    entries.zip(element.as_message().into_iter().cycle())
                {
                    let mut block = self.block(message, entry.clone(), at);
                    block.attributes.insert(0, (key.to_owned(), Expression::text(name)));
                    body.add(at.name(), block);
                }
            }
            _ => self.argument(body, ty, value, at),
        }
    }

    fn argument(&mut self, body: &mut Body, ty: &Type, value: Node, at: &ArgumentPath) {
        if facts::is_lacking(&at.argument) {
            return self.lack(&at.field, value);
        }
        let is_beta = facts::is_beta(&at.argument);
        if is_beta && is_switched_off(&value) {
            return;
        }
        let Some(message) = ty.element().as_message() else {
            self.needs_beta |= is_beta;
            return body.set(at.name(), self.expression(ty, &value, at.name()));
        };
        for item in blocks(&value) {
            let block = self.block(message, item.clone(), at);
            let says_nothing = message.name.starts_with("container.") && block.is_empty();
            if !says_nothing || at.argument == "ip_allocation_policy" {
                self.needs_beta |= is_beta;
                body.add(at.name(), block);
            }
        }
    }

    fn block(&mut self, message: &'static Message, value: Node, at: &ArgumentPath) -> Body {
        let mut block = self.message(message, value, at);
        for (name, absent) in facts::required(message) {
            if !block.has(name) {
                block.set(name, absent);
            }
        }
        block
    }

    pub fn expression(&self, ty: &Type, node: &Node, name: &str) -> Expression {
        match &node.value {
            Value::String(text) => {
                match (ty, node.as_i64(), self.references.get(&(name.to_owned(), text.clone()))) {
                    (Type::Int64, Some(number), _) => Expression::bare(number),
                    (.., Some(reference)) => Expression::bare(reference),
                    _ => Expression::text(text),
                }
            }
            Value::List(items) => Expression::List(
                items.iter().map(|item| self.expression(ty.element(), item, name)).collect(),
            ),
            Value::Map(entries) => {
                let entry = |(key, value): (&String, _)| {
                    (key.clone(), self.expression(&Type::Any, value, ""))
                };
                Expression::Map(entries.iter().map(entry).collect())
            }
            _ => Expression::Bare(to_text(node).unwrap_or_else(|| "null".to_owned())),
        }
    }

    fn lack(&mut self, field: &str, value: Node) {
        match value.value {
            _ if is_switched_off(&value) => {}
            Value::Map(fields) => {
                fields
                    .into_iter()
                    .for_each(|(name, value)| self.lack(&format!("{field}.{name}"), value));
            }
            _ => self.lacking.push((field.to_owned(), value)),
        }
    }
}

/// A feature that the stable provider lacks is off by default, so leaving it out says the same.
fn is_switched_off(feature: &Node) -> bool {
    let switch = |name| feature.get(name).and_then(Node::as_bool);
    switch("enabled") == Some(false) || switch("disabled") == Some(true)
}

/// Removes a field, and the objects around it that this leaves empty.
pub fn take(node: &mut Node, path: &str) -> Option<Node> {
    let taken = node.remove(path)?;
    let mut parent = path;
    while let Some((above, _)) = parent.rsplit_once('.')
        && node.at(above).and_then(Node::as_map).is_some_and(Map::is_empty)
    {
        node.remove(above);
        parent = above;
    }
    Some(taken)
}
