//! `gkeel ignition`

use std::path::{Path, PathBuf};

use gkeel_diag::{Sources, Text};
use gkeel_formats::Input;
use gkeel_ignition::{Compiled, Document, Options, Platform, SpecVersion, Strictness};

use crate::exit::{Ending, Error, ExitStatus};
use crate::views::{findings, output};

#[derive(clap::Args)]
pub struct Args {
    /// A Butane config, a Container Linux Config or Ignition's JSON, or - for standard input
    base: PathBuf,
    /// More of them, each merged into the ones before it
    #[arg(value_name = "SNIPPET")]
    snippets: Vec<PathBuf>,
    /// Fail on the warnings that Butane's strict mode fails on
    #[arg(long)]
    strict: bool,
    /// The folder that `local` paths are in
    #[arg(long, value_name = "DIR")]
    files_dir: Option<PathBuf>,
    /// The cloud that fills placeholders such as {PRIVATE_IPV4}. Any but gce lifts the size limit
    #[arg(long, value_name = "NAME")]
    platform: Option<Platform>,
    /// The spec to write [default: 2.3.0 for Container Linux Config alone, else 3.4.0 or an input's later one]
    #[arg(long, value_name = "VERSION")]
    spec: Option<SpecVersion>,
    /// Indent the JSON
    #[arg(long)]
    pretty: bool,
}

pub fn run(args: &Args) -> Ending {
    let paths = || std::iter::once(&args.base).chain(&args.snippets);
    if paths().filter(|path| path.as_os_str() == "-").count() > 1 {
        return Err(Error::usage("standard input can be read only once"));
    }
    let sources = Sources::default();
    let documents = paths().map(|path| open(path, &sources)).collect::<Result<Vec<_>, _>>()?;
    let options = Options {
        strictness: if args.strict { Strictness::Strict } else { Strictness::Lenient },
        files_dir: args.files_dir.as_deref(),
        platform: args.platform,
        spec: args.spec,
        newest: None,
    };
    let Compiled { config, diagnostics } = gkeel_ignition::compile(&documents, options, &sources);
    output::note(&findings::human(&diagnostics, &sources));
    match config {
        None => return Ok(ExitStatus::Failure),
        Some(config) if args.pretty => output::print_json(config.json())?,
        Some(config) => output::print_line(config.json())?,
    }
    Ok(ExitStatus::Success)
}

fn open(path: &Path, sources: &Sources) -> Result<Document, Error> {
    let (name, text) = match path.as_os_str() == "-" {
        true => (Input::STDIN_NAME.to_owned(), Text::from_reader(std::io::stdin().lock())),
        false => (path.display().to_string(), Text::from_file(path)),
    };
    let text = text.map_err(|error| Error::caused_by(format!("cannot read {name}"), &error))?;
    Ok(Document::from_file(&sources.add(name, text)))
}
