//! The `gkeel` program. `flags/` says what can be asked for, `commands/` hands that to the engine,
//! `views/` prints what comes back, and `exit.rs` has the exit codes.

mod cli;
mod commands;
mod exit;
mod flags;
mod help;
mod signals;
mod views;

use std::process::ExitCode;

/// A large plan is mostly small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    signals::watch();
    match std::thread::Builder::new().stack_size(gkeel_engine::STACK_BYTES).spawn(run) {
        Ok(thread) => thread.join().unwrap_or(ExitCode::FAILURE),
        Err(_) => run(),
    }
}

fn run() -> ExitCode {
    let ending = cli::Cli::from_arguments().map_err(Into::into).and_then(cli::Cli::run);
    let status = ending.unwrap_or_else(|error| {
        error.print();
        error.status
    });
    ExitCode::from(status as u8)
}
