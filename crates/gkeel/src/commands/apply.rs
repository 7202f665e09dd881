//! `gkeel apply`

use std::path::{Path, PathBuf};

use gkeel_engine::{Configuration, Fleet, Job, Root, SavedPlan};
use gkeel_plan::Goal;

use super::execution::Execution;
use super::fleet::{Connections, refuse_saved_plan};
use super::planning;
use crate::commands::run_async;
use crate::exit::{Ending, Error};
use crate::flags::{
    ExecutionArgs, InputArgs, NarrowingArgs, PaceArgs, PermissionArgs, TargetArgs, TreeArgs,
};
use crate::views::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Carry out the plan that `gkeel plan --out` saved, unless it is stale
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    tree: TreeArgs,
    #[command(flatten)]
    narrowing: NarrowingArgs,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    permissions: PermissionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args) -> Ending {
    if args.tree.recursive {
        refuse_saved_plan("--plan", args.plan.as_deref())?;
        return run_async(apply_fleet(args));
    }
    let saved = args.plan.as_deref().map(SavedPlan::read).transpose()?;
    let path = match &saved {
        Some(saved) if args.input.path == Path::new(".") => &saved.path,
        _ => &args.input.path,
    };
    let configuration = match saved.as_ref().and_then(SavedPlan::spec) {
        Some(spec) => {
            args.note_flags_for_reading();
            Configuration::stored(spec)
        }
        None => args.input.read.configuration(path)?,
    };
    run_async(async {
        let workers = args.permissions.drain_kubeconfig.as_deref();
        let connection = args.target.connect_to_plan(configuration.logins(), workers).await?;
        let given = args.permissions.settings();
        let settings = match &saved {
            Some(saved) => saved.settings(given.clone(), &connection.target)?,
            None => given.clone(),
        };
        let (cloud, allowed) = (connection.cloud.clone(), args.permissions.allow.clone());
        let narrowing = args.narrowing.narrowing();
        let narrowing = saved.iter().try_fold(narrowing, |now, saved| saved.narrowing(&now))?;
        let job = Job { cloud, configuration, goal: Goal::Converge, settings, allowed, narrowing };
        let execution = Execution::begin(&args.execution);
        let planned = execution.unless_interrupted(planning::plan(&job, &given)).await?;
        saved.iter().try_for_each(|saved| saved.verify(&planned, &output::secrets()))?;
        let (pace, target) = (args.pace.pace(), connection.target.clone());
        if pace.is_unbounded() {
            return execution.confirm_and_run(&job, planned, &target).await;
        }
        execution.show(&planned, &target)?;
        let root = Root { path: path.display().to_string(), target, job };
        let fleet = Fleet { planned: vec![(root, planned)], broken: Vec::new() };
        execution.confirm_and_roll_out(&fleet, &pace).await
    })
}

async fn apply_fleet(args: &Args) -> Ending {
    let tree = args.tree.read(&args.input)?;
    if let Some((glob, meant)) = tree.misspelt_exclusion() {
        let problem = format!("--exclude {glob} fits no folder, so nothing was changed");
        return Err(Error::new(problem).hint(format!("did you mean {meant}?")));
    }
    let mut connections =
        Connections::new(&args.target, args.permissions.drain_kubeconfig.as_deref());
    let job = |cloud, configuration| Job {
        cloud,
        configuration,
        goal: Goal::Converge,
        settings: args.permissions.settings(),
        narrowing: args.narrowing.narrowing(),
        allowed: args.permissions.allow.clone(),
    };
    let execution = Execution::begin(&args.execution);
    let fleet = execution.unless_interrupted(connections.plan(tree, job)).await?;
    execution.show_fleet(&fleet)?;
    execution.confirm_and_roll_out(&fleet, &args.pace.pace()).await
}

impl Args {
    /// A saved plan that holds its configuration reads no file and runs no rule.
    fn note_flags_for_reading(&self) {
        let others = [
            ("PATH", self.input.path != Path::new(".")),
            ("--allow", !self.permissions.allow.is_empty()),
        ];
        let others = others.into_iter().filter_map(|(flag, is_given)| is_given.then_some(flag));
        for flag in self.input.read.settings().typed_flags.iter().map(String::as_str).chain(others)
        {
            output::note_no_effect(flag, "the saved plan holds the configuration as it was read");
        }
    }
}
