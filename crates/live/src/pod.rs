//! The parts of a pod that decide where it can run, and what moving it costs.

use crate::{
    Amounts, Condition, LabelSelector, Labels, Metadata, NodeSelector, Owner, Taint, WorkloadName,
};

objects! {
    /// A controller's template is read as one too.
    pub struct Pod { metadata: Metadata, spec: PodSpec, status: PodStatus }
    pub struct PodSpec {
        node_name: String,
        node_selector: Labels,
        termination_grace_period_seconds: Option<u64>,
        affinity: Affinity,
        topology_spread_constraints: Vec<Spread>,
        tolerations: Vec<Toleration>,
        volumes: Vec<PodVolume>,
        containers: Vec<Container>,
        init_containers: Vec<Container>,
        resources: Resources,
        overhead: Amounts,
        host_network: bool,
        restart_policy: String,
        priority: i64,
    }
    pub struct Affinity {
        node_affinity: NodeAffinity,
        pod_affinity: PodAffinity,
        pod_anti_affinity: PodAffinity,
    }
    pub struct NodeAffinity {
        required_during_scheduling_ignored_during_execution: Option<NodeSelector>,
    }
    pub struct PodAffinity { required_during_scheduling_ignored_during_execution: Vec<PodTerm> }
    pub struct PodTerm {
        label_selector: Option<LabelSelector>,
        namespaces: Vec<String>,
        namespace_selector: Option<LabelSelector>,
        topology_key: String,
        match_label_keys: Vec<String>,
        mismatch_label_keys: Vec<String>,
    }
    pub struct Spread {
        max_skew: u32,
        min_domains: Option<u32>,
        topology_key: String,
        when_unsatisfiable: String,
        label_selector: Option<LabelSelector>,
        match_label_keys: Vec<String>,
        node_affinity_policy: Option<String>,
        node_taints_policy: Option<String>,
    }
    pub struct Toleration {
        key: String,
        operator: String,
        value: String,
        effect: String,
        toleration_seconds: Option<i64>,
    }
    pub struct Container { resources: Resources, ports: Vec<Port>, restart_policy: Option<String> }
    pub struct Resources { requests: Amounts, limits: Amounts }
    pub struct PodVolume {
        name: String,
        empty_dir: Option<Present>,
        host_path: Option<Present>,
        ephemeral: Option<Present>,
        persistent_volume_claim: Option<ClaimSource>,
    }
    /// An object of which only its being there matters.
    pub struct Present {}
    pub struct ClaimSource { claim_name: String }

    pub struct PodStatus {
        phase: String,
        conditions: Vec<Condition>,
        container_statuses: Vec<ContainerStatus>,
        init_container_statuses: Vec<ContainerStatus>,
    }
    pub struct ContainerStatus { name: String, state: ContainerState }
    pub struct ContainerState { waiting: Option<Waiting> }
    pub struct Waiting { reason: String, message: String }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    pub container_port: u16,
    pub host_port: u16,
    #[serde(rename = "hostIP")]
    pub host_ip: String,
    pub protocol: String,
}

