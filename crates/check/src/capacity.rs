//! How much of each address range the pools can grow to need.

use std::collections::HashMap;
use std::time::SystemTime;

use gkeel_gke::{addresses, defaults};
use gkeel_spec::{Answers, Kind, Query, Resource, Spec, is_zone, region_of};

use crate::field::{Field, Int, Text};
use crate::subject::{self, Subject};

/// Far past any limit of GKE's, and small enough that products of counts cannot overflow.
const MOST: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Pods,
    Nodes,
    Services,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub purpose: Purpose,
    /// Its name in its subnet, or its cluster's name.
    pub name: String,
    /// A CIDR, or only its `/N`.
    pub cidr: Option<String>,
    /// The look-up that gives `cidr`, for a range that is not written out.
    pub query: Option<Query>,
    /// What a node takes in a pool that does not say. The range's first cluster decides.
    pub default_node: NodeSize,
    pub pools: Vec<Demand>,
}

/// What one node takes and gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeSize {
    pub addresses: u64,
    pub pods: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Demand {
    pub cluster: String,
    pub pool: String,
    /// The most nodes that it can have over all zones, if the files say.
    pub nodes: Option<u64>,
    /// The most that an upgrade adds for a while.
    pub surge: u64,
    pub node: NodeSize,
}

impl Range {
    /// The addresses that can be used.
    pub fn addresses(&self) -> Option<u64> {
        let reserved = if self.purpose == Purpose::Nodes { addresses::RESERVED } else { 0 };
        Some(addresses::size(self.cidr.as_deref()?)?.saturating_sub(reserved))
    }

    /// The addresses in use with every pool at its largest, and all upgrading at once.
    pub fn needed(&self) -> u64 {
        self.pools.iter().map(Demand::addresses).fold(0, u64::saturating_add)
    }
}

impl Demand {
    /// Its nodes at its largest, during an upgrade.
    pub fn peak(&self) -> u64 {
        self.nodes.unwrap_or(0) + self.surge
    }

    pub fn addresses(&self) -> u64 {
        self.peak().saturating_mul(self.node.addresses)
    }
}

/// The ranges of every declared cluster. One that clusters share is listed once.
pub fn ranges(spec: &Spec, answers: &Answers) -> Vec<Range> {
    let mut ranges = Vec::<Range>::new();
    let mut shared = HashMap::new();
    subject::for_each(spec, SystemTime::UNIX_EPOCH, |subject| {
        if subject.resource.kind != Kind::Cluster {
            return;
        }
        for range in of_cluster(subject) {
            let key = range.query.clone().map(|query| (query, range.purpose, range.name.clone()));
            let index = key.map_or(ranges.len(), |key| *shared.entry(key).or_insert(ranges.len()));
            match ranges.get_mut(index) {
                Some(earlier) => earlier.pools.extend(range.pools),
                None => ranges.push(range),
            }
        }
    });
    for range in &mut ranges {
        match range.cidr {
            // It is declared, and the look-up only told which clusters share it.
            Some(_) => range.query = None,
            None => range.cidr = live(range, answers),
        }
    }
    ranges
}

fn live(range: &Range, answers: &Answers) -> Option<String> {
    let subnet = answers.get(range.query.as_ref()?)?;
    let holder = match range.purpose {
        Purpose::Nodes => subnet,
        _ => subnet["secondaryIpRanges"]
            .as_array()?
            .iter()
            .find(|one| one["rangeName"] == *range.name)?,
    };
    holder["ipCidrRange"].as_str().map(str::to_owned)
}

fn of_cluster<'a>(cluster: &Subject<'a>) -> Vec<Range> {
    let subnet = subnet(cluster);
    let own_name = cluster.resource.shown_id().name;
    let declared = crate::subnet::of_cluster(cluster);
    let declared_block = |purpose, name: &str| match purpose {
        Purpose::Nodes => declared.as_ref()?.text("ipCidrRange"),
        _ => crate::subnet::secondary(declared.as_ref()?, name),
    };
    let range = |purpose, cidr: Option<Text<'a>>, name: Option<&str>| Range {
        purpose,
        name: name.unwrap_or(&own_name).to_owned(),
        query: subnet
            .as_ref()
            .filter(|_| name.is_some() && cidr.is_none())
            .map(|(_, query)| query.clone()),
        cidr: cidr.or_else(|| declared_block(purpose, name?)).map(|cidr| cidr.value.to_owned()),
        default_node: node_size(cluster, cluster),
        pools: Vec::new(),
    };
    let named = |path| cluster.text(path).map(|name| name.value);
    let pods = range(
        Purpose::Pods,
        pod_cidr(cluster),
        named("ipAllocationPolicy.clusterSecondaryRangeName"),
    );
    let primary = cluster.text("ipAllocationPolicy.nodeIpv4CidrBlock");
    let subnet_name = subnet.as_ref().filter(|_| primary.is_none()).map(|(name, _)| name.as_str());
    let mut nodes = range(Purpose::Nodes, primary, subnet_name);
    nodes.default_node.addresses = 1;
    let mut pod_ranges = vec![pods];
    let mut by_name = HashMap::new();
    for pool in cluster.pools.iter().map(|pool| Field::root(pool)) {
        let demand = demand(cluster, &pool);
        nodes
            .pools
            .push(Demand { node: NodeSize { addresses: 1, ..demand.node }, ..demand.clone() });
        let own = pool.text("networkConfig.podRange").map(|name| name.value);
        let own =
            own.filter(|own| Some(*own) != named("ipAllocationPolicy.clusterSecondaryRangeName"));
        let cidr = pool.text("networkConfig.podIpv4CidrBlock");
        let mut index = 0;
        if let Some(name) = own.or(cidr.as_ref().and(pool.resource.name.as_str())) {
            index = *by_name.entry(name).or_insert(pod_ranges.len());
            if index == pod_ranges.len() {
                pod_ranges.push(range(Purpose::Pods, cidr, Some(name)));
            }
        }
        pod_ranges.get_mut(index).into_iter().for_each(|range| range.pools.push(demand.clone()));
    }
    let services = cluster.text("ipAllocationPolicy.servicesIpv4CidrBlock");
    let services =
        range(Purpose::Services, services, named("ipAllocationPolicy.servicesSecondaryRangeName"));
    let is_declared = services.cidr.is_some() || services.query.is_some();
    pod_ranges.into_iter().chain([nodes]).chain(Some(services).filter(|_| is_declared)).collect()
}

