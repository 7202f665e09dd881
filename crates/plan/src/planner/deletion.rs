//! Deleting one declared resource, after the deletions of what uses it.

use std::collections::HashMap;

use gkeel_live::Query;
use gkeel_spec::Id;
use serde_json::Value as Json;

use super::builder::{Builder, Chain};
use super::{Wanted, simple, stored_in};
use crate::Reason;

/// For each resource, the deletions that must come before its own.
#[derive(Default)]
pub struct Users(HashMap<Id, Chain>);

impl Users {
    pub fn add(&mut self, user: &Id, live: &Json, deletion: &Chain) {
        for used in user.referred(live).iter().chain(&user.entry().map(|entry| entry.parent)) {
            self.hold(used, deletion);
        }
    }

    pub fn hold(&mut self, id: &Id, until: &Chain) {
        self.0.entry(id.clone()).or_default().join(until);
    }

    pub fn replace(&mut self, id: &Id, until: Chain) {
        self.0.insert(id.clone(), until);
    }

    pub fn of(&self, id: &Id) -> Chain {
        self.0.get(id).cloned().unwrap_or_default()
    }
}

/// The live resource, if it exists. It is an obstacle unless it is ours and unprotected.
pub fn removable<'a>(
    builder: &mut Builder<'a>,
    Wanted { id, resource }: &Wanted<'_>,
) -> Option<&'a Json> {
    builder.knows(Query::Resource(stored_in(id)));
    let live = builder.observed.get(id)?;
    if !builder.is_ours(id) {
        builder.obstruct(id, resource.origin.anchor(), Reason::NotOurs);
    }
    builder.require_unprotected(id, resource);
    Some(live)
}

pub fn remove(builder: &mut Builder<'_>, users: &mut Users, wanted: &Wanted<'_>) -> Chain {
    let mut chain = users.of(&wanted.id);
    if let Some(live) = removable(builder, wanted) {
        simple::delete(builder, &mut chain, &wanted.id);
        users.add(&wanted.id, live, &chain);
    }
    chain
}
