//! Rules about what a request may hold, whatever the document would be after it.

use serde_json::Value;

use crate::error::{Result, require};
use crate::gke::context::ChangeContext;
use crate::json::JsonPaths;

pub const SANDBOX_LABEL: &str = "sandbox.gke.io/runtime";

const NODE_LABEL_CHARACTERS: usize = 1024;

/// Judges a `ClusterUpdate` against the cluster as it is.
pub fn cluster_update(cluster: &Value, update: &Value, context: &ChangeContext) -> Result<()> {
    if update.has("desiredDnsConfig") {
        check_dns(cluster, update.at("desiredDnsConfig"))?;
    }
    if cluster.flag("autopilot.enabled") {
        check_autopilot(cluster.at("autoscaling"), update.at("desiredClusterAutoscaling"))?;
    }
    if let Some(pool) = cluster.list("nodePools").first() {
        require!(
            !(update.flag("desiredAddonsConfig.networkPolicyConfig.disabled")
                && context.nodes_await_window
                && cluster.has("maintenancePolicy.window")),
            "Node pool \"{}\" requires recreation.",
            pool.text("name")
        );
    }
    Ok(())
}

fn check_dns(cluster: &Value, desired: &Value) -> Result<()> {
    let current = cluster.at("networkConfig.dnsConfig");
    let both = |test: fn(&Value) -> bool| [current, desired].map(test);
    let [was_wide, is_wide] = both(|dns| dns.text("clusterDnsScope") == "VPC_SCOPE");
    require!(
        was_wide == is_wide || both(|dns| dns.text("clusterDns") == "CLOUD_DNS").contains(&false),
        "Cluster DNS Scope cannot be toggled."
    );
    let domain = "additiveVpcScopeDnsDomain";
    require!(
        !cluster.flag("autopilot.enabled") || current.text(domain) == desired.text(domain),
        "Additive VPC scope cannot be changed on an existing Autopilot cluster."
    );
    Ok(())
}

fn check_autopilot(current: &Value, desired: &Value) -> Result<()> {
    let account = "autoprovisioningNodePoolDefaults.serviceAccount";
    require!(
        !desired.has(account) || desired.at(account) == current.at(account),
        "The service account of an Autopilot cluster's nodes cannot be changed."
    );
    let class = "defaultComputeClassConfig.enabled";
    require!(
        !desired.has("autoprovisioningNodePoolDefaults")
            || desired.flag(class) == current.flag(class),
        "Overriding Autopilot autoscaling settings is not allowed."
    );
    Ok(())
}

/// Judges the node labels and taints that a pool's creation or update names.
pub fn node_marks(labels: &[(&str, &str)], taints: &[Value]) -> Result<()> {
    let mut keys = labels.iter().map(|(key, _)| *key).chain(taints.iter().map(|it| it.text("key")));
    require!(
        keys.all(|key| key != SANDBOX_LABEL),
        "Node labels and taints with key \"{SANDBOX_LABEL}\" are managed by GKE, and must not be specified."
    );
    require!(
        labels.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>()
            <= NODE_LABEL_CHARACTERS,
        "Node labels must not exceed {NODE_LABEL_CHARACTERS} characters in all."
    );
    Ok(())
}
