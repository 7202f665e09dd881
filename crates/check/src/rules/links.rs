//! Values that name something in the wrong place, or in the wrong form.

use gkeel_gke::link::segment_after;
use gkeel_spec::{Dialect, region_of};

use crate::field::{Field, Text};
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::Subject;
use crate::subnet;

rules! {
    "References";

    /// A cluster's subnet is in another region, by its path or by its declaration.
    /// A subnet is regional, so GKE refuses it. Another project is sound: that is a Shared VPC.
    Error "subnet-other-region" on Cluster | NodePool by foreign_subnets, from ["https://docs.cloud.google.com/vpc/docs/subnets"];
    Cluster: "subnetwork: projects/demo-project/regions/us-central1/subnetworks/nodes"
        => "subnetwork: projects/demo-project/regions/europe-west4/subnetworks/nodes";

    /// A key is in another region, or the workload pool or the subnet is another project's.
    /// A key must be in the cluster's region, though a disk's may be global or multi-regional. The pool is
    /// that of the cluster's own project, and a subnet is in the project of its network.
    Warning "reference-wrong-place" on Cluster | NodePool by misplaced,
        from ["gke:how-to/encrypting-secrets", "gcloud", UNCONFIRMED];
    Cluster: "workloadIdentityConfig: {workloadPool: other-project.svc.id.goog}"
        => "workloadIdentityConfig: {workloadPool: demo-project.svc.id.goog}";

    /// A key, a workload pool, a node account or a security group is not named in the form that GKE takes.
    /// A key is a whole path, an account an email address, and the group is called `gke-security-groups`.
    Warning "reference-malformed" on Cluster | NodePool by malformed, from ["api", UNCONFIRMED];
    NodeConfig: "bootDiskKmsKey: disks"
        => "bootDiskKmsKey: projects/demo-project/locations/europe-west4/keyRings/gke/cryptoKeys/disks";
}

const SECRETS_KEY: &str = "databaseEncryption.keyName";
const CLUSTER_KEYS: [&str; 3] = [
    SECRETS_KEY,
    "userManagedKeysConfig.controlPlaneDiskEncryptionKey",
    "userManagedKeysConfig.gkeopsEtcdBackupEncryptionKey",
];
const WORKLOAD_POOL: &str = "workloadIdentityConfig.workloadPool";
const POOL_SUFFIX: &str = ".svc.id.goog";
const KEY_FORM: &str = "projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY";

fn subnets<'a>(subject: &Subject<'a>) -> Vec<Text<'a>> {
    let single = [
        "subnetwork",
        "networkConfig.subnetwork",
        "controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork",
        "privateClusterConfig.privateEndpointSubnetwork",
    ];
    let lists = [
        "ipAllocationPolicy.additionalIpRangesConfigs",
        "networkConfig.additionalNodeNetworkConfigs",
        "networkConfig.additionalPodNetworkConfigs",
    ];
    let listed = lists.into_iter().flat_map(|path| subject.items(path));
    let listed = listed.filter_map(|entry| entry.text("subnetwork"));
    single.into_iter().filter_map(|path| subject.text(path)).chain(listed).collect()
}

/// A problem if the place that follows `word` in the path is a region, and not the cluster's.
fn in_other_region<'a>(subject: &Subject<'a>, path: &Text<'a>, word: &str) -> Option<Problem<'a>> {
    let location = subject.location()?;
    let own = region_of(location.value);
    let named = segment_after(path.value, word).filter(|named| *named != own)?;
    let problem = path.problem(format!("{path} is in {named}, and the cluster is in {own}"));
    Some(problem.against(&location).help(format!("use one in {own}")))
}

