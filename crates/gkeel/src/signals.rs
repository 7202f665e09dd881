//! Ctrl-C, and SIGTERM, with which a CI job is cancelled. Every command treats them alike.

use std::sync::OnceLock;

use gkeel_apply::Interrupt;

use crate::exit::ExitStatus;
use crate::views::output;

/// Set once the command has work that should not simply be cut off.
static ORDERLY: OnceLock<Interrupt> = OnceLock::new();

/// From here on, a signal ends the process. It is watched for on a thread of its own, so it does
/// not matter what the command is busy with. If that cannot be set up, the system's default holds.
pub fn watch() {
    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    let listen = move || -> std::io::Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let mut next_signal = signals()?;
            drop(ready);
            next_signal().await;
            if let Some(interrupt) = ORDERLY.get() {
                output::note(
                    "\nStopping: nothing new is started. Press Ctrl-C again to leave at once.\n",
                );
                interrupt.raise();
                next_signal().await;
            }
            std::process::exit(ExitStatus::Interrupted as i32)
        })
    };
    drop(std::thread::Builder::new().spawn(listen));
    // This returns when `ready` is dropped, whether the thread is listening or has failed.
    let _ = is_ready.recv();
}

/// From here on, the first signal only raises the interrupt, and the second ends the process.
pub fn stop_in_good_order() -> Interrupt {
    ORDERLY.get_or_init(Interrupt::default).clone()
}

#[cfg(unix)]
fn signals() -> std::io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signals() -> std::io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
