//! Access to the control plane, the data plane, and zones.

use gkeel_spec::{Dialect, region_of};
use ipnet::Ipv4Net;

use crate::field::{Field, Text};
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::{SettingNames, Subject};

rules! {
    "Networking";

    /// The public endpoint is off, and an authorized network reaches beyond private addresses.
    /// GKE refuses it: nothing outside the reserved ranges could reach the private endpoint.
    Error "private-endpoint-public-network" on Cluster by public_networks, from ["mod#153"];
    Cluster: "privateClusterConfig: {enablePrivateNodes: true, enablePrivateEndpoint: true}\n\
              masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 0.0.0.0/0}]}"
        => "privateClusterConfig: {enablePrivateNodes: true, enablePrivateEndpoint: true}\n\
            masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 10.0.0.0/8}]}";

    /// There are over 100 authorized networks.
    /// GKE has a limit. Google's own sources give different figures, of which 100 is the highest.
    Warning "authorized-networks-limit" on Cluster by many_networks, from ["api", UNCONFIRMED];
    Module: "master_authorized_networks = [\n  for n in range(128) : { cidr_block = \"10.0.${n}.0/24\", display_name = \"site\" }\n]"
        => "master_authorized_networks = [{ cidr_block = \"10.0.0.0/17\", display_name = \"sites\" }]";

    /// Calico's network policy is on together with Dataplane V2.
    /// GKE refuses the pair. Dataplane V2 always enforces network policy by itself.
    Error "dataplane-v2-with-network-policy" on Cluster by calico_on_v2, from ["tf#11334", "source"];
    Cluster: "networkConfig: {datapathProvider: ADVANCED_DATAPATH}\nnetworkPolicy: {enabled: true}"
        => "networkConfig: {datapathProvider: ADVANCED_DATAPATH}";

    /// A feature of Dataplane V2 is on without it.
    /// FQDN and Cilium policies, multi-networking and flow observability are built on it.
    Warning "feature-needs-dataplane-v2" on Cluster by features_without_v2, from [UNCONFIRMED];
    Cluster: "networkConfig: {enableFqdnNetworkPolicy: true}"
        => "networkConfig: {enableFqdnNetworkPolicy: true, datapathProvider: ADVANCED_DATAPATH}";

    /// A zone for nodes is not in the cluster's region.
    /// A cluster cannot span regions. It usually comes from changing the region and not the zones.
    Warning "zone-outside-region" on Cluster | NodePool by foreign_zones, from [UNCONFIRMED];
    Cluster: "locations: [us-central1-a]" => "locations: [europe-west4-a]";
}

const AUTHORIZED: [&str; 2] = [
    "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.cidrBlocks",
    "masterAuthorizedNetworksConfig.cidrBlocks",
];
const MOST_AUTHORIZED: usize = 100;
const PRIVATE_RANGES: &str = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 192.0.0.0/24 \
    192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4";
const DATAPATH: &str = "networkConfig.datapathProvider";
const FQDN_POLICY: &str = "networkConfig.enableFqdnNetworkPolicy";
const FEATURES_OF_V2: [&str; 5] = [
    FQDN_POLICY,
    "networkConfig.enableCiliumClusterwideNetworkPolicy",
    "networkConfig.enableMultiNetworking",
    "monitoringConfig.advancedDatapathObservabilityConfig.enableMetrics",
    "monitoringConfig.advancedDatapathObservabilityConfig.enableRelay",
];
pub(super) const DATAPLANE_V2: SettingNames = SettingNames {
    yaml: "`networkConfig.datapathProvider: ADVANCED_DATAPATH`",
    provider: "`datapath_provider = \"ADVANCED_DATAPATH\"`",
    module: "`datapath_provider = \"ADVANCED_DATAPATH\"`",
    fabric: "`enable_features.dataplane_v2 = true`",
};

