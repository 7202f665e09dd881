//! The node that a pool will make, worked out from its settings and from a node that is there.

use gkeel_gke::added::{self, GPU, POOL_LABEL, ZONE_LABELS};
use gkeel_gke::added::{ARCHITECTURE, MACHINE_LABEL, OS_LABEL, TPU};
use gkeel_gke::json::count;
use gkeel_gke::{Allocatable, PoolView, machine};
use gkeel_live::{Amounts, CORDON_TAINT, Condition, Labels, Node, Quantity, Taint};
use serde_json::Value as Json;

use crate::fit::HOST_LABEL;
use crate::load::COMMON;

/// The domains of the labels that a node gets by itself. Any other label was put there by its pool,
/// or by hand, and then a new node lacks it.
const PLATFORM: [&str; 4] = ["kubernetes.io", "k8s.io", "gke.io", "google.com"];
/// No kubelet may give itself such a label.
const BY_HAND: [&str; 2] = ["node-role.kubernetes.io/", "node-restriction.kubernetes.io/"];
/// The labels that tell of a machine's accelerators.
const ACCELERATORS: [&str; 3] =
    ["cloud.google.com/gke-accelerator", "cloud.google.com/gke-gpu", "cloud.google.com/gke-tpu"];
/// Each size of huge page: its setting, its resource and its bytes.
const HUGE_PAGES: [(&str, &str, u64); 2] =
    [("hugepageSize2m", "hugepages-2Mi", 2 << 20), ("hugepageSize1g", "hugepages-1Gi", 1 << 30)];
/// The share of its nominal memory that a self-managed node has for pods.
const WORKER_MEMORY: f64 = 0.96;

/// A live node, and the pool that made it. It shows what settings alone do not tell.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub node: &'a Node,
    pub pool: PoolView<'a>,
}

/// A new node of a GKE pool. `max_pods` is the cluster's default.
pub fn of_gke(pool: PoolView<'_>, zone: &str, max_pods: u64, sample: Option<Sample<'_>>) -> Node {
    let mut node = bare(pool, sample);
    let labels = &mut node.metadata.labels;
    for (key, value) in added::labels(pool) {
        match value {
            Some(value) => labels.insert(key.to_owned(), value.to_owned()),
            None => labels.remove(key),
        };
    }
    let region = zone.rsplit_once('-').map_or(zone, |(region, _)| region);
    let places = ZONE_LABELS.map(|key| (key, zone)).into_iter();
    let places =
        places.chain([("topology.kubernetes.io/region", region), (POOL_LABEL, pool.name())]);
    labels.extend(places.map(|(key, value)| (key.to_owned(), value.to_owned())));
    for (key, value) in gpu_sharing(pool) {
        match value {
            Some(value) => labels.insert(key.to_owned(), value),
            None => labels.remove(key),
        };
    }
    labels.extend(own_labels(pool));
    node.spec.taints = gke_taints(pool);
    // GKE taints GPU nodes only in a cluster that has others too.
    let is_untainted =
        |it: Sample<'_>| it.pool.has_gpus() && it.node.spec.taints.iter().all(|it| it.key != GPU);
    if sample.is_some_and(is_untainted) && own_taints(pool).all(|it| it.key != GPU) {
        node.spec.taints.retain(|taint| taint.key != GPU);
    }

    let estimate = Allocatable::of(pool, max_pods);
    let is_same = |it: &Sample<'_>| {
        it.pool.machine_type() == pool.machine_type()
            && Allocatable::of(it.pool, max_pods) == estimate
            && huge_pages(it.pool) == huge_pages(pool)
    };
    node.status.allocatable = match sample.filter(is_same) {
        Some(same) if !same.node.status.allocatable.is_empty() => {
            same.node.status.allocatable.clone()
        }
        _ => with_huge_pages(amounts(estimate, pool, sample), pool),
    };
    node
}

/// The labels that say how its GPUs are divided. None means that its nodes lack the label.
fn gpu_sharing(pool: PoolView<'_>) -> [(&'static str, Option<String>); 3] {
    let gpus = &pool.0["config"]["accelerators"][0];
    let sharing = &gpus["gpuSharingConfig"];
    let strategy = sharing["gpuSharingStrategy"].as_str();
    [
        (
            "cloud.google.com/gke-gpu-sharing-strategy",
            strategy.map(|it| it.to_lowercase().replace('_', "-")),
        ),
        (
            "cloud.google.com/gke-max-shared-clients-per-gpu",
            count(&sharing["maxSharedClientsPerGpu"]).map(|it| it.to_string()),
        ),
        (
            "cloud.google.com/gke-gpu-partition-size",
            gpus["gpuPartitionSize"].as_str().map(str::to_owned),
        ),
    ]
}

