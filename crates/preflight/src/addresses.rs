//! Whether a subnet has addresses for new nodes, and their range for their pods.

use std::collections::BTreeMap;

use gkeel_gke::ClusterView;
use gkeel_gke::addresses::{self, RESERVED};
use gkeel_plan::json::{at, integer, is_zero, text};
use gkeel_spec::{ClusterId, Id, Kind};
use serde_json::Value as Json;

use crate::inquiry::Inquiry;
use crate::network::{MORE_POD_RANGES, POD_RANGE, is_real, secondary_ranges, subnet_of_pool};
use crate::nodes::{Move, shortage};

pub fn check(inquiry: &mut Inquiry<'_>, moves: &[Move<'_>]) {
    // With these, GKE finds or makes more room by itself.
    let is_fixed = |it: &&Move<'_>| {
        let more = [
            "ipAllocationPolicy.additionalIpRangesConfigs",
            "ipAllocationPolicy.autoIpamConfig.enabled",
        ];
        it.cluster.is_object() && more.iter().all(|path| is_zero(at(&it.cluster, path)))
    };
    let (mut by_subnet, mut by_range) =
        (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for nodes in moves.iter().filter(is_fixed) {
        let Some(subnet) = subnet_of_pool(&nodes.id, &nodes.pool, &nodes.cluster) else { continue };
        by_subnet.entry(subnet.clone()).or_default().push(nodes);
        if let Some((cluster, range)) =
            nodes.id.cluster_id().zip(pod_range(&nodes.pool, &nodes.cluster))
        {
            by_range.entry((subnet, cluster, range)).or_default().push(nodes);
        }
    }
    let grows = |moves: &[&Move<'_>]| moves.iter().any(|it| it.adds && it.count > Some(0));
    for (subnet, moves) in by_subnet.into_iter().filter(|(_, moves)| grows(moves)) {
        of_nodes(inquiry, &subnet, &moves);
    }
    for ((subnet, cluster, range), moves) in by_range.into_iter().filter(|(_, moves)| grows(moves))
    {
        of_pods(inquiry, &subnet, &cluster, range, &moves);
    }
}

fn of_nodes(inquiry: &mut Inquiry<'_>, id: &Id, moves: &[&Move<'_>]) -> Option<()> {
    let subnet = inquiry.find(id).filter(is_real)?;
    let cidr = text(&subnet, "ipCidrRange");
    let room = addresses::size(cidr)?.saturating_sub(RESERVED);
    let on_subnet = |(pool_id, pool): (&Id, &Json)| {
        let cluster = inquiry.observed.get(&pool_id.cluster_id()?.id())?;
        subnet_of_pool(pool_id, pool, cluster)
            .filter(|own| own == id)
            .and(inquiry.observed.node_count(pool))
    };
    let used: i64 = inquiry.observed.of_kind(Kind::NodePool).filter_map(on_subnet).sum();
    let short = shortage(moves, |_| Some(1.0), room as f64, used as f64)?;
    let problem = format!(
        "needs {} more addresses for nodes{}, and the subnet {} ({cidr}) has at most {} free",
        short.needed,
        short.when(),
        id.name,
        short.free
    );
    inquiry.obstruct(
        short.culprit.change,
        "addresses-exhausted",
        problem,
        "widen the subnet's range, or use fewer nodes",
    );
    Some(())
}

/// The name of a pool's pod range, or else its block. None where GKE chooses among ranges, or makes one.
fn pod_range<'j>(pool: &'j Json, cluster: &'j Json) -> Option<&'j str> {
    let own = text(pool, "networkConfig.podRange");
    if *at(pool, "networkConfig.createPodRange") == true
        || (own.is_empty() && !is_zero(at(cluster, MORE_POD_RANGES)))
    {
        return None;
    }
    [own, text(cluster, POD_RANGE), text(cluster, POD_BLOCK)].into_iter().find(|it| !it.is_empty())
}

const POD_BLOCK: &str = "ipAllocationPolicy.clusterIpv4CidrBlock";

fn per_node(pool: &Json, cluster: &Json) -> f64 {
    let own =
        integer(at(pool, "maxPodsConstraint.maxPodsPerNode")).and_then(|it| u64::try_from(it).ok());
    let is_exact = *at(pool, "networkConfig.podCidrOverprovisionConfig.disable") == true
        || *at(cluster, "ipAllocationPolicy.podCidrOverprovisionConfig.disable") == true;
    addresses::per_node(own.unwrap_or_else(|| ClusterView(cluster).max_pods_per_node()), is_exact)
        as f64
}

fn of_pods(
    inquiry: &mut Inquiry<'_>,
    id: &Id,
    cluster_id: &ClusterId,
    range: &str,
    moves: &[&Move<'_>],
) -> Option<()> {
    let cluster = &moves.first()?.cluster;
    let cidr = if range.contains('/') {
        range.to_owned()
    } else if range == text(cluster, POD_RANGE) && !text(cluster, POD_BLOCK).is_empty() {
        // A live cluster tells both the name and the block of its first range.
        text(cluster, POD_BLOCK).to_owned()
    } else {
        let subnet = inquiry.find(id).filter(is_real)?;
        let found = secondary_ranges(inquiry, id, &subnet).find(|it| it["rangeName"] == range)?;
        text(found, "ipCidrRange").to_owned()
    };
    let live = inquiry.observed.pools_of(cluster_id).into_iter().map(|(_, pool)| pool);
    let live = live.filter(|pool| pod_range(pool, cluster) == Some(range));
    let used = live
        .filter_map(|pool| {
            Some(inquiry.observed.node_count(pool)? as f64 * per_node(pool, cluster))
        })
        .sum();
    let short = shortage(
        moves,
        |it| Some(per_node(&it.pool, cluster)),
        addresses::size(&cidr)? as f64,
        used,
    )?;
    let problem = format!(
        "needs {} more addresses for pods{}, and their range ({cidr}) has at most {} free",
        short.needed,
        short.when(),
        short.free
    );
    inquiry.obstruct(
        short.culprit.change,
        "addresses-exhausted",
        problem,
        "allow fewer pods on a node, or give the pool a range of its own",
    );
    Some(())
}
