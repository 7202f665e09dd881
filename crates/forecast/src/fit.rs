//! Whether a node suits a pod, whatever else runs there.

use gkeel_gke::added::{MACHINE_LABEL, ZONE_LABELS};
use gkeel_live::pod::Toleration;
use gkeel_live::{CORDON_TAINT, Node, Pod, Taint};

use crate::misfit::Misfit;
use crate::selection::{Selection, keys_of};
use crate::storage::{Attachment, Storage};

pub const HOST_LABEL: &str = "kubernetes.io/hostname";

pub fn names_a_node(key: &str) -> bool {
    matches!(key, HOST_LABEL | "metadata.name")
}

/// A taint that keeps a pod with these tolerations off the node.
pub fn untolerated<'n>(tolerations: &[Toleration], node: &'n Node) -> Option<&'n Taint> {
    let mut taints = node.spec.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule");
    taints.find(|taint| !tolerations.iter().any(|it| it.covers(taint)))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fit<'a> {
    pub selection: Selection<'a>,
    tolerations: &'a [Toleration],
    pub volumes: Vec<Attachment<'a>>,
}

impl<'a> Fit<'a> {
    /// `home` is the node that the pod runs on now.
    pub fn of(pod: &'a Pod, storage: &Storage<'a>, home: Option<&Node>) -> Self {
        let volumes = storage.volumes_of(pod).map(|volume| {
            let mut attachment = storage.attachment(volume);
            // It is attached, so it is no longer of the type that its class names.
            if home.is_some_and(|node| attachment.is_refused_by(node)) {
                attachment.disk_type = None;
            }
            attachment
        });
        let (selection, tolerations) = (Selection::of(pod), &pod.spec.tolerations);
        Self { selection, tolerations, volumes: volumes.collect() }
    }

    /// Whether it may tell apart two nodes that differ in nothing but their names.
    pub fn names_nodes(&self) -> bool {
        self.keys().any(names_a_node)
    }

    /// The labels of a node that it looks at.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        let of_volumes = self
            .volumes
            .iter()
            .flat_map(|volume| keys_of(volume.affinity).chain(ZONE_LABELS).chain([MACHINE_LABEL]));
        self.selection.keys().chain(of_volumes)
    }

    pub fn objection(&self, node: &'a Node) -> Option<Misfit<'a>> {
        let ignores_cordon = || {
            let cordon = Taint::new(CORDON_TAINT, "", "NoSchedule");
            self.tolerations.iter().any(|it| it.covers(&cordon))
        };
        if !node.is_ready() || (node.spec.unschedulable && !ignores_cordon()) {
            return Some(Misfit::NoNode);
        }
        if !self.selection.admits(node) {
            return Some(Misfit::Labels);
        }
        if let Some(Taint { key, value, effect }) = untolerated(self.tolerations, node) {
            return Some(Misfit::Taint { key, value, effect });
        }
        if let Some(volume) = self.volumes.iter().position(|it| !it.reaches(node)) {
            return Some(Misfit::Volume(volume));
        }
        self.volumes.iter().position(|it| it.is_refused_by(node)).map(Misfit::DiskType)
    }
}

/// All of a node that a [`Fit`] can see, unless it [names nodes](Fit::names_nodes).
#[derive(PartialEq, Eq, Hash)]
pub struct Likeness<'a> {
    labels: Vec<(&'a str, &'a str)>,
    taints: &'a [Taint],
    is_cordoned: bool,
    is_ready: bool,
}

impl<'a> Likeness<'a> {
    /// Only the labels whose key `matters` tell nodes apart.
    pub fn of(node: &'a Node, matters: impl Fn(&str) -> bool) -> Self {
        let labels = node.metadata.labels.iter().filter(|(key, _)| matters(key));
        let labels =
            labels.map(|(key, value)| (&**key, if key == HOST_LABEL { "" } else { &**value }));
        Self {
            labels: labels.collect(),
            taints: &node.spec.taints,
            is_cordoned: node.spec.unschedulable,
            is_ready: node.is_ready(),
        }
    }
}
