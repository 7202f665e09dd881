//! The change table: for each field, how it changes, what that disturbs, and how Google rewrites it.
//!
//! A row governs its field and everything below it, until a deeper row says otherwise. Where an
//! update request has a twin of a field, the row is derived from the schema.

pub(crate) mod cluster;
mod cut;
pub(crate) mod pool;
pub mod resets;
pub(crate) mod row;

use std::sync::OnceLock;

pub use cut::{Cut, Cutting};
use foldhash::HashMap;
use gkeel_schema::{Field, Message};
pub use row::{AfterCreation, AppliesTo, How, Phase, Quirk, Route, Row, UpdateMethod};

use crate::{Disruption, Kind};

/// The rows of one kind, by dotted path. A `*` stands for a map's key.
#[derive(Debug, Default)]
pub struct Table(HashMap<String, Row>);

pub fn of(kind: Kind) -> &'static Table {
    static TABLES: [OnceLock<Table>; Kind::ALL.len()] = [const { OnceLock::new() }; _];
    TABLES[kind as usize].get_or_init(kind.declaration().table)
}

impl Table {
    pub(crate) fn new(rows: impl IntoIterator<Item = Row>) -> Self {
        Self(rows.into_iter().map(|row| (row.path.clone(), row)).collect())
    }

    /// Lets one `PATCH` change these top-level fields. A row that one has already keeps its quirks.
    pub(crate) fn patching(mut self, fields: &[&'static str]) -> Self {
        for field in fields {
            let how = row::routed(field, UpdateMethod::Patch, field).batch("patch").how;
            self.0.entry((*field).to_owned()).or_insert_with(|| row::row(field)).how = how;
        }
        self
    }

    /// Says of each of these fields which change of it cuts something off, and what.
    pub(crate) fn cutting(mut self, cuts: &[(&str, Cutting, &'static str)]) -> Self {
        for &(path, when, risk) in cuts {
            let row = self.0.entry(path.to_owned()).or_insert_with(|| row::row(path));
            row.cuts.push(Cut { when, risk });
        }
        self
    }

    /// Gives the reason why no other field of `kind` can change.
    pub(crate) fn refusing_the_rest(mut self, kind: Kind, reason: &'static str) -> Self {
        if let Some(schema) = kind.schema() {
            self.derive(schema, "", |_| Some(row::unsupported("", reason)));
        }
        self
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.0.values()
    }

    pub fn row(&self, path: &str) -> Option<&Row> {
        self.0.get(path)
    }

    pub fn quirks(&self, path: &str) -> &[Quirk] {
        self.row(path).map_or(&[], |row| &row.quirks)
    }

    /// The field and value of [`Quirk::Gone`], if the kind has one.
    pub fn gone(&self) -> Option<(&str, &serde_json::Value)> {
        ["deleted", "state"].into_iter().find_map(|field| {
            self.quirks(field).iter().find_map(|quirk| match quirk {
                Quirk::Gone(value) => Some((field, value)),
                _ => None,
            })
        })
    }

    /// The fields of [`Quirk::Demanded`], with their values.
    pub fn demanded(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        self.rows().flat_map(|row| {
            row.quirks.iter().filter_map(|quirk| match quirk {
                Quirk::Demanded(value) => Some((row.path.as_str(), value)),
                _ => None,
            })
        })
    }

    /// The rows on the way to a dotted path, deepest first.
    fn above(&self, path: &str) -> impl Iterator<Item = &Row> {
        let parents = |path: &&'_ str| path.rsplit_once('.').map(|(parent, _)| parent.len());
        let mut end = Some(path.len());
        std::iter::from_fn(move || {
            let prefix = path.get(..end?)?;
            end = parents(&prefix);
            Some(prefix)
        })
        .filter_map(|prefix| self.0.get(prefix))
    }

    /// The row that says how the field at a dotted path changes.
    pub fn governing(&self, path: &str) -> Option<&Row> {
        self.above(path).find(|row| row.how.is_some())
    }

    /// What changing the field in place disturbs.
    pub fn effect(&self, path: &str) -> Disruption {
        self.above(path).find_map(|row| row.effect).unwrap_or_default()
    }

    /// Gives each field under `parent` that has no way yet the route that `twin` finds for it.
    fn derive(&mut self, root: &Message, parent: &str, twin: impl Fn(&Field) -> Option<Row>) {
        let message = match parent {
            "" => Some(root),
            _ => root.field_at(parent).and_then(|field| field.ty.as_message()),
        };
        for field in message.iter().flat_map(|m| m.fields()).filter(|field| !field.read_only) {
            let Some(derived) = twin(field) else { continue };
            let path = [parent, field.name].join(".").trim_start_matches('.').to_owned();
            let row = self.0.entry(path.clone()).or_insert_with(|| row::row(&path));
            if row.how.is_none() {
                row.how = derived.how;
                row.effect = row.effect.or(derived.effect);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use gkeel_schema::{Type, message};

    use super::*;

    fn writable_leaves(message: &Message, at: &str, found: &mut Vec<String>) {
        for field in message.fields().iter().filter(|field| !field.read_only) {
            let path = format!("{at}{}", field.name);
            match field.ty {
                Type::Message(inner) if !inner.fields().is_empty() => {
                    writable_leaves(inner, &format!("{path}."), found);
                }
                _ => found.push(path),
            }
        }
    }

    #[test]
    fn every_writable_field_is_routed_immutable_or_explained() {
        let sent = Kind::all().filter(|kind| kind.calls().is_some());
        for (kind, schema) in sent.filter_map(|kind| Some((kind, kind.schema()?))) {
            let mut leaves = Vec::new();
            writable_leaves(schema, "", &mut leaves);
            assert_eq!(leaves.is_empty(), kind == Kind::Service, "{kind}");
            leaves.retain(|path| of(kind).governing(path).is_none());
            assert_eq!(leaves, [""; 0], "{kind} has fields that the table does not cover");
        }
    }

    /// Google may refuse a patch without it, or else overwrites what someone has just changed.
    #[test]
    fn whatever_is_patched_and_has_a_fingerprint_sends_it() {
        let is_patch = |row: &Row| row.route().is_some_and(|it| it.call == UpdateMethod::Patch);
        let has_one =
            |kind: &Kind| kind.schema().is_some_and(|it| it.field("fingerprint").is_some());
        let kinds: Vec<_> =
            Kind::all().filter(|it| has_one(it) && of(*it).rows().any(is_patch)).collect();
        assert!(kinds.contains(&Kind::Subnetwork));
        for kind in kinds {
            let guards = kind.calls().unwrap().guards;
            assert!(
                guards.contains(&(UpdateMethod::Patch, "fingerprint")),
                "{kind}: add it to `guards`"
            );
        }
    }

    #[test]
    fn every_row_names_a_real_field() {
        for (kind, schema) in Kind::ALL.iter().filter_map(|kind| Some((kind, kind.schema()?))) {
            for row in of(*kind).rows().filter(|row| !row.path.contains('*')) {
                assert!(schema.field_at(&row.path).is_some(), "{kind} has no {}", row.path);
                for quirk in &row.quirks {
                    let (owner, other) = match quirk {
                        Quirk::Twin(other)
                        | Quirk::Echo(other)
                        | Quirk::Current(other)
                        | Quirk::Unechoed(other) => (schema, other),
                        Quirk::UnlessInherited(_, other) => {
                            (Kind::Cluster.schema().unwrap(), other)
                        }
                        _ => continue,
                    };
                    assert!(owner.field_at(other).is_some(), "{} has no {other}", owner.name);
                }
            }
        }
    }

    #[test]
    fn every_route_leads_to_a_request_field_of_the_same_type() {
        for kind in [Kind::Cluster, Kind::NodePool] {
            for row in of(kind).rows() {
                let Some(route) = row.route() else { continue };
                let request = match route.call {
                    UpdateMethod::ClusterUpdate => "container.ClusterUpdate",
                    UpdateMethod::PoolUpdate => "container.UpdateNodePoolRequest",
                    _ => continue,
                };
                let target = message(request).unwrap().field_at(route.into);
                let target = &target.unwrap_or_else(|| panic!("no {}", route.into)).ty;
                let source = &kind.schema().unwrap().field_at(&row.path).unwrap().ty;
                let widened = (source, target) == (&Type::Int32, &Type::Int64);
                assert!(source == target || widened, "{} to {}", row.path, route.into);
            }
        }
    }
}
