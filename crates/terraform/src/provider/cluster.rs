//! `google_container_cluster`: the cluster, and the pools that its block declares.

use gkeel_diag::{Diagnostic, rule};
use gkeel_gke::defaults;
use gkeel_kinds::implied;
use gkeel_kinds::terraform::Absent::Zero;
use gkeel_kinds::terraform::{ImpliedFields, OFF, OFF_ONCE, ON, ON_ONCE, int, text};
use gkeel_spec::{
    Dialect, Gap, Kind, Map, Node, Pattern, PoolList, Query, Resource, Value, is_zone,
};

use super::table::OF_DEFAULT_POOL;
use super::{ResourceBlock, conflicts, implied, lifecycle, links, pool, translate};
use crate::ReaderState;
use crate::builder::When;
use crate::value::{blocks, derived, each_item, not, supplied, to_bool};

const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";

const EVERY_CLUSTER: ImpliedFields = implied! {
    "controlPlaneEndpointsConfig.dnsEndpointConfig." {
        "allowExternalTraffic": OFF, "enableK8sCertsViaDns": OFF, "enableK8sTokensViaDns": OFF,
    }
    "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig." { "cidrBlocks": Zero }
    "autoscaling.autoprovisioningNodePoolDefaults." {
        "serviceAccount": text("default"), "minCpuPlatform": text("automatic"),
    }
    "autoscaling.autoprovisioningNodePoolDefaults.shieldedInstanceConfig." {
        "enableIntegrityMonitoring": ON, "enableSecureBoot": Zero,
    }
    "autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings.blueGreenSettings.standardRolloutPolicy." {
        "batchSoakDuration": text("0s"),
    }
    "ipAllocationPolicy." { "stackType": text("IPV4") }
    "maintenancePolicy." { "window.maintenanceExclusions": Zero }
    "nodePoolAutoConfig." { "networkTags.tags": Zero, "resourceManagerTags.tags": Zero }
    "nodePoolAutoConfig.nodeKubeletConfig." { "insecureKubeletReadonlyPortEnabled": OFF_ONCE }
    "nodePoolDefaults.nodeConfigDefaults." {
        "nodeKubeletConfig.insecureKubeletReadonlyPortEnabled": OFF_ONCE,
    }
    "notificationConfig.pubsub." { "topic": Zero, "filter.eventType": Zero }
    "rbacBindingConfig." {
        "enableInsecureBindingSystemAuthenticated": OFF,
        "enableInsecureBindingSystemUnauthenticated": OFF,
    }
    "resourceUsageExportConfig." {
        "enableNetworkEgressMetering": OFF, "consumptionMeteringConfig.enabled": ON,
    }
    "workloadIdentityConfig." { "workloadPool": Zero }
    "" {
        "autopilot.enabled": OFF,
        "legacyAbac.enabled": OFF,
        "shieldedNodes.enabled": ON,
        "network": text("default"),
        "controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic": OFF_ONCE,
        "controlPlaneEndpointsConfig.dnsEndpointConfig.enableK8sCertsViaDns": OFF_ONCE,
        "controlPlaneEndpointsConfig.dnsEndpointConfig.enableK8sTokensViaDns": OFF_ONCE,
        "controlPlaneEndpointsConfig.ipEndpointsConfig.enabled": ON_ONCE,
        "description": Zero,
        "enableKubernetesAlpha": Zero,
        "maintenancePolicy.window.dailyMaintenanceWindow": Zero,
        "maintenancePolicy.window.recurringMaintenanceWindow": Zero,
        "maintenancePolicy.window.recurringWindow": Zero,
        "networkConfig.disableL4LbFirewallReconciliation": Zero,
        "networkConfig.enableCiliumClusterwideNetworkPolicy": Zero,
        "networkConfig.enableFqdnNetworkPolicy": Zero,
        "networkConfig.networkPerformanceConfig.totalEgressBandwidthTier": Zero,
        "resourceUsageExportConfig": Zero,
        "secretManagerConfig.enabled": Zero,
        "secretSyncConfig.enabled": Zero,
    }
};

