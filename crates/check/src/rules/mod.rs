//! The rules, by topic. Each stands with its reason, its examples and its evidence.

mod advice;
mod autopilot;
mod backup;
mod counts;
mod fabric;
mod features;
mod firewall;
mod gke_module;
mod ground;
mod hardware;
mod inputs;
mod labels;
mod links;
mod machines;
mod maintenance;
mod marks;
mod names;
mod network;
mod nodes;
mod provisioning;
mod ranges;
mod subnets;
mod typhoon;
mod versions;

use crate::RuleGroup;

pub(crate) const GROUPS: &[RuleGroup] = &[
    inputs::GROUP,
    names::GROUP,
    labels::GROUP,
    marks::GROUP,
    counts::GROUP,
    nodes::GROUP,
    machines::GROUP,
    hardware::GROUP,
    features::GROUP,
    provisioning::GROUP,
    links::GROUP,
    ranges::GROUP,
    subnets::GROUP,
    network::GROUP,
    firewall::GROUP,
    ground::GROUP,
    autopilot::GROUP,
    versions::GROUP,
    maintenance::GROUP,
    backup::GROUP,
    gke_module::GROUP,
    fabric::GROUP,
    typhoon::GROUP,
    advice::GROUP,
];

/// The rules about what Google refuses in a request, and yet puts in its own replies.
pub(crate) const ECHOED_BY_GOOGLE: [&str; 7] = [
    "autopilot-setting-forbidden",
    "needs-vpc-native",
    "node-key-managed",
    "private-endpoint-needs-authorized-networks",
    "settings-exclusive",
    "telemetry-service-retired",
    "telemetry-service-with-components",
];
