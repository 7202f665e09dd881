//! Resources that are created, patched and deleted with no more to it.

use gkeel_kinds::{ClusterTie, Mark, Removal, Replacement};
use gkeel_live::Query;
use gkeel_spec::{Dialect, Id, Kind};
use serde_json::Value as Json;

use super::absence::Absence;
use super::builder::{Builder, Chain, Differences};
use super::{Declared, Wanted};
use crate::change::all_fields;
use crate::diff::diff;
use crate::json::{at, put};
use crate::{Action, Change, Edit, FieldChange, Reason, Work};
use crate::{mark, table};

const RESTORED: &str =
    "a deleted one keeps this name, so it is restored; whoever held it holds it again";

pub fn plan(builder: &mut Builder<'_>, wanted: &Wanted<'_>) {
    let Wanted { id, resource } = wanted;
    let cluster = resource.cluster.as_ref().and_then(|cluster| cluster.id());
    let is_new = cluster.as_ref().is_some_and(|cluster| builder.new_clusters.contains(cluster));
    let mut chain = Chain::default();
    if let Some(cluster) = &id.cluster {
        chain = builder.after(&cluster.id());
        if !is_new && builder.observed.get(&cluster.id()).is_none() {
            return builder.obstruct(
                id,
                resource.origin.anchor(),
                Reason::NoCluster(cluster.clone()),
            );
        }
        if !is_new && !builder.knows(Query::Resource(id.clone())) {
            return;
        }
    }
    if let Some(parent) = id.entry().map(|entry| entry.parent)
        && !builder.spec.of_kind(parent.kind).any(|declared| declared.shown_id() == parent)
        && !builder.is_ours(&parent)
    {
        let (at_fault, reason) = match builder.observed.get(&parent) {
            Some(_) => (&parent, Reason::NotOurs),
            None => (id, Reason::Missing(parent.to_string())),
        };
        return builder.obstruct(at_fault, resource.origin.anchor(), reason);
    }
    match builder.observed.get(id).filter(|_| !(is_new && id.cluster.is_some())) {
        None if let Some(note) = postponement(builder, wanted) => {
            builder.change(creation(wanted).note(note));
            builder.plan.postponed.insert(id.clone());
        }
        None => {
            let mut change = creation(wanted);
            if let Some(deleted) = builder.restores(id) {
                if !mark::is_ours(id.kind, deleted) {
                    builder.require_adoption(id, resource);
                }
                change = change.note(RESTORED);
            }
            let change = builder.change(change);
            create(builder, &mut chain, change, wanted);
        }
        Some(live) => update(builder, &mut chain, wanted, live),
    }
    builder.provide(id, &chain);
}

/// Why a new resource must wait for a further pass: its own values, or those of something that it
/// refers to, are known only once this plan has made another resource.
fn postponement(builder: &Builder<'_>, Wanted { id, resource }: &Wanted<'_>) -> Option<String> {
    let mut sources = id.referred(&resource.body.to_json());
    sources.extend(id.entry().map(|entry| entry.parent));
    if let Some(source) = sources.iter().find(|it| builder.plan.postponed.contains(it)) {
        return Some(format!("made once the {} {} exists", source.kind, source.short_name()));
    }
    let later = id.kind.declaration().known_later?;
    sources.extend(resource.cluster.as_ref().and_then(|cluster| Some(cluster.id()?.id())));
    let is_made = |change: &Change| {
        matches!(change.action, Action::Create | Action::Replace)
            && change.id.kind == later.once
            && sources.contains(&change.id)
    };
    let may_become_known =
        resource.dialect != Dialect::Yaml && !resource.body.unknowns().is_empty();
    (may_become_known && builder.plan.changes.iter().any(is_made)).then(|| later.note.to_owned())
}

pub fn creation(Wanted { id, resource }: &Wanted<'_>) -> Change {
    Change::new(Action::Create, id.clone(), all_fields(&resource.body)).at(resource.origin.anchor())
}

pub fn create(builder: &mut Builder<'_>, chain: &mut Chain, change: usize, wanted: &Wanted<'_>) {
    let Wanted { id, resource } = wanted;
    builder.require_known(id, resource);
    let (table, mut body) = (table::of(id.kind), resource.body.to_json());
    for (field, value) in table.demanded() {
        if at(&body, field).is_null() {
            put(&mut body, field, value.clone());
        }
    }
    builder.then(chain, &[change], id, Work::Create(mark::stamp(resource, false, body)));
    let mut later = all_fields(&resource.body);
    later.retain(|field| {
        let row = table.governing(&field.path.segments().join("."));
        row.is_some_and(|row| row.after_creation.is_some())
    });
    builder.edit(chain, change, id, Edit::group(id.kind, &later));
    if id.kind == Kind::ConfigMap {
        // A new cluster may come with a config map of this name.
        let marks = mark::fields(resource, false, &Json::Null).into_iter();
        let mut fields = all_fields(&resource.body);
        fields.extend(marks.map(|(path, value)| FieldChange::new(path, Json::Null, value)));
        builder.edit(chain, change, id, Edit::group(id.kind, &fields));
    }
}

