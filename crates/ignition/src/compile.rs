//! The pipeline: read each document, bring all to one spec, merge, validate, measure.

use std::path::Path;

use gkeel_diag::{Diagnostic, Sources, rule};

use crate::convert::{Mounts, to_spec_3};
use crate::document::Content;
use crate::files::FilesDir;
use crate::language::Language;
use crate::parse;
use crate::report::{Level, Report};
use crate::tree::{DocumentRange, Node, clean_path};
use crate::validate::{SPECIAL_MODE_BITS, check_spec_2_clashes, validate};
use crate::{Config, Document, Platform, SpecVersion, Strictness, butane, clc, merge, schema};

/// The most bytes that one value of a Compute Engine instance's metadata holds.
pub const USER_DATA_LIMIT: usize = 262_144;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub strictness: Strictness,
    pub files_dir: Option<&'a Path>,
    /// The cloud whose metadata fills placeholders. Naming any but Compute Engine lifts the size limit.
    pub platform: Option<Platform>,
    /// The spec to write. Left out, it is 2.3.0 if every document is Container Linux Config, and
    /// otherwise 3.4.0 or a document's later one.
    pub spec: Option<SpecVersion>,
    /// The newest spec that may be chosen when `spec` is left out.
    pub newest: Option<SpecVersion>,
}

#[derive(Debug)]
pub struct Compiled {
    /// `None` when a diagnostic is an error.
    pub config: Option<Config>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Compiles the documents and merges each into the ones before it.
pub fn compile(documents: &[Document], options: Options, sources: &Sources) -> Compiled {
    compile_for_image(documents, &[], options, sources)
}

/// As [`compile`], for an image that already has a file or a link at each of the `present` paths.
pub fn compile_for_image(
    documents: &[Document],
    present: &[&str],
    options: Options,
    sources: &Sources,
) -> Compiled {
    let mut report = Report::default();
    let config = build(
        documents,
        present,
        options,
        FilesDir { root: options.files_dir, disk: &sources.disk },
        &mut report,
    );
    let diagnostics = report.into_diagnostics(options.strictness, documents, sources);
    Compiled {
        config: config.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)),
        diagnostics,
    }
}

/// One document's config, and the spec that it is in.
struct CompiledDocument {
    spec: SpecVersion,
    config: Node,
}

fn build(
    documents: &[Document],
    present: &[&str],
    options: Options,
    files: FilesDir,
    report: &mut Report,
) -> Option<Config> {
    let parts =
        documents.iter().zip(0..).filter_map(|(it, index)| part(it, index, options, files, report));
    let parts: Vec<_> = parts.collect();
    proceed(report)?;
    let spec = options.spec.unwrap_or_else(|| match parts.iter().map(|part| part.spec).max() {
        Some(own) if !own.is_v2() => {
            own.max(SpecVersion::V3_4).min(options.newest.unwrap_or(SpecVersion::V3_6))
        }
        _ => SpecVersion::V2_3,
    });
    let merged = if spec.is_v2() {
        append_all(parts, spec, report)
    } else {
        merge_all(parts, spec, report)
    }?;
    proceed(report)?;

    let mut later = Report::default();
    validate(&merged, spec, &mut later);
    if spec.is_v2() {
        check_spec_2_clashes(&merged, &mut later);
    } else {
        check_overwrites(&merged, present, report);
    }
    report.add_news(later);

    let largest = largest_text(&merged);
    let config = Config::new(merged, spec);
    let size = config.json().to_string().len();
    if size > USER_DATA_LIMIT && options.platform.is_none_or(|platform| platform == Platform::GCE) {
        report
            .error(largest, format!("the user data is {size} bytes, over Compute Engine's limit of {USER_DATA_LIMIT}"))
            .rule(rule::TYPHOON_USER_DATA_TOO_LARGE)
            .help("this is its largest part; let the machine fetch it from a `source` URL");
    }
    Some(config)
}

