// A Cloud Router. Its body has no `nats`: each is a resource of its own, so that others' NATs stay.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 220,
    api: Api::COMPUTE,
    body: Some("compute.Router"),
    paths: &["projects/{project}/regions/{region}/routers/{name}"],
    storage: Storage::Own(Calls::COMPUTE),
    mark: Mark::Description,
    cluster: ClusterTie::Beneath,
    references: &[needs(Kind::Router, "network", Kind::Network)],
    known_later: None,
    loss: Disruption::Traffic,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::WhenUnused,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "compute.Router",
        required_metadata: &["name", "location"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_compute_router"],
        managed: ManagedWhen::OnRequest,
        name: "name",
        location: Some("region"),
        attribute: "name",
        networks: &["network"],
        arguments: &[("compute.Router", rows! { region, md5_authentication_keys, })],
        implied: &[],
    }),
    sample: Sample { documents: sample::ROUTER, update: ("One", "Two"), lacks: &[] },
};

const NOT_ADVERTISED: &str = "peers lose the routes that are no longer advertised";

fn table() -> Table {
    Table::new([
        not_compared("name", GOOGLES),
        not_compared("params", CREATION_ONLY),
        not_compared("nats", "each NAT is compared by itself"),
        not_compared("md5AuthenticationKeys", "Google never returns a key"),
        unsupported("bgpPeers", "gkeel does not manage BGP sessions"),
        unsupported("interfaces", "gkeel does not manage BGP sessions"),
        marked_description(),
        row("network").quirk(Link),
        row("bgp").effect(Disruption::Traffic),
        row("bgp.advertiseMode").implied("DEFAULT"),
        row("bgp.keepaliveInterval").implied(20),
    ])
    .patching(&["bgp", "description"])
    .refusing_the_rest(Kind::Router, FIXED)
    .cutting(&[
        ("bgp.advertiseMode", Cutting::Changed, NOT_ADVERTISED),
        ("bgp.advertisedGroups", Cutting::Narrowed, NOT_ADVERTISED),
        ("bgp.advertisedIpRanges", Cutting::Narrowed, NOT_ADVERTISED),
    ])
}
