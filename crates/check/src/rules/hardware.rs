//! What a machine type or a node image cannot do.

use gkeel_diag::closest;
use gkeel_gke::machine::{self, Machine as KnownMachine, family};
use gkeel_gke::shape::{self, NoShape};
use gkeel_gke::{Shape, defaults, link};

use super::features::{GVISOR, SPOT, TIER_1, WINDOWS};
use crate::field::Field;
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::Subject;
use crate::table::Constraint::{Excludes, Needs};
use crate::table::When::{
    self, All, Any, Filled, Is, IsNot, Machine, OfCluster, Off, On, StartsWith, Unset,
};
use crate::table::{MACHINE_TYPE, Need, table};

rules! {
    "What a machine or an image cannot do";

    /// The machine type is not one that its family has.
    /// It is only a warning because Google adds types. A family that gkeel does not know is not judged.
    Warning "machine-type-unknown" on NodePool | WorkerPool | ControlPlane by unknown_type, from ["gce:machine-resource"];
    NodeConfig: "machineType: e2-standrad-4" => "machineType: e2-standard-4";

    /// The machine family lacks the pool's confidential computing, 1 GB pages or choice of CPU.
    /// GKE refuses the pool. Confidential nodes use AMD's SEV unless another kind is named.
    Error "machine-feature-unsupported" on NodePool by refused_features,
        from ["mod#2418", "mod#2223", "gcloud", "gce:instances/specify-min-cpu-platform"];
    NodeConfig: "machineType: n2-standard-4\nconfidentialNodes: {enabled: true}"
        => "machineType: n2d-standard-4\nconfidentialNodes: {enabled: true}";

    /// Google's pages deny the machine type or the disk a feature of the pool.
    /// Among them are compact placement, Tier 1 networking, gVisor on a shared core, another maker's CPU,
    /// a TPU topology, and Hyperdisk's settings on another disk.
    Warning "machine-feature-doubtful" on NodePool by doubtful_features, from ["gcloud", UNCONFIRMED];
    Pool: "placementPolicy: {type: COMPACT}\nconfig: {machineType: e2-standard-4}"
        => "placementPolicy: {type: COMPACT}\nconfig: {machineType: c2-standard-4}";

    /// A pool has a GPU and no machine type.
    /// Google's default is an E2, which takes no GPU.
    Warning "gpu-default-machine" on NodePool by gpu_without_machine, from ["tf#8387"];
    NodeConfig: "accelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 1}]"
        => "machineType: n1-standard-4\naccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 1}]";

    /// A GPU's count, partition or sharing is not one that its model takes.
    /// A machine has one model, and none has a K80 any more. Attached GPUs come in powers of two, only
    /// A100 and later can be partitioned, and sharing needs a number of clients.
    Warning "gpu-setting-unsupported" on NodePool by gpu_settings, from ["gce:gpus", UNCONFIRMED];
    NodeConfig: "machineType: n1-standard-8\naccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 3}]"
        => "machineType: n1-standard-8\naccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 4}]";

    /// Huge pages take over four fifths of a node's memory.
    /// GKE keeps the rest for the system, and more on small machines.
    Warning "hugepages-too-large" on NodePool by too_many_pages, from ["gke:how-to/node-system-config", UNCONFIRMED];
    NodeConfig: "machineType: e2-standard-2\nlinuxNodeConfig: {hugepages: {hugepageSize2m: 4096}}"
        => "machineType: e2-standard-2\nlinuxNodeConfig: {hugepages: {hugepageSize2m: 1024}}";

    /// The node image lacks a feature of the pool, or is not one that GKE offers.
    /// gVisor needs `COS_CONTAINERD`. Windows has no nested virtualization, GPUs, image streaming,
    /// confidential or Spot nodes, or Linux settings, and runs on neither Arm nor a shared core.
    Warning "image-feature-unsupported" on NodePool by image_features,
        from ["gcloud", "gke:concepts/windows-server-gke", UNCONFIRMED];
    Cluster: "nodePools:\n  - {name: web}\n  - {name: jail, config: {machineType: n2-standard-4, imageType: UBUNTU_CONTAINERD, sandboxConfig: {type: GVISOR}}}"
        => "nodePools:\n  - {name: web}\n  - {name: jail, config: {machineType: n2-standard-4, imageType: COS_CONTAINERD, sandboxConfig: {type: GVISOR}}}";
}