/// The cluster's subnet, by name and as a look-up. With none named, it is named as the network is.
fn subnet(cluster: &Subject<'_>) -> Option<(String, Query)> {
    let Resource { project, location, body, .. } = cluster.resource;
    let link = body
        .at("subnetwork")
        .or(body.at("network"))
        .map_or(Some("default"), |link| link.as_str())?;
    let after = |word| gkeel_gke::link::segment_after(link, word);
    let project = after("projects").or(project.as_str())?.to_owned();
    let region = after("regions").or(location.as_str().map(region_of))?.to_owned();
    let name = gkeel_gke::link::name(link).to_owned();
    Some((name.clone(), Query::Subnetwork { project, region, name }))
}

fn demand(cluster: &Field<'_>, pool: &Field<'_>) -> Demand {
    let nodes = largest(cluster, pool).map(|(_, nodes)| nodes);
    let surge = match pool.text("upgradeSettings.strategy").map(|strategy| strategy.value) {
        Some("BLUE_GREEN") => nodes.unwrap_or(0),
        _ if pool.lacks("upgradeSettings") => 1,
        _ => count(pool.int("upgradeSettings.maxSurge")),
    };
    let surge = surge.min(nodes.unwrap_or(0));
    let (cluster_name, pool_name) =
        (cluster.resource.shown_id().name, pool.resource.shown_id().name);
    Demand { cluster: cluster_name, pool: pool_name, nodes, surge, node: node_size(cluster, pool) }
}

/// The most nodes that a pool can have over all its zones, and the setting that says so.
pub(crate) fn largest<'a>(cluster: &Field<'a>, pool: &Field<'a>) -> Option<(Option<Int<'a>>, u64)> {
    let per_zone = match pool.is_zero("autoscaling.enabled") {
        true => "initialNodeCount",
        false if pool.is_zero("autoscaling.totalMaxNodeCount") => "autoscaling.maxNodeCount",
        false => {
            let total = pool.int("autoscaling.totalMaxNodeCount")?;
            return Some((Some(total.clone()), count(Some(total))));
        }
    };
    let limit = pool.int(per_zone);
    (limit.is_some() || pool.lacks(per_zone))
        .then(|| (limit.clone(), count(limit) * zones(cluster, pool)))
}

/// How many zones a pool is in. Where they are looked up or left to GKE, the usual number.
fn zones(cluster: &Field<'_>, pool: &Field<'_>) -> u64 {
    let listed = |body: &Field<'_>| Some(body.at("locations")?.node.as_list()?.len() as u64);
    let zonal = cluster.resource.location.as_str().is_some_and(is_zone);
    let usual = if zonal { 1 } else { defaults::ZONES as u64 };
    [pool, cluster].into_iter().filter_map(listed).find(|count| *count > 0).unwrap_or(usual)
}

pub(crate) fn node_size(cluster: &Field<'_>, pool: &Field<'_>) -> NodeSize {
    let usual = match cluster.on("autopilot.enabled") {
        Some(_) => defaults::AUTOPILOT_PODS_PER_NODE,
        None => defaults::PODS_PER_NODE,
    };
    let pods = pods_per_node(cluster, pool).map_or(usual, |pods| count(Some(pods)));
    let exact = (pool.on("networkConfig.podCidrOverprovisionConfig.disable"))
        .or_else(|| cluster.on("ipAllocationPolicy.podCidrOverprovisionConfig.disable"));
    NodeSize { addresses: addresses::per_node(pods, exact.is_some()), pods }
}

pub(crate) fn pods_per_node<'a>(cluster: &Field<'a>, pool: &Field<'a>) -> Option<Int<'a>> {
    (pool.positive("maxPodsConstraint.maxPodsPerNode"))
        .or_else(|| cluster.positive("defaultMaxPodsConstraint.maxPodsPerNode"))
}

pub(crate) fn pod_cidr<'a>(cluster: &Field<'a>) -> Option<Text<'a>> {
    let forms = [
        "ipAllocationPolicy.clusterIpv4CidrBlock",
        "ipAllocationPolicy.clusterIpv4Cidr",
        "clusterIpv4Cidr",
    ];
    forms.into_iter().find_map(|path| cluster.text(path))
}

fn count(field: Option<Int<'_>>) -> u64 {
    field.map_or(0, |field| field.value.clamp(0, MOST).unsigned_abs())
}
