//! Node auto-provisioning and its limits.

use super::features::STANDARD;
use crate::field::{Field, Text};
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::{SettingNames, Subject};
use crate::table::Constraint::Needs;
use crate::table::When::{All, Filled, Unset};
use crate::table::{Need, table};

rules! {
    "Node auto-provisioning";

    /// Auto-provisioning is on without a maximum for both CPU and memory.
    /// GKE refuses to turn it on.
    Error "autoprovisioning-limits-missing" on Cluster by missing_limits, from ["tf#24232", "gcloud"];
    Cluster: "autoscaling: {enableNodeAutoprovisioning: true}"
        => "autoscaling:\n  enableNodeAutoprovisioning: true\n  \
            resourceLimits: [{resourceType: cpu, maximum: 64}, {resourceType: memory, maximum: 256}]";

    /// A limit is given twice, is negative, has its minimum above its maximum, or is for GPUs in general.
    /// GKE refuses it. GPUs are limited by model, such as `nvidia-l4`.
    Error "autoprovisioning-limit-invalid" on Cluster by invalid_limits,
        from ["tf#11589", "github:GoogleCloudPlatform/cloud-foundation-fabric/pull/1016"];
    Cluster: "autoscaling:\n  enableNodeAutoprovisioning: true\n  \
              resourceLimits: [{resourceType: cpu, minimum: 96, maximum: 64}, {resourceType: memory, maximum: 256}]"
        => "autoscaling:\n  enableNodeAutoprovisioning: true\n  \
            resourceLimits: [{resourceType: cpu, minimum: 4, maximum: 64}, {resourceType: memory, maximum: 256}]";

    /// A limit is for something other than `cpu`, `memory`, or a model of GPU or TPU.
    /// It is only a warning because Google adds accelerators.
    Warning "autoprovisioning-limit-unknown" on Cluster by unknown_limits, from ["api", UNCONFIRMED];
    Cluster: "autoscaling:\n  enableNodeAutoprovisioning: true\n  resourceLimits:\n    - {resourceType: cpu, maximum: 64}\n    \
              - {resourceType: memory, maximum: 256}\n    - {resourceType: l4, maximum: 4}"
        => "autoscaling:\n  enableNodeAutoprovisioning: true\n  resourceLimits:\n    - {resourceType: cpu, maximum: 64}\n    \
            - {resourceType: memory, maximum: 256}\n    - {resourceType: nvidia-l4, maximum: 4}";

    /// Limits, zones or network tags for auto-provisioning are set while it is off.
    /// gcloud refuses that, and Google has. At best they have no effect.
    Warning "autoprovisioning-off" on Cluster by idle_settings,
        from ["gcloud", "github:aptos-labs/aptos-core/pull/5645"];
    Cluster: "autoscaling: {resourceLimits: [{resourceType: cpu, maximum: 64}]}"
        => "autoscaling: {enableNodeAutoprovisioning: false}";
}

const SWITCH: &str = "autoscaling.enableNodeAutoprovisioning";
const LIMITS: &str = "autoscaling.resourceLimits";
const REQUIRED: [&str; 2] = ["cpu", "memory"];
const LIMIT_NAMES: SettingNames = SettingNames {
    yaml: "`autoscaling.resourceLimits`",
    provider: "`resource_limits` blocks in `cluster_autoscaling`",
    module: "`max_cpu_cores` and `max_memory_gb` in `cluster_autoscaling`",
    fabric: "`cpu_limits` and `mem_limits` in `cluster_autoscaling`",
};

/// Each limit whose resource is known, with that resource.
fn limits<'a>(cluster: &Subject<'a>) -> Vec<(Text<'a>, Field<'a>)> {
    let named = |limit: Field<'a>| Some((limit.text("resourceType")?, limit));
    cluster.items(LIMITS).into_iter().filter_map(named).collect()
}

fn missing_limits<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let switch = cluster.on(SWITCH).filter(|_| cluster.is_standard())?;
    let limits = limits(cluster);
    let written = cluster.node.at(LIMITS).map_or(Some(0), |list| Some(list.as_list()?.len()));
    let has_maximum = |resource: &&str| {
        limits.iter().any(|(own, limit)| own.value == *resource && !limit.is_zero("maximum"))
    };
    let missing: Vec<_> = REQUIRED.into_iter().filter(|it| !has_maximum(it)).collect();
    (written == Some(limits.len()) && !missing.is_empty()).then(|| {
        let message = format!("{switch} needs a maximum for {}", missing.join(" and "));
        let problem = switch.problem(message).and_all(&cluster.at(LIMITS));
        problem.help(format!("give the limits as {}", cluster.spell(&LIMIT_NAMES)))
    })
}

/// Kubernetes' names for a GPU or TPU, and the bare word.
fn names_no_model(resource: &str) -> bool {
    resource.contains('/') || ["gpu", "gpus", "tpu"].contains(&resource.to_lowercase().as_str())
}

fn invalid_limits<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let limits = limits(cluster);
    let problem = |(index, (resource, limit)): (usize, &(Text<'a>, Field<'a>))| {
        let name = resource.value;
        if names_no_model(name) {
            let problem = resource.problem(format!("{resource} {name:?} names no model"));
            return Some(problem.help("limit each model, such as \"nvidia-l4\""));
        }
        if let Some((first, _)) = limits.iter().take(index).find(|(own, _)| own.value == name) {
            let problem = resource.problem(format!("{limit} has the {resource} {name:?} twice"));
            return Some(problem.and(first).help("keep one limit for each resource"));
        }
        let (least, most) = (limit.int("minimum"), limit.int("maximum"));
        if let Some(bound) = least.iter().chain(&most).find(|bound| bound.value < 0) {
            return Some(
                bound.problem(format!("the {bound} of {name:?} is negative")).help("use 0 or more"),
            );
        }
        let (least, most) = least.zip(most).filter(|(a, b)| b.value > 0 && a.value > b.value)?;
        let message = format!(
            "the {least} of {name:?} ({}) is above its {most} ({})",
            least.value, most.value
        );
        Some(least.problem(message).and(&most).help(format!("raise {most}")))
    };
    limits.iter().enumerate().filter_map(problem).collect()
}

fn unknown_limits<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let is_judged = |name: &str| {
        REQUIRED.contains(&name)
            || names_no_model(name)
            || ["nvidia-", "tpu"].iter().any(|start| name.starts_with(start))
    };
    let problem = |(resource, _): (Text<'a>, _)| {
        let message = format!("{resource} {:?} is nothing that GKE limits", resource.value);
        resource.problem(message).help("use \"cpu\", \"memory\", or a model such as \"nvidia-l4\"")
    };
    limits(cluster).into_iter().filter(|(it, _)| !is_judged(it.value)).map(problem).collect()
}

table! { idle_settings:
    Needs(
        &[Filled(LIMITS), Filled("autoscaling.autoprovisioningLocations"), Filled("nodePoolAutoConfig.networkTags.tags")],
        &Need::new(
            "auto-provisioning",
            All(&[STANDARD, Unset(SWITCH), Unset("autoscaling.defaultComputeClassConfig.enabled")]),
        ),
    ),
}
