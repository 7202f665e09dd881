// A plan of Backup for GKE. Its body has no `name`, and its `cluster` is a full path.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 30,
    api: Api { name: "gkebackup", operations: Some(Operations::Standard) },
    body: Some("gkebackup.BackupPlan"),
    paths: &["projects/{project}/locations/{location}/backupPlans/{name}"],
    storage: Storage::Own(Calls {
        listing: Listing::Pages { key: "backupPlans", query: &[] },
        always_has: &["/name"],
        create: Create::PostWithQuery("backupPlanId"),
        patch: Patch::MaskInQuery,
        guards: &[(UpdateMethod::Patch, "etag")],
    }),
    mark: Mark::Labels("labels"),
    cluster: ClusterTie::Field("cluster"),
    references: &[mentions(Kind::BackupPlan, "cluster", Kind::Cluster)],
    known_later: None,
    loss: Disruption::None,
    replacement: Replacement::Allowed,
    removal: Removal::Pruned,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "gkebackup.BackupPlan",
        required_metadata: &["name"],
        optional_metadata: &["project", "location"],
    }),
    terraform: Some(Terraform {
        types: &["google_gke_backup_backup_plan"],
        managed: ManagedWhen::Always,
        name: "name",
        location: Some("location"),
        attribute: "id",
        networks: &[],
        arguments: &[("gkebackup.BackupPlan", rows! { name, location, })],
        implied: implied! {
            "backupConfig." {
                "allNamespaces": Zero, "encryptionKey": Zero, "permissiveMode": Zero,
                "selectedApplications": Zero, "selectedNamespaceLabels": Zero,
                "selectedNamespaces": Zero,
            }
            "" {
                "backupSchedule.cronSchedule": Zero, "backupSchedule.rpoConfig": Zero,
                "labels": Zero,
            }
        },
    }),
    sample: Sample {
        documents: &[
            sample::CLUSTER,
            "kind: BackupPlan, metadata: {name: daily}, \
             spec: {cluster: main, description: One, backupConfig: {allNamespaces: true}}",
        ],
        update: ("One", "Two"),
        lacks: &[],
    },
};

fn table() -> Table {
    Table::new([
        labels(),
        immutable("cluster").quirk(Link),
        row("deactivated").quirk(OneWay(How::Unsupported("this cannot be undone"))),
        row("retentionPolicy.locked").quirk(OneWay(How::Unsupported("this cannot be undone"))),
        row("backupSchedule").quirk(OneOf(&[&["cronSchedule"], &["rpoConfig"]])),
        row("backupConfig").quirk(OneOf(&[
            &["allNamespaces"],
            &["selectedApplications"],
            &["selectedNamespaceLabels"],
            &["selectedNamespaces"],
        ])),
    ])
    .patching(&[
        "backupConfig",
        "backupSchedule",
        "deactivated",
        "description",
        "labels",
        "retentionPolicy",
    ])
}
