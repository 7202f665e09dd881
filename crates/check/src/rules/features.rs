//! Settings that need, or exclude, one another.

use gkeel_spec::{Dialect, PoolList};

use super::network::{DATAPLANE_V2, lacks_dataplane_v2};
use crate::field::Field;
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::{SettingNames, Subject};
use crate::table::Constraint::{Excludes, Needs};
use crate::table::When::{
    self, All, Any, Chosen, Filled, Holds, Is, IsNot, Lists, OfCluster, Off, Omits, On, StartsWith,
    Unset,
};
use crate::table::{Need, table};

rules! {
    "Settings that need or exclude one another";

    /// A logging or monitoring service is named beside a list of components.
    /// GKE refuses a new cluster that has either service together with either list.
    Error "telemetry-service-with-components" on Cluster by service_and_components, from ["tf#10805", "mod#1144"];
    Cluster: "monitoringService: none\nloggingConfig: {componentConfig: {enableComponents: [SYSTEM_COMPONENTS]}}"
        => "loggingConfig: {componentConfig: {enableComponents: [SYSTEM_COMPONENTS]}}";

    /// The logging or monitoring service is the one without `/kubernetes`.
    /// GKE has refused those since Kubernetes 1.15.
    Error "telemetry-service-retired" on Cluster by retired_services, from ["mod#565"];
    Cluster: "loggingService: logging.googleapis.com" => "loggingService: logging.googleapis.com/kubernetes";

    /// Basic authentication, pod security policies, the Kubernetes dashboard or workload metrics are on.
    /// GKE dropped them with Kubernetes 1.19, 1.25, 1.15 and 1.24.
    Warning "feature-removed" on Cluster by removed, from ["api", "gke:deprecations", UNCONFIRMED];
    Cluster: "podSecurityPolicyConfig: {enabled: true}" => "podSecurityPolicyConfig: {enabled: false}";

    /// The public endpoint is closed, and authorized networks are off.
    /// GKE closes it only where they are on. Their list may be empty.
    Error "private-endpoint-needs-authorized-networks" on Cluster by closed_endpoint, from ["tf#10198"];
    Cluster: "privateClusterConfig: {enablePrivateNodes: true, enablePrivateEndpoint: true}"
        => "privateClusterConfig: {enablePrivateNodes: true, enablePrivateEndpoint: true}\n\
            masterAuthorizedNetworksConfig: {enabled: true}";

    /// A setting that needs alias addresses is on a routes-based cluster.
    /// Private nodes, IPv6 and a pool's own pod range exist only on VPC-native clusters.
    Error "needs-vpc-native" on Cluster | NodePool by without_aliases,
        from ["api", "gcloud", "github:gruntwork-io/terraform-google-gke/issues/96"];
    Cluster: "ipAllocationPolicy: {useRoutes: true}\nnetworkConfig: {defaultEnablePrivateNodes: true}"
        => "ipAllocationPolicy: {useIpAliases: true}\nnetworkConfig: {defaultEnablePrivateNodes: true}";

    /// A setting that needs Workload Identity is on without it.
    /// GKE refuses its metadata server, the Cloud Storage FUSE driver, workload certificates and ALTS
    /// until the cluster has a workload pool. Autopilot always has one.
    Error "needs-workload-identity" on Cluster | NodePool by without_identity, from ["api", "gcloud"];
    Cluster: "meshCertificates: {enableCertificates: true}"
        => "meshCertificates: {enableCertificates: true}\nworkloadIdentityConfig: {workloadPool: demo-project.svc.id.goog}";

    /// Queued provisioning is on for a pool that may use a reservation.
    /// GKE refuses the pool unless it is told to use none.
    Error "queued-provisioning-reservation" on NodePool by queued, from ["tf#18341"];
    Pool: "queuedProvisioning: {enabled: true}\nautoscaling: {enabled: true, maxNodeCount: 4}"
        => "queuedProvisioning: {enabled: true}\nautoscaling: {enabled: true, maxNodeCount: 4}\n\
            config: {reservationAffinity: {consumeReservationType: NO_RESERVATION}}";

    /// Two settings are sent of which GKE takes only one.
    /// Among them are a range's name and its block, two kinds of maintenance window or of rollout,
    /// Google's public addresses at a closed endpoint, and automatic upkeep on an alpha cluster.
    Error "settings-exclusive" on Cluster | NodePool by exclusive, from ["api", "gcloud", "mod#2078"];
    Cluster: "ipAllocationPolicy: {useIpAliases: true, useRoutes: true}" => "ipAllocationPolicy: {useIpAliases: true}";

    /// A setting is on without another that it depends on.
    /// Among them are add-ons that build on Workload Identity, load balancing or system telemetry, dual
    /// stack without Dataplane V2, Cloud DNS's scope without Cloud DNS, gVNIC's features without gVNIC,
    /// and a Shared VPC without a range for pods.
    Warning "setting-needs-another" on Cluster | NodePool by unmet, from ["gcloud", "tf#9648", UNCONFIRMED];
    Cluster: "addonsConfig: {configConnectorConfig: {enabled: true}}"
        => "addonsConfig: {configConnectorConfig: {enabled: true}}\nworkloadIdentityConfig: {workloadPool: demo-project.svc.id.goog}";

    /// Two settings are sent that gcloud or Google's pages rule out together.
    /// Among them are a Spot pool with a reservation or flex-start, a reservation's name with another
    /// kind of affinity, one upgrade strategy's settings under the other, and Windows on the Extended channel.
    Warning "settings-clash" on Cluster | NodePool by clashing, from ["gcloud", UNCONFIRMED];
    NodeConfig: "reservationAffinity: {consumeReservationType: ANY_RESERVATION, values: [big]}"
        => "reservationAffinity: {consumeReservationType: ANY_RESERVATION}";

    /// All of a cluster's pools run Windows or gVisor.
    /// GKE needs one ordinary Linux pool for its own pods. It is only a warning because that pool may be
    /// declared elsewhere.
    Warning "no-ordinary-pool" on Cluster by only_special_pools,
        from ["github:GoogleCloudPlatform/gke-poc-toolkit/issues/106", "gke:how-to/sandbox-pods"];
    Cluster: "nodePools: [{name: win, config: {machineType: n2-standard-4, imageType: WINDOWS_LTSC_CONTAINERD}}]"
        => "nodePools:\n  - {name: web}\n  - {name: win, config: {machineType: n2-standard-4, imageType: WINDOWS_LTSC_CONTAINERD}}";
}

