//! Standard output for results, standard error for the rest.
//!
//! Text may hold ANSI styles: they are dropped unless it goes to a terminal that wants colour.
//! Everything leaves through here, so this is where secrets are hidden and where text is kept from
//! becoming a command to a CI runner.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use gkeel_diag::{Secrets, runner};
use gkeel_engine::Hidden;
use indicatif::MultiProgress;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::exit::Error;

/// The secrets of every configuration that this run has read.
pub static SECRETS: LazyLock<Arc<RwLock<Secrets>>> = LazyLock::new(Arc::default);

/// The progress bars, once there are any. They make way for whatever else goes to standard error.
pub static BARS: OnceLock<MultiProgress> = OnceLock::new();

/// Writes a result. If the reader has left, the command goes on quietly to its own exit code.
pub fn print(text: &str) -> Result<(), Error> {
    write(anstream::stdout().lock(), guarded(text).as_bytes())
}

/// Writes a result byte for byte: for files and other data, whose writer has made them safe.
pub fn print_data(data: impl AsRef<[u8]>) -> Result<(), Error> {
    write(std::io::stdout().lock(), data.as_ref())
}

pub fn print_json(value: &impl Serialize) -> Result<(), Error> {
    print_serialized(serde_json::to_string_pretty(&Hidden(value, &secrets())))
}

/// Writes JSON as one line.
pub fn print_line(value: &impl Serialize) -> Result<(), Error> {
    print_serialized(serde_json::to_string(&Hidden(value, &secrets())))
}

fn print_serialized(json: serde_json::Result<String>) -> Result<(), Error> {
    let json = json.map_err(|error| Error::caused_by("cannot write JSON", &error))?;
    print_data(runner::defuse_quoted(&json) + "\n")
}

/// Text without secrets. Only a view that escapes text in a way of its own needs to call this.
pub fn hidden(text: &str) -> Cow<'_, str> {
    secrets().hide(text)
}

pub fn secrets() -> RwLockReadGuard<'static, Secrets> {
    SECRETS.read().unwrap_or_else(PoisonError::into_inner)
}

/// Text as it may leave: without secrets, and with nothing that a CI runner would obey.
pub fn guarded(text: &str) -> String {
    runner::defuse(&hidden(text))
}

/// How long a line may be, on a terminal or with `COLUMNS`.
pub fn columns() -> Option<usize> {
    static COLUMNS: LazyLock<Option<usize>> = LazyLock::new(|| {
        let terminal = terminal_size::terminal_size_of(std::io::stdout());
        let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        terminal.map(|(width, _)| usize::from(width.0)).or(columns).map(|it| it.clamp(40, 100))
    });
    *COLUMNS
}

/// Harmless text after a prefix, ending in a newline. On a terminal, or with `COLUMNS`, it is
/// folded and indented; in a pipe or a log it stays one line, for `grep`.
pub fn wrapped(prefix: &str, text: &str) -> String {
    let text = harmless(text);
    let Some(width) = columns() else { return format!("{prefix}{text}\n") };
    let indent = " ".repeat(prefix.width());
    textwrap::fill(&text, folding(width).initial_indent(prefix).subsequent_indent(&indent)) + "\n"
}

/// Names, flags and links stay whole, so that they can be copied.
pub fn folding(width: usize) -> textwrap::Options<'static> {
    let options = textwrap::Options::new(width).break_words(false);
    options.word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// Text with spaces after it, to fill `columns` of a terminal. Some characters take two.
pub fn padded(text: &str, columns: usize) -> String {
    text.to_owned() + &" ".repeat(columns.saturating_sub(text.width()))
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub fn note(text: &str) {
    let text = guarded(text);
    let write = || drop(anstream::stderr().lock().write_all(text.as_bytes()));
    match BARS.get() {
        Some(bars) => bars.suspend(write),
        None => write(),
    }
}

pub fn warn(problem: &str) {
    note(&wrapped("warning: ", problem));
}

pub fn note_no_effect(flag: &str, why: &str) {
    note(&wrapped("note: ", &format!("{flag} has no effect: {why}")));
}

pub fn name_idle_flags(flags: &BTreeMap<String, &str>) {
    flags.iter().for_each(|(flag, reason)| note_no_effect(flag, reason));
}

/// For several configurations, each with its own idle flags.
pub fn name_flags_idle_in_all<'a>(
    mut each: impl Iterator<Item = &'a BTreeMap<String, &'static str>>,
) {
    let mut idle = each.next().cloned().unwrap_or_default();
    each.for_each(|own| idle.retain(|flag, _| own.contains_key(flag)));
    name_idle_flags(&idle);
}

fn write(mut stream: impl Write, bytes: &[u8]) -> Result<(), Error> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::caused_by("cannot write to standard output", &error))
        }
        _ => Ok(()),
    }
}

/// Text from a file or a server, with `?` for what could steer a terminal. Byte offsets hold.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", " \n").chars() {
        match steers(character) {
            true => safe.extend(std::iter::repeat_n('?', character.len_utf8())),
            false => safe.push(character),
        }
    }
    safe.into()
}

/// `1 error`, `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
