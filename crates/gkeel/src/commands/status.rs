//! `gkeel status`

use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgAction, ArgMatches, Command, FromArgMatches};
use gkeel_engine::status::Inquiry;
use gkeel_engine::{Job, Tree};
use gkeel_gke::Prices;
use gkeel_plan::{Goal, Settings};

use super::fleet::Connections;
use crate::commands::run_async;
use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{InputArgs, NarrowingArgs, PricesArg, TargetArgs, TreeArgs, open_input};
use crate::views::status::StatusView;
use crate::views::{fleet, output};

#[derive(clap::Args)]
#[command(mut_arg("project", |project| {
    project.action(ArgAction::Append).help("Show every cluster of this project; may be repeated")
}))]
pub struct Args {
    // It must see the matches before `input` takes its own out of them.
    #[command(flatten)]
    typed: Typed,
    #[command(flatten)]
    input: InputArgs,
    /// How to print the status
    #[arg(long, value_enum, default_value_t)]
    format: StatusFormat,
    #[command(flatten)]
    tree: TreeArgs,
    #[command(flatten)]
    prices: PricesArg,
    #[command(flatten)]
    narrowing: NarrowingArgs,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum StatusFormat {
    #[default]
    Human,
    Json,
    Markdown,
}

/// What [`InputArgs`] does not keep: whether PATH was given, and every `--project`.
struct Typed {
    has_path: bool,
    projects: Vec<String>,
}

impl FromArgMatches for Typed {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self {
            has_path: matches.value_source("path") == Some(ValueSource::CommandLine),
            projects: matches.get_many("project").into_iter().flatten().cloned().collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl clap::Args for Typed {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl Args {
    /// The configurations and the projects to report on. With neither named, that is the current
    /// folder or, if it declares nothing, gcloud's project.
    fn subjects(&self) -> Result<(Tree, Vec<String>), Error> {
        let Typed { has_path, projects } = &self.typed;
        if self.tree.recursive {
            return Ok((self.tree.read(&self.input)?, projects.clone()));
        }
        if !has_path && !projects.is_empty() {
            return Ok((Tree::default(), projects.clone()));
        }
        let input = open_input(&self.input.path)?;
        match Tree::of_one(input.clone(), self.input.read.settings()) {
            Err(failure) if !has_path && failure.finds_nothing_in(&input) => {
                let project = self.input.read.project.resolve().ok_or_else(|| {
                    Error::new("the current folder declares no cluster, and no project is named")
                        .hint("give a PATH, --recursive or --project ID")
                })?;
                Ok((Tree::default(), vec![project]))
            }
            tree => Ok((tree?, projects.clone())),
        }
    }
}

impl StatusFormat {
    fn print(self, view: &StatusView<'_>) -> Result<(), Error> {
        match self {
            Self::Human => output::print(&view.human()),
            Self::Json => output::print_json(&view.record()),
            Self::Markdown => output::print(&view.markdown()),
        }
    }

    /// People have the error on standard error. A program or a comment reads only standard output.
    fn report_failure(self, path: &Path, error: &Error, prices: &Prices) {
        let problem = match error.message.is_empty() {
            true => format!("{} could not be read", path.display()),
            false => error.message.clone(),
        };
        if !matches!(self, Self::Human) {
            drop(self.print(&StatusView { clusters: &[], problems: &[problem], prices }));
        }
    }
}

pub fn run(args: &Args) -> Ending {
    let (prices, narrowing) = (args.prices.read()?, args.narrowing.narrowing());
    let report = |error: &Error| args.format.report_failure(&args.input.path, error, &prices);
    let (mut tree, projects) = args.subjects().inspect_err(report)?;
    let status = run_async(async {
        let mut connections = Connections::new(&args.target, None);
        let job = |cloud, configuration| Job {
            cloud,
            configuration,
            goal: Goal::Converge,
            settings: Settings::default(),
            allowed: Vec::new(),
            narrowing: narrowing.clone(),
        };
        let roots = connections.roots(&mut tree, job).await?;
        let connection = match projects.is_empty() {
            true => None,
            false => Some(connections.to(args.target.login_of(&[])?, &[]).await?),
        };
        let connection = connection.map(|it| (&it.target, &it.cloud));
        let inquiry = Inquiry {
            roots: &roots,
            projects: &projects,
            connection,
            narrowing: &narrowing,
            prices: &prices,
        };
        Ok(inquiry.answer(tree).await?)
    })
    .inspect_err(report)?;
    let failures = fleet::failures(&status.broken);
    let mut problems = status.problems;
    problems.iter().for_each(|problem| Error::new(problem).print());
    problems.extend(failures.iter().map(|(path, _)| format!("{path} could not be read")));
    let view = StatusView { clusters: &status.clusters, problems: &problems, prices: &prices };
    args.format.print(&view)?;
    Ok(if problems.is_empty() { ExitStatus::Success } else { ExitStatus::Failure })
}
