//! What the user is told in a line: what was not known, not read, or not managed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use gkeel_diag::rule::MISSING_REQUIRED_INPUT;
use gkeel_diag::{Diagnostic, Files};
use gkeel_hcl::{Callee, Evaluator, Mode};
use gkeel_kinds::terraform::Group;

use super::blocks::{Managed, is_primary};
use super::managed::is_taken_over;

/// How many names a note lists.
const SHOWN: usize = 4;

pub fn of(eval: &Evaluator, all: &[Managed], groups: &[Group]) -> Vec<String> {
    let declarations = eval.declarations();
    let managed: HashSet<_> = all.iter().filter_map(|it| it.resource.origin.span).collect();
    let others = declarations.iter().filter(|it| it.mode == Mode::Resource && !is_primary(it));
    let others = others.filter(|it| !is_taken_over(it, groups));
    let others: Vec<_> = others.filter(|it| !managed.contains(&it.header)).collect();
    let is_absent = |target: &Callee| matches!(target, Callee::NotInstalled);
    let absent =
        declarations.iter().filter(|it| it.call().is_some_and(|call| is_absent(&call.target)));
    let missing = eval.missing_variables().into_iter().map(|(name, _)| format!("var.{name}"));
    let blocks = if others.len() == 1 { "block is" } else { "blocks are" };
    let notes = [
        listed(missing).map(|names| {
            format!(
                "No value for {names}: what depends on that is unknown. Use --var or --var-file."
            )
        }),
        listed(absent.map(ToString::to_string))
            .map(|names| format!("Not read, since `init` has not downloaded it: {names}.")),
        listed(others.iter().map(|it| it.kind.to_string()))
            .map(|types| format!("{} other resource {blocks} not managed: {types}.", others.len())),
    ];
    notes.into_iter().flatten().collect()
}

/// A plan that fails shows no notes, and its errors name only the first unknown that they meet. So
/// where a `--var-file` seems forgotten, a warning names every variable, and the files that set one.
pub fn forgotten_variables(
    eval: &Evaluator,
    all: &[Managed],
    folder: &Path,
    disk: &Files,
) -> Option<Diagnostic> {
    let missing = eval.missing_variables();
    let names = listed(missing.iter().map(|(name, _)| format!("var.{name}")))?;
    let sets_one = |line: &str| {
        let name = line.split(['=', ':']).next().unwrap_or_default().trim().trim_matches('"');
        missing.iter().any(|(wanted, _)| **wanted == *name)
    };
    let below = |folder: &Path| -> Vec<PathBuf> {
        let names = disk.list(folder).unwrap_or_default().into_iter();
        names
            .filter(|it| !it.as_encoded_bytes().starts_with(b"."))
            .map(|it| folder.join(it))
            .collect()
    };
    let near = below(folder).into_iter().flat_map(|path| [below(&path), vec![path]].concat());
    let files = near.map(|path| path.strip_prefix(".").unwrap_or(&path).display().to_string());
    let files = files.filter(|name| {
        name.trim_end_matches(".json").ends_with(".tfvars") && disk.is_file(Path::new(name))
    });
    let files = listed(files.filter(|name| {
        disk.text(Path::new(name)).is_ok_and(|it| it.content.lines().any(sets_one))
    }));
    let will_fail =
        eval.has_errors() || all.iter().any(|it| it.resource.unknown_identity().is_some());
    let help = match files {
        Some(files) => format!("did you forget --var-file? There are values in {files}"),
        None if will_fail => "pass --var-file FILE, or --var NAME=VALUE".to_owned(),
        None => return None,
    };
    let warning =
        Diagnostic::warning(MISSING_REQUIRED_INPUT, format!("no value is given for {names}"));
    Some(warning.at(missing.first().map(|(_, span)| *span)).help(help))
}

pub fn of_guesses(references: &BTreeSet<String>) -> Option<String> {
    listed(references.iter().cloned()).map(|names| {
        format!(
            "No state gives {names}. A made-up value serves what is new, and what is live keeps \
             its own. Use --state or --set."
        )
    })
}

pub fn listed(names: impl IntoIterator<Item = String>) -> Option<String> {
    let names: BTreeSet<_> = names.into_iter().collect();
    let shown = names.iter().take(SHOWN).map(String::as_str).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => None,
        all if all > SHOWN => Some(format!("{shown} and {} more", all - SHOWN)),
        _ => Some(shown),
    }
}