const LOG_SOURCES: &str = "loggingConfig.componentConfig.enableComponents";
const METRIC_SOURCES: &str = "monitoringConfig.componentConfig.enableComponents";
const SYSTEM: &str = "SYSTEM_COMPONENTS";
const AFFINITY: &str = "config.reservationAffinity.consumeReservationType";
const RESERVATIONS: &str = "config.reservationAffinity.values";
const DNS_PROVIDER: &str = "networkConfig.dnsConfig.clusterDns";
const POLICY_MODE: &str = "binaryAuthorization.evaluationMode";
const AUTHORIZED_BLOCKS: &str =
    "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.cidrBlocks";
const OLD_AUTHORIZED_BLOCKS: &str = "masterAuthorizedNetworksConfig.cidrBlocks";
const POD_RANGE: &str = "ipAllocationPolicy.clusterSecondaryRangeName";
const SERVICE_RANGE: &str = "ipAllocationPolicy.servicesSecondaryRangeName";
const CHANNEL: &str = "releaseChannel.channel";
const STRATEGY: &str = "upgradeSettings.strategy";
const POD_BLOCK: &str = "ipAllocationPolicy.clusterIpv4CidrBlock";

pub(super) const STANDARD: When = Holds(|subject| subject.is_standard());
pub(super) const WINDOWS: When = StartsWith("config.imageType", "WINDOWS");
pub(super) const GVISOR: When = Any(&[
    Is("config.sandboxConfig.type", &["GVISOR"]),
    Is("config.sandboxConfig.sandboxType", &["gvisor"]),
]);
/// `useIpAliases: false` alone is the same as leaving it out, and Google then uses aliases.
pub(super) const ROUTES: When =
    All(&[On("ipAllocationPolicy.useRoutes"), Unset("ipAllocationPolicy.useIpAliases")]);
pub(super) const SPOT: When = Any(&[On("config.spot"), On("config.preemptible")]);
pub(super) const TIER_1: When =
    Is("networkConfig.networkPerformanceConfig.totalEgressBandwidthTier", &["TIER_1"]);
