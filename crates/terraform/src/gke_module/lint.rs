//! Inputs that the module accepts and then ignores. They leave no trace in a Spec for other rules.

use std::collections::BTreeSet;

use gkeel_diag::{Diagnostic, RuleId, Span};
use gkeel_spec::{Author, Node};

use super::call::GkeCall;
use super::node_config::KUBELET_KEYS;
use super::pool::BATCH_KEYS;
use super::pool_entry::PoolEntry;
use crate::ReaderState;
use crate::builder::When;
use crate::suggest::did_you_mean;

const AUTOSCALING_LIMITS_IGNORED: RuleId = RuleId("autoscaling-limits-ignored");
const CPU_MANAGER_IMPLIED_STATIC: RuleId = RuleId("cpu-manager-implied-static");
const GPU_SETTING_IGNORED: RuleId = RuleId("gpu-setting-ignored");
const MAINTENANCE_RECURRENCE_IGNORED: RuleId = RuleId("maintenance-recurrence-ignored");
const NODE_COUNT_IGNORED: RuleId = RuleId("node-count-ignored");
const POOL_VERSION_IGNORED: RuleId = RuleId("pool-version-ignored");
const PRIVATE_SETTING_IGNORED: RuleId = RuleId("private-setting-ignored");
const UNKNOWN_NODE_POOL_KEY: RuleId = RuleId("unknown-node-pool-key");
const UNKNOWN_POOL_REFERENCE: RuleId = RuleId("unknown-pool-reference");
const UNWANTED_DEFAULT_POOL: RuleId = RuleId("unwanted-default-pool");
const UPGRADE_SETTING_IGNORED: RuleId = RuleId("upgrade-setting-ignored");

/// Keeps the search for a misspelt pool linear in the input.
const MOST_CANDIDATES: usize = 100;
const IMPLICIT_POOL: &str = "default-node-pool";

pub fn inputs(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) {
    let found = &mut reading.diagnostics;
    for pool in call.pools.iter().filter(|pool| pool.entry.as_map().is_some()) {
        found.extend(unknown_keys(call, pool));
        found.extend(counts(call, pool));
        found.extend(
            [upgrades(pool), cpu_manager(pool), gpus(pool), version(call, pool)]
                .into_iter()
                .flatten(),
        );
    }
    found.extend(pool_references(call));
    found.extend([default_pool(call), private(call), recurrence(call)].into_iter().flatten());
}

/// Of the values that the user wrote, the one that stands last in the file.
pub fn later<'a>(values: impl IntoIterator<Item = &'a Node>) -> Option<Span> {
    let place = |value: &Node| (value.origin.author == Author::User, value.origin.anchor());
    values.into_iter().map(place).max()?.1
}

/// A warning that `keys` have no effect, if the pool sets any. `cause` is what makes it so.
fn ignored(
    rule: RuleId,
    pool: &PoolEntry<'_>,
    keys: &[&str],
    cause: &Node,
    why: &str,
) -> Option<Diagnostic> {
    let set =
        keys.iter().map(|key| (key, pool.get(key))).filter(|(_, it)| When::filled(it).holds());
    let (names, values): (Vec<_>, Vec<_>) = set.map(|(key, it)| (format!("`{key}`"), it)).unzip();
    let verb = if names.len().checked_sub(1)? == 0 { "has" } else { "have" };
    let message = format!("{} in `{}` {verb} no effect {why}", names.join(", "), holder(pool));
    Some(Diagnostic::warning(rule, message).at(later(values.iter().chain([cause]))))
}

fn holder<'a>(pool: &PoolEntry<'a>) -> &'a str {
    if pool.windows { "windows_node_pools" } else { "node_pools" }
}

