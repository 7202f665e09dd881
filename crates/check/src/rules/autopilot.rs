//! What Autopilot decides for itself.

use gkeel_spec::{Dialect, is_zone};

use super::features::ROUTES;
use crate::field::Field;
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::Subject;
use crate::table::Constraint::Excludes;
use crate::table::When::{self, Any, Chosen, Filled, Is, Off, On};
use crate::table::table;

rules! {
    "Autopilot";

    /// Vertical pod autoscaling or the persistent disk driver is sent as off.
    /// Autopilot always has both, and refuses a request to turn them off.
    Error "autopilot-required-feature-off" on Cluster by required_features,
        from ["mod#1271", "github:GoogleCloudPlatform/cloud-foundation-fabric/issues/705"];
    Autopilot: "verticalPodAutoscaling: {enabled: false}" => "verticalPodAutoscaling: {enabled: true}";

    /// A setting asks for something that Autopilot decides otherwise.
    /// It fixes pods per node, auto-provisioning and its limits, shielded nodes, intranode visibility, DNS
    /// caching and Dataplane V2, and takes kubelet defaults only under `nodePoolAutoConfig`.
    Error "autopilot-setting-forbidden" on Cluster by forbidden,
        from ["mod#2075", "tf#17045", "github:pulumi/pulumi-gcp/issues/714"];
    Autopilot: "nodePoolDefaults: {nodeConfigDefaults: {nodeKubeletConfig: {insecureKubeletReadonlyPortEnabled: false}}}"
        => "nodePoolAutoConfig: {nodeKubeletConfig: {insecureKubeletReadonlyPortEnabled: false}}";

    /// A feature is on that Google's pages list as not for Autopilot.
    /// Among them are legacy authorization, alpha features, and the Istio and Cloud Run add-ons.
    Warning "autopilot-feature-unsupported" on Cluster by unsupported,
        from ["gke:resources/autopilot-standard-feature-comparison", UNCONFIRMED];
    Autopilot: "legacyAbac: {enabled: true}" => "legacyAbac: {enabled: false}";

    /// HTTP load balancing or horizontal pod autoscaling is off.
    /// Autopilot comes with both on.
    Warning "autopilot-addon-off" on Cluster by addons, from [UNCONFIRMED];
    Autopilot: "addonsConfig: {httpLoadBalancing: {disabled: true}}" => "addonsConfig: {httpLoadBalancing: {disabled: false}}";

    /// An Autopilot cluster declares node pools or a node config.
    /// Autopilot makes its own nodes, and does not honour these settings.
    Warning "autopilot-node-settings" on Cluster | NodePool by node_settings, from ["api"];
    Autopilot: "nodeConfig: {serviceAccount: nodes@demo-project.iam.gserviceaccount.com}"
        => "autoscaling:\n  autoprovisioningNodePoolDefaults: {serviceAccount: nodes@demo-project.iam.gserviceaccount.com}";

    /// An Autopilot cluster's location is a zone.
    /// Autopilot clusters are regional.
    Warning "autopilot-zonal" on Cluster by zonal, from [UNCONFIRMED];
    Yaml: "apiVersion: gkeel/v1\nkind: Cluster\nmetadata: {name: shop, location: us-east1-b}\nspec: {autopilot: {enabled: true}}"
        => "apiVersion: gkeel/v1\nkind: Cluster\nmetadata: {name: shop, location: us-east1}\nspec: {autopilot: {enabled: true}}";

    /// An Autopilot cluster's release channel is `UNSPECIFIED` or `EXTENDED`.
    /// Autopilot clusters follow the Rapid, Regular or Stable channel.
    Warning "autopilot-channel" on Cluster by channel, from [UNCONFIRMED];
    Autopilot: "releaseChannel: {channel: EXTENDED}" => "releaseChannel: {channel: STABLE}";
}

const AUTOPILOT: When = On("autopilot.enabled");