const IS_POOL: When = Holds(|subject| subject.resource.cluster.is_some());
/// Fabric's own validations say the same, under rules of their own.
const NOT_FABRIC: When = Holds(|subject| subject.resource.dialect != Dialect::Fabric);
const PRIVATE_NODES: When = Any(&[
    On("networkConfig.defaultEnablePrivateNodes"),
    On("privateClusterConfig.enablePrivateNodes"),
    On("networkConfig.enablePrivateNodes"),
]);
/// With no IP endpoint at all, there is nothing to authorize.
const CLOSED_ENDPOINT: When = All(&[
    Any(&[
        Off("controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint"),
        On("privateClusterConfig.enablePrivateEndpoint"),
    ]),
    Holds(|cluster| {
        let path = "controlPlaneEndpointsConfig.ipEndpointsConfig.enabled";
        cluster.lacks(path) || cluster.on(path).is_some()
    }),
]);
/// A project may also be given by its number, which tells nothing.
const SHARED_VPC: When = All(&[
    Filled("network"),
    Holds(|cluster| {
        let host = cluster
            .text("network")
            .and_then(|it| gkeel_gke::link::segment_after(it.value, "projects"));
        let own = cluster.project().map(|it| it.value);
        let is_id = |it: &str| it.starts_with(|c: char| c.is_ascii_lowercase());
        host.zip(own).is_some_and(|(host, own)| host != own && is_id(host) && is_id(own))
    }),
]);
const GATEWAY: When =
    Is("networkConfig.gatewayApiConfig.channel", &["CHANNEL_STANDARD", "CHANNEL_EXPERIMENTAL"]);
const CLOUD_RUN: When = Off("addonsConfig.cloudRunConfig.disabled");
const CONFIG_CONNECTOR: When = On("addonsConfig.configConnectorConfig.enabled");
const DUAL_STACK: When = Is("ipAllocationPolicy.stackType", &["IPV4_IPV6", "IPV6"]);
const QUEUED: When = On("queuedProvisioning.enabled");
const FLEX_START: When = On("config.flexStart");

const IDENTITY: Need = Need::new(
    "Workload Identity",
    All(&[
        STANDARD,
        OfCluster(&Unset("workloadIdentityConfig.workloadPool")),
        OfCluster(&Unset("workloadIdentityConfig.identityNamespace")),
    ]),
)
.supplied_by(&SettingNames {
    yaml: "the cluster's `workloadIdentityConfig.workloadPool`",
    provider: "the cluster's `workload_identity_config.workload_pool`",
    module: "`identity_namespace = \"enabled\"`",
    fabric: "`enable_features.workload_identity = true`",
});
const ALIASES: Need =
    Need::new("a VPC-native cluster", OfCluster(&ROUTES)).supplied_by(&SettingNames {
        yaml: "`ipAllocationPolicy.useIpAliases: true`",
        provider: "`networking_mode = \"VPC_NATIVE\"`",
        module: "`ip_range_pods`",
        fabric: "`vpc_config.secondary_range_names`",
    });
const AUTHORIZED_NETWORKS: Need = Need::new(
    "authorized networks",
    All(&[
        Unset("controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.enabled"),
        Unset("masterAuthorizedNetworksConfig.enabled"),
        Unset(AUTHORIZED_BLOCKS),
        Unset(OLD_AUTHORIZED_BLOCKS),
    ]),
)
.supplied_by(&SettingNames {
    yaml: "`controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.enabled: true`",
    provider: "a `master_authorized_networks_config` block, which may be empty",
    module: "`master_authorized_networks`",
    fabric: "`access_config.ip_access.authorized_ranges`",
});
const NO_RESERVATION: Need = Need::new(
    "the reservation affinity `NO_RESERVATION`",
    Any(&[Unset(AFFINITY), IsNot(AFFINITY, &["NO_RESERVATION"])]),
);

table! { service_and_components:
    Excludes(
        &[Any(&[Filled("loggingService"), Filled("monitoringService")])],
        Any(&[Filled(LOG_SOURCES), Filled(METRIC_SOURCES)]),
    ),
}