pub(super) fn authorized_networks<'a>(cluster: &Subject<'a>) -> Vec<Text<'a>> {
    let entries = AUTHORIZED.into_iter().flat_map(|path| cluster.items(path));
    entries.filter_map(|entry| entry.text("cidrBlock")).collect()
}

/// The setting that closes the public endpoint, in its new form or its old.
pub(super) fn private_endpoint<'a>(cluster: &Subject<'a>) -> Option<Field<'a>> {
    (cluster.off("controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint"))
        .or_else(|| cluster.on("privateClusterConfig.enablePrivateEndpoint"))
}

/// Whether it certainly has the older data plane.
pub(super) fn lacks_dataplane_v2(cluster: &Subject<'_>) -> bool {
    let is_old = |provider: Text<'_>| !provider.value.ends_with("ADVANCED_DATAPATH");
    cluster.is_standard()
        && (cluster.is_zero(DATAPATH) || cluster.text(DATAPATH).is_some_and(is_old))
}

fn public_networks<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let Some(closed) = private_endpoint(cluster) else { return Vec::new() };
    let private: Vec<Ipv4Net> =
        PRIVATE_RANGES.split(' ').filter_map(|net| net.parse().ok()).collect();
    let is_public = |net: Ipv4Net| !private.iter().any(|private| private.contains(&net));
    let problem = |range: Text<'a>| {
        let message = format!(
            "{closed} closes the public endpoint, and the authorized {range} {:?} has public addresses",
            range.value
        );
        range
            .problem(message)
            .and(&closed)
            .help("authorize private ranges only, or keep the public endpoint")
    };
    let networks = authorized_networks(cluster).into_iter();
    networks.filter(|range| range.value.parse().is_ok_and(is_public)).map(problem).collect()
}

fn many_networks<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let list = cluster.first(&AUTHORIZED)?;
    let count = Some(list.node.as_list()?.len()).filter(|count| *count > MOST_AUTHORIZED)?;
    let problem = list
        .problem(format!("{list} has {count} entries, and GKE takes at most {MOST_AUTHORIZED}"));
    Some(problem.help("merge neighbouring ranges, or use the DNS endpoint"))
}

fn calico_on_v2<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let policy = cluster.on("networkPolicy.enabled")?;
    let datapath =
        cluster.text(DATAPATH).filter(|provider| provider.value == "ADVANCED_DATAPATH")?;
    let problem =
        policy.problem(format!("{policy} cannot be on while {datapath} is \"ADVANCED_DATAPATH\""));
    Some(
        problem
            .and(&datapath)
            .help(format!("remove {policy}: Dataplane V2 enforces network policy by itself")),
    )
}

fn features_without_v2<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    // Fabric refuses this one itself.
    let ours = |path: &&str| *path != FQDN_POLICY || cluster.resource.dialect != Dialect::Fabric;
    let features = FEATURES_OF_V2.into_iter().filter(ours).filter_map(|path| cluster.on(path));
    let problem = |feature: Field<'a>| {
        let problem = feature.problem(format!("{feature} needs Dataplane V2, which is off"));
        problem.and_all(&cluster.at(DATAPATH)).help(format!("set {}", cluster.spell(&DATAPLANE_V2)))
    };
    features.filter(|_| lacks_dataplane_v2(cluster)).map(problem).collect()
}

fn foreign_zones<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let Some(location) = subject.location() else { return Vec::new() };
    let region = region_of(location.value);
    let is_inside =
        |zone: &str| zone.trim().strip_prefix(region).is_some_and(|rest| rest.starts_with('-'));
    let zones =
        subject.texts("locations").chain(subject.texts("autoscaling.autoprovisioningLocations"));
    let problem = |zone: Text<'a>| {
        let message = format!(
            "{:?} in {zone} is not a zone of the cluster's {location}, {region}",
            zone.value
        );
        zone.problem(message).and(&location).help(format!("use zones such as \"{region}-b\""))
    };
    zones.filter(|zone| !is_inside(zone.value)).map(problem).collect()
}