const IMAGE: &str = "config.imageType";
const CPU: &str = "config.minCpuPlatform";
const OWN_KIND: &str = "config.confidentialNodes.confidentialInstanceType";
const CLUSTER_KIND: &str = "confidentialNodes.confidentialInstanceType";
const GIGABYTE_PAGES: &str = "config.linuxNodeConfig.hugepages.hugepageSize1g";
const SMALL_PAGES: &str = "config.linuxNodeConfig.hugepages.hugepageSize2m";
const AMD: &str = "n2d n4d c2d c3d c4d t2d";
/// The Docker images have a rule of their own.
const IMAGES: &[&str] = &[
    "COS_CONTAINERD",
    "UBUNTU_CONTAINERD",
    "WINDOWS_LTSC_CONTAINERD",
    "CUSTOM",
    "CUSTOM_CONTAINERD",
    "COS",
    "UBUNTU",
    "WINDOWS_LTSC",
    "WINDOWS_SAC",
];
/// The kinds of Hyperdisk that cannot boot have a rule of their own.
const DISKS: &[&str] = &[
    "",
    "hyperdisk-balanced",
    "hyperdisk-extreme",
    "hyperdisk-ml",
    "hyperdisk-throughput",
    "pd-balanced",
    "pd-ssd",
    "pd-standard",
];
/// The most of each model that one machine can have attached.
const ATTACHED_GPUS: [(&str, i64); 4] = [
    ("nvidia-tesla-t4", 4),
    ("nvidia-tesla-p4", 4),
    ("nvidia-tesla-p100", 4),
    ("nvidia-tesla-v100", 8),
];

fn is_of(machine: &str, families: &str) -> bool {
    families.split(' ').any(|it| it == family(machine))
}

/// Whether gkeel knows the machine's family, and it is none of these.
fn is_outside(machine: &str, families: &str) -> bool {
    KnownMachine::parse(machine).is_some() && !is_of(machine, families)
}

/// Google chooses a fitting machine for confidential nodes, so only a written one is judged.
const CONFIDENTIAL: When = All(&[
    Any(&[On("config.confidentialNodes.enabled"), OfCluster(&On("confidentialNodes.enabled"))]),
    When::Holds(|pool| !pool.is_zero(MACHINE_TYPE)),
]);

/// The kind of confidential computing that a pool gets. None if that is not known.
fn confidential_kind<'a>(pool: &Subject<'a>) -> Option<&'a str> {
    let kind = match &pool.cluster {
        _ if !pool.is_zero(OWN_KIND) => pool.text(OWN_KIND)?,
        Some(cluster) if cluster.is_zero(CLUSTER_KIND) => return Some("SEV"),
        Some(cluster) => cluster.text(CLUSTER_KIND)?,
        None => return Some("SEV"),
    };
    Some(kind.value)
}

table! { refused_features:
    Needs(
        &[All(&[CONFIDENTIAL, When::Holds(|pool| confidential_kind(pool) == Some("SEV"))])],
        &Need::new("a machine with AMD SEV, such as N2D, C2D or C3D", Machine(|it| is_outside(it, "n2d n4d c2d c3d c4d"))),
    ),
    Needs(
        &[All(&[CONFIDENTIAL, When::Holds(|pool| confidential_kind(pool) == Some("SEV_SNP"))])],
        &Need::new("a machine with AMD SEV-SNP, such as N2D", Machine(|it| is_outside(it, "n2d n4d c3d c4d"))),
    ),
    Needs(
        &[All(&[CONFIDENTIAL, When::Holds(|pool| confidential_kind(pool) == Some("TDX"))])],
        &Need::new("a machine with Intel TDX, such as C3", Machine(|it| is_outside(it, "c3 c4 a3 a4"))),
    ),
    Needs(
        &[Filled(GIGABYTE_PAGES)],
        &Need::new("a machine with 1 GB pages, such as C3", Machine(|it| is_of(it, "e2 n1 n2 n2d t2d t2a"))),
    ),
    Needs(
        &[All(&[IsNot(CPU, &["automatic"]), When::Holds(|pool| !pool.is_zero(MACHINE_TYPE))])],
        &Need::new("a machine whose CPU can be chosen, such as N2", Machine(|it| is_of(it, "e2"))),
    ),
}

