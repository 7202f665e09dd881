//! What blocks turn into.

use gkeel_spec::{Answers, Origin, PoolList, Sizing};
use serde_json::{Value as Json, json};

use super::*;
use crate::reading::live_cluster;
use crate::testing::node;

struct Outcome {
    resources: Vec<Resource>,
    messages: Vec<String>,
}

fn read_with(ty: &str, arguments: Json, lifecycle: Lifecycle, answers: &Answers) -> Outcome {
    let defaults =
        Defaults { project: Node::of("p"), location: Node::of("us-east1-b"), ..<_>::default() };
    let mut reading = ReaderState::new(answers);
    let arguments = node(&arguments);
    let resources = read(
        &ResourceBlock { lifecycle, ..ResourceBlock::new(ty, &arguments, &defaults) },
        &mut reading,
    );
    let messages = reading.diagnostics.iter().map(|d| format!("{}: {}", d.rule, d.message));
    Outcome { resources, messages: messages.collect() }
}

fn resources(ty: &str, arguments: Json) -> Vec<Resource> {
    let outcome = read_with(ty, arguments, Lifecycle::default(), &Answers::default());
    assert_eq!(outcome.messages, [""; 0]);
    outcome.resources
}

fn names(resources: &[Resource]) -> Vec<String> {
    resources.iter().map(|resource| resource.shown_id().name).collect()
}

#[test]
fn every_row_names_a_field() {
    let cluster = Kind::Cluster.schema().unwrap();
    for message in gkeel_schema::messages() {
        for row in table::rows(message).iter().filter(|row| row.form != table::Form::Own) {
            let field =
                row.outside().map_or(message.field_at(row.field), |at| cluster.field_at(at));
            assert!(field.is_some(), "{}: {row:?}", message.name);
        }
    }
}

#[test]
fn values_take_the_types_and_names_of_the_api() {
    let pool = &resources(
        NODE_POOL,
        json!({"name": "n", "cluster": "projects/q/locations/us-west1/clusters/c",
            "node_count": "2", "max_pods_per_node": 32, "version": "",
            "node_config": [{"spot": "false", "disk_size_gb": "100", "labels": {"a.b/c": 1, "e": ""},
                "oauth_scopes": ["storage-rw", "storage-rw"], "tags": [],
                "guest_accelerator": [{"type": "nvidia-l4", "count": 0}],
                "taint": {"key": "k", "value": "", "effect": "NO_SCHEDULE"}}]}),
    )[0];
    assert_eq!(pool.shown_id().to_string(), "projects/q/locations/us-west1/clusters/c/nodePools/n");
    assert_eq!(
        pool.body.to_json(),
        json!({"name": "n", "initialNodeCount": 2, "maxPodsConstraint": {"maxPodsPerNode": "32"},
            "config": {"spot": false, "diskSizeGb": 100, "labels": {"a.b/c": "1", "e": ""},
                "oauthScopes": ["https://www.googleapis.com/auth/devstorage.read_write"],
                "taints": [{"key": "k", "effect": "NO_SCHEDULE"}]}})
    );
    assert_eq!(pool.options.sizing, Sizing::Kept);
    assert!(pool.options.zero_when_absent.contains(&"config.tags"));
    let spelling = &pool.body.at("config.diskSizeGb").unwrap().origin.spelling;
    assert_eq!(spelling.as_deref(), Some("disk_size_gb"));
}

#[test]
fn a_removed_default_pool_leaves_its_config_to_the_cluster() {
    let config = |node_config: Json| {
        let arguments =
            json!({"name": "c", "remove_default_node_pool": true, "node_config": node_config});
        resources(CLUSTER, arguments).remove(0).options.throwaway_config
    };
    let written = config(json!([{"machine_type": "c4-standard-4"}])).unwrap();
    assert_eq!((&written["machineType"], config(Json::Null)), (&json!("c4-standard-4"), None));
}