fn retired_services<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let retired = |(path, name): (&'a str, &str)| {
        let service = cluster.text(path).filter(|service| service.value == name)?;
        let problem = service.problem(format!("{service} is {name:?}, which GKE has retired"));
        Some(problem.help(format!("write \"{name}/kubernetes\"")))
    };
    [
        ("loggingService", "logging.googleapis.com"),
        ("monitoringService", "monitoring.googleapis.com"),
    ]
    .into_iter()
    .filter_map(retired)
    .collect()
}

fn removed<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    const FEATURES: [(When, &str, &str); 4] = [
        (Filled("masterAuth.username"), "basic authentication", "1.19"),
        (On("podSecurityPolicyConfig.enabled"), "pod security policies", "1.25"),
        (Off("addonsConfig.kubernetesDashboard.disabled"), "the dashboard", "1.15"),
        (Lists(METRIC_SOURCES, &["WORKLOADS"]), "workload metrics", "1.24"),
    ];
    let problem = |(setting, feature, version): &(When, &str, &str)| {
        let field = setting.evidence(cluster, cluster)?.into_iter().next()?;
        let message =
            format!("{field} asks for {feature}, which GKE dropped with Kubernetes {version}");
        Some(field.problem(message).help("remove it"))
    };
    FEATURES.iter().filter_map(problem).collect()
}

table! { closed_endpoint: Needs(&[CLOSED_ENDPOINT], &AUTHORIZED_NETWORKS) }

table! { queued: Needs(&[QUEUED], &NO_RESERVATION) }

table! { without_aliases:
    Needs(
        &[
            PRIVATE_NODES,
            DUAL_STACK,
            Filled("ipAllocationPolicy.additionalPodRangesConfig.podRangeNames"),
            Any(&[On("networkConfig.createPodRange"), Filled("networkConfig.podRange")]),
        ],
        &ALIASES,
    ),
}

table! { without_identity:
    Needs(
        &[
            Is("config.workloadMetadataConfig.mode", &["GKE_METADATA"]),
            On("addonsConfig.gcsFuseCsiDriverConfig.enabled"),
            On("meshCertificates.enableCertificates"),
            On("workloadAltsConfig.enableAlts"),
            On("workloadCertificates.enableCertificates"),
        ],
        &IDENTITY,
    ),
}

table! { exclusive:
    Excludes(
        &[Any(&[
            On("controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.gcpPublicCidrsAccessEnabled"),
            On("masterAuthorizedNetworksConfig.gcpPublicCidrsAccessEnabled"),
        ])],
        CLOSED_ENDPOINT,
    ),
    Excludes(&[On("ipAllocationPolicy.useRoutes")], On("ipAllocationPolicy.useIpAliases")),
    Excludes(&[Filled("clusterIpv4Cidr")], Filled(POD_BLOCK)),
    Excludes(
        &[All(&[Filled(POD_RANGE), NOT_FABRIC])],
        Filled(POD_BLOCK),
    ),
    Excludes(
        &[All(&[Filled(SERVICE_RANGE), NOT_FABRIC])],
        Filled("ipAllocationPolicy.servicesIpv4CidrBlock"),
    ),
    Excludes(
        &[
            Filled("subnetwork"),
            Filled(POD_RANGE),
            Filled(SERVICE_RANGE),
        ],
        On("ipAllocationPolicy.createSubnetwork"),
    ),
    Excludes(
        &[Filled("maintenancePolicy.window.dailyMaintenanceWindow")],
        Any(&[
            Filled("maintenancePolicy.window.recurringWindow"),
            Filled("maintenancePolicy.window.recurringMaintenanceWindow"),
        ]),
    ),
    Excludes(
        &[Filled("maintenancePolicy.window.recurringWindow")],
        Filled("maintenancePolicy.window.recurringMaintenanceWindow"),
    ),
    Excludes(
        &[Filled("upgradeSettings.blueGreenSettings.standardRolloutPolicy.batchPercentage")],
        Filled("upgradeSettings.blueGreenSettings.standardRolloutPolicy.batchNodeCount"),
    ),
    Excludes(
        &[Chosen(&Filled("upgradeSettings.blueGreenSettings.standardRolloutPolicy"))],
        Filled("upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy"),
    ),
    Excludes(
        &[Filled("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings.blueGreenSettings.standardRolloutPolicy.batchPercentage")],
        Filled("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings.blueGreenSettings.standardRolloutPolicy.batchNodeCount"),
    ),
    Excludes(
        &[Filled("config.linuxNodeConfig.customNodeInit.initScript.gcsUri")],
        Filled("config.linuxNodeConfig.customNodeInit.initScript.gcpSecretManagerSecretUri"),
    ),
    Excludes(
        &[Any(&[On("management.autoUpgrade"), On("management.autoRepair")])],
        OfCluster(&On("enableKubernetesAlpha")),
    ),
    Excludes(
        &[
            Filled("config.linuxNodeConfig.swapConfig.bootDiskProfile"),
            Filled("config.linuxNodeConfig.swapConfig.dedicatedLocalSsdProfile"),
            Filled("config.linuxNodeConfig.swapConfig.encryptionConfig"),
            Filled("config.linuxNodeConfig.swapConfig.ephemeralLocalSsdProfile"),
        ],
        Off("config.linuxNodeConfig.swapConfig.enabled"),
    ),
}

