//! Dividing a fleet's changes into waves, and those into batches.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use gkeel_plan::RunScope;
use gkeel_spec::ClusterId;

use super::Fleet;
use crate::narrowing::Inventory;
use crate::{Failure, Label};

/// How fast a change may spread.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    /// A cluster belongs to the first wave whose label it has. The rest come last.
    pub waves: Vec<Label>,
    pub soak: Duration,
    /// How many clusters may change at once.
    pub max_parallel: Option<NonZeroUsize>,
}

pub struct Wave {
    /// None for the last, which holds all the rest.
    pub label: Option<Label>,
    /// Its clusters that change.
    pub changing: Vec<ClusterId>,
    /// All its clusters. One that is not changed may be ill from an earlier run.
    pub(super) clusters: Vec<ClusterId>,
    /// One is carried out after the other. None is everything.
    pub(super) batches: Vec<Option<Arc<RunScope>>>,
}

impl Pace {
    pub fn is_unbounded(&self) -> bool {
        self.waves.is_empty() && self.max_parallel.is_none()
    }
}

impl Fleet {
    /// It fails for a label that no cluster has, since a misspelt one would send all at once.
    pub fn waves(&self, pace: &Pace) -> Result<Vec<Wave>, Failure> {
        let inventory = Inventory::new(self.plans().map(|it| (it.spec(), &*it.observed)));
        let whole = self.plans().next().and_then(|planned| planned.settings.scope.clone());
        let changes = self.plans().flat_map(|planned| &planned.plan.changes);
        let changed: BTreeSet<_> = changes.filter_map(|change| change.id.cluster_id()).collect();
        let scope_of = |clusters: &[ClusterId]| {
            let mut part = whole.as_deref().cloned().unwrap_or_else(|| RunScope {
                clusters: clusters.iter().cloned().collect(),
                ..RunScope::default()
            });
            part.clusters.retain(|cluster| clusters.contains(cluster));
            part.resources.retain(|id| id.cluster.as_ref().is_some_and(|it| clusters.contains(it)));
            Some(Arc::new(inventory.with_needs(part)))
        };
        let is_chosen = |it: &&ClusterId| whole.as_ref().is_none_or(|scope| scope.reaches(it));
        let mut left: Vec<_> = inventory.clusters.keys().filter(is_chosen).cloned().collect();
        let mut waves = Vec::new();
        for label in pace.waves.iter().map(Some).chain([None]) {
            let belongs =
                |cluster: &ClusterId| label.is_none_or(|it| inventory.has_label(cluster, it));
            if let Some(label) = label.filter(|_| !inventory.clusters.keys().any(belongs)) {
                return Err(Failure::new(format!("--wave {label}: no cluster has that label"))
                    .hint("a wave goes by a cluster's `resourceLabels`"));
            }
            let clusters: Vec<_> = left.extract_if(.., |cluster| belongs(cluster)).collect();
            let changing: Vec<_> =
                clusters.iter().filter(|it| changed.contains(it)).cloned().collect();
            let chunks = pace.max_parallel.iter().flat_map(|most| changing.chunks(most.get()));
            let mut batches: Vec<_> = chunks.map(scope_of).collect();
            // What is left of a wave then changes no cluster, but perhaps something that one uses.
            batches.push(if label.is_some() { scope_of(&clusters) } else { whole.clone() });
            waves.push(Wave { label: label.cloned(), changing, clusters, batches });
        }
        Ok(waves)
    }
}
