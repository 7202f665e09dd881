//! The pool that takes over from another: its name, its size and its body.

use std::collections::BTreeSet;

use gkeel_gke::machine::Machine;
use gkeel_gke::{PoolView, pool_name};
use gkeel_spec::{Id, Kind, Resource, short_hash};
use serde_json::Value as Json;

use super::Wanted;
use super::builder::Differences;
use crate::compare::Place;
use crate::diff::diff;
use crate::edit::tidy;
use crate::json::{at, integer, is_zero, items, put, remove, set, take, text, writable};
use crate::table::{self, Quirk};
use crate::{Edit, FieldChange, mark};

/// How many names a successor may have had to pass over, for it to be recognised by its name.
const NAMES_TRIED: usize = 4;

/// What a successor's name is made from. Nothing that Google may change goes into it, so two
/// applies of one file agree.
pub fn seed(old: &Id, resource: &Resource) -> String {
    format!("{old} {}", resource.body.to_json())
}

/// The pool's name with a suffix from a hash of `seed`, and then from the hash of that, and so on.
fn names(identity: &str, seed: &str) -> impl Iterator<Item = String> {
    let hashes = std::iter::successors(Some(short_hash(seed, 64)), |it| Some(short_hash(it, 64)));
    hashes.map(move |hash| pool_name::with_suffix(identity, &hash))
}

pub fn name(identity: &str, seed: &str, taken: &BTreeSet<String>) -> String {
    names(identity, seed).find(|name| !taken.contains(name)).unwrap_or_default()
}

/// Whether `pool` was made to succeed `old` from the very text that `wanted` has now.
pub fn was_made_for(wanted: &Wanted<'_>, old: &Id, pool: &Id) -> bool {
    let seed = seed(old, wanted.resource);
    names(&wanted.id.name, &seed).take(NAMES_TRIED).any(|name| name == pool.name)
}

/// The differences of a live pool from its declaration that only a replacement could remove.
pub fn lasting_differences(resource: &Resource, live: &Json) -> Vec<FieldChange> {
    Differences::new(Kind::NodePool, diff(resource, live)).immutable
}

/// The edits that keep a pool from growing while it is drained.
pub fn autoscaler_stop() -> Vec<Edit> {
    Edit::setting(Kind::NodePool, "autoscaling.enabled", false)
}

/// The live pool's writable fields, with the file's differences on top.
pub fn body(resource: &Resource, live: &Json, differences: &[FieldChange]) -> Json {
    let Some(schema) = Kind::NodePool.schema() else { return Json::Null };
    let mut body = writable(schema, live);
    let table = table::of(Kind::NodePool);
    let is_written =
        |path: &str| resource.body.at(path).is_some_and(|node| !is_zero(&node.to_json()));
    for row in table.rows() {
        let Some(field) = schema.field_at(&row.path) else { continue };
        let place = Place::new(Kind::NodePool, &row.path, &field.ty);
        let bundled = |quirk: &Quirk| matches!(quirk, Quirk::Bundled(hardware) if hardware.comes_with(PoolView(live).machine_type()));
        if matches!(row.how, Some(table::How::NotCompared(_)))
            || (row.quirks.iter().any(|quirk| bundled(quirk) || *quirk == Quirk::Derived)
                && !is_written(&row.path))
        {
            take(&mut body, &row.path);
        } else if row.quirks.iter().any(|quirk| matches!(quirk, Quirk::Added(_))) {
            drop_added(&mut body, &place, resource);
        } else if row
            .quirks
            .iter()
            .any(|q| matches!(q, Quirk::Unechoed(_) | Quirk::UnlessInherited(..)))
            && let Some(written) = resource.body.at(&row.path).filter(|node| !node.is_unknown())
            && at(live, &row.path).is_null()
        {
            // Google leaves this field out of its reply, so the differences lack it. Take it from the file.
            put(&mut body, &row.path, written.to_json());
        }
    }
    for field in differences {
        if field.to.is_null() || (field.to == false && resource.body.find(&field.path).is_none()) {
            remove(&mut body, field.path.segments(), true);
        } else if field.to.is_array() {
            // As written, without the entries that Google added to the old pool.
            let written = resource.body.find(&field.path).map(|node| node.to_json());
            set(&mut body, &field.path, written.unwrap_or_else(|| Json::Array(Vec::new())));
        } else {
            set(&mut body, &field.path, field.to.clone());
        }
    }
    let changed = |path: &str| differences.iter().any(|field| field.path.is_under(path));
    if changed("networkConfig.podRange") || changed("networkConfig.podIpv4CidrBlock") {
        for field in ["createPodRange", "podRange", "podIpv4CidrBlock"] {
            let path = format!("networkConfig.{field}");
            take(&mut body, &path);
            resource.body.at(&path).inspect(|node| put(&mut body, &path, node.to_json()));
        }
    }
    drop_unfit_choices(&mut body, resource, live);
    let creates_range = *at(&body, "networkConfig.createPodRange") == true;
    tidy(Kind::NodePool, &mut body, |path| changed(path) || (creates_range && is_written(path)));
    body
}

/// Leaves to Google again what it chose for the old machines, where that may not fit the new ones.
fn drop_unfit_choices(body: &mut Json, resource: &Resource, live: &Json) {
    if PoolView(body).machine_family() == PoolView(live).machine_family() {
        return;
    }
    let mut unfit =
        vec!["config.minCpuPlatform", "config.confidentialNodes.confidentialInstanceType"];
    let machine = Machine::parse(PoolView(body).machine_type());
    if machine.is_none_or(|machine| machine.refuses_disk(text(live, "config.diskType"))) {
        unfit.extend([
            "config.diskType",
            "config.bootDisk.diskType",
            "config.bootDisk.provisionedIops",
            "config.bootDisk.provisionedThroughput",
        ]);
    }
    for path in unfit.into_iter().filter(|path| resource.body.at(path).is_none()) {
        take(body, path);
    }
}

