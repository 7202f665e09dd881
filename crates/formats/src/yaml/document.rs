//! What all documents have in common: `apiVersion`, `kind` and `metadata`.

use gkeel_diag::rule::{
    MISSING_REQUIRED_INPUT, UNKNOWN_INPUT, UNKNOWN_OBJECT_ATTRIBUTE, UNSUPPORTED_INPUT,
};
use gkeel_diag::{Diagnostic, closest, surely_meant};
use gkeel_schema::{Message, Type};
use gkeel_spec::{Kind, Map, Node, Origin};
use gkeel_yaml::{self as yaml, Entry, Mapping};

use super::decode::{Decoder, origin_of, unreadable};
use super::suggest;

pub const API_VERSION: &str = "gkeel/v1";
/// Top-level keys that start so are free, to hold anchors.
pub(super) const EXTENSION_PREFIX: &str = "x-";
pub(super) const OPTIONS_TYPE: &str = "gkeel.Options";
/// The top-level key that names a base.
pub(super) const EXTENDS: &str = "extends";
/// Kustomize and Helm add these to any document's metadata.
pub(super) const PASSED_OVER: [&str; 3] = ["annotations", "labels", "namespace"];

/// A kind that has a document, from which both the reader and the JSON Schema work.
#[derive(Clone, Copy)]
pub(super) struct DocumentKind {
    pub kind: Kind,
    pub form: gkeel_kinds::Document,
}

impl DocumentKind {
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::all().filter_map(|kind| Some(Self { kind, form: kind.declaration().document? }))
    }

    pub fn schema(&self) -> Option<&'static Message> {
        gkeel_schema::message(self.form.spec)
    }

    pub fn top_level_keys(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::ConfigMap => {
                &["apiVersion", "kind", "metadata", EXTENDS, "options", "spec", "data"]
            }
            _ => &["apiVersion", "kind", "metadata", EXTENDS, "options", "spec"],
        }
    }
}

pub(super) struct Document {
    pub kind: DocumentKind,
    /// A map of strings. A required one that is missing has been reported, and is unknown.
    pub metadata: Node,
    pub root: yaml::Node,
    /// The whole document, with its name as the key.
    pub origin: Origin,
}

impl Document {
    /// Gives nothing for another tool's document, and for one of no known kind.
    pub fn read(root: &yaml::Node, decoder: &mut Decoder<'_>) -> Option<Self> {
        let mapping = root.as_mapping()?;
        if !is_ours(root, decoder) {
            return None;
        }
        let kind = kind_of(root, mapping, decoder)?;
        let known = kind.top_level_keys();
        let mut misspelt = Vec::new();
        for entry in &mapping.entries {
            if !known.contains(&&*entry.key) && !entry.key.starts_with(EXTENSION_PREFIX) {
                misspelt.extend(decoder.unknown_key(entry, mapping, known, kind.kind.as_str()));
            }
        }
        let entry = mapping.entry("metadata").or(mapping.entry("kind"))?;
        let mut metadata = match misspelt.contains(&"metadata") {
            true => unreadable(origin_of(entry)),
            false => metadata(entry, &kind, decoder),
        };
        for key in kind.form.required_metadata {
            if metadata.at(key).is_none() {
                let message = format!("a {} needs `metadata.{key}`", kind.kind);
                decoder
                    .report(Diagnostic::error(MISSING_REQUIRED_INPUT, message).at(entry.key_span));
                metadata.set(key, unreadable(metadata.origin.clone()));
            }
        }
        let key = metadata.at("name").and_then(|name| name.origin.key);
        let origin = Origin { key, ..Origin::written(root.span) };
        Some(Self { kind, metadata, root: root.clone(), origin })
    }

    /// A top-level entry, unless its value is null.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.root.as_mapping()?.entry(key).filter(|entry| !entry.value.is_null())
    }

    /// A value of the metadata, or a null.
    pub fn meta(&self, key: &str) -> Node {
        self.metadata.at(key).cloned().unwrap_or_default()
    }
}

