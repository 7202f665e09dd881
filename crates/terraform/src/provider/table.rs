//! The provider's arguments that are not simply their API field in snake case.
//!
//! Reading goes from argument to field, and export the other way. Where two arguments share a
//! field, the first is today's name.

pub use gkeel_kinds::terraform::{ArgumentRow, Form};
use gkeel_kinds::{Kind, rows};
use gkeel_schema::{Field, Message};

/// The cluster's arguments that describe its default pool, and what a pool calls each.
pub(super) const OF_DEFAULT_POOL: [(&str, &str); 3] = [
    ("initial_node_count", "initial_node_count"),
    ("node_config", "node_config"),
    ("node_version", "version"),
];

/// Arguments that every resource may have, and that are not part of its body.
pub const COMMON: &[&str] = &["project", "timeouts", "deletion_policy"];

const CLUSTER: &[ArgumentRow] = rows! {
    location, region, zone, deletion_protection, networking_mode, skip_node_pool_refresh,
    node_pool, node_config, node_version, initial_node_count, remove_default_node_pool,
    ignore_node_count_changes, desired_emulated_version, enable_binary_authorization,
    node_locations => "locations",
    additional_zones => "locations",
    min_master_version => "initialClusterVersion",
    cluster_autoscaling => "autoscaling",
    default_max_pods_per_node => "defaultMaxPodsConstraint.maxPodsPerNode",
    enable_legacy_abac => "legacyAbac.enabled",
    enable_shielded_nodes => "shieldedNodes.enabled",
    enable_autopilot => "autopilot.enabled",
    allow_net_admin => "autopilot.workloadPolicyConfig.allowNetAdmin",
    autopilot_cluster_policy_config => "autopilot.clusterPolicyConfig",
    autopilot_privileged_admission
        => "autopilot.privilegedAdmissionConfig.allowlistPaths" as MayBeEmpty,
    master_authorized_networks_config
        => "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig"
        as Switch("enabled"),
    authenticator_groups_config => "authenticatorGroupsConfig" as Switch("enabled"),
    datapath_provider => "networkConfig.datapathProvider",
    dataplane_optimization_mode => "networkConfig.dataplaneV2Config.scalabilityMode",
    default_snat_status => "networkConfig.defaultSnatStatus",
    disable_l4_lb_firewall_reconciliation => "networkConfig.disableL4LbFirewallReconciliation",
    dns_config => "networkConfig.dnsConfig",
    enable_cilium_clusterwide_network_policy
        => "networkConfig.enableCiliumClusterwideNetworkPolicy",
    enable_fqdn_network_policy => "networkConfig.enableFqdnNetworkPolicy",
    enable_intranode_visibility => "networkConfig.enableIntraNodeVisibility",
    enable_l4_ilb_subsetting => "networkConfig.enableL4ilbSubsetting",
    enable_multi_networking => "networkConfig.enableMultiNetworking",
    gateway_api_config => "networkConfig.gatewayApiConfig",
    in_transit_encryption_config => "networkConfig.inTransitEncryptionConfig",
    network_performance_config => "networkConfig.networkPerformanceConfig",
    private_ipv6_google_access => "networkConfig.privateIpv6GoogleAccess",
    service_external_ips_config => "networkConfig.serviceExternalIpsConfig",
};

const NODE_POOL: &[ArgumentRow] = rows! {
    cluster, location, region, zone, name_prefix, ignore_node_count_changes,
    initial_node_count => "initialNodeCount",
    node_count => "initialNodeCount",
    node_config => "config",
    node_locations => "locations",
    max_pods_per_node => "maxPodsConstraint.maxPodsPerNode",
    autoscaling => "autoscaling" as Switch("enabled"),
};

