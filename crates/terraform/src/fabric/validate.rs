//! What the modules' own validations refuse, and what they accept but do nothing with.

use gkeel_diag::rule::{MISSING_REQUIRED_INPUT, UNSUPPORTED_INPUT, VARIABLE_VALIDATION_FAILED};
use gkeel_diag::{Diagnostic, RuleId, closest};
use gkeel_spec::{Author, Node};

use super::features::{CONTROL_PLANE_METRICS, Component, OTHER_LOGS, WORKLOAD_METRICS};
use super::{FabricCall, FabricModule};
use crate::ReaderState;
use crate::builder::When;
use crate::value::blocks;

const BACKUP_PLANS_IGNORED: RuleId = RuleId("backup-plans-ignored");
const EVENT_TYPE: RuleId = RuleId("fabric-notification-event-type");
const FQDN_NEEDS_DATAPLANE_V2: RuleId = RuleId("fabric-fqdn-needs-dataplane-v2");
const KUBE_STATE_NEEDS_PROMETHEUS: RuleId = RuleId("fabric-kube-state-needs-prometheus");
const PRIVATE_ENDPOINT_NEEDS_PRIVATE_NODES: RuleId =
    RuleId("fabric-private-endpoint-needs-private-nodes");
const RANGE_NAMES_AND_BLOCKS: RuleId = RuleId("fabric-range-names-and-blocks");
const RELEASE_CHANNEL: RuleId = RuleId("fabric-release-channel");
const SYSTEM_LOGS_REQUIRED: RuleId = RuleId("fabric-system-logs-required");
const SYSTEM_METRICS_REQUIRED: RuleId = RuleId("fabric-system-metrics-required");
const WORKLOAD_METADATA_MODE: RuleId = RuleId("fabric-workload-metadata-mode");

const EVENT_TYPES: &[&str] =
    &["UPGRADE_EVENT", "UPGRADE_AVAILABLE_EVENT", "UPGRADE_INFO_EVENT", "SECURITY_BULLETIN_EVENT"];

/// Inputs that take one of a few words.
const CHOICES: [(&str, RuleId, &[&str]); 4] = [
    ("enable_features.upgrade_notifications.event_types", EVENT_TYPE, EVENT_TYPES),
    (
        "cluster_autoscaling.autoscaling_profile",
        VARIABLE_VALIDATION_FAILED,
        &["BALANCED", "OPTIMIZE_UTILIZATION"],
    ),
    (
        "cluster_autoscaling.auto_provisioning_defaults.disk_type",
        VARIABLE_VALIDATION_FAILED,
        &["pd-standard", "pd-ssd", "pd-balanced"],
    ),
    (
        "node_pool_auto_config.cgroup_mode",
        VARIABLE_VALIDATION_FAILED,
        &["CGROUPMODE_UNSPECIFIED", "CGROUPMODE_V1", "CGROUPMODE_V2"],
    ),
];

pub fn inputs(call: &FabricCall<'_>, reading: &mut ReaderState<'_>) {
    let findings = choices(call).into_iter().chain(prerequisites(call)).chain(others(call));
    reading.diagnostics.extend(findings);
}

fn choices(call: &FabricCall<'_>) -> Vec<Diagnostic> {
    let autopilot = (call.variant() == FabricModule::Autopilot).then_some((
        "release_channel",
        RELEASE_CHANNEL,
        &["RAPID", "REGULAR", "STABLE"][..],
    ));
    let metadata = call.since(35, 1).then_some((
        "node_config.workload_metadata_config_mode",
        WORKLOAD_METADATA_MODE,
        &["GCE_METADATA", "GKE_METADATA"][..],
    ));
    let refused = |(path, rule, words): (&str, RuleId, &[&str])| {
        let refuse = |given: &Node| {
            let text = given.as_str().filter(|text| !words.contains(text))?;
            let error =
                Diagnostic::error(rule, format!("`{path}` must be one of {}", words.join(", ")));
            let meant = closest(text, words.iter().copied()).or(words.first().copied())?;
            Some(error.at(given.origin.span).help(format!("for example, write \"{meant}\"")))
        };
        blocks(call.get(path)).iter().filter_map(refuse).collect::<Vec<_>>()
    };
    CHOICES.into_iter().chain(autopilot).chain(metadata).flat_map(refused).collect()
}

