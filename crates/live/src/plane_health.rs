//! What the API server of a self-managed cluster says of its machines.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_spec::{PlaneFact, PlaneId, Query};
use serde::{Deserialize, Serialize};

use crate::{NodeHealth, Observed};

/// The static pods of a controller, each after those that it needs. Each has its name as the label `k8s-app`.
pub const COMPONENTS: [&str; 4] = [ETCD, API_SERVER, "kube-controller-manager", "kube-scheduler"];
/// It is Ready only as a part of a quorum.
pub const ETCD: &str = "etcd";
pub const API_SERVER: &str = "kube-apiserver";

/// Machines go by their names at Compute Engine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlaneHealth {
    /// Each machine that has joined.
    pub nodes: BTreeMap<String, NodeHealth>,
    /// The components that are Ready on each controller.
    pub components: BTreeMap<String, BTreeSet<String>>,
    /// The controllers that have applied every one of their manifests.
    pub bootstrapped: BTreeSet<String>,
    /// Whether a drain of gkeel's has left a node cordoned.
    pub has_cordons: bool,
}

impl PlaneHealth {
    pub fn is_ready(&self, machine: &str) -> bool {
        self.nodes.get(machine) == Some(&NodeHealth::Ready)
    }

    /// Whether its kubelet reports, Ready or not.
    pub fn is_heard(&self, machine: &str) -> bool {
        self.nodes.get(machine).is_some_and(|health| *health != NodeHealth::Silent)
    }

    /// A pod keeps its last status for a while after its node has fallen silent.
    pub fn runs(&self, machine: &str, component: &str) -> bool {
        self.is_heard(machine)
            && self.components.get(machine).is_some_and(|it| it.contains(component))
    }

    /// Whether anything of a controller is left that would pass for its successor's.
    pub fn remembers(&self, machine: &str) -> bool {
        self.nodes.contains_key(machine) || self.bootstrapped.contains(machine)
    }
}

impl Observed {
    /// The health of a control plane or why it does not answer, once that has been asked.
    pub fn plane_health(&self, plane: &PlaneId) -> Option<Result<PlaneHealth, String>> {
        let reply = self.replies.get(&Query::Plane(plane.clone(), PlaneFact::Health))?;
        Deserialize::deserialize(reply).ok()
    }
}
