//! What would make a plan fail at Google, found before the first write. Pure, as the planner is.
//!
//! Only certain failure is an obstacle. So every count here is the least that can be true, and what
//! could not be read is a note.

mod access;
mod addresses;
mod boot_disks;
mod inquiry;
mod neighbours;
mod network;
mod nodes;
mod offers;
mod quota;
mod registry;
mod run;

use gkeel_live::Observed;
use gkeel_plan::{Plan, Settings};
use gkeel_spec::{Answers, Spec};
pub use inquiry::PreflightReport;
pub use run::Run;

/// Judges what `plan`, which is one of `run`'s, would create or change. Answer the verdict's needs, and ask again.
pub fn judge(
    spec: &Spec,
    observed: &Observed,
    plan: &Plan,
    run: &Run<'_>,
    settings: &Settings,
    answers: &Answers,
) -> PreflightReport {
    let mut inquiry = inquiry::Inquiry::new(spec, observed, plan, run, answers);
    let moves = nodes::moves(&inquiry);
    access::apis(&mut inquiry);
    if !settings.skip_permission_check {
        access::permissions(&mut inquiry);
    }
    access::identity_pools(&mut inquiry);
    network::references(&mut inquiry);
    network::ranges(&mut inquiry);
    neighbours::check(&mut inquiry);
    addresses::check(&mut inquiry, &moves);
    registry::check(&mut inquiry);
    offers::check(&mut inquiry, &moves);
    boot_disks::check(&mut inquiry);
    quota::check(&mut inquiry, &moves);
    inquiry.finish()
}
