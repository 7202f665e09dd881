//! What Google or the provider refuses, in each way of writing it, beside what they take.

use std::collections::BTreeMap;

use gkeel_check::ExampleFrame::{Autopilot, Cluster, Module, ModulePool, NodeConfig, Pool};
use gkeel_check::Options;
use gkeel_formats::Settings;
use serde_json::{Value as Json, json};

use crate::{assert_cases, read, read_with};

#[test]
fn settings_that_depend_on_others() {
    let metadata = "nodePools: [{name: a, config: {workloadMetadataConfig: {mode: GKE_METADATA}}}]";
    assert_cases(
        Cluster,
        &[
            (metadata, "needs-workload-identity"),
            (
                &format!(
                    "{metadata}\nworkloadIdentityConfig: {{workloadPool: demo-project.svc.id.goog}}"
                ),
                "",
            ),
            (
                "networkConfig: {dnsConfig: {clusterDnsScope: CLUSTER_SCOPE}}",
                "setting-needs-another",
            ),
            (
                "networkConfig: {dnsConfig: {clusterDns: CLOUD_DNS, clusterDnsScope: CLUSTER_SCOPE}}",
                "",
            ),
            (
                "loggingConfig: {componentConfig: {enableComponents: [WORKLOADS]}}",
                "setting-needs-another",
            ),
            ("loggingConfig: {componentConfig: {enableComponents: []}}", ""),
            (
                "controlPlaneEndpointsConfig: {ipEndpointsConfig: {enabled: false, enablePublicEndpoint: false}}",
                "",
            ),
            (
                "enableKubernetesAlpha: true\nnodePools: [{name: a, management: {autoRepair: true}}]",
                "settings-exclusive",
            ),
            (
                "ipAllocationPolicy: {useIpAliases: false}\nnetworkConfig: {defaultEnablePrivateNodes: true}",
                "",
            ),
            (
                "ipAllocationPolicy: {clusterSecondaryRangeName: pods, clusterIpv4CidrBlock: /16}",
                "settings-exclusive",
            ),
        ],
    );
    assert_cases(Autopilot, &[("addonsConfig: {gcsFuseCsiDriverConfig: {enabled: true}}", "")]);
    assert_cases(Module, &[("identity_namespace = null", "needs-workload-identity")]);
}

#[test]
fn an_unknown_value_may_be_the_one_that_is_needed() {
    let unknown = |lines| format!("variable \"x\" {{}}\n{}", Module.around(lines));
    for lines in
        ["identity_namespace = var.x", "stack_type = \"IPV4_IPV6\"\ndatapath_provider = var.x"]
    {
        assert_eq!(crate::rules(&unknown(lines)), "", "{lines}");
    }
}

#[test]
fn what_machines_and_images_cannot_do() {
    let kind = |machine, kind| {
        format!(
            "machineType: {machine}\nconfidentialNodes: {{enabled: true, confidentialInstanceType: {kind}}}"
        )
    };
    assert_cases(
        NodeConfig,
        &[
            (&kind("c3-standard-4", "TDX"), ""),
            (&kind("n2d-standard-4", "TDX"), "machine-feature-unsupported"),
            (&kind("c2d-standard-4", "SEV_SNP"), "machine-feature-unsupported"),
            (&kind("q9-standard-4", "SEV"), ""),
            ("confidentialNodes: {enabled: true}", ""),
            (
                "machineType: e2-standard-4\nminCpuPlatform: Intel Skylake",
                "machine-feature-unsupported",
            ),
            (
                "machineType: n2d-standard-4\nminCpuPlatform: Intel Skylake",
                "machine-feature-doubtful",
            ),
            ("machineType: n2-standard-4\nfastSocket: {enabled: true}", "setting-needs-another"),
            ("machineType: c3-standard-4\nfastSocket: {enabled: true}", ""),
            ("imageType: COS_CONTAINRD", "image-feature-unsupported"),
            ("imageType: cos_containerd", ""),
            (
                "taints: [{key: a, effect: NO_EXECUTE}, {key: a, effect: NO_EXECUTE}]",
                "node-key-managed",
            ),
            ("taints: [{key: a, effect: NO_EXECUTE}, {key: a, effect: NO_SCHEDULE}]", ""),
            ("labels: {cloud.google.com/compute-class: batch}", ""),
        ],
    );
    assert_cases(Pool, &[("version: 1.21.5-gke.1", "version-ended")]);
    assert_cases(ModulePool, &[("machine_type = \"n2-standard-6\"", "machine-type-unknown")]);
}

