//! Small operations on the APIs' JSON.

pub use gkeel_gke::json::items;
use gkeel_schema::{Message, Type};
use gkeel_spec::FieldPath;
use serde_json::{Map, Value as Json};

pub static NULL: Json = Json::Null;

/// The value at a dotted path, or null.
pub fn at<'a>(root: &'a Json, path: &str) -> &'a Json {
    path.split(['.']).fold(root, |value, key| &value[key])
}

pub fn text<'a>(root: &'a Json, path: &str) -> &'a str {
    at(root, path).as_str().unwrap_or_default()
}

/// An integer, also when it is held as digits.
pub fn integer(value: &Json) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// Whether Google would leave the value out of a reply, or return it as `{}`.
pub fn is_zero(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Bool(value) => !value,
        Json::Number(number) => number.as_f64() == Some(0.0),
        Json::String(text) => text.is_empty() || text.ends_with("UNSPECIFIED"),
        Json::Array(items) => items.is_empty(),
        Json::Object(map) => map.values().all(is_zero),
    }
}

/// Puts `value` at `path`, making objects on the way.
pub fn set(root: &mut Json, path: &FieldPath, value: Json) {
    let mut place = root;
    for key in path.segments() {
        if !place.is_object() {
            *place = Map::new().into();
        }
        place = &mut place[key];
    }
    *place = value;
}

pub fn put(root: &mut Json, path: &str, value: impl Into<Json>) {
    set(root, &path.into(), value.into());
}

/// Takes out the value at `path`. With `prune`, so go the objects that this leaves empty.
pub fn remove(root: &mut Json, path: &[String], prune: bool) -> Option<Json> {
    let (key, rest) = path.split_first()?;
    let map = root.as_object_mut()?;
    if rest.is_empty() {
        return map.remove(key);
    }
    let child = map.get_mut(key)?;
    let removed = remove(child, rest, prune)?;
    if prune && child.as_object().is_some_and(Map::is_empty) {
        map.remove(key);
    }
    Some(removed)
}

pub fn take(root: &mut Json, path: &str) -> Option<Json> {
    remove(root, FieldPath::from(path).segments(), true)
}

/// A copy with only the fields that the schema knows and a request may hold.
pub fn writable(message: &Message, live: &Json) -> Json {
    let fields = live.as_object().into_iter().flatten().filter_map(|(name, value)| {
        let field = message.field(name).filter(|field| !field.read_only)?;
        Some((name.clone(), writable_value(&field.ty, value)))
    });
    Json::Object(fields.collect())
}

fn writable_value(ty: &Type, value: &Json) -> Json {
    match (ty, value) {
        (Type::Message(message), _) => writable(message, value),
        (Type::List(ty), Json::Array(items)) => {
            items.iter().map(|item| writable_value(ty, item)).collect()
        }
        (Type::Map(ty), Json::Object(map)) => {
            map.iter().map(|(key, item)| (key.as_str(), writable_value(ty, item))).collect()
        }
        _ => value.clone(),
    }
}

/// What must be sent to clear a field, since an absent one is left as it is.
pub fn zero_of(ty: &Type) -> Json {
    match ty {
        Type::Bool => false.into(),
        Type::Int32 | Type::Float => 0.into(),
        Type::Int64 => "0".into(),
        Type::String => "".into(),
        Type::Duration => "0s".into(),
        Type::Enum(values) => values.first().copied().into(),
        Type::List(_) => Json::Array(Vec::new()),
        Type::Message(_) | Type::Map(_) => Map::new().into(),
        Type::Timestamp | Type::Any => Json::Null,
    }
}
