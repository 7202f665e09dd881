//! A controller holds etcd's data. A difference on one waits until `--replace` names it.

use gkeel_gke::link;
use gkeel_kinds::Disruption;
use gkeel_live::Plane;
use gkeel_spec::Kind;
use serde_json::Value as Json;

use super::{DeclaredPlane, hazards};
use crate::json::{integer, text};
use crate::mark::{self, DescriptionMark};
use crate::planner::builder::{Builder, Chain};
use crate::planner::template::{user_data, user_data_changes};
use crate::planner::{Wanted, simple};
use crate::{Action, Change, Expected, FieldChange, PlaneWork, Work, quorum_doubt};

pub fn plan(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>) {
    hazards::require_same_cluster(builder, family);
    let (mut replaced, mut foreign) = (false, false);
    let (mut missing, mut unnamed) = (Vec::new(), Vec::new());
    for wanted @ Wanted { id, .. } in family.parts(Kind::Instance) {
        let name = flag_name(family, wanted);
        // It may be gone, if the same command was cut short.
        let is_named = builder.is_named_for_replacement(id, [name.clone(), id.to_string()]);
        let Some(live) = builder.observed.get(id) else {
            missing.push(id);
            unnamed.extend((!is_named).then_some(name));
            hazards::require_near_version(builder, family, id);
            let mut chain = builder.after(&family.id.secret());
            let change = builder.change(simple::creation(wanted));
            if is_remembered(builder, family, &id.name) {
                builder.then(&mut chain, &[change], id, Work::Plane(PlaneWork::Forget));
            }
            simple::create(builder, &mut chain, change, wanted);
            builder.provide(id, &chain);
            continue;
        };
        let is_ours = mark::is_ours(id.kind, live);
        let waiting = if is_ours { differences(wanted, live) } else { Vec::new() };
        foreign |= !is_ours;
        if is_named {
            if std::mem::replace(&mut replaced, true) {
                let help = "name one controller, and the next once this apply has ended";
                family.refuse(
                    builder,
                    id,
                    "only one controller is replaced at a time".into(),
                    help,
                );
            }
            replace(builder, family, wanted, live, waiting);
        } else if !waiting.is_empty() {
            let paths: Vec<_> = waiting.iter().map(|field| field.path.to_string()).collect();
            let way = match family.controller_names().len() {
                ..3 => "with fewer than three controllers, even --replace would lose it".to_owned(),
                _ => format!("pass --replace {name} to make it anew"),
            };
            let paths = paths.join(", ");
            builder.warn(
                id,
                format!(
                    "a difference waits ({paths}), since a controller holds etcd's data; {way}"
                ),
            );
        }
    }
    hazards::require_harmless_creation(builder, family, &missing, &unnamed);
    if foreign {
        let text = "another tool made its controllers, so their settings and snippets are not compared, and change nothing";
        builder.warn(&family.resource.shown_id(), text);
    }
}

/// Whether the running cluster still shows a controller that is gone.
fn is_remembered(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>, machine: &str) -> bool {
    hazards::has_run(builder, family)
        && family.parts(Kind::Instance).any(|it| builder.observed.get(&it.id).is_some())
        && matches!(builder.plane_health(&family.id), Some(Ok(health)) if health.remembers(machine))
}

/// `CLUSTER/controller-N`.
fn flag_name(family: &DeclaredPlane<'_, '_>, controller: &Wanted<'_>) -> String {
    let own = controller.id.name.strip_prefix(&family.id.name).unwrap_or_default();
    format!("{}/{}", family.id.name, own.trim_start_matches('-'))
}

fn differences(Wanted { resource, .. }: &Wanted<'_>, live: &Json) -> Vec<FieldChange> {
    let wanted = resource.body.to_json();
    let settings = |machine: &Json| {
        let disk = DescriptionMark::split(text(machine, "description")).0;
        [("machineType", link::name(text(machine, "machineType"))), ("description", disk)]
            .map(|(path, value)| (path, value.to_owned()))
    };
    let pairs = settings(live).into_iter().zip(settings(&wanted));
    let mut fields: Vec<_> = pairs
        .filter(|((_, from), (_, to))| from != to && !to.is_empty())
        .map(|((path, from), (_, to))| FieldChange::new(path, from, to))
        .collect();
    if !user_data(&wanted).is_empty() {
        fields.extend(user_data_changes(live, &wanted));
    }
    fields
}

