//! What a change takes from things that have no pod to move: DaemonSets, controllers that run
//! nothing now, and local volumes that nobody mounts.

use std::collections::{HashMap, HashSet};

use gkeel_gke::added::POOL_LABEL;
use gkeel_live::pod::Toleration;
use gkeel_live::{Controller, Node, Pod, Volume, WorkloadName, Workloads};

use crate::Future;
use crate::daemons::{Daemons, lands_on};
use crate::displacement::Displacement;
use crate::fit::{Fit, HOST_LABEL, Likeness, names_a_node, untolerated};
use crate::load::Load;
use crate::misfit::Misfit;
use crate::selection::Selection;
use crate::storage::Storage;

/// Some nodes, and one of each sort among them.
struct Nodes<'a> {
    all: Vec<&'a Node>,
    distinct: Vec<&'a Node>,
}

impl<'a> Nodes<'a> {
    fn new(all: impl Iterator<Item = &'a Node>) -> Self {
        let (all, mut seen) = (Vec::from_iter(all), HashSet::new());
        let is_new =
            |it: &&'a Node| seen.insert((Likeness::of(it, |_| true), &it.status.allocatable));
        Self { distinct: all.iter().copied().filter(is_new).collect(), all }
    }

    /// Why none of them would take the pod, even if it were empty.
    fn refusal<'p>(&self, pod: &'p Pod, storage: &Storage<'p>) -> Option<Misfit<'p>>
    where
        'a: 'p,
    {
        let (fit, request) = (Fit::of(pod, storage, None), Load::requested(pod));
        let nodes = if fit.names_nodes() { &self.all } else { &self.distinct };
        nodes.iter().try_fold(Misfit::NoNode, |nearest, node| {
            Some(nearest.max(fit.objection(node).or_else(|| lack_of_room(&request, node))?))
        })
    }
}

fn lack_of_room<'a>(request: &Load<'a>, node: &'a Node) -> Option<Misfit<'a>> {
    Load::allocatable(node).lacks(request).map(|resource| Misfit::Room(Some(resource)))
}

/// GKE's API server lets a pod that asks for a device tolerate the taint of that name.
fn admitted(mut pod: Pod) -> Pod {
    let toleration = |device: &str| Toleration {
        key: device.to_owned(),
        operator: "Exists".to_owned(),
        effect: "NoSchedule".to_owned(),
        ..Toleration::default()
    };
    let added: Vec<_> = Load::requested(&pod).extended().map(toleration).collect();
    pod.spec.tolerations.extend(added);
    pod
}

/// GKE keeps controllers for hardware that a cluster may or may not have.
fn is_the_systems(pod: &Pod) -> bool {
    pod.metadata.is_in_system_namespace() && Selection::of(pod).keys().all(|key| key != POOL_LABEL)
}

/// The controllers with no pod on a node that could run one before the change, and not after it.
/// Each comes with its pod, and the reason.
pub fn controllers(
    workloads: &Workloads,
    future: &Future,
    displacement: &Displacement<'_>,
    storage: &Storage<'_>,
    is_running: impl Fn(&WorkloadName) -> bool,
) -> Vec<(WorkloadName, Pod, String)> {
    let before = Nodes::new(workloads.nodes.iter().chain(&future.formerly_possible));
    let new = future.groups.iter().filter(|it| it.can_have_nodes()).map(|it| &it.node);
    let after = Nodes::new(displacement.staying.iter().map(|it| it.node).chain(new));
    let kinds: [(_, &[Controller]); 3] = [
        ("Deployment", &workloads.deployments),
        ("StatefulSet", &workloads.stateful_sets),
        ("CronJob", &workloads.cron_jobs),
    ];
    let all = kinds
        .into_iter()
        .flat_map(|(kind, all)| all.iter().map(move |it| (it.metadata.name_as(kind), it)));
    let judge = |(name, controller): (WorkloadName, &Controller)| {
        let pod = Some(admitted(controller.pod())).filter(|pod| !is_the_systems(pod))?;
        let refusal =
            after.refusal(&pod, storage).filter(|_| before.refusal(&pod, storage).is_none())?;
        let reason = format!("when it next runs, {}", refusal.explain(&pod, storage));
        Some((name, pod, reason))
    };
    all.filter(|(name, _)| !is_running(name)).filter_map(judge).collect()
}

