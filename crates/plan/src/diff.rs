//! The fields in which a live resource differs from what is wanted.
//!
//! What is written is compared, and what is left out is not, except where the reader or the change
//! table says that absence means off.

use gkeel_gke::{PoolView, added};
use gkeel_schema::{Message, Type};
use gkeel_spec::{Author, FieldPath, Kind, LeftOut, Node, Origin, Resource};
use serde_json::Value as Json;

use crate::change::is_secret;
use crate::compare::{Place, top_field, writable_field};
use crate::json::{NULL, at, is_zero, items, text};
use crate::table::{self, How, Quirk};
use crate::{FieldChange, left_out, mark};

pub fn diff(resource: &Resource, live: &Json) -> Vec<FieldChange> {
    let mut found = as_written(resource, live);
    if resource.options.left_out == LeftOut::Reset {
        found.extend(resets(resource, live, &found));
    }
    found
}

/// The live settings that stay although they are left out, and that an exact document would reset.
pub fn undeclared(resource: &Resource, live: &Json) -> Vec<FieldChange> {
    match resource.options.left_out {
        LeftOut::Listed => resets(resource, live, &as_written(resource, live)),
        LeftOut::Settled | LeftOut::Reset => Vec::new(),
    }
}

fn resets(resource: &Resource, live: &Json, written: &[FieldChange]) -> Vec<FieldChange> {
    let mut found = as_written(&left_out::spelled_out(resource), live);
    found.retain(|field| {
        let overlaps =
            |it: &FieldChange| it.path.starts_with(&field.path) || field.path.starts_with(&it.path);
        left_out::is_in_place(resource, field) && !written.iter().any(overlaps)
    });
    found
}

fn as_written(resource: &Resource, live: &Json) -> Vec<FieldChange> {
    let mut differ = Differ { resource, live, found: Vec::new() };
    let origin = &resource.origin;
    let zeroed = resource.options.zero_when_absent.clone();
    let root =
        Visit { keys: Vec::new(), wanted: Some(&resource.body), origin, whole: false, zeroed };
    if resource.body.is_unknown() {
        return Vec::new();
    }
    for (name, child, here) in root.children(live, &[]) {
        if let Some(ty) = top_field(resource.kind, name) {
            differ.field(&Place::new(resource.kind, name, ty), &child, here);
        }
    }
    differ.found
}

/// Whether a pool that lacks the field has the wanted value all the same, in this cluster.
pub fn is_so_by_default(field: &FieldChange, cluster: &Json) -> bool {
    let quirks = table::of(Kind::NodePool).quirks(&field.path.segments().join("."));
    is_zero(&field.from)
        && quirks.iter().any(|quirk| {
            matches!(quirk, Quirk::UnlessInherited(value, setting)
                if field.to == *value && is_zero(at(cluster, setting)))
        })
}

/// The wanted side of a field.
struct Visit<'a> {
    keys: Vec<&'a str>,
    wanted: Option<&'a Node>,
    /// Of the field, or of the nearest one above it that is written.
    origin: &'a Origin,
    /// Whether absence means off here.
    whole: bool,
    /// The fields below it whose absence means off, as dotted paths from here.
    zeroed: Vec<&'a str>,
}

impl<'a> Visit<'a> {
    fn child(&self, key: &'a str) -> Self {
        let wanted = self.wanted.and_then(|node| node.get(key));
        let placed = wanted.map(|node| &node.origin).filter(|origin| origin.anchor().is_some());
        Self {
            keys: [&self.keys[..], &[key]].concat(),
            wanted,
            origin: placed.unwrap_or(self.origin),
            whole: self.whole,
            zeroed: Vec::new(),
        }
    }

    /// The fields that can differ, in order and with their live values: those that are written, and
    /// of the live ones those whose absence means off, and `others`.
    fn children(&self, live: &'a Json, others: &[&'a str]) -> Vec<(&'a str, Self, &'a Json)> {
        let written = self.wanted.and_then(Node::as_map).into_iter().flat_map(|map| map.keys());
        let set = live.as_object().filter(|_| self.whole).into_iter().flat_map(|map| map.keys());
        let named = written.chain(set).map(String::as_str).chain(others.iter().copied());
        let zeroed = self.zeroed.iter().map(|path| path.split_once(['.']).unwrap_or((path, "")));
        let mut all: Vec<_> = zeroed.map(|(name, below)| (name, Some(below))).collect();
        all.extend(named.map(|name| (name, None)));
        all.sort_by_key(|(name, _)| *name);
        let child = |same: &[(&'a str, Option<&'a str>)]| {
            let (name, here) = same.first().map(|(name, _)| (*name, &live[name]))?;
            if here.is_null() && self.wanted.and_then(|node| node.get(name)).is_none() {
                return None;
            }
            let mut child = self.child(name);
            for below in same.iter().filter_map(|(_, below)| *below) {
                if below.is_empty() { child.whole = true } else { child.zeroed.push(below) }
            }
            Some((name, child, here))
        };
        all.chunk_by(|one, other| one.0 == other.0).filter_map(child).collect()
    }

    fn is_under(&self, path: &FieldPath) -> bool {
        self.keys.get(..path.segments().len()).is_some_and(|start| start == path.segments())
    }
}

