//! Plans as one comment on a pull request: a table by cluster, what needs a reader, and the detail.

mod detail;
pub mod text;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt::Write;

use gkeel_diag::Severity;
use gkeel_engine::Findings;
use gkeel_spec::Kind;

use self::text::{ROOM, escape, fitting, folded, row, table_head};
use super::overview::{HEADINGS, Line};
use super::{PlanView, REFUSED, ailing, by_fate, subject, tally, verdict};
use crate::exit::Error;
use crate::views::findings::Record;
use crate::views::output::counted;

const ROOM_FOR_TABLE: usize = 20_000;
const ROOM_FOR_NAMES: usize = 30_000;

/// One configuration, with its plan or the reason why it has none.
pub struct Root<'a> {
    /// Shown only if there are several.
    pub path: &'a str,
    pub outcome: Result<PlanView<'a>, &'a Error>,
}

/// A root that has a plan.
struct Part<'a> {
    /// What its lines begin with: its path, if there are several roots.
    prefix: String,
    view: &'a PlanView<'a>,
    lines: Vec<Line<'a>>,
}

pub fn markdown<'a>(roots: &'a [Root<'a>]) -> String {
    let prefix = |root: &Root<'_>| match roots.len() {
        1 => String::new(),
        _ => format!("{}: ", root.path),
    };
    let part = |root: &'a Root<'a>| {
        let view = root.outcome.as_ref().ok()?;
        Some(Part { prefix: prefix(root), view, lines: view.overview() })
    };
    let parts: Vec<_> = roots.iter().filter_map(part).collect();
    let mut text = heading(&parts, roots.len()) + &table(&parts);

    let mut lists = Lists::default();
    for root in roots {
        match &root.outcome {
            Ok(view) => lists.add_plan(&prefix(root), root.path, view),
            Err(error) => lists.add_failure(&prefix(root), root.path, error),
        }
    }
    for (heading, lines) in lists.0.iter().filter(|(_, lines)| !lines.is_empty()) {
        let (shown, left) = fitting(lines, ROOM.saturating_sub(text.len()) / 3);
        let rest = if left > 0 {
            format!("- {left} more, which `gkeel plan` shows\n")
        } else {
            String::new()
        };
        let _ = write!(text, "\n**{}**\n\n{shown}{rest}", escape(heading));
    }
    let folds = parts.iter().flat_map(|part| part.view.folds(&part.prefix, &part.lines));
    let detail = detail::fit(&folds.collect::<Vec<_>>(), ROOM.saturating_sub(text.len()));
    text + &detail
}

