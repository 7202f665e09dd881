//! Whole outputs, kept as snapshots, so that nothing a user sees changes by accident.
//!
//! After a change that is meant, run these tests with `INSTA_UPDATE=always` and review the diff.

mod scenarios;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gkeel_sandbox::Config;

use crate::cloud::Cloud;
use crate::harness::{Run, repository};

/// Makes a test of each scenario. Its snapshots are in the folder of its name.
macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {
        $(#[test]
        fn $name() {
            let mut session = Session::new(stringify!($name));
            scenarios::$name(&mut session);
            session.assert_no_orphans();
        })*

        #[test]
        fn every_folder_of_snapshots_has_a_scenario() {
            let scenarios = BTreeSet::from([$(stringify!($name).to_owned()),*]);
            assert_eq!(names_in(&snapshots(), None), scenarios);
        }
    };
}

scenarios!(
    help,
    examples,
    changes,
    ownership,
    failure,
    terraform,
    fleet,
    status,
    diagnostics,
    explanations
);

/// What differs from run to run, and what it becomes.
const FILTERS: &[(&str, &str)] = &[
    (r"127\.0\.0\.1:[0-9]+", "127.0.0.1:[port]"),
    (r"(?m)^(   done .*) \([0-9ms]+, [0-9]+ of ([0-9]+)\)$", "$1 ([time], [n] of $2)"),
    (r#""elapsedSeconds":[0-9]+"#, r#""elapsedSeconds":"[time]""#),
    (r"operation-[0-9a-f-]+", "operation-[id]"),
    // The sandbox draws addresses, in the order in which concurrent requests reach it.
    (r"(?m)^( +(clusterIpv4CidrBlock:|-) )[0-9.]+/(14|17|32)$", "${1}[address]/$3"),
    // A plan in JSON is one line. It is broken, with a sign, so that it can be reviewed.
    (r#"([\[,])(\{"(action|path|file|from)":)"#, "$1↩\n$2"),
];

fn snapshots() -> PathBuf {
    repository("crates/gkeel/tests/cli/pinned/snapshots").into()
}

fn names_in(folder: &Path, extension: Option<&str>) -> BTreeSet<String> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension() == extension.map(OsStr::new));
    paths.map(|path| path.file_stem().unwrap().to_string_lossy().into_owned()).collect()
}

/// A user at a sandbox of their own.
struct Session {
    cloud: Cloud,
    folder: PathBuf,
    pinned: BTreeSet<String>,
}

impl Session {
    fn new(name: &str) -> Self {
        let start = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(1_790_000_000));
        let cloud = Cloud::with(Config { start, ..Config::default() });
        Self { cloud, folder: snapshots().join(name), pinned: BTreeSet::new() }
    }

    /// Runs a command line, in which `@` stands for the flag that names the sandbox.
    fn run(&self, line: &str) -> Run {
        let line = line.replace('@', &format!("--endpoint {}", self.cloud.server.url()));
        self.cloud.run(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// Runs a command line, and compares all that it shows with the snapshot `name`.
    fn pin(&mut self, name: &str, line: &str) -> Run {
        assert!(self.pinned.insert(name.to_owned()), "two snapshots are called {name}");
        let run = self.run(line);
        let shown = format!(
            "$ gkeel {}\nexit status {}\n\n----- stdout\n{}----- stderr\n{}----- end",
            line.replace('@', "--endpoint URL"),
            run.code,
            in_order_of_steps(&run.stdout),
            in_order_of_steps(&run.stderr),
        );
        let home = self.cloud.path("").canonicalize().unwrap();
        let shown = shown.replace(home.to_str().unwrap(), "[home]");
        let mut settings = insta::Settings::new();
        settings.set_snapshot_path(&self.folder);
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.set_filters(FILTERS.iter().copied());
        settings.bind(|| insta::assert_snapshot!(name, shown));
        run
    }

    fn pin_formats(&mut self, name: &str, line: &str, formats: &[&str]) {
        for format in formats {
            self.pin(&format!("{name}-{format}"), &format!("{line} --format {format}"));
        }
    }

    fn pin_plan(&mut self, name: &str, flags: &str) {
        self.pin_formats(name, format!("plan @ {flags}").trim(), &["human", "json", "markdown"]);
    }

    fn assert_no_orphans(&self) {
        let stored = names_in(&self.folder, Some("snap"));
        let orphans: Vec<_> = stored.difference(&self.pinned).collect();
        assert!(orphans.is_empty(), "delete {orphans:?} from {}", self.folder.display());
    }
}

/// Steps run side by side, so their lines come in any order. This brings the lines of each step
/// together, and keeps the order among them. Lines that tell of waiting depend on the machine's
/// speed, and are left out.
fn in_order_of_steps(text: &str) -> String {
    fn step_of(line: &str) -> Option<String> {
        if let Ok(event) = serde_json::from_str::<serde_json::Value>(line) {
            return event["step"].as_u64().map(|step| format!("{step:03}"));
        }
        let words = ["  start ", "warning ", "   done ", " failed "];
        let step = words.iter().find_map(|word| line.strip_prefix(word))?;
        step.split('(').next().map(|step| step.trim().to_owned())
    }
    let is_wait = |line: &str| {
        line.starts_with("Still ")
            || line.starts_with("   wait ")
            || line.contains(r#""event":"progress""#)
    };
    let mut lines: Vec<_> = text.split_inclusive('\n').filter(|line| !is_wait(line)).collect();
    for events in lines.chunk_by_mut(|a, b| step_of(a).is_some() && step_of(b).is_some()) {
        events.sort_by_key(|line| step_of(line));
    }
    lines.concat()
}
