//! Carrying out a plan, and then planning again to see that it did what it said.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use gkeel_apply::{Interrupt, Options, Outcome};
use gkeel_cloud::Cloud;
use gkeel_live::Observed;
use gkeel_plan::{Goal, Plan, Settings, Step, StepId};
use gkeel_spec::Kind;
use tokio::time::sleep;

use crate::turned_out::TurnedOut;
use crate::{Difference, Failure, Job, Planned};

/// Google may take a moment to show a write, so a difference is looked at again after these pauses.
const SETTLING: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// Something that happened to a step.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub index: StepId,
    pub step: &'a Step,
    pub what: gkeel_apply::Event<'a>,
    /// How many of this pass's steps have succeeded, and how many it has.
    pub done: usize,
    pub total: usize,
}

/// One plan, and how each of its steps ended.
pub struct Pass {
    pub plan: Plan,
    pub outcomes: Vec<Outcome>,
}

pub struct Report {
    /// There is a second pass for what needs values that the first one brings about.
    pub passes: Vec<Pass>,
    pub verdict: Verdict,
}

pub enum Verdict {
    /// A plan made after the last write had nothing left to do.
    Converged,
    /// Google keeps these things otherwise than the configuration says, so a new run would not help.
    Differs(Vec<Difference>),
    /// Every step succeeded, but the plan that would confirm it could not be made.
    Unverified(Failure),
    /// No step failed, but the run may not go on, or be called done, for this reason.
    Halted(Failure),
    /// A step failed.
    Failed,
    Interrupted,
}

impl Pass {
    /// Whether it stopped only because someone else acted, who may well have done the same work.
    fn was_overtaken(&self) -> bool {
        self.outcomes.iter().all(|outcome| match outcome {
            Outcome::Failed(error) => matches!(error, gkeel_apply::Error::Overtaken(_)),
            Outcome::Interrupted { .. } => false,
            Outcome::Done | Outcome::NotTried => true,
        })
    }
}

impl Job {
    /// Writes nothing if `planned` has an obstacle.
    pub async fn run(
        &self,
        mut planned: Planned,
        options: &Options,
        interrupt: &Interrupt,
        listen: &dyn Fn(Event<'_>),
    ) -> Report {
        let mut passes = Vec::new();
        if let Err(refusal) = planned.require_applicable() {
            return Report { passes, verdict: Verdict::Halted(refusal) };
        }
        if planned.plan.changes.is_empty() {
            return Report { passes, verdict: Verdict::Converged };
        }
        let mut turned_out = Vec::new();
        // Each further pass postpones less than the one before, so they come to an end.
        let mut verdict = loop {
            turned_out.extend(TurnedOut::by(&planned));
            let (steps, done) = (&planned.plan.steps, Cell::new(0));
            let report = |index: StepId, what: gkeel_apply::Event<'_>| {
                let is_done = matches!(what, gkeel_apply::Event::Ended(Outcome::Done));
                done.set(done.get() + usize::from(is_done));
                if let Some(step) = steps.get(index) {
                    listen(Event { index, step, what, done: done.get(), total: steps.len() });
                }
            };
            let agreed = gkeel_apply::Agreed {
                spec: planned.spec(),
                goal: self.goal,
                settings: &planned.settings,
                plan: &planned.plan,
            };
            let outcomes =
                gkeel_apply::apply(&self.cloud, agreed, options, interrupt, &report).await;
            let pass = Pass { plan: std::mem::take(&mut planned.plan), outcomes };
            let all_done = pass.outcomes.iter().all(Outcome::is_done);
            let may_be_done = all_done || pass.was_overtaken();
            let postponed = pass.plan.postponed.clone();
            let undone = Difference::of_undone(&pass.plan, &pass.outcomes, &planned);
            passes.push(pass);
            if !undone.is_empty() && !interrupt.is_raised() {
                break Verdict::Differs(undone);
            }
            let is_next_pass = |rest: &Plan| {
                rest.obstacles.is_empty()
                    && rest.postponed.len() < postponed.len().max(1)
                    && (rest.changes.iter()).all(|c| gkeel_plan::was_postponed(c, &postponed))
            };
            let rest = tokio::select! {
                biased;
                () = interrupt.raised() => break Verdict::Interrupted,
                rest = self.verify(&planned, is_next_pass), if may_be_done => rest,
                () = async {}, if !may_be_done => break Verdict::Failed,
            };
            match rest {
                Ok(rest) if is_empty(&rest.plan) => break Verdict::Converged,
                _ if !all_done => break Verdict::Failed,
                Ok(rest) if is_next_pass(&rest.plan) => planned = rest,
                Ok(rest) => break Verdict::Differs(Difference::all_in(&rest)),
                Err(failure) => break Verdict::Unverified(failure),
            }
        };
        if matches!(verdict, Verdict::Converged) {
            let returns =
                turned_out.iter().map(|it| it.await_return(&self.cloud, options.ready_timeout));
            verdict = tokio::select! {
                biased;
                returned = try_join_all(returns) => returned.map_or_else(Verdict::Halted, |_| verdict),
                () = interrupt.raised() => Verdict::Interrupted,
            };
        }
        Report { passes, verdict }
    }

    /// The plan that the next run would make. One that is not `expected` is made again, a few times.
    async fn verify(
        &self,
        ran: &Planned,
        expected: impl Fn(&Plan) -> bool,
    ) -> Result<Planned, Failure> {
        // With the writes behind it, an answer is worth waiting out an outage for.
        let cloud = self.cloud.patient();
        for pause in SETTLING {
            let rest = self.plan_rest(&cloud, ran).await?;
            if expected(&rest.plan) {
                return Ok(rest);
            }
            sleep(pause).await;
        }
        self.plan_rest(&cloud, ran).await
    }

    async fn plan_rest(&self, cloud: &Cloud, ran: &Planned) -> Result<Planned, Failure> {
        // What has just been given new nodes is not to get them again.
        let settings = Settings { replace: Vec::new(), ..ran.settings.clone() };
        let rest = match self.goal {
            Goal::Converge => self.plan_again(cloud, settings).await?,
            // Its look-ups would now find nothing, and leave the names of what is gone unknown.
            Goal::Destroy => {
                self.plan_read(cloud, ran.read.clone(), Observed::default(), settings).await?
            }
        };
        // IAM's list of accounts can lag minutes behind a read by name.
        let ids = rest.plan.changes.iter().map(|change| change.id.clone());
        let accounts: Vec<_> = ids.filter(|id| id.kind == Kind::ServiceAccount).collect();
        if accounts.is_empty() {
            return Ok(rest);
        }
        let mut observed = Arc::unwrap_or_clone(rest.observed);
        for id in accounts {
            match cloud.get(&id).await? {
                Some(live) => observed.insert(id, live),
                None => drop(observed.resources.remove(&id)),
            }
        }
        Ok(self.plan_read(cloud, rest.read, observed, rest.settings).await?)
    }
}

fn is_empty(plan: &Plan) -> bool {
    plan.changes.is_empty() && plan.obstacles.is_empty()
}
