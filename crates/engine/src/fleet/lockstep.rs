//! Looking up and planning many configurations at once. In each round, all that any of them lacks is
//! asked for together, so a listing is made once however many need it.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join_all;
use gkeel_cloud::{Cloud, SecretsPending};
use gkeel_live::{Observed, Query};
use gkeel_plan::{Goal, Plan, Settings};
use gkeel_spec::{Answers, Spec};

use super::Root;
use crate::narrowing::Inventory;
use crate::{Failure, Findings, Planned, Target, ValidReading, threads};

/// Each round covers its needs for good, so a plan takes a few. This bound guards against a bug.
const ROUNDS: usize = 100;

#[derive(Default)]
pub(crate) struct Lockstep<'a> {
    pub views: Vec<View<'a>>,
    pub entries: Vec<Entry<'a>>,
}

/// What one identity has seen. Another may not be allowed to see the same.
pub(crate) struct View<'a> {
    target: &'a Target,
    pub cloud: Cloud,
    pub observed: Observed,
}

pub(crate) struct Entry<'a> {
    pub root: &'a Root,
    pub view: usize,
    pub read: Arc<ValidReading>,
    answers: Arc<Answers>,
    /// Once there is one, it takes no further part.
    pub failure: Option<Failure>,
}

/// What each of some entries lacks, by its index.
type Needs = Vec<(usize, BTreeSet<Query>)>;

impl<'a> Lockstep<'a> {
    pub fn new(roots: impl IntoIterator<Item = &'a Root>) -> Self {
        let mut all = Self::default();
        for root in roots {
            let view = all.view_of(&root.target, &root.job.cloud);
            let read = root.job.configuration.offline();
            all.entries.push(Entry { root, view, read, answers: Arc::default(), failure: None });
        }
        all
    }

    /// The index of the target's view, which is added if it is new.
    pub fn view_of(&mut self, target: &'a Target, cloud: &Cloud) -> usize {
        self.views.iter().position(|view| view.target == target).unwrap_or_else(|| {
            self.views.push(View { target, cloud: cloud.clone(), observed: Observed::default() });
            self.views.len() - 1
        })
    }

    /// The same, with reads that outlast an outage.
    pub fn patient(mut self) -> Self {
        self.views.iter_mut().for_each(|view| view.cloud = view.cloud.patient());
        self
    }

    /// The entries that have not failed, each with its index.
    pub fn sound(&self) -> impl Iterator<Item = (usize, &Entry<'a>)> {
        self.entries.iter().enumerate().filter(|(_, entry)| entry.failure.is_none())
    }

    pub fn inventory(&self) -> Inventory<'_> {
        Inventory::new(self.sound().map(|(_, it)| (&it.read.spec, &self.views[it.view].observed)))
    }

    fn needs(&self, of: impl Fn(&Entry<'_>) -> BTreeSet<Query>) -> Needs {
        let needs = self.sound().map(|(index, entry)| (index, of(entry)));
        needs.filter(|(_, needs)| !needs.is_empty()).collect()
    }

    pub async fn observe_for(&mut self, needs: impl Fn(&Spec) -> BTreeSet<Query>) {
        self.observe(&self.needs(|entry| needs(&entry.read.spec)), &Needs::new()).await;
    }

    /// What cannot be read fails only the entries that need it, and none for what is only fetched `ahead`.
    async fn observe(&mut self, needs: &Needs, ahead: &Needs) {
        let mut unions = vec![BTreeSet::new(); self.views.len()];
        for (index, own) in needs.iter().chain(ahead) {
            unions[self.entries[*index].view].extend(own.iter().cloned());
        }
        let looks = (self.views.iter_mut().zip(&unions))
            .map(|(view, needs)| view.cloud.observe_each(&mut view.observed, needs));
        let failed = join_all(looks).await;
        for (index, own) in needs {
            let entry = &mut self.entries[*index];
            if let Some(error) = own.iter().find_map(|need| failed[entry.view].get(need)) {
                entry.failure.get_or_insert_with(|| error.clone().into());
            }
        }
    }

    /// Reads each configuration again until all its look-ups are answered. What it will need
    /// `later` is asked for in the same round trips.
    pub async fn look_up(&mut self, later: impl Fn(&Spec) -> BTreeSet<Query>) {
        let pending =
            self.entries.iter().any(|it| it.read.has_secrets()).then(SecretsPending::begin);
        // Each round answers a new query, and a configuration has only so many.
        loop {
            let open = self.needs(|entry| entry.read.open_queries(&entry.answers));
            if open.is_empty() {
                break;
            }
            self.observe(&open, &self.needs(|it| later(&it.read.spec))).await;
            let mut readers = Vec::new();
            for (index, queries) in open {
                let entry = &mut self.entries[index];
                let answers = self.views[entry.view].observed.answers(&queries);
                Arc::make_mut(&mut entry.answers).add(answers);
                let reader = entry.root.job.configuration.reader(&entry.answers);
                readers.extend(reader.filter(|_| entry.failure.is_none()).map(|it| (index, it)));
            }
            for (index, read) in threads::map(&readers, |(index, reader)| (*index, reader())) {
                match read {
                    Ok(read) => self.entries[index].read = Arc::new(read),
                    Err(failure) => self.entries[index].failure = Some(failure),
                }
            }
        }
        pending.into_iter().for_each(SecretsPending::all_known);
    }

    /// One result for each entry. No rule is run.
    pub async fn plan(mut self, settings: &Settings) -> Vec<Result<Planned, Failure>> {
        let mut plans: Vec<Option<Plan>> = vec![None; self.entries.len()];
        for _ in 0..ROUNDS {
            let unfinished = self.sound().filter(|(index, _)| plans[*index].is_none());
            let inputs: Vec<_> = unfinished
                .map(|(index, it)| (index, &it.read.spec, &self.views[it.view].observed))
                .collect();
            let attempts = threads::map(&inputs, |(index, spec, observed)| {
                (*index, gkeel_plan::plan(spec, observed, Goal::Converge, settings))
            });
            let mut needs = Needs::new();
            for (index, plan) in attempts {
                match plan.needs.is_empty() {
                    true => plans[index] = Some(plan),
                    false => needs.push((index, plan.needs)),
                }
            }
            if needs.is_empty() {
                break;
            }
            self.observe(&needs, &Needs::new()).await;
        }
        let seen: Vec<_> = self.views.into_iter().map(|view| Arc::new(view.observed)).collect();
        let finish = |(entry, plan): (Entry<'_>, Option<Plan>)| match (entry.failure, plan) {
            (Some(failure), _) => Err(failure),
            (None, None) => Err(Failure::new("no plan comes about; this is a bug in gkeel")),
            (None, Some(plan)) => Ok(Planned {
                read: entry.read,
                observed: seen[entry.view].clone(),
                settings: settings.clone(),
                plan,
                warnings: Findings::default(),
            }),
        };
        self.entries.into_iter().zip(plans).map(finish).collect()
    }
}
