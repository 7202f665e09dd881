//! How a fleet's clusters are doing. It only reads, and asks for no mark.

mod cluster;
mod plane;

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use gkeel_cloud::Cloud;
use gkeel_gke::Prices;
use gkeel_live::{Query, Survey};
use gkeel_plan::{Goal, mark};
use gkeel_spec::{ClusterId, Id, Kind, Resource, Spec};
use jiff::Timestamp;

pub use self::cluster::{ClusterStatus, Concern, Finding, PoolStatus};
use crate::fleet::lockstep::Lockstep;
use crate::tree::{add_doubts, unreadable};
use crate::{Broken, Failure, Narrowing, Root, Target, Tree, own_planes};

const CLUSTERS_AT_ONCE: usize = 32;

pub struct Inquiry<'a> {
    pub roots: &'a [Root],
    /// Every cluster of these is reported, whether or not a root declares it.
    pub projects: &'a [String],
    /// Whom to ask about `projects`.
    pub connection: Option<(&'a Target, &'a Cloud)>,
    pub narrowing: &'a Narrowing,
    pub prices: &'a Prices,
}

pub struct FleetStatus {
    pub clusters: Vec<ClusterStatus>,
    pub broken: Vec<Broken>,
    /// Why clusters may be missing from the list.
    pub problems: Vec<String>,
}

fn listings(project: &str) -> [Query; 2] {
    [Kind::Cluster, Kind::InstanceGroupManager]
        .map(|kind| Query::Survey(Survey { kind, project: project.to_owned() }))
}

/// The clusters that a configuration declares, or declares a part of.
fn clusters_in(spec: &Spec) -> impl Iterator<Item = ClusterId> {
    spec.resources.iter().filter_map(|resource| resource.id()?.cluster_id())
}

fn needs(spec: &Spec) -> BTreeSet<Query> {
    let own = |it: ClusterId| listings(&it.project).into_iter().chain([Query::cluster(it)]);
    let groups = |project| Query::Survey(Survey { kind: Kind::InstanceGroupManager, project });
    let of_planes = spec.resources.iter().filter_map(|it| Some(groups(it.plane()?.project)));
    clusters_in(spec).flat_map(own).chain(of_planes).collect()
}

impl Inquiry<'_> {
    /// `tree` is what is left of the one that the roots came from.
    pub async fn answer(&self, tree: Tree) -> Result<FleetStatus, Failure> {
        let Tree { mut broken, passed_over: mut elsewhere, .. } = tree;
        let mut all = Lockstep::new(self.roots);
        all.look_up(needs).await;
        all.observe_for(needs).await;
        let (mut views, mut declared) = (BTreeMap::new(), BTreeSet::new());
        let (mut problems, mut projects) = (Vec::new(), BTreeMap::new());
        let mut planes = BTreeMap::new();
        for entry in &mut all.entries {
            let (path, spec) = (&entry.root.path, &entry.read.spec);
            if let Some(failure) = entry.failure.take() {
                broken.push(Broken { path: path.clone(), failure });
                continue;
            }
            let is_unknown = |it: &Resource| it.unknown_identity().is_some();
            add_doubts(&mut elsewhere, path, spec);
            let wholes = || spec.of_kind(Kind::Cluster).chain(spec.of_kind(Kind::ControlPlane));
            let unknown = wholes().filter(|it| is_unknown(it));
            problems.extend(
                unknown.map(|it| format!("in {path}, {} cannot be identified", it.shown_id())),
            );
            declared.extend(wholes().map(Resource::shown_id));
            let own = spec.of_kind(Kind::ControlPlane).filter_map(Resource::id);
            planes.extend(own.map(|id| (id, entry.view)));
            projects.extend(
                spec.resources.iter().filter_map(|it| Some((it.plane()?.project, entry.view))),
            );
            for cluster in clusters_in(spec) {
                projects.insert(cluster.project.clone(), entry.view);
                views.insert(cluster, entry.view);
            }
        }
        elsewhere.unplanned.extend(broken.iter().map(|root| unreadable(&root.path)));
        if let Some((target, cloud)) = self.connection {
            let index = all.view_of(target, cloud);
            let needs = self.projects.iter().flat_map(|project| listings(project)).collect();
            let failed = cloud.observe_each(&mut all.views[index].observed, &needs).await;
            problems.extend(failed.values().map(ToString::to_string));
            projects.extend(self.projects.iter().map(|project| (project.clone(), index)));
        }

        let mut strays = BTreeSet::new();
        for (project, index) in projects {
            let (observed, is_named) =
                (&all.views[index].observed, self.projects.contains(&project));
            let is_undeclared = |id: &Id| {
                !self.roots.is_empty()
                    && !declared.contains(id)
                    && !elsewhere.doubts().any(|gap| gap.resources.matches(id))
            };
            for id in own_planes::marked(observed, &project) {
                strays.extend(is_undeclared(&id).then(|| id.clone()));
                planes.extend((is_undeclared(&id) || is_named).then_some((id, index)));
            }
            for (id, live) in
                observed.of_kind(Kind::Cluster).filter(|(id, _)| id.project == project)
            {
                let is_stray = mark::is_ours(id.kind, live) && is_undeclared(id);
                strays.extend(is_stray.then(|| id.clone()));
                views
                    .extend(id.cluster_id().filter(|_| is_stray || is_named).map(|it| (it, index)));
            }
            let listing =
                observed.surveys.get(&Survey { kind: Kind::Cluster, project: project.clone() });
            if let Some(Err(why)) = listing.filter(|_| is_named) {
                problems
                    .push(format!("not all clusters of project {project} could be listed: {why}"));
            }
        }
        if !self.narrowing.is_empty() {
            let mut inventory = all.inventory();
            inventory.clusters =
                views.iter().map(|(id, it)| (id.clone(), &all.views[*it].observed)).collect();
            let chosen = self.narrowing.choose(&inventory, Goal::Converge)?;
            views.retain(|cluster, _| chosen.reaches(cluster));
            planes.retain(|plane, _| chosen.resources.contains(plane));
        }

        let now = Timestamp::now();
        let looks = views
            .iter()
            .map(|(id, view)| ClusterStatus::look(id, &all.views[*view], self.prices, now));
        let mut clusters: Vec<_> = stream::iter(looks).buffered(CLUSTERS_AT_ONCE).collect().await;
        let looks =
            planes.iter().map(|(id, view)| ClusterStatus::look_at_own(id, &all.views[*view], now));
        clusters.extend(stream::iter(looks).buffered(CLUSTERS_AT_ONCE).collect::<Vec<_>>().await);
        clusters.sort_by(|one, other| one.id.project.cmp(&other.id.project));
        for cluster in clusters.iter_mut().filter(|cluster| strays.contains(&cluster.id)) {
            cluster.find(
                Concern::Undeclared,
                "gkeel marked it, and no file that was read declares it",
            );
        }
        Ok(FleetStatus { clusters, broken, problems })
    }
}
