//! Whether two values of a field mean the same, given how Google rewrites them.

use gkeel_gke::duration::seconds;
use gkeel_gke::{Version, link};
use gkeel_schema::{Message, Type, message};
use gkeel_spec::{FieldPath, Kind};
use serde_json::Value as Json;

use crate::json::{NULL, at, integer, is_zero, items};
use crate::mark::DescriptionMark;
use crate::table::{self, How, Quirk, Table};

/// A field as the table and the schema know it.
#[derive(Clone)]
pub struct Place {
    table: &'static Table,
    /// Dotted, with `*` for a map's key.
    pub path: String,
    pub ty: &'static Type,
    pub quirks: &'static [Quirk],
    /// As its own row says, or else the nearest above it.
    pub how: Option<How>,
}

impl Place {
    pub fn new(kind: Kind, path: &str, ty: &'static Type) -> Self {
        let table = table::of(kind);
        let how = table.governing(path).and_then(|row| row.how);
        Self { table, path: path.to_owned(), ty, quirks: table.quirks(path), how }
    }

    pub fn child(&self, name: &str, ty: &'static Type) -> Self {
        let path = [&self.path, ".", name].concat();
        let row = self.table.row(&path);
        let how = row.and_then(|row| row.how).or(self.how);
        Self { table: self.table, path, ty, quirks: row.map_or(&[], |row| &row.quirks), how }
    }

    pub fn has(&self, quirk: &Quirk) -> bool {
        self.quirks.contains(quirk)
    }

    fn implied(&self) -> Option<&'static Json> {
        self.quirks.iter().find_map(|n| if let Quirk::Implied(v) = n { Some(v) } else { None })
    }

    /// The live value, given what stands at this place in the live resource `root`.
    pub fn live<'a>(&self, root: &'a Json, here: &'a Json) -> &'a Json {
        let found = self.quirks.iter().fold(here, |found, quirk| match quirk {
            Quirk::Current(other) if !at(root, other).is_null() => at(root, other),
            Quirk::Twin(other) if found.is_null() => at(root, other),
            _ => found,
        });
        match (found, self.ty) {
            (Json::Null, Type::Message(_)) => self.implied().unwrap_or(found),
            _ => found,
        }
    }

    pub fn is_zero(&self, value: &Json) -> bool {
        match (self.ty, value.as_str()) {
            (Type::Int64, Some(text)) => text == "0",
            (Type::Duration, Some(text)) => seconds(text) == Some(0.0),
            (Type::String, Some(text)) => text.is_empty(),
            // These two are the only enums whose zero value has a meaning of its own.
            (Type::Enum(_), Some("NO_UPGRADES" | "AUTH_NONE" | "UNKNOWN")) => true,
            _ => is_zero(value),
        }
    }

    /// Whether a written value leaves the choice to Google.
    pub fn leaves_choice_to_google(&self, wanted: &Json) -> bool {
        let chosen = match self.ty {
            _ if self.has(&Quirk::Off) => false,
            _ if self.has(&Quirk::Chosen) => true,
            Type::Bool => false,
            Type::Enum(_) => wanted.as_str().is_some_and(|v| v.ends_with("UNSPECIFIED")),
            _ => self.how == Some(How::Immutable),
        };
        chosen && self.is_zero(wanted)
    }

    /// Whether Google adds this entry of a list, or this key of a map, by itself.
    pub fn is_added(&self, key: &str) -> bool {
        self.quirks.iter().any(|quirk| match quirk {
            Quirk::Added(starts) | Quirk::Appended(starts) => {
                starts.iter().any(|start| match self.ty {
                    Type::Map(_) => key.starts_with(start),
                    _ => key == *start,
                })
            }
            Quirk::Shared => true,
            _ => false,
        })
    }

    /// The entries of a live list that Google added, and that `wanted` does not speak of.
    pub fn added<'a>(&self, wanted: &Json, live: &'a Json) -> Vec<&'a Json> {
        let spoken_of = |key| items(wanted).iter().any(|item| entry_key(item) == key);
        let added = |item: &&'a Json| self.is_added(entry_key(item)) && !spoken_of(entry_key(item));
        items(live).iter().filter(added).collect()
    }

    /// Compares whole values: what `wanted` lacks must be zero in `live`.
    pub fn same(&self, wanted: &Json, live: &Json) -> bool {
        match self.ty {
            _ if wanted == live => true,
            _ if wanted.is_null() && self.has(&Quirk::Filled) => true,
            Type::Message(message) => message
                .fields()
                .iter()
                .filter(|f| !f.read_only)
                .all(|f| self.child(f.name, &f.ty).same(&wanted[f.name], &live[f.name])),
            Type::Map(ty) => {
                let entry = self.child("*", ty);
                let mut keys = [wanted, live].into_iter().filter_map(Json::as_object).flatten();
                keys.all(|(key, _)| match (wanted.get(key), live.get(key)) {
                    (Some(wanted), Some(live)) => entry.same(wanted, live),
                    (wanted, _) => wanted.is_none() && self.is_added(key),
                })
            }
            Type::List(ty) => self.same_list(ty, wanted, live),
            _ => self.same_scalar(wanted, live),
        }
    }

    /// A list with Google's copy in place of each entry that Google has already.
    pub fn with_live_entries(&self, wanted: &Json, live: &Json) -> Json {
        let entry = Self { ty: self.ty.element(), ..self.clone() };
        let copy = |own: &Json| items(live).iter().find(|it| entry.same(own, it)).cloned();
        items(wanted).iter().map(|own| copy(own).unwrap_or_else(|| own.clone())).collect()
    }

    fn same_list(&self, ty: &'static Type, wanted: &Json, live: &Json) -> bool {
        let entry = Self { ty, ..self.clone() };
        let meaning = |list| self.implied().filter(|_| items(list).is_empty()).unwrap_or(list);
        let (wanted, live) = (meaning(wanted), meaning(live));
        let added = self.added(wanted, live);
        let mut left: Vec<_> = items(live).iter().filter(|item| !added.contains(item)).collect();
        let mut wanted: Vec<_> = items(wanted).iter().collect();
        if !self.has(&Quirk::Ordered) {
            // Sorted, equal lists pair up at once. Google keeps one of a repeated string.
            for list in [&mut wanted, &mut left] {
                list.sort_by_cached_key(|item| item.to_string());
                list.dedup();
            }
        }
        let reach = if self.has(&Quirk::Ordered) { 1 } else { left.len() };
        wanted.len() == left.len()
            && wanted.iter().rev().all(|item| {
                let back = left.iter().rev().take(reach).position(|live| entry.same(item, live));
                back.map(|back| left.remove(left.len() - 1 - back)).is_some()
            })
    }

    fn same_scalar(&self, wanted: &Json, live: &Json) -> bool {
        let meaning = |value| match (self.implied(), self.ty) {
            (Some(implied), Type::Bool | Type::Int32) if value == &NULL => implied,
            (Some(implied), Type::String | Type::Enum(_)) if self.is_zero(value) => implied,
            _ => value,
        };
        let (wanted, live) = (meaning(wanted), meaning(live));
        if self.is_zero(wanted) && self.is_zero(live) {
            return true;
        }
        let (a, b) = (wanted.as_str().unwrap_or_default(), live.as_str().unwrap_or_default());
        match self.ty {
            Type::Int32 | Type::Int64 => integer(wanted) == integer(live),
            // Google stores these in 32 bits.
            Type::Float => wanted.as_f64().map(|f| f as f32) == live.as_f64().map(|f| f as f32),
            Type::Duration => agree(a, b, seconds),
            Type::Timestamp => agree(a, b, |text| text.parse::<jiff::Timestamp>().ok()),
            _ => wanted == live || self.quirks.iter().any(|quirk| equivalent(quirk, a, b)),
        }
    }
}

