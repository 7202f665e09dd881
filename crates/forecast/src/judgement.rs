//! The forecast itself: every pod's fate, gathered by workload.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gkeel_gke::added::{GPU, POOL_LABEL};
use gkeel_live::{CORDON_TAINT, Node, Pod, Taint, WorkloadName, Workloads};

use crate::cautions::Cautions;
use crate::daemons::Daemons;
use crate::displacement::{Cause, Displacement, Disturbed};
use crate::fit::Fit;
use crate::load::Load;
use crate::misfit::Misfit;
use crate::scheduler::{Mover, Occupied, Problem, binding_spreads, solve};
use crate::storage::Storage;
use crate::{Affected, Fate, Finding, Future, Outcome, Provisioning, idle};

pub fn forecast(workloads: &Workloads, future: &Future) -> Outcome {
    let (storage, daemons) = (Storage::new(workloads), Daemons::new(workloads));
    let displacement = Displacement::new(workloads, future, &storage, &daemons);
    let moving: Vec<_> = displacement.disturbed.iter().filter(|it| it.needs_node).collect();
    let problem = Problem {
        nodes: displacement.staying.clone(),
        daemons: future.groups.iter().map(|group| daemons.on_new(group)).collect(),
        movers: moving.iter().map(|it| Mover { pod: it.pod, from: it.node }).collect(),
        future,
        storage: &storage,
        namespaces: &workloads.namespaces,
    };
    let solution = solve(&problem);
    let mut report = Report { provisioning: future.provisioning, ..Report::default() };
    for (mover, refusal) in &solution.refused {
        let Disturbed { pod, node, cause, .. } = *moving[*mover];
        let when = if cause == Cause::Restart { "at its next restart, " } else { "" };
        let reason = || format!("{when}{}", refusal.explain(pod, &storage));
        report.refuse(
            pod.workload(),
            Some(node),
            reason,
            can_be_provisioned(pod, &problem).then_some(pod),
        );
    }
    for (Mover { pod, from }, key) in held_by_spread(&problem, &displacement.cordoned) {
        let reason = format!(
            "it cannot keep its spread over {key} while the cordoned nodes count; set nodeTaintsPolicy: Honor"
        );
        report.add(pod.workload(), Fate::Held, reason, Some(from));
    }

    let mut replicas = HashMap::<WorkloadName, usize>::new();
    let live = workloads.pods.iter().filter(|pod| pod.must_move() && !pod.is_terminating());
    for pod in live.filter(|pod| !pod.spec.node_name.is_empty()) {
        *replicas.entry(pod.workload()).or_default() += 1;
    }
    let cautions = Cautions::new(&workloads.budgets);
    let mut moved = HashSet::new();
    for disturbed in displacement.disturbed.iter().filter(|it| it.cause != Cause::Restart) {
        let workload = disturbed.pod.workload();
        for (fate, reason) in cautions.of(disturbed, replicas.get(&workload).copied().unwrap_or(1))
        {
            report.add(workload.clone(), fate, reason, Some(disturbed.node));
        }
        moved.insert(workload);
    }

    let is_running = |name: &WorkloadName| replicas.contains_key(name);
    for (name, pod, reason) in
        idle::controllers(workloads, future, &displacement, &storage, is_running)
    {
        report.refuse(name, None, || reason, can_be_provisioned(&pod, &problem).then_some(&pod));
    }
    for (name, reason) in idle::daemon_sets(workloads, future, &displacement, &daemons, &storage) {
        report.refuse(name, None, || reason, None);
    }
    let mut findings = report.findings();
    for (workload, node, reason) in idle::local_volumes(workloads, &displacement.doomed, &storage) {
        let affected = Affected { workload, pods: 0, fate: Fate::LosesData, reason };
        findings.push(Finding { affected, nodes: [node.name().to_owned()].into() });
    }
    findings.sort_by(|Finding { affected: a, .. }, Finding { affected: b, .. }| {
        (a.fate, &a.workload).cmp(&(b.fate, &b.workload))
    });
    for finding in &findings {
        moved.remove(&finding.affected.workload);
    }
    Outcome { findings, moved: moved.len(), provisioned: report.provisioned, grown: solution.grown }
}

