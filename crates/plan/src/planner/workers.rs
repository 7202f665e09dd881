//! A self-managed worker pool: a new template is made, the group is pointed at it and rolled, and
//! only then does the old template go.

use std::collections::BTreeSet;

use gkeel_gke::{GroupView, link};
use gkeel_live::{Query, Survey};
use gkeel_spec::{Id, Kind, Sizing, Value};
use serde_json::{Value as Json, json};

use super::absence::Absence;
use super::builder::{Builder, Chain, Differences};
use super::{Wanted, plane, simple, template};
use crate::diff::diff;
use crate::json::{at, integer, is_zero, text};
use crate::mark::DescriptionMark;
use crate::{Action, Change, Disruption, Edit, FieldChange, Permission, Reason, Work};

const ROLLOUT: &str = "updatePolicy.type";
const UNDRAINED: &str = "its machines go without being drained";
const UNAVAILABLE: &str = "updatePolicy.maxUnavailable.fixed";

pub fn plan(builder: &mut Builder<'_>, name: &str, parts: &[Wanted<'_>]) {
    let of_kind = |kind| parts.iter().filter(move |part| part.id.kind == kind);
    let live_group =
        of_kind(Kind::InstanceGroupManager).find_map(|group| builder.observed.get(&group.id));
    let keeps_template =
        live_group.is_some() && of_kind(Kind::InstanceGroupManager).any(ignores_its_template);
    let is_held = of_kind(Kind::InstanceGroupManager).any(|it| plane::holds_back(builder, it));
    let keeps_template = keeps_template || is_held;
    let mut settled = Chain::default();
    for part in order_of_parts().into_iter().flat_map(of_kind) {
        match (part.id.kind, builder.observed.get(&part.id)) {
            (Kind::InstanceGroupManager, None) if plane::postpone_pool(builder, part) => {}
            (Kind::InstanceTemplate, _) if keeps_template => {}
            // Its name is a hash of its content, so one that exists is right.
            (Kind::InstanceTemplate, Some(_)) => {}
            (Kind::InstanceTemplate, None) => template::create(builder, part, live_group),
            (Kind::InstanceGroupManager, live) => {
                settled = plane::start_of_pool(builder, part);
                group(builder, &mut settled, part, live, is_held);
                builder.provide(&part.id, &settled);
            }
            _ => simple::plan(builder, part),
        }
    }
    if keeps_template || of_kind(Kind::InstanceTemplate).next().is_none() {
        return;
    }
    let mut old = old_groups(builder, name, parts);
    let declared_group = of_kind(Kind::InstanceGroupManager).next();
    old.retain(|id| match declared_group {
        // It is the same worker pool, so what the file says of protection holds for it.
        Some(group)
            if builder.permits(Permission::Prune) && builder.spec.coverage.doubt(id).is_none() =>
        {
            builder.require_unprotected(id, group.resource);
            true
        }
        _ => builder.goes(id, Absence::Prunable),
    });
    delete_groups(builder, &mut settled, &old);
    for template in old_templates(builder, name, parts, &old) {
        simple::delete(builder, &mut settled.clone(), &template);
    }
}

/// Each comes after those that it refers to. Saved plans hold a pool's changes in this order.
pub fn order_of_parts() -> Vec<Kind> {
    Kind::all().collect()
}

/// What gkeel made for this pool, in its region or globally, and that is not declared.
fn undeclared(builder: &mut Builder<'_>, kind: Kind, name: &str, parts: &[Wanted<'_>]) -> Vec<Id> {
    let Some(group) = parts.iter().find(|part| part.id.kind == Kind::InstanceGroupManager) else {
        return Vec::new();
    };
    let Id { project, location, .. } = &group.id;
    builder.knows(Query::Survey(Survey { kind, project: project.clone() }));
    let is_ours = |id: &Id, live| {
        id.project == *project
            && (id.location == *location || id.location.is_empty())
            && DescriptionMark::of(live).and_then(|note| note.worker_pool).as_deref() == Some(name)
    };
    (builder.observed.of_kind(kind))
        .filter(|(id, live)| is_ours(id, live) && parts.iter().all(|part| part.id != **id))
        .map(|(id, _)| id.clone())
        .collect()
}

/// So it is when something in the template is made up, and only fit for a new group.
fn ignores_its_template(group: &Wanted<'_>) -> bool {
    let fields = ["versions", "instanceTemplate"].map(gkeel_spec::FieldPath::from);
    group.resource.options.ignore.iter().any(|path| fields.iter().any(|it| it.starts_with(path)))
}

