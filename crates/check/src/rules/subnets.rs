//! A cluster against the subnets that the same configuration declares, and those against one another.

use gkeel_gke::{addresses, link};
use gkeel_spec::Kind;
use ipnet::Ipv4Net;

use super::ranges::{as_block, overlap, own_blocks};
use crate::capacity;
use crate::field::{Field, Text};
use crate::problem::Problem;
use crate::rule::rules;
use crate::subject::Subject;
use crate::subnet::{self, SECONDARY};

rules! {
    "Declared subnets";

    /// A cluster or a pool names a secondary range that its subnet does not declare.
    /// GKE refuses it. `plan` also counts the ranges that the live subnet has.
    Error "subnet-range-missing" on Cluster | NodePool by missing_ranges, from ["api"];
    OnSubnet: "ipAllocationPolicy: {clusterSecondaryRangeName: podz}" => "ipAllocationPolicy: {clusterSecondaryRangeName: pods}";

    /// A cluster's subnet is declared in another network than the cluster's.
    /// GKE refuses the cluster.
    Error "subnet-other-network" on Cluster by other_network, from ["api"];
    OnSubnet: "network: default" => "network: vpc";

    /// A subnet's range overlaps another in its network, or one that a cluster there asks for.
    /// An address can be routed to only one of them, so Google refuses whichever comes later.
    Error "subnet-ranges-overlap" on Cluster | NodePool | Subnetwork by overlaps, from ["https://docs.cloud.google.com/vpc/docs/subnets"];
    OnSubnet: "ipAllocationPolicy: {servicesIpv4CidrBlock: 10.8.16.0/20}" => "ipAllocationPolicy: {servicesIpv4CidrBlock: 10.9.0.0/20}";

    /// The pools can grow to more nodes than their subnet has addresses.
    /// Google keeps four addresses, and each node takes one. Once they are gone, no node can be added.
    Warning "subnet-too-small" on Cluster by outgrown, from ["gke:concepts/alias-ips"];
    OnSubnet: "nodePools: [{name: web, initialNodeCount: 30}]" => "nodePools: [{name: web, initialNodeCount: 10}]";
}

const FURTHER_SUBNETS: &str = "ipAllocationPolicy.additionalIpRangesConfigs";
const POOL_SUBNET: &str = "networkConfig.subnetwork";

/// Each range that is named, with the declared subnet that must have it.
fn named_ranges<'a>(subject: &Subject<'a>) -> Vec<(Text<'a>, Field<'a>)> {
    let mut named = Vec::new();
    let mut add = |subnet: Option<Field<'a>>, names: Vec<Text<'a>>| {
        named.extend(names.into_iter().filter_map(|name| Some((name, subnet.clone()?))));
    };
    let of_entry = |entry: &Field<'a>| subnet::named(subject, &entry.text("subnetwork")?);
    let own = [
        "ipAllocationPolicy.clusterSecondaryRangeName",
        "ipAllocationPolicy.servicesSecondaryRangeName",
    ];
    let own = own.into_iter().filter_map(|path| subject.text(path));
    let more = subject.texts("ipAllocationPolicy.additionalPodRangesConfig.podRangeNames");
    add(subnet::of_cluster(subject), own.chain(more).collect());
    for entry in subject.items(FURTHER_SUBNETS) {
        add(of_entry(&entry), entry.texts("podIpv4RangeNames").collect());
    }
    for entry in subject.items("networkConfig.additionalPodNetworkConfigs") {
        add(of_entry(&entry), Vec::from_iter(entry.text("secondaryPodRange")));
    }
    // A pool's range is judged from its cluster, which sees whether another pool makes it.
    let pools = || subject.pools.iter().map(|pool| Field::root(pool));
    let makes = |name: &str| {
        pools().any(|pool| {
            !pool.is_zero("networkConfig.createPodRange")
                && pool.text("networkConfig.podRange").is_none_or(|it| it.value == name)
        })
    };
    for pool in pools() {
        let subnet = match pool.text(POOL_SUBNET) {
            Some(own) => subnet::named(subject, &own),
            None => subnet::of_cluster(subject)
                .filter(|_| pool.lacks(POOL_SUBNET) && subject.is_zero(FURTHER_SUBNETS)),
        };
        add(
            subnet,
            Vec::from_iter(pool.text("networkConfig.podRange").filter(|it| !makes(it.value))),
        );
    }
    named
}