#[test]
fn the_default_pool_is_kept_unless_removed() {
    let pools = |extra: Json| {
        let mut arguments = json!({"name": "c", "initial_node_count": 1});
        arguments.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        let found = resources(CLUSTER, arguments);
        (names(&found[1..]).join(" "), found[0].options.pools)
    };
    assert_eq!(pools(json!({})), ("default-pool".into(), PoolList::Listed));
    assert_eq!(pools(json!({"remove_default_node_pool": "true"})), ("".into(), PoolList::Listed));
    assert_eq!(pools(json!({"node_pool": [{"name": "a"}]})), ("a".into(), PoolList::Listed));
    assert_eq!(pools(json!({"remove_default_node_pool": "?"})), ("".into(), PoolList::Listed));
    assert_eq!(pools(json!({"node_pool": "?"})), ("(var.x)".into(), PoolList::Listed));
    assert_eq!(pools(json!({"enable_autopilot": true})), ("".into(), PoolList::Unlisted));
}

#[test]
fn private_settings_go_where_the_api_keeps_them() {
    let private = json!({"enable_private_nodes": true, "enable_private_endpoint": true,
        "master_global_access_config": [{"enabled": true}]});
    let arguments = json!({"name": "c", "private_cluster_config": [private],
        "master_authorized_networks_config": [{}], "node_locations": ["us-east1-c"]});
    let body = resources(CLUSTER, arguments)[0].body.to_json();
    assert_eq!(
        body["controlPlaneEndpointsConfig"]["ipEndpointsConfig"],
        json!({"enabled": true, "enablePublicEndpoint": false, "globalAccess": true,
            "authorizedNetworksConfig": {"enabled": true}})
    );
    assert_eq!(body["networkConfig"], json!({"defaultEnablePrivateNodes": true}));
    assert_eq!(body["locations"], json!(["us-east1-b", "us-east1-c"]));
    assert_eq!(body["privateClusterConfig"], Json::Null);
}

#[test]
fn arguments_of_early_providers_set_todays_fields() {
    let found = resources(
        CLUSTER,
        json!({"name": "c", "zone": "us-west1-a", "master_auth": {"password": "hidden"},
        "enable_binary_authorization": true,
        "workload_identity_config": {"identity_namespace": "p.svc.id.goog"},
        "node_config": {"workload_metadata_config": {"node_metadata": "GKE_METADATA_SERVER"}}}),
    );
    let (cluster, pool) = (found[0].body.to_json(), found[1].body.to_json());
    assert_eq!(found[0].location.as_str(), Some("us-west1-a"));
    assert!(!found[0].body.to_printable_json().to_string().contains("hidden"));
    assert_eq!(cluster["binaryAuthorization"], json!({"enabled": true}));
    assert_eq!(cluster["workloadIdentityConfig"], json!({"workloadPool": "p.svc.id.goog"}));
    assert_eq!(pool["config"]["workloadMetadataConfig"], json!({"mode": "GKE_METADATA"}));
}

#[test]
fn an_unknown_block_leaves_all_its_fields_unknown() {
    let body = &resources(CLUSTER, json!({"name": "c", "private_cluster_config": "?"}))[0].body;
    let public = "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint";
    assert!(body.at(public).unwrap().is_unknown());
    assert!(body.at("networkConfig.defaultEnablePrivateNodes").unwrap().is_unknown());
}

#[test]
fn a_cluster_is_protected_unless_it_says_otherwise() {
    let protected = |flag: Json| {
        let cluster = &resources(CLUSTER, json!({"name": "c", "deletion_protection": flag}))[0];
        cluster.options.protected_by().is_some()
    };
    assert!(protected(Json::Null) && protected(json!("?")) && !protected(json!("false")));
}

#[test]
fn ignored_arguments_become_ignored_fields() {
    let paths = ["resource_labels.asmv", "node_config.0.taint.1.key", "private_cluster_config"];
    let arguments = json!({"name": "c", "node_config": {"spot": true}});
    let found =
        read_with(CLUSTER, arguments, Lifecycle::ignoring(paths), &Answers::default()).resources;
    let ignores = |index: usize, path: &str| found[index].options.ignore.contains(&path.into());
    assert!(ignores(0, "resourceLabels.asmv") && ignores(1, "config.taints"));
    assert!(ignores(0, "networkConfig.defaultEnablePrivateNodes") && !ignores(1, "config"));

    let arguments = json!({"name": "n", "cluster": "c", "node_count": 3});
    let sizing = |path| {
        let read = read_with(
            NODE_POOL,
            arguments.clone(),
            Lifecycle::ignoring([path]),
            &Answers::default(),
        );
        (read.resources[0].options.sizing, read.resources[0].options.ignore.len())
    };
    assert_eq!(sizing("node_count"), (Sizing::CreationOnly, 1));
    assert_eq!(sizing("initial_node_count"), (Sizing::Kept, 1));
}

