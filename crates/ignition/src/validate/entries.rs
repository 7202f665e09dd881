//! Files, directories and links, alone and against each other.

use std::collections::{HashMap, HashSet};

use super::Validator;
use crate::SpecVersion;
use crate::report::{Level, Report};
use crate::tree::{Node, clean_path, path_entries};

/// Setuid, setgid and sticky.
pub const SPECIAL_MODE_BITS: i64 = 0o7000;

impl Validator<'_> {
    pub(super) fn entries(&mut self, config: &Node) {
        for (entry, noun) in path_entries(config) {
            self.required_path(entry, noun, "path");
            self.mode(entry, noun == "directory");
            for (owner, id, name) in
                [("user", "user.id", "user.name"), ("group", "group.id", "group.name")]
            {
                let message = format!(
                    "the {owner} of `{}` has both an `id` and a `name`",
                    entry.text("path")
                );
                self.exclude(entry.get(id), entry.filled(name), &message);
            }
        }
        config.list("storage.files").iter().for_each(|file| self.overwrite(file));
        if !self.spec.is_v2() {
            self.links(config);
            check_below_links(config, Level::Error, self.report);
            self.unit_paths(config);
        }
    }

    fn mode(&mut self, entry: &Node, directory: bool) {
        let Some(mode) = entry.int("mode") else { return };
        let place = entry.at("mode");
        let as_octal =
            i64::from_str_radix(&mode.to_string(), 8).ok().filter(|it| (0..=0o7777).contains(it));
        let meant =
            as_octal.filter(|it| is_ordinary(*it, directory) && !is_ordinary(mode, directory));
        let help = meant.map(|meant| format!("write `0{meant:o}`"));
        let finding = if !(0..=0o7777).contains(&mode) {
            self.report.error(place, "a `mode` lies between 0 and 07777")
        } else if meant.is_some() {
            let level = if self.spec.is_v2() { Level::Remark } else { Level::Warning };
            self.report.add(level, place, format!("`mode: {mode}` is decimal, and means 0{mode:o}"))
        } else if mode & SPECIAL_MODE_BITS != 0
            && (SpecVersion::V3_0..SpecVersion::V3_6).contains(&self.spec)
        {
            self.report
                .warn(place, "setuid, setgid and sticky bits take effect only from spec 3.6.0")
        } else {
            return;
        };
        if let Some(help) = help {
            finding.help(help);
        }
    }

    fn overwrite(&mut self, file: &Node) {
        let Some(overwrite) = file.filled("overwrite") else { return };
        if self.spec.is_v2() {
            self.exclude(
                Some(overwrite),
                file.filled("append"),
                "a file cannot both `overwrite` and `append`",
            );
        } else if file.get("contents.source").is_none() {
            self.report.error(overwrite.place, "`overwrite` needs `contents`");
        }
    }

    fn links(&mut self, config: &Node) {
        let directories: HashMap<_, _> =
            config.list("storage.directories").iter().map(|it| (it.text("path"), it)).collect();
        for link in config.list("storage.links") {
            if !self.require(link, "link", "target") || !link.has("hard") {
                continue;
            }
            let (path, target) = (link.text("path"), link.text("target"));
            let base = if target.starts_with('/') { "" } else { path };
            if let Some(directory) =
                directories.get(clean_path(&format!("{base}/{target}")).as_str())
            {
                let message = format!("the hard link `{path}` points at a directory");
                self.report.error(link.at("target"), message).against(directory.at("path"));
            }
            let owners = ["user.id", "user.name", "group.id", "group.name"];
            if let Some(owner) = owners.iter().find_map(|field| link.get(field)) {
                self.report
                    .warn(owner.place, "a hard link's owner is ignored")
                    .against(link.at("hard"));
            }
        }
    }

    fn unit_paths(&mut self, config: &Node) {
        let mut written = HashMap::new();
        for unit in config.list("systemd.units") {
            let path = format!("/etc/systemd/system/{}", unit.text("name"));
            for dropin in unit.list("dropins").iter().filter(|dropin| dropin.has("contents")) {
                written.insert(format!("{path}.d/{}", dropin.text("name")), dropin);
            }
            written.extend(unit.has("contents").then_some((path, unit)));
        }
        for (entry, noun) in path_entries(config) {
            let path = entry.text("path");
            if let Some(unit) = written.get(path) {
                let message =
                    format!("the {noun} `{path}` is where `{}` is written", unit.text("name"));
                self.report.error(entry.at("path"), message).against(unit.at("contents"));
            }
        }
    }
}

fn check_below_links(config: &Node, level: Level, report: &mut Report) {
    let key = |entry, path| (Node::text(entry, "filesystem"), path);
    let links: HashMap<_, _> =
        config.list("storage.links").iter().map(|it| (key(it, it.text("path")), it)).collect();
    for (entry, noun) in path_entries(config).filter(|_| !links.is_empty()) {
        let path = entry.text("path");
        let mut folders = path.match_indices('/').filter_map(|(at, _)| path.get(..at)).skip(1);
        if let Some(link) = folders.find_map(|folder| links.get(&key(entry, folder))) {
            let message = format!("the {noun} `{path}` is below the link `{}`", link.text("path"));
            report.add(level, entry.at("path"), message).against(link.at("path"));
        }
    }
}

/// What spec 2 lets through, but Flatcar refuses when it converts the config at boot.
pub fn check_spec_2_clashes(config: &Node, report: &mut Report) {
    check_below_links(config, Level::Remark, report);
    let paths = path_entries(config).map(|(it, _)| (it.text("filesystem"), it.get("path")));
    let accounts = ["passwd.users", "passwd.groups"]
        .into_iter()
        .flat_map(|list| config.list(list).iter().map(move |it| (list, it.get("name"))));
    let mut seen = HashMap::new();
    for (space, key) in paths.chain(accounts).filter_map(|(space, key)| Some((space, key?))) {
        let name = key.as_text().unwrap_or_default();
        if let Some(earlier) = seen.insert((space, name), key.place) {
            report
                .add(Level::Remark, key.place, format!("`{name}` is declared twice"))
                .against(earlier)
                .help(
                    "Container Linux applies both, but Flatcar fails to boot; spec 3 merges them",
                );
        }
    }
    let filesystems = config.list("storage.filesystems").iter().map(|it| it.text("name"));
    let filesystems: HashSet<_> = filesystems.chain(["root", "oem"]).collect();
    for (entry, _) in
        path_entries(config).filter(|(it, _)| !filesystems.contains(it.text("filesystem")))
    {
        let message = format!("no filesystem is named `{}`", entry.text("filesystem"));
        report.add(Level::Remark, entry.at("filesystem"), message);
    }
}

/// Whether someone could have meant this mode.
fn is_ordinary(mode: i64, directory: bool) -> bool {
    const READ: i64 = 4;
    const WRITE: i64 = 2;
    const RUN: i64 = 1;
    let [owner, group, other] = [6, 3, 0].map(|shift| (mode >> shift) & 7);
    let narrowing = other & !group == 0 && group & !owner == 0;
    // In a usual mode, whoever has any access can read the file, and can run it if the owner can.
    let usable = |class| class == 0 || class & (READ | RUN) == READ | (owner & RUN);
    let special_bits_fit = match (directory, mode >> 9) {
        (true, special) => owner & RUN != 0 && special < 4 && (special == 0 || owner & WRITE != 0),
        (false, 0) => true,
        (false, special) => special & 1 == 0 && owner & RUN != 0 && other & WRITE == 0,
    };
    mode == 0
        || (owner != 0
            && narrowing
            && [owner, group, other].into_iter().all(usable)
            && special_bits_fit)
}
