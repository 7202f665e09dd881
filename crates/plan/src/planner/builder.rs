//! The plan under construction, and the moves that every family of resources shares.

use std::collections::{BTreeSet, HashMap};

use gkeel_diag::Span;
use gkeel_live::{Observed, Plane, Query, Workloads};
use gkeel_spec::{ClusterId, Id, Kind, Resource, Spec, Value};
use serde_json::Value as Json;

use super::ground::Ground;
use super::{Settings, dependency};
use crate::json::set;
use crate::table::{self, How, Quirk};
use crate::{
    Change, Edit, FieldChange, Obstacle, Permission, Plan, Reason, Remark, Step, StepId, Witness,
    Work,
};

pub struct Builder<'a> {
    pub observed: &'a Observed,
    pub spec: &'a Spec,
    pub settings: &'a Settings,
    pub plan: Plan,
    /// The clusters that the plan makes from nothing.
    pub new_clusters: BTreeSet<ClusterId>,
    pub ground: Ground,
    /// Where the plan does not wait for the sizes of pools, the size that it takes each group to have.
    pub presumed: Option<Vec<(Id, i64)>>,
    /// The steps after which each resource can be used.
    providers: HashMap<Id, Vec<StepId>>,
}

/// A sequence of steps. Each one that is added waits for all of those so far.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// The steps that every later one needs.
    end: Vec<StepId>,
    /// The steps since those, which hold up only what depends on them if Google refuses them.
    queued: Vec<StepId>,
    pub lease: Option<Plane>,
}

impl Chain {
    pub fn join(&mut self, other: &Self) {
        for (own, others) in [(&mut self.end, &other.end), (&mut self.queued, &other.queued)] {
            own.extend(others);
            own.sort_unstable();
            own.dedup();
        }
    }
}

/// Differences, sorted by what can be done about them.
#[derive(Default)]
pub struct Differences {
    pub routed: Vec<FieldChange>,
    pub immutable: Vec<FieldChange>,
    pub unsupported: Vec<(FieldChange, &'static str)>,
}

impl Differences {
    pub fn new(kind: Kind, fields: Vec<FieldChange>) -> Self {
        let mut differences = Self::default();
        for field in fields {
            let row = table::of(kind).governing(&field.path.segments().join("."));
            let quirks = table::of(kind).quirks(&field.path.segments().join("."));
            let back = quirks.iter().find_map(|quirk| match quirk {
                Quirk::OneWay(how) if field.goes_back() => Some(*how),
                Quirk::Widens if !field.widens() => {
                    Some(How::Unsupported("a range can only be widened to one that contains it"))
                }
                _ => None,
            });
            match back.or_else(|| row?.how) {
                Some(How::Routed(_)) => differences.routed.push(field),
                Some(How::Immutable) => differences.immutable.push(field),
                Some(How::NotCompared(_)) => {}
                Some(How::Unsupported(why)) => differences.unsupported.push((field, why)),
                None => differences.unsupported.push((field, "gkeel knows no way to change it")),
            }
        }
        differences
    }

    /// Counts as unsupported what a request could change on some clusters, but not on this one.
    pub fn refuse_what_is_fixed_on(&mut self, cluster: &Json) {
        for field in std::mem::take(&mut self.routed) {
            let quirks = table::of(Kind::Cluster).quirks(&field.path.segments().join("."));
            let fixed = quirks.iter().find_map(|quirk| match quirk {
                Quirk::Fixed(when, why) if when.holds(cluster) => Some(*why),
                _ => None,
            });
            match fixed {
                Some(why) => self.unsupported.push((field, why)),
                None => self.routed.push(field),
            }
        }
    }

    /// The fields of a replacement: those that force it come first.
    pub fn into_all(self) -> Vec<FieldChange> {
        let unsupported = self.unsupported.into_iter().map(|(field, _)| field);
        self.immutable.into_iter().chain(self.routed).chain(unsupported).collect()
    }

