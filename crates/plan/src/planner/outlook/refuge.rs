//! The forecast counts on the room that a plan makes, so pods are turned out only once that room is
//! there. If it cannot be made, they stay where they are.

use std::collections::BTreeSet;

use gkeel_spec::{Id, Kind};

use super::count;
use super::pools::{PoolOutcome, relabels};
use crate::{Step, StepId, Work};

/// Among `own`, makes each step that evicts pods depend on the steps that add room to other pools.
/// A step may then wait for a later one, until [`sort`] has run.
pub fn make_first(steps: &mut [Step], own: &[StepId], pools: &[PoolOutcome]) {
    let pool_of = |id: &Id| pools.iter().find(|pool| pool.id() == Some(id));
    let chosen = |is_chosen: fn(&Step, &PoolOutcome) -> bool| -> Vec<StepId> {
        let is_chosen = |step: &Step| pool_of(&step.id).is_some_and(|pool| is_chosen(step, pool));
        own.iter().copied().filter(|step| is_chosen(&steps[*step])).collect()
    };
    let (gains, losses) = (chosen(gives_room), chosen(may_come_too_soon));
    for gain in gains {
        let earlier = awaited_by(steps, gain);
        for loss in losses.iter().filter(|loss| !earlier.contains(loss)) {
            if steps[*loss].id != steps[gain].id {
                steps[*loss].after.push(gain);
            }
        }
    }
}

/// GKE calls a pool made or grown before its nodes are Ready, and they may never be. So whatever
/// turns pods out also waits for the nodes of each pool that grows.
pub fn await_nodes(steps: &mut Vec<Step>, own: &[StepId], pools: &[PoolOutcome]) {
    for pool in pools.iter().filter(|pool| pool.grows()) {
        let Some(after) = &pool.after else { continue };
        let adds_nodes = |step: &Step| {
            step.id == after.id && !matches!(step.work, Work::Edit(_)) && gives_room(step, pool)
        };
        let Some(gain) = own.iter().copied().rfind(|it| adds_nodes(&steps[*it])) else { continue };
        let is_wait = |step: &Step| step.id == after.id && matches!(step.work, Work::AwaitNodes(_));
        let earlier = awaited_by(steps, gain);
        let mut losses = own.to_vec();
        losses.retain(|loss| {
            steps[*loss].turns_pods_out()
                && steps[*loss].id != after.id
                && !earlier.contains(loss)
                && !awaited_by(steps, *loss).iter().any(|it| is_wait(&steps[*it]))
        });
        if losses.is_empty() {
            continue;
        }
        // Whatever waited for the pool to grow now waits for its nodes, as a cluster does one thing at a time.
        let wait = steps.len();
        for step in steps.iter_mut() {
            for list in [&mut step.after, &mut step.queued_behind] {
                list.extend(list.contains(&gain).then_some(wait));
            }
        }
        losses.iter().for_each(|loss| steps[*loss].after.push(wait));
        steps.push(Step {
            work: Work::AwaitNodes(count(after.nodes())),
            after: vec![gain],
            queued_behind: Vec::new(),
            witness: None,
            recreation: None,
            ..steps[gain].clone()
        });
    }
}

fn gives_room(step: &Step, pool: &PoolOutcome) -> bool {
    match (step.id.kind, &step.work) {
        _ if pool.after.is_none() => false,
        (Kind::InstanceGroupManager, Work::Settle) => pool.grows(),
        (Kind::NodePool, Work::Create(_) | Work::Compare { .. }) => true,
        (Kind::NodePool, Work::Resize { from, to }) => to > from,
        (Kind::NodePool, Work::Edit(edit)) => {
            !edit.evicts() && (relabels(edit) || edit.touches("autoscaling"))
        }
        _ => false,
    }
}

/// The drain and the shrink of a GKE pool are left out, as they come after all other work anyway.
fn may_come_too_soon(step: &Step, pool: &PoolOutcome) -> bool {
    match (step.id.kind, &step.work) {
        (Kind::InstanceGroupManager, Work::Lock) => pool.is_disturbed(),
        (Kind::NodePool, Work::Edit(edit)) => pool.after.is_some() && edit.evicts(),
        _ => false,
    }
}

/// Every step that must end before this one starts.
fn awaited_by(steps: &[Step], step: StepId) -> BTreeSet<StepId> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![step]);
    while let Some(step) = pending.pop() {
        pending.extend(steps[step].waits_for().filter(|earlier| found.insert(*earlier)));
    }
    found
}

/// Moves steps forward, as far as is needed for each to wait only for earlier ones.
pub fn sort(steps: &mut Vec<Step>) {
    if steps.iter().enumerate().all(|(index, step)| step.waits_for().all(|it| it < index)) {
        return;
    }
    let (mut is_seen, mut moved_to, mut next) = (vec![false; steps.len()], vec![0; steps.len()], 0);
    for first in 0..steps.len() {
        let mut path = Vec::from_iter((!is_seen[first]).then_some(first));
        while let Some(&step) = path.last() {
            is_seen[step] = true;
            if let Some(earlier) = steps[step].waits_for().find(|it| !is_seen[*it]) {
                path.push(earlier);
            } else {
                (moved_to[step], next) = (next, next + 1);
                path.pop();
            }
        }
    }
    let mut numbered: Vec<_> = moved_to.iter().zip(std::mem::take(steps)).collect();
    numbered.sort_by_key(|(position, _)| **position);
    for (_, mut step) in numbered {
        for list in [&mut step.after, &mut step.queued_behind] {
            list.iter_mut().for_each(|earlier| *earlier = moved_to[*earlier]);
            list.sort_unstable();
            list.dedup();
        }
        steps.push(step);
    }
}
