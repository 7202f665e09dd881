// One member's role on a project. Its body has `role` and `member`, and it has no name.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 70,
    api: Api { name: "cloudresourcemanager", operations: None },
    body: None,
    paths: &["projects/{project}"],
    storage: Storage::Member,
    mark: Mark::Nowhere,
    cluster: ClusterTie::None,
    references: &[mentions(Kind::IamMember, "member", Kind::ServiceAccount)],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Allowed,
    removal: Removal::Pruned,
    planner: Planner::Accounts,
    table: || {
        let risk = "the account loses what only this role allows, such as pulling images";
        Table::default().cutting(&[("role", Cutting::Off, risk)])
    },
    document: None,
    terraform: Some(Terraform {
        types: &["google_project_iam_member"],
        managed: ManagedWhen::WithAccount,
        name: "role",
        location: None,
        attribute: "id",
        networks: &[],
        arguments: &[],
        implied: &[],
    }),
    sample: Sample {
        documents: sample::ACCOUNT,
        update: ("roles/viewer", "roles/viewer, roles/browser"),
        lacks: &[],
    },
};