fn update(builder: &mut Builder<'_>, chain: &mut Chain, wanted: &Wanted<'_>, live: &Json) {
    let Wanted { id, resource } = wanted;
    builder.adopt(chain, id, resource, live, false);
    let differences = Differences::new(id.kind, diff(resource, live));
    let span = resource.origin.anchor();
    if !differences.immutable.is_empty() {
        builder.require_unprotected(id, resource);
        let refusal = match id.kind.declaration().replacement {
            Replacement::Refused(why) => Some(why),
            Replacement::Allowed => cannot_become_ours(builder, id),
        };
        if let Some(why) = refusal {
            let unsupported = differences.immutable.into_iter().map(|field| (field, why)).collect();
            return builder
                .refuse_unsupported(id, &Differences { unsupported, ..Default::default() });
        }
        if holds_backups(builder, id) {
            builder.obstruct(id, span, Reason::HoldsBackups);
        }
        let cause = differences.cause();
        let change = Change::new(Action::Replace, id.clone(), differences.into_all())
            .disrupting(id.kind.declaration().loss);
        let change =
            builder.change(change.at(span).note(cause).note("it is deleted, and then made again"));
        // Whatever its successor refers to is there before it goes.
        id.referred(&resource.body.to_json()).iter().for_each(|it| chain.join(&builder.after(it)));
        builder.then(chain, &[change], id, Work::Delete { drained: false });
        return create(builder, chain, change, wanted);
    }
    builder.update_mark(chain, id, resource, live, false);
    builder.refuse_unsupported(id, &differences);
    if !differences.routed.is_empty() {
        let edits = Edit::group(id.kind, &differences.routed);
        let mut change = Change::new(Action::Update, id.clone(), differences.routed).at(span);
        if let Some(why) = cannot_become_ours(builder, id) {
            change = change.note(why);
        }
        let change = builder.change(change);
        builder.edit(chain, change, id, edits);
    }
}

/// Why a live resource may never be deleted: it is not ours, and adopting it would not change that.
pub fn cannot_become_ours(builder: &Builder<'_>, id: &Id) -> Option<&'static str> {
    match id.kind.declaration().mark {
        Mark::DescriptionAtCreation if !builder.is_ours(id) => {
            Some("gkeel did not create it, and it cannot be marked")
        }
        Mark::Nowhere => Some("it has no place for a mark, so gkeel cannot tell who created it"),
        Mark::Labels(_) | Mark::Description | Mark::DescriptionAtCreation | Mark::Parent => None,
    }
}

pub fn holds_backups(builder: &mut Builder<'_>, id: &Id) -> bool {
    id.kind == Kind::BackupPlan
        && builder.knows(Query::Backups(id.clone()))
        && builder.observed.has_backups.get(id) == Some(&true)
}

/// Deletes a resource at the end of `chain`, unless it is a backup plan with backups.
pub fn delete(builder: &mut Builder<'_>, chain: &mut Chain, id: &Id) {
    if holds_backups(builder, id) {
        return builder.keep(id, "it holds backups");
    }
    let change =
        Change::new(Action::Delete, id.clone(), Vec::new()).disrupting(id.kind.declaration().loss);
    let change = builder.change(change);
    builder.then(chain, &[change], id, Work::Delete { drained: false });
}

/// The kinds of which a cluster's own may be left over, although they lie outside it.
pub fn pruned_with_clusters() -> impl Iterator<Item = Kind> {
    Kind::all().filter(|kind| {
        let declaration = kind.declaration();
        declaration.removal == Removal::Pruned
            && matches!(declaration.cluster, ClusterTie::Field(_) | ClusterTie::Serves)
    })
}

/// What we made for a declared cluster, and that is not declared.
fn orphans(builder: &Builder<'_>, declared: &Declared<'_>) -> Vec<Id> {
    (pruned_with_clusters().flat_map(|kind| builder.observed.of_kind(kind)))
        .filter(|(id, live)| mark::is_ours(id.kind, live) && !declared.ids.contains(id))
        .filter(|(id, live)| {
            mark::served_cluster(id.kind, live)
                .is_some_and(|cluster| declared.ids.contains(&cluster.id()))
        })
        .map(|(id, _)| id.clone())
        .collect()
}

pub fn left_over(builder: &mut Builder<'_>, declared: &Declared<'_>) {
    for id in orphans(builder, declared) {
        if !builder.is_outside(&id) && builder.goes(&id, Absence::Prunable) {
            // It may have been renamed, so what is declared of its kind is made first.
            let mut chain = Chain::default();
            declared.of_kind(id.kind).for_each(|wanted| chain.join(&builder.after(&wanted.id)));
            delete(builder, &mut chain, &id);
        }
    }
}
