//! What a drain owes one workload: as many Ready pods as it had before.

use std::collections::BTreeSet;

use gkeel_cloud::Replicas;
use gkeel_live::{Labels, Pod, WorkloadName};

use crate::Shortfall;
use crate::error::Result;
use crate::task::Task;

/// A workload of fewer Ready pods is counted after every round. A larger one is counted each time
/// that one in `COUNTS` of its pods has moved. In between, only its Pending pods and its owner's own
/// count are read. That count may lag, so how many pods may go is never taken from it.
const LARGE: usize = 20;
const COUNTS: usize = 5;
/// How many different reasons are quoted for one workload.
const QUOTES: usize = 3;
/// Labels that the next pod of the same workload may not have.
const REVISION_LABELS: [&str; 2] = ["pod-template-hash", "controller-revision-hash"];

#[derive(Default)]
pub struct Debt {
    /// The Ready pods that it must have for the drain to go on.
    pub owed: usize,
    /// Whether the drain must look at it before it goes on.
    pub is_open: bool,
    /// Whether its owner surely makes a pod for each that goes. A Job, say, may be done instead.
    pub is_kept_whole: bool,
    /// Whether its pods run to an end, so that their number changes by itself.
    pub is_task: bool,
    /// How many of its pods the user agreed to strand.
    pub stranded: usize,
    /// Whether `owed` is an earlier drain's, and has yet to allow for the pods that are now stranded.
    pub is_inherited: bool,
    /// The Ready pods that were chosen for eviction since the last count.
    pub evicted: usize,
    /// Its pods at the last count. The Pending ones are among the unready.
    ready: usize,
    unready: usize,
    pending: usize,
    /// What all its pods have, so that they can be listed without the rest of their namespace.
    pub labels: Option<Labels>,
}

/// Narrows `shared` to the labels that `pod` has too.
pub fn share_labels(shared: &mut Option<Labels>, pod: &Pod) {
    let own = &pod.metadata.labels;
    shared.get_or_insert_with(|| own.clone()).retain(|key, value| {
        own.get(key) == Some(value) && !REVISION_LABELS.contains(&key.as_str())
    });
}

pub fn serves(pod: &Pod) -> bool {
    pod.is_ready() && !pod.is_terminating()
}

impl Debt {
    /// How many more Ready pods may go before a quarter of its pods are down. Those that are down
    /// already, as in a rollout, count, unless they are a task's or were agreed to be stranded.
    pub fn spare(&self) -> usize {
        let down = if self.is_task { 0 } else { self.unready.saturating_sub(self.stranded) };
        ((self.ready + down) / 4).saturating_sub(down + self.evicted)
    }

    /// Whether deleting a pod past its budget would leave the workload running.
    pub fn survives_force(&self) -> bool {
        self.ready > 1 && self.stranded == 0
    }

    async fn list(
        &self,
        task: &Task<'_>,
        name: &WorkloadName,
        fields: Option<&str>,
    ) -> Result<Vec<Pod>> {
        let (plane, labels) = (task.plane(), self.labels.clone().unwrap_or_default());
        let mut pods =
            task.cloud().kubernetes(&plane).pods_in(&name.namespace, &labels, fields).await?;
        pods.retain(|pod| !pod.is_finished() && pod.workload() == *name);
        Ok(pods)
    }

    /// Closes the debt if the drain may go on, or says what it waits for.
    pub async fn review(
        &mut self,
        task: &Task<'_>,
        name: &WorkloadName,
        must_count: bool,
    ) -> Result<Option<String>> {
        let is_due = self.ready < LARGE || self.evicted * COUNTS >= self.ready;
        let awaited = if must_count || is_due || self.is_short() {
            self.count(task, name).await?;
            self.is_short()
                .then(|| format!("{name}: {} of {} pods are Ready", self.ready, self.owed))
        } else {
            self.seems_short(task, name).await?.then(|| format!("new pods of {name} to be Ready"))
        };
        self.is_open = awaited.is_some();
        Ok(awaited)
    }

    /// A look that reads few objects, however large the workload is.
    async fn seems_short(&self, task: &Task<'_>, name: &WorkloadName) -> Result<bool> {
        let replicas = task.cloud().kubernetes(&task.plane()).replicas(name).await?;
        if matches!(replicas, Replicas::Wanted { count, ready: Some(ready) } if ready < self.owed.min(count))
        {
            return Ok(true);
        }
        // Pods that were agreed to be stranded are Pending too, and cannot be told from the others.
        if self.stranded > 0 {
            return Ok(false);
        }
        Ok(self.list(task, name, Some("status.phase=Pending")).await?.len() > self.pending)
    }