const STANDARD: ImpliedFields = implied! {
    "autoscaling.autoprovisioningNodePoolDefaults." {
        "diskSizeGb": int(100), "diskType": text("pd-standard"), "imageType": text("COS_CONTAINERD"),
    }
    "autoscaling." {
        "autoscalingProfile": text("BALANCED"), "defaultComputeClassConfig.enabled": Zero,
    }
    "" {
        "autoscaling.enableNodeAutoprovisioning": OFF_ONCE,
        "networkConfig.enableMultiNetworking": Zero,
        "networkPolicy.enabled": Zero,
        "podSecurityPolicyConfig.enabled": Zero,
    }
};

const AUTOPILOT: ImpliedFields = implied! {
    "" {
        "networkConfig.enableIntraNodeVisibility": ON_ONCE,
        "autopilot.workloadPolicyConfig.allowNetAdmin": Zero,
    }
};

const DNS: &str = "networkConfig.dnsConfig";

/// The provider ignores these settings on an Autopilot cluster.
const CHOSEN_BY_AUTOPILOT: [&str; 8] = [
    "autoscaling.autoprovisioningNodePoolDefaults.diskSizeGb",
    "autoscaling.autoprovisioningNodePoolDefaults.diskType",
    "autoscaling.autoprovisioningNodePoolDefaults.imageType",
    "autoscaling.autoscalingProfile",
    "autoscaling.resourceLimits",
    "networkConfig.dnsConfig.clusterDns",
    "networkConfig.dnsConfig.clusterDnsDomain",
    "networkConfig.dnsConfig.clusterDnsScope",
];

const NO_BINARY_AUTHORIZATION: ImpliedFields =
    implied! { "binaryAuthorization." { "enabled": OFF } };

const PRIVATE: ImpliedFields = implied! {
    "" {
        "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint": ON,
        "networkConfig.defaultEnablePrivateNodes": Zero,
    }
};

const ROUTES: ImpliedFields =
    implied! { "ipAllocationPolicy." { "useIpAliases": OFF, "useRoutes": ON } };

const ENDPOINTS: ImpliedFields = implied! {
    "controlPlaneEndpointsConfig.ipEndpointsConfig." {
        "enablePublicEndpoint": ON_ONCE, "globalAccess": OFF_ONCE,
    }
};

pub fn read(block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) -> Vec<Resource> {
    let name = block.required("name", reading);
    conflicts::OF_CLUSTER.report(block, reading);
    conflicts::report_lone(block, reading);
    let mut body = translate::body(Kind::Cluster, block.resource_type, block.arguments, reading);
    block.add_default_labels(&mut body, "resourceLabels");
    let (project, location) = (block.project(reading), block.location(reading));
    let mut cluster = Resource::new(Kind::Cluster, project, location, name, body);
    cluster.options.shares_labels = true;
    conflicts::report_node_version(block, &cluster, reading);
    let autopilot = cluster.body.at("autopilot.enabled").map_or(Some(false), Node::as_bool);

    allocate_addresses(&mut cluster, block);
    if let Some(autopilot) = autopilot {
        implied::apply(&mut cluster, if autopilot { AUTOPILOT } else { STANDARD });
    }
    implied::apply(&mut cluster, EVERY_CLUSTER);
    expose_control_plane(&mut cluster);
    authorize_binaries(&mut cluster, block);
    admit_privileged_workloads(&mut cluster, block, reading);
    mention_default_monitoring(&cluster, block, reading);
    write_links(&mut cluster);
    add_own_zone(&mut cluster, reading);
    drop_what_is_not_sent(&mut cluster.body);
    if let Some(password) = cluster.body.at_mut("masterAuth.password") {
        password.origin.secret = true;
    }
    lifecycle::ignore(&mut cluster, block.lifecycle.paths());
    if let Some(version) = block.get("desired_emulated_version") {
        let message = "gkeel cannot honour `desired_emulated_version`: it has no two-step upgrade";
        let unsupported = Diagnostic::error(rule::UNSUPPORTED_INPUT, message);
        reading.report(unsupported.at(version.origin.anchor()));
    }

    if let Some(config) = block.get("node_config").filter(|_| autopilot == Some(true)) {
        let message = "`node_config` is not honoured while `enable_autopilot` is true";
        let help = "remove it; the nodes' account goes in `cluster_autoscaling.auto_provisioning_defaults`";
        let ignored = Diagnostic::warning(rule::AUTOPILOT_NODE_SETTINGS, message).help(help);
        reading.report(ignored.at(blocks(config).first().and_then(|block| block.origin.anchor())));
    }

    let pools = match autopilot {
        Some(false) => pools(&mut cluster, block, reading),
        Some(true) => inline_pools(&cluster, block, reading),
        None => {
            doubt_default_pool(&cluster, "enable_autopilot", reading);
            inline_pools(&cluster, block, reading)
        }
    };
    std::iter::once(cluster).chain(pools).collect()
}

