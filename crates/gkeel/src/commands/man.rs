//! `gkeel man`

use std::path::PathBuf;

use crate::exit::{Ending, Error, ExitStatus};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write them to
    dir: PathBuf,
}

pub fn run(Args { dir }: &Args, gkeel: clap::Command) -> Ending {
    std::fs::create_dir_all(dir)
        .and_then(|()| clap_mangen::generate_to(gkeel, dir))
        .map_err(|error| Error::caused_by(format!("cannot write to {}", dir.display()), &error))?;
    Ok(ExitStatus::Success)
}
