//! A node pool's document: what Google fills in at creation, and rewrites after every change.

use serde_json::{Value, json};

use super::context::ChangeContext;
use super::machines::MachineType;
use super::rules::SANDBOX_LABEL;
use super::{LINKS, POOL, ranges, rules, versions};
use crate::error::{ApiError, Result};
use crate::json::JsonPaths;
use crate::names::{check_name, full_path};
use crate::{ids, proto};

pub const DEFAULT_SCOPES: &[&str] = &[
    "devstorage.read_only",
    "logging.write",
    "monitoring",
    "service.management.readonly",
    "servicecontrol",
    "trace.append",
];

/// Where the images are that GKE picks by version and image type.
const IMAGE_PROJECT: &str = "gke-node-images";
const GPU_TAINT: &str = "nvidia.com/gpu";
const QUEUED_TAINT: &str = "cloud.google.com/gke-queued";

/// The taints that GKE adds, and keeps through an update.
const OWN_TAINTS: &[(&str, &str)] = &[
    (GPU_TAINT, "present"),
    (SANDBOX_LABEL, "gvisor"),
    ("node.kubernetes.io/os", "windows"),
    (QUEUED_TAINT, "true"),
];

pub fn scopes(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| format!("https://www.googleapis.com/auth/{name}").into()).collect()
}

pub fn find<'a>(cluster: &'a Value, name: &str) -> Result<&'a Value> {
    let pool = cluster.list("nodePools").iter().find(|pool| pool.text("name") == name);
    pool.ok_or_else(|| ApiError::not_found(format!("Not found: node pool \"{name}\" not found.")))
}

pub fn edit(cluster: &mut Value, name: &str, edit: impl FnOnce(&mut Value)) {
    let pools = cluster.get_mut("nodePools").and_then(Value::as_array_mut);
    pools.and_then(|pools| pools.iter_mut().find(|pool| pool.text("name") == name)).map(edit);
}

/// The document of a new pool of `cluster`, with no instance groups yet.
pub fn create(cluster: &Value, mut pool: Value, context: &ChangeContext) -> Result<Value> {
    let name = pool.text("name").to_owned();
    check_name("node_pool.name", &name, 40)?;
    rules::node_marks(&pool.pairs("config.labels"), pool.list("config.taints"))?;
    if pool.has("placementPolicy.policyName") {
        pool.remove("placementPolicy.type");
    }
    let upkeep = !cluster.flag("enableKubernetesAlpha");
    pool.fill(json!({
        "locations": cluster.at("locations"),
        "management": {"autoRepair": upkeep, "autoUpgrade": upkeep},
        "maxPodsConstraint.maxPodsPerNode": cluster.at("defaultMaxPodsConstraint.maxPodsPerNode"),
        "upgradeSettings": {"maxSurge": 1},
    }));
    let addresses = pool.int("maxPodsConstraint.maxPodsPerNode").clamp(1, 512) as u32 * 2;
    pool.set_all(json!({
        "etag": ids::uuid(ids::hash(&format!("{}{name}{}", cluster.text("id"), context.now))),
        "podIpv4CidrSize": 32 - addresses.next_power_of_two().ilog2(),
        "selfLink": format!("{LINKS}/{}/nodePools/{name}", context.id.link_path()),
        "status": "PROVISIONING",
        "version": versions::for_new_pool(cluster, pool.text("version"))?,
    }));
    join_network(cluster, pool.slot("networkConfig"), &name, context)?;
    fill_config(cluster, pool.slot("config"));
    add_own_taints(cluster, &mut pool);
    normalise(&mut pool);
    rules::pool(&pool)?;
    rules::pool_in_cluster(&pool, cluster)?;
    if upkeep {
        rules::auto_upgrade(&pool, cluster, context)?;
    }
    Ok(pool)
}

