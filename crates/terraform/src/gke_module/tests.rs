//! What calls turn into.

use std::collections::BTreeSet;

use gkeel_spec::{Answers, Kind, Query, Sizing};
use serde_json::{Map, Value as Json, json};

use super::spelling::{made_up_calls, resources};
use super::*;
use crate::inputs::{Module, ModuleVersion};
use crate::testing::node;

/// Inputs that steer Terraform itself, or only the module's outputs.
const FOR_TERRAFORM: [&str; 6] = [
    "_parent_module",
    "deploy_using_private_endpoint",
    "gcloud_upgrade",
    "impersonate_service_account",
    "skip_provisioners",
    "timeouts",
];

/// Inputs that a group of variants takes, and that reach no resource.
const NO_EFFECT: [&str; 10] = [
    "autopilot/cluster_telemetry_type",
    "autopilot/datapath_provider",
    "autopilot/dns_cache",
    "autopilot/logging_service",
    "autopilot/monitoring_service",
    "safer/description",
    "safer/enable_network_egress_export",
    "safer/enable_resource_consumption_export",
    "safer/initial_node_count",
    "standard/cloudrun_load_balancer_type",
];

struct Outcome {
    declared: Declared,
    rules: Vec<&'static str>,
    queries: BTreeSet<Query>,
}

impl Outcome {
    fn bodies(&self, kind: Kind) -> Vec<Json> {
        let of_kind = self.declared.resources.iter().filter(|resource| resource.kind == kind);
        of_kind.map(|resource| resource.body.to_json()).collect()
    }

    fn cluster(&self) -> Json {
        self.bodies(Kind::Cluster).remove(0)
    }
}

fn call_with(folder: &str, version: ModuleVersion, extra: Json, answers: &Answers) -> Outcome {
    let mut arguments = json!({"project_id": "p", "name": "shop", "region": "us-east1",
        "network": "net", "subnetwork": "sub", "ip_range_pods": "pods", "ip_range_services": "svc"});
    arguments.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let mut reading = ReaderState::new(answers);
    let inputs =
        Inputs::read(Module::gke(folder).unwrap(), version, &node(&arguments), &mut reading);
    let declared = read(&inputs, "module.gke", &Defaults::default(), &mut reading);
    let rules = reading.diagnostics.iter().map(|found| found.rule.0).collect();
    Outcome { declared, rules, queries: reading.queries }
}

fn call(extra: Json) -> Outcome {
    call_with("", ModuleVersion::HEAD, extra, &Answers::default())
}

fn live(cluster: Json) -> Answers {
    crate::reading::live_cluster("projects/p/locations/us-east1/clusters/shop", cluster)
}

#[test]
fn defaults_are_read_without_findings_by_every_variant_and_release() {
    for module in Module::gke("").unwrap().family() {
        let folder =
            if module.name.is_empty() { String::new() } else { format!("modules/{}", module.name) };
        for version in module.versions() {
            let outcome = call_with(&folder, version, json!({}), &Answers::default());
            assert_eq!(outcome.rules, [""; 0], "{module} at {version}");
            assert_eq!(
                outcome.cluster()["ipAllocationPolicy"]["clusterSecondaryRangeName"],
                "pods"
            );
        }
    }
}

#[test]
fn every_input_and_pool_key_has_an_effect_or_is_listed() {
    let (mut tried, mut idle) = (BTreeSet::new(), BTreeSet::new());
    for module in Module::gke("").unwrap().family() {
        let group = ["autopilot", "safer"].into_iter().find(|group| module.name.contains(group));
        let group = group.unwrap_or("standard");
        // Each is tried in the last release that has it.
        for version in module.versions().collect::<Vec<_>>().into_iter().rev() {
            let inputs = module.input_names(version).filter(|name| !FOR_TERRAFORM.contains(name));
            let inputs = inputs.map(|name| format!("/{name}"));
            let keys = module.pool_keys(version).map(|key| format!("/node_pools/0/{key}"));
            let mut trial = None;
            for pointer in inputs.chain(keys).filter(|it| tried.insert((group, it.clone()))) {
                if !trial.get_or_insert_with(|| Trial::new(module, version)).has_effect(&pointer) {
                    idle.insert(format!("{group}{pointer}"));
                }
            }
        }
    }
    assert_eq!(idle.iter().collect::<Vec<_>>(), NO_EFFECT);
}

struct Trial {
    module: Module,
    version: ModuleVersion,
    /// Each call, and what it gives.
    calls: Vec<(Json, Vec<String>)>,
}

impl Trial {
    fn new(module: Module, version: ModuleVersion) -> Self {
        let mut trial = Self { module, version, calls: Vec::new() };
        let calls = made_up_calls(module, version);
        trial.calls = calls.map(|call| (call.clone(), trial.outcome(&call))).into();
        trial
    }

