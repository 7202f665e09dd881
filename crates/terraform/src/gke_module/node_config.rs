//! The `node_config` of a pool, and the default pool, which copies the first pool's settings.

use gkeel_gke::defaults;
use gkeel_spec::{Map, Node};

use super::call::GkeCall;
use super::pool_entry::PoolEntry;
use crate::builder::{Arguments, When, concat, merge};
use crate::inputs::ModuleVersion;
use crate::value::{blocks, compose, derived};

pub const KUBELET_KEYS: [&str; 12] = [
    "allowed_unsafe_sysctls",
    "container_log_max_files",
    "container_log_max_size",
    "cpu_cfs_quota",
    "cpu_cfs_quota_period",
    "cpu_manager_policy",
    "image_gc_high_threshold_percent",
    "image_gc_low_threshold_percent",
    "image_maximum_gc_age",
    "image_minimum_gc_age",
    "insecure_kubelet_readonly_port_enabled",
    "pod_pids_limit",
];

pub fn of_pool(call: &GkeCall<'_>, pool: &PoolEntry<'_>) -> Arguments {
    let mut config = Arguments::new(&pool.entry.origin);
    let name = pool.name();
    let both = |input| [entry(call, input, "all"), own(call, input, &name)];
    machine(call, pool, &mut config);
    shielding(pool, &mut config);
    devices(call, pool, &mut config, ModuleVersion(33, 1, 0));
    kubelet(pool, &mut config, &Node::default());
    disks(call, pool, &mut config);
    accelerators(pool, &mut config);
    reservation(pool, &mut config);
    pool.pass(&mut config, &["boot_disk_kms_key", "preemptible", "spot"]);
    config.set("service_account", pool.or_else("service_account", &call.node_account));
    config.set(
        "oauth_scopes",
        concat([&scopes_of_all(call), own(call, "node_pools_oauth_scopes", &name)]),
    );
    workload_metadata(
        &mut config,
        &node_metadata(call).then(pool.or_else("node_metadata", call.get("node_metadata"))),
    );
    config.set("windows_node_config.osversion", pool.get("windows_node_config_os_version"));
    config.set(
        "confidential_nodes.enabled",
        pool.or_else("confidential_nodes", &pool.get("enable_confidential_nodes")),
    );

    config.set("tags", tags(call, &name, &name));
    config.set("taint", concat(both("node_pools_taints")));
    config.set("resource_labels", merge(both("node_pools_resource_labels")));
    config.set("resource_manager_tags", merge(both("node_pools_resource_manager_tags")));
    config.set("labels", with_names(call, "node_pools_labels", &name, When::Yes));
    let named = call.on("enable_default_node_pools_metadata") | !call.since(32, 0);
    let mut metadata = with_names(call, "node_pools_metadata", &name, named);
    metadata.set("disable-legacy-endpoints", call.get("disable_legacy_metadata_endpoints").clone());
    config.set("metadata", metadata);
    if !pool.windows {
        linux(call, &name, &mut config);
    }
    config
}