/// The pools of a Standard cluster's block, without a default pool that Terraform removes.
fn pools(
    cluster: &mut Resource,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) -> Vec<Resource> {
    let mut pools = match block.get("node_pool") {
        Some(_) => inline_pools(cluster, block, reading),
        None => vec![default_pool(cluster, block, reading)],
    };
    let removed = block.get("remove_default_node_pool").map_or(Some(false), to_bool);
    if removed.is_none() {
        doubt_default_pool(cluster, "remove_default_node_pool", reading);
    }
    if removed != Some(true) && block.lifecycle.ignores_whole("node_pool") {
        // Terraform would keep a pool that left this block, and nothing says which pools did.
        let resources =
            Pattern { cluster: cluster.as_cluster_ref().id(), ..Pattern::of_kind(Kind::NodePool) };
        let reason = "the cluster's `ignore_changes` covers `node_pool`".to_owned();
        reading.gaps.push(Gap { resources, reason });
    }
    cluster.options.pools = PoolList::Listed;
    let is_removed = |pool: &mut Resource| {
        removed != Some(false) && pool.name.as_str() == Some(defaults::POOL_NAME)
    };
    let is_configured = block.get("node_config").or(block.get("node_pool")).is_some();
    let throwaway = pools.extract_if(.., is_removed).last().filter(|_| is_configured);
    cluster.options.throwaway_config = throwaway.and_then(public_config);
    pools
}

/// A pool's node config without the settings that hold a secret, since saved plans store it.
fn public_config(mut pool: Resource) -> Option<serde_json::Value> {
    let mut config = pool.body.remove("config").filter(|config| !config.origin.secret)?;
    config.as_map_mut()?.retain(|_, setting| !setting.any(&|node| node.origin.secret));
    Some(config.to_json())
}

fn doubt_default_pool(cluster: &Resource, unknown_argument: &str, reading: &mut ReaderState<'_>) {
    let resources = Pattern {
        kind: Some(Kind::NodePool),
        cluster: cluster.as_cluster_ref().id(),
        name: Some(defaults::POOL_NAME.to_owned()),
    };
    let reason = format!("the cluster's `{unknown_argument}` is not known");
    reading.gaps.push(Gap { resources, reason });
}

fn inline_pools(
    cluster: &Resource,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) -> Vec<Resource> {
    let declared = block.get("node_pool").map(blocks).unwrap_or_default();
    let read = |(index, arguments)| {
        let lifecycle = block.lifecycle.of_inline_pool(index);
        let inline =
            ResourceBlock { resource_type: "node_pool", arguments, lifecycle, ..block.clone() };
        pool::inside(cluster.as_cluster_ref(), &inline, reading)
    };
    declared.iter().enumerate().map(read).collect()
}

