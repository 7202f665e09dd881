//! A fleet's status: a table, and below it what needs a person.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use gkeel_engine::status::{ClusterStatus, Concern};
use gkeel_gke::Status;
use gkeel_gke::{Price, Prices};
use jiff::civil::Date;
use serde_json::{Value as Json, json};

use crate::views::cost::{dollars, source, to_hundredths};
use crate::views::output::{counted, harmless, wrapped};
use crate::views::plan::markdown::text::{ROOM, escape, fitting, row, table_head};
use crate::views::table::table;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const HEADINGS: [&str; 8] =
    ["Cluster", "Channel", "Version", "Next", "Support", "Freeze", "USD/mo", "Health"];
const COST_COLUMN: usize = 6;

pub struct StatusView<'a> {
    pub clusters: &'a [ClusterStatus],
    /// Why clusters may be missing.
    pub problems: &'a [String],
    pub prices: &'a Prices,
}

/// One word, with the colour of its row's end.
fn health(cluster: &ClusterStatus) -> (&'static str, AnsiColor) {
    let has = |kind| cluster.findings.iter().any(|finding| finding.kind == kind);
    match cluster.status.as_deref().map(Status::parse) {
        None => ("missing", AnsiColor::Red),
        Some(Status::Error) => ("error", AnsiColor::Red),
        _ if has(Concern::Condition) => ("ailing", AnsiColor::Red),
        Some(Status::Provisioning | Status::Reconciling | Status::Stopping) => {
            ("busy", AnsiColor::Cyan)
        }
        _ if !cluster.findings.is_empty() => ("look", AnsiColor::Yellow),
        Some(Status::Unknown(_)) => ("unknown", AnsiColor::Yellow),
        _ => ("ok", AnsiColor::Green),
    }
}

/// `1.35.5`, without GKE's build.
fn short(version: &str) -> String {
    version.split('-').next().unwrap_or(version).to_owned()
}

