//! What a cluster and a pool need beyond their fields' arguments.

use gkeel_spec::{Answers, FieldPath, Kind, Map, Node, Resource, Sizing, Value, is_zone};

use super::arguments::take;
use super::hcl::{Body, Expression};
use crate::ReaderState;
use crate::provider::{self, Defaults, ResourceBlock};
use crate::value::not;

const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";

/// Deprecated fields, and the ones that the provider sends in their place. `~` is [`IP_ENDPOINTS`].
const SUPERSEDED: [(&str, &str); 8] = [
    ("ipAllocationPolicy.clusterIpv4Cidr", "ipAllocationPolicy.clusterIpv4CidrBlock"),
    ("ipAllocationPolicy.servicesIpv4Cidr", "ipAllocationPolicy.servicesIpv4CidrBlock"),
    ("masterAuthorizedNetworksConfig", "~.authorizedNetworksConfig"),
    ("masterIpv4CidrBlock", "privateClusterConfig.masterIpv4CidrBlock"),
    ("privateClusterConfig.enablePrivateNodes", "networkConfig.defaultEnablePrivateNodes"),
    ("privateClusterConfig.masterGlobalAccessConfig.enabled", "~.globalAccess"),
    ("privateClusterConfig.privateEndpointSubnetwork", "~.privateEndpointSubnetwork"),
    ("workloadIdentityConfig.identityNamespace", "workloadIdentityConfig.workloadPool"),
];

/// Switches that Autopilot turns on by itself, and whose arguments the provider refuses beside it.
const ON_IN_AUTOPILOT: [&str; 5] = [
    "addonsConfig.dnsCacheConfig.enabled",
    "addonsConfig.statefulHaConfig.enabled",
    "autoscaling.enableNodeAutoprovisioning",
    "networkConfig.enableIntraNodeVisibility",
    "shieldedNodes.enabled",
];

/// Moves what has no argument of its own out of the cluster's body and into `block`.
/// Returns the arguments whose changes are to be ignored.
pub fn prepare_cluster(
    cluster: &mut Resource,
    block: &mut Body,
    notes: &mut Vec<String>,
) -> Vec<&'static str> {
    let autopilot = cluster.body.at("autopilot.enabled").and_then(Node::as_bool) == Some(true);
    modernise(cluster);
    drop_implied(cluster, autopilot);
    if autopilot {
        leave_to_autopilot(cluster, notes);
    }
    let body = &mut cluster.body;
    let aliases = body.remove("ipAllocationPolicy.useIpAliases").and_then(|it| it.as_bool());
    let routes = body.remove("ipAllocationPolicy.useRoutes").and_then(|it| it.as_bool());
    if routes == Some(true) || aliases == Some(false) {
        block.set("networking_mode", Expression::text("ROUTES"));
        take(body, "ipAllocationPolicy.stackType");
        // Even an empty block is refused beside `cluster_ipv4_cidr`, the range of such a cluster.
        if body.get("ipAllocationPolicy").and_then(Node::as_map).is_some_and(Map::is_empty) {
            body.remove("ipAllocationPolicy");
        }
    }
    if let Some(own) = cluster.location.as_str().filter(|location| is_zone(location))
        && let Some(Value::List(zones)) = body.at_mut("locations").map(|list| &mut list.value)
    {
        zones.retain(|zone| zone.as_str() != Some(own));
    }
    if body.at("binaryAuthorization.enabled").and_then(Node::as_bool) == Some(false) {
        take(body, "binaryAuthorization.enabled");
    }
    // With no IP endpoint, the provider reads the public one back as closed.
    let no_addresses =
        body.at(&format!("{IP_ENDPOINTS}.enabled")).and_then(Node::as_bool) == Some(false);
    if no_addresses && body.at("networkConfig.defaultEnablePrivateNodes").is_some() {
        body.set(&format!("{IP_ENDPOINTS}.enablePublicEndpoint"), Node::of(false));
    }
    let platform = "autoscaling.autoprovisioningNodePoolDefaults.minCpuPlatform";
    if body.at(platform).and_then(Node::as_str) == Some("automatic") {
        body.remove(platform);
    }
    block.set("deletion_protection", Expression::bare(cluster.options.protected_by().is_some()));
    // That argument says it all, so the block needs no `prevent_destroy` as well.
    (cluster.options.protection, cluster.options.prevent_destroy) = Default::default();
    if autopilot {
        return Vec::new();
    }
    // Both count only at creation. After an import they would replace the cluster, or delete a pool.
    block.set("initial_node_count", Expression::bare(1));
    block.set("remove_default_node_pool", Expression::bare(true));
    vec!["initial_node_count", "remove_default_node_pool"]
}

