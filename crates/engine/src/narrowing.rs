//! Choosing a part of what is declared, by name or by label, with what that part needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use gkeel_diag::closest;
use gkeel_gke::PoolView;
use gkeel_live::{Observed, Query};
use gkeel_plan::{Goal, RunScope, needs_of};
use gkeel_spec::grant::Grant;
use gkeel_spec::{ClusterId, Id, Kind, Resource, Spec, region_of};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::Failure;

const LABELS: &str = "resourceLabels";

/// One of a cluster's labels, written `KEY=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    key: String,
    value: String,
}

impl FromStr for Label {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_plain = |part: &str| !part.contains(['=', ',', '!']);
        match text.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            Some((key, value)) if !key.is_empty() && is_plain(key) && is_plain(value) => {
                Ok(Self { key: key.to_owned(), value: value.to_owned() })
            }
            _ => Err("expected one KEY=VALUE, such as env=dev"),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

/// What is chosen fits one of `only`, and its cluster has every label of `selector`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Narrowing {
    /// Names, globs or paths of clusters, pools and worker pools.
    pub only: Vec<String>,
    pub selector: Vec<Label>,
}

/// All that some configurations declare, and what is known to be live.
#[derive(Default)]
pub(crate) struct Inventory<'a> {
    declared: BTreeMap<Id, &'a Resource>,
    /// Each with the observations that cover it. Its own declaration may be in none of them.
    pub clusters: BTreeMap<ClusterId, &'a Observed>,
}

/// Something that `--only` can name.
struct Subject {
    id: Id,
    names: Vec<String>,
}

impl Narrowing {
    pub fn is_empty(&self) -> bool {
        self.only.is_empty() && self.selector.is_empty()
    }

    /// The clusters that must be seen before the choice can be made. No other is read for it, since
    /// whoever narrows a run may have no right to the rest.
    pub(crate) fn needs(&self, spec: &Spec, goal: Goal) -> BTreeSet<Query> {
        if self.is_empty() {
            return BTreeSet::new();
        }
        let holders = self.only.iter().filter_map(|pattern| pattern.rsplit_once('/'));
        let holders: Vec<_> =
            holders.filter_map(|(it, _)| matcher(it.trim_end_matches("/nodePools")).ok()).collect();
        let observed = Observed::default();
        let inventory = Inventory::new([(spec, &observed)]);
        let must_be_seen = |cluster: &ClusterId| {
            let must_agree = |label| goal == Goal::Destroy && inventory.has_label(cluster, label);
            (self.selector.iter())
                .any(|label| inventory.label(cluster, &label.key).is_none() || must_agree(label))
                || holders
                    .iter()
                    .any(|it| it.is_match(&cluster.name) || it.is_match(cluster.to_string()))
        };
        let is_known = |cluster: &ClusterId| {
            inventory.declared.get(&cluster.id()).is_none_or(|it| it.unknown_identity().is_none())
        };
        let clusters = inventory.clusters.keys().filter(|it| is_known(it) && must_be_seen(it));
        clusters.cloned().map(Query::cluster).collect()
    }

    /// None if nothing is left out. What a part needs is made with it, but is not destroyed with it.
    pub(crate) fn scope(
        &self,
        inventory: &Inventory<'_>,
        goal: Goal,
    ) -> Result<Option<Arc<RunScope>>, Failure> {
        if self.is_empty() {
            return Ok(None);
        }
        let chosen = self.choose(inventory, goal)?;
        Ok(Some(Arc::new(match goal {
            Goal::Converge => inventory.with_needs(chosen),
            Goal::Destroy => {
                self.require_live_labels(inventory, &chosen)?;
                chosen
            }
        })))
    }

    /// A label that was copied into a file must not have a production cluster destroyed as `env=dev`.
    fn require_live_labels(
        &self,
        inventory: &Inventory<'_>,
        chosen: &RunScope,
    ) -> Result<(), Failure> {
        for cluster in inventory.clusters.keys().filter(|it| chosen.reaches(it)) {
            for label @ Label { key, value } in &self.selector {
                if let Some(live) = inventory.live_label(cluster, key).filter(|it| it != value) {
                    let problem = format!(
                        "--selector {label}: {} has that label in its file, but {key}={live} at Google",
                        cluster.name
                    );
                    return Err(Failure::new(problem).hint("if it is meant, name it with --only"));
                }
            }
        }
        Ok(())
    }

