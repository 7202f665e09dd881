//! The taints, labels and scopes that GKE adds by itself.

use serde_json::Value as Json;

use crate::{PoolView, machine};

/// The label by which GKE names a node's pool.
pub const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
/// The labels that name a node's zone.
pub const ZONE_LABELS: [&str; 3] = [
    "topology.kubernetes.io/zone",
    "topology.gke.io/zone",
    "failure-domain.beta.kubernetes.io/zone",
];
/// How the keys of Google's own resource labels start.
pub const RESOURCE_LABEL_PREFIX: &str = "goog-";
/// How the keys start of those that GKE keeps on a pool by itself.
pub const POOL_RESOURCE_LABEL_PREFIX: &str = "goog-gke";
/// How the keys start that GKE Sandbox adds to a pool's node labels.
pub const SANDBOX_LABEL_PREFIX: &str = "sandbox.gke.io/";
/// Added to the scopes of auto-provisioned nodes.
pub const SCOPES: &[&str] = &[
    "https://www.googleapis.com/auth/monitoring",
    "https://www.googleapis.com/auth/monitoring.write",
];
/// Added to the scopes of a pool, so that its nodes can send logs and metrics.
pub const POOL_SCOPES: &[&str] = &[
    "https://www.googleapis.com/auth/logging.write",
    "https://www.googleapis.com/auth/monitoring",
];
/// The resource by which a pod asks for a GPU, and the key of the taint of nodes that have one.
pub const GPU: &str = "nvidia.com/gpu";
/// The same, for a TPU.
pub const TPU: &str = "google.com/tpu";
pub const ARCHITECTURE: &str = "kubernetes.io/arch";
pub const OS_LABEL: &str = "kubernetes.io/os";
pub const MACHINE_LABEL: &str = "node.kubernetes.io/instance-type";
pub const WINDOWS_TAINT: &str = "node.kubernetes.io/os";
/// The key of the label and of the taint that a gVisor pool gets.
pub const SANDBOX_RUNTIME: &str = "sandbox.gke.io/runtime";

