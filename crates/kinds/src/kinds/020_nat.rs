// A Cloud NAT, which is an entry of its router's `nats`. Its name is `ROUTER/NAT`.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 230,
    api: Api::COMPUTE,
    body: Some("compute.RouterNat"),
    paths: &["projects/{project}/regions/{region}/routers/{parent}/nats/{name}"],
    storage: Storage::Entry { parent: Kind::Router, list: "nats", key: "name" },
    mark: Mark::Parent,
    cluster: ClusterTie::Beneath,
    references: &[
        needs(Kind::Nat, "natIps", Kind::Address),
        needs(Kind::Nat, "drainNatIps", Kind::Address),
        needs(Kind::Nat, "rules.action.sourceNatActiveIps", Kind::Address),
        needs(Kind::Nat, "rules.action.sourceNatDrainIps", Kind::Address),
        needs(Kind::Nat, "subnetworks.name", Kind::Subnetwork),
        needs(Kind::Nat, "nat64Subnetworks.name", Kind::Subnetwork),
        needs(Kind::Nat, "rules.action.sourceNatActiveRanges", Kind::Subnetwork),
        needs(Kind::Nat, "rules.action.sourceNatDrainRanges", Kind::Subnetwork),
    ],
    known_later: None,
    loss: Disruption::Traffic,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::WhenUnused,
    planner: Planner::Plain,
    table,
    document: None,
    terraform: Some(Terraform {
        types: &["google_compute_router_nat"],
        managed: ManagedWhen::OnRequest,
        name: "name",
        location: Some("region"),
        attribute: "id",
        networks: &[],
        arguments: &[(
            "compute.RouterNat",
            rows! {
                name, router, region, initial_nat_ips,
                subnetwork => "subnetworks",
                nat64_subnetwork => "nat64Subnetworks",
            },
        )],
        implied: implied! {
            "" {
                "icmpIdleTimeoutSec": int(30), "udpIdleTimeoutSec": int(30),
                "tcpEstablishedIdleTimeoutSec": int(1200), "tcpTransitoryIdleTimeoutSec": int(30),
                "logConfig.enable": Zero, "subnetworks": Zero, "rules": Zero,
            }
        },
    }),
    sample: Sample { documents: sample::ROUTER, update: ("128", "256"), lacks: &[] },
};

const OTHER_ADDRESSES: &str =
    "traffic leaves from other addresses, which the other side may not admit";
const NOT_SERVED: &str = "private nodes and pods in the ranges that are left out lose the internet";

fn table() -> Table {
    Table::new([
        not_compared("name", GOOGLES),
        row("type").implied("PUBLIC"),
        row("endpointTypes").implied(["ENDPOINT_TYPE_VM"]),
        row("autoNetworkTier").quirk(Chosen),
        row("minPortsPerVm").quirk(Chosen),
        row("maxPortsPerVm").quirk(Chosen),
        row("icmpIdleTimeoutSec").implied(30),
        row("udpIdleTimeoutSec").implied(30),
        row("tcpEstablishedIdleTimeoutSec").implied(1200),
        row("tcpTransitoryIdleTimeoutSec").implied(30),
        row("tcpTimeWaitTimeoutSec").implied(120),
        row("logConfig").quirk(Unused("enable", false.into(), &["filter"])),
        row("natIpAllocateOption").quirk(OnlyWith("MANUAL_ONLY", "natIps")),
        row("natIps").quirk(Link),
        row("drainNatIps").quirk(Link),
        row("sourceSubnetworkIpRangesToNat").quirk(OnlyWith("LIST_OF_SUBNETWORKS", "subnetworks")),
        row("subnetworks.name").quirk(Link),
        row("subnetworks.sourceIpRangesToNat").implied(["ALL_IP_RANGES"]),
        row("nat64Subnetworks.name").quirk(Link),
        row("rules").effect(Disruption::Traffic),
        row("rules.action.sourceNatActiveIps").quirk(Link),
        row("rules.action.sourceNatDrainIps").quirk(Link),
        row("rules.action.sourceNatActiveRanges").quirk(Link),
        row("rules.action.sourceNatDrainRanges").quirk(Link),
    ])
    .patching(&[
        "autoNetworkTier",
        "drainNatIps",
        "enableDynamicPortAllocation",
        "enableEndpointIndependentMapping",
        "icmpIdleTimeoutSec",
        "logConfig",
        "maxPortsPerVm",
        "minPortsPerVm",
        "nat64Subnetworks",
        "natIpAllocateOption",
        "natIps",
        "rules",
        "sourceSubnetworkIpRangesToNat",
        "sourceSubnetworkIpRangesToNat64",
        "subnetworks",
        "tcpEstablishedIdleTimeoutSec",
        "tcpTimeWaitTimeoutSec",
        "tcpTransitoryIdleTimeoutSec",
        "udpIdleTimeoutSec",
    ])
    .refusing_the_rest(Kind::Nat, FIXED)
    .cutting(&[
        ("natIpAllocateOption", Cutting::Changed, OTHER_ADDRESSES),
        ("natIps", Cutting::Narrowed, OTHER_ADDRESSES),
        ("sourceSubnetworkIpRangesToNat", Cutting::Narrowed, NOT_SERVED),
        ("subnetworks", Cutting::Thinned, NOT_SERVED),
    ])
}
