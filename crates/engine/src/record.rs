//! A change as `--format json` prints it and a saved plan stores it. Fields are only ever added.

use std::collections::BTreeSet;

use gkeel_diag::{Secrets, Sources};
use gkeel_plan::{Action, Change, Disruption, Step};
use gkeel_spec::{Id, Kind, REDACTED};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::Planned;
use crate::hidden::hide;

#[derive(Serialize, Deserialize)]
pub struct ChangeRecord {
    action: Action,
    #[serde(flatten)]
    resource: Named,
    disruption: Disruption,
    fields: Vec<FieldRecord>,
    #[serde(default)]
    notes: Vec<String>,
    #[serde(default)]
    risks: Vec<String>,
    #[serde(default)]
    steps: Vec<StepRecord>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Named {
    kind: Kind,
    name: String,
}

#[derive(Serialize, Deserialize)]
struct FieldRecord {
    path: String,
    from: Json,
    to: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StepRecord {
    description: String,
    usual_seconds: Option<u64>,
}

impl From<&Id> for Named {
    fn from(id: &Id) -> Self {
        Self { kind: id.kind, name: id.to_string() }
    }
}

impl ChangeRecord {
    pub fn all_in(planned: &Planned) -> Vec<Self> {
        let changes = planned.plan.changes.iter().zip(planned.steps_by_change());
        changes.map(|(change, steps)| Self::new(change, &steps, planned.sources())).collect()
    }

    fn new(change: &Change, steps: &[&Step], sources: &Sources) -> Self {
        let fields = change.fields.iter().map(|field| {
            let (from, to) = field.printable();
            let place = field.span.and_then(|span| sources.locate(span));
            let (file, line) = place.map(|place| (place.file, place.line)).unzip();
            FieldRecord { path: field.path.to_string(), from, to, file, line }
        });
        let steps = steps.iter().map(|step| StepRecord {
            description: step.to_string(),
            usual_seconds: step.usual_duration().map(|usual| usual.as_secs()),
        });
        Self {
            action: change.action,
            resource: (&change.id).into(),
            disruption: change.disruption,
            fields: fields.collect(),
            notes: change.notes.clone(),
            risks: change.risks.clone(),
            steps: steps.collect(),
        }
    }

    /// Whether both do the same to the cloud, however they are worded and wherever they were asked for.
    pub(crate) fn does_the_same(&self, other: &Self, secrets: &Secrets) -> bool {
        let [own, others] = [self, other].map(|change| {
            let values = change.fields.iter().map(|field| {
                hide(json!({"path": field.path, "from": field.from, "to": field.to}), secrets)
                    .to_string()
            });
            let Named { kind, name } = &change.resource;
            (
                change.action,
                kind,
                secrets.hide(name),
                change.disruption,
                values.collect::<BTreeSet<_>>(),
            )
        });
        own == others
    }

    /// As [`Self::does_the_same`], for a change that was saved when marks had fewer keys, fewer old
    /// values were hidden, and `traffic` was no disruption.
    pub(crate) fn does_the_same_as_older(&self, older: &Self) -> bool {
        let same_value = |own: &Json, old: &Json| own == old || own == REDACTED;
        let is_saved = |own: &FieldRecord| {
            older.fields.iter().any(|old| {
                own.path == old.path
                    && same_value(&own.from, &old.from)
                    && same_value(&own.to, &old.to)
            })
        };
        // A plan that an earlier release saved lacks these fields.
        let is_new = |own: &FieldRecord| {
            (self.action == Action::Replace && own.path == "initialNodeCount")
                || own.path.starts_with("kubelet.")
        };
        let fields: Vec<_> = self.fields.iter().filter(|own| !is_new(own)).collect();
        (self.action, &self.resource) == (older.action, &older.resource)
            && (self.disruption == older.disruption || self.disruption == Disruption::Traffic)
            && (self.action == Action::Adopt
                || fields.len() == older.fields.len() && fields.into_iter().all(is_saved))
    }
}
