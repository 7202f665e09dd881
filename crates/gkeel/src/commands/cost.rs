//! `gkeel cost`

use gkeel_diag::Sources;
use gkeel_engine::cost::Cost;
use gkeel_spec::Spec;

use crate::exit::{Ending, ExitStatus};
use crate::flags::{InputArgs, PricesArg, ResultFormat, TreeArgs};
use crate::views::{cost, fleet, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// How to print the prices
    #[arg(long, value_enum, default_value_t)]
    format: ResultFormat,
    #[command(flatten)]
    tree: TreeArgs,
    #[command(flatten)]
    prices: PricesArg,
}

pub fn run(args: &Args) -> Ending {
    let prices = args.prices.read()?;
    let (mut costs, mut status) = (Vec::new(), ExitStatus::Success);
    let mut add = |prefix: &str, spec: &Spec| {
        // They tell of what was not read, and so has no price here.
        spec.notes
            .iter()
            .for_each(|note| output::note(&output::wrapped("note: ", &format!("{prefix}{note}"))));
        costs.extend(Cost::all_in(spec, &prices));
    };
    if args.tree.recursive {
        let tree = args.tree.read(&args.input)?;
        tree.configurations
            .iter()
            .for_each(|(path, it)| add(&format!("{path}: "), &it.offline().spec));
        for (path, _) in fleet::failures(&tree.broken) {
            output::warn(&format!("{path} could not be read, and is not counted"));
            status = ExitStatus::Failure;
        }
    } else {
        add("", &args.input.read_offline(&Sources::default())?);
    }
    match args.format {
        ResultFormat::Human => output::print(&cost::human(&costs, &prices))?,
        ResultFormat::Json => output::print_json(&cost::record(&costs, &prices))?,
    }
    Ok(status)
}
