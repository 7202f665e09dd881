//! What all Kubernetes objects have in common.

use std::fmt;

use serde::Serialize;

use crate::Labels;

/// The starts of the namespaces that Kubernetes and GKE fill by themselves.
const SYSTEM_NAMESPACES: [&str; 3] = ["kube-", "gke-", "gmp-"];

objects! {
    pub struct Metadata {
        name: String,
        namespace: String,
        uid: String,
        labels: Labels,
        annotations: Labels,
        owner_references: Vec<Owner>,
        deletion_timestamp: Option<String>,
    }
    pub struct Owner { kind: String, name: String, uid: String, controller: bool }
    pub struct Condition { r#type: String, status: String, reason: String, message: String }
}

/// What a person deployed, under the name that lasts while its pods come and go.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct WorkloadName {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl fmt::Display for WorkloadName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

impl Metadata {
    pub fn qualified_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn name_as(&self, kind: &str) -> WorkloadName {
        let (namespace, name) = (self.namespace.clone(), self.name.clone());
        WorkloadName { namespace, kind: kind.to_owned(), name }
    }

    pub fn is_in_system_namespace(&self) -> bool {
        SYSTEM_NAMESPACES.iter().any(|start| self.namespace.starts_with(start))
    }
}

impl Condition {
    pub(crate) fn says_ready(&self) -> bool {
        self.r#type == "Ready" && self.status == "True"
    }

    pub(crate) fn says_not_ready(&self) -> bool {
        self.r#type == "Ready" && self.status == "False"
    }
}
