//! What has been found out so far, as the answers to queries.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gkeel_gke::PoolView;
use gkeel_spec::{Answers, ClusterId, Id, Kind, Plane, Query, Survey};
use serde_json::Value as Json;

use crate::{Node, Workloads};

#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Each as its API returned it, except that pools stand apart from their clusters.
    pub resources: BTreeMap<Id, Arc<Json>>,
    /// Resources that were asked for by name and do not exist.
    pub absent: BTreeSet<Id>,
    /// What Google still answers for although it counts as absent, such as a deleted role.
    pub gone: BTreeMap<Id, Json>,
    /// The listings that were tried, with the reason where one is incomplete.
    pub surveys: BTreeMap<Survey, Result<(), String>>,
    pub policies: BTreeMap<String, Json>,
    /// By project and location.
    pub server_configs: BTreeMap<(String, String), Json>,
    /// What runs under each control plane, or why that could not be read.
    pub workloads: BTreeMap<Plane, Result<Workloads, String>>,
    /// The same, where only the nodes were asked for.
    pub nodes: BTreeMap<Plane, Result<Vec<Node>, String>>,
    pub has_backups: BTreeMap<Id, bool>,
    /// The replies to the remaining queries.
    pub replies: BTreeMap<Query, Json>,
}

impl Observed {
    /// For a look at a few resources of a project: each is read by name, and nothing is listed.
    pub fn without_listings(project: &str) -> Self {
        let skipped = |kind: &Kind| {
            (Survey { kind: *kind, project: project.to_owned() }, Err("not asked for".to_owned()))
        };
        Self { surveys: Kind::ALL.iter().map(skipped).collect(), ..Self::default() }
    }

    /// Records a resource. A cluster's pools become resources of their own.
    pub fn insert(&mut self, id: Id, mut body: Json) {
        if id.kind.is_gone(&body) {
            self.resources.remove(&id);
            self.absent.insert(id.clone());
            self.gone.insert(id, body);
            return;
        }
        if let (Kind::Cluster, Some(cluster)) = (id.kind, id.cluster_id())
            && let Some(Json::Array(pools)) =
                body.as_object_mut().and_then(|b| b.remove("nodePools"))
        {
            for pool in pools {
                self.resources.insert(cluster.pool(PoolView(&pool).name()), pool.into());
            }
        }
        self.resources.insert(id, body.into());
    }

    /// Adds what was found out about other things.
    pub fn merge(&mut self, other: Self) {
        let Self {
            mut resources,
            absent,
            gone,
            surveys,
            policies,
            server_configs,
            workloads,
            nodes,
            has_backups,
            replies,
        } = other;
        self.resources.append(&mut resources);
        self.absent.extend(absent);
        self.gone.extend(gone);
        self.surveys.extend(surveys);
        self.policies.extend(policies);
        self.server_configs.extend(server_configs);
        self.workloads.extend(workloads);
        self.nodes.extend(nodes);
        self.has_backups.extend(has_backups);
        self.replies.extend(replies);
    }

    pub fn get(&self, id: &Id) -> Option<&Json> {
        match id.entry() {
            Some(entry) => entry.find_in(self.resources.get(&entry.parent)?),
            None => self.resources.get(id).map(Arc::as_ref),
        }
    }

    /// The id that a configuration would give a live resource. A successor has another live name.
    pub fn declared_id(&self, id: &Id) -> Id {
        match self.get(id).filter(|_| id.kind == Kind::NodePool) {
            Some(pool) => Id { name: PoolView(pool).declared_name().to_owned(), ..id.clone() },
            None => id.clone(),
        }
    }

    /// Whether there is nothing more to find out about `query`.
    pub fn covers(&self, query: &Query) -> bool {
        match query {
            Query::Resource(id) => {
                // A pool names this group, so a listing that lacks it may only be behind.
                let is_a_pools =
                    id.kind == Kind::InstanceGroupManager && gkeel_spec::is_zone(&id.location);
                self.resources.contains_key(id)
                    || self.absent.contains(id)
                    || (!is_a_pools && self.is_complete(&Survey::of(id)))
            }
            Query::Survey(survey) => self.surveys.contains_key(survey),
            Query::Policy { project } => self.policies.contains_key(project),
            Query::ServerConfig { project, location } => {
                self.server_configs.contains_key(&(project.clone(), location.clone()))
            }
            Query::ServerConfigIfReadable { project, location } => {
                self.server_configs.contains_key(&(project.clone(), location.clone()))
                    || self.replies.contains_key(query)
            }
            Query::Workloads(plane) => self.workloads.contains_key(plane),
            Query::Nodes(plane) => self.nodes.contains_key(plane),
            Query::Backups(plan) => self.has_backups.contains_key(plan),
            Query::Zones { .. }
            | Query::Preflight(_)
            | Query::Plane(..)
            | Query::PolicyOf(_)
            | Query::ServiceProjects { .. }
            | Query::Subnetwork { .. }
            | Query::Project { .. }
            | Query::State { .. }
            | Query::ServiceAccounts { .. } => self.replies.contains_key(query),
        }
    }

