// A GKE cluster. Its body has no `nodePools`, except in the request that creates it.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 10,
    api: Api::CONTAINER,
    body: Some("container.Cluster"),
    paths: &["projects/{project}/locations/{location}/clusters/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Pages { key: "clusters", query: &[("prettyPrint", "false")] },
        always_has: &["/name", "/status"],
        create: Create::PostUnder("cluster"),
        patch: Patch::None,
        guards: &[
            (UpdateMethod::ClusterUpdate, "etag"),
            (UpdateMethod::Verb("setResourceLabels"), "labelFingerprint"),
            (UpdateMethod::Verb("setMaintenancePolicy"), "maintenancePolicy.resourceVersion"),
        ],
    }),
    mark: Mark::Labels("resourceLabels"),
    cluster: ClusterTie::None,
    references: &[
        needs(
            Kind::Cluster,
            "autoscaling.autoprovisioningNodePoolDefaults.serviceAccount",
            Kind::ServiceAccount,
        ),
        needs(
            Kind::Cluster,
            "autoscaling.autoprovisioningRestrictionConfig.authorizedServiceAccounts",
            Kind::ServiceAccount,
        ),
        needs(Kind::Cluster, "nodeConfig.serviceAccount", Kind::ServiceAccount),
        needs(Kind::Cluster, "nodePools.config.serviceAccount", Kind::ServiceAccount),
        needs(Kind::Cluster, "notificationConfig.pubsub.topic", Kind::Topic),
    ],
    known_later: None,
    loss: Disruption::Cluster,
    replacement: Replacement::Allowed,
    removal: Removal::Destroyed,
    planner: Planner::Clusters,
    table: table::cluster::table,
    document: Some(Document {
        spec: "container.Cluster",
        required_metadata: &["name", "location"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_container_cluster"],
        managed: ManagedWhen::Always,
        name: "name",
        location: Some("location"),
        attribute: "id",
        networks: &[],
        arguments: &[],
        implied: &[],
    }),
    sample: Sample { documents: &[sample::CLUSTER], update: ("team: a", "team: b"), lacks: &[] },
};