/// The pods that fit in the end, but not while the emptied nodes are still domains of their spread.
/// Each comes with the spread's key.
fn held_by_spread<'a>(problem: &Problem<'a>, cordoned: &[&Node]) -> Vec<(Mover<'a>, String)> {
    let spreads = |mover: &Mover<'_>| binding_spreads(mover.pod).next().is_some();
    if cordoned.is_empty() || !problem.movers.iter().any(spreads) {
        return Vec::new();
    }
    let close = |node: &&Node| {
        let mut node = (*node).clone();
        node.spec.taints.push(Taint::new(CORDON_TAINT, "", "NoSchedule"));
        node.status.conditions.clear();
        node
    };
    let closed: Vec<_> = cordoned.iter().map(close).collect();
    let mut meanwhile: Problem<'_> = problem.clone();
    let empty = |node| Occupied { node, residents: Vec::new(), lingering: Vec::new() };
    meanwhile.nodes.extend(closed.iter().map(empty));
    let held = solve(&meanwhile).refused.into_iter().filter_map(|(mover, refusal)| match refusal {
        Misfit::Spread(key) => Some((problem.movers[mover], key.to_owned())),
        _ => None,
    });
    held.collect()
}

/// Auto-provisioning makes no pool of a given name, no given node, and no zone that the cluster lacks.
fn can_be_provisioned(pod: &Pod, problem: &Problem<'_>) -> bool {
    let Some(provisioning) = problem.future.provisioning else { return false };
    let fit = Fit::of(pod, problem.storage, None);
    let new = problem.future.groups.iter().map(|group| &group.node);
    let mut nodes = new.chain(problem.nodes.iter().map(|it| it.node));
    !fit.names_nodes()
        && (provisioning.makes_gpus || Load::requested(pod).amount(GPU) == 0)
        && fit.selection.keys().all(|key| key != POOL_LABEL)
        && (fit.volumes.is_empty()
            || nodes.any(|node| fit.volumes.iter().all(|it| it.reaches(node))))
}

/// The pods of one workload to which the same thing happens.
#[derive(Default)]
struct Pods<'a> {
    count: usize,
    nodes: BTreeSet<&'a str>,
}

impl<'a> Pods<'a> {
    /// With no node, there is no pod either.
    fn add(&mut self, node: Option<&'a Node>) {
        self.count += usize::from(node.is_some());
        self.nodes.extend(node.map(Node::name));
    }
}

#[derive(Default)]
struct Report<'a> {
    /// Each has the reason of its first pod.
    stranded: BTreeMap<WorkloadName, (String, Pods<'a>)>,
    others: BTreeMap<(WorkloadName, Fate, String), Pods<'a>>,
    provisioned: BTreeMap<WorkloadName, String>,
    provisioning: Option<Provisioning>,
}

impl<'a> Report<'a> {
    fn add(&mut self, workload: WorkloadName, fate: Fate, reason: String, node: Option<&'a Node>) {
        self.others.entry((workload, fate, reason)).or_default().add(node);
    }

    /// Notes a pod that no pool takes. `to_provision` is the pod, if a new pool could be made for it.
    fn refuse(
        &mut self,
        workload: WorkloadName,
        node: Option<&'a Node>,
        reason: impl FnOnce() -> String,
        to_provision: Option<&Pod>,
    ) {
        if let Some((left, pod)) = self.provisioning.as_mut().zip(to_provision) {
            let request = Load::requested(pod);
            let (cpu, memory) = (request.amount("cpu"), request.amount("memory"));
            if cpu <= left.cpu.0 && memory <= left.memory.0 {
                (left.cpu.0, left.memory.0) = (left.cpu.0 - cpu, left.memory.0 - memory);
                self.provisioned.entry(workload).or_insert_with(reason);
                return;
            }
        }
        self.stranded.entry(workload).or_insert_with(|| (reason(), Pods::default())).1.add(node);
    }

    fn findings(&mut self) -> Vec<Finding> {
        let stranded = std::mem::take(&mut self.stranded).into_iter();
        let stranded =
            stranded.map(|(name, (reason, pods))| ((name, Fate::Stranded, reason), pods));
        let finding = |((workload, fate, reason), pods): (_, Pods<'_>)| Finding {
            affected: Affected { workload, pods: pods.count, fate, reason },
            nodes: pods.nodes.into_iter().map(str::to_owned).collect(),
        };
        stranded.chain(std::mem::take(&mut self.others)).map(finding).collect()
    }
}
