//! Service accounts and their roles.
//!
//! A policy has nowhere to mark who added a member, so an account's own mark records the roles that
//! gkeel gave it. No other role is ever taken away while the account lives.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_live::Query;
use gkeel_spec::{Id, Kind};
use serde_json::Value as Json;

use super::absence::Absence;
use super::builder::{Builder, Chain};
use super::grant::member_of;
use super::{Declared, Wanted, simple};
use crate::json::{items, put, text};
use crate::mark::{self, DescriptionMark, grant_key};
use crate::{Action, Change, Edit, FieldChange, Grants, Work};

/// One role of one member on one project.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding {
    pub project: String,
    member: String,
    role: String,
}

impl Binding {
    pub fn of(id: &Id) -> Self {
        let (role, member) = id.name.split_once(' ').unwrap_or_default();
        Self { project: id.project.clone(), member: member.to_owned(), role: role.to_owned() }
    }

    pub fn id(&self) -> Id {
        Id::new(Kind::IamMember, &self.project, "", &format!("{} {}", self.role, self.member))
    }

    fn key(&self) -> String {
        grant_key(&self.project, &self.role)
    }
}

/// The unconditional bindings of the policies that have been read, by member.
pub struct Policies(BTreeMap<String, BTreeSet<Binding>>);

impl Policies {
    pub fn new(builder: &Builder<'_>) -> Self {
        let mut by_member = BTreeMap::<_, BTreeSet<_>>::new();
        for (project, policy) in &builder.observed.policies {
            for entry in items(&policy["bindings"]).iter().filter(|b| b["condition"].is_null()) {
                for member in items(&entry["members"]).iter().filter_map(Json::as_str) {
                    let (project, role) = (project.clone(), text(entry, "role").to_owned());
                    let binding = Binding { project, member: member.to_owned(), role };
                    by_member.entry(member.to_owned()).or_default().insert(binding);
                }
            }
        }
        Self(by_member)
    }

    fn holds(&self, binding: &Binding) -> bool {
        self.0.get(&binding.member).is_some_and(|held| held.contains(binding))
    }

    pub fn of_account(&self, account: &Id) -> impl Iterator<Item = &Binding> {
        self.0.get(&member_of(account)).into_iter().flatten()
    }
}

/// The roles that the configuration gives an account, whether or not it has them.
pub fn declared_roles(declared: &Declared<'_>, account: &Id) -> Vec<Binding> {
    let roles = declared.of_kind(Kind::IamMember).map(|wanted| Binding::of(&wanted.id));
    roles.filter(|role| role.member == member_of(account)).collect()
}

/// The live roles that gkeel gave an account. The policy of its own project is asked for.
pub fn granted_by_us(builder: &mut Builder<'_>, policies: &Policies, account: &Id) -> Vec<Binding> {
    let note = builder.observed.get(account).and_then(DescriptionMark::of).unwrap_or_default();
    if note.grants.iter().any(|key| !key.starts_with(mark::USER_KEY)) {
        builder.knows(Query::Policy { project: account.project.clone() });
    }
    policies.of_account(account).filter(|b| note.grants.contains(&b.key())).cloned().collect()
}

pub fn plan(builder: &mut Builder<'_>, declared: &Declared<'_>) {
    let policies = Policies::new(builder);
    let mut missing = BTreeMap::<_, Vec<_>>::new();
    for wanted in declared.of_kind(Kind::IamMember) {
        let binding = Binding::of(&wanted.id);
        if !policies.holds(&binding) {
            missing.entry(binding.member).or_default().push(wanted);
        }
    }
    for account in declared.of_kind(Kind::ServiceAccount) {
        let new = missing.remove(&member_of(&account.id)).unwrap_or_default();
        let mut dropped = granted_by_us(builder, &policies, &account.id);
        dropped.retain(|binding| !declared.ids.contains(&binding.id()));
        dropped.retain(|binding| {
            !super::grant::declares(
                &builder.spec.resources,
                (&format!("projects/{}", binding.project), &binding.role, &binding.member),
            )
        });
        dropped.retain(|binding| builder.goes(&binding.id(), Absence::Prunable));
        plan_account(builder, account, &new, &dropped);
    }
    for new in missing.values() {
        let changes = show_grants(builder, new);
        grant(builder, &mut Chain::default(), new, &changes);
    }
}

