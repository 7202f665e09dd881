//! The arguments that the provider refuses together, before Google sees any of them.

use gkeel_diag::{Diagnostic, rule};
use gkeel_spec::{Author, Dialect, Node, Query, Resource};
use serde_json::Value as Json;

use super::ResourceBlock;
use crate::ReaderState;
use crate::value::{argument, blocks, to_bool, to_int};

/// An argument, with a test of its value.
#[derive(Clone, Copy)]
struct Argument(&'static str, fn(&Node) -> bool);

/// Most conflicts hold whatever the values are, even `false`.
const fn set(path: &'static str) -> Argument {
    Argument(path, |_| true)
}

/// The first argument cannot be given with any of the others.
type Conflicts = &'static [(Argument, &'static [Argument])];

const RANGE_NAMES: &[Argument] = &[
    set("ip_allocation_policy.cluster_secondary_range_name"),
    set("ip_allocation_policy.services_secondary_range_name"),
];

const WINDOWS: [&str; 3] =
    ["daily_maintenance_window", "recurring_maintenance_window", "recurring_window"];

pub const OF_CLUSTER: Table = Table(&[
    (
        set("enable_autopilot"),
        &[
            set("addons_config.dns_cache_config"),
            set("addons_config.network_policy_config"),
            set("addons_config.stateful_ha_config"),
            set("binary_authorization.enabled"),
            set("cluster_autoscaling.enabled"),
            set("cluster_autoscaling.resource_limits"),
            set("default_max_pods_per_node"),
            set("enable_intranode_visibility"),
            set("enable_shielded_nodes"),
            set("network_policy"),
            set("node_pool"),
            set("remove_default_node_pool"),
        ],
    ),
    (set("binary_authorization.enabled"), &[set("binary_authorization.evaluation_mode")]),
    (
        Argument(
            "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings.strategy",
            is_blue_green,
        ),
        &[
            Argument(
                "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings.max_surge",
                is_positive,
            ),
            Argument(
                "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings.max_unavailable",
                is_positive,
            ),
        ],
    ),
    (set("cluster_ipv4_cidr"), &[set("ip_allocation_policy")]),
    (set("cluster_telemetry"), &[set("logging_service"), set("monitoring_service")]),
    (set("enable_tpu"), &[set("tpu_config")]),
    (set("ip_allocation_policy.cluster_ipv4_cidr_block"), RANGE_NAMES),
    (set("ip_allocation_policy.services_ipv4_cidr_block"), RANGE_NAMES),
    (Argument("remove_default_node_pool", is_true), &[set("node_version")]),
    (Argument("skip_node_pool_refresh", is_true), &[set("node_pool")]),
]);

pub const OF_POOL: Table = Table(&[
    (set("name"), &[set("name_prefix")]),
    (
        Argument("upgrade_settings.strategy", is_blue_green),
        &[
            Argument("upgrade_settings.max_surge", is_positive),
            Argument("upgrade_settings.max_unavailable", is_positive),
        ],
    ),
    (
        Argument("upgrade_settings.strategy", |it| it.as_str() == Some("SURGE")),
        &[set("upgrade_settings.blue_green_settings")],
    ),
]);

fn is_blue_green(value: &Node) -> bool {
    value.as_str() == Some("BLUE_GREEN")
}

fn is_true(value: &Node) -> bool {
    to_bool(value) == Some(true)
}

fn is_positive(value: &Node) -> bool {
    to_int(value).is_some_and(|number| number > 0)
}

/// What the provider refuses of a cluster, and is no pair of arguments.
pub fn report_lone(block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) {
    if block.dialect != Dialect::Provider {
        return;
    }
    let mut refuse = |value: &Node, message: &str, help: &str| {
        let refusal = Diagnostic::error(rule::PROVIDER_ARGUMENTS_CONFLICT, message);
        reading.report(refusal.at(value.origin.anchor()).help(help));
    };
    let all = |path| block.get(path).map(blocks).unwrap_or_default();
    for policy in all("maintenance_policy") {
        if WINDOWS.iter().all(|window| argument(policy, window).is_none()) {
            let help = "add a `daily_maintenance_window` or a `recurring_window`";
            refuse(policy, "Terraform refuses a `maintenance_policy` with no window", help);
        }
    }
    for limit in all("cluster_autoscaling.resource_limits") {
        if let Some(most) = argument(limit, "maximum").filter(|it| to_int(it) == Some(0)) {
            let message = "Terraform refuses a `maximum` of 0 in `resource_limits`";
            refuse(most, message, "use 1 or more, or remove the limit");
        }
    }
}

/// The provider creates a cluster only with its nodes at the control plane's version.
pub fn report_node_version(
    block: &ResourceBlock<'_>,
    cluster: &Resource,
    reading: &mut ReaderState<'_>,
) -> Option<()> {
    let nodes = block
        .get("node_version")
        .filter(|_| block.get("remove_default_node_pool").is_none_or(|it| !is_true(it)))?;
    let control_plane = block.get("min_master_version").map_or(Some(""), Node::as_str)?;
    if nodes.as_str()?.split('-').next() == control_plane.split('-').next() {
        return None;
    }
    let live = cluster.shown_id().cluster_id().filter(|_| cluster.id().is_some());
    if live.and_then(|id| reading.ask(Query::cluster(id))).is_none_or(Json::is_null) {
        let message =
            "Terraform creates a cluster only if `node_version` equals `min_master_version`";
        let conflict = Diagnostic::warning(rule::PROVIDER_ARGUMENTS_CONFLICT, message);
        reading.report(
            conflict
                .at(nodes.origin.anchor())
                .help("give both the same version, or remove `node_version`"),
        );
    }
    Some(())
}

pub struct Table(Conflicts);

impl Table {
    pub fn report(&self, block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) {
        // An unknown value may turn out to be null, and an unknown list of blocks to be empty.
        // A module may leave out a whole block for what is in it.
        let is_sure = |value: &Node| match block.dialect {
            Dialect::Provider => !value.is_unknown(),
            _ => !value.any(&Node::is_unknown),
        };
        let given = |Argument(path, test): Argument| {
            let value = blocks(block.get(path)?).first().filter(|it| is_sure(it) && test(it))?;
            let own =
                value.origin.spelling.as_deref().filter(|_| block.dialect != Dialect::Provider);
            Some((own.unwrap_or(path), value))
        };
        let is_written = |value: &Node| value.any(&|part| part.origin.author == Author::User);
        // Fabric's own validations name its conflicts.
        for (argument, others) in self.0.iter().filter(|_| block.dialect != Dialect::Fabric) {
            let Some(one) = given(*argument) else { continue };
            for other in others.iter().filter_map(|other| given(*other)) {
                let mut places: Vec<_> =
                    [one, other].into_iter().filter(|(_, it)| is_written(it)).collect();
                places.sort_by_key(|(_, value)| value.origin.span);
                let Some((_, last)) = places.pop() else { continue };
                let message = format!("Terraform refuses `{}` together with `{}`", other.0, one.0);
                let place = |value: &Node| match value.as_map() {
                    Some(_) => value.origin.anchor(),
                    None => value.origin.span,
                };
                let conflict = Diagnostic::error(rule::PROVIDER_ARGUMENTS_CONFLICT, message)
                    .at(place(last))
                    .help("remove one of the two, or set it to null");
                reading.report(places.into_iter().fold(conflict, |conflict, (name, value)| {
                    conflict.label(place(value), format!("`{name}` is set here"))
                }));
            }
        }
    }
}
