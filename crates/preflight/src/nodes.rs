//! The machines that a plan adds and removes, and the most that it must hold at one time.

use std::collections::BTreeSet;

use gkeel_gke::{PoolView, defaults};
use gkeel_plan::json::{at, integer, items};
use gkeel_plan::{Change, Step, StepId, Work};
use gkeel_spec::{Id, Kind, is_zone};
use serde_json::{Value as Json, json};

use crate::inquiry::Inquiry;
use crate::run::Write;

/// The settings whose change in place gives a pool other machines.
const HARDWARE: [&str; 5] = [
    "config.accelerators",
    "config.bootDisk",
    "config.diskSizeGb",
    "config.diskType",
    "config.machineType",
];

/// Machines of one pool that one step adds or removes.
pub struct Move<'a> {
    step: StepId,
    pub id: Id,
    pub change: &'a Change,
    /// In the shape of a GKE pool, also for a worker pool.
    pub pool: Json,
    /// As the plan leaves it. Null for a worker pool.
    pub cluster: Json,
    /// Empty where Google chooses them.
    pub zones: Vec<String>,
    pub adds: bool,
    /// Over all zones, if that is known.
    pub count: Option<i64>,
    /// For a removal, the additions that have ended before it starts.
    follows: BTreeSet<StepId>,
}

impl Move<'_> {
    pub fn view(&self) -> PoolView<'_> {
        PoolView(&self.pool)
    }
}

/// Whether a cluster's nodes get no public address, unless their pool says otherwise.
pub fn is_private(cluster: &Json) -> bool {
    let switches =
        ["networkConfig.defaultEnablePrivateNodes", "privateClusterConfig.enablePrivateNodes"];
    switches.into_iter().any(|path| *at(cluster, path) == true)
}

fn zones(id: &Id, pool: &Json, cluster: &Json) -> Vec<String> {
    let listed =
        [pool, cluster].map(|it| items(&it["locations"])).into_iter().find(|it| !it.is_empty());
    match listed {
        Some(zones) => zones.iter().filter_map(Json::as_str).map(str::to_owned).collect(),
        None => Vec::from_iter(Some(id.location.clone()).filter(|it| is_zone(it))),
    }
}

pub fn moves<'a>(inquiry: &Inquiry<'a>) -> Vec<Move<'a>> {
    let mut moves = Vec::new();
    // For each step, the steps with additions among itself and all that it waits for.
    let mut added: Vec<BTreeSet<StepId>> = Vec::new();
    for (index, step) in inquiry.plan.steps.iter().enumerate() {
        let mut earlier: BTreeSet<_> =
            step.waits_for().filter_map(|it| added.get(it)).flatten().copied().collect();
        let mut own = match step.id.kind {
            Kind::Cluster | Kind::NodePool => of_pools(inquiry, index, step),
            Kind::InstanceGroupManager => Vec::from_iter(of_workers(inquiry, index, step)),
            Kind::Instance => Vec::from_iter(of_controller(inquiry, index, step)),
            _ => Vec::new(),
        };
        own.iter_mut().filter(|it| !it.adds).for_each(|it| it.follows.clone_from(&earlier));
        earlier.extend(own.iter().any(|it| it.adds).then_some(index));
        added.push(earlier);
        moves.append(&mut own);
    }
    moves
}