fn join_network(
    cluster: &Value,
    network: &mut Value,
    pool: &str,
    context: &ChangeContext,
) -> Result<()> {
    let policy = cluster.at("ipAllocationPolicy");
    let (name, block) = (network.text("podRange"), network.text("podIpv4CidrBlock"));
    let block = if network.flag("createPodRange") {
        let size = if block.is_empty() { "/14" } else { block };
        ranges::resolve("podIpv4CidrBlock", size, ids::hash(pool), &[])?.to_string()
    } else if name.is_empty() || name == policy.text("clusterSecondaryRangeName") {
        policy.text("clusterIpv4CidrBlock").to_owned()
    } else {
        ranges::named(name).to_string()
    };
    let range = match network.remove("createPodRange") {
        Some(_) => format!("gke-{}-{pool}-pods-{}", context.id.name, ids::hex8(ids::hash(pool))),
        None => policy.text("clusterSecondaryRangeName").to_owned(),
    };
    network.fill(json!({
        "enablePrivateNodes": cluster.at("networkConfig.defaultEnablePrivateNodes"),
        "networkTierConfig": policy.at("networkTierConfig"),
        "podIpv4CidrBlock": block,
        "podRange": range,
        "subnetwork": cluster.at("networkConfig.subnetwork"),
    }));
    let subnets = format!("regions/{}/subnetworks", context.id.region());
    network.set("subnetwork", full_path(network.text("subnetwork"), &context.id.project, &subnets));
    Ok(())
}

fn fill_config(cluster: &Value, config: &mut Value) {
    config.set_default("machineType", "e2-medium");
    let machine_type = config.text("machineType").to_owned();
    let machine = MachineType::new(&machine_type);
    config.fill(json!({
        "diskSizeGb": config.has("bootDisk.sizeGb").then(|| config.int("bootDisk.sizeGb")),
        "diskType": config.at("bootDisk.diskType"),
    }));
    config.fill(json!({
        "diskSizeGb": 100,
        "diskType": machine.default_disk(),
        "imageType": "COS_CONTAINERD",
        "metadata.disable-legacy-endpoints": "true",
        "oauthScopes": scopes(DEFAULT_SCOPES),
        "serviceAccount": "default",
        "shieldedInstanceConfig": {"enableIntegrityMonitoring": true},
        "windowsNodeConfig": {},
    }));
    add_telemetry_scopes(cluster, config);
    let read_only_port = "nodeKubeletConfig.insecureKubeletReadonlyPortEnabled";
    let inherited = cluster.at("nodePoolDefaults.nodeConfigDefaults").flag(read_only_port);
    config.set_default("kubeletConfig.insecureKubeletReadonlyPortEnabled", inherited);
    if cluster.has("workloadIdentityConfig.workloadPool")
        && !config.has("workloadMetadataConfig.nodeMetadata")
    {
        config.set_default("workloadMetadataConfig.mode", "GKE_METADATA");
    }
    let count = machine.bundled_ssds();
    if count > 0 {
        let kinds = ["localNvmeSsdBlockConfig", "ephemeralStorageConfig"];
        let kind = kinds.into_iter().find(|kind| config.has(kind));
        config
            .slot(kind.unwrap_or("ephemeralStorageLocalSsdConfig"))
            .set_default("localSsdCount", count);
    }
}

/// Nodes get the scopes without which they could not send the cluster's logs and metrics.
fn add_telemetry_scopes(cluster: &Value, config: &mut Value) {
    for (service, scope) in
        [("loggingService", "logging.write"), ("monitoringService", "monitoring")]
    {
        let covering = scopes(&[scope, "cloud-platform"]);
        let is_covered = config.list("oauthScopes").iter().any(|it| covering.contains(it));
        if cluster.text(service) != "none" && !is_covered {
            config.edit_list("oauthScopes", |list| list.extend(scopes(&[scope])));
        }
    }
}

/// Turns queued provisioning on or off, and its taint with it.
pub fn set_queued(pool: &mut Value, enabled: bool) {
    pool.set("queuedProvisioning.enabled", enabled);
    pool.edit_list("config.taints", |taints| {
        taints.retain(|taint| taint.text("key") != QUEUED_TAINT);
        taints.extend(enabled.then(|| own_taint(QUEUED_TAINT, "true")));
    });
}

fn own_taint(key: &str, value: &str) -> Value {
    json!({"key": key, "value": value, "effect": "NO_SCHEDULE"})
}

fn add_own_taints(cluster: &Value, pool: &mut Value) {
    let has_gpus = |pool: &Value| pool.has("config.accelerators");
    let applies = [
        // A GPU pool gets no taint if no other pool could run the system's pods.
        has_gpus(pool)
            && cluster.text("status") != "PROVISIONING"
            && !cluster.list("nodePools").iter().all(has_gpus),
        is_sandboxed(pool.at("config")),
        pool.text("config.imageType").to_uppercase().starts_with("WINDOWS"),
        pool.flag("queuedProvisioning.enabled"),
    ];
    let taints = OWN_TAINTS.iter().zip(applies).filter(|(_, applies)| *applies);
    let taints = taints.map(|((key, value), _)| own_taint(key, value));
    add_missing_taints(pool, taints);
}

