//! Calls to terraform-google-modules/kubernetes-engine, read as the provider blocks that they make.
//!
//! One reader serves every variant and release. An input that a variant or release lacks is null,
//! and null sets nothing, so only a change of behaviour needs a switch or [`Inputs::since`].

mod account;
mod autoscaling;
mod call;
mod cluster;
mod config_maps;
mod firewall;
mod lint;
mod node_config;
mod outputs;
mod pool;
mod pool_entry;
mod safer;
mod spelling;
#[cfg(test)]
mod tests;
mod validate;

use call::GkeCall;
use gkeel_gke::defaults;
use gkeel_spec::{FieldPath, Node, Resource};
pub(crate) use spelling::input_behind;
pub use spelling::spelling;

use crate::ReaderState;
use crate::builder::When;
use crate::inputs::Inputs;
use crate::provider::{self, Defaults, Lifecycle};

/// Names the unknown that `kubernetes_version = "latest"` is until it has been looked up.
pub const LATEST_VERSION: &str = "the latest GKE version";

/// What one call declares.
#[derive(Clone, Debug)]
pub struct Declared {
    /// The cluster comes first, then its pools, then what serves it.
    pub resources: Vec<Resource>,
    /// A map of the module's outputs. Those that only the cloud knows are unknown.
    pub outputs: Node,
}

/// Reads a call to a [`Module::gke`](crate::inputs::Module::gke). `address` is `module.NAME`.
pub fn read(
    inputs: &Inputs,
    address: &str,
    defaults: &Defaults,
    reading: &mut ReaderState<'_>,
) -> Declared {
    let wrapped = safer::wrapped(inputs);
    let inputs = wrapped.as_ref().unwrap_or(inputs);
    let reported = reading.diagnostics.len();
    let mut call = GkeCall::new(inputs, defaults, reading);
    account::resolve(&mut call, reading);
    validate::inputs(&call, reading);
    lint::inputs(&call, reading);

    let mut resources = read_cluster(&call, reading);
    for pool in &call.pools {
        let arguments = pool::block(&call, pool);
        let mut read = call.declare(provider::NODE_POOL, &arguments.0, reading);
        read.iter_mut().for_each(|pool| pool.options.random_suffix = call.update_variant);
        resources.append(&mut read);
    }
    resources.extend(account::declare(&call, reading));
    resources.extend(firewall::declare(&call, reading));
    resources.extend(config_maps::declare(&call, reading));
    reading.drop_repeats_after(reported);
    Declared { outputs: outputs::of(&call, address), resources }
}

/// The cluster, and its default pool if that stays.
fn read_cluster(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) -> Vec<Resource> {
    let arguments = cluster::block(call, reading);
    let mut lifecycle = Lifecycle::default();
    if !call.autopilot {
        let labels =
            [("asmv", call.since(17, 3)), ("mesh_id", call.since(17, 3) && !call.since(30, 0))];
        let labels = labels.into_iter().filter(|(_, ignored)| *ignored);
        lifecycle.ignore_changes =
            labels.map(|(key, _)| ["resource_labels", key].into_iter().collect()).collect();
        lifecycle.ignore_changes.push(FieldPath::from("node_pool"));
    }
    let block =
        provider::ResourceBlock { lifecycle, ..call.block(provider::CLUSTER, &arguments.0) };
    let mut resources = provider::read(&block, reading);
    // The module makes the default pool with the cluster, and never again.
    let kept = !call.autopilot && When::on(call.get("remove_default_node_pool")) == When::No;
    if kept
        && let Some((_, pools)) = call.cluster.id().and_then(|id| reading.existing_cluster(&id))
        && pools.iter().all(|pool| pool.declared_name() != defaults::POOL_NAME)
    {
        resources.truncate(1);
    }
    resources
}
