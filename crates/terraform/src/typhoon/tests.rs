use gkeel_spec::Answers;
use serde_json::{Value as Json, json};

use super::*;
use crate::testing::node;

fn module(os: &str) -> Module {
    Module::typhoon(&format!("google-cloud/{os}/kubernetes/workers")).unwrap()
}

/// Reads a call with the required inputs and `extra`. Findings are `rule: message`.
fn call(os: &str, pin: &str, extra: &Json) -> (Declared, Vec<String>) {
    let mut arguments = json!({"name": "w", "cluster_name": "c", "region": "us-east1",
        "network": "n", "kubeconfig": "secret", "ssh_authorized_key": "key"});
    arguments.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let (answers, defaults) =
        (Answers::default(), Defaults { project: Node::of("p"), ..Defaults::default() });
    let mut reading = ReaderState::new(&answers);
    let call = TyphoonCall {
        module: module(os),
        pin: Pin::Ref(pin),
        source: None,
        address: "module.w",
        arguments: node(&arguments),
        defaults: &defaults,
        expression: &|_| None,
        pieces: &|_| Vec::new(),
    };
    let declared = read(call, &Sources::default(), &mut reading);
    (
        declared,
        reading.diagnostics.iter().map(|it| format!("{}: {}", it.rule, it.message)).collect(),
    )
}

fn body(declared: &Declared, kind: Kind) -> Json {
    declared
        .resources
        .iter()
        .find(|it| it.kind == kind)
        .map_or(Json::Null, |it| it.body.to_printable_json())
}

#[test]
fn the_2018_form_has_count_as_its_size_and_its_own_ingress() {
    let snippet = "systemd: {units: [{name: a.service, enable: true}]}";
    let extra = json!({"count": "2", "preemptible": "true", "clc_snippets": [[snippet], "{}"]});
    for pin in ["v1.9.4", "f3730b2bfa"] {
        let (declared, found) = call("container-linux", pin, &extra);
        assert!(
            found.len() == 1 && found[0].starts_with("worker-image-end-of-life: `os_image`"),
            "{found:?}"
        );
        let group = body(&declared, Kind::InstanceGroupManager);
        assert_eq!((&group["name"], &group["targetSize"]), (&json!("w-worker-group"), &json!(2)));
        assert!(group["instanceTemplate"].as_str().unwrap().starts_with("projects/p/global/"));
        assert_eq!(body(&declared, Kind::ForwardingRule)["portRange"], "80");
        let pool = body(&declared, Kind::WorkerPool);
        assert_eq!((&pool["diskSizeGb"], &pool["preemptible"]), (&json!(40), &json!(true)));
        assert_eq!(pool["snippets"], json!([{"inline": snippet}, {"inline": "{}"}]));
        assert!(declared.outputs.get("ingress_static_ip").unwrap().is_unknown());
    }
}

#[test]
fn count_is_the_size_only_where_the_module_had_that_input() {
    let is_size =
        |os, pin, other| count_is_size(module(os), Pin::Ref(pin), ["name", "count", other]);
    assert!(
        is_size("container-linux", "v1.14.2", "region")
            && is_size("container-linux", "master", "clc_snippets")
    );
    assert!(
        !is_size("container-linux", "v1.14.3", "region")
            && !is_size("container-linux", "master", "worker_count")
    );
    assert!(!is_size("flatcar-linux", "master", "region"));
}

#[test]
fn the_ref_fixes_the_kubelet_and_the_layout() {
    for (os, pin, kubelet, group, regional, target_pool) in [
        ("flatcar-linux", "main", "v1.36.1", "w-worker", true, true),
        ("fedora-coreos", "v1.30.3", "v1.30.3", "w-worker", false, true),
        ("fedora-coreos", "v1.24.3", "v1.24.3", "w-worker-group", false, true),
        ("container-linux", "v1.12.1", "v1.36.1", "w-worker-group", false, false),
    ] {
        let (declared, _) = call(os, pin, &json!({}));
        assert_eq!(body(&declared, Kind::WorkerPool)["kubeletVersion"], kubelet);
        assert_eq!(body(&declared, Kind::InstanceGroupManager)["name"], group);
        assert_eq!(!declared.resources[1].location.is_null(), regional, "{pin}");
        assert_eq!(declared.outputs.get("target_pool").is_some(), target_pool, "{pin}");
    }
}

#[test]
fn each_mistake_has_one_finding() {
    for (extra, expected) in [
        (json!({"os_image": "coreos-stable"}), "variable-validation-failed: `os_image` must be"),
        (json!({"disk_type": "pd-extreme"}), "variable-validation-failed: `disk_type` must be"),
        (
            json!({"cloud_provider": "gce"}),
            "variable-validation-failed: `cloud_provider` must be external",
        ),
        (json!({"cluster_domain_suffix": "a"}), "unknown-input"),
        (json!({"kubeconfig": null}), "missing-required-input: `kubeconfig` cannot be null"),
        (
            json!({"service_cidr": "10.3.0.0"}),
            "typhoon-service-cidr: `service_cidr` is not a range",
        ),
        (json!({"snippets": [["{}"]]}), "type-mismatch"),
        (json!({"snippets": [""]}), "typhoon-snippet-invalid: the document is empty"),
        (json!({"worker_count": 1.5}), "type-mismatch: `worker_count` must be a whole number"),
        (json!({"accelerator_count": 1}), "gpu-setting-ignored"),
    ] {
        let (_, found) = call("flatcar-linux", "v1.36.1", &extra);
        assert!(found.len() == 1 && found[0].starts_with(expected), "{extra}: {found:?}");
    }
}

#[test]
fn the_kubeconfig_is_secret_and_may_be_unknown() {
    let (declared, _) = call("fedora-coreos", "main", &json!({}));
    assert!(
        !declared.resources.iter().any(|it| it
            .body
            .to_printable_json()
            .to_string()
            .contains("secret"))
    );
    let (declared, found) = call("fedora-coreos", "main", &json!({"kubeconfig": "?"}));
    assert!(found.is_empty() && declared.resources[1].name.is_unknown());
}
