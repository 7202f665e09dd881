//! `gkeel get`

use crate::commands::run_async;
use crate::exit::{Ending, ExitStatus};
use crate::flags::{ResultFormat, ScopeArgs, TargetArgs};
use crate::views::output;
use crate::views::running::tree;

#[derive(clap::Args)]
pub struct Args {
    /// A cluster, a control plane or a worker pool [default: all of the project's]
    name: Option<String>,
    #[command(flatten)]
    scope: ScopeArgs,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: ResultFormat,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args) -> Ending {
    let selection = args.scope.select(args.name.as_deref())?;
    let running = run_async(async {
        let connection = args.target.connect(&[]).await?;
        Ok(selection.running(&connection.cloud, output::warn).await?)
    })?;
    match args.format {
        ResultFormat::Json => output::print_json(&running)?,
        ResultFormat::Human => output::print(&tree(&selection.project, &running))?,
    }
    Ok(ExitStatus::Success)
}
