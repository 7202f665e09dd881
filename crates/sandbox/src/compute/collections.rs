//! The collections of Compute Engine, each with its defaults and refusals.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::collection::Collection;
use super::fields::{items, public_address, resolve};
use super::{ComputeId, GROUPS, balancing, group_settings, machines, networks, routers};
use crate::cloud::SimulatedCloud;
use crate::error::{Result, require};
use crate::gke::MachineType;
use crate::ids;
use crate::json::JsonPaths;
use crate::names::{check_metadata, check_name, check_resource_labels};

const GLOBAL: &[&str] = &["global"];
const REGIONAL: &[&str] = &["regions"];
const ZONAL: &[&str] = &["zones"];
const EITHER: &[&str] = &["global", "regions"];

const COLLECTIONS: &[Collection] = &[
    Collection::new("addresses", "address", EITHER, address),
    Collection::new("backendServices", "backendService", GLOBAL, balancing::backend_service)
        .patchable(),
    Collection::new("disks", "disk", ZONAL, as_sent),
    Collection::new("firewalls", "firewall", GLOBAL, firewall).patchable(),
    Collection::new("forwardingRules", "forwardingRule", EITHER, forwarding_rule).patchable(),
    Collection::new("healthChecks", "healthCheck", EITHER, health_check).patchable(),
    Collection::new("httpHealthChecks", "httpHealthCheck", GLOBAL, http_health_check).patchable(),
    Collection::new(GROUPS, "instanceGroupManager", &["regions", "zones"], group_settings::finish)
        .patchable(),
    Collection::new("instanceGroups", "instanceGroup", ZONAL, machines::finish_group),
    Collection::new("instances", "instance", ZONAL, machines::finish_machine),
    Collection::new("instanceTemplates", "instanceTemplate", EITHER, template),
    Collection::new("networks", "network", GLOBAL, networks::network).patchable(),
    Collection::new("operations", "operation", &["global", "regions", "zones"], as_sent),
    Collection::new("routers", "router", REGIONAL, routers::router).patchable(),
    Collection::new("subnetworks", "subnetwork", REGIONAL, networks::subnet).patchable(),
    Collection::new("targetPools", "targetPool", REGIONAL, target_pool),
    Collection::new("targetTcpProxies", "targetTcpProxy", GLOBAL, balancing::tcp_proxy),
];

impl Collection {
    pub fn find(plural: &str) -> Option<&'static Self> {
        COLLECTIONS.iter().find(|collection| collection.plural == plural)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        COLLECTIONS.iter().map(|collection| collection.plural)
    }
}

fn as_sent(_: &SimulatedCloud, _: &ComputeId, _: &mut Value) -> Result<()> {
    Ok(())
}

fn address(cloud: &SimulatedCloud, id: &ComputeId, address: &mut Value) -> Result<()> {
    if address.has("network") {
        networks::join(cloud, id, address)?;
    }
    if let Some(subnet) = address.get_mut("subnetwork") {
        resolve(cloud, id, subnet)?;
    }
    if address.text("addressType") == "INTERNAL" {
        address.set_default("address", format!("172.{}.0.0", 16 + ids::hash(&id.path()) % 16));
    }
    if address.text("ipVersion") == "IPV6" {
        address
            .set_default("address", format!("2001:db8:{:x}::", ids::hash(&id.path()) % 0xffff + 1));
    }
    address.set("labelFingerprint", ids::fingerprint(ids::hash(&address["labels"].to_string())));
    address.fill(json!({
        "address": public_address(id),
        "addressType": "EXTERNAL",
        "networkTier": "PREMIUM",
        "status": "RESERVED",
    }));
    check_resource_labels(&address.pairs("labels"))
}

fn firewall(cloud: &SimulatedCloud, id: &ComputeId, rule: &mut Value) -> Result<()> {
    networks::join(cloud, id, rule)?;
    rule.fill(json!({
        "direction": "INGRESS",
        "disabled": false,
        "logConfig.enable": false,
        "priority": 1000,
    }));
    require!(
        rule.has("allowed") != rule.has("denied"),
        "Exactly one of allowed and denied must be specified."
    );
    require!((0..=65535).contains(&rule.int("priority")), "The priority must be from 0 to 65535.");
    if rule.text("direction") == "EGRESS" {
        require!(!rule.has("sourceTags"), "Source tags cannot be specified for egress direction.");
        rule.set_default("destinationRanges", json!(["0.0.0.0/0"]));
    } else if !rule.has("sourceTags") && !rule.has("sourceServiceAccounts") {
        rule.set_default("sourceRanges", json!(["0.0.0.0/0"]));
    }
    for range in [rule.texts("sourceRanges"), rule.texts("destinationRanges")].concat() {
        let valid = range.parse::<IpNet>().is_ok() || range.parse::<std::net::IpAddr>().is_ok();
        require!(valid, "'{range}' is not a valid CIDR address range.");
    }
    for entry in [rule.list("allowed"), rule.list("denied")].into_iter().flatten() {
        require!(entry.has("IPProtocol"), "Each rule needs an IPProtocol.");
        for ports in entry.texts("ports") {
            require!(
                ports.splitn(2, '-').all(|port| port.parse::<u16>().is_ok()),
                "Invalid port range '{ports}'."
            );
        }
    }
    let tags = [rule.texts("sourceTags"), rule.texts("targetTags")].concat();
    tags.iter().try_for_each(|tag| check_name("tags", tag, 63))
}