/// As [`prepare_cluster`].
pub fn prepare_pool(pool: &mut Resource, block: &mut Body) -> Vec<&'static str> {
    let Some(count) = pool.body.remove("initialNodeCount").and_then(|count| count.as_i64()) else {
        return Vec::new();
    };
    let ignored = pool.options.ignore.iter().any(|path| path.is_under("initialNodeCount"));
    let autoscales = pool.body.at("autoscaling.enabled").and_then(Node::as_bool) == Some(true);
    pool.options.ignore.retain(|path| !path.is_under("initialNodeCount"));
    if pool.options.sizing == Sizing::Kept && !ignored && !autoscales {
        block.set("node_count", Expression::bare(count));
        return Vec::new();
    }
    // A resize overwrites it, and a change to it would replace the pool.
    block.set("initial_node_count", Expression::bare(count));
    vec!["initial_node_count"]
}

fn leave_to_autopilot(cluster: &mut Resource, notes: &mut Vec<String>) {
    for switch in ON_IN_AUTOPILOT {
        if cluster.body.at(switch).and_then(Node::as_bool) == Some(true) {
            take(&mut cluster.body, switch);
            notes.push(format!(
                "`{switch}` of the cluster `{}` is left out: the provider refuses it beside \
                 `enable_autopilot`, and Autopilot turns it on by itself",
                cluster.shown_id().name
            ));
        }
    }
}

fn modernise(cluster: &mut Resource) {
    let closed = take(&mut cluster.body, "privateClusterConfig.enablePrivateEndpoint");
    let mut moved = vec![("~.enablePublicEndpoint", closed.as_ref().map(not))];
    for (old, new) in SUPERSEDED {
        moved.push((new, take(&mut cluster.body, old)));
        cluster.options.ignore.retain(|path| !path.is_under(old));
    }
    for (path, value) in moved {
        let path = path.replace('~', IP_ENDPOINTS);
        if let Some(value) = value.filter(|_| cluster.body.at(&path).is_none()) {
            cluster.body.set(&path, value);
        }
    }
}

/// Leaves out what the provider sends for a block that says nothing.
fn drop_implied(cluster: &mut Resource, autopilot: bool) {
    let mut arguments = Node::default();
    arguments.set("project", cluster.project.clone());
    arguments.set("enable_autopilot", Node::of(autopilot));
    let (defaults, answers) = (Defaults::default(), Answers::default());
    let block = ResourceBlock::new(provider::CLUSTER, &arguments, &defaults);
    let bare = provider::read(&block, &mut ReaderState::new(&answers));
    let Some(bare) = bare.iter().find(|resource| resource.kind == Kind::Cluster) else { return };
    let mut pending = vec![(FieldPath::default(), &bare.body)];
    while let Some((path, node)) = pending.pop() {
        if let Some(fields) = node.as_map() {
            pending.extend(fields.iter().map(|(name, field)| (path.join(name), field)));
            continue;
        }
        let ignored = &mut cluster.options.ignore;
        let is_kept_to = !bare.options.ignore.contains(&path);
        let says_no_more =
            is_kept_to || ignored.contains(&path) || (autopilot && path.is_under("networkConfig"));
        let selects_autopilot = autopilot && path.is_under("autopilot");
        if cluster.body.find(&path) == Some(node) && says_no_more && !selects_autopilot {
            take(&mut cluster.body, &path.to_string());
        }
        if cluster.body.find(&path).is_none() && !is_kept_to {
            ignored.retain(|own| *own != path);
        }
    }
}
