//! What every reader of a block shares: the cloud's answers in, questions and findings out.

use std::collections::{BTreeSet, HashSet};

use gkeel_diag::Diagnostic;
use gkeel_gke::PoolView;
use gkeel_spec::{Answers, ClusterId, Gap, Query};
use serde_json::Value as Json;

#[derive(Debug)]
pub struct ReaderState<'a> {
    answers: &'a Answers,
    /// What was asked and has no answer yet.
    pub queries: BTreeSet<Query>,
    pub diagnostics: Vec<Diagnostic>,
    /// What a block may declare besides the resources that were read from it.
    pub gaps: Vec<Gap>,
    /// The names that were invented because the cloud has not been asked.
    pub made_up: BTreeSet<String>,
    /// The `name_prefix` of each pool with no `name`, in the order in which they were read.
    pub pool_prefixes: Vec<String>,
}

impl<'a> ReaderState<'a> {
    pub fn new(answers: &'a Answers) -> Self {
        let (queries, diagnostics, gaps, made_up, pool_prefixes) = Default::default();
        Self { answers, queries, diagnostics, gaps, made_up, pool_prefixes }
    }

    /// The answer if there is one, which is `null` for a thing that does not exist.
    pub fn ask(&mut self, query: Query) -> Option<&'a Json> {
        let answer = self.answers.get(&query);
        if answer.is_none() {
            self.queries.insert(query);
        }
        answer
    }

    /// None until the cluster has been looked up. One that does not exist has no pools.
    pub fn pools_of(&mut self, cluster: &ClusterId) -> Option<Vec<PoolView<'a>>> {
        self.ask(Query::cluster(cluster.clone()))?;
        Some(self.known_pools(cluster))
    }

    /// A cluster and its pools. None until it has been looked up, and if it does not exist.
    pub fn existing_cluster(&mut self, id: &ClusterId) -> Option<(&'a Json, Vec<PoolView<'a>>)> {
        let live = self.ask(Query::cluster(id.clone())).filter(|live| !live.is_null())?;
        Some((live, self.known_pools(id)))
    }

    fn known_pools(&self, cluster: &ClusterId) -> Vec<PoolView<'a>> {
        self.answers.pools_of(cluster).into_iter().map(PoolView).collect()
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Adds what another reader has asked and found.
    pub fn append(&mut self, other: Self) {
        let Self { answers: _, queries, diagnostics, gaps, made_up, pool_prefixes } = other;
        self.queries.extend(queries);
        self.diagnostics.extend(diagnostics);
        self.gaps.extend(gaps);
        self.made_up.extend(made_up);
        self.pool_prefixes.extend(pool_prefixes);
    }

    /// Keeps one of each finding after the first `kept`. An input may reach several blocks.
    pub fn drop_repeats_after(&mut self, kept: usize) {
        let mut seen = HashSet::new();
        let recent = self.diagnostics.split_off(kept.min(self.diagnostics.len()));
        self.diagnostics.extend(recent.into_iter().filter(|found| seen.insert(found.clone())));
    }
}

/// The answers about a cluster that Google describes as `live`, with its pools inside.
#[cfg(test)]
pub fn live_cluster(path: &str, live: Json) -> Answers {
    let (id, mut observed) = (ClusterId::parse(path).unwrap(), gkeel_live::Observed::default());
    observed.insert(id.id(), live);
    observed.answers(&[Query::cluster(id)].into())
}