/// A key, a value, and which pools get them. The effect is always `NoSchedule`.
type Taint = (&'static str, &'static str, fn(PoolView<'_>) -> bool);

const TAINTS: [Taint; 6] = [
    (GPU, "present", |pool| pool.has_gpus()),
    (SANDBOX_RUNTIME, "gvisor", |pool| pool.is_sandboxed()),
    (WINDOWS_TAINT, "windows", |pool| pool.is_windows()),
    (ARCHITECTURE, "arm64", |pool| {
        pool.is_arm() && pool.0["config"]["taintConfig"]["architectureTaintBehavior"] != "NONE"
    }),
    (TPU, "present", |pool| machine::has_tpus(pool.machine_type())),
    ("cloud.google.com/gke-queued", "true", |pool| pool.0["queuedProvisioning"]["enabled"] == true),
];

/// The key of every taint that GKE may add.
pub const TAINT_KEYS: [&str; TAINTS.len()] = {
    let (mut keys, mut index) = ([""; TAINTS.len()], 0);
    while index < keys.len() {
        keys[index] = TAINTS[index].0;
        index += 1;
    }
    keys
};

/// The key and value of each `NoSchedule` taint that GKE gives such a pool.
pub fn taints(pool: PoolView<'_>) -> impl Iterator<Item = (&'static str, &'static str)> {
    TAINTS
        .into_iter()
        .filter(move |(.., applies)| applies(pool))
        .map(|(key, value, _)| (key, value))
}

/// How the keys end that GKE puts under `cloud.google.com/` on every node that they apply to.
const AUTOMATIC_LABELS: &str = "gke-accelerator gke-boot-disk gke-container-runtime \
    gke-cpu-scaling-level gke-ephemeral-storage-local-ssd gke-gpu gke-local-nvme-ssd gke-local-ssd \
    gke-logging-variant gke-max-pods-per-node gke-netd-ready gke-nodepool \
    gke-os-distribution gke-preemptible gke-provisioning gke-queued gke-spot gke-stack-type \
    gke-tpu-accelerator gke-tpu-topology machine-family private-node";
const AUTOMATIC_PREFIXES: [&str; 4] = [
    "beta.kubernetes.io/",
    "failure-domain.beta.kubernetes.io/",
    "topology.gke.io/",
    "topology.kubernetes.io/",
];
const AUTOMATIC_OTHERS: [&str; 4] = [
    "iam.gke.io/gke-metadata-server-enabled",
    MACHINE_LABEL,
    "node.kubernetes.io/kube-proxy-ds-ready",
    "node.kubernetes.io/masq-agent-ds-ready",
];

/// Whether GKE sets this node label itself, though it does not refuse a pool that names it.
pub fn is_automatic_label(key: &str) -> bool {
    let own = key.strip_prefix("cloud.google.com/");
    AUTOMATIC_LABELS.split(' ').any(|name| own == Some(name))
        || AUTOMATIC_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
        || AUTOMATIC_OTHERS.contains(&key)
}

/// The node labels that follow from a pool's settings. None means that its nodes lack the label.
pub fn labels(pool: PoolView<'_>) -> Vec<(&'static str, Option<&str>)> {
    let config = &pool.0["config"];
    let flag = |field: &str| (config[field] == true).then_some("true");
    let provisioning = ["spot", "preemptible"].into_iter().find(|field| config[field] == true);
    let architecture = Some(if pool.is_arm() { "arm64" } else { "amd64" });
    let system = Some(if pool.is_windows() { "windows" } else { "linux" });
    let has_ssds =
        |count: &Json| crate::json::count(count).is_some_and(|it| it > 0).then_some("true");
    let mut labels = vec![
        (ARCHITECTURE, architecture),
        ("beta.kubernetes.io/arch", architecture),
        (OS_LABEL, system),
        ("beta.kubernetes.io/os", system),
        (MACHINE_LABEL, Some(pool.machine_type())),
        ("beta.kubernetes.io/instance-type", Some(pool.machine_type())),
        ("cloud.google.com/machine-family", Some(pool.machine_family())),
        ("cloud.google.com/gke-spot", flag("spot")),
        ("cloud.google.com/gke-preemptible", flag("preemptible")),
        ("cloud.google.com/gke-provisioning", provisioning.or(Some("standard"))),
        (SANDBOX_RUNTIME, pool.is_sandboxed().then_some("gvisor")),
        ("cloud.google.com/gke-accelerator", pool.gpus().first().map(|gpus| gpus.model)),
        ("cloud.google.com/gke-local-ssd", has_ssds(&config["localSsdCount"])),
        (
            "cloud.google.com/gke-local-nvme-ssd",
            config["localNvmeSsdBlockConfig"].as_object().map(|_| "true"),
        ),
        (
            "cloud.google.com/gke-ephemeral-storage-local-ssd",
            (pool.ephemeral_ssds() > 0).then_some("true"),
        ),
    ];
    // What a pool leaves to Google is not known here.
    if let Some(disk) = config["diskType"].as_str() {
        labels.push(("cloud.google.com/gke-boot-disk", Some(disk)));
    }
    let image = config["imageType"].as_str().unwrap_or_default().to_lowercase();
    if let Some(system) = ["cos", "ubuntu"].into_iter().find(|it| image.starts_with(it)) {
        labels.push(("cloud.google.com/gke-os-distribution", Some(system)));
    }
    if let Some(mode) = config["workloadMetadataConfig"]["mode"].as_str() {
        labels.push((
            "iam.gke.io/gke-metadata-server-enabled",
            (mode == "GKE_METADATA").then_some("true"),
        ));
    }
    labels
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn keys(pool: &Json) -> Vec<&'static str> {
        taints(PoolView(pool)).map(|(key, _)| key).collect()
    }

    #[test]
    fn special_pools_are_tainted() {
        let machine = |name| json!({"config": {"machineType": name}});
        assert_eq!(keys(&json!({})), [""; 0]);
        assert_eq!(keys(&machine("a4x-highgpu-4g")), [GPU, ARCHITECTURE]);
        assert_eq!(keys(&machine("ct5lp-hightpu-4t")), ["google.com/tpu"]);
        let queued = json!({"queuedProvisioning": {"enabled": true}});
        assert_eq!(keys(&queued), ["cloud.google.com/gke-queued"]);
    }

    #[test]
    fn an_arm_pool_can_decline_its_taint() {
        let declined = json!({"architectureTaintBehavior": "NONE"});
        let pool = json!({"config": {"machineType": "t2a-standard-4", "taintConfig": declined}});
        assert_eq!(keys(&pool), [""; 0]);
    }

    #[test]
    fn each_label_that_follows_from_settings_is_automatic_or_refused() {
        let mode = json!({"mode": "GKE_METADATA"});
        let config =
            json!({"diskType": "pd-ssd", "imageType": "COS", "workloadMetadataConfig": mode});
        let pool = json!({"config": config});
        let keys = labels(PoolView(&pool)).into_iter().map(|(key, _)| key);
        let others: Vec<_> = keys.filter(|key| !is_automatic_label(key)).collect();
        assert_eq!(others, [ARCHITECTURE, OS_LABEL, SANDBOX_RUNTIME]);
    }

    #[test]
    fn a_bare_custom_machine_is_labelled_n1() {
        let pool = json!({"config": {"machineType": "custom-4-8192"}});
        assert!(labels(PoolView(&pool)).contains(&("cloud.google.com/machine-family", Some("n1"))));
    }
}
