//! A copy of a live resource from which fields are removed until only the user's choices remain.

use gkeel_plan::json::{at, is_zero, items, put, take, writable, zero_of};
use gkeel_plan::table::{self, How, Quirk, Table};
use gkeel_schema::{Message, Type};
use gkeel_spec::{Id, Kind, Node, Origin, Resource};
use serde_json::{Map, Value as Json, json};

pub struct Draft {
    kind: Kind,
    body: Json,
    /// The fields that were left out because they hold a value that the schema lacks.
    unknown: Vec<String>,
}

impl Draft {
    /// Starts from the writable fields, without echoes, marks, empty messages and implied values.
    pub fn new(kind: Kind, live: &Json) -> Self {
        let mut pruner = Pruner { table: table::of(kind), live, unknown: Vec::new() };
        let body = kind.schema().map(|schema| pruner.message(schema, "", &writable(schema, live)));
        Self { kind, body: body.unwrap_or_default().into(), unknown: pruner.unknown }
    }

    pub fn at(&self, path: &str) -> &Json {
        at(&self.body, path)
    }

    pub fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    /// Sets a field, unless it was left out for a value that the schema lacks. Any value that we
    /// could write there would be wrong.
    pub fn put(&mut self, path: &str, value: impl Into<Json>) {
        if !self.unknown.iter().any(|unknown| unknown == path) {
            put(&mut self.body, path, value);
        }
    }

    pub fn remove(&mut self, path: &str) {
        take(&mut self.body, path);
    }

    pub fn retain(&mut self, path: &str, keep: impl Fn(&Json) -> bool) {
        match items(self.at(path)).iter().filter(|item| keep(item)).cloned().collect::<Vec<_>>() {
            kept if kept.is_empty() => self.remove(path),
            kept => self.put(path, kept),
        }
    }

    /// Leaves the field out if it has this value, and tells whether it did. A message that differs
    /// stays whole, since Google fills in nothing inside one that is sent.
    pub fn usual(&mut self, path: &str, default: impl Into<Json>) -> bool {
        let is_usual = alike(self.at(path), &default.into());
        if is_usual {
            self.remove(path);
        }
        is_usual
    }

    /// As [`Self::usual`], for what is on by default. Replies omit what is off, so it is spelt out.
    pub fn usually_on(&mut self, path: &str, default: impl Into<Json>) {
        let default = default.into();
        if !self.usual(path, default.clone()) {
            self.spell_out(path, &default);
        }
    }

    fn spell_out(&mut self, path: &str, default: &Json) {
        if let Json::Object(fields) = default {
            fields.iter().for_each(|(name, it)| self.spell_out(&format!("{path}.{name}"), it));
        } else if let Some(field) = self.kind.schema().and_then(|schema| schema.field_at(path))
            && !self.has(path)
        {
            self.put(path, zero_of(&field.ty));
        }
    }

    pub fn finish(self, id: &Id, notes: &mut Vec<String>) -> Resource {
        let name = id.short_name();
        notes.extend(self.unknown.iter().map(|path| {
            format!("{name}: `{path}` is left out, as its value is newer than this gkeel")
        }));
        let [project, location, name] =
            [&id.project, &id.location, &id.name].map(|part| Node::of(part.as_str()));
        let body = Node::from_json(&self.body, &Origin::default());
        Resource::new(id.kind, project, location, name, body)
    }
}

/// Equal, whatever the order of lists, and with absent the same as zero.
fn alike(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Object(x), Json::Object(y)) => {
            x.keys().chain(y.keys()).all(|key| alike(&a[key], &b[key]))
        }
        (Json::Array(x), Json::Array(y)) => x.len() == y.len() && x.iter().all(|it| y.contains(it)),
        _ => a == b || (is_zero(a) && is_zero(b)),
    }
}

struct Pruner<'a> {
    table: &'static Table,
    live: &'a Json,
    unknown: Vec<String>,
}