/// Switches that need another switch of the same input.
fn prerequisites(call: &FabricCall<'_>) -> Vec<Diagnostic> {
    let names =
        |components: &[Component]| components.iter().map(|(name, _)| *name).collect::<Vec<_>>();
    let all_metrics = [names(&CONTROL_PLANE_METRICS), names(&WORKLOAD_METRICS)].concat();
    let table = [
        (
            PRIVATE_ENDPOINT_NEEDS_PRIVATE_NODES,
            "access_config",
            vec!["ip_access.disable_public_endpoint"],
            "private_nodes",
        ),
        (FQDN_NEEDS_DATAPLANE_V2, "enable_features", vec!["fqdn_network_policy"], "dataplane_v2"),
        (SYSTEM_LOGS_REQUIRED, "logging_config", names(&OTHER_LOGS), "enable_system_logs"),
        (SYSTEM_METRICS_REQUIRED, "monitoring_config", all_metrics, "enable_system_metrics"),
        (
            KUBE_STATE_NEEDS_PROMETHEUS,
            "monitoring_config",
            names(&WORKLOAD_METRICS),
            "enable_managed_prometheus",
        ),
    ];
    let unmet = |(rule, input, switches, needed): (RuleId, &str, Vec<&str>, &str)| {
        let off = call.get(input).at(needed).filter(|flag| flag.as_bool() == Some(false))?;
        let is_on =
            |name| Some((name, call.get(input).at(name).filter(|flag| When::on(flag).holds())?));
        let (name, on) = switches.into_iter().find_map(is_on)?;
        let default =
            if on.origin.author == Author::User { "" } else { ", which is on by default," };
        let error =
            Diagnostic::error(rule, format!("in `{input}`, `{name}`{default} needs `{needed}`"));
        Some(between(error, on, off).help(format!("set `{needed} = true`, or turn `{name}` off")))
    };
    table.into_iter().filter_map(unmet).collect()
}

/// Places a finding at the later of two values that the user wrote, and labels the other.
fn between(finding: Diagnostic, one: &Node, other: &Node) -> Diagnostic {
    let mut both = [one, other].map(|it| (it.origin.author == Author::User, it.origin.anchor()));
    both.sort_unstable();
    let [(written, earlier), (_, later)] = both;
    finding.at(later).label(earlier.filter(|_| written), "it conflicts with this")
}

fn others(call: &FabricCall<'_>) -> impl Iterator<Item = Diagnostic> {
    let (names, ranges) = (
        call.get("vpc_config.secondary_range_names"),
        call.get("vpc_config.secondary_range_blocks"),
    );
    let both_ranges = (When::not_null(names) & When::not_null(ranges)).holds().then(|| {
        let message = "`vpc_config` has both `secondary_range_names` and `secondary_range_blocks`";
        let help = "keep the names for ranges that exist, or the blocks for GKE to make them";
        between(Diagnostic::error(RANGE_NAMES_AND_BLOCKS, message), names, ranges).help(help)
    });
    let plans = call.get("backup_configs.backup_plans");
    let idle_plans =
        (When::filled(plans) & !call.on("backup_configs.enable_backup_agent")).holds().then(|| {
            Diagnostic::warning(
                BACKUP_PLANS_IGNORED,
                "`backup_plans` makes no plan without `enable_backup_agent`",
            )
            .at(plans.origin.anchor())
            .help("set `enable_backup_agent = true` in `backup_configs`")
        });
    let peering = call.get("private_cluster_config.peering_config");
    let peering = When::not_null(peering).holds().then(|| {
        Diagnostic::error(
            UNSUPPORTED_INPUT,
            "gkeel cannot honour `peering_config`: it does not manage peering routes",
        )
        .at(peering.origin.anchor())
        .help("move it to a google_compute_network_peering_routes_config block")
    });
    let unnamed = call.on("service_account.create")
        & !call.not_null("service_account.email")
        & !call.not_null("name");
    let unnamed = unnamed.holds().then(|| {
        let message = "a service account is named after the pool, so the pool needs a `name`";
        Diagnostic::error(MISSING_REQUIRED_INPUT, message)
            .at(call.get("service_account.create").origin.anchor())
    });
    [both_ranges, idle_plans, peering, unnamed].into_iter().flatten()
}