#[test]
fn nothing_is_dropped_silently() {
    let arguments = json!({"cluster": "c", "name": "n", "node_count": 1, "initial_node_count": 1,
        "node_config": {"machin_type": "e2", "spot": "maybe"}, "management": [{}, {}]});
    let outcome = read_with(NODE_POOL, arguments, Lifecycle::default(), &Answers::default());
    let mut messages = outcome.messages;
    messages.sort();
    assert_eq!(
        messages,
        [
            "conflicting-inputs: a new pool cannot have both `node_count` and `initial_node_count`",
            "type-mismatch: `spot` must be true or false, not a string",
            "type-mismatch: only one `management` block is allowed",
            "unknown-input: `node_config` has no argument `machin_type`",
        ]
    );
}

#[test]
fn a_generated_pool_name_is_matched_to_the_live_one() {
    let name = |live: Json| {
        let answers = live_cluster("projects/p/locations/us-east1-b/clusters/c", live);
        let arguments = json!({"cluster": "c", "name_prefix": "web-"});
        names(&read_with(NODE_POOL, arguments, Lifecycle::default(), &answers).resources).concat()
    };
    let pools = json!([{"name": "web-spot"}, {"name": "web-20240101120000000000000001"}]);
    assert_eq!(name(json!({"nodePools": pools})), "web-20240101120000000000000001");
    let made = name(Json::Null);
    assert_eq!(name(json!({"nodePools": [{"name": made}]})), made);
}

#[test]
fn the_default_allowlist_is_sent_only_to_undo_another() {
    let sent = |paths: Json, live: &Json| {
        let answers = live_cluster("projects/p/locations/us-east1-b/clusters/c", live.clone());
        let arguments =
            json!({"name": "c", "enable_autopilot": true, "autopilot_privileged_admission": paths});
        let read = read_with(CLUSTER, arguments, Lifecycle::default(), &answers);
        read.resources[0].body.at("autopilot.privilegedAdmissionConfig").map(Node::to_json)
    };
    let own = json!({"allowlistPaths": ["gs://lists/*"]});
    let live = json!({"autopilot": {"privilegedAdmissionConfig": own}});
    assert_eq!(sent(json!(["gs://lists/*"]), &Json::Null), Some(own));
    assert_eq!(sent(json!([""]), &Json::Null), Some(json!({"allowlistPaths": []})));
    for default in [json!([]), json!(["gke://*"])] {
        assert_eq!(sent(default.clone(), &Json::Null), None);
        assert_eq!(sent(default, &live), Some(json!({"allowlistPaths": ["gke://*"]})));
    }
}

#[test]
fn only_what_the_provider_does_not_compute_is_off_when_left_out() {
    let read =
        resources(CLUSTER, json!({"name": "c", "node_pool": {"name": "n", "node_config": {}}}));
    let is_off = |at: usize, field| read[at].options.zero_when_absent.contains(&field);
    assert!(!is_off(0, "binaryAuthorization.evaluationMode"));
    for field in ["placementPolicy", "config.maxRunDuration", "config.reservationAffinity"] {
        assert!(is_off(1, field), "{field}");
    }
}

#[test]
fn the_scopes_of_provisioned_nodes_are_sent_as_written() {
    let autoscaling = json!({"auto_provisioning_defaults": {"oauth_scopes": ["cloud-platform"]}});
    let read = resources(CLUSTER, json!({"name": "c", "cluster_autoscaling": autoscaling}));
    let scopes = read[0].body.at("autoscaling.autoprovisioningNodePoolDefaults.oauthScopes");
    assert_eq!(scopes.unwrap().to_json(), json!(["cloud-platform"]));
}

#[test]
fn a_secret_stays_one_when_it_moves() {
    let mut arguments = node(&json!({"name": "c", "private_cluster_config":
        {"private_endpoint_subnetwork": "hidden"}}));
    arguments.at_mut("private_cluster_config").unwrap().origin =
        Origin { secret: true, ..Origin::default() };
    let (defaults, answers) = (Defaults::default(), Answers::default());
    let found =
        read(&ResourceBlock::new(CLUSTER, &arguments, &defaults), &mut ReaderState::new(&answers));
    assert!(found[0].body.to_json().to_string().contains("hidden"));
    assert!(!found[0].body.to_printable_json().to_string().contains("hidden"));
}
