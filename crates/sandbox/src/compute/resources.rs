//! Inserting, patching and deleting, which all collections do alike.

use serde_json::{Value, json};

use super::collection::Collection;
use super::fields::stamp;
use super::{ComputeId, GROUPS, collection_prefix, networks, operations, routers};
use crate::call::ApiCall;
use crate::cloud::SimulatedCloud;
use crate::error::{ApiError, ApiResult, Result, require};
use crate::ids;
use crate::json::{JsonPaths, merge_patch};
use crate::names::{check_name, last_segment};
use crate::proto::{self, JsonEncoding};

/// The fields that a patch may repeat but not change.
const FIXED: &[&str] = &["name", "network", "direction", "baseInstanceName"];

pub fn route(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
    rest: &[&str],
) -> ApiResult {
    match (call.method, rest) {
        ("POST", []) if id.name.is_empty() => {
            let id = id.sibling(&id.collection, call.body.text("name"));
            operations::run(cloud, call, &id, "insert", |cloud| {
                insert(cloud, call, &id, collection)
            })
        }
        ("PATCH" | "PUT", []) if collection.patchable => {
            operations::run(cloud, call, id, "patch", |cloud| patch(cloud, call, id, collection))
        }
        ("DELETE", []) => operations::run(cloud, call, id, "delete", |cloud| delete(cloud, id)),
        ("POST", [verb @ ("addHealthCheck" | "removeHealthCheck")])
            if id.collection == "targetPools" =>
        {
            operations::run(cloud, call, id, verb, |cloud| {
                let named: Vec<_> =
                    call.body.list("healthChecks").iter().map(|c| c.text("healthCheck")).collect();
                let mut pool = id.load(cloud)?;
                pool.edit_list("healthChecks", |checks| match *verb {
                    "addHealthCheck" => checks.extend(named.iter().map(|&link| link.into())),
                    _ => checks.retain(|check| !named.iter().any(|link| same_name(check, link))),
                });
                save(cloud, id, collection, pool)
            })
        }
        ("POST", ["setLabels"]) => operations::run(cloud, call, id, "setLabels", |cloud| {
            let mut resource = id.load(cloud)?;
            let is_current = call.body["labelFingerprint"] == resource["labelFingerprint"];
            if !is_current && resource.has("labelFingerprint") {
                return Err(stale());
            }
            resource.set("labels", call.body.at("labels").clone());
            save(cloud, id, collection, resource)
        }),
        ("POST", ["addPeering"]) if id.collection == "networks" => {
            operations::run(cloud, call, id, "addPeering", |cloud| {
                let (mut network, mut peering) =
                    (id.load(cloud)?, call.body.at("networkPeering").clone());
                check_name("networkPeering.name", peering.text("name"), 63)?;
                peering.set("state", "ACTIVE");
                network.edit_list("peerings", |all| all.push(peering));
                save(cloud, id, collection, network)
            })
        }
        ("POST", [verb @ ("expandIpCidrRange" | "setPrivateIpGoogleAccess")])
            if id.collection == "subnetworks" =>
        {
            operations::run(cloud, call, id, verb, |cloud| {
                let mut subnet = id.load(cloud)?;
                match *verb {
                    "expandIpCidrRange" => {
                        networks::expand(&mut subnet, call.body.text("ipCidrRange"))?
                    }
                    _ => {
                        subnet.set("privateIpGoogleAccess", call.body.flag("privateIpGoogleAccess"))
                    }
                }
                save(cloud, id, collection, subnet)
            })
        }
        _ => Err(call.no_such_method()),
    }
}

fn same_name(value: &Value, link: &str) -> bool {
    value.as_str().map(last_segment) == Some(last_segment(link))
}

fn decode(call: &ApiCall, collection: &Collection) -> Result<Value> {
    let Some(message) = collection.message() else { return Ok(call.body.clone()) };
    let mut body = call.body.clone();
    routers::drop_unlisted(&mut body);
    // Terraform's provider sends this with every network, although the schema lacks it.
    body.remove("routingConfig.deleteBgpAlwaysCompareMed");
    proto::decode(message, &body, "resource", JsonEncoding::Compute)
}