impl Pruner<'_> {
    fn message(&mut self, message: &Message, path: &str, value: &Json) -> Map<String, Json> {
        let unused = self.unused(path, value);
        let mut kept = Map::default();
        for (name, value) in value.as_object().into_iter().flatten() {
            let Some(field) = message.field(name).filter(|it| !unused.contains(&it.name)) else {
                continue;
            };
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            kept.extend(self.field(&field.ty, &path, value).map(|value| (name.clone(), value)));
        }
        kept
    }

    /// The fields of a message that mean nothing, given its switch.
    fn unused(&self, path: &str, message: &Json) -> Vec<&'static str> {
        let unused = self.table.quirks(path).iter().filter_map(|quirk| match quirk {
            Quirk::Unused(switch, value, fields) if alike(&message[switch], value) => Some(*fields),
            _ => None,
        });
        unused.flatten().copied().collect()
    }

    fn field(&mut self, ty: &Type, path: &str, value: &Json) -> Option<Json> {
        let quirks = self.table.quirks(path);
        let says_nothing = |quirk: &Quirk| match quirk {
            Quirk::Echo(other) => !at(self.live, other).is_null(),
            Quirk::Implied(Json::Object(fields)) => {
                fields.iter().all(|(key, it)| value[key] == *it)
            }
            Quirk::Implied(implied) => value == implied,
            _ => false,
        };
        let how = self.table.governing(path).and_then(|row| row.how);
        if matches!(how, Some(How::NotCompared(_))) || quirks.iter().any(says_nothing) {
            return None;
        }
        if !is_known(ty, value) {
            self.unknown.push(path.to_owned());
            return None;
        }
        match ty {
            Type::Message(message) => self.switched(message, path, value),
            Type::Map(ty) => self.map(ty, path, value),
            Type::List(ty) if !items(value).is_empty() => {
                Some(items(value).iter().map(|item| self.entry(ty, path, item)).collect())
            }
            // Google returns a false or a zero only where that differs from no value.
            Type::Bool | Type::Int32 | Type::Float => Some(value.clone()),
            Type::String if value != "" => Some(value.clone()),
            _ => (!is_zero(value)).then(|| value.clone()),
        }
    }

    /// A message, with its switch spelt out where being there at all says something.
    fn switched(&mut self, message: &Message, path: &str, value: &Json) -> Option<Json> {
        let mut fields = self.message(message, path, value);
        for quirk in self.table.quirks(path) {
            match quirk {
                Quirk::Presence => drop(fields.entry("enabled").or_insert(json!(false))),
                Quirk::Implied(Json::Object(implied)) => {
                    fields.extend(implied.keys().map(|switch| (switch.clone(), json!(false))));
                }
                _ => {}
            }
        }
        (!fields.is_empty()).then(|| fields.into())
    }

    fn map(&mut self, ty: &Type, path: &str, value: &Json) -> Option<Json> {
        let quirks = self.table.quirks(path);
        let is_added = |key: &str| {
            let covers = |starts: &[&str]| starts.iter().any(|start| key.starts_with(start));
            quirks.iter().any(|quirk| matches!(quirk, Quirk::Added(starts) if covers(starts)))
        };
        let entries = value.as_object()?.iter().filter(|(key, _)| !is_added(key));
        let path = format!("{path}.*");
        let kept: Map<_, _> =
            entries.map(|(key, value)| (key.clone(), self.entry(ty, &path, value))).collect();
        (!kept.is_empty()).then(|| kept.into())
    }

    /// An entry of a list or a map, which stays even if it is empty.
    fn entry(&mut self, ty: &Type, path: &str, value: &Json) -> Json {
        match ty {
            Type::Message(message) => self.message(message, path, value).into(),
            _ => value.clone(),
        }
    }
}

/// Whether a file could hold the value. A list or a map is managed whole, so all of it must be known.
fn is_known(ty: &Type, value: &Json) -> bool {
    fn wholly(ty: &Type, value: &Json) -> bool {
        let Type::Message(message) = ty else { return is_known(ty, value) };
        let fields = message.fields().iter().filter(|field| !value[field.name].is_null());
        fields.into_iter().all(|field| wholly(&field.ty, &value[field.name]))
    }
    match ty {
        Type::Enum(values) => value.as_str().is_some_and(|value| values.contains(&value)),
        Type::List(ty) => items(value).iter().all(|item| wholly(ty, item)),
        Type::Map(ty) => value.as_object().into_iter().flatten().all(|(_, it)| wholly(ty, it)),
        _ => true,
    }
}
