//! The module's `google_container_cluster` block.

use gkeel_spec::{Author, Node};

use super::call::GkeCall;
use super::{autoscaling, node_config};
use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::inputs::ModuleVersion;
use crate::value::{blocks, compose, derived, not};

/// Inputs that keep their name as the provider's argument.
const SAME_NAME: &[&str] = &[
    "allow_net_admin",
    "cluster_ipv4_cidr",
    "database_encryption",
    "default_max_pods_per_node",
    "description",
    "disable_l4_lb_firewall_reconciliation",
    "enable_cilium_clusterwide_network_policy",
    "enable_fqdn_network_policy",
    "enable_intranode_visibility",
    "enable_kubernetes_alpha",
    "enable_l4_ilb_subsetting",
    "enable_multi_networking",
    "enable_shielded_nodes",
    "in_transit_encryption_config",
    "remove_default_node_pool",
];

/// Inputs that are passed on unless they are null.
#[rustfmt::skip]
const PASSED: &[(&str, &str)] = &[
    ("additional_ip_ranges_config", "ip_allocation_policy.additional_ip_ranges_config"),
    ("additional_pod_ranges_config", "ip_allocation_policy.additional_ip_ranges_config"),
    ("anonymous_authentication_config_mode", "anonymous_authentication_config.mode"),
    ("authenticator_security_group", "authenticator_groups_config.security_group"),
    ("basic_auth_password", "master_auth.password"),
    ("basic_auth_username", "master_auth.username"),
    ("cluster_resource_labels", "resource_labels"),
    ("config_connector", "addons_config.config_connector_config.enabled"),
    ("disable_default_snat", "default_snat_status.disabled"),
    ("enable_vertical_pod_autoscaling", "vertical_pod_autoscaling.enabled"),
    ("enterprise_config", "enterprise_config.desired_tier"),
    ("filestore_csi_driver", "addons_config.gcp_filestore_csi_driver_config.enabled"),
    ("fleet_project", "fleet.project"),
    ("gateway_api_channel", "gateway_api_config.channel"),
    ("gce_pd_csi_driver", "addons_config.gce_persistent_disk_csi_driver_config.enabled"),
    ("gke_auto_upgrade_config_patch_mode", "gke_auto_upgrade_config.patch_mode"),
    ("gke_backup_agent_config", "addons_config.gke_backup_agent_config.enabled"),
    ("ip_endpoints_enabled", "control_plane_endpoints_config.ip_endpoints_config.enabled"),
    ("ip_range_pods", "ip_allocation_policy.cluster_secondary_range_name"),
    ("ip_range_services", "ip_allocation_policy.services_secondary_range_name"),
    ("issue_client_certificate", "master_auth.client_certificate_config.issue_client_certificate"),
    ("istio_auth", "addons_config.istio_config.auth"),
    ("kalm_config", "addons_config.kalm_config.enabled"),
    ("logging_variant", "node_pool_defaults.node_config_defaults.logging_variant"),
    ("network_tier_config", "ip_allocation_policy.network_tier_config.network_tier"),
    ("parallelstore_csi_driver", "addons_config.parallelstore_csi_driver_config.enabled"),
    ("enable_gcfs", "node_pool_defaults.node_config_defaults.gcfs_config.enabled"),
    ("release_channel", "release_channel.channel"),
    ("security_posture_mode", "security_posture_config.mode"),
    ("security_posture_vulnerability_mode", "security_posture_config.vulnerability_mode"),
    ("stack_type", "ip_allocation_policy.stack_type"),
    ("total_egress_bandwidth_tier", "network_performance_config.total_egress_bandwidth_tier"),
    ("user_managed_keys_config", "user_managed_keys_config"),
];

/// Inputs whose block is left out, and so left to Google, when they are false.
const PASSED_IF_TRUE: &[(&str, &str)] = &[
    ("enable_confidential_nodes", "confidential_nodes.enabled"),
    ("enable_cost_allocation", "cost_management_config.enabled"),
    ("enable_pod_security_policy", "pod_security_policy_config.enabled"),
    ("enable_secret_manager_addon", "secret_manager_config.enabled"),
    ("enable_secret_sync", "secret_sync_config.enabled"),
    ("gcs_fuse_csi_driver", "addons_config.gcs_fuse_csi_driver_config.enabled"),
    ("service_external_ips", "service_external_ips_config.enabled"),
    ("stateful_ha", "addons_config.stateful_ha_config.enabled"),
];

