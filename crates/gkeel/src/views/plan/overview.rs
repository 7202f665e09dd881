//! The table that a plan opens with: one line for each cluster that changes.

use std::collections::HashMap;

use gkeel_engine::cost::Size;
use gkeel_gke::Price;
use gkeel_plan::{Action, Change, ClusterForecast, Disruption, Fate};
use gkeel_spec::{Id, Kind, Resource, Spec};

use super::{PlanView, whereabouts};
use crate::views::cost::{dollars, left_out, source, thousands};
use crate::views::output::counted;

pub const HEADINGS: [&str; 6] =
    ["Cluster", "Nodes", "vCPUs", "USD a month", "Disruption", "At risk"];
const NO_CLUSTER: &str = "(other)";

pub struct Line<'a> {
    /// A cluster, a control plane or a worker pool's group. None for all other resources.
    pub cluster: Option<Id>,
    /// With its place, if another in the plan has the same name.
    pub name: String,
    pub changes: Vec<&'a Change>,
    pub forecast: Option<&'a ClusterForecast>,
    /// Before and after, if its nodes change.
    pub sizes: Option<[Size; 2]>,
}

/// The declared control planes, by each of their parts. A worker pool has a line of its own.
pub(super) fn planes(spec: &Spec) -> HashMap<Id, Id> {
    let planes: Vec<_> = spec.of_kind(Kind::ControlPlane).collect();
    let with_plane = |part: &Resource| {
        let own = part.plane().filter(|_| part.worker_pool.is_none())?;
        let plane = planes.iter().find(|plane| plane.plane().as_ref() == Some(&own))?;
        Some((part.shown_id(), plane.shown_id()))
    };
    spec.resources.iter().filter_map(with_plane).collect()
}

impl<'a> PlanView<'a> {
    /// In the order in which their changes begin, with the other resources last.
    pub(super) fn overview(&self) -> Vec<Line<'a>> {
        let forecasts: HashMap<_, _> =
            self.planned.plan.forecast.iter().map(|it| (&it.cluster, it)).collect();
        let (mut lines, mut positions) = (Vec::new(), HashMap::new());
        let mut namesakes = HashMap::<String, usize>::new();
        for (change, _) in self.changes() {
            let cluster = self.cluster_of(change);
            let position = *positions.entry(cluster.clone()).or_insert_with(|| {
                let forecast = cluster.as_ref().and_then(|id| forecasts.get(id)).copied();
                let name = cluster.as_ref().map_or(NO_CLUSTER, |id| &id.name).to_owned();
                *namesakes.entry(name.clone()).or_default() += 1;
                let sizes = forecast.map(|forecast| self.sizes(forecast));
                lines.push(Line { cluster, name, changes: Vec::new(), forecast, sizes });
                lines.len() - 1
            });
            lines[position].changes.push(change);
        }
        for line in lines.iter_mut().filter(|line| line.sizes.is_none()) {
            line.sizes = self.size_when_new(line).map(|new| [Size::of(&[], self.prices), new]);
        }
        for line in lines.iter_mut().filter(|line| namesakes.get(&line.name) > Some(&1)) {
            let place = line.cluster.as_ref().map(whereabouts).unwrap_or_default();
            line.name = format!("{} ({place})", line.name);
        }
        lines.sort_by_key(|line| line.cluster.is_none());
        lines
    }

    pub(super) fn sizes(&self, forecast: &ClusterForecast) -> [Size; 2] {
        [&forecast.before, &forecast.after].map(|pools| Size::of(pools, self.prices))
    }

    /// The size of new machines that have no forecast: controllers, and workers that a later
    /// pass makes.
    fn size_when_new(&self, line: &Line<'_>) -> Option<Size> {
        let (id, spec) = (line.cluster.as_ref()?, self.planned.spec());
        let made = |kind| {
            let changes = line.changes.iter();
            changes.filter(|it| (it.action, it.id.kind) == (Action::Create, kind)).count() as u64
        };
        let declared = || spec.of_kind(id.kind).find(|it| it.shown_id() == *id);
        match id.kind {
            Kind::ControlPlane => Size::declared(declared()?, self.prices)
                .filter(|size| size.nodes == made(Kind::Instance)),
            Kind::InstanceGroupManager if made(id.kind) > 0 => {
                let group = declared()?;
                let is_its_pool = |pool: &&Resource| {
                    (&pool.worker_pool, &pool.project, &pool.location)
                        == (&group.worker_pool, &group.project, &group.location)
                };
                Size::declared(spec.of_kind(Kind::WorkerPool).find(is_its_pool)?, self.prices)
            }
            _ => None,
        }
    }

    pub(super) fn cluster_of(&self, change: &Change) -> Option<Id> {
        match change.id.kind {
            Kind::InstanceGroupManager => Some(change.id.clone()),
            // A template is named after its group, with a hash.
            Kind::InstanceTemplate => {
                let (group, _) = change.id.name.rsplit_once('-')?;
                let mut ids = self.planned.plan.changes.iter().map(|other| &other.id);
                ids.find(|id| {
                    (id.kind, &id.project, id.name.as_str())
                        == (Kind::InstanceGroupManager, &change.id.project, group)
                })
                .cloned()
            }
            _ => (change.id.cluster_id().map(|cluster| cluster.id()))
                .or_else(|| self.planes.get(&change.id).cloned()),
        }
    }

    /// Where the table's prices come from and what they leave out, if it has any.
    pub(super) fn about_prices<'l>(
        &self,
        lines: impl Iterator<Item = &'l Line<'l>>,
    ) -> Option<String> {
        let mut sizes = lines.filter_map(|line| line.sizes.as_ref()).flatten().peekable();
        sizes.peek()?;
        let all: Price = sizes.map(|size| size.monthly.clone()).sum();
        let gaps = match all.whole() {
            Some(_) => String::new(),
            None => format!(" Left out where marked + or ?: {}.", left_out(&all)),
        };
        Some(format!("Prices are for the nodes, at {}.{gaps}", source(self.prices)))
    }
}

