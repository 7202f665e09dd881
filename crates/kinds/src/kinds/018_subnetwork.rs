// A subnet. Its ranges are only ever widened or added.

use crate::vocabulary::*;

/// Google's own default is the opposite, so a live subnet may keep either.
const PROVIDERS_METADATA: terraform::Absent =
    terraform::Absent::Once(terraform::Literal::Text("INCLUDE_ALL_METADATA"));

pub static KIND: Declaration = Declaration {
    rank: 210,
    api: Api::COMPUTE,
    body: Some("compute.Subnetwork"),
    paths: &["projects/{project}/regions/{region}/subnetworks/{name}"],
    storage: Storage::Own(Calls {
        guards: &[(UpdateMethod::Patch, "fingerprint")],
        ..Calls::COMPUTE
    }),
    mark: Mark::DescriptionAtCreation,
    cluster: ClusterTie::Beneath,
    references: &[
        needs(Kind::Subnetwork, "network", Kind::Network),
        needs(Kind::Cluster, "subnetwork", Kind::Subnetwork),
        needs(Kind::Cluster, "networkConfig.subnetwork", Kind::Subnetwork),
        needs(
            Kind::Cluster,
            "controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork",
            Kind::Subnetwork,
        ),
        needs(
            Kind::Cluster,
            "ipAllocationPolicy.additionalIpRangesConfigs.subnetwork",
            Kind::Subnetwork,
        ),
        needs(Kind::NodePool, "networkConfig.subnetwork", Kind::Subnetwork),
        needs(
            Kind::NodePool,
            "networkConfig.additionalNodeNetworkConfigs.subnetwork",
            Kind::Subnetwork,
        ),
        needs(
            Kind::NodePool,
            "networkConfig.additionalPodNetworkConfigs.subnetwork",
            Kind::Subnetwork,
        ),
        needs(Kind::InstanceTemplate, "properties.networkInterfaces.subnetwork", Kind::Subnetwork),
    ],
    known_later: None,
    loss: Disruption::Traffic,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::WhenUnused,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "compute.Subnetwork",
        required_metadata: &["name", "location"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_compute_subnetwork"],
        managed: ManagedWhen::OnRequest,
        name: "name",
        location: Some("region"),
        attribute: "id",
        networks: &["network"],
        arguments: &[(
            "compute.Subnetwork",
            rows! {
                region, send_secondary_ip_range_if_empty,
                secondary_ip_range => "secondaryIpRanges",
                log_config => "logConfig" as Switch("enable"),
            },
        )],
        implied: implied! {
            "logConfig." {
                "aggregationInterval": text("INTERVAL_5_SEC"),
                "metadata": PROVIDERS_METADATA,
            }
            "" { "logConfig.enable": Zero }
        },
    }),
    sample: Sample {
        documents: &[
            sample::NETWORK,
            "kind: Subnetwork, metadata: {name: nodes, location: us-east1}, \
             spec: {network: vpc, ipCidrRange: 10.0.0.0/24, \
             secondaryIpRanges: [{rangeName: pods, ipCidrRange: 10.8.0.0/16}]}",
        ],
        update: ("/24", "/20"),
        lacks: &[],
    },
};

const NO_APIS: &str =
    "machines with no external address and no NAT lose Google's APIs and registries";

fn table() -> Table {
    let renumbered = "a secondary range can only be added; give the new addresses another name";
    let switch = UpdateMethod::Action("setPrivateIpGoogleAccess");
    Table::new([
        not_compared("name", GOOGLES),
        not_compared("region", GOOGLES),
        not_compared("fingerprint", GOOGLES),
        not_compared("params", CREATION_ONLY),
        not_compared("resolveSubnetMask", CREATION_ONLY),
        marked_description(),
        row("network").quirk(Link),
        row("reservedInternalRange").quirk(Link),
        row("purpose").implied("PRIVATE").quirk(Same("PRIVATE", "PRIVATE_RFC_1918")),
        routed("ipCidrRange", UpdateMethod::Action("expandIpCidrRange"), "ipCidrRange")
            .quirk(Widens),
        routed("privateIpGoogleAccess", switch, "privateIpGoogleAccess"),
        patched_alone("secondaryIpRanges")
            .quirk(Shared)
            .quirk(OneWay(How::Unsupported(renumbered))),
        row("secondaryIpRanges.ipCidrRange").quirk(Filled),
        row("secondaryIpRanges.ipVersion").quirk(Filled),
        row("secondaryIpRanges.reservedInternalRange").quirk(Filled).quirk(Link),
        patched_alone("allowSubnetCidrRoutesOverlap"),
        patched_alone("enableFlowLogs").quirk(Echo("logConfig")),
        patched_alone("logConfig").quirk(Unused(
            "enable",
            false.into(),
            &["aggregationInterval", "filterExpr", "flowSampling", "metadata", "metadataFields"],
        )),
        row("logConfig.filterExpr").implied("true"),
        patched_alone("privateIpv6GoogleAccess").implied("DISABLE_GOOGLE_ACCESS"),
        patched_alone("role"),
        patched_alone("stackType").implied("IPV4_ONLY").batch("stack"),
        patched_alone("ipv6AccessType").batch("stack"),
    ])
    .refusing_the_rest(Kind::Subnetwork, FIXED)
    .cutting(&[
        ("privateIpGoogleAccess", Cutting::Off, NO_APIS),
        ("privateIpv6GoogleAccess", Cutting::Off, NO_APIS),
    ])
}
