// A Pub/Sub topic. Its body has no `name`.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 40,
    api: Api { name: "pubsub", operations: None },
    body: Some("pubsub.Topic"),
    paths: &["projects/{project}/topics/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Pages { key: "topics", query: &[("pageSize", "1000")] },
        always_has: &["/name"],
        create: Create::Put,
        patch: Patch::MaskBeside { body: "topic", with_path: true },
        guards: &[],
    }),
    mark: Mark::Labels("labels"),
    cluster: ClusterTie::None,
    references: &[
        mentions(
            Kind::Topic,
            "messageTransforms.aiInference.serviceAccountEmail",
            Kind::ServiceAccount,
        ),
        mentions(
            Kind::Topic,
            "ingestionDataSourceSettings.awsKinesis.gcpServiceAccount",
            Kind::ServiceAccount,
        ),
        mentions(
            Kind::Topic,
            "ingestionDataSourceSettings.awsMsk.gcpServiceAccount",
            Kind::ServiceAccount,
        ),
        mentions(
            Kind::Topic,
            "ingestionDataSourceSettings.azureEventHubs.gcpServiceAccount",
            Kind::ServiceAccount,
        ),
        mentions(
            Kind::Topic,
            "ingestionDataSourceSettings.confluentCloud.gcpServiceAccount",
            Kind::ServiceAccount,
        ),
    ],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Allowed,
    removal: Removal::WhenUnused,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "pubsub.Topic",
        required_metadata: &["name"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_pubsub_topic"],
        managed: ManagedWhen::WhenReferred,
        name: "name",
        location: None,
        attribute: "id",
        networks: &[],
        arguments: &[("pubsub.Topic", rows! { name, })],
        implied: implied! {
            "" { "kmsKeyName": Zero, "labels": Zero, "messageRetentionDuration": Zero }
        },
    }),
    sample: Sample {
        documents: &[
            "kind: Topic, metadata: {name: events}, spec: {labels: {team: a}}",
            "kind: Cluster, metadata: {name: main, location: us-east1-b}, spec: \
             {notificationConfig: {pubsub: {enabled: true, topic: projects/demo/topics/events}}}",
        ],
        update: ("team: a", "team: b"),
        lacks: &[Stage::Import],
    },
};

fn table() -> Table {
    Table::new([
        not_compared("name", GOOGLES),
        labels(),
        row("messageTransforms").quirk(Ordered),
        not_compared("satisfiesPzs", GOOGLES),
        not_compared("tags", CREATION_ONLY),
    ])
    .patching(&[
        "ingestionDataSourceSettings",
        "kmsKeyName",
        "labels",
        "messageRetentionDuration",
        "messageStoragePolicy",
        "messageTransforms",
        "schemaSettings",
    ])
}
