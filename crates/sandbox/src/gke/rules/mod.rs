//! What GKE refuses. Most rules judge a document as it would be after the change.

mod cluster;
mod maintenance;
mod node_config;
mod pool;
mod requests;

pub use cluster::check as cluster;
pub use maintenance::check as maintenance;
pub use pool::{auto_upgrade, check as pool, check_in_cluster as pool_in_cluster};
pub use requests::{SANDBOX_LABEL, cluster_update, node_marks};
