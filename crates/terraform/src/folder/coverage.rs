//! What a folder may declare besides the resources that were read, and what it protects.

use std::collections::BTreeSet;
use std::rc::Rc;

use gkeel_gke::PoolView;
use gkeel_hcl::{Declaration, Evaluator, Instance};
use gkeel_kinds::terraform::{Group, ManagedWhen};
use gkeel_kinds::{Removal, Storage};
use gkeel_spec::{Gap, Guard, Kind, Map, Node, Origin, Pattern, Resource, Value};

use super::blocks::{Managed, is_resource};
use super::managed::{is_unconditional, members};
use super::nodes::to_node;
use super::unread::{self, IAM_BINDING};
use super::world::World;
use crate::provider::{self, IAM_MEMBER};

/// The arguments that say which resource a block is.
const IDENTITY: [&str; 8] =
    ["name", "name_prefix", "cluster", "router", "project", "location", "region", "zone"];

/// The blocks that let a pod act as an account. Such a user is pruned once it is not declared.
const ON_ACCOUNT: [&str; 2] =
    ["google_service_account_iam_member", "google_service_account_iam_binding"];

/// When gkeel manages a block, if its kind is one that is deleted for being absent.
fn pruned(block: &Declaration) -> Option<ManagedWhen> {
    let (kind, when) = super::blocks::management(block)?;
    let is_entry = matches!(kind.declaration().storage, Storage::Entry { .. });
    (is_entry || kind.declaration().removal == Removal::Pruned).then_some(when)
}

pub fn gaps(world: &World, eval: &Evaluator, all: &[Managed], groups: &[Group]) -> Vec<Gap> {
    let mut gaps = unread::gaps(eval);
    // A `try` around such a file would hide the error, and give its fallback in the file's place.
    gaps.extend(eval.undecodable_files().into_iter().map(Gap::total));
    let mut add = |patterns: Vec<Pattern>, reason: String| {
        gaps.extend(
            patterns.into_iter().map(|resources| Gap { resources, reason: reason.clone() }),
        );
    };
    for Managed { address, resource } in all {
        if resource.unknown_identity().is_some() {
            add(
                candidates(world, resource),
                format!("it is not known whether {address} declares it"),
            );
        }
    }
    if !groups.contains(&Group::Iam)
        && all.iter().any(|it| it.resource.kind == Kind::ServiceAccount)
    {
        add(
            vec![Pattern::of_kind(Kind::Grant)],
            "grants are not read without `--manage iam`".into(),
        );
    }
    // A rule or a role that gkeel made may have moved to a block that only Terraform manages.
    let accounts = members(all).into_iter().collect();
    let is_unmanaged = |block: &Declaration| {
        pruned(block).is_some_and(|when| when != ManagedWhen::Always)
            || is_resource(block, &[IAM_BINDING])
    };
    let managed: BTreeSet<_> = all.iter().map(|it| &it.address).collect();
    world.peek(eval, || {
        for instance in eval.instances(is_unmanaged) {
            if managed.contains(&instance.address) || !is_unconditional(eval, &instance) {
                continue;
            }
            let reason = format!("{} may declare it", instance.address);
            add(patterns(world, eval, &instance, &accounts), reason);
        }
    });
    gaps
}

/// As in Terraform, `prevent_destroy` also holds for the instances that a block has lost.
pub fn guards(world: &World, eval: &Evaluator, all: &[Managed]) -> Vec<Guard> {
    let accounts = members(all).into_iter().collect();
    let is_guarded = |block: &Declaration| {
        (pruned(block).is_some_and(|when| when != ManagedWhen::Never)
            || is_resource(block, &ON_ACCOUNT))
            && ["prevent_destroy", "destroy"].iter().any(|it| block.has_lifecycle_setting(it))
    };
    let guards_of = |instance: &Rc<Instance>| {
        let setting = eval.lifecycle(instance).prevent_destroy?;
        let origin =
            Origin { spelling: Some("prevent_destroy".into()), ..Origin::written(setting) };
        let patterns = patterns(world, eval, instance, &accounts);
        Some(patterns.into_iter().map(move |resources| Guard { resources, origin: origin.clone() }))
    };
    eval.quietly(|| eval.stand_ins(is_guarded).iter().filter_map(guards_of).flatten().collect())
}

