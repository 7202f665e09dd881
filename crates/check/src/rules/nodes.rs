//! What runs on a node: its image, its kubelet, its kernel and its taints.

use std::ops::RangeInclusive;

use gkeel_diag::{closest, surely_meant};
use gkeel_gke::duration::seconds;

use crate::field::{Field, Text};
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::Subject;

rules! {
    "Node settings";

    /// A taint's effect is not `NO_SCHEDULE`, `PREFER_NO_SCHEDULE` or `NO_EXECUTE`.
    /// GKE does not take Kubernetes' spelling of them.
    Error "taint-effect-invalid" on NodePool by taint_effects, from ["mod#152"];
    NodeConfig: "taints: [{key: team, value: web, effect: NoSchedule}]"
        => "taints: [{key: team, value: web, effect: NO_SCHEDULE}]";

    /// A pool is both Spot and preemptible.
    /// They are two provisioning models, of which Spot is the newer, and a VM has only one.
    Warning "spot-and-preemptible" on NodePool by both_discounts, from [UNCONFIRMED];
    NodeConfig: "spot: true\npreemptible: true" => "spot: true";

    /// A kubelet setting is outside the range that GKE allows.
    /// Process limit 1,024 to 4,194,303; 2 to 10 log files of 10Mi to 500Mi; image collection
    /// thresholds 10 to 85, low under high; minimum image age up to 2m; CFS period 1ms to 1s.
    Error "kubelet-value-out-of-range" on Cluster | NodePool by kubelet_ranges, from ["api"];
    NodeConfig: "kubeletConfig: {podPidsLimit: 512}" => "kubeletConfig: {podPidsLimit: 4096}";

    /// A kernel parameter is not among those that GKE lets a pool set.
    /// GKE refuses the others. It is only a warning because the list grows.
    Warning "sysctl-unsupported" on Cluster | NodePool by sysctls, from ["api"];
    NodeConfig: "linuxNodeConfig: {sysctls: {net.core.somaxcon: 4096}}"
        => "linuxNodeConfig: {sysctls: {net.core.somaxconn: 4096}}";

    /// Image streaming is on for an image that runs Docker.
    /// It needs containerd: `COS_CONTAINERD`, or from GKE 1.35 `UBUNTU_CONTAINERD`.
    Error "image-streaming-needs-containerd" on Cluster | NodePool by streaming_on_docker,
        from ["gke:how-to/image-streaming"];
    NodeConfig: "gcfsConfig: {enabled: true}\nimageType: COS" => "gcfsConfig: {enabled: true}\nimageType: COS_CONTAINERD";

    /// The node image is `COS`, `UBUNTU`, `WINDOWS_LTSC` or `WINDOWS_SAC`, which run Docker.
    /// GKE has not offered them since 1.24.
    Error "docker-image-removed" on Cluster | NodePool by docker, from ["mod#1247"];
    NodeConfig: "imageType: UBUNTU" => "imageType: UBUNTU_CONTAINERD";
}

