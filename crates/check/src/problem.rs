//! What a rule returns, and how that becomes a finding in the user's words.

use gkeel_diag::{Diagnostic, Fix, RuleId, Severity, Sources, Span};
use gkeel_spec::{Author, FieldPath, Origin, Resource};

use crate::Finding;
use crate::field::{Field, Text};

pub(crate) struct Problem<'a> {
    message: String,
    help: Option<String>,
    involved: Vec<InvolvedField<'a>>,
    /// Whether the first field is at fault, wherever the others are written.
    blames_first: bool,
    /// A value and what should stand in its place.
    fix: Option<(Text<'a>, &'a str)>,
}

/// A field that takes part in a problem.
struct InvolvedField<'a> {
    resource: &'a Resource,
    origin: &'a Origin,
    path: FieldPath,
    name: String,
    place: Option<Span>,
}

impl<'a, T> Field<'a, T> {
    pub fn problem(&self, message: impl Into<String>) -> Problem<'a> {
        Problem {
            message: message.into(),
            help: None,
            involved: Vec::new(),
            blames_first: false,
            fix: None,
        }
        .and(self)
    }

    /// A problem with a map entry's key.
    pub fn key_problem(&self, message: impl Into<String>) -> Problem<'a> {
        let mut problem = self.problem(message);
        problem.involved.iter_mut().for_each(|field| field.place = field.origin.anchor());
        problem
    }
}

impl<'a> Problem<'a> {
    /// Adds the other half of a conflict.
    pub fn and<T>(mut self, field: &Field<'a, T>) -> Self {
        let (resource, origin) = (field.resource, &field.node.origin);
        let is_collection = field.node.as_map().is_some() || field.node.as_list().is_some();
        let place = match field.path[..] {
            [] => resource.origin.anchor(),
            _ if is_collection => origin.anchor(),
            _ => origin.span,
        };
        let (path, name) = (field.path.iter().copied().collect(), field.to_string());
        self.involved.push(InvolvedField { resource, origin, path, name, place });
        self
    }

    pub fn and_all<'f, T: 'f>(self, fields: impl IntoIterator<Item = &'f Field<'a, T>>) -> Self
    where
        'a: 'f,
    {
        fields.into_iter().fold(self, Self::and)
    }

    /// Adds the bound that the first field is measured against. The finding stays at that field.
    pub fn against<T>(self, bound: &Field<'a, T>) -> Self {
        Self { blames_first: true, ..self.and(bound) }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn fix(self, wrong: &Text<'a>, right: Option<&'a str>) -> Self {
        Self { fix: right.map(|right| (wrong.clone(), right)), ..self }
    }

    /// Whether it is about nothing that the files say.
    pub fn is_only_live(&self) -> bool {
        self.involved.iter().all(|field| field.origin.author == Author::Live)
    }

    pub fn into_finding(self, rule: RuleId, severity: Severity, sources: &Sources) -> Finding {
        let place = self.place();
        let mut diagnostic = Diagnostic::new(rule, severity, self.full_message()).at(place);
        for field in self.written().filter(|field| field.place != place) {
            let text = match field.path.segments() {
                [] => "declared here".to_owned(),
                _ => format!("{} is set here", field.name),
            };
            if diagnostic.labels.iter().all(|label| Some(label.span) != field.place) {
                diagnostic = diagnostic.label(field.place, text);
            }
        }
        diagnostic.help = self.full_help();
        diagnostic.fix = self.fix.and_then(|(wrong, right)| literal_fix(&wrong, right, sources));
        let fields = self.involved.into_iter().map(|field| (field.resource.shown_id(), field.path));
        Finding { diagnostic, fields: fields.collect() }
    }

    fn written(&self) -> impl Iterator<Item = &InvolvedField<'a>> {
        self.involved.iter().filter(|field| field.origin.author == Author::User)
    }

    /// The last line that the user wrote for these fields, in the file of the first. If they wrote
    /// none, the place where one would go.
    fn place(&self) -> Option<Span> {
        let written = || self.written().filter_map(|field| field.place);
        let file = written().next().map(|span| span.file);
        let candidates = written().take(if self.blames_first { 1 } else { usize::MAX });
        let last = candidates.filter(|span| Some(span.file) == file).max();
        let first = self.involved.first()?;
        last.or(first.place).or(first.resource.origin.anchor())
    }

    /// Adds the module inputs that hold the fields involved.
    fn full_message(&self) -> String {
        let mut holders = Vec::new();
        for holder in self.involved.iter().filter_map(|field| field.origin.holder.as_deref()) {
            let holder = format!("`{holder}`");
            if !self.message.contains(&holder) && !holders.contains(&holder) {
                holders.push(holder);
            }
        }
        match holders[..] {
            [] => self.message.clone(),
            _ => format!("{} (in {})", self.message, holders.join(" and ")),
        }
    }

    /// Adds which values the user did not choose.
    fn full_help(&self) -> Option<String> {
        let defaults = self.involved.iter().filter(|field| {
            field.origin.author == Author::ModuleDefault && field.origin.spelling.is_some()
        });
        let notes = defaults
            .map(|field| format!("{} is not set, so the module's default applies", field.name));
        let live = self.involved.iter().filter(|field| field.origin.author == Author::Live);
        let live =
            live.map(|field| format!("{} is not set, so its live value applies", field.name));
        let parts: Vec<_> = notes.chain(live).chain(self.help.clone()).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// An edit only where the value stands in the file as it is, and was not computed.
fn literal_fix(wrong: &Text<'_>, right: &str, sources: &Sources) -> Option<Fix> {
    let span = wrong.node.origin.span.filter(|_| wrong.is_written())?;
    let file = sources.file(span.file)?;
    let written = file.text.get(span.range())?;
    let is_literal = written.trim_matches(['"', '\'']) == wrong.value;
    is_literal.then(|| Fix { span, replacement: written.replacen(wrong.value, right, 1) })
}
