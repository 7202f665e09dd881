//! Google Cloud labels, Kubernetes node labels and instance metadata.

use std::collections::HashSet;

use gkeel_gke::added;
use gkeel_spec::Kind;

use super::names::stems_from_a_bad_name;
use crate::field::Text;
use crate::problem::Problem;
use crate::rule::{OWN, UNCONFIRMED, rules};
use crate::subject::Subject;

rules! {
    "Labels and metadata";

    /// A Google Cloud label has upper case, punctuation or over 63 characters.
    /// Keys and values take lower-case letters of any script, digits, `_` and `-`, and a key starts
    /// with a letter. That is stricter than Kubernetes.
    Error "resource-label-invalid" where is_googles by resource_labels,
        from ["github:jenkins-x/jx/issues/425"];
    Cluster: "resourceLabels: {owner: Ada.Lovelace}" => "resourceLabels: {owner: ada-lovelace}";

    /// A node label or a taint's key is not in Kubernetes' syntax.
    /// Names and values have up to 63 letters and digits, with `-`, `_` and `.` inside. A prefix is a
    /// DNS name. A value may be empty.
    Error "node-label-invalid" on NodePool by node_labels, from ["api"];
    NodeConfig: "labels: {team: web shop}" => "labels: {team: web-shop}";

    /// A node label has the prefix `kubernetes.io`, `k8s.io` or `node-role.kubernetes.io`.
    /// A kubelet may not give itself such a label, so the node never joins.
    Error "node-label-reserved" on NodePool by reserved_node_labels,
        from ["github:bitpoke/stack/issues/86", "tf#6003"];
    NodeConfig: "labels: {node-role.kubernetes.io/web: \"true\"}" => "labels: {example.com/role: web}";

    /// A pool has the label or the taint `sandbox.gke.io/runtime`, or one taint twice.
    /// GKE adds those to a gVisor pool itself, and refuses a pool that names them.
    Error "node-key-managed" on NodePool by refused_keys,
        from ["mod#252", "github:crossplane-contrib/provider-gcp/issues/491"];
    NodeConfig: "labels: {sandbox.gke.io/runtime: gvisor}" => "labels: {example.com/runtime: gvisor}";

    /// A pool has a label that GKE sets itself, such as `cloud.google.com/gke-spot`.
    /// GKE has refused some of them as its own. It would add the right value anyway.
    Warning "node-key-automatic" on NodePool by automatic_keys, from ["tf#19677", UNCONFIRMED];
    NodeConfig: "spot: true\nlabels: {cloud.google.com/gke-spot: \"true\"}" => "spot: true";

    /// A label's key starts with `gkeel`.
    /// gkeel marks what it owns with such keys, and knows a pool by one.
    Error "ownership-label-reserved", from [OWN];
    NodeConfig: "labels: {gkeel-pool: web}" => "labels: {pool: web}";

    /// A metadata key is one that GKE uses to start the node.
    /// GKE refuses it. Use a DaemonSet for what a start-up script would do.
    Error "metadata-key-reserved" on NodePool by reserved_metadata, from ["api"];
    NodeConfig: "metadata: {cluster-name: shop}" => "metadata: {cluster_name: shop}";

    /// The metadata key `enable-oslogin` is set.
    /// Google lists it as reserved, though published examples set it.
    Warning "metadata-oslogin" on NodePool by os_login, from ["api", UNCONFIRMED];
    NodeConfig: "metadata: {enable-oslogin: \"TRUE\"}" => "metadata: {block-project-ssh-keys: \"TRUE\"}";

    /// A metadata key is malformed, or a value is over 32,768 bytes.
    /// GKE refuses it. A key has 1 to 127 letters, digits, `_` and `-`.
    Error "metadata-invalid" on NodePool by malformed_metadata, from ["api"];
    NodeConfig: "metadata: {example.com/team: web}" => "metadata: {team: web}";
}

const GKE_ADDS_IT: &str = "remove it: GKE adds it where it applies";
const LONGEST_LABEL: usize = 63;
const LONGEST_PREFIX: usize = 253;
const LONGEST_METADATA_KEY: usize = 127;
const LONGEST_METADATA_VALUE: usize = 32 * 1024;
const RESERVED_PREFIXES: [&str; 3] = ["kubernetes.io", "k8s.io", "node-role.kubernetes.io"];
const RESERVED_METADATA: &str = "cluster-location cluster-name cluster-uid common-psm1 configure-sh \
    containerd-configure-sh disable-address-manager gci-ensure-gke-docker gci-metrics-enabled \
    gci-update-strategy install-ssh-psm1 instance-template k8s-node-setup-psm1 kube-env \
    startup-script user-data user-profile-psm1 windows-startup-script-ps1";

type IsValid = fn(&str) -> bool;

/// The entries whose key or else whose value fails its test.
fn malformed<'a>(
    subject: &Subject<'a>,
    path: &'a str,
    (good_key, good_value): (IsValid, IsValid),
    help: &str,
) -> Vec<Problem<'a>> {
    let problem = |entry: &Text<'a>| {
        let key = entry.value;
        if !good_key(key) {
            return Some(entry.key_problem(format!("the key {key:?} in {entry} is not valid")));
        }
        let value = entry.as_text().filter(|value| !good_value(value.value))?;
        let problem = value.problem(format!("the value of {key:?} in {entry} is not valid"));
        (!stems_from_a_bad_name(subject, value.value)).then_some(problem)
    };
    subject.entries(path).iter().filter_map(problem).map(|problem| problem.help(help)).collect()
}

