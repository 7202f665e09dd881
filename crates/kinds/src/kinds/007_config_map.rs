// A config map in a GKE cluster. Its location is its namespace, and its body has `data`.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 80,
    api: Api { name: "kubernetes", operations: None },
    body: None,
    paths: &["namespaces/{location}/configmaps/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Never,
        always_has: &["/metadata/name"],
        create: Create::Kubernetes,
        patch: Patch::Merge,
        guards: &[(UpdateMethod::Patch, "metadata.resourceVersion")],
    }),
    mark: Mark::Labels("metadata.labels"),
    cluster: ClusterTie::Inside,
    references: &[],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Allowed,
    removal: Removal::Destroyed,
    planner: Planner::Plain,
    table: || Table::default().patching(&["data", "metadata"]),
    document: Some(Document {
        spec: "gkeel.ConfigMap",
        required_metadata: &["name", "cluster"],
        optional_metadata: &["namespace", "project", "location"],
    }),
    terraform: Some(Terraform {
        types: &[
            "kubernetes_config_map_v1",
            "kubernetes_config_map_v1_data",
            "kubernetes_config_map",
        ],
        managed: ManagedWhen::Never,
        name: "metadata.name",
        location: Some("metadata.namespace"),
        attribute: "id",
        networks: &[],
        arguments: &[],
        implied: &[],
    }),
    sample: Sample {
        documents: &[
            sample::CLUSTER,
            "kind: ConfigMap, metadata: {name: m, cluster: main}, data: {a: One}",
        ],
        update: ("One", "Two"),
        lacks: &[Stage::Import, Stage::ExportTerraform, Stage::ReadTerraform],
    },
};