/// The cluster's `node_pool` block. Later releases copy more of the first pool's settings into it.
pub fn default_pool(call: &GkeCall<'_>) -> Node {
    let first = call.first_pool();
    let mut config = call.arguments();
    config.set("service_account", first.or_else("service_account", &call.node_account));
    workload_metadata(&mut config, &node_metadata(call).then(call.get("node_metadata")));
    config.set(
        "metadata",
        When::from(call.since(17, 1)).then(entry(call, "node_pools_metadata", "all")),
    );
    if call.since(17, 2) {
        machine(call, &first, &mut config);
        shielding(&first, &mut config);
    }
    if call.inputs.version >= ModuleVersion(35, 0, 1) || (call.beta && call.since(17, 2)) {
        let key = first.or_else("boot_disk_kms_key", call.get("boot_disk_kms_key"));
        config.set("boot_disk_kms_key", key);
    }
    if call.since(19, 0) {
        let first_name = first.get("name");
        config.set(
            "tags",
            tags(call, &derived(&call.cluster.name, defaults::POOL_NAME), &first_name),
        );
    }
    devices(call, &first, &mut config, ModuleVersion(33, 0, 2));
    if call.since(34, 0) {
        kubelet(&first, &mut config, call.get("insecure_kubelet_readonly_port_enabled"));
    }
    config.set("disk_type", When::from(call.since(36, 2)).then(first.get("disk_type")));

    let mut pool = call.arguments();
    pool.set("name", call.fixed(defaults::POOL_NAME));
    pool.set("initial_node_count", call.get("initial_node_count"));
    pool.block("management", call.since(30, 0), |it| {
        it.set("auto_repair", call.get("cluster_autoscaling.auto_repair"));
        it.set("auto_upgrade", call.get("cluster_autoscaling.auto_upgrade"));
    });
    pool.0.set("node_config", config.0);
    pool.0
}

/// The entry `all` of `node_pools_oauth_scopes`, which has a default of its own.
pub fn scopes_of_all(call: &GkeCall<'_>) -> Node {
    let all = entry(call, "node_pools_oauth_scopes", "all");
    When::not_null(all).pick(all, call.fixed(vec![call.fixed("cloud-platform")]))
}

fn entry<'a>(call: &'a GkeCall<'_>, input: &str, key: &str) -> &'a Node {
    let map = call.get(input);
    if map.is_unknown() { map } else { map.get(key).unwrap_or(call.get("")) }
}

/// A pool's own entry in one of the `node_pools_*` maps.
fn own<'a>(call: &'a GkeCall<'_>, input: &str, pool: &'a Node) -> &'a Node {
    if pool.is_unknown() { pool } else { entry(call, input, pool.as_str().unwrap_or_default()) }
}

/// A pool's labels or metadata, with `cluster_name` and `node_pool` added unless that is turned off.
fn with_names(call: &GkeCall<'_>, input: &str, pool: &Node, by_default: When) -> Node {
    let switches = entry(call, input, "default_values");
    let mut names = Map::default();
    for (key, name) in [("cluster_name", &call.cluster.name), ("node_pool", pool)] {
        let wanted = switches.at(key).map_or_else(|| by_default.clone(), When::on);
        if wanted != When::No {
            names.insert(key.to_owned(), wanted.then(name));
        }
    }
    merge([&call.fixed(names), entry(call, input, "all"), own(call, input, pool)])
}

/// The tags of the pool `name`, with those that the user gave for the pool `like`.
fn tags(call: &GkeCall<'_>, name: &Node, like: &Node) -> Node {
    let input = "node_pools_tags";
    let switches = blocks(entry(call, input, "default_values"));
    let wanted = |index: usize| switches.get(index).map_or(When::Yes, When::on);
    let of_cluster = call.tag();
    let of_pool = compose([&of_cluster, name], |[cluster, pool]| format!("{cluster}-{pool}"));
    let (of_cluster, of_pool) = (wanted(0).then(of_cluster), wanted(1).then(of_pool));
    concat([&of_cluster, &of_pool, entry(call, input, "all"), own(call, input, like)])
}

fn sandboxed(call: &GkeCall<'_>, pool: &PoolEntry<'_>) -> Node {
    pool.or_else("sandbox_enabled", call.get("sandbox_enabled"))
}

