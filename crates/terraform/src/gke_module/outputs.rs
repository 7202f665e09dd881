//! The module's outputs, as far as its inputs tell them.

use gkeel_spec::{Map, Node};

use super::call::GkeCall;
use crate::builder::When;
use crate::provider::cluster_id;

/// Outputs that repeat an input.
const ECHOED: [(&str, &str); 12] = [
    ("cloudrun_enabled", "cloudrun"),
    ("dns_cache_enabled", "dns_cache"),
    ("gateway_api_channel", "gateway_api_channel"),
    ("horizontal_pod_autoscaling_enabled", "horizontal_pod_autoscaling"),
    ("http_load_balancing_enabled", "http_load_balancing"),
    ("identity_service_enabled", "enable_identity_service"),
    ("istio_enabled", "istio"),
    ("network_policy_enabled", "network_policy"),
    ("pod_security_policy_enabled", "enable_pod_security_policy"),
    ("release_channel", "release_channel"),
    ("secret_manager_addon_enabled", "enable_secret_manager_addon"),
    ("vertical_pod_autoscaling_enabled", "enable_vertical_pod_autoscaling"),
];

const OF_THE_LIVE_CLUSTER: [&str; 18] = [
    "ca_certificate",
    "enable_mesh_certificates",
    "endpoint",
    "endpoint_dns",
    "fleet_membership",
    "instance_group_urls",
    "intranode_visibility_enabled",
    "logging_service",
    "master_authorized_networks_config",
    "master_ipv4_cidr_block",
    "master_version",
    "mesh_certificates_config",
    "monitoring_service",
    "node_pools_names",
    "node_pools_versions",
    "peering_name",
    "tpu_ipv4_cidr_block",
    "zones",
];

pub fn of(call: &GkeCall<'_>, address: &str) -> Node {
    let cluster = &call.cluster;
    let id = cluster_id(cluster);
    let mut outputs = call.fixed(Map::default());
    for name in OF_THE_LIVE_CLUSTER {
        outputs.set(name, call.unknown(format!("{address}.{name}")));
    }
    for (name, input) in ECHOED {
        outputs.set(name, call.get(input).clone());
    }
    for (name, value) in [
        ("cluster_id", id),
        ("identity_namespace", call.workload_pool()),
        ("location", cluster.location.clone()),
        ("min_master_version", call.version.clone()),
        ("name", cluster.name.clone()),
        ("region", call.region.clone()),
        ("service_account", call.node_account.clone()),
        ("type", call.on("regional").pick(call.fixed("regional"), call.fixed("zonal"))),
    ] {
        outputs.set(name, value);
    }
    let range = call.get("master_ipv4_cidr_block");
    if (When::filled(range) & call.on("enable_private_nodes")).holds() {
        outputs.set("master_ipv4_cidr_block", range.clone());
    }
    outputs
}
