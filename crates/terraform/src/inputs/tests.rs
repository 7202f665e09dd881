//! Versions, defaults and findings, on the committed tables.

use gkeel_spec::Answers;
use serde_json::{Value as Json, json};

use super::*;
use crate::testing::node;

fn read(module: Module, version: ModuleVersion, arguments: &Json) -> (Inputs, Vec<String>) {
    let answers = Answers::default();
    let mut reading = ReaderState::new(&answers);
    let inputs = Inputs::read(module, version, &node(arguments), &mut reading);
    let text = |d: &Diagnostic| format!("{}: {}", d.message, d.help.as_deref().unwrap_or(""));
    (inputs, reading.diagnostics.iter().map(text).collect())
}

#[test]
fn a_pin_selects_the_newest_version_that_it_admits() {
    let answers = Answers::default();
    let resolve = |folder, pin| {
        let mut reading = ReaderState::new(&answers);
        let version = Module::gke(folder).unwrap().resolve(pin, None, &mut reading);
        (version, !reading.diagnostics.is_empty())
    };
    for (pin, version, warned) in [
        (Pin::None, ModuleVersion::HEAD, false),
        (Pin::Ref("main"), ModuleVersion::HEAD, false),
        (Pin::Ref("1234"), ModuleVersion::HEAD, false),
        (Pin::Ref("v30.1.0"), ModuleVersion(30, 1, 0), false),
        (Pin::Constraint("~> 44.0"), ModuleVersion::HEAD, false),
        (Pin::Constraint("~> 44.2.0"), ModuleVersion(44, 2, 0), false),
        (Pin::Constraint("~>30.0"), ModuleVersion(30, 3, 0), false),
        (Pin::Constraint(">= 21.0, < 24, != 23.3.0"), ModuleVersion(23, 2, 0), false),
        (Pin::Constraint("9.2.0"), ModuleVersion(14, 0, 0), true),
        (Pin::Constraint("30.9.0"), ModuleVersion(30, 3, 0), true),
        (Pin::Constraint("~> 99.0"), ModuleVersion::HEAD, true),
    ] {
        assert_eq!(resolve("", pin), (version, warned), "{pin:?}");
    }
    let autopilot = "modules/beta-autopilot-public-cluster/";
    assert_eq!(resolve(autopilot, Pin::Constraint("15.0.0")), (ModuleVersion(20, 0, 0), true));
}

#[test]
fn defaults_follow_the_version() {
    let channel = |version| {
        read(Module::gke("").unwrap(), version, &json!({})).0.get("release_channel").clone()
    };
    assert!(channel(ModuleVersion(25, 0, 0)).is_null());
    assert_eq!(channel(ModuleVersion(26, 0, 0)).as_str(), Some("REGULAR"));
    assert_eq!(channel(ModuleVersion::HEAD).origin.author, Author::ModuleDefault);
}

#[test]
fn every_default_fits_its_type() {
    let families = [Module::gke("").unwrap(), Module::fabric("modules/gke-nodepool").unwrap()];
    for module in families.into_iter().flat_map(Module::family) {
        for version in module.versions() {
            let (_, messages) = read(module, version, &json!({}));
            let other = messages.iter().find(|message| !message.contains("needs the input"));
            assert_eq!(other, None, "{module} at {version}");
        }
    }
}

#[test]
fn values_are_converted_and_mistakes_named() {
    let arguments = json!({"project_id": 7, "name": "c", "location": "?", "labls": {},
        "deletion_protection": "false", "node_locations": "a",
        "enable_features": {"binary_authorisation": true}, "logging_config": null});
    let module = Module::fabric("modules/gke-cluster-autopilot").unwrap();
    let (inputs, messages) = read(module, ModuleVersion::HEAD, &arguments);
    assert_eq!(inputs.get("project_id").as_str(), Some("7"));
    assert_eq!(inputs.get("deletion_protection").as_bool(), Some(false));
    assert_eq!(inputs.get("logging_config.enable_api_server_logs").as_bool(), Some(false));
    let cost = &inputs.get("enable_features.cost_management").origin;
    assert_eq!(cost.holder.as_deref(), Some("enable_features"));
    assert_eq!(
        messages,
        [
            "`enable_features` has no attribute `binary_authorisation`, so it has no effect: \
             did you mean `binary_authorization`?",
            "`node_locations` must be a list, not a string: ",
            "the module `gke-cluster-autopilot` needs the input `vpc_config`: ",
            "the module `gke-cluster-autopilot` has no input `labls` at its newest known version: \
             did you mean `labels`?",
        ]
    );
}

#[test]
fn an_input_of_another_version_or_variant_is_placed() {
    let hint =
        |name: &str, major| Module::gke("").unwrap().where_else(name, ModuleVersion(major, 0, 0));
    assert_eq!(hint("deletion_protection", 28).unwrap(), "it was added in v29.0.0");
    assert_eq!(hint("skip_provisioners", 28).unwrap(), "it was removed after v25.0.0");
    assert_eq!(hint("enable_private_nodes", 28).unwrap(), "the module `private-cluster` has it");
}
