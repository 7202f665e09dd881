//! Writing gkeel's mark on what is live, and heeding the protection that the mark holds.

use gkeel_spec::{FieldPath, Id, Kind, Protection, Resource};
use serde_json::Value as Json;

use super::builder::{Builder, Chain};
use super::stored_in;
use crate::json::{NULL, text};
use crate::mark::DescriptionMark;
use crate::{Action, Change, Edit, FieldChange, Permission, Reason, Work, mark};

/// The fields of the mark that `live` lacks, or has with another value.
fn differing_marks(resource: &Resource, live: &Json, with_cluster: bool) -> Vec<FieldChange> {
    let from = |path: &FieldPath| path.find(live).cloned().unwrap_or_default();
    (mark::fields(resource, with_cluster, live).into_iter())
        .map(|(path, value)| FieldChange::new(path.clone(), from(&path), value))
        .filter(|field| field.from != field.to)
        .collect()
}

impl Builder<'_> {
    /// Marks a live resource that is not yet ours.
    pub fn adopt(
        &mut self,
        chain: &mut Chain,
        id: &Id,
        resource: &Resource,
        live: &Json,
        with_cluster: bool,
    ) {
        if mark::is_ours(id.kind, live) || self.settings.review {
            return;
        }
        let fields = differing_marks(resource, live, with_cluster);
        let edits = Edit::group(id.kind, &fields);
        if edits.is_empty() {
            return;
        }
        self.require_adoption(id, resource);
        let change = Change::new(Action::Adopt, id.clone(), fields).at(resource.origin.anchor());
        let change = self.change(change);
        self.edit_before_all_else(chain, change, id, edits);
    }

    pub fn require_adoption(&mut self, id: &Id, resource: &Resource) {
        if !self.settings.review && !self.permits(Permission::Adopt) {
            self.obstruct(id, resource.origin.anchor(), Reason::NeedsAdoption);
        }
    }

    /// Brings the mark on a resource of ours up to date: its protection, and a pool's scope.
    pub fn update_mark(
        &mut self,
        chain: &mut Chain,
        id: &Id,
        resource: &Resource,
        live: &Json,
        with_cluster: bool,
    ) {
        if !mark::is_ours(id.kind, live) || self.settings.keep_marks || self.settings.review {
            return;
        }
        let (was, is) = (mark::is_protected(id.kind, live), mark::wants_protection(resource, live));
        let is_labelled = mark::labels_path(id.kind).is_some();
        let mut sent = differing_marks(resource, live, with_cluster);
        sent.retain(|field| match field.path.segments().last().map(String::as_str) {
            Some(mark::SCOPE) => true,
            Some(mark::PROTECTED | "description") => was != is,
            _ => false,
        });
        let edits = Edit::group(id.kind, &sent);
        if edits.is_empty() {
            return;
        }
        let shown = if is_labelled {
            sent
        } else {
            let [from, to] = [was, is].map(|protected| protected.then_some("true"));
            vec![FieldChange::new(FieldPath::from("description").join(mark::PROTECTED), from, to)]
        };
        let note = match (was, is) {
            (false, true) => "only gkeel's mark changes: deletion protection is turned on",
            (true, false) => "only gkeel's mark changes: deletion protection is lifted",
            _ => "only gkeel's mark changes: it records where the pool is declared now",
        };
        let change = Change::new(Action::Update, id.clone(), shown).at(resource.origin.anchor());
        let change = self.change(change.note(note));
        self.edit_before_all_else(chain, change, id, edits);
    }

    /// Changes the mark in `holder`'s description from what the steps so far leave it as.
    pub fn record(
        &mut self,
        chain: &mut Chain,
        change: usize,
        holder: &Id,
        edit: impl FnOnce(&mut DescriptionMark),
    ) {
        let written = self.plan.steps.iter().filter(|step| step.id == *holder);
        let written = written.filter_map(|step| match &step.work {
            Work::Create(body) => body["description"].as_str(),
            Work::Edit(edit) => edit.value("description")?.as_str(),
            _ => None,
        });
        let live = self.observed.get(holder).map(|live| text(live, "description"));
        let texts: Vec<_> = live.into_iter().chain(written).map(DescriptionMark::split).collect();
        let before = texts.iter().rev().find_map(|(_, note)| note.clone()).unwrap_or_default();
        let mut note = before.clone();
        edit(&mut note);
        let description = note.append_to(texts.last().map_or("", |(own, _)| own));
        chain.join(&self.after_steps(|step| stored_in(&step.id) == *holder));
        if note != before {
            self.edit(
                chain,
                change,
                holder,
                Edit::setting(holder.kind, "description", description),
            );
        }
    }

    /// Reports the protection, in the file or in the live mark, that forbids deleting `id`.
    pub fn require_unprotected(&mut self, id: &Id, resource: &Resource) {
        let (options, span) = (&resource.options, resource.origin.anchor());
        if let Some(setting) = options.protected_by() {
            self.obstruct(id, setting.anchor().or(span), Reason::Protected);
        } else if options.protection != Protection::Off && self.is_marked_protected(id) {
            self.obstruct(id, span, Reason::ProtectedByMark);
        }
    }

    /// Reports the config maps that the configuration protects, since they go with their cluster.
    pub fn require_unprotected_contents(&mut self, cluster: &Id) {
        let spec = self.spec;
        let contents =
            spec.resources.iter().filter(|it| it.cluster.is_some() && it.kind != Kind::NodePool);
        for resource in contents {
            if let Some(setting) = resource.options.protected_by()
                && let id = resource.shown_id()
                && id.cluster.is_some()
                && id.cluster == cluster.cluster_id()
            {
                self.obstruct(&id, setting.anchor(), Reason::Protected);
            }
        }
    }

    /// An entry of a list goes by its parent's mark, here and for protection.
    pub fn is_ours(&self, id: &Id) -> bool {
        let id = stored_in(id);
        self.settings.review || mark::is_ours(id.kind, self.observed.get(&id).unwrap_or(&NULL))
    }

    pub fn is_marked_protected(&self, id: &Id) -> bool {
        let id = stored_in(id);
        mark::is_protected(id.kind, self.observed.get(&id).unwrap_or(&NULL))
    }

    /// As [`Self::require_unprotected`], for a live resource that nothing declares.
    pub fn require_unguarded(&mut self, id: &Id) {
        let declared_as = self.observed.declared_id(id);
        if let Some(guard) = self.spec.guards.iter().find(|it| it.resources.matches(&declared_as)) {
            self.obstruct(id, guard.origin.anchor(), Reason::Protected);
        } else if self.settings.elsewhere.guards.iter().any(|it| it.matches(&declared_as)) {
            self.obstruct(id, None, Reason::Protected);
        } else if self.is_marked_protected(id) {
            self.obstruct(id, None, Reason::ProtectedByMark);
        }
    }
}
