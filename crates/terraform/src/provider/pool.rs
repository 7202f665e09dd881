//! `google_container_node_pool`, and the `node_pool` blocks of a cluster.

use gkeel_diag::{Diagnostic, Severity, rule};
use gkeel_gke::PoolView;
use gkeel_kinds::implied;
use gkeel_kinds::terraform::Absent::Zero;
use gkeel_kinds::terraform::{ImpliedFields, OFF_ONCE, ON, ON_ONCE, text};
use gkeel_spec::{ClusterRef, Kind, Node, Origin, Resource, Sizing, Value, short_hash};

use super::implied;
use super::{ResourceBlock, conflicts, lifecycle, links, translate};
use crate::ReaderState;
use crate::value::{derived, supplied, to_bool, to_int};

const EVERY_POOL: ImpliedFields = implied! {
    "autoscaling." {
        "minNodeCount": Zero, "maxNodeCount": Zero,
        "totalMinNodeCount": Zero, "totalMaxNodeCount": Zero,
    }
    "management." { "autoRepair": ON, "autoUpgrade": ON }
    "upgradeSettings." { "strategy": text("SURGE") }
    "config.shieldedInstanceConfig." { "enableIntegrityMonitoring": ON, "enableSecureBoot": Zero }
    "config.kubeletConfig." {
        "cpuCfsQuota": ON_ONCE, "insecureKubeletReadonlyPortEnabled": OFF_ONCE,
        "allowedUnsafeSysctls": Zero, "containerLogMaxFiles": Zero, "containerLogMaxSize": Zero,
        "cpuCfsQuotaPeriod": Zero, "cpuManagerPolicy": Zero, "imageGcHighThresholdPercent": Zero,
        "imageGcLowThresholdPercent": Zero, "imageMaximumGcAge": Zero, "imageMinimumGcAge": Zero,
        "podPidsLimit": Zero,
    }
    "config.linuxNodeConfig." { "sysctls": Zero, "hugepages": Zero }
    "config." {
        "bootDiskKmsKey": Zero, "enableConfidentialStorage": Zero, "fastSocket.enabled": Zero,
        "flexStart": Zero, "nodeGroup": Zero, "preemptible": Zero, "resourceLabels": Zero,
        "resourceManagerTags.tags": Zero, "secondaryBootDisks": Zero, "soleTenantConfig": Zero,
        "spot": Zero, "storagePools": Zero, "tags": Zero, "taints": Zero,
        "accelerators": Zero, "advancedMachineFeatures": Zero, "sandboxConfig": Zero,
        "ephemeralStorageConfig": Zero, "ephemeralStorageLocalSsdConfig": Zero,
        "localNvmeSsdBlockConfig": Zero, "localSsdCount": Zero, "maxRunDuration": Zero,
        "reservationAffinity": Zero,
    }
    "" { "autoscaling.enabled": Zero, "placementPolicy": Zero, "queuedProvisioning.enabled": Zero }
};

pub fn read(block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) -> Resource {
    let cluster = block.cluster.clone().unwrap_or_else(|| {
        let name = block.required("cluster", reading);
        links::cluster_at(&name).unwrap_or_else(|| ClusterRef {
            project: block.project(reading),
            location: block.location(reading),
            name,
        })
    });
    inside(cluster, block, reading)
}

pub fn inside(
    cluster: ClusterRef,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) -> Resource {
    let name =
        block.text("name", reading).unwrap_or_else(|| generated_name(&cluster, block, reading));
    conflicts::OF_POOL.report(block, reading);
    let mut body = translate::body(Kind::NodePool, block.resource_type, block.arguments, reading);
    body.set("name", name.clone());
    drop_unused_accelerators(&mut body);
    rename_metadata_mode(&mut body);
    let (project, location) = (cluster.project.clone(), cluster.location.clone());
    let mut pool = Resource::new(Kind::NodePool, project, location, name, body);
    pool.cluster = Some(cluster);
    implied::apply(&mut pool, EVERY_POOL);
    if pool.body.get("config").is_none() {
        let scopes = links::default_scopes(&supplied(&pool.origin, Value::Null));
        pool.body.set("config.oauthScopes", scopes);
        pool.options.ignore.push("config".into());
    }
    size(&mut pool, block, reading);
    lifecycle::ignore(&mut pool, block.lifecycle.paths().filter(|path| !is_a_count(path)));
    pool
}

fn is_a_count(path: &[String]) -> bool {
    matches!(path, [name] if name == "node_count" || name == "initial_node_count")
}