const WINDOWS: &str = "WINDOWS_LTSC_CONTAINERD";
const EFFECTS: [&str; 3] = ["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"];
const KUBELET_NUMBERS: [(&str, RangeInclusive<i64>); 4] = [
    ("podPidsLimit", 1024..=4_194_303),
    ("containerLogMaxFiles", 2..=10),
    ("imageGcLowThresholdPercent", 10..=85),
    ("imageGcHighThresholdPercent", 10..=85),
];
/// Reads a quantity as a number of its smallest unit.
type Unit = fn(&str) -> Option<f64>;
const KUBELET_QUANTITIES: [(&str, Unit, [&str; 2]); 3] = [
    ("containerLogMaxSize", kibibytes, ["10Mi", "500Mi"]),
    ("imageMinimumGcAge", seconds, ["0s", "2m"]),
    ("cpuCfsQuotaPeriod", seconds, ["1ms", "1s"]),
];
const SYSCTLS: &str = "fs.aio-max-nr fs.file-max fs.inotify.max_user_instances \
    fs.inotify.max_user_watches fs.nr_open kernel.core_pattern kernel.dmesg_restrict \
    kernel.keys.maxbytes kernel.keys.maxkeys kernel.kptr_restrict kernel.perf_event_paranoid \
    kernel.sched_rt_runtime_us kernel.shmall kernel.shmmax kernel.shmmni kernel.softlockup_panic \
    kernel.sysrq kernel.yama.ptrace_scope net.core.busy_poll net.core.busy_read \
    net.core.netdev_max_backlog net.core.optmem_max net.core.rmem_default net.core.rmem_max \
    net.core.somaxconn net.core.wmem_default net.core.wmem_max net.ipv4.neigh.default.gc_thresh1 \
    net.ipv4.neigh.default.gc_thresh2 net.ipv4.neigh.default.gc_thresh3 \
    net.ipv4.tcp_congestion_control net.ipv4.tcp_ecn net.ipv4.tcp_max_orphans \
    net.ipv4.tcp_max_tw_buckets net.ipv4.tcp_mtu_probing net.ipv4.tcp_rmem net.ipv4.tcp_syn_retries \
    net.ipv4.tcp_tw_reuse net.ipv4.tcp_wmem net.netfilter.nf_conntrack_acct \
    net.netfilter.nf_conntrack_buckets net.netfilter.nf_conntrack_max \
    net.netfilter.nf_conntrack_tcp_timeout_close_wait \
    net.netfilter.nf_conntrack_tcp_timeout_established \
    net.netfilter.nf_conntrack_tcp_timeout_time_wait vm.dirty_background_bytes \
    vm.dirty_background_ratio vm.dirty_bytes vm.dirty_expire_centisecs vm.dirty_ratio \
    vm.dirty_writeback_centisecs vm.max_map_count vm.min_free_kbytes vm.overcommit_memory \
    vm.overcommit_ratio vm.swappiness vm.vfs_cache_pressure vm.watermark_scale_factor";

fn taint_effects<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let choices = || format!("use one of `{}`", EFFECTS.join("`, `"));
    let problem = |taint: &Field<'a>| {
        if taint.is_zero("effect") {
            return Some(
                taint.problem(format!("a taint in {taint} has no `effect`")).help(choices()),
            );
        }
        let effect = taint.text("effect").filter(|effect| !EFFECTS.contains(&effect.value))?;
        let meant = surely_meant(effect.value, EFFECTS);
        let problem =
            effect.problem(format!("{effect} is {:?}, which GKE does not know", effect.value));
        Some(
            problem
                .help(meant.map_or_else(choices, |meant| format!("write `{meant}`")))
                .fix(&effect, meant),
        )
    };
    pool.items("config.taints").iter().filter_map(problem).collect()
}

fn both_discounts<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let (spot, old) = (pool.on("config.spot")?, pool.on("config.preemptible")?);
    Some(
        spot.problem(format!("{spot} and {old} are both on"))
            .and(&old)
            .help(format!("remove {old}")),
    )
}

fn kubelet_ranges<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let places = [
        "config.kubeletConfig",
        "nodePoolAutoConfig.nodeKubeletConfig",
        "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig",
    ];
    let mut found = Vec::new();
    for kubelet in places.into_iter().filter_map(|path| subject.at(path)) {
        for (name, range) in KUBELET_NUMBERS {
            let number = kubelet.int(name).filter(|n| n.value != 0 && !range.contains(&n.value));
            found.extend(number.map(|n| out_of_range(&n, [range.start(), range.end()])));
        }
        for (name, unit, bounds) in KUBELET_QUANTITIES {
            let [least, most] = bounds.map(unit);
            let outside =
                |amount: f64| amount != 0.0 && (Some(amount) < least || Some(amount) > most);
            let quantity = kubelet.text(name).filter(|text| unit(text.value).is_some_and(outside));
            found.extend(quantity.map(|quantity| out_of_range(&quantity, bounds)));
        }
        found.extend(thresholds_inverted(&kubelet));
    }
    found
}

