//! The pods that come with a node: those of DaemonSets, and the kubelet's own.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gkeel_gke::added::WINDOWS_TAINT;
use gkeel_live::{Node, Pod, WorkloadName, Workloads};

use crate::Group;
use crate::load::Load;
use crate::selection::Selection;

/// How the keys start of the taints that follow from a node's state. No such taint keeps a daemon off.
const STATE_TAINTS: [&str; 2] = ["node.kubernetes.io/", "node.cloudprovider.kubernetes.io/"];

pub struct Daemons<'a> {
    /// The pod that each DaemonSet makes.
    pub sets: BTreeMap<WorkloadName, Cow<'a, Pod>>,
    /// By the name of their node.
    static_pods: BTreeMap<&'a str, Vec<&'a Pod>>,
}

impl<'a> Daemons<'a> {
    pub fn new(workloads: &'a Workloads) -> Self {
        let mut daemons = Self { sets: BTreeMap::new(), static_pods: BTreeMap::new() };
        for set in &workloads.daemon_sets {
            daemons.sets.insert(set.metadata.name_as("DaemonSet"), Cow::Owned(set.pod()));
        }
        for pod in workloads.pods.iter().filter(|it| it.belongs_to_node() && !it.is_finished()) {
            if pod.controller() != Some("DaemonSet") {
                daemons.static_pods.entry(&pod.spec.node_name).or_default().push(pod);
            } else if !pod.is_terminating() {
                // Where the set itself could not be read, one of its pods stands in.
                daemons.sets.entry(pod.workload()).or_insert_with(|| unpinned(pod));
            }
        }
        daemons
    }

    /// What runs on each new node of a group, but for a daemon that is too large for it.
    pub fn on_new(&self, group: &Group) -> Vec<&Pod> {
        let own = group.like.as_deref().and_then(|like| self.static_pods.get(like));
        let sets = self.sets.values().map(|pod| &**pod);
        let sets = sets.filter(|pod| lands_on(pod, &group.node) && !is_too_large(pod, &group.node));
        own.into_iter().flatten().copied().chain(sets).collect()
    }

    /// The daemons that a node gains by its new labels and taints.
    pub fn drawn_to(&self, before: &Node, after: &Node) -> Vec<&Pod> {
        let sets = self.sets.values().map(|pod| &**pod);
        sets.filter(|pod| lands_on(pod, after) && !lands_on(pod, before)).collect()
    }
}

pub fn lands_on(daemon: &Pod, node: &Node) -> bool {
    let is_state =
        |key: &str| key != WINDOWS_TAINT && STATE_TAINTS.iter().any(|start| key.starts_with(start));
    Selection::of(daemon).admits(node)
        && node.spec.taints.iter().all(|taint| daemon.tolerates(taint) || is_state(&taint.key))
}

fn is_too_large(daemon: &Pod, node: &Node) -> bool {
    Load::allocatable(node).lacks(&Load::requested(daemon)).is_some()
}

/// A daemon's pod, without the affinity that ties it to its one node.
fn unpinned(pod: &Pod) -> Cow<'_, Pod> {
    let is_pinned = |it: &gkeel_live::NodeSelector| {
        it.node_selector_terms.iter().any(|term| !term.match_fields.is_empty())
    };
    if !pod.required_affinity().is_some_and(is_pinned) {
        return Cow::Borrowed(pod);
    }
    let mut pod = pod.clone();
    pod.spec.affinity.node_affinity = Default::default();
    Cow::Owned(pod)
}