    fn outcome(&self, call: &Json) -> Vec<String> {
        let summary = |it: &Resource| {
            let (label, protected) = (it.shown_id(), it.options.protected_by().is_some());
            let unknown: Vec<_> = it.body.unknowns().into_iter().map(|it| &it.1.value).collect();
            format!("{label:?} {} {unknown:?} {protected}", it.body.to_json())
        };
        resources(self.module, self.version, call).iter().map(summary).collect()
    }

    fn has_effect(&self, pointer: &str) -> bool {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        let mut samples = self.module.samples(self.version).filter(|_| parent.is_empty());
        let values = match samples.find(|(input, _)| *input == name) {
            Some((_, Json::Bool(_))) => [json!(false), json!(true)],
            Some((_, sample)) => [Json::Null, sample],
            None => [json!("0"), json!("2")],
        };
        self.calls.iter().any(|(call, before)| {
            values.iter().any(|value| {
                let mut call = call.clone();
                call.pointer_mut(parent).unwrap()[name] = value.clone();
                self.outcome(&call) != *before
            })
        })
    }
}

#[test]
fn a_pool_merges_the_maps_and_keeps_only_a_fixed_size() {
    let outcome = call(json!({"remove_default_node_pool": true,
        "node_pools": [{"name": "a", "autoscaling": "false", "node_count": "2"}, {"name": "b"}],
        "node_pools_labels": {"all": {"x": "1"}, "a": {"x": "2"}, "default_values": {"node_pool": false}},
        "node_pools_tags": {"default_values": [false, true], "a": ["web"]}}));
    let pools = outcome.bodies(Kind::NodePool);
    assert_eq!(pools[0]["config"]["labels"], json!({"cluster_name": "shop", "x": "2"}));
    assert_eq!(pools[0]["config"]["tags"], json!(["gke-shop-a", "web"]));
    assert_eq!((&pools[0]["initialNodeCount"], &pools[0]["autoscaling"]), (&json!(2), &Json::Null));
    let sizing = |index: usize| outcome.declared.resources[index].options.sizing;
    assert_eq!((sizing(1), sizing(2)), (Sizing::Kept, Sizing::CreationOnly));
}

#[test]
fn behaviour_follows_the_pinned_release() {
    let pool = |major, minor, keys: Json, field: &str| {
        let extra = json!({"node_pools": [keys]});
        let outcome = call_with("", ModuleVersion(major, minor, 0), extra, &Answers::default());
        outcome.bodies(Kind::NodePool).pop().unwrap().pointer(field).cloned().unwrap_or_default()
    };
    let (disks, count) = (
        json!({"name": "a", "local_nvme_ssd_count": 4}),
        "/config/localNvmeSsdBlockConfig/localSsdCount",
    );
    assert_eq!([pool(30, 3, disks.clone(), count), pool(31, 0, disks, count)], [1, 4]);
    let (total, limit) = (json!({"name": "a", "total_max_count": 9}), "/autoscaling/maxNodeCount");
    assert_eq!(
        [pool(25, 0, total.clone(), limit), pool(26, 0, total, limit)],
        [json!(100), Json::Null]
    );
    let image = |major| pool(major, 0, json!({"name": "a"}), "/config/imageType");
    assert_eq!([image(18), image(19)], ["COS", "COS_CONTAINERD"]);
}

#[test]
fn what_was_drawn_at_random_is_taken_from_the_live_cluster() {
    let email = "tf-gke-shop-zz9q@p.iam.gserviceaccount.com";
    let cluster = json!({"locations": ["us-east1-d"], "nodePools": [{"name": "x", "config": {"serviceAccount": email}}]});
    let outcome = call_with("", ModuleVersion::HEAD, json!({}), &live(cluster));
    assert_eq!(outcome.cluster()["locations"], json!(["us-east1-d"]));
    let pools = outcome.bodies(Kind::NodePool);
    assert_eq!((pools.len(), &pools[0]["config"]["serviceAccount"]), (1, &json!(email)));
    assert_eq!(outcome.queries, BTreeSet::new());
}

#[test]
fn a_new_cluster_gets_three_zones_of_its_region() {
    let mut answers = live(Json::Null);
    let zones = ["us-east1-a", "us-east1-b", "us-east1-c", "us-east1-d", "us-east10-a"];
    let zones = zones.map(|name| json!({"name": name, "status": "UP"}));
    answers.add(Answers::from_iter([(Query::Zones { project: "p".into() }, json!(zones))]));
    let zones =
        call_with("", ModuleVersion::HEAD, json!({}), &answers).cluster()["locations"].clone();
    let zones = zones.as_array().unwrap();
    assert!(
        zones.len() == 3 && zones.iter().all(|it| it.as_str().unwrap().starts_with("us-east1-"))
    );
}

#[test]
fn a_rule_has_no_source_until_the_cluster_has_an_endpoint() {
    let sources = |cluster| {
        let extra = json!({"add_master_webhook_firewall_rules": true});
        let outcome = call_with("", ModuleVersion::HEAD, extra, &live(cluster));
        outcome.declared.resources.last().unwrap().body.get("sourceRanges").unwrap().clone()
    };
    assert!(sources(Json::Null).any(&Node::is_unknown));
    assert_eq!(sources(json!({"endpoint": "203.0.113.7"})).to_json(), json!(["203.0.113.7/32"]));
}

