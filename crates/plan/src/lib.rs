//! From what is wanted and what is live to a [`Plan`]. Pure and synchronous: no HTTP, no clock.
//!
//! Planning never waits for anything. When it lacks a fact it lists it in [`Plan::needs`]; the
//! caller looks it up and plans again.

mod agreement;
mod audit;
mod change;
mod compare;
mod diff;
mod edit;
mod forecast;
pub mod json;
mod left_out;
pub mod mark;
mod obstacle;
mod plane_work;
mod planner;
mod scope;
mod settings;
mod step;
mod witness;

use std::collections::BTreeSet;

pub use agreement::{
    departures, departures_of_part, departures_under_lease, differences_from_body,
};
pub use audit::audit;
pub use change::{Action, Change, FieldChange};
pub use edit::{Edit, Request};
pub use forecast::{ClusterForecast, PoolNodes};
pub use gkeel_forecast::{Affected, Fate};
pub use gkeel_kinds::{Disruption, table};
use gkeel_live::Query;
use gkeel_spec::{Id, Kind};
pub use obstacle::{Obstacle, Reason, abridged};
pub use plane_work::{Expected, PlaneWork, controller_version, quorum_doubt};
pub use planner::{
    Goal, Unchanged, autoscaler_stop, first_needs, goes_by_itself, is_member, lasting_differences,
    plan, size_listings,
};
pub use scope::{Elsewhere, RunScope, needs_of};
use serde::{Deserialize, Serialize};
pub use settings::{Permission, Settings};
pub use step::{Grants, Step, StepId, Work};
pub use witness::Witness;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// In an order in which they can be run one by one.
    pub steps: Vec<Step>,
    /// While there is one, nothing may be written.
    pub obstacles: Vec<Obstacle>,
    pub left_over: Vec<LeftOver>,
    /// Live settings that a document leaves out, and would reset if it were exact.
    pub undeclared: Vec<(Id, FieldChange)>,
    /// Declared, but not destroyed.
    pub kept: Vec<Remark>,
    pub warnings: Vec<Remark>,
    /// What its preflight could not check.
    pub notes: Vec<String>,
    /// The clusters and pools that Google reports as failing. Its words are among the warnings.
    pub ailing: BTreeSet<Id>,
    /// The pools whose replacement is undone, each with a difference that its successor has too.
    pub undone: Vec<(Id, FieldChange)>,
    /// One for each cluster, and each worker pool, whose nodes change.
    pub forecast: Vec<ClusterForecast>,
    /// What it does to workloads, in the form in which two plans are compared.
    pub risks: BTreeSet<Risk>,
    /// The permissions that were given, and that it could not do without.
    pub permissions_used: BTreeSet<Permission>,
    /// What each entry of [`Settings::replace`] was taken to name.
    pub named_for_replacement: BTreeSet<(String, Id)>,
    /// To be made by a further pass, as their values come from something that this one creates.
    pub postponed: BTreeSet<Id>,
    /// While this is not empty, the plan is unfinished.
    pub needs: BTreeSet<Query>,
}

/// Whether a change of a further pass is one that the plan before it showed as `postponed`.
pub fn was_postponed(change: &Change, postponed: &BTreeSet<Id>) -> bool {
    let id = &change.id;
    match (change.action, id.kind) {
        // Its name is a hash of what was not known then.
        (Action::Create, Kind::InstanceTemplate) => postponed.iter().any(|it| {
            let stem = |id: &Id| id.name.rsplit_once('-').map(|(stem, _)| stem.to_owned());
            (it.kind, &it.project, stem(it)) == (id.kind, &id.project, stem(id))
        }),
        (Action::Create, _) | (Action::Update, Kind::ControlPlane | Kind::DnsRecord) => {
            postponed.contains(id)
        }
        _ => false,
    }
}

/// A sentence about a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub id: Id,
    pub text: String,
}

/// A live resource that is not declared, and that stays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOver {
    pub id: Id,
    /// Why pruning would not delete it either.
    pub reason: Option<String>,
}

/// What a change of a pool or a group does to one workload.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Risk {
    /// The pool or group.
    pub nodes: Id,
    /// The pods' controller, since their own names change. For a pod with none, the pod.
    pub workload: String,
    pub text: String,
}