fn forwarding_rule(cloud: &SimulatedCloud, id: &ComputeId, rule: &mut Value) -> Result<()> {
    if let Some(target) = rule.get_mut("target") {
        resolve(cloud, id, target)?;
    }
    if rule.text("IPAddress").contains('/') {
        let address = id.referred(rule.text("IPAddress"))?.load(cloud)?;
        rule.set("IPAddress", address.text("address"));
    }
    if let Ok(port) = rule.text("portRange").parse::<u16>() {
        rule.set("portRange", format!("{port}-{port}"));
    }
    rule.fill(json!({
        "IPAddress": public_address(id),
        "IPProtocol": "TCP",
        "loadBalancingScheme": "EXTERNAL",
        "networkTier": "PREMIUM",
    }));
    Ok(())
}

fn check_timings(check: &mut Value) -> Result<()> {
    check.fill(json!({
        "checkIntervalSec": 5,
        "timeoutSec": 5,
        "healthyThreshold": 2,
        "unhealthyThreshold": 2,
    }));
    require!(
        check.int("timeoutSec") <= check.int("checkIntervalSec"),
        "timeoutSec must not be greater than checkIntervalSec."
    );
    Ok(())
}

fn health_check(_: &SimulatedCloud, _: &ComputeId, check: &mut Value) -> Result<()> {
    require!(check.has("type"), "A health check needs a type.");
    if let Some(http) = check.get_mut("httpHealthCheck") {
        http.fill(json!({"port": 80, "proxyHeader": "NONE", "requestPath": "/"}));
    }
    check_timings(check)
}

fn http_health_check(_: &SimulatedCloud, _: &ComputeId, check: &mut Value) -> Result<()> {
    check.fill(json!({"port": 80, "requestPath": "/"}));
    check_timings(check)
}

fn target_pool(cloud: &SimulatedCloud, id: &ComputeId, pool: &mut Value) -> Result<()> {
    pool.set_default("sessionAffinity", "NONE");
    let checks = pool.texts("healthChecks");
    require!(
        checks.len() <= 1 && checks.iter().all(|link| link.contains("httpHealthChecks/")),
        "A target pool can have one health check, of the legacy HTTP kind."
    );
    items(pool, "healthChecks").try_for_each(|link| resolve(cloud, id, link))
}

fn template(cloud: &SimulatedCloud, id: &ComputeId, template: &mut Value) -> Result<()> {
    let properties = template.slot("properties");
    check_template(properties)?;
    let spot = properties.flag("scheduling.preemptible")
        || properties.text("scheduling.provisioningModel") == "SPOT";
    properties.slot("scheduling").fill(json!({
        "automaticRestart": !spot,
        "onHostMaintenance": if spot { "TERMINATE" } else { "MIGRATE" },
        "preemptible": false,
        "provisioningModel": "STANDARD",
    }));
    require!(
        !spot || !properties.flag("scheduling.automaticRestart"),
        "A preemptible or Spot instance cannot restart automatically."
    );
    require!(
        !(spot || properties.has("guestAccelerators"))
            || properties.text("scheduling.onHostMaintenance") == "TERMINATE",
        "Preemptible instances and those with accelerators do not support live migration."
    );
    properties.set("metadata.kind", "compute#metadata");
    for (index, disk) in items(properties, "disks").enumerate() {
        disk.fill(json!({
            "deviceName": format!("persistent-disk-{index}"), "index": index,
            "kind": "compute#attachedDisk", "mode": "READ_WRITE", "type": "PERSISTENT",
        }));
    }
    for (index, interface) in items(properties, "networkInterfaces").enumerate() {
        networks::join(cloud, id, interface)?;
        interface.fill(json!({"kind": "compute#networkInterface", "name": format!("nic{index}")}));
        for access in items(interface, "accessConfigs") {
            access.fill(json!({
                "kind": "compute#accessConfig",
                "name": "external-nat",
                "type": "ONE_TO_ONE_NAT",
            }));
        }
    }
    Ok(())
}

fn check_template(properties: &Value) -> Result<()> {
    for field in ["machineType", "disks", "networkInterfaces"] {
        require!(
            properties.has(field),
            "Required field 'resource.properties.{field}' not specified."
        );
    }
    check_resource_labels(&properties.pairs("labels"))?;
    properties.texts("tags.items").iter().try_for_each(|tag| check_name("tags", tag, 63))?;
    let metadata = properties.list("metadata.items").iter();
    check_metadata(
        &metadata.map(|item| (item.text("key"), item.text("value"))).collect::<Vec<_>>(),
        256 * 1024,
    )?;
    let name = properties.text("machineType");
    let machine = MachineType::new(name);
    for disk in properties.list("disks").iter().filter(|disk| disk.flag("boot")) {
        let kind = disk.text("initializeParams.diskType");
        require!(
            machine.boots_from(kind),
            "{kind} disk type cannot be used by {name} machine type."
        );
    }
    for gpu in properties.list("guestAccelerators").iter().map(|gpu| gpu.text("acceleratorType")) {
        require!(
            machine.takes_gpu(gpu),
            "Accelerator type '{gpu}' is not compatible with machine type {name}."
        );
    }
    Ok(())
}