table! { doubtful_features:
    Needs(
        &[Is("placementPolicy.type", &["COMPACT"])],
        &Need::new("a machine that can be placed compactly, such as C2", Machine(|it| is_of(it, "e2 n1 t2d t2a m1 m2"))),
    ),
    Needs(
        &[TIER_1],
        &Need::new("a large machine with Tier 1 networking, such as n2-standard-32", Machine(|it| {
            is_of(it, "e2 n1 n4 t2d t2a") || (is_of(it, "n2 n2d c2 c2d c3 c3d") && Shape::of(it).is_ok_and(|shape| shape.cpus < 30))
        })),
    ),
    Needs(
        &[Is(CPU, &["Intel Sandy Bridge", "Intel Ivy Bridge", "Intel Haswell", "Intel Broadwell", "Intel Skylake"])],
        &Need::new("an older machine, such as N1", Machine(|it| is_of(it, "n2 n4 c2 c3 c4"))),
    ),
    Needs(
        &[Is(CPU, &["Intel Cascade Lake", "Intel Ice Lake", "Intel Sapphire Rapids", "Intel Emerald Rapids"])],
        &Need::new("a newer machine, such as N2", Machine(|it| is_of(it, "n1"))),
    ),
    Needs(
        &[Any(&[Filled("config.nodeGroup"), Filled("config.soleTenantConfig.nodeAffinities")])],
        &Need::new("a machine that sole-tenant nodes can hold, such as N2", Machine(|it| is_of(it, "e2 t2d t2a"))),
    ),
    Needs(
        &[IsNot("config.diskType", DISKS), IsNot("config.bootDisk.diskType", DISKS)],
        &Need::new("the name of a boot disk that GKE offers, such as `pd-balanced`", All(&[])),
    ),
    Needs(&[GVISOR], &Need::new("a whole core", Machine(machine::is_shared_core))),
    Needs(&[StartsWith(CPU, "Intel")], &Need::new("an Intel machine", Machine(|it| is_of(it, AMD) || machine::is_arm(it)))),
    Needs(&[StartsWith(CPU, "AMD")], &Need::new("an AMD machine", Machine(|it| is_outside(it, AMD) && !is_of(it, "e2")))),
    Needs(
        &[Is("config.advancedMachineFeatures.performanceMonitoringUnit", &["ARCHITECTURAL", "STANDARD", "ENHANCED"])],
        &Need::new("a machine with performance counters, such as C4", Machine(|it| is_of(it, "e2 n1 n2 n2d c2 c2d t2d t2a"))),
    ),
    Needs(&[SPOT], &Need::new("a machine that is offered as Spot", Machine(|it| is_of(it, "m2 h3")))),
    Needs(
        &[Off("config.gvnic.enabled")],
        &Need::new("a machine that can do without gVNIC", Machine(|it| is_of(it, "c3 c3d c4 c4d c4a n4 n4d t2a h3 m3"))),
    ),
    Needs(
        &[Filled("placementPolicy.tpuTopology")],
        &Need::new("a machine with TPUs", Machine(|it| KnownMachine::parse(it).is_some())),
    ),
    Needs(
        &[
            Filled("config.bootDisk.provisionedIops"),
            Filled("config.bootDisk.provisionedThroughput"),
            Filled("config.storagePools"),
            On("config.enableConfidentialStorage"),
        ],
        &Need::new(
            "a `hyperdisk-balanced` boot disk",
            Any(&[StartsWith("config.bootDisk.diskType", "pd-"), All(&[StartsWith("config.diskType", "pd-"), Unset("config.bootDisk.diskType")])]),
        ),
    ),
    Excludes(&[On("config.advancedMachineFeatures.enableNestedVirtualization")], CONFIDENTIAL),
}

table! { image_features:
    Needs(&[IsNot(IMAGE, IMAGES)], &Need::new("the name of an image that GKE offers, such as `COS_CONTAINERD`", All(&[]))),
    Needs(&[GVISOR], &Need::new("the image `COS_CONTAINERD`", IsNot(IMAGE, &["COS_CONTAINERD", "COS"]))),
    Needs(&[Filled("config.secondaryBootDisks")], &Need::new("the image `COS_CONTAINERD`", StartsWith(IMAGE, "UBUNTU"))),
    Needs(&[WINDOWS], &Need::new("an x86 machine with whole cores", Machine(|it| machine::is_arm(it) || machine::is_shared_core(it)))),
    Excludes(
        &[
            On("config.advancedMachineFeatures.enableNestedVirtualization"),
            On("config.gcfsConfig.enabled"),
            On("config.linuxNodeConfig.swapConfig.enabled"),
            CONFIDENTIAL,
            SPOT,
            Filled("config.accelerators"),
            Filled("config.ephemeralStorageConfig.localSsdCount"),
            Filled("config.ephemeralStorageLocalSsdConfig.localSsdCount"),
            Filled("config.linuxNodeConfig.hugepages"),
            Filled("config.linuxNodeConfig.sysctls"),
            Filled("config.localNvmeSsdBlockConfig.localSsdCount"),
            Filled("config.secondaryBootDisks"),
        ],
        WINDOWS,
    ),
    Needs(
        &[Filled("config.windowsNodeConfig.osVersion")],
        &Need::new("a Windows image", Any(&[StartsWith(IMAGE, "COS"), StartsWith(IMAGE, "UBUNTU")])),
    ),
}

