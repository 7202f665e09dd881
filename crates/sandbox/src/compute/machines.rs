//! Machines that stand alone, and the unmanaged groups that hold them.

use serde_json::{Value, json};

use super::collection::Collection;
use super::fields::{self, items, public_address, resolve};
use super::{ComputeId, LINKS, collection_prefix, networks, operations, resources};
use crate::call::ApiCall;
use crate::cloud::SimulatedCloud;
use crate::error::{ApiResult, Result, require};
use crate::json::JsonPaths;
use crate::names::{check_metadata, last_segment};
use crate::{control_plane, faults, geography, ids};

pub const MACHINES: &str = "instances";
pub const UNMANAGED_GROUPS: &str = "instanceGroups";

pub fn finish_machine(cloud: &SimulatedCloud, id: &ComputeId, machine: &mut Value) -> Result<()> {
    for field in ["machineType", "disks", "networkInterfaces"] {
        require!(machine.has(field), "Required field 'resource.{field}' not specified.");
    }
    let metadata = machine.list("metadata.items").iter();
    check_metadata(
        &metadata.map(|it| (it.text("key"), it.text("value"))).collect::<Vec<_>>(),
        256 * 1024,
    )?;
    let machine_type = id.referred(machine.text("machineType"))?;
    require!(machine_type.scope == id.scope, "The machine type must be of the machine's own zone.");
    require!(
        !faults::matches_fault(&cloud.faults.stock_out, &id.name, &machine_type.name),
        "The zone '{}' does not have enough resources available.",
        id.location()
    );
    machine.set_all(json!({
        "machineType": machine_type.link(),
        "metadata.fingerprint": ids::fingerprint(1),
        "metadata.kind": "compute#metadata",
        "tags.fingerprint": ids::fingerprint(2),
        "status": "RUNNING",
    }));
    machine.fill(
        json!({"scheduling.automaticRestart": true, "scheduling.onHostMaintenance": "MIGRATE"}),
    );
    let others = cloud.store.all::<Value>(&collection_prefix(&id.project, MACHINES));
    let is_free = |address: &str| {
        others.iter().all(|it| it.at("networkInterfaces")[0].text("networkIP") != address)
    };
    let mut free = (2..65_536)
        .map(|host| format!("10.128.{}.{}", host / 256, host % 256))
        .filter(|it| is_free(it));
    for (index, interface) in items(machine, "networkInterfaces").enumerate() {
        networks::join(cloud, id, interface)?;
        let (region, network) =
            (geography::region_of(id.location()), last_segment(interface.text("network")));
        let subnet =
            format!("{LINKS}/projects/{}/regions/{region}/subnetworks/{network}", id.project);
        interface.fill(
            json!({"name": format!("nic{index}"), "networkIP": free.next(), "subnetwork": subnet}),
        );
        require!(
            is_free(interface.text("networkIP")),
            "The IP address is already being used by another resource."
        );
        for access in items(interface, "accessConfigs") {
            access.fill(json!({"name": "external-nat", "natIP": public_address(id), "type": "ONE_TO_ONE_NAT"}));
        }
    }
    Ok(())
}

pub fn finish_group(_: &SimulatedCloud, _: &ComputeId, group: &mut Value) -> Result<()> {
    group.fill(json!({"description": "", "fingerprint": ids::fingerprint(3), "size": 0}));
    Ok(())
}

pub fn route_machine(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
    rest: &[&str],
) -> ApiResult {
    match (call.method, rest) {
        ("POST", []) if id.name.is_empty() => {
            let id = id.sibling(MACHINES, call.body.text("name"));
            operations::run(cloud, call, &id, "insert", |cloud| {
                resources::insert(cloud, call, &id, collection)?;
                let mut machine = id.load(cloud)?;
                items(&mut machine, "disks").for_each(|disk| make_disk(cloud, &id, disk));
                cloud.store.put(&id.key(), &machine);
                control_plane::boot(cloud, &id.project, id.location(), &machine);
                Ok(())
            })
        }
        ("DELETE", []) => operations::run(cloud, call, id, "delete", |cloud| {
            resources::delete(cloud, id)?;
            cloud.store.remove(&id.sibling("disks", &id.name).key());
            for group in cloud.store.all::<Value>(&id.sibling(UNMANAGED_GROUPS, "").key()) {
                let group = id.sibling(UNMANAGED_GROUPS, group.text("name"));
                edit_members(cloud, &group, |members| members.retain(|link| *link != id.link()))?;
            }
            control_plane::power_off(cloud, &id.project, &id.name);
            Ok(())
        }),
        _ => Err(call.no_such_method()),
    }
}

