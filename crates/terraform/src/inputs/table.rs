//! The known modules, and the table of their inputs.
//!
//! After a comment and a line of releases, each line is `name modules first last type default`.
//! `modules` has a letter for each module that the line holds for. A `!` after the type means that
//! null takes the default. A name under `node_pools.` is a key that is read from a pool.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use gkeel_diag::{Diagnostic, Span, rule};
use serde_json::Value as Json;

use super::types::{self, InputType};
use super::version::{ModuleVersion, Pin};
use crate::ReaderState;

const POOL_KEY: &str = "node_pools.";

static GKE_MODULE: Repository = Repository {
    modules: &[
        ('r', ""),
        ('p', "private-cluster"),
        ('P', "private-cluster-update-variant"),
        ('b', "beta-public-cluster"),
        ('B', "beta-public-cluster-update-variant"),
        ('c', "beta-private-cluster"),
        ('C', "beta-private-cluster-update-variant"),
        ('a', "beta-autopilot-public-cluster"),
        ('A', "beta-autopilot-private-cluster"),
        ('s', "safer-cluster"),
        ('S', "safer-cluster-update-variant"),
    ],
    table: LazyLock::new(|| InputTable::parse(include_str!("gke_module.txt"))),
};

static FABRIC: Repository = Repository {
    modules: &[
        ('a', "gke-cluster-autopilot"),
        ('s', "gke-cluster-standard"),
        ('n', "gke-nodepool"),
    ],
    table: LazyLock::new(|| InputTable::parse(include_str!("fabric.txt"))),
};

const TYPHOON_SYSTEMS: &[(char, &str)] =
    &[('c', "container-linux"), ('f', "flatcar-linux"), ('o', "fedora-coreos")];

static TYPHOON: Repository = Repository {
    modules: TYPHOON_SYSTEMS,
    table: LazyLock::new(|| InputTable::parse(include_str!("typhoon.txt"))),
};

static TYPHOON_CLUSTER: Repository = Repository {
    modules: TYPHOON_SYSTEMS,
    table: LazyLock::new(|| InputTable::parse(include_str!("typhoon_cluster.txt"))),
};

struct Repository {
    modules: &'static [(char, &'static str)],
    table: LazyLock<InputTable>,
}

struct InputTable {
    releases: Vec<ModuleVersion>,
    rows: Vec<InputRow>,
}

/// One input, over a run of releases in which it did not change.
pub struct InputRow {
    pub name: &'static str,
    pub nullable: bool,
    modules: &'static str,
    first: ModuleVersion,
    last: ModuleVersion,
    ty: &'static str,
    default: &'static str,
    parsed: OnceLock<(Arc<str>, InputType, Option<Json>)>,
}

/// A module that gkeel reads with built-in code.
#[derive(Clone, Copy)]
pub struct Module {
    family: &'static Repository,
    letter: char,
    /// Its folder under `modules/`. Empty for a root module.
    pub name: &'static str,
}

impl Module {
    /// A module of terraform-google-modules/kubernetes-engine, by the path after the source's `//`.
    pub fn gke(folder: &str) -> Option<Self> {
        GKE_MODULE.find(folder)
    }

    /// A module of Cloud Foundation Fabric, by the path after the source's `//`.
    pub fn fabric(folder: &str) -> Option<Self> {
        FABRIC.find(folder)
    }

    /// One of Typhoon's workers modules, by a path that ends in its folder.
    pub fn typhoon(folder: &str) -> Option<Self> {
        let segments: Vec<_> = folder.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
        let [.., "google-cloud", os, "kubernetes", "workers"] = segments[..] else { return None };
        TYPHOON.all().find(|module| module.name == os)
    }

    /// One of Typhoon's modules for a whole cluster, by the path after the source's `//`.
    pub fn typhoon_cluster(folder: &str) -> Option<Self> {
        let workers = Self::typhoon(&format!("{folder}/workers"))?;
        TYPHOON_CLUSTER.all().find(|module| module.name == workers.name)
    }

    /// This module and the others of its repository.
    pub fn family(self) -> impl Iterator<Item = Self> {
        self.family.all()
    }

    /// The releases that have this module, oldest first, and then `HEAD`.
    pub fn versions(self) -> impl Iterator<Item = ModuleVersion> {
        let oldest = self.rows().map(|row| row.first).min().unwrap_or(ModuleVersion::HEAD);
        let releases = self.family.table.releases.iter().copied();
        releases.filter(move |release| *release >= oldest).chain([ModuleVersion::HEAD])
    }

    /// The newest known version that `pin` admits, or with a warning the nearest.
    pub fn resolve(
        self,
        pin: Pin<'_>,
        at: Option<Span>,
        reading: &mut ReaderState<'_>,
    ) -> ModuleVersion {
        let known: Vec<_> = self.versions().collect();
        pin.resolve(&known).unwrap_or_else(|nearest| {
            let message =
                format!("gkeel knows no such version of {self}, and reads it as {nearest}");
            let help = "its inputs and defaults may differ: check the plan with care";
            reading.report(
                Diagnostic::warning(rule::MODULE_VERSION_UNKNOWN, message).at(at).help(help),
            );
            nearest
        })
    }