#[test]
fn autopilot_takes_what_it_would_choose_itself() {
    assert_cases(
        Autopilot,
        &[
            ("shieldedNodes: {enabled: true}", ""),
            ("shieldedNodes: {enabled: false}", "autopilot-setting-forbidden"),
            ("networkPolicy: {enabled: false}", ""),
            ("networkPolicy: {enabled: true}", "autopilot-setting-forbidden"),
        ],
    );
}

#[test]
fn what_only_the_provider_refuses_is_one_error_and_stops_no_plan() {
    let text = "resource \"google_container_cluster\" \"a\" {\nname = \"a\"\nenable_autopilot = true\ndefault_max_pods_per_node = 64\n}";
    let found = |only_checking| {
        let (reading, sources) =
            read_with(text, &Settings { only_checking, ..Settings::default() });
        let findings =
            gkeel_check::check(&reading.spec, &reading.diagnostics, &sources, &Options::default());
        let errors = findings.into_iter().map(|it| it.diagnostic).filter(|it| it.is_error());
        errors.map(|it| it.rule.0).collect::<Vec<_>>()
    };
    assert_eq!(found(true), ["provider-arguments-conflict"]);
    assert_eq!(found(false), ["autopilot-setting-forbidden"]);
}

/// The rules and help of the findings, where the file's resources are live with these bodies.
fn with_live(text: &str, bodies: &[Json]) -> Vec<(&'static str, String)> {
    let (reading, sources) = read(text);
    let ids = reading.spec.resources.iter().map(|it| it.shown_id());
    let after: BTreeMap<_, _> = ids.zip(bodies.iter().cloned()).collect();
    let spec = gkeel_check::with_live_values(&reading.spec, &after);
    let findings = gkeel_check::check(&spec, &[], &sources, &Options::default());
    findings.into_iter().map(|it| (it.diagnostic.rule.0, it.diagnostic.help.unwrap())).collect()
}

#[test]
fn a_live_value_can_cause_a_finding_or_settle_one() {
    let ssd = NodeConfig.around("localSsdCount: 1");
    let found = with_live(&ssd, &[json!({}), json!({"config": {"machineType": "e2-standard-4"}})]);
    let [(rule, help)] = &found[..] else { panic!("{found:?}") };
    assert_eq!(*rule, "local-ssd-unsupported-machine");
    assert!(help.contains("`machineType` is not set, so its live value applies"), "{help}");

    let mesh = Cluster.around("meshCertificates: {enableCertificates: true}");
    let identity = json!({"workloadIdentityConfig": {"workloadPool": "demo-project.svc.id.goog"}});
    assert_eq!((with_live(&mesh, &[json!({})]).len(), with_live(&mesh, &[identity]).len()), (1, 0));
}

#[test]
fn live_values_alone_are_not_judged() {
    let old =
        json!({"config": {"imageType": "COS", "machineType": "e2-small", "localSsdCount": 1}});
    assert_eq!(with_live(&Pool.around("initialNodeCount: 1"), &[json!({}), old]), []);
}

#[test]
fn what_gcloud_asks_for_first() {
    let closed = "privateClusterConfig: {enablePrivateEndpoint: true}\nmasterAuthorizedNetworksConfig: {enabled: true}";
    assert_cases(
        Cluster,
        &[
            (closed, "setting-needs-another"),
            (&format!("{closed}\nnetworkConfig: {{defaultEnablePrivateNodes: true}}"), ""),
            ("tpuConfig: {useServiceNetworking: true}", "setting-needs-another"),
            ("tpuConfig: {enabled: true, useServiceNetworking: true}", ""),
            ("masterAuth: {username: admin}", "feature-removed"),
            ("masterAuth: {username: \"\"}", ""),
        ],
    );
}

#[test]
fn what_the_provider_refuses_for_want_of_another_argument() {
    let rules = |lines: &str| {
        crate::rules(&format!(
            "resource \"google_container_cluster\" \"a\" {{\nname = \"a\"\n{lines}\n}}"
        ))
    };
    let window = "maintenance_policy {\ndaily_maintenance_window { start_time = \"03:00\" }\n}";
    let versions =
        |nodes| format!("min_master_version = \"1.99.2-gke.1\"\nnode_version = \"{nodes}\"");
    assert_eq!([window, &versions("1.99.2-gke.7")].map(rules), ["", ""]);
    assert_eq!(
        ["maintenance_policy {}", &versions("1.98")].map(rules),
        ["provider-arguments-conflict"; 2]
    );
}

