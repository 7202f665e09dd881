//! What the engine returns, in each form that it is printed in.

pub mod capacity;
pub mod cost;
pub mod failure;
pub mod findings;
pub mod fleet;
pub mod log;
pub mod output;
pub mod plan;
pub mod progress;
pub mod recording;
pub mod running;
pub mod status;
pub mod summary;
pub mod table;
