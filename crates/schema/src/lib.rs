//! What the fields of Google's APIs are: names, types, enums and read-only marks.
//!
//! The facts are in `api.txt`, which `cargo xtask schema` writes. A line without indentation names
//! a message; each line under it is `field type flag…`. `file.txt` has gkeel's own types, in the
//! same form.

use std::sync::{LazyLock, OnceLock};

/// An object type of an API, such as `container.NodeConfig`.
#[derive(Debug)]
pub struct Message {
    pub name: &'static str,
    lines: &'static str,
    fields: OnceLock<Vec<Field>>,
    /// Where each name is in `fields`.
    places: OnceLock<foldhash::HashMap<&'static str, usize>>,
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    pub ty: Type,
    pub read_only: bool,
    pub deprecated: bool,
    /// Absent from the API's stable version.
    pub beta: bool,
}

#[derive(Debug, PartialEq)]
pub enum Type {
    Bool,
    /// A JSON number.
    Int32,
    /// A JSON string of digits.
    Int64,
    Float,
    String,
    /// Seconds with an `s` after them, such as `3600s`.
    Duration,
    /// RFC 3339.
    Timestamp,
    /// In the API's order. For all but Compute Engine, the first is the zero value.
    Enum(Vec<&'static str>),
    Message(&'static Message),
    List(Box<Type>),
    Map(Box<Type>),
    Any,
}

/// Sorted by name. Fields are parsed on first use, to keep start-up short.
static MESSAGES: LazyLock<Vec<Message>> = LazyLock::new(|| {
    let mut messages = index(include_str!("api.txt"));
    messages.extend(index(include_str!("file.txt")));
    messages.sort_unstable_by_key(|message| message.name);
    messages
});

fn index(table: &'static str) -> Vec<Message> {
    let mut messages = Vec::new();
    let mut end = table.len();
    for (at, _) in table.rmatch_indices('\n').filter(|(at, _)| !table[at + 1..].starts_with(' ')) {
        if let Some((name, lines)) = table[at + 1..end].split_once('\n') {
            let (fields, places) = Default::default();
            messages.push(Message { name: name.trim_end(), lines, fields, places });
        }
        end = at + 1;
    }
    messages
}

/// Looks a message up by its qualified name, such as `container.Cluster`.
pub fn message(name: &str) -> Option<&'static Message> {
    MESSAGES.get(MESSAGES.binary_search_by_key(&name, |message| message.name).ok()?)
}

pub fn messages() -> &'static [Message] {
    &MESSAGES
}

impl Message {
    /// Sorted by name.
    pub fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| self.lines.lines().filter_map(Field::parse).collect())
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        let fields = self.fields();
        let places = || fields.iter().map(|field| field.name).zip(0..).collect();
        fields.get(*self.places.get_or_init(places).get(name)?)
    }

    /// The field at a dotted path. Lists of messages are stepped through without an index.
    pub fn field_at(&self, path: &str) -> Option<&Field> {
        match path.split_once('.') {
            None => self.field(path),
            Some((first, rest)) => self.field(first)?.ty.element().as_message()?.field_at(rest),
        }
    }
}

impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Field {
    fn parse(line: &'static str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let (name, ty) = (words.next()?, Type::parse(words.next()?)?);
        let has = |flag| words.clone().any(|word| word == flag);
        Some(Self {
            name,
            ty,
            read_only: has("readonly"),
            deprecated: has("deprecated"),
            beta: has("beta"),
        })
    }
}

impl Type {
    fn parse(text: &'static str) -> Option<Self> {
        Some(match text.split_once(':').unwrap_or((text, "")) {
            ("list", element) => Self::List(Box::new(Self::parse(element)?)),
            ("map", value) => Self::Map(Box::new(Self::parse(value)?)),
            ("enum", values) => Self::Enum(values.split('|').collect()),
            ("bool", _) => Self::Bool,
            ("int32", _) => Self::Int32,
            ("int64", _) => Self::Int64,
            ("float", _) => Self::Float,
            ("string", _) => Self::String,
            ("duration", _) => Self::Duration,
            ("timestamp", _) => Self::Timestamp,
            ("any", _) => Self::Any,
            (name, _) => Self::Message(message(name)?),
        })
    }

    pub fn as_message(&self) -> Option<&'static Message> {
        match self {
            Self::Message(message) => Some(message),
            _ => None,
        }
    }

    /// The type of a list's items, and otherwise the type itself.
    pub fn element(&self) -> &Self {
        match self {
            Self::List(element) => element,
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_is_a_field_and_can_be_found() {
        assert!(messages().len() > 200);
        for message in messages() {
            assert_eq!(message.fields().len(), message.lines.lines().count(), "{}", message.name);
            for field in message.fields() {
                assert_eq!(message.field(field.name), Some(field));
            }
        }
    }

    #[test]
    fn fields_have_their_types_and_marks() {
        let at = |path| message("container.Cluster").unwrap().field_at(path).unwrap();
        assert_eq!(at("nodePools.config.advancedMachineFeatures.threadsPerCore").ty, Type::Int64);
        assert_eq!(at("resourceLabels").ty, Type::Map(Box::new(Type::String)));
        assert!(at("endpoint").read_only);
        assert!(at("nodePools.config.ephemeralStorageConfig").beta);
        assert!(!at("nodePools.config.gcfsConfig").beta);
    }
}