/// The DaemonSets that no pool suits any more, or that are too large for nodes that they land on.
pub fn daemon_sets(
    workloads: &Workloads,
    future: &Future,
    displacement: &Displacement<'_>,
    daemons: &Daemons<'_>,
    storage: &Storage<'_>,
) -> Vec<(WorkloadName, String)> {
    // An empty pool counts too: the DaemonSet runs there once it grows.
    let new = future.groups.iter().map(|group| &group.node);
    let after: Vec<_> = new.chain(displacement.staying.iter().map(|it| it.node)).collect();
    let judge = |pod: &Pod| {
        let request = Load::requested(pod);
        let mut before = workloads.nodes.iter().chain(&future.formerly_possible);
        let planned = future.groups.iter().filter(|it| it.planned > 0 && lands_on(pod, &it.node));
        let too_large = planned.filter_map(|group| lack_of_room(&request, &group.node)).max();
        let refusal = match too_large {
            Some(refusal) => {
                let mut homes = displacement.doomed.iter().filter(|node| lands_on(pod, node));
                homes.any(|node| lack_of_room(&request, node).is_none()).then_some(refusal)?
            }
            None if after.iter().any(|node| lands_on(pod, node)) => return None,
            None if !before.any(|node| lands_on(pod, node)) => return None,
            None => after.iter().map(|node| mismatch(pod, node)).max()?,
        };
        Some(refusal.explain(pod, storage))
    };
    let sets = daemons.sets.iter().filter(|(_, pod)| !is_the_systems(pod));
    sets.filter_map(|(name, pod)| Some((name.clone(), judge(pod)?))).collect()
}

fn mismatch<'a>(daemon: &Pod, node: &'a Node) -> Misfit<'a> {
    match untolerated(&daemon.spec.tolerations, node).filter(|_| Selection::of(daemon).admits(node))
    {
        Some(it) => Misfit::Taint { key: &it.key, value: &it.value, effect: &it.effect },
        None => Misfit::Labels,
    }
}

/// The claims whose data is on a node that goes, and that no pod which would start again mounts.
/// Each comes with that node, and the reason.
pub fn local_volumes<'a>(
    workloads: &Workloads,
    doomed: &[&'a Node],
    storage: &Storage<'_>,
) -> Vec<(WorkloadName, &'a Node, String)> {
    let lasting = workloads.pods.iter().filter(|it| it.must_move() && !it.is_terminating());
    let mounted: HashSet<_> = lasting
        .filter(|pod| pod.owner().is_some() && !pod.spec.node_name.is_empty())
        .flat_map(|pod| pod.claims().map(|claim| (&*pod.metadata.namespace, claim)))
        .collect();
    let mut by_name = HashMap::new();
    for node in doomed {
        let host = node.metadata.labels.get(HOST_LABEL).map(String::as_str);
        by_name.extend([node.name()].into_iter().chain(host).map(|name| (name, *node)));
    }
    let home = |volume: &Volume| {
        let affinity = volume.affinity()?;
        let admits = |node: &&Node| affinity.admits(node.name(), &node.metadata.labels);
        match affinity.requirements().find(|it| names_a_node(&it.key) && it.operator == "In") {
            Some(rule) => {
                rule.values.iter().filter_map(|it| by_name.get(&**it).copied()).find(admits)
            }
            None if volume.is_local() => doomed.iter().copied().find(admits),
            None => None,
        }
    };
    let claims = workloads.claims.iter().map(|claim| &claim.metadata);
    let unmounted = claims.filter(|it| !mounted.contains(&(&*it.namespace, &*it.name)));
    let lost = unmounted.filter_map(|claim| {
        let volume = storage.volume(&claim.namespace, &claim.name)?;
        let node = home(volume)?;
        let reason = format!(
            "it keeps data on a node, and loses it with that node (volume {})",
            volume.metadata.name
        );
        Some((claim.name_as("PersistentVolumeClaim"), node, reason))
    });
    lost.collect()
}