struct Differ<'a> {
    resource: &'a Resource,
    live: &'a Json,
    found: Vec<FieldChange>,
}

impl Differ<'_> {
    fn field(&mut self, place: &Place, visit: &Visit<'_>, here: &Json) {
        let options = &self.resource.options;
        if visit.wanted.is_none() && !visit.whole && visit.zeroed.is_empty() {
            return;
        }
        if visit.wanted.is_some_and(Node::is_unknown)
            || options.ignore.iter().any(|ignored| visit.is_under(ignored))
            || matches!(place.how, Some(How::NotCompared(_)))
            || self.is_left_to_google(place, visit)
        {
            return;
        }
        let here = place.live(self.live, here);
        match place.ty {
            Type::Message(message) => {
                let before = self.found.len();
                self.message(place, message, visit, here);
                // A message that was left out goes whole. Emptied field by field, it would be invalid.
                let goes = visit.wanted.is_none() && visit.whole && switch_of(message).is_none();
                if goes && self.found.len() > before && matches!(place.how, Some(How::Routed(_))) {
                    self.found.truncate(before);
                    self.push(visit, here, Json::Null);
                }
            }
            Type::Map(ty) => self.map(place, ty, visit, here),
            _ => self.leaf(place, visit, here),
        }
    }

    /// Whether a field that the user left unset or off is one that Google may set by itself.
    fn is_left_to_google(&self, place: &Place, visit: &Visit<'_>) -> bool {
        let unset = visit.wanted.is_none();
        let off = |node: &Node| place.is_zero(&node.to_json());
        let body = &self.resource.body;
        place.quirks.iter().any(|quirk| match quirk {
            Quirk::Chosen | Quirk::Minimum => unset,
            Quirk::Filled => visit.wanted.is_none_or(|n| n.origin.author != Author::User && off(n)),
            Quirk::Twin(other) | Quirk::Echo(other) => {
                visit.wanted.is_none_or(off)
                    && body.at(other).is_some_and(|twin| !off(twin) || unset)
            }
            Quirk::Unechoed(other) => {
                let beside = at(self.live, other);
                is_zero(at(self.live, &place.path))
                    && !is_zero(beside)
                    && body
                        .at(other)
                        .is_none_or(|node| node.is_unknown() || node.to_json() == *beside)
            }
            Quirk::Bundled(hardware) => {
                let bundles = |machine: &str| hardware.comes_with(machine);
                let machine = text(self.live, "config.machineType");
                let wanted = body.at("config.machineType").and_then(Node::as_str);
                visit.wanted.is_none_or(off) && bundles(machine) && wanted.is_none_or(bundles)
            }
            _ => false,
        })
    }

    fn message(
        &mut self,
        place: &Place,
        message: &'static Message,
        visit: &Visit<'_>,
        here: &Json,
    ) {
        let written = visit.wanted.and_then(Node::as_map);
        if let (Some(written), Some(switch)) = (written, switch_of(message)) {
            let is_add_on = place.path.starts_with("addonsConfig.");
            let was_on = here[switch] == true;
            // An empty add-on is its switch at false, and so is an empty message whose presence counts.
            let flips = written.is_empty() && was_on && (is_add_on || place.has(&Quirk::Presence));
            let appears = place.has(&Quirk::Presence) && here.is_null() && says_off(visit, switch);
            if flips || appears {
                return self.push(&visit.child(switch), &here[switch], false.into());
            }
        }
        let (unused, displaced) = inactive_fields(place, visit, here);
        for (name, child, here) in visit.children(here, &displaced) {
            let ty = writable_field(message, name).filter(|_| !unused.contains(&name));
            let Some(ty) = ty else { continue };
            let place = place.child(name, ty);
            if child.wanted.is_none() && displaced.contains(&name) && !place.is_zero(here) {
                self.push(&child, here, Json::Null);
            } else {
                self.field(&place, &child, here);
            }
        }
    }

    fn map(&mut self, place: &Place, ty: &'static Type, visit: &Visit<'_>, here: &Json) {
        let entry = place.child("*", ty);
        let written = visit.wanted.and_then(Node::as_map);
        let ignored =
            |it: &Visit<'_>| self.resource.options.ignore.iter().any(|path| it.is_under(path));
        for (key, node) in written.into_iter().flatten().filter(|(_, node)| !node.is_null()) {
            let (child, wanted) = (visit.child(key), node.to_json());
            let same = here.get(key).is_some_and(|live| entry.same(&wanted, live));
            if !same && !ignored(&child) && !node.any(&Node::is_unknown) {
                self.push(&child, &here[key], wanted);
            }
        }
        let Resource { kind, options, .. } = self.resource;
        let is_shared = options.shared
            || (options.shares_labels
                && mark::labels_path(*kind).unwrap_or("labels") == place.path);
        if is_shared || (written.is_none() && !visit.whole) {
            return;
        }
        for (key, live) in here.as_object().into_iter().flatten() {
            let child = visit.child(key);
            if child.wanted.is_none() && !place.is_added(key) && !ignored(&child) {
                self.push(&child, live, Json::Null);
            }
        }
    }

    fn leaf(&mut self, place: &Place, visit: &Visit<'_>, here: &Json) {
        let mut wanted = match visit.wanted {
            Some(node) if node.any(&Node::is_unknown) => return,
            Some(node) => node.to_json(),
            None if visit.whole => Json::Null,
            None => return,
        };
        if (visit.wanted.is_some() && place.leaves_choice_to_google(&wanted))
            || place.same(&wanted, here)
        {
            return;
        }
        for quirk in place.quirks {
            if let Quirk::OnlyWith(value, list) = quirk
                && wanted != *value
                && self.resource.body.get(list).is_none()
                && !self.resource.options.zero_when_absent.contains(list)
                && !is_zero(&self.live[list])
            {
                let change = self.change(visit, &self.live[list], Json::Null);
                self.found.push(FieldChange { path: FieldPath::from(*list), ..change });
            }
        }
        let mut googles = Vec::new();
        match place.ty {
            Type::List(_) => {
                if place.has(&Quirk::Shared) {
                    wanted = place.with_live_entries(&wanted, here);
                }
                googles.extend(place.added(&wanted, here).into_iter().cloned());
                wanted = items(&wanted).iter().chain(&googles).cloned().collect();
                googles.retain(|entry| !self.is_taint_set_by_hand(entry));
            }
            Type::Bool if wanted.is_null() && place.same(&false.into(), &NULL) => {
                wanted = false.into()
            }
            _ => {}
        }
        self.found.push(FieldChange { googles, ..self.change(visit, here, wanted) });
    }

    /// Whether GKE gives such a taint only to other kinds of pool, and so would not keep it here.
    fn is_taint_set_by_hand(&self, entry: &Json) -> bool {
        let mut own = added::taints(PoolView(self.live));
        entry["key"].as_str().is_some_and(|key| own.all(|(own, _)| own != key))
    }

    fn push(&mut self, visit: &Visit<'_>, from: &Json, to: Json) {
        self.found.push(self.change(visit, from, to));
    }

    fn change(&self, visit: &Visit<'_>, from: &Json, to: Json) -> FieldChange {
        let path: FieldPath = visit.keys.iter().copied().collect();
        FieldChange {
            span: visit.origin.anchor(),
            secret: is_secret(&self.resource.body, &path),
            effect: table::of(self.resource.kind).effect(&visit.keys.join(".")),
            ..FieldChange::new(path, from.clone(), to)
        }
    }
}

