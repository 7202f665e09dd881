//! What a machine type can be given: disks, local SSD, GPUs and CPU features.

use super::versions;
use gkeel_gke::machine::{Machine, default_disk};
use gkeel_gke::{Shape, Version, link};

use crate::field::{Field, Int, Text};
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::Subject;

rules! {
    "Machines, disks, local SSD and GPUs";

    /// The machine family does not take this type of boot disk.
    /// The newer families take only Hyperdisk, and some older ones none. The modules default to
    /// `pd-standard`, so changing just the machine type can cause this. G2 with `pd-standard` passes:
    /// Google's pages rule it out, but the GKE module's own live test runs such a pool.
    Error "disk-type-machine-family" on NodePool | WorkerPool | ControlPlane by disk_for_family,
        from ["gce:general-purpose-machines", "gce:disks/hyperdisks", "github:google/osv.dev/pull/5531"];
    NodeConfig: "machineType: n4-standard-8\ndiskType: pd-balanced"
        => "machineType: n4-standard-8\ndiskType: hyperdisk-balanced";

    /// The boot disk is of a type that cannot boot.
    /// Hyperdisk Extreme, ML and Throughput are for data disks only.
    Error "boot-disk-type-invalid" on Cluster | NodePool | WorkerPool | ControlPlane by data_disk,
        from ["gce:disks/hyperdisks"];
    NodeConfig: "diskType: hyperdisk-extreme" => "diskType: hyperdisk-balanced";

    /// A node's boot disk is under 12 GB, or under 15 GB from GKE 1.36.2-gke.2933000.
    /// GKE refuses the pool. The higher limit is applied only where the file pins such a version.
    Error "disk-too-small" on Cluster | NodePool by small_disk, from ["api"];
    NodeConfig: "diskSizeGb: 10" => "diskSizeGb: 30";

    /// Local SSD is asked for on a machine type that has none.
    /// The nodes cannot be made. In C3 and C4, only the `-lssd` types have it.
    Error "local-ssd-unsupported-machine" on NodePool by ssd_for_family, from ["gce:disks/local-ssd", "tf#16020"];
    NodeConfig: "machineType: e2-standard-4\nlocalSsdCount: 1" => "machineType: n2-standard-4\nlocalSsdCount: 1";

    /// The number of local SSDs is not one that the machine type takes.
    /// The nodes cannot be made. Larger machines need more, and all kinds count together.
    Error "local-ssd-count-invalid" on NodePool by ssd_count, from ["gce:disks/local-ssd"];
    NodeConfig: "machineType: n2-standard-16\nlocalSsdCount: 1" => "machineType: n2-standard-16\nlocalSsdCount: 2";

    /// A pool has both plain local SSD and local SSD for ephemeral storage.
    /// GKE refuses the pair.
    Error "local-ssd-kinds-conflict" on NodePool by ssd_conflict, from ["mod#902"];
    NodeConfig: "localSsdCount: 1\nephemeralStorageLocalSsdConfig: {localSsdCount: 1}"
        => "ephemeralStorageLocalSsdConfig: {localSsdCount: 2}";

    /// A pool has raw NVMe local SSD and another kind.
    /// gcloud allows one kind in a pool.
    Warning "local-ssd-kinds-mixed" on NodePool by ssd_mixture, from [UNCONFIRMED];
    NodeConfig: "localSsdCount: 1\nlocalNvmeSsdBlockConfig: {localSsdCount: 1}"
        => "localNvmeSsdBlockConfig: {localSsdCount: 2}";

    /// The GPU belongs to another machine family.
    /// The nodes cannot be made. T4, P4, P100 and V100 attach to N1; L4 comes with G2, A100 with
    /// A2, and later models with A3 and A4.
    Error "gpu-machine-family" on NodePool | WorkerPool by gpu_for_family,
        from ["gce:gpus", "tf#8387", "github:kubernetes/test-infra/issues/35205"];
    NodeConfig: "machineType: n2-standard-8\naccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 1}]"
        => "machineType: n1-standard-8\naccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 1}]";

    /// The number of GPUs differs from the one that the machine comes with.
    /// Each type of the A and G series has a fixed number.
    Warning "gpu-count-mismatch" on NodePool | WorkerPool by gpu_count, from [UNCONFIRMED];
    NodeConfig: "machineType: a2-highgpu-2g\naccelerators: [{acceleratorType: nvidia-tesla-a100, acceleratorCount: 1}]"
        => "machineType: a2-highgpu-2g\naccelerators: [{acceleratorType: nvidia-tesla-a100, acceleratorCount: 2}]";

    /// Nested virtualization is on for a machine family that lacks it.
    /// Compute Engine makes the VM without it, so the fault shows only when a workload needs KVM.
    Warning "nested-virt-machine-family" on NodePool by nested_virtualization,
        from ["gce:instances/nested-virtualization/overview", "github:pulumi/pulumi-gcp/issues/715"];
    NodeConfig: "machineType: e2-standard-8\nadvancedMachineFeatures: {enableNestedVirtualization: true}"
        => "machineType: n2-standard-8\nadvancedMachineFeatures: {enableNestedVirtualization: true}";

    /// Threads per core is set on a machine with less than a whole core.
    /// GKE does not support it on shared-core types or on `n1-standard-1`.
    Error "threads-per-core-machine" on NodePool by threads_without_a_core, from ["gke:how-to/configure-smt"];
    NodeConfig: "machineType: e2-small\nadvancedMachineFeatures: {threadsPerCore: 1}"
        => "machineType: e2-standard-4\nadvancedMachineFeatures: {threadsPerCore: 1}";

    /// Threads per core is above 2, or is set on T2D, T2A, C4A or H3.
    /// No core has more than two threads, and those families always run one.
    Warning "threads-per-core-fixed" on NodePool by fixed_threads,
        from ["gce:instances/set-threads-per-core", UNCONFIRMED];
    NodeConfig: "machineType: t2d-standard-4\nadvancedMachineFeatures: {threadsPerCore: 2}" => "machineType: t2d-standard-4";

    /// A pool's machine type is `f1-micro`.
    /// It has too little memory for a node's own processes, and GKE refuses it.
    Error "machine-too-small" on NodePool by tiny_machine, from ["github:nkoson/gke-tutorial/issues/7"];
    NodeConfig: "machineType: f1-micro" => "machineType: e2-small";
}

