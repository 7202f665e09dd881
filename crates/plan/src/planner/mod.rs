//! The planner: each submodule plans one family of resources into a shared [`Builder`].

mod absence;
mod bounds;
mod builder;
mod cluster;
mod creation;
mod cutoff;
mod deletion;
mod dependency;
mod destroy;
mod entries;
mod futility;
mod grant;
mod ground;
mod health;
mod iam;
mod implied;
mod in_use;
mod kubelet;
mod left_behind;
mod lineage;
mod offered;
mod outlook;
mod ownership;
mod plane;
mod pool;
mod presumption;
mod recreation;
mod retirement;
mod simple;
mod successor;
mod template;
mod upgrade;
mod workers;

use std::collections::{BTreeMap, BTreeSet};

use gkeel_gke::PoolView;
use gkeel_kinds::{Planner, Removal, Storage, creation_order};
use gkeel_live::{Observed, Query, Survey};
use gkeel_spec::{ClusterId, Id, Kind, LeftOut, Resource, Sizing, Spec, Value};

use self::builder::Builder;
pub use self::in_use::goes_by_itself;
pub use self::presumption::{Unchanged, size_listings};
pub use self::successor::{autoscaler_stop, lasting_differences};
pub use self::workers::is_member;
use crate::diff::{idle_fields, undeclared};
use crate::{Plan, Reason, Settings, audit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Converge,
    Destroy,
}

/// A declared resource whose identity is known.
#[derive(Clone)]
struct Wanted<'a> {
    id: Id,
    resource: &'a Resource,
}

/// The Spec, sorted by what each resource belongs to.
#[derive(Default)]
struct Declared<'a> {
    all: Vec<Wanted<'a>>,
    ids: BTreeSet<Id>,
    clusters: Vec<DeclaredCluster<'a>>,
    /// By project and name.
    workers: BTreeMap<(String, &'a str), Vec<Wanted<'a>>>,
}

/// A cluster and its declared pools. The cluster itself may be declared elsewhere.
struct DeclaredCluster<'a> {
    id: ClusterId,
    cluster: Option<&'a Resource>,
    pools: Vec<Wanted<'a>>,
}

impl<'a> Declared<'a> {
    fn new(resources: impl IntoIterator<Item = &'a Resource>) -> Self {
        let mut declared = Self::default();
        let mut families = BTreeMap::new();
        for resource in resources.into_iter().filter(|r| is_sent(r)) {
            let Some(id) = resource.id() else { continue };
            let wanted = Wanted { id, resource };
            if let Some(cluster) = wanted
                .id
                .cluster_id()
                .filter(|_| resource.kind.declaration().planner == Planner::Clusters)
            {
                let index = *families.entry(cluster.clone()).or_insert_with(|| {
                    declared.clusters.push(DeclaredCluster {
                        id: cluster,
                        cluster: None,
                        pools: Vec::new(),
                    });
                    declared.clusters.len() - 1
                });
                match resource.kind {
                    Kind::Cluster => declared.clusters[index].cluster = Some(resource),
                    _ => declared.clusters[index].pools.push(wanted.clone()),
                }
            } else if let Some(pool) = &resource.worker_pool {
                let key = (wanted.id.project.clone(), &**pool);
                declared.workers.entry(key).or_default().push(wanted.clone());
            }
            declared.ids.insert(wanted.id.clone());
            declared.all.push(wanted);
        }
        declared
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Wanted<'a>> {
        self.all.iter().filter(move |wanted| wanted.id.kind == kind)
    }

    fn services(&self) -> impl Iterator<Item = &Id> {
        self.ids.iter().filter(|id| id.kind == Kind::Service)
    }

    /// Those that no family's planner takes care of.
    fn plain(&self, kind: Kind) -> impl Iterator<Item = &Wanted<'a>> {
        // Outside a worker pool, a health check or a forwarding rule is as plain as any.
        let is_plain = matches!(kind.declaration().planner, Planner::Plain | Planner::Workers);
        self.of_kind(kind).filter(move |wanted| is_plain && wanted.resource.worker_pool.is_none())
    }

    /// What must be looked at before anything can be planned.
    fn needs(&self, goal: Goal) -> BTreeSet<Query> {
        let mut needs = BTreeSet::new();
        for Wanted { id, resource } in &self.all {
            let survey = |kind| Query::Survey(Survey { kind, project: id.project.clone() });
            let keepers = |kind: Kind| kind.keepers().map(Kind::listed_with).map(survey).collect();
            let project = id.project.clone();
            needs.insert(match (id.kind, &id.cluster) {
                (Kind::Grant, _) => match grant::first_need(self, resource) {
                    Some(need) => need,
                    None => continue,
                },
                (Kind::IamMember, _) => Query::Policy { project },
                (_, Some(cluster)) => Query::Resource(cluster.id()),
                _ => Query::Resource(stored_in(id)),
            });
            needs.extend(match (id.kind, goal) {
                (Kind::Cluster, _) => simple::pruned_with_clusters().map(survey).collect(),
                (Kind::NodePool, Goal::Converge) if keeps_size(resource) => {
                    vec![survey(Kind::InstanceGroupManager)]
                }
                // An account may serve the clusters of every project in which it has a role.
                (Kind::IamMember, Goal::Destroy) => keepers(Kind::ServiceAccount),
                (kind, Goal::Destroy) if kind.declaration().removal == Removal::WhenUnused => {
                    keepers(kind)
                }
                _ => Vec::new(),
            });
        }
        needs
    }
}

