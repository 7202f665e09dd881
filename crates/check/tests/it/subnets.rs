//! Rules and capacity figures that follow a cluster's reference to a declared subnet.

use std::collections::BTreeMap;

use gkeel_check::ExampleFrame::OnSubnet;
use gkeel_check::Options;
use gkeel_spec::{Answers, Kind};
use serde_json::json;

use crate::{assert_cases, read, rules};

#[test]
fn a_cluster_is_held_to_its_subnet() {
    let pool = |settings| format!("nodePools: [{{name: a, networkConfig: {{{settings}}}}}]");
    let many =
        "autoscaling: {enabled: true, totalMaxNodeCount: 60}, maxPodsConstraint: {maxPodsPerNode";
    let on_pods = |pods| {
        format!(
            "ipAllocationPolicy: {{clusterSecondaryRangeName: pods}}\nnodePools: [{{name: a, {many}: {pods}}}}}]"
        )
    };
    assert_cases(
        OnSubnet,
        &[
            (&pool("podRange: more"), "subnet-range-missing"),
            (&pool("podRange: more, createPodRange: true"), ""),
            (&pool("podRange: pods"), ""),
            (&pool("createPodRange: true, podIpv4CidrBlock: 10.8.0.0/20"), "subnet-ranges-overlap"),
            ("privateClusterConfig: {masterIpv4CidrBlock: 10.0.0.16/28}", "subnet-ranges-overlap"),
            (&on_pods(512), ""),
        ],
    );
    assert_eq!(
        rules(&OnSubnet.around(&on_pods(110)).replace("10.8.0.0/16", "10.8.0.0/20")),
        "pod-range-too-small"
    );
}

#[test]
fn a_short_name_means_the_declared_subnet_wherever_that_is() {
    let text = OnSubnet.around("").replacen("europe-west4", "us-east1", 1);
    assert_eq!(rules(&text), "subnet-other-region");
    let path = "subnetwork: projects/demo-project/regions/europe-west4/subnetworks/nodes";
    assert_eq!(rules(&text.replace("subnetwork: nodes", path)), "");
}

#[test]
fn subnets_overlap_only_within_one_network() {
    let text = OnSubnet.around("");
    let (first, _) = text.split_once("---").unwrap();
    let second = first.replace("nodes", "more").replace("10.8.0.0/16", "10.9.0.0/16");
    assert_eq!(rules(&format!("{first}---\n{second}")), "subnet-ranges-overlap");
    assert_eq!(rules(&format!("{first}---\n{}", second.replace("vpc", "other"))), "");
}

#[test]
fn a_range_that_only_the_live_subnet_has_counts() {
    let (reading, sources) =
        read(&OnSubnet.around("ipAllocationPolicy: {clusterSecondaryRangeName: theirs}"));
    let live =
        json!({"secondaryIpRanges": [{"rangeName": "theirs", "ipCidrRange": "10.9.0.0/16"}]});
    let after =
        BTreeMap::from([(reading.spec.of_kind(Kind::Subnetwork).next().unwrap().shown_id(), live)]);
    let count = |spec| gkeel_check::check(spec, &[], &sources, &Options::default()).len();
    assert_eq!(
        (count(&reading.spec), count(&gkeel_check::with_live_values(&reading.spec, &after))),
        (1, 0)
    );
}

#[test]
fn capacity_needs_no_look_up_for_a_declared_subnet() {
    let spec =
        read(&OnSubnet.around("ipAllocationPolicy: {clusterSecondaryRangeName: pods}")).0.spec;
    let ranges = gkeel_check::capacity::ranges(&spec, &Answers::default());
    let figures: Vec<_> =
        ranges.iter().map(|range| (range.addresses(), range.query.is_some())).collect();
    assert_eq!(figures, [(Some(65_536), false), (Some(60), false)]);
}