fn machine(call: &GkeCall<'_>, pool: &PoolEntry<'_>, config: &mut Arguments) {
    let sandboxed = sandboxed(call, pool);
    let containerd = (When::on(&sandboxed) & call.since(14, 1)) | call.since(19, 0);
    let image = containerd.pick(call.fixed("COS_CONTAINERD"), call.fixed("COS"));
    config.set("image_type", pool.or("image_type", image.value));
    config.set("machine_type", pool.or("machine_type", "e2-medium"));
    config.set("logging_variant", pool.or("logging_variant", "DEFAULT"));
    config.set(
        "sandbox_config.sandbox_type",
        When::on(&sandboxed).then(derived(&sandboxed, "gvisor")),
    );
    let platform = match call.since(21, 0) {
        true => pool.get("min_cpu_platform"),
        false => When::from(call.since(17, 2)).then(call.first_pool().written("min_cpu_platform")),
    };
    config.set("min_cpu_platform", platform);
    pool.pass(
        config,
        &[
            "enable_confidential_storage",
            "flex_start",
            "local_ssd_encryption_mode",
            "max_run_duration",
        ],
    );
    config.set("storage_pools", concat([&pool.get("storage_pools")]));
    for key in ["provisioned_iops", "provisioned_throughput"] {
        config.set(&format!("boot_disk.{key}"), pool.get(key));
    }
    let affinity = pool.get("node_affinity");
    let decoded = affinity.as_str().and_then(|text| serde_json::from_str(text).ok());
    let decoded = decoded.map(|json| Node::from_json(&json, &affinity.origin));
    config.set("sole_tenant_config.node_affinity", decoded.unwrap_or(affinity));
}

fn shielding(pool: &PoolEntry<'_>, config: &mut Arguments) {
    for (key, default) in [("enable_secure_boot", false), ("enable_integrity_monitoring", true)] {
        config.set(&format!("shielded_instance_config.{key}"), pool.or(key, default));
    }
}

/// Sets image streaming and the network devices. From the release `explicit` on, image streaming is
/// sent only if the pool has the key `enable_gcfs`.
fn devices(
    call: &GkeCall<'_>,
    pool: &PoolEntry<'_>,
    config: &mut Arguments,
    explicit: ModuleVersion,
) {
    let (version, gcfs) = (call.inputs.version, pool.or("enable_gcfs", false));
    let sent = match version >= explicit {
        true => pool.has("enable_gcfs"),
        false => When::on(&gcfs) | call.since(33, 0) | (version == ModuleVersion(21, 0, 0)),
    };
    config.set("gcfs_config.enabled", sent.then(gcfs));
    let gvnic = pool.get("enable_gvnic");
    config.set("gvnic.enabled", When::on(&gvnic).then(&gvnic));
    config.set("fast_socket.enabled", pool.get("enable_fast_socket"));
}

fn kubelet(pool: &PoolEntry<'_>, config: &mut Arguments, read_only_port: &Node) {
    let wanted =
        KUBELET_KEYS.iter().fold(When::not_null(read_only_port), |any, key| any | pool.has(key));
    config.block("kubelet_config", wanted, |it| {
        it.set("insecure_kubelet_readonly_port_enabled", read_only_port);
        pool.pass(it, &KUBELET_KEYS);
        it.set("cpu_manager_policy", pool.or("cpu_manager_policy", "static"));
        it.set("allowed_unsafe_sysctls", pool.split("allowed_unsafe_sysctls"));
    });
}

fn node_metadata(call: &GkeCall<'_>) -> When {
    !When::is(call.get("node_metadata"), "UNSPECIFIED")
}

/// `SECURE` exists only in the field that early providers used.
fn workload_metadata(config: &mut Arguments, mode: &Node) {
    let argument = if mode.as_str() == Some("SECURE") { "node_metadata" } else { "mode" };
    config.set(&format!("workload_metadata_config.{argument}"), mode);
}

