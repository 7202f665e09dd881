//! The forecast of the worker pools that answer to one control plane.

use std::collections::BTreeMap;

use gkeel_forecast::new_node::{self, Sample};
use gkeel_forecast::{Affected, Departure, Future, Group, Outcome, Shrink, forecast};
use gkeel_gke::{GroupView, PoolView, link};
use gkeel_live::{Node, Plane, Workloads};
use gkeel_spec::{Id, Kind};
use serde_json::{Map, Value as Json, json};

use super::pools::PoolOutcome;
use super::verdict::{self, Owners};
use super::{count, refuge, sizes};
use crate::json::{at, integer, items, text};
use crate::planner::builder::Builder;
use crate::planner::workers::is_member;
use crate::planner::{kubelet, template};
use crate::{ClusterForecast, PoolNodes, StepId, Work};

pub fn add(builder: &mut Builder<'_>, plane: &Plane, groups: &BTreeMap<Id, Vec<StepId>>) {
    let pools: Vec<_> =
        groups.iter().filter_map(|(id, steps)| replay(builder, id, steps)).collect();
    let forecasts =
        pools.iter().filter_map(|it| Some(sizes(it.id()?.clone(), std::slice::from_ref(it))));
    let mut forecasts: Vec<_> = forecasts.collect();
    // Whoever planned a drain has asked for the pods, and has objected if they cannot be read.
    if let Some(drained) =
        pools.iter().find(|it| it.is_drained && it.is_disturbed()).and_then(|it| it.id())
        && let Some(Ok(workloads)) = builder.observed.workloads.get(plane)
        && builder.plan.needs.is_empty()
    {
        let outcome = judge(builder, workloads, &pools, drained, &mut forecasts);
        if outcome.moves_pods() {
            let steps: Vec<_> = groups.values().flatten().copied().collect();
            refuge::make_first(&mut builder.plan.steps, &steps, &pools);
        }
    }
    builder.plan.forecast.extend(forecasts);
}

fn judge(
    builder: &mut Builder<'_>,
    workloads: &Workloads,
    pools: &[PoolOutcome],
    drained: &Id,
    forecasts: &mut [ClusterForecast],
) -> Outcome {
    let mut future = Future::default();
    let mut owners = Owners { by_node: Default::default(), otherwise: drained };
    for (pool, id) in pools.iter().filter_map(|pool| Some((pool, pool.id()?))) {
        let group = builder.observed.get(id);
        let is_own = |node: &&Node| group.is_some_and(|group| is_member(group, node.instance()));
        let members: Vec<_> = workloads.nodes.iter().filter(is_own).collect();
        owners.by_node.extend(members.iter().map(|node| (node.name(), id)));
        add_nodes(&mut future, pool, &members);
    }
    // A group that is no longer declared does not say which control plane it answers to.
    let deleted = builder.plan.steps.iter().filter(|step| {
        (step.id.kind, &step.id.project) == (drained.kind, &drained.project)
            && matches!(step.work, Work::Delete { .. })
    });
    for group in deleted.filter_map(|step| builder.observed.get(&step.id)) {
        let members = workloads.nodes.iter().filter(|node| is_member(group, node.instance()));
        future.going.extend(members.map(|node| (node.name().to_owned(), Departure::Removed)));
    }
    let outcome = forecast(workloads, &future);
    verdict::record(builder, workloads, &outcome, &owners);
    for forecast in forecasts {
        let own = outcome.findings.iter().filter(|it| owners.of(it).contains(&forecast.cluster));
        forecast.workloads = Affected::summary(own);
        forecast.moved = if forecast.cluster == *drained { outcome.moved } else { 0 };
        forecast.pods_checked = true;
    }
    outcome
}