fn switch_of(message: &Message) -> Option<&'static str> {
    ["enabled", "disabled"].into_iter().find(|name| message.field(name).is_some())
}

fn says_off(visit: &Visit<'_>, switch: &str) -> bool {
    visit.wanted.and_then(|node| node.get(switch)).is_none_or(|node| node.as_bool() == Some(false))
}

/// The fields of a message that mean nothing as it is written, and those that it displaces.
fn inactive_fields(
    place: &Place,
    visit: &Visit<'_>,
    here: &Json,
) -> (Vec<&'static str>, Vec<&'static str>) {
    let written = |name: &str| visit.wanted.and_then(|node| node.get(name));
    let effective = |name: &str| written(name).map_or_else(|| here[name].clone(), Node::to_json);
    let (mut unused, mut displaced) = (Vec::new(), Vec::new());
    for quirk in place.quirks {
        match quirk {
            Quirk::Unused(switch, value, fields) if effective(switch) == *value => {
                unused.extend(*fields)
            }
            Quirk::OneOf(groups) => {
                let chosen =
                    |name: &&str| written(name).is_some_and(|node| !is_zero(&node.to_json()));
                if groups.iter().any(|group| group.iter().any(chosen)) {
                    let others = groups.iter().filter(|group| !group.iter().any(chosen));
                    displaced.extend(others.copied().flatten());
                }
            }
            _ => {}
        }
    }
    (unused, displaced)
}

/// Says which written fields do nothing, because the switch that they need is left out and is off.
pub fn idle_fields(resource: &Resource, live: &Json) -> Vec<String> {
    let mut found = Vec::new();
    for row in table::of(resource.kind).rows() {
        for quirk in &row.quirks {
            let Quirk::Unused(switch, value, fields) = quirk else { continue };
            let Some(written) = resource.body.at(&row.path) else { continue };
            if written.get(switch).is_none() && at(live, &row.path)[switch] == *value {
                let idle = fields
                    .iter()
                    .filter(|f| written.get(f).is_some_and(|n| !is_zero(&n.to_json())));
                let path = &row.path;
                found.extend(idle.map(|field| {
                    format!("{path}.{field} has no effect while {path}.{switch} is {value}")
                }));
            }
        }
    }
    found.sort();
    found
}