/// Replaces a pool's taints, apart from GKE's own.
pub fn set_taints(pool: &mut Value, taints: &[Value]) {
    let is_own = |taint: &&Value| OWN_TAINTS.contains(&(taint.text("key"), taint.text("value")));
    let own: Vec<_> = pool.list("config.taints").iter().filter(is_own).cloned().collect();
    pool.set("config.taints", taints);
    add_missing_taints(pool, own);
}

fn add_missing_taints(pool: &mut Value, taints: impl IntoIterator<Item = Value>) {
    pool.edit_list("config.taints", |present| {
        for taint in taints {
            if !present.iter().any(|other| other.at("key") == taint.at("key")) {
                present.push(taint);
            }
        }
    });
}

fn is_sandboxed(config: &Value) -> bool {
    config.text("sandboxConfig.type") == "GVISOR"
        || config.text("sandboxConfig.sandboxType").eq_ignore_ascii_case("gvisor")
}

/// Rewrites what Google rewrites, and sets the fields that follow from others.
pub fn normalise(pool: &mut Value) {
    let blue_green =
        pool.has("upgradeSettings.blueGreenSettings") && !pool.has("upgradeSettings.maxSurge");
    pool.set_default("upgradeSettings.strategy", if blue_green { "BLUE_GREEN" } else { "SURGE" });
    if pool.flag("autoscaling.enabled") {
        let policy = if pool.flag("config.spot") { "ANY" } else { "BALANCED" };
        pool.set_default("autoscaling.locationPolicy", policy);
    }
    normalise_config(pool.slot("config"));
    if matches!(pool.text("config.nodeImageConfig.imageProject"), "" | IMAGE_PROJECT) {
        let version = pool.text("version").replace('.', "");
        let system = pool.text("config.imageType").to_lowercase().replace('_', "-");
        let image =
            json!({"image": format!("gke-{version}-{system}"), "imageProject": IMAGE_PROJECT});
        pool.set("config.nodeImageConfig", image);
    }
    proto::drop_zeros(POOL, pool);
}

fn normalise_config(config: &mut Value) {
    let cgroups_v1 = config.text("linuxNodeConfig.cgroupMode") == "CGROUP_MODE_V1";
    config.set_all(json!({
        "bootDisk.diskType": config.at("diskType"),
        "bootDisk.sizeGb": config.int("diskSizeGb").to_string(),
        "effectiveCgroupMode": format!("EFFECTIVE_CGROUP_MODE_V{}", if cgroups_v1 { 1 } else { 2 }),
        "imageType": config.text("imageType").to_uppercase(),
    }));
    let fast_disk = config.has("ephemeralStorageLocalSsdConfig.localSsdCount");
    config.fill(json!({
        "kubeletConfig.insecureKubeletReadonlyPortEnabled": false,
        "kubeletConfig.maxParallelImagePulls": if fast_disk { 3 } else { 2 },
    }));
    let model =
        if config.flag("spot") || config.flag("preemptible") { "spot" } else { "on-demand" };
    config.insert("resourceLabels", "goog-gke-node-pool-provisioning-model", model);
    if config.flag("confidentialNodes.enabled") {
        config.set_default("confidentialNodes.confidentialInstanceType", "SEV");
    }
    if is_sandboxed(config) {
        config.insert("labels", SANDBOX_LABEL, "gvisor");
        config.set_default("sandboxConfig.type", "GVISOR");
    }
    if let Some(metadata) = config.get_mut("workloadMetadataConfig") {
        let twins = [("GKE_METADATA", "GKE_METADATA_SERVER"), ("GCE_METADATA", "EXPOSE")];
        let meant = |(mode, old): &(&str, &str)| {
            metadata.text("mode") == *mode || metadata.text("nodeMetadata") == *old
        };
        if let Some((mode, old)) = twins.into_iter().find(meant) {
            metadata.fill(json!({"mode": mode, "nodeMetadata": old}));
        }
    }
}
