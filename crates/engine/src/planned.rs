//! A plan, with the configuration and the observations that it was made from.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use gkeel_diag::{Diagnostic, RuleId, Sources};
use gkeel_gke::pool_name::has_suffix;
use gkeel_live::Observed;
use gkeel_plan::{FieldChange, Obstacle, Plan, Reason, Settings, Step, Work, abridged};
use gkeel_spec::{Dialect, Id, Kind, Resource, Spec};

use crate::{Cause, Failure, Findings, ValidReading};

pub struct Planned {
    pub(crate) read: Arc<ValidReading>,
    /// The plans of a fleet share one.
    pub observed: Arc<Observed>,
    /// The job's, with what its narrowing came to.
    pub(crate) settings: Settings,
    pub plan: Plan,
    /// What the reader and the rules found. None of it forbids this plan.
    pub warnings: Findings,
}

impl Planned {
    pub fn spec(&self) -> &Spec {
        &self.read.spec
    }

    /// The reader's remarks, and what the preflight could not check.
    pub fn notes(&self) -> Vec<String> {
        [&self.spec().notes[..], &self.plan.notes].concat()
    }

    pub fn sources(&self) -> &Sources {
        &self.read.sources
    }

    /// For each change, the steps that make it.
    pub fn steps_by_change(&self) -> Vec<Vec<&Step>> {
        let mut steps = vec![Vec::new(); self.plan.changes.len()];
        // Making sure that things are still as planned takes no time, and would only crowd the plan.
        let is_shown = |step: &&Step| !matches!(step.work, Work::AwaitNodes(0) | Work::LookAgain);
        for step in self.plan.steps.iter().filter(is_shown) {
            step.changes
                .first()
                .and_then(|change| steps.get_mut(*change))
                .into_iter()
                .for_each(|own| own.push(step));
        }
        steps
    }

    /// Fails if the plan has an obstacle.
    pub fn require_applicable(&self) -> Result<(), Failure> {
        let diagnostics = self.errors(|_| true);
        if diagnostics.is_empty() {
            return Ok(());
        }
        let findings = Findings { diagnostics, sources: self.read.sources.clone() };
        Err(Failure { findings, ..Cause::Refused.into() })
    }

    pub(crate) fn errors(&self, chosen: impl Fn(&Obstacle) -> bool) -> Vec<Diagnostic> {
        let mut seen = HashSet::new();
        let (obstacles, unlisted) = abridged(self.plan.obstacles.iter().filter(|it| chosen(it)));
        // One missing value may stop a hundred resources, and is still one mistake.
        let distinct = obstacles.into_iter().filter(|o| {
            !o.reason.spoils_plan() || o.span.is_none() || seen.insert((o.span, o.reason.id()))
        });
        let error = |obstacle: &Obstacle| {
            Diagnostic::error(RuleId(obstacle.reason.id()), obstacle.to_string())
                .at(obstacle.span)
                .help(self.help(obstacle))
        };
        let rest = unlisted.map(|(rule, text)| Diagnostic::error(RuleId(rule), text));
        distinct.map(error).chain(rest).collect()
    }

    pub(crate) fn help(&self, obstacle: &Obstacle) -> String {
        match &obstacle.reason {
            Reason::FutileReplacement { field, .. }
                if let Some(resource) = self.declaration(&obstacle.id) =>
            {
                how_to_ignore(resource, field)
            }
            _ => obstacle.help(),
        }
    }

    /// The id under which a live resource stands among `declared`. A pool that Terraform made has no
    /// label that tells, but may have a random suffix.
    pub(crate) fn declared_id(&self, live: &Id, declared: &BTreeSet<Id>) -> Id {
        let id = self.observed.declared_id(live);
        let is_stranger = id.kind == Kind::NodePool && !declared.contains(&id);
        match id.name.rsplit_once('-') {
            Some((stem, _)) if is_stranger && has_suffix(&id.name, stem) => {
                Id { name: stem.to_owned(), ..id.clone() }
            }
            _ => id,
        }
    }

    pub(crate) fn declaration(&self, live: &Id) -> Option<&Resource> {
        let id = self
            .declared_id(live, &self.spec().of_kind(live.kind).map(Resource::shown_id).collect());
        self.spec().of_kind(id.kind).find(|resource| resource.shown_id() == id)
    }
}

pub(crate) fn how_to_ignore(resource: &Resource, field: &FieldChange) -> String {
    let path = field.path.to_string();
    let argument = gkeel_terraform::provider::spelling(resource.kind, &path);
    match (&resource.dialect, argument) {
        (Dialect::Yaml, _) if !resource.is_part() => {
            let is_entry = resource.kind == Kind::NodePool && !resource.options.stands_alone;
            let prefix = if is_entry { "nodePools." } else { "" };
            format!("to accept Google's value, add `{prefix}{path}` to `options.ignore`")
        }
        (Dialect::Provider, Some(argument)) => {
            let argument = argument.replace('.', "[0].");
            format!("to accept Google's value, add `{argument}` to `ignore_changes`")
        }
        // A module call and a worker pool have no list of fields to ignore.
        _ => "to accept Google's value, write it in the configuration".to_owned(),
    }
}