fn unknown_type<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let written = subject.nodes()?.text("machineType")?;
    let name = link::name(written.value);
    if Shape::of(name).err()? != NoShape::NotInFamily {
        return None;
    }
    let types: Vec<_> = shape::types_in(family(name)).collect();
    let help = match closest(name, types.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`gcloud compute machine-types list` names the types".to_owned(),
    };
    let family = family(name).to_uppercase();
    Some(
        written
            .problem(format!("{written} is {name:?}, which the {family} family does not have"))
            .help(help),
    )
}

fn gpu_without_machine<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let list = pool.at("config.accelerators").filter(|_| pool.is_zero(MACHINE_TYPE))?;
    let mut gpus = pool.items("config.accelerators").into_iter();
    let gpu =
        gpus.find(|gpu| gpu.positive("acceleratorCount").is_some())?.text("acceleratorType")?;
    let default = defaults::MACHINE_TYPE;
    let families = KnownMachine::parse(default)?.lacks_gpu(gpu.value)?.to_uppercase();
    let message = format!(
        "{:?} in {list} is not available on the default machine type, {default}",
        gpu.value
    );
    Some(gpu.problem(message).help(format!("choose a machine of the {families} family")))
}

fn gpu_settings<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let gpus = pool.items("config.accelerators");
    let first = gpus.first().and_then(|gpu| gpu.text("acceleratorType"));
    let problem = |gpu: &Field<'a>| {
        let model = gpu.text("acceleratorType")?;
        if model.value == "nvidia-tesla-k80" {
            let problem = model.problem(format!("{model} is the K80, which Google has retired"));
            return Some(problem.help("use \"nvidia-tesla-t4\" or a later model"));
        }
        if let Some(first) = first.as_ref().filter(|first| first.value != model.value) {
            let message =
                format!("one machine cannot have {:?} and {:?}", first.value, model.value);
            return Some(model.problem(message).and(first).help("make a pool for each model"));
        }
        let most =
            ATTACHED_GPUS.into_iter().find(|(name, _)| *name == model.value).map(|(_, most)| most);
        if let Some((count, most)) = gpu.positive("acceleratorCount").zip(most)
            && (count.value > most || !count.value.unsigned_abs().is_power_of_two())
        {
            let message =
                format!("{count} is {}, which no machine has of {:?}", count.value, model.value);
            return Some(count.problem(message).help(format!("use a power of two, up to {most}")));
        }
        if let Some(size) =
            gpu.text("gpuPartitionSize").filter(|_| most.is_some() || model.value == "nvidia-l4")
        {
            let problem =
                size.problem(format!("{size} is set, and {:?} cannot be partitioned", model.value));
            return Some(
                problem.and(&model).help("use an A100 or later, or share the GPU by time"),
            );
        }
        let clients = "gpuSharingConfig.maxSharedClientsPerGpu";
        let is_sound =
            !gpu.is_zero(clients) && gpu.int(clients).is_none_or(|it| (2..=48).contains(&it.value));
        let strategy = gpu.text("gpuSharingConfig.gpuSharingStrategy").filter(|_| !is_sound)?;
        let problem =
            strategy.problem(format!("{strategy} needs from 2 to 48 clients for each GPU"));
        Some(problem.and_all(&gpu.at(clients)).help("set the most clients that may share one"))
    };
    gpus.iter().filter_map(problem).collect()
}

fn too_many_pages<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let in_mib = |(path, size): (&'a str, i64)| {
        pool.positive(path).map(|pages| pages.with(pages.value.saturating_mul(size)))
    };
    let pages: Vec<_> =
        [(SMALL_PAGES, 2), (GIGABYTE_PAGES, 1024)].into_iter().filter_map(in_mib).collect();
    let (first, machine) = (pages.first()?, pool.text(MACHINE_TYPE)?);
    let memory = i64::from(Shape::of(machine.value).ok()?.memory_mib);
    let total = pages.iter().fold(0, |sum: i64, it| sum.saturating_add(it.value));
    (total > memory * 4 / 5).then(|| {
        let message =
            format!("{first} takes {total} MiB, and {machine} {:?} has {memory}", machine.value);
        first.problem(message).and(&machine).help("ask for fewer pages, or a larger machine")
    })
}
