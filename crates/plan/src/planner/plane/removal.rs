//! Deleting a control plane, and the parts that it no longer has.

use gkeel_kinds::Disruption;
use gkeel_spec::{Id, Kind};

use super::{DeclaredPlane, hazards, keys, records};
use crate::mark::DescriptionMark;
use crate::planner::absence::Absence;
use crate::planner::builder::{Builder, Chain};
use crate::planner::deletion::{Users, remove};
use crate::planner::{Declared, Wanted, simple};
use crate::{Action, Change, Work};

/// The parts that come and go with a setting, each before those that it uses.
const OPTIONAL: [Kind; 4] =
    [Kind::ForwardingRule, Kind::TargetTcpProxy, Kind::BackendService, Kind::Firewall];

/// The live resources of these kinds whose mark names the control plane, and that are not declared.
fn undeclared(builder: &Builder<'_>, family: &DeclaredPlane<'_, '_>, kinds: &[Kind]) -> Vec<Id> {
    let live = kinds.iter().flat_map(|kind| builder.observed.of_kind(*kind));
    live.filter(|(id, _)| id.project == family.id.project && !family.declared.ids.contains(id))
        .filter(|(id, live)| {
            let mark = DescriptionMark::of(live).unwrap_or_default();
            // What a joined pool has besides its group is for that pool's own file to remove.
            mark.plane.as_ref() == Some(&family.id.name)
                && (mark.worker_pool.is_none() || id.kind == Kind::InstanceGroupManager)
        })
        .map(|(id, _)| id.clone())
        .collect()
}

pub fn prune(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>) {
    let mut chain = Chain::default();
    family.parts(Kind::Firewall).for_each(|rule| chain.join(&builder.after(&rule.id)));
    for id in undeclared(builder, family, &OPTIONAL) {
        if builder.goes(&id, Absence::Prunable) {
            simple::delete(builder, &mut chain, &id);
        }
    }
}

/// Is called first with no `kind`, and then in each kind's turn. The names in DNS go first, while their addresses
/// still show whose they are, and the keys only after the controllers.
pub fn destroy<'a>(
    builder: &mut Builder<'a>,
    users: &mut Users,
    declared: &Declared<'a>,
    kind: Option<Kind>,
) {
    for family in DeclaredPlane::all(builder, declared) {
        match kind {
            None => begin(builder, users, &family),
            Some(Kind::InstanceGroup) => {
                family
                    .parts(Kind::InstanceGroup)
                    .for_each(|group| drop(remove(builder, users, group)));
            }
            // A live rule holds the address itself, and no link by which it could be told.
            Some(Kind::Address) => {
                let rules = builder.after_steps(|step| step.id.kind == Kind::ForwardingRule);
                family.parts(Kind::Address).for_each(|address| users.hold(&address.id, &rules));
            }
            Some(_) => {}
        }
    }
}

fn begin(builder: &mut Builder<'_>, users: &mut Users, family: &DeclaredPlane<'_, '_>) {
    hazards::require_same_cluster(builder, family);
    if let Some(stored) = builder.stored_keys(&family.id) {
        keys::require_fit(builder, family, &stored.about);
    }
    let own = family.resource.shown_id();
    let is_foreign =
        |it: &Wanted<'_>| builder.observed.get(&it.id).is_some() && !builder.is_ours(&it.id);
    if family.parts(Kind::Instance).any(is_foreign) {
        let problem = "another tool made its controllers, so gkeel will not delete it";
        family.refuse(builder, &own, problem.into(), "destroy it with the tool that made it");
    }
    for group in undeclared(builder, family, &[Kind::InstanceGroupManager]) {
        let problem = format!("the workers of {group} have joined it, and are not declared here");
        family.refuse(builder, &own, problem, "destroy that worker pool first");
    }
    let mut chain = Chain::default();
    for id in undeclared(builder, family, &OPTIONAL) {
        simple::delete(builder, &mut chain, &id);
        builder.observed.get(&id).into_iter().for_each(|live| users.add(&id, live, &chain));
    }
    for record @ Wanted { id, resource } in family.parts(Kind::DnsRecord) {
        let Some(live) = builder.observed.get(id) else { continue };
        let names_it =
            resource.body.get("rrdatas").is_some_and(|it| it.to_json() == live["rrdatas"]);
        let Some(target) = records::target(record).filter(|it| names_it && builder.is_ours(it))
        else {
            builder.keep(id, "it holds no address of this cluster");
            continue;
        };
        let change = Change::new(Action::Delete, id.clone(), Vec::new());
        let (change, mut chain) =
            (builder.change(change.disrupting(Disruption::Traffic)), Chain::default());
        builder.then(&mut chain, &[change], id, Work::Delete { drained: false });
        users.hold(target, &chain);
    }
    for controller in family.parts(Kind::Instance) {
        let chain = remove(builder, users, controller);
        users.hold(&family.id.secret(), &chain);
    }
    family.parts(Kind::Secret).for_each(|secret| drop(remove(builder, users, secret)));
}
