//! What Fabric calls an API field, found by reading made-up calls and following the origins.

use gkeel_spec::{Answers, Author, Kind, Node, Origin, Resource};
use serde_json::{Value as Json, json};

use crate::ReaderState;
use crate::gke_module::input_behind;
use crate::inputs::{Inputs, Module, ModuleVersion};
use crate::provider::Defaults;

/// The newest modules' input for a dotted field: `machine_type in node_config`.
pub fn spelling(kind: Kind, field: &str) -> Option<String> {
    let folders =
        ["modules/gke-nodepool", "modules/gke-cluster-standard", "modules/gke-cluster-autopilot"];
    input_behind(
        folders.into_iter().filter_map(Module::fabric).flat_map(with_everything_set),
        kind,
        field,
    )
}

fn with_everything_set(module: Module) -> Vec<Resource> {
    let mut call: Json = module.samples(ModuleVersion::HEAD).collect();
    // Image streaming is passed on only for this image, and per-zone limits only without totals.
    for (pointer, value) in [
        ("/node_config/image_type", json!("COS_CONTAINERD")),
        ("/nodepool_config/autoscaling/use_total_nodes", json!(false)),
    ] {
        call.pointer_mut(pointer).into_iter().for_each(|input| *input = value.clone());
    }
    let arguments = Node::from_json(&call, &Origin { author: Author::User, ..Origin::default() });
    let answers = Answers::default();
    let mut reading = ReaderState::new(&answers);
    let inputs = Inputs::read(module, ModuleVersion::HEAD, &arguments, &mut reading);
    super::read(&inputs, "module.gke", &Defaults::default(), &mut reading).resources
}