    pub fn is_short(&self) -> bool {
        self.ready < self.owed
    }

    /// Counts its pods, and returns them. The debt rises to the Ready pods that it has, and falls
    /// to the pods that its owner still wants.
    pub async fn count(&mut self, task: &Task<'_>, name: &WorkloadName) -> Result<Vec<Pod>> {
        // A StatefulSet makes no new pod until the node has gone with the one that would not end.
        let is_excused = |pod: &Pod| name.kind == "StatefulSet" && task.has_abandoned(pod);
        let ready = |pods: &[Pod]| pods.iter().filter(|pod| serves(pod) || is_excused(pod)).count();
        if self.is_task && self.evicted == 0 && !self.is_short() {
            // Every evicted pod has been replaced. The workload may never again have as many as it once had.
            self.owed = 0;
        }
        let mut pods = self.list(task, name, None).await?;
        if std::mem::take(&mut self.is_inherited) && self.stranded > 0 {
            let has_node = |pod: &&Pod| !pod.spec.node_name.is_empty() && !pod.is_terminating();
            let placed = pods.iter().filter(has_node).count();
            self.owed = self.owed.min(placed.saturating_sub(self.stranded));
        }
        if ready(&pods) < self.owed {
            let plane = task.plane();
            let kubernetes = task.cloud().kubernetes(&plane);
            let replicas = kubernetes.replicas(name).await?;
            if let Replicas::Wanted { count, .. } = replicas {
                self.owed = self.owed.min(count);
            }
            if pods.len() < self.owed && !self.is_task {
                // Its new pods may have other labels.
                self.labels = None;
                pods = self.list(task, name, None).await?;
                pods.iter().for_each(|pod| share_labels(&mut self.labels, pod));
            }
            let may_shrink = match replicas {
                Replicas::Wanted { .. } => false,
                Replicas::Gone => true,
                Replicas::Unknown => !self.is_kept_whole,
            };
            if may_shrink {
                self.owed = self.owed.min(pods.len());
            }
            let lacks_pods = pods.iter().filter(|pod| !pod.is_terminating()).count() < self.owed;
            if lacks_pods && kubernetes.is_being_deleted(&name.namespace).await? {
                self.owed = 0;
            }
        }
        self.ready = ready(&pods);
        self.unready = pods.iter().filter(|pod| !pod.is_ready() && !pod.is_terminating()).count();
        self.owed = self.owed.max(self.ready.saturating_sub(self.stranded));
        self.pending = pods.iter().filter(|pod| pod.status.phase == "Pending").count();
        self.evicted = 0;
        Ok(pods)
    }

    /// `pods` are those that were just counted.
    pub fn shortfall(&self, name: &WorkloadName, pods: &[Pod]) -> Shortfall {
        let mut seen = BTreeSet::new();
        let unready = pods.iter().filter(|pod| !pod.is_ready() && !pod.is_terminating());
        let reasons =
            unready.map(|pod| (pod, why_unready(pod))).filter(|(_, why)| seen.insert(why.clone()));
        let quotes =
            reasons.take(QUOTES).map(|(pod, why)| format!("pod {}: {why}", pod.metadata.name));
        let existing = pods.iter().filter(|pod| !pod.is_terminating()).count();
        Shortfall {
            workload: name.clone(),
            ready: self.ready,
            wanted: if self.is_short() { self.owed } else { existing },
            quotes: quotes.collect(),
        }
    }
}

fn why_unready(pod: &Pod) -> String {
    if let Some(message) = pod.unscheduled_message() {
        return format!("the scheduler says: {message}");
    }
    let waiting = pod.waiting_reasons().next().map(|it| [&it.reason, &it.message]);
    let conditions = pod.status.conditions.iter();
    let unready = conditions.filter(|it| it.r#type == "Ready").map(|it| [&it.reason, &it.message]);
    let words = waiting.into_iter().chain(unready).next().into_iter().flatten();
    match words.filter(|it| !it.is_empty()).map(String::as_str).collect::<Vec<_>>().join(": ") {
        words if words.is_empty() => "it is not Ready, and gives no reason".to_owned(),
        words => format!("the kubelet says: {words}"),
    }
}
