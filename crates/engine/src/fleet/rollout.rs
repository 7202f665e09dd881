//! Carrying out a fleet's plans: wave by wave, and each root after those that it needs.
//!
//! Hours may pass between waves. So each part is planned anew when its turn comes, and runs only if
//! it does nothing but what was agreed.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use gkeel_apply::{Interrupt, Options, Outcome};
use gkeel_plan::{Permission, Plan, RunScope, Settings, departures_of_part};
use gkeel_spec::{Id, Kind};

use super::health::Watch;
use super::lockstep::Lockstep;
use super::{Fleet, Root, Wave};
use crate::{Difference, Event, Failure, Pass, Planned, Report, Verdict};

/// Each polls its operations, which together must stay within GKE's requests a minute.
const ROOTS_AT_ONCE: usize = 32;

/// Something that happened between steps.
#[derive(Clone, Copy)]
pub enum Notice<'a> {
    /// With its number, from 1.
    WaveStarts(usize, &'a Wave),
    Soaking(Duration),
    /// What is being waited for, or cannot be looked at, in a wave's clusters.
    Health(&'a str),
}

pub struct Rollout<'a> {
    pub fleet: &'a Fleet,
    pub waves: &'a [Wave],
    pub soak: Duration,
    pub options: &'a Options,
    pub interrupt: &'a Interrupt,
    /// A step's index is unique in the whole rollout.
    pub listen: &'a dyn Fn(Event<'_>),
    pub notify: &'a dyn Fn(Notice<'_>),
}

struct Progress {
    passes: Vec<Pass>,
    /// By root, the resources whose changes have had their turn.
    tried: HashMap<String, BTreeSet<Id>>,
    /// Without the replacements that have been made.
    settings: Settings,
    /// By pass of a root and step, the index that its events carry.
    indexes: RefCell<HashMap<(usize, usize), usize>>,
}

impl Progress {
    fn is_pending(&self, root: &Root, id: &Id) -> bool {
        self.tried.get(&root.path).is_none_or(|tried| !tried.contains(id))
    }

    fn has_work_in(&self, (root, agreed): &(Root, Planned)) -> bool {
        agreed.plan.changes.iter().any(|change| self.is_pending(root, &change.id))
    }

    /// What is left of an agreed plan, as a pass of which nothing was tried.
    fn untried(&self, (root, agreed): &(Root, Planned)) -> Pass {
        let is_pending = |change: &usize| self.is_pending(root, &agreed.plan.changes[*change].id);
        let mut plan = agreed.plan.clone();
        plan.steps.retain(|step| step.changes.iter().all(is_pending));
        Pass { outcomes: vec![Outcome::NotTried; plan.steps.len()], plan }
    }
}

