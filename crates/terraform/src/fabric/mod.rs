//! Calls to Cloud Foundation Fabric's GKE modules, read as the provider blocks that they make.
//!
//! An input or attribute that a module or a release lacks is null, and null sets nothing. So the
//! tables hold the rows of every release at once, and only a change of behaviour needs a switch.

mod autoscaling;
mod backup;
mod cluster;
mod features;
mod network;
mod node_config;
mod pool;
mod rows;
mod spelling;
#[cfg(test)]
mod tests;
mod validate;

use std::ops::Deref;

use gkeel_spec::{ClusterRef, Dialect, Map, Node, Resource};
pub use spelling::spelling;

use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::gke_module::Declared;
use crate::inputs::Inputs;
use crate::provider::{self, Defaults, ResourceBlock};

/// Reads a call to a [`Module::fabric`](crate::inputs::Module::fabric). `address` is `module.NAME`.
pub fn read(
    inputs: &Inputs,
    address: &str,
    defaults: &Defaults,
    reading: &mut ReaderState<'_>,
) -> Declared {
    let reported = reading.diagnostics.len();
    let call = FabricCall { inputs, address, defaults };
    validate::inputs(&call, reading);
    let declared = match call.variant() {
        FabricModule::Pool => pool::read(&call, reading),
        FabricModule::Autopilot | FabricModule::Standard => cluster::read(&call, reading),
    };
    reading.drop_repeats_after(reported);
    declared
}

#[derive(Clone, Copy, PartialEq)]
enum FabricModule {
    Autopilot,
    Standard,
    Pool,
}

struct FabricCall<'a> {
    inputs: &'a Inputs,
    address: &'a str,
    defaults: &'a Defaults,
}

impl Deref for FabricCall<'_> {
    type Target = Inputs;

    fn deref(&self) -> &Inputs {
        self.inputs
    }
}

impl FabricCall<'_> {
    fn variant(&self) -> FabricModule {
        match self.inputs.module.name {
            "gke-cluster-autopilot" => FabricModule::Autopilot,
            "gke-cluster-standard" => FabricModule::Standard,
            _ => FabricModule::Pool,
        }
    }

    /// An output that only the cloud knows.
    fn live(&self, output: &str) -> Node {
        self.unknown(format!("{}.{output}", self.address))
    }

    fn project(&self) -> Node {
        let inherited = When::filled(&self.defaults.project)
            .pick(&self.defaults.project, self.live("project_id"));
        When::filled(self.get("project_id")).pick(self.get("project_id"), inherited)
    }

    /// A block with these rows of the inputs in it.
    fn block_of(&self, rows: &[rows::InputMapping]) -> Arguments {
        let mut block = self.arguments();
        self.write(rows, &mut block);
        block
    }

    fn write(&self, rows: &[rows::InputMapping], into: &mut Arguments) {
        rows::write(rows, &self.inputs.values, into);
    }

    fn resource<'b>(
        &'b self,
        resource_type: &'b str,
        arguments: &'b Arguments,
    ) -> ResourceBlock<'b> {
        let block = ResourceBlock::new(resource_type, &arguments.0, self.defaults);
        ResourceBlock { dialect: Dialect::Fabric, ..block }
    }

    /// Reads the block of a resource that serves `cluster`, such as its topic.
    fn declare(
        &self,
        resource_type: &str,
        arguments: &Arguments,
        cluster: Option<&ClusterRef>,
        reading: &mut ReaderState<'_>,
    ) -> Vec<Resource> {
        let block = self.resource(resource_type, arguments);
        provider::read(&ResourceBlock { cluster: cluster.cloned(), ..block }, reading)
    }

    fn outputs<const N: usize>(&self, outputs: [(&str, Node); N]) -> Node {
        self.fixed(Map::from_iter(outputs.map(|(name, value)| (name.to_owned(), value))))
    }
}