/// Inputs whose block is left out when they are empty.
const PASSED_IF_FILLED: &[(&str, &str)] = &[
    (
        "additional_ip_range_pods",
        "ip_allocation_policy.additional_pod_ranges_config.pod_range_names",
    ),
    ("enable_k8s_beta_apis", "enable_k8s_beta_apis.enabled_apis"),
    ("hpa_profile", "pod_autoscaling.hpa_profile"),
    ("logging_enabled_components", "logging_config.enable_components"),
    ("notification_filter_event_type", "notification_config.pubsub.filter.event_type"),
    ("workload_vulnerability_mode", "protect_config.workload_vulnerability_mode"),
];

/// Add-ons whose input means "enabled", while the provider's argument means "disabled".
const NEGATED: &[(&str, &str)] = &[
    ("horizontal_pod_autoscaling", "addons_config.horizontal_pod_autoscaling.disabled"),
    ("http_load_balancing", "addons_config.http_load_balancing.disabled"),
    ("istio", "addons_config.istio_config.disabled"),
    ("network_policy", "addons_config.network_policy_config.disabled"),
];

pub fn block(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) -> Arguments {
    let mut cluster = call.arguments();
    place(call, &mut cluster, reading);
    pass_inputs(call, &mut cluster);
    add_ons(call, &mut cluster);
    security(call, &mut cluster);
    control_plane_access(call, &mut cluster);
    dns_endpoint(call, &mut cluster);
    maintenance(call, &mut cluster);
    telemetry(call, &mut cluster);
    exports(call, &mut cluster);
    if call.autopilot {
        autoscaling::of_autopilot(call, &mut cluster);
    } else {
        standard(call, &mut cluster);
    }
    cluster
}

fn place(call: &GkeCall<'_>, cluster: &mut Arguments, reading: &mut ReaderState<'_>) {
    cluster.set("name", &call.cluster.name);
    cluster.set("project", &call.cluster.project);
    cluster.set("location", &call.cluster.location);
    cluster.set("node_locations", call.node_locations(reading));
    cluster.set("min_master_version", &call.version);
    let (project, region) = (&call.network_project, &call.region);
    let network = compose([project, call.get("network")], |[project, network]| {
        format!("projects/{project}/global/networks/{network}")
    });
    let subnet = compose([project, region, call.get("subnetwork")], |[project, region, subnet]| {
        format!("projects/{project}/regions/{region}/subnetworks/{subnet}")
    });
    cluster.set("network", network);
    cluster.set("subnetwork", subnet);
    // A release that lacks this input runs on an old provider, which has no deletion protection.
    let has_protection = When::from(call.inputs.has("deletion_protection"));
    cluster.set(
        "deletion_protection",
        has_protection.pick(call.get("deletion_protection"), call.fixed(false)),
    );
    if !call.autopilot || !call.since(25, 0) {
        cluster.set("datapath_provider", call.get("datapath_provider"));
    }
}

fn pass_inputs(call: &GkeCall<'_>, cluster: &mut Arguments) {
    for input in SAME_NAME {
        cluster.set(input, call.get(input));
    }
    for (input, argument) in PASSED {
        cluster.set(argument, call.get(input));
    }
    for (input, argument) in PASSED_IF_TRUE {
        cluster.set(argument, call.on(input).then(call.get(input)));
    }
    for (input, argument) in PASSED_IF_FILLED {
        cluster.set(argument, call.filled(input).then(call.get(input)));
    }
    for (input, argument) in NEGATED {
        cluster.set(argument, not(call.get(input)));
    }
}

fn add_ons(call: &GkeCall<'_>, cluster: &mut Arguments) {
    let cloud_run = call.on("cloudrun").then(not(call.get("cloudrun")));
    cluster.set("addons_config.cloudrun_config.disabled", cloud_run);
    cluster.block(
        "addons_config.lustre_csi_driver_config",
        call.not_null("lustre_csi_driver"),
        |it| {
            it.set("enabled", call.get("lustre_csi_driver"));
            it.set("enable_legacy_lustre_port", call.get("enable_legacy_lustre_port"));
        },
    );
    let ray = |attribute| call.get(&format!("ray_operator_config.{attribute}"));
    cluster.block("addons_config.ray_operator_config", When::on(ray("enabled")), |it| {
        it.set("enabled", ray("enabled"));
        it.set("ray_cluster_logging_config.enabled", ray("logging_enabled"));
        it.set("ray_cluster_monitoring_config.enabled", ray("monitoring_enabled"));
    });
}