fn disks(call: &GkeCall<'_>, pool: &PoolEntry<'_>, config: &mut Arguments) {
    config.set("disk_size_gb", pool.or("disk_size_gb", 100));
    config.set("disk_type", pool.or("disk_type", "pd-standard"));
    for (key, argument) in [
        ("local_ssd_count", "local_ssd_count"),
        ("local_nvme_ssd_count", "local_nvme_ssd_block_config.local_ssd_count"),
        ("local_ssd_ephemeral_count", "ephemeral_storage_config.local_ssd_count"),
        ("local_ssd_ephemeral_storage_count", "ephemeral_storage_local_ssd_config.local_ssd_count"),
        (
            "ephemeral_storage_local_ssd_data_cache_count",
            "ephemeral_storage_local_ssd_config.data_cache_count",
        ),
    ] {
        let count = pool.get(key);
        config.set(argument, (When::positive(&count) | (key == argument)).then(&count));
    }
    // The first release with this key asked for one disk, whatever the count.
    if !call.since(31, 0) {
        let count = pool.get("local_nvme_ssd_count");
        let one = When::positive(&count).then(derived(&count, 1));
        config.set("local_nvme_ssd_block_config.local_ssd_count", one);
    }
    config.block("secondary_boot_disks", When::filled(&pool.get("secondary_boot_disk")), |it| {
        let image = pool.get("secondary_boot_disk");
        it.set(
            "mode",
            pool.or_else("secondary_boot_disk_mode", &derived(&image, "CONTAINER_IMAGE_CACHE")),
        );
        it.set("disk_image", image);
    });
}

fn accelerators(pool: &PoolEntry<'_>, config: &mut Arguments) {
    config.block("guest_accelerator", When::positive(&pool.get("accelerator_count")), |it| {
        it.set("type", pool.get("accelerator_type"));
        it.set("count", pool.get("accelerator_count"));
        pool.pass(it, &["gpu_partition_size"]);
        let driver = pool.get("gpu_driver_version");
        it.set(
            "gpu_driver_installation_config.gpu_driver_version",
            When::filled(&driver).then(&driver),
        );
        it.block("gpu_sharing_config", When::filled(&pool.get("gpu_sharing_strategy")), |it| {
            pool.pass(it, &["gpu_sharing_strategy"]);
            it.set("max_shared_clients_per_gpu", pool.or("max_shared_clients_per_gpu", 2));
        });
    });
    let keys @ [threads, nested, counters] =
        ["threads_per_core", "enable_nested_virtualization", "performance_monitoring_unit"];
    let wanted = When::positive(&pool.get(threads))
        | When::on(&pool.get(nested))
        | When::not_null(&pool.get(counters));
    config.block("advanced_machine_features", wanted, |it| pool.pass(it, &keys));
}

fn reservation(pool: &PoolEntry<'_>, config: &mut Arguments) {
    let (queued, kind) = (pool.get("queued_provisioning"), pool.get("consume_reservation_type"));
    config.block("reservation_affinity", When::on(&queued) | When::filled(&kind), |it| {
        it.set(
            "consume_reservation_type",
            When::on(&queued).pick(derived(&queued, "NO_RESERVATION"), &kind),
        );
        it.set("key", pool.get("reservation_affinity_key"));
        it.set("values", pool.split("reservation_affinity_values"));
    });
}

fn linux(call: &GkeCall<'_>, pool: &Node, config: &mut Arguments) {
    let input = "node_pools_linux_node_configs_sysctls";
    let sysctls = merge([entry(call, input, "all"), own(call, input, pool)]);
    config.set("linux_node_config.sysctls", When::filled(&sysctls).then(&sysctls));
    for (input, argument) in [
        ("node_pools_cgroup_mode", "cgroup_mode"),
        ("node_pools_hugepage_size_1g", "hugepages_config.hugepage_size_1g"),
        ("node_pools_hugepage_size_2m", "hugepages_config.hugepage_size_2m"),
        ("node_pools_transparent_hugepage_defrag", "transparent_hugepage_defrag"),
        ("node_pools_transparent_hugepage_enabled", "transparent_hugepage_enabled"),
    ] {
        let (own, all) = (own(call, input, pool), entry(call, input, "all"));
        let inherited =
            (When::filled(all) & (call.inputs.version >= ModuleVersion(35, 0, 1))).then(all);
        config
            .set(&format!("linux_node_config.{argument}"), When::filled(own).pick(own, inherited));
    }
}
