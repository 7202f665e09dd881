//! Calls to Typhoon's `google-cloud/<os>/kubernetes` module, translated to a `ControlPlane` document.

use gkeel_diag::{Diagnostic, Severity, Sources, rule};
use gkeel_keys::Subject;
use gkeel_spec::{Gap, Kind, Map, Node, Pattern, Resource};
use gkeel_workers::{Addon, ControlPlane, PlaneTexts, Release};

use super::state::{self, Stored};
use super::{TyphoonCall, body, version};
use crate::ReaderState;
use crate::builder::Arguments;
use crate::gke_module::Declared;
use crate::inputs::{Inputs, ModuleVersion};
use crate::value::{compose, derived, supplied, to_bool};

/// Before this release, the module made other load balancers.
const FIRST_KNOWN_LAYOUT: ModuleVersion = ModuleVersion(1, 33, 2);

/// The inputs that a cluster cannot be made without.
const NEEDED: [&str; 5] = ["cluster_name", "region", "dns_zone", "dns_zone_name", "service_cidr"];

/// Inputs that only change their name. A release lacks some, and those are null.
const RENAMED: [(&str, &str); 19] = [
    ("dns_zone", "dnsZone"),
    ("dns_zone_name", "dnsZoneName"),
    ("networking", "networking"),
    ("pod_cidr", "podCidr"),
    ("service_cidr", "serviceCidr"),
    ("cloud_provider", "cloudProvider"),
    ("service_account_issuer", "serviceAccountIssuer"),
    ("enable_http_load_balancing", "httpLoadBalancing"),
    ("daemonset_tolerations", "daemonSetTolerations"),
    ("controller_count", "controllers.count"),
    ("controller_type", "controllers.machineType"),
    ("controller_disk_size", "controllers.diskSizeGb"),
    ("controller_disk_type", "controllers.diskType"),
    ("worker_count", "workers.size"),
    ("worker_type", "workers.machineType"),
    ("worker_disk_size", "workers.diskSizeGb"),
    ("worker_disk_type", "workers.diskType"),
    ("worker_preemptible", "workers.spot"),
    ("worker_node_labels", "workers.nodeLabels"),
];

/// What is done with a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Managed,
    /// Another tool applies it, and `check` was asked to judge it.
    Checked,
    /// The same, on the way to a plan of other things, which a mistake in it must not stop.
    Passed,
}

pub fn read(
    mut call: TyphoonCall<'_>,
    treatment: Treatment,
    stored: Stored<'_>,
    sources: &Sources,
    reading: &mut ReaderState<'_>,
) -> Declared {
    let earlier = reading.diagnostics.len();
    let inputs = super::inputs(&mut call, &NEEDED, reading);
    let is_known = inputs.version >= FIRST_KNOWN_LAYOUT;
    let is_managed = treatment == Treatment::Managed && is_known;
    let version =
        if is_known { version::kubelet(call.pin, inputs.version) } else { Release::CURRENT };
    let body = body_of(&inputs, version);
    let texts = PlaneTexts {
        controller_snippets: super::snippets(body.at("controllers.snippets"), &call, sources),
        worker_snippets: super::snippets(body.at("workers.snippets"), &call, sources),
        ..PlaneTexts::default()
    };
    let declared = super::declared(Kind::ControlPlane, "cluster_name", &inputs, body, &call);
    let existing_keys = is_managed.then(|| state::keys(stored, Subject::of(&declared))).flatten();
    let mut outputs = network_outputs(&declared);
    let plane = ControlPlane { declared, texts, existing_keys };
    let (mut expansion, kubeconfig) =
        plane.expand(sources, &mut |query| is_managed.then(|| reading.ask(query).cloned())?);
    if !is_managed {
        // It speaks of what gkeel would install.
        expansion.diagnostics.retain(|it| it.is_error() || it.rule != rule::UNSUPPORTED_INPUT);
    }
    reading.diagnostics.extend(expansion.diagnostics);

    if is_managed {
        let of_workers = super::outputs(&expansion.resources, &call);
        for name in ["instance_group", "target_pool"] {
            outputs.extend(
                of_workers.get(name).map(|value| (format!("worker_{name}"), value.clone())),
            );
        }
        outputs.insert("kubeconfig".into(), kubeconfig);
    } else {
        expansion.resources.clear();
        let reason = format!("{} is not managed", call.address);
        reading.gaps.push(Gap { resources: Pattern::of_kind(Kind::Firewall), reason });
    }
    match treatment {
        Treatment::Managed if !is_known => reading.report(too_old(&call, inputs.version)),
        Treatment::Managed | Treatment::Checked => {}
        Treatment::Passed => {
            for error in reading.diagnostics.iter_mut().skip(earlier).filter(|it| it.is_error()) {
                error.severity = Severity::Warning;
                error.message += &format!(" ({} is not managed)", call.address);
            }
        }
    }
    Declared {
        resources: expansion.resources,
        outputs: Node::new(outputs, call.arguments.origin.clone()),
    }
}

