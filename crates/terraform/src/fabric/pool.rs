//! `gke-nodepool`: the pool, its service account and its outputs.

use gkeel_spec::Node;

use super::autoscaling::BLUE_GREEN;
use super::rows::InputMapping::{self, Block, Each, From, IfOn, Same, Within};
use super::{FabricCall, node_config};
use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::gke_module::Declared;
use crate::provider::{NODE_POOL, SERVICE_ACCOUNT, account_email, cluster_id};
use crate::value::{compose, template};

const POOL: &[InputMapping] = &[
    Same("name location max_pods_per_node node_locations"),
    From("project", "project_id"),
    From("version", "gke_version"),
    From("node_count", "node_count.current"),
    Within(
        "nodepool_config",
        &[
            Block("management", "management", &[Same("auto_repair auto_upgrade")]),
            Block("placement_policy", "placement_policy", &[Same("type policy_name tpu_topology")]),
            IfOn("queued_provisioning.enabled", "queued_provisioning"),
            Block(
                "upgrade_settings",
                "upgrade_settings",
                &[
                    Same("max_surge max_unavailable strategy"),
                    Block("blue_green_settings", "blue_green_settings", BLUE_GREEN),
                ],
            ),
        ],
    ),
    Block(
        "network_config",
        "pod_range.secondary_pod_range",
        &[Same("enable_private_nodes"), Within(super::rows::ITEM, POD_RANGE)],
    ),
    Block(
        "network_config",
        "network_config",
        &[
            Same("enable_private_nodes"),
            Within("pod_range", POD_RANGE),
            From(
                "network_performance_config.total_egress_bandwidth_tier",
                "total_egress_bandwidth_tier",
            ),
            IfOn("pod_cidr_overprovision_config.disabled", "pod_cidr_overprovisioning_disabled"),
            Each(
                "additional_node_network_configs",
                "additional_node_network_configs",
                &[Same("network subnetwork")],
            ),
            Each(
                "additional_pod_network_configs",
                "additional_pod_network_configs",
                &[Same("subnetwork secondary_pod_range max_pods_per_node")],
            ),
        ],
    ),
];

const POD_RANGE: &[InputMapping] = &[
    From("create_pod_range", "create"),
    From("pod_ipv4_cidr_block", "cidr"),
    From("pod_range", "name"),
];

pub fn read(call: &FabricCall<'_>, reading: &mut ReaderState<'_>) -> Declared {
    let (created, account_id) = (call.on("service_account.create"), account_id(call));
    let email = created
        .pick(account_email(&call.project(), &account_id), call.get("service_account.email"));
    let mut resources = call.declare(NODE_POOL, &block(call, &email), None, reading);
    let (name, cluster) =
        resources.first().map(|it| (it.name.clone(), it.cluster.clone())).unwrap_or_default();
    if created != When::No {
        let mut account = call.block_of(&[From("project", "project_id")]);
        account.set("account_id", created.then(account_id));
        let usual = compose([call.get("cluster_name"), call.get("name")], |[cluster, pool]| {
            format!("Terraform GKE {cluster} {pool}.")
        });
        let title = call.get("service_account.display_name");
        account.set("display_name", When::not_null(title).pick(title, usual));
        resources.extend(call.declare(SERVICE_ACCOUNT, &account, cluster.as_ref(), reading));
    }
    let cluster = cluster.as_ref().map(cluster_id).unwrap_or_default();
    let outputs = call.outputs([
        (
            "id",
            template([&cluster, &name], |[cluster, name]| format!("{cluster}/nodePools/{name}")),
        ),
        ("name", name),
        (
            "service_account_iam_email",
            template([&email], |[email]| format!("serviceAccount:{email}")),
        ),
        ("service_account_email", email),
    ]);
    Declared { resources, outputs }
}

fn account_id(call: &FabricCall<'_>) -> Node {
    let email = call.get("service_account.email");
    let given = compose([email], |[email]| email.split('@').next().unwrap_or(email).to_owned());
    When::not_null(email)
        .pick(given, template([call.get("name")], |[name]| format!("tf-gke-{name}")))
}

fn block(call: &FabricCall<'_>, email: &Node) -> Arguments {
    let mut block = call.block_of(POOL);
    let id = call.get("cluster_id");
    block.set("cluster", if When::filled(id) == When::No { call.get("cluster_name") } else { id });
    // The provider takes both counts only for a pool that exists, and then keeps to the current one.
    let is_sized = When::positive(call.get("node_count.current")).holds();
    block.set("initial_node_count", When::from(!is_sized).then(call.get("node_count.initial")));
    block.block("autoscaling", call.not_null("nodepool_config.autoscaling"), |autoscaling| {
        let input = |name: &str| call.get(&format!("nodepool_config.autoscaling.{name}"));
        let total = When::on(input("use_total_nodes"));
        autoscaling.set("location_policy", input("location_policy"));
        for limit in ["min_node_count", "max_node_count"] {
            autoscaling.set(limit, (!total.clone()).then(input(limit)));
            autoscaling.set(&format!("total_{limit}"), total.then(input(limit)));
        }
    });
    block.block("node_config", true, |config| node_config::write(call, email, config));
    block
}
