//! Regular expressions, in Go's dialect.

use std::rc::Rc;

use regex::{Captures, Regex};

use super::args::{Args, Function, Returned};
use crate::Value;

pub(super) const FUNCTIONS: &[Function] =
    &[("replace", 3..=3, replace), ("regex", 2..=2, first), ("regexall", 2..=2, all)];

/// The work of compiling a pattern, in evaluation steps.
const COMPILING: usize = 2000;

pub(super) fn compile(args: &Args, pattern: &str) -> Returned<Rc<Regex>> {
    let mut cache = args.eval.cache.patterns.borrow_mut();
    if let Some(regex) = cache.get(pattern) {
        return Ok(Rc::clone(regex));
    }
    args.spend(COMPILING)?;
    let regex = Regex::new(&translate(pattern)).map(Rc::new).map_err(|error| {
        let error = error.to_string();
        let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("the pattern is not valid: {reason}")
    })?;
    cache.insert(pattern.to_owned(), Rc::clone(&regex));
    Ok(regex)
}

/// In Go the Perl classes are ASCII, a stray brace is itself, and classes do not nest.
fn translate(mut go: &str) -> String {
    let mut rust = String::new();
    let mut in_class = false;
    while let Some(c) = go.chars().next() {
        let (translated, length) = match c {
            '\\' => escape(go, in_class),
            '[' if in_class && go.starts_with("[:") && go.contains(":]") => verbatim(go, ":]"),
            '[' if !in_class => {
                in_class = true;
                let opener = ["[^]", "[^", "[]"].into_iter().find(|start| go.starts_with(start));
                (opener.unwrap_or("[").to_owned(), opener.map_or(1, str::len))
            }
            ']' if in_class => {
                in_class = false;
                (c.into(), 1)
            }
            '[' | '&' | '~' if in_class => (format!("\\{c}"), 1),
            '{' if !is_repetition(go) => ("\\{".into(), 1),
            _ => (c.into(), c.len_utf8()),
        };
        rust.push_str(&translated);
        go = go.get(length..).unwrap_or_default();
    }
    rust
}

fn verbatim(go: &str, closer: &str) -> (String, usize) {
    let piece = go.split_inclusive(closer).next().unwrap_or(go);
    (piece.to_owned(), piece.len())
}

fn is_repetition(go: &str) -> bool {
    let inside = go.get(1..).unwrap_or_default();
    inside.starts_with(|c: char| c.is_ascii_digit())
        && inside.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').starts_with('}')
}

fn escape(go: &str, in_class: bool) -> (String, usize) {
    let Some(letter) = go.chars().nth(1) else { return ("\\".into(), 1) };
    let after = go.get(1 + letter.len_utf8()..).unwrap_or_default();
    let class = match letter.to_ascii_lowercase() {
        'd' => "0-9",
        'w' => "0-9A-Za-z_",
        's' => r"\t\n\f\r ",
        'b' => return (format!("(?-u:\\{letter})"), 2),
        'p' | 'x' if after.starts_with('{') => return verbatim(go, "}"),
        '<' | '>' => return (letter.into(), 2),
        'q' if letter == 'Q' => {
            let quoted = after.split("\\E").next().unwrap_or_default();
            return (regex::escape(quoted), quoted.len() + 4);
        }
        _ => return (format!("\\{letter}"), 1 + letter.len_utf8()),
    };
    let class = format!("[{}{class}]", if letter.is_uppercase() { "^" } else { "" });
    if in_class && after.starts_with('-') { (class + "\\-", 3) } else { (class, 2) }
}

fn replace(args: &Args) -> Returned {
    let (text, sought, replacement) = (args.text(0)?, args.text(1)?, args.text(2)?);
    let Some(pattern) = sought.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        args.room(text.matches(&**sought).count().saturating_mul(replacement.len()))?;
        return Ok(text.replace(&**sought, &replacement).into());
    };
    let regex = compile(args, pattern)?;
    args.spend(text.len() / 4)?;
    let growth = regex.find_iter(&text).count().saturating_mul(replacement.len());
    args.room(growth.saturating_add(text.len().saturating_mul(replacement.matches('$').count())))?;
    Ok(regex.replace_all(&text, &**replacement).into_owned().into())
}

/// The text of the match, or else the groups: by name or by position, but not both.
fn result(regex: &Regex, found: &Captures) -> Returned {
    let text = |group: Option<regex::Match>| group.map(|m| m.as_str().into()).unwrap_or_default();
    let names: Vec<_> = regex.capture_names().flatten().collect();
    match (found.len() - 1, names.len()) {
        (0, _) => Ok(text(found.get(0))),
        (_, 0) => Ok(Value::tuple(found.iter().skip(1).map(text))),
        (groups, named) if groups == named => {
            Ok(Value::object(names.into_iter().map(|name| (name, text(found.name(name))))))
        }
        _ => Err("the pattern mixes named and unnamed groups".into()),
    }
}

fn first(args: &Args) -> Returned {
    let (regex, text) = (compile(args, &args.text(0)?)?, args.text(1)?);
    args.spend(text.len() / 4)?;
    result(&regex, &regex.captures(&text).ok_or("the pattern does not match")?)
}

fn all(args: &Args) -> Returned {
    let (regex, text) = (compile(args, &args.text(0)?)?, args.text(1)?);
    args.spend(text.len())?;
    let matches = regex.captures_iter(&text).map(|found| result(&regex, &found));
    matches.collect::<Returned<Vec<_>>>().map(Value::list)
}