/// The exceptions among the arguments of the block that stands for `message`.
pub fn rows(message: &Message) -> &'static [ArgumentRow] {
    match message.name {
        "container.Cluster" => CLUSTER,
        "container.NodePool" => NODE_POOL,
        "container.AcceleratorConfig" => rows! {
            count => "acceleratorCount",
            type => "acceleratorType",
        },
        "container.AdditionalPodNetworkConfig" => rows! {
            max_pods_per_node => "maxPodsPerNode.maxPodsPerNode",
        },
        "container.AddonsConfig" => rows! { cloudrun_config => "cloudRunConfig", },
        "container.AutoprovisioningNodePoolDefaults" => rows! { disk_size => "diskSizeGb", },
        "container.ClusterAutoscaling" => rows! {
            enabled => "enableNodeAutoprovisioning",
            auto_provisioning_defaults => "autoprovisioningNodePoolDefaults",
            auto_provisioning_locations => "autoprovisioningLocations",
            default_compute_class_enabled => "defaultComputeClassConfig.enabled",
        },
        "container.DNSEndpointConfig" => rows! { endpoint, },
        "container.HugepagesConfig" => rows! {
            hugepage_size_1g => "hugepageSize1g",
            hugepage_size_2m => "hugepageSize2m",
        },
        "container.IPAllocationPolicy" => rows! {
            additional_ip_ranges_config => "additionalIpRangesConfigs",
        },
        "container.LinuxNodeConfig" => rows! { hugepages_config => "hugepages", },
        "container.LoggingConfig" => rows! {
            enable_components => "componentConfig.enableComponents" as MayBeEmpty,
        },
        "container.MaintenancePolicy" => rows! {
            daily_maintenance_window => "window.dailyMaintenanceWindow",
            recurring_window => "window.recurringWindow",
            recurring_maintenance_window => "window.recurringMaintenanceWindow",
            maintenance_exclusion => "window.maintenanceExclusions" as KeyedBy("exclusion_name"),
        },
        "container.MonitoringConfig" => rows! {
            enable_components => "componentConfig.enableComponents" as MayBeEmpty,
            managed_prometheus => "managedPrometheusConfig",
        },
        "container.NodeConfig" => rows! {
            guest_accelerator => "accelerators",
            gpudirect_strategy => "gpuDirectConfig.gpuDirectStrategy",
            logging_variant => "loggingConfig.variantConfig.variant",
            oauth_scopes => "oauthScopes" as Scopes,
            resource_manager_tags => "resourceManagerTags.tags",
            taint => "taints",
        },
        "container.NodeConfigDefaults" => rows! {
            insecure_kubelet_readonly_port_enabled
                => "nodeKubeletConfig.insecureKubeletReadonlyPortEnabled" as Word,
            logging_variant => "loggingConfig.variantConfig.variant",
        },
        "container.NodeKubeletConfig" => rows! {
            insecure_kubelet_readonly_port_enabled => "insecureKubeletReadonlyPortEnabled" as Word,
        },
        "container.NodePoolAutoConfig" => rows! {
            resource_manager_tags => "resourceManagerTags.tags",
        },
        "container.PodCIDROverprovisionConfig" => rows! { disabled => "disable", },
        "container.PrivateClusterConfig" => rows! {
            enable_private_nodes => "/networkConfig.defaultEnablePrivateNodes",
            enable_private_endpoint
                => "/controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint" as Negated,
            master_global_access_config
                => "/controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess"
                as Inside("enabled"),
            private_endpoint_subnetwork
                => "/controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork",
        },
        "container.RecurringMaintenanceWindow" => rows! {
            window_duration => "windowDuration" as Hours,
        },
        "container.RecurringTimeWindow" => rows! {
            start_time => "window.startTime",
            end_time => "window.endTime",
        },
        "container.ResourceUsageExportConfig" => rows! {
            enable_resource_consumption_metering => "consumptionMeteringConfig.enabled",
        },
        "container.SoleTenantConfig" => rows! { node_affinity => "nodeAffinities", },
        "container.TimeWindow" => rows! {
            exclusion_name,
            exclusion_options => "maintenanceExclusionOptions",
        },
        "container.WindowsNodeConfig" => rows! { osversion => "osVersion", },
        "container.WorkloadIdentityConfig" => rows! {
            workload_pool => "workloadPool",
            identity_namespace => "workloadPool",
        },
        name => (Kind::all().filter_map(|kind| kind.declaration().terraform.as_ref()))
            .find_map(|terraform| terraform.arguments.iter().find(|(own, _)| *own == name))
            .map_or(&[], |(_, rows)| rows),
    }
}

/// The field of an argument that has no row.
pub fn derived_field(message: &'static Message, argument: &str) -> Option<&'static Field> {
    let field = message.field(&camel_case(argument))?;
    let plain = !argument.contains(|c: char| c.is_ascii_uppercase());
    (plain && is_derived(message, field)).then_some(field)
}

/// Whether a field's argument is just its name in snake case.
pub fn is_derived(message: &Message, field: &Field) -> bool {
    !field.read_only && !is_split(message, field.name)
}

/// Whether a field has no block, because its own fields are arguments of `message`'s block.
fn is_split(message: &Message, field: &str) -> bool {
    let reaches_into = |row: &ArgumentRow| {
        row.field.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    field != "controlPlaneEndpointsConfig" && rows(message).iter().any(reaches_into)
}

/// Every argument of the block that stands for `message`.
pub fn arguments(message: &'static Message) -> Vec<String> {
    let derived = message.fields().iter().filter(|field| is_derived(message, field));
    let listed = rows(message).iter().map(|row| row.argument.to_owned());
    listed.chain(derived.map(|field| snake_case(field.name))).collect()
}

fn camel_case(argument: &str) -> String {
    let mut name = String::with_capacity(argument.len());
    for (index, word) in argument.split('_').enumerate() {
        let mut letters = word.chars();
        name.extend(letters.next().map(|c| if index == 0 { c } else { c.to_ascii_uppercase() }));
        name.push_str(letters.as_str());
    }
    name
}

pub fn snake_case(field: &str) -> String {
    let mut name = String::with_capacity(field.len() + 4);
    for letter in field.chars() {
        if letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
