//! Fabric's modules at every release.

use std::collections::BTreeSet;

use gkeel_spec::{Answers, Kind, Resource};
use serde_json::{Value as Json, json};

use super::read;
use crate::ReaderState;
use crate::inputs::{Inputs, Module, ModuleVersion};
use crate::provider::Defaults;
use crate::testing::node;

/// What a module takes in some release and then does nothing with.
const NO_EFFECT: [&str; 8] = [
    "gke-cluster-autopilot/enable_addons/istio/enable_tls",
    "gke-cluster-autopilot/enable_features/dns/domain",
    "gke-cluster-autopilot/enable_features/dns/provider",
    "gke-cluster-autopilot/enable_features/dns/scope",
    "gke-cluster-autopilot/node_config/workload_metadata_config_mode",
    "gke-nodepool/network_config/additional_pod_network_config/0/max_pods_per_node",
    "gke-nodepool/network_config/additional_pod_network_config/0/secondary_pod_range",
    "gke-nodepool/network_config/additional_pod_network_config/0/subnetwork",
];

/// An input that is refused with an error.
const REFUSED: &str = "/private_cluster_config/peering_config";

fn module(name: &str) -> Module {
    Module::fabric(&format!("modules/gke-{name}")).unwrap()
}

fn run(
    module: Module,
    version: ModuleVersion,
    arguments: &Json,
) -> (Vec<Resource>, Vec<&'static str>) {
    let answers = Answers::default();
    let mut reading = ReaderState::new(&answers);
    let inputs = Inputs::read(module, version, &node(arguments), &mut reading);
    let declared = read(&inputs, "module.x", &Defaults::default(), &mut reading);
    (declared.resources, reading.diagnostics.iter().map(|found| found.rule.0).collect())
}

fn least(module: Module, extra: &Json) -> Json {
    let mut arguments = json!({"project_id": "p", "name": "shop", "location": "us-east1"});
    match module.name {
        "gke-nodepool" => arguments["cluster_name"] = json!("main"),
        _ => arguments["vpc_config"] = json!({"network": "net", "subnetwork": "sub"}),
    }
    arguments.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    arguments
}

fn call(name: &str, version: ModuleVersion, extra: Json) -> (Vec<Resource>, Vec<&'static str>) {
    run(module(name), version, &least(module(name), &extra))
}

fn body(name: &str, version: ModuleVersion, extra: Json) -> Json {
    call(name, version, extra).0[0].body.to_json()
}

#[test]
fn defaults_are_read_without_findings_at_every_release() {
    for module in module("nodepool").family() {
        for version in module.versions() {
            let (resources, rules) = run(module, version, &least(module, &json!({})));
            assert_eq!((resources.len(), rules), (1, vec![]), "{module} at {version}");
        }
    }
}

/// The JSON pointers of a value's scalars.
fn leaves(value: &Json, at: String, found: &mut Vec<String>) {
    match value {
        Json::Object(map) => map.iter().for_each(|(k, v)| leaves(v, format!("{at}/{k}"), found)),
        Json::Array(items) => leaves(&items[0], format!("{at}/0"), found),
        _ => found.push(at),
    }
}

/// Calls with everything set that between them open every gate.
fn full_calls(module: Module, version: ModuleVersion) -> [Json; 2] {
    let sampled: Json = module.samples(version).collect();
    let with = |changes: &[(&str, Json)]| {
        let mut call = sampled.clone();
        for (pointer, value) in changes {
            call.pointer_mut(pointer).into_iter().for_each(|place| place.clone_from(value));
        }
        call
    };
    let open = with(&[
        ("/access_config/private_nodes", json!(true)),
        ("/cluster_autoscaling/enabled", json!(true)),
        ("/cluster_id", Json::Null),
        ("/enable_features/upgrade_notifications/topic_id", Json::Null),
        ("/network_config/additional_pod_network_configs/0/max_pods_per_node", json!("8")),
        ("/node_config/kubelet_config/insecure_kubelet_readonly_port_enabled", json!("TRUE")),
        ("/node_config/boot_disk", Json::Null),
        ("/node_config/image_type", json!("COS_CONTAINERD")),
        ("/node_config/preemptible", json!(false)),
        ("/node_count/current", Json::Null),
    ]);
    [open, with(&[("/cluster_id", json!("projects/p/locations/l/clusters/c"))])]
}

