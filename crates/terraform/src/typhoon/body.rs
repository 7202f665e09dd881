//! The module's inputs as the `spec` of a `WorkerPool`.

use gkeel_diag::{Diagnostic, RuleId};
use gkeel_spec::{Map, Node, Origin, Value};
use gkeel_workers::{Os, Release};

use super::version::release;
use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::inputs::{Inputs, ModuleVersion};
use crate::value::{compose, derived, supplied};

const GPU_SETTING_IGNORED: RuleId = RuleId("gpu-setting-ignored");

/// The inputs that a pool cannot be made without.
pub const NEEDED: [&str; 6] =
    ["name", "cluster_name", "region", "network", "kubeconfig", "service_cidr"];

/// Inputs that only change their name. A release lacks some, and those are null.
const RENAMED: [(&str, &str); 12] = [
    ("cluster_name", "clusterName"),
    ("network", "network"),
    ("count", "size"),
    ("worker_count", "size"),
    ("machine_type", "machineType"),
    ("disk_size", "diskSizeGb"),
    ("disk_type", "diskType"),
    ("service_cidr", "serviceCidr"),
    ("cluster_domain_suffix", "clusterDomain"),
    ("cloud_provider", "cloudProvider"),
    ("node_labels", "nodeLabels"),
    ("node_taints", "nodeTaints"),
];

pub fn of(inputs: &Inputs, kubelet: Release, reading: &mut ReaderState<'_>) -> Node {
    let call = &inputs.values.origin;
    let layout = release(inputs.version);
    let mut body = Arguments::new(call);
    for (input, field) in RENAMED {
        body.set(field, inputs.get(input));
    }
    set_machine_fields(&mut body, inputs);
    body.set(
        if layout.is_self_healing() { "spot" } else { "preemptible" },
        inputs.get("preemptible"),
    );
    body.set("accelerators", accelerators(inputs, reading));
    body.set("kubeletVersion", supplied(call, kubelet.to_string()));
    body.set("layout", supplied(call, layout.to_string()));
    body.set("kubeconfig.inline", inputs.get("kubeconfig"));
    for input in ["clc_snippets", "snippets"] {
        body.set("snippets", snippets(inputs.get(input)));
    }
    body.0
}

/// The fields that a cluster's inputs and a pool's give alike.
pub fn set_machine_fields(body: &mut Arguments, inputs: &Inputs) {
    let call = &inputs.values.origin;
    let image = image(inputs);
    if image.as_str().is_some_and(|image| Os::of_image(image).is_none()) {
        let os = if inputs.module.name == "fedora-coreos" { Os::FedoraCoreOs } else { Os::Flatcar };
        body.set("os", supplied(call, os.name()));
    }
    body.set("image", image);
    let key = inputs.get("ssh_authorized_key");
    body.set("sshAuthorizedKeys", When::filled(key).then(derived(key, vec![key.clone()])));
    let strict = inputs.module.name == "fedora-coreos" || inputs.version >= ModuleVersion(1, 18, 4);
    body.set("strict", supplied(call, strict));
}

fn image(inputs: &Inputs) -> Node {
    let (image, stream) = (inputs.get("os_image"), inputs.get("os_stream"));
    if When::filled(image) != When::No || stream.is_null() {
        return image.clone();
    }
    compose([stream], |[stream]| format!("fedora-coreos-{stream}"))
}

/// The provider sends no accelerator that lacks its count or its type.
fn accelerators(inputs: &Inputs, reading: &mut ReaderState<'_>) -> Node {
    let (kind, count) = (inputs.get("accelerator_type"), inputs.get("accelerator_count"));
    let (has_kind, has_count) = (When::filled(kind), When::positive(count));
    let lone = match (&has_kind, &has_count) {
        (When::Yes, When::No) => {
            Some((kind, "`accelerator_type` has no effect without an `accelerator_count`"))
        }
        (When::No, When::Yes) => {
            Some((count, "`accelerator_count` has no effect without an `accelerator_type`"))
        }
        _ => None,
    };
    reading.diagnostics.extend(
        lone.map(|(it, message)| {
            Diagnostic::warning(GPU_SETTING_IGNORED, message).at(it.origin.span)
        }),
    );
    let fields =
        [("acceleratorType".into(), kind.clone()), ("acceleratorCount".into(), count.clone())];
    (has_kind & has_count).then(derived(kind, vec![derived(kind, Map::from_iter(fields))]))
}

pub fn snippets(given: &Node) -> Node {
    let Value::List(texts) = &given.value else { return given.clone() };
    let inline = |text: &Node| {
        let origin = Origin { secret: false, ..text.origin.clone() };
        Node::new(Map::from_iter([("inline".into(), text.clone())]), origin)
    };
    derived(given, texts.iter().filter(|text| !text.is_null()).map(inline).collect::<Vec<_>>())
}
