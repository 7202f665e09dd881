//! How the fields of a GKE cluster change.

use gkeel_gke::added;
use serde_json::json;

use super::AppliesTo::{Always, OnAutopilot, OnCloudDns, WithoutPublicEndpoint};
use super::Quirk::{
    Added, CaseFree, Chosen, Cidr, Clock, Current, Delta, Echo, Filled, Fixed, Link, Merged,
    Minimum, Off, OneOf, OneWay, Same, SentIfChanged, Twin, Unused, With,
};
use super::pool::{kubelet_rows, upgrade_rows};
use super::row::{
    CREATION_ONLY, GOOGLES, NO_ROUTE, immutable, not_compared, routed, row, unsupported,
};
use super::{AfterCreation, How, Phase, Row, Table, UpdateMethod};
use crate::Disruption::{ControlPlane, Nodes, NodesLater};
use crate::Kind;

pub fn table() -> Table {
    let groups =
        [fixed(), verbs(), control_plane(), endpoints(), add_ons(), network(), node_defaults()];
    let mut table = super::cut::of_cluster(Table::new(groups.into_iter().flatten()));
    let (Some(cluster), Some(request)) =
        (Kind::Cluster.schema(), gkeel_schema::message("container.ClusterUpdate"))
    else {
        return table;
    };
    for parent in ["", "networkConfig", "ipAllocationPolicy"] {
        table.derive(cluster, parent, |field| {
            let twin = request.fields().iter().find(|twin| {
                let name = twin.name.strip_prefix("desired");
                name.is_some_and(|name| name.eq_ignore_ascii_case(field.name))
                    && twin.ty == field.ty
            })?;
            Some(update("", twin.name))
        });
    }
    table
}

fn update(path: &str, into: &'static str) -> Row {
    routed(path, UpdateMethod::ClusterUpdate, into)
}

/// What no request changes.
fn fixed() -> Vec<Row> {
    const POOLS: &str = "pools are resources of their own";
    let pods = "ipAllocationPolicy.clusterIpv4CidrBlock";
    vec![
        immutable("name"),
        immutable("description").quirk(Off),
        immutable("network").quirk(Link).quirk(Current("networkConfig.network")),
        immutable("subnetwork").quirk(Link).quirk(Current("networkConfig.subnetwork")),
        immutable("autopilot.enabled"),
        immutable("alphaClusterFeatureGates"),
        immutable("confidentialNodes"),
        row("confidentialNodes.confidentialInstanceType").implied("SEV"),
        immutable("defaultMaxPodsConstraint"),
        immutable("enableKubernetesAlpha"),
        immutable("enableTpu").quirk(Twin("tpuConfig.enabled")),
        immutable("masterAuth.clientCertificateConfig"),
        immutable("clusterIpv4Cidr").quirk(Cidr),
        immutable("masterIpv4CidrBlock").quirk(Twin("privateClusterConfig.masterIpv4CidrBlock")),
        immutable("privateClusterConfig.masterIpv4CidrBlock").quirk(Twin("masterIpv4CidrBlock")),
        immutable("privateClusterConfig.privateEndpointSubnetwork")
            .quirk(Link)
            .quirk(Twin("controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork")),
        immutable("controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork")
            .quirk(Link)
            .quirk(Twin("privateClusterConfig.privateEndpointSubnetwork")),
        immutable("networkConfig.datapathProvider").implied("LEGACY_DATAPATH"),
        immutable(pods).quirk(Cidr),
        immutable("ipAllocationPolicy.clusterIpv4Cidr").quirk(Cidr).quirk(Twin(pods)),
        immutable("ipAllocationPolicy.clusterSecondaryRangeName"),
        immutable("ipAllocationPolicy.servicesIpv4Cidr").quirk(Cidr),
        immutable("ipAllocationPolicy.servicesIpv4CidrBlock").quirk(Cidr),
        immutable("ipAllocationPolicy.servicesSecondaryRangeName"),
        immutable("ipAllocationPolicy.tpuIpv4CidrBlock").quirk(Cidr),
        immutable("ipAllocationPolicy.podCidrOverprovisionConfig"),
        // Google makes a VPC-native cluster even when this is sent as false.
        immutable("ipAllocationPolicy.useIpAliases").quirk(Chosen),
        immutable("ipAllocationPolicy.useRoutes").quirk(Chosen),
        not_compared("ipAllocationPolicy.allowRouteOverlap", CREATION_ONLY),
        not_compared("ipAllocationPolicy.createSubnetwork", CREATION_ONLY),
        not_compared("ipAllocationPolicy.nodeIpv4Cidr", CREATION_ONLY),
        not_compared("ipAllocationPolicy.nodeIpv4CidrBlock", CREATION_ONLY),
        not_compared("ipAllocationPolicy.subnetworkName", CREATION_ONLY),
        not_compared("privateCluster", "Google returns true for public clusters too"),
        not_compared("conditions", GOOGLES),
        not_compared("etag", GOOGLES),
        not_compared("labelFingerprint", GOOGLES),
        not_compared("master", GOOGLES),
        not_compared("maintenancePolicy.resourceVersion", GOOGLES),
        not_compared("initialNodeCount", POOLS),
        not_compared("nodeConfig", POOLS),
        not_compared("nodePools", POOLS),
        unsupported("ipAllocationPolicy.ipv6AccessType", "it follows from the subnet"),
        unsupported("masterAuth.password", "GKE has removed basic authentication"),
        unsupported("masterAuth.username", "GKE has removed basic authentication"),
        unsupported("networkConfig.dataplaneV2Config", NO_ROUTE),
        unsupported("targetNodeVersion", NO_ROUTE),
    ]
}

