//! Grants: a role for some members on one resource.
//!
//! A policy cannot say who added a member. So one is taken away only with an account or a role that
//! gkeel deletes, when a flag names its grant, or when an account's mark records it as a user.

use gkeel_live::Query;
use gkeel_spec::grant::{Grant, WORKLOAD_IDENTITY_USER, is_in_pool_of};
use gkeel_spec::{Guard, Id, Kind, Resource};
use serde_json::{Value as Json, json};

use super::absence::Absence;
use super::builder::{Builder, Chain};
use super::{Declared, Wanted};
use crate::json::items;
use crate::mark::{self, DescriptionMark, user_key};
use crate::{Action, Change, FieldChange, Grants, Reason, Work};

pub fn member_of(account: &Id) -> String {
    format!("serviceAccount:{}", account.name)
}

fn all<'d>(declared: &'d Declared<'_>) -> impl Iterator<Item = (&'d Wanted<'d>, Grant<'d>)> {
    declared.of_kind(Kind::Grant).filter_map(|wanted| Some((wanted, Grant::of(wanted.resource)?)))
}

/// The declared resource whose policy the grant is in.
fn declared_holder(declared: &Declared<'_>, grant: &Grant<'_>) -> Option<Id> {
    let kinds = Kind::Grant.references().filter(|it| it.field == "resource");
    kinds.filter_map(|it| Id::parse(it.to, grant.resource)).find(|id| declared.ids.contains(id))
}

/// The policy of a declared resource is asked for only once that is known to exist.
pub fn first_need(declared: &Declared<'_>, resource: &Resource) -> Option<Query> {
    let grant = Grant::of(resource)?;
    declared_holder(declared, &grant).is_none().then(|| Query::policy(grant.resource))
}

/// Whether one of these resources is a grant of the role to the member.
pub fn declares<'a>(
    declared: impl IntoIterator<Item = &'a Resource>,
    (resource, role, member): (&str, &str, &str),
) -> bool {
    declared.into_iter().filter_map(Grant::of).any(|grant| {
        (grant.resource, grant.role) == (resource, role)
            && grant.members.iter().any(|own| own.eq_ignore_ascii_case(member))
    })
}

/// Who has a role in a policy, with no condition.
fn holders<'a>(policy: Option<&'a Json>, role: &str) -> Vec<&'a str> {
    let bindings = policy.into_iter().flat_map(|policy| items(&policy["bindings"]));
    let own = bindings.filter(|it| it["role"] == role && it["condition"].is_null());
    own.flat_map(|binding| items(&binding["members"])).filter_map(Json::as_str).collect()
}

/// The grant's members that have its role, and those that lack it.
fn sort_members<'g>(
    builder: &mut Builder<'_>,
    declared: &Declared<'_>,
    grant: &Grant<'g>,
) -> (Vec<&'g str>, Vec<&'g str>) {
    if declared_holder(declared, grant).is_none_or(|id| builder.observed.get(&id).is_some()) {
        builder.knows(Query::policy(grant.resource));
    }
    let live = holders(builder.observed.policy(grant.resource), grant.role);
    grant.members.iter().partition(|member| live.iter().any(|it| it.eq_ignore_ascii_case(member)))
}

fn needs_a_cluster(declared: &Declared<'_>, grant: &Grant<'_>) -> bool {
    let is_in_pool = |project: &str| grant.members.iter().any(|it| is_in_pool_of(project, it));
    declared.clusters.iter().any(|cluster| is_in_pool(&cluster.id.project))
}

/// A cluster may need these to be made at all, as on a Shared VPC or with a key of its own.
pub fn before_clusters(builder: &mut Builder<'_>, declared: &Declared<'_>) {
    for wanted in declared.of_kind(Kind::Grant) {
        builder.require_known(&wanted.id, wanted.resource);
    }
    for (wanted, grant) in all(declared).filter(|(_, it)| !needs_a_cluster(declared, it)) {
        give(builder, Chain::default(), declared, wanted, &grant);
    }
}

