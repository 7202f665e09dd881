//! `gkeel schema`

use crate::exit::{Ending, ExitStatus};
use crate::views::output;

pub fn run() -> Ending {
    output::print_json(&gkeel_formats::json_schema())?;
    Ok(ExitStatus::Success)
}
