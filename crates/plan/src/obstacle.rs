//! Why a plan cannot be applied as it stands.

use std::fmt;

use gkeel_diag::Span;
use gkeel_kinds::Planner;
use gkeel_live::WorkloadName;
use gkeel_spec::{ClusterId, FieldPath, Id, Kind};

use crate::FieldChange;

/// One edit can strand thousands of workloads. A person is shown this many.
const MOST_STRANDED: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub id: Id,
    pub span: Option<Span>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    NeedsAdoption,
    NotOurs,
    NeedsClusterReplacement {
        fields: Vec<FieldPath>,
    },
    /// Only a new cluster could change the field, and Google would give that one the same value.
    FutileReplacement {
        field: Box<FieldChange>,
        why: &'static str,
    },
    /// Nothing that a new cluster or pool can have meets this minimum.
    VersionUnavailable {
        version: String,
        why: String,
    },
    /// A cluster would be deleted before it is known that its version can be had again.
    VersionsUnreadable {
        cause: String,
    },
    /// The configuration forbids it.
    Protected,
    /// The live mark forbids it, and the configuration does not lift that.
    ProtectedByMark,
    /// The plan deletes it and creates the protected `new`, which may be the same block renamed.
    MayBeProtected {
        new: String,
    },
    HoldsBackups,
    Unreachable {
        cause: String,
    },
    Stranded {
        workload: WorkloadName,
        why: String,
    },
    Unknown {
        field: Option<FieldPath>,
        source: String,
    },
    Unsupported {
        field: FieldPath,
        why: String,
    },
    NoCluster(ClusterId),
    /// It could cost a self-managed cluster its keys, or etcd its data.
    EndangersPlane {
        problem: String,
        help: &'static str,
    },
    /// The path of something that it needs, and that neither exists nor is declared.
    Missing(String),
    /// The preflight found that Google would refuse it. `problem` goes on from the resource's name.
    Foreseen {
        rule: &'static str,
        problem: String,
        help: String,
    },
    /// The auditor found the plan unsafe, which is a fault in gkeel.
    Unsafe(String),
}

impl Reason {
    /// Its stable name in errors and JSON.
    pub fn id(&self) -> &'static str {
        match self {
            Self::NeedsAdoption => "needs-adoption",
            Self::NotOurs => "not-owned",
            Self::NeedsClusterReplacement { .. } => "needs-cluster-replacement",
            Self::Protected | Self::ProtectedByMark | Self::MayBeProtected { .. } => {
                "deletion-protected"
            }
            Self::FutileReplacement { .. } => "replacement-futile",
            Self::VersionUnavailable { .. } => "version-unavailable",
            Self::VersionsUnreadable { .. } => "versions-unreadable",
            Self::HoldsBackups => "holds-backups",
            Self::Unreachable { .. } => "control-plane-unreachable",
            Self::Stranded { .. } => "pod-stranded",
            Self::Unknown { .. } => "value-unknown",
            Self::Unsupported { .. } => "change-unsupported",
            Self::NoCluster(_) => "cluster-missing",
            Self::Missing(_) => "resource-missing",
            Self::Foreseen { rule, .. } => rule,
            Self::EndangersPlane { .. } => "control-plane-at-risk",
            Self::Unsafe(_) => "plan-unsafe",
        }
    }

    /// Whether no plan can be made. Otherwise the plan is sound, and only applying it is refused.
    pub fn spoils_plan(&self) -> bool {
        matches!(
            self,
            Self::Unknown { .. }
                | Self::Unsupported { .. }
                | Self::FutileReplacement { .. }
                | Self::VersionUnavailable { .. }
                | Self::NoCluster(_)
                | Self::Unsafe(_)
        )
    }
}

/// The obstacles that a person is shown and, if that is not all, the rule of the rest with a sentence
/// that counts them.
pub fn abridged<'a>(
    obstacles: impl Iterator<Item = &'a Obstacle>,
) -> (Vec<&'a Obstacle>, Option<(&'static str, String)>) {
    let (mut shown, mut stranded) = (Vec::new(), Vec::new());
    for obstacle in obstacles {
        let is_stranded = matches!(obstacle.reason, Reason::Stranded { .. });
        stranded.extend(is_stranded.then_some(obstacle));
        shown.extend((!is_stranded || stranded.len() <= MOST_STRANDED).then_some(obstacle));
    }
    let count = |first: &&Obstacle| {
        let all = stranded.len();
        let text =
            format!("in all, {all} workloads have nowhere to go; plan --format json lists them");
        (first.reason.id(), text)
    };
    (shown, stranded.get(MOST_STRANDED).map(count))
}

