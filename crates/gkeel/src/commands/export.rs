//! `gkeel export`

use std::sync::Arc;

use gkeel_diag::Sources;
use gkeel_formats::Format;
use gkeel_plan::Goal;
use gkeel_spec::Spec;

use crate::commands::run_async;
use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{InputArgs, TargetArgs};
use crate::views::{findings, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The format to print
    #[arg(long, value_name = "FORMAT")]
    to: To,
    /// With --to terraform, add the blocks that take live resources over
    #[arg(long)]
    import_blocks: bool,
    /// Read zones, ranges and generated names from the target; any target flag implies it
    #[arg(long)]
    look_up: bool,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    /// gkeel's own documents
    Yaml,
    /// Plain resources of the Google provider
    Terraform,
}

pub fn run(args: &Args) -> Ending {
    let format = match (args.to, args.import_blocks) {
        (To::Yaml, true) => return Err(Error::usage("--import-blocks needs --to terraform")),
        (To::Yaml, false) => Format::Yaml,
        (To::Terraform, import_blocks) => Format::Terraform { import_blocks },
    };
    let (spec, sources) = if args.look_up || args.target.is_given() {
        run_async(look_up(args, format))?
    } else {
        let sources = Arc::default();
        (args.input.read_offline(&sources)?, sources)
    };
    let read = spec.notes.clone();
    let exported = gkeel_formats::export(spec, format).map_err(|errors| {
        output::note(&findings::human(&errors, &sources));
        Error::silent(ExitStatus::Failure)
    })?;
    for note in read.iter().chain(&exported.notes) {
        output::note(&format!("{}\n", output::harmless(note)));
    }
    output::print_data(&exported.text)?;
    Ok(ExitStatus::Success)
}

async fn look_up(args: &Args, format: Format) -> Result<(Spec, Arc<Sources>), Error> {
    let configuration = args.input.configuration()?;
    let connection = args.target.connect(configuration.logins()).await?;
    let (read, observed) =
        configuration.look_up(&connection.cloud, Goal::Converge, &[].into(), |_| ()).await?;
    output::note(&findings::human(&read.warnings, &read.sources));
    output::name_idle_flags(&read.spec.idle_flags);
    let spec = read.with_live_pool_names(format, &connection.cloud, observed).await?;
    Ok((spec, read.sources.clone()))
}
