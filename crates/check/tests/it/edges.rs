//! Values on either side of each rule's limits.

use gkeel_check::ExampleFrame;

use crate::{assert_cases, rules};

#[test]
fn labels_tags_and_metadata() {
    let long = |length| "a".repeat(length);
    assert_cases(
        ExampleFrame::NodeConfig,
        &[
            (&format!("tags: [{}]\nlabels: {{{}: ''}}", long(63), long(63)), ""),
            (&format!("tags: [{}]", long(64)), "network-tag-too-long"),
            (&format!("labels: {{a: {}}}", long(64)), "node-label-invalid"),
            ("labels: {Example.com/a: b}", "node-label-invalid"),
            ("labels: {node.kubernetes.io/a: b, cloud.google.com/c: D.e}", ""),
            ("labels: {k8s.io/a: b}", "node-label-reserved"),
            ("resourceLabels: {équipe: zürich, a: ''}", ""),
            ("resourceLabels: {1a: b, _c: d}", "resource-label-invalid resource-label-invalid"),
            (&format!("metadata: {{a: {}}}", long(32_768)), ""),
            (&format!("metadata: {{a: {}}}", long(32_769)), "metadata-invalid"),
        ],
    );
}

#[test]
fn limits_count_only_where_the_pool_autoscales() {
    assert_cases(
        ExampleFrame::Pool,
        &[
            ("autoscaling: {enabled: false, minNodeCount: 5, maxNodeCount: 3}", ""),
            ("autoscaling: {enabled: true, minNodeCount: 3, maxNodeCount: 3}", ""),
            ("autoscaling: {enabled: true, minNodeCount: 0, totalMaxNodeCount: 3}", ""),
            (
                "autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 0}",
                "count-out-of-range",
            ),
            (
                "autoscaling: {enabled: true, minNodeCount: -1, maxNodeCount: 3}",
                "count-out-of-range",
            ),
            ("autoscaling: {enabled: true, minNodeCount: 5, maxNodeCount: many}", "type-mismatch"),
            ("upgradeSettings: {strategy: BLUE_GREEN, maxSurge: 0}", ""),
            ("version: 1.36.1\nconfig: {diskSizeGb: 12}", ""),
            ("version: 1.37\nconfig: {diskSizeGb: 14}", "disk-too-small"),
            ("version: 1.36.2-gke.2933000\nconfig: {bootDisk: {sizeGb: 14}}", "disk-too-small"),
        ],
    );
}

#[test]
fn kubelet_values() {
    for (settings, expected) in [
        (
            "podPidsLimit: 0, containerLogMaxSize: 500Mi, cpuCfsQuotaPeriod: 1000us, imageMinimumGcAge: 2m0s",
            0,
        ),
        (
            "podPidsLimit: 4194304, containerLogMaxSize: 1Gi, cpuCfsQuotaPeriod: 1.5s, imageMinimumGcAge: 2m1s",
            4,
        ),
        ("containerLogMaxFiles: 1, containerLogMaxSize: 100Ki, cpuCfsQuotaPeriod: 100us", 3),
        ("imageGcLowThresholdPercent: 80, imageGcHighThresholdPercent: 80", 1),
    ] {
        let found =
            rules(&ExampleFrame::NodeConfig.around(&format!("kubeletConfig: {{{settings}}}")));
        assert_eq!(found, vec!["kubelet-value-out-of-range"; expected].join(" "), "{settings}");
    }
}

