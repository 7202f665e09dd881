//! The names of clusters, pools and network tags.

pub(super) use gkeel_gke::name::is_well_formed;
use gkeel_gke::pool_name::{LONGEST as LONGEST_NAME, SUFFIX_LENGTH};
use gkeel_spec::Dialect;

use crate::field::Text;
use crate::problem::Problem;
use crate::rule::rules;
use crate::subject::Subject;

rules! {
    "Names";

    /// A cluster's name is over 40 characters, or is not lower-case letters, digits and dashes.
    /// GKE refuses it. A name starts with a letter and does not end in a dash.
    Error "cluster-name-invalid" on Cluster by cluster_name, from ["api"];
    Yaml: "{apiVersion: gkeel/v1, kind: Cluster, metadata: {name: Web_Shop, location: us-east1}}"
        => "{apiVersion: gkeel/v1, kind: Cluster, metadata: {name: web-shop, location: us-east1}}";

    /// A pool's name is over 40 characters.
    /// GKE refuses it, after the cluster has been made. The GKE module's update variants add five.
    Error "pool-name-too-long" on NodePool by pool_name_length, from ["tf#8261", "source"];
    Cluster: "nodePools: [{name: recommendation-rankers-highmem-spot-europe}]"
        => "nodePools: [{name: rankers-spot}]";

    /// Two pools of a cluster share a name.
    /// Only one of them can exist. It usually comes from copying a pool.
    Error "duplicate-pool-name", from ["source"];
    Cluster: "nodePools: [{name: web}, {name: web}]" => "nodePools: [{name: web}, {name: batch}]";

    /// A project, location, role or other name is not well formed.
    /// Names become part of a request's address, and Google refuses one that it cannot parse.
    Error "name-invalid" on NodePool by pool_name_form, from ["api"];
    Cluster: "nodePools: [{name: batch_jobs}]" => "nodePools: [{name: batch-jobs}]";

    /// A network tag is over 63 characters.
    /// The nodes cannot be made. The GKE module adds `gke-CLUSTER-POOL`, so two valid names can
    /// together make a tag that is too long.
    Error "network-tag-too-long" on Cluster | NodePool by long_tags, from ["mod#1681"];
    NodeConfig: "tags: [gke-storefront-europe-production-recommendation-rankers-highmem-spot]"
        => "tags: [storefront-rankers]";

    /// A network tag is not lower-case letters, digits and dashes.
    /// Compute Engine refuses it. A tag starts with a letter and does not end in a dash.
    Error "network-tag-invalid" on Cluster | NodePool by malformed_tags, from ["api"];
    NodeConfig: "tags: [allow_ssh]" => "tags: [allow-ssh]";
}

const LONGEST_TAG: usize = 63;
pub(super) const FORM: &str =
    "use lower-case letters, digits and dashes; start with a letter, and do not end in a dash";

/// A name that is too long, or is not an RFC 1035 label.
pub(super) fn invalid<'a>(name: &Text<'a>, what: &str, longest: usize) -> Option<Problem<'a>> {
    let (text, length) = (name.value, name.value.chars().count());
    if !is_well_formed(text) {
        return Some(
            name.problem(format!("{name} is {text:?}, which is not a valid {what}")).help(FORM),
        );
    }
    let message = || format!("{name} has {length} characters, and a {what} may have {longest}");
    (length > longest)
        .then(|| name.problem(message()).help(format!("shorten it by {}", length - longest)))
}

/// Whether `text` was made from a name that is itself reported.
pub(super) fn stems_from_a_bad_name(subject: &Subject<'_>, text: &str) -> bool {
    let cluster = subject.cluster_name().filter(|name| invalid(name, "", LONGEST_NAME).is_some());
    let pool = subject.name().filter(|name| name.value.len() > LONGEST_NAME);
    [cluster, pool].iter().flatten().any(|name| text.contains(name.value))
}

fn cluster_name<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    invalid(&cluster.name()?, "cluster name", LONGEST_NAME)
}

fn pool_name_length<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let name = pool.name()?;
    let added = if pool.resource.options.random_suffix { SUFFIX_LENGTH } else { 0 };
    let length = name.value.chars().count() + added;
    let excess = length.checked_sub(LONGEST_NAME).filter(|excess| *excess > 0)?;
    let counting = if added > 0 { " with the five that the module adds" } else { "" };
    let message = format!(
        "{name} has {length} characters{counting}, and a pool name may have {LONGEST_NAME}"
    );
    Some(name.problem(message).help(format!("shorten it by {excess}")))
}

fn pool_name_form<'a>(pool: &Subject<'a>) -> Option<Problem<'a>> {
    let name = pool.name()?;
    let reported_as_tag = tags(pool).any(|tag| is_generated(pool, &tag));
    invalid(&name, "pool name", usize::MAX).filter(|_| !reported_as_tag)
}

fn tags<'a>(subject: &Subject<'a>) -> impl Iterator<Item = Text<'a>> {
    let tags =
        subject.texts("config.tags").chain(subject.texts("nodePoolAutoConfig.networkTags.tags"));
    tags.filter(|tag| !stems_from_a_bad_name(subject, tag.value))
}

/// Whether it is the GKE module's `gke-CLUSTER-POOL`.
fn is_generated(pool: &Subject<'_>, tag: &Text<'_>) -> bool {
    let names = || pool.cluster_name().zip(pool.name());
    pool.resource.dialect == Dialect::GkeModule
        && names().is_some_and(|(cluster, pool)| {
            tag.value == format!("gke-{}-{}", cluster.value, pool.value)
        })
}

/// Blames the names for a tag that the module makes of them.
fn tag_problem<'a>(subject: &Subject<'a>, tag: &Text<'a>, fault: &str, help: &str) -> Problem<'a> {
    let text = tag.value;
    match subject.name().zip(subject.cluster_name()).filter(|_| is_generated(subject, tag)) {
        None => tag.problem(format!("the network tag {text:?} in {tag} {fault}")).help(help),
        Some((pool, cluster)) => pool
            .problem(format!("the network tag {text:?}, which the module makes of the cluster's {cluster} and the pool's {pool}, {fault}"))
            .and(&cluster)
            .help("change the pool's name, or turn the tag off with `node_pools_tags = { default_values = [true, false] }`"),
    }
}

fn long_tags<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |tag: Text<'a>| {
        let fault = format!("has {} characters, and may have {LONGEST_TAG}", tag.value.len());
        tag_problem(subject, &tag, &fault, "shorten it")
    };
    tags(subject).filter(|tag| tag.value.len() > LONGEST_TAG).map(problem).collect()
}

fn malformed_tags<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let malformed =
        tags(subject).filter(|tag| tag.value.len() <= LONGEST_TAG && !is_well_formed(tag.value));
    malformed.map(|tag| tag_problem(subject, &tag, "is not valid", FORM)).collect()
}