impl Pod {
    /// Whether a drain must evict it: it is not finished, and does not belong to its node.
    pub fn must_move(&self) -> bool {
        !self.is_finished() && !self.belongs_to_node()
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    /// Whether it is a service's pod, and not one that runs a task to its end.
    pub fn is_meant_to_last(&self) -> bool {
        matches!(self.spec.restart_policy.as_str(), "" | "Always")
            && self.controller() != Some("Job")
    }

    /// Whether it is a DaemonSet's pod, or one that the kubelet runs by itself.
    pub fn belongs_to_node(&self) -> bool {
        self.metadata.annotations.contains_key("kubernetes.io/config.mirror")
            || self.controller().is_some_and(|kind| matches!(kind, "DaemonSet" | "Node"))
    }

    /// The object that would make it again.
    pub fn owner(&self) -> Option<&Owner> {
        self.metadata.owner_references.iter().find(|owner| owner.controller)
    }

    /// The kind of its owner.
    pub fn controller(&self) -> Option<&str> {
        self.owner().map(|owner| owner.kind.as_str())
    }

    /// Its owner, or the Deployment or CronJob that made the owner, or the pod itself if it has none.
    pub fn workload(&self) -> WorkloadName {
        let (kind, name) = self.owner().map_or(("Pod", self.metadata.name.as_str()), |owner| {
            let hash = self.metadata.labels.get("pod-template-hash");
            // A CronJob ends its Jobs' names with the minutes since 1970.
            let is_time = |end: &str| end.len() == 8 && end.bytes().all(|b| b.is_ascii_digit());
            match (owner.kind.as_str(), owner.name.rsplit_once('-')) {
                ("ReplicaSet", Some((stem, end))) if hash.is_some_and(|hash| hash == end) => {
                    ("Deployment", stem)
                }
                ("Job", Some((stem, end))) if is_time(end) => ("CronJob", stem),
                (kind, _) => (kind, owner.name.as_str()),
            }
        });
        let namespace = self.metadata.namespace.clone();
        WorkloadName { namespace, kind: kind.to_owned(), name: name.to_owned() }
    }

    pub fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn is_ready(&self) -> bool {
        self.status.conditions.iter().any(Condition::says_ready)
    }

    /// The scheduler's words, if it found no node for the pod.
    pub fn unscheduled_message(&self) -> Option<&str> {
        let mut conditions = self.status.conditions.iter();
        let refusal = conditions.find(|it| it.r#type == "PodScheduled" && it.status == "False");
        refusal.map(|it| it.message.as_str())
    }

    /// The kubelet's words for each container that is not running yet, init containers first.
    pub fn waiting_reasons(&self) -> impl Iterator<Item = &Waiting> {
        let PodStatus { init_container_statuses, container_statuses, .. } = &self.status;
        let all = init_container_statuses.iter().chain(container_statuses);
        all.filter_map(|container| container.state.waiting.as_ref())
    }

    pub fn required_affinity(&self) -> Option<&NodeSelector> {
        let affinity = &self.spec.affinity.node_affinity;
        affinity.required_during_scheduling_ignored_during_execution.as_ref()
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        taint.effect == "PreferNoSchedule"
            || self.spec.tolerations.iter().any(|toleration| toleration.covers(taint))
    }

    /// The names of its volumes whose contents do not follow it to another node.
    pub fn local_volumes(&self) -> impl Iterator<Item = &str> {
        let stays = |it: &&PodVolume| {
            it.empty_dir.is_some() || it.host_path.is_some() || it.ephemeral.is_some()
        };
        self.spec.volumes.iter().filter(stays).map(|volume| volume.name.as_str())
    }

    pub fn claims(&self) -> impl Iterator<Item = &str> {
        let sources = self.spec.volumes.iter().filter_map(|v| v.persistent_volume_claim.as_ref());
        sources.map(|source| source.claim_name.as_str())
    }
}

impl PodAffinity {
    pub fn required(&self) -> &[PodTerm] {
        &self.required_during_scheduling_ignored_during_execution
    }
}

impl Toleration {
    pub fn covers(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (self.operator == "Exists" || self.value == taint.value)
    }
}

#[test]
fn a_workload_is_named_by_what_was_deployed() {
    let workload = |kind: &str, name: &str| {
        let pod = serde_json::json!({"metadata": {
            "namespace": "shop",
            "labels": {"pod-template-hash": "6d4f"},
            "ownerReferences": [{"kind": kind, "name": name, "controller": true}],
        }});
        serde_json::from_value::<Pod>(pod).unwrap().workload().to_string()
    };
    assert_eq!(workload("ReplicaSet", "web-api-6d4f"), "Deployment shop/web-api");
    assert_eq!(workload("ReplicaSet", "web-api"), "ReplicaSet shop/web-api");
    assert_eq!(workload("Job", "report-29871234"), "CronJob shop/report");
    assert_eq!(workload("Job", "report-2"), "Job shop/report-2");
}