fn unknown_keys(call: &GkeCall<'_>, pool: &PoolEntry<'_>) -> Vec<Diagnostic> {
    let (module, version) = (call.inputs.module, call.inputs.version);
    let unread = pool.entry.as_map().into_iter().flatten().filter(|(key, _)| !pool.reads(key));
    let report = |(key, value): (&String, &Node)| {
        let message =
            format!("{module} never reads the key `{key}` in `{}` at {version}", holder(pool));
        let unknown =
            Diagnostic::warning(UNKNOWN_NODE_POOL_KEY, message).at(value.origin.place_of_key());
        if let Some(elsewhere) = module.where_else_pool_key(key, version) {
            return unknown.help(elsewhere);
        }
        let unset: Vec<_> =
            pool.keys.iter().copied().filter(|key| !pool.has(key).holds()).collect();
        did_you_mean(unknown.help("remove it: it has no effect"), key, &unset, value.origin.key)
    };
    // Some releases read this key from the first pool alone, for all of them.
    let shared = |key: &str| key == "min_cpu_platform" && call.since(17, 2);
    unread.filter(|(key, _)| !shared(key)).map(report).collect()
}

fn counts(call: &GkeCall<'_>, pool: &PoolEntry<'_>) -> Vec<Diagnostic> {
    let autoscaling = pool.or("autoscaling", true);
    let mut found = Vec::new();
    if pool.autoscales() == When::No {
        let limits =
            ["min_count", "max_count", "total_min_count", "total_max_count", "initial_node_count"];
        let unused = ignored(
            AUTOSCALING_LIMITS_IGNORED,
            pool,
            &limits,
            &autoscaling,
            "while `autoscaling` is false",
        );
        found.extend(
            unused.map(|it| it.help("set the size with `node_count`, or turn `autoscaling` on")),
        );
    } else if pool.autoscales().holds() {
        let unused = ignored(
            NODE_COUNT_IGNORED,
            pool,
            &["node_count"],
            &autoscaling,
            "while `autoscaling` is true, as it is by default",
        );
        found
            .extend(unused.map(|it| {
                it.help("set `autoscaling = false`, or use `min_count` and `max_count`")
            }));
        for key in ["min_count", "max_count"].into_iter().filter(|_| call.since(26, 0)) {
            let total = format!("total_{key}");
            if pool.has(&total).holds() {
                let unused = ignored(
                    AUTOSCALING_LIMITS_IGNORED,
                    pool,
                    &[key],
                    &pool.get(&total),
                    &format!("as a limit beside `{total}`"),
                );
                found.extend(
                    unused.map(|it| it.help("keep either the limits per zone or the total ones")),
                );
            }
        }
    }
    found
}

fn upgrades(pool: &PoolEntry<'_>) -> Option<Diagnostic> {
    let strategy = pool.or("strategy", "SURGE");
    let [count, percentage, soak] = BATCH_KEYS;
    let (keys, other): (&[&str], _) = match strategy.as_str()? {
        "SURGE" => (&[count, percentage, soak, "node_pool_soak_duration"], "BLUE_GREEN"),
        "BLUE_GREEN" => (&["max_surge", "max_unavailable"], "SURGE"),
        _ => {
            let why = "unless it is SURGE or BLUE_GREEN, and nor has any other upgrade setting";
            return ignored(UPGRADE_SETTING_IGNORED, pool, &["strategy"], &strategy, why);
        }
    };
    ignored(
        UPGRADE_SETTING_IGNORED,
        pool,
        keys,
        &strategy,
        &format!("unless `strategy` is {other}"),
    )
}

fn cpu_manager(pool: &PoolEntry<'_>) -> Option<Diagnostic> {
    let mut keys = KUBELET_KEYS.into_iter().filter(|key| pool.has(key).holds());
    let key = keys.next().filter(|_| pool.has("cpu_manager_policy") == When::No)?;
    let message = format!(
        "with `{key}` in `{}`, the module sets `cpu_manager_policy` to static",
        holder(pool)
    );
    let at = pool.entry.as_map()?.get(key)?.origin.anchor();
    let help = "set `cpu_manager_policy`: \"none\" is what Kubernetes has by default";
    Some(Diagnostic::warning(CPU_MANAGER_IMPLIED_STATIC, message).at(at).help(help))
}

fn gpus(pool: &PoolEntry<'_>) -> Option<Diagnostic> {
    let count = Some(pool.get("accelerator_count")).filter(|it| When::positive(it) == When::No)?;
    let keys =
        ["accelerator_type", "gpu_driver_version", "gpu_partition_size", "gpu_sharing_strategy"];
    ignored(GPU_SETTING_IGNORED, pool, &keys, &count, "unless `accelerator_count` is above 0")
}