#[test]
fn pools_that_cannot_be_named_are_a_pool_of_unknown_name() {
    let has_unnamed = |extra| {
        let resources = call(extra).declared.resources;
        resources.iter().any(|it| it.kind == Kind::NodePool && it.name.is_unknown())
    };
    assert!(!has_unnamed(json!({"node_pools": [{"name": "a", "spot": "?"}]})));
    assert!(has_unnamed(json!({"node_pools": [{"name": "?"}]})));
    assert!(has_unnamed(json!({"windows_node_pools": "?"})));
    assert!(has_unnamed(json!({"node_pools": [{"machine_type": "e2-small"}]})));
}

#[test]
fn unknown_inputs_raise_no_findings() {
    for module in Module::gke("").unwrap().family().filter(|it| !it.name.is_empty()) {
        let unknown: Map<_, _> = module
            .input_names(ModuleVersion::HEAD)
            .map(|name| (name.to_owned(), json!("?")))
            .collect();
        let outcome = call_with(
            &format!("modules/{}", module.name),
            ModuleVersion::HEAD,
            unknown.into(),
            &Answers::default(),
        );
        assert_eq!(outcome.rules, [""; 0], "{module}");
    }
}

#[test]
fn a_safer_cluster_fixes_its_settings() {
    let extra = json!({"compute_engine_service_account": "n@p.iam.gserviceaccount.com"});
    let outcome = call_with(
        "modules/safer-cluster-update-variant",
        ModuleVersion::HEAD,
        extra,
        &Answers::default(),
    );
    assert_eq!(
        outcome.cluster()["binaryAuthorization"]["evaluationMode"],
        "PROJECT_SINGLETON_POLICY_ENFORCE"
    );
    assert_eq!(outcome.cluster()["networkConfig"]["defaultEnablePrivateNodes"], true);
    let [_, pool] = &outcome.declared.resources[..] else { panic!("an account or a default pool") };
    assert!(pool.options.random_suffix);
}

#[test]
fn ignored_inputs_are_reported() {
    let pool = |mut keys: Json| {
        keys["name"] = json!("a");
        json!({"node_pools": [keys]})
    };
    for (extra, rule) in [
        (pool(json!({"max_node_count": 3})), "unknown-node-pool-key"),
        (pool(json!({"node_count": 3})), "node-count-ignored"),
        (
            pool(json!({"autoscaling": false, "min_count": 1, "max_count": 3})),
            "autoscaling-limits-ignored",
        ),
        (pool(json!({"total_max_count": 9, "max_count": 3})), "autoscaling-limits-ignored"),
        (pool(json!({"batch_node_count": 1})), "upgrade-setting-ignored"),
        (pool(json!({"strategy": "surge"})), "upgrade-setting-ignored"),
        (pool(json!({"pod_pids_limit": 2048})), "cpu-manager-implied-static"),
        (pool(json!({"accelerator_type": "nvidia-l4"})), "gpu-setting-ignored"),
        (pool(json!({"version": "1.33"})), "pool-version-ignored"),
        (pool(json!({"spot": "maybe"})), "type-mismatch"),
        (pool(json!({"enable_gcfs": "maybe"})), "type-mismatch"),
        (pool(json!({"enable_gvnic": "maybe"})), "type-mismatch"),
        (pool(json!({"autoscaling": "yes"})), "type-mismatch"),
        (json!({"node_pools_tags": {"web": []}}), "unknown-pool-reference"),
        (json!({"remove_default_node_pool": true}), "unwanted-default-pool"),
        (json!({"maintenance_recurrence": "FREQ=DAILY"}), "maintenance-recurrence-ignored"),
        (json!({"regional": false}), "zonal-without-zones"),
        (json!({"region": null}), "missing-required-input"),
        (json!({"node_metadata": "SECURE"}), "variable-validation-failed"),
    ] {
        assert_eq!(call(extra.clone()).rules, [rule], "{extra}");
    }
    let public = json!({"enable_private_nodes": false, "enable_private_endpoint": true});
    let outcome =
        call_with("modules/private-cluster", ModuleVersion::HEAD, public, &Answers::default());
    assert_eq!(outcome.rules, ["private-setting-ignored"]);
}

#[test]
fn fields_have_the_modules_spelling() {
    let of_pool = |field| spelling(Kind::NodePool, field).unwrap();
    assert_eq!(of_pool("config.gcfsConfig.enabled"), "enable_gcfs in node_pools");
    assert_eq!(of_pool("config.accelerators.acceleratorCount"), "accelerator_count in node_pools");
    assert_eq!(spelling(Kind::Cluster, "releaseChannel.channel").unwrap(), "release_channel");
    assert_eq!(spelling(Kind::Cluster, "legacyAbac.enabled"), None);
}
