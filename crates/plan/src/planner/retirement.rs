//! Taking pools out of a cluster without losing their pods.
//!
//! Nothing is drained until every pool that stays is made, changed and Ready. Pools are then drained
//! one at a time, under the cluster's lease.

use std::borrow::Cow;

use gkeel_gke::{PoolView, Status};
use gkeel_live::Plane;
use gkeel_spec::{ClusterId, Id, Kind};
use serde_json::Value as Json;

use super::builder::{Builder, Chain};
use super::lineage::LivePool;
use super::successor::{autoscaler_stop, autoscaling_label};
use crate::json::{integer, items};
use crate::{Edit, Reason, Work, mark};

/// A pool that stays, as it will be.
pub struct StayingPool<'a> {
    pub id: Id,
    pub body: Cow<'a, Json>,
    pub zones: Vec<String>,
    /// Its nodes per zone, where this plan sets them.
    pub size: Option<i64>,
    /// Whether it is half of an unfinished replacement, and so may be cordoned.
    pub takes_over: bool,
    /// The resize that waits until the drains are over, and the change that shows it.
    pub shrink: Option<(Work, usize)>,
}

impl<'a> StayingPool<'a> {
    pub fn new(id: Id, body: Cow<'a, Json>, cluster_zones: &Json, size: Option<i64>) -> Self {
        let zones =
            [&body["locations"], cluster_zones].map(items).into_iter().find(|z| !z.is_empty());
        let zones =
            zones.into_iter().flatten().filter_map(Json::as_str).map(str::to_owned).collect();
        Self { id, body, zones, size, takes_over: false, shrink: None }
    }

    /// The nodes per zone that it is about to get. A pool that is being made has no groups to ask.
    fn planned_size(&self) -> Option<i64> {
        let is_unfinished = Status::of(&self.body) == Status::Provisioning;
        self.size.or_else(|| integer(&self.body["initialNodeCount"]).filter(|_| is_unfinished))
    }

    fn nodes(&self, builder: &mut Builder<'_>) -> i64 {
        match self.planned_size() {
            Some(size) => size.saturating_mul(i64::try_from(self.zones.len()).unwrap_or(1)),
            None => builder.sizes(&self.body).iter().sum(),
        }
    }
}

pub struct LeavingPool<'a> {
    pub pool: LivePool<'a>,
    pub change: usize,
    /// Whether it has no successor.
    pub dropped: bool,
}

pub struct Retirement<'a> {
    cluster: ClusterId,
    start: Chain,
    lock: Option<Chain>,
    /// Ends once every pool that stays is as it should be.
    pub ready: Chain,
    pub staying_pools: Vec<StayingPool<'a>>,
    pub leaving_pools: Vec<LeavingPool<'a>>,
}

impl<'a> Retirement<'a> {
    pub fn new(cluster: &ClusterId, start: &Chain) -> Self {
        Self {
            cluster: cluster.clone(),
            start: start.clone(),
            lock: None,
            ready: start.clone(),
            staying_pools: Vec::new(),
            leaving_pools: Vec::new(),
        }
    }

    /// Makes the rest of `chain` run under the cluster's lease, for which its control plane must answer.
    pub fn lock(&mut self, builder: &mut Builder<'_>, chain: &mut Chain, change: usize) {
        if self.lock.is_none()
            && let Some(Err(cause)) = builder.workloads(&self.cluster)
        {
            let id = builder.plan.changes[change].id.clone();
            builder.obstruct(&id, None, Reason::Unreachable { cause: cause.clone() });
        }
        let lock = self.lock.get_or_insert_with(|| {
            let mut lock = self.start.clone();
            builder.take_lease(&mut lock, change, &self.cluster.id());
            lock
        });
        chain.join(lock);
        chain.lease = Some(Plane::Gke(self.cluster.clone()));
    }

    /// Removes an idle pool without waiting for the others.
    pub fn retire_now(
        &mut self,
        builder: &mut Builder<'_>,
        chain: &mut Chain,
        leaving: &LeavingPool<'_>,
    ) {
        self.lock(builder, chain, leaving.change);
        retire(builder, chain, std::slice::from_ref(leaving), &[]);
    }

    /// Adds the drains and deletions, and returns the chain that ends after everything.
    pub fn plan(mut self, builder: &mut Builder<'_>) -> Chain {
        let mut chain = self.ready.clone();
        let changes: Vec<_> = self.leaving_pools.iter().map(|leaving| leaving.change).collect();
        if let Some(first) = changes.first() {
            self.lock(builder, &mut chain, *first);
            let start = chain.clone();
            for staying in &self.staying_pools {
                let mut own = start.clone();
                if staying.takes_over {
                    builder.then(&mut own, &changes, &staying.id, Work::Uncordon);
                }
                let nodes = awaited_nodes(builder, staying);
                builder.then(&mut own, &changes, &staying.id, Work::AwaitNodes(nodes));
                chain.join(&own);
            }
            let destinations: Vec<_> =
                self.staying_pools.iter().map(|staying| staying.id.clone()).collect();
            retire(builder, &mut chain, &self.leaving_pools, &destinations);
        }
        chain.lease = None;
        let start = chain.clone();
        for staying in &self.staying_pools {
            if let Some((resize, change)) = staying.shrink.clone() {
                let mut own = start.clone();
                builder.then(&mut own, &[change], &staying.id, resize);
                chain.join(&own);
            }
        }
        chain
    }
}

/// How many Ready nodes a pool must have before pods are sent its way.
fn awaited_nodes(builder: &mut Builder<'_>, staying: &StayingPool<'_>) -> usize {
    let nodes = usize::try_from(staying.nodes(builder)).unwrap_or(0);
    // Any other pool may be the new half of a rename, so it must work. But one sick node in it holds
    // nothing up.
    if staying.takes_over || staying.planned_size().is_some() { nodes } else { nodes.div_ceil(2) }
}

/// Drains and deletes pools in turn. All are closed first, so that no pod moves twice.
fn retire(
    builder: &mut Builder<'_>,
    chain: &mut Chain,
    leaving_pools: &[LeavingPool<'_>],
    destinations: &[Id],
) {
    // With no successor to show that a drain began, a dropped pool must say so itself. It may say so
    // already, but another apply could undo that before this one has the lease.
    for leaving in leaving_pools
        .iter()
        .filter(|leaving| leaving.dropped && leaving.pool.view().status() != Status::Error)
    {
        let body = leaving.pool.body;
        let before = PoolView(body)
            .label(mark::DRAINING)
            .map_or_else(|| autoscaling_label(body), str::to_owned);
        let label = format!("config.labels.{}", mark::DRAINING);
        let edits = Edit::setting(Kind::NodePool, label.as_str(), before);
        builder.edit(chain, leaving.change, leaving.pool.id, edits);
    }
    for leaving in leaving_pools {
        builder.edit(chain, leaving.change, leaving.pool.id, autoscaler_stop());
    }
    for LeavingPool { pool, change, .. } in leaving_pools.iter().skip(1) {
        builder.then(chain, &[*change], pool.id, Work::Cordon);
    }
    for LeavingPool { pool, change, .. } in leaving_pools {
        builder.then(
            chain,
            &[*change],
            pool.id,
            Work::Drain { destinations: destinations.to_vec() },
        );
        builder.then(chain, &[*change], pool.id, Work::Delete { drained: true });
    }
}
