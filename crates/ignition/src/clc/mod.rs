//! Container Linux Config: the expansion of its sugar into spec 2.3.

mod options;
mod platform;
mod services;
mod update;

pub use platform::Platform;
pub use services::SERVICES;

use crate::SpecVersion;
use crate::files::{self, FilesDir};
use crate::report::{Level, Report};
use crate::schema::clc::USER_DETAILS;
use crate::tree::{Node, PATH_LISTS};

const MIB: f64 = 1024.0 * 1024.0;
const SECTORS_PER_MIB: i64 = 2048;

const PARTITION_TYPES: [(&str, &str); 4] = [
    ("linux_filesystem_data", "0fc63daf-8483-4772-8e79-3d69d8477de4"),
    ("swap_partition", "0657fd6d-a4ab-43c4-84e5-0933c84b4f4f"),
    ("raid_partition", "a19d880f-05fc-4d3b-a006-743f0f84911e"),
    ("raid_containing_root", "be9067b9-ea49-4f15-b4f6-f36f8c9e1818"),
];

pub fn expand(
    mut config: Node,
    platform: Option<Platform>,
    files: FilesDir,
    report: &mut Report,
) -> Node {
    if let Some(version) = config.take("version") {
        report
            .error(version.place, "a Container Linux Config has no `version` but 0")
            .help("a Butane config also needs a `variant`");
    }
    config.walk_mut(&mut |node| join_hash(node, report));
    for disk in config.list_mut("storage.disks") {
        disk.list_mut("partitions").iter_mut().for_each(|it| expand_partition(it, report));
    }
    for (list, noun) in PATH_LISTS {
        config.list_mut(list).iter_mut().for_each(|entry| expand_entry(entry, noun, files, report));
    }
    let mut units = Vec::new();
    if let Some(platform) = platform.filter(|platform| platform.needs_naming()) {
        units.extend(services::metadata_agent(platform, config.place));
    }
    units.extend(config.take("docker").map(|section| services::docker(&section)));
    for service in &SERVICES {
        units.extend(config.take(service.name).map(|it| service.unit(&it, platform, report)));
    }
    units.extend(config.take_list("systemd.units"));
    config.extend("systemd.units", units);
    let (update, locksmith) = (config.take("update"), config.take("locksmith"));
    config.extend("storage.files", update::file(update.as_ref(), locksmith.as_ref(), report));
    config
}

fn join_hash(node: &mut Node, report: &mut Report) {
    let Some(hash) = node.take("hash") else { return };
    match (hash.text("function"), hash.text("sum")) {
        ("", "") => {}
        ("", _) | (_, "") => {
            report.add(
                Level::Remark,
                hash.place,
                "a hash without both `function` and `sum` is ignored",
            );
        }
        (function, sum) => {
            node.set("hash", Node::from_json(format!("{function}-{sum}").into(), hash.place))
        }
    }
}

fn expand_entry(entry: &mut Node, noun: &str, files: FilesDir, report: &mut Report) {
    entry.put_default("filesystem", "root");
    if noun != "link" && entry.get("mode").is_none() {
        let mode = if noun == "file" { 0o644 } else { 0o755 };
        if !entry.has("append") {
            let message =
                format!("the {noun} `{}` has no `mode`, so it gets 0{mode:o}", entry.text("path"));
            report.warn(entry.place, message);
        }
        entry.put("mode", mode);
    }
    if noun == "file" {
        let mut contents = entry.take("contents").unwrap_or(Node::empty(entry.place));
        contents.rename("remote.url", "source");
        contents.rename("remote.compression", "compression");
        contents.rename("remote.verification", "verification");
        contents.take("remote");
        files.embed(&mut contents, report);
        if contents.get("source").is_none() {
            files::set_contents(&mut contents, b"", entry.place);
        }
        entry.set("contents", contents);
    }
}

fn expand_partition(partition: &mut Node, report: &mut Report) {
    if let Some((_, guid)) =
        PARTITION_TYPES.iter().find(|(alias, _)| *alias == partition.text("typeGuid"))
    {
        partition.put("typeGuid", *guid);
    }
    for field in ["size", "start"] {
        let Some(written) = partition.take(field) else { continue };
        match mebibytes(written.as_text().unwrap_or_default()) {
            Ok(size) => {
                partition.set(&format!("{field}MiB"), Node::from_json(size.into(), written.place))
            }
            Err(problem) => {
                report.error(written.place, format!("the partition's `{field}` {problem}"));
            }
        }
    }
}

/// Every unit is binary, whatever its suffix.
fn mebibytes(text: &str) -> Result<i64, &'static str> {
    const MALFORMED: &str = "must be a size such as `512MiB` or `2GiB`";
    match text {
        "0" => return Ok(0),
        _ if text.starts_with('-') => return Err("is negative"),
        _ => {}
    }
    let mut bytes = 0.0;
    for (number, unit) in quantities(text).ok_or(MALFORMED)? {
        let prefix = unit.strip_suffix("iB").filter(|it| !it.is_empty()).or(unit.strip_suffix('B'));
        let power =
            ["", "K", "M", "G", "T", "P", "E"].iter().zip(0..).find(|(it, _)| Some(**it) == prefix);
        bytes += number * 1024_f64.powi(power.ok_or(MALFORMED)?.1);
    }
    match bytes {
        _ if bytes >= i64::MAX as f64 => Err("is too large"),
        _ if bytes % MIB != 0.0 => Err("must be a whole number of MiB"),
        _ => Ok((bytes / MIB) as i64),
    }
}

/// Splits `1h30m` or `1.5GiB` into numbers and their units.
fn quantities(mut text: &str) -> Option<Vec<(f64, &str)>> {
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut parts = Vec::new();
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|c| !numeric(c))?);
        let (unit, rest) = rest.split_at(rest.find(numeric).unwrap_or(rest.len()));
        parts.push((number.parse().ok()?, unit));
        text = rest;
    }
    Some(parts)
}

/// Respells a spec 2.3 config for an older spec: sizes in sectors, and users' details in `create`.
pub fn lower(config: &mut Node, spec: SpecVersion) {
    for disk in config.list_mut("storage.disks").iter_mut().filter(|_| spec < SpecVersion::V2_3) {
        for partition in disk.list_mut("partitions") {
            for (from, to) in [("sizeMiB", "size"), ("startMiB", "start")] {
                if let Some(size) = partition.int(from) {
                    partition.take(from);
                    partition.put(to, size.saturating_mul(SECTORS_PER_MIB));
                }
            }
        }
    }
    for user in config.list_mut("passwd.users").iter_mut().filter(|_| spec < SpecVersion::V2_1) {
        for name in USER_DETAILS.iter().map(|field| field.json_name()) {
            user.rename(&name, &format!("create.{name}"));
        }
    }
}
