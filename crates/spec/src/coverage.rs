//! What the absence of a resource from a configuration is allowed to mean.
//!
//! A live resource that is not declared may have been dropped on purpose. It may just as well be
//! declared in something that was not read. Only a reader can tell which, so it says so here.

use serde::{Deserialize, Serialize};

use crate::{ClusterId, Id, Kind, Node, Origin, Resource};

/// Whether what was read is everything that the user declares.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Coverage {
    /// No reader has vouched for it, so nothing is deleted for being absent.
    #[default]
    Unchecked,
    /// A reader has accounted for every file and block. All is declared here, but for the gaps.
    WholeExcept(Vec<Gap>),
}

/// Resources that may be declared although the reader did not see them, or that are to be forgotten.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub resources: Pattern,
    /// Completes "it is left over, as …": `module.storage was not read`.
    pub reason: String,
}

/// A `prevent_destroy` on a block whose instances come and go with `count` or `for_each`. It also
/// holds for the instances that the block no longer has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub resources: Pattern,
    #[serde(skip)]
    pub origin: Origin,
}

/// A set of resources. A part that is not given fits anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    pub kind: Option<Kind>,
    /// The cluster that they are inside. It rules out nothing that is inside no cluster.
    pub cluster: Option<ClusterId>,
    /// For a pool, its name in the configuration.
    pub name: Option<String>,
}

impl Pattern {
    pub fn of_kind(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    /// Whatever `resource` may turn out to be. A part that is unknown or secret is left open.
    pub fn of(resource: &Resource) -> Self {
        let is_plain = |part: &Node| !part.is_unknown() && !part.origin.secret;
        let cluster = resource.cluster.as_ref();
        let cluster =
            cluster.filter(|it| [&it.project, &it.location, &it.name].into_iter().all(is_plain));
        let is_named = resource.grant().chain([&resource.name]).all(is_plain);
        let Id { kind, cluster: parent, name, .. } = resource.shown_id();
        Self { kind: Some(kind), cluster: cluster.and(parent), name: is_named.then_some(name) }
    }

    pub fn matches(&self, id: &Id) -> bool {
        self.kind.is_none_or(|kind| kind == id.kind)
            && self.cluster.iter().zip(&id.cluster).all(|(wanted, own)| wanted == own)
            && self.name.as_ref().is_none_or(|name| *name == id.name)
    }
}

impl Gap {
    /// One that fits every resource.
    pub fn total(reason: String) -> Self {
        Self { resources: Pattern::default(), reason }
    }
}

impl Coverage {
    /// A reader that has vouched for nothing leaves one gap, which fits everything.
    pub fn into_gaps(self, reason: impl FnOnce() -> String) -> Vec<Gap> {
        match self {
            Self::Unchecked => vec![Gap::total(reason())],
            Self::WholeExcept(gaps) => gaps,
        }
    }

    /// Why the absence of `id` says nothing of what the user wants. None if it is surely not wanted.
    pub fn doubt(&self, id: &Id) -> Option<&str> {
        match self {
            Self::Unchecked => Some("the configuration is not known to be whole"),
            Self::WholeExcept(gaps) => {
                gaps.iter().find(|gap| gap.resources.matches(id)).map(|gap| gap.reason.as_str())
            }
        }
    }
}