    pub(crate) fn choose(
        &self,
        inventory: &Inventory<'_>,
        goal: Goal,
    ) -> Result<RunScope, Failure> {
        let mut subjects = inventory.subjects();
        if goal == Goal::Destroy {
            // It would find nothing to do for a pool that is only live, and call that a success.
            subjects.retain(|it| {
                it.id.kind == Kind::Cluster || inventory.declared.contains_key(&it.id)
            });
        }
        let mut chosen = Vec::new();
        for pattern in &self.only {
            chosen.extend(named_by(pattern, &subjects)?);
        }
        if self.only.is_empty() {
            chosen.extend(subjects.iter().map(|it| &it.id).filter(|id| id.kind == Kind::Cluster));
        }
        chosen.retain(|id| {
            let has = |label| id.cluster_id().is_some_and(|it| inventory.has_label(&it, label));
            self.selector.iter().all(has)
        });
        if chosen.is_empty() {
            let labels: Vec<_> = self.selector.iter().map(Label::to_string).collect();
            let among = if self.only.is_empty() { "" } else { " that --only names" };
            let problem = format!("no cluster{among} is labelled {}", labels.join(" and "));
            return Err(
                Failure::new(problem).hint("--selector goes by a cluster's `resourceLabels`")
            );
        }
        let mut scope = RunScope::default();
        for id in chosen {
            match id.kind {
                Kind::Cluster => scope.clusters.extend(id.cluster_id()),
                Kind::NodePool => scope.resources.extend([id.clone()]),
                _ => scope.resources.extend(inventory.parts_of(id)),
            }
        }
        Ok(scope)
    }
}

fn is_agent(member: &str) -> bool {
    member.starts_with("serviceAccount:service-") || member.contains("@cloudservices.")
}

fn matcher(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher())
}

fn named_by<'a>(pattern: &str, subjects: &'a [Subject]) -> Result<Vec<&'a Id>, Failure> {
    let flag = format!("--only {pattern}");
    let glob = matcher(pattern).map_err(|error| Failure::caused_by(&flag, &error))?;
    let fitting = subjects.iter().filter(|it| it.names.iter().any(|name| glob.is_match(name)));
    let fitting: Vec<_> = fitting.map(|subject| &subject.id).collect();
    if fitting.is_empty() {
        let names = subjects.iter().flat_map(|it| &it.names).map(String::as_str);
        let hint = match closest(pattern, names) {
            Some(name) => format!("did you mean {name}?"),
            None => "name a cluster, CLUSTER/POOL or a worker pool, by name, glob or path".into(),
        };
        return Err(Failure::new(format!("{flag} matches nothing")).hint(hint));
    }
    if globset::escape(pattern) == pattern {
        require_one(&flag, &fitting)?;
    }
    Ok(fitting)
}

/// Refuses a name on the command line that fits several things.
pub(crate) fn require_one(flag: &str, fitting: &[&Id]) -> Result<(), Failure> {
    if fitting.len() < 2 {
        return Ok(());
    }
    let paths: Vec<_> = fitting.iter().map(ToString::to_string).collect();
    Err(Failure::new(format!("{flag} fits {} resources", paths.len()))
        .hint(format!("name one by its path: {}", paths.join(" or "))))
}

impl<'a> Inventory<'a> {
    pub fn new(configurations: impl IntoIterator<Item = (&'a Spec, &'a Observed)>) -> Self {
        let mut inventory = Self::default();
        for (spec, observed) in configurations {
            for resource in &spec.resources {
                let id = resource.shown_id();
                inventory.clusters.extend(id.cluster_id().map(|cluster| (cluster, observed)));
                inventory.declared.insert(id, resource);
            }
        }
        inventory
    }

