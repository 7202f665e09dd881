//! Room for the mark by which gkeel knows what it owns.

use gkeel_kinds::Mark;
use gkeel_plan::json::{at, text};
use gkeel_plan::mark;
use gkeel_spec::Kind;
use serde_json::json;

use crate::problem::Problem;
use crate::rule::{OWN, rules};
use crate::subject::Subject;

rules! {
    "Room for gkeel's mark";

    /// There are so many labels that gkeel's own do not fit.
    /// Google takes 64 labels. gkeel adds one, and another where deletion protection is on.
    /// A pool's node labels may have 1,024 characters in all, keys and values, of which gkeel's take about 50.
    Error "labels-leave-no-room" where is_marked_in_labels by labels,
        from ["https://docs.cloud.google.com/resource-manager/docs/labels-overview", "api", OWN];
    Module: "cluster_resource_labels = { for n in range(64) : \"team-${n}\" => \"yes\" }"
        => "cluster_resource_labels = { for n in range(60) : \"team-${n}\" => \"yes\" }";

    /// A description is so long that gkeel's mark does not fit after it.
    /// What has no labels is marked in its description. That of a service account holds 256 bytes, that
    /// of a role 300, and one in Compute Engine 2,048 characters.
    Error "description-leaves-no-room" where is_marked_in_description by description,
        from ["api", OWN];
    ServiceAccount: "description: >-\n  \
        The nodes of the shop run as this account. It may write logs and metrics, and pull images.\n  \
        Ask the platform team before you give it any other role, since every pod that is not under\n  \
        Workload Identity can act as it, in each of our clusters and regions."
        => "description: The nodes of the shop run as this account.";
}

const MOST_LABELS: usize = 64;
const NODE_LABEL_CHARACTERS: usize = 1024;
const ACCOUNT_DESCRIPTION_BYTES: usize = 256;
const ROLE_DESCRIPTION_BYTES: usize = 300;
const COMPUTE_DESCRIPTION_CHARACTERS: usize = 2048;

/// Kubernetes sets no limit on an object's labels.
fn is_marked_in_labels(kind: Kind) -> bool {
    matches!(kind.declaration().mark, Mark::Labels(_)) && kind.api() != "kubernetes"
}

fn is_marked_in_description(kind: Kind) -> bool {
    matches!(kind.declaration().mark, Mark::Description | Mark::DescriptionAtCreation)
}

fn labels<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let path = mark::labels_path(subject.resource.kind)?;
    let labels = subject.at(path)?;
    let written = labels.node.as_map()?;
    let marked = mark::stamp(subject.resource, true, json!({}));
    let marks = at(&marked, path).as_object()?;
    let (used, room, unit) = if subject.resource.kind == Kind::NodePool {
        // Labels are ASCII. A value that is not known yet counts as empty.
        let length = |key: &str, value: Option<&str>| key.len() + value.map_or(0, str::len);
        let taken: usize = marks.iter().map(|(key, value)| length(key, value.as_str())).sum();
        let used = written.iter().map(|(key, value)| length(key, value.as_str())).sum();
        (used, NODE_LABEL_CHARACTERS.saturating_sub(taken), "characters")
    } else {
        (written.len(), MOST_LABELS.saturating_sub(marks.len()), "labels")
    };
    (used > room).then(|| {
        let message = format!("{labels} has {used} {unit}, and {room} fit beside gkeel's mark");
        labels.problem(message).help(format!("remove {}", used - room))
    })
}

fn description<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let own = subject.text("description").filter(|_| subject.is_managed)?;
    let (length, limit, unit) = match subject.resource.kind {
        Kind::ServiceAccount => (own.value.len(), ACCOUNT_DESCRIPTION_BYTES, "bytes"),
        Kind::Role => (own.value.len(), ROLE_DESCRIPTION_BYTES, "bytes"),
        _ => (own.value.chars().count(), COMPUTE_DESCRIPTION_CHARACTERS, "characters"),
    };
    let marked = mark::stamp(subject.resource, false, json!({"description": own.value}));
    let mark = text(&marked, "description").strip_prefix(own.value)?;
    let room = limit.saturating_sub(mark.len());
    (length > room).then(|| {
        let message = format!("{own} has {length} {unit}, and {room} fit beside gkeel's mark");
        own.problem(message).help("shorten it")
    })
}
