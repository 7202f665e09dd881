//! What the Google provider 7.33 lacks, demands and forbids. Reading needs none of it, but writing does.
//!
//! Paths are of arguments, from the resource. A path covers all below it.

use gkeel_schema::Message;

use super::hcl::Expression;

/// Fields that neither provider has an argument for.
const LACKING: &[&str] = &[
    "_i_pv4_range",
    "addons_config.kubernetes_dashboard",
    "addons_config.wiz_sensor_config",
    "alpha_cluster_feature_gates",
    "autopilot_config",
    "autoscaling.autoprovisioned",
    "best_effort_provisioning",
    "bgp_peers",
    "binary_authorization.policy_bindings",
    "cluster_autoscaling.auto_provisioning_defaults.insecure_kubelet_readonly_port_enabled",
    "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings.blue_green_settings.autoscaled_rollout_policy",
    "cluster_autoscaling.autopilot_general_profile",
    "cluster_autoscaling.autoprovisioning_restriction_config",
    "compliance_posture_config",
    "control_plane_egress",
    "enable_flow_logs",
    "interfaces",
    "ip_allocation_policy.allow_route_overlap",
    "ip_allocation_policy.create_subnetwork",
    "ip_allocation_policy.ipv6_access_type",
    "ip_allocation_policy.node_ipv4_cidr",
    "ip_allocation_policy.node_ipv4_cidr_block",
    "ip_allocation_policy.subnetwork_name",
    "ip_allocation_policy.tpu_ipv4_cidr_block",
    "maintenance_policy.recurring_maintenance_window.window_start_time.nanos",
    "master",
    "master_auth.password",
    "master_auth.username",
    "message_transforms.compression",
    "message_transforms.enabled",
    "monitoring_config.advanced_datapath_observability_config.relay_mode",
    "ncc_gateway",
    "network_attachment",
    "network_config.additional_node_network_configs.stack_type",
    "network_config.additional_pod_network_configs.network_attachment",
    "network_config.datapath_provider",
    "network_config.network",
    "network_config.network_performance_config.external_ip_egress_bandwidth_tier",
    "node_config.consolidation_delay",
    "node_config.ephemeral_storage_local_ssd_config.ephemeral_capacity_gb",
    "node_config.guest_accelerator.gpu_driver_installation_config.specific_version",
    "node_config.guest_accelerator.max_time_shared_clients_per_gpu",
    "node_config.kubelet_config.container_log_max_workers",
    "node_config.kubelet_config.container_log_monitor_interval",
    "node_config.kubelet_config.reserved_resources_config",
    "node_config.kubelet_config.reserved_system_cpus",
    "node_config.linux_node_config.additional_etc_hosts",
    "node_config.linux_node_config.additional_etc_resolv_conf",
    "node_config.linux_node_config.additional_etc_systemd_resolved_conf",
    "node_config.linux_node_config.custom_node_init.init_script.args",
    "node_config.linux_node_config.disk_io_scheduler",
    "node_config.linux_node_config.kernel_overrides",
    "node_config.linux_node_config.node_vfio_config",
    "node_config.linux_node_config.time_zone",
    "node_config.secondary_boot_disk_update_strategy",
    "node_config.workload_metadata_config.node_metadata",
    "node_pool_defaults.node_config_defaults.host_maintenance_policy",
    "node_pool_upgrade_concurrency_config",
    "parent_product_config",
    "private_cluster",
    "satisfies_pzs",
    "schedule_upgrade_config",
    "schema_settings.first_revision_id",
    "schema_settings.last_revision_id",
    "secondary_ip_range.ip_collection",
    "secondary_ip_range.ip_version",
    "service_class_id",
    "target_node_version",
    "workload_certificates",
    "workload_identity_config.identity_provider",
];

/// Blocks that have only these arguments, of a message with many more fields.
const NARROWED: &[(&str, &[&str])] = &[
    ("node_pool_auto_config.linux_node_config", &["cgroup_mode", "node_kernel_module_loading"]),
    ("node_pool_auto_config.node_kubelet_config", &["insecure_kubelet_readonly_port_enabled"]),
];

