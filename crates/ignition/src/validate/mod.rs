//! What Ignition would refuse or warn of, in a single config or a merged one.

mod accounts;
mod disks;
mod entries;
mod resources;
mod units;

use std::collections::HashMap;

use crate::SpecVersion;
use crate::merge::{identity, key_space};
use crate::report::{ConfigProblem, Level, Report};
use crate::tree::{DocumentRange, Node, Value, clean_path};

pub use entries::{SPECIAL_MODE_BITS, check_spec_2_clashes};

/// Judges a config by the rules of `spec`.
pub fn validate(config: &Node, spec: SpecVersion, report: &mut Report) {
    let mut validator = Validator { spec, report };
    validator.resources(config);
    validator.devices(config);
    validator.entries(config);
    validator.units(config);
    validator.accounts(config);
    if !spec.is_v2() {
        config.walk(&mut |node| validator.repeats(node));
    }
}

struct Validator<'a> {
    spec: SpecVersion,
    report: &'a mut Report,
}

impl Validator<'_> {
    /// For Container Linux Config, the provider's strict mode covers only the parser's warnings.
    fn warn(&mut self, place: DocumentRange, message: impl Into<String>) -> &mut ConfigProblem {
        let level = if self.spec.is_v2() { Level::MildWarning } else { Level::Warning };
        self.report.add(level, place, message)
    }

    /// Whether `node` has `field`. If not, that is reported.
    fn require(&mut self, node: &Node, noun: &str, field: &str) -> bool {
        if !node.has(field) {
            self.report.error(node.at(field), format!("the {noun} has no `{field}`"));
        }
        node.has(field)
    }

    fn required_path(&mut self, node: &Node, noun: &str, field: &str) {
        if let Some(path) = self.require(node, noun, field).then(|| node.get(field)).flatten() {
            self.path(path);
        }
    }

    fn path(&mut self, node: &Node) {
        let path = node.as_text().unwrap_or_default();
        let clean = clean_path(path);
        let problem = match path.starts_with('/') {
            false => "is not an absolute path",
            true if path != clean && !self.spec.is_v2() => "is not in its simplest form",
            true => return,
        };
        self.report
            .error(node.place, format!("`{path}` {problem}"))
            .help(format!("write `{clean}`"));
    }

    /// Reports `message` if both are there.
    fn exclude(&mut self, one: Option<&Node>, other: Option<&Node>, message: &str) {
        if let (Some(one), Some(other)) = (one, other) {
            self.report
                .error(one.place.max(other.place), message)
                .against(one.place.min(other.place));
        }
    }

    fn repeats(&mut self, node: &Node) {
        let mut seen = HashMap::new();
        for (field, list) in node.as_map().into_iter().flatten() {
            let Value::List(entries) = &list.value else { continue };
            for entry in entries {
                let Some(key) = identity(field, entry).filter(|key| !key.is_empty()) else {
                    continue;
                };
                let message = match field.as_str() {
                    "merge" | "certificateAuthorities" => "this source is listed twice".into(),
                    "sshAuthorizedKeys" => "this SSH key is listed twice".into(),
                    "partitions" => format!("two partitions have the {key}"),
                    _ => format!("`{key}` is declared twice"),
                };
                self.exclude(seen.insert((key_space(field), key), entry), Some(entry), &message);
            }
        }
    }
}