fn default_pool(
    cluster: &Resource,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) -> Resource {
    let mut arguments = derived(block.arguments, Map::default());
    arguments.set("name", supplied(&cluster.origin, defaults::POOL_NAME));
    for (own, of_pool) in OF_DEFAULT_POOL {
        if let Some(mut given) = block.get(own).cloned() {
            given.origin.spelling.get_or_insert_with(|| own.into());
            arguments.set(of_pool, given);
        }
    }
    let lifecycle = block.lifecycle.of_default_pool();
    let pool = ResourceBlock { arguments: &arguments, lifecycle, ..block.clone() };
    let mut pool = pool::inside(cluster.as_cluster_ref(), &pool, reading);
    // The cluster's block cannot say anything about the rest of the pool.
    pool.options.zero_when_absent.retain(|field| field.starts_with("config."));
    if block.get("node_config").is_none() {
        pool.options.ignore.push("config".into());
    }
    pool
}

fn allocate_addresses(cluster: &mut Resource, block: &ResourceBlock<'_>) {
    let mode = block.get("networking_mode");
    let has_policy = cluster.body.get("ipAllocationPolicy").is_some();
    let routes = match mode {
        Some(mode) if mode.is_unknown() => {
            return cluster.body.set("ipAllocationPolicy.useIpAliases", mode.clone());
        }
        Some(mode) => mode.as_str() == Some("ROUTES"),
        None => !has_policy && cluster.body.get("clusterIpv4Cidr").is_some(),
    };
    let place = supplied(&mode.unwrap_or(block.arguments).origin, !routes);
    if routes || has_policy {
        cluster.body.set("ipAllocationPolicy.useIpAliases", place);
    }
    if routes {
        implied::apply(cluster, ROUTES);
    }
    if routes && !has_policy {
        cluster.options.ignore.push("ipAllocationPolicy".into());
    }
}

fn expose_control_plane(cluster: &mut Resource) {
    if let Some(private) = cluster.body.get("privateClusterConfig") {
        let has_range = private.at("masterIpv4CidrBlock").is_some();
        implied::apply(cluster, PRIVATE);
        let private_nodes = cluster.body.at("networkConfig.defaultEnablePrivateNodes").cloned();
        match private_nodes {
            _ if !has_range => drop(cluster.body.remove("privateClusterConfig")),
            // The old twin of the field is sent along with the range, and only mirrors it.
            Some(twin) => {
                cluster.body.set("privateClusterConfig.enablePrivateNodes", twin);
                cluster.options.ignore.push("privateClusterConfig.enablePrivateNodes".into());
            }
            None => {}
        }
    }
    implied::apply(cluster, ENDPOINTS);
    let Some(endpoints) = cluster.body.at_mut(IP_ENDPOINTS) else { return };
    if endpoints.get("enabled").and_then(Node::as_bool) == Some(false) {
        endpoints.as_map_mut().into_iter().for_each(|map| map.retain(|name, _| name == "enabled"));
    }
}

/// Early providers had a flag in place of the block.
fn authorize_binaries(cluster: &mut Resource, block: &ResourceBlock<'_>) {
    if cluster.body.get("binaryAuthorization").is_some() {
        return;
    }
    let flag = block.get("enable_binary_authorization").filter(|it| to_bool(it) != Some(false));
    if let Some(flag) = flag {
        cluster.body.set("binaryAuthorization.enabled", When::on(flag).to_node(flag));
    } else {
        cluster.body.set("binaryAuthorization", supplied(&cluster.origin, Map::default()));
        implied::apply(cluster, NO_BINARY_AUTHORIZATION);
    }
}

/// To the provider `[""]` is no allowlist at all, and `[]` is the default. The default is sent only
/// to undo another choice.
fn admit_privileged_workloads(
    cluster: &mut Resource,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) {
    const CONFIG: &str = "autopilot.privilegedAdmissionConfig";
    const PATHS: &str = "autopilot.privilegedAdmissionConfig.allowlistPaths";
    const DEFAULT: &str = "gke://*";
    let Some(given) = block.arguments.get("autopilot_privileged_admission") else { return };
    let Some(paths) = given.as_list() else { return };
    match paths.iter().map(Node::as_str).collect::<Vec<_>>()[..] {
        [Some("")] => cluster.body.set(PATHS, derived(given, Vec::new())),
        [] | [Some(DEFAULT)] => {
            let live = cluster.as_cluster_ref().id().and_then(|id| reading.ask(Query::cluster(id)));
            if live.is_some_and(|live| live["autopilot"]["privilegedAdmissionConfig"].is_object()) {
                cluster.body.set(PATHS, derived(given, vec![derived(given, DEFAULT)]));
            } else {
                cluster.body.remove(CONFIG);
            }
        }
        _ => {}
    }
}

