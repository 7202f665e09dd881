//! The `node_config` block of a `gke-nodepool`.

use gkeel_spec::{Map, Node};

use super::FabricCall;
use super::rows::InputMapping::{self, Block, Each, From, Same, Within, Word};
use super::rows::{self, ITEM, KEY};
use crate::builder::{Arguments, When, merge};
use crate::value::derived;

const DEFAULT_SCOPES: [&str; 5] =
    ["storage-ro", "logging-write", "monitoring", "monitoring-write", "userinfo-email"];

const NODE: &[InputMapping] = &[
    Same("tags resource_manager_tags"),
    From("node_group", "sole_tenant_nodegroup"),
    From("oauth_scopes", "service_account.oauth_scopes"),
    Block(
        "reservation_affinity",
        "reservation_affinity",
        &[Same("consume_reservation_type key values")],
    ),
    Within(
        "node_config",
        &[
            Same("flex_start image_type local_ssd_count machine_type min_cpu_platform preemptible"),
            From("ephemeral_storage_config.local_ssd_count", "ephemeral_ssd_count"),
            From(
                "ephemeral_storage_local_ssd_config.local_ssd_count",
                "ephemeral_storage_local_ssd_count",
            ),
            From("workload_metadata_config.mode", "workload_metadata_config_mode"),
            From("linux_node_config.sysctls", "linux_node_config_sysctls"),
            Word("sandbox_config.sandbox_type", "sandbox_config_gvisor", "gvisor"),
            Block("linux_node_config", "linux_node_config", &[Same("sysctls cgroup_mode")]),
            Block(
                "advanced_machine_features",
                "advanced_machine_features",
                &[Same("enable_nested_virtualization threads_per_core")],
            ),
            Block(
                "shielded_instance_config",
                "shielded_instance_config",
                &[Same("enable_secure_boot enable_integrity_monitoring")],
            ),
            Block(
                "kubelet_config",
                "kubelet_config",
                &[
                    Same("allowed_unsafe_sysctls container_log_max_files container_log_max_size"),
                    Same("cpu_cfs_quota cpu_cfs_quota_period cpu_manager_policy pod_pids_limit"),
                    Same("image_gc_high_threshold_percent image_gc_low_threshold_percent"),
                    Same(
                        "image_maximum_gc_age image_minimum_gc_age insecure_kubelet_readonly_port_enabled",
                    ),
                ],
            ),
            Block(
                "guest_accelerator",
                "guest_accelerator",
                &[
                    Same("count type"),
                    From("gpu_partition_size", "gpu_driver.partition_size"),
                    From("gpu_driver_installation_config.gpu_driver_version", "gpu_driver.version"),
                    From(
                        "gpu_sharing_config.max_shared_clients_per_gpu",
                        "gpu_driver.max_shared_clients_per_gpu",
                    ),
                ],
            ),
            Block("containerd_config", "containerd_config", CONTAINERD),
        ],
    ),
];

const CONTAINERD: &[InputMapping] = &[
    From("writable_cgroups.enabled", "writable_cgroups"),
    Block(
        "private_registry_access_config",
        "private_registry_access_config",
        &[Each(
            "certificate_authority_domain_config",
            "certificate_authority_domain_config",
            &[
                Same("fqdns"),
                From(
                    "gcp_secret_manager_certificate_config.secret_uri",
                    "gcp_secret_manager_certificate_config_secret_uri",
                ),
            ],
        )],
    ),
    Each(
        "registry_hosts",
        "registry_hosts",
        &[From("server", KEY), Each("hosts", "hosts", REGISTRY_HOST)],
    ),
];

const REGISTRY_HOST: &[InputMapping] = &[
    From("host", KEY),
    Same("capabilities dial_timeout override_path"),
    From("ca.gcp_secret_manager_secret_uri", "ca_gcp_secret_manager_secret_uri"),
    From("client.cert.gcp_secret_manager_secret_uri", "client.cert_gcp_secret_manager_secret_uri"),
    From("client.key.gcp_secret_manager_secret_uri", "client.key_gcp_secret_manager_secret_uri"),
    Each("header", "header", &[From("key", KEY), From("value", ITEM)]),
];

