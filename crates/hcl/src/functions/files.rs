//! Functions on paths, files and templates.

use std::path::{Path, PathBuf};

use gkeel_diag::limits::FILE_BYTES;
use gkeel_diag::{Entry, ReadError};

use super::args::{Args, Function, Returned};
use super::patterns;
use crate::eval::clean;
use crate::syntax::{Expr, parse_template_text};
use crate::{Data, SeqKind, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("file", 1..=1, |args| Ok(args.eval.file_text(&path(args)?)?.into())),
    ("fileexists", 1..=1, fileexists),
    ("fileset", 2..=2, fileset),
    ("templatefile", 2..=2, templatefile),
    ("templatestring", 2..=2, templatestring),
    ("abspath", 1..=1, |args| Ok(args.eval.absolute(&args.text(0)?).into())),
    ("pathexpand", 1..=1, |args| Ok(slashed(&path(args)?).into())),
    ("basename", 1..=1, basename),
    ("dirname", 1..=1, dirname),
];

/// The work of asking the file system one thing, in evaluation steps.
const SYSTEM_CALL: usize = 50;

/// The first argument, with `~` for the home folder.
fn path(args: &Args) -> Returned<PathBuf> {
    let text = args.text(0)?;
    Ok(match Path::new(&**text).strip_prefix("~") {
        Ok(rest) => clean(&std::env::home_dir().ok_or("there is no home folder")?.join(rest)),
        Err(_) => PathBuf::from(&**text),
    })
}

pub(super) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub(super) fn bytes(args: &Args) -> Returned<Vec<u8>> {
    let path = path(args)?;
    let read = args.eval.sources.disk.bytes(&args.eval.regular_file(&path)?);
    args.spend(SYSTEM_CALL)?;
    if let Err(ReadError::TooLarge) = read {
        args.room(FILE_BYTES + 1)?;
    }
    let bytes = read.map_err(|error| args.eval.unreadable(&path, error))?;
    args.room(bytes.len()).map(|()| bytes.to_vec())
}

fn fileexists(args: &Args) -> Returned {
    args.spend(SYSTEM_CALL)?;
    match args.eval.sources.disk.entry(&args.eval.on_disk(&path(args)?)) {
        Ok(Entry::Folder | Entry::Special) => Err("that is not a regular file".into()),
        found => Ok(found.is_ok().into()),
    }
}

fn fileset(args: &Args) -> Returned {
    let (base, glob) = (path(args)?, args.text(1)?);
    let glob = slashed(&clean(Path::new(&**glob)));
    let regex = patterns::compile(args, &glob_pattern(&glob)?)?;
    let deepest = if glob.contains("**") { 64 } else { glob.matches('/').count() };
    let fixed = glob.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    let start = fixed.get(..fixed.rfind('/').map_or(0, |at| at + 1)).unwrap_or_default();
    let layers = args.eval.layers().filter(|it| *it == args.eval.folder || !base.starts_with(".."));
    let mut folders: Vec<_> = layers.map(|layer| (layer.join(&base), start.to_owned())).collect();
    let mut found = Vec::new();
    let disk = &args.eval.sources.disk;
    while let Some((base, folder)) = folders.pop() {
        for entry in disk.list(&base.join(&folder)).into_iter().flatten() {
            args.spend(SYSTEM_CALL)?;
            let name = format!("{folder}{}", entry.to_string_lossy());
            if disk.is_file(&base.join(&folder).join(entry)) {
                found.extend(regex.is_match(&name).then(|| name.into()));
            } else if name.matches('/').count() < deepest {
                folders.push((base.clone(), name + "/"));
            }
        }
    }
    Ok(Value::seq(SeqKind::Set, found))
}

/// The regular expression for a glob with `*`, `**`, `?`, `[a-z]` and `{a,b}`.
fn glob_pattern(glob: &str) -> Returned<String> {
    let mut builder = globset::GlobBuilder::new(glob);
    builder.literal_separator(true).backslash_escape(true).empty_alternates(true);
    let glob = builder.build().map_err(|error| error.to_string())?;
    // globset matches bytes, and Terraform characters, as in `caf?.txt`. So the bytes that it
    // spells `\xNN` are joined into characters again.
    let bytes = glob.regex().trim_start_matches("(?-u)").replace('%', "%25");
    let encoded = bytes.replace(r"\\", "%5C%5C").replace(r"\x", "%");
    Ok(percent_encoding::percent_decode_str(&encoded).decode_utf8_lossy().into_owned())
}

fn templatefile(args: &Args) -> Returned {
    match args.eval.template_file(&path(args)?)? {
        Ok(template) => render(args, &template),
        Err(error) => args.refuse_file(*error),
    }
}

fn templatestring(args: &Args) -> Returned {
    let text = args.text(0)?;
    args.spend(text.len() / 4)?;
    match parse_template_text(&text, args.span) {
        Ok(template) => render(args, &template),
        Err(error) => args.refuse_file(*error),
    }
}

fn render(args: &Args, template: &Expr) -> Returned {
    let variables = args.value(1)?.with(Data::Map(args.map(1)?));
    Ok(args.eval.include(template, variables, args.scope))
}

fn basename(args: &Args) -> Returned {
    let path = args.text(0)?;
    let fallback = if path.is_empty() { "." } else { "/" };
    Ok(path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(fallback).into())
}

fn dirname(args: &Args) -> Returned {
    let path = args.text(0)?;
    let folder = slashed(&clean(Path::new(path.trim_end_matches(|c| c != '/'))));
    Ok(if folder.is_empty() { ".".into() } else { folder.into() })
}
