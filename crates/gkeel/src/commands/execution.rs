//! What `apply` and `destroy` share: show the plan, ask, and carry it out.

use std::io::IsTerminal;

use gkeel_apply::{Interrupt, Outcome};
use gkeel_engine::{Fleet, Job, Pace, Pass, Planned, Report, Rollout, Target, Verdict};
use gkeel_plan::{Step, Work};
use serde_json::json;

use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{ExecutionArgs, ProgressFormat};
use crate::views::fleet::{self, FleetView};
use crate::views::output;
use crate::views::plan::PlanView;
use crate::views::progress::ProgressView;
use crate::views::summary::Summary;

pub struct Execution<'a> {
    args: &'a ExecutionArgs,
    interrupt: Interrupt,
}

impl<'a> Execution<'a> {
    /// From here on, the first Ctrl-C stops the run in good order and the second ends the process.
    pub fn begin(args: &'a ExecutionArgs) -> Self {
        Self { args, interrupt: crate::signals::stop_in_good_order() }
    }

    /// Runs something that only reads, unless the user interrupts it.
    pub async fn unless_interrupted<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.interrupt.unless(work).await.ok_or_else(|| Error::silent(ExitStatus::Interrupted))?
    }

    pub fn show(&self, planned: &Planned, target: &Target) -> Result<(), Error> {
        let prices = self.args.prices.read()?;
        let view = PlanView::new(planned, target, &prices);
        match self.args.format {
            ProgressFormat::Human => output::print(&view.human(false)),
            ProgressFormat::Json => {
                output::print_line(&json!({"event": "plan", "plan": view.record()}))
            }
        }
    }

    /// It fails if a root is broken, since that may be of the first wave, or needed by another.
    pub fn show_fleet(&self, fleet: &Fleet) -> Result<(), Error> {
        let (failures, prices) = (fleet::failures(&fleet.broken), self.args.prices.read()?);
        let view = FleetView { planned: &fleet.planned, failures: &failures, prices: &prices };
        match self.args.format {
            ProgressFormat::Human => output::print(&view.human(false))?,
            ProgressFormat::Json => {
                output::print_line(&json!({"event": "plan", "plan": view.record()}))?
            }
        }
        match failures.is_empty() {
            true => Ok(()),
            false => {
                Err(Error::new("not every configuration could be planned, so nothing was changed")
                    .hint("mend those, or pass over them with --exclude"))
            }
        }
    }

    /// Fails for an obstacle in any of the plans, and says whether they change anything.
    fn vet(&self, plans: &[&Planned]) -> Result<bool, Error> {
        let refusals = plans.iter().filter_map(|planned| planned.require_applicable().err());
        // Making an error shows its findings, so those of every plan are shown.
        if let Some(refusal) = refusals.map(Error::from).reduce(|_, last| last) {
            return Err(refusal);
        }
        let drains = |step: &Step| matches!(step.work, Work::Drain { .. } | Work::Roll(_));
        if self.args.force_drain && !plans.iter().flat_map(|it| &it.plan.steps).any(drains) {
            output::note_no_effect("--force-drain", "nothing is drained");
        }
        Ok(plans.iter().any(|planned| !planned.plan.changes.is_empty()))
    }

    pub async fn confirm_and_run(
        &self,
        job: &Job,
        mut planned: Planned,
        target: &Target,
    ) -> Ending {
        self.show(&planned, target)?;
        let has_changes = self.vet(&[&planned])?;
        if !has_changes && self.args.format == ProgressFormat::Human {
            return Ok(ExitStatus::Success);
        }
        if !self.args.yes && has_changes {
            self.unless_interrupted(ask()).await?;
            planned =
                self.unless_interrupted(async { Ok(job.look_again(&planned).await?) }).await?;
        }
        let (options, progress) = (self.args.options(), self.progress());
        let report = job.run(planned, &options, &self.interrupt, &|it| progress.report(it)).await;
        self.conclude(progress, report)
    }

    /// The plans have been shown.
    pub async fn confirm_and_roll_out(&self, fleet: &Fleet, pace: &Pace) -> Ending {
        let waves = fleet.waves(pace)?;
        let has_changes = self.vet(&fleet.plans().collect::<Vec<_>>())?;
        let as_json = self.args.format == ProgressFormat::Json;
        match (has_changes, as_json) {
            (false, false) => return Ok(ExitStatus::Success),
            (true, false) => output::print(&fleet::waves(&waves))?,
            (_, true) => {}
        }
        if !self.args.yes && has_changes {
            self.unless_interrupted(ask()).await?;
        }
        let progress = self.progress();
        let report = Rollout {
            fleet,
            waves: &waves,
            soak: pace.soak,
            options: &self.args.options(),
            interrupt: &self.interrupt,
            listen: &|event| progress.report(event),
            notify: &|notice| fleet::report(notice, as_json),
        }
        .run()
        .await;
        self.conclude(progress, report)
    }

    fn progress(&self) -> ProgressView {
        output::note(if self.args.format == ProgressFormat::Human { "\n" } else { "" });
        ProgressView::new(self.args.format == ProgressFormat::Json)
    }

    fn conclude(&self, progress: ProgressView, report: Report) -> Ending {
        // This clears its last line from the terminal.
        drop(progress);
        if !matches!(report.verdict, Verdict::Converged) {
            report.passes.iter().for_each(print_failures);
        }
        let summary = Summary::new(&report);
        match self.args.format {
            ProgressFormat::Human => output::print(&summary.human())?,
            ProgressFormat::Json => output::print_line(&summary.record())?,
        }
        match report.verdict {
            Verdict::Converged => Ok(ExitStatus::Success),
            Verdict::Interrupted => Ok(ExitStatus::Interrupted),
            Verdict::Failed | Verdict::Differs(_) => Ok(ExitStatus::Failure),
            Verdict::Halted(failure) => Err(failure.into()),
            Verdict::Unverified(failure) => {
                Error::from(failure).print();
                Err(Error::new("every step succeeded, but the result could not be read back")
                    .hint("`gkeel plan` shows whether anything is left to do"))
            }
        }
    }
}

fn print_failures(pass: &Pass) {
    for (step, outcome) in pass.plan.steps.iter().zip(&pass.outcomes) {
        if let Outcome::Failed(error) = outcome {
            let failure = Error::new(format!("cannot {step} ({}): {error}", step.id));
            error.advice().into_iter().fold(failure, Error::hint).print();
        }
    }
}

async fn ask() -> Result<(), Error> {
    if !std::io::stdin().is_terminal() {
        return Err(
            Error::new("there is no terminal to ask on, so nothing was changed").hint("pass --yes")
        );
    }
    output::note("\nCarry out this plan? Type yes to go ahead: ");
    let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok()).await;
    match answer
        .ok()
        .flatten()
        .is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    {
        true => Ok(()),
        false => Err(Error::new("cancelled; nothing was changed")),
    }
}
