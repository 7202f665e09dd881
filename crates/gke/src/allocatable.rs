//! What is left of a GKE node for pods, once the kernel and the kubelet have had their share.

use serde_json::Value as Json;

use crate::PoolView;
use crate::json::{count, items};
use crate::shape::{SSD_GIB, Shape};

const MIB: f64 = 1024.0 * 1024.0;
const GIB: f64 = 1024.0 * MIB;
/// The kubelet evicts pods when less memory than this is free.
const EVICTION_MIB: f64 = 100.0;
/// It does the same when more of the disk than this is used.
const USABLE_DISK: f64 = 0.9;

/// The share that is reserved of each amount up to a limit.
type Brackets = [(f64, f64)];
const MEMORY_MIB: &Brackets =
    &[(4_000.0, 0.25), (8_000.0, 0.2), (16_000.0, 0.1), (128_000.0, 0.06), (f64::MAX, 0.02)];
const MILLICORES: &Brackets =
    &[(1_000.0, 0.06), (2_000.0, 0.01), (4_000.0, 0.005), (f64::MAX, 0.0025)];

/// The `status.allocatable` that a new node of a pool will report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocatable {
    pub cpu_millis: u64,
    /// An estimate, since the kernel's share varies by some 20 MiB between images.
    pub memory_bytes: u64,
    pub ephemeral_bytes: u64,
    /// Units of `nvidia.com/gpu`, of which a shared or partitioned GPU gives several.
    pub gpus: u64,
    pub pods: u64,
}

impl Allocatable {
    /// `max_pods` is the cluster's default, for a pool that sets none.
    /// There is no answer for a machine type that has no known shape.
    pub fn of(pool: PoolView<'_>, max_pods: u64) -> Option<Self> {
        let (shape, config) = (pool.shape()?, &pool.0["config"]);
        let pods = count(&pool.0["maxPodsConstraint"]["maxPodsPerNode"]).unwrap_or(max_pods);
        let is_halved = count(&config["advancedMachineFeatures"]["threadsPerCore"]) == Some(1)
            && !pool.has_one_thread_per_core_anyway();
        let shape = Shape { cpus: if is_halved { shape.cpus / 2 } else { shape.cpus }, ..shape };
        let reserved = reserved_memory_mib(shape, config["gcfsConfig"]["enabled"] == true);
        let memory_mib = memory_capacity_mib(shape) - reserved as f64 - EVICTION_MIB;
        Some(Self {
            cpu_millis: (u64::from(shape.cpus) * 1000).saturating_sub(reserved_millis(shape, pods)),
            memory_bytes: (memory_mib * MIB) as u64,
            ephemeral_bytes: (ephemeral_gib(pool) * GIB) as u64,
            gpus: gpu_units(pool),
            pods,
        })
    }
}

fn through(brackets: &Brackets, amount: f64) -> f64 {
    let starts = std::iter::once(0.0).chain(brackets.iter().map(|(limit, _)| *limit));
    let parts = brackets.iter().zip(starts);
    parts.map(|((limit, share), start)| (amount.min(*limit) - start).max(0.0) * share).sum()
}

/// The CPU in the kubelet's `kubeReserved`.
pub fn reserved_millis(shape: Shape, max_pods: u64) -> u64 {
    // A shared-core E2 shows two vCPUs and can sustain one at most, so GKE holds the other back.
    let held_back = if shape.is_shared_core && shape.cpus == 2 { 1000 } else { 0 };
    let for_many_pods = if max_pods > 110 { 400 } else { 0 };
    let sustained = u64::from(shape.cpus) * 1000 - held_back;
    through(MILLICORES, sustained as f64) as u64 + held_back + for_many_pods
}

/// The memory in the kubelet's `kubeReserved`.
pub fn reserved_memory_mib(shape: Shape, streams_images: bool) -> u64 {
    if shape.memory_mib <= 1000 {
        return 255;
    }
    let reserved = through(MEMORY_MIB, f64::from(shape.memory_mib));
    reserved as u64 + if streams_images { (reserved * 0.04) as u64 } else { 0 }
}

