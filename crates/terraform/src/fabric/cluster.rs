//! `gke-cluster-autopilot` and `gke-cluster-standard`: the cluster, its topic and its outputs.

use gkeel_spec::{ClusterRef, Node, Resource};

use super::rows::InputMapping::{self, Block, Each, From, Same, Within};
use super::{FabricCall, FabricModule, autoscaling, backup, features, network};
use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::gke_module::Declared;
use crate::provider::{self, CLUSTER, Lifecycle, TOPIC, cluster_id};
use crate::value::{derived, template};

const TOPIC_NAME: &str = "gke-pubsub-notifications";
const NOTIFICATIONS: &str = "enable_features.upgrade_notifications";

const BOTH: &[InputMapping] = &[
    Same("name description location min_master_version deletion_protection"),
    From("project", "project_id"),
    From("resource_labels", "labels"),
    From("fleet.project", "fleet_project"),
    From("release_channel.channel", "release_channel"),
    From(
        "master_auth.client_certificate_config.issue_client_certificate",
        "issue_client_certificate",
    ),
];

const MAINTENANCE: &[InputMapping] = &[Within(
    "maintenance_config",
    &[
        From("daily_maintenance_window.start_time", "daily_window_start_time"),
        Block("recurring_window", "recurring_window", &[Same("start_time end_time recurrence")]),
    ],
)];

const EXCLUSION: &[InputMapping] = &[From("exclusion_name", "name"), Same("start_time end_time")];
const SCOPED_EXCLUSION: &[InputMapping] =
    &[Within(super::rows::ITEM, EXCLUSION), From("exclusion_options.scope", "scope")];

const AUTOPILOT: &[InputMapping] = &[Within(
    "node_config",
    &[
        From(
            "cluster_autoscaling.auto_provisioning_defaults.boot_disk_kms_key",
            "boot_disk_kms_key",
        ),
        From("cluster_autoscaling.auto_provisioning_defaults.service_account", "service_account"),
        From("node_pool_auto_config.network_tags.tags", "tags"),
        From("node_pool_auto_config.resource_manager_tags", "resource_manager_tags"),
        From(
            "node_pool_auto_config.node_kubelet_config.insecure_kubelet_readonly_port_enabled",
            "kubelet_readonly_port_enabled",
        ),
    ],
)];

const STANDARD: &[InputMapping] = &[
    From("default_max_pods_per_node", "max_pods_per_node"),
    From("initial_node_count", "default_nodepool.initial_node_count"),
    From("remove_default_node_pool", "default_nodepool.remove_pool"),
    From(
        "node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled",
        "node_config.kubelet_readonly_port_enabled",
    ),
    Block(
        "node_config",
        "node_config",
        &[
            Same("boot_disk_kms_key service_account tags resource_manager_tags"),
            From("labels", "k8s_labels"),
            From("resource_labels", "labels"),
            From("workload_metadata_config.mode", "workload_metadata_config_mode"),
        ],
    ),
];

pub fn read(call: &FabricCall<'_>, reading: &mut ReaderState<'_>) -> Declared {
    let arguments = block(call);
    let lifecycle =
        Lifecycle::ignoring((call.variant() == FabricModule::Standard).then_some("node_config"));
    let mut resources = provider::read(
        &provider::ResourceBlock { lifecycle, ..call.resource(CLUSTER, &arguments) },
        reading,
    );
    let Some(cluster) = resources.first().map(Resource::as_cluster_ref) else {
        return Declared { resources, outputs: Node::default() };
    };

    resources.extend(backup::plans(call, &cluster, reading));
    if makes_topic(call).holds() {
        let mut topic = call.block_of(&[From(
            "kms_key_name",
            "enable_features.upgrade_notifications.kms_key_name",
        )]);
        topic.set("project", call.project());
        topic.set("name", call.fixed(TOPIC_NAME));
        topic.set("labels.content", call.fixed("gke-notifications"));
        resources.extend(call.declare(TOPIC, &topic, None, reading));
    }
    Declared { outputs: outputs(call, &cluster), resources }
}

fn block(call: &FabricCall<'_>) -> Arguments {
    let mut block = call.block_of(BOTH);
    let zones = call.get("node_locations");
    block.set("node_locations", When::filled(zones).then(zones));
    match call.variant() {
        FabricModule::Autopilot => autopilot(call, &mut block),
        _ => standard(call, &mut block),
    }
    block.block("maintenance_policy", true, |policy| {
        call.write(MAINTENANCE, policy);
        let rows = if call.since(31, 0) { SCOPED_EXCLUSION } else { EXCLUSION };
        call.write(
            &[Each("maintenance_exclusion", "maintenance_config.maintenance_exclusions", rows)],
            policy,
        );
    });
    notifications(call, &mut block);
    network::write(call, &mut block);
    features::write(call, &mut block);
    block
}

fn autopilot(call: &FabricCall<'_>, block: &mut Arguments) {
    block.set("enable_autopilot", call.fixed(true));
    block.set("initial_node_count", call.fixed(1));
    block.block("cluster_autoscaling.auto_provisioning_defaults", true, |_| {});
    block.block("node_pool_auto_config.node_kubelet_config", call.since(39, 2), |_| {});
    call.write(AUTOPILOT, block);
}

fn standard(call: &FabricCall<'_>, block: &mut Arguments) {
    block.set("initial_node_count", call.fixed(1));
    block.set("remove_default_node_pool", call.fixed(true));
    call.write(STANDARD, block);
    let shielded = call.get("enable_features.shielded_nodes");
    block.block("node_config.shielded_instance_config", When::on(shielded), |config| {
        config.set("enable_secure_boot", shielded);
        config.set("enable_integrity_monitoring", shielded);
    });
    autoscaling::write(call, block);
}

fn makes_topic(call: &FabricCall<'_>) -> When {
    call.not_null(NOTIFICATIONS) & !call.not_null("enable_features.upgrade_notifications.topic_id")
}

fn own_topic(call: &FabricCall<'_>) -> Node {
    template([&call.project()], |[project]| format!("projects/{project}/topics/{TOPIC_NAME}"))
}

fn notifications(call: &FabricCall<'_>, block: &mut Arguments) {
    const ROWS: &[InputMapping] = &[Within(
        NOTIFICATIONS,
        &[Same("enabled"), From("topic", "topic_id"), From("filter.event_type", "event_types")],
    )];
    block.block("notification_config.pubsub", call.not_null(NOTIFICATIONS), |pubsub| {
        pubsub.set("enabled", derived(call.get(NOTIFICATIONS), true));
        pubsub.set("topic", derived(call.get(NOTIFICATIONS), own_topic(call).value));
        call.write(ROWS, pubsub);
    });
}

fn outputs(call: &FabricCall<'_>, cluster: &ClusterRef) -> Node {
    let id = cluster_id(cluster);
    call.outputs([
        (
            "self_link",
            template([&id], |[id]| format!("https://container.googleapis.com/v1beta1/{id}")),
        ),
        ("id", id),
        ("location", cluster.location.clone()),
        ("name", cluster.name.clone()),
        ("notifications", makes_topic(call).then(own_topic(call))),
        ("workload_identity_pool", features::workload_pool(call)),
    ])
}
