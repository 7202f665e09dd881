//! The clusters and pools that rules must see as the plan leaves them, and not only as they are written.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_check::Finding;
use gkeel_diag::RuleId;
use gkeel_plan::json::{remove, set};
use gkeel_plan::{Action, Work};
use gkeel_spec::{Id, Kind, Resource};
use serde_json::Value as Json;

use crate::Planned;

/// The findings once live values fill what the files leave out. They may settle a finding, or cause one.
pub fn check_again(findings: Vec<Finding>, planned: &Planned, allowed: &[RuleId]) -> Vec<Finding> {
    let after = after(planned, &findings);
    match after.is_empty() {
        true => findings,
        false => {
            planned.read.check_as(&gkeel_check::with_live_values(planned.spec(), &after), allowed)
        }
    }
}

/// By declared id: each live pool that changes, and each live cluster in which something changes,
/// and whatever has a finding. A cluster that is replaced keeps nothing, and is left out with its pools.
fn after(planned: &Planned, findings: &[Finding]) -> BTreeMap<Id, Json> {
    let Planned { plan, observed, .. } = planned;
    let changes =
        || plan.changes.iter().filter(|it| matches!(it.id.kind, Kind::Cluster | Kind::NodePool));
    let found = findings.iter().flat_map(|finding| &finding.fields).map(|(id, _)| id);
    let mut ids: BTreeSet<_> = changes().map(|it| &it.id).chain(found).cloned().collect();
    ids.extend(ids.iter().filter_map(|id| Some(id.cluster_id()?.id())).collect::<Vec<_>>());
    let is_new = |action| matches!(action, Action::Create | Action::Replace);
    let new: BTreeSet<_> = changes()
        .filter(|it| it.id.kind == Kind::Cluster && is_new(it.action))
        .map(|it| &it.id)
        .collect();
    ids.retain(|id| {
        let stays = id.cluster_id().is_some_and(|cluster| !new.contains(&cluster.id()));
        id.kind == Kind::Subnetwork || (matches!(id.kind, Kind::Cluster | Kind::NodePool) && stays)
    });
    let mut bodies: BTreeMap<_, _> =
        ids.into_iter().filter_map(|id| Some((id.clone(), observed.get(&id)?.clone()))).collect();
    for change in changes() {
        match (change.action, bodies.get_mut(&change.id)) {
            (Action::Update, Some(body)) => {
                for field in &change.fields {
                    match &field.to {
                        Json::Null => drop(remove(body, field.path.segments(), false)),
                        value => set(body, &field.path, value.clone()),
                    }
                }
            }
            (Action::Delete, _) => drop(bodies.remove(&change.id)),
            _ => {}
        }
    }
    if bodies.is_empty() {
        return bodies;
    }
    let declared = planned.spec().resources.iter().map(Resource::shown_id).collect();
    let mut after: BTreeMap<_, _> =
        bodies.into_iter().map(|(id, body)| (planned.declared_id(&id, &declared), body)).collect();
    // A successor is sent whole, with what it inherits.
    for step in plan.steps.iter().filter(|step| step.id.kind == Kind::NodePool) {
        if let Work::Create(body) = &step.work
            && let Some(change) = step.changes.first().and_then(|it| plan.changes.get(*it))
            && (change.action, change.id.kind) == (Action::Replace, Kind::NodePool)
        {
            after.insert(planned.declared_id(&change.id, &declared), body.clone());
        }
    }
    after
}
