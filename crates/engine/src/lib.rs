//! The pipeline: read, look up, check, plan, look again, apply and verify.
//!
//! It knows nothing of terminals, flags or exit codes. It returns diagnostics, and emits events.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod api_server;
mod capacity;
mod checking;
mod configuration;
pub mod cost;
mod difference;
mod export;
mod fail_on;
mod failure;
mod fleet;
mod freeze;
mod gate;
mod hidden;
mod identity;
mod ignored;
mod job;
mod live_values;
mod narrowing;
mod own_planes;
mod planned;
mod preflight;
mod readiness;
mod record;
mod run;
pub mod running;
mod saved_plan;
mod selection;
pub mod status;
mod target;
mod threads;
mod tree;
mod turned_out;
pub mod write;

pub use api_server::{AnyCluster, ApiServer};
pub use capacity::Capacity;
pub use checking::{Check, Checked, Corrected};
pub use configuration::{Configuration, ValidReading};
pub use difference::Difference;
pub use fail_on::FailOn;
pub use failure::{Cause, Failure, Findings, with_causes};
pub use fleet::{Fleet, Notice, Pace, Rollout, Root, Wave};
pub use gkeel_cores::STACK_BYTES;
pub use hidden::Hidden;
pub use identity::login_environment;
pub use job::Job;
pub use narrowing::{Label, Narrowing};
pub use own_planes::{ControllerMachine, OwnPlane};
pub use planned::Planned;
pub use record::{ChangeRecord, Named};
pub use run::{Event, Pass, Report, Verdict};
pub use saved_plan::SavedPlan;
pub use selection::Selection;
pub use target::Target;
pub use tree::{Broken, Tree};