fn too_old(call: &TyphoonCall<'_>, version: ModuleVersion) -> Diagnostic {
    let message = format!(
        "gkeel checks the snippets of a cluster at Typhoon {version}, but cannot make its resources"
    );
    let help = format!(
        "it makes those of {FIRST_KNOWN_LAYOUT} and later, for flatcar-linux and fedora-coreos"
    );
    Diagnostic::error(rule::UNSUPPORTED_INPUT, message).at(call.source).help(help)
}

fn body_of(inputs: &Inputs, version: Release) -> Node {
    let call = &inputs.values.origin;
    let mut body = Arguments::new(call);
    for (input, field) in RENAMED {
        body.set(field, inputs.get(input));
    }
    body.set("version", supplied(call, version.to_string()));
    body::set_machine_fields(&mut body, inputs);
    for role in ["controller", "worker"] {
        for input in ["clc_snippets", "snippets"] {
            let given = inputs.get(&format!("{role}_{input}"));
            body.set(&format!("{role}s.snippets"), body::snippets(given));
        }
    }
    body.set("omit", omitted(inputs));
    body.0
}

/// The add-ons that `components` turns off.
fn omitted(inputs: &Inputs) -> Node {
    let components = inputs.get("components");
    if components.any(&Node::is_unknown) {
        return inputs.unknown("components");
    }
    let is_off = |path: &str| components.at(path).and_then(to_bool) == Some(false);
    let names = Addon::ALL.into_iter().map(Addon::name);
    let names = names
        .filter(|name| is_off("enable") || is_off(&format!("{}.enable", name.replace('-', "_"))));
    let names: Vec<_> = names.map(|name| derived(components, name)).collect();
    if names.is_empty() { Node::default() } else { derived(components, names) }
}

fn network_outputs(plane: &Resource) -> Map {
    let link = compose([&plane.project, &plane.name], |[project, name]| {
        format!("https://www.googleapis.com/compute/v1/projects/{project}/global/networks/{name}")
    });
    Map::from_iter([
        ("network_name".into(), plane.name.clone()),
        ("network_self_link".into(), link),
    ])
}

/// Ties each worker pool to the managed cluster that it names, so that it is drained through it.
pub fn tie_pools<'a>(resources: impl IntoIterator<Item = &'a mut Resource>) {
    let mut resources: Vec<_> = resources.into_iter().collect();
    let planes = resources.iter().filter(|it| it.kind == Kind::ControlPlane);
    let mut ties = Vec::new();
    for plane in planes {
        let joins = |pool: &&&mut Resource| {
            pool.kind == Kind::WorkerPool
                && pool.project == plane.project
                && pool.body.get("clusterName") == Some(&plane.name)
        };
        let pools = resources.iter().filter(joins);
        ties.extend(pools.map(|pool| {
            (pool.project.clone(), pool.worker_pool.clone(), plane.options.plane.clone())
        }));
    }
    for (project, pool, tie) in ties.into_iter().filter(|(_, pool, _)| pool.is_some()) {
        let parts =
            resources.iter_mut().filter(|it| it.project == project && it.worker_pool == pool);
        parts.for_each(|part| part.options.plane.clone_from(&tie));
    }
}