    /// The note that names the fields behind a replacement.
    pub fn cause(&self) -> String {
        let paths: Vec<_> = self.immutable.iter().map(|field| field.path.to_string()).collect();
        format!("{} cannot be changed in place", paths.join(", "))
    }
}

impl<'a> Builder<'a> {
    pub fn new(spec: &'a Spec, observed: &'a Observed, settings: &'a Settings) -> Self {
        let (plan, new_clusters, ground, presumed, providers) = Default::default();
        Self { observed, spec, settings, plan, new_clusters, ground, presumed, providers }
    }

    /// Whether `need` has been looked at. If not, it is asked for.
    pub fn knows(&mut self, need: Query) -> bool {
        let Some(need) = self.ground.askable(need) else { return true };
        let covered = self.observed.covers(&need);
        if !covered {
            self.plan.needs.insert(need);
        }
        covered
    }

    /// The nodes in each of a pool's groups. They are asked for if they are not known.
    pub fn sizes(&mut self, pool: &Json) -> Vec<i64> {
        for group in gkeel_live::groups_of(pool) {
            self.knows(Query::Resource(group));
        }
        self.observed.sizes(pool).unwrap_or_default()
    }

    /// What runs in a cluster, or why that could not be read. It is asked for if it is not known.
    pub fn workloads(&mut self, cluster: &ClusterId) -> Option<&'a Result<Workloads, String>> {
        let plane = Plane::Gke(cluster.clone());
        self.knows(Query::Workloads(plane.clone()));
        self.observed.workloads.get(&plane)
    }

    pub fn obstruct(&mut self, id: &Id, span: Option<Span>, reason: Reason) {
        self.plan.obstacles.push(Obstacle { id: id.clone(), span, reason });
    }

    pub fn warn(&mut self, id: &Id, text: impl Into<String>) {
        self.plan.warnings.push(Remark { id: id.clone(), text: text.into() });
    }

    pub fn keep(&mut self, id: &Id, text: impl Into<String>) {
        self.plan.kept.push(Remark { id: id.clone(), text: text.into() });
    }

    /// Adds a change, and returns its index.
    pub fn change(&mut self, change: Change) -> usize {
        self.plan.changes.push(change);
        self.plan.changes.len() - 1
    }

    /// Adds a step that needs the whole chain to have succeeded, and that all later ones need.
    pub fn then(&mut self, chain: &mut Chain, changes: &[usize], id: &Id, work: Work) {
        chain.end.append(&mut chain.queued);
        chain.end = vec![self.add_step(chain, changes, id, work)];
    }

    /// Adds a step that takes its turn in the chain. Of the other steps that were added so, it needs
    /// only those that it depends on. Work under a lease is one whole, so there it needs them all.
    pub fn queue(&mut self, chain: &mut Chain, change: usize, id: &Id, work: Work) {
        if chain.lease.is_some() {
            return self.then(chain, &[change], id, work);
        }
        let (mut end, queued): (Vec<_>, Vec<_>) = (chain.queued.iter())
            .partition(|earlier| dependency::needs(id, &work, &self.plan.steps[**earlier]));
        end.extend(&chain.end);
        let step = self.add_step(&Chain { end, queued, lease: None }, &[change], id, work);
        chain.queued.push(step);
    }

    /// Adds a step at the end of `chain`. It also needs whatever its values refer to.
    fn add_step(&mut self, chain: &Chain, changes: &[usize], id: &Id, work: Work) -> StepId {
        let mut referred = Vec::from_iter(id.entry().map(|entry| entry.parent));
        if let Work::Create(body) = &work {
            referred.extend(id.referred(body));
        } else if let Work::Edit(edit) = &work {
            let mut body = Json::Null;
            edit.values().iter().for_each(|(path, value)| set(&mut body, path, value.clone()));
            referred.extend(id.referred(&body));
        }
        let mut after = chain.end.clone();
        after.extend(referred.iter().filter_map(|id| self.providers.get(id)).flatten());
        after.extend(self.ground.before(id, &work, self.plan.steps.len()));
        after.sort_unstable();
        after.dedup();
        let queued_behind = chain.queued.iter().copied().filter(|it| !after.contains(it)).collect();
        let (id, lease, changes) = (id.clone(), chain.lease.clone(), changes.to_vec());
        let destroys = matches!(work, Work::Delete { .. } | Work::Drain { .. });
        let restores = matches!(work, Work::Create(_)) && self.restores(&id).is_some();
        let witness = (destroys || restores).then(|| Witness::of(&id, self.observed)).flatten();
        let may_call_plane = id.kind == Kind::InstanceGroupManager
            || id.kind.declaration().planner == gkeel_kinds::Planner::ControlPlanes;
        let own_plane = may_call_plane.then(|| self.own_plane(&id)).flatten();
        let step = Step {
            own_plane,
            id,
            work,
            after,
            queued_behind,
            lease,
            changes,
            witness,
            recreation: None,
        };
        self.plan.steps.push(step);
        self.plan.steps.len() - 1
    }