fn foreign_subnets<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let declared_elsewhere = |name: &Text<'a>| {
        let (namesakes, location) = (subnet::namesakes(subject, name), subject.location()?);
        let own = region_of(location.value);
        let declared = namesakes.first().filter(|_| {
            namesakes.iter().all(|it| it.location.as_str().is_some_and(|it| it != own))
        })?;
        // In Terraform the same name may be that of another subnet, unless it was taken from this one.
        let origin = &name.node.origin;
        let is_meant = match subject.resource.dialect {
            Dialect::Yaml => !name.value.contains('/'),
            _ => origin.indirect || origin.span == declared.name.origin.span,
        };
        let region = Field::root(declared)
            .child("region", &declared.location)
            .as_text()
            .filter(|_| is_meant)?;
        let message =
            format!("{name} names a subnet in {}, and the cluster is in {own}", region.value);
        Some(name.problem(message).against(&region).help(format!("use one in {own}")))
    };
    let problem = |name: &Text<'a>| {
        in_other_region(subject, name, "regions").or_else(|| declared_elsewhere(name))
    };
    subnets(subject).iter().filter_map(problem).collect()
}

fn disk_key<'a>(subject: &Subject<'a>) -> Option<Text<'a>> {
    subject.nodes()?.text("bootDiskKmsKey")
}

fn misplaced<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let is_regional =
        |key: &Text<'_>| segment_after(key.value, "locations").is_some_and(|it| it.contains('-'));
    let keys = CLUSTER_KEYS.into_iter().filter_map(|path| subject.text(path));
    let keys = keys.chain(disk_key(subject).filter(is_regional));
    let keys = keys.filter_map(|key| in_other_region(subject, &key, "locations"));
    keys.chain(foreign_pool(subject)).chain(split_network(subject)).collect()
}

fn foreign_pool<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let pool = cluster.text(WORKLOAD_POOL)?;
    // A project may be given by its number, and a domain's projects are spelt otherwise in a pool.
    let is_plain = |id: &str| id.starts_with(|c: char| c.is_ascii_lowercase()) && !id.contains(':');
    let project = cluster.project().filter(|project| is_plain(project.value))?;
    pool.value.strip_suffix(POOL_SUFFIX).filter(|own| *own != project.value)?;
    let message = format!("{pool} is {:?}, and the cluster is in {}", pool.value, project.value);
    Some(pool.problem(message).help(format!("write \"{}{POOL_SUFFIX}\"", project.value)))
}

fn split_network<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let (network, subnet) = (cluster.text("network")?, cluster.text("subnetwork")?);
    let (host, own) =
        (segment_after(network.value, "projects")?, segment_after(subnet.value, "projects")?);
    (host != own).then(|| {
        let message = format!("{network} is in the project {host}, and {subnet} in {own}");
        subnet.problem(message).and(&network).help("for a Shared VPC, give the whole path of both")
    })
}

fn malformed<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    type IsSound = fn(&str) -> bool;
    let is_key: IsSound = |text| {
        let parts = ["projects", "locations", "keyRings", "cryptoKeys"];
        parts.iter().all(|word| segment_after(text, word).is_some())
    };
    let account = subject.nodes().and_then(|nodes| nodes.text("serviceAccount"));
    let forms: [(_, IsSound, _); 5] = [
        (subject.text(SECRETS_KEY), is_key, KEY_FORM),
        (disk_key(subject), is_key, KEY_FORM),
        (subject.text(WORKLOAD_POOL), |it| it.ends_with(".id.goog"), "PROJECT.svc.id.goog"),
        (
            account,
            |it| it == "default" || (it.contains('@') && !it.contains('/')),
            "NAME@PROJECT.iam.gserviceaccount.com",
        ),
        (
            subject.text("authenticatorGroupsConfig.securityGroup"),
            |it| it.starts_with("gke-security-groups@"),
            "gke-security-groups@DOMAIN",
        ),
    ];
    let problem = |(text, is_sound, form): (Option<Text<'a>>, IsSound, &str)| {
        let text = text.filter(|text| !is_sound(text.value))?;
        let problem =
            text.problem(format!("{text} is {:?}, which is not in GKE's form", text.value));
        Some(problem.help(format!("write it as `{form}`")))
    };
    forms.into_iter().filter_map(problem).collect()
}
