//! Live values under a configuration, so that rules see a resource as a change will leave it.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_gke::PoolView;
use gkeel_gke::machine::Hardware;
use gkeel_plan::json::{at, is_zero, items};
use gkeel_spec::{
    Author, ClusterRef, FieldPath, Id, Kind, Map, Node, Origin, Resource, Spec, Value,
};
use serde_json::{Value as Json, json};

use crate::subnet::SECONDARY;

/// The fields that rules weigh against one another. A reply also repeats many settings in an older
/// or newer form, so it is never taken whole. The first path of an entry is taken from what is live,
/// unless the file has any of the entry's paths.
const OF_CLUSTER: &[&[&str]] = &[
    &["addonsConfig.cloudRunConfig.disabled"],
    &["addonsConfig.configConnectorConfig.enabled"],
    &["addonsConfig.gcsFuseCsiDriverConfig.enabled"],
    &["addonsConfig.httpLoadBalancing.disabled"],
    &["addonsConfig.rayOperatorConfig.enabled"],
    &["autopilot.enabled"],
    &["autoscaling.defaultComputeClassConfig.enabled"],
    &[PROVISIONING],
    &[LIMITS],
    &["binaryAuthorization.evaluationMode", "binaryAuthorization.enabled"],
    &["confidentialNodes.enabled"],
    &["confidentialNodes.confidentialInstanceType"],
    &[
        "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.enabled",
        "masterAuthorizedNetworksConfig.enabled",
    ],
    &[
        "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint",
        "privateClusterConfig.enablePrivateEndpoint",
    ],
    &["controlPlaneEndpointsConfig.ipEndpointsConfig.enabled"],
    &["databaseEncryption.keyName"],
    &["enableKubernetesAlpha"],
    &["ipAllocationPolicy.useRoutes", "ipAllocationPolicy.useIpAliases"],
    &["meshCertificates.enableCertificates"],
    &["networkConfig.datapathProvider"],
    &["networkConfig.defaultEnablePrivateNodes", "privateClusterConfig.enablePrivateNodes"],
    &["networkConfig.dnsConfig.clusterDns"],
    &["networkConfig.dnsConfig.clusterDnsDomain"],
    &["networkConfig.enableL4ilbSubsetting"],
    &["networkConfig.enableMultiNetworking"],
    &["networkConfig.gatewayApiConfig.channel"],
    &["networkPolicy.enabled"],
    &["notificationConfig.pubsub.topic"],
    &[CHANNEL],
    &["resourceUsageExportConfig.bigqueryDestination.datasetId"],
    &["secretManagerConfig.enabled"],
    &["secretSyncConfig.enabled"],
    &["workloadIdentityConfig.workloadPool", "workloadIdentityConfig.identityNamespace"],
];
const OF_POOL: &[&[&str]] = &[
    &["autoscaling.enabled"],
    &["autoscaling.minNodeCount", "autoscaling.totalMinNodeCount", "autoscaling.totalMaxNodeCount"],
    &["autoscaling.maxNodeCount", "autoscaling.totalMinNodeCount", "autoscaling.totalMaxNodeCount"],
    &["autoscaling.totalMinNodeCount", "autoscaling.minNodeCount", "autoscaling.maxNodeCount"],
    &["autoscaling.totalMaxNodeCount", "autoscaling.minNodeCount", "autoscaling.maxNodeCount"],
    &["config.accelerators"],
    &["config.advancedMachineFeatures.enableNestedVirtualization"],
    &["config.advancedMachineFeatures.threadsPerCore"],
    &["config.bootDiskKmsKey"],
    &["config.confidentialNodes.enabled"],
    &["config.confidentialNodes.confidentialInstanceType"],
    &["config.diskType", "config.bootDisk.diskType"],
    &["config.ephemeralStorageLocalSsdConfig.localSsdCount", "config.ephemeralStorageConfig"],
    &["config.fastSocket.enabled"],
    &["config.flexStart"],
    &["config.gvnic.enabled"],
    &["config.imageType"],
    &["config.kubeletConfig.imageGcHighThresholdPercent"],
    &["config.kubeletConfig.imageGcLowThresholdPercent"],
    &["config.linuxNodeConfig.hugepages"],
    &["config.localNvmeSsdBlockConfig.localSsdCount"],
    &["config.localSsdCount"],
    &["config.machineType"],
    &["config.minCpuPlatform"],
    &["config.preemptible"],
    &["config.reservationAffinity"],
    &["config.sandboxConfig"],
    &["config.spot"],
    &["management.autoUpgrade"],
    &["networkConfig.networkPerformanceConfig.totalEgressBandwidthTier"],
    &["placementPolicy.type"],
    &["queuedProvisioning.enabled"],
    &["upgradeSettings.maxSurge", "upgradeSettings.strategy"],
    &["upgradeSettings.maxUnavailable", "upgradeSettings.strategy"],
];
const PROVISIONING: &str = "autoscaling.enableNodeAutoprovisioning";
const LIMITS: &str = "autoscaling.resourceLimits";
const CHANNEL: &str = "releaseChannel.channel";

