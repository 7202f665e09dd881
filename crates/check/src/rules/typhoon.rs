//! Worker pools, as Typhoon's module or as `kind: WorkerPool`.

use crate::field::Text;
use crate::problem::Problem;
use crate::rule::{OWN, rules};
use crate::subject::Subject;

rules! {
    "Worker pools";

    /// A worker pool's name is over 44 characters, or is not lower-case letters, digits and dashes.
    /// Its resources are named after it, and `NAME-target-pool-health` must fit in 63 characters.
    Error "typhoon-name-invalid" on WorkerPool by name, from ["source"];
    Typhoon: "name = \"Web_Pool\"" => "name = \"web-pool\"";

    /// A node label is under `kubernetes.io` or `k8s.io`.
    /// The kubelet refuses to start. It allows only `kubelet.kubernetes.io`, `node.kubernetes.io`,
    /// and the standard keys for host name, architecture, system, instance type, zone and region.
    Error "typhoon-label-reserved" on WorkerPool by reserved_labels,
        from ["github:kubernetes/kubernetes/issues/85073"];
    Typhoon: "node_labels = [\"node-role.kubernetes.io/batch=true\"]" => "node_labels = [\"node.kubernetes.io/role=batch\"]";

    /// A node label is not `key=value`.
    /// It goes onto the kubelet's command line as it is.
    Warning "typhoon-label-format" on WorkerPool by malformed_labels,
        from ["source", "The kubelet's reaction is not confirmed"];
    Typhoon: "node_labels = [\"role:batch\"]" => "node_labels = [\"role=batch\"]";

    /// A taint does not end in `:NoSchedule`, `:PreferNoSchedule` or `:NoExecute`.
    /// It goes onto the kubelet's command line as it is, so GKE's spelling does not work here.
    Warning "typhoon-taint-format" on WorkerPool by malformed_taints,
        from ["source", "The kubelet's reaction is not confirmed"];
    Typhoon: "node_taints = [\"role=batch:NO_SCHEDULE\"]" => "node_taints = [\"role=batch:NoSchedule\"]";

    /// The service range is not a CIDR, or is too small to have a tenth address.
    /// That address is the cluster's DNS server, which every kubelet is told of.
    Error "typhoon-service-cidr", from ["source"];
    Typhoon: "service_cidr = \"10.3.0.0/29\"" => "service_cidr = \"10.3.0.0/16\"";

    /// A snippet is not valid Butane or Container Linux Config.
    /// No node config can be made of it. Where the module is strict, a warning counts too.
    Error "typhoon-snippet-invalid", from ["source", "https://coreos.github.io/butane/specs/"];
    Typhoon: "snippets = [\"{variant: flatcar, version: 1.0.0, storage: {files: [{path: etc/motd}]}}\"]"
        => "snippets = [\"{variant: flatcar, version: 1.0.0, storage: {files: [{path: /etc/motd}]}}\"]";

    /// A snippet writes a file or a link that the image already has, and does not say `overwrite: true`.
    /// Ignition then stops the boot, so the node never joins.
    Warning "snippet-path-exists", from ["github:slauger/hcloud-okd4/issues/245", "https://coreos.github.io/butane/specs/"];
    Typhoon: "snippets = [\"{variant: flatcar, version: 1.0.0, storage: {files: [{path: /etc/resolv.conf, contents: {inline: a}}]}}\"]"
        => "snippets = [\"{variant: flatcar, version: 1.0.0, storage: {files: [{path: /etc/resolv.conf, overwrite: true, contents: {inline: a}}]}}\"]";

    /// The node config is over 262,144 bytes.
    /// It travels as one metadata value, and Compute Engine takes no more. Let the node fetch large files.
    Error "typhoon-user-data-too-large", from ["gce:metadata/setting-custom-metadata"];
    Typhoon: "snippets = [yamlencode({\n  variant = \"flatcar\", version = \"1.0.0\"\n  storage = { files = [for part in range(8) : {\n    \
              path = \"/opt/data-${part}\"\n    contents = { inline = join(\"\", [for n in range(1000) : sha256(\"${part}-${n}\")]) }\n  }] }\n})]"
        => "snippets = [yamlencode({\n  variant = \"flatcar\", version = \"1.0.0\"\n  \
            storage = { files = [{ path = \"/opt/data\", contents = { source = \"https://example.com/data\" } }] }\n})]";

    /// A worker pool's image is CoreOS Container Linux.
    /// It has had no updates since May 2020. Flatcar continues it, and takes the same snippets.
    Warning "worker-image-end-of-life", from ["https://www.flatcar.org/faq"];
    WorkerPool: "image: coreos-stable" => "image: flatcar-stable";

    /// A worker pool's image is not one that gkeel knows.
    /// It is taken as an image of your own project, and this one looks like a slip. Where the
    /// operating system cannot be told from it either, this is an error: set `os`.
    Warning "worker-image-unknown", from [OWN];
    WorkerPool: "image: flatcar-stabel" => "image: flatcar-stable";
}

const LONGEST_NAME: usize = 44;
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const RESERVED_DOMAINS: [&str; 2] = ["kubernetes.io", "k8s.io"];
const KUBELET_DOMAINS: [&str; 2] = ["kubelet.kubernetes.io", "node.kubernetes.io"];
const KUBELET_LABELS: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

fn name<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let name = pool.name()?;
    // Something is always appended to it, so it may end in a dash.
    let stem = name.value.trim_end_matches('-');
    let judged = if name.value.len() > LONGEST_NAME || stem.is_empty() { name.value } else { stem };
    super::names::invalid(&name.with(judged), "worker pool name", LONGEST_NAME)
}

fn is_reserved(key: &str) -> bool {
    let prefix = key.split_once('/').map_or("", |(prefix, _)| prefix);
    let is_under = |domain| {
        prefix.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
    };
    RESERVED_DOMAINS.into_iter().any(is_under)
        && !KUBELET_DOMAINS.into_iter().any(is_under)
        && !KUBELET_LABELS.contains(&key)
}

fn reserved_labels<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |label: Text<'a>| {
        let mut keys = label.value.split(',').filter_map(|pair| pair.split('=').next());
        let key = keys.find(|key| is_reserved(key.trim()))?;
        let problem =
            label.problem(format!("the kubelet will not start with the label {key:?} in {label}"));
        Some(problem.help("use the prefix `node.kubernetes.io/`, or one of your own"))
    };
    pool.texts("nodeLabels").filter_map(problem).collect()
}

fn malformed_labels<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let is_pair = |text: &str| text.split_once('=').is_some_and(|(key, _)| !key.is_empty());
    let problem = |label: Text<'a>| {
        let problem = label.problem(format!("{:?} in {label} is not `key=value`", label.value));
        problem.help("for a label with no value, write `key=`")
    };
    pool.texts("nodeLabels").filter(|label| !is_pair(label.value)).map(problem).collect()
}

fn malformed_taints<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let has_effect =
        |text: &str| text.rsplit_once(':').is_some_and(|(_, end)| EFFECTS.contains(&end));
    let problem = |taint: Text<'a>| {
        let problem =
            taint.problem(format!("{:?} in {taint} does not end in an effect", taint.value));
        problem.help(format!("end it in one of `:{}`", EFFECTS.join("`, `:")))
    };
    pool.texts("nodeTaints").filter(|taint| !has_effect(taint.value)).map(problem).collect()
}