/// A note for each setting of the old pool that the file leaves out, and that its successor lacks.
pub fn not_inherited(resource: &Resource, live: &Json, body: &Json) -> Vec<String> {
    let settings = [
        ("config.diskType", "it may not suit the new machines, so Google chooses again"),
        ("config.minCpuPlatform", "it belongs to the old machine family"),
    ];
    let is_dropped = |path: &str| {
        !is_zero(at(live, path))
            && at(body, path).is_null()
            && resource.body.at(path).is_none()
            && (path != "config.diskType" || at(body, "config.bootDisk.diskType").is_null())
    };
    let dropped = settings.into_iter().filter(|(path, _)| is_dropped(path));
    dropped.map(|(path, why)| format!("{path} {} is not kept: {why}", at(live, path))).collect()
}

/// Removes the entries of a map or list that Google or gkeel added to the old pool.
fn drop_added(body: &mut Json, place: &Place, resource: &Resource) {
    let written = resource.body.at(&place.path).map(|node| node.to_json()).unwrap_or_default();
    let kept: Json = match take(body, &place.path) {
        Some(Json::Object(mut map)) => {
            map.retain(|key, _| !place.is_added(key) || written.get(key).is_some());
            map.into()
        }
        Some(list) => {
            let added = place.added(&written, &list);
            items(&list).iter().filter(|entry| !added.contains(entry)).cloned().collect()
        }
        None => return,
    };
    if kept != Json::Array(Vec::new()) {
        put(body, &place.path, kept);
    }
}

/// Nodes per zone: enough for the `nodes` that the old pool has now, within the new one's limits.
pub fn size(body: &Json, nodes: i64, zones: usize, kept: Option<i64>) -> i64 {
    let zones = i64::try_from(zones.max(1)).unwrap_or(1);
    let per_zone = |total: i64| total.saturating_add(zones - 1) / zones;
    let limit = |name: &str| integer(&body["autoscaling"][name]).filter(|limit| *limit > 0);
    if !PoolView(body).autoscales() {
        return per_zone(nodes).max(kept.unwrap_or(0));
    }
    let least = limit("minNodeCount").or_else(|| limit("totalMinNodeCount").map(per_zone));
    let most = limit("maxNodeCount").or_else(|| limit("totalMaxNodeCount").map(per_zone));
    per_zone(nodes).max(least.unwrap_or(0)).min(most.unwrap_or(i64::MAX))
}

/// The note of a replacement that names the successor.
pub fn made_first(name: &str, size: i64) -> String {
    format!(
        "{name} is made first, at a size of {size} a zone; then this pool is drained and deleted"
    )
}

/// A pool's autoscaling as a label value: `off`, `zonal-1-5` or `total-1-5`.
pub fn autoscaling_label(pool: &Json) -> String {
    let limit = |name: &str| integer(&pool["autoscaling"][name]).unwrap_or(0);
    match (PoolView(pool).autoscales(), limit("totalMaxNodeCount")) {
        (false, _) => "off".to_owned(),
        (true, 0) => format!("zonal-{}-{}", limit("minNodeCount"), limit("maxNodeCount")),
        (true, most) => format!("total-{}-{most}", limit("totalMinNodeCount")),
    }
}

/// The autoscaling that a dropped pool had before its drain began.
pub fn autoscaling_before_drain(pool: &Json) -> Option<Json> {
    let parts: Vec<_> = PoolView(pool).label(mark::DRAINING)?.split('-').collect();
    let (keys, least, most) = match parts[..] {
        ["zonal", least, most] => (["minNodeCount", "maxNodeCount"], least, most),
        ["total", least, most] => (["totalMinNodeCount", "totalMaxNodeCount"], least, most),
        _ => return None,
    };
    let (least, most) = (least.parse::<i64>().ok()?, most.parse::<i64>().ok()?);
    Some(serde_json::json!({"enabled": true, keys[0]: least, keys[1]: most}))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_are_short_stable_and_free() {
        let long = "a".repeat(40);
        assert_eq!(name(&long, "abc", &BTreeSet::new()), format!("{}-ba78", "a".repeat(35)));
        assert_eq!(name("web", "abc", &BTreeSet::from(["web-ba78".to_owned()])), "web-dfe7");
    }

    #[test]
    fn a_successor_holds_the_old_nodes_within_its_limits() {
        let scaled =
            json!({"autoscaling": {"enabled": true, "minNodeCount": 2, "maxNodeCount": 5}});
        assert_eq!([1, 10, 99].map(|nodes| size(&scaled, nodes, 3, None)), [2, 4, 5]);
        assert_eq!([3, 12].map(|nodes| size(&json!({}), nodes, 3, Some(2))), [2, 4]);
    }

    #[test]
    fn autoscaling_survives_in_a_label() {
        let autoscaling = json!({"enabled": true, "totalMinNodeCount": 1, "totalMaxNodeCount": 9});
        let label = autoscaling_label(&json!({"autoscaling": autoscaling}));
        assert_eq!(label, "total-1-9");
        let pool = json!({"config": {"labels": {mark::DRAINING: label}}});
        assert_eq!(autoscaling_before_drain(&pool), Some(autoscaling));
    }
}
