//! Finding that nothing changes, while the sizes of pools are still being listed.
//!
//! A fleet's instance groups take several pages, so they come last, and most plans change nothing.
//! A plan with anything to do is never made this way.

use std::collections::BTreeSet;

use gkeel_live::{Observed, Query};
use gkeel_spec::{Id, Kind, Spec};

use super::builder::Builder;
use super::{Goal, build, first_needs};
use crate::{Plan, Settings};

pub(super) fn lists_groups(need: &Query) -> bool {
    matches!(need, Query::Survey(survey) if survey.kind == Kind::InstanceGroupManager)
}

/// The listings that a plan needs for the sizes of GKE's pools, and for nothing else.
pub fn size_listings(spec: &Spec, goal: Goal) -> BTreeSet<Query> {
    let has_workers = spec.of_kind(Kind::InstanceGroupManager).next().is_some();
    let mut needs = first_needs(spec, goal);
    needs.retain(|need| goal == Goal::Converge && !has_workers && lists_groups(need));
    needs
}

/// A plan that changes nothing, if each pool has the size that it is held to.
pub struct Unchanged {
    plan: Plan,
    sizes: Vec<(Id, i64)>,
}

impl Unchanged {
    /// None if there is something to do, or if more than the sizes is not known.
    pub fn presume(spec: &Spec, observed: &Observed, settings: &Settings) -> Option<Self> {
        let mut builder = Builder::new(spec, observed, settings);
        builder.presumed = Some(Vec::new());
        let Builder { plan, presumed, .. } = build(builder, Goal::Converge);
        let is_empty = plan.needs.is_empty() && plan.changes.is_empty() && plan.steps.is_empty();
        is_empty.then_some(Self { plan, sizes: presumed? })
    }

    /// The plan, if every group has now been seen at its presumed size.
    pub fn confirm(self, observed: &Observed) -> Option<Plan> {
        let holds = |(group, size): &(Id, i64)| {
            observed.get(group).is_some_and(|live| live["targetSize"] == *size)
        };
        self.sizes.iter().all(holds).then_some(self.plan)
    }
}