/// A project's identity pool exists only once one of its clusters has Workload Identity.
pub fn after_clusters(builder: &mut Builder<'_>, declared: &Declared<'_>) {
    for (wanted, grant) in all(declared).filter(|(_, it)| needs_a_cluster(declared, it)) {
        let chain = builder.after_steps(|step| {
            let project = &step.id.project;
            step.id.kind == Kind::Cluster
                && grant.members.iter().any(|it| is_in_pool_of(project, it))
        });
        give(builder, chain, declared, wanted, &grant);
    }
    for account in declared.of_kind(Kind::ServiceAccount) {
        prune_users(builder, &account.id);
    }
}

fn give(
    builder: &mut Builder<'_>,
    mut chain: Chain,
    declared: &Declared<'_>,
    Wanted { id, resource }: &Wanted<'_>,
    grant: &Grant<'_>,
) {
    let (held, lacking) = sort_members(builder, declared, grant);
    let is_left_alone = resource.options.ignore.contains(&"members".into())
        && !holders(builder.observed.policy(grant.resource), grant.role).is_empty();
    if lacking.is_empty() || is_left_alone {
        return;
    }
    let span = resource.origin.anchor();
    if declared_holder(declared, grant).is_none()
        && builder.observed.policy(grant.resource).is_none()
        && builder.ground.askable(Query::policy(grant.resource)).is_some()
    {
        return builder.obstruct(id, span, Reason::Missing(grant.resource.to_owned()));
    }
    let change = match held.is_empty() {
        true => Change::new(Action::Create, id.clone(), crate::change::all_fields(&resource.body)),
        false => {
            let field = FieldChange::new("members", held, grant.members.clone());
            let secret = resource.holds_secret();
            Change::new(Action::Update, id.clone(), vec![FieldChange { span, secret, ..field }])
                .note(format!("{} on {}", grant.role, grant.resource))
        }
    };
    let change = builder.change(change.at(span));
    id.referred(&resource.body.to_json()).iter().for_each(|it| chain.join(&builder.after(it)));
    if let Some(account) = grant.impersonated().filter(|it| declared.ids.contains(it)) {
        // A user is recorded before it is let in, and forgotten after it is shut out.
        builder.record(&mut chain, change, &account, |note| {
            note.grants.extend(lacking.iter().map(|member| user_key(member)));
        });
    }
    for member in lacking {
        let work = Grants { add: vec![grant.role.to_owned()], ..of_member(grant, member) };
        builder.then(&mut chain, &[change], id, Work::Grant(work));
    }
}

fn of_member(grant: &Grant<'_>, member: &str) -> Grants {
    Grants { resource: grant.resource.to_owned(), member: member.to_owned(), ..Grants::default() }
}

/// Shuts out the users that gkeel let act as an account, and that are no longer declared.
fn prune_users(builder: &mut Builder<'_>, account: &Id) {
    let note = builder.observed.get(account).and_then(DescriptionMark::of).unwrap_or_default();
    if !note.grants.iter().any(|key| key.starts_with(mark::USER_KEY)) {
        return;
    }
    let (resource, role) = (account.to_string(), WORKLOAD_IDENTITY_USER);
    let ignores_members = |declared: &Resource| {
        !declared.options.ignore.is_empty()
            && Grant::of(declared).is_some_and(|it| it.resource == resource && it.role == role)
    };
    if builder.spec.resources.iter().any(ignores_members) {
        return;
    }
    builder.knows(Query::policy(&resource));
    let mut members = holders(builder.observed.policy(&resource), role);
    members.retain(|it| {
        note.grants.contains(&user_key(it))
            && !declares(&builder.spec.resources, (&resource, role, it))
            && !builder.settings.elsewhere.users.contains(&(account.clone(), it.to_lowercase()))
    });
    let id = Id::new(Kind::Grant, &account.project, "", &account.name);
    if members.is_empty() || !builder.goes(&id, Absence::Prunable) {
        return;
    }
    let is_guarded = |guard: &&Guard| {
        let name =
            guard.resources.name.as_deref().filter(|_| guard.resources.kind == Some(id.kind));
        name.is_some_and(|name| members.iter().any(|it| it.eq_ignore_ascii_case(name)))
    };
    if let Some(guard) = builder.spec.guards.iter().find(is_guarded) {
        builder.obstruct(&id, guard.origin.anchor(), Reason::Protected);
    }
    let (grant, mut chain) = (Grant { resource: &resource, role, members }, Chain::default());
    let change = revoke(builder, &mut chain, &id, &grant, &grant.members);
    builder.record(&mut chain, change, account, |note| {
        note.grants.retain(|key| grant.members.iter().all(|member| user_key(member) != *key));
    });
}