/// A document that nearly says it is ours is reported: skipping it could drop a pool.
fn is_ours(root: &yaml::Node, decoder: &mut Decoder<'_>) -> bool {
    let Some(version) = root.get("apiVersion") else {
        let kind = root.get("kind").filter(|kind| kind.as_str().and_then(find_kind).is_some());
        let entries = root.as_mapping().map_or(&[][..], |mapping| &mapping.entries);
        let misspelt = entries.iter().any(|entry| entry.value.as_str() == Some(API_VERSION));
        if let Some(kind) = kind.filter(|_| !misspelt) {
            let error = Diagnostic::error(MISSING_REQUIRED_INPUT, "`apiVersion` is missing");
            decoder.report(error.at(kind.span).help(format!("add `apiVersion: {API_VERSION}`")));
        }
        return kind.is_some() || misspelt;
    };
    let text = version.as_str().unwrap_or_default();
    let family = text.trim().split(['/', '.', '\\']).next().unwrap_or_default();
    let ours = family.starts_with("gkeel") || closest(family, ["gkeel"]).is_some();
    if ours && text != API_VERSION {
        let message = format!("`apiVersion` is {text:?}, which this gkeel does not read");
        let error = Diagnostic::error(UNSUPPORTED_INPUT, message).at(version.span);
        decoder.report(error.help(format!("it reads `{API_VERSION}`")));
    }
    ours
}

fn find_kind(name: &str) -> Option<DocumentKind> {
    DocumentKind::all().find(|kind| kind.kind.as_str() == name)
}

fn kind_of(
    root: &yaml::Node,
    mapping: &Mapping,
    decoder: &mut Decoder<'_>,
) -> Option<DocumentKind> {
    let names: Vec<_> = DocumentKind::all().map(|kind| kind.kind.as_str()).collect();
    let Some((name, span)) = root.get("kind").and_then(|kind| Some((kind.as_str()?, kind.span)))
    else {
        let mut error = Diagnostic::error(MISSING_REQUIRED_INPUT, "`kind` is missing");
        error.help = Some(suggest::all_choices(&names));
        decoder.report(error.at(mapping.entries.first().map(|entry| entry.key_span)));
        return None;
    };
    find_kind(name).or_else(|| {
        let mut error =
            Diagnostic::error(UNKNOWN_INPUT, format!("unknown `kind` {name:?}")).at(span);
        error.help = suggest::choices(closest(name, names.iter().copied()), &names)
            .or_else(|| Some(suggest::all_choices(&names)));
        let meant = surely_meant(name, names.iter().copied());
        decoder.report(error.fix(meant.and(Some(span)), meant.unwrap_or_default()));
        find_kind(meant?)
    })
}

fn metadata(entry: &Entry, kind: &DocumentKind, decoder: &mut Decoder<'_>) -> Node {
    let mut map = Map::default();
    let origin = origin_of(entry);
    if &*entry.key != "metadata" || entry.value.is_null() {
        return Node::new(map, origin);
    }
    let Some(mapping) = entry.value.as_mapping() else {
        return decoder.entry(entry, &Type::Map(Box::new(Type::String)));
    };
    let known = [kind.form.required_metadata, kind.form.optional_metadata].concat();
    for entry in &mapping.entries {
        match &*entry.key {
            key if known.contains(&key) => {
                map.insert(key.to_owned(), decoder.entry(entry, &Type::String));
            }
            "labels" => decoder.report(labels_not_sent(entry, kind.kind)),
            key if PASSED_OVER.contains(&key) => {}
            _ => {
                let meant = decoder.unknown_key(entry, mapping, &known, "metadata");
                map.extend(meant.map(|meant| (meant.to_owned(), unreadable(origin_of(entry)))));
            }
        }
    }
    Node::new(map, origin)
}

fn labels_not_sent(entry: &Entry, kind: Kind) -> Diagnostic {
    let field = ["resourceLabels", "labels", "config.labels"]
        .into_iter()
        .find(|path| kind.schema().is_some_and(|schema| schema.field_at(path).is_some()));
    let warning = Diagnostic::warning(UNKNOWN_OBJECT_ATTRIBUTE, "`metadata.labels` is not sent");
    let help = field.map(|field| format!("labels for Google Cloud go in `spec.{field}`"));
    Diagnostic { help, ..warning.at(entry.key_span) }
}
