//! The bounds of one plan in a larger whole: the part of its configuration that it may change, and
//! what the other configurations of a fleet declare.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_spec::{ClusterId, Gap, Id, Kind, Pattern, Resource};

/// A part of what is declared. The rest is left as it is, and is not taken to be absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunScope {
    /// These, with all that is inside them or serves them alone, whether it is declared or not.
    pub clusters: BTreeSet<ClusterId>,
    /// Single resources, by their declared names.
    pub resources: BTreeSet<Id>,
}

impl RunScope {
    /// Whether it holds the cluster, or something inside it.
    pub fn reaches(&self, cluster: &ClusterId) -> bool {
        self.clusters.contains(cluster)
            || self.resources.iter().any(|id| id.cluster.as_ref() == Some(cluster))
    }

    pub fn includes(&self, resource: &Resource) -> bool {
        let id = resource.shown_id();
        let cluster = id.cluster_id().or_else(|| Some(resource.cluster.as_ref()?.shown_id()));
        self.resources.contains(&id) || cluster.is_some_and(|it| self.clusters.contains(&it))
    }
}

/// What the configurations of a fleet declare. It is empty for one that is planned alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Elsewhere {
    /// Each resource, with the path of the configuration that declares it.
    pub declared: BTreeMap<Id, String>,
    /// What they may declare besides.
    pub gaps: Vec<Gap>,
    /// What those that are passed over declare, and anything at all if one cannot be read. A pool
    /// that has left its cluster's list may have moved there.
    pub unplanned: Vec<Gap>,
    /// What they protect.
    pub guards: Vec<Pattern>,
    /// Who their grants let act as each account, in lower case.
    pub users: BTreeSet<(Id, String)>,
}

impl Elsewhere {
    /// Every reason why something that is not known to be declared may be so all the same.
    pub fn doubts(&self) -> impl Iterator<Item = &Gap> {
        self.unplanned.iter().chain(&self.gaps)
    }

    /// The APIs that they enable in a project.
    pub fn services(&self, project: &str) -> impl Iterator<Item = &Id> {
        let from = self.declared.range(Id::new(Kind::Service, project, "", "")..);
        from.map(|(id, _)| id)
            .take_while(move |id| id.kind == Kind::Service && id.project == project)
    }
}

/// What must exist before `resource` can: what it refers to, and what it is stored in.
pub fn needs_of(resource: &Resource) -> Vec<Id> {
    let (id, body) = (resource.shown_id(), resource.body.to_json());
    let mut needs = id.referred(&body);
    needs.extend(id.entry().map(|entry| entry.parent));
    needs.extend(id.cluster.as_ref().map(ClusterId::id));
    if id.kind == Kind::IamMember {
        needs.extend(id.named_anywhere(Kind::ServiceAccount, &body));
    }
    needs
}