const OLD_DISK: &[InputMapping] =
    &[Within("node_config", &[Same("boot_disk_kms_key disk_size_gb disk_type")])];

const OLD_DISK_AS_BLOCK: &[InputMapping] = &[Within(
    "node_config",
    &[
        Same("boot_disk_kms_key"),
        From("boot_disk.size_gb", "disk_size_gb"),
        From("boot_disk.disk_type", "disk_type"),
    ],
)];

const DISK: &[InputMapping] = &[
    From("boot_disk_kms_key", "node_config.boot_disk.kms_key"),
    Block(
        "boot_disk",
        "node_config.boot_disk",
        &[Same("size_gb provisioned_iops provisioned_throughput"), From("disk_type", "type")],
    ),
];

pub fn write(call: &FabricCall<'_>, email: &Node, config: &mut Arguments) {
    config.set("service_account", email);
    config.set("oauth_scopes", call.fixed(DEFAULT_SCOPES.map(|scope| call.fixed(scope)).to_vec()));
    call.write(NODE, config);
    let disk = match call.not_null("node_config.boot_disk") {
        When::No if call.since(53, 1) => OLD_DISK_AS_BLOCK,
        When::No => OLD_DISK,
        _ => DISK,
    };
    call.write(disk, config);
    match call.since(32, 0) {
        true => {
            call.write(&[From("labels", "k8s_labels"), From("resource_labels", "labels")], config)
        }
        false => config.set("labels", call.get("labels")),
    }
    derive_settings(call, config);
    follow_image(call, config);
}

/// Sets the arguments that are computed from inputs, and not just copied.
fn derive_settings(call: &FabricCall<'_>, config: &mut Arguments) {
    let input = |name: &str| call.get(&format!("node_config.{name}"));
    let spot = When::on(input("spot")) & !When::on(input("preemptible"));
    config.set("spot", spot.to_node(input("spot")));
    let nvme = input("local_nvme_ssd_count");
    config.set("local_nvme_ssd_block_config.local_ssd_count", When::positive(nvme).then(nvme));
    let legacy_off =
        call.fixed(Map::from_iter([("disable-legacy-endpoints".into(), call.fixed("true"))]));
    config.set(
        "metadata",
        When::not_null(input("metadata")).then(merge([input("metadata"), &legacy_off])),
    );
    let sharers = input("guest_accelerator.gpu_driver.max_shared_clients_per_gpu");
    let strategy = When::not_null(sharers).then(derived(sharers, "TIME_SHARING"));
    config.set("guest_accelerator.gpu_sharing_config.gpu_sharing_strategy", strategy);
    let registries = input("containerd_config.private_registry_access_config");
    let trusts =
        registries.at("certificate_authority_domain_config").map_or(When::No, When::filled);
    let enabled = When::not_null(registries).then(trusts.to_node(registries));
    config.set("containerd_config.private_registry_access_config.enabled", enabled);
}

/// What the module leaves out or adds for an image type.
fn follow_image(call: &FabricCall<'_>, config: &mut Arguments) {
    let image = call.get("node_config.image_type");
    let is = |word| When::of(image, |image| image.as_str().is_some_and(|name| name.contains(word)));
    let (streaming, gvnic) = (call.get("node_config.gcfs"), call.get("node_config.gvnic"));
    let can_stream = is("COS_CONTAINERD") | image.is_null();
    config.set("gcfs_config.enabled", (When::on(streaming) & can_stream).then(streaming));
    config.set("gvnic.enabled", (When::on(gvnic) & is("COS")).then(gvnic));
    let mut windows = Node::default();
    windows.set("value", derived(image, "windows"));
    windows.set("effect", derived(image, "NO_EXECUTE"));
    let implied =
        is("WIN").then(derived(image, Map::from_iter([("node.kubernetes.io/os".into(), windows)])));
    let taints = merge([call.get("taints"), &implied]);
    config.set("taint", rows::each(&[From("key", KEY), Same("value effect")], &taints, config));
}
