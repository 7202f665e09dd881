//! A Kubernetes node.

use std::fmt;

use gkeel_gke::added::{POOL_LABEL, ZONE_LABELS};

use crate::{Amounts, Condition, Metadata};

/// On the nodes that gkeel cordoned, so that it uncordons no others.
pub const CORDON_ANNOTATION: &str = "gkeel/cordoned";
/// Kubernetes gives it to a cordoned node.
pub const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";

objects! {
    pub struct Node { metadata: Metadata, spec: NodeSpec, status: NodeStatus }
    pub struct NodeSpec { unschedulable: bool, taints: Vec<Taint> }
    pub struct NodeStatus { conditions: Vec<Condition>, allocatable: Amounts }
    pub struct Taint { key: String, value: String, effect: String }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum NodeHealth {
    Ready,
    /// By its kubelet's own word, as while it has no network plugin.
    NotReady,
    /// Its kubelet no longer reports. A node stays so for good once its machine is gone.
    Silent,
}

impl Node {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The machine's name. A self-managed node may be named by its full host name.
    pub fn instance(&self) -> &str {
        self.name().split('.').next().unwrap_or_default()
    }

    pub fn pool(&self) -> Option<&str> {
        self.metadata.labels.get(POOL_LABEL).map(String::as_str)
    }

    pub fn zone(&self) -> Option<&str> {
        ZONE_LABELS.iter().find_map(|key| self.metadata.labels.get(*key)).map(String::as_str)
    }

    pub fn is_ready(&self) -> bool {
        self.status.conditions.iter().any(Condition::says_ready)
    }

    pub fn health(&self) -> NodeHealth {
        if self.is_ready() {
            NodeHealth::Ready
        } else if self.status.conditions.iter().any(Condition::says_not_ready) {
            NodeHealth::NotReady
        } else {
            NodeHealth::Silent
        }
    }

    pub fn is_cordoned_by_us(&self) -> bool {
        self.metadata.annotations.contains_key(CORDON_ANNOTATION)
    }
}

impl Taint {
    pub fn new(key: &str, value: &str, effect: &str) -> Self {
        Self { key: key.to_owned(), value: value.to_owned(), effect: effect.to_owned() }
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, value, effect } = self;
        write!(f, "{key}{}{value}:{effect}", if value.is_empty() { "" } else { "=" })
    }
}
