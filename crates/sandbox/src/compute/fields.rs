//! Filling in the fields of a resource of any collection.

use serde_json::{Value, json};

use super::ComputeId;
use crate::cloud::SimulatedCloud;
use crate::error::Result;
use crate::json::JsonPaths;

/// Sets the fields that every resource has.
pub fn stamp(cloud: &mut SimulatedCloud, id: &ComputeId, kind: &str, resource: &mut Value) {
    resource.set_all(json!({
        "creationTimestamp": cloud.timestamp(),
        "id": (cloud.unique() >> 1).to_string(),
        "kind": format!("compute#{kind}"),
        "name": id.name,
        "selfLink": id.link(),
    }));
    if let Some((field, link)) = id.place() {
        resource.set(field, link);
    }
}

/// Turns the reference in `link` into a full URL. Its resource must exist.
pub fn resolve(cloud: &SimulatedCloud, id: &ComputeId, link: &mut Value) -> Result<()> {
    let target = id.referred(link.as_str().unwrap_or_default())?;
    target.load(cloud)?;
    *link = target.link().into();
    Ok(())
}

pub fn items<'a>(resource: &'a mut Value, field: &str) -> impl Iterator<Item = &'a mut Value> {
    resource.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten()
}

/// The address comes from a range that is reserved for documentation.
pub fn public_address(id: &ComputeId) -> String {
    format!("198.51.100.{}", crate::ids::hash(&id.path()) % 250 + 2)
}
