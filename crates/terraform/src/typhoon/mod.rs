//! Calls to Typhoon's `google-cloud/<os>/kubernetes/workers` module, from v1.9.4 on.
//!
//! A call is translated to a `WorkerPool` document, so that both forms give the same resources.

mod body;
pub mod cluster;
mod state;
#[cfg(test)]
mod tests;
mod version;

use gkeel_diag::{Diagnostic, Sources, Span, closest, rule};
use gkeel_ignition::Document;
use gkeel_spec::{Dialect, Kind, Map, Node, Resource, Value};
use gkeel_workers::{Pool, Texts};
pub use version::{copy_is_not_read, count_is_size, local_copy};

use crate::ReaderState;
use crate::gke_module::Declared;
use crate::inputs::{Inputs, Module, ModuleVersion, Pin};
use crate::provider::Defaults;
use crate::value::{compose, supplied};

const DISK_TYPES: &[&str] = &["pd-standard", "pd-ssd", "pd-balanced"];

/// The inputs that the module validates, the release from which it does, and what they may be.
const CHOICES: [(&str, ModuleVersion, &[&str]); 7] = [
    ("controller_disk_type", ModuleVersion(1, 31, 1), DISK_TYPES),
    ("worker_disk_type", ModuleVersion(1, 31, 1), DISK_TYPES),
    ("networking", ModuleVersion(1, 33, 2), &["flannel", "cilium"]),
    ("os_stream", ModuleVersion(1, 20, 0), &["stable", "testing", "next"]),
    ("os_image", ModuleVersion(1, 23, 3), &["flatcar-stable", "flatcar-beta", "flatcar-alpha"]),
    ("disk_type", ModuleVersion(1, 31, 1), DISK_TYPES),
    ("cloud_provider", ModuleVersion(1, 36, 1), &["external"]),
];

pub struct TyphoonCall<'a> {
    /// One of [`Module::typhoon`] or of [`Module::typhoon_cluster`].
    pub module: Module,
    pub pin: Pin<'a>,
    /// Where the pin is written.
    pub source: Option<Span>,
    /// `module.NAME`.
    pub address: &'a str,
    /// A map without meta-arguments, but with `count` if [`count_is_size`].
    pub arguments: Node,
    pub defaults: &'a Defaults,
    /// Where an argument's expression is written.
    pub expression: &'a dyn Fn(&str) -> Option<Span>,
    /// For a snippet's text, each offset from which it was copied from a file, and that place.
    pub pieces: &'a dyn Fn(&str) -> Vec<(usize, Span)>,
}

pub fn read(
    mut call: TyphoonCall<'_>,
    sources: &Sources,
    reading: &mut ReaderState<'_>,
) -> Declared {
    conceal_kubeconfig(&mut call, sources);
    let inputs = inputs(&mut call, &body::NEEDED, reading);
    let body = body::of(&inputs, version::kubelet(call.pin, inputs.version), reading);
    let snippets = snippets(body.get("snippets"), &call, sources);
    let kubeconfig = inputs.get("kubeconfig").as_str().map(str::to_owned);
    let texts = Texts { kubeconfig, snippets, ..Texts::default() };
    let declared = declared(Kind::WorkerPool, "name", &inputs, body, &call);
    let expansion = Pool { declared, texts }.expand(sources);
    reading.diagnostics.extend(expansion.diagnostics);
    Declared { outputs: outputs(&expansion.resources, &call), resources: expansion.resources }
}

/// The call's inputs at its release. Those that are `needed` may not be null.
fn inputs(call: &mut TyphoonCall<'_>, needed: &[&str], reading: &mut ReaderState<'_>) -> Inputs {
    let version = version::of(call, reading);
    if version < version::FIRST_FOR_TERRAFORM_0_12 {
        call.arguments.as_map_mut().into_iter().flat_map(Map::values_mut).for_each(flatten);
    }
    let mut inputs = Inputs::read(call.module, version, &call.arguments, reading);
    validate(&mut inputs, needed, reading);
    inputs
}

/// The document that the call stands for. `name` is the input that names it.
fn declared(
    kind: Kind,
    name: &str,
    inputs: &Inputs,
    body: Node,
    call: &TyphoonCall<'_>,
) -> Resource {
    let project = match &call.defaults.project {
        project if project.is_null() => supplied(&body.origin, Value::Unknown("project".into())),
        project => project.clone(),
    };
    let [region, name] = ["region", name].map(|input| inputs.get(input).clone());
    Resource { dialect: Dialect::Typhoon, ..Resource::new(kind, project, region, name, body) }
}