fn of_pools<'a>(inquiry: &Inquiry<'a>, index: StepId, step: &Step) -> Vec<Move<'a>> {
    let change = step.changes.first().and_then(|it| inquiry.plan.changes.get(*it));
    let Some((cluster_id, change)) = step.id.cluster_id().zip(change) else { return Vec::new() };
    let in_all_zones = |id: &Id, pool: &Json, adds, per_zone: i64| {
        let cluster = inquiry.after(&cluster_id.id()).unwrap_or_default();
        let zones = zones(id, pool, &cluster);
        let spread = if zones.is_empty() { defaults::ZONES } else { zones.len() };
        let count = Some(per_zone.saturating_mul(i64::try_from(spread).unwrap_or(1)));
        Move {
            step: index,
            id: id.clone(),
            change,
            pool: pool.clone(),
            cluster,
            zones,
            adds,
            count,
            follows: BTreeSet::new(),
        }
    };
    let whole = |id: &Id, pool: &Json, adds| Move {
        count: inquiry.observed.node_count(pool),
        ..in_all_zones(id, pool, adds, 0)
    };
    let live_pools = match step.id.kind {
        Kind::Cluster => inquiry.observed.pools_of(&cluster_id),
        _ => Vec::from_iter(inquiry.observed.get(&step.id).map(|pool| (&step.id, pool))),
    };
    match &step.work {
        Work::Create(_) => {
            let sent =
                inquiry.writes.iter().filter(|it| it.step == index && it.id.kind == Kind::NodePool);
            let size = |pool: &Json| integer(&pool["initialNodeCount"]).unwrap_or(0);
            sent.map(|it| Move {
                change: it.change,
                ..in_all_zones(&it.id, &it.values, true, size(&it.values))
            })
            .collect()
        }
        Work::Delete { .. } | Work::AwaitDeletion => {
            live_pools.into_iter().map(|(id, pool)| whole(id, pool, false)).collect()
        }
        Work::Resize { from, to } => {
            let by = to.saturating_sub(*from);
            Vec::from_iter(
                inquiry
                    .after(&step.id)
                    .map(|pool| in_all_zones(&step.id, &pool, by > 0, by.saturating_abs())),
            )
        }
        Work::Edit(edit) if edit.touches("locations") => {
            // What the zones gain and lose is not counted, but the new ones must offer the machines.
            let moved = |(id, live): (&Id, &Json)| {
                let mut pool = inquiry.after(id).unwrap_or_default();
                if inquiry.run.writes_to(id).iter().all(|it| it.values.get("locations").is_none()) {
                    pool["locations"] = edit.value("locations").cloned().unwrap_or_default();
                }
                [in_all_zones(id, &pool, true, 0), whole(id, live, false)]
            };
            let stays = |id: &Id| {
                !inquiry
                    .plan
                    .steps
                    .iter()
                    .any(|it| it.id == *id && matches!(it.work, Work::Delete { .. }))
            };
            live_pools
                .into_iter()
                .filter(|(id, live)| live.is_object() && stays(id))
                .flat_map(moved)
                .collect()
        }
        Work::Edit(edit)
            if step.id.kind == Kind::NodePool && HARDWARE.iter().any(|it| edit.touches(it)) =>
        {
            // Several edits may make up one change of hardware, which counts once.
            let touches =
                |it: &&Write<'_>| HARDWARE.iter().any(|path| !at(&it.values, path).is_null());
            let is_first = inquiry
                .run
                .writes_to(&step.id)
                .iter()
                .find(touches)
                .is_some_and(|it| it.step == index);
            let swapped = |(id, live): (&Id, &Json)| {
                [whole(id, &inquiry.after(id).unwrap_or_default(), true), whole(id, live, false)]
            };
            live_pools.into_iter().filter(|_| is_first).flat_map(swapped).collect()
        }
        _ => Vec::new(),
    }
}

fn of_workers<'a>(inquiry: &Inquiry<'a>, index: StepId, step: &Step) -> Option<Move<'a>> {
    let change = inquiry.plan.changes.get(*step.changes.first()?)?;
    let live =
        inquiry.observed.get(&step.id).and_then(|group| integer(&group["targetSize"])).unwrap_or(0);
    let by = match &step.work {
        Work::Create(body) => integer(&body["targetSize"]).unwrap_or(0),
        Work::Resize { to, .. } | Work::Roll(to) => to.saturating_sub(live),
        Work::Edit(edit) if edit.touches("versions") => 0,
        Work::Delete { .. } => -1,
        _ => return None,
    };
    let group =
        inquiry.spec.of_kind(Kind::InstanceGroupManager).find(|it| it.shown_id() == step.id);
    let declared = group.and_then(|group| {
        let mut pools = inquiry.spec.of_kind(Kind::WorkerPool);
        pools.find(|it| it.worker_pool == group.worker_pool && it.project == group.project)
    });
    // What the machines that go are made of is not known here, so they may free anything.
    let adds = by >= 0;
    let config =
        declared.map(|pool| pool.body.to_json()).filter(|it| it["machineType"].is_string());
    let config = if adds { config? } else { Json::Null };
    let network = json!({"enablePrivateNodes": config["publicAddress"] == false});
    let pool = json!({"locations": config["zones"], "config": config, "networkConfig": network});
    Some(Move {
        step: index,
        id: step.id.clone(),
        change,
        zones: zones(&step.id, &pool, &Json::Null),
        pool,
        cluster: Json::Null,
        adds,
        count: adds.then_some(by),
        follows: BTreeSet::new(),
    })
}

