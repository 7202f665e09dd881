//! Whether a wave's clusters are as well after it as they were before.

use std::time::Duration;

use futures_util::future::join_all;
use gkeel_cloud::Cloud;
use gkeel_gke::{ClusterView, Status};
use gkeel_live::Plane;
use gkeel_spec::ClusterId;
use jiff::Timestamp;
use serde_json::Value as Json;
use tokio::time::{Instant, sleep};

use super::{Fleet, Wave};
use crate::Failure;
use crate::readiness::Readiness;
use crate::selection::trouble;

/// Pods restart and nodes join for many reasons, so they get this long to be Ready.
const GRACE: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Watch<'a> {
    wave: String,
    clusters: Vec<Watched<'a>>,
}

struct Watched<'a> {
    id: &'a ClusterId,
    cloud: &'a Cloud,
    /// None for one that is new, that does not change, or whose pods cannot be read.
    before: Option<Readiness>,
}

impl<'a> Watch<'a> {
    /// None for the last wave, for which nothing waits.
    pub async fn begin(fleet: &'a Fleet, wave: &'a Wave, notify: &dyn Fn(&str)) -> Option<Self> {
        let label = wave.label.as_ref()?;
        let watch = async |id: &'a ClusterId| {
            let (root, planned) = fleet.planned.iter().find(|(_, planned)| {
                planned
                    .spec()
                    .resources
                    .iter()
                    .any(|it| it.shown_id().cluster_id().as_ref() == Some(id))
            })?;
            let mut watched = Watched { id, cloud: &root.job.cloud, before: None };
            if wave.changing.contains(id) && planned.observed.get(&id.id()).is_some() {
                match watched.readiness().await {
                    Ok(readiness) => watched.before = Some(readiness),
                    Err(error) => notify(&format!(
                        "the health of {} will be judged by Google's status alone: {error}",
                        id.name
                    )),
                }
            }
            Some(watched)
        };
        let clusters =
            join_all(wave.clusters.iter().map(watch)).await.into_iter().flatten().collect();
        Some(Self { wave: label.to_string(), clusters })
    }

    /// What is left of the soak for a wave that this run did not change. An earlier run may have
    /// been stopped while it soaked.
    pub async fn rest_of(&self, soak: Duration) -> Duration {
        let rest = async |it: &Watched<'_>| match it.cloud.last_change_of(&it.id.id()).await {
            Ok(None) => Duration::ZERO,
            Ok(Some(last)) => {
                let passed = Timestamp::now().duration_since(last);
                soak.saturating_sub(passed.try_into().unwrap_or_default())
            }
            Err(_) => soak,
        };
        join_all(self.clusters.iter().map(rest)).await.into_iter().max().unwrap_or_default()
    }

    pub async fn require_health(
        &self,
        patience: Duration,
        notify: &dyn Fn(&str),
    ) -> Result<(), Failure> {
        let deadline = Instant::now() + patience.min(GRACE);
        let mut told = Vec::new();
        loop {
            let mut problems = join_all(self.clusters.iter().map(Watched::ailments)).await.concat();
            if problems.is_empty() {
                problems = join_all(self.clusters.iter().map(Watched::declines)).await.concat();
                if problems.is_empty() {
                    return Ok(());
                }
                if Instant::now() < deadline {
                    let news = problems.iter().filter(|problem| !told.contains(*problem));
                    news.for_each(|problem| notify(&format!("waiting, as {problem}")));
                    told = problems;
                    sleep(PAUSE.min(deadline - Instant::now())).await;
                    continue;
                }
            }
            let problems: String = problems.iter().map(|it| format!("\n  - {it}")).collect();
            let problem = format!(
                "the wave {} is not healthy, so no later one was begun:{problems}",
                self.wave
            );
            return Err(Failure::new(problem)
                .hint("mend it, or undo the change, before you run this again"));
        }
    }
}

impl Watched<'_> {
    async fn readiness(&self) -> gkeel_cloud::Result<Readiness> {
        let plane = Plane::Gke(self.id.clone());
        let running = self.cloud.kubernetes(&plane).workloads().await?;
        Ok(Readiness::of(&running.nodes, &running.pods))
    }

    /// What Google says is wrong with it or its pools.
    async fn ailments(&self) -> Vec<String> {
        let id = self.id.id();
        let live = match self.cloud.patient().get(&id).await {
            Ok(Some(live)) => live,
            Ok(None) => return vec![format!("{} does not exist", id.name)],
            Err(error) => return vec![error.to_string()],
        };
        let is_ill = |live: &Json| {
            matches!(Status::of(live), Status::Error | Status::Degraded | Status::RunningWithError)
        };
        let pools = ClusterView(&live).pools().map(|pool| (self.id.pool(pool.name()), pool.0));
        let all = [(id, &live)].into_iter().chain(pools);
        all.filter(|(_, live)| is_ill(live)).filter_map(|(id, live)| trouble(&id, live)).collect()
    }

    async fn declines(&self) -> Vec<String> {
        let Some(before) = &self.before else { return Vec::new() };
        let declines = match self.readiness().await {
            Ok(now) => now.decline_from(before),
            Err(error) => vec![format!("its control plane no longer answers: {error}")],
        };
        declines.iter().map(|decline| format!("in {}, {decline}", self.id.name)).collect()
    }
}