/// For a `monitoring_config` with no `enable_components` the provider creates a cluster with none.
/// That is seldom meant, so gkeel leaves them to Google, and says so for a cluster that is new.
fn mention_default_monitoring(
    cluster: &Resource,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) {
    let config = block.get("monitoring_config").and_then(|it| blocks(it).first());
    let is_silent = |it: &&Node| !it.is_unknown() && it.get("enable_components").is_none();
    let Some(config) = config.filter(is_silent).filter(|_| block.dialect == Dialect::Provider)
    else {
        return;
    };
    let live = cluster.as_cluster_ref().id().and_then(|id| reading.ask(Query::cluster(id)));
    if live.is_some_and(serde_json::Value::is_null) {
        let message = "with no `enable_components`, the new cluster gets Google's default monitoring, \
                       where Terraform would ask for no components";
        let warning =
            Diagnostic::warning(rule::UNSUPPORTED_INPUT, message).at(config.origin.anchor());
        reading
            .report(warning.help("write the components that you want, such as SYSTEM_COMPONENTS"));
    }
}

fn write_links(cluster: &mut Resource) {
    let Resource { project, location, body, .. } = cluster;
    if let Some(network) = body.at_mut("network") {
        *network = links::network_link(project, network);
    }
    let mut link_subnetwork = |holder: &mut Node| {
        if let Some(subnetwork) = holder.at_mut("subnetwork") {
            *subnetwork = links::subnetwork_link(project, location, subnetwork);
        }
    };
    link_subnetwork(body);
    each_item(body, "ipAllocationPolicy.additionalIpRangesConfigs", &mut link_subnetwork);
}

/// A zonal cluster's `node_locations` are its zones besides its own.
fn add_own_zone(cluster: &mut Resource, reading: &mut ReaderState<'_>) {
    let location = &cluster.location;
    let Some(Value::List(zones)) = cluster.body.at_mut("locations").map(|list| &mut list.value)
    else {
        return;
    };
    let Some(own) = location.as_str().filter(|location| is_zone(location)) else { return };
    match zones.iter().find(|zone| zone.as_str() == Some(own)) {
        Some(repeated) => {
            let message = "`node_locations` must not hold the zonal cluster's own `location`";
            let invalid = Diagnostic::error(rule::CONFLICTING_INPUTS, message);
            reading.report(invalid.at(repeated.origin.span).help("list only the other zones"));
        }
        None => zones.insert(0, location.clone()),
    }
}

fn drop_what_is_not_sent(body: &mut Node) {
    if body.at("autopilot.enabled").and_then(Node::as_bool) == Some(true) {
        CHOSEN_BY_AUTOPILOT.iter().for_each(|field| drop(body.remove(field)));
        if body.at(DNS).and_then(Node::as_map).is_some_and(Map::is_empty) {
            body.remove(DNS);
        }
    }
    if body.at("networkPolicy.enabled").and_then(Node::as_bool) == Some(false) {
        body.remove("networkPolicy.provider");
    }
    if body.at("authenticatorGroupsConfig.securityGroup").is_none()
        && let Some(enabled) = body.at_mut("authenticatorGroupsConfig.enabled")
    {
        *enabled = not(enabled);
    }
    let exclusions = body.at_mut("maintenancePolicy.window.maintenanceExclusions");
    for exclusion in exclusions.and_then(Node::as_map_mut).into_iter().flat_map(Map::values_mut) {
        if exclusion.at("maintenanceExclusionOptions.endTimeBehavior").is_some() {
            exclusion.remove("endTime");
        }
    }
}
