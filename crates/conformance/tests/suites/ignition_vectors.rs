//! Upstream's test vectors for Container Linux Config, Butane and Ignition's merge.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use gkeel_diag::Sources;
use gkeel_ignition::{
    Compiled, Document, Options, SpecVersion, Strictness, compile, data_url, merge_json,
};
use serde_json::Value as Json;

use crate::support::{read_json, reference};

pub struct Vector {
    pub name: String,
    folder: PathBuf,
    spec: String,
    warns: bool,
    platform: String,
}

/// The vectors whose expectation is one of `expectations`. There must be some.
pub fn vectors(expectations: &[&str]) -> Vec<Vector> {
    let index = fs::read_to_string(reference("ignition-vectors/index.tsv")).unwrap();
    let vector = |row: &str| {
        let [name, _, expect, spec, warns, platform, ..] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("short row: {row}")
        };
        expectations.contains(&expect).then(|| Vector {
            name: name.into(),
            folder: reference(&format!("ignition-vectors/{name}")),
            spec: spec.into(),
            warns: warns == "yes",
            platform: platform.into(),
        })
    };
    let vectors: Vec<_> = index.lines().skip(1).filter_map(vector).collect();
    assert!(!vectors.is_empty());
    vectors
}

impl Vector {
    pub fn compile(&self, strictness: Strictness, spec: Option<SpecVersion>) -> Compiled {
        let sources = Sources::default();
        let names = ["config.yaml".to_owned()]
            .into_iter()
            .chain((1..).map(|n| format!("snippet-{n}.yaml")));
        let documents: Vec<_> = names
            .map_while(|name| Some((fs::read_to_string(self.folder.join(&name)).ok()?, name)))
            .map(|(text, name)| Document::from_file(&sources.add(name, text)))
            .collect();
        assert!(!documents.is_empty(), "{} has no config", self.name);
        let (scratch, listing) = (tempfile::tempdir().unwrap(), self.folder.join("files.json"));
        let files_dir = listing.exists().then(|| make_files(&read_json(&listing), scratch.path()));
        let platform = self.platform.parse().ok();
        compile(
            &documents,
            Options { strictness, files_dir, platform, spec, newest: None },
            &sources,
        )
    }
}

fn make_files<'a>(listing: &Json, root: &'a Path) -> &'a Path {
    for (name, entry) in listing.as_object().unwrap() {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if let Some(text) = entry["text"].as_str() {
            let mode = u32::from_str_radix(entry["mode"].as_str().unwrap_or("644"), 8).unwrap();
            fs::write(&path, text).unwrap();
            fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        } else if let Some(target) = entry["link"].as_str() {
            symlink(target, &path).unwrap();
        } else {
            fs::create_dir_all(&path).unwrap();
        }
    }
    root
}

/// A config without what says nothing, and with its contents in one encoding.
pub fn comparable(json: &Json) -> Json {
    let mut json = json.clone();
    if let Some(contents) = data_url::contents(&json) {
        json["source"] = data_url::encode(&contents).into();
        json["compression"] = Json::Null;
    }
    match json {
        Json::Array(items) if !items.is_empty() => items.iter().map(comparable).collect(),
        Json::Array(_) => Json::Null,
        Json::Object(map) => {
            let kept: serde_json::Map<_, _> = (map.into_iter())
                .map(|(key, value)| (key, comparable(&value)))
                .filter(|(key, value)| !(value.is_null() || (key == "compression" && value == "")))
                .collect();
            if kept.is_empty() { Json::Null } else { kept.into() }
        }
        scalar => scalar,
    }
}

#[test]
fn outputs_equal_upstreams() {
    for vector in vectors(&["output"]) {
        let old = vector.spec.parse().ok().filter(|spec| *spec < SpecVersion::V2_3);
        let Compiled { config, diagnostics } = vector.compile(Strictness::Lenient, old);
        let config = config.unwrap_or_else(|| panic!("{}: {diagnostics:?}", vector.name));
        let expected = read_json(&vector.folder.join("expected.json"));
        assert_eq!(comparable(config.json()), comparable(&expected), "{}", vector.name);
        assert_eq!(!diagnostics.is_empty(), vector.warns, "{}: {diagnostics:?}", vector.name);
    }
}

#[test]
fn documented_examples_compile_without_a_warning() {
    for vector in vectors(&["accept"]) {
        let compiled = vector.compile(Strictness::Strict, Some(vector.spec.parse().unwrap()));
        assert!(compiled.diagnostics.is_empty(), "{}: {:?}", vector.name, compiled.diagnostics);
        assert_eq!(compiled.config.unwrap().json()["ignition"]["version"], vector.spec);
    }
}

#[test]
fn mistakes_are_refused_with_a_position() {
    for vector in vectors(&["error"]) {
        let Compiled { config, diagnostics } = vector.compile(Strictness::Lenient, None);
        assert!(config.is_none(), "{} is accepted", vector.name);
        assert!(diagnostics.iter().all(|it| it.span.is_some()), "{}: {diagnostics:?}", vector.name);
    }
}

#[test]
fn warnings_are_refused_only_in_strict_mode() {
    for vector in vectors(&["strict-error"]) {
        let lenient = vector.compile(Strictness::Lenient, None);
        assert!(lenient.config.is_some() && !lenient.diagnostics.is_empty(), "{}", vector.name);
        assert!(vector.compile(Strictness::Strict, None).config.is_none(), "{}", vector.name);
    }
}

#[test]
fn merges_equal_upstreams() {
    for vector in vectors(&["merge-json"]) {
        let [parent, child, expected] = ["parent", "child", "expected"]
            .map(|name| read_json(&vector.folder.join(format!("{name}.json"))));
        assert_eq!(
            comparable(&merge_json(parent, child)),
            comparable(&expected),
            "{}",
            vector.name
        );
    }
}

#[test]
fn damaged_vectors_get_findings_at_real_positions() {
    const WORDS: [&str; 12] = [
        "",
        "~",
        "-1",
        "9223372036854775807",
        "é",
        "[]",
        "{}",
        "/",
        "\"\\n[\"",
        "true",
        "'{X}'",
        "&a [*a]",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for vector in vectors(&["output", "accept", "error"]) {
        let original = fs::read_to_string(vector.folder.join("config.yaml")).unwrap();
        for spec in
            [None, Some(SpecVersion::V2_0), Some(SpecVersion::V3_0), Some(SpecVersion::V3_6)]
                .repeat(4)
        {
            let damage = |line: &str| match (line.split_once(": "), random.u8(..12)) {
                (Some((key, _)), 0) => format!("{key}: {}\n", random.choice(WORDS).unwrap()),
                (Some(_), 1) => String::new(),
                _ => format!("{line}\n"),
            };
            let sources = Sources::default();
            let texts = [original.clone(), original.lines().map(damage).collect()];
            let documents = texts.map(|text| Document::from_file(&sources.add("", text)));
            let compiled = compile(&documents, Options { spec, ..Options::default() }, &sources);
            assert_eq!(
                compiled.config.is_none(),
                compiled.diagnostics.iter().any(|it| it.is_error())
            );
            for span in compiled.diagnostics.iter().map(|it| it.span.unwrap()) {
                assert!(
                    sources.file(span.file).unwrap().text.get(span.range()).is_some(),
                    "{}",
                    vector.name
                );
            }
        }
    }
}
