//! A pool's size, its autoscaler's limits and its upgrade settings.

use crate::field::Field;
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::{SettingNames, Subject};

rules! {
    "Pool sizes and upgrades";

    /// An autoscaled pool's minimum is above its maximum.
    /// GKE refuses the pool. In the GKE module the limits default to 1 and 100.
    Error "min-count-above-max" on NodePool by zonal_limits, from ["api", "tf#5441"];
    Pool: "autoscaling: {enabled: true, minNodeCount: 5, maxNodeCount: 3}"
        => "autoscaling: {enabled: true, minNodeCount: 3, maxNodeCount: 5}";

    /// An autoscaled pool's total minimum is above its total maximum.
    /// GKE refuses the pool.
    Error "total-min-above-total-max" on NodePool by total_limits, from ["api"];
    Pool: "autoscaling: {enabled: true, totalMinNodeCount: 9, totalMaxNodeCount: 6}"
        => "autoscaling: {enabled: true, totalMinNodeCount: 6, totalMaxNodeCount: 9}";

    /// A total limit is sent together with a per-zone limit.
    /// The two kinds exclude each other. Given only one `total_*` key, the GKE module sends its
    /// per-zone default for the other limit.
    Error "total-count-unpaired" on NodePool by mixed_limits, from ["api", "source"];
    ModulePool: "total_max_count = 9" => "total_min_count = 1\ntotal_max_count = 9";

    /// A node count is negative, or an autoscaled pool has no maximum above 0.
    /// GKE refuses the pool.
    Error "count-out-of-range" on NodePool by impossible_counts, from ["api", "mod#1554"];
    Pool: "autoscaling: {enabled: true, minNodeCount: 1}"
        => "autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 3}";

    /// A surge upgrade may neither add a node nor take one away.
    /// Such an upgrade can make no progress.
    Warning "surge-settings-invalid" on Cluster | NodePool by no_room_to_upgrade, from [UNCONFIRMED];
    Pool: "upgradeSettings: {maxSurge: 0, maxUnavailable: 0}" => "upgradeSettings: {maxSurge: 1, maxUnavailable: 0}";

    /// A blue-green upgrade's batch percentage is below 0 or above 1.
    /// Despite its name it is a fraction, and GKE refuses anything else.
    Error "batch-percentage-invalid" on Cluster | NodePool by batch_fraction, from ["api"];
    Pool: "upgradeSettings:\n  strategy: BLUE_GREEN\n  blueGreenSettings: {standardRolloutPolicy: {batchPercentage: 25}}"
        => "upgradeSettings:\n  strategy: BLUE_GREEN\n  blueGreenSettings: {standardRolloutPolicy: {batchPercentage: 0.25}}";
}

const ZONAL: [&str; 2] = ["minNodeCount", "maxNodeCount"];
const TOTAL: [&str; 2] = ["totalMinNodeCount", "totalMaxNodeCount"];
const MAXIMUM: SettingNames = SettingNames {
    yaml: "`maxNodeCount` or `totalMaxNodeCount`",
    provider: "`max_node_count` or `total_max_node_count`",
    module: "`max_count` or `total_max_count`",
    fabric: "`max_node_count`",
};
const BOTH_TOTALS: SettingNames = SettingNames {
    yaml: "`totalMinNodeCount` and `totalMaxNodeCount`",
    provider: "`total_min_node_count` and `total_max_node_count`",
    module: "`total_min_count` and `total_max_count`",
    fabric: "`use_total_nodes`",
};

/// Limits count only where the pool autoscales.
fn autoscaler<'a>(pool: &Subject<'a>) -> Option<Field<'a>> {
    pool.on("autoscaling.enabled").and(pool.at("autoscaling"))
}

fn inverted<'a>(pool: &Subject<'a>, [min, max]: [&'a str; 2]) -> Option<Problem<'a>> {
    let limits = autoscaler(pool)?;
    let (min, max) = (limits.int(min)?, limits.positive(max)?);
    (min.value > max.value).then(|| {
        let message = format!("{min} ({}) is above {max} ({})", min.value, max.value);
        min.problem(message).against(&max).help(format!("lower {min}, or raise {max}"))
    })
}

fn zonal_limits<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    inverted(pool, ZONAL)
}

fn total_limits<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    inverted(pool, TOTAL)
}

fn mixed_limits<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let limits = autoscaler(pool)?;
    let set = |names: [&'a str; 2]| names.into_iter().rev().find_map(|name| limits.positive(name));
    let (total, zonal) = (set(TOTAL)?, set(ZONAL)?);
    let message =
        format!("{total} is sent together with the per-zone limit {zonal} ({})", zonal.value);
    let help = format!("use {}, or per-zone limits alone", pool.spell(&BOTH_TOTALS));
    Some(total.problem(message).and(&zonal).help(help))
}

fn impossible_counts<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let limits = autoscaler(pool);
    let counts = limits
        .iter()
        .flat_map(|limits| ZONAL.iter().chain(&TOTAL).filter_map(|name| limits.int(name)));
    let negative = counts.chain(pool.int("initialNodeCount")).filter(|count| count.value < 0);
    let negative = negative
        .map(|count| count.problem(format!("{count} is {}", count.value)).help("use 0 or more"));
    negative.chain(limits.as_ref().and_then(|limits| no_maximum(pool, limits))).collect()
}

fn no_maximum<'a>(pool: &Subject<'a>, limits: &Field<'a>) -> Option<Problem<'a>> {
    let names = ["maxNodeCount", "totalMaxNodeCount"];
    if !names.iter().all(|name| limits.is_zero(name)) {
        return None;
    }
    let written = names.into_iter().filter_map(|name| limits.at(name)).find(Field::is_written);
    let problem = match written {
        Some(max) => max.problem(format!("{max} is 0, so the autoscaled pool can have no nodes")),
        None => limits.problem(format!("{limits} is on, with no maximum")),
    };
    Some(problem.help(format!("set {} to 1 or more", pool.spell(&MAXIMUM))))
}

fn upgrade_settings<'a>(subject: &Subject<'a>) -> Option<Field<'a>> {
    subject
        .first(&["upgradeSettings", "autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings"])
}

fn no_room_to_upgrade<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let settings = upgrade_settings(subject)?;
    let surges = match settings.text("strategy") {
        Some(strategy) => strategy.value == "SURGE",
        None => settings.lacks("strategy") && settings.lacks("blueGreenSettings"),
    };
    if !surges || !settings.is_zero("maxSurge") || !settings.is_zero("maxUnavailable") {
        return None;
    }
    let problem = match (settings.at("maxSurge"), settings.at("maxUnavailable")) {
        (Some(a), Some(b)) => a.problem(format!("{a} and {b} are both 0")).and(&b),
        (Some(one), None) | (None, Some(one)) => {
            one.problem(format!("{one} is 0, and so is the other limit of a surge upgrade"))
        }
        (None, None) => return None,
    };
    Some(problem.help("let an upgrade add at least one node, or take one away"))
}

fn batch_fraction<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let batch =
        upgrade_settings(subject)?.at("blueGreenSettings.standardRolloutPolicy.batchPercentage")?;
    let value = batch.node.as_f64().filter(|value| !(0.0..=1.0).contains(value))?;
    Some(
        batch
            .problem(format!("{batch} is {value}, and must be from 0 to 1"))
            .help("write a quarter as 0.25"),
    )
}
