// A project's custom role. A deleted one keeps its name, and can be restored for seven days.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 240,
    api: Api { name: "iam", operations: None },
    body: Some("iam.Role"),
    paths: &["projects/{project}/roles/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Pages {
            key: "roles",
            query: &[("view", "FULL"), ("showDeleted", "true"), ("pageSize", "1000")],
        },
        always_has: &["/name"],
        create: Create::PostBeside { name: "roleId", body: "role" },
        patch: Patch::MaskInQuery,
        guards: &[(UpdateMethod::Patch, "etag")],
    }),
    mark: Mark::Description,
    cluster: ClusterTie::Beneath,
    references: &[mentions(Kind::IamMember, "role", Kind::Role)],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::WhenUnused,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "iam.Role",
        required_metadata: &["name"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_project_iam_custom_role"],
        managed: ManagedWhen::OnRequest,
        name: "role_id",
        location: None,
        attribute: "name",
        networks: &[],
        arguments: &[("iam.Role", rows! { role_id, permissions => "includedPermissions", })],
        implied: implied! { "" { "stage": text("GA") } },
    }),
    sample: Sample {
        documents: &["kind: Role, metadata: {name: deployer}, \
             spec: {title: One, includedPermissions: [container.clusters.get]}"],
        update: ("One", "Two"),
        lacks: &[],
    },
};

fn table() -> Table {
    Table::new([
        not_compared("name", GOOGLES),
        not_compared("etag", GOOGLES),
        not_compared("deleted", GOOGLES).quirk(Gone(true.into())),
        marked_description(),
        // Google would take a new role to be in its alpha stage.
        row("stage").implied("ALPHA").quirk(Demanded("GA".into())),
    ])
    .patching(&["description", "includedPermissions", "stage", "title"])
    .cutting(&[
        ("includedPermissions", Cutting::Narrowed, "its holders lose the dropped permissions"),
        ("stage", Cutting::Off, "its holders lose all its permissions"),
    ])
}
