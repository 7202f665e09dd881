//! `gkeel completions`

use crate::exit::{Ending, ExitStatus};
use crate::views::output;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut gkeel: clap::Command) -> Ending {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut gkeel, "gkeel", &mut script);
    output::print_data(script)?;
    Ok(ExitStatus::Success)
}
