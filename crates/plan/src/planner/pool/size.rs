//! How many nodes a pool is held to, and the autoscaling that it gets back after a drain.

use gkeel_gke::{PoolView, Status};
use gkeel_spec::{FieldPath, LeftOut, Sizing};
use serde_json::Value as Json;

use crate::planner::builder::Builder;
use crate::planner::lineage::LivePool;
use crate::planner::{Wanted, successor};
use crate::{Disruption, FieldChange};

/// The one setting of autoscaling that an exact document leaves to Google.
const LOCATION_POLICY: &str = "autoscaling.locationPolicy";

/// The size per zone that the file holds a pool to, given the pool as it will be.
pub fn kept_size(wanted: &Wanted<'_>, future: &Json) -> Option<i64> {
    let options = &wanted.resource.options;
    let kept = options.sizing == Sizing::Kept
        && !PoolView(future).autoscales()
        && !options.ignore.iter().any(|path| path.is_under("initialNodeCount"));
    wanted.resource.body.get("initialNodeCount").filter(|_| kept)?.as_i64()
}

pub fn resize(
    builder: &mut Builder<'_>,
    wanted: &Wanted<'_>,
    pool: &LivePool<'_>,
    future: &Json,
) -> Option<FieldChange> {
    let size =
        kept_size(wanted, future).filter(|_| pool.view().status() != Status::Provisioning)?;
    if let Some(presumed) = &mut builder.presumed {
        presumed.extend(gkeel_live::groups_of(pool.body).map(|group| (group, size)));
        return None;
    }
    let sizes = builder.sizes(pool.body);
    let furthest = sizes.iter().copied().filter(|live| *live != size).max()?;
    Some(FieldChange {
        span: wanted.resource.body.get("initialNodeCount")?.origin.anchor(),
        effect: if furthest > size { Disruption::Nodes } else { Disruption::None },
        ..FieldChange::new("initialNodeCount", furthest, size)
    })
}

/// The autoscaling that a drain took from a pool, where the file does not say what it should be.
pub fn restored_autoscaling(
    wanted: &Wanted<'_>,
    pool: &LivePool<'_>,
    lineage: &[LivePool<'_>],
) -> Vec<FieldChange> {
    let resource = wanted.resource;
    let is_managed = |path: &FieldPath| {
        let ignored = resource.options.ignore.iter().any(|ignored| path.starts_with(ignored));
        let zeroed = resource.options.zero_when_absent.iter().any(|zeroed| path.is_under(zeroed));
        let is_reset =
            resource.options.left_out == LeftOut::Reset && !path.is_under(LOCATION_POLICY);
        !ignored
            && (is_reset
                || zeroed
                || resource.body.find(path).is_some_and(|node| !node.is_unknown()))
    };
    let switch = FieldPath::from("autoscaling.enabled");
    let written_on = resource.body.find(&switch).and_then(|node| node.as_bool()) == Some(true);
    if pool.view().autoscales() || (is_managed(&switch) && !written_on) {
        return Vec::new();
    }
    let successor = lineage.iter().rev().find(|other| other.view().autoscales());
    let before = successor.map(|other| other.body["autoscaling"].clone());
    let before =
        before.or_else(|| successor::autoscaling_before_drain(pool.body)).unwrap_or_default();
    let limits_written =
        ["maxNodeCount", "totalMaxNodeCount"].map(|f| FieldPath::from("autoscaling").join(f));
    let limits_written =
        limits_written.iter().any(|path| is_managed(path) && resource.body.find(path).is_some());
    (before.as_object().into_iter().flatten())
        .filter(|(name, _)| !(limits_written && name.ends_with("NodeCount")))
        .map(|(name, value)| {
            FieldChange::new(FieldPath::from("autoscaling").join(name), Json::Null, value.clone())
        })
        .filter(|field| !is_managed(&field.path))
        .collect()
}