/// The resource that must be read to see this one.
fn stored_in(id: &Id) -> Id {
    id.entry().map_or_else(|| id.clone(), |entry| entry.parent)
}

fn is_sent(resource: &Resource) -> bool {
    !matches!(resource.kind.declaration().storage, Storage::Parts)
}

fn keeps_size(pool: &Resource) -> bool {
    pool.options.sizing == Sizing::Kept
        && pool.body.get("initialNodeCount").is_some()
        && pool.body.at("autoscaling.enabled").is_none_or(|on| on.as_bool() == Some(false))
}

/// What any plan of this Spec will need, so that it can be fetched beside the reader's look-ups.
pub fn first_needs(spec: &Spec, goal: Goal) -> BTreeSet<Query> {
    let declared = Declared::new(&spec.resources);
    let ground = ground::Ground::new(declared.services(), &Observed::default(), goal);
    declared.needs(goal).into_iter().filter_map(|need| ground.askable(need)).collect()
}

pub fn plan(spec: &Spec, observed: &Observed, goal: Goal, settings: &Settings) -> Plan {
    build(Builder::new(spec, observed, settings), goal).plan
}

fn build(mut builder: Builder<'_>, goal: Goal) -> Builder<'_> {
    let Builder { spec, observed, settings, .. } = builder;
    let scope = settings.scope.as_deref();
    let planned = spec.resources.iter().filter(|it| bounds::is_planned(it, scope, goal));
    let declared = Declared::new(planned.clone());
    let projects: BTreeSet<_> = declared.ids.iter().map(|id| id.project.as_str()).collect();
    let others: Vec<_> = projects.iter().flat_map(|it| settings.elsewhere.services(it)).collect();
    let services = declared.services().chain(others.iter().copied());
    builder.ground = ground::Ground::new(services, observed, goal);
    builder.ground.has_accounts =
        declared.of_kind(Kind::ServiceAccount).any(|it| observed.get(&it.id).is_some());
    for resource in planned.filter(|r| is_sent(r)) {
        if let Some(part) = resource.unknown_identity()
            && let Value::Unknown(source) = &part.value
            // A template's name is a hash, and may be unknown. A new group that needs it reports that.
            && resource.kind != Kind::InstanceTemplate
        {
            let reason = Reason::Unknown { field: None, source: source.to_string() };
            builder.obstruct(
                &resource.shown_id(),
                part.origin.anchor().or(resource.origin.anchor()),
                reason,
            );
        }
    }
    for need in
        declared.needs(goal).into_iter().chain(others.into_iter().cloned().map(Query::Resource))
    {
        if builder.presumed.is_none() || !presumption::lists_groups(&need) {
            builder.knows(need);
        }
    }
    if builder.plan.needs.is_empty() {
        match goal {
            Goal::Converge => converge(&mut builder, &declared),
            Goal::Destroy => destroy::plan(&mut builder, &declared),
        }
        recreation::describe(&mut builder);
        outlook::add(&mut builder);
    }
    if builder.plan.needs.is_empty() {
        builder.plan.obstacles.extend(audit(&builder.plan));
    }
    builder
}

/// Whatever a resource refers to is planned before it.
fn converge<'a>(builder: &mut Builder<'a>, declared: &Declared<'a>) {
    for kind in creation_order() {
        declared.plain(kind).for_each(|wanted| simple::plan(builder, wanted));
        // A family is planned whole, in the turn of the kind that refers to the most.
        match (kind.declaration().planner, kind) {
            (Planner::Accounts, Kind::ServiceAccount) => iam::plan(builder, declared),
            (Planner::Accounts, Kind::Grant) => grant::before_clusters(builder, declared),
            (Planner::Clusters, Kind::NodePool) => {
                declared.clusters.iter().for_each(|family| cluster::plan(builder, family));
            }
            (Planner::Workers, Kind::InstanceGroupManager) => {
                for ((_, name), parts) in &declared.workers {
                    workers::plan(builder, name, parts);
                }
            }
            (Planner::ControlPlanes, _) => plane::plan(builder, declared, kind),
            (Planner::Plain | Planner::Accounts | Planner::Clusters | Planner::Workers, _) => {}
        }
    }
    grant::after_clusters(builder, declared);
    entries::record(builder, declared);
    entries::left_over(builder, declared);
    simple::left_over(builder, declared);
    plane::finish(builder, declared);
    bounds::await_other_configurations(builder, declared);
    for Wanted { id, resource } in &declared.all {
        let idle = builder.observed.get(id).map(|live| idle_fields(resource, live));
        idle.into_iter().flatten().for_each(|text| builder.warn(id, text));
    }
    list_undeclared(builder, declared);
    cutoff::describe(&mut builder.plan);
}

fn list_undeclared(builder: &mut Builder<'_>, declared: &Declared<'_>) {
    for Wanted { id, resource } in &declared.all {
        // A cluster that is made again keeps nothing.
        let is_remade = || id.cluster_id().is_some_and(|it| builder.new_clusters.contains(&it));
        if resource.options.left_out != LeftOut::Listed || is_remade() {
            continue;
        }
        let live = match id.cluster.as_ref().filter(|_| id.kind == Kind::NodePool) {
            Some(cluster) => (builder.observed.pools_of(cluster).into_iter())
                .find(|(_, pool)| PoolView(pool).declared_name() == id.name),
            None => builder.observed.get(id).map(|live| (id, live)),
        };
        let Some((id, live)) = live else { continue };
        let fields = undeclared(resource, live).into_iter();
        builder.plan.undeclared.extend(fields.map(|field| (id.clone(), field)));
    }
}