/// The bytes that it sets aside for each size of page.
fn huge_pages(pool: PoolView<'_>) -> [(&'static str, Quantity); 2] {
    let pages = &pool.0["config"]["linuxNodeConfig"]["hugepages"];
    HUGE_PAGES.map(|(setting, resource, bytes)| {
        (resource, Quantity::whole(count(&pages[setting]).unwrap_or(0).saturating_mul(bytes)))
    })
}

/// Huge pages are taken out of the memory.
fn with_huge_pages(mut amounts: Amounts, pool: PoolView<'_>) -> Amounts {
    for (resource, bytes) in huge_pages(pool) {
        amounts.insert(resource.to_owned(), bytes);
        if let Some(memory) = amounts.get_mut("memory") {
            memory.0 = memory.0.saturating_sub(bytes.0).max(0);
        }
    }
    amounts
}

/// A new node of a self-managed pool, whose machines `pool` describes as GKE would.
pub fn of_workers(pool: PoolView<'_>, sample: Option<Sample<'_>>) -> Node {
    let mut node = bare(pool, sample);
    let labels = &mut node.metadata.labels;
    labels.entry(OS_LABEL.to_owned()).or_insert_with(|| "linux".to_owned());
    let architecture = if pool.is_arm() { "arm64" } else { "amd64" };
    labels.insert(ARCHITECTURE.to_owned(), architecture.to_owned());
    labels.insert(MACHINE_LABEL.to_owned(), pool.machine_type().to_owned());
    labels.extend(own_labels(pool));
    node.spec.taints = own_taints(pool).collect();

    // Its kubelet reserves next to nothing.
    let estimate = Allocatable::of(pool, gkeel_gke::defaults::PODS_PER_NODE).zip(pool.shape());
    let estimate = estimate.map(|(gke, shape)| Allocatable {
        cpu_millis: u64::from(shape.cpus) * 1000,
        memory_bytes: ((f64::from(shape.memory_mib) * WORKER_MEMORY) as u64) << 20,
        ephemeral_bytes: pool.disk_size_gb().saturating_mul(850_000_000),
        ..gke
    });
    let is_same = |it: &Sample<'_>| {
        (it.pool.machine_type(), it.pool.disk_size_gb(), it.pool.gpus())
            == (pool.machine_type(), pool.disk_size_gb(), pool.gpus())
    };
    node.status.allocatable = match sample.filter(is_same) {
        Some(same) if !same.node.status.allocatable.is_empty() => {
            same.node.status.allocatable.clone()
        }
        _ => amounts(estimate, pool, sample),
    };
    node
}

/// A running node once its pool's labels and taints have changed in place. None if they have not.
pub fn relabelled(node: &Node, before: PoolView<'_>, after: PoolView<'_>) -> Option<Node> {
    let (old_labels, old_taints) = (own_labels(before), gke_taints(before));
    let (new_labels, new_taints) = (own_labels(after), gke_taints(after));
    if (&old_labels, &old_taints) == (&new_labels, &new_taints) {
        return None;
    }
    let mut node = node.clone();
    node.metadata.labels.retain(|key, _| !old_labels.contains_key(key));
    node.metadata.labels.extend(new_labels);
    // GKE leaves off some of its own taints, as on a cluster's only pool.
    let added = new_taints.iter().filter(|taint| !old_taints.contains(taint));
    node.spec.taints.retain(|taint| !old_taints.contains(taint) || new_taints.contains(taint));
    node.spec.taints.extend(added.cloned());
    Some(node)
}

/// A node once gkeel has lifted its own cordon, and has seen it Ready.
pub fn reopened(mut node: Node) -> Node {
    let is_ours = node.is_cordoned_by_us();
    node.spec.unschedulable &= !is_ours;
    node.spec.taints.retain(|taint| match &*taint.key {
        CORDON_TAINT => !is_ours,
        key => !matches!(key, "node.kubernetes.io/not-ready" | "node.kubernetes.io/unreachable"),
    });
    node.status.conditions = ready();
    node
}