#[test]
fn every_attribute_of_every_input_has_an_effect_or_is_listed() {
    let (mut tried, mut idle) = (BTreeSet::new(), BTreeSet::new());
    for module in module("nodepool").family() {
        // Each is tried in the last release that has it.
        for version in module.versions().collect::<Vec<_>>().into_iter().rev() {
            let outcome = |call: &Json| {
                let (resources, _) = run(module, version, call);
                let sent = |it: &Resource| {
                    (it.shown_id(), it.body.to_json(), it.options.protected_by().is_some())
                };
                resources.iter().map(sent).collect::<Vec<_>>()
            };
            let matters = |(before, call): &(Vec<_>, Json), pointer: &str| {
                let mut changed = call.clone();
                let Some(leaf) = changed.pointer_mut(pointer) else { return false };
                *leaf = leaf.as_bool().map_or(json!("3"), |flag| json!(!flag));
                outcome(&changed) != *before
            };
            let mut pointers = Vec::new();
            leaves(&module.samples(version).collect(), String::new(), &mut pointers);
            pointers.retain(|pointer| !pointer.starts_with(REFUSED));
            pointers.retain(|pointer| tried.insert((module.name, pointer.clone())));
            let calls = full_calls(module, version).map(|call| (outcome(&call), call));
            pointers.retain(|pointer| !calls.iter().any(|call| matters(call, pointer)));
            idle.extend(pointers.iter().map(|pointer| format!("{}{pointer}", module.name)));
        }
    }
    assert_eq!(idle.iter().collect::<Vec<_>>(), NO_EFFECT);
}

#[test]
fn each_validation_has_its_rule() {
    for (name, extra, rule) in [
        ("autopilot", json!({"release_channel": "EXTENDED"}), "fabric-release-channel"),
        (
            "autopilot",
            json!({"node_config": {"workload_metadata_config_mode": "X"}}),
            "fabric-workload-metadata-mode",
        ),
        (
            "autopilot",
            json!({"enable_features": {"upgrade_notifications": {"event_types": ["X"]}}}),
            "fabric-notification-event-type",
        ),
        (
            "autopilot",
            json!({"monitoring_config": {"enable_hpa_metrics": true, "enable_managed_prometheus": false}}),
            "fabric-kube-state-needs-prometheus",
        ),
        (
            "autopilot",
            json!({"access_config": {"private_nodes": false, "ip_access": {"disable_public_endpoint": true}}}),
            "fabric-private-endpoint-needs-private-nodes",
        ),
        (
            "standard",
            json!({"enable_features": {"dataplane_v2": false}}),
            "fabric-fqdn-needs-dataplane-v2",
        ),
        (
            "standard",
            json!({"logging_config": {"enable_system_logs": false, "enable_scheduler_logs": true}}),
            "fabric-system-logs-required",
        ),
        (
            "standard",
            json!({"monitoring_config": {"enable_system_metrics": false, "enable_pod_metrics": true}}),
            "fabric-system-metrics-required",
        ),
        (
            "standard",
            json!({"cluster_autoscaling": {"autoscaling_profile": "FAST"}}),
            "variable-validation-failed",
        ),
        (
            "standard",
            json!({"backup_configs": {"backup_plans": {"a": {"region": "r"}}}}),
            "backup-plans-ignored",
        ),
    ] {
        assert_eq!(call(&format!("cluster-{name}"), ModuleVersion::HEAD, extra).1, [rule]);
    }
    assert!(
        call("cluster-standard", ModuleVersion::HEAD, json!({"release_channel": "EXTENDED"}))
            .1
            .is_empty()
    );
}

#[test]
fn peering_routes_are_refused_by_name() {
    let peering = json!({"private_cluster_config": {"peering_config": {"export_routes": true}}});
    assert_eq!(call("cluster-standard", ModuleVersion(35, 0, 0), peering).1, ["unsupported-input"]);
}

#[test]
fn a_pools_labels_changed_their_meaning_in_v32() {
    let labels = json!({"labels": {"team": "web"}});
    assert_eq!(
        body("nodepool", ModuleVersion(31, 1, 0), labels.clone())["config"]["labels"]["team"],
        "web"
    );
    assert_eq!(
        body("nodepool", ModuleVersion(32, 0, 0), labels)["config"]["resourceLabels"]["team"],
        "web"
    );
}

#[test]
fn a_pool_keeps_to_its_current_count_alone() {
    let (resources, rules) =
        call("nodepool", ModuleVersion::HEAD, json!({"node_count": {"initial": 1, "current": 4}}));
    assert_eq!(
        (resources[0].body.to_json()["initialNodeCount"].clone(), rules),
        (json!(4), vec![])
    );
    assert_eq!(resources[0].options.sizing, gkeel_spec::Sizing::Kept);
}

#[test]
fn unknown_inputs_defer_their_fields_and_cause_no_finding() {
    for module in module("nodepool").family() {
        for input in module.input_names(ModuleVersion::HEAD) {
            let (resources, rules) =
                run(module, ModuleVersion::HEAD, &least(module, &json!({input: "?"})));
            assert_eq!(rules, [""; 0], "{module}: {input}");
            let doubted =
                |it: &Resource| it.unknown_identity().is_some() || !it.body.unknowns().is_empty();
            let decides_no_field = matches!(
                input,
                "deletion_protection"
                    | "default_nodepool"
                    | "node_config"
                    | "node_pool_auto_config"
            );
            assert!(resources.iter().any(doubted) || decides_no_field, "{module}: {input}");
        }
    }
    let plans = json!({"backup_configs": {"enable_backup_agent": true, "backup_plans": "?"}});
    let (resources, _) = call("cluster-autopilot", ModuleVersion::HEAD, plans);
    assert!(resources[1].kind == Kind::BackupPlan && resources[1].name.is_unknown());
}
