//! A declared pool that stays: it is changed in place, and the others of its lineage go.

use gkeel_gke::Status;
use gkeel_spec::{FieldPath, Kind};
use serde_json::Value as Json;

use super::size::{resize, restored_autoscaling};
use super::{PoolInPlanning, Pools, disk, version};
use crate::json::{integer, set};
use crate::mark;
use crate::planner::Wanted;
use crate::planner::builder::{Builder, Differences};
use crate::planner::lineage::LivePool;
use crate::planner::retirement::{LeavingPool, Retirement, StayingPool};
use crate::planner::successor::lasting_differences;
use crate::{Action, Change, Disruption, Edit, FieldChange, Work};

/// How a pool stays.
pub(super) enum Keeping {
    /// With the fields in which it differs from its declaration.
    AsDeclared(Vec<FieldChange>),
    /// Its replacement is undone, so it only gets back what a drain may have taken from it.
    AsItWas,
}

impl<'a> Pools<'a> {
    pub(super) fn keep(
        &self,
        builder: &mut Builder<'_>,
        subject: &mut PoolInPlanning<'a>,
        index: usize,
        keeping: Keeping,
        retirement: &mut Retirement<'a>,
    ) {
        let PoolInPlanning { wanted, lineage, chain } = subject;
        let span = wanted.resource.origin.anchor();
        let keeper = lineage.remove(index);
        let with_cluster = self.declared_cluster.cluster.is_some();
        let (is_as_declared, today) = match keeping {
            Keeping::AsDeclared(fields) => (true, Some(fields)),
            Keeping::AsItWas => (false, None),
        };
        let (mut future, mut fields) = self.differences(wanted, &keeper, today);
        if !is_as_declared {
            fields
                .retain(|field| field.path.is_under("autoscaling") && !keeper.view().autoscales());
        }
        if let (Some(field), Some(control_plane)) =
            (fields.iter_mut().find(|field| field.path.is_under("version")), &self.control_plane)
        {
            version::resolve(builder, keeper.id, field, control_plane);
        }
        let (disk, disk_note) = disk::for_new_machines(wanted.resource, &future, &fields).unzip();
        fields.extend(disk);
        let differences = Differences::new(Kind::NodePool, fields);
        builder.refuse_unsupported(keeper.id, &differences);
        let mut fields = differences.routed;

        let was_dropped = keeper.view().label(mark::DRAINING);
        if !lineage.is_empty() || was_dropped.is_some() {
            fields.extend(restored_autoscaling(wanted, &keeper, lineage));
        }
        for field in &fields {
            set(future.to_mut(), &field.path, field.to.clone());
        }
        let mut edits = Edit::group(Kind::NodePool, &fields);
        let resize = resize(builder, wanted, &keeper, &future).filter(|_| is_as_declared);
        fields.extend(resize.clone());
        let draining = FieldPath::from("config.labels").join(mark::DRAINING);
        fields
            .extend(was_dropped.map(|value| FieldChange::new(draining.clone(), value, Json::Null)));

        let mut staying = StayingPool::new(keeper.id.clone(), future, &self.zones, None);
        if keeper.view().status() == Status::Provisioning {
            let change = Change::new(Action::Create, keeper.id.clone(), Vec::new());
            let change = builder.change(change.at(span).note("Google is still creating it"));
            builder.then(chain, &[change], keeper.id, Work::Settle);
            if index > 0 {
                retirement.lock(builder, chain, change);
                builder.then(
                    chain,
                    &[change],
                    keeper.id,
                    Work::Compare { declared: wanted.id.clone() },
                );
            }
        }
        builder.update_mark(chain, keeper.id, wanted.resource, keeper.body, with_cluster);
        if !fields.is_empty() {
            let change =
                builder.change(Change::new(Action::Update, keeper.id.clone(), fields).at(span));
            builder.plan.changes[change].notes.extend(disk_note);
            if was_dropped.is_some() {
                builder.plan.changes[change].notes.push("its drain is undone".into());
                retirement.lock(builder, chain, change);
                builder.then(chain, &[change], keeper.id, Work::Uncordon);
                edits.extend(Edit::setting(Kind::NodePool, draining, Json::Null));
            }
            if index < lineage.len() {
                // Another apply may be draining it right now.
                retirement.lock(builder, chain, change);
            }
            builder.queue_edits(chain, change, keeper.id, edits);
            if let Some(field) = resize
                && let (Some(from), Some(to)) = (integer(&field.from), integer(&field.to))
            {
                let work = Work::Resize { from, to };
                if field.effect == Disruption::None {
                    builder.queue(chain, change, keeper.id, work);
                    staying.size = Some(to);
                } else {
                    staying.shrink = Some((work, change));
                }
            }
        }
        staying.takes_over = !lineage.is_empty();
        for (position, pool) in lineage.iter().copied().enumerate() {
            // The file protects the pool that is there, and not a successor that is being undone.
            if position < index || builder.is_marked_protected(pool.id) {
                builder.require_unprotected(pool.id, wanted.resource);
            }
            let change = builder.change(departure(wanted, &pool, &keeper, position < index));
            retirement.leaving_pools.push(LeavingPool { pool, change, dropped: false });
        }
        retirement.staying_pools.push(staying);
    }
}

/// The change that shows `pool` giving way to `keeper`.
fn departure(
    wanted: &Wanted<'_>,
    pool: &LivePool<'_>,
    keeper: &LivePool<'_>,
    is_older: bool,
) -> Change {
    let (id, keeper) = (pool.id.clone(), &keeper.id.name);
    let change = if is_older {
        let fields = lasting_differences(wanted.resource, pool.body);
        Change::new(Action::Replace, id, fields)
            .note(format!("its successor {keeper} exists; the drain goes on"))
    } else {
        Change::new(Action::Delete, id, Vec::new())
            .note(format!("the replacement is undone; its pods go back to {keeper}"))
    };
    change.disrupting(Disruption::Nodes).at(wanted.resource.origin.anchor())
}