fn size(pool: &mut Resource, block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) {
    let count = block.get("node_count");
    let ignored = block.lifecycle.ignores("node_count")
        || block.get("ignore_node_count_changes").is_some_and(|flag| to_bool(flag) != Some(false));
    pool.options.sizing =
        if count.is_some() && !ignored { Sizing::Kept } else { Sizing::CreationOnly };
    let (Some(count), Some(initial)) = (count, block.get("initial_node_count")) else { return };
    match (to_int(count), to_int(initial)) {
        (Some(kept @ 1..), Some(1..)) => {
            pool.body.set("initialNodeCount", derived(count, kept));
            let Some(severity) = severity_of_both_counts(pool, reading) else { return };
            let message = "a new pool cannot have both `node_count` and `initial_node_count`";
            let conflict = Diagnostic::new(rule::CONFLICTING_INPUTS, severity, message)
                .at(count.origin.anchor().max(initial.origin.anchor()))
                .help("keep `node_count` for a fixed size, or the other for an autoscaled pool");
            reading.report(conflict);
        }
        (Some(kept), _) => pool.body.set("initialNodeCount", derived(count, kept)),
        (None, _) => pool.options.sizing = Sizing::CreationOnly,
    }
}

/// The provider refuses the pair only when it creates a pool. An import leaves both on a live one.
fn severity_of_both_counts(pool: &Resource, reading: &mut ReaderState<'_>) -> Option<Severity> {
    let cluster = pool.cluster.as_ref().and_then(ClusterRef::id);
    let live = cluster.and_then(|id| reading.pools_of(&id));
    let Some((live, name)) = live.zip(pool.name.as_str()) else { return Some(Severity::Warning) };
    live.iter().all(|it| it.declared_name() != name).then_some(Severity::Error)
}

fn drop_unused_accelerators(body: &mut Node) {
    let accelerators = body.at_mut("config.accelerators").map(|list| &mut list.value);
    if let Some(Value::List(items)) = accelerators {
        items.retain(|item| item.at("acceleratorCount").is_some());
        if items.is_empty() {
            body.remove("config.accelerators");
        }
    }
}

/// Early providers had another field and other names for the two modes.
fn rename_metadata_mode(body: &mut Node) {
    let Some(config) = body.at_mut("config.workloadMetadataConfig") else { return };
    let Some(given) = config.get("mode").or(config.get("nodeMetadata")) else { return };
    let mode = match given.as_str() {
        Some("GKE_METADATA_SERVER") => derived(given, "GKE_METADATA"),
        Some("EXPOSE") => derived(given, "GCE_METADATA"),
        _ => return,
    };
    config.remove("nodeMetadata");
    config.set("mode", mode);
}

/// The spelling of a name that was made from a prefix.
pub const NAME_PREFIX: &str = "name_prefix";
/// How many digits follow the prefix, at least.
pub const SUFFIX_DIGITS: usize = 8;
pub const WHICH_POOL: &str = "which live pool has this `name_prefix`";

/// Terraform adds a timestamp to a `name_prefix`, and gkeel a hash.
pub fn is_made_from(prefix: &str, name: &str) -> bool {
    let rest = name.strip_prefix(prefix).unwrap_or_default();
    rest.len() >= SUFFIX_DIGITS && rest.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The name of a pool that has none, as if no other block had its prefix: that of the one live pool
/// whose name was made from it.
fn generated_name(
    cluster: &ClusterRef,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) -> Node {
    let prefix = (block.text(NAME_PREFIX, reading))
        .unwrap_or_else(|| supplied(&block.arguments.origin, "terraform-"));
    let Some(start) = prefix.as_str() else {
        return Node::new(prefix.value, Origin { spelling: None, ..prefix.origin });
    };
    let live = cluster.id().and_then(|id| reading.pools_of(&id));
    if live.is_none() {
        reading.made_up.insert("the name of a pool that has no `name`".to_owned());
    }
    let pools = live.into_iter().flatten();
    let mut names: Vec<_> =
        pools.map(PoolView::declared_name).filter(|it| is_made_from(start, it)).collect();
    names.sort_unstable();
    names.dedup();
    let mut name = match names[..] {
        [] => derived(&prefix, format!("{start}{}", short_hash(start, SUFFIX_DIGITS))),
        [name] => derived(&prefix, name),
        _ => derived(&prefix, Value::Unknown(WHICH_POOL.into())),
    };
    name.origin.spelling = Some(NAME_PREFIX.into());
    reading.pool_prefixes.push(start.to_owned());
    name
}
