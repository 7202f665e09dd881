//! What a change of nodes does to the pods. Pure: it knows nothing of HTTP or of a plan's steps.
//!
//! The caller describes the change as a [`Future`], and [`forecast`] returns its [`Outcome`].

mod cautions;
mod daemons;
mod displacement;
mod fate;
mod fit;
mod future;
mod idle;
mod index;
mod judgement;
mod load;
mod misfit;
pub mod new_node;
mod scheduler;
mod selection;
mod storage;

pub use fate::{Affected, Fate, Finding, Outcome};
pub use future::{Departure, Future, Group, Provisioning, Shrink};
pub use judgement::forecast;
