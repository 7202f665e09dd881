//! The rules, as `plan` and `apply` enforce them: an error blocks only what would be written.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_check::Finding;
use gkeel_diag::Severity;
use gkeel_plan::Action;
use gkeel_spec::{FieldPath, Id, Kind, Resource};

use crate::Planned;

/// Turns each error into a warning unless it is in something that the plan would send.
pub fn soften_unwritten(findings: &mut [Finding], planned: &Planned) {
    let is_error = |finding: &Finding| finding.diagnostic.is_error();
    let written =
        if findings.iter().any(is_error) { written_fields(planned) } else { BTreeMap::new() };
    for finding in findings.iter_mut().filter(|finding| is_error(finding)) {
        let is_written =
            |id| written.get(id).into_iter().flatten().any(|path| finding.concerns(id, path));
        if !finding.fields.iter().any(|(id, _)| is_written(id)) {
            finding.diagnostic.severity = Severity::Warning;
            finding.diagnostic.message += " (this plan does not write it)";
        }
    }
}

/// By declared resource, the fields that the plan sends. The empty path stands for all of them.
fn written_fields(planned: &Planned) -> BTreeMap<Id, Vec<FieldPath>> {
    let declared: BTreeSet<_> = planned.spec().resources.iter().map(Resource::shown_id).collect();
    let unnamed = planned.spec().resources.iter().filter(|resource| resource.id().is_none());
    let mut written: BTreeMap<_, _> =
        unnamed.map(|r| (r.shown_id(), vec![FieldPath::default()])).collect();
    for change in &planned.plan.changes {
        let paths = match change.action {
            Action::Create | Action::Replace => vec![FieldPath::default()],
            Action::Update => change.fields.iter().map(|field| field.path.clone()).collect(),
            Action::Delete | Action::Adopt => continue,
        };
        let id = match change.action {
            Action::Create => change.id.clone(),
            _ => planned.declared_id(&change.id, &declared),
        };
        // A controller is made from the settings of its control plane.
        let controls = |it: &&Resource| it.plane().is_some_and(|plane| plane.has_controller(&id));
        if change.action != Action::Update
            && let Some(plane) = planned.spec().of_kind(Kind::ControlPlane).find(controls)
        {
            written.entry(plane.shown_id()).or_default().push(FieldPath::default());
        }
        written.entry(id).or_default().extend(paths);
    }
    written
}
