//! Sizes and prices: of what a configuration declares, of a plan's nodes, and of a live cluster.

use std::collections::BTreeMap;

use gkeel_gke::{ClusterView, PoolView, Price, Prices, defaults};
use gkeel_live::Observed;
use gkeel_plan::PoolNodes;
use gkeel_spec::{ClusterId, Id, Kind, Node, Resource, Spec, Value, is_zone, region_of};
use serde_json::{Value as Json, json};

/// The fields of a node's config that its price depends on.
const PRICED: [&str; 11] = [
    "accelerators",
    "bootDisk",
    "diskSizeGb",
    "diskType",
    "ephemeralStorageConfig",
    "ephemeralStorageLocalSsdConfig",
    "localNvmeSsdBlockConfig",
    "localSsdCount",
    "machineType",
    "preemptible",
    "spot",
];

/// What one declared resource costs for a month.
pub struct Cost {
    pub id: Id,
    /// Of a pool, if the files say.
    pub machine_type: Option<String>,
    /// The least and the most over all zones, if the files say.
    pub nodes: Option<[u64; 2]>,
    /// With the least nodes, and with the most.
    pub monthly: [Price; 2],
}

impl Cost {
    /// The clusters, pools, controllers and worker pools of a configuration, in its order.
    pub fn all_in(spec: &Spec, prices: &Prices) -> Vec<Self> {
        let clusters: BTreeMap<_, _> =
            spec.of_kind(Kind::Cluster).map(|it| (it.as_cluster_ref().shown_id(), it)).collect();
        let cost = |resource: &Resource| match resource.kind {
            Kind::Cluster => Some(Self::of_cluster(resource, prices)),
            Kind::NodePool => {
                let cluster = clusters.get(&resource.cluster.as_ref()?.shown_id()).copied();
                let nodes = node_range(resource, cluster);
                Some(Self::of_nodes(resource, resource.body.get("config"), nodes, prices))
            }
            _ => machines(resource).map(|(config, nodes)| {
                Self::of_nodes(resource, Some(config), nodes.map(|nodes| [nodes; 2]), prices)
            }),
        };
        spec.resources.iter().filter_map(cost).collect()
    }

    fn of_cluster(cluster: &Resource, prices: &Prices) -> Self {
        let (id, body) = (cluster.shown_id(), cluster.body.to_json());
        let view = ClusterView(&body);
        let mut fee = prices.fee(view, region(&id));
        if view.provisions_pools() && !view.is_autopilot() {
            fee.unpriced.insert("the pools that auto-provisioning makes".into());
        }
        Self { id, machine_type: None, nodes: None, monthly: [fee.clone(), fee] }
    }

    fn of_nodes(
        pool: &Resource,
        config: Option<&Node>,
        nodes: Result<[u64; 2], String>,
        prices: &Prices,
    ) -> Self {
        let (id, body) = (pool.shown_id(), json!({"config": config.map(Node::to_json)}));
        let unknown = |field: &str| known(config?.at(field)).err();
        let node = match PRICED.into_iter().find_map(unknown) {
            Some(why) => Price::unknown(why),
            None => prices.node(PoolView(&body), region(&id)),
        };
        let monthly = match &nodes {
            Ok(range) => range.map(|nodes| node.clone().times(nodes)),
            Err(why) => [why, why].map(Price::unknown),
        };
        let machine_type = PoolView(&body).machine_type().to_owned();
        let machine_type = unknown("machineType").is_none().then_some(machine_type);
        Self { id, machine_type, nodes: nodes.ok(), monthly }
    }
}

/// The config and the number of a worker pool's machines, or of a control plane's controllers.
fn machines(resource: &Resource) -> Option<(&Node, Result<u64, String>)> {
    let (config, field) = match resource.kind {
        Kind::WorkerPool => (&resource.body, "size"),
        Kind::ControlPlane => (resource.body.get("controllers")?, "count"),
        _ => return None,
    };
    Some((config, count(config, field)))
}

fn region(id: &Id) -> &str {
    region_of(id.cluster.as_ref().map_or(&id.location, |cluster| &cluster.location))
}

/// The error says what is left out of a price for lack of the value.
fn known(node: Option<&Node>) -> Result<Option<&Node>, String> {
    let unknowns = node.map(Node::unknowns).unwrap_or_default();
    match unknowns.first().map(|(_, node)| &node.value) {
        Some(Value::Unknown(source)) => Err(format!("its nodes, as {source} is not known")),
        _ => Ok(node),
    }
}

