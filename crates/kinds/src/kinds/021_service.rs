// An API that a project has enabled.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 190,
    api: Api { name: "serviceusage", operations: Some(Operations::Standard) },
    body: Some("gkeel.Service"),
    paths: &["projects/{project}/services/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Pages {
            key: "services",
            query: &[("filter", "state:ENABLED"), ("pageSize", "200")],
        },
        always_has: &["/name", "/state"],
        create: Create::Verb("enable"),
        patch: Patch::None,
        guards: &[],
    }),
    mark: Mark::Nowhere,
    cluster: ClusterTie::None,
    references: &[],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::Never("gkeel never disables an API"),
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "gkeel.Service",
        required_metadata: &["name"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_project_service"],
        managed: ManagedWhen::OnRequest,
        name: "service",
        location: None,
        attribute: "id",
        networks: &[],
        arguments: &[(
            "gkeel.Service",
            rows! {
                service, disable_on_destroy, disable_dependent_services,
                check_if_service_has_usage_on_destroy,
            },
        )],
        implied: &[],
    }),
    sample: Sample {
        documents: &["kind: Service, metadata: {name: sqladmin.googleapis.com}"],
        update: ("", ""),
        lacks: &[Stage::Update, Stage::Destroy],
    },
};

fn table() -> Table {
    Table::new([not_compared("state", GOOGLES).quirk(Gone("DISABLED".into()))])
}