#[test]
fn machines() {
    let gpu = |model| format!("accelerators: [{{acceleratorType: {model}, acceleratorCount: 1}}]");
    let (t4, future) = (gpu("nvidia-tesla-t4"), gpu("nvidia-z900"));
    for (machine, lines, expected) in [
        ("x9-standard-4", &*format!("diskType: pd-standard\nlocalSsdCount: 3\n{t4}"), ""),
        ("e2-standard-4", &future, ""),
        ("custom-4-8192", &t4, ""),
        ("g2-standard-4", &t4, "gpu-machine-family"),
        ("n2-standard-4", "diskType: hyperdisk-balanced", ""),
        ("g2-standard-4", "diskType: pd-standard", ""),
        ("n4-standard-4", "diskType: pd-future", "machine-feature-doubtful"),
        ("c3-standard-4", "diskType: pd-standard", "disk-type-machine-family"),
        ("c3-standard-8-lssd", "localSsdCount: 7", ""),
        ("c3-standard-8", "localSsdCount: 1", "local-ssd-unsupported-machine"),
        ("n2-custom-10-20480", "localSsdCount: 1", ""),
        ("n2-custom-12-24576", "localSsdCount: 1", "local-ssd-count-invalid"),
        (
            "n2-standard-8",
            "ephemeralStorageLocalSsdConfig: {localSsdCount: 2, dataCacheCount: 1}",
            "local-ssd-count-invalid",
        ),
        (
            "n2-standard-8",
            "localSsdCount: 1\nephemeralStorageConfig: {localSsdCount: 2}",
            "local-ssd-kinds-conflict",
        ),
        ("g2-standard-32", "localSsdCount: 1", ""),
        ("g2-standard-24", "localSsdCount: 1", "local-ssd-count-invalid"),
        ("a2-megagpu-16g", "localSsdCount: 4", "local-ssd-count-invalid"),
        ("a2-ultragpu-4g", "localSsdCount: 3", ""),
        ("h3-standard-88", "advancedMachineFeatures: {enableNestedVirtualization: true}", ""),
        ("e2-medium", "advancedMachineFeatures: {threadsPerCore: 4}", "threads-per-core-machine"),
        ("x9-standard-4", "advancedMachineFeatures: {threadsPerCore: 4}", "threads-per-core-fixed"),
    ] {
        assert_cases(
            ExampleFrame::NodeConfig,
            &[(&format!("machineType: {machine}\n{lines}"), expected)],
        );
    }
}

#[test]
fn a_pool_inherits_image_streaming_unless_it_turns_it_off() {
    let cluster = |config| {
        format!(
            "nodePoolDefaults: {{nodeConfigDefaults: {{gcfsConfig: {{enabled: true}}}}}}\nnodePools: [{{name: a, config: {config}}}]"
        )
    };
    assert_cases(
        ExampleFrame::Cluster,
        &[
            (&cluster("{imageType: cos}"), "image-streaming-needs-containerd"),
            (&cluster("{imageType: cos, gcfsConfig: {enabled: false}}"), "docker-image-removed"),
            (&cluster("{imageType: UBUNTU_CONTAINERD}"), ""),
        ],
    );
}

#[test]
fn ranges() {
    let pods = |cidr, pool| {
        format!(
            "ipAllocationPolicy: {{clusterIpv4CidrBlock: {cidr}}}\nnodePools: [{{name: a, {pool}}}]"
        )
    };
    let closed = |cidr| {
        format!(
            "controlPlaneEndpointsConfig: {{ipEndpointsConfig: {{enablePublicEndpoint: false, authorizedNetworksConfig: {{cidrBlocks: [{{cidrBlock: {cidr}}}]}}}}}}"
        )
    };
    assert_cases(
        ExampleFrame::Cluster,
        &[
            (&pods("/20", "autoscaling: {enabled: true, totalMaxNodeCount: 16}"), ""),
            (
                &pods("/20", "autoscaling: {enabled: true, totalMaxNodeCount: 17}"),
                "pod-range-too-small",
            ),
            (&pods("/20", "initialNodeCount: 6"), "pod-range-too-small"),
            (&pods("/20", "initialNodeCount: 6, maxPodsConstraint: {maxPodsPerNode: 64}"), ""),
            (&pods("/20", "initialNodeCount: 6, networkConfig: {podRange: own}"), ""),
            (&pods("/33", "initialNodeCount: 6"), "cidr-invalid"),
            ("privateClusterConfig: {masterIpv4CidrBlock: /28}", "cidr-invalid"),
            (&closed("100.64.1.0/24"), ""),
            (&closed("172.0.0.0/8"), "private-endpoint-public-network"),
            ("locations: [europe-west40-a]", "zone-outside-region"),
        ],
    );
}

