//! The status of a self-managed cluster.

use std::collections::BTreeSet;

use gkeel_gke::{GroupView, Price, Status, link};
use gkeel_live::{Observed, Query, Survey};
use gkeel_plan::Expected;
use gkeel_plan::json::{integer, text};
use gkeel_plan::mark::DescriptionMark;
use gkeel_spec::{Id, Kind, PlaneId};
use jiff::Timestamp;
use serde_json::Value as Json;

use super::cluster::{ClusterStatus, Concern, PATIENCE, PoolStatus, day_of};
use crate::fleet::lockstep::View;
use crate::own_planes::{ControllerMachine, describe};

impl ClusterStatus {
    /// `view` must hold the project's instance group managers.
    pub(super) async fn look_at_own(id: &Id, view: &View<'_>, now: Timestamp) -> Self {
        let (mut status, mut observed) = (Self::blank(id.clone()), Observed::default());
        let [machines, templates] = [Kind::Instance, Kind::InstanceTemplate]
            .map(|kind| Survey { kind, project: id.project.clone() });
        let needs = [machines.clone(), templates].map(Query::Survey).into();
        let failures = view.cloud.observe_each(&mut observed, &needs).await;
        let plane = describe(id.clone(), &observed);
        if !observed.is_complete(&machines) {
            let causes: String = failures.values().map(|error| format!(": {error}")).collect();
            status.status = Some("UNKNOWN".into());
            status.find(
                Concern::Condition,
                format!("its controllers could not all be listed{causes}"),
            );
            return status;
        }
        if plane.controllers.is_empty() {
            status.find(Concern::Missing, "it has no controller");
            return status;
        }
        status.status = Some(Status::Running.as_str().into());
        status.monthly = Some(Price::unknown("the machines of a self-managed cluster"));
        status.judge_controllers(&plane.controllers);

        let mut expected = Expected::default();
        for (group, live) in view.observed.of_kind(Kind::InstanceGroupManager) {
            let mark = DescriptionMark::of(live).unwrap_or_default();
            if group.project == id.project && mark.plane.as_ref() == Some(&id.name) {
                let size = integer(&live["targetSize"]).and_then(|it| it.try_into().ok());
                expected.pools.push((text(live, "baseInstanceName").into(), size.unwrap_or(0)));
                status.pools.push(pool(mark.worker_pool, group, live, &observed));
            }
        }
        status.ask_cluster(&plane.id, expected, view, now).await;
        status
    }

    fn judge_controllers(&mut self, controllers: &[ControllerMachine]) {
        for ControllerMachine { name, status, .. } in
            controllers.iter().filter(|it| Status::parse(&it.status) != Status::Running)
        {
            self.find(Concern::Condition, format!("the status of {name} is {status}"));
        }
        let versions = controllers.iter().filter_map(|it| it.version.as_deref());
        let versions: BTreeSet<_> = versions.map(|it| it.trim_start_matches('v')).collect();
        self.version =
            versions.iter().min_by_key(|it| gkeel_gke::Version::parse(it)).map(|it| (*it).into());
        if versions.len() > 1 {
            let versions = Vec::from_iter(versions).join(" and ");
            self.find(Concern::Skew, format!("its controllers run {versions}"));
        }
    }

    /// What takes its keys: their ends, and the API server's own word.
    async fn ask_cluster(
        &mut self,
        plane: &PlaneId,
        mut expected: Expected,
        view: &View<'_>,
        now: Timestamp,
    ) {
        let cloud = view.cloud.telling(|_| {});
        let about = match cloud.keys(plane).await {
            Ok(Some(keys)) => keys.about().clone(),
            Ok(None) => return self.find(Concern::Condition, "its keys are gone"),
            Err(error) => {
                self.status = Some("UNKNOWN".into());
                return self
                    .notes
                    .push(format!("its health and certificates are not known: {error}"));
            }
        };
        let ending: Vec<_> = about.ending_soon(now).collect();
        if let Some(first) = ending.iter().map(|(_, end)| *end).min() {
            let names = Vec::from_iter(ending.iter().map(|(name, _)| *name)).join(", ");
            let ends = if first < now { "ended" } else { "ends" };
            let message =
                format!("the first of these certificates {ends} on {}: {names}", day_of(first));
            self.find(Concern::Certificate, message);
        }
        let indexes = 0..about.subject.members.len();
        expected.controllers =
            indexes.map(|it| PlaneId::controller_name(&plane.name, it)).collect();
        expected.is_ours = !about.is_imported;
        let health = tokio::time::timeout(PATIENCE, cloud.plane_health(plane)).await;
        let silence = || format!("the API server did not answer in {} seconds", PATIENCE.as_secs());
        if let Some(lack) = expected.lack(&health.unwrap_or_else(|_| Err(silence()))) {
            self.find(Concern::Condition, lack);
        }
    }
}

fn pool(name: Option<String>, group: &Id, live: &Json, templates: &Observed) -> PoolStatus {
    let template = GroupView(live).template();
    let template =
        template.and_then(|it| templates.get(&group.resolve(Kind::InstanceTemplate, it)?));
    let machine_type = template.map_or("", |it| text(it, "properties.machineType"));
    let is_stable = GroupView(live).is_stable();
    PoolStatus {
        name: name.unwrap_or_default(),
        live_name: group.name.clone(),
        machine_type: link::name(machine_type).to_owned(),
        nodes: integer(&live["targetSize"]),
        version: None,
        status: if is_stable { Status::Running } else { Status::Reconciling }.as_str().into(),
    }
}
