//! Facts that only the cloud has. A reader or the planner asks by query, and is run again once
//! the queries are answered.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::{ClusterId, Id, Kind, PlaneFact, PlaneId, Probe};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Query {
    /// Whether it exists, for certain, and what it is like. A cluster's pools come beside it,
    /// in [`Answers::pools_of`].
    Resource(Id),
    /// As much of a listing as can be had. A reader gets `{paths, complete}`.
    Survey(Survey),
    /// A project's IAM policy.
    Policy { project: String },
    /// The IAM policy of what lies at a path below a project. It is null if nothing lies there.
    PolicyOf(String),
    /// The ids of the projects that share a project's networks, or a text that says why they are
    /// not known.
    ServiceProjects { host: String },
    /// GKE's `ServerConfig`.
    ServerConfig { project: String, location: String },
    /// The same, where the planner can go on without it. If it cannot be read, the reply says why.
    ServerConfigIfReadable { project: String, location: String },
    /// What runs under a control plane. Only the planner asks this.
    Workloads(Plane),
    /// Its nodes alone.
    Nodes(Plane),
    /// A fact about a self-managed control plane.
    Plane(PlaneId, PlaneFact),
    /// Whether a backup plan holds any backup. Only the planner asks this.
    Backups(Id),
    /// A question about what a plan is going to need. If it cannot be answered, the reply says why.
    Preflight(Probe),
    /// An array of Compute Engine `Zone` objects.
    Zones { project: String },
    /// A Compute Engine `Subnetwork`.
    Subnetwork { project: String, region: String, name: String },
    /// A Resource Manager `Project`, which has `projectNumber`.
    Project { project: String },
    /// An array of all IAM `ServiceAccount` objects. Unlike a survey, it fails if it is refused.
    ServiceAccounts { project: String },
    /// A Terraform state in Cloud Storage. It holds secrets. A string says why it cannot be read.
    State { bucket: String, object: String },
}

impl Query {
    /// The IAM policy of a project or of anything below one, by its path.
    pub fn policy(path: &str) -> Self {
        match path.strip_prefix("projects/").filter(|project| !project.contains('/')) {
            Some(project) => Self::Policy { project: project.to_owned() },
            None => Self::PolicyOf(path.to_owned()),
        }
    }

    pub fn cluster(cluster: ClusterId) -> Self {
        Self::Resource(cluster.id())
    }

    pub fn clusters(project: &str) -> Self {
        Self::Survey(Survey { kind: Kind::Cluster, project: project.to_owned() })
    }

    /// What is asked first on the way to an answer: for a resource, its listing.
    pub fn listing(&self) -> Self {
        match self {
            Self::Resource(id) => Self::Survey(Survey::of(id)),
            other => other.clone(),
        }
    }
}

/// The answer to each query so far, as a reader takes it. Resources are shared with whoever
/// observed them, since a fleet's take long to copy.
#[derive(Clone, Debug, Default)]
pub struct Answers(BTreeMap<Query, Arc<Json>>);

impl Answers {
    /// `null` means that the thing does not exist.
    pub fn get(&self, query: &Query) -> Option<&Json> {
        self.0.get(query).map(Arc::as_ref)
    }

    /// The live pools of a cluster, by name. There are none until the cluster's query is answered.
    pub fn pools_of(&self, cluster: &ClusterId) -> Vec<&Json> {
        let from = self.0.range(Query::Resource(cluster.pool(""))..);
        let inside = |query: &Query| matches!(query, Query::Resource(id) if id.is_pool_of(cluster));
        from.take_while(|(query, _)| inside(query)).map(|(_, pool)| pool.as_ref()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, newer: Self) {
        self.0.extend(newer.0);
    }
}

impl<T: Into<Arc<Json>>> FromIterator<(Query, T)> for Answers {
    fn from_iter<I: IntoIterator<Item = (Query, T)>>(answers: I) -> Self {
        Self(answers.into_iter().map(|(query, answer)| (query, answer.into())).collect())
    }
}

/// A Kubernetes control plane.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Plane {
    Gke(ClusterId),
    /// A self-managed one whose keys gkeel keeps.
    Own(PlaneId),
    /// The self-managed one that a project's worker pools have joined.
    Workers {
        project: String,
    },
}

impl fmt::Display for Plane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gke(cluster) => write!(f, "the control plane of {}", cluster.name),
            Self::Own(plane) => write!(f, "the control plane of {}", plane.name),
            Self::Workers { project } => write!(f, "the control plane of {project}'s workers"),
        }
    }
}

/// All resources of one kind in one project.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Survey {
    pub kind: Kind,
    pub project: String,
}

impl Survey {
    /// The listing that would hold `id`. Pools are listed with their clusters.
    pub fn of(id: &Id) -> Self {
        Self { kind: id.kind.listed_with(), project: id.project.clone() }
    }
}
