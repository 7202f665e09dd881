//! A cluster's backup plans.

use gkeel_spec::{ClusterRef, Node, Resource, Value};

use super::FabricCall;
use super::rows::InputMapping::{self, From, Same};
use super::rows::{self, entries};
use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::provider::{BACKUP_PLAN, cluster_id};
use crate::value::{blocks, derived};

const PLAN: &[InputMapping] = &[
    Same("labels"),
    From("location", "region"),
    From("backup_schedule.cron_schedule", "schedule"),
    From("retention_policy.backup_delete_lock_days", "retention_policy_delete_lock_days"),
    From("retention_policy.backup_retain_days", "retention_policy_days"),
    From("retention_policy.locked", "retention_policy_lock"),
    From("backup_config.include_secrets", "include_secrets"),
    From("backup_config.include_volume_data", "include_volume_data"),
    From("backup_config.permissive_mode", "permissive_mode"),
    From("backup_config.encryption_key.gcp_kms_encryption_key", "encryption_key"),
    From("backup_config.selected_namespaces.namespaces", "namespaces"),
];

pub fn plans(
    call: &FabricCall<'_>,
    cluster: &ClusterRef,
    reading: &mut ReaderState<'_>,
) -> Vec<Resource> {
    let (enabled, plans) =
        (call.on("backup_configs.enable_backup_agent"), call.get("backup_configs.backup_plans"));
    // An unknown map of plans becomes one plan with an unknown name, so that it is not overlooked.
    let uncounted = plans.is_unknown().then(|| (plans.clone(), plans));
    let named = entries(plans).chain(uncounted).filter(|_| enabled != When::No);
    let declare = |(name, plan): (Node, &Node)| {
        let mut block = Arguments::new(&plan.origin);
        block.set("name", enabled.then(name));
        block.set("project", &cluster.project);
        block.set("cluster", cluster_id(cluster));
        block.block("backup_schedule", true, |_| {});
        rows::write(PLAN, plan, &mut block);
        selection(plan, &mut block);
        call.declare(BACKUP_PLAN, &block, Some(cluster), reading)
    };
    named.flat_map(declare).collect()
}

fn selection(plan: &Node, block: &mut Arguments) {
    let given = |name| plan.at(name).map_or(When::No, When::not_null);
    let everything = !given("namespaces") & !given("applications");
    block.set("backup_config.all_namespaces", everything.then(derived(plan, true)));
    let Some(applications) = plan.at("applications") else { return };
    let mut names = Vec::new();
    for (namespace, inside) in entries(applications) {
        names.extend(blocks(inside).iter().map(|name| {
            block.nested(|entry| {
                entry.set("namespace", &namespace);
                entry.set("name", name);
            })
        }));
    }
    let names =
        if applications.is_unknown() { applications.value.clone() } else { Value::List(names) };
    block.set("backup_config.selected_applications.namespaced_names", derived(applications, names));
}
