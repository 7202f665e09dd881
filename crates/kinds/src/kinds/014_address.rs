// A reserved address or range, global or in a region. A worker pool may have one for its ingress.

use crate::vocabulary::*;

const SET_LABELS: UpdateMethod = UpdateMethod::Action("setLabels");

pub static KIND: Declaration = Declaration {
    rank: 130,
    api: Api::COMPUTE,
    body: Some("compute.Address"),
    paths: &[
        "projects/{project}/regions/{region}/addresses/{name}",
        "projects/{project}/global/addresses/{name}",
    ],
    storage: Storage::Own(Calls { guards: &[(SET_LABELS, "labelFingerprint")], ..Calls::COMPUTE }),
    mark: Mark::DescriptionAtCreation,
    cluster: ClusterTie::None,
    references: &[
        needs(Kind::Address, "network", Kind::Network),
        needs(Kind::Address, "subnetwork", Kind::Subnetwork),
    ],
    known_later: None,
    loss: Disruption::Traffic,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::WhenUnused,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "compute.Address",
        required_metadata: &["name"],
        optional_metadata: &["project", "location"],
    }),
    terraform: Some(Terraform {
        types: &["google_compute_address", "google_compute_global_address"],
        managed: ManagedWhen::OnRequest,
        name: "name",
        location: Some("region"),
        attribute: "self_link",
        networks: &[],
        arguments: &[("compute.Address", rows! { region, })],
        implied: &[],
    }),
    sample: Sample {
        documents: &["kind: Address, metadata: {name: ingress}, spec: {labels: {team: a}}"],
        update: ("team: a", "team: b"),
        lacks: &[],
    },
};

fn table() -> Table {
    Table::new([
        not_compared("name", GOOGLES),
        not_compared("labelFingerprint", GOOGLES),
        marked_description(),
        row("address").quirk(Chosen),
        row("addressType").implied("EXTERNAL"),
        row("ipVersion").implied("IPV4"),
        row("networkTier").implied("PREMIUM"),
        row("network").quirk(Link),
        row("subnetwork").quirk(Link),
        row("ipCollection").quirk(Link),
        // Google drops the labels of a new address.
        routed("labels", SET_LABELS, "labels")
            .quirk(Added(&[gkeel_gke::added::RESOURCE_LABEL_PREFIX]))
            .after_creation(AfterCreation::Always),
    ])
    .refusing_the_rest(Kind::Address, FIXED)
}