/// A machine tells only where its disk is, and no longer what that was made from.
fn make_disk(cloud: &mut SimulatedCloud, machine: &ComputeId, attached: &mut Value) {
    let (id, made_from) = (
        machine.sibling("disks", &machine.name),
        attached.remove("initializeParams").unwrap_or_default(),
    );
    let mut disk = json!({
        "sizeGb": made_from.at("diskSizeGb"),
        "sourceImage": made_from.at("sourceImage"),
        "type": made_from.at("diskType"),
    });
    fields::stamp(cloud, &id, "disk", &mut disk);
    cloud.store.put(&id.key(), &disk);
    attached.fill(json!({
        "deviceName": "persistent-disk-0", "diskSizeGb": disk.at("sizeGb"), "mode": "READ_WRITE",
        "source": id.link(), "type": "PERSISTENT",
    }));
}

fn members_key(group: &ComputeId) -> String {
    format!("unmanaged-members/{}", group.path())
}

fn members(cloud: &SimulatedCloud, group: &ComputeId) -> Vec<String> {
    cloud.store.get(&members_key(group)).unwrap_or_default()
}

fn edit_members(
    cloud: &mut SimulatedCloud,
    id: &ComputeId,
    edit: impl FnOnce(&mut Vec<String>),
) -> Result<()> {
    let (mut group, mut all) = (id.load(cloud)?, members(cloud, id));
    edit(&mut all);
    group.set("size", all.len());
    if let Some(first) = all.first() {
        group.set(
            "network",
            id.referred(first)?.load(cloud)?.at("networkInterfaces")[0].at("network").clone(),
        );
    }
    cloud.store.put(&id.key(), &group);
    cloud.store.put(&members_key(id), &all);
    Ok(())
}

pub fn route_group(
    cloud: &mut SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
    rest: &[&str],
) -> ApiResult {
    match (call.method, rest) {
        ("POST", ["listInstances"]) => {
            id.load(cloud)?;
            let listed = members(cloud, id)
                .into_iter()
                .map(|link| json!({"instance": link, "status": "RUNNING"}));
            let mut reply = json!({"kind": "compute#instanceGroupsListInstances"});
            reply.edit_list("items", |items| items.extend(listed));
            Ok(reply.to_string())
        }
        ("POST", ["addInstances"]) => operations::run(cloud, call, id, "addInstances", |cloud| {
            for entry in call.body.list("instances") {
                let mut link = entry.at("instance").clone();
                resolve(cloud, id, &mut link)?;
                let link = link.as_str().unwrap_or_default().to_owned();
                require!(
                    id.referred(&link)?.scope == id.scope,
                    "The instance must be in the group's zone."
                );
                require!(
                    !members(cloud, id).contains(&link),
                    "The resource '{link}' is already a member."
                );
                edit_members(cloud, id, |members| members.push(link))?;
            }
            Ok(())
        }),
        ("POST", ["setNamedPorts"]) => operations::run(cloud, call, id, "setNamedPorts", |cloud| {
            let mut group = id.load(cloud)?;
            group.set("namedPorts", call.body.at("namedPorts").clone());
            resources::save(cloud, id, collection, group)
        }),
        ("DELETE", []) => operations::run(cloud, call, id, "delete", |cloud| {
            resources::delete(cloud, id).map(|()| cloud.store.remove(&members_key(id)))
        }),
        _ => resources::route(cloud, call, id, collection, rest),
    }
}
