//! Every resource but clusters and pools, read as its kind's declaration says.

use gkeel_diag::{Diagnostic, rule};
use gkeel_gke::link;
use gkeel_kinds::table::{self, Quirk};
use gkeel_kinds::terraform::Terraform;
use gkeel_kinds::{ClusterTie, Mark, Storage};
use gkeel_spec::{ClusterRef, Kind, Map, Node, Resource};

use super::{CONFIG_MAP_DATA, ResourceBlock, implied, lifecycle, links, translate};
use crate::ReaderState;
use crate::value::{compose, derived, supplied, to_bool};

/// Arguments by which the provider does more than send a field.
const NOT_HONOURED: [(&str, &str); 3] = [
    ("delete_default_routes_on_create", "it does not delete the routes that Google makes"),
    ("initial_nat_ips", "write the addresses in `nat_ips`"),
    ("md5_authentication_keys", "it does not manage the keys of BGP sessions"),
];

pub fn read(
    kind: Kind,
    form: &Terraform,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) -> Resource {
    let body = translate::body(kind, block.resource_type, block.arguments, reading);
    let project = block.project(reading);
    let mut resource = Resource::new(kind, project, Node::default(), Node::default(), body);
    resource.cluster.clone_from(&block.cluster);
    match kind {
        Kind::ServiceAccount => service_account(&mut resource, block, reading),
        Kind::IamMember => iam_member(&mut resource, block, reading),
        Kind::ConfigMap => config_map(&mut resource, block, reading),
        _ => as_declared(&mut resource, form, block, reading),
    }
    implied::apply(&mut resource, form.implied);
    lifecycle::ignore(&mut resource, block.lifecycle.paths());
    resource
}

fn as_declared(
    resource: &mut Resource,
    form: &Terraform,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) {
    let declaration = resource.kind.declaration();
    resource.name = block.required(form.name, reading);
    if resource.kind == Kind::Topic {
        // The provider also takes a topic's path as its name.
        resource.name = compose([&resource.name], |[it]| link::name(it).to_owned());
    }
    if let Storage::Entry { parent, .. } = declaration.storage {
        let parent = block.required(&parent.as_str().to_lowercase(), reading);
        resource.name = compose([&parent, &resource.name], |[parent, own]| {
            format!("{}/{own}", link::name(parent))
        });
    }
    match form.location.filter(|_| !block.resource_type.contains("_global_")) {
        Some("region") => resource.location = block.place("region", reading),
        Some(argument) => resource.location = block.required(argument, reading),
        None => {}
    }
    // The provider sends no zero for a number that Google may choose, such as an `mtu`.
    for row in table::of(resource.kind).rows().filter(|row| row.quirks.contains(&Quirk::Chosen)) {
        if resource.body.at(&row.path).and_then(Node::as_i64) == Some(0) {
            resource.body.remove(&row.path);
        }
    }
    for (argument, why) in NOT_HONOURED {
        if let Some(given) = block.get(argument).filter(|given| to_bool(given) != Some(false)) {
            reading.report(unsupported(given, &format!("`{argument}`: {why}")));
        }
    }
    for field in form.networks {
        let network = links::network_link(&resource.project, &block.required(field, reading));
        resource.body.set(field, network);
    }
    if let ClusterTie::Field(field) = declaration.cluster {
        let link = block.required(field, reading);
        if let Some(cluster) = links::cluster_at(&link) {
            resource.body.set(field, derived(&link, links::cluster_id(&cluster).value));
            resource.cluster = Some(cluster);
        }
    }
    if let Mark::Labels(field) = declaration.mark {
        block.add_default_labels(&mut resource.body, field);
        resource.options.shares_labels = true;
    } else if resource.kind.schema().is_some_and(|schema| schema.field("labels").is_some()) {
        block.add_default_labels(&mut resource.body, "labels");
        resource.options.shares_labels = true;
    }
}

fn service_account(
    account: &mut Resource,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) {
    account.name = links::account_email(&account.project, &block.required("account_id", reading));
    if let Some(disabled) = block.get("disabled").filter(|flag| to_bool(flag) == Some(true)) {
        reading.report(unsupported(disabled, "`disabled`: it does not disable service accounts"));
    }
}

fn iam_member(grant: &mut Resource, block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) {
    grant.project = compose([&grant.project], |[id]| id.trim_start_matches("projects/").to_owned());
    for field in ["role", "member"] {
        grant.body.set(field, block.required(field, reading));
    }
    if let Some(condition) = block.get("condition") {
        reading.report(unsupported(condition, "`condition`: it grants roles unconditionally"));
    }
}

fn config_map(map: &mut Resource, block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) {
    let cluster = map.cluster.get_or_insert_with(|| {
        let unknown = block.unknown("the cluster of the kubernetes provider");
        ClusterRef { project: unknown.clone(), location: unknown.clone(), name: unknown }
    });
    map.project = cluster.project.clone();
    map.name = block.required("metadata.name", reading);
    map.location = (block.text("metadata.namespace", reading))
        .unwrap_or_else(|| supplied(&map.origin, "default"));
    let data = block.get("data").map(|data| translate::strings("data", data, reading));
    let data = data.filter(|data| !data.is_null());
    map.body.set("data", data.unwrap_or_else(|| supplied(&map.origin, Map::default())));
    map.options.shared = block.resource_type == CONFIG_MAP_DATA;
    if let Some(binary) = block.get("binary_data") {
        reading.report(unsupported(binary, "`binary_data`: it manages text data only"));
    }
}

fn unsupported(given: &Node, what: &str) -> Diagnostic {
    Diagnostic::error(rule::UNSUPPORTED_INPUT, format!("gkeel cannot honour {what}"))
        .at(given.origin.anchor())
}
