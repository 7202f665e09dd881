//! Networks, address ranges and endpoints: leaves out generated names and fields that mirror others.

use gkeel_gke::{defaults, link};
use gkeel_plan::json::{at, text};
use serde_json::{Value as Json, json};

use crate::draft::Draft;
use crate::source::LiveCluster;

const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";
const PRIVATE_NODES: &str = "networkConfig.defaultEnablePrivateNodes";
const OLD_PRIVATE_NODES: &str = "privateClusterConfig.enablePrivateNodes";
const PODS: &str = "ipAllocationPolicy.clusterSecondaryRangeName";

pub fn cluster(draft: &mut Draft, source: LiveCluster<'_>) {
    for field in ["network", "subnetwork"] {
        if let Some(link) = source.live["networkConfig"][field].as_str() {
            draft.put(field, portable(link, &source.id.project));
        }
    }
    if draft.usual("network", "default") {
        draft.usual("subnetwork", "default");
    }
    draft.usual("defaultMaxPodsConstraint.maxPodsPerNode", defaults::PODS_PER_NODE.to_string());
    ranges(draft);
    if !at(source.live, IP_ENDPOINTS).is_null() {
        endpoints(draft);
    }
    draft.usual("masterAuthorizedNetworksConfig", json!({"gcpPublicCidrsAccessEnabled": true}));
    if draft.has("privateClusterConfig.masterIpv4CidrBlock") {
        // Google makes the subnet from the range, which belongs with the older switch.
        draft.remove(&format!("{IP_ENDPOINTS}.privateEndpointSubnetwork"));
        draft.remove("privateClusterConfig.privateEndpointSubnetwork");
        draft.remove("masterIpv4CidrBlock");
        draft.usual(PRIVATE_NODES, draft.at(OLD_PRIVATE_NODES).clone());
    } else if draft.has(PRIVATE_NODES) {
        draft.remove(OLD_PRIVATE_NODES);
        draft.usual(PRIVATE_NODES, false);
    }
    draft.usual(IP_ENDPOINTS, json!({"enabled": true}));
}

/// A range is written by its name if a person gave it one, and otherwise by its addresses.
fn ranges(draft: &mut Draft) {
    let field = |name: &str| format!("ipAllocationPolicy.{name}");
    for range in ["cluster", "services"] {
        let name = field(&format!("{range}SecondaryRangeName"));
        match draft.at(&name).as_str() {
            Some(given) if !gkeel_gke::made::is_range(given) => {
                draft.remove(&field(&format!("{range}Ipv4CidrBlock")));
            }
            _ => draft.remove(&name),
        }
        draft.remove(&field(&format!("{range}Ipv4Cidr")));
    }
    draft.usual(&field("servicesIpv4CidrBlock"), "34.118.224.0/20");
    draft.usual(&field("networkTierConfig.networkTier"), "NETWORK_TIER_DEFAULT");
    if draft.has(&field("useIpAliases")) {
        draft.remove("clusterIpv4Cidr");
    } else {
        draft.remove(&field("clusterIpv4CidrBlock"));
    }
}

fn endpoints(draft: &mut Draft) {
    for mirror in [
        "masterAuthorizedNetworksConfig",
        "privateClusterConfig.enablePrivateEndpoint",
        "privateClusterConfig.masterGlobalAccessConfig",
        "privateClusterConfig.privateEndpointSubnetwork",
    ] {
        draft.remove(mirror);
    }
    for switch in ["allowExternalTraffic", "enableK8sCertsViaDns", "enableK8sTokensViaDns"] {
        draft.usual(&format!("controlPlaneEndpointsConfig.dnsEndpointConfig.{switch}"), false);
    }
    let field = |name: &str| format!("{IP_ENDPOINTS}.{name}");
    if draft.at(&field("enabled")) != true {
        return draft.put(&field("enabled"), false);
    }
    let networks = match draft.at(PRIVATE_NODES) == true {
        true => json!({"privateEndpointEnforcementEnabled": true}),
        false => json!({"gcpPublicCidrsAccessEnabled": true}),
    };
    draft.usually_on(&field("authorizedNetworksConfig"), networks);
    draft.usually_on(&field("enablePublicEndpoint"), true);
    draft.usual(&field("globalAccess"), false);
}

/// A pool's network is its cluster's unless it says otherwise.
pub fn pool(draft: &mut Draft, source: LiveCluster<'_>, live: &Json) {
    let field = |name: &str| format!("networkConfig.{name}");
    for name in ["network", "subnetwork"] {
        let path = field(name);
        match link::path(text(live, &path)) {
            link if link.is_empty() || link == link::path(text(source.live, &path)) => {
                draft.remove(&path);
            }
            link if name == "subnetwork" => draft.put(&path, portable(link, &source.id.project)),
            _ => {}
        }
    }
    let range = text(live, "networkConfig.podRange");
    if range.is_empty() || range == text(source.live, PODS) {
        draft.remove(&field("podRange"));
        draft.remove(&field("podIpv4CidrBlock"));
    } else if gkeel_gke::made::is_range(range) {
        draft.remove(&field("podRange"));
        draft.put(&field("createPodRange"), true);
        draft.put(&field("podIpv4CidrBlock"), text(live, &field("podIpv4CidrBlock")));
    }
    let is_private =
        [PRIVATE_NODES, OLD_PRIVATE_NODES].iter().any(|it| at(source.live, it) == true);
    draft.usual(&field("enablePrivateNodes"), is_private);
    let tier = at(source.live, "ipAllocationPolicy.networkTierConfig");
    draft.usual(&field("networkTierConfig"), tier.clone());
    draft.remove(&field("datapathProvider"));
}

/// The bare name of what is in the cluster's own project, so that the file suits any project.
pub fn portable<'a>(link: &'a str, project: &str) -> &'a str {
    let path = link::path(link);
    match path.split('/').nth(1) == Some(project) {
        true => link::name(path),
        false => path,
    }
}
