//! The self-managed clusters of a project, for the commands that read no configuration.

use gkeel_cloud::Cloud;
use gkeel_live::{Observed, Query, Survey};
use gkeel_plan::json::text;
use gkeel_plan::mark::DescriptionMark;
use gkeel_spec::{Id, Kind, PlaneId};
use serde::Serialize;

use crate::{Failure, Selection};

#[derive(Serialize)]
pub struct OwnPlane {
    pub name: String,
    pub path: String,
    pub location: String,
    pub controllers: Vec<ControllerMachine>,
    #[serde(skip)]
    pub id: PlaneId,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ControllerMachine {
    pub name: String,
    pub zone: String,
    pub machine_type: String,
    pub version: Option<String>,
    pub status: String,
}

/// A project's control planes, as the marks of their first worker pools tell of them. A project that
/// has none is thus asked nothing more.
pub(crate) fn marked(observed: &Observed, project: &str) -> impl Iterator<Item = Id> {
    let groups = observed.of_kind(Kind::InstanceGroupManager);
    groups.filter(move |(group, _)| group.project == project).filter_map(|(group, live)| {
        let mark = DescriptionMark::of(live)?;
        let name = mark.plane.filter(|name| mark.worker_pool.as_ref() == Some(name))?;
        Some(Id::new(Kind::ControlPlane, &group.project, &group.location, &name))
    })
}

impl Selection {
    pub(crate) fn own_plane_ids(&self, observed: &Observed) -> Vec<Id> {
        marked(observed, &self.project).filter(|id| self.includes(&id.location, &id.name)).collect()
    }

    /// `observed` must hold the project's instance group managers.
    pub(crate) async fn own_planes(
        &self,
        cloud: &Cloud,
        observed: &mut Observed,
    ) -> Result<Vec<OwnPlane>, Failure> {
        let ids = self.own_plane_ids(observed);
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let machines = Survey { kind: Kind::Instance, project: self.project.clone() };
        cloud.observe(observed, &[Query::Survey(machines.clone())].into()).await?;
        if let Some(Err(why)) = observed.surveys.get(&machines) {
            return Err(Failure::new(format!(
                "the controllers of project {} could not all be listed: {why}",
                self.project
            )));
        }
        Ok(ids.into_iter().map(|id| describe(id, observed)).collect())
    }
}

pub(crate) fn describe(id: Id, observed: &Observed) -> OwnPlane {
    let plane = PlaneId::new(&id.project, &id.name);
    let machines =
        observed.of_kind(Kind::Instance).filter(|(machine, _)| plane.has_controller(machine));
    let mut controllers: Vec<_> = machines
        .map(|(machine, live)| ControllerMachine {
            name: machine.name.clone(),
            zone: machine.location.clone(),
            machine_type: gkeel_gke::link::name(text(live, "machineType")).to_owned(),
            version: gkeel_plan::controller_version(live).map(str::to_owned),
            status: text(live, "status").to_owned(),
        })
        .collect();
    controllers.sort_by(|one, other| one.name.cmp(&other.name));
    OwnPlane { path: id.to_string(), name: id.name, location: id.location, controllers, id: plane }
}