fn plan_account(
    builder: &mut Builder<'_>,
    account: &Wanted<'_>,
    new: &[&Wanted<'_>],
    dropped: &[Binding],
) {
    let id = &account.id;
    let first_step = builder.plan.steps.len();
    simple::plan(builder, account);
    let mut chain = builder.after(id);
    let live = builder.observed.get(id);
    let written = account.resource.body.get("description").and_then(|node| node.as_str());
    let (live_text, note) =
        DescriptionMark::split(live.map_or("", |live| text(live, "description")));
    let mut ignored = account.resource.options.ignore.iter();
    let is_ignored = ignored.any(|path| path.segments().iter().all(|key| key == "description"));
    let own = written.filter(|_| live.is_none() || !is_ignored).unwrap_or(live_text);
    let mut note = note.unwrap_or_default();
    note.protected = mark::wants_protection(account.resource, live.unwrap_or(&Json::Null));
    let record = |builder: &mut Builder<'_>,
                  chain: &mut Chain,
                  changes: &[usize],
                  note: &DescriptionMark| {
        for edit in Edit::setting(id.kind, "description", note.append_to(own)) {
            builder.then(chain, changes, id, Work::Edit(edit));
        }
    };

    // A role is recorded before it is given, and forgotten after it is taken.
    note.grants.extend(new.iter().map(|wanted| Binding::of(&wanted.id).key()));
    let changes = show_grants(builder, new);
    match builder.plan.steps.get_mut(first_step).map(|step| &mut step.work) {
        Some(Work::Create(body)) => put(body, "description", note.append_to(own)),
        _ if new.is_empty() => {}
        _ => record(builder, &mut chain, &changes, &note),
    }
    grant(builder, &mut chain, new, &changes);
    builder.provide(id, &chain);
    if !dropped.is_empty() {
        let changes = revoke(builder, &mut chain, dropped);
        note.grants.retain(|key| dropped.iter().all(|binding| binding.key() != *key));
        record(builder, &mut chain, &changes, &note);
    }
}

fn show_grants(builder: &mut Builder<'_>, new: &[&Wanted<'_>]) -> Vec<usize> {
    new.iter().map(|wanted| builder.change(simple::creation(wanted))).collect()
}

fn grant(builder: &mut Builder<'_>, chain: &mut Chain, new: &[&Wanted<'_>], changes: &[usize]) {
    let bindings: Vec<_> = new.iter().map(|wanted| Binding::of(&wanted.id)).collect();
    for role in bindings.iter().filter_map(|binding| Id::parse(Kind::Role, &binding.role)) {
        chain.join(&builder.after(&role));
    }
    write_policies(builder, chain, &bindings, changes, |grants| &mut grants.add);
}

/// Takes roles away at the end of `chain`, and returns the changes that show it.
pub fn revoke(builder: &mut Builder<'_>, chain: &mut Chain, bindings: &[Binding]) -> Vec<usize> {
    let show = |binding: &Binding| {
        let fields = [("role", &binding.role), ("member", &binding.member)];
        let fields = fields.map(|(path, value)| FieldChange::new(path, value.as_str(), Json::Null));
        builder.change(Change::new(Action::Delete, binding.id(), fields.into()))
    };
    let changes: Vec<_> = bindings.iter().map(show).collect();
    write_policies(builder, chain, bindings, &changes, |grants| &mut grants.remove);
    changes
}

/// One step for each project among one member's bindings.
fn write_policies(
    builder: &mut Builder<'_>,
    chain: &mut Chain,
    bindings: &[Binding],
    changes: &[usize],
    list: fn(&mut Grants) -> &mut Vec<String>,
) {
    let mut by_project = BTreeMap::new();
    for (binding, change) in bindings.iter().zip(changes) {
        let (_, grants, changes) = by_project.entry(&binding.project).or_insert_with(|| {
            (
                binding.id(),
                Grants {
                    resource: format!("projects/{}", binding.project),
                    member: binding.member.clone(),
                    ..Grants::default()
                },
                Vec::new(),
            )
        });
        list(grants).push(binding.role.clone());
        changes.push(*change);
    }
    for (id, grants, changes) in by_project.into_values() {
        builder.then(chain, &changes, &id, Work::Grant(grants));
    }
}