fn add_nodes(future: &mut Future, pool: &PoolOutcome, members: &[&Node]) {
    let names = || members.iter().map(|node| node.name().to_owned());
    let size = |state: &Option<PoolNodes>| count(state.as_ref().map_or(0, PoolNodes::nodes));
    let (before, after) = (size(&pool.before), size(&pool.after));
    if pool.is_recreated || after == 0 {
        future.going.extend(names().map(|name| (name, Departure::Removed)));
    } else if after < before {
        // A node may have outlived its machine, so there can be more of them than machines.
        let by = members.len().min(before).saturating_sub(after);
        future.shrinks.push(Shrink { nodes: names().collect(), by });
    }
    // A roll lifts the cordons that an earlier one left.
    let cordoned =
        members.iter().filter(|it| pool.is_drained && it.is_cordoned_by_us() && it.is_ready());
    future
        .changed
        .extend(cordoned.map(|it| (it.name().to_owned(), new_node::reopened((*it).clone()))));

    let Some(state) = &pool.after else { return };
    let new = if pool.is_recreated { after } else { after.saturating_sub(before) };
    // A group spreads its machines evenly over its zones.
    let by_zone: BTreeMap<_, _> = members.iter().map(|node| (node.zone(), *node)).collect();
    let samples = by_zone.into_values().map(|node| {
        pool.before.as_ref().map(|before| Sample { node, pool: PoolView(&before.body) })
    });
    let samples: Vec<_> = samples.chain(members.is_empty().then_some(None)).collect();
    future.groups.extend(samples.iter().enumerate().map(|(position, sample)| Group {
        pool: state.id.name.clone(),
        node: new_node::of_workers(PoolView(&state.body), *sample),
        like: sample.map(|sample| sample.node.name().to_owned()),
        planned: new / samples.len() + usize::from(position < new % samples.len()),
        ..Group::default()
    }));
}

/// Plays a group's steps. Returns nothing if they change no machine.
fn replay(builder: &Builder<'_>, id: &Id, steps: &[StepId]) -> Option<PoolOutcome> {
    let state = |group: &Json| PoolNodes {
        id: id.clone(),
        body: machines(builder, group),
        zones: vec![(id.location.clone(), integer(&group["targetSize"]).unwrap_or(0))],
    };
    let live = builder.observed.get(id);
    let mut pool = PoolOutcome {
        before: live.map(state),
        after: live.map(state),
        is_recreated: live.is_some_and(|it| *at(it, "status.versionTarget.isReached") == false),
        ..PoolOutcome::default()
    };
    for work in steps.iter().map(|step| &builder.plan.steps[*step].work) {
        pool.is_drained |= matches!(work, Work::Roll(_));
        match (work, &mut pool.after) {
            (Work::Create(body), after) => *after = Some(state(body)),
            (Work::Delete { .. }, after) => *after = None,
            (Work::Resize { to, .. } | Work::Roll(to), Some(after)) => {
                after.zones = vec![(id.location.clone(), *to)];
            }
            (Work::Edit(edit), Some(after)) => {
                if let Some(versions) = edit.value("versions") {
                    after.body = machines(builder, &json!({"versions": versions}));
                    pool.is_recreated = true;
                }
            }
            _ => {}
        }
    }
    (pool.is_recreated || pool.before != pool.after).then_some(pool)
}

/// A group's machines, in the shape of a GKE pool.
fn machines(builder: &Builder<'_>, group: &Json) -> Json {
    let path = GroupView(group).template();
    let is_named = |id: &Id| id.kind == Kind::InstanceTemplate && Some(&*id.to_string()) == path;
    let made = builder.plan.steps.iter().find_map(|step| match &step.work {
        Work::Create(body) if is_named(&step.id) => Some(body),
        _ => None,
    });
    let live = || builder.observed.of_kind(Kind::InstanceTemplate).find(|(id, _)| is_named(id));
    let template = made.or_else(|| live().map(|(_, body)| body)).unwrap_or(&Json::Null);
    let properties = &template["properties"];
    let disk = &properties["disks"][0]["initializeParams"];
    let is_spot = at(properties, "scheduling.provisioningModel") == "SPOT";
    let [labels, taints] =
        kubelet::labels_and_taints(template::user_data(template)).unwrap_or_default();
    let label = |label: &Json| {
        let (key, value) = key_and_value(label.as_str()?);
        Some((key.to_owned(), value.into()))
    };
    let taint = |taint: &Json| {
        let (pair, effect) = taint.as_str()?.rsplit_once(':')?;
        let (key, value) = key_and_value(pair);
        Some(json!({"key": key, "value": value, "effect": effect}))
    };
    json!({"config": {
        "machineType": link::name(text(properties, "machineType")),
        "diskSizeGb": disk["diskSizeGb"],
        "diskType": disk["diskType"].as_str().map_or("pd-standard", link::name),
        "spot": is_spot,
        "preemptible": !is_spot && *at(properties, "scheduling.preemptible") == true,
        "accelerators": items(&properties["guestAccelerators"]),
        "labels": items(&labels).iter().filter_map(label).collect::<Map<_, _>>(),
        "taints": items(&taints).iter().filter_map(taint).collect::<Json>(),
    }})
}

fn key_and_value(pair: &str) -> (&str, &str) {
    pair.split_once('=').unwrap_or((pair, ""))
}
