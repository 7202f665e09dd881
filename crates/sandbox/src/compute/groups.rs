//! The methods of managed instance groups.

use serde_json::{Value, json};

use super::collection::Collection;
use super::instances::{self, GroupMembers};
use super::{ComputeId, GROUPS, operations, resources};
use crate::call::ApiCall;
use crate::cloud::SimulatedCloud;
use crate::error::{ApiError, ApiResult, Result, require};
use crate::json::JsonPaths;

pub fn route(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
    rest: &[&str],
) -> ApiResult {
    let verb = match (call.method, rest) {
        ("POST", ["listManagedInstances"]) => return instances::list(cloud, call, id),
        ("GET", ["listErrors"]) => return instances::list_errors(cloud, id),
        _ if id.scope.starts_with("zones") => return Err(call.no_such_method()),
        ("POST", []) if id.name.is_empty() => "insert",
        ("PATCH", []) => "patch",
        ("DELETE", []) => "delete",
        ("POST", [verb]) => verb,
        _ => return Err(call.no_such_method()),
    };
    let id = &id.sibling(GROUPS, if verb == "insert" { call.body.text("name") } else { &id.name });
    operations::run(cloud, call, id, verb, |cloud| {
        match verb {
            "insert" => resources::insert(cloud, call, id, collection)?,
            "patch" => patch(cloud, call, id, collection)?,
            "delete" => {
                return resources::delete(cloud, id).map(|()| instances::remove_all(cloud, id));
            }
            _ => {
                let mut group = id.load(cloud)?;
                edit(cloud, call, id, verb, &mut group)?;
                resources::save(cloud, id, collection, group)?;
            }
        }
        instances::expect_change(cloud, id);
        Ok(())
    })
}

fn patch(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
) -> Result<()> {
    let zones = |cloud: &SimulatedCloud| {
        Ok::<_, ApiError>(id.load(cloud)?.at("distributionPolicy.zones").clone())
    };
    let before = zones(cloud)?;
    resources::patch(cloud, call, id, collection)?;
    require!(zones(cloud)? == before, "The zones of a managed instance group cannot be changed.");
    Ok(())
}

fn edit(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    verb: &str,
    group: &mut Value,
) -> Result<()> {
    resources::check_fingerprint(group, &call.body)?;
    match verb {
        "resize" => {
            let size = call.query("size").and_then(|size| size.parse::<i64>().ok());
            group.set(
                "targetSize",
                size.ok_or_else(|| ApiError::invalid("Required field 'size' not specified."))?,
            );
        }
        "setTargetPools" | "setNamedPorts" => {
            let field = if verb == "setTargetPools" { "targetPools" } else { "namedPorts" };
            call.allow_only(&[field, "fingerprint"])?;
            group.set(field, call.body.at(field).clone());
        }
        "setInstanceTemplate" => {
            call.allow_only(&["instanceTemplate"])?;
            group.set("versions", json!([call.body]));
        }
        "deleteInstances" | "recreateInstances" | "applyUpdatesToInstances" => {
            let mut members = GroupMembers::load(cloud, id);
            let names = members.named_in(&call.body)?;
            if verb == "deleteInstances" {
                group.set("targetSize", (group.int("targetSize") - names.len() as i64).max(0));
                members.delete(cloud, id, &names);
            } else {
                members.recreate(cloud, id, group, &names, verb == "recreateInstances");
            }
            members.save(cloud, id);
        }
        _ => return Err(call.no_such_method()),
    }
    Ok(())
}

/// The `instanceGroups` resource that goes with a managed group, and holds its named ports.
pub fn route_instance_group(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    rest: &[&str],
) -> ApiResult {
    let manager = id.sibling(GROUPS, &id.name);
    match (call.method, rest, Collection::find(GROUPS)) {
        ("GET", [], _) => {
            let group = manager.load(cloud)?;
            let mut view =
                json!({"kind": "compute#instanceGroup", "name": id.name, "selfLink": id.link()});
            view.set_all(json!({
                "fingerprint": group.at("fingerprint"),
                "namedPorts": group.at("namedPorts"),
                "size": GroupMembers::load(cloud, &manager).instances.len(),
            }));
            Ok(view.to_string())
        }
        ("POST", ["setNamedPorts"], Some(groups)) => route(cloud, call, &manager, groups, rest),
        _ => Err(call.no_such_method()),
    }
}
