//! Which blocks gkeel manages, and reading them into resources.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gkeel_hcl::{Callee, Declaration, Evaluator, Instance, Mode, ModuleCall, Value};
use gkeel_kinds::terraform::{Group, ManagedWhen};
use gkeel_kinds::{Planner, PolicyHolder, creation_order};
use gkeel_spec::{Kind, Node, Origin, Resource};

use super::blocks::{Managed, is_resource, management};
use super::calls;
use super::nodes::{arguments_of, to_node};
use super::world::World;
use crate::provider::{self, IAM_MEMBER, Lifecycle};
use crate::typhoon::cluster::tie_pools;

/// How many blocks of one type in one file a sample holds.
const SAMPLED: usize = 3;

/// Leaves the first few blocks of each type in each file, if that is a small share of them all.
/// Returns whether it did.
pub fn thin_out(blocks: &mut Vec<Rc<Instance>>) -> bool {
    let mut counts = HashMap::new();
    let sample = blocks.iter().filter(|block| {
        let count =
            counts.entry((block.declaration.header.file, &block.declaration.kind)).or_insert(0);
        *count += 1;
        *count <= SAMPLED
    });
    let sample: Vec<_> = sample.cloned().collect();
    let is_worth_it = sample.len() * 3 <= blocks.len();
    if is_worth_it {
        *blocks = sample;
    }
    is_worth_it
}

/// Reads the `primary` blocks, what they refer to, and the groups that were asked for.
pub fn read(
    world: &World,
    eval: &Evaluator,
    primary: &[Rc<Instance>],
    groups: &[Group],
) -> Vec<Managed> {
    let mut all = Vec::new();
    let is_call = |instance: &Rc<Instance>| instance.declaration.mode == Mode::Module;
    for alike in primary.chunk_by(|one, other| is_call(one) && is_call(other)) {
        for call in alike.iter().filter(|it| is_call(it) && !eval.is_exhausted()) {
            calls::evaluate(world, eval, call);
        }
        calls::read_together(world, alike);
        for instance in alike.iter().take_while(|_| !eval.is_exhausted()) {
            all.extend(declared_by(world, eval, instance));
        }
    }
    super::unnamed::tell_apart(world, eval, &mut all);
    tie_pools(all.iter_mut().map(|it| &mut it.resource));
    let referred = all.iter().flat_map(|it| referred_to(&it.resource)).collect();
    for form in creation_order().into_iter().filter_map(provider::terraform) {
        if form.managed == ManagedWhen::WhenReferred {
            all.extend(sought(world, eval, (form.types, form.attribute), &referred));
        }
    }
    let is_asked = |block: &Declaration| group_of(block).is_some_and(|it| groups.contains(&it));
    // An account's roles are found before other grants, so that its mark can record them.
    all.extend(others(world, eval, &all, |block| is_asked(block) && !is_grant(block)));
    all.extend(sought(world, eval, (&[IAM_MEMBER], "member"), &members(&all)));
    all.extend(others(world, eval, &all, |block| is_asked(block) && is_grant(block)));
    pools_after_their_clusters(all)
}

/// The `--manage` that takes a block over.
fn group_of(block: &Declaration) -> Option<Group> {
    if is_grant(block) { Some(Group::Iam) } else { Group::of(management(block)?.0) }
}

/// Each `--manage` that takes nothing over, with that as the reason.
pub fn idle_flags(eval: &Evaluator, groups: &[Group]) -> Vec<(String, &'static str)> {
    let is_of = |block: &Declaration, group| match group {
        Group::ControlPlane => calls::is_cluster_call(block),
        _ => group_of(block) == Some(group),
    };
    let is_idle = |group: &&Group| !eval.declarations().iter().any(|it| is_of(it, **group));
    let is_absent = |call: &ModuleCall| matches!(call.target, Callee::NotInstalled);
    let why = match eval.declarations().iter().any(|block| block.call().is_some_and(is_absent)) {
        true => "what was read has no such resource; run `init` to download the folder's modules",
        false => "the folder has no such resource",
    };
    groups.iter().filter(is_idle).map(|it| (format!("--manage {}", it.as_str()), why)).collect()
}

/// Whether `--manage` takes over all that a block makes, which may be nothing.
pub fn is_taken_over(block: &Declaration, groups: &[Group]) -> bool {
    // A grant may have a condition.
    !is_grant(block) && group_of(block).is_some_and(|it| groups.contains(&it))
}

fn is_grant(block: &Declaration) -> bool {
    block.mode == Mode::Resource && PolicyHolder::of_terraform(&block.kind).is_some()
}

/// Reads the chosen blocks, but for those that have been read already.
fn others(
    world: &World,
    eval: &Evaluator,
    read: &[Managed],
    is_chosen: impl Fn(&Declaration) -> bool,
) -> Vec<Managed> {
    let mut instances = eval.instances(is_chosen);
    if !instances.is_empty() {
        let read: HashSet<_> = read.iter().map(|it| &it.address).collect();
        instances.retain(|it| !read.contains(&it.address) && is_unconditional(eval, it));
    }
    let mut all = Vec::new();
    for instance in instances.iter().take_while(|_| !eval.is_exhausted()) {
        let holder = PolicyHolder::of_terraform(&instance.declaration.kind);
        let resources = plain(world, eval, instance, holder).into_iter();
        all.extend(
            resources.map(|resource| Managed { address: instance.address.clone(), resource }),
        );
    }
    all
}

