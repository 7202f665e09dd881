//! A self-managed cluster, from its first apply to its end.

mod controllers;
mod document;
mod interrupted;
mod kubeconfig;
mod parity;
mod status;
mod typhoon;

use gkeel_keys::Keys;
use gkeel_sandbox::Faults;
use serde_json::Value as Json;

use crate::cloud::{Cloud, document};

const COMPUTE: &str = "/compute/v1/projects/demo";
const SECRET: &str = "/secretmanager/v1/projects/demo/secrets/harbor-keys";
const RECORDS: &str = "/dns/v1/projects/demo/managedZones/k8s/rrsets";

/// The control plane `harbor`. `spec` is the inside of a flow mapping.
fn plane(spec: &str) -> String {
    let spec = format!("dnsZone: k8s.example.com, dnsZoneName: k8s, {spec}");
    document("ControlPlane", "name: harbor, location: us-east1", &spec)
}

fn three(controllers: &str) -> String {
    plane(&format!("controllers: {{count: 3, {controllers}}}"))
}

fn pool(spec: &str) -> String {
    document(
        "WorkerPool",
        "name: jobs, location: us-east1",
        &format!("controlPlane: harbor, {spec}"),
    )
}

fn stored_keys(cloud: &Cloud) -> Keys {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let reply = cloud.get(&format!("{SECRET}/versions/1:access"));
    let stored = BASE64_STANDARD.decode(reply["payload"]["data"].as_str().unwrap()).unwrap();
    Keys::decode(&stored).unwrap()
}

/// The live resources of one of Compute Engine's collections, in every place.
fn all(cloud: &Cloud, collection: &str) -> Vec<Json> {
    let reply = cloud.get(&format!("{COMPUTE}/aggregated/{collection}"));
    let scopes = reply["items"].as_object().unwrap().values();
    scopes.flat_map(|scope| scope[collection].as_array().unwrap().clone()).collect()
}

fn controller(cloud: &Cloud, index: usize) -> Json {
    let name = format!("harbor-controller-{index}");
    all(cloud, "instances").into_iter().find(|machine| machine["name"] == name).unwrap()
}

fn delete_controller(cloud: &Cloud, index: usize) {
    let link = controller(cloud, index)["selfLink"].take();
    let path = link.as_str().unwrap().trim_start_matches("https://www.googleapis.com");
    cloud.call("DELETE", path, &Json::Null);
}

fn assert_nothing_is_left(cloud: &Cloud) {
    for collection in [
        "instances",
        "instanceGroups",
        "instanceTemplates",
        "addresses",
        "backendServices",
        "firewalls",
        "networks",
    ] {
        assert_eq!(all(cloud, collection), [Json::Null; 0], "{collection}");
    }
    assert_eq!(cloud.get(RECORDS)["rrsets"], Json::Array(Vec::new()));
    assert!(cloud.server.sandbox().call("GET", SECRET, &Json::Null).is_err());
}

fn never_ready(name: &str) -> Faults {
    Faults { never_ready: vec![name.into()], ..Faults::default() }
}

/// Whether a text has a phrase, however its lines were wrapped.
fn says(text: &str, phrase: &str) -> bool {
    text.split_whitespace().collect::<Vec<_>>().join(" ").contains(phrase)
}
