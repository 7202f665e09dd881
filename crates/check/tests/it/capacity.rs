//! What the pools need of each range.

use gkeel_check::ExampleFrame;
use gkeel_check::capacity::{Purpose, ranges};
use gkeel_spec::{Answers, Query};
use serde_json::json;

use crate::read;

#[test]
fn demand_counts_zones_block_sizes_and_surge() {
    let text = ExampleFrame::Cluster.around(
        "ipAllocationPolicy: {clusterIpv4CidrBlock: /16, nodeIpv4CidrBlock: 10.0.0.0/24}
nodePools:
  - {name: a, autoscaling: {enabled: true, maxNodeCount: 10}, upgradeSettings: {maxSurge: 2}}
  - name: b
    locations: [europe-west4-a]
    initialNodeCount: 4
    maxPodsConstraint: {maxPodsPerNode: 32}
    upgradeSettings: {strategy: BLUE_GREEN}
  - {name: c, initialNodeCount: 1, networkConfig: {podIpv4CidrBlock: /22}}",
    );
    let found = ranges(&read(&text).0.spec, &Answers::default());
    let figures: Vec<_> =
        found.iter().map(|range| (range.purpose, range.addresses(), range.needed())).collect();
    let expected = [
        (Purpose::Pods, Some(65_536), 32 * 256 + 8 * 64),
        (Purpose::Pods, Some(1024), 4 * 256),
        (Purpose::Nodes, Some(252), 32 + 8 + 4),
    ];
    assert_eq!(figures, expected);
}

#[test]
fn a_named_range_is_looked_up_and_shared_between_clusters() {
    let one = ExampleFrame::Cluster.around(
        "subnetwork: projects/host/regions/europe-west4/subnetworks/gke
ipAllocationPolicy: {clusterSecondaryRangeName: pods}
nodePools: [{name: a, initialNodeCount: 1}]",
    );
    let spec = read(&format!("{one}---\n{}", one.replace("shop", "other"))).0.spec;
    let query = Query::Subnetwork {
        project: "host".into(),
        region: "europe-west4".into(),
        name: "gke".into(),
    };
    let offline = ranges(&spec, &Answers::default());
    assert!(
        offline.iter().all(|range| range.cidr.is_none() && range.query.as_ref() == Some(&query))
    );
    let secondary = json!([{"rangeName": "pods", "ipCidrRange": "10.8.0.0/20"}]);
    let subnet = json!({"ipCidrRange": "10.0.0.0/28", "secondaryIpRanges": secondary});
    let live = ranges(&spec, &Answers::from_iter([(query, subnet)]));
    let figures: Vec<_> = live.iter().map(|range| (range.addresses(), range.needed())).collect();
    assert_eq!(figures, [(Some(4096), 8 * 256), (Some(12), 8)]);
}
