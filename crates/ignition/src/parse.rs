//! Telling a document's language from its header, and parsing it.

use gkeel_diag::{Sources, Span};
use gkeel_yaml as yaml;

use crate::butane::{ButaneVersion, Variant};
use crate::language::Language;
use crate::report::{Level, Report};
use crate::tree::{DocumentRange, Node};
use crate::{SpecVersion, decode};

/// Reads one document into a tree. `None` means that it is too broken to say more about.
pub fn read(text: &str, document: usize, report: &mut Report) -> Option<(Language, Node)> {
    let place = |span| DocumentRange::of(span, document);
    let start = DocumentRange { document, start: 0, end: text.len() };
    let file = Sources::default().add("", text);
    let mut stream = yaml::documents(&file);
    let first = match stream.next().transpose() {
        Ok(first) => first.filter(|first| !first.root.is_null()),
        Err(error) => {
            let finding = report.error(error.span.map_or(start, place), error.message);
            error.help.map(|help| finding.help(help));
            return None;
        }
    };
    if let Some(Ok(second)) = stream.find(|next| !next.as_ref().is_ok_and(|it| it.root.is_null())) {
        report.add(Level::Remark, place(second.root.span), "only the first YAML document is read");
    }
    let Some(yaml::Document { root, repeated_keys }) = first else {
        report.warn(start, "the document is empty");
        return Some((Language::Clc, Node::empty(start)));
    };
    let language =
        detect(&root).map_err(|(span, message)| report.error(place(span), message)).ok()?;
    let level = if matches!(language, Language::Clc) { Level::Remark } else { Level::Error };
    for repeated in repeated_keys {
        let message = format!("`{}` is set twice", repeated.key);
        report.add(level, place(repeated.again), message).against(place(repeated.first));
    }
    Some((language, decode::decode(&root, language, document, report)?))
}

fn detect(root: &yaml::Node) -> Result<Language, (Span, String)> {
    let text = |node: &yaml::Node| node.as_str().unwrap_or_default().to_owned();
    if let Some(header) = root.get("variant").filter(|it| it.as_str() != Some("")) {
        let name = text(header);
        let variant = Variant::named(&name).ok_or_else(|| {
            (header.span, format!("the variant is `{name}`, not fcos or flatcar"))
        })?;
        let version = root.get("version");
        let dialect = variant.dialects().find(|it| Some(it.version()) == version.map(text));
        return dialect.map(Language::Butane).ok_or_else(|| {
            let known: Vec<_> = variant.dialects().map(ButaneVersion::version).collect();
            let message = format!("the `version` of {name} must be one of {}", known.join(", "));
            (version.unwrap_or(header).span, message)
        });
    }
    // A quoted `ignition.version` means JSON. Unquoted, it is a stray key of a Container Linux Config.
    let quoted =
        |it: &&yaml::Node| it.as_scalar().is_some_and(|it| it.style == yaml::Style::DoubleQuoted);
    let Some(version) = root.get("ignition").and_then(|it| it.get("version")).filter(quoted) else {
        return Ok(Language::Clc);
    };
    let spec = text(version).parse().ok().filter(|spec: &SpecVersion| !spec.is_v2());
    let message = "Ignition's JSON is read only at specs 3.0.0 to 3.6.0";
    spec.map(Language::Ignition).ok_or_else(|| (version.span, message.into()))
}