fn out_of_range<'a>(
    field: &Field<'a, impl std::fmt::Display>,
    [least, most]: [impl std::fmt::Display; 2],
) -> Problem<'a> {
    let problem = field.problem(format!("{field} is {}, which GKE does not allow", field.value));
    problem.help(format!("use a value from {least} to {most}"))
}

fn thresholds_inverted<'a>(kubelet: &Field<'a>) -> Option<Problem<'a>> {
    let allowed = |name| kubelet.int(name).filter(|percent| (10..=85).contains(&percent.value));
    let (low, high) =
        (allowed("imageGcLowThresholdPercent")?, allowed("imageGcHighThresholdPercent")?);
    (low.value >= high.value).then(|| {
        let message = format!("{low} ({}) is not under {high} ({})", low.value, high.value);
        low.problem(message).and(&high).help(format!("lower {low}"))
    })
}

fn kibibytes(size: &str) -> Option<f64> {
    let scaled =
        |(unit, scale): (&str, f64)| Some(size.strip_suffix(unit)?.parse::<f64>().ok()? * scale);
    [("Ki", 1.0), ("Mi", 1024.0), ("Gi", 1024.0 * 1024.0)].into_iter().find_map(scaled)
}

fn sysctls<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |entry: &Text<'a>| {
        let meant = closest(entry.value, SYSCTLS.split(' '));
        let help = meant.map_or("set it from a privileged DaemonSet".to_owned(), |meant| {
            format!("did you mean `{meant}`?")
        });
        entry
            .key_problem(format!(
                "{:?} in {entry} is not a parameter that GKE supports",
                entry.value
            ))
            .help(help)
    };
    let places = ["config.linuxNodeConfig.sysctls", "nodePoolAutoConfig.linuxNodeConfig.sysctls"];
    let entries = places.into_iter().flat_map(|path| subject.entries(path));
    entries
        .filter(|entry| SYSCTLS.split(' ').all(|name| name != entry.value))
        .map(|entry| problem(&entry))
        .collect()
}

/// An image that runs Docker, and its twin that runs containerd.
fn docker_image<'a>(subject: &Subject<'a>) -> Option<(Text<'a>, &'static str)> {
    let image = subject.nodes()?.text("imageType")?;
    let twins = [
        ("COS", "COS_CONTAINERD"),
        ("UBUNTU", "UBUNTU_CONTAINERD"),
        ("WINDOWS_LTSC", WINDOWS),
        ("WINDOWS_SAC", WINDOWS),
    ];
    let (_, twin) = twins.into_iter().find(|(old, _)| image.value.eq_ignore_ascii_case(old))?;
    Some((image, twin))
}

/// The pool's own switch, or where it has none the cluster's.
fn streaming<'a>(subject: &Subject<'a>) -> Option<Field<'a>> {
    if subject.lacks("config.gcfsConfig") {
        subject.own_cluster()?.on("nodePoolDefaults.nodeConfigDefaults.gcfsConfig.enabled")
    } else {
        subject.on("config.gcfsConfig.enabled")
    }
}

fn streaming_on_docker<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let ((image, twin), streaming) = (docker_image(subject)?, streaming(subject)?);
    let message = format!("{streaming} needs containerd, and {image} is {:?}", image.value);
    Some(image.problem(message).and(&streaming).help(format!("use `{twin}`")))
}

fn docker<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let (image, twin) = docker_image(subject).filter(|_| streaming(subject).is_none())?;
    let message = format!("{image} is {:?}, a Docker image that GKE no longer offers", image.value);
    Some(image.problem(message).help(format!("use `{twin}`")))
}