impl StatusView<'_> {
    /// With its location, if its project has another of that name.
    fn name(&self, ClusterStatus { id, .. }: &ClusterStatus) -> String {
        let namesakes = self
            .clusters
            .iter()
            .filter(|it| (&it.id.project, &it.id.name) == (&id.project, &id.name));
        if namesakes.count() > 1 {
            format!("{} ({})", id.name, id.location)
        } else {
            id.name.clone()
        }
    }

    fn cells(&self, cluster: &ClusterStatus) -> Vec<String> {
        let cells = [
            Some(self.name(cluster)),
            cluster.channel.as_deref().map(str::to_lowercase),
            cluster.version.as_deref().map(short),
            cluster.upgrade_target.as_deref().map(short),
            cluster.end_of_support.map(|day| day.to_string()),
            cluster.frozen_until.map(|day| day.strftime("%b %-d").to_string()),
            cluster.monthly.as_ref().map(dollars),
            Some(health(cluster).0.to_owned()),
        ];
        cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())).into()
    }

    fn projects(&self) -> impl Iterator<Item = (&str, &[ClusterStatus])> {
        let groups = self.clusters.chunk_by(|one, other| one.id.project == other.id.project);
        groups.filter_map(|group| Some((group.first()?.id.project.as_str(), group)))
    }

    fn conclusion(&self) -> String {
        if self.clusters.is_empty() {
            let verdict = if self.problems.is_empty() { "was found" } else { "could be read" };
            return format!("No cluster {verdict}.");
        }
        let total: Price = self.clusters.iter().filter_map(|it| it.monthly.clone()).sum();
        let needy = match self.clusters.iter().filter(|it| !it.findings.is_empty()).count() {
            0 => "no findings".to_owned(),
            count => format!("{count} with findings"),
        };
        format!(
            "{}, {needy}; {} USD a month.",
            counted(self.clusters.len(), "cluster"),
            dollars(&total)
        )
    }

    fn about_prices(&self) -> Option<String> {
        (!self.clusters.is_empty())
            .then(|| format!("At {}, for the nodes that run now.", source(self.prices)))
    }

    pub fn human(&self) -> String {
        // One table for all projects, so that their columns line up.
        let headings = HEADINGS.map(str::to_uppercase).to_vec();
        let rows: Vec<_> =
            [headings].into_iter().chain(self.clusters.iter().map(|it| self.cells(it))).collect();
        let table = table(&rows, &[COST_COLUMN]);
        let mut lines = table.lines();
        let heading = lines.next().unwrap_or_default();
        let mut text = String::new();
        for (project, clusters) in self.projects() {
            let _ = writeln!(text, "{BOLD}{}{BOLD:#}\n{heading}", harmless(project));
            for (cluster, line) in clusters.iter().zip(&mut lines) {
                let (word, colour) = health(cluster);
                let (start, style) = (line.strip_suffix(word).unwrap_or(line), colour.on_default());
                let _ = writeln!(text, "{start}{style}{word}{style:#}");
            }
            for cluster in
                clusters.iter().filter(|it| !it.findings.is_empty() || !it.notes.is_empty())
            {
                let style = health(cluster).1.on_default().bold();
                let _ = writeln!(text, "\n{style}{}{style:#}", harmless(&self.name(cluster)));
                text.extend(cluster.findings.iter().map(|it| wrapped("  - ", &it.message)));
                for note in &cluster.notes {
                    let _ = writeln!(text, "{DIM}{}{DIM:#}", wrapped("  note: ", note).trim_end());
                }
            }
            text += "\n";
        }
        let _ = writeln!(text, "{BOLD}{}{BOLD:#}", self.conclusion());
        text.extend(
            self.about_prices().map(|it| format!("{DIM}{}{DIM:#}\n", wrapped("", &it).trim_end())),
        );
        text
    }

    pub fn markdown(&self) -> String {
        let mut lines = vec![format!("## Status\n\n**{}**\n", escape(&self.conclusion()))];
        lines.extend(self.problems.iter().map(|it| format!("\n**Incomplete:** {}\n", escape(it))));
        for (project, clusters) in self.projects() {
            lines.push(format!("\n### {}\n{}", escape(project), table_head(&HEADINGS)));
            let mut items = Vec::new();
            for cluster in clusters {
                lines.push(row(&Vec::from_iter(self.cells(cluster).iter().map(|it| escape(it)))));
                let name = escape(&self.name(cluster));
                let remarks = cluster.findings.iter().map(|it| &it.message).chain(&cluster.notes);
                items.extend(remarks.map(|remark| format!("- **{name}**: {}\n", escape(remark))));
            }
            lines.extend((!items.is_empty()).then(|| "\n".to_owned()).into_iter().chain(items));
        }
        let (mut text, left) = fitting(&lines, ROOM);
        if left > 0 {
            text += "\nThere is no room for the rest. `gkeel status` shows it all.\n";
        }
        text.extend(self.about_prices().map(|about| format!("\n{}\n", escape(&about))));
        text
    }

    /// It is a contract: fields are only ever added.
    pub fn record(&self) -> Json {
        let day = |day: Option<Date>| day.map(|day| day.to_string());
        let cluster = |it: &ClusterStatus| {
            json!({
                "name": it.id.to_string(),
                "status": it.status,
                "channel": it.channel,
                "version": it.version,
                "endOfSupport": day(it.end_of_support),
                "upgradeTarget": it.upgrade_target,
                "frozenUntil": day(it.frozen_until),
                "monthlyUsd": it.monthly.as_ref().map(|price| to_hundredths(price.usd)),
                "unpriced": it.monthly.iter().flat_map(|price| &price.unpriced).collect::<Vec<_>>(),
                "nodePools": it.pools,
                "findings": it.findings,
                "notes": it.notes,
            })
        };
        json!({"clusters": self.clusters.iter().map(cluster).collect::<Json>(), "problems": self.problems})
    }
}
