//! Pods that a shrink, an update in place or a taint turns out. GKE or Kubernetes moves those, so no
//! drain of gkeel's has seen them come back.

use std::collections::BTreeSet;
use std::time::Duration;

use gkeel_cloud::Cloud;
use gkeel_live::{Node, Plane};
use gkeel_plan::{ClusterForecast, Fate};
use gkeel_spec::ClusterId;
use tokio::time::{Instant, sleep};

use crate::readiness::Readiness;
use crate::{Failure, Planned};

const PAUSE: Duration = Duration::from_secs(5);

/// The workloads of one cluster that had pods on such pools, as they were before.
pub struct TurnedOut {
    cluster: ClusterId,
    before: Readiness,
}

impl TurnedOut {
    pub fn by(planned: &Planned) -> impl Iterator<Item = Self> {
        planned.plan.forecast.iter().filter_map(|forecast| Self::in_cluster(planned, forecast))
    }

    fn in_cluster(planned: &Planned, forecast: &ClusterForecast) -> Option<Self> {
        let cluster = forecast.cluster.cluster_id()?;
        let running =
            planned.observed.workloads.get(&Plane::Gke(cluster.clone()))?.as_ref().ok()?;
        let steps = planned.plan.steps.iter().filter(|step| step.turns_pods_out());
        let steps = steps.filter(|step| step.id.cluster_id().as_ref() == Some(&cluster));
        let pools: BTreeSet<_> = steps.map(|step| step.id.name.as_str()).collect();
        let is_emptied = |node: &&Node| node.pool().is_some_and(|pool| pools.contains(pool));
        let nodes: BTreeSet<_> = running.nodes.iter().filter(is_emptied).map(Node::name).collect();
        let moved = running
            .pods
            .iter()
            .filter(|pod| nodes.contains(pod.spec.node_name.as_str()) && !pod.belongs_to_node());
        let mut awaited: BTreeSet<_> = moved.map(|pod| pod.workload()).collect();
        for agreed in forecast.workloads.iter().filter(|it| it.fate == Fate::Stranded) {
            awaited.remove(&agreed.workload);
        }
        let pods = running.pods.iter().filter(|pod| awaited.contains(&pod.workload()));
        (!awaited.is_empty()).then(|| Self { before: Readiness::of(&[], pods), cluster })
    }

    /// Waits until they have the Ready pods that they had.
    pub async fn await_return(&self, cloud: &Cloud, patience: Duration) -> Result<(), Failure> {
        let (start, plane) = (Instant::now(), Plane::Gke(self.cluster.clone()));
        loop {
            let problems = match cloud.kubernetes(&plane).pods().await {
                Ok(pods) => Readiness::of(&[], &pods).decline_from(&self.before),
                Err(error) => vec![format!("its control plane does not answer: {error}")],
            };
            if problems.is_empty() {
                return Ok(());
            }
            let Some(left) = patience.checked_sub(start.elapsed()).filter(|it| !it.is_zero())
            else {
                let problems: String = problems.iter().map(|it| format!("\n  - {it}")).collect();
                let name = &self.cluster.name;
                return Err(Failure::new(format!(
                    "every change was made, but pods that moved in {name} were not seen to come back:{problems}"
                ))
                .hint("`kubectl describe pod` says why; mend that, or undo the change"));
            };
            sleep(PAUSE.min(left)).await;
        }
    }
}
