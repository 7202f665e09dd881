//! A declared pool that no live one fits: a successor is made, and its whole lineage goes.

use std::borrow::Cow;

use gkeel_gke::PoolView;
use gkeel_spec::Kind;

use super::size::{kept_size, restored_autoscaling};
use super::{PoolInPlanning, Pools};
use crate::json::{items, put};
use crate::mark;
use crate::planner::builder::{Builder, Differences};
use crate::planner::lineage::LivePool;
use crate::planner::retirement::{LeavingPool, Retirement, StayingPool};
use crate::planner::{health, successor};
use crate::{Action, Change, Disruption, FieldChange, Work};

impl<'a> Pools<'a> {
    /// How many nodes a pool has once the cluster's own changes are made.
    fn nodes(&self, builder: &mut Builder<'_>, pool: &LivePool<'_>) -> i64 {
        let sizes = builder.sizes(pool.body);
        let zones = i64::try_from(items(&self.zones).len()).unwrap_or(1);
        match sizes.iter().max() {
            Some(per_zone) if self.moves => per_zone.saturating_mul(zones),
            _ => sizes.iter().sum(),
        }
    }

    pub(super) fn replace(
        &mut self,
        builder: &mut Builder<'_>,
        subject: &mut PoolInPlanning<'a>,
        retirement: &mut Retirement<'a>,
    ) {
        let PoolInPlanning { wanted, lineage, chain } = subject;
        let resource = wanted.resource;
        let Some(old) = lineage.iter().find(|pool| !pool.has_failed).or(lineage.first()).copied()
        else {
            return;
        };
        for pool in lineage.iter() {
            if pool.id == old.id || builder.is_marked_protected(pool.id) {
                builder.require_unprotected(pool.id, resource);
            }
        }
        let (live, fields) = self.differences(wanted, &old, None);
        let restored = restored_autoscaling(wanted, &old, lineage);
        let mut body = successor::body(resource, &live, &[&fields[..], &restored].concat());
        let zones = items(body.get("locations").unwrap_or(&self.zones)).len();
        let nodes = lineage.iter().map(|pool| self.nodes(builder, pool)).max().unwrap_or(0);
        let kept = kept_size(wanted, &body);
        let size = successor::size(&body, nodes, zones, kept);

        let newest = lineage.last().unwrap_or(&old).id.name.as_str();
        let name = self.free_name(&wanted.id.name, &successor::seed(old.id, resource));
        body = mark::stamp(resource, self.declared_cluster.cluster.is_some(), body);
        put(&mut body, &format!("config.labels.{}", mark::REPLACES), newest);
        put(&mut body, "name", name.as_str());
        put(&mut body, "initialNodeCount", size);

        let mut differences = Differences::new(Kind::NodePool, fields);
        let smaller = kept.filter(|kept| *kept < size);
        differences.routed.extend(smaller.map(|to| FieldChange {
            span: resource.body.get("initialNodeCount").and_then(|node| node.origin.anchor()),
            ..FieldChange::new("initialNodeCount", size, to)
        }));
        differences.immutable.extend(old.has_failed.then(health::failure));
        let cause = match differences.immutable.is_empty() {
            true => "new nodes were asked for with --replace".to_owned(),
            false => differences.cause(),
        };
        let change = Change::new(Action::Replace, old.id.clone(), differences.into_all())
            .at(resource.origin.anchor())
            .disrupting(Disruption::Nodes)
            .note(cause)
            .note(successor::made_first(&name, size));
        let change = builder.change(change);
        self.resolve_version(builder, change, resource, &mut body);
        let version = PoolView(&body).version().or_else(|| self.control_plane.clone());
        let shown = &mut builder.plan.changes[change].fields;
        if let Some((field, version)) =
            shown.iter_mut().find(|it| it.path.is_under("version")).zip(version)
        {
            field.to = version.to_string().into();
        }
        builder.plan.changes[change].notes.extend(successor::not_inherited(resource, &live, &body));
        for pool in lineage.iter().copied() {
            let why = if pool.has_failed {
                "it failed, and is made again"
            } else {
                "it no longer matches the file"
            };
            let leftover = Change::new(Action::Delete, pool.id.clone(), Vec::new())
                .disrupting(Disruption::Nodes);
            let change =
                if pool.id == old.id { change } else { builder.change(leftover.note(why)) };
            let leaving = LeavingPool { pool, change, dropped: false };
            // A failed pool runs nothing, and goes first, so that attempts do not pile up.
            if pool.has_failed && pool.id != old.id {
                retirement.retire_now(builder, chain, &leaving);
            } else {
                retirement.leaving_pools.push(leaving);
            }
        }
        let id = self.cluster.pool(&name);
        retirement.lock(builder, chain, change);
        builder.then(chain, &[change], &id, Work::Create(body.clone()));
        builder.then(chain, &[change], &id, Work::Compare { declared: wanted.id.clone() });
        let shrink = smaller.map(|to| (Work::Resize { from: size, to }, change));
        retirement.staying_pools.push(StayingPool {
            shrink,
            ..StayingPool::new(id, Cow::Owned(body), &self.zones, Some(size))
        });
    }
}