fn security(call: &GkeCall<'_>, cluster: &mut Arguments) {
    let authorize = call.get("enable_binary_authorization");
    if call.since(22, 1) {
        let enforce = derived(authorize, "PROJECT_SINGLETON_POLICY_ENFORCE");
        cluster.set("binary_authorization.evaluation_mode", When::on(authorize).then(enforce));
    } else {
        cluster.set("enable_binary_authorization", authorize);
    }
    let identity_service = call.on("enable_identity_service") | call.since(33, 1);
    cluster.set(
        "identity_service_config.enabled",
        identity_service.then(call.get("enable_identity_service")),
    );
    let bindings = call.get("rbac_binding_config");
    let any_set =
        When::of(bindings, |it| it.as_map().into_iter().flatten().any(|(_, flag)| !flag.is_null()));
    cluster.set("rbac_binding_config", any_set.then(bindings));
    // The setting is deprecated and off unless asked for, so the module's default is not sent.
    let audit = call.get("workload_config_audit_mode");
    let asked = When::from(audit.origin.author != Author::ModuleDefault);
    cluster.set("protect_config.workload_config.audit_mode", asked.then(audit));
    let pool = call.workload_pool();
    if !call.autopilot || call.since(32, 0) {
        cluster.set("workload_identity_config.workload_pool", &pool);
    }
    let has_identity =
        call.not_null("identity_namespace") & !When::is(call.get("identity_namespace"), "null");
    if call.inputs.has("enable_mesh_certificates") {
        cluster.set(
            "mesh_certificates.enable_certificates",
            has_identity.then(call.get("enable_mesh_certificates")),
        );
    }
}

fn control_plane_access(call: &GkeCall<'_>, cluster: &mut Arguments) {
    let closed = call.on("enable_private_endpoint");
    let restricted = call.filled("master_authorized_networks")
        | call.not_null("gcp_public_cidrs_access_enabled")
        | (closed.clone() & (call.inputs.version >= ModuleVersion(32, 0, 4)));
    cluster.block("master_authorized_networks_config", restricted, |it| {
        it.set("cidr_blocks", call.get("master_authorized_networks"));
        it.set("gcp_public_cidrs_access_enabled", call.get("gcp_public_cidrs_access_enabled"));
    });
    cluster.block("private_cluster_config", call.on("enable_private_nodes"), |it| {
        for input in
            ["enable_private_nodes", "enable_private_endpoint", "private_endpoint_subnetwork"]
        {
            it.set(input, call.get(input));
        }
        let displaced = call.not_null("private_endpoint_subnetwork") & call.since(33, 1);
        it.set("master_ipv4_cidr_block", (!displaced).then(call.get("master_ipv4_cidr_block")));
        let global = call.on("master_global_access_enabled")
            & (closed | (call.inputs.version < ModuleVersion::HEAD));
        it.set(
            "master_global_access_config.enabled",
            global.then(call.get("master_global_access_enabled")),
        );
    });
}

/// From v35 until v37, deploying by the private endpoint also opened the DNS endpoint.
fn dns_endpoint(call: &GkeCall<'_>, cluster: &mut Arguments) {
    let (allowed, deploys) =
        (call.get("dns_allow_external_traffic"), call.get("deploy_using_private_endpoint"));
    let coupled = call.private && call.since(35, 0) && !call.since(37, 0);
    let implied =
        ((call.on("enable_private_endpoint") & When::on(deploys)) | !call.since(36, 0)) & coupled;
    let tokens = call.get("dns_enable_k8s_tokens_via_dns");
    let wanted = When::not_null(allowed) | When::not_null(tokens) | implied;
    cluster.block("control_plane_endpoints_config.dns_endpoint_config", wanted, |it| {
        it.set("allow_external_traffic", (When::on(deploys) & coupled).pick(deploys, allowed));
        it.set("enable_k8s_tokens_via_dns", tokens);
    });
}

fn maintenance(call: &GkeCall<'_>, cluster: &mut Arguments) {
    let recurring = call.filled("maintenance_recurrence") & call.filled("maintenance_end_time");
    cluster.block("maintenance_policy.recurring_window", recurring.clone(), |it| {
        it.set("start_time", call.get("maintenance_start_time"));
        it.set("end_time", call.get("maintenance_end_time"));
        it.set("recurrence", call.get("maintenance_recurrence"));
    });
    cluster.block("maintenance_policy.daily_maintenance_window", !recurring, |it| {
        it.set("start_time", call.get("maintenance_start_time"));
    });
    let exclusion = |given: &Node| {
        let mut block = Arguments::new(&given.origin);
        for (attribute, argument) in [
            ("name", "exclusion_name"),
            ("start_time", "start_time"),
            ("end_time", "end_time"),
            ("exclusion_scope", "exclusion_options.scope"),
        ] {
            given.at(attribute).into_iter().for_each(|value| block.set(argument, value));
        }
        block.0
    };
    // The root and private modules took this input for some releases before they used it.
    if call.beta || call.since(21, 2) {
        let given = call.get("maintenance_exclusions");
        let exclusions: Vec<_> = blocks(given).iter().map(exclusion).collect();
        cluster.set("maintenance_policy.maintenance_exclusion", derived(given, exclusions));
    }
}