/// The group that the pool had under another name, before its layout changed.
pub fn old_groups(builder: &mut Builder<'_>, name: &str, parts: &[Wanted<'_>]) -> Vec<Id> {
    undeclared(builder, Kind::InstanceGroupManager, name, parts)
}

pub fn delete_groups(builder: &mut Builder<'_>, chain: &mut Chain, groups: &[Id]) {
    for id in groups {
        let change = Change::new(Action::Delete, id.clone(), Vec::new());
        let change = builder.change(change.disrupting(Disruption::Nodes).note(UNDRAINED));
        builder.then(chain, &[change], id, Work::Delete { drained: false });
    }
}

/// The templates that no group needs once the pool's own is rolled and those `going` are gone.
pub fn old_templates(
    builder: &mut Builder<'_>,
    name: &str,
    parts: &[Wanted<'_>],
    going: &[Id],
) -> Vec<Id> {
    let mut templates = undeclared(builder, Kind::InstanceTemplate, name, parts);
    let stays = |id: &Id| !going.contains(id) && parts.iter().all(|part| part.id != *id);
    if let Some(project) = templates.first().map(|template| template.project.clone()) {
        if !builder.observed.is_complete(&Survey { kind: Kind::InstanceGroupManager, project }) {
            // A group that was not listed may use them.
            return Vec::new();
        }
        let others =
            builder.observed.of_kind(Kind::InstanceGroupManager).filter(|(id, _)| stays(id));
        let used: BTreeSet<_> = others.flat_map(|(_, live)| GroupView(live).templates()).collect();
        templates.retain(|id| !used.contains(id.to_string().as_str()));
    }
    templates
}

/// Takes the change of template out of `fields`. Returns it as it is sent, and as it is shown.
fn take_repointing(
    fields: &mut Vec<FieldChange>,
    live: &Json,
) -> Option<(FieldChange, FieldChange)> {
    let repoints = |field: &FieldChange| {
        ["versions", "instanceTemplate"].iter().any(|it| field.path.is_under(it))
    };
    let field = fields.remove(fields.iter().position(repoints)?);
    // A live group always has `versions`, which override its `instanceTemplate`.
    let versions =
        if field.to.is_array() { field.to } else { json!([{"instanceTemplate": field.to}]) };
    let names = |group: &Json| {
        let paths: BTreeSet<_> = GroupView(group).templates().map(link::name).collect();
        Vec::from_iter(paths).join(", ")
    };
    let shown =
        FieldChange::new("instanceTemplate", names(live), names(&json!({"versions": versions})));
    let shown = FieldChange { span: field.span, effect: Disruption::Nodes, ..shown };
    Some((FieldChange::new("versions", field.from, versions), shown))
}

/// What makes a group that declares no update policy replace its machines, new ones first.
fn start_rolling(wanted: &Wanted<'_>, live: &Json) -> Vec<FieldChange> {
    if wanted.resource.body.at(ROLLOUT).is_some() || at(live, ROLLOUT) == "PROACTIVE" {
        return Vec::new();
    }
    let mut fields = vec![FieldChange::new(ROLLOUT, at(live, ROLLOUT).clone(), "PROACTIVE")];
    if !is_zero(at(live, UNAVAILABLE)) && !is_zero(at(live, "updatePolicy.maxSurge")) {
        fields.push(FieldChange::new(UNAVAILABLE, at(live, UNAVAILABLE).clone(), 0));
    }
    fields
}

fn warn_of_unknown_template(builder: &mut Builder<'_>, Wanted { id, resource }: &Wanted<'_>) {
    for (_, node) in
        resource.body.unknowns().iter().filter(|(path, _)| !path.is_under("targetSize"))
    {
        if let Value::Unknown(source) = &node.value {
            let text = format!(
                "keeps its template, as {source} is not known; supply it with --var, --state or --set"
            );
            builder.warn(id, text);
        }
    }
}

/// With `is_held`, a live group stays on its template.
fn group(
    builder: &mut Builder<'_>,
    chain: &mut Chain,
    wanted: &Wanted<'_>,
    live: Option<&Json>,
    is_held: bool,
) {
    let Wanted { id, resource } = wanted;
    let Some(live) = live else {
        let change = builder.change(simple::creation(wanted));
        simple::create(builder, chain, change, wanted);
        plane::await_api_server(builder, chain, change, wanted);
        return builder.then(chain, &[change], id, Work::Settle);
    };
    builder.adopt(chain, id, resource, live, false);
    builder.update_mark(chain, id, resource, live, false);
    let differences = Differences::new(id.kind, diff(resource, live));
    builder.refuse_unsupported(id, &differences);
    warn_of_unknown_template(builder, wanted);
    let mut fields = differences.routed;
    for field in fields.iter_mut().filter(|field| field.path.is_under("targetSize")) {
        if integer(&field.to) < integer(&field.from) {
            field.effect = Disruption::Nodes;
        }
    }
    let repointing = take_repointing(&mut fields, live).filter(|_| !is_held);
    let rolls = repointing.is_some() || *at(live, "status.versionTarget.isReached") == false;
    let drains = resource.plane().is_some() || builder.permits(Permission::DrainWorkers);
    if rolls && !drains {
        fields.extend(start_rolling(wanted, live));
    }
    let mut patched = fields.clone();
    patched.retain(|field| !field.path.is_under("targetSize"));
    if let Some((sent, shown)) = repointing {
        patched.push(sent);
        fields.insert(0, shown);
    }
    for path in ["status.versionTarget.isReached", "status.isStable"] {
        if fields.is_empty() && *at(live, path) == false {
            fields.push(FieldChange::new(path, false, true));
        }
    }
    if drains
        && has_cordoned_nodes(builder, wanted, live, rolls || !fields.is_empty())
        && fields.is_empty()
    {
        fields.push(FieldChange::new("status.cordoned", true, false));
    }
    if fields.is_empty() {
        return;
    }

    let size = resource.body.get("targetSize").and_then(|node| node.as_i64());
    let size = size.filter(|_| resource.options.sizing == Sizing::Kept);
    let resize = size.filter(|_| fields.iter().any(|field| field.path.is_under("targetSize")));
    let mut change = Change::new(Action::Update, id.clone(), fields).at(resource.origin.anchor());
    if rolls {
        change = change.disrupting(Disruption::Nodes);
    }
    if change.disruption == Disruption::Nodes {
        change = change.note(match drains {
            true => "each machine is drained before it goes",
            false => "machines go without being drained; pass --drain-kubeconfig to drain them",
        });
    }
    let change = builder.change(change);
    if drains {
        builder.take_lease(chain, change, id);
        // While gkeel rolls the group, Compute Engine must not.
        let rollout = resource
            .body
            .at(ROLLOUT)
            .map_or_else(|| at(live, ROLLOUT).clone(), |node| node.to_json());
        patched.retain(|field| !field.path.is_under(ROLLOUT));
        patched.extend(rolls.then(|| FieldChange::new(ROLLOUT, Json::Null, "OPPORTUNISTIC")));
        builder.edit(chain, change, id, Edit::group(id.kind, &patched));
        let size = size.or(integer(&live["targetSize"])).unwrap_or(0);
        builder.then(chain, &[change], id, Work::Roll(size));
        builder.edit(chain, change, id, Edit::setting(id.kind, ROLLOUT, rollout));
        chain.lease = None;
    } else {
        builder.edit(chain, change, id, Edit::group(id.kind, &patched));
        if let Some(to) = resize {
            let from = integer(&live["targetSize"]).unwrap_or(0);
            builder.then(chain, &[change], id, Work::Resize { from, to });
        }
    }
    builder.then(chain, &[change], id, Work::Settle);
}

pub fn is_member(group: &Json, instance: &str) -> bool {
    instance.rsplit_once('-').is_some_and(|(base, _)| base == text(group, "baseInstanceName"))
}

/// Whether a drain was cut short. With `required`, an unreachable control plane is an obstacle.
fn has_cordoned_nodes(
    builder: &mut Builder<'_>,
    wanted: &Wanted<'_>,
    live: &Json,
    required: bool,
) -> bool {
    if let Some(own) = wanted.resource.plane().filter(|_| !required)
        && !plane::has_cordons(builder, &own)
    {
        return false;
    }
    let plane = builder.plane_of_group(&wanted.id);
    builder.knows(Query::Workloads(plane.clone()));
    match builder.observed.workloads.get(&plane) {
        Some(Ok(workloads)) => workloads
            .nodes
            .iter()
            .any(|node| node.is_cordoned_by_us() && is_member(live, node.instance())),
        Some(Err(cause)) if required => {
            builder.obstruct(&wanted.id, None, Reason::Unreachable { cause: cause.clone() });
            false
        }
        _ => false,
    }
}