fn replace(
    builder: &mut Builder<'_>,
    family: &DeclaredPlane<'_, '_>,
    wanted: &Wanted<'_>,
    live: &Json,
    fields: Vec<FieldChange>,
) {
    let Wanted { id, resource } = wanted;
    let all = family.controller_names();
    if !mark::is_ours(id.kind, live) {
        let problem = "another tool made it, so gkeel cannot see whether etcd could do without it";
        return family.refuse(
            builder,
            id,
            problem.into(),
            "make a new cluster, and move the workloads there",
        );
    }
    // The API server takes most of a minute to notice that a machine has gone.
    let is_down = |other: &&Wanted<'_>| {
        other.id != *id
            && builder
                .observed
                .get(&other.id)
                .is_none_or(|it| gkeel_gke::Status::of(it) != gkeel_gke::Status::Running)
    };
    let down = family.parts(Kind::Instance).find(is_down);
    let doubt = down.map(|other| format!("{} is not running", other.id.name)).or_else(|| {
        builder.plane_health(&family.id).and_then(|health| quorum_doubt(&all, &id.name, &health))
    });
    if let Some(doubt) = doubt {
        let help = "a controller is replaced only while the others have quorum; mend those first";
        family.refuse(builder, id, format!("it cannot be replaced: {doubt}"), help);
    }
    hazards::require_near_version(builder, family, id);
    hazards::require_near_kubelets(builder, family, id);
    builder.require_unprotected(&family.id.secret(), resource);
    let change = Change::new(Action::Replace, id.clone(), fields).at(resource.origin.anchor());
    let note =
        "it is deleted with no drain, made again at the same address, and then joins etcd anew";
    let change = builder.change(change.disrupting(Disruption::ControlPlane).note(note));

    let mut chain = builder.after(&family.id.secret());
    builder.then(&mut chain, &[change], id, Work::Lock);
    chain.lease = Some(Plane::Own(family.id.clone()));
    builder.then(&mut chain, &[change], id, Work::Plane(PlaneWork::RequireQuorum(all)));
    builder.then(&mut chain, &[change], id, Work::Delete { drained: false });
    builder.then(&mut chain, &[change], id, Work::Plane(PlaneWork::Forget));
    simple::create(builder, &mut chain, change, wanted);
    // With the old address, its name in DNS stays right.
    if let Some(Work::Create(body)) = builder.plan.steps.last_mut().map(|step| &mut step.work)
        && let Some(interface) = body.pointer_mut("/networkInterfaces/0")
    {
        interface["networkIP"] = live["networkInterfaces"][0]["networkIP"].clone();
    }
    builder.provide(id, &chain);
    let expected =
        Expected { controllers: vec![id.name.clone()], is_ours: true, ..Expected::default() };
    builder.then(&mut chain, &[change], id, Work::Plane(PlaneWork::Await(expected)));
    // Worker pools start from the secret, and so are rolled only once the controller is back.
    builder.provide(&family.id.secret(), &chain);
}

/// Each zone's group, and the controllers in it. A machine that is deleted leaves its group.
pub fn plan_groups(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>) {
    for group @ Wanted { id, resource } in family.parts(Kind::InstanceGroup) {
        simple::plan(builder, group);
        let members: Vec<_> =
            family.parts(Kind::Instance).filter(|it| it.id.location == id.location).collect();
        let is_made =
            |member: &&Wanted<'_>| builder.plan.changes.iter().any(|it| it.id == member.id);
        let live = builder.observed.get(id).map(|live| integer(&live["size"]).unwrap_or(0));
        let is_short =
            live.is_none_or(|size| usize::try_from(size).is_ok_and(|it| it < members.len()));
        if !is_short && !members.iter().any(is_made) {
            continue;
        }
        let change =
            builder.plan.changes.iter().rposition(|it| it.id == *id).unwrap_or_else(|| {
                builder.change(
                    Change::new(Action::Update, id.clone(), Vec::new())
                        .at(resource.origin.anchor()),
                )
            });
        let names = Json::from_iter(members.iter().map(|it| it.id.name.as_str()));
        builder.plan.changes[change].fields.push(FieldChange::new("instances", Json::Null, names));
        let mut chain = Chain::default();
        members.iter().chain([&group]).for_each(|it| chain.join(&builder.after(&it.id)));
        let paths = members.iter().map(|it| it.id.to_string()).collect();
        builder.then(&mut chain, &[change], id, Work::Plane(PlaneWork::AddMachines(paths)));
        builder.provide(id, &chain);
    }
}
