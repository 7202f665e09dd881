//! What would harm a running cluster although the file is valid. Each is an obstacle.

use gkeel_gke::Version;
use gkeel_spec::{Id, Kind, Resource, region_of};

use super::DeclaredPlane;
use crate::controller_version;
use crate::mark::DescriptionMark;
use crate::planner::builder::Builder;

/// How many minor versions a kubelet may be behind an API server.
pub const MOST_SKEW: u64 = 3;

pub fn kubelet_minor(pool: &Resource) -> Option<u64> {
    minor(pool.body.get("kubeletVersion")?.as_str()?)
}

pub fn minor(version: &str) -> Option<u64> {
    Version::parse(version.trim_start_matches('v')).map(|it| it.minor())
}

/// Whether the live controllers are all declared, and in the declared region. A name means one
/// control plane in a whole project, so a file with another region would share its keys and network.
pub fn require_same_cluster(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>) {
    let (own, live) = (family.resource.shown_id(), builder.live_controllers(&family.id));
    if let Some((far, _)) = live.iter().find(|(id, _)| region_of(&id.location) != own.location) {
        let problem = format!(
            "a cluster of this name runs in {}, and cannot move to {}",
            region_of(&far.location),
            own.location
        );
        family.refuse(builder, &own, problem, "undo the edit, or give this one another name");
    } else if let Some((id, _)) = live.iter().find(|(id, _)| !family.declared.ids.contains(id)) {
        let problem = format!("{id} is one of its controllers, and is not declared");
        family.refuse(builder, &own, problem, "declare as many controllers as there are");
    }
}

/// Whether any pool has joined, declared here or not. A pool is made only after every controller, so
/// this tells a cluster that lost some from a first apply that was cut short.
pub fn has_run(builder: &Builder<'_>, family: &DeclaredPlane<'_, '_>) -> bool {
    let has_joined = |(id, live): (&Id, _)| {
        id.project == family.id.project
            && DescriptionMark::of(live)
                .is_some_and(|it| it.plane.as_ref() == Some(&family.id.name))
    };
    family.parts(Kind::InstanceGroupManager).any(|it| builder.observed.get(&it.id).is_some())
        || builder.observed.of_kind(Kind::InstanceGroupManager).any(has_joined)
}

/// For controllers that are to be made from nothing. `unnamed` are those that no `--replace` names.
pub fn require_harmless_creation(
    builder: &mut Builder<'_>,
    family: &DeclaredPlane<'_, '_>,
    missing: &[&Id],
    unnamed: &[String],
) {
    let (own, all) = (family.resource.shown_id(), family.controller_names().len());
    let has_lost_quorum = has_run(builder, family) && missing.len() * 2 >= all;
    if builder.stored_keys(&family.id).is_some_and(|keys| keys.about.is_imported) {
        for id in missing {
            let problem = "it is gone, and one of gkeel's cannot join another tool's controllers";
            family.refuse(
                builder,
                id,
                problem.into(),
                "make it with the tool that made the others",
            );
        }
    } else if has_lost_quorum
        && missing.len() < all
        && matches!(builder.plane_health(&family.id), Some(Err(_)))
    {
        let problem = format!(
            "etcd has lost {} of its {all} members, and without quorum the rest cannot admit new ones",
            missing.len(),
        );
        let help = "restore the machines or etcd's quorum; or, to begin empty, delete the other controllers too";
        family.refuse(builder, &own, problem, help);
    } else if has_lost_quorum && !unnamed.is_empty() {
        let problem = format!(
            "etcd has lost {} of its {all} members, so new ones would not get its data, and workers \
             that join an empty cluster stop their pods; to make them all the same, pass --replace {}",
            missing.len(),
            unnamed.join(" --replace "),
        );
        family.refuse(builder, &own, problem, "restore the machines, or etcd's quorum, first");
    }
}

/// A cluster's API servers may be one minor version apart, and none goes back once all have moved on.
pub fn require_near_version(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>, new: &Id) {
    let version = family.text("version");
    let Some(wanted) = minor(version) else { return };
    let live = builder.live_controllers(&family.id);
    let others = live.iter().filter(|(id, _)| *id != new);
    let others: Vec<_> = others.filter_map(|(_, it)| minor(controller_version(it)?)).collect();
    let (runs, help) = match others.iter().find(|other| other.abs_diff(wanted) > 1) {
        Some(far) => (far, "take every controller to the next minor version first"),
        None => match others.iter().min().filter(|oldest| **oldest > wanted) {
            Some(oldest) => (oldest, "Kubernetes cannot be downgraded; raise `version`"),
            None => return,
        },
    };
    let problem = format!("it cannot run {version} beside a controller that runs v1.{runs}");
    family.refuse(builder, new, problem, help);
}

/// Whether the pools that are declared beside it could still work with an upgraded controller.
pub fn require_near_kubelets(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>, new: &Id) {
    let version = family.text("version");
    let is_far = |pool: &&Resource| {
        let skew =
            minor(version).zip(kubelet_minor(pool)).map(|(own, its)| own.saturating_sub(its));
        pool.plane().as_ref() == Some(&family.id) && skew > Some(MOST_SKEW)
    };
    for pool in builder.spec.of_kind(Kind::WorkerPool).filter(is_far) {
        let pool = pool.shown_id().name;
        let problem = format!(
            "the kubelets of {pool} would be more than {MOST_SKEW} minor versions behind {version}"
        );
        family.refuse(builder, new, problem, "raise that pool's `kubeletVersion` first");
    }
}