impl Obstacle {
    /// What the user can do about it.
    pub fn help(&self) -> String {
        match &self.reason {
            Reason::NeedsAdoption if self.id.kind.declaration().planner == Planner::Workers => {
                "pass --adopt once to take it over; a new template in the plan replaces the machines"
                    .into()
            }
            Reason::NeedsAdoption => {
                "pass --adopt once to take it over; the other changes in this plan are then made too".into()
            }
            Reason::NotOurs => {
                "take it over with `gkeel apply --adopt`, or stop declaring it".into()
            }
            Reason::NeedsClusterReplacement { .. } => format!(
                "undo the edit, or pass --replace-cluster {} to delete the cluster and make a new one",
                self.id.name
            ),
            Reason::Protected => "turn the protection off first, if this is meant".into(),
            Reason::ProtectedByMark => "if this is meant, declare it with `deletionProtection: false` in its options (in Terraform, `deletion_protection = false` or `deletion_policy = \"DELETE\"`), and apply that first".into(),
            Reason::MayBeProtected { .. } => "if this is a rename, take prevent_destroy out for it; if not, make the two changes in two applies".into(),
            Reason::HoldsBackups => "declare the new backup plan under another name".into(),
            Reason::Unreachable { .. } => {
                "run gkeel from a network that the control plane admits; for a private one, pass --internal-ip, --dns-endpoint or --proxy-url, or set HTTPS_PROXY".into()
            }
            Reason::Stranded { .. } => {
                "change the pod or the pools, or pass --allow-stranded-pods to leave it Pending"
                    .into()
            }
            Reason::Unknown { field: None, .. } => {
                "write it down, or supply it with --project, --var, --state or --set".into()
            }
            Reason::Unknown { .. } => "supply it with --var, --state or --set".into(),
            Reason::VersionUnavailable { .. } if self.id.kind == Kind::NodePool => {
                "write an older version, or raise the cluster's too".into()
            }
            Reason::VersionUnavailable { .. } => {
                "write an older version, or choose a channel that has this one".into()
            }
            Reason::VersionsUnreadable { .. } => {
                "mend the cause, so that the version is checked before the cluster is deleted".into()
            }
            Reason::Unsupported { .. } | Reason::FutileReplacement { .. } => {
                "undo the edit, or list the field in options.ignore or ignore_changes".into()
            }
            Reason::Missing(_) => "create that first, or declare it here".into(),
            Reason::NoCluster(_) => "create the cluster first, or declare it here".into(),
            Reason::Foreseen { help, .. } => format!("{help}; if this is wrong, pass --skip-preflight"),
            Reason::EndangersPlane { help, .. } => (*help).into(),
            Reason::Unsafe(_) => "this is a fault in gkeel; please report it".into(),
        }
    }
}

/// With `{:#}`, the resource has its short name.
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if f.alternate() { self.id.short_name() } else { self.id.to_string() };
        write!(f, "{} {name}", self.id.kind)?;
        match &self.reason {
            Reason::NeedsAdoption => write!(f, " exists, and gkeel did not create it"),
            Reason::NotOurs => write!(f, " has no gkeel mark, so gkeel will not delete it"),
            Reason::NeedsClusterReplacement { fields } => {
                let fields: Vec<_> = fields.iter().map(FieldPath::to_string).collect();
                write!(f, " must be replaced to change {}", fields.join(", "))
            }
            Reason::FutileReplacement { field, why } => {
                write!(f, ": {}; a new cluster would be the same, as {why}", field.at_google())
            }
            Reason::VersionUnavailable { version, why } => {
                write!(f, " cannot be created at {version} or later: {why}")
            }
            Reason::VersionsUnreadable { cause } => {
                write!(f, " would be deleted before its new version is checked: {cause}")
            }
            Reason::Protected => write!(f, " would be deleted, but has deletion protection"),
            Reason::ProtectedByMark => {
                write!(f, " would be deleted, but its mark has deletion protection")
            }
            Reason::MayBeProtected { new } => write!(
                f,
                " would be deleted, but may be the old name of {new}, which has prevent_destroy"
            ),
            Reason::HoldsBackups => write!(f, " must be replaced, but holds backups"),
            Reason::Unreachable { cause } => write!(f, " cannot be drained: {cause}"),
            Reason::Stranded { workload, why } => {
                write!(f, ": {workload} has nowhere to go: {why}")
            }
            Reason::Unknown { field: None, source } => {
                write!(f, " cannot be identified, as {source} is not known")
            }
            Reason::Unknown { field: Some(field), source } => {
                write!(f, " cannot be created, as {field} depends on {source}, which is not known")
            }
            Reason::Unsupported { field, why } => {
                write!(f, ": this change of {field} is unsupported: {why}")
            }
            Reason::Missing(path) => write!(f, " needs {path}, which does not exist"),
            Reason::NoCluster(cluster) => write!(f, " needs {cluster}, which does not exist"),
            Reason::Foreseen { problem, .. } => write!(f, " {problem}"),
            Reason::EndangersPlane { problem, .. } => write!(f, ": {problem}"),
            Reason::Unsafe(rule) => write!(f, ": the plan is unsafe: {rule}"),
        }
    }
}
