//! A worker pool's new instance template, shown as its differences from the one in use.

use gkeel_gke::{GroupView, link};
use gkeel_spec::{FieldPath, Kind, Node};
use serde_json::Value as Json;

use super::builder::{Builder, Chain};
use super::{Wanted, kubelet, simple};
use crate::FieldChange;
use crate::json::{at, is_zero, items, text};

/// What a pool can set, under `properties`. Google fills in so much else that only these are compared.
/// A template has one disk and one interface, so a list on the way stands for its first entry.
const SETTINGS: [&str; 13] = [
    "machineType",
    "canIpForward",
    "tags.items",
    "guestAccelerators",
    "scheduling.preemptible",
    "scheduling.provisioningModel",
    "disks.initializeParams.diskSizeGb",
    "disks.initializeParams.diskType",
    "disks.initializeParams.sourceImage",
    "networkInterfaces.network",
    "networkInterfaces.subnetwork",
    "networkInterfaces.accessConfigs.type",
    "serviceAccounts.email",
];

pub fn create(builder: &mut Builder<'_>, wanted: &Wanted<'_>, live_group: Option<&Json>) {
    let mut change = simple::creation(wanted);
    let in_use = live_group.and_then(|group| GroupView(group).template()).and_then(|path| {
        builder.observed.of_kind(Kind::InstanceTemplate).find(|(id, _)| id.to_string() == path)
    });
    if let Some((old, live)) = in_use {
        let body = &wanted.resource.body;
        change.fields =
            SETTINGS.iter().filter_map(|path| setting_change(path, live, body)).collect();
        change.fields.extend(user_data_changes(live, &body.to_json()));
        change = change.note(format!("shown against {}, which it succeeds", old.name));
    }
    let change = builder.change(change);
    let mut chain = Chain::default();
    simple::create(builder, &mut chain, change, wanted);
    builder.provide(&wanted.id, &chain);
}

fn setting_change(setting: &str, live: &Json, body: &Node) -> Option<FieldChange> {
    let path = FieldPath::from(format!("properties.{setting}").as_str());
    let mut keys = path.segments().iter();
    let from = keys.clone().fold(live, |value, key| &value.get(0).unwrap_or(value)[key]);
    let node =
        keys.try_fold(body, |it, key| it.as_list().and_then(<[_]>::first).unwrap_or(it).get(key));
    let (from, to) = (plain(from), plain(&node.map(Node::to_json).unwrap_or_default()));
    (from != to).then(|| FieldChange {
        span: node.and_then(|node| node.origin.anchor()),
        secret: node.is_some_and(|node| node.any(&|part| part.origin.secret)),
        ..FieldChange::new(path, from, to)
    })
}

/// A value without what Google may add to it: a link's host, a list's order, a default.
fn plain(value: &Json) -> Json {
    match value {
        _ if is_zero(value) || value == "STANDARD" => Json::Null,
        Json::String(link) => link::path(link).into(),
        Json::Array(entries) => {
            let mut entries = entries.clone();
            entries.sort_by_key(Json::to_string);
            entries.into()
        }
        _ => value.clone(),
    }
}

/// The Ignition config of a template or a machine. It is empty if there is none.
pub fn user_data(holder: &Json) -> &str {
    let metadata = items(at(holder.get("properties").unwrap_or(holder), "metadata.items"));
    metadata.iter().find(|item| item["key"] == "user-data").map_or("", |it| text(it, "value"))
}

/// The files, units and users that differ, by name alone: their contents may be secret.
pub fn user_data_changes(old: &Json, new: &Json) -> Vec<FieldChange> {
    let [old, new] = [old, new].map(user_data);
    let Some(parts) = gkeel_ignition::changes(old, new) else {
        return vec![FieldChange::new("userData", "(present)", "(changed)")];
    };
    let field = |part: gkeel_ignition::EntryChange| {
        let (from, to) = match part.action {
            gkeel_ignition::EntryAction::Added => (None, Some("(added)")),
            gkeel_ignition::EntryAction::Removed => (Some("(present)"), None),
            gkeel_ignition::EntryAction::Changed => (Some("(present)"), Some("(changed)")),
        };
        FieldChange::new(FieldPath::from_iter(["userData", part.kind, &part.name]), from, to)
    };
    kubelet::changes(old, new).into_iter().chain(parts.into_iter().map(field)).collect()
}