/// The memory that the kernel leaves of the nominal size.
fn memory_capacity_mib(shape: Shape) -> f64 {
    let nominal = f64::from(shape.memory_mib);
    let fixed = match shape.memory_mib {
        ..=3072 => 24.0,
        3073..=8192 => 88.0,
        _ => 80.0,
    };
    nominal - nominal / 64.0 - (nominal * 0.00175).min(248.0) - fixed
}

fn ephemeral_gib(pool: PoolView<'_>) -> f64 {
    let ssds = pool.ephemeral_ssds() as f64;
    if ssds > 0.0 {
        // The file system takes under 2%.
        let capacity = ssds * f64::from(SSD_GIB) * 0.982;
        return capacity * USABLE_DISK - (25.0 + 25.0 * ssds).min(100.0);
    }
    let disk = pool.disk_size_gb() as f64;
    let image = pool.0["config"]["imageType"].as_str().unwrap_or_default().to_uppercase();
    let (share, fixed) = if image.starts_with("UBUNTU") { (0.031, 0.17) } else { (0.0157, 4.17) };
    let reserved = (disk / 2.0).min(6.0 + disk * 0.35).min(100.0).floor();
    (disk * (1.0 - share) - fixed) * USABLE_DISK - reserved
}

fn gpu_units(pool: PoolView<'_>) -> u64 {
    let units_of_one = |entry: &Json| {
        let clients = count(&entry["gpuSharingConfig"]["maxSharedClientsPerGpu"]);
        let clients = clients.or_else(|| count(&entry["maxTimeSharedClientsPerGpu"]));
        // A GPU has seven slices, and a partition such as `3g.20gb` takes three of them.
        let slices = entry["gpuPartitionSize"].as_str().and_then(|it| it.split_once("g."));
        let partitions = slices.and_then(|(slices, _)| 7_u64.checked_div(slices.parse().ok()?));
        clients.unwrap_or(1).max(1).saturating_mul(partitions.unwrap_or(1))
    };
    let gpus = pool.gpus().iter().map(|gpus| gpus.count.ceil()).sum::<f64>() as u64;
    gpus.saturating_mul(items(&pool.0["config"]["accelerators"]).first().map_or(1, units_of_one))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(config: Json) -> Allocatable {
        Allocatable::of(PoolView(&json!({ "config": config })), 110).unwrap()
    }

    #[test]
    fn the_default_node_has_less_than_one_cpu_and_half_its_disk() {
        let node = of(json!({}));
        assert_eq!((node.cpu_millis, node.memory_bytes >> 20, node.pods), (940, 2817, 110));
        assert_eq!(node.ephemeral_bytes / 100_000_000, 470);
    }

    #[test]
    fn settings_change_what_is_left() {
        let plain = of(json!({"machineType": "n2-standard-8"}));
        let tuned = of(json!({
            "machineType": "n2-standard-8",
            "advancedMachineFeatures": {"threadsPerCore": "1"},
            "gcfsConfig": {"enabled": true},
            "ephemeralStorageLocalSsdConfig": {"localSsdCount": 2},
        }));
        assert_eq!((plain.cpu_millis, tuned.cpu_millis), (7910, 3920));
        assert_eq!((plain.memory_bytes - tuned.memory_bytes) >> 20, 144);
        assert_eq!(tuned.ephemeral_bytes >> 30, 587);
    }

    #[test]
    fn a_shared_or_partitioned_gpu_counts_several_times() {
        assert_eq!(of(json!({"machineType": "g2-standard-24"})).gpus, 2);
        let entry = json!({
            "acceleratorType": "nvidia-tesla-a100", "acceleratorCount": "2",
            "gpuPartitionSize": "2g.10gb", "gpuSharingConfig": {"maxSharedClientsPerGpu": "4"},
        });
        assert_eq!(of(json!({"machineType": "a2-highgpu-2g", "accelerators": [entry]})).gpus, 24);
    }
}
