//! The volumes behind pods' claims, and what they ask of a node.

use std::collections::HashMap;

use gkeel_gke::added::MACHINE_LABEL;
use gkeel_gke::added::ZONE_LABELS;
use gkeel_gke::machine::Machine;
use gkeel_live::{Node, NodeSelector, Pod, Volume, Workloads};

pub struct Storage<'a> {
    /// By the namespace and name of their claims.
    volumes: HashMap<(&'a str, &'a str), &'a Volume>,
    /// By the name of the class.
    disk_types: HashMap<&'a str, &'a str>,
}

/// What one volume asks of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment<'a> {
    pub affinity: Option<&'a NodeSelector>,
    /// An older volume names its zones in a label, joined by `__`.
    zones: Option<&'a str>,
    pub disk_type: Option<&'a str>,
}

impl<'a> Storage<'a> {
    pub fn new(workloads: &'a Workloads) -> Self {
        let by_name: HashMap<_, _> =
            workloads.volumes.iter().map(|it| (&it.metadata.name, it)).collect();
        let volumes = workloads.claims.iter().filter_map(|claim| {
            let key = (claim.metadata.namespace.as_str(), claim.metadata.name.as_str());
            Some((key, *by_name.get(&claim.spec.volume_name)?))
        });
        let classes = workloads.storage_classes.iter();
        let disk_types =
            classes.filter_map(|it| Some((it.metadata.name.as_str(), it.disk_type()?)));
        Self { volumes: volumes.collect(), disk_types: disk_types.collect() }
    }

    pub fn volume(&self, namespace: &str, claim: &str) -> Option<&'a Volume> {
        self.volumes.get(&(namespace, claim)).copied()
    }

    pub fn volumes_of(&self, pod: &Pod) -> impl Iterator<Item = &'a Volume> {
        pod.claims().filter_map(|claim| self.volume(&pod.metadata.namespace, claim))
    }

    pub fn attachment(&self, volume: &'a Volume) -> Attachment<'a> {
        let zones = ZONE_LABELS.iter().find_map(|key| volume.metadata.labels.get(*key));
        Attachment {
            affinity: volume.affinity(),
            zones: zones.map(String::as_str),
            disk_type: self.disk_types.get(volume.spec.storage_class_name.as_str()).copied(),
        }
    }
}

impl Attachment<'_> {
    pub fn reaches(&self, node: &Node) -> bool {
        let in_zone = |(zones, zone): (&str, &str)| zones.split("__").any(|it| it == zone);
        self.affinity.is_none_or(|it| it.admits(node.name(), &node.metadata.labels))
            && self.zones.zip(node.zone()).is_none_or(in_zone)
    }

    pub fn is_refused_by(&self, node: &Node) -> bool {
        self.disk_type.is_some_and(|disk| {
            let machine = node.metadata.labels.get(MACHINE_LABEL).and_then(|it| Machine::parse(it));
            machine.is_some_and(|machine| machine.refuses_disk(disk))
        })
    }
}