table! { forbidden:
    Excludes(
        &[
            Filled("defaultMaxPodsConstraint.maxPodsPerNode"),
            Filled("autoscaling.resourceLimits"),
            Off("autoscaling.enableNodeAutoprovisioning"),
            Off("shieldedNodes.enabled"),
            Off("networkConfig.enableIntraNodeVisibility"),
            Off("addonsConfig.dnsCacheConfig.enabled"),
            On("networkPolicy.enabled"),
            Is("networkConfig.datapathProvider", &["LEGACY_DATAPATH"]),
            ROUTES,
            Any(&[
                Chosen(&Off("nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled")),
                On("nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled"),
                When::All(&[
                    Filled("nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig"),
                    When::Holds(|cluster| cluster.resource.dialect == Dialect::Yaml),
                ]),
            ]),
        ],
        AUTOPILOT,
    ),
}

table! { unsupported:
    Excludes(
        &[
            On("legacyAbac.enabled"),
            On("enableKubernetesAlpha"),
            On("enableTpu"),
            When::IsNot("autoscaling.autoprovisioningNodePoolDefaults.imageType", &["COS_CONTAINERD"]),
            On("identityServiceConfig.enabled"),
            On("addonsConfig.kalmConfig.enabled"),
            Off("addonsConfig.cloudRunConfig.disabled"),
            Off("addonsConfig.istioConfig.disabled"),
            Off("addonsConfig.networkPolicyConfig.disabled"),
            Off("autoscaling.autoprovisioningNodePoolDefaults.management.autoRepair"),
            Off("autoscaling.autoprovisioningNodePoolDefaults.management.autoUpgrade"),
            Is("loggingService", &["none"]),
            Is("monitoringService", &["none"]),
            Is("networkConfig.dnsConfig.clusterDns", &["KUBE_DNS"]),
            Chosen(&Off("monitoringConfig.managedPrometheusConfig.enabled")),
        ],
        AUTOPILOT,
    ),
}

/// The other half of the conflict is shown only where the user wrote it; modules imply it.
fn against_autopilot<'a, T>(
    subject: &Subject<'a>,
    field: &Field<'a, T>,
    message: String,
) -> Option<Problem<'a>> {
    let autopilot = subject.autopilot()?;
    Some(
        field.problem(message).and_all(Some(&autopilot).filter(|autopilot| autopilot.is_written())),
    )
}

fn turned_off<'a>(cluster: &Subject<'a>, switches: [Option<Field<'a>>; 2]) -> Vec<Problem<'a>> {
    let problem = |switch: Field<'a>| {
        let message = format!("{switch} turns off a feature that Autopilot always has");
        Some(against_autopilot(cluster, &switch, message)?.help("turn it on"))
    };
    switches.into_iter().flatten().filter_map(problem).collect()
}

fn required_features<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let paths =
        ["verticalPodAutoscaling.enabled", "addonsConfig.gcePersistentDiskCsiDriverConfig.enabled"];
    turned_off(cluster, paths.map(|path| cluster.off(path)))
}

fn addons<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let paths = [
        "addonsConfig.httpLoadBalancing.disabled",
        "addonsConfig.horizontalPodAutoscaling.disabled",
    ];
    turned_off(cluster, paths.map(|path| cluster.on(path)))
}

fn node_settings<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    subject.autopilot()?;
    let problem = match subject.cluster {
        Some(_) => against_autopilot(
            subject,
            subject,
            "an Autopilot cluster cannot have a node pool of yours".to_owned(),
        ),
        None => {
            let config = subject.at("nodeConfig")?;
            against_autopilot(subject, &config, format!("Autopilot does not honour {config}"))
        }
    };
    Some(
        problem?.help(
            "remove it; Autopilot takes its nodes' account from the auto-provisioning defaults",
        ),
    )
}

fn zonal<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let location = cluster.location().filter(|location| is_zone(location.value))?;
    let message =
        format!("{location} is the zone {:?}, and Autopilot clusters are regional", location.value);
    let region = gkeel_spec::region_of(location.value);
    Some(against_autopilot(cluster, &location, message)?.help(format!("use the region {region:?}")))
}

fn channel<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    // Fabric refuses these itself.
    let channel = cluster.text("releaseChannel.channel").filter(|channel| {
        matches!(channel.value, "UNSPECIFIED" | "EXTENDED")
            && cluster.resource.dialect != Dialect::Fabric
    })?;
    let message = format!("{channel} is {:?}, which is not for Autopilot", channel.value);
    Some(against_autopilot(cluster, &channel, message)?.help("use `RAPID`, `REGULAR` or `STABLE`"))
}
