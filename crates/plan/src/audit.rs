//! A second opinion on every plan. It reads only the finished steps, and shares no code with the
//! planner, so that a wrong order is caught before anything is written.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_gke::PoolView;
use gkeel_spec::{ClusterId, Id, Kind};

use crate::{Action, Obstacle, Plan, PlaneWork, Reason, Step, Work, mark};

/// The ways in which a plan could do harm that it does not show.
pub fn audit(plan: &Plan) -> Vec<Obstacle> {
    let mut clusters: BTreeMap<ClusterId, Vec<usize>> = BTreeMap::new();
    for (index, step) in plan.steps.iter().enumerate() {
        if let Some(cluster) = step.id.cluster_id().filter(|_| step.id.kind.api() == "container") {
            clusters.entry(cluster).or_default().push(index);
        }
    }
    let needed = ancestors(plan, |step| step.after.clone());
    let earlier = ancestors(plan, |step| step.waits_for().collect());
    let mut found = Vec::new();
    for (index, step) in plan.steps.iter().enumerate() {
        let siblings = step.id.cluster_id().and_then(|cluster| clusters.get(&cluster));
        let siblings = siblings.map_or(&[][..], Vec::as_slice);
        let view = View { plan, index, step, siblings, needed: &needed, earlier: &earlier };
        let broken = RULES.iter().filter(|(_, holds)| !holds(&view));
        found.extend(broken.map(|(rule, _)| Obstacle {
            id: step.id.clone(),
            span: None,
            reason: Reason::Unsafe(format!("{rule} ({step})")),
        }));
    }
    found
}

type Rule = (&'static str, fn(&View<'_>) -> bool);

const RULES: &[Rule] = &[
    ("a step waits only for earlier ones", |v| v.step.waits_for().all(|other| other < v.index)),
    ("every step is shown as a change", |v| v.actions().next().is_some()),
    ("only what is shown as deleted or replaced is deleted", |v| {
        !v.deletes()
            || v.is_bootstrap()
            || v.actions().any(|a| matches!(a, Action::Delete | Action::Replace))
    }),
    ("only what was seen is deleted", |v| {
        !v.deletes() || v.is_bootstrap() || v.step.witness.is_some()
    }),
    ("whatever is created is marked", |v| match &v.step.work {
        Work::Create(body) => {
            let kind = v.step.id.kind;
            kind == Kind::ConfigMap || !mark::is_carried_by(kind) || mark::is_ours(kind, body)
        }
        _ => true,
    }),
    ("a pool is drained before it is deleted", |v| {
        let drained = v.follows(|s| s.id == v.step.id && matches!(s.work, Work::Drain { .. }));
        !(v.deletes() && v.step.id.kind == Kind::NodePool)
            || v.is_bootstrap()
            || (drained && v.step.work == Work::Delete { drained: true })
    }),
    ("nodes are cordoned, drained and uncordoned under the lease", |v| {
        let plane = v.step.plane();
        !matches!(
            v.step.work,
            Work::Drain { .. }
                | Work::Compare { .. }
                | Work::Cordon
                | Work::Uncordon
                | Work::Roll(_)
                | Work::Delete { drained: true }
        ) || (v.step.lease.as_ref() == Some(&plane)
            && v.follows(|s| s.work == Work::Lock && s.plane() == plane)
            && v.follows(|s| s.work == Work::LookAgain && s.plane() == plane))
    }),
    ("a pool's destinations are Ready before it is drained", |v| {
        v.destinations().into_iter().flatten().all(|destination| {
            v.follows(|s| s.id == *destination && matches!(s.work, Work::AwaitNodes(_)))
        })
    }),
    ("no pool is both drained and a destination", |v| {
        let drained =
            |id: &Id| v.others().any(|(_, s)| s.id == *id && matches!(s.work, Work::Drain { .. }));
        v.destinations()
            .into_iter()
            .flatten()
            .all(|destination| *destination != v.step.id && !drained(destination))
    }),
    ("a drain that moves pods follows every new pool", |v| {
        v.destinations().is_none_or(<[_]>::is_empty)
            || v.others().all(|(other, s)| !matches!(s.work, Work::Create(_)) || v.is_after(other))
    }),
    ("a successor is compared with the file before pods are moved", |v| {
        let is_successor = |s: &Step| matches!(&s.work, Work::Create(body) if PoolView(body).label(mark::REPLACES).is_some());
        v.destinations().is_none_or(<[_]>::is_empty)
            || v.others().filter(|(_, s)| is_successor(s)).all(|(_, new)| {
                v.follows(|s| s.id == new.id && matches!(s.work, Work::Compare { .. }))
            })
    }),
    ("a pool's autoscaler is stopped before it is drained", |v| {
        v.destinations().is_none()
            || v.follows(|s| match &s.work {
                Work::Edit(edit) => {
                    s.id == v.step.id && edit.value("autoscaling.enabled") == Some(&false.into())
                }
                _ => false,
            })
    }),
    ("a drain needs every step of its cluster that comes before it", |v| {
        v.destinations().is_none() || v.needs_each_earlier(|_| true)
    }),
    ("nothing is changed whose adoption failed", |v| {
        let adopts =
            |index: &usize| v.plan.changes.get(*index).is_some_and(|c| c.action == Action::Adopt);
        v.needs_each_earlier(|s| {
            (s.id == v.step.id || s.id.kind == Kind::Cluster) && s.changes.iter().any(adopts)
        })
    }),
    ("an edit needs the edits that prepare for it", |v| {
        PREPARED_BY.iter().filter(|(field, _)| edits(v.step, field)).all(|(_, preparation)| {
            v.needs_each_earlier(|s| {
                (s.id == v.step.id || s.id.kind != v.step.id.kind) && edits(s, preparation)
            })
        })
    }),
    ("a pool that is drained is not resized", |v| {
        v.destinations().is_none()
            || v.others().all(|(_, s)| s.id != v.step.id || !matches!(s.work, Work::Resize { .. }))
    }),
    ("nothing else runs beside a change of the cluster", |v| {
        v.step.id.kind != Kind::Cluster
            || matches!(v.step.work, Work::Lock | Work::LookAgain)
            || v.others().all(|(other, _)| v.is_ordered_with(other))
    }),
    ("a pool has one step at a time", |v| {
        v.others().all(|(other, s)| {
            s.id != v.step.id || s.id.kind != Kind::NodePool || v.is_ordered_with(other)
        })
    }),
    ("a controller is replaced under the lease, once etcd is seen to have quorum", |v| {
        let is_replaced =
            v.step.id.kind == Kind::Instance && v.actions().any(|a| a == Action::Replace);
        !(v.deletes() && is_replaced)
            || (v.step.lease.is_some()
                && v.follows(|s| {
                    s.id == v.step.id && matches!(s.work, Work::Plane(PlaneWork::RequireQuorum(_)))
                }))
    }),
    ("a template is deleted only after its group has settled or gone", |v| {
        !(v.deletes() && v.step.id.kind == Kind::InstanceTemplate)
            || v.plan.steps.iter().enumerate().all(|(other, s)| {
                s.id.kind != Kind::InstanceGroupManager
                    || matches!(s.work, Work::Plane(PlaneWork::Await(_)))
                    || s.id.project != v.step.id.project
                    || v.step.id.name.rsplit_once('-').is_none_or(|(stem, _)| stem != s.id.name)
                    || v.is_after(other)
            })
    }),
];

