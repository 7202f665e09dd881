//! Keeping a plan within its [`RunScope`], and out of the way of a fleet's other configurations.

use std::collections::BTreeSet;

use gkeel_live::Query;
use gkeel_spec::{Id, Kind, Resource};

use super::builder::Builder;
use super::{Declared, Goal, simple, stored_in};
use crate::scope::needs_of;
use crate::{Action, Permission, Reason, RunScope, mark};

/// Whether the planner is to look at a declared resource at all.
pub fn is_planned(resource: &Resource, scope: Option<&RunScope>, goal: Goal) -> bool {
    let Some(scope) = scope else { return true };
    // A pool's mark says whether its cluster is declared with it, so that must stay in sight.
    let holds_a_chosen_pool = || {
        let cluster = resource.shown_id().cluster_id();
        resource.kind == Kind::Cluster && scope.resources.iter().any(|it| it.cluster == cluster)
    };
    scope.includes(resource) || (goal == Goal::Converge && holds_a_chosen_pool())
}

impl Builder<'_> {
    /// Whether the scope lets the plan change a live resource.
    pub fn may_change(&self, id: &Id) -> bool {
        let Some(scope) = &self.settings.scope else { return true };
        let declared_as = self.observed.declared_id(id);
        if let Some(resource) = self.spec.of_kind(id.kind).find(|it| it.shown_id() == declared_as) {
            return scope.includes(resource);
        }
        let served = || mark::served_cluster(id.kind, self.observed.get(id)?);
        scope.resources.contains(&declared_as)
            || id.cluster_id().or_else(served).is_some_and(|it| scope.clusters.contains(&it))
    }

    /// Whether it is for this plan to say what becomes of a live resource that it does not declare.
    pub fn answers_for(&self, id: &Id) -> bool {
        let is_unclaimed =
            !self.settings.elsewhere.declared.contains_key(&self.observed.declared_id(id));
        // Roles and users come up only with their account, so they are in the scope if that is.
        match id.kind {
            Kind::Grant => true,
            Kind::IamMember => is_unclaimed,
            _ => is_unclaimed && self.may_change(id),
        }
    }

    /// Whether the user has asked for new machines for `id`, by one of `names`.
    pub fn is_named_for_replacement(
        &mut self,
        id: &Id,
        names: impl IntoIterator<Item = String>,
    ) -> bool {
        let given: Vec<_> =
            names.into_iter().filter(|name| self.settings.replace.contains(name)).collect();
        for name in &given {
            self.permits(Permission::Replace(name.clone()));
            self.plan.named_for_replacement.insert((name.clone(), id.clone()));
        }
        !given.is_empty()
    }
}

/// Postpones each new resource that needs what another configuration has yet to make. Whether it
/// can be made is judged when that exists, and until then its absence is not an obstacle.
pub fn await_other_configurations(builder: &mut Builder<'_>, declared: &Declared<'_>) {
    let (observed, elsewhere) = (builder.observed, &builder.settings.elsewhere);
    if elsewhere.declared.is_empty() {
        return;
    }
    let is_new = |id: &Id| match id.kind {
        Kind::NodePool | Kind::ConfigMap => {
            id.cluster.as_ref().is_some_and(|it| observed.get(&it.id()).is_none())
        }
        Kind::IamMember => false,
        _ => observed.get(id).is_none(),
    };
    let is_missing = |id: &Id| is_new(id) && observed.covers(&Query::Resource(stored_in(id)));
    let mut waiting = BTreeSet::new();
    for wanted in declared.all.iter().filter(|wanted| is_new(&wanted.id)) {
        let (id, mut needs) = (&wanted.id, needs_of(wanted.resource));
        needs.extend(elsewhere.services(&id.project).filter(|_| id.kind != Kind::Service).cloned());
        let awaited = needs.iter().filter(|it| !declared.ids.contains(it) && is_missing(it));
        let awaited = { awaited }.find_map(|it| elsewhere.declared.get_key_value(it));
        if awaited.is_none() && !needs.iter().any(|it| waiting.contains(it)) {
            continue;
        }
        let shown = builder.plan.changes.iter().position(|change| change.id == *id);
        // A grant has no resource of its own, so only a change or an obstacle shows that it is new.
        let is_obstructed =
            builder.plan.obstacles.iter().any(|it| it.id == *id || needs.contains(&it.id));
        let shown =
            shown.or_else(|| is_obstructed.then(|| builder.change(simple::creation(wanted))));
        let Some(shown) = shown else { continue };
        let change = &mut builder.plan.changes[shown];
        if change.action != Action::Create {
            continue;
        }
        change.notes.extend(awaited.map(|(other, path)| {
            format!("made once {path} has made the {} {}", other.kind, other.short_name())
        }));
        builder.plan.obstacles.retain(|it| {
            let is_lasting = matches!(
                it.reason,
                Reason::Unknown { .. }
                    | Reason::Unsupported { .. }
                    | Reason::VersionUnavailable { .. }
            );
            (it.id != *id || is_lasting) && awaited.is_none_or(|(other, _)| it.id != *other)
        });
        waiting.insert(id.clone());
    }
    builder.plan.postponed.extend(waiting);
}