const PLAIN_SSD: &str = "config.localSsdCount";
const RAW_SSD: &str = "config.localNvmeSsdBlockConfig.localSsdCount";
const CACHE_SSD: &str = "config.ephemeralStorageLocalSsdConfig.dataCacheCount";
/// Two spellings of one thing.
const EPHEMERAL_SSD: [&str; 2] = [
    "config.ephemeralStorageLocalSsdConfig.localSsdCount",
    "config.ephemeralStorageConfig.localSsdCount",
];
const THREADS: &str = "config.advancedMachineFeatures.threadsPerCore";

/// Compute Engine takes a link where GKE takes a name.
fn short<'a>(link: &Text<'a>) -> Text<'a> {
    link.with(link::name(link.value))
}

fn machine<'a>(subject: &Subject<'a>) -> Option<Field<'a, Machine<'a>>> {
    let name = short(&subject.nodes()?.text("machineType")?);
    Some(name.with(Machine::parse(name.value)?))
}

fn boot_disk<'a>(subject: &Subject<'a>) -> Option<Text<'a>> {
    Some(short(&subject.nodes()?.first(&["bootDisk.diskType", "diskType"])?.as_text()?))
}

/// The model and the count of each kind of GPU.
fn gpus<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (Text<'a>, Int<'a>)> {
    let entries = subject.nodes().into_iter().flat_map(|nodes| nodes.items("accelerators"));
    entries.filter_map(|gpu| {
        Some((short(&gpu.text("acceleratorType")?), gpu.positive("acceleratorCount")?))
    })
}

fn disk_for_family<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let machine = machine(subject)?;
    let disk = boot_disk(subject).filter(|disk| machine.value.refuses_disk(disk.value))?;
    let message =
        format!("{machine} {:?} cannot boot from {disk} {:?}", machine.value.name, disk.value);
    Some(
        disk.problem(message)
            .and(&machine)
            .help(format!("set {disk} to {:?}", default_disk(machine.value.name))),
    )
}

fn data_disk<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let for_data = ["hyperdisk-extreme", "hyperdisk-ml", "hyperdisk-throughput"];
    let disk = boot_disk(subject).filter(|disk| for_data.contains(&disk.value))?;
    let problem = disk.problem(format!("{disk} is {:?}, which cannot be a boot disk", disk.value));
    Some(problem.help("use \"hyperdisk-balanced\", or a `pd-` type on an older machine family"))
}

fn small_disk<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let nodes = subject.nodes()?;
    let size = nodes.positive("bootDisk.sizeGb").or_else(|| nodes.positive("diskSizeGb"))?;
    let since = Version::parse("1.36.2-gke.2933000")?;
    let pinned = versions::pinned(subject).is_some_and(|version| version.value.satisfies(&since));
    let least = if pinned { 15 } else { 12 };
    let message = || format!("{size} is {}, and a node needs at least {least} GB", size.value);
    (size.value < least).then(|| size.problem(message()).help("use 15 or more; the default is 100"))
}

fn ephemeral_ssds<'a>(pool: &Subject<'a>) -> Option<Int<'a>> {
    EPHEMERAL_SSD.into_iter().find_map(|path| pool.positive(path))
}

/// Every count of local SSDs that is above 0.
fn ssds<'a>(pool: &Subject<'a>) -> Vec<Int<'a>> {
    let others = [PLAIN_SSD, RAW_SSD, CACHE_SSD].into_iter().filter_map(|path| pool.positive(path));
    others.chain(ephemeral_ssds(pool)).collect()
}