    /// Takes the lease of the control plane that `id` answers to, and looks again under it.
    pub fn take_lease(&mut self, chain: &mut Chain, change: usize, id: &Id) {
        self.then(chain, &[change], id, Work::Lock);
        chain.lease = self.plan.steps.last().map(Step::plane);
        self.then(chain, &[change], id, Work::LookAgain);
    }

    pub fn edit(&mut self, chain: &mut Chain, change: usize, id: &Id, edits: Vec<Edit>) {
        for edit in edits {
            self.then(chain, &[change], id, Work::Edit(edit));
        }
    }

    pub fn queue_edits(&mut self, chain: &mut Chain, change: usize, id: &Id, edits: Vec<Edit>) {
        for edit in edits {
            self.queue(chain, change, id, Work::Edit(edit));
        }
    }

    /// Adds edits that need none of the queued steps, and that all later steps need.
    pub fn edit_before_all_else(
        &mut self,
        chain: &mut Chain,
        change: usize,
        id: &Id,
        edits: Vec<Edit>,
    ) {
        for edit in edits {
            chain.end = vec![self.add_step(chain, &[change], id, Work::Edit(edit))];
        }
    }

    /// Makes whatever refers to `id` wait for the end of `chain`.
    pub fn provide(&mut self, id: &Id, chain: &Chain) {
        for step in chain.end.iter().chain(&chain.queued) {
            self.providers.entry(id.clone()).or_default().push(*step);
        }
    }

    /// A chain that starts once `id` can be used.
    pub fn after(&self, id: &Id) -> Chain {
        Chain { end: self.providers.get(id).cloned().unwrap_or_default(), ..Chain::default() }
    }

    /// A chain that starts once every step so far that `is_wanted` has succeeded.
    pub fn after_steps(&self, is_wanted: impl Fn(&Step) -> bool) -> Chain {
        let steps = self.plan.steps.iter().enumerate().filter(|(_, step)| is_wanted(step));
        Chain { end: steps.map(|(index, _)| index).collect(), ..Chain::default() }
    }

    /// The deleted resource that has this name, and that creating `id` brings back.
    pub fn restores(&self, id: &Id) -> Option<&'a Json> {
        self.observed.gone.get(id).filter(|_| crate::mark::is_carried_by(id.kind))
    }

    /// Reports each value that a new resource needs and that is not known.
    pub fn require_known(&mut self, id: &Id, resource: &Resource) {
        for (field, node) in resource.body.unknowns() {
            if let Value::Unknown(source) = &node.value {
                let reason = Reason::Unknown { field: Some(field), source: source.to_string() };
                self.obstruct(id, node.origin.anchor().or(resource.origin.anchor()), reason);
            }
        }
    }

    pub fn refuse_unsupported(&mut self, id: &Id, differences: &Differences) {
        for (field, why) in &differences.unsupported {
            let reason = Reason::Unsupported { field: field.path.clone(), why: (*why).to_owned() };
            self.obstruct(id, field.span, reason);
        }
    }

    /// Whether the user has given a permission that the plan needs.
    pub fn permits(&mut self, permission: Permission) -> bool {
        let is_given = self.settings.given().contains(&permission);
        self.plan.permissions_used.extend(is_given.then_some(permission));
        is_given
    }
}