    /// The answer as a reader takes it, once the query is covered. A cluster is without its pools.
    pub fn answer(&self, query: &Query) -> Arc<Json> {
        let reply = match query {
            Query::Resource(id) => match self.resources.get(id) {
                Some(shared) => return Arc::clone(shared),
                None => self.get(id),
            },
            Query::Survey(survey) => {
                let live = self.of_kind(survey.kind).filter(|(id, _)| id.project == survey.project);
                let paths: Vec<_> = live.map(|(id, _)| id.to_string()).collect();
                let complete = self.is_complete(survey);
                return serde_json::json!({"paths": paths, "complete": complete}).into();
            }
            Query::Policy { project } => self.policies.get(project),
            Query::ServerConfig { project, location } => {
                self.server_configs.get(&(project.clone(), location.clone()))
            }
            other => self.replies.get(other),
        };
        reply.cloned().unwrap_or_default().into()
    }

    /// A cluster that is asked for brings its pools along.
    pub fn answers(&self, queries: &BTreeSet<Query>) -> Answers {
        let clusters = queries.iter().filter_map(|query| match query {
            Query::Resource(id) if id.kind == Kind::Cluster => id.cluster_id(),
            _ => None,
        });
        let pools = clusters.flat_map(|cluster| self.pools_of(&cluster));
        let all = queries.iter().cloned().chain(pools.map(|(id, _)| Query::Resource(id.clone())));
        all.map(|query| (query.clone(), self.answer(&query))).collect()
    }

    pub fn is_complete(&self, survey: &Survey) -> bool {
        self.surveys.get(survey).is_some_and(Result::is_ok)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (&Id, &Json)> {
        let from = self.resources.range(Id::new(kind, "", "", "")..);
        from.take_while(move |(id, _)| id.kind == kind).map(|(id, live)| (id, live.as_ref()))
    }

    /// As [`Self::of_kind`], also for a kind that is stored in another's list.
    pub fn all_of(&self, kind: Kind) -> Vec<(Id, &Json)> {
        let parent = kind.listed_with();
        let Some((_, list)) = parent.entries().find(|(entry, _)| *entry == kind) else {
            return self.of_kind(kind).map(|(id, live)| (id.clone(), live)).collect();
        };
        let entries = self.of_kind(parent).flat_map(|(holder, live)| {
            live[list].as_array().into_iter().flatten().filter_map(move |entry| {
                let name = format!("{}/{}", holder.name, entry["name"].as_str()?);
                Some((Id { kind, name, ..holder.clone() }, entry))
            })
        });
        entries.collect()
    }

    /// The IAM policy of what lies at `path`, if that has been read and exists.
    pub fn policy(&self, path: &str) -> Option<&Json> {
        match Query::policy(path) {
            Query::Policy { project } => self.policies.get(&project),
            other => self.replies.get(&other).filter(|policy| !policy.is_null()),
        }
    }

    pub fn pools_of(&self, cluster: &ClusterId) -> Vec<(&Id, &Json)> {
        let from = self.resources.range(cluster.pool("")..);
        let pools = from.take_while(|(id, _)| id.is_pool_of(cluster));
        pools.map(|(id, pool)| (id, pool.as_ref())).collect()
    }

    /// The number of nodes in each of a pool's instance groups, once all have been looked at.
    pub fn sizes(&self, pool: &Json) -> Option<Vec<i64>> {
        let size = |group: Id| match self.get(&group) {
            Some(live) => live["targetSize"].as_i64(),
            None => self.covers(&Query::Resource(group)).then_some(0),
        };
        groups_of(pool).map(size).collect()
    }

    /// The sum of [`Self::sizes`].
    pub fn node_count(&self, pool: &Json) -> Option<i64> {
        self.sizes(pool).map(|sizes| sizes.iter().sum())
    }
}

/// The zonal instance groups behind a GKE pool.
pub fn groups_of(pool: &Json) -> impl Iterator<Item = Id> {
    let id =
        |[project, zone, name]: [&str; 3]| Id::new(Kind::InstanceGroupManager, project, zone, name);
    PoolView(pool).groups().map(id)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cluster(name: &str) -> ClusterId {
        ClusterId { project: "p".into(), location: "us-east1".into(), name: name.into() }
    }

    #[test]
    fn pools_are_found_by_their_own_cluster_only() {
        let mut observed = Observed::default();
        observed.insert(cluster("a").id(), json!({"nodePools": [{"name": "x"}, {"name": "y"}]}));
        observed.insert(cluster("a-b").id(), json!({"nodePools": [{"name": "z"}]}));
        let pools = observed.pools_of(&cluster("a"));
        assert_eq!(pools.iter().map(|(id, _)| &id.name).collect::<Vec<_>>(), ["x", "y"]);
        assert_eq!(observed.of_kind(Kind::Cluster).count(), 2);

        let answers = observed.answers(&["a", "b"].map(|it| Query::cluster(cluster(it))).into());
        assert_eq!(answers.pools_of(&cluster("a")), [&json!({"name": "x"}), &json!({"name": "y"})]);
        assert_eq!(answers.get(&Query::cluster(cluster("b"))), Some(&Json::Null));
        assert!(["a-b", "b"].iter().all(|it| answers.pools_of(&cluster(it)).is_empty()));
    }

    #[test]
    fn an_incomplete_listing_proves_no_absence() {
        let id = cluster("a").id();
        let mut observed = Observed::default();
        observed.surveys.insert(Survey::of(&id), Err("a zone did not answer".into()));
        assert!(!observed.covers(&Query::Resource(id.clone())));
        observed.surveys.insert(Survey::of(&id), Ok(()));
        assert!(observed.covers(&Query::Resource(id)));
    }
}
