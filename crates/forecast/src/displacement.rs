//! Which pods a change moves, and which stay where they are.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use gkeel_live::{Node, Pod, Taint, Workloads};

use crate::daemons::Daemons;
use crate::fit::Fit;
use crate::load::Load;
use crate::scheduler::Occupied;
use crate::selection::Selection;
use crate::storage::Storage;
use crate::{Departure, Future};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Its node goes.
    Drain,
    /// Its node is among those of which some go.
    Shrink,
    /// A new `NoExecute` taint evicts it.
    Taint,
    /// It runs on, but could not start on its node again.
    Restart,
}

#[derive(Clone, Copy)]
pub struct Disturbed<'a> {
    pub pod: &'a Pod,
    pub node: &'a Node,
    pub cause: Cause,
    /// Whether another pod takes its place, and needs a node.
    pub needs_node: bool,
}

#[derive(Default)]
pub struct Displacement<'a> {
    pub staying: Vec<Occupied<'a>>,
    pub disturbed: Vec<Disturbed<'a>>,
    /// The nodes that go, or may.
    pub doomed: Vec<&'a Node>,
    /// Those of them that stay cordoned while the pods move.
    pub cordoned: Vec<&'a Node>,
}

impl<'a> Displacement<'a> {
    pub fn new(
        workloads: &'a Workloads,
        future: &'a Future,
        storage: &Storage<'a>,
        daemons: &'a Daemons<'a>,
    ) -> Self {
        let mut pods = HashMap::<&str, Vec<&Pod>>::new();
        for pod in workloads.pods.iter().filter(|it| !it.is_finished() && !it.is_terminating()) {
            pods.entry(&pod.spec.node_name).or_default().push(pod);
        }
        let at_risk: HashSet<_> = future.shrinks.iter().flat_map(|it| &it.nodes).collect();
        let victims = victims(future, &pods, storage);
        let mut found = Self::default();
        for node in &workloads.nodes {
            let pods = pods.remove(node.name()).unwrap_or_default();
            let departure = future.going.get(node.name());
            let is_at_risk = at_risk.contains(&node.metadata.name);
            found.doomed.extend((departure.is_some() || is_at_risk).then_some(node));
            found.cordoned.extend((departure == Some(&Departure::Cordoned)).then_some(node));
            if departure.is_some() || victims.contains(node.name()) {
                let cause = if departure.is_some() { Cause::Drain } else { Cause::Shrink };
                let leaving = pods.into_iter().filter(|pod| pod.must_move());
                found.disturbed.extend(leaving.map(|pod| Disturbed::moving(pod, node, cause)));
                continue;
            }
            let mut occupied = Occupied { node, residents: pods, lingering: Vec::new() };
            if let Some(after) = future.changed.get(node.name()) {
                found.change(&mut occupied, after, storage);
                occupied.residents.extend(daemons.drawn_to(node, after));
            }
            if is_at_risk {
                let spared =
                    occupied.residents.iter().filter(|it| it.spec.node_name == node.name());
                found.disturbed.extend(spared.filter(|pod| pod.must_move()).map(|pod| Disturbed {
                    pod,
                    node,
                    cause: Cause::Shrink,
                    needs_node: false,
                }));
            }
            found.staying.push(occupied);
        }
        found
    }

    /// Gives a node its new labels and taints, and takes out the pods that these do not suit.
    fn change(&mut self, occupied: &mut Occupied<'a>, after: &'a Node, storage: &Storage<'a>) {
        let before = std::mem::replace(&mut occupied.node, after);
        let added: Vec<_> =
            after.spec.taints.iter().filter(|it| !before.spec.taints.contains(it)).collect();
        for pod in std::mem::take(&mut occupied.residents) {
            let selects = |node| {
                Selection::of(pod).admits(node)
                    && storage.volumes_of(pod).all(|it| storage.attachment(it).reaches(node))
            };
            let is_deselected = selects(before) && !selects(after);
            let is_evicted = added.iter().any(|taint| evicts(taint, pod));
            if pod.belongs_to_node() {
                occupied.residents.extend((!is_deselected && !is_evicted).then_some(pod));
            } else if is_evicted {
                self.disturbed.push(Disturbed::moving(pod, before, Cause::Taint));
            } else if pod.owner().is_some()
                && (is_deselected || added.iter().any(|taint| !pod.tolerates(taint)))
            {
                self.disturbed.push(Disturbed::moving(pod, before, Cause::Restart));
                occupied.lingering.push(pod);
            } else {
                occupied.residents.push(pod);
            }
        }
    }
}

impl<'a> Disturbed<'a> {
    fn moving(pod: &'a Pod, node: &'a Node, cause: Cause) -> Self {
        Self { pod, node, cause, needs_node: pod.owner().is_some() }
    }
}

/// A toleration with a time limit only delays it.
fn evicts(taint: &Taint, pod: &Pod) -> bool {
    let toleration = pod.spec.tolerations.iter().find(|it| it.covers(taint));
    taint.effect == "NoExecute" && toleration.is_none_or(|it| it.toleration_seconds.is_some())
}

/// Google may remove any nodes of a pool that shrinks, so the worst are taken: those that a pod is
/// tied to, and then the busiest.
fn victims<'a>(
    future: &'a Future,
    pods: &HashMap<&str, Vec<&'a Pod>>,
    storage: &Storage<'a>,
) -> HashSet<&'a str> {
    let harm = |node: &str| {
        let pods = pods.get(node).into_iter().flatten().filter(|pod| pod.must_move());
        let is_tied = pods.clone().any(|pod| Fit::of(pod, storage, None).names_nodes());
        let cpu = pods.map(|pod| Load::requested(pod).amount("cpu")).fold(0, i64::saturating_add);
        (is_tied, cpu)
    };
    let mut victims = HashSet::new();
    for shrink in &future.shrinks {
        let mut nodes: Vec<_> = shrink.nodes.iter().map(String::as_str).collect();
        nodes.sort_by_cached_key(|node| Reverse(harm(node)));
        victims.extend(nodes.into_iter().take(shrink.by));
    }
    victims
}