#[test]
fn a_limit_is_weighed_against_the_live_one_beside_it() {
    let found = |own: &str, live: Json| {
        with_live(&Pool.around(own), &[json!({}), json!({"autoscaling": live})])
    };
    let zonal = json!({"enabled": true, "minNodeCount": 5, "maxNodeCount": 9});
    assert_eq!(
        found("autoscaling: {enabled: true, maxNodeCount: 3}", zonal.clone())[0].0,
        "min-count-above-max"
    );
    assert_eq!(found("autoscaling: {enabled: true, totalMaxNodeCount: 3}", zonal), []);
}

#[test]
fn what_googles_pages_rule_out_for_a_cluster() {
    const SHARED: &str = "network: projects/host/global/networks/shared";
    let prometheus = |is_on| {
        format!(
            "monitoringConfig: {{componentConfig: {{enableComponents: [SYSTEM_COMPONENTS, POD]}}, \
             managedPrometheusConfig: {{enabled: {is_on}}}}}"
        )
    };
    let ranges = |services| {
        format!(
            "ipAllocationPolicy: {{clusterSecondaryRangeName: a, servicesSecondaryRangeName: {services}}}"
        )
    };
    assert_cases(
        Cluster,
        &[
            (SHARED, "setting-needs-another"),
            (&SHARED.replace("host", "demo-project"), ""),
            (&SHARED.replace("host", "123456"), ""),
            (&format!("{SHARED}\n{}", ranges("b")), ""),
            (&ranges("a"), "settings-clash"),
            (&prometheus(false), "setting-needs-another"),
            (&prometheus(true), ""),
            (&prometheus(true).replace("POD", "WORKLOADS"), "feature-removed"),
            ("ipAllocationPolicy: {subnetworkName: a}", "setting-needs-another"),
            ("ipAllocationPolicy: {subnetworkName: a, createSubnetwork: true}", ""),
            ("releaseChannel: {channel: EXTENDED}\nenableKubernetesAlpha: true", "settings-clash"),
            ("privateClusterConfig: {masterIpv4CidrBlock: 172.17.0.0/28}", "setting-needs-another"),
        ],
    );
}

#[test]
fn what_googles_pages_rule_out_for_a_pool() {
    let gpus = |machine, models: &[(&str, u32)]| {
        let each = models.iter().map(|(model, count)| {
            format!("{{acceleratorType: nvidia-{model}, acceleratorCount: {count}}}")
        });
        format!("machineType: {machine}\naccelerators: [{}]", Vec::from_iter(each).join(", "))
    };
    assert_cases(
        NodeConfig,
        &[
            ("machineType: n2-custom-3-4096", "machine-type-unknown"),
            ("machineType: e2-custom-64-65536", "machine-type-unknown"),
            ("machineType: custom-1-4096", ""),
            (
                "machineType: n2-standard-4\nminCpuPlatform: Intel Haswell",
                "machine-feature-doubtful",
            ),
            ("machineType: n1-standard-4\nminCpuPlatform: Intel Haswell", ""),
            ("diskType: ssd", "machine-feature-doubtful"),
            (&gpus("g2-standard-8", &[("l4", 2)]), "gpu-count-mismatch"),
            (&gpus("g2-standard-24", &[("l4", 2)]), ""),
            (
                &gpus("n1-standard-4", &[("tesla-t4", 1), ("tesla-p4", 1)]),
                "gpu-setting-unsupported",
            ),
            ("taints: [{key: a b, value: c, effect: NO_SCHEDULE}]", "node-label-invalid"),
        ],
    );
    assert_cases(
        Pool,
        &[
            ("upgradeSettings: {strategy: BLUE_GREEN, maxSurge: 1}", "settings-clash"),
            ("upgradeSettings: {strategy: BLUE_GREEN, maxSurge: 0}", ""),
            ("networkConfig: {podIpv4CidrBlock: 10.0.0.0/16}", "setting-needs-another"),
            ("networkConfig: {podIpv4CidrBlock: 10.0.0.0/16, createPodRange: true}", ""),
        ],
    );
}
