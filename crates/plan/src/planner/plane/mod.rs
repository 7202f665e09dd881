//! A self-managed control plane. Its network and load balancers are plain resources. Planned here are
//! its keys, its controllers, its names in DNS, and the wait for all of it to come up.

mod controllers;
mod hazards;
mod keys;
mod pools;
mod readiness;
mod records;
mod removal;

use gkeel_keys::{Subject, Summary};
use gkeel_live::{Plane, PlaneHealth, Query, Survey};
use gkeel_spec::{Id, Kind, PlaneFact, PlaneId, Resource};
use serde_json::Value as Json;

pub use self::pools::{await_api_server, has_cordons, holds_back, postpone_pool, start_of_pool};
pub use self::removal::destroy;
use super::builder::Builder;
use super::{Declared, Wanted};
use crate::Reason;

/// A declared control plane.
struct DeclaredPlane<'a, 'd> {
    id: PlaneId,
    resource: &'a Resource,
    declared: &'d Declared<'a>,
}

impl<'a, 'd> DeclaredPlane<'a, 'd> {
    fn all(builder: &Builder<'a>, declared: &'d Declared<'a>) -> Vec<Self> {
        let family =
            |resource: &'a Resource| Some(Self { id: resource.plane()?, resource, declared });
        let all = builder.spec.of_kind(Kind::ControlPlane).filter_map(family);
        // A run that is narrowed to something else may hold a part that it needs, but not the whole.
        let is_planned = |it: &Self| {
            declared.ids.contains(&it.id.secret()) && builder.may_change(&it.resource.shown_id())
        };
        all.filter(is_planned).collect()
    }

    /// Its own parts of one kind, and those of the pools that join it.
    fn parts(&self, kind: Kind) -> impl Iterator<Item = &'d Wanted<'a>> {
        self.declared.of_kind(kind).filter(|part| part.resource.plane().as_ref() == Some(&self.id))
    }

    fn controller_names(&self) -> Vec<String> {
        self.parts(Kind::Instance).map(|part| part.id.name.clone()).collect()
    }

    fn text(&self, path: &str) -> &str {
        self.resource.body.text(path)
    }

    fn subject(&self) -> Subject {
        Subject::of(self.resource)
    }

    fn refuse(&self, builder: &mut Builder<'_>, id: &Id, problem: String, help: &'static str) {
        builder.obstruct(
            id,
            self.resource.origin.anchor(),
            Reason::EndangersPlane { problem, help },
        );
    }
}

/// Plans the parts of one kind, in that kind's turn.
pub fn plan<'a>(builder: &mut Builder<'a>, declared: &Declared<'a>, kind: Kind) {
    for family in DeclaredPlane::all(builder, declared) {
        match kind {
            Kind::Secret => keys::plan(builder, &family),
            Kind::Instance => controllers::plan(builder, &family),
            Kind::InstanceGroup => controllers::plan_groups(builder, &family),
            Kind::DnsRecord => records::plan(builder, &family),
            _ => {}
        }
    }
}

/// Comes last, since it waits for everything else.
pub fn finish<'a>(builder: &mut Builder<'a>, declared: &Declared<'a>) {
    let families = DeclaredPlane::all(builder, declared);
    for family in &families {
        removal::prune(builder, family);
        readiness::of_family(builder, family);
    }
    for group in declared.of_kind(Kind::InstanceGroupManager) {
        let plane = group.resource.plane().filter(|id| families.iter().all(|it| it.id != *id));
        plane.into_iter().for_each(|plane| readiness::of_lone_pool(builder, &plane, group));
    }
}

impl<'a> Builder<'a> {
    /// The control plane that gkeel made, if the declared resource `id` belongs to one.
    pub fn own_plane(&self, id: &Id) -> Option<PlaneId> {
        let mut tied = self.spec.of_kind(id.kind).filter(|it| it.options.plane.is_some());
        tied.find(|it| it.shown_id() == *id)?.plane()
    }

    /// The control plane that a group's machines answer to.
    pub fn plane_of_group(&self, id: &Id) -> Plane {
        self.own_plane(id)
            .map_or_else(|| Plane::Workers { project: id.project.clone() }, Plane::Own)
    }

    /// Declared or not. They are asked for if they are not known.
    fn live_controllers(&mut self, plane: &PlaneId) -> Vec<(&'a Id, &'a Json)> {
        self.knows(Query::Survey(Survey { kind: Kind::Instance, project: plane.project.clone() }));
        self.observed.of_kind(Kind::Instance).filter(|(id, _)| plane.has_controller(id)).collect()
    }

    /// It is asked for if it is not known.
    fn fact(&mut self, plane: &PlaneId, fact: PlaneFact) -> Option<&'a Json> {
        let query = Query::Plane(plane.clone(), fact);
        self.knows(query.clone());
        self.observed.replies.get(&query)
    }

    fn stored_keys(&mut self, plane: &PlaneId) -> Option<Summary> {
        serde::Deserialize::deserialize(self.fact(plane, PlaneFact::Keys)?).ok()
    }

    fn plane_health(&mut self, plane: &PlaneId) -> Option<Result<PlaneHealth, String>> {
        self.fact(plane, PlaneFact::Health)?;
        self.observed.plane_health(plane)
    }
}