/// What a block stands for, by no more of its arguments than say so.
fn patterns(
    world: &World,
    eval: &Evaluator,
    instance: &Rc<Instance>,
    accounts: &BTreeSet<String>,
) -> Vec<Pattern> {
    let argument = |name: &str| Some(to_node(eval, &eval.argument(instance, name)?));
    let resource_type = &*instance.declaration.kind;
    let members = || argument("member").or_else(|| argument("members")).unwrap_or_default();
    if matches!(resource_type, IAM_MEMBER | IAM_BINDING) {
        return grants(&argument("role").unwrap_or_default(), &members(), accounts);
    }
    if ON_ACCOUNT.contains(&resource_type) {
        return users(&members());
    }
    let identity = IDENTITY.into_iter().filter_map(|name| Some((name.to_owned(), argument(name)?)));
    let arguments = Node::of(identity.collect::<Map>());
    let defaults = world.defaults(eval, instance, "google", &arguments);
    let resources = {
        let reading = &mut *world.reading.borrow_mut();
        let kept = (reading.diagnostics.len(), reading.made_up.clone());
        let resources = provider::read(
            &provider::ResourceBlock::new(resource_type, &arguments, &defaults),
            reading,
        );
        reading.diagnostics.truncate(kept.0);
        reading.made_up = kept.1;
        resources
    };
    resources.iter().flat_map(|resource| candidates(world, resource)).collect()
}

/// The role of each managed account that is, or may be, among `members`.
fn grants(role: &Node, members: &Node, accounts: &BTreeSet<String>) -> Vec<Pattern> {
    let is_named = |account: &&String| {
        members.any(&|member| match member.as_str() {
            Some(text) => text == *account,
            None => member.is_unknown() && account.starts_with(known_start(member)),
        })
    };
    let role = role.as_str().filter(|_| !role.origin.secret);
    let grant = |account| Pattern {
        name: role.map(|role| format!("{role} {account}")),
        ..Pattern::of_kind(Kind::IamMember)
    };
    accounts.iter().filter(is_named).map(grant).collect()
}

/// A user of an account goes by its member. One that is not known may be any.
fn users(members: &Node) -> Vec<Pattern> {
    let user = |member: &Node| Pattern {
        name: member.as_str().filter(|_| !member.origin.secret).map(str::to_lowercase),
        ..Pattern::of_kind(Kind::Grant)
    };
    members.as_list().unwrap_or(std::slice::from_ref(members)).iter().map(user).collect()
}

/// What a resource may turn out to be. A pool whose name is known in part is one of the live pools
/// whose names start so.
fn candidates(world: &World, resource: &Resource) -> Vec<Pattern> {
    let (pattern, start) = (Pattern::of(resource), known_start(&resource.name));
    let cluster =
        pattern.cluster.clone().filter(|_| resource.kind == Kind::NodePool && !start.is_empty());
    let live = cluster.and_then(|id| world.reading.borrow_mut().existing_cluster(&id));
    let Some((_, pools)) = live else { return vec![pattern] };
    let names = pools.into_iter().map(PoolView::declared_name);
    let fitting = names.filter(|name| name.starts_with(start));
    fitting.map(|name| Pattern { name: Some(name.to_owned()), ..pattern.clone() }).collect()
}

/// The text that an unknown string is sure to start with: `web-` of `web-${var.suffix}`.
pub fn known_start(node: &Node) -> &str {
    match &node.value {
        // An unknown that is described by a sentence may quote a template, but is not one.
        Value::Unknown(template) => template
            .split_once("${")
            .map(|(start, _)| start)
            .filter(|it| !it.contains(' '))
            .unwrap_or(""),
        _ => "",
    }
}
