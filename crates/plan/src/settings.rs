//! What the user has allowed a plan to do.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Elsewhere, RunScope};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub adopt: bool,
    pub prune: bool,
    /// The names or paths of the clusters that may be replaced.
    pub replace_clusters: Vec<String>,
    /// The pools and controllers that get new machines although they are as declared, each as
    /// `CLUSTER/NAME` or by its path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replace: Vec<String>,
    pub allow_stranded_pods: bool,
    /// Google is not asked beforehand what would make the apply fail.
    #[serde(skip)]
    pub skip_preflight: bool,
    /// The preflight does not test whether the caller may make the plan's writes.
    #[serde(skip)]
    pub skip_permission_check: bool,
    /// Whether the worker pools' control plane can be reached, to drain their machines.
    pub drain_workers: bool,
    /// The names of the grants that `destroy` is to take away.
    #[serde(skip)]
    pub revoke: Vec<String>,
    /// The one project in which `destroy` may delete.
    #[serde(skip)]
    pub only_project: Option<String>,
    /// Leaves the marks on gkeel's own resources as they are. A plan that was saved before marks
    /// held protection showed no such change, and so must make none.
    #[serde(skip)]
    pub keep_marks: bool,
    /// Another tool applies the configuration, so marks are neither written nor asked for. Such a
    /// plan is only shown.
    #[serde(skip)]
    pub review: bool,
    /// What alone may be changed, if the run is narrowed.
    #[serde(skip)]
    pub scope: Option<Arc<RunScope>>,
    #[serde(skip)]
    pub elsewhere: Arc<Elsewhere>,
}

/// One of the [`Settings`], so that a plan can say which of them it needed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Adopt,
    Prune,
    /// By the name or path that the user gave.
    ReplaceCluster(String),
    /// An entry of [`Settings::replace`].
    Replace(String),
    StrandPods,
    DrainWorkers,
}

impl Settings {
    pub fn given(&self) -> Vec<Permission> {
        let switches = [
            (self.adopt, Permission::Adopt),
            (self.prune, Permission::Prune),
            (self.allow_stranded_pods, Permission::StrandPods),
            (self.drain_workers, Permission::DrainWorkers),
        ];
        let switches = switches.into_iter().filter_map(|(is_on, it)| is_on.then_some(it));
        switches
            .chain(self.replace_clusters.iter().cloned().map(Permission::ReplaceCluster))
            .chain(self.replace.iter().cloned().map(Permission::Replace))
            .collect()
    }
}
