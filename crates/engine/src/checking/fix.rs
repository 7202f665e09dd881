//! `--fix`: replacing the marked bytes of a file, and no others.

use std::collections::BTreeMap;
use std::path::Path;

use gkeel_diag::{Diagnostic, Fix, SourceFile, Sources, Text};

use crate::{Failure, write};

/// A file that has just been corrected.
pub struct Corrected<'a> {
    pub file: &'a str,
    pub count: usize,
    /// Its other hard links keep the old text.
    pub had_other_links: bool,
}

/// Returns how many corrections were written.
pub fn apply(
    diagnostics: &[Diagnostic],
    sources: &Sources,
    listen: impl Fn(Corrected<'_>),
) -> Result<usize, Failure> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for fix in diagnostics.iter().filter_map(|diagnostic| diagnostic.fix.as_ref()) {
        by_file.entry(fix.span.file).or_default().push(fix);
    }
    let mut total = 0;
    for (file, fixes) in
        by_file.into_iter().filter_map(|(id, fixes)| Some((sources.file(id)?, fixes)))
    {
        if !is_ours_to_edit(&file) {
            continue;
        }
        let (text, count) = corrected(&file.text, fixes);
        let had_other_links = write::edit(Path::new(&file.name), &file.encoding.encode(&text))?;
        listen(Corrected { file: &file.name, count, had_other_links });
        total += count;
    }
    Ok(total)
}

/// Not a downloaded module, and on disk just as it was read.
#[expect(clippy::disallowed_methods, reason = "it looks for an edit made since the reading")]
fn is_ours_to_edit(file: &SourceFile) -> bool {
    let path = Path::new(&file.name);
    path.is_file()
        && path
            .components()
            .all(|part| part.as_os_str() != ".terraform" && part.as_os_str() != ".terragrunt-cache")
        && Text::from_file(path).is_ok_and(|now| now.content == file.text)
}

/// Of fixes that overlap, the first is made. Quotes around what is replaced stay.
fn corrected(text: &str, mut fixes: Vec<&Fix>) -> (String, usize) {
    fixes.sort_by_key(|fix| fix.span);
    let (mut out, mut copied, mut count) = (String::with_capacity(text.len()), 0, 0);
    for Fix { span, replacement } in fixes {
        let (Some(before), Some(old)) =
            (text.get(copied..span.range().start), text.get(span.range()))
        else {
            continue;
        };
        // A `${name}` in a base serves many documents, so it is never replaced by the value of one.
        if old.contains("${") && !replacement.contains("${") {
            continue;
        }
        let is_lost = |quote: &&str| {
            old.starts_with(quote) && old.ends_with(quote) && !replacement.starts_with(quote)
        };
        let quote = ["\"", "'"].into_iter().find(is_lost).unwrap_or_default();
        out.extend([before, quote, replacement, quote]);
        (copied, count) = (span.range().end, count + 1);
    }
    out.push_str(text.get(copied..).unwrap_or_default());
    (out, count)
}
