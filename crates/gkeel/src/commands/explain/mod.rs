//! `gkeel explain`

mod field;
mod kind;

use anstyle::Style;
use gkeel_check::{Example, Rule};
use gkeel_formats::FieldGuide;

use crate::exit::{Ending, Error, ExitStatus};
use crate::views::output;

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Args {
    /// A rule, such as min-count-above-max, a field, such as nodePools.config.gcfsConfig, or a kind,
    /// such as Subnetwork
    /// [default: list the rules]
    #[arg(value_name = "RULE|FIELD|KIND")]
    topic: Option<String>,
    /// Print the reference of all rules, as Markdown
    #[arg(long, conflicts_with = "topic")]
    markdown: bool,
}

pub fn run(args: &Args) -> Ending {
    output::print(&match args.topic.as_deref() {
        None if args.markdown => gkeel_check::reference(),
        None => list(),
        Some(topic) => explain(topic)?,
    })?;
    Ok(ExitStatus::Success)
}

fn explain(topic: &str) -> Result<String, Error> {
    let text = gkeel_check::find(topic)
        .map(rule)
        .or_else(|| kind::describe(topic))
        .or_else(|| Some(field::describe(&FieldGuide::find(topic)?)));
    text.ok_or_else(|| {
        let fields = if topic.contains('-') { Vec::new() } else { field::suggestions(topic) };
        let hint = match fields[..] {
            [] => gkeel_check::hint_for(topic),
            _ => format!("did you mean `{}`?", fields.join("` or `")),
        };
        Error::new(format!("`{topic}` is neither a rule nor a field")).hint(hint)
    })
}

fn list() -> String {
    let groups = gkeel_check::groups().iter().map(|group| {
        let rules =
            group.rules.iter().map(|rule| format!("  {:8} {}\n", rule.severity.as_str(), rule.id));
        format!("{BOLD}{}{BOLD:#}\n{}", group.title, rules.collect::<String>())
    });
    groups.collect::<Vec<_>>().join("\n")
}

fn rule(rule: &Rule) -> String {
    let Example { frame, bad, good } = rule.example;
    let indented =
        |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
    format!(
        "{BOLD}{}{BOLD:#} ({})\n\n{}\n\n{}\n\n{BOLD}Bad.{BOLD:#} {}:\n\n{}\n{BOLD}Good:{BOLD:#}\n\n{}\n{BOLD}Source:{BOLD:#}\n\n{}",
        rule.id,
        rule.severity.as_str(),
        wrapped(rule.summary(), 0),
        wrapped(&rule.reason(), 0),
        frame.caption(),
        indented(bad),
        indented(good),
        indented(&rule.sources().join("\n")),
    )
}

/// Prose, in lines that fit a terminal of 80 columns once they are indented.
fn wrapped(text: &str, indent: usize) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    textwrap::fill(&words.join(" "), output::folding(79 - indent))
}
