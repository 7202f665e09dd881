//! What the module calls an API field, found by reading made-up calls and following the origins.

use gkeel_gke::defaults;
use gkeel_spec::{Answers, Author, Kind, Node, Origin, Resource};
use serde_json::{Value as Json, json};

use crate::ReaderState;
use crate::inputs::{Inputs, Module, ModuleVersion};
use crate::provider::Defaults;
use crate::provider::table::snake_case;

/// The newest module's input for a dotted field: `machine_type in node_pools`.
pub fn spelling(kind: Kind, field: &str) -> Option<String> {
    let modules = ["modules/beta-private-cluster", "modules/beta-autopilot-private-cluster"];
    let modules = modules.into_iter().filter_map(Module::gke);
    // These hold one value for each pool, and are merged with the module's own.
    let words = field
        .strip_prefix("config.")
        .unwrap_or_default()
        .replace("linuxNodeConfig.", "linuxNodeConfigs.");
    let by_pool = format!("node_pools_{}", snake_case(&words).replace('.', "_"));
    if modules
        .clone()
        .any(|module| module.input_names(ModuleVersion::HEAD).any(|name| name == by_pool))
    {
        return Some(by_pool);
    }
    let calls = modules
        .flat_map(|module| made_up_calls(module, ModuleVersion::HEAD).map(|call| (module, call)));
    let resources = calls.flat_map(|(module, call)| resources(module, ModuleVersion::HEAD, &call));
    input_behind(resources, kind, field)
}

/// The input that a dotted field came from, in the first resource of that kind that has it.
pub(crate) fn input_behind(
    resources: impl Iterator<Item = Resource>,
    kind: Kind,
    field: &str,
) -> Option<String> {
    let is_named = |resource: &Resource| resource.name.as_str() != Some(defaults::POOL_NAME);
    resources.filter(|resource| resource.kind == kind && is_named(resource)).find_map(|resource| {
        let step = |node, name| crate::value::blocks(node).first()?.get(name);
        let origin = &field.split('.').try_fold(&resource.body, step)?.origin;
        let is_own = |name: &&str| origin.author != Author::Tool && !name.ends_with("node_pools");
        let name = origin.spelling.as_deref().filter(is_own)?;
        // Windows pools take the same keys as the others.
        Some(match origin.holder.as_deref().map(|holder| holder.trim_start_matches("windows_")) {
            Some(holder) if holder != name => format!("{name} in {holder}"),
            _ => name.to_string(),
        })
    })
}

/// Made-up calls that together reach every input: two set all inputs, and one almost none.
pub(super) fn made_up_calls(module: Module, version: ModuleVersion) -> [Json; 3] {
    let full = |strategy: &str| {
        let mut call: Json = module.samples(version).collect();
        let mut pool: Json = module.pool_keys(version).map(|key| (key, "1")).collect();
        pool["strategy"] = json!(strategy);
        call["node_pools"] = json!([pool]);
        call["cluster_autoscaling"]["strategy"] = json!(strategy);
        call["project_id"] = json!("p");
        call["cluster_dns_provider"] = json!("CLOUD_DNS");
        for input in ["regional", "enable_private_nodes", "create_service_account"] {
            call[input] = json!(true);
        }
        call
    };
    let mut other = full("BLUE_GREEN");
    other["private_endpoint_subnetwork"] = Json::Null;
    other["node_pools"][0]["auto_upgrade"] = json!(false);
    other["node_pools"][0]["queued_provisioning"] = json!(false);
    other["node_pools"][0]
        .as_object_mut()
        .into_iter()
        .for_each(|pool| pool.retain(|key, _| !key.starts_with("total_m")));
    let bare = json!({
        "project_id": "p", "name": "n", "region": "r", "network": "n", "subnetwork": "s",
        "monitoring_enable_managed_prometheus": null,
        "node_pools": [{"name": "n", "autoscaling": false}],
    });
    [full("SURGE"), other, bare]
}

pub(super) fn resources(module: Module, version: ModuleVersion, call: &Json) -> Vec<Resource> {
    let arguments = Node::from_json(call, &Origin { author: Author::User, ..Origin::default() });
    let answers = Answers::default();
    let mut reading = ReaderState::new(&answers);
    let inputs = Inputs::read(module, version, &arguments, &mut reading);
    super::read(&inputs, "module.gke", &Defaults::default(), &mut reading).resources
}
