//! What the module itself refuses: its validations, and inputs that it cannot be evaluated with.

use gkeel_diag::{Diagnostic, RuleId, closest, rule};
use gkeel_gke::Version;
use gkeel_spec::{Author, Node};

use super::call::GkeCall;
use super::lint::later;
use crate::ReaderState;
use crate::builder::When;
use crate::value::{blocks, describe, to_bool, to_int};

const ZONAL_WITHOUT_ZONES: RuleId = RuleId("zonal-without-zones");

/// An input, the major release from which it is validated, and what it or each item of it may be.
#[rustfmt::skip]
const CHOICES: &[(&str, u16, &[&str])] = &[
    ("enterprise_config", 36, &["STANDARD", "ENTERPRISE"]),
    ("monitoring_auto_monitoring_config_scope", 42, &["ALL", "NONE"]),
    ("network_tier_config", 42, &["NETWORK_TIER_DEFAULT", "NETWORK_TIER_STANDARD", "NETWORK_TIER_PREMIUM"]),
    ("node_metadata", 19, &["GKE_METADATA", "GCE_METADATA", "UNSPECIFIED", "GKE_METADATA_SERVER", "EXPOSE"]),
    ("node_pools_cgroup_mode", 36, &["", "CGROUP_MODE_UNSPECIFIED", "CGROUP_MODE_V1", "CGROUP_MODE_V2"]),
    ("logging_enabled_components", 33, &[
        "SYSTEM_COMPONENTS", "WORKLOADS", "APISERVER", "CONTROLLER_MANAGER", "SCHEDULER",
        "KCP_CONNECTION", "KCP_HPA", "KCP_SSHD",
    ]),
    ("monitoring_enabled_components", 33, &[
        "SYSTEM_COMPONENTS", "WORKLOADS", "APISERVER", "CONTROLLER_MANAGER", "SCHEDULER",
        "CADVISOR", "DAEMONSET", "DCGM", "DEPLOYMENT", "HPA", "JOBSET", "KUBELET", "POD",
        "STATEFULSET", "STORAGE",
    ]),
];

pub fn inputs(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) {
    let found = location(call).into_iter().chain(choices(call)).chain(others(call));
    reading.diagnostics.extend(found.chain(nameless_pools(call)).chain(switches(call)));
}

fn location(call: &GkeCall<'_>) -> Option<Diagnostic> {
    let (regional, zones) = (call.get("regional"), call.get("zones"));
    match call.on("regional") {
        When::No if When::filled(zones) == When::No => Some(
            Diagnostic::error(ZONAL_WITHOUT_ZONES, "`regional` is false, but `zones` is empty")
                .at(later([regional, zones]))
                .help("name the cluster's zone first in `zones`"),
        ),
        When::Yes if call.filled("region") == When::No => Some(
            Diagnostic::error(
                rule::MISSING_REQUIRED_INPUT,
                "a regional cluster needs the input `region`",
            )
            .at(call.inputs.values.origin.anchor())
            .help("set `region`, or set `regional = false` and `zones`"),
        ),
        _ => None,
    }
}

fn choices(call: &GkeCall<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (input, _, allowed) in CHOICES.iter().filter(|(_, major, _)| call.since(*major, 0)) {
        for item in blocks(call.get(input)) {
            let Some(text) = item.as_str().filter(|text| !allowed.contains(text)) else { continue };
            let listed: Vec<_> = allowed.iter().copied().filter(|it| !it.is_empty()).collect();
            let refused = invalid(item, format!("`{input}` takes only {}", listed.join(", ")));
            found.push(match closest(text, listed).filter(|_| !item.origin.secret) {
                Some(meant) => refused.help(format!("did you mean `{meant}`?")),
                None => refused,
            });
        }
    }
    found
}

fn others(call: &GkeCall<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let priority = call.get("shadow_firewall_rules_priority");
    if call.since(25, 0) && to_int(priority).is_some_and(|priority| priority >= 1000) {
        found.push(invalid(priority, "`shadow_firewall_rules_priority` must be below 1000"));
    }
    for (key, timeout) in call.get("timeouts").as_map().into_iter().flatten() {
        if !["create", "update", "delete"].contains(&key.as_str()) {
            found
                .push(invalid(timeout, "`timeouts` takes only the keys create, update and delete"));
        }
    }
    let role = call.get("monitoring_metric_writer_role");
    let is_role = |role: &str| {
        matches!(
            role.split('/').collect::<Vec<_>>()[..],
            ["roles", _] | ["projects", _, "roles", _]
        )
    };
    if role.as_str().is_some_and(|role| !is_role(role)) {
        found.push(invalid(
            role,
            "`monitoring_metric_writer_role` must be roles/R or projects/P/roles/R",
        ));
    }
    let (version, oldest) = (call.get("kubernetes_version"), if call.autopilot { 27 } else { 29 });
    let minor = version.as_str().and_then(Version::parse).map(|version| version.minor());
    if call.get("ip_range_services").is_null() && minor.is_some_and(|minor| minor < oldest) {
        found.push(invalid(
            version,
            format!("a `kubernetes_version` before 1.{oldest} needs `ip_range_services`"),
        ));
    }
    found
}

fn nameless_pools<'a>(call: &'a GkeCall<'_>) -> impl Iterator<Item = Diagnostic> + 'a {
    let nameless = call.pools.iter().filter(|pool| {
        pool.entry.origin.author == Author::User && When::filled(&pool.get("name")) == When::No
    });
    nameless.map(|pool| {
        let holder = pool.entry.origin.holder.as_deref().unwrap_or_default();
        Diagnostic::error(
            rule::MISSING_REQUIRED_INPUT,
            format!("an entry of `{holder}` needs a `name`"),
        )
        .at(pool.entry.origin.anchor())
    })
}

/// Checks the type of pool keys that the module uses only as conditions. They reach no provider
/// argument, so nothing else would check them.
fn switches(call: &GkeCall<'_>) -> Vec<Diagnostic> {
    let keys = [
        "autoscaling",
        "enable_gvnic",
        "enable_nested_virtualization",
        "queued_provisioning",
        "sandbox_enabled",
    ];
    let values = call.pools.iter().flat_map(|pool| keys.map(|key| (key, pool.get(key))));
    let wrong = values.filter(|(_, it)| When::not_null(it).holds() && to_bool(it).is_none());
    let report = |(key, value): (&str, Node)| {
        let message = format!("`{key}` must be true or false, not {}", describe(&value));
        Diagnostic::error(rule::TYPE_MISMATCH, message).at(value.origin.span)
    };
    wrong.map(report).collect()
}

fn invalid(value: &Node, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(rule::VARIABLE_VALIDATION_FAILED, message).at(value.origin.anchor())
}