fn count(body: &Node, path: &str) -> Result<u64, String> {
    Ok(known(body.at(path))?.and_then(Node::as_i64).map_or(0, |it| it.max(0).unsigned_abs()))
}

fn node_range(pool: &Resource, cluster: Option<&Resource>) -> Result<[u64; 2], String> {
    let body = &pool.body;
    let autoscales = known(body.at("autoscaling.enabled"))?.and_then(Node::as_bool) == Some(true);
    let range = |least, most| Ok::<_, String>([count(body, least)?, count(body, most)?]);
    let per_zone = match autoscales {
        true if count(body, "autoscaling.totalMaxNodeCount")? > 0 => {
            return range("autoscaling.totalMinNodeCount", "autoscaling.totalMaxNodeCount");
        }
        true => range("autoscaling.minNodeCount", "autoscaling.maxNodeCount")?,
        false => [count(body, "initialNodeCount")?; 2],
    };
    let zones = zone_count(pool, cluster)?;
    Ok(per_zone.map(|nodes| nodes.saturating_mul(zones)))
}

fn zone_count(pool: &Resource, cluster: Option<&Resource>) -> Result<u64, String> {
    for zones in [pool].into_iter().chain(cluster).filter_map(|it| it.body.get("locations")) {
        match (&zones.value, zones.as_list()) {
            (_, Some([])) => {}
            (_, Some(zones)) => return Ok(zones.len() as u64),
            (Value::Unknown(source), _) if source.starts_with("var.") => drop(known(Some(zones))?),
            // A module that looks up a region's zones takes as many as GKE would.
            _ => {}
        }
    }
    let location = known(pool.cluster.as_ref().map(|cluster| &cluster.location))?;
    let is_zonal = location.and_then(Node::as_str).is_some_and(is_zone);
    Ok(if is_zonal { 1 } else { defaults::ZONES as u64 })
}

/// Some pools together, at their nominal sizes.
pub struct Size {
    pub nodes: u64,
    /// Not known if a machine type's shape is not.
    pub cpus: Option<u64>,
    pub memory_gib: Option<f64>,
    pub gpus: f64,
    pub monthly: Price,
}

impl Size {
    /// A worker pool, or a control plane's controllers, if the files say all that it depends on.
    pub fn declared(resource: &Resource, prices: &Prices) -> Option<Self> {
        let (config, nodes) = machines(resource)?;
        PRICED.into_iter().try_for_each(|field| known(config.at(field)).map(drop)).ok()?;
        let (id, body) = (resource.shown_id(), json!({"config": config.to_json()}));
        let zones = vec![(id.location.clone(), nodes.ok()?.try_into().ok()?)];
        Some(Self::of(&[PoolNodes { id, body, zones }], prices))
    }

    pub fn of(pools: &[PoolNodes], prices: &Prices) -> Self {
        let sized = pools.iter().map(|pool| (pool, pool.nodes().max(0).unsigned_abs()));
        let sized = sized.filter(|(_, nodes)| *nodes > 0);
        let total = |of_one: fn(PoolView<'_>) -> Option<f64>| {
            let mut pools = sized.clone();
            pools.try_fold(0.0, |sum, (it, n)| Some(sum + of_one(PoolView(&it.body))? * n as f64))
        };
        let price = |(pool, nodes): (&PoolNodes, u64)| {
            prices.node(PoolView(&pool.body), region(&pool.id)).times(nodes)
        };
        Self {
            nodes: sized.clone().fold(0, |sum, (_, nodes)| nodes.saturating_add(sum)),
            cpus: total(|pool| Some(pool.shape()?.cpus.into())).map(|cpus| cpus as u64),
            memory_gib: total(|pool| Some(pool.shape()?.memory_gib())),
            gpus: total(|pool| Some(pool.gpus().iter().map(|it| it.count).sum())).unwrap_or(0.0),
            monthly: sized.clone().map(price).sum(),
        }
    }
}

/// What a live cluster costs for a month: its fee, and its pools at the sizes that were observed.
/// A pool whose instance groups have not been looked at is named as left out.
pub fn of_live_cluster(observed: &Observed, cluster: &ClusterId, prices: &Prices) -> Price {
    let live = observed.get(&cluster.id()).unwrap_or(&Json::Null);
    let pools = observed.pools_of(cluster).into_iter().map(|(_, pool)| {
        let total =
            |sizes: Vec<i64>| sizes.into_iter().fold(0, i64::saturating_add).try_into().ok();
        (PoolView(pool), observed.sizes(pool).and_then(total))
    });
    prices.live_cluster(ClusterView(live), region_of(&cluster.location), pools)
}