/// A field, and another whose edit it relies on if that comes first.
const PREPARED_BY: &[(&str, &str)] = &[
    ("networkPolicy", "addonsConfig.networkPolicyConfig"),
    ("addonsConfig.networkPolicyConfig", "networkPolicy"),
    ("version", "initialClusterVersion"),
    ("initialClusterVersion", "version"),
    ("config.workloadMetadataConfig", "workloadIdentityConfig"),
    ("workloadIdentityConfig", "config.workloadMetadataConfig"),
    ("locations", "locations"),
];

fn edits(step: &Step, field: &str) -> bool {
    matches!(&step.work, Work::Edit(edit) if edit.touches(field))
}

/// For each step, those that `parents` leads to from it.
fn ancestors(plan: &Plan, parents: fn(&Step) -> Vec<usize>) -> Vec<BTreeSet<usize>> {
    let of = |index| {
        let (mut found, mut pending) = (BTreeSet::new(), vec![index]);
        while let Some(step) = pending.pop().and_then(|index: usize| plan.steps.get(index)) {
            pending.extend(parents(step).into_iter().filter(|other| found.insert(*other)));
        }
        found
    };
    (0..plan.steps.len()).map(of).collect()
}

/// One step among the others.
struct View<'a> {
    plan: &'a Plan,
    index: usize,
    step: &'a Step,
    /// The steps on the same cluster and its pools.
    siblings: &'a [usize],
    /// For each step, those that must succeed before it starts.
    needed: &'a [BTreeSet<usize>],
    /// For each step, those that must end before it starts.
    earlier: &'a [BTreeSet<usize>],
}

impl View<'_> {
    fn deletes(&self) -> bool {
        matches!(self.step.work, Work::Delete { .. })
    }

    fn is_bootstrap(&self) -> bool {
        self.step.id.kind == Kind::NodePool && self.step.id.name == mark::BOOTSTRAP
    }

    fn destinations(&self) -> Option<&[Id]> {
        if let Work::Drain { destinations } = &self.step.work { Some(destinations) } else { None }
    }

    fn actions(&self) -> impl Iterator<Item = Action> {
        self.step.changes.iter().filter_map(|index| Some(self.plan.changes.get(*index)?.action))
    }

    fn others(&self) -> impl Iterator<Item = (usize, &Step)> {
        let others = self.siblings.iter().filter(|other| **other != self.index);
        others.map(|other| (*other, &self.plan.steps[*other]))
    }

    fn is_after(&self, other: usize) -> bool {
        self.needed[self.index].contains(&other)
    }

    fn is_ordered_with(&self, other: usize) -> bool {
        self.earlier[self.index].contains(&other) || self.earlier[other].contains(&self.index)
    }

    /// Whether it depends on each earlier step of its cluster that passes `test`, and is not merely
    /// queued behind it.
    fn needs_each_earlier(&self, test: impl Fn(&Step) -> bool) -> bool {
        let mut waited_for = self.earlier[self.index].difference(&self.needed[self.index]);
        !waited_for.any(|other| {
            self.siblings.contains(other) && self.plan.steps.get(*other).is_some_and(&test)
        })
    }

    fn follows(&self, test: impl Fn(&Step) -> bool) -> bool {
        self.needed[self.index].iter().filter_map(|other| self.plan.steps.get(*other)).any(test)
    }
}