    /// The names of its inputs.
    pub fn input_names(self, version: ModuleVersion) -> impl Iterator<Item = &'static str> {
        self.inputs(version).map(|row| row.name)
    }

    /// Its inputs at the release that a pin selects, each with whether it is a string, a number or a bool.
    pub fn inputs_at(self, pin: Pin<'_>) -> Vec<(&'static str, bool)> {
        let version = pin.resolve(&self.versions().collect::<Vec<_>>()).unwrap_or_else(|it| it);
        let is_text = |row: &InputRow| matches!(row.ty, "string" | "number" | "bool");
        self.inputs(version).map(|row| (row.name, is_text(row))).collect()
    }

    /// Whether a pin selects a release from before the oldest that gkeel knows.
    pub fn is_newer_than(self, pin: Pin<'_>) -> bool {
        let known: Vec<_> = self.versions().collect();
        pin.resolve(&known).is_err_and(|nearest| known.first() == Some(&nearest))
    }

    /// The keys that it reads from an entry of `node_pools`, in order.
    pub fn pool_keys(self, version: ModuleVersion) -> impl Iterator<Item = &'static str> {
        self.rows_at(version).filter_map(|row| row.name.strip_prefix(POOL_KEY))
    }

    /// For a pool key that it lacks at `version`, a hint that names a release or module that has it.
    pub fn where_else_pool_key(self, key: &str, version: ModuleVersion) -> Option<String> {
        self.where_else(&format!("{POOL_KEY}{key}"), version)
    }

    pub(super) fn where_else(self, name: &str, version: ModuleVersion) -> Option<String> {
        let own = || self.rows().filter(|row| row.name == name);
        let has_it = |other: &Self| other.rows_at(version).any(|row| row.name == name);
        let later = own().map(|row| row.first).filter(|first| *first > version).min();
        (later.map(|first| format!("it was added in {first}")))
            .or_else(|| {
                own().map(|row| row.last).max().map(|last| format!("it was removed after {last}"))
            })
            .or_else(|| self.family().find(has_it).map(|other| format!("{other} has it")))
    }

    pub(super) fn inputs(self, version: ModuleVersion) -> impl Iterator<Item = &'static InputRow> {
        self.rows_at(version).filter(|row| !row.ty.is_empty())
    }

    fn rows_at(self, version: ModuleVersion) -> impl Iterator<Item = &'static InputRow> {
        self.rows().filter(move |row| (row.first..=row.last).contains(&version))
    }

    fn rows(self) -> impl Iterator<Item = &'static InputRow> {
        self.family.table.rows.iter().filter(move |row| row.modules.contains(self.letter))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            "" => f.write_str("the GKE module"),
            name => write!(f, "the module `{name}`"),
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Repository {
    fn all(&'static self) -> impl Iterator<Item = Module> {
        self.modules.iter().map(move |&(letter, name)| Module { family: self, letter, name })
    }

    fn find(&'static self, folder: &str) -> Option<Module> {
        let mut segments = folder.split('/').filter(|segment| !matches!(*segment, "" | "."));
        let name = match (segments.next(), segments.next(), segments.next()) {
            (None, ..) => "",
            (Some("modules"), Some(name), None) => name,
            _ => return None,
        };
        self.all().find(|module| module.name == name)
    }
}

impl InputTable {
    fn parse(text: &'static str) -> Self {
        let mut lines = text.lines().skip(1);
        let releases = lines.next().unwrap_or_default().split(' ').filter_map(ModuleVersion::parse);
        Self { releases: releases.collect(), rows: lines.filter_map(InputRow::parse).collect() }
    }
}

impl InputRow {
    fn parse(line: &'static str) -> Option<Self> {
        let mut words = line.splitn(6, ' ');
        let (name, modules) = (words.next()?, words.next()?);
        let (first, last) =
            (ModuleVersion::parse(words.next()?)?, ModuleVersion::parse(words.next()?)?);
        let (ty, default) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let nullable = !ty.ends_with('!');
        Some(Self { name, nullable, modules, first, last, ty, default, parsed: OnceLock::new() })
    }

    fn parsed(&self) -> &(Arc<str>, InputType, Option<Json>) {
        self.parsed.get_or_init(|| {
            let ty = types::parse(self.ty.trim_end_matches('!')).unwrap_or(InputType::Any);
            (self.name.into(), ty, serde_json::from_str(self.default).ok())
        })
    }

    pub fn spelling(&self) -> &Arc<str> {
        &self.parsed().0
    }

    pub fn ty(&self) -> &InputType {
        &self.parsed().1
    }

    pub fn default(&self) -> Option<&Json> {
        self.parsed().2.as_ref()
    }
}

#[test]
fn every_line_is_understood() {
    let texts = [
        include_str!("gke_module.txt"),
        include_str!("fabric.txt"),
        include_str!("typhoon.txt"),
        include_str!("typhoon_cluster.txt"),
    ];
    for (family, text) in [&GKE_MODULE, &FABRIC, &TYPHOON, &TYPHOON_CLUSTER].into_iter().zip(texts)
    {
        assert_eq!(family.table.rows.len(), text.lines().count() - 2);
        for row in family.table.rows.iter().filter(|row| !row.name.starts_with(POOL_KEY)) {
            assert!(types::parse(row.ty.trim_end_matches('!')).is_some(), "{}", row.name);
            assert_eq!(row.default().is_none(), row.default == "required", "{}", row.name);
        }
    }
}