/// From spec 3 on, Ignition fails where it would replace something and was not told that it may.
fn check_overwrites(config: &Node, present: &[&str], report: &mut Report) {
    let written =
        config.list("storage.files").iter().filter(|it| it.get("contents.source").is_some());
    for entry in written.chain(config.list("storage.links")) {
        let path = clean_path(entry.text("path"));
        if present.contains(&path.as_str()) && !entry.has("overwrite") {
            let message = format!("the image already has {path}, so Ignition would stop the boot");
            report
                .add(Level::Remark, entry.at("path"), message)
                .rule(rule::SNIPPET_PATH_EXISTS)
                .help("add `overwrite: true`");
        }
    }
}

fn proceed(report: &Report) -> Option<()> {
    (report.errors() == 0).then_some(())
}

fn part(
    document: &Document,
    index: usize,
    options: Options,
    files: FilesDir,
    report: &mut Report,
) -> Option<CompiledDocument> {
    let (language, config) = match &document.content {
        Content::Text(text) => parse::read(text, index, report)?,
        Content::Ignition(json) => {
            let config = Node::from_json(
                json.clone(),
                DocumentRange { document: index, ..DocumentRange::default() },
            );
            (
                Language::Ignition(
                    config.text("ignition.version").parse().unwrap_or(SpecVersion::V3_4),
                ),
                config,
            )
        }
    };
    let config = match language {
        Language::Clc => clc::expand(config, options.platform, files, report),
        Language::Butane(dialect) => butane::expand(config, dialect, files, report),
        Language::Ignition(_) => config,
    };
    validate(&config, language.spec(), report);
    Some(CompiledDocument { spec: language.spec(), config })
}

fn append_all(
    parts: Vec<CompiledDocument>,
    spec: SpecVersion,
    report: &mut Report,
) -> Option<Node> {
    for part in parts.iter().filter(|part| !part.spec.is_v2()) {
        report
            .error(
                part.config.place,
                format!("this document needs spec 3, but the output is {spec}"),
            )
            .help("only Container Linux Config compiles to spec 2");
    }
    proceed(report)?;
    let mut config = parts
        .into_iter()
        .map(|it| it.config)
        .reduce(|all, next| merge::append(all, next, report))?;
    clc::lower(&mut config, spec);
    schema::check_fits(&config, schema::clc::CONFIG, spec, report);
    Some(config)
}

fn merge_all(parts: Vec<CompiledDocument>, spec: SpecVersion, report: &mut Report) -> Option<Node> {
    let mounts = Mounts::of(parts.iter().filter(|part| part.spec.is_v2()).map(|part| &part.config));
    let bring_to_spec = |CompiledDocument { spec: own, mut config }| {
        if own.is_v2() {
            config = to_spec_3(config, &mounts, report);
            // A repeated key must be found now, as merging would hide it.
            let mut converted = Report::default();
            validate(&config, spec, &mut converted);
            report.add_news(converted);
        }
        schema::check_fits(&config, schema::butane::CONFIG, spec, report);
        keep_mode_meaning(&mut config, own, spec, report);
        config
    };
    parts.into_iter().map(bring_to_spec).reduce(merge::merge)
}

/// Special mode bits take effect from spec 3.6. Changing the spec must not turn them on or off.
fn keep_mode_meaning(config: &mut Node, from: SpecVersion, to: SpecVersion, report: &mut Report) {
    config.walk_mut(&mut |entry| {
        let Some(mode) = entry.int("mode").filter(|mode| mode & SPECIAL_MODE_BITS != 0) else {
            return;
        };
        if from < SpecVersion::V3_6 && to >= SpecVersion::V3_6 {
            entry.put("mode", mode & !SPECIAL_MODE_BITS);
        } else if from >= SpecVersion::V3_6 && to < SpecVersion::V3_6 {
            report.error(
                entry.at("mode"),
                format!("this `mode` needs spec 3.6.0, but the output is {to}"),
            );
        }
    });
}

fn largest_text(config: &Node) -> DocumentRange {
    let mut largest = (0, config.place);
    config
        .walk(&mut |node| largest = largest.max((node.as_text().map_or(0, str::len), node.place)));
    largest.1
}