table! { unmet:
    Needs(
        &[
            CONFIG_CONNECTOR,
            On("addonsConfig.highScaleCheckpointingConfig.enabled"),
            On("addonsConfig.podSnapshotConfig.enabled"),
            On("secretManagerConfig.enabled"),
            On("secretSyncConfig.enabled"),
            Filled("workloadIdentityConfig.identityProvider"),
            Is("config.workloadMetadataConfig.nodeMetadata", &["GKE_METADATA_SERVER"]),
        ],
        &IDENTITY,
    ),
    Needs(
        &[
            CLOUD_RUN,
            GATEWAY,
            On("networkConfig.enableL4ilbSubsetting"),
        ],
        &Need::new("HTTP load balancing", All(&[STANDARD, On("addonsConfig.httpLoadBalancing.disabled")])),
    ),
    Needs(
        &[CLOUD_RUN, CONFIG_CONNECTOR],
        &Need::new(
            "system logs and metrics",
            Any(&[Is("loggingService", &["none"]), Is("monitoringService", &["none"])]),
        ),
    ),
    Needs(
        &[Omits(LOG_SOURCES, SYSTEM), Omits(METRIC_SOURCES, SYSTEM)],
        &Need::new("the entry `SYSTEM_COMPONENTS`", NOT_FABRIC),
    ),
    Needs(
        &[Is("monitoringConfig.managedPrometheusConfig.autoMonitoringConfig.scope", &["ALL"])],
        &Need::new("managed Prometheus", Off("monitoringConfig.managedPrometheusConfig.enabled")),
    ),
    Needs(
        &[DUAL_STACK, Is("networkConfig.inTransitEncryptionConfig", &["IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT"])],
        &Need::new("Dataplane V2", Holds(lacks_dataplane_v2)).supplied_by(&DATAPLANE_V2),
    ),
    Needs(
        &[
            Filled("networkConfig.additionalNodeNetworkConfigs"),
            Filled("networkConfig.additionalPodNetworkConfigs"),
        ],
        &Need::new("multi-networking on its cluster", OfCluster(&Unset("networkConfig.enableMultiNetworking"))),
    ),
    Needs(
        &[On("networkPolicy.enabled")],
        &Need::new("the network policy add-on", Chosen(&On("addonsConfig.networkPolicyConfig.disabled"))),
    ),
    Needs(
        &[
            WINDOWS,
            GATEWAY,
            SHARED_VPC,
            On("enableTpu"),
            On("ipAllocationPolicy.createSubnetwork"),
            On("ipAllocationPolicy.podCidrOverprovisionConfig.disable"),
            Is("networkConfig.datapathProvider", &["ADVANCED_DATAPATH"]),
            Filled("defaultMaxPodsConstraint.maxPodsPerNode"),
            Filled(POD_RANGE),
            Filled("ipAllocationPolicy.servicesIpv4CidrBlock"),
            Filled(SERVICE_RANGE),
            Filled("maxPodsConstraint.maxPodsPerNode"),
        ],
        &ALIASES,
    ),
    Needs(
        &[
            On("networkConfig.defaultSnatStatus.disabled"),
            // The newer `enablePublicEndpoint` is independent of the nodes.
            All(&[Chosen(&On("privateClusterConfig.enablePrivateEndpoint")), NOT_FABRIC]),
        ],
        &Need::new(
            "private nodes",
            All(&[Unset("networkConfig.defaultEnablePrivateNodes"), Unset("privateClusterConfig.enablePrivateNodes")]),
        ),
    ),
    Needs(
        &[
            Is("networkConfig.dnsConfig.clusterDnsScope", &["CLUSTER_SCOPE", "VPC_SCOPE"]),
            Filled("networkConfig.dnsConfig.additiveVpcScopeDnsDomain"),
            IsNot("networkConfig.dnsConfig.clusterDnsDomain", &["cluster.local"]),
        ],
        &Need::new(
            "`CLOUD_DNS` as the cluster's DNS",
            All(&[STANDARD, Any(&[Unset(DNS_PROVIDER), IsNot(DNS_PROVIDER, &["CLOUD_DNS"])])]),
        ),
    ),
    Needs(
        &[Is("networkConfig.dnsConfig.clusterDnsScope", &["VPC_SCOPE"])],
        &Need::new("a DNS domain for the cluster", Unset("networkConfig.dnsConfig.clusterDnsDomain")),
    ),
    Needs(
        &[On("addonsConfig.statefulHaConfig.enabled")],
        &Need::new("the persistent disk driver", All(&[STANDARD, Off("addonsConfig.gcePersistentDiskCsiDriverConfig.enabled")])),
    ),
    Needs(
        &[
            On("addonsConfig.rayOperatorConfig.rayClusterLoggingConfig.enabled"),
            On("addonsConfig.rayOperatorConfig.rayClusterMonitoringConfig.enabled"),
        ],
        &Need::new("the Ray operator", Unset("addonsConfig.rayOperatorConfig.enabled")),
    ),
    Needs(
        &[Any(&[
            On("resourceUsageExportConfig.enableNetworkEgressMetering"),
            On("resourceUsageExportConfig.consumptionMeteringConfig.enabled"),
        ])],
        &Need::new("a BigQuery dataset", Unset("resourceUsageExportConfig.bigqueryDestination.datasetId")),
    ),
    Needs(
        &[Filled("binaryAuthorization.policyBindings")],
        &Need::new("an evaluation mode", Any(&[Unset(POLICY_MODE), Is(POLICY_MODE, &["DISABLED"])])),
    ),
    Needs(
        &[Is("databaseEncryption.state", &["ENCRYPTED"])],
        &Need::new("the name of a key", Unset("databaseEncryption.keyName")),
    ),
    Needs(
        &[On("notificationConfig.pubsub.enabled")],
        &Need::new("a topic", Unset("notificationConfig.pubsub.topic")),
    ),
    Needs(
        &[Filled("tpuConfig.ipv4CidrBlock"), On("tpuConfig.useServiceNetworking"), Filled("ipAllocationPolicy.tpuIpv4CidrBlock")],
        &Need::new("TPUs to be enabled", All(&[Unset("tpuConfig.enabled"), Unset("enableTpu")])),
    ),
    Needs(
        &[On("secretManagerConfig.rotationConfig.enabled")],
        &Need::new("the Secret Manager add-on", Unset("secretManagerConfig.enabled")),
    ),
    Needs(
        &[Any(&[
            Filled("addonsConfig.wizSensorConfig.apiKeySecretUri"),
            Filled("addonsConfig.wizSensorConfig.registrySecretUri"),
        ])],
        &Need::new("secret synchronization", Unset("secretSyncConfig.enabled")),
    ),
    Needs(
        &[Is(STRATEGY, &["SHORT_LIVED"])],
        &Need::new(
            "flex-start or queued provisioning",
            All(&[Unset("config.flexStart"), Unset("queuedProvisioning.enabled")]),
        ),
    ),
    Needs(&[Filled("alphaClusterFeatureGates")], &Need::new("an alpha cluster", Unset("enableKubernetesAlpha"))),
    Needs(
        &[Is("nodeCreationConfig.nodeCreationMode", &["VIA_CONTROL_PLANE"])],
        &Need::new("shielded nodes", Off("shieldedNodes.enabled")),
    ),
    Needs(
        &[On("config.fastSocket.enabled"), All(&[TIER_1, IS_POOL])],
        &Need::new("gVNIC", Any(&[
            Off("config.gvnic.enabled"),
            All(&[Unset("config.gvnic"), When::Machine(gkeel_gke::machine::starts_without_gvnic)]),
        ])),
    ),
    Needs(
        &[SHARED_VPC],
        &Need::new(
            "the name of the host's range for pods",
            All(&[Unset(POD_RANGE), Unset("ipAllocationPolicy.useRoutes"), Unset("ipAllocationPolicy.autoIpamConfig.enabled")]),
        ),
    ),
    Needs(
        &[Filled("ipAllocationPolicy.subnetworkName"), Filled("ipAllocationPolicy.nodeIpv4CidrBlock")],
        &Need::new("GKE to create the subnet", Unset("ipAllocationPolicy.createSubnetwork")),
    ),
    Needs(
        &[Filled("networkConfig.podIpv4CidrBlock")],
        &Need::new("GKE to create the range", All(&[Unset("networkConfig.createPodRange"), Unset("networkConfig.podRange")])),
    ),
    Needs(
        &[StartsWith("privateClusterConfig.masterIpv4CidrBlock", "172.17.")],
        &Need::new("a range outside 172.17.0.0/16, which GKE keeps for itself", All(&[])),
    ),
    Needs(
        &[All(&[
            Lists(METRIC_SOURCES, &["CADVISOR", "DAEMONSET", "DCGM", "DEPLOYMENT", "HPA", "KUBELET", "POD", "STATEFULSET", "STORAGE"]),
            NOT_FABRIC,
        ])],
        &Need::new("managed Prometheus", All(&[STANDARD, Off("monitoringConfig.managedPrometheusConfig.enabled")])),
    ),
    Needs(
        &[On("addonsConfig.lustreCsiDriverConfig.enableLegacyLustrePort")],
        &Need::new("the Lustre driver", Unset("addonsConfig.lustreCsiDriverConfig.enabled")),
    ),
    Needs(
        &[On("authenticatorGroupsConfig.enabled")],
        &Need::new("a security group", Unset("authenticatorGroupsConfig.securityGroup")),
    ),
    Needs(
        &[Is("gkeAutoUpgradeConfig.patchMode", &["ACCELERATED"])],
        &Need::new("a release channel", Is(CHANNEL, &["UNSPECIFIED"])),
    ),
    Needs(
        &[Filled("config.secondaryBootDisks")],
        &Need::new("image streaming", Chosen(&Off("config.gcfsConfig.enabled"))),
    ),
    Needs(
        &[IsNot("config.kubeletConfig.cpuManagerPolicy", &["", "none", "static"])],
        &Need::new("the value `none` or `static`", All(&[])),
    ),
    Needs(&[FLEX_START], &NO_RESERVATION),
    Needs(
        &[QUEUED, FLEX_START, Filled("upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy")],
        &Need::new("autoscaling", Unset("autoscaling.enabled")),
    ),
    Needs(
        &[Is(AFFINITY, &["SPECIFIC_RESERVATION"])],
        &Need::new("the name of a reservation", Unset(RESERVATIONS)),
    ),
    Needs(
        &[Filled("config.kubeletConfig.shutdownGracePeriodSeconds")],
        &Need::new("Spot machines", All(&[Unset("config.spot"), Unset("config.preemptible")])),
    ),
    Needs(
        &[Filled("config.kubeletConfig.shutdownGracePeriodCriticalPodsSeconds")],
        &Need::new("a grace period for all pods", Unset("config.kubeletConfig.shutdownGracePeriodSeconds")),
    ),
    Needs(
        &[On("config.enableConfidentialStorage")],
        &Need::new("a key for the boot disk", Unset("config.bootDiskKmsKey")),
    ),
}

