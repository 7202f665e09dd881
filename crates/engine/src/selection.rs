//! Choosing live clusters by name, for the commands that read no configuration.

use std::collections::BTreeSet;

use gkeel_cloud::Cloud;
use gkeel_formats::Group;
use gkeel_gke::{Condition, Status};
use gkeel_import::Ground;
use gkeel_live::{Observed, Query, Survey};
use gkeel_spec::{ClusterId, Id, Kind, Spec};
use serde_json::Value as Json;

use crate::Failure;

pub struct Selection {
    pub project: String,
    pub location: Option<String>,
    pub name: Option<String>,
}

impl Selection {
    pub(crate) fn includes(&self, location: &str, name: &str) -> bool {
        self.location.as_ref().is_none_or(|own| own == location)
            && self.name.as_ref().is_none_or(|own| own == name)
    }

    /// Lists the project's clusters, and its resources of the `also` kinds. `warn` is told of each
    /// listing that is incomplete.
    pub(crate) async fn observe(
        &self,
        cloud: &Cloud,
        also: &[Kind],
        warn: impl Fn(&str),
    ) -> Result<Observed, Failure> {
        let survey = |kind: &Kind| Survey { kind: *kind, project: self.project.clone() };
        let mut needs: BTreeSet<_> =
            [&Kind::Cluster].into_iter().chain(also).map(survey).map(Query::Survey).collect();
        let exact = self.location.as_ref().zip(self.name.as_ref());
        needs.extend(exact.map(|(location, name)| {
            Query::Resource(Id::new(Kind::Cluster, &self.project, location, name))
        }));
        let mut observed = Observed::default();
        cloud.observe(&mut observed, &needs).await?;
        for (Survey { kind, project }, outcome) in &observed.surveys {
            let Err(why) = outcome else { continue };
            let problem = format!(
                "not all {} of project {project} could be listed: {why}",
                kind.collection()
            );
            match kind {
                Kind::Cluster if exact.is_some() => {}
                Kind::Cluster
                    if self.clusters(&observed).is_empty()
                        && self.own_plane_ids(&observed).is_empty() =>
                {
                    return Err(Failure::new(problem).hint("name one cluster, with its --location"));
                }
                _ => warn(&problem),
            }
        }
        Ok(observed)
    }

    /// The chosen clusters as a configuration. `warn` is also told of each one, and of each of their
    /// pools, that is not simply running.
    pub async fn import(
        &self,
        cloud: &Cloud,
        with: &[Group],
        warn: impl Fn(&str),
    ) -> Result<Spec, Failure> {
        let also = [Kind::BackupPlan, Kind::InstanceGroupManager];
        let mut observed = self.observe(cloud, &also, &warn).await?;
        let clusters = self.clusters(&observed);
        for cluster in &clusters {
            let id = cluster.id();
            let own = observed.get(&id).map(|live| (&id, live));
            let all = own.into_iter().chain(observed.pools_of(cluster));
            all.filter_map(|(id, live)| trouble(id, live)).for_each(|text| warn(&text));
        }
        let pools = clusters.iter().flat_map(|cluster| observed.pools_of(cluster));
        let groups = pools.flat_map(|(_, pool)| gkeel_live::groups_of(pool)).map(Query::Resource);
        let versions = (clusters.iter().cloned())
            .map(|ClusterId { project, location, .. }| Query::ServerConfig { project, location });
        for needs in [groups.collect(), versions.collect()] {
            // Without these the import is still right: it names versions, and manages no size.
            drop(cloud.observe(&mut observed, &needs).await);
        }
        let mut spec = gkeel_import::import(&observed, &clusters);
        if self.name.is_some() && spec.resources.is_empty() {
            return Err(self.not_found());
        }
        let with_own = self.name.is_none() && self.location.is_none();
        let ground = Ground { project: &self.project, groups: with, with_own };
        // The listings come first, and then the policies of what they hold.
        for _ in 0..2 {
            let needs = ground.needs(&observed);
            cloud.observe(&mut observed, &needs).await?;
        }
        ground.add_to(&mut spec, &observed);
        if spec.resources.is_empty() { Err(self.not_found()) } else { Ok(spec) }
    }

    pub(crate) fn clusters(&self, observed: &Observed) -> Vec<ClusterId> {
        let ids = observed.of_kind(Kind::Cluster).filter_map(|(id, _)| id.cluster_id());
        ids.filter(|id| self.includes(&id.location, &id.name)).collect()
    }

    pub(crate) fn not_found(&self) -> Failure {
        let name = self.name.as_deref().unwrap_or("at all");
        Failure::new(format!("project {} has no cluster {name}", self.project))
            .hint("`gkeel get` lists what it has")
    }
}

pub(crate) fn trouble(id: &Id, live: &Json) -> Option<String> {
    let (status, conditions) = (Status::of(live), Condition::of(live));
    let reasons: String = conditions.iter().map(|it| format!("; Google says: {it}")).collect();
    let is_well = matches!(status, Status::Running | Status::Unknown("")) && reasons.is_empty();
    (!is_well).then(|| format!("{}: its status is {}{reasons}", id.short_name(), status.as_str()))
}
