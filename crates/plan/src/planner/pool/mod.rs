//! The pools of a live cluster: each is made, changed in place, replaced or dropped.

mod disk;
mod kept;
mod replaced;
mod size;
mod undeclared;
mod undo;
mod version;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use gkeel_gke::{ClusterView, PoolView, Status, Version};
use gkeel_spec::{ClusterId, Id, Kind, Resource};
use serde_json::{Value as Json, json};

use self::kept::Keeping;
use super::builder::{Builder, Chain, Differences};
use super::lineage::{LivePool, claim};
use super::offered::{self, ClusterRelease};
use super::retirement::{Retirement, StayingPool};
use super::{DeclaredCluster, Wanted, health, simple, successor};
use crate::diff::{diff, is_so_by_default};
use crate::json::{integer, put, set, text};
use crate::mark;
use crate::{Action, Change, Disruption, Edit, FieldChange, Work};

pub struct Pools<'a> {
    pub cluster: ClusterId,
    /// The control plane's version once it is upgraded.
    pub control_plane: Option<Version>,
    declared_cluster: &'a DeclaredCluster<'a>,
    live_cluster: &'a Json,
    /// The cluster's settings that this plan changes, or that pools inherit, as they will be.
    future_cluster: Json,
    /// The zones that the cluster will have, and whether this plan moves it there.
    zones: Json,
    moves: bool,
    /// For each declared pool, the live ones that stand for it.
    lineages: Vec<Vec<LivePool<'a>>>,
    undeclared: Vec<LivePool<'a>>,
    /// The pools that a control plane upgrade takes along: their version, and the change that shows it.
    caught_up: BTreeMap<&'a Id, (Version, usize)>,
    taken_names: BTreeSet<String>,
}

/// One declared pool being planned.
struct PoolInPlanning<'a> {
    wanted: &'a Wanted<'a>,
    lineage: Vec<LivePool<'a>>,
    chain: Chain,
}

impl<'a> Pools<'a> {
    pub fn new<'b: 'a>(
        builder: &Builder<'b>,
        declared_cluster: &'a DeclaredCluster<'a>,
        live: &'a Json,
        changes: &[FieldChange],
    ) -> Self {
        let all = builder.observed.pools_of(&declared_cluster.id);
        let replaced = all.iter().filter_map(|(_, body)| PoolView(body).label(mark::REPLACES));
        let taken_names =
            all.iter().map(|(id, _)| id.name.as_str()).chain(replaced).map(str::to_owned).collect();
        let mut undeclared = LivePool::all_of(builder.observed, &declared_cluster.id, live);
        let lineages = declared_cluster
            .pools
            .iter()
            .map(|pool| claim(pool, &declared_cluster.pools, &mut undeclared))
            .collect();
        let moved = changes.iter().find(|field| field.path.is_under("locations"));
        let mut future_cluster = json!({
            "nodePoolDefaults": live["nodePoolDefaults"],
            "workloadIdentityConfig": live["workloadIdentityConfig"],
        });
        changes.iter().for_each(|field| set(&mut future_cluster, &field.path, field.to.clone()));
        Self {
            future_cluster,
            cluster: declared_cluster.id.clone(),
            control_plane: ClusterView(live).version(),
            declared_cluster,
            live_cluster: live,
            zones: moved.map_or(&live["locations"], |field| &field.to).clone(),
            moves: moved.is_some(),
            lineages,
            undeclared,
            caught_up: BTreeMap::new(),
            taken_names,
        }
    }

    fn version_of(&self, pool: &LivePool<'_>) -> Option<Version> {
        let caught_up = self.caught_up.get(pool.id).map(|(version, _)| version.clone());
        caught_up.or_else(|| pool.view().version())
    }

    /// The pools on an older minor than this.
    pub fn behind(&self, minor: u64) -> Vec<Id> {
        let all = self.lineages.iter().flatten().chain(&self.undeclared);
        let behind = all.filter(|pool| self.version_of(pool).is_some_and(|v| v.minor() < minor));
        behind.map(|pool| pool.id.clone()).collect()
    }

    /// Upgrades a pool between two hops of the control plane. False if it is not declared here.
    pub fn catch_up(
        &mut self,
        builder: &mut Builder<'_>,
        chain: &mut Chain,
        id: &Id,
        to: &Version,
    ) -> bool {
        let Some(pool) = self.lineages.iter().flatten().find(|pool| pool.id == id) else {
            return false;
        };
        let mut field = FieldChange::new("version", pool.body["version"].clone(), to.to_string());
        field.effect = Disruption::Nodes;
        let edits = Edit::group(Kind::NodePool, [&field]);
        let shown = Change::new(Action::Update, id.clone(), vec![field]);
        let shown =
            shown.note("upgraded on the way, to stay within two minors of the control plane");
        let change = match self.caught_up.get(pool.id) {
            Some((_, change)) => {
                builder.plan.changes[*change] = shown;
                *change
            }
            None => builder.change(shown),
        };
        builder.queue_edits(chain, change, id, edits);
        self.caught_up.insert(pool.id, (to.clone(), change));
        true
    }

    /// Adds every pool's steps after the end of `chain`, which then ends after them all.
    pub fn plan(mut self, builder: &mut Builder<'_>, chain: &mut Chain) {
        let mut retirement = Retirement::new(&self.cluster, chain);
        let declared_cluster = self.declared_cluster;
        for (wanted, lineage) in
            declared_cluster.pools.iter().zip(std::mem::take(&mut self.lineages))
        {
            let mut subject = PoolInPlanning { wanted, lineage, chain: chain.clone() };
            self.declared(builder, &mut subject, &mut retirement);
            retirement.ready.join(&subject.chain);
        }
        self.undeclared(builder, &mut retirement);
        *chain = retirement.plan(builder);
    }