/// What has a call of its own.
fn verbs() -> Vec<Row> {
    const DAILY: super::Quirk = Same("FREQ=DAILY", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU");
    let verb = |path, verb, into| routed(path, UpdateMethod::Verb(verb), into);
    vec![
        verb("resourceLabels", "setResourceLabels", "resourceLabels")
            .quirk(Added(&[added::RESOURCE_LABEL_PREFIX, "gkeel"])),
        verb("legacyAbac.enabled", "setLegacyAbac", "enabled"),
        verb("networkPolicy", "setNetworkPolicy", "networkPolicy")
            .effect(NodesLater)
            .switch(&["provider"]),
        // The policy is validated against the version, so it follows an upgrade.
        verb("maintenancePolicy", "setMaintenancePolicy", "maintenancePolicy").phase(Phase::Last),
        row("maintenancePolicy.window").quirk(OneOf(&[
            &["dailyMaintenanceWindow"],
            &["recurringWindow"],
            &["recurringMaintenanceWindow"],
        ])),
        row("maintenancePolicy.window.dailyMaintenanceWindow.startTime").quirk(Clock),
        row("maintenancePolicy.window.maintenanceExclusions.*.endTime").quirk(Filled),
        row("maintenancePolicy.window.recurringWindow.recurrence").quirk(DAILY),
        row("maintenancePolicy.window.recurringMaintenanceWindow.recurrence").quirk(DAILY),
    ]
}

fn control_plane() -> Vec<Row> {
    let service = |path, into, other| {
        let row = update(path, into).batch("services").phase(Phase::Early);
        row.quirk(With(other)).quirk(Chosen)
    };
    vec![
        update("initialClusterVersion", "desiredMasterVersion")
            .effect(ControlPlane)
            .phase(Phase::Version)
            .quirk(Minimum)
            .quirk(Current("currentMasterVersion")),
        row("releaseChannel").phase(Phase::First),
        row("releaseChannel.channel").quirk(Off),
        update("gkeAutoUpgradeConfig", "gkeAutoUpgradeConfig"),
        update("enableK8sBetaApis.enabledApis", "desiredK8sBetaApis.enabledApis")
            .quirk(Delta(None))
            .quirk(OneWay(How::Unsupported("a beta API cannot be turned off again"))),
        update("enterpriseConfig.desiredTier", "desiredEnterpriseConfig.desiredTier")
            .quirk(Twin("enterpriseConfig.clusterTier")),
        service("loggingService", "desiredLoggingService", "monitoringService"),
        service("monitoringService", "desiredMonitoringService", "loggingService"),
        row("loggingConfig").effect(ControlPlane),
        row("monitoringConfig.advancedDatapathObservabilityConfig.relayMode")
            .implied("DISABLED")
            .quirk(Echo("monitoringConfig.advancedDatapathObservabilityConfig.enableRelay")),
        row("monitoringConfig").quirk(Merged),
        row("monitoringConfig.managedPrometheusConfig.autoMonitoringConfig.scope").implied("NONE"),
        row("managedOpentelemetryConfig.scope").implied("NONE"),
        row("protectConfig").quirk(Merged),
        row("protectConfig.workloadVulnerabilityMode").implied("DISABLED"),
        row("securityPostureConfig").quirk(Merged),
        row("securityPostureConfig.vulnerabilityMode").implied("VULNERABILITY_DISABLED"),
        row("rbacBindingConfig").quirk(Merged),
        row("shieldedNodes").effect(NodesLater),
        row("databaseEncryption").quirk(Unused("state", "DECRYPTED".into(), &["keyName"])),
        row("databaseEncryption.state")
            .implied("DECRYPTED")
            .quirk(Same("ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED")),
        row("binaryAuthorization").quirk(OneOf(&[&["enabled"], &["evaluationMode"]])),
        row("binaryAuthorization.evaluationMode").implied("DISABLED"),
        row("authenticatorGroupsConfig").switch(&["securityGroup"]),
        row("notificationConfig.pubsub").switch(&["filter", "topic"]),
        // Some add-ons need it.
        row("workloadIdentityConfig").phase(Phase::First),
        row("workloadIdentityConfig.identityNamespace")
            .quirk(Twin("workloadIdentityConfig.workloadPool"))
            .quirk(Echo("workloadIdentityConfig.workloadPool")),
        row("workloadIdentityConfig.identityProvider")
            .quirk(Filled)
            .quirk(Chosen)
            .quirk(SentIfChanged(Always)),
        update("autopilot.clusterPolicyConfig", "desiredAutopilotClusterPolicyConfig"),
        update("autopilot.privilegedAdmissionConfig", "desiredPrivilegedAdmissionConfig"),
        update("autopilot.workloadPolicyConfig", "desiredAutopilotWorkloadPolicyConfig"),
    ]
}

/// Who can reach the control plane.
fn endpoints() -> Vec<Row> {
    let mut rows = vec![
        row("controlPlaneEndpointsConfig").quirk(Merged),
        row("controlPlaneEndpointsConfig.dnsEndpointConfig").quirk(Merged),
        row("controlPlaneEndpointsConfig.ipEndpointsConfig").quirk(Merged).switch(&[
            "authorizedNetworksConfig",
            "enablePublicEndpoint",
            "globalAccess",
            "privateEndpointSubnetwork",
        ]),
        row("controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint")
            .after_creation(AfterCreation::When(false)),
        update("privateClusterConfig.enablePrivateEndpoint", "desiredEnablePrivateEndpoint")
            .phase(Phase::Last)
            .after_creation(AfterCreation::When(true)),
        update("privateClusterConfig.enablePrivateNodes", "desiredDefaultEnablePrivateNodes")
            .quirk(Current("networkConfig.defaultEnablePrivateNodes")),
        update(
            "privateClusterConfig.masterGlobalAccessConfig",
            "desiredPrivateClusterConfig.masterGlobalAccessConfig",
        ),
    ];
    let current = "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig";
    for networks in [current, "masterAuthorizedNetworksConfig"] {
        rows.extend([
            row(networks).switch(&["cidrBlocks"]),
            row(&format!("{networks}.gcpPublicCidrsAccessEnabled"))
                .quirk(SentIfChanged(WithoutPublicEndpoint)),
        ]);
    }
    rows
}

fn add_ons() -> Vec<Row> {
    let off_when_absent = |name| row(name).implied(json!({"disabled": true}));
    vec![
        row("addonsConfig").phase(Phase::Early).quirk(Merged),
        row("addonsConfig.dnsCacheConfig").effect(NodesLater),
        row("addonsConfig.gcePersistentDiskCsiDriverConfig.enabled")
            .after_creation(AfterCreation::When(false)),
        off_when_absent("addonsConfig.cloudRunConfig"),
        off_when_absent("addonsConfig.istioConfig"),
        off_when_absent("addonsConfig.kubernetesDashboard"),
        // It has a request of its own, since Google may refuse it for days while nodes are recreated.
        update("addonsConfig.networkPolicyConfig", "desiredAddonsConfig.networkPolicyConfig")
            .phase(Phase::Early)
            .implied(json!({"disabled": true})),
    ]
}

fn network() -> Vec<Row> {
    let ranges = "ipAllocationPolicy.additionalIpRangesConfigs";
    vec![
        row("locations").effect(Nodes).quirk(Chosen),
        row("networkConfig.defaultEnablePrivateNodes")
            .quirk(Twin("privateClusterConfig.enablePrivateNodes")),
        update(
            "networkConfig.enableIntraNodeVisibility",
            "desiredIntraNodeVisibilityConfig.enabled",
        )
        .effect(NodesLater),
        // The control plane may turn this on by itself, so only a written false counts.
        update("networkConfig.enableL4ilbSubsetting", "desiredL4ilbSubsettingConfig.enabled")
            .quirk(OneWay(How::Immutable))
            .quirk(Filled),
        row("networkConfig.dnsConfig.additiveVpcScopeDnsDomain")
            .quirk(Fixed(OnAutopilot, "an Autopilot cluster takes it only at creation")),
        row("networkConfig.dnsConfig.clusterDns").implied("PLATFORM_DEFAULT"),
        row("networkConfig.dnsConfig.clusterDnsDomain").quirk(Chosen),
        row("networkConfig.dnsConfig.clusterDnsScope").implied("CLUSTER_SCOPE").quirk(Fixed(
            OnCloudDns,
            "a cluster on Cloud DNS keeps its scope; another needs a new cluster",
        )),
        row("networkConfig.inTransitEncryptionConfig").implied("IN_TRANSIT_ENCRYPTION_DISABLED"),
        row("networkConfig.privateIpv6GoogleAccess").implied("PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED"),
        row("networkConfig.gatewayApiConfig.channel").implied("CHANNEL_DISABLED"),
        row("ipAllocationPolicy.stackType").implied("IPV4"),
        update(
            "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames",
            "additionalPodRangesConfig.podRangeNames",
        )
        .after_creation(AfterCreation::Always)
        .quirk(Delta(Some("removedAdditionalPodRangesConfig.podRangeNames"))),
        update(ranges, "desiredAdditionalIpRangesConfig.additionalIpRangesConfigs")
            .after_creation(AfterCreation::Always),
        row(&format!("{ranges}.status")).implied("ACTIVE"),
        row(&format!("{ranges}.subnetwork")).quirk(Link),
    ]
}

/// What a cluster hands down to its pools, and to those that GKE makes.
fn node_defaults() -> Vec<Row> {
    let default =
        |field, into| update(&format!("nodePoolDefaults.nodeConfigDefaults.{field}"), into);
    let auto = |field, into| update(&format!("nodePoolAutoConfig.{field}"), into);
    let provisioned = |field| row(&format!("autoscaling.autoprovisioningNodePoolDefaults.{field}"));
    let mut rows = vec![
        default("gcfsConfig", "desiredGcfsConfig").effect(NodesLater),
        default("containerdConfig", "desiredContainerdConfig"),
        default("hostMaintenancePolicy", "desiredHostMaintenancePolicy"),
        default("loggingConfig", "desiredNodePoolLoggingConfig"),
        default("nodeKubeletConfig", "desiredNodeKubeletConfig"),
        row("nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant")
            .implied("DEFAULT"),
        auto("linuxNodeConfig", "desiredNodePoolAutoConfigLinuxNodeConfig")
            .after_creation(AfterCreation::Always),
        auto("networkTags", "desiredNodePoolAutoConfigNetworkTags"),
        auto("nodeKubeletConfig", "desiredNodePoolAutoConfigKubeletConfig").effect(Nodes),
        auto("resourceManagerTags", "desiredNodePoolAutoConfigResourceManagerTags"),
        update("autoscaling", "desiredClusterAutoscaling").quirk(Unused(
            "enableNodeAutoprovisioning",
            false.into(),
            &["resourceLimits"],
        )),
        row("autoscaling.autoprovisioningLocations").quirk(SentIfChanged(OnAutopilot)),
        row("autoscaling.autoscalingProfile").quirk(SentIfChanged(OnAutopilot)),
        row("autoscaling.resourceLimits").quirk(SentIfChanged(OnAutopilot)),
        row("autoscaling.autoprovisioningNodePoolDefaults").quirk(SentIfChanged(OnAutopilot)),
        provisioned("diskSizeGb").quirk(Chosen),
        provisioned("diskType").quirk(Chosen),
        provisioned("imageType").quirk(Chosen).quirk(CaseFree),
        provisioned("minCpuPlatform").implied("automatic").quirk(CaseFree),
        provisioned("oauthScopes").quirk(Chosen).quirk(Added(added::SCOPES)),
        provisioned("serviceAccount").implied("default").quirk(Chosen).quirk(Fixed(
            OnAutopilot,
            "an Autopilot cluster takes its nodes' account only at creation",
        )),
    ];
    rows.extend(upgrade_rows("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings"));
    rows.extend(kubelet_rows("nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig"));
    rows.extend(kubelet_rows("nodePoolAutoConfig.nodeKubeletConfig"));
    rows
}