    /// As the configuration has it, or else as it is live.
    fn label(&self, cluster: &ClusterId, key: &str) -> Option<&'a str> {
        let id = cluster.id();
        let declared = || self.declared.get(&id).copied()?.body.get(LABELS)?.get(key)?.as_str();
        declared().or_else(|| self.live_label(cluster, key))
    }

    fn live_label(&self, cluster: &ClusterId, key: &str) -> Option<&'a str> {
        self.clusters.get(cluster).copied()?.get(&cluster.id())?[LABELS][key].as_str()
    }

    pub fn has_label(&self, cluster: &ClusterId, label: &Label) -> bool {
        self.label(cluster, &label.key) == Some(&label.value)
    }

    /// A live pool counts although it is not declared, since it may have been dropped.
    fn subjects(&self) -> Vec<Subject> {
        let mut subjects = BTreeMap::<_, Vec<_>>::new();
        let mut add = |id: Id, known_as: &Id| {
            subjects.entry(id).or_default().extend([known_as.short_name(), known_as.to_string()]);
        };
        for (cluster, observed) in &self.clusters {
            add(cluster.id(), &cluster.id());
            for (live, pool) in observed.pools_of(cluster) {
                add(cluster.pool(PoolView(pool).declared_name()), live);
            }
        }
        let kinds = [Kind::NodePool, Kind::WorkerPool, Kind::ControlPlane];
        let named =
            self.declared.iter().filter(|(id, it)| kinds.contains(&id.kind) && !it.is_part());
        named.for_each(|(id, _)| add(id.clone(), id));
        subjects.into_iter().map(|(id, names)| Subject { id, names }).collect()
    }

    /// What a worker pool is made of, or a control plane with the pools that join it.
    fn parts_of(&self, pool: &Id) -> Vec<Id> {
        let parts = self.declared.iter().filter(|(id, resource)| {
            if pool.kind == Kind::ControlPlane {
                return resource
                    .plane()
                    .is_some_and(|it| it.name == pool.name && it.project == pool.project);
            }
            resource.worker_pool.as_deref() == Some(&pool.name)
                && id.project == pool.project
                && (id.location.is_empty() || id.location == pool.location)
        });
        parts.map(|(id, _)| id.clone()).collect()
    }

    /// Adds what the chosen resources cannot work without.
    pub fn with_needs(&self, mut scope: RunScope) -> RunScope {
        let mut completing = BTreeMap::<_, Vec<_>>::new();
        let (mut services, mut for_agents) = (Vec::new(), Vec::new());
        let mut pending: Vec<_> =
            self.declared.iter().filter(|(_, resource)| scope.includes(resource)).collect();
        let regions: BTreeSet<_> = pending.iter().map(|(id, _)| region_of(&id.location)).collect();
        for (id, resource) in &self.declared {
            // An account is of no use without its roles, nor a network without its way out.
            let completes = matches!(id.kind, Kind::IamMember | Kind::Grant)
                || (matches!(id.kind, Kind::Router | Kind::Nat) && regions.contains(&*id.location));
            let needs = completes.then(|| needs_of(resource)).into_iter().flatten();
            for need in needs.filter(|need| need.kind != Kind::Role) {
                completing.entry(need).or_default().push(id.clone());
            }
            services.extend((id.kind == Kind::Service).then_some(id));
            let grant = Grant::of(resource).filter(|it| it.members.iter().any(|it| is_agent(it)));
            for_agents.extend(grant.map(|grant| (id, grant.resource)));
        }
        while let Some((id, resource)) = pending.pop() {
            let mut needs = needs_of(resource);
            needs.extend(completing.remove(id).unwrap_or_default());
            needs.extend(services.extract_if(.., |it| it.project == id.project).cloned());
            // Google's own agents need rights on what it names, such as a key or a host project.
            if !for_agents.is_empty() {
                let body = resource.body.to_json().to_string();
                let is_named = |path: &str| {
                    ['/', '"'].iter().any(|end| body.contains(&format!("{path}{end}")))
                };
                needs.extend(for_agents.extract_if(.., |it| is_named(it.1)).map(|it| it.0.clone()));
            }
            for need in needs.into_iter().filter(|need| !self.is_live_cluster(need)) {
                let declared = self.declared.get_key_value(&need);
                pending.extend(declared.filter(|_| scope.resources.insert(need)));
            }
        }
        scope
    }

    /// A pool needs its cluster to exist, and no more.
    fn is_live_cluster(&self, id: &Id) -> bool {
        let observed = id.cluster_id().and_then(|cluster| self.clusters.get(&cluster));
        id.kind == Kind::Cluster && observed.is_some_and(|observed| observed.get(id).is_some())
    }
}
