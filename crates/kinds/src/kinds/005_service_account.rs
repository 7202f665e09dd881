// A service account, named by its email. Its mark also records the roles that gkeel gave it.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 60,
    api: Api { name: "iam", operations: None },
    body: Some("iam.ServiceAccount"),
    paths: &["projects/{project}/serviceAccounts/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Pages { key: "accounts", query: &[("pageSize", "100")] },
        always_has: &["/name"],
        create: Create::PostBeside { name: "accountId", body: "serviceAccount" },
        patch: Patch::MaskBeside { body: "serviceAccount", with_path: false },
        guards: &[],
    }),
    mark: Mark::Description,
    cluster: ClusterTie::None,
    references: &[],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Allowed,
    removal: Removal::WhenUnused,
    planner: Planner::Accounts,
    table,
    document: Some(Document {
        spec: "gkeel.Account",
        required_metadata: &["name"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_service_account"],
        managed: ManagedWhen::WhenReferred,
        name: "account_id",
        location: None,
        attribute: "email",
        networks: &[],
        arguments: &[(
            "iam.ServiceAccount",
            rows! { account_id, create_ignore_already_exists, disabled, },
        )],
        implied: &[],
    }),
    sample: Sample { documents: sample::ACCOUNT, update: ("One", "Two"), lacks: &[] },
};

fn table() -> Table {
    Table::new([not_compared("etag", GOOGLES), not_compared("name", GOOGLES), marked_description()])
        .patching(&["description", "displayName"])
}
