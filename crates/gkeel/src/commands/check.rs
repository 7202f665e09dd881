//! `gkeel check`

use std::collections::HashSet;
use std::path::PathBuf;

use gkeel_check::Options;
use gkeel_diag::{RuleId, Severity};
use gkeel_engine::{Check, Checked, Corrected};

use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{ReadArgs, TreeArgs, open_input, rule_id};
use crate::views::findings::{self, Record};
use crate::views::output::{self, counted};

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files, folders of them, Terraform folders, or - for standard input
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    tree: TreeArgs,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
    /// Also give security advice, which never fails the check
    #[arg(long)]
    advice: bool,
    /// Do not report this rule; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_id)]
    allow: Vec<RuleId>,
    /// Correct the mistakes that have only one possible correction
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum FindingsFormat {
    #[default]
    Human,
    Json,
    Sarif,
    Github,
}

pub fn run(args: &Args) -> Ending {
    let piped = args.paths.iter().filter(|path| path.as_os_str() == "-").count();
    if piped > 1 {
        return Err(Error::usage("standard input can be read only once"));
    }
    if piped > 0 && args.fix {
        return Err(Error::usage("--fix changes files, so it cannot be used on standard input"));
    }
    let checked = check_all(args)?;
    // Over a whole tree, remarks on what was left unread would bury the findings.
    for Checked { path, notes, .. } in checked.iter().filter(|one| !one.searched_out) {
        let place = if checked.len() > 1 { format!("{path}: ") } else { String::new() };
        notes.iter().for_each(|note| output::note(&output::harmless(&format!("{place}{note}\n"))));
    }
    output::name_flags_idle_in_all(checked.iter().map(|one| &one.idle_flags));
    let (records, text) = merge(&checked, args.format);
    let severities: Vec<_> = records.iter().map(|record| record.severity).collect();
    match args.format {
        FindingsFormat::Human => output::print(&(text + &conclusion(&severities, &checked, args)))?,
        FindingsFormat::Github => output::print_data(text)?,
        FindingsFormat::Json => output::print_json(&serde_json::json!({"diagnostics": records}))?,
        FindingsFormat::Sarif => output::print_json(&findings::sarif(&records))?,
    }
    let failing = if args.strict { Severity::Warning } else { Severity::Error };
    Ok(if severities.iter().any(|one| *one >= failing) {
        ExitStatus::Failure
    } else {
        ExitStatus::Success
    })
}

/// With `--fix`, what is left once the files have been corrected.
fn check_all(args: &Args) -> Result<Vec<Checked>, Error> {
    let options = Options {
        advice: args.advice,
        allow: args.allow.clone(),
        allow_read_errors: true,
        ..Options::default()
    };
    let mut check = Check::new(args.read.settings(), options);
    let mut idle = args.tree.exclude.clone();
    for path in &args.paths {
        if args.tree.recursive {
            let own = check.add_tree(open_input(path)?, &args.tree.exclude)?;
            idle.retain(|glob| own.contains(glob));
        } else {
            check.add(open_input(path)?);
        }
    }
    TreeArgs::note_idle(&idle);
    let checked = if args.fix { check.fix(announce)? } else { check.run() };
    if checked.is_empty() {
        return Err(Error::new("found no configuration that gkeel manages")
            .hint("`gkeel init` writes a first file"));
    }
    Ok(checked)
}

fn announce(Corrected { file, count, had_other_links }: Corrected<'_>) {
    if had_other_links {
        output::warn(&format!("{file} had other hard links, and they keep the old text"));
    }
    output::note(&format!("Made {} in {}\n", counted(count, "correction"), output::harmless(file)));
}

/// The records and, in the forms that are text, that text. A mistake in a module that several
/// configurations call is listed once.
fn merge(checked: &[Checked], format: FindingsFormat) -> (Vec<Record>, String) {
    let (mut records, mut text) = (Vec::new(), String::new());
    let mut earlier = HashSet::new();
    for Checked { path, sources, diagnostics, .. } in checked {
        let mut human = findings::renderer(sources);
        let mut own = Vec::new();
        for diagnostic in diagnostics {
            let record = Record::new(diagnostic, sources, path);
            let file =
                std::fs::canonicalize(&record.file).unwrap_or_else(|_| record.file.clone().into());
            let key = (file, record.line, record.column, record.text());
            if earlier.contains(&key) {
                continue;
            }
            match format {
                FindingsFormat::Human => text.push_str(&human(diagnostic)),
                FindingsFormat::Github => text.push_str(&findings::github(&record)),
                FindingsFormat::Json | FindingsFormat::Sarif => {}
            }
            own.push(key);
            records.push(record);
        }
        earlier.extend(own);
    }
    (records, text)
}

fn conclusion(severities: &[Severity], checked: &[Checked], args: &Args) -> String {
    let mut line = findings::summary(severities);
    if checked.len() > 1 || args.tree.recursive {
        line = format!("{line} in {}", counted(checked.len(), "configuration"));
    }
    let fixable = checked.iter().flat_map(|one| &one.diagnostics).filter(|one| one.fix.is_some());
    match fixable.count().min(severities.len()) {
        count if count > 0 && !args.fix => format!("{line}; `--fix` corrects {count}\n"),
        _ => line + "\n",
    }
}