fn missing_ranges<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |(name, subnet): (Text<'a>, Field<'a>)| {
        let declared: Vec<_> = subnet
            .items(SECONDARY)
            .iter()
            .filter_map(|it| Some(it.text("rangeName")?.value))
            .collect();
        let written = subnet.node.at(SECONDARY).map_or(Some(0), |list| Some(list.as_list()?.len()));
        let is_whole = written == Some(declared.len())
            && !subnet.resource.options.ignore.iter().any(|it| it.is_under(SECONDARY));
        // GKE adds the ranges that it makes for a cluster, under such names.
        if !is_whole || declared.contains(&name.value) || gkeel_gke::made::is_range(name.value) {
            return None;
        }
        let own = subnet.resource.shown_id().name;
        let help = match declared.join("`, `") {
            none if none.is_empty() => "add it to the subnet".to_owned(),
            all => format!("add it to the subnet, or name one of `{all}`"),
        };
        let message = format!("{name} is {:?}, and the subnet {own} has no such range", name.value);
        Some(name.problem(message).against(&subnet.at(SECONDARY).unwrap_or(subnet)).help(help))
    };
    if subject.subnets.is_empty() {
        Vec::new()
    } else {
        named_ranges(subject).into_iter().filter_map(problem).collect()
    }
}

fn other_network<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let (theirs, own) = (subnet::of_cluster(cluster)?.text("network")?, cluster.text("network")?);
    let (meant, named) = (link::name(theirs.value), link::name(own.value));
    (meant != named).then(|| {
        let message =
            format!("the cluster is on the network {named:?}, and its subnet is in {meant:?}");
        own.problem(message)
            .against(&theirs)
            .help(format!("set the cluster's `network` to {meant:?}"))
    })
}

/// The declared subnets in the same network as `holder`.
fn neighbours<'a>(subject: &Subject<'a>, holder: &Field<'a>) -> Vec<Field<'a>> {
    let network = |body: &Field<'a>| {
        body.text("network").map(|it| (subnet::project_of(&it), link::name(it.value)))
    };
    let Some(own) = network(holder) else { return Vec::new() };
    let subnets = subject.subnets.iter().map(|subnet| Field::root(subnet));
    subnets.filter(|subnet| network(subnet).as_ref() == Some(&own)).collect()
}

fn overlaps<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let blocks =
        |subnet: &Field<'a>| Vec::from_iter(subnet::blocks(subnet).iter().filter_map(as_block));
    let mut found = Vec::new();
    if subject.resource.kind == Kind::Subnetwork {
        // Each pair is reported once, from the later subnet.
        let earlier = neighbours(subject, subject)
            .into_iter()
            .take_while(|it| !std::ptr::eq(it.resource, subject.resource));
        let mut taken: Vec<_> = earlier.flat_map(|it| blocks(&it)).collect();
        for block in blocks(subject) {
            found.extend(taken.iter().find_map(|other| overlap(other, &block)));
            taken.push(block);
        }
    } else if let Some(cluster) = subject.own_cluster().filter(|_| !subject.subnets.is_empty()) {
        let holder = subnet::of_cluster(subject).unwrap_or_else(|| cluster.clone());
        let taken: Vec<_> = neighbours(subject, &holder).iter().flat_map(blocks).collect();
        // A block beside the name of a range only repeats it.
        let repeats = |block: &Field<'a, Ipv4Net>| {
            let names = [
                "networkConfig.podRange",
                "ipAllocationPolicy.clusterSecondaryRangeName",
                "ipAllocationPolicy.servicesSecondaryRangeName",
            ];
            let mut named = names
                .into_iter()
                .filter_map(|path| subnet::secondary(&holder, subject.text(path)?.value));
            named.any(|it| it.value.parse() == Ok(block.value))
        };
        for block in own_blocks(subject).iter().filter(|block| !repeats(block)) {
            found.extend(taken.iter().find_map(|other| overlap(other, block)));
        }
    }
    found
}

fn outgrown<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let range = match subnet::of_cluster(cluster) {
        Some(subnet) => subnet.text("ipCidrRange")?,
        None => cluster.text("ipAllocationPolicy.nodeIpv4CidrBlock")?,
    };
    let room = addresses::size(range.value)
        .filter(|_| cluster.is_zero(FURTHER_SUBNETS))?
        .saturating_sub(addresses::RESERVED);
    let pools =
        cluster.pools.iter().map(|pool| Field::root(pool)).filter(|pool| pool.lacks(POOL_SUBNET));
    let sizes = pools.filter_map(|pool| {
        let (limit, nodes) = capacity::largest(cluster, &pool)?;
        Some(limit.filter(Field::is_written)?.with(nodes))
    });
    let sizes: Vec<_> = sizes.collect();
    let needed = sizes.iter().map(|size| size.value).fold(0, u64::saturating_add);
    let largest = sizes.iter().max_by_key(|size| size.value).filter(|_| needed > room)?;
    let message = format!(
        "{range} ({}) has addresses for {room} nodes, and at their {largest} the pools have {needed}",
        range.value
    );
    let prefix = 32_u32.saturating_sub(
        needed.saturating_add(addresses::RESERVED).checked_next_power_of_two()?.ilog2(),
    );
    Some(
        range
            .problem(message)
            .and(largest)
            .help(format!("use a /{prefix} or larger; `gkeel capacity` shows each pool's share")),
    )
}