fn snippets(list: Option<&Node>, call: &TyphoonCall<'_>, sources: &Sources) -> Vec<Document> {
    let entries = list.and_then(Node::as_list).unwrap_or_default().iter().zip(0..);
    entries.filter_map(|(it, at)| snippet(it.get("inline")?, at, call, sources)).collect()
}

/// Hides the kubeconfig from diagnostics. It looks at the arguments as written, so that the value
/// stays hidden even if its name is misspelt or part of it is unknown.
fn conceal_kubeconfig(call: &mut TyphoonCall<'_>, sources: &Sources) {
    let is_literal = |span: &Span| {
        let file = sources.file(span.file);
        let text = file.as_ref().and_then(|file| file.text.get(span.range())).unwrap_or_default();
        text.contains(':') || text.starts_with("<<")
    };
    for (name, value) in call.arguments.as_map_mut().into_iter().flatten() {
        if closest(name, ["kubeconfig"]).is_some() {
            value.origin.secret = true;
            let places = [value.origin.span, (call.expression)(name)].into_iter().flatten();
            let known = value.origin.span.filter(|_| !value.is_unknown());
            places.filter(is_literal).chain(known).for_each(|span| sources.conceal(span));
        }
    }
}

/// Before 0.12, Terraform spliced a list that stood inside a list.
fn flatten(node: &mut Node) {
    let Value::List(items) = &mut node.value else { return };
    items.iter_mut().for_each(flatten);
    let splice = |item: Node| match item.value {
        Value::List(inner) => inner,
        _ => vec![item],
    };
    *items = std::mem::take(items).into_iter().flat_map(splice).collect();
}

/// Reports inputs that are invalid or missing, and makes them unknown.
fn validate(inputs: &mut Inputs, needed: &[&str], reading: &mut ReaderState<'_>) {
    let version = inputs.version;
    for (name, value) in inputs.values.as_map_mut().into_iter().flatten() {
        let choices = CHOICES.iter().find(|(input, since, _)| input == name && version >= *since);
        let error = match (choices, value.as_str()) {
            (Some((.., choices)), Some(text)) if !choices.contains(&text) => {
                let message = format!("`{name}` must be {}", choices.join(" or "));
                let help = match text.strip_prefix("coreos-") {
                    Some(channel) => {
                        Some(format!("that image is past its end of life; use `flatcar-{channel}`"))
                    }
                    None => closest(text, choices.iter().copied())
                        .map(|it| format!("did you mean `{it}`?")),
                };
                Diagnostic { help, ..Diagnostic::error(rule::VARIABLE_VALIDATION_FAILED, message) }
            }
            _ if value.is_null() && needed.contains(&name.as_str()) => {
                Diagnostic::error(rule::MISSING_REQUIRED_INPUT, format!("`{name}` cannot be null"))
            }
            _ => continue,
        };
        reading.report(error.at(value.origin.span));
        value.value = Value::Unknown(name.as_str().into());
    }
}

fn snippet(
    text: &Node,
    index: usize,
    call: &TyphoonCall<'_>,
    sources: &Sources,
) -> Option<Document> {
    let pieces = (call.pieces)(text.as_str()?);
    let own_file = pieces
        .first()
        .map(|(_, span)| span.file)
        .filter(|it| text.origin.span.is_none_or(|at| at.file != *it));
    let name = match own_file.and_then(|file| sources.file(file)) {
        Some(file) => file.name.clone(),
        None => format!("{}[{index}]", text.origin.spelling.as_deref().unwrap_or("snippets")),
    };
    Some(match pieces.is_empty() {
        true => Document::embedded(&name, text.as_str()?, text.origin.span, sources),
        false => Document::pieced(&name, text.as_str()?, pieces),
    })
}

fn outputs(parts: &[Resource], call: &TyphoonCall<'_>) -> Node {
    let link = |part: &Resource, collection: &str| {
        compose([&part.project, &part.location, &part.name], |[project, region, name]| {
            format!(
                "https://www.googleapis.com/compute/v1/projects/{project}/regions/{region}/{collection}/{name}"
            )
        })
    };
    let output = |part: &Resource| {
        let (name, value) = match part.kind {
            Kind::InstanceGroupManager => ("instance_group", link(part, "instanceGroups")),
            Kind::TargetPool => ("target_pool", link(part, "targetPools")),
            Kind::Address => {
                let address = format!("{}.ingress_static_ip", call.address);
                ("ingress_static_ip", supplied(&part.origin, Value::Unknown(address.into())))
            }
            _ => return None,
        };
        Some((name.to_owned(), value))
    };
    Node::new(parts.iter().filter_map(output).collect::<Map>(), call.arguments.origin.clone())
}
