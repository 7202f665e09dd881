//! Planning against the cloud: plan, look at what the planner lacks, and plan again.

use gkeel_cloud::{Cloud, Error, Result};
use gkeel_keys::Keys;
use gkeel_live::Observed;
use gkeel_plan::{Goal, Plan, Settings};
use gkeel_spec::{Kind, PlaneId, Spec};

/// Each round covers its needs for good, so a plan takes a few. This bound guards against a bug.
const ROUNDS: usize = 100;

/// The keys that a configuration brings along from another tool's state.
pub fn existing_keys(spec: &Spec) -> impl Iterator<Item = (PlaneId, Keys)> {
    spec.of_kind(Kind::Secret).filter_map(|secret| {
        let encoded = secret.options.plane.as_ref()?.existing_keys.as_ref()?;
        Some((secret.plane()?, Keys::decode(encoded.as_bytes()).ok()?))
    })
}

/// Only reads.
pub async fn make_plan(
    cloud: &Cloud,
    spec: &Spec,
    observed: &mut Observed,
    goal: Goal,
    settings: &Settings,
) -> Result<Plan> {
    for (plane, keys) in existing_keys(spec) {
        cloud.trust(&plane, &keys)?;
    }
    for _ in 0..ROUNDS {
        let plan = gkeel_plan::plan(spec, observed, goal, settings);
        if plan.needs.is_empty() {
            return Ok(plan);
        }
        cloud.observe(observed, &plan.needs).await?;
    }
    Err(Error::Settings("the plan keeps asking for more to be read; this is a bug in gkeel".into()))
}