fn revoke(
    builder: &mut Builder<'_>,
    chain: &mut Chain,
    id: &Id,
    grant: &Grant<'_>,
    members: &[&str],
) -> usize {
    let fields = [
        ("resource", json!(grant.resource)),
        ("role", json!(grant.role)),
        ("members", json!(members)),
    ];
    let fields = fields.map(|(path, value)| FieldChange::new(path, value, Json::Null));
    let change = builder.change(Change::new(Action::Delete, id.clone(), fields.into()));
    for member in members {
        let work = Grants { remove: vec![grant.role.to_owned()], ..of_member(grant, member) };
        builder.then(chain, &[change], id, Work::Grant(work));
    }
    change
}

fn is_revoked(builder: &Builder<'_>, resource: &str, role: &str, member: &str) -> bool {
    builder.plan.steps.iter().any(|step| {
        matches!(&step.work, Work::Grant(it)
            if it.resource == resource && it.member == member && it.remove.iter().any(|it| it == role))
    })
}

/// The grant's members that will still have its role after the steps so far.
fn remaining<'g>(
    builder: &mut Builder<'_>,
    declared: &Declared<'_>,
    grant: &Grant<'g>,
) -> Vec<&'g str> {
    let (mut held, _) = sort_members(builder, declared, grant);
    held.retain(|member| !is_revoked(builder, grant.resource, grant.role, member));
    held
}

/// Takes away what is declared for an account, or of a role, that is about to be deleted.
pub fn revoke_with(
    builder: &mut Builder<'_>,
    chain: &mut Chain,
    declared: &Declared<'_>,
    going: &Id,
) {
    for (wanted, grant) in all(declared) {
        let mut members = remaining(builder, declared, &grant);
        members.retain(|member| grant.role == going.to_string() || *member == member_of(going));
        if !members.is_empty() && builder.observed.get(going).is_some() {
            builder.require_unprotected(&wanted.id, wanted.resource);
            revoke(builder, chain, &wanted.id, &grant, &members);
        }
    }
}

/// Whether `id` is a role that somebody holds in its project, and that no declared grant gave them.
pub fn keeps_role(builder: &mut Builder<'_>, declared: &Declared<'_>, id: &Id) -> bool {
    if id.kind != Kind::Role || builder.observed.get(id).is_none() {
        return false;
    }
    let (project, role) = (format!("projects/{}", id.project), id.to_string());
    builder.knows(Query::policy(&project));
    let bindings = builder.observed.policy(&project).map_or(&[][..], |it| items(&it["bindings"]));
    let members =
        bindings.iter().filter(|it| it["role"] == role).flat_map(|it| items(&it["members"]));
    let holder = members.filter_map(Json::as_str).find(|member| {
        !member.starts_with("deleted:")
            && !is_revoked(builder, &project, &role, member)
            && !declares(declared.all.iter().map(|it| it.resource), (&project, &role, member))
    });
    holder.map(|member| builder.keep(id, format!("{member} holds it"))).is_some()
}

/// What is left of the grants goes if a flag names it, and is otherwise kept.
pub fn destroy_the_rest(
    builder: &mut Builder<'_>,
    declared: &Declared<'_>,
    everything: &Declared<'_>,
) {
    let earlier = builder.after_steps(|_| true);
    for (wanted, grant) in all(everything) {
        let Wanted { id, resource } = wanted;
        let members = remaining(builder, everything, &grant);
        let is_deleted =
            |it: &Change| it.action == Action::Delete && it.id.to_string() == grant.resource;
        if members.is_empty() || builder.plan.changes.iter().any(is_deleted) {
            continue;
        }
        if !declared.ids.contains(id) {
            builder.keep(id, "it is outside the project that --project names");
        } else if builder.settings.revoke.iter().any(|it| *it == id.name || *it == id.to_string()) {
            builder.require_unprotected(id, resource);
            revoke(builder, &mut earlier.clone(), id, &grant, &members);
        } else {
            let why = "a policy cannot tell who added a member";
            builder.keep(id, format!("{why}; pass --revoke {} to take it away", id.name));
        }
    }
}
