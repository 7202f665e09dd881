//! The plans of many roots, and the waves in which they are carried out.

use std::collections::HashSet;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use gkeel_diag::{Diagnostic, RuleId};
use gkeel_engine::{Broken, Cause, Notice, Planned, Root, Wave};
use gkeel_gke::Prices;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::exit::Error;
use crate::views::output::{self, counted, harmless, wrapped};
use crate::views::plan::{self, PlanView, duration, failure_record, tally};

const BOLD: Style = Style::new().bold();

/// Shows why each root failed, and returns that with its path.
pub fn failures(broken: &[Broken]) -> Vec<(String, Error)> {
    let mut shown = HashSet::new();
    let show = |Broken { path, failure }: &Broken| {
        let is_explained = matches!(failure.cause, Cause::Unreadable | Cause::Refused);
        let error = Error::from(failure.clone());
        let message =
            if is_explained { String::new() } else { format!("{path}: {}", error.message) };
        // When Google cannot be reached, every root fails for the same reason.
        if is_explained || shown.insert(error.message.clone()) {
            Error { hints: error.hints.clone(), ..Error::new(message) }.print();
        }
        (path.clone(), error)
    };
    broken.iter().map(show).collect()
}

pub struct FleetView<'a> {
    pub planned: &'a [(Root, Planned)],
    pub failures: &'a [(String, Error)],
    pub prices: &'a Prices,
}

#[derive(Serialize)]
struct FleetRecord<P, F> {
    roots: Vec<RootRecord<P, F>>,
}

#[derive(Serialize)]
struct RootRecord<P, F> {
    path: String,
    #[serde(flatten)]
    plan: Option<P>,
    #[serde(flatten)]
    failure: Option<F>,
}

/// Programs tell a root that failed by its diagnostics, so a refusal of Google's is given one too.
fn with_diagnostic(error: &Error) -> Error {
    let mut findings = error.findings.clone();
    if !findings.diagnostics.iter().any(Diagnostic::is_error) {
        findings.diagnostics.push(Diagnostic::error(RuleId("plan-failed"), &error.message));
    }
    Error { findings, hints: error.hints.clone(), ..Error::new(&error.message) }
}

fn has_news(Planned { plan, .. }: &Planned) -> bool {
    plan.changes.len() + plan.obstacles.len() + plan.left_over.len() + plan.warnings.len() > 0
}

impl<'a> FleetView<'a> {
    fn view(&self, (root, planned): &'a (Root, Planned)) -> PlanView<'a> {
        PlanView::new(planned, &root.target, self.prices)
    }

    /// All of them, sorted by path.
    fn roots(&self) -> Vec<plan::Root<'a>> {
        let planned = self
            .planned
            .iter()
            .map(|it| plan::Root { path: &it.0.path, outcome: Ok(self.view(it)) });
        let failed =
            self.failures.iter().map(|(path, error)| plan::Root { path, outcome: Err(error) });
        let mut roots: Vec<_> = planned.chain(failed).collect();
        roots.sort_by_key(|root| std::path::Path::new(root.path));
        roots
    }

    pub fn record(&self) -> impl Serialize {
        let record = |plan::Root { path, outcome }| RootRecord {
            path: path.to_owned(),
            plan: outcome.as_ref().ok().map(PlanView::record),
            failure: outcome.err().map(|error| failure_record(path, &with_diagnostic(error))),
        };
        FleetRecord { roots: self.roots().into_iter().map(record).collect() }
    }

    pub fn markdown(&self) -> String {
        plan::markdown(&self.roots())
    }

    /// A root of which there is nothing to say is only counted.
    pub fn human(&self, with_obstacles: bool) -> String {
        let heading = AnsiColor::Blue.on_default().bold();
        let mut text = String::new();
        for member in self.planned.iter().filter(|(_, planned)| has_news(planned)) {
            let (path, plan) = (harmless(&member.0.path), self.view(member).human(with_obstacles));
            let _ = writeln!(text, "{heading}== {path} =={heading:#}\n{plan}");
        }
        let plans = self.planned.iter().map(|(_, planned)| &planned.plan);
        let changing = plans.clone().filter(|plan| !plan.changes.is_empty()).count();
        let all = counted(self.planned.len(), "configuration");
        let verdict = match changing {
            0 => format!("No changes in {all}."),
            _ => {
                format!("In {changing} of {all}: {}.", tally(plans.flat_map(|plan| &plan.changes)))
            }
        };
        if !self.planned.is_empty() {
            let _ = writeln!(text, "{BOLD}{verdict}{BOLD:#}");
        }
        if !self.failures.is_empty() {
            let paths: Vec<_> = self.failures.iter().map(|(path, _)| path.as_str()).collect();
            text += &wrapped("Not planned: ", &paths.join(", "));
        }
        text
    }
}

/// `env=dev: shop, batch`.
fn describe(wave: &Wave) -> String {
    let label = wave.label.as_ref().map_or_else(|| "the rest".to_owned(), ToString::to_string);
    let names: Vec<_> = wave.changing.iter().map(|cluster| cluster.name.as_str()).collect();
    format!(
        "{label}: {}",
        if names.is_empty() { "no cluster changes".into() } else { names.join(", ") }
    )
}

/// Nothing, unless there are several.
pub fn waves(waves: &[Wave]) -> String {
    let lines =
        (1..).zip(waves).map(|(number, wave)| wrapped(&format!("  {number}. "), &describe(wave)));
    match waves.len() {
        0 | 1 => String::new(),
        _ => format!("\n{BOLD}Waves:{BOLD:#}\n{}", lines.collect::<String>()),
    }
}

pub fn report(notice: Notice<'_>, as_json: bool) {
    let (word, text, mut record) = match notice {
        Notice::WaveStarts(number, wave) => {
            let clusters: Json = wave.changing.iter().map(ToString::to_string).collect();
            let label = wave.label.as_ref().map(ToString::to_string);
            let record = json!({"wave": number, "label": label, "clusters": clusters});
            ("wave", format!("{number}, {}", describe(wave)), record)
        }
        Notice::Soaking(time) => {
            let text = format!("for {}, before the wave's health is judged", duration(time));
            ("soak", text, json!({"seconds": time.as_secs()}))
        }
        Notice::Health(problem) => ("health", problem.to_owned(), json!({})),
    };
    if as_json {
        (record["event"], record["message"]) = (word.into(), text.into());
        drop(output::print_line(&record));
    } else {
        output::note(&format!(
            "{BOLD}{word:>7}{BOLD:#} {}",
            wrapped("        ", &text).trim_start()
        ));
    }
}