fn names(counts: &[Int<'_>]) -> String {
    counts.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ")
}

fn ssd_for_family<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let machine = machine(pool).filter(|machine| machine.value.ssd_counts() == Some(&[]))?;
    let counts = Some(ssds(pool)).filter(|counts| !counts.is_empty())?;
    let message = format!(
        "{machine} {:?} cannot have the local SSD of {}",
        machine.value.name,
        names(&counts)
    );
    Some(
        machine
            .problem(message)
            .and_all(&counts)
            .help("use an N1, N2, N2D, C2 or C2D machine, or a type that ends in `-lssd`"),
    )
}

fn ssd_count<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let machine = machine(pool)?;
    let allowed = machine.value.ssd_counts().filter(|allowed| !allowed.is_empty())?;
    let mut paths = [PLAIN_SSD, RAW_SSD, CACHE_SSD].into_iter().chain(EPHEMERAL_SSD);
    let all_known = paths.all(|path| pool.lacks(path) || pool.int(path).is_some());
    let counts = ssds(pool);
    let total = counts.iter().fold(0, |total: i64, count| total.saturating_add(count.value));
    let kinds_at_fault = ssd_conflict(pool).or_else(|| ssd_mixture(pool)).is_some();
    if total == 0 || allowed.contains(&total) || !all_known || kinds_at_fault {
        return None;
    }
    let message = format!(
        "{machine} {:?} cannot have {total} local SSD, as asked by {}",
        machine.value.name,
        names(&counts)
    );
    let choices: Vec<_> = allowed.iter().map(i64::to_string).collect();
    Some(machine.problem(message).and_all(&counts).help(format!("it takes {}", choices.join(", "))))
}

fn two_kinds<'a>(one: &Int<'a>, other: &Int<'a>) -> Problem<'a> {
    let message = format!("{one} and {other} ask for two kinds of local SSD in one pool");
    one.problem(message).and(other).help("keep one kind, or make a pool for each")
}

fn ssd_conflict<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    Some(two_kinds(&pool.positive(PLAIN_SSD)?, &ephemeral_ssds(pool)?))
}

fn ssd_mixture<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let other = pool.positive(PLAIN_SSD).or_else(|| ephemeral_ssds(pool))?;
    Some(two_kinds(&pool.positive(RAW_SSD)?, &other))
}

fn gpu_for_family<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |(gpu, _): (Text<'a>, _)| {
        let machine = machine(subject)?;
        let families = machine.value.lacks_gpu(gpu.value)?;
        let message =
            format!("{gpu} {:?} is not available on {machine} {:?}", gpu.value, machine.value.name);
        Some(
            gpu.problem(message).and(&machine).help(format!(
                "this GPU needs a machine of the {} family",
                families.to_uppercase()
            )),
        )
    };
    gpus(subject).filter_map(problem).collect()
}

fn gpu_count<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let machine = machine(subject)?;
    let of_shape = || Some(Shape::of(machine.value.name).ok()?.gpus?.count);
    let bundled = machine.value.bundled_gpus().map(f64::from).or_else(of_shape)?;
    // Another model has a rule of its own, and a share of a GPU is asked for as one.
    let (_, count) = gpus(subject).find(|(model, count)| {
        machine.value.lacks_gpu(model.value).is_none() && count.value != bundled.ceil() as i64
    })?;
    let message = format!(
        "{count} is {}, and {machine} {:?} comes with {bundled}",
        count.value, machine.value.name
    );
    Some(count.problem(message).and(&machine).help(format!("set {count} to {bundled}")))
}

fn nested_virtualization<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let nested = pool.on("config.advancedMachineFeatures.enableNestedVirtualization")?;
    let machine = machine(pool).filter(|machine| machine.value.lacks_nested_virtualization())?;
    let message = format!("{nested} has no effect on {machine} {:?}", machine.value.name);
    Some(nested.problem(message).and(&machine).help("use an N1, N2, N4, N4D, C2, C3 or C4 machine"))
}

fn threads_on<'a>(
    pool: &Subject<'a>,
    refuses: fn(Machine<'a>) -> bool,
    why: &str,
) -> Option<Problem<'a>> {
    let threads = pool.positive(THREADS)?;
    let machine = machine(pool).filter(|machine| refuses(machine.value))?;
    let message =
        format!("{threads} cannot be set on {machine} {:?}, which {why}", machine.value.name);
    Some(
        threads
            .problem(message)
            .and(&machine)
            .help(format!("remove {threads}, or use a type such as \"n2-standard-4\"")),
    )
}

fn threads_without_a_core<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    threads_on(pool, Machine::has_no_whole_core, "has less than a whole core")
}

fn fixed_threads<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let threads = pool.positive(THREADS).filter(|_| threads_without_a_core(pool).is_none())?;
    threads_on(pool, Machine::is_single_threaded, "always runs one").or_else(|| {
        let message = format!("{threads} is {}, and a core has at most 2", threads.value);
        (threads.value > 2).then(|| threads.problem(message).help("use 1 or 2"))
    })
}

fn tiny_machine<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let machine = machine(pool).filter(|machine| machine.value.name == "f1-micro")?;
    let problem =
        machine.problem(format!("{machine} is \"f1-micro\", which is too small for a GKE node"));
    Some(problem.help("use \"e2-small\" or larger"))
}