fn version(call: &GkeCall<'_>, pool: &PoolEntry<'_>) -> Option<Diagnostic> {
    let cause = call.leaves_version_open(pool).holds().then(|| call.auto_upgrade(pool))?;
    let unused =
        ignored(POOL_VERSION_IGNORED, pool, &["version"], &cause, "while `auto_upgrade` is true")?;
    Some(
        unused.help(
            "remove it, or set `auto_upgrade = false` on a cluster with no `release_channel`",
        ),
    )
}

fn pool_references(call: &GkeCall<'_>) -> Vec<Diagnostic> {
    let names = call.pools.iter().map(|pool| pool.entry.at("name")?.as_str());
    let Some(names) = names.collect::<Option<BTreeSet<_>>>() else { return Vec::new() };
    let mut found = Vec::new();
    for (input, map) in call.inputs.values.as_map().into_iter().flatten() {
        let entries = map.as_map().filter(|_| input.starts_with("node_pools_"));
        for (key, value) in entries.into_iter().flatten() {
            if ["all", "default_values", IMPLICIT_POOL].contains(&key.as_str())
                || names.contains(key.as_str())
            {
                continue;
            }
            let message = format!("`{input}` has an entry for `{key}`, but no pool has that name");
            let unknown = Diagnostic::warning(UNKNOWN_POOL_REFERENCE, message)
                .at(value.origin.place_of_key());
            let unknown = unknown.help("use `all`, or the `name` of an entry of `node_pools`");
            let known = names.iter().copied().take(MOST_CANDIDATES).chain(["all"]);
            let unset: Vec<_> = known.filter(|name| map.get(name).is_none()).collect();
            found.push(did_you_mean(unknown, key, &unset, value.origin.key));
        }
    }
    found
}

fn default_pool(call: &GkeCall<'_>) -> Option<Diagnostic> {
    let removal = call.get("remove_default_node_pool");
    let unset = call.get("node_pools").origin.author == Author::ModuleDefault;
    (unset && removal.origin.author == Author::User && When::on(removal).holds()).then(|| {
        let message = format!(
            "despite `remove_default_node_pool`, the module makes the pool `{IMPLICIT_POOL}`"
        );
        Diagnostic::warning(UNWANTED_DEFAULT_POOL, message)
            .at(removal.origin.anchor())
            .help("that is the default of `node_pools`: list the pools that you want there")
    })
}

fn private(call: &GkeCall<'_>) -> Option<Diagnostic> {
    let range = call.get("master_ipv4_cidr_block");
    let has_range = range.origin.author == Author::User && When::filled(range).holds();
    let (input, cause, why) = match call.on("enable_private_nodes") {
        When::No if call.on("enable_private_endpoint").holds() => {
            ("enable_private_endpoint", "enable_private_nodes", "without")
        }
        When::No if has_range => ("master_ipv4_cidr_block", "enable_private_nodes", "without"),
        When::Yes
            if has_range
                && call.since(33, 1)
                && call.filled("private_endpoint_subnetwork").holds() =>
        {
            ("master_ipv4_cidr_block", "private_endpoint_subnetwork", "beside")
        }
        _ => return None,
    };
    let message = format!("`{input}` has no effect {why} `{cause}`");
    Some(
        Diagnostic::warning(PRIVATE_SETTING_IGNORED, message)
            .at(later([call.get(input), call.get(cause)])),
    )
}

fn recurrence(call: &GkeCall<'_>) -> Option<Diagnostic> {
    let (rule, end) = ("maintenance_recurrence", "maintenance_end_time");
    let (set, missing) = match (call.filled(rule), call.filled(end)) {
        (When::Yes, When::No) => (rule, end),
        (When::No, When::Yes) => (end, rule),
        _ => return None,
    };
    let message = format!("`{set}` has no effect without `{missing}`, so the window is daily");
    let unused = Diagnostic::warning(MAINTENANCE_RECURRENCE_IGNORED, message);
    Some(unused.at(call.get(set).origin.anchor()).help("set both, or neither"))
}
