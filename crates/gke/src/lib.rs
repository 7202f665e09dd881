//! Facts about GKE and Compute Engine. It knows nothing of files, HTTP or the sandbox.

pub mod added;
pub mod addresses;
pub mod allocatable;
mod condition;
pub mod defaults;
pub mod duration;
pub mod json;
pub mod link;
pub mod machine;
pub mod made;
pub mod name;
pub mod pool_name;
pub mod price;
mod progress;
pub mod shape;
mod status;
pub mod support;
pub mod version;
mod view;

pub use allocatable::Allocatable;
pub use condition::Condition;
pub use price::{Price, Prices};
pub use progress::NodeProgress;
pub use shape::Shape;
pub use status::Status;
pub use version::Version;
pub use view::{ClusterView, GroupView, PoolView};
