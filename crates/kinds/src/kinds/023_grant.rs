// A role for some members on one resource. Whoever else is in that resource's policy stays.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 250,
    api: Api { name: "iam", operations: None },
    body: Some("gkeel.Grant"),
    paths: &["projects/{project}/grants/{name}"],
    storage: Storage::Members,
    mark: Mark::Nowhere,
    cluster: ClusterTie::Beneath,
    references: &[
        mentions(Kind::Grant, "members", Kind::ServiceAccount),
        mentions(Kind::Grant, "resource", Kind::ServiceAccount),
        mentions(Kind::Grant, "resource", Kind::Subnetwork),
        mentions(Kind::Grant, "role", Kind::Role),
    ],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::Destroyed,
    planner: Planner::Accounts,
    table,
    document: Some(Document {
        spec: "gkeel.Grant",
        required_metadata: &["name"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &[
            "google_service_account_iam_member",
            "google_compute_subnetwork_iam_member",
            "google_kms_crypto_key_iam_member",
            "google_artifact_registry_repository_iam_member",
        ],
        managed: ManagedWhen::OnRequest,
        name: "role",
        location: None,
        attribute: "id",
        networks: &[],
        arguments: &[],
        implied: &[],
    }),
    sample: Sample {
        documents: &[
            "kind: ServiceAccount, metadata: {name: runner}",
            "kind: Grant, metadata: {name: users}, \
             spec: {resource: runner, role: roles/viewer, members: [group:a@example.com]}",
        ],
        update: ("group:a@", "group:b@example.com, group:a@"),
        lacks: &[],
    },
};

fn table() -> Table {
    let risk = "the members lose what only this role allows";
    Table::default().patching(&["members", "resource", "role"]).cutting(&[(
        "role",
        Cutting::Off,
        risk,
    )])
}