/// What only `--manage` would take over, for the rules to look at. Its mistakes are not reported,
/// and nothing is looked up for it.
pub fn unmanaged(world: &World, eval: &Evaluator, managed: &[Managed]) -> Vec<Resource> {
    let is_chosen =
        |block: &Declaration| matches!(management(block), Some((_, ManagedWhen::OnRequest)));
    let kept = {
        let reading = world.reading.borrow();
        (reading.diagnostics.len(), reading.gaps.len(), reading.made_up.clone())
    };
    let all = world.peek(eval, || others(world, eval, managed, is_chosen));
    let reading = &mut *world.reading.borrow_mut();
    reading.diagnostics.truncate(kept.0);
    reading.gaps.truncate(kept.1);
    reading.made_up = kept.2;
    all.into_iter().map(|it| it.resource).filter(|_| !eval.is_exhausted()).collect()
}

fn declared_by(world: &World, eval: &Evaluator, instance: &Rc<Instance>) -> Vec<Managed> {
    let resources = match instance.declaration.mode {
        Mode::Module => calls::resources(world, eval, instance),
        _ => plain(world, eval, instance, None),
    };
    let managed = |resource| Managed { address: instance.address.clone(), resource };
    resources.into_iter().map(managed).collect()
}

/// A string, or the name of an unknown. Two unknowns of one name are one value.
fn text_of(node: &Node) -> Option<String> {
    match &node.value {
        gkeel_spec::Value::Unknown(what) => Some(what.to_string()),
        _ => node.as_str().map(str::to_owned),
    }
}

/// The texts by which a cluster or a pool refers to other resources.
pub fn referred_to(resource: &Resource) -> impl Iterator<Item = String> {
    let references = resource.kind.references();
    let references = references.filter(|it| it.from.declaration().planner == Planner::Clusters);
    references.filter_map(|reference| text_of(resource.body.at(reference.field)?))
}

/// The managed accounts, as a grant names them.
pub fn members(all: &[Managed]) -> HashSet<String> {
    let accounts = all.iter().map(|it| &it.resource).filter(|it| it.kind == Kind::ServiceAccount);
    accounts.filter_map(|it| Some(format!("serviceAccount:{}", text_of(&it.name)?))).collect()
}

/// A grant under a condition is more than a role, and stays Terraform's.
pub fn is_unconditional(eval: &Evaluator, instance: &Rc<Instance>) -> bool {
    let is_empty = |blocks: Value| blocks.as_seq().is_some_and(|blocks| blocks.is_empty());
    eval.argument(instance, "condition").is_none_or(is_empty)
}

/// Reads the resources of one type whose attribute is among `wanted`. The others may be broken.
fn sought(
    world: &World,
    eval: &Evaluator,
    (types, attribute): (&[&str], &str),
    wanted: &HashSet<String>,
) -> Vec<Managed> {
    if wanted.is_empty() {
        return Vec::new();
    }
    let instances = world.peek(eval, || {
        let mut all = eval.instances(|declaration| is_resource(declaration, types));
        all.retain(|instance| is_unconditional(eval, instance));
        all.retain(|instance| {
            let own = text_of(&to_node(eval, &eval.attribute(instance, attribute)));
            own.is_some_and(|own| wanted.contains(&own))
        });
        all
    });
    instances.iter().flat_map(|instance| declared_by(world, eval, instance)).collect()
}

/// With a `holder`, the block is read as a grant on it.
fn plain(
    world: &World,
    eval: &Evaluator,
    instance: &Rc<Instance>,
    holder: Option<&PolicyHolder>,
) -> Vec<Resource> {
    let resource_type = &*instance.declaration.kind;
    let form = provider::kind_of(resource_type).and_then(provider::terraform);
    let identity = holder.map_or(form.map_or("name", |form| form.name), |_| "role");
    let (_, arguments) = arguments_of(eval, instance, identity);
    let defaults = world.defaults(eval, instance, "google", &arguments);
    let written = eval.lifecycle(instance);
    let lifecycle = Lifecycle {
        ignore_changes: written.ignored.iter().map(|entry| entry.path.iter().collect()).collect(),
        prevent_destroy: written.prevent_destroy.map(Origin::written),
    };
    let block = provider::ResourceBlock {
        lifecycle,
        ..provider::ResourceBlock::new(resource_type, &arguments, &defaults)
    };
    let reading = &mut world.reading.borrow_mut();
    match holder {
        Some(holder) => vec![provider::grant::read(holder, &instance.address, &block, reading)],
        None => provider::read(&block, reading),
    }
}

/// Files are read in the order of their names, so a pool may be written before its cluster.
fn pools_after_their_clusters(all: Vec<Managed>) -> Vec<Managed> {
    let resources = all.iter().map(|it| &it.resource);
    let clusters = resources.enumerate().filter(|(_, it)| it.kind == Kind::Cluster);
    let places: HashMap<_, _> =
        clusters.map(|(at, it)| (it.as_cluster_ref().shown_id(), at)).rev().collect();
    let mut placed: Vec<_> = all.into_iter().enumerate().collect();
    placed.sort_by_cached_key(|(at, Managed { resource, .. })| {
        let cluster = resource.cluster.as_ref().filter(|_| resource.kind == Kind::NodePool);
        (
            cluster.and_then(|it| places.get(&it.shown_id())).copied().unwrap_or(*at),
            cluster.is_some(),
        )
    });
    placed.into_iter().map(|(_, managed)| managed).collect()
}