/// The type of a writable field at the top of a resource.
pub fn top_field(kind: Kind, name: &str) -> Option<&'static Type> {
    // Kubernetes' types are not in the schema, and a config map's body is its document's `spec`.
    let of_document = || (kind == Kind::ConfigMap).then(|| message("gkeel.ConfigMap"))?;
    writable_field(kind.schema().or_else(of_document)?, name)
}

pub fn writable_field(message: &'static Message, name: &str) -> Option<&'static Type> {
    message.field(name).filter(|field| !field.read_only).map(|field| &field.ty)
}

/// Whether `live` has `wanted` at `path`. Null asks for the field or key to be gone.
pub fn holds(kind: Kind, path: &FieldPath, wanted: &Json, live: &Json) -> bool {
    let mut segments = path.segments().iter();
    let top = segments.next().and_then(|name| Some((name, top_field(kind, name)?)));
    let Some((name, ty)) = top else { return path.find(live).unwrap_or(&NULL) == wanted };
    let mut place = Place::new(kind, name, ty);
    let mut here = place.live(live, &live[name]);
    for key in segments {
        place = match place.ty {
            Type::Map(ty) => {
                let entry = place.child("*", ty);
                return here.get(key).map_or(wanted.is_null(), |here| {
                    !wanted.is_null() && entry.same(wanted, here)
                });
            }
            _ if place.has(&Quirk::Presence) && here.is_null() => return false,
            ty => match ty.as_message().and_then(|message| message.field(key)) {
                Some(field) => place.child(key, &field.ty),
                None => return false,
            },
        };
        here = place.live(live, &here[key]);
    }
    place.same(wanted, here)
}

/// What names an entry of a list: its text, a taint's key, or a range's name.
pub fn entry_key(item: &Json) -> &str {
    item.as_str()
        .or_else(|| item["key"].as_str().or(item["rangeName"].as_str()))
        .unwrap_or_default()
}

fn agree<T: PartialEq>(a: &str, b: &str, parse: impl Fn(&str) -> Option<T>) -> bool {
    a == b || parse(a).is_some_and(|a| Some(a) == parse(b))
}

fn equivalent(quirk: &Quirk, wanted: &str, live: &str) -> bool {
    match quirk {
        Quirk::CaseFree => wanted.eq_ignore_ascii_case(live),
        Quirk::Link => same_link(wanted, live),
        Quirk::Cidr => wanted.starts_with('/') && live.ends_with(wanted),
        Quirk::Clock => wanted.trim_start_matches('0') == live.trim_start_matches('0'),
        Quirk::Marked => DescriptionMark::split(wanted).0 == DescriptionMark::split(live).0,
        Quirk::Same(a, b) => [(*a, *b), (*b, *a)].contains(&(wanted, live)),
        Quirk::Minimum => Version::parse(wanted)
            .is_none_or(|wanted| Version::parse(live).is_some_and(|live| live.satisfies(&wanted))),
        _ => false,
    }
}

/// Links agree when the shorter is the end of the longer.
fn same_link(a: &str, b: &str) -> bool {
    let segments =
        |link| link::path(link).rsplit('/').map(|s| if s == "zones" { "locations" } else { s });
    !a.is_empty() && !b.is_empty() && segments(a).zip(segments(b)).all(|(a, b)| a == b)
}