#[test]
fn maintenance() {
    let window = |body: &str| format!("maintenancePolicy: {{window: {{{body}}}}}");
    let daily = |start| window(&format!("dailyMaintenanceWindow: {{startTime: '{start}'}}"));
    let recurring = |end, rule| {
        window(&format!(
            "recurringWindow: {{window: {{startTime: 2026-01-03T00:00:00Z, endTime: {end}}}, recurrence: '{rule}'}}"
        ))
    };
    let four_ending = |year| {
        let one = |name| {
            format!(
                "{name}: {{startTime: {year}-01-01T00:00:00Z, endTime: {year}-01-02T00:00:00Z}}"
            )
        };
        window(&format!("maintenanceExclusions: {{{}}}", ["a", "b", "c", "d"].map(one).join(", ")))
    };
    let four_hours = "2026-01-03T05:00:00+01:00";
    assert_cases(
        ExampleFrame::Cluster,
        &[
            (&daily("3:00"), ""),
            (&daily("24:00"), "maintenance-time-format"),
            (&recurring("2026-01-03T04:00:00", "FREQ=DAILY"), "maintenance-time-format"),
            (&recurring("2026-02-30T04:00:00Z", "FREQ=DAILY"), "maintenance-time-format"),
            (&recurring(four_hours, "FREQ=WEEKLY;BYDAY=SA"), ""),
            (&recurring(four_hours, "FREQ=WEEKLY;INTERVAL=2;BYDAY=SA"), "maintenance-availability"),
            (&recurring(four_hours, "FREQ=MONTHLY;BYSETPOS=1;BYDAY=SA"), ""),
            (&recurring(four_hours, "FREQ=HOURLY"), "maintenance-window-invalid"),
            (&recurring("2026-01-03T03:59:00Z", "FREQ=DAILY"), "maintenance-availability"),
            (&four_ending(2020), ""),
            (&four_ending(2200), "maintenance-exclusion-limit"),
        ],
    );
}

#[test]
fn retention_is_judged_against_even_schedules_only() {
    for (schedule, days, expected) in [
        ("cronSchedule: 0 3 * * *", 360, ""),
        ("cronSchedule: 0 3 * * *", 361, "backup-retention-too-long"),
        ("cronSchedule: 0 3 * * *", 366, "backup-retention-invalid"),
        ("cronSchedule: 0 3 * * 1", 365, ""),
        ("cronSchedule: '0 0,12 * * *'", 181, "backup-retention-too-long"),
        ("cronSchedule: 0 */6 * * *", 91, "backup-retention-too-long"),
        ("cronSchedule: 0 */7 * * *", 365, ""),
        ("rpoConfig: {targetRpoMinutes: 120}", 31, "backup-retention-too-long"),
    ] {
        let lines = format!(
            "backupSchedule: {{{schedule}}}\nretentionPolicy: {{backupRetainDays: {days}}}"
        );
        assert_cases(ExampleFrame::BackupPlan, &[(&lines, expected)]);
    }
}

#[test]
fn worker_pools() {
    assert_cases(
        ExampleFrame::WorkerPool,
        &[
            (
                "nodeLabels: [a.kubelet.kubernetes.io/b=c, topology.kubernetes.io/zone=a, notk8s.io/a=]",
                "",
            ),
            ("nodeLabels: [storage.k8s.io/a=b]", "typhoon-label-reserved"),
            ("machineType: n4-standard-2\ndiskType: pd-ssd", "disk-type-machine-family"),
            ("machineType: f1-micro\ndiskSizeGb: 10", ""),
        ],
    );
}