impl Rollout<'_> {
    /// Writes nothing if a root is broken, or if any plan has an obstacle.
    pub async fn run(&self) -> Report {
        let settings = self.fleet.plans().next().map(|it| it.settings.clone()).unwrap_or_default();
        let (passes, tried, indexes) = Default::default();
        let mut progress = Progress { passes, tried, settings, indexes };
        let verdict = self.run_waves(&mut progress).await.err().unwrap_or(Verdict::Converged);
        if !matches!(verdict, Verdict::Converged) {
            let untried: Vec<_> =
                self.fleet.planned.iter().map(|it| progress.untried(it)).collect();
            progress.passes.extend(untried);
        }
        Report { passes: progress.passes, verdict }
    }

    /// The error is the verdict that ended it early.
    async fn run_waves(&self, progress: &mut Progress) -> Result<(), Verdict> {
        if !self.fleet.broken.is_empty() {
            return Err(Verdict::Halted(Failure::new("not every configuration could be planned")));
        }
        self.fleet.plans().try_for_each(Planned::require_applicable).map_err(Verdict::Halted)?;
        let layers = self.fleet.layers();
        let has_work =
            |progress: &Progress| self.fleet.planned.iter().any(|it| progress.has_work_in(it));
        for (number, wave) in (1..).zip(self.waves) {
            if !has_work(progress) {
                break;
            }
            if self.waves.len() > 1 {
                (self.notify)(Notice::WaveStarts(number, wave));
            }
            let tell = |text: &str| (self.notify)(Notice::Health(text));
            let watch = self.unless_interrupted(Watch::begin(self.fleet, wave, &tell)).await?;
            let before = progress.passes.len();
            for scope in &wave.batches {
                for layer in &layers {
                    self.run_part(progress, layer, scope).await?;
                }
            }
            if let Some(watch) = watch.filter(|_| has_work(progress)) {
                let soak = match progress.passes.len() > before || self.soak.is_zero() {
                    true => self.soak,
                    false => self.unless_interrupted(watch.rest_of(self.soak)).await?,
                };
                if !soak.is_zero() {
                    (self.notify)(Notice::Soaking(soak));
                    self.unless_interrupted(tokio::time::sleep(soak)).await?;
                }
                let health = watch.require_health(self.options.ready_timeout, &tell);
                self.unless_interrupted(health).await?.map_err(Verdict::Halted)?;
            }
        }
        match progress.passes.is_empty() && !has_work(progress) {
            true => Ok(()),
            false => self.verify(progress).await,
        }
    }

    async fn run_part(
        &self,
        progress: &mut Progress,
        layer: &[usize],
        scope: &Option<Arc<RunScope>>,
    ) -> Result<(), Verdict> {
        let mut members: Vec<_> = layer.iter().map(|index| &self.fleet.planned[*index]).collect();
        members.retain(|member| progress.has_work_in(member));
        let settings = Settings { scope: scope.clone(), ..progress.settings.clone() };
        let fresh =
            self.plan(Lockstep::new(members.iter().map(|(root, _)| root)), &settings).await?;
        let mut parts: Vec<_> = members.into_iter().zip(fresh.map_err(Verdict::Halted)?).collect();
        let departures =
            parts.iter().flat_map(|((_, agreed), it)| departures_of_part(&agreed.plan, &it.plan));
        let departures: Vec<_> = departures.collect();
        if !departures.is_empty() {
            let ways: String = departures.iter().map(|way| format!("\n  - {way}")).collect();
            let problem =
                format!("things have changed since the plan was shown, so it stops here:{ways}");
            let hint = "run the command again to see the new plan";
            return Err(Verdict::Halted(Failure::new(problem).hint(hint)));
        }
        parts.retain(|(_, fresh)| !fresh.plan.changes.is_empty());
        for ((root, _), fresh) in &parts {
            let Plan { changes, permissions_used, .. } = &fresh.plan;
            let tried = progress.tried.entry(root.path.clone()).or_default();
            tried.extend(changes.iter().map(|change| change.id.clone()));
            let is_made =
                |name: &String| permissions_used.contains(&Permission::Replace(name.clone()));
            progress.settings.replace.retain(|name| !is_made(name));
        }
        let indexes = &progress.indexes;
        let runs =
            (progress.passes.len()..).zip(parts).map(|(pass, ((root, _), fresh))| async move {
                let listen = |event: Event<'_>| {
                    let next = indexes.borrow().len();
                    let index = *indexes.borrow_mut().entry((pass, event.index)).or_insert(next);
                    (self.listen)(Event { index, ..event });
                };
                (pass, root.job.run(fresh, self.options, self.interrupt, &listen).await)
            });
        let mut reports: Vec<_> =
            stream::iter(runs).buffer_unordered(ROOTS_AT_ONCE).collect().await;
        reports.sort_by_key(|(pass, _)| *pass);
        let mut verdict = Verdict::Converged;
        for (_, report) in reports {
            progress.passes.extend(report.passes);
            verdict = worse(verdict, report.verdict);
        }
        if matches!(verdict, Verdict::Converged) { Ok(()) } else { Err(verdict) }
    }

    /// Each part has been read back, but a later one may have disturbed it or another root.
    async fn verify(&self, progress: &Progress) -> Result<(), Verdict> {
        let all = Lockstep::new(self.fleet.planned.iter().map(|(root, _)| root));
        let rest = self.plan(all, &progress.settings).await?.map_err(Verdict::Unverified)?;
        let mut differences: Vec<_> = rest.iter().flat_map(Difference::all_in).collect();
        // IAM's list of accounts can lag minutes behind the read by name that has shown them.
        differences.retain(|it| {
            it.id.kind != Kind::ServiceAccount
                || !progress.tried.values().any(|own| own.contains(&it.id))
        });
        if differences.is_empty() { Ok(()) } else { Err(Verdict::Differs(differences)) }
    }

    async fn plan(
        &self,
        all: Lockstep<'_>,
        settings: &Settings,
    ) -> Result<Result<Vec<Planned>, Failure>, Verdict> {
        self.unless_interrupted(async {
            let mut all = all.patient();
            all.look_up(|_| BTreeSet::new()).await;
            all.plan(settings).await.into_iter().collect()
        })
        .await
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Verdict> {
        self.interrupt.unless(work).await.ok_or(Verdict::Interrupted)
    }
}

fn worse(one: Verdict, other: Verdict) -> Verdict {
    let rank = |verdict: &Verdict| match verdict {
        Verdict::Converged => 0,
        Verdict::Unverified(_) => 1,
        Verdict::Differs(_) => 2,
        Verdict::Halted(_) | Verdict::Failed => 3,
        Verdict::Interrupted => 4,
    };
    match (one, other) {
        (Verdict::Differs(one), Verdict::Differs(other)) => Verdict::Differs([one, other].concat()),
        (one, other) => std::cmp::max_by_key(one, other, rank),
    }
}
