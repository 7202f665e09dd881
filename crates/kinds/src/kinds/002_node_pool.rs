// A pool of a GKE cluster's nodes.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 20,
    api: Api::CONTAINER,
    body: Some("container.NodePool"),
    paths: &["projects/{project}/locations/{location}/clusters/{cluster}/nodePools/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Inside(Kind::Cluster),
        always_has: &["/name", "/status"],
        create: Create::PostUnder("nodePool"),
        patch: Patch::None,
        guards: &[(UpdateMethod::PoolUpdate, "etag")],
    }),
    mark: Mark::Labels("config.labels"),
    cluster: ClusterTie::Inside,
    references: &[needs(Kind::NodePool, "config.serviceAccount", Kind::ServiceAccount)],
    known_later: None,
    loss: Disruption::Nodes,
    replacement: Replacement::Allowed,
    removal: Removal::Pruned,
    planner: Planner::Clusters,
    table: table::pool::table,
    document: Some(Document {
        spec: "container.NodePool",
        required_metadata: &["name", "cluster"],
        optional_metadata: &["project", "location"],
    }),
    terraform: Some(Terraform {
        types: &["google_container_node_pool"],
        managed: ManagedWhen::Always,
        name: "name",
        location: Some("location"),
        attribute: "id",
        networks: &[],
        arguments: &[],
        implied: &[],
    }),
    sample: Sample { documents: &[sample::CLUSTER], update: ("tier: a", "tier: b"), lacks: &[] },
};