/// The `labels` of gkeel's own kinds and of a config map are Kubernetes'.
fn is_googles(kind: Kind) -> bool {
    kind.declaration().body.is_some() && kind.calls().is_some()
}

fn resource_labels<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    fn good_value(text: &str) -> bool {
        let allowed = |c: char| !c.is_ascii() || matches!(c, 'a'..='z' | '0'..='9' | '_' | '-');
        text.chars().count() <= LONGEST_LABEL && text.chars().all(allowed)
    }
    let good_key = |key: &str| {
        good_value(key) && key.starts_with(|c: char| !c.is_ascii() || c.is_alphabetic())
    };
    let help =
        "use up to 63 lower-case letters, digits, `_` and `-`, and start a key with a letter";
    let paths = ["resourceLabels", "config.resourceLabels", "labels"];
    paths
        .into_iter()
        .flat_map(|path| malformed(subject, path, (good_key, good_value), help))
        .collect()
}

/// Letters and digits at both ends, and those or `inner` between.
fn is_word(text: &str, inner: &str) -> bool {
    let edge = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(edge)
        && text.ends_with(edge)
        && text.chars().all(|c| edge(c) || inner.contains(c))
}

fn node_labels<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    fn good_name(name: &str) -> bool {
        name.len() <= LONGEST_LABEL && is_word(name, "-_.")
    }
    fn good_prefix(prefix: &str) -> bool {
        prefix.len() <= LONGEST_PREFIX
            && !prefix.contains(|c: char| c.is_ascii_uppercase())
            && prefix.split('.').all(|part| is_word(part, "-"))
    }
    let good_key = |key: &str| match key.split_once('/') {
        Some((prefix, name)) => good_prefix(prefix) && good_name(name),
        None => good_name(key),
    };
    let help = "use up to 63 letters and digits, with `-`, `_` and `.` inside; a key may have a DNS name and `/` in front";
    let good_value = |value: &str| value.is_empty() || good_name(value);
    let mut found = malformed(pool, "config.labels", (good_key, good_value), help);
    for taint in pool.items("config.taints") {
        if let Some(key) = taint.text("key").filter(|key| !good_key(key.value)) {
            let message = format!("the key {:?} in {taint} is not valid", key.value);
            found.push(key.problem(message).help(help));
        }
    }
    found
}

fn reserved_node_labels<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |label: &Text<'a>| {
        let (prefix, name) =
            label.value.split_once('/').filter(|(p, _)| RESERVED_PREFIXES.contains(p))?;
        let message = format!(
            "the node label {:?} in {label} has the reserved prefix `{prefix}`",
            label.value
        );
        Some(
            label.key_problem(message).help(format!("use a prefix of your own, or none: `{name}`")),
        )
    };
    pool.entries("config.labels").iter().filter_map(problem).collect()
}

fn label_of_gke<'a>(key: &Text<'a>) -> Problem<'a> {
    key.key_problem(format!("the label {:?} in {key} is GKE's to set", key.value)).help(GKE_ADDS_IT)
}

fn refused_keys<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let labels = pool.entries("config.labels");
    let labels = labels.iter().filter(|key| key.value == added::SANDBOX_RUNTIME);
    let mut found: Vec<_> = labels.map(label_of_gke).collect();
    let mut seen = HashSet::new();
    for taint in pool.items("config.taints") {
        let Some(key) = taint.text("key") else { continue };
        if key.value == added::SANDBOX_RUNTIME {
            let message = format!("the key {:?} in {taint} is GKE's to set", key.value);
            found.push(key.problem(message).help(GKE_ADDS_IT));
        } else if taint.text("effect").is_some_and(|effect| !seen.insert((key.value, effect.value)))
        {
            let message = format!("{taint} has {:?} twice with one effect", key.value);
            found.push(key.problem(message).help("keep one of the two"));
        }
    }
    found
}

fn automatic_keys<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    // Google's own pages taint a pool with the keys of its labels, so only labels count.
    pool.entries("config.labels")
        .iter()
        .filter(|key| added::is_automatic_label(key.value))
        .map(label_of_gke)
        .collect()
}

fn metadata_keys<'a>(pool: &Subject<'a>, reserved: &str, help: &str) -> Vec<Problem<'a>> {
    let entries = pool.entries("config.metadata").into_iter();
    let entries = entries.filter(|entry| reserved.split(' ').any(|key| key == entry.value));
    let message =
        |entry: &Text<'_>| format!("the key {:?} in {entry} is reserved by GKE", entry.value);
    entries.map(|entry| entry.key_problem(message(&entry)).help(help)).collect()
}

fn reserved_metadata<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    metadata_keys(
        pool,
        RESERVED_METADATA,
        "use another key; to run something on each node, use a DaemonSet",
    )
}

fn os_login<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    metadata_keys(
        pool,
        "enable-oslogin",
        "if GKE refuses the pool, set it in the project's metadata",
    )
}

fn malformed_metadata<'a>(pool: &Subject<'a>) -> Vec<Problem<'a>> {
    let good_key = |key: &str| {
        (1..=LONGEST_METADATA_KEY).contains(&key.len())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let help = "a key has 1 to 127 letters, digits, `_` and `-`, and a value up to 32,768 bytes";
    malformed(
        pool,
        "config.metadata",
        (good_key, |value| value.len() <= LONGEST_METADATA_VALUE),
        help,
    )
}
