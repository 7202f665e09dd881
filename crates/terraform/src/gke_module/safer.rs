//! `safer-cluster` and its update variant, which call a private beta module with settings fixed.

use gkeel_spec::{Answers, Value};

use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::inputs::{Inputs, Module, ModuleVersion};
use crate::value::{derived, supplied, to_int};

const ALWAYS_ON: [&str; 6] = [
    "deploy_using_private_endpoint",
    "enable_binary_authorization",
    "enable_private_nodes",
    "enable_shielded_nodes",
    "master_global_access_enabled",
    "remove_default_node_pool",
];

/// Inputs that `safer-cluster` does not pass to the module inside it.
const KEPT_BACK: [&str; 4] = [
    "_parent_module",
    "description",
    "enable_network_egress_export",
    "enable_resource_consumption_export",
];

/// The inputs of the module inside, if this is a call of a safer cluster.
pub fn wrapped(safer: &Inputs) -> Option<Inputs> {
    let variant = safer.module.name.strip_prefix("safer-cluster")?;
    let module = Module::gke(&format!("modules/beta-private-cluster{variant}"))?;
    let get = |name| safer.get(name);
    let fixed = |value: Value| supplied(&safer.values.origin, value);

    let mut passed = Arguments(safer.values.clone());
    KEPT_BACK.iter().for_each(|name| drop(passed.0.remove(name)));
    for name in ALWAYS_ON.into_iter().filter(|name| !safer.has(name)) {
        passed.set(name, fixed(true.into()));
    }
    let datapath = get("datapath_provider");
    passed.set(
        "network_policy",
        (!When::is(datapath, "ADVANCED_DATAPATH")).to_node(&fixed(Value::Null)),
    );
    if safer.version >= ModuleVersion(21, 0, 0) && to_int(get("initial_node_count")) == Some(0) {
        passed.set("initial_node_count", derived(get("initial_node_count"), 1));
    }
    if When::not_null(get("private_endpoint_subnetwork")).holds() {
        passed.0.set("master_ipv4_cidr_block", fixed(Value::Null));
    }
    let account = passed.0.remove("compute_engine_service_account").unwrap_or_default();
    let wanted = When::on(get("create_service_account")) | !safer.has("create_service_account");
    passed.set("create_service_account", (wanted & !When::filled(&account)).to_node(&account));
    passed.set("service_account", &account);

    // Whatever is wrong with these values was reported for the outer call.
    let mut inner =
        Inputs::read(module, safer.version, &passed.0, &mut ReaderState::new(&Answers::default()));
    inner.values.set("service_account", account);
    Some(inner)
}