pub fn insert(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
) -> Result<()> {
    let mut resource = json!({});
    merge_patch(&mut resource, &decode(call, collection)?);
    check_name("resource.name", &id.name, 63)?;
    if cloud.store.contains(&id.key()) {
        return Err(ApiError::exists(format!("The resource '{}' already exists", id.path())));
    }
    if id.collection == "addresses" {
        // Google drops these, and takes them only by `setLabels`.
        resource.remove("labels");
    }
    cloud.store.remove(&id.tombstone());
    stamp(cloud, id, collection.singular, &mut resource);
    save(cloud, id, collection, resource)
}

pub fn check_fingerprint(resource: &Value, sent: &Value) -> Result<()> {
    if sent.has("fingerprint") && sent.at("fingerprint") != resource.at("fingerprint") {
        return Err(stale());
    }
    Ok(())
}

fn stale() -> ApiError {
    ApiError::new(412, "FAILED_PRECONDITION", "conditionNotMet", "Invalid fingerprint.")
}

pub fn patch(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
) -> Result<()> {
    let (old, sent) = (id.load(cloud)?, decode(call, collection)?);
    check_fingerprint(&old, &sent)?;
    networks::check_patch(cloud, id, &old, &sent)?;
    for field in FIXED.iter().filter(|field| sent.has(field)) {
        require!(
            same_name(old.at(field), sent.text(field)),
            "The field '{field}' cannot be changed."
        );
    }
    let mut resource = old.clone();
    if call.method == "PUT" {
        let kept = ["creationTimestamp", "id", "kind", "region", "selfLink"].iter().chain(FIXED);
        resource = json!({});
        kept.for_each(|field| resource.set(field, old.at(field).clone()));
    }
    if sent.has("instanceTemplate") && sent.list("versions").is_empty() {
        resource.remove("versions");
    }
    merge_patch(&mut resource, &sent);
    save(cloud, id, collection, resource)
}

pub fn save(
    cloud: &mut SimulatedCloud,
    id: &ComputeId,
    collection: &Collection,
    mut resource: Value,
) -> Result<()> {
    drop_empty_lists(&mut resource);
    (collection.finish)(cloud, id, &mut resource)?;
    if id.collection == GROUPS || id.collection == "subnetworks" {
        resource.set("fingerprint", ids::fingerprint(cloud.unique()));
    }
    cloud.store.put(&id.key(), &resource);
    if id.collection == "routers" {
        routers::note_users(cloud, id);
    }
    Ok(())
}

fn drop_empty_lists(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| field.as_array().is_none_or(|items| !items.is_empty()));
        fields.values_mut().for_each(drop_empty_lists);
    }
}

pub fn delete(cloud: &mut SimulatedCloud, id: &ComputeId) -> Result<()> {
    let resource = id.load(cloud)?;
    // A load balancer names a manager by its group, and an address by its value.
    let mention = match id.collection.as_str() {
        GROUPS => format!("\"group\":\"{}\"", resource.text("instanceGroup")),
        "addresses" if resource.has("ipVersion") => {
            format!("\"IPAddress\":\"{}\"", resource.text("address"))
        }
        _ => format!("\"{}\"", id.link()),
    };
    let is_ground = matches!(id.collection.as_str(), "networks" | "subnetworks");
    // A network lists its subnets, and an operation names its target, but neither is a user.
    let on_ground = Collection::names().filter(|it| !["networks", "operations"].contains(it));
    let users = [
        "backendServices",
        "forwardingRules",
        GROUPS,
        "routers",
        "targetPools",
        "targetTcpProxies",
    ]
    .into_iter();
    let user = (users.chain(on_ground.filter(|_| is_ground)))
        .flat_map(|collection| cloud.store.scan(&collection_prefix(&id.project, collection)))
        .find(|(key, text)| *key != id.key() && text.contains(&mention))
        .and_then(|(key, _)| cloud.store.get::<Value>(key));
    if let Some(user) = user.or_else(|| is_ground.then(|| networks::cluster_on(cloud, id))?) {
        return Err(networks::in_use(id, &user));
    }
    cloud.store.remove(&id.key());
    if is_ground {
        cloud.store.put(&id.tombstone(), &true);
        crate::projects::forget_policy(cloud, &id.path());
    } else if id.collection == "routers" {
        routers::note_users(cloud, id);
    }
    Ok(())
}
