//! What runs in a project, in brief: its clusters, control planes and worker pools.

use gkeel_cloud::Cloud;
use gkeel_gke::{ClusterView, Condition, GroupView, PoolView};
use gkeel_live::Observed;
use gkeel_plan::json::text;
use gkeel_plan::mark::{self, DescriptionMark};
use gkeel_spec::{ClusterId, Id, Kind};
use serde::Serialize;
use serde_json::Value as Json;

use crate::{Failure, OwnPlane, Selection};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    pub clusters: Vec<Cluster>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub control_planes: Vec<OwnPlane>,
    pub worker_pools: Vec<WorkerPool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    pub name: String,
    pub path: String,
    pub location: String,
    pub autopilot: bool,
    pub version: String,
    #[serde(flatten)]
    pub health: Health,
    pub managed: bool,
    pub node_pools: Vec<Pool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    /// Its name in the configuration.
    pub name: String,
    pub live_name: String,
    pub machine_type: String,
    pub nodes: Option<i64>,
    pub autoscaling: Json,
    pub version: String,
    #[serde(flatten)]
    pub health: Health,
    pub managed: bool,
}

/// The status of a cluster or a pool, and Google's reasons for it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub status: String,
    pub status_message: Option<String>,
    pub conditions: Vec<Json>,
    /// The message and the conditions in words, each reason once.
    #[serde(skip)]
    pub reasons: Vec<String>,
}

impl Health {
    fn of(live: &Json) -> Self {
        Self {
            status: text(live, "status").to_owned(),
            status_message: live["statusMessage"].as_str().map(str::to_owned),
            conditions: live["conditions"].as_array().cloned().unwrap_or_default(),
            reasons: Condition::of(live).iter().map(ToString::to_string).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct WorkerPool {
    pub name: String,
    pub path: String,
    pub location: String,
    pub size: i64,
    pub template: String,
    pub stable: bool,
}

impl Selection {
    /// Fails if a name was given that nothing has. `warn` is told of each incomplete listing.
    pub async fn running(&self, cloud: &Cloud, warn: impl Fn(&str)) -> Result<Running, Failure> {
        let mut observed = self.observe(cloud, &[Kind::InstanceGroupManager], warn).await?;
        let control_planes = self.own_planes(cloud, &mut observed).await?;
        let clusters: Vec<_> =
            self.clusters(&observed).iter().filter_map(|id| cluster(&observed, id)).collect();
        let groups = observed.of_kind(Kind::InstanceGroupManager);
        let worker_pools: Vec<_> =
            groups.filter_map(|(id, group)| worker_pool(self, id, group)).collect();
        if self.name.is_some() && clusters.is_empty() && worker_pools.is_empty() {
            return Err(self.not_found());
        }
        Ok(Running { clusters, control_planes, worker_pools })
    }
}

fn cluster(observed: &Observed, id: &ClusterId) -> Option<Cluster> {
    let live = observed.get(&id.id())?;
    let autopilot = ClusterView(live).is_autopilot();
    let pool = |(id, pool): (&Id, &Json)| Pool {
        name: PoolView(pool).declared_name().to_owned(),
        live_name: id.name.clone(),
        machine_type: PoolView(pool).machine_type().to_owned(),
        nodes: observed.node_count(pool),
        autoscaling: pool["autoscaling"].clone(),
        version: text(pool, "version").to_owned(),
        health: Health::of(pool),
        managed: mark::is_ours(Kind::NodePool, pool),
    };
    Some(Cluster {
        name: id.name.clone(),
        path: id.to_string(),
        location: id.location.clone(),
        autopilot,
        version: text(live, "currentMasterVersion").to_owned(),
        health: Health::of(live),
        managed: mark::is_ours(Kind::Cluster, live),
        node_pools: observed.pools_of(id).into_iter().filter(|_| !autopilot).map(pool).collect(),
    })
}

fn worker_pool(selection: &Selection, id: &Id, group: &Json) -> Option<WorkerPool> {
    let name = DescriptionMark::of(group)?
        .worker_pool
        .filter(|name| selection.includes(&id.location, name))?;
    Some(WorkerPool {
        name,
        path: id.to_string(),
        location: id.location.clone(),
        size: group["targetSize"].as_i64().unwrap_or(0),
        template: GroupView(group).template().unwrap_or_default().to_owned(),
        stable: GroupView(group).is_stable(),
    })
}