fn telemetry(call: &GkeCall<'_>, cluster: &mut Arguments) {
    let (components, prometheus) = (
        call.get("monitoring_enabled_components"),
        call.get("monitoring_enable_managed_prometheus"),
    );
    let uses_prometheus =
        if call.since(35, 0) { When::not_null(prometheus) } else { When::on(prometheus) };
    let monitored = When::filled(components) | uses_prometheus;
    let configured = monitored.clone() | call.filled("logging_enabled_components");
    let by_type = call.not_null("cluster_telemetry_type") & !call.autopilot;
    cluster.set("cluster_telemetry.type", by_type.then(call.get("cluster_telemetry_type")));

    let by_service =
        !(by_type.clone() | (configured.clone() & call.since(21, 0) & !call.autopilot));
    if !call.autopilot || !call.since(25, 0) {
        for input in ["logging_service", "monitoring_service"] {
            cluster.set(input, by_service.then(call.get(input)));
        }
    }
    let always_whole = call.since(29, 0) && !call.autopilot;
    cluster.block(
        "monitoring_config",
        if always_whole { configured | by_type } else { monitored },
        |it| {
            it.set(
                "enable_components",
                (When::filled(components) | call.since(25, 0)).then(components),
            );
            let enabled = When::on(prometheus);
            it.set(
                "managed_prometheus.enabled",
                (enabled.clone() | always_whole).then(enabled.to_node(prometheus)),
            );
            let scope = enabled.then(call.get("monitoring_auto_monitoring_config_scope"));
            it.set("managed_prometheus.auto_monitoring_config.scope", scope);
            for (input, argument) in [
                ("monitoring_enable_observability_metrics", "enable_metrics"),
                ("monitoring_enable_observability_relay", "enable_relay"),
                ("monitoring_observability_metrics_relay_mode", "relay_mode"),
            ] {
                it.set(
                    &format!("advanced_datapath_observability_config.{argument}"),
                    call.get(input),
                );
            }
        },
    );
}

fn exports(call: &GkeCall<'_>, cluster: &mut Arguments) {
    cluster.block(
        "resource_usage_export_config",
        call.filled("resource_usage_export_dataset_id"),
        |it| {
            it.set("bigquery_destination.dataset_id", call.get("resource_usage_export_dataset_id"));
            it.set("enable_network_egress_metering", call.get("enable_network_egress_export"));
            it.set(
                "enable_resource_consumption_metering",
                call.get("enable_resource_consumption_export"),
            );
        },
    );
    if call.inputs.has("notification_config_topic") {
        let topic = call.get("notification_config_topic");
        cluster.set("notification_config.pubsub.enabled", When::filled(topic).to_node(topic));
        cluster.set("notification_config.pubsub.topic", topic);
    }
}

/// The arguments that only a Standard cluster gets. Autopilot modules ignore these inputs.
fn standard(call: &GkeCall<'_>, cluster: &mut Arguments) {
    cluster.set("enable_tpu", call.get("enable_tpu"));
    cluster.set("addons_config.dns_cache_config.enabled", call.get("dns_cache"));
    cluster.set("network_policy.enabled", call.get("network_policy"));
    cluster.set("network_policy.provider", call.get("network_policy_provider"));
    let port = "node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled";
    cluster.set(port, call.get("insecure_kubelet_readonly_port_enabled"));
    let differs = |input, default| call.not_null(input) & !When::is(call.get(input), default);
    let own_dns = match call.since(36, 0) {
        false => When::is(call.get("cluster_dns_provider"), "CLOUD_DNS"),
        true => {
            differs("cluster_dns_provider", "PROVIDER_UNSPECIFIED")
                | differs("cluster_dns_scope", "DNS_SCOPE_UNSPECIFIED")
                | call.filled("cluster_dns_domain")
        }
    };
    cluster.block("dns_config", own_dns, |it| {
        it.set("cluster_dns", call.get("cluster_dns_provider"));
        for input in ["cluster_dns_scope", "cluster_dns_domain", "additive_vpc_scope_dns_domain"] {
            it.set(input, call.get(input));
        }
    });
    autoscaling::of_standard(call, cluster);
    cluster.set("node_pool", node_config::default_pool(call));
}
