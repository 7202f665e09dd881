//! A new cluster and its first pools.

use gkeel_gke::machine::{Machine, has_tpus};
use gkeel_gke::{ClusterView, PoolView};
use gkeel_spec::{Kind, Resource};
use serde_json::{Value as Json, json};

use super::builder::{Builder, Chain};
use super::offered::{self, ClusterRelease};
use super::{DeclaredCluster, futility, simple};
use crate::json::{at, is_zero, put, take, text};
use crate::table::{self, AfterCreation};
use crate::{Edit, FieldChange, Work, mark};

const MACHINE_TYPE: &str = "config.machineType";

/// Adds the steps that make the cluster of `change`, with all its pools.
pub fn create(
    builder: &mut Builder<'_>,
    chain: &mut Chain,
    change: usize,
    declared_cluster: &DeclaredCluster<'_>,
    cluster: &Resource,
) {
    let id = declared_cluster.id.id();
    builder.new_clusters.insert(declared_cluster.id.clone());
    builder.require_known(&id, cluster);
    let mut body = mark::stamp(cluster, true, cluster.body.to_json());
    let late = take_after_creation(&mut body);
    futility::record(cluster, &mut body);
    let declared = declared_cluster.pools.iter().map(|pool| pool.resource);
    let version = offered::resolve_cluster(builder, change, cluster, declared, &mut body);
    let channel = text(&body, "releaseChannel.channel");
    let control_plane = version.map(|version| ClusterRelease { version, channel });
    let mut pools = Vec::new();
    for pool in &declared_cluster.pools {
        builder.require_known(&pool.id, pool.resource);
        let mut body = mark::stamp(pool.resource, true, pool.resource.body.to_json());
        let change = builder.change(simple::creation(pool));
        if let Some(control_plane) = &control_plane {
            offered::resolve_pool(builder, change, pool.resource, &mut body, control_plane);
        }
        pools.push((&pool.id, change, body));
    }

    // GKE wants one pool in the request, or it makes a default pool.
    let mut changes = vec![change];
    let mut has_bootstrap = false;
    if !ClusterView(&body).is_autopilot() {
        let adds_ranges = late.iter().any(|field| field.path.is_under("ipAllocationPolicy"));
        let first = match pools.iter().position(|(.., pool)| can_be_first(pool, adds_ranges)) {
            Some(index) => {
                let (_, change, pool) = pools.remove(index);
                changes.push(change);
                pool
            }
            None => {
                has_bootstrap = true;
                let written = cluster.options.throwaway_config.as_ref();
                bootstrap(&body, written, pools.first().map(|(.., pool)| pool))
            }
        };
        take(&mut body, "initialNodeCount");
        take(&mut body, "nodeConfig");
        put(&mut body, "nodePools", json!([first]));
    }
    builder.then(chain, &changes, &id, Work::Create(body));
    builder.edit(chain, change, &id, Edit::group(Kind::Cluster, &late));

    let start = chain.clone();
    for (id, change, body) in pools {
        let mut own = start.clone();
        builder.then(&mut own, &[change], id, Work::Create(body));
        chain.join(&own);
    }
    if has_bootstrap {
        // It goes last, since GKE taints a GPU pool only while a pool without GPUs exists.
        builder.then(
            chain,
            &[change],
            &declared_cluster.id.pool(mark::BOOTSTRAP),
            Work::Delete { drained: false },
        );
    }
}

/// The values that an update must set, or make sure of, after creation.
fn take_after_creation(body: &mut Json) -> Vec<FieldChange> {
    let mut late = Vec::new();
    for row in table::of(Kind::Cluster).rows() {
        let value = match row.after_creation {
            Some(AfterCreation::Always) => take(body, &row.path).filter(|value| !is_zero(value)),
            Some(AfterCreation::When(value)) => {
                (*at(body, &row.path) == value).then(|| value.into())
            }
            None => None,
        };
        late.extend(value.map(|value| FieldChange::new(row.path.as_str(), Json::Null, value)));
    }
    if *at(body, "controlPlaneEndpointsConfig.ipEndpointsConfig.enabled") == false {
        late.retain(|field| !field.path.is_under("controlPlaneEndpointsConfig"));
    }
    late.sort_by(|a, b| a.path.cmp(&b.path));
    late
}

fn can_be_first(pool: &Json, adds_ranges: bool) -> bool {
    let has_own_range =
        ["podRange", "subnetwork"].iter().any(|f| !is_zero(&pool["networkConfig"][f]));
    let pool = PoolView(pool);
    !(pool.is_windows() || pool.has_gpus() || pool.is_sandboxed() || (adds_ranges && has_own_range))
}

/// An empty pool, with the node config that was `written` for it. It borrows the settings that an
/// organisation's policy is likely to demand, and a machine type, since not every zone has the default.
fn bootstrap(cluster: &Json, written: Option<&Json>, model: Option<&Json>) -> Json {
    let written = written.map(|config| json!({"config": config}));
    let mut pool = written.clone().filter(|pool| can_be_first(pool, false)).unwrap_or_default();
    let defaults = at(cluster, "autoscaling.autoprovisioningNodePoolDefaults");
    let lenders = [
        written.as_ref().map(|it| &it["config"]),
        Some(model.map_or(defaults, |it| &it["config"])),
    ];
    for field in ["bootDiskKmsKey", "serviceAccount", "shieldedInstanceConfig"] {
        if let Some(lender) = lenders.iter().flatten().find(|lender| !is_zero(&lender[field])) {
            put(&mut pool, &format!("config.{field}"), lender[field].clone());
        }
    }
    let is_ordinary = |pool: &PoolView<'_>| !pool.has_gpus() && !has_tpus(pool.machine_type());
    // A written disk was chosen for the default machine type, and may suit no other.
    let borrowed = model.map(PoolView).filter(is_ordinary).filter(|_| written.is_none());
    let is_confidential = *at(cluster, "confidentialNodes.enabled") == true;
    let machine = borrowed.and_then(|pool| at(pool.0, MACHINE_TYPE).as_str());
    if let Some(machine) = machine.or(is_confidential.then_some("n2d-standard-2"))
        && text(&pool, MACHINE_TYPE).is_empty()
    {
        put(&mut pool, MACHINE_TYPE, machine);
    }
    // No rule judges this pool, and its refusal would cost a cluster that is being replaced.
    let disk = text(&pool, "config.diskType");
    if Machine::parse(PoolView(&pool).machine_type()).is_some_and(|it| it.refuses_disk(disk)) {
        take(&mut pool, "config.diskType");
    }
    put(&mut pool, "name", mark::BOOTSTRAP);
    put(&mut pool, "initialNodeCount", 0);
    for (key, value) in [(mark::MANAGED, mark::VERSION), (mark::BOOTSTRAP, "true")] {
        put(&mut pool, &format!("config.labels.{key}"), value);
    }
    pool
}
