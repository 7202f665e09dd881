//! What a control plane of gkeel's own means for the worker pools that join it.

use gkeel_spec::{Id, Kind, PlaneId, Resource};

use super::hazards::{MOST_SKEW, kubelet_minor, minor};
use crate::planner::builder::{Builder, Chain};
use crate::planner::{Wanted, simple};
use crate::{Action, Expected, PlaneWork, Reason, Step, Work, controller_version, mark};

/// The steps after which a pool may be changed: its control plane has keys, and all its controllers.
pub fn start_of_pool(builder: &Builder<'_>, group: &Wanted<'_>) -> Chain {
    group.resource.plane().map(|plane| builder.after(&plane.secret())).unwrap_or_default()
}

/// Whether a drain has left a node cordoned. It costs far less than reading every pod.
pub fn has_cordons(builder: &mut Builder<'_>, plane: &PlaneId) -> bool {
    builder.plane_health(plane).is_some_and(|health| health.is_ok_and(|it| it.has_cordons))
}

/// The pool's declared resource of this kind, whether or not its name is known.
fn sibling<'a>(builder: &Builder<'a>, group: &Wanted<'_>, kind: Kind) -> Option<&'a Resource> {
    let Resource { project, worker_pool, .. } = group.resource;
    builder.spec.of_kind(kind).find(|it| (&it.project, &it.worker_pool) == (project, worker_pool))
}

/// Leaves a new pool's group to a further pass while its machines could not join: its control plane
/// has yet to get its keys, or its names in DNS. Returns whether it did.
pub fn postpone_pool(builder: &mut Builder<'_>, group: &Wanted<'_>) -> bool {
    let Some(plane) = group.resource.plane() else { return false };
    let secret = plane.secret();
    let makes_keys = |step: &Step| {
        matches!(step.work, Work::Plane(PlaneWork::StoreKeys(_))) && step.id == secret
    };
    let awaits_keys = builder.plan.steps.iter().any(makes_keys)
        || (builder.settings.elsewhere.declared.contains_key(&secret)
            && builder.stored_keys(&plane).is_none());
    let records = builder.spec.of_kind(Kind::DnsRecord).filter_map(|it| it.options.plane.as_ref());
    let mut named = records.filter(|it| *it.name == plane.name).flat_map(|it| &it.points_at);
    let awaits_names = named.any(|id| has_change(builder, id, Action::Create));

    let template = sibling(builder, group, Kind::InstanceTemplate).filter(|it| it.id().is_none());
    let template = template.filter(|_| awaits_keys).map(|resource| Wanted {
        id: Id { name: format!("{}-(hash)", group.id.name), ..resource.shown_id() },
        resource,
    });
    let lacking = match template {
        Some(_) => "keys",
        None if awaits_names => "addresses",
        None => return false,
    };
    for part in template.iter().chain([group]) {
        let note = format!("made once {} has its {lacking}", plane.name);
        builder.change(simple::creation(part).note(note));
        builder.plan.postponed.insert(part.id.clone());
    }
    true
}

fn has_change(builder: &Builder<'_>, id: &Id, action: Action) -> bool {
    builder.plan.changes.iter().any(|it| it.id == *id && it.action == action)
}

/// A new group is healthy only once its API server answers, and must not take the blame for that.
pub fn await_api_server(
    builder: &mut Builder<'_>,
    chain: &mut Chain,
    change: usize,
    group: &Wanted<'_>,
) {
    if group.resource.plane().is_some() {
        builder.then(
            chain,
            &[change],
            &group.id,
            Work::Plane(PlaneWork::Await(Expected::default())),
        );
    }
}

/// Why a pool's machines may not take the declared version of the kubelet.
fn version_conflict(
    builder: &mut Builder<'_>,
    plane: &PlaneId,
    group: &Wanted<'_>,
) -> Option<String> {
    let controllers = builder.live_controllers(plane);
    let pool = sibling(builder, group, Kind::WorkerPool)?;
    let wanted = kubelet_minor(pool)?;
    let staying = controllers.iter().filter(|(id, _)| !has_change(builder, id, Action::Replace));
    let versions = staying.filter_map(|(id, machine)| {
        let version = controller_version(machine)?;
        Some((minor(version)?, format!("{}, which runs {version}", id.name)))
    });
    let ((least, oldest), (most, newest)) = (versions.clone().min()?, versions.max()?);
    let mut planes = builder.spec.of_kind(Kind::ControlPlane);
    let declared = planes.find(|it| it.plane().as_ref() == Some(plane));
    let follows_plane =
        declared.and_then(|it| minor(it.body.get("version")?.as_str()?)) == Some(wanted);
    if wanted > least {
        Some(format!("a kubelet may not be newer than {oldest}"))
    } else if most - wanted > MOST_SKEW {
        Some(format!("a kubelet may be at most {MOST_SKEW} minor versions behind {newest}"))
    } else if follows_plane && wanted < least && builder.observed.get(&group.id).is_some() {
        Some(format!("`version` is below that of {oldest}, and a cluster cannot be downgraded"))
    } else {
        None
    }
}

/// Whether a live pool must keep its template, because its kubelets would not suit the API servers.
/// Such a pool is refused if it is new. It also warns of the roll that taking over another tool's
/// pool means.
pub fn holds_back(builder: &mut Builder<'_>, group: &Wanted<'_>) -> bool {
    let Some(plane) = group.resource.plane() else { return false };
    let live = builder.observed.get(&group.id);
    let conflict = version_conflict(builder, &plane, group);
    match (live, &conflict) {
        (Some(_), Some(rule)) => {
            builder.warn(&group.id, format!("keeps its template for now, as {rule}"))
        }
        (None, Some(rule)) => {
            let help =
                "set its `kubeletVersion` to that of the controllers, or upgrade those first";
            let reason = Reason::EndangersPlane { problem: rule.clone(), help };
            builder.obstruct(&group.id, group.resource.origin.anchor(), reason);
        }
        (Some(live), None) if !mark::is_ours(group.id.kind, live) => {
            let text = "every one of its machines is drained and replaced, since they must take gkeel's base config";
            builder.warn(&group.id, text);
        }
        (_, None) => {}
    }
    live.is_some() && conflict.is_some()
}
