//! `gkeel import`

use gkeel_diag::Sources;
use gkeel_formats::Group;

use crate::commands::run_async;
use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{ScopeArgs, TargetArgs, group};
use crate::views::{findings, output};

#[derive(clap::Args)]
pub struct Args {
    /// A cluster [default: all of the project's]
    name: Option<String>,
    /// Also import all that the project has of this group; may be repeated
    #[arg(long, value_name = "GROUP", value_delimiter = ',', value_parser = group(&Group::IMPORTED))]
    with: Vec<Group>,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args) -> Ending {
    let selection = args.scope.select(args.name.as_deref())?;
    let spec = run_async(async {
        let connection = args.target.connect(&[]).await?;
        Ok(selection.import(&connection.cloud, &args.with, output::warn).await?)
    })?;
    let yaml = gkeel_formats::to_yaml(&spec).map_err(|errors| {
        output::note(&findings::human(&errors, &Sources::default()));
        Error::silent(ExitStatus::Failure)
    })?;
    spec.notes.iter().for_each(|note| output::warn(note));
    output::print_data(&yaml)?;
    Ok(ExitStatus::Success)
}