impl Line<'_> {
    pub fn disruption(&self) -> Disruption {
        self.changes.iter().map(|change| change.disruption).max().unwrap_or_default()
    }

    /// The higher it is, the more the line needs a reader.
    pub fn urgency(&self) -> (bool, Disruption) {
        (self.forecast.is_some_and(|it| !it.workloads.is_empty()), self.disruption())
    }

    /// One for each of the [`HEADINGS`].
    pub fn cells(&self) -> [String; 6] {
        let both =
            |show: fn(&Size) -> String| match self.sizes.as_ref().map(|it| it.each_ref().map(show))
            {
                Some([before, after]) if before == after => before,
                Some([before, after]) => format!("{before} -> {after}"),
                None => "-".to_owned(),
            };
        [
            self.name.clone(),
            both(|size| thousands(size.nodes)),
            both(|size| size.cpus.map_or("?".to_owned(), thousands)),
            both(|size| dollars(&size.monthly)),
            self.disruption().to_string(),
            self.at_risk(),
        ]
    }

    fn at_risk(&self) -> String {
        if self.disruption() == Disruption::Cluster {
            return "everything".to_owned();
        }
        let Some(forecast) = self.forecast else { return "-".to_owned() };
        let stranded = forecast.workloads.iter().filter(|it| it.fate == Fate::Stranded).count();
        match (forecast.workloads.len(), stranded) {
            (0, _) if forecast.pods_checked => "none".to_owned(),
            (0, _) if self.disruption() == Disruption::Nodes => "not checked".to_owned(),
            (0, _) => "-".to_owned(),
            (all, 0) => counted(all, "workload"),
            (all, _) if all == stranded => format!("{all} stranded"),
            (all, _) => format!("{all}, {stranded} stranded"),
        }
    }
}