table! { clashing:
    Excludes(
        &[All(&[Filled(SERVICE_RANGE), Holds(has_one_range_for_both)])],
        Filled(POD_RANGE),
    ),
    Excludes(
        &[On("enableKubernetesAlpha"), CONFIG_CONNECTOR, WINDOWS, Filled("enableK8sBetaApis.enabledApis")],
        OfCluster(&Is(CHANNEL, &["EXTENDED"])),
    ),
    Excludes(
        &[All(&[
            Chosen(&Off("autoscaling.autoprovisioningNodePoolDefaults.management.autoUpgrade")),
            On("autoscaling.enableNodeAutoprovisioning"),
            STANDARD,
        ])],
        IsNot(CHANNEL, &["UNSPECIFIED"]),
    ),
    Excludes(
        &[
            Chosen(&Any(&[Filled("upgradeSettings.maxSurge"), Filled("upgradeSettings.maxUnavailable")])),
            Is("placementPolicy.type", &["COMPACT"]),
        ],
        Is(STRATEGY, &["BLUE_GREEN"]),
    ),
    Excludes(&[Chosen(&Filled("upgradeSettings.blueGreenSettings"))], Is(STRATEGY, &["SURGE"])),
    Excludes(
        &[Filled(AUTHORIZED_BLOCKS), Filled(OLD_AUTHORIZED_BLOCKS)],
        Chosen(&Any(&[
            Off("controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.enabled"),
            Off("masterAuthorizedNetworksConfig.enabled"),
        ])),
    ),
    Excludes(&[Filled(RESERVATIONS)], Is(AFFINITY, &["ANY_RESERVATION", "NO_RESERVATION"])),
    Excludes(
        &[
            FLEX_START,
            QUEUED,
            Is(AFFINITY, &["SPECIFIC_RESERVATION"]),
            Filled("config.nodeGroup"),
            Filled("config.soleTenantConfig.nodeAffinities"),
        ],
        SPOT,
    ),
    Excludes(
        &[Filled("autoscaling.minNodeCount"), Filled("autoscaling.totalMinNodeCount"), Filled("initialNodeCount")],
        Any(&[QUEUED, FLEX_START]),
    ),
    Excludes(&[Filled("config.nodeGroup")], Filled("config.soleTenantConfig.nodeAffinities")),
    Excludes(
        &[On("config.linuxNodeConfig.swapConfig.enabled")],
        Is("config.linuxNodeConfig.cgroupMode", &["CGROUP_MODE_V1"]),
    ),
    Excludes(&[Off("config.confidentialNodes.enabled")], OfCluster(&On("confidentialNodes.enabled"))),
    Excludes(&[WINDOWS], OfCluster(&On("networkConfig.enableIntraNodeVisibility"))),
    Excludes(&[Filled("tpuConfig.ipv4CidrBlock")], On("tpuConfig.useServiceNetworking")),
    Excludes(
        &[Filled("networkConfig.dnsConfig.additiveVpcScopeDnsDomain")],
        Is("networkConfig.dnsConfig.clusterDnsScope", &["VPC_SCOPE"]),
    ),
    Excludes(
        &[Filled("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings.blueGreenSettings.standardRolloutPolicy")],
        Filled("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy"),
    ),
    Excludes(&[On("binaryAuthorization.enabled")], Filled(POLICY_MODE)),
    Excludes(
        &[Filled("compliancePostureConfig.complianceStandards")],
        Is("compliancePostureConfig.mode", &["DISABLED"]),
    ),
    Excludes(
        &[Any(&[StartsWith(POD_BLOCK, "/"), StartsWith("ipAllocationPolicy.servicesIpv4CidrBlock", "/")])],
        On("ipAllocationPolicy.allowRouteOverlap"),
    ),
}

fn has_one_range_for_both(cluster: &Subject<'_>) -> bool {
    let ranges = cluster.text(POD_RANGE).zip(cluster.text(SERVICE_RANGE));
    ranges.is_some_and(|(pods, services)| pods.value == services.value)
}

fn only_special_pools<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    const SPECIAL: When = Any(&[WINDOWS, GVISOR]);
    let has_no_others = cluster.resource.options.pools == PoolList::Listed
        && cluster.is_standard()
        && cluster.is_zero("autoscaling.enableNodeAutoprovisioning");
    let reasons = cluster
        .pools
        .iter()
        .filter(|_| has_no_others)
        .map(|pool| SPECIAL.evidence(cluster, &Field::root(pool))?.into_iter().next());
    let reasons: Vec<_> = reasons.collect::<Option<_>>()?;
    let first = reasons.first()?.as_text()?;
    let message =
        format!("{first} is {:?}, and the cluster has no ordinary Linux pool", first.value);
    Some(first.problem(message).help("add a Linux pool without gVisor, for GKE's own pods"))
}