/// Arguments that only the beta provider has.
const BETA: &[&str] = &[
    "addons_config.agent_sandbox_config",
    "addons_config.high_scale_checkpointing_config",
    "addons_config.istio_config",
    "addons_config.kalm_config",
    "addons_config.node_readiness_config",
    "addons_config.slurm_operator_config",
    "cluster_telemetry",
    "dataplane_optimization_mode",
    "maintenance_policy.exclusion_until_end_of_support",
    "maintenance_policy.recurring_maintenance_window",
    "managed_machine_learning_diagnostics_config",
    "managed_opentelemetry_config",
    "node_config.ephemeral_storage_config",
    "node_config.gpudirect_strategy",
    "node_config.host_maintenance_policy.opportunistic_maintenance_strategy",
    "node_config.kubelet_config.crash_loop_back_off",
    "node_config.kubelet_config.shutdown_grace_period_critical_pods_seconds",
    "node_config.kubelet_config.shutdown_grace_period_seconds",
    "node_config.linux_node_config.custom_node_init",
    "node_config.node_image_config",
    "node_config.sandbox_config.sandbox_type",
    "node_config.taint_config",
    "node_creation_config",
    "node_drain_config.grace_termination_duration",
    "node_drain_config.pdb_timeout_duration",
    "pod_security_policy_config",
    "protect_config",
    "rollback_safe_upgrade",
    "tpu_config",
    "upgrade_settings.blue_green_settings.autoscaled_rollout_policy",
    "workload_alts_config",
];

/// Arguments of a cluster that the provider refuses side by side.
#[rustfmt::skip]
pub const CONFLICTS: &[(&str, &[&str])] = &[
    ("enable_autopilot", &[
        "addons_config.dns_cache_config", "addons_config.network_policy_config",
        "addons_config.stateful_ha_config", "binary_authorization.enabled",
        "cluster_autoscaling.enabled", "cluster_autoscaling.resource_limits",
        "default_max_pods_per_node", "enable_intranode_visibility", "enable_shielded_nodes",
        "network_policy",
    ]),
    ("binary_authorization.evaluation_mode", &["binary_authorization.enabled"]),
    ("cluster_telemetry", &["logging_service", "monitoring_service"]),
    ("ip_allocation_policy", &["cluster_ipv4_cidr"]),
    ("ip_allocation_policy.cluster_secondary_range_name", CIDR_BLOCKS),
    ("ip_allocation_policy.services_secondary_range_name", CIDR_BLOCKS),
    ("tpu_config", &["enable_tpu"]),
];

const CIDR_BLOCKS: &[&str] = &[
    "ip_allocation_policy.cluster_ipv4_cidr_block",
    "ip_allocation_policy.services_ipv4_cidr_block",
];

pub fn is_lacking(path: &str) -> bool {
    let (block, name) = path.rsplit_once('.').unwrap_or_default();
    LACKING.contains(&path)
        || NARROWED.iter().any(|(own, kept)| *own == block && !kept.contains(&name))
}

pub fn is_beta(path: &str) -> bool {
    BETA.contains(&path)
}

/// The arguments that a message's block must have, with what the API takes each to be when absent.
pub fn required(message: &Message) -> Vec<(&'static str, Expression)> {
    let off = |name| (name, Expression::bare(false));
    let zero = |name| (name, Expression::bare(0));
    let text = |name, value| (name, Expression::text(value));
    match message.name {
        "container.AdvancedDatapathObservabilityConfig" => {
            vec![off("enable_metrics"), off("enable_relay")]
        }
        "container.AdvancedMachineFeatures" => vec![zero("threads_per_core")],
        "container.ClientCertificateConfig" => vec![off("issue_client_certificate")],
        "container.DatabaseEncryption" => vec![text("state", "DECRYPTED")],
        "container.EphemeralStorageConfig"
        | "container.EphemeralStorageLocalSsdConfig"
        | "container.LocalNvmeSsdBlockConfig" => vec![zero("local_ssd_count")],
        "container.MaintenanceExclusionOptions" => vec![text("scope", "NO_UPGRADES")],
        "container.MeshCertificates" => vec![off("enable_certificates")],
        "container.NodeTaint" => vec![text("value", "")],
        "container.PlacementPolicy" => vec![text("type", "")],
        "container.PodCIDROverprovisionConfig" => vec![off("disabled")],
        "container.TimeOfDay" => vec![zero("hours"), zero("minutes"), zero("seconds")],
        "container.WorkloadALTSConfig" => vec![off("enable_alts")],
        "compute.RouterNatLogConfig" => vec![off("enable"), text("filter", "ALL")],
        "compute.RouterNatSubnetworkToNat" => {
            let all = Expression::List(vec![Expression::text("ALL_IP_RANGES")]);
            vec![("source_ip_ranges_to_nat", all)]
        }
        "compute.SubnetworkLogConfig" => vec![text("metadata", "EXCLUDE_ALL_METADATA")],
        "compute.FirewallLogConfig" => vec![text("metadata", "INCLUDE_ALL_METADATA")],
        // Their switch is optional, or is the block's presence.
        "container.AuthenticatorGroupsConfig"
        | "container.BinaryAuthorization"
        | "container.IPEndpointsConfig"
        | "container.MasterAuthorizedNetworksConfig"
        | "container.NodePoolAutoscaling"
        | "container.SwapConfig" => Vec::new(),
        name if name.starts_with("container.") => ["enabled", "disabled"]
            .into_iter()
            .filter(|it| message.field(it).is_some())
            .map(off)
            .collect(),
        _ => Vec::new(),
    }
}
