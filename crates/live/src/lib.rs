//! What is live, as plain data: the client fills it in, and the planner reads it.

/// Declares the fields that are read of a Kubernetes object. All others are passed over.
macro_rules! objects {
    ($($(#[$doc:meta])* pub struct $name:ident { $($field:ident: $ty:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $(pub $field: $ty),* }
    )*};
}

mod metadata;
mod node;
mod observed;
mod plane_health;
pub mod pod;
mod quantity;
mod selector;
mod storage;
mod workloads;

pub use gkeel_spec::{Plane, Query, Survey};
pub use metadata::{Condition, Metadata, Owner, WorkloadName};
pub use node::{CORDON_ANNOTATION, CORDON_TAINT, Node, NodeHealth, Taint};
pub use observed::{Observed, groups_of};
pub use plane_health::{API_SERVER, COMPONENTS, ETCD, PlaneHealth};
pub use pod::Pod;
pub use quantity::{Amounts, Quantity};
pub use selector::{LabelSelector, Labels, NodeSelector, Requirement};
pub use storage::{Claim, StorageClass, Volume};
pub use workloads::{Budget, Controller, Namespace, Workloads};
