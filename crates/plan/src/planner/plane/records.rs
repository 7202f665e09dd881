//! Names in DNS. A record has no place for a mark, so it counts as ours by the address that it holds.

use gkeel_kinds::Disruption;
use gkeel_spec::{Id, Kind};
use serde_json::Value as Json;

use super::DeclaredPlane;
use crate::diff::diff;
use crate::planner::builder::Builder;
use crate::planner::{Wanted, simple};
use crate::{Action, Change, FieldChange};

/// The address or the machine that a record is to name.
pub fn target<'a>(record: &Wanted<'a>) -> Option<&'a Id> {
    record.resource.options.plane.as_ref()?.points_at.as_ref()
}

pub fn plan(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>) {
    let is_ours = family.parts(Kind::Instance).any(|it| builder.is_ours(&it.id))
        || (builder.is_ours(&family.id.secret()) && builder.stored_keys(&family.id).is_some());
    for record @ Wanted { id, resource } in family.parts(Kind::DnsRecord) {
        let live = builder.observed.get(id);
        let awaited = target(record).filter(|target| builder.observed.get(target).is_none());
        // Before the cluster is ours, a record that says something else is somebody else's.
        let is_taken =
            live.is_some_and(|live| awaited.is_some() || !diff(resource, live).is_empty());
        if is_taken && !is_ours {
            builder.require_adoption(id, resource);
        }
        let Some(awaited) = awaited else {
            simple::plan(builder, record);
            continue;
        };
        let change = match live {
            None => simple::creation(record),
            Some(live) => {
                let to = Json::from(format!("(the address of {})", awaited.name));
                let field = FieldChange::new("rrdatas", live["rrdatas"].clone(), to);
                let change = Change::new(Action::Update, id.clone(), vec![field]);
                change.at(resource.origin.anchor()).disrupting(Disruption::Traffic)
            }
        };
        builder.change(change.note(format!("written once {} has its address", awaited.name)));
        builder.plan.postponed.insert(id.clone());
    }
}
