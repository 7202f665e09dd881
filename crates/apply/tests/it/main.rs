//! The planner and the executor together, against an in-process sandbox on a paused clock.
#![cfg(test)]

mod agreement;
mod audit;
mod concurrency;
mod drain;
#[cfg(debug_assertions)]
mod every_field;
mod harness;
mod health;
mod large;
mod obstacles;
mod offered;
mod outages;
mod placement;
mod property;
mod reading;
mod refusals;
mod replacement;
mod rewrites;
mod simulation;
mod updates;
mod upgrades;
mod workers;
mod workloads;