fn heading(parts: &[Part<'_>], roots: usize) -> String {
    let Some(first) = parts.first() else {
        let verdict =
            if roots == 0 { "There is nothing to plan." } else { "No plan could be made." };
        return format!("## Plan\n\n**{verdict}**\n");
    };
    let plans = parts.iter().map(|part| &part.view.planned.plan);
    let verdict = verdict(
        plans.clone().flat_map(|it| &it.changes),
        &plans.flat_map(ailing).collect::<Vec<_>>(),
    );
    let failed = match roots - parts.len() {
        0 => String::new(),
        failed => {
            format!("{failed} of {} could not be planned. In the rest: ", counted(roots, "folder"))
        }
    };
    format!(
        "## Plan for {}\n\n**{failed}{}**\n",
        escape(&first.view.target.to_string()),
        escape(&verdict)
    )
}

/// A row for each cluster that changes. Those for which there is no room, and those that do not
/// change, are named after it.
fn table(parts: &[Part<'_>]) -> String {
    let mut lines: Vec<_> =
        parts.iter().flat_map(|part| part.lines.iter().map(move |line| (part, line))).collect();
    let name = |(part, line): &(&Part<'_>, &Line<'_>)| format!("{}{}", part.prefix, line.name);
    let rows = |lines: &[(&Part<'_>, &Line<'_>)]| {
        let row = |entry: &(&Part<'_>, &Line<'_>)| {
            let mut cells = entry.1.cells().to_vec();
            cells.splice(..1, [name(entry), tally(entry.1.changes.iter().copied())]);
            row(&cells.iter().map(|cell| escape(&cell.replace(" -> ", " → "))).collect::<Vec<_>>())
        };
        fitting(&lines.iter().map(row).collect::<Vec<_>>(), ROOM_FOR_TABLE)
    };
    let (mut shown, mut left) = rows(&lines);
    if left > 0 {
        lines.sort_by_key(|(_, line)| Reverse(line.urgency()));
        (shown, left) = rows(&lines);
    }
    let mut text = String::new();
    if let Some((first, _)) = lines.first() {
        text = table_head(&[&HEADINGS[..1], &["Changes"], &HEADINGS[1..]].concat()) + &shown;
        let about = first.view.about_prices(lines.iter().map(|(_, line)| *line));
        text.extend(about.map(|about| format!("\n{}\n", escape(&about))));
    }
    let crowded = lines.iter().skip(lines.len() - left);
    let crowded = crowded.map(|(part, line)| (part.prefix.as_str(), line.name.clone()));
    let crowded = names("Also changed, and no more disrupted", crowded.collect(), ROOM_FOR_NAMES);
    let room = ROOM_FOR_NAMES.saturating_sub(crowded.len());
    text + &crowded + &names("Unchanged", parts.iter().flat_map(unchanged).collect(), room)
}

fn unchanged<'a>(part: &'a Part<'_>) -> Vec<(&'a str, String)> {
    let changed: HashSet<_> = part.lines.iter().filter_map(|line| line.cluster.as_ref()).collect();
    let declared = part.view.planned.spec().resources.iter();
    let declared =
        declared.filter(|it| matches!(it.kind, Kind::Cluster | Kind::InstanceGroupManager));
    let ids = declared.map(|it| it.shown_id()).filter(|id| !changed.contains(id));
    ids.map(|id| (part.prefix.as_str(), id.name)).collect()
}

/// Each name comes with its root's prefix, which is shown only to tell namesakes apart.
fn names(summary: &str, names: Vec<(&str, String)>, room: usize) -> String {
    if names.is_empty() {
        return String::new();
    }
    let mut seen = HashSet::new();
    let shared: HashSet<_> = names.iter().map(|it| &it.1).filter(|it| !seen.insert(*it)).collect();
    let piece = |(prefix, name): &(&str, String)| match shared.contains(name) {
        true => escape(&format!("{prefix}{name}, ")),
        false => escape(name) + ", ",
    };
    let (shown, left) = fitting(&names.iter().map(piece).collect::<Vec<_>>(), room);
    let all = if left > 0 { format!("{shown}and {left} more") } else { shown };
    let summary = format!("{summary}: {}", counted(names.len(), "cluster"));
    folded(&summary, all.trim_end_matches(", "))
}

/// What is never folded: each heading with its items, the most pressing first.
struct Lists(Vec<(&'static str, Vec<String>)>);

const ERRORS: &str = "Errors";
const WORKLOADS: &str = "Workloads at risk";
const RISKS: &str = "What is cut off";
const FINDINGS: &str = "Findings";

impl Default for Lists {
    fn default() -> Self {
        Self([ERRORS, REFUSED, WORKLOADS, RISKS, FINDINGS].map(|it| (it, Vec::new())).into())
    }
}

impl Lists {
    fn add(
        &mut self,
        heading: &'static str,
        prefix: &str,
        lines: impl IntoIterator<Item = String>,
    ) {
        let items =
            lines.into_iter().map(|line| format!("- {}\n", escape(&format!("{prefix}{line}"))));
        match self.0.iter_mut().find(|(own, _)| *own == heading) {
            Some((_, list)) => list.extend(items),
            None => self.0.push((heading, items.collect())),
        }
    }

    fn add_plan(&mut self, prefix: &str, path: &str, view: &PlanView<'_>) {
        for forecast in &view.planned.plan.forecast {
            let lines = by_fate(forecast).flat_map(|(fate, listed, more)| {
                let lines = listed.iter().map(super::workload).chain(more);
                lines.map(move |line| format!("{fate}: {line}"))
            });
            self.add(WORKLOADS, &format!("{prefix}{}: ", forecast.cluster.name), lines);
        }
        for (change, _) in view.changes() {
            self.add(RISKS, &format!("{prefix}{}: ", subject(&change.id)), change.risks.clone());
        }
        self.add_findings(path, &view.planned.warnings);
        for (heading, lines) in view.sections(true).into_iter().rev() {
            self.add(heading, prefix, lines);
        }
    }

    fn add_failure(&mut self, prefix: &str, path: &str, error: &Error) {
        self.add_findings(path, &error.findings);
        let is_explained = error.findings.diagnostics.iter().any(|it| it.is_error());
        if !is_explained || !error.hints.is_empty() {
            let hints: String = error.hints.iter().map(|hint| format!("; {hint}")).collect();
            self.add(ERRORS, prefix, [format!("{}{hints}", error.message)]);
        }
    }

    fn add_findings(&mut self, path: &str, findings: &Findings) {
        for diagnostic in &findings.diagnostics {
            let Record { rule, severity, message, file, line, help, .. } =
                Record::new(diagnostic, &findings.sources, path);
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            let help = help.map(|help| format!("; {help}")).unwrap_or_default();
            let heading = if severity == Severity::Error { ERRORS } else { FINDINGS };
            self.add(heading, "", [format!("{file}{line}: {message}{help} ({rule})")]);
        }
    }
}