fn ready() -> Vec<Condition> {
    vec![Condition { r#type: "Ready".into(), status: "True".into(), ..Condition::default() }]
}

/// A Ready node with the labels that the platform gave the sample.
fn bare(pool: PoolView<'_>, sample: Option<Sample<'_>>) -> Node {
    let mut node = Node::default();
    node.status.conditions = ready();
    if let Some(sample) = sample {
        let own = own_labels(sample.pool);
        let has_same_chips = chips(sample.pool) == chips(pool);
        let starts = |key: &str, starts: &[&str]| starts.iter().any(|it| key.starts_with(it));
        node.metadata.labels = sample.node.metadata.labels.clone();
        node.metadata.labels.retain(|key, value| {
            let domain = key.split_once('/').map_or("", |(domain, _)| domain);
            PLATFORM.iter().any(|it| domain.ends_with(it))
                && !own.contains_key(key)
                && value != sample.node.name()
                && !starts(key, &BY_HAND)
                && (has_same_chips || !starts(key, &ACCELERATORS))
        });
    }
    node.metadata.labels.insert(HOST_LABEL.to_owned(), String::new());
    node
}

/// The models of its GPUs, or the machine type that its TPUs come with.
fn chips(pool: PoolView<'_>) -> Vec<&str> {
    let tpus = Some(pool.machine_type()).filter(|it| machine::has_tpus(it));
    pool.gpus().iter().map(|gpus| gpus.model).chain(tpus).collect()
}

/// A machine of unknown size is taken to have room for anything. Resources that a device plugin
/// offers on the sample are taken to be offered again.
fn amounts(
    estimate: Option<Allocatable>,
    pool: PoolView<'_>,
    sample: Option<Sample<'_>>,
) -> Amounts {
    let mut amounts = sample.map(|it| it.node.status.allocatable.clone()).unwrap_or_default();
    amounts.remove(TPU);
    let chips = machine::tpu_chips(pool.machine_type());
    amounts.extend(chips.map(|chips| (TPU.to_owned(), Quantity::whole(chips))));
    let known = match estimate {
        Some(it) => [
            ("cpu", Quantity(i64::try_from(it.cpu_millis).unwrap_or(i64::MAX))),
            ("memory", Quantity::whole(it.memory_bytes)),
            ("pods", Quantity::whole(it.pods)),
            ("ephemeral-storage", Quantity::whole(it.ephemeral_bytes)),
            (GPU, Quantity::whole(it.gpus)),
        ],
        None => COMMON.map(|name| (name, Quantity(i64::MAX))),
    };
    amounts.extend(known.map(|(name, amount)| (name.to_owned(), amount)));
    amounts
}

fn own_labels(pool: PoolView<'_>) -> Labels {
    let labels = pool.0["config"]["labels"].as_object().into_iter().flatten();
    labels.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
}

fn own_taints(pool: PoolView<'_>) -> impl Iterator<Item = Taint> {
    pool.0["config"]["taints"].as_array().into_iter().flatten().map(|taint: &Json| {
        let text = |field: &str| taint[field].as_str().unwrap_or_default();
        let effect = match text("effect") {
            "PREFER_NO_SCHEDULE" | "PreferNoSchedule" => "PreferNoSchedule",
            "NO_EXECUTE" | "NoExecute" => "NoExecute",
            _ => "NoSchedule",
        };
        Taint::new(text("key"), text("value"), effect)
    })
}

fn gke_taints(pool: PoolView<'_>) -> Vec<Taint> {
    let mut taints: Vec<_> = own_taints(pool).collect();
    for taint in added::taints(pool).map(|(key, value)| Taint::new(key, value, "NoSchedule")) {
        if !taints.contains(&taint) {
            taints.push(taint);
        }
    }
    taints
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn made(config: &Json, sample: Option<(&Json, &Node)>) -> Node {
        let (pool, like) = (json!({"config": config}), json!({"config": sample.map(|it| it.0)}));
        let sample = sample.map(|(_, node)| Sample { node, pool: PoolView(&like) });
        of_gke(PoolView(&pool), "us-east1-b", 110, sample)
    }

    #[test]
    fn the_same_gpus_keep_their_labels_on_another_machine() {
        let sharing = json!({"gpuSharingStrategy": "TIME_SHARING", "maxSharedClientsPerGpu": "3"});
        let gpus = json!([{
            "acceleratorType": "nvidia-tesla-t4", "acceleratorCount": "1", "gpuSharingConfig": sharing,
        }]);
        let on = |machine: &str| json!({"machineType": machine, "accelerators": gpus});
        let mut old = made(&on("n1-standard-4"), None);
        old.metadata.labels.insert("cloud.google.com/gke-gpu".into(), "true".into());
        let of_gpus = |config: Json| {
            let labels = made(&config, Some((&on("n1-standard-4"), &old))).metadata.labels;
            Vec::from_iter(labels.into_iter().filter(|it| it.0.contains("gpu")).map(|it| it.1))
        };
        assert_eq!(of_gpus(on("n1-standard-8")), ["true", "time-sharing", "3"]);
        assert_eq!(of_gpus(json!({"machineType": "n1-standard-4"})), [""; 0]);
    }

    #[test]
    fn huge_pages_follow_the_pool_and_cost_memory() {
        let config = json!({"linuxNodeConfig": {"hugepages": {"hugepageSize2m": 512}}});
        let with = made(&config, None);
        let without = made(&json!({}), Some((&config, &with)));
        let gained =
            |name: &str| with.status.allocatable[name].0 - without.status.allocatable[name].0;
        assert_eq!(["hugepages-2Mi", "memory"].map(gained), [1000 << 30, -1000 << 30]);
    }
}
