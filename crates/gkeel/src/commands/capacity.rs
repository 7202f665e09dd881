//! `gkeel capacity`

use gkeel_diag::Sources;
use gkeel_engine::Capacity;
use serde_json::json;

use crate::commands::run_async;
use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{InputArgs, ResultFormat, TargetArgs};
use crate::views::capacity::{draw, record};
use crate::views::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// How to print the ranges
    #[arg(long, value_enum, default_value_t)]
    format: ResultFormat,
    /// Look up no subnet, and show only what named ranges must hold
    #[arg(long, conflicts_with_all = ["sandbox", "endpoint"])]
    offline: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args) -> Ending {
    let spec = args.input.read_offline(&Sources::default())?;
    let mut capacity = Capacity::offline(&spec);
    if !args.offline && (args.target.is_given() || capacity.needs_cloud()) {
        let looked_up = run_async(async {
            let connection = args.target.connect(&spec.logins).await?;
            Ok(capacity.look_up(&connection.cloud).await?)
        });
        looked_up.map_err(|error| {
            error.hint("`--offline` shows what the ranges must hold, without their sizes")
        })?;
    }
    let ranges = capacity.ranges;
    if ranges.is_empty() {
        return Err(Error::new("there is no GKE cluster here, and so no range to show"));
    }
    match args.format {
        ResultFormat::Human => {
            output::print(&ranges.iter().map(draw).collect::<Vec<_>>().join("\n"))?
        }
        ResultFormat::Json => {
            output::print_json(&json!({"ranges": ranges.iter().map(record).collect::<Vec<_>>()}))?
        }
    }
    Ok(ExitStatus::Success)
}
