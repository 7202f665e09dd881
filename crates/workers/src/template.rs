//! The instance template, which is named by a hash of what it holds.

use gkeel_gke::link;
use gkeel_spec::{Kind, Node, Origin, Resource, Value, account_email, short_hash};
use serde_json::json;

use crate::parts::{link, part};
use crate::pool::derived;
use crate::user_data::UserData;
use crate::{Pool, Release, image};

/// The metadata key under which a machine finds its Ignition config.
pub const USER_DATA_KEY: &str = "user-data";

/// With `-worker-`, this fits the longest name that a pool may have.
const HASH_DIGITS: usize = 10;

pub fn build(pool: &Pool, layout: Release, user_data: &UserData) -> Resource {
    let mut properties = properties(pool, layout);
    let unknown = match user_data {
        UserData::Unknown(unknown) => Some(unknown),
        UserData::Known(_) => properties.unknowns().first().map(|(_, unknown)| *unknown),
    };
    let name = match (unknown, user_data) {
        (None, UserData::Known(config)) => {
            let mut content = json!([properties.to_json(), config.uncompressed()]);
            content.sort_all_objects();
            let hash = short_hash(&content.to_string(), HASH_DIGITS);
            derived(&pool.declared.name, |name| format!("{name}-worker-{hash}"))
        }
        (unknown, _) => unknown.cloned().unwrap_or_default(),
    };
    let value = match user_data {
        UserData::Known(config) => Node::new(
            config.json().to_string(),
            Origin { secret: true, ..pool.declared.supplied() },
        ),
        UserData::Unknown(unknown) => unknown.clone(),
    };
    let mut item = Node::from_json(&json!({"key": USER_DATA_KEY}), &pool.declared.supplied());
    item.set("value", value);
    properties.set("metadata.items", Node::new(vec![item], pool.declared.supplied()));
    let mut template = part(pool, Kind::InstanceTemplate, name, &json!({}));
    template.body.set("properties", properties);
    if !layout.has_regional_template() {
        template.location = Node::default();
    }
    template
}

fn properties(pool: &Pool, layout: Release) -> Node {
    let supplied = |json| Node::from_json(&json, &pool.declared.supplied());
    let field = |name| pool.get(name).cloned().unwrap_or_default();
    let list = |items: Vec<Node>| Node::new(items, pool.declared.supplied());

    let mut disk = supplied(json!({"autoDelete": true, "boot": true}));
    let mut size = field("diskSizeGb");
    size.value = size.as_i64().map_or(size.value, |gigabytes| gigabytes.to_string().into());
    disk.set("initializeParams.diskSizeGb", size);
    disk.set("initializeParams.diskType", field("diskType"));
    disk.set("initializeParams.sourceImage", derived(&field("image"), image::link));

    let mut interface = supplied(json!({}));
    match field("publicAddress") {
        unknown if unknown.is_unknown() => interface.set("accessConfigs", unknown),
        switch if switch.as_bool() == Some(false) => {}
        _ => interface.set("accessConfigs", supplied(json!([{"type": "ONE_TO_ONE_NAT"}]))),
    }
    interface.set("network", network(pool, &field("network"), Node::default(), "networks"));
    if let Some(subnetwork) = pool.get("subnetwork") {
        interface.set(
            "subnetwork",
            network(pool, subnetwork, pool.declared.location.clone(), "subnetworks"),
        );
    }

    let mut properties = supplied(json!({}));
    properties.set("machineType", field("machineType"));
    properties.set("canIpForward", field("canIpForward"));
    properties.set("disks", list(vec![disk]));
    properties.set("networkInterfaces", list(vec![interface]));
    properties.set("tags.items", tags(pool));
    if let Some(given) = pool.get("serviceAccount") {
        let email = match given.as_str().filter(|id| !id.contains('@')) {
            Some(id) => derived(&pool.declared.project, |project| account_email(id, project)),
            None => given.clone(),
        };
        properties.set("serviceAccounts", account(email, &pool.declared.supplied()));
    }
    let accelerators =
        pool.get("accelerators").filter(|it| it.as_list().is_none_or(|it| !it.is_empty()));
    properties.set("scheduling", scheduling(pool, layout, accelerators.is_some()));
    if let Some(accelerators) = accelerators {
        properties.set("guestAccelerators", accelerators.clone());
    }
    properties
}

/// The `serviceAccounts` of a machine that runs as this one. Its roles alone limit what it may do.
pub fn account(email: Node, supplied: &Origin) -> Node {
    let scopes = json!({"scopes": ["https://www.googleapis.com/auth/cloud-platform"]});
    let mut account = Node::from_json(&scopes, supplied);
    account.set("email", email);
    Node::new(vec![account], supplied.clone())
}

/// The path of a network or subnetwork, from its name, its path or its link.
fn network(pool: &Pool, given: &Node, region: Node, collection: &str) -> Node {
    match given.as_str() {
        Some(text) if text.contains('/') => derived(given, |text| link::path(text).into()),
        _ => link([&pool.declared.project, &region, given], collection),
    }
}

/// The cluster's firewall rules select on the cluster's tag.
fn tags(pool: &Pool) -> Node {
    let given = pool.get("tags");
    if let Some(unknown) = given.filter(|tags| tags.is_unknown()) {
        return unknown.clone();
    }
    let owners = pool.get("clusterName").into_iter().chain([&pool.declared.name]);
    let mut tags = vec![Node::new("worker", pool.declared.supplied())];
    tags.extend(owners.map(|owner| derived(owner, |name| format!("{name}-worker"))));
    tags.extend(given.and_then(Node::as_list).unwrap_or_default().iter().cloned());
    tags.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
    tags.dedup();
    Node::new(tags, pool.declared.supplied())
}

fn scheduling(pool: &Pool, layout: Release, has_gpu: bool) -> Node {
    let switches = ["spot", "preemptible"].map(|field| pool.get(field));
    if let Some(unknown) = switches.iter().flatten().find(|switch| switch.is_unknown()) {
        return (*unknown).clone();
    }
    let [spot, preemptible] = switches.map(|it| it.is_some_and(|it| it.value == Value::Bool(true)));
    let evictable = spot || preemptible;
    let standard = (layout.is_self_healing() && !evictable).then_some("STANDARD");
    // Neither a preemptible machine nor one with a GPU can migrate. A group refuses DELETE.
    let settings = [
        ("automaticRestart", Some(Value::from(!evictable))),
        ("preemptible", Some(evictable.into())),
        ("provisioningModel", spot.then_some("SPOT").or(standard).map(Into::into)),
        ("instanceTerminationAction", spot.then(|| "STOP".into())),
        ("onHostMaintenance", (evictable || has_gpu).then(|| "TERMINATE".into())),
    ];
    let entry = |(key, value): (&str, Option<Value>)| {
        Some((key.into(), Node::new(value?, pool.declared.supplied())))
    };
    Node::new(
        settings.into_iter().filter_map(entry).collect::<gkeel_spec::Map>(),
        pool.declared.supplied(),
    )
}
