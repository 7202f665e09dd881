//! `gkeel plan`

use std::path::PathBuf;

use gkeel_cloud::Cloud;
use gkeel_engine::{Configuration, FailOn, Job, Planned, SavedPlan};
use gkeel_gke::Prices;
use gkeel_plan::{Goal, Settings};

use super::fleet::{Connections, refuse_saved_plan};
use super::planning;
use crate::commands::run_async;
use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{InputArgs, NarrowingArgs, PermissionArgs, PricesArg, TargetArgs, TreeArgs};
use crate::views::fleet::{self, FleetView};
use crate::views::output;
use crate::views::plan::{PlanView, Root, failure_record, markdown};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// How to print the plan
    #[arg(long, value_enum, default_value_t)]
    format: PlanFormat,
    /// Exit 2 when there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    /// Save the plan for `gkeel apply --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Show drift and forecast alone, for clusters that another tool applies: nothing is adopted
    #[arg(long, conflicts_with_all = ["out", "adopt"])]
    review: bool,
    /// Exit 1 at an `obstacle`, if something is `left-over`, or at this disruption or worse
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    #[command(flatten)]
    tree: TreeArgs,
    #[command(flatten)]
    prices: PricesArg,
    #[command(flatten)]
    narrowing: NarrowingArgs,
    #[command(flatten)]
    permissions: PermissionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum PlanFormat {
    #[default]
    Human,
    Json,
    /// For a pull request comment
    Markdown,
}

impl PlanFormat {
    /// People have the error on standard error. A program or a comment reads only standard output.
    fn report_failure(self, path: &str, error: &Error) {
        let _ = match self {
            Self::Human => Ok(()),
            Self::Json => output::print_line(&failure_record(path, error)),
            Self::Markdown => output::print(&markdown(&[Root { path, outcome: Err(error) }])),
        };
    }
}

pub fn run(args: &Args) -> Ending {
    let path = &args.input.path.to_string_lossy();
    let report = |error: &Error| args.format.report_failure(path, error);
    let prices = args.prices.read().inspect_err(report)?;
    if args.tree.recursive {
        refuse_saved_plan("--out", args.out.as_deref()).inspect_err(report)?;
        return run_async(plan_fleet(args, &prices, &report));
    }
    let configuration = args.input.configuration().inspect_err(report)?;
    run_async(async {
        let workers = args.permissions.drain_kubeconfig.as_deref();
        let connection = args.target.connect_to_plan(configuration.logins(), workers).await;
        let connection = connection.inspect_err(report)?;
        let job = args.job(connection.cloud.clone(), configuration);
        let planned = planning::plan(&job, &job.settings).await.inspect_err(report)?;
        let view = || PlanView::new(&planned, &connection.target, &prices);
        match args.format {
            PlanFormat::Human => output::print(&view().human(true))?,
            PlanFormat::Json => output::print_line(&view().record())?,
            PlanFormat::Markdown => {
                output::print(&markdown(&[Root { path, outcome: Ok(view()) }]))?
            }
        }
        if let Some(file) = &args.out {
            let secrets = &output::secrets();
            SavedPlan::new(&planned, &connection.target, &job, &args.input.path, secrets)
                .write(file, secrets)?;
        }
        let ending = args.ending(std::iter::once(&planned));
        // The program ends here, and a fleet takes long to free piece by piece.
        std::mem::forget((planned, job));
        ending
    })
}

async fn plan_fleet(args: &Args, prices: &Prices, report: &dyn Fn(&Error)) -> Ending {
    let tree = args.tree.read(&args.input).inspect_err(report)?;
    let mut connections =
        Connections::new(&args.target, args.permissions.drain_kubeconfig.as_deref());
    let fleet = connections.plan(tree, |cloud, it| args.job(cloud, it)).await;
    let fleet = fleet.inspect_err(report)?;
    let failures = fleet::failures(&fleet.broken);
    let view = FleetView { planned: &fleet.planned, failures: &failures, prices };
    match args.format {
        PlanFormat::Human => output::print(&view.human(true))?,
        PlanFormat::Json => output::print_line(&view.record())?,
        PlanFormat::Markdown => output::print(&view.markdown())?,
    }
    let ending =
        if failures.is_empty() { args.ending(fleet.plans()) } else { Ok(ExitStatus::Failure) };
    std::mem::forget(fleet);
    ending
}

impl Args {
    fn job(&self, cloud: Cloud, configuration: Configuration) -> Job {
        Job {
            cloud,
            configuration,
            goal: Goal::Converge,
            settings: Settings { review: self.review, ..self.permissions.settings() },
            narrowing: self.narrowing.narrowing(),
            allowed: self.permissions.allow.clone(),
        }
    }

    fn ending<'a>(&self, plans: impl Iterator<Item = &'a Planned>) -> Ending {
        let mut has_changes = false;
        for Planned { plan, .. } in plans {
            if let Some(found) = self.fail_on.iter().find_map(|it| it.found_in(plan)) {
                return Err(Error::new(found));
            }
            has_changes |= !plan.changes.is_empty();
        }
        Ok(if has_changes && self.detailed_exitcode {
            ExitStatus::Changes
        } else {
            ExitStatus::Success
        })
    }
}
