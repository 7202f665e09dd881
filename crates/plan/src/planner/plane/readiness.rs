//! An apply ends only when the cluster has come up. One that is not up is a change that is still to make.

use gkeel_spec::{Id, Kind, Node, PlaneId, Sizing};
use serde_json::Value as Json;

use super::DeclaredPlane;
use crate::json::integer;
use crate::planner::Wanted;
use crate::planner::builder::Builder;
use crate::{Action, Change, Expected, FieldChange, PlaneWork, Work};

pub fn of_family(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>) {
    let mut controllers = family.parts(Kind::Instance);
    let is_ours =
        controllers.all(|it| builder.observed.get(&it.id).is_none() || builder.is_ours(&it.id));
    let body = &family.resource.body;
    let omits_flannel =
        body.get("omit").is_some_and(|it| it.any(&|it| it.as_str() == Some("flannel")));
    let has_plugin = body.get("manifests").is_some()
        || (family.text("networking") == "flannel" && !omits_flannel);
    let expected = Expected {
        controllers: family.controller_names(),
        pools: family.parts(Kind::InstanceGroupManager).map(|it| machines(builder, it)).collect(),
        is_ours,
        lacks_network: is_ours && !has_plugin,
    };
    let parts =
        family.declared.all.iter().filter(|it| it.resource.plane().as_ref() == Some(&family.id));
    let parts: Vec<_> = parts.map(|part| &part.id).collect();
    let id = family.resource.shown_id();
    let lacks_network = expected.lacks_network;
    if await_parts(builder, &family.id, &id, &parts, expected) && lacks_network {
        let text = "has no network plugin of gkeel's, so apply waits for its nodes to join, and not to be Ready";
        builder.warn(&id, text);
    }
}

/// For a pool whose control plane is declared elsewhere.
pub fn of_lone_pool(builder: &mut Builder<'_>, plane: &PlaneId, group: &Wanted<'_>) {
    let expected = Expected { pools: vec![machines(builder, group)], ..Expected::default() };
    await_parts(builder, plane, &group.id, &[&group.id], expected);
}

/// What the names of a group's machines start with, and how many it is to have.
fn machines(builder: &Builder<'_>, Wanted { id, resource }: &Wanted<'_>) -> (String, usize) {
    let declared = resource.body.get("targetSize").and_then(Node::as_i64);
    let live = builder.observed.get(id).and_then(|live| integer(&live["targetSize"]));
    let size =
        if resource.options.sizing == Sizing::Kept { declared.or(live) } else { live.or(declared) };
    let base = resource.body.get("baseInstanceName").and_then(Node::as_str).unwrap_or_default();
    (base.to_owned(), size.and_then(|size| usize::try_from(size).ok()).unwrap_or(0))
}

/// Waits, as a change of `id`, if the plan changes any of `parts` or if something is not up.
/// Returns whether it does.
fn await_parts(
    builder: &mut Builder<'_>,
    plane: &PlaneId,
    id: &Id,
    parts: &[&Id],
    expected: Expected,
) -> bool {
    let is_changed = builder.plan.changes.iter().any(|change| parts.contains(&&change.id));
    let lack = match is_changed {
        true => None,
        false => builder.plane_health(plane).and_then(|health| expected.lack(&health)),
    };
    if !is_changed && lack.is_none() {
        return false;
    }
    let change = builder.plan.changes.iter().rposition(|it| it.id == *id).unwrap_or_else(|| {
        let is_new = id.kind == Kind::ControlPlane
            && expected.is_ours
            && builder.plan.changes.iter().any(|it| {
                it.action == Action::Create && it.id.kind == Kind::Secret && it.id == plane.secret()
            });
        let action = if is_new { Action::Create } else { Action::Update };
        let from = if lack.is_some() { false.into() } else { Json::Null };
        let mut change =
            Change::new(action, id.clone(), vec![FieldChange::new("status.ready", from, true)]);
        change.notes.push(lack.unwrap_or_else(|| {
            "apply waits until the API server answers and the nodes are there".into()
        }));
        builder.change(change)
    });
    if parts.iter().any(|part| builder.plan.postponed.contains(part)) {
        builder.plan.postponed.insert(id.clone());
    } else {
        let mut chain = builder.after_steps(|step| parts.contains(&&step.id));
        builder.then(&mut chain, &[change], id, Work::Plane(PlaneWork::Await(expected)));
    }
    true
}