#[test]
fn firewall_rules() {
    let (range, traffic) = ("firewall-range-invalid", "firewall-traffic-invalid");
    let allowing = |more: &str| format!("allowed: [{{IPProtocol: all}}]\n{more}");
    assert_cases(
        ExampleFrame::Firewall,
        &[
            (&allowing("sourceRanges: [10.0.0.1, 10.0.0.1/8]\npriority: 0"), ""),
            (&allowing("destinationRanges: ['::/0']"), ""),
            (&allowing("destinationRanges: [10.0.0/8]"), range),
            (&allowing("sourceRanges: ['::/0', 0.0.0.0/0]"), range),
            (&allowing("priority: -1"), "firewall-priority-invalid"),
            (&allowing("targetTags: [Web]"), "firewall-machines-invalid"),
            (&allowing("sourceTags: [a]\ntargetServiceAccounts: [b]"), "firewall-machines-invalid"),
            (&allowing("denied: []"), ""),
            ("allowed: []", "firewall-action-invalid"),
            ("denied: [{IPProtocol: TCP, ports: ['0-65535']}, {IPProtocol: '58'}]", ""),
            ("denied: [{IPProtocol: tcp, ports: ['65536']}]", traffic),
            ("denied: [{IPProtocol: tcp, ports: ['90-80']}]", traffic),
            ("denied: [{IPProtocol: icmp, ports: ['80']}]", traffic),
            ("denied: [{IPProtocol: http}]", traffic),
            ("denied: [{ports: ['80']}]", traffic),
        ],
    );
}

#[test]
fn room_for_the_mark() {
    let (long, many) = ("description-leaves-no-room", "labels-leave-no-room");
    let text = |letter: &str, count| format!("description: {}", letter.repeat(count));
    let cases = [(&*text("x", 245), ""), (&text("x", 246), long), (&text("ü", 123), long)];
    assert_cases(ExampleFrame::ServiceAccount, &cases);
    let rule = |count| format!("denied: [{{IPProtocol: all}}]\n{}", text("ü", count));
    assert_cases(ExampleFrame::Firewall, &[(&rule(2037), ""), (&rule(2038), long)]);
    let node_labels = |count| {
        let labels: String =
            (10..10 + count).map(|n| format!("k{n}: {}, ", "v".repeat(47))).collect();
        format!("config: {{labels: {{{labels}}}}}")
    };
    assert_cases(ExampleFrame::Pool, &[(&node_labels(19), ""), (&node_labels(20), many)]);
    for (count, protected, expected) in
        [(63, false, ""), (64, false, many), (62, true, ""), (63, true, many)]
    {
        let labels: String = (0..count).map(|n| format!("k{n}: v, ")).collect();
        let file = ExampleFrame::Cluster.around(&format!("resourceLabels: {{{labels}}}"));
        let file = format!("{file}options: {{deletionProtection: {protected}}}\n");
        assert_eq!(rules(&file), expected, "{count} {protected}");
    }
}

#[test]
fn general_rules_reach_each_kind_that_declares_what_they_judge() {
    let of = |kind: &str, spec: &str| {
        let metadata = "{name: one, project: demo-project}";
        rules(&format!(
            "{{apiVersion: gkeel/v1, kind: {kind}, metadata: {metadata}, spec: {{{spec}}}}}"
        ))
    };
    let described = |length| format!("description: {}", "a".repeat(length));
    assert_eq!(of("Network", "routingConfig: {routingMode: GLOBL}"), "enum-value-invalid");
    assert_eq!(of("Address", "addressType: EXTERNL"), "enum-value-invalid");
    assert_eq!(of("Address", "labels: {owner: Ada.L}"), "resource-label-invalid");
    assert_eq!(of("Network", &described(2000)), "");
    assert_eq!(of("Network", &described(2045)), "description-leaves-no-room");
    assert_eq!(of("Role", &described(280)), "");
    assert_eq!(of("Role", &described(295)), "description-leaves-no-room");
    let unmanaged = format!(
        "resource \"google_compute_subnetwork\" \"s\" {{\n name = \"s\"\n region = \"us-east1\"\n \
         network = \"n\"\n ip_cidr_range = \"10.0.0.0/24\"\n description = \"{}\"\n}}\n\
         resource \"google_container_cluster\" \"c\" {{\n name = \"c\"\n initial_node_count = 1\n}}\n",
        "a".repeat(2045)
    );
    assert_eq!(rules(&unmanaged), "");
}
