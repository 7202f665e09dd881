//! What was agreed is what runs: the looks that a step takes before it does what cannot be undone.

use gkeel_live::{Observed, Plane};
use gkeel_plan::Edit;
use gkeel_spec::{FieldPath, Kind, Resource, Spec};
use serde_json::Value as Json;

use crate::error::Result;
use crate::task::{Agreed, Task};
use crate::{Error, make_plan};

fn stop_for(reasons: impl IntoIterator<Item = String>) -> Result {
    let reasons: Vec<_> = reasons.into_iter().collect();
    if reasons.is_empty() { Ok(()) } else { Err(Error::Overtaken(reasons.join("; "))) }
}

impl Task<'_> {
    /// Plans again what the lease covers, since its last holder may have changed anything there.
    pub async fn look_again(&self) -> Result {
        let Agreed { spec, goal, settings, plan } = self.run.agreed;
        let id = &self.step.id;
        let group = spec.of_kind(id.kind).find(|resource| resource.shown_id() == *id);
        let is_covered = |resource: &&Resource| match self.plane() {
            Plane::Gke(cluster) => {
                matches!(resource.kind, Kind::Cluster | Kind::NodePool)
                    && resource.shown_id().cluster_id() == Some(cluster)
            }
            Plane::Workers { .. } | Plane::Own(_) => group.is_some_and(|group| {
                (&resource.project, &resource.worker_pool) == (&group.project, &group.worker_pool)
            }),
        };
        let part = Spec {
            resources: spec.resources.iter().filter(is_covered).cloned().collect(),
            coverage: spec.coverage.clone(),
            guards: spec.guards.clone(),
            ..Spec::default()
        };
        let mut observed = Observed::without_listings(&id.project);
        let fresh = make_plan(self.cloud(), &part, &mut observed, goal, settings).await?;
        let departures = gkeel_plan::departures_under_lease(plan, &fresh, self.step);
        stop_for((!departures.is_empty()).then(|| {
            format!("things have changed since the plan was made: {}", departures.join("; "))
        }))
    }

    /// Fails unless `live` is the very resource whose drain or deletion was planned.
    pub fn require_as_planned(&self, live: &Json) -> Result {
        stop_for(self.step.witness.as_ref().and_then(|witness| witness.objection(live)))
    }

    /// Fails if a resource that was to be created exists with other settings, as when another apply
    /// has made it first.
    pub fn require_as_created(&self, body: &Json, live: &Json) -> Result {
        let fields = gkeel_plan::differences_from_body(self.step.id.kind, body, live);
        let fields: Vec<_> = fields.iter().map(FieldPath::to_string).collect();
        stop_for((!fields.is_empty()).then(|| {
            format!("it exists by now, but not as planned: it differs in {}", fields.join(", "))
        }))
    }

    /// Fails if a resize would remove nodes that the plan did not know of.
    pub async fn require_size(&self, planned: i64, wanted: i64) -> Result {
        let now = match self.step.id.kind {
            Kind::NodePool => self.group_sizes().await?.into_iter().flatten().max(),
            _ => self.existing().await?["targetSize"].as_i64(),
        };
        let grown = now.filter(|now| *now > planned.max(wanted));
        stop_for(grown.map(|now| format!("its size is now {now}, and was {planned} in the plan")))
    }
}

/// Fails if someone else has set a field while the edit waited for its turn. `first` is what the
/// edit found at its first attempt.
pub fn require_untouched(edit: &Edit, first: &[(FieldPath, Json)], live: &Json) -> Result {
    let changed = edit.overwritten(live).into_iter().filter(|field| !first.contains(field));
    stop_for(changed.map(|(path, _)| format!("someone else has changed {path} meanwhile")))
}
