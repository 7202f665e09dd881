//! Telling apart the pools of one cluster that have no `name`, and the same `name_prefix`.

use std::collections::BTreeMap;

use gkeel_hcl::Evaluator;
use gkeel_spec::{Kind, Node, Value, short_hash};

use super::blocks::Managed;
use super::world::World;
use crate::provider::pool::{NAME_PREFIX, SUFFIX_DIGITS, WHICH_POOL, is_made_from};

/// `all` is in the order in which it was read.
pub fn tell_apart(world: &World, eval: &Evaluator, all: &mut [Managed]) {
    let prefixes = std::mem::take(&mut world.reading.borrow_mut().pool_prefixes);
    let is_unnamed = |it: &&mut Managed| {
        it.resource.kind == Kind::NodePool
            && it.resource.name.origin.spelling.as_deref() == Some(NAME_PREFIX)
    };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (pool, prefix) in all.iter_mut().filter(is_unnamed).zip(prefixes) {
        let cluster = pool.resource.cluster.as_ref().map(|it| it.shown_id());
        groups.entry((cluster, prefix)).or_default().push(pool);
    }
    for ((_, prefix), mut pools) in groups {
        if matches!(&pools[..], [only] if !only.resource.name.is_unknown()) {
            continue;
        }
        let names = names(world, eval, &prefix, &pools);
        for (Managed { resource, .. }, name) in pools.iter_mut().map(|it| &mut **it).zip(names) {
            resource.name.value =
                name.map_or_else(|| Value::Unknown(WHICH_POOL.into()), Value::from);
            resource.body.set("name", resource.name.clone());
        }
    }
}

/// A live pool is a block's if gkeel named it after that block, if the state says so, or if nothing else
/// has its machine type. None for a block that may be any of those that remain.
fn names(
    world: &World,
    eval: &Evaluator,
    prefix: &str,
    pools: &[&mut Managed],
) -> Vec<Option<String>> {
    let cluster = pools.first().and_then(|it| it.resource.cluster.as_ref()?.id());
    let live = cluster.and_then(|id| world.reading.borrow_mut().pools_of(&id));
    let mut free: BTreeMap<_, _> = (live.into_iter().flatten())
        .filter(|it| is_made_from(prefix, it.declared_name()))
        .map(|it| (it.declared_name().to_owned(), it.0["config"]["machineType"].as_str()))
        .collect();
    let own_name = |at: usize| {
        let address = &pools[at].address;
        let place_in_block = pools[..at].iter().filter(|it| it.address == *address).count();
        format!("{prefix}{}", short_hash(&format!("{address} {place_in_block}"), SUFFIX_DIGITS))
    };
    let stored_name = |at: usize| {
        let address = &pools[at].address;
        let name =
            world.own_state(eval, &format!("{address}.name"))?.attribute(address, "", "name")?;
        name.as_str().map(str::to_owned)
    };
    let machine =
        |at: usize| pools[at].resource.body.at("config.machineType").and_then(Node::as_str);

    let mut names = vec![None; pools.len()];
    let open = |names: &[Option<String>]| {
        (0..names.len()).filter(|at| names[*at].is_none()).collect::<Vec<_>>()
    };
    for at in open(&names) {
        names[at] = Some(own_name(at)).filter(|name| free.remove(name).is_some());
    }
    for at in open(&names) {
        if !free.is_empty() {
            names[at] = stored_name(at).filter(|name| free.remove(name).is_some());
        }
    }
    let rivals = open(&names);
    for &at in &rivals {
        let alike: Vec<_> = free
            .iter()
            .filter(|(_, it)| **it == machine(at))
            .map(|(name, _)| name.clone())
            .collect();
        if let ([name], 1) =
            (&alike[..], rivals.iter().filter(|it| machine(**it) == machine(at)).count())
        {
            names[at] = free.remove_entry(name).map(|(name, _)| name);
        }
    }
    match (&open(&names)[..], free.len()) {
        (new, 0) => new.iter().for_each(|at| names[*at] = Some(own_name(*at))),
        ([last], 1) => names[*last] = free.into_keys().next(),
        _ => {}
    }
    names
}
