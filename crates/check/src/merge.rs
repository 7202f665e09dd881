//! One finding for each cause.

use std::collections::{HashMap, HashSet};

use gkeel_diag::rule::{ENUM_VALUE_INVALID, PROVIDER_ARGUMENTS_CONFLICT, READ_ONLY_FIELD};
use gkeel_diag::{Diagnostic, RuleId, Severity, Span};
use gkeel_spec::{FieldPath, Kind, Spec};

use crate::Finding;
use crate::rules::ECHOED_BY_GOOGLE;

/// The copies that `count` makes of a mistake share their places, and differ at most in numbers.
#[derive(PartialEq, Eq, Hash)]
struct FindingKey {
    rule: RuleId,
    places: Vec<Span>,
    words: String,
}

impl FindingKey {
    fn of(diagnostic: &Diagnostic) -> Self {
        let places: Vec<_> = places(diagnostic).collect();
        let words =
            diagnostic.message.replace(|c: char| c.is_ascii_digit() && !places.is_empty(), "");
        Self { rule: diagnostic.rule, places, words }
    }
}

fn places(diagnostic: &Diagnostic) -> impl Iterator<Item = Span> {
    diagnostic.span.into_iter().chain(diagnostic.labels.iter().map(|label| label.span))
}

#[derive(Default)]
pub(crate) struct MergedFindings {
    list: Vec<Finding>,
    by_cause: HashMap<FindingKey, usize>,
}

impl MergedFindings {
    pub fn add(&mut self, finding: Finding) {
        let index =
            *self.by_cause.entry(FindingKey::of(&finding.diagnostic)).or_insert(self.list.len());
        match self.list.get_mut(index) {
            Some(earlier) => earlier.fields.extend(finding.fields),
            None => self.list.push(finding),
        }
    }

    /// Adds the reader's findings. Where both sides speak of one place, the more exact one stays.
    pub fn beside(self, read: impl Iterator<Item = Diagnostic>) -> Vec<Finding> {
        let mut all = Self::default();
        read.for_each(|diagnostic| all.add(Finding { diagnostic, fields: Vec::new() }));
        let key = |finding: &Finding| Some((finding.diagnostic.span?, finding.diagnostic.rule));
        let said: HashSet<_> = all.list.iter().filter_map(key).collect();
        let mut all = all.list;
        // Where the provider refuses a pair of arguments, Google's refusal of them adds nothing.
        let read = all.iter().map(|finding| &finding.diagnostic);
        let conflicts = read.filter(|it| it.rule == PROVIDER_ARGUMENTS_CONFLICT && it.is_error());
        let refused: HashSet<_> = conflicts.flat_map(places).collect();
        all.extend(self.list.into_iter().filter(|own| {
            let is_pair = matches!(
                own.diagnostic.rule.0,
                "autopilot-setting-forbidden" | "settings-exclusive"
            );
            key(own).is_none_or(|key| !said.contains(&key))
                && !(is_pair && places(&own.diagnostic).any(|place| refused.contains(&place)))
        }));

        let is_general = |one: &Finding| one.diagnostic.rule == ENUM_VALUE_INVALID;
        let exact =
            all.iter().filter(|one| !is_general(one) && one.diagnostic.severity > Severity::Advice);
        let places: HashSet<_> = exact.filter_map(|one| one.diagnostic.span).collect();
        all.retain(|one| {
            !is_general(one) || one.diagnostic.span.is_none_or(|span| !places.contains(&span))
        });
        all
    }
}

/// A worker pool is never sent itself: what it says is written with its instance template.
pub(crate) fn extend_to_templates(findings: &mut [Finding], spec: &Spec) {
    let mut templates = HashMap::<_, Vec<_>>::new();
    for template in spec.of_kind(Kind::InstanceTemplate) {
        templates.entry(template.worker_pool.as_deref()).or_default().push(template);
    }
    for Finding { fields, .. } in findings {
        let pools = fields.iter().filter(|(id, _)| id.kind == Kind::WorkerPool);
        let parts = pools.filter_map(|(id, _)| templates.get(&Some(&id.name))).flatten();
        let parts: Vec<_> = parts.map(|part| (part.shown_id(), FieldPath::default())).collect();
        fields.extend(parts);
    }
}

/// A file with fields that only Google sets is a pasted description of something live. What Google
/// itself put there is no mistake of the user's, so it draws only a warning.
pub(crate) fn soften_in_descriptions(findings: &mut [Finding], read: &[Diagnostic]) {
    let pasted = read.iter().filter(|it| it.rule == READ_ONLY_FIELD);
    let files: HashSet<_> = pasted.filter_map(|it| Some(it.span?.file)).collect();
    for Finding { diagnostic, .. } in findings {
        if diagnostic.span.is_some_and(|span| files.contains(&span.file))
            && ECHOED_BY_GOOGLE.contains(&diagnostic.rule.0)
        {
            diagnostic.severity = Severity::Warning;
        }
    }
}