    fn declared(
        &mut self,
        builder: &mut Builder<'_>,
        subject: &mut PoolInPlanning<'a>,
        retirement: &mut Retirement<'a>,
    ) {
        let Wanted { id, resource } = subject.wanted;
        let names = subject.lineage.iter().flat_map(|pool| [id, pool.id]);
        let is_named = !builder.settings.replace.is_empty()
            && builder.is_named_for_replacement(
                id,
                names.flat_map(|it| [it.short_name(), it.to_string()]),
            );
        // If the oldest is already going, the pool that is left is the new one that was asked for.
        let is_renewed = is_named
            && subject.lineage.first().is_some_and(|it| it.view().status() != Status::Stopping);
        for pool in subject.lineage.extract_if(.., |pool| pool.view().status() == Status::Stopping)
        {
            await_deletion(builder, &mut subject.chain, pool);
        }
        for pool in &subject.lineage {
            builder.adopt(
                &mut subject.chain,
                pool.id,
                resource,
                pool.body,
                self.declared_cluster.cluster.is_some(),
            );
        }
        for (position, pool) in subject.lineage.iter_mut().enumerate() {
            pool.has_failed = health::is_failed_pool(builder, &self.cluster, pool, position > 0);
        }
        // The oldest pool that fits stays, so that reverting the file undoes a replacement.
        let candidates = subject.lineage.iter().enumerate().skip(usize::from(is_renewed));
        let keeper = (candidates.filter(|(_, pool)| !pool.has_failed))
            .map(|(position, pool)| (position, diff(resource, pool.body)))
            .find(|(_, fields)| {
                Differences::new(Kind::NodePool, fields.clone()).immutable.is_empty()
            });
        if subject.lineage.is_empty() {
            self.create(builder, subject, retirement);
        } else if let Some((keeper, fields)) = keeper {
            self.keep(builder, subject, keeper, Keeping::AsDeclared(fields), retirement);
        } else if let Some(old) =
            undo::note_futile_successor(builder, subject.wanted, &subject.lineage)
        {
            self.keep(builder, subject, old, Keeping::AsItWas, retirement);
        } else {
            self.replace(builder, subject, retirement);
        }
    }

    /// Makes the version in a new pool's body one that Google offers.
    fn resolve_version(
        &self,
        builder: &mut Builder<'_>,
        change: usize,
        pool: &Resource,
        body: &mut Json,
    ) {
        if let Some(version) = self.control_plane.clone() {
            let channel = text(self.live_cluster, "releaseChannel.channel");
            offered::resolve_pool(
                builder,
                change,
                pool,
                body,
                &ClusterRelease { version, channel },
            );
        }
    }

    fn create(
        &mut self,
        builder: &mut Builder<'_>,
        subject: &mut PoolInPlanning<'a>,
        retirement: &mut Retirement<'a>,
    ) {
        let Wanted { id, resource } = subject.wanted;
        builder.require_known(id, resource);
        let mut change = simple::creation(subject.wanted);
        let mut id = id.clone();
        let holder = builder.observed.get(&id).map(|pool| PoolView(pool).declared_name());
        if holder.is_some_and(|identity| identity != id.name) {
            id.name = self.free_name(&id.name, &id.name);
            change = change.note(format!("its name is taken, so it is made as {}", id.name));
        }
        let mut body =
            mark::stamp(resource, self.declared_cluster.cluster.is_some(), resource.body.to_json());
        put(&mut body, "name", id.name.as_str());
        let change = builder.change(change);
        self.resolve_version(builder, change, resource, &mut body);
        builder.queue(&mut subject.chain, change, &id, Work::Create(body.clone()));
        let size = integer(&body["initialNodeCount"]).unwrap_or(0);
        retirement.staying_pools.push(StayingPool::new(
            id,
            Cow::Owned(body),
            &self.zones,
            Some(size),
        ));
    }

    fn free_name(&mut self, identity: &str, seed: &str) -> String {
        self.taken_names
            .extend(self.declared_cluster.pools.iter().map(|pool| pool.id.name.clone()));
        let name = successor::name(identity, seed, &self.taken_names);
        self.taken_names.insert(name.clone());
        name
    }

    /// The differences from a live pool as it will be once the cluster's own changes are made.
    /// `today` are those from the pool as it is, if they are known.
    fn differences(
        &self,
        wanted: &Wanted<'_>,
        pool: &LivePool<'a>,
        today: Option<Vec<FieldChange>>,
    ) -> (Cow<'a, Json>, Vec<FieldChange>) {
        let mut live = Cow::Borrowed(pool.body);
        if self.moves {
            put(live.to_mut(), "locations", self.zones.clone());
        }
        if let Some((version, _)) = self.caught_up.get(pool.id) {
            put(live.to_mut(), "version", version.to_string());
        }
        let today = today.filter(|_| matches!(live, Cow::Borrowed(_)));
        let mut fields = today.unwrap_or_else(|| diff(wanted.resource, &live));
        fields.retain(|field| !field.path.is_under("initialNodeCount"));
        fields.retain(|field| !is_so_by_default(field, &self.future_cluster));
        (live, fields)
    }
}

fn await_deletion(builder: &mut Builder<'_>, chain: &mut Chain, pool: LivePool<'_>) {
    let change = Change::new(Action::Delete, pool.id.clone(), Vec::new());
    let change = builder.change(change.note("Google is still deleting it"));
    builder.then(chain, &[change], pool.id, Work::AwaitDeletion);
}
