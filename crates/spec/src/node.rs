//! JSON values that may be unknown, and that know their origin.

use std::sync::Arc;

use gkeel_diag::REDACTED;
use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::{FieldPath, Origin};

/// Up to this many keys, comparing each is quicker than hashing one.
const SCANNED_KEYS: usize = 16;

pub type Map = IndexMap<String, Node, foldhash::fast::RandomState>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// Not set. A finished resource body holds none.
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
    List(Vec<Node>),
    Map(Box<Map>),
    /// Not to be known from the files. The text names what is missing: `var.project`.
    Unknown(Arc<str>),
}

/// Equality is of values alone, whatever their origins.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Node {
    pub fn new(value: impl Into<Value>, origin: Origin) -> Self {
        Self { value: value.into(), origin }
    }

    /// A value of gkeel's own choosing.
    pub fn of(value: impl Into<Value>) -> Self {
        Self::new(value, Origin::default())
    }

    /// Gives every part of `json` the same origin.
    pub fn from_json(json: &Json, origin: &Origin) -> Self {
        let value = match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Bool(*value),
            Json::Number(n) => (n.as_i64().map(Value::Int))
                .unwrap_or_else(|| Value::Float(n.as_f64().unwrap_or_default())),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                Value::List(items.iter().map(|item| Self::from_json(item, origin)).collect())
            }
            Json::Object(map) => (map.iter())
                .map(|(key, item)| (key.clone(), Self::from_json(item, origin)))
                .collect::<Map>()
                .into(),
        };
        Self::new(value, origin.clone())
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let map = self.as_map()?;
        let found = match map.len() {
            ..=SCANNED_KEYS => map.iter().find(|(own, _)| *own == key).map(|(_, node)| node),
            _ => map.get(key),
        };
        found.filter(|node| !node.is_null())
    }

    /// The node at a dotted path. Where the way leads through an unknown, it is that unknown.
    pub fn at(&self, path: &str) -> Option<&Self> {
        self.walk(path.split(['.']))
    }

    /// The text at a dotted path. Empty where it is not set or not known.
    pub fn text(&self, path: &str) -> &str {
        self.at(path).and_then(Self::as_str).unwrap_or_default()
    }

    /// The known texts in the list at a dotted path.
    pub fn texts<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.at(path).and_then(Self::as_list).unwrap_or_default().iter().filter_map(Self::as_str)
    }

    /// As [`Node::at`], for keys that may hold dots.
    pub fn find(&self, path: &FieldPath) -> Option<&Self> {
        self.walk(path.segments().iter().map(String::as_str))
    }

    fn walk<'a>(&self, mut keys: impl Iterator<Item = &'a str>) -> Option<&Self> {
        keys.try_fold(self, |node, key| if node.is_unknown() { Some(node) } else { node.get(key) })
    }

    pub fn at_mut(&mut self, path: &str) -> Option<&mut Self> {
        path.split(['.']).try_fold(self, |node, key| node.as_map_mut()?.get_mut(key))
    }

    /// Puts `node` at a dotted path. Maps made on the way take its origin. An unknown stays whole.
    pub fn set(&mut self, path: &str, node: Self) {
        if self.is_null() {
            // Most such maps hold one switch, and a fleet has many thousands of them.
            self.value = Map::with_capacity_and_hasher(1, Default::default()).into();
        }
        let Some(map) = self.as_map_mut() else { return };
        match path.split_once(['.']) {
            None => drop(map.insert(path.to_owned(), node)),
            Some((first, rest)) => (map.entry(first.to_owned()))
                .or_insert_with(|| {
                    Self::new(Value::Null, Origin { secret: false, ..node.origin.clone() })
                })
                .set(rest, node),
        }
    }

    pub fn remove(&mut self, path: &str) -> Option<Self> {
        match path.rsplit_once('.') {
            None => self.as_map_mut()?.shift_remove(path),
            Some((parent, key)) => self.at_mut(parent)?.remove(key),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.value, Value::Unknown(_))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.value {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// An integer, also when it is held as digits, as the APIs hold 64-bit ones.
    pub fn as_i64(&self) -> Option<i64> {
        match &self.value {
            Value::Int(value) => Some(*value),
            Value::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self.value {
            Value::Float(value) => Some(value),
            _ => self.as_i64().map(|value| value as f64),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    /// Whether `test` holds for this node or any below it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match &self.value {
                Value::List(items) => items.iter().any(|item| item.any(test)),
                Value::Map(map) => map.values().any(|item| item.any(test)),
                _ => false,
            }
    }

    /// Each unknown value and its field. A list with an unknown in it counts once, as that field.
    pub fn unknowns(&self) -> Vec<(FieldPath, &Self)> {
        let mut found = Vec::new();
        if self.any(&Self::is_unknown) {
            self.collect_unknowns(&FieldPath::default(), &mut found);
        }
        found
    }

    fn collect_unknowns<'a>(&'a self, at: &FieldPath, found: &mut Vec<(FieldPath, &'a Self)>) {
        match &self.value {
            Value::Unknown(_) => found.push((at.clone(), self)),
            Value::List(items) => {
                let first = items.iter().find_map(|item| item.unknowns().into_iter().next());
                found.extend(first.map(|(_, node)| (at.clone(), node)));
            }
            Value::Map(map) => {
                map.iter().for_each(|(key, item)| item.collect_unknowns(&at.join(key), found));
            }
            _ => {}
        }
    }

    /// What is sent. It may hold secrets. The fields of [`Node::unknowns`] are left out.
    pub fn to_json(&self) -> Json {
        self.json(false)
    }

    /// As [`Node::to_json`], with [`REDACTED`] for each secret.
    pub fn to_printable_json(&self) -> Json {
        self.json(true)
    }

    fn json(&self, redact: bool) -> Json {
        match &self.value {
            Value::Null | Value::Unknown(_) => Json::Null,
            _ if redact && self.origin.secret => REDACTED.into(),
            Value::Bool(value) => (*value).into(),
            Value::Int(value) => (*value).into(),
            Value::Float(value) => (*value).into(),
            Value::String(text) => text.as_str().into(),
            Value::List(_) if self.any(&Self::is_unknown) => Json::Null,
            Value::List(items) => items.iter().map(|item| item.json(redact)).collect(),
            Value::Map(map) => (map.iter())
                .map(|(key, item)| (key.as_str(), item.json(redact)))
                .filter(|(_, json)| !json.is_null())
                .collect(),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i64 => Int, f64 => Float, &str => String, String => String,
    Vec<Node> => List, Map => Map);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unknowns_are_listed_and_not_sent() {
        let unknown = Node::of(Value::Unknown("var.x".into()));
        let mut body = Node::default();
        body.set("config.spot", Node::of(true));
        body.set("config.tags", Node::of(vec![Node::of("a"), unknown.clone()]));
        body.set("network", unknown);
        assert_eq!(body.to_json(), json!({"config": {"spot": true}}));
        let paths: Vec<_> = body.unknowns().iter().map(|(path, _)| path.to_string()).collect();
        assert_eq!(paths, ["config.tags", "network"]);
        assert!(body.at("network.name").unwrap().is_unknown());
    }

    #[test]
    fn secrets_are_sent_but_not_printed() {
        let mut body = Node::default();
        body.set("a.token", Node::new("s3", Origin { secret: true, ..Origin::default() }));
        assert_eq!(body.to_json(), json!({"a": {"token": "s3"}}));
        assert_eq!(body.to_printable_json(), json!({"a": {"token": REDACTED}}));
    }
}
