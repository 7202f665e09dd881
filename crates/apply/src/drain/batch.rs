//! Emptying one batch of nodes, in rounds that each take only what the workloads can spare.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use gkeel_live::{Node, Pod, Taint};

use super::eviction::Urgency;
use super::ledger::Ledger;
use crate::error::Result;
use crate::task::Task;

fn ignores_cordons(pod: &Pod) -> bool {
    pod.tolerates(&Taint::new(gkeel_live::CORDON_TAINT, "", "NoSchedule"))
}

impl Task<'_> {
    pub(super) async fn pods_to_move(
        &self,
        nodes: impl IntoIterator<Item = &str>,
    ) -> Result<Vec<Pod>> {
        let _outlasts_outages = self.wait(self.run.options.drain_timeout);
        let plane = self.plane();
        let kubernetes = self.cloud().kubernetes(&plane);
        let nodes = BTreeSet::from_iter(nodes).into_iter();
        let mut pods = try_join_all(nodes.map(|node| kubernetes.pods_on(node))).await?.concat();
        pods.retain(|pod| pod.must_move() && !self.has_abandoned(pod));
        Ok(pods)
    }

    pub(super) fn has_abandoned(&self, pod: &Pod) -> bool {
        self.run.abandoned.borrow().contains(&pod.metadata.uid)
    }

    /// Leaves a pod to end with its node.
    pub(super) fn abandon(&self, pod: &Pod) {
        self.run.abandoned.borrow_mut().insert(pod.metadata.uid.clone());
    }

    /// Returns the nodes that new pods have come to although they should not, as when someone has
    /// uncordoned them.
    pub(super) async fn empty<'n>(
        &self,
        nodes: &[&'n Node],
        ledger: &mut Ledger<'_>,
    ) -> Result<Vec<&'n Node>> {
        let list = async || self.pods_to_move(nodes.iter().map(|node| node.name())).await;
        let mut pods = list().await?;
        let mut due: BTreeSet<_> = pods.iter().map(|pod| pod.metadata.uid.clone()).collect();
        // The scheduler may choose another node at a second try. More tries would never end.
        let mut second_tries = pods.iter().filter(|pod| ignores_cordons(pod)).count().max(1);
        let mut urgency = Urgency::Patient;
        loop {
            let mut refilled = BTreeSet::new();
            for pod in
                pods.extract_if(.., |pod| !due.contains(&pod.metadata.uid)).collect::<Vec<_>>()
            {
                if !ignores_cordons(&pod) {
                    refilled.insert(pod.spec.node_name);
                } else if second_tries > 0 {
                    second_tries -= 1;
                    due.insert(pod.metadata.uid.clone());
                    pods.push(pod);
                } else {
                    self.warn(&format!(
                        "{} tolerates the cordon and keeps coming back, so its pod ends with node {}",
                        pod.workload(),
                        pod.spec.node_name
                    ));
                    self.abandon(&pod);
                }
            }
            if pods.is_empty() && !ledger.has_open_debts() {
                self.has_moved_pods.set(self.has_moved_pods.get() || !due.is_empty());
                return Ok(nodes.iter().copied().filter(|n| refilled.contains(n.name())).collect());
            }
            ledger.open(&pods).await?;
            ledger.confirm(!self.has_moved_pods.get()).await?;
            if !pods.is_empty() {
                let round = ledger.choose(pods, nodes).await?;
                self.evict(round, ledger, &mut urgency).await?;
            }
            pods = list().await?;
        }
    }
}
