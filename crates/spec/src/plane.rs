//! A self-managed control plane: its identity, and what ties a resource to it.

use std::fmt;
use std::sync::Arc;

use crate::{Id, Kind};

/// Its network and its secret are global, so a name means one control plane in a whole project.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlaneId {
    pub project: String,
    pub name: String,
}

/// What can be asked about a control plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PlaneFact {
    /// The summary of its keys, or null if there are none yet.
    Keys,
    /// What its API server says of its machines, or why it does not answer.
    Health,
}

impl PlaneId {
    pub fn new(project: &str, name: &str) -> Self {
        Self { project: project.to_owned(), name: name.to_owned() }
    }

    /// The secret that holds its keys.
    pub fn secret(&self) -> Id {
        Id::new(Kind::Secret, &self.project, "", &Self::secret_name(&self.name))
    }

    pub fn secret_name(plane: &str) -> String {
        format!("{plane}-keys")
    }

    pub fn controller_name(plane: &str, index: usize) -> String {
        format!("{plane}-controller-{index}")
    }

    /// Whether a machine has the name of one of its controllers.
    pub fn has_controller(&self, machine: &Id) -> bool {
        let index = machine.name.rsplit('-').next().and_then(|index| index.parse().ok());
        machine.project == self.project
            && index.is_some_and(|index| machine.name == Self::controller_name(&self.name, index))
    }
}

/// Of a control plane's parts, and of those of the worker pools that join it.
#[derive(Clone, Default)]
pub struct PlaneTie {
    /// The control plane's name.
    pub name: Arc<str>,
    /// Of its secret: the keys of a cluster that another tool made, which are to be stored there.
    pub existing_keys: Option<Arc<str>>,
    /// Of a DNS record: the address or the machine that it names.
    pub points_at: Option<Id>,
}

impl PlaneTie {
    pub fn to(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// Leaves the keys out.
impl fmt::Debug for PlaneTie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PlaneTie").field("name", &self.name).finish_non_exhaustive()
    }
}