/// `spec`, with what it leaves out filled in from `after`, which holds each changing cluster, pool and subnet
/// as the plan leaves it. A cluster that is only there is added, for its declared pools to see.
pub fn with_live_values(spec: &Spec, after: &BTreeMap<Id, Json>) -> Spec {
    let mut spec = spec.clone();
    let mut known: BTreeSet<_> = spec.of_kind(Kind::Cluster).map(Resource::shown_id).collect();
    let parents = spec.of_kind(Kind::NodePool).filter_map(|pool| pool.cluster.clone());
    let undeclared: Vec<_> = parents
        .filter(|it| {
            it.id().is_some_and(|it| after.contains_key(&it.id()) && known.insert(it.id()))
        })
        .collect();
    for ClusterRef { project, location, name } in undeclared {
        let body = Node::new(Map::default(), live_origin());
        spec.resources.push(Resource::new(Kind::Cluster, project, location, name, body));
    }
    for resource in &mut spec.resources {
        match after.get(&resource.shown_id()) {
            Some(live) if resource.kind == Kind::Subnetwork => add_ranges(resource, live),
            Some(live) => fill(resource, live),
            None => {}
        }
    }
    spec
}

fn live_origin() -> Origin {
    Origin { author: Author::Live, ..Origin::default() }
}

/// A subnet keeps the secondary ranges that others gave it.
fn add_ranges(subnet: &mut Resource, live: &Json) {
    if subnet.body.at(SECONDARY).is_none() {
        subnet.body.set(SECONDARY, Node::new(Vec::new(), live_origin()));
    }
    if let Some(Value::List(ranges)) = subnet.body.at_mut(SECONDARY).map(|list| &mut list.value) {
        for name in items(&live[SECONDARY]).iter().filter_map(|range| range["rangeName"].as_str()) {
            if ranges.iter().all(|own| own.get("rangeName").and_then(Node::as_str) != Some(name)) {
                ranges.push(Node::from_json(&json!({"rangeName": name}), &live_origin()));
            }
        }
    }
}

fn fill(resource: &mut Resource, live: &Json) {
    let entries = if resource.kind == Kind::Cluster { OF_CLUSTER } else { OF_POOL };
    for paths in entries {
        let Some(path) = paths.first().copied().filter(|path| is_a_choice(path, live)) else {
            continue;
        };
        // An ignored field keeps its live value, whatever the file says.
        let is_ignored =
            resource.options.ignore.iter().any(|it| FieldPath::from(path).starts_with(it));
        let value = match at(live, path) {
            Json::Null if path == CHANNEL => &"UNSPECIFIED".into(),
            value => value,
        };
        if !value.is_null() && (is_ignored || paths.iter().all(|it| resource.body.at(it).is_none()))
        {
            resource.body.set(path, Node::from_json(value, &live_origin()));
        }
    }
}

/// Whether a live value is someone's choice, and not what Google reports along with another.
fn is_a_choice(path: &str, live: &Json) -> bool {
    let machine = PoolView(live).machine_type();
    match path {
        LIMITS => !is_zero(at(live, PROVISIONING)) && is_zero(at(live, "autopilot.enabled")),
        "config.accelerators" => !Hardware::Gpus.comes_with(machine),
        _ if path.ends_with("localSsdCount") => !Hardware::LocalSsds.comes_with(machine),
        _ => true,
    }
}
