//! Whether a plan that was made just now is still the one that the user agreed to.
//!
//! Each function returns the departures in words, and none if the work may go ahead.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gkeel_live::Plane;
use gkeel_spec::{Author, FieldPath, Kind, Node, Origin, Resource};
use serde_json::Value as Json;

use crate::diff::diff;
use crate::json::{at, integer, items, take};
use crate::{Change, Plan, Risk, Step, Work, table, was_postponed};

/// For a plan of which nothing has been carried out yet.
pub fn departures(agreed: &Plan, fresh: &Plan) -> Vec<String> {
    let new: Vec<_> = changes_beyond(fresh, agreed).collect();
    let changed: HashSet<_> = new.iter().map(|change| &change.id).collect();
    let gone = changes_beyond(agreed, fresh).filter(|change| !changed.contains(&change.id));
    let gone = gone.map(|change| format!("it would no longer {}", describe(change)));
    new.iter().copied().map(describe_new).chain(gone).chain(new_dangers(agreed, fresh)).collect()
}

/// For a plan that is carried out part by part. `fresh` plans the next part, so it may do less.
pub fn departures_of_part(agreed: &Plan, fresh: &Plan) -> Vec<String> {
    let new = changes_beyond(fresh, agreed).filter(|it| !was_postponed(it, &agreed.postponed));
    new.map(describe_new).chain(new_dangers(agreed, fresh)).collect()
}

/// The changes of `plan` that `other` does not make.
fn changes_beyond<'a>(plan: &'a Plan, other: &'a Plan) -> impl Iterator<Item = &'a Change> {
    let mut others = HashMap::<_, Vec<_>>::new();
    other.changes.iter().for_each(|change| others.entry(&change.id).or_default().push(change));
    plan.changes.iter().filter(move |change| {
        !others.get(&change.id).into_iter().flatten().any(|it| is_same(it, change))
    })
}

fn describe(change: &Change) -> String {
    format!("{} {} {}", change.action, change.id.kind, change.id.short_name())
}

fn describe_new(change: &Change) -> String {
    let fields = change.fields.iter().map(|field| {
        let (from, to) = field.printable();
        format!(", {}: {from} -> {to}", field.path)
    });
    format!("it would now {}{}", describe(change), fields.collect::<String>())
}

/// For the moment at which `lock` has taken its lease. Other steps may have run by then, so only
/// the work that needs the lease is compared. `fresh` plans that cluster or those workers alone.
pub fn departures_under_lease(agreed: &Plan, fresh: &Plan, lock: &Step) -> Vec<String> {
    let (then, now) = (leased_work(agreed, lock), leased_work(fresh, lock));
    let new = now.iter().filter_map(|(work, size)| match then.get(work) {
        None => Some(format!("it would now {work}")),
        Some(planned) if size > planned => {
            Some(format!("it would now {work} at a size of {size}, and not {planned}"))
        }
        Some(_) => None,
    });
    let gone = then.keys().filter(|work| !now.contains_key(*work));
    let gone = gone.map(|work| format!("it would no longer {work}"));
    new.chain(gone).chain(new_dangers(agreed, fresh)).collect()
}

fn is_same(one: &Change, other: &Change) -> bool {
    (one.action, &one.id, one.disruption) == (other.action, &other.id, other.disruption)
        && one.fields.len() == other.fields.len()
        && (one.fields.iter().zip(&other.fields))
            .all(|(a, b)| (&a.path, &a.from, &a.to) == (&b.path, &b.from, &b.to))
}

/// The steps under the lease that make or remove nodes, in words. Each has the size that it
/// leaves for the pods, where nothing will grow that by itself.
fn leased_work(plan: &Plan, lock: &Step) -> BTreeMap<String, i64> {
    let plane = lock.plane();
    // A project's worker pools share one lease, but each takes it for its own work.
    let is_own = |step: &&Step| {
        step.lease.as_ref() == Some(&plane)
            && (matches!(plane, Plane::Gke(_)) || step.id == lock.id)
    };
    let describe = |step: &Step| {
        let size = match &step.work {
            Work::Create(body) if *at(body, "autoscaling.enabled") != true => {
                integer(&body["initialNodeCount"]).unwrap_or(0)
            }
            Work::Roll(size) => *size,
            Work::Create(_) | Work::Delete { .. } => 0,
            _ => return None,
        };
        Some((step.to_string(), size))
    };
    plan.steps.iter().filter(is_own).filter_map(describe).collect()
}

/// The obstacles, the workloads at risk and the namesakes that the user was not shown.
fn new_dangers(agreed: &Plan, fresh: &Plan) -> Vec<String> {
    let mut found: Vec<_> = fresh.obstacles.iter().map(ToString::to_string).collect();
    // The work on one pool can move a pod to another, where the same awaits it.
    let anywhere = |Risk { nodes, workload, text }: &Risk| {
        (nodes.project.clone(), nodes.cluster_id(), workload.clone(), text.clone())
    };
    let known: BTreeSet<_> = agreed.risks.iter().map(anywhere).collect();
    let risks = fresh.risks.iter().filter(|risk| !known.contains(&anywhere(risk)));
    found.extend(risks.map(|risk| format!("{} is now at risk: it {}", risk.workload, risk.text)));
    // In reverse, so that each resource keeps its first witness.
    let witnesses = fresh.steps.iter().rev().filter_map(|it| Some((&it.id, it.witness.as_ref()?)));
    let witnesses: HashMap<_, _> = witnesses.collect();
    for step in agreed.steps.iter().filter(|step| matches!(step.work, Work::Delete { .. })) {
        let both = step.witness.as_ref().zip(witnesses.get(&step.id));
        let objection = both.and_then(|(then, now)| then.objection_to(now));
        found.extend(
            objection.map(|why| format!("{} {}: {why}", step.id.kind, step.id.short_name())),
        );
    }
    found
}

/// The fields in which a resource that someone may have created first differs from the `body` that
/// was to create it.
pub fn differences_from_body(kind: Kind, body: &Json, live: &Json) -> Vec<FieldPath> {
    let mut body = body.clone();
    let mut found = Vec::new();
    for pool in items(&take(&mut body, "nodePools").unwrap_or_default()) {
        let path = FieldPath::from("nodePools");
        match items(&live["nodePools"]).iter().find(|other| other["name"] == pool["name"]) {
            Some(live) if differences_from_body(Kind::NodePool, pool, live).is_empty() => {}
            _ => found.push(path),
        }
    }
    // Creation does not set these, so a later step does.
    for row in table::of(kind).rows().filter(|row| row.after_creation.is_some()) {
        take(&mut body, &row.path);
    }
    let body = Node::from_json(&body, &Origin { author: Author::User, ..Origin::default() });
    let wanted = Resource::new(kind, Node::default(), Node::default(), Node::default(), body);
    found.extend(diff(&wanted, live).into_iter().map(|field| field.path));
    found
}