fn of_controller<'a>(inquiry: &Inquiry<'a>, index: StepId, step: &Step) -> Option<Move<'a>> {
    let config = match &step.work {
        Work::Create(_) => {
            let mut planes = inquiry.spec.of_kind(Kind::ControlPlane);
            let plane =
                planes.find(|it| it.plane().is_some_and(|it| it.has_controller(&step.id)))?;
            Some(plane.body.get("controllers")?.to_json())
                .filter(|it| it["machineType"].is_string())?
        }
        Work::Delete { .. } => Json::Null,
        _ => return None,
    };
    let adds = !config.is_null();
    Some(Move {
        step: index,
        id: step.id.clone(),
        change: inquiry.plan.changes.get(*step.changes.first()?)?,
        zones: vec![step.id.location.clone()],
        pool: json!({"config": config, "networkConfig": {"enablePrivateNodes": false}}),
        cluster: Json::Null,
        adds,
        count: adds.then_some(1),
        follows: BTreeSet::new(),
    })
}

/// A moment of the apply at which more is needed than there is.
pub struct Shortage<'m, 'a> {
    /// The largest of the additions.
    pub culprit: &'m Move<'a>,
    pub needed: f64,
    pub free: f64,
    /// Whether it is short only because the old machines go after the new ones have come.
    pub is_passing: bool,
}

/// Whether the moves are sure to exceed `limit`, of which `used` is taken now. `each` is what one
/// machine takes, if that is known. A removal counts as early as the order of the steps allows.
pub fn shortage<'m, 'a>(
    moves: &[&'m Move<'a>],
    each: impl Fn(&Move<'a>) -> Option<f64>,
    limit: f64,
    used: f64,
) -> Option<Shortage<'m, 'a>> {
    let total = |it: &Move<'a>| match each(it)? {
        0.0 => Some(0.0),
        one => Some(one * it.count? as f64),
    };
    let additions = moves
        .iter()
        .filter(|it| it.adds)
        .filter_map(|it| Some((*it, total(it).filter(|it| *it > 0.0)?)));
    let additions: Vec<_> = additions.collect();
    let removals: Vec<_> = moves
        .iter()
        .filter(|it| !it.adds)
        .map(|it| (&it.follows, total(it).unwrap_or(used)))
        .collect();
    let all: BTreeSet<_> = additions.iter().map(|(it, _)| it.step).collect();
    let at_end_of = |steps: &BTreeSet<StepId>| {
        let done = || additions.iter().filter(|(it, _)| steps.contains(&it.step));
        let freed = removals.iter().filter(|(follows, _)| !follows.is_superset(steps));
        let free = limit - used + freed.map(|(_, amount)| amount).sum::<f64>().min(used);
        let (culprit, _) = done().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let needed = done().map(|(_, amount)| amount).sum();
        let is_passing =
            removals.iter().any(|(follows, amount)| *amount > 0.0 && follows.is_superset(steps));
        (needed > free).then_some(Shortage { culprit, needed, free: free.max(0.0), is_passing })
    };
    let before_removals: BTreeSet<BTreeSet<_>> =
        removals.iter().map(|(follows, _)| *follows & &all).collect();
    [&all].into_iter().chain(&before_removals).find_map(at_end_of)
}

impl Shortage<'_, '_> {
    pub fn when(&self) -> &'static str {
        if self.is_passing { " while the old and the new nodes both run" } else { "" }
    }
}
