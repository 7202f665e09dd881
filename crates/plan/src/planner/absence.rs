//! The one place that decides whether a live resource goes because it is not declared.

use gkeel_kinds::Mark;
use gkeel_spec::Id;

use super::builder::Builder;
use crate::{LeftOver, Permission, Reason};

/// What the absence of a resource of ours would mean, if the configuration is whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    /// It was taken out of the list that it was in, which asks for its deletion.
    Dropped,
    /// It stood alone, so it goes only when pruning.
    Prunable,
}

impl Builder<'_> {
    /// Whether the undeclared resource is to be deleted. If not, it is listed as left over.
    pub fn goes(&mut self, id: &Id, absence: Absence) -> bool {
        if !self.answers_for(id) {
            return false;
        }
        let declared_as = self.observed.declared_id(id);
        let elsewhere = &self.settings.elsewhere;
        // What was dropped from a list was declared here, as its mark says. So a mere gap in another
        // configuration, such as a remote module, does not keep it.
        let gaps = elsewhere.gaps.iter().filter(|_| absence == Absence::Prunable);
        let others = elsewhere.unplanned.iter().chain(gaps);
        let doubt = self.spec.coverage.doubt(&declared_as).or_else(|| {
            { others }
                .find(|gap| gap.resources.matches(&declared_as))
                .map(|gap| gap.reason.as_str())
        });
        let reason = match (doubt, absence) {
            (Some(doubt), _) => Some(doubt.to_owned()),
            (None, Absence::Prunable) if self.is_marked_protected(id) => {
                Some("it has deletion protection".to_owned())
            }
            (None, Absence::Prunable) if !self.permits(Permission::Prune) => None,
            (None, _) => {
                self.require_unguarded(id);
                self.require_no_guarded_rename(id);
                return true;
            }
        };
        self.plan.left_over.push(LeftOver { id: id.clone(), reason });
        false
    }

    /// With no state, a block whose name was edited looks like one resource that is new and another
    /// that is dropped. If the new one has `prevent_destroy`, the dropped one may have had it too.
    fn require_no_guarded_rename(&mut self, dropped: &Id) {
        let is_live = |id: &Id| {
            self.observed
                .all_of(id.kind)
                .iter()
                .any(|(live, _)| self.observed.declared_id(live) == *id)
        };
        let renamed = self.spec.of_kind(dropped.kind).find_map(|resource| {
            let (setting, id) = (resource.options.prevent_destroy.as_ref()?, resource.id()?);
            let is_new =
                // What has no mark is a member of a policy, which has no name to edit.
                id.kind.declaration().mark != Mark::Nowhere && id.cluster == dropped.cluster && !is_live(&id);
            is_new.then(|| (setting.anchor(), id.name))
        });
        if let Some((span, new)) = renamed {
            self.obstruct(dropped, span, Reason::MayBeProtected { new });
        }
    }
}
