//! Disks, partitions, arrays, encrypted volumes and filesystems.

use std::collections::HashMap;

use super::Validator;
use super::resources::is_http;
use crate::SpecVersion;
use crate::tree::Node;

/// Each filesystem format, and the length of its longest label.
const FORMATS: [(&str, usize); 5] =
    [("ext4", 16), ("xfs", 12), ("btrfs", 256), ("vfat", 11), ("swap", 15)];
const PARTITION_LABEL: usize = 36;
const LUKS_LABEL: usize = 47;

impl Validator<'_> {
    pub(super) fn devices(&mut self, config: &Node) {
        let disks = config.list("storage.disks");
        disks.iter().for_each(|disk| self.disk(disk));
        config.list("storage.raid").iter().for_each(|array| self.array(array));
        config.list("storage.luks").iter().for_each(|volume| self.volume(volume));
        let disks: HashMap<_, _> = disks.iter().map(|disk| (disk.text("device"), disk)).collect();
        for filesystem in config.list("storage.filesystems") {
            if self.spec.is_v2() {
                self.named_filesystem(filesystem);
            } else {
                self.filesystem(filesystem);
                if let Some(disk) = disks.get(filesystem.text("device")) {
                    self.whole_disk(filesystem, disk);
                }
            }
        }
    }

    fn label(&mut self, node: &Node, noun: &str, longest: usize) {
        if node.text("label").len() > longest {
            let message = format!("the {noun} label is longer than {longest} bytes");
            self.report.error(node.at("label"), message).against(node.at("format"));
        }
    }

    fn disk(&mut self, disk: &Node) {
        self.required_path(disk, "disk", "device");
        let partitions = disk.list("partitions");
        let mut seen = HashMap::new();
        for partition in partitions {
            self.partition(partition);
            // Spec 3 finds a repeated key by itself: the number, or else the label.
            let field = if self.spec.is_v2() { "number" } else { "label" };
            let Some(value) = partition.get(field) else { continue };
            let earlier = seen.insert(value.to_json().to_string(), partition);
            if let Some(earlier) = earlier.filter(|it| it.has("number") || partition.has("number"))
            {
                self.exclude(
                    earlier.get(field),
                    Some(value),
                    &format!("two partitions have the same {field}"),
                );
            }
        }
        self.overlaps(partitions);
    }

    fn overlaps(&mut self, partitions: &[Node]) {
        let extent = |partition| {
            let start = Node::int(partition, "startMiB").filter(|start| *start != 0)?;
            Some((start, start.saturating_add(partition.int("sizeMiB")?.max(1)), partition))
        };
        let mut extents: Vec<_> = partitions.iter().filter_map(extent).collect();
        extents.sort_by_key(|(start, ..)| *start);
        for [(_, end, one), (start, _, other)] in extents.array_windows() {
            if start < end {
                self.exclude(one.get("sizeMiB"), other.get("startMiB"), "two partitions overlap");
            }
        }
    }

    fn partition(&mut self, partition: &Node) {
        self.label(partition, "partition", PARTITION_LABEL);
        if partition.text("label").contains(':') {
            self.report.error(partition.at("label"), "a partition label cannot hold a colon");
        }
        for guid in ["guid", "typeGuid"].iter().filter_map(|field| partition.filled(field)) {
            if !guid.as_text().is_some_and(is_guid) {
                self.report
                    .error(guid.place, "a GUID has the form 01234567-89ab-cdef-0123-456789abcdef");
            }
        }
        if !self.spec.is_v2() && !partition.has("number") && partition.get("label").is_none() {
            self.report.error(partition.place, "a partition needs a `number` or a `label`");
        }
        let details =
            ["label", "startMiB", "sizeMiB"].iter().find_map(|field| partition.get(field));
        self.exclude(
            partition.get("shouldExist").filter(|wanted| wanted.is_zero()),
            details.or(partition.filled("guid")).or(partition.filled("typeGuid")),
            "a partition that should not exist takes only a `number`",
        );
    }

    fn array(&mut self, array: &Node) {
        self.require(array, "array", "name");
        self.require(array, "array", "devices");
        array.list("devices").iter().for_each(|device| self.path(device));
        match array.text("level") {
            "" => {
                self.require(array, "array", "level");
            }
            "linear" | "stripe" | "raid0" | "0" => {
                self.exclude(
                    array.get("level"),
                    array.filled("spares"),
                    "this RAID level has no `spares`",
                );
            }
            "mirror" | "raid1" | "raid4" | "raid5" | "raid6" | "raid10" | "1" | "4" | "5" | "6"
            | "10" => {}
            level => {
                self.report.error(array.at("level"), format!("there is no RAID level `{level}`"));
            }
        }
    }

    fn volume(&mut self, volume: &Node) {
        if self.require(volume, "LUKS volume", "name") && volume.text("name").contains('/') {
            self.report.error(volume.at("name"), "a LUKS volume's name cannot hold a slash");
        }
        self.required_path(volume, "LUKS volume", "device");
        self.label(volume, "LUKS", LUKS_LABEL);
        let pin = ["clevis.tang", "clevis.tpm2", "clevis.threshold"]
            .iter()
            .find_map(|it| volume.filled(it));
        let (custom, cex) = (volume.filled("clevis.custom"), volume.filled("cex.enabled"));
        if let Some(custom) = custom {
            self.require(custom, "custom pin", "pin");
            self.require(custom, "custom pin", "config");
        }
        self.exclude(custom, pin, "a `custom` pin excludes `tang`, `tpm2` and `threshold`");
        self.exclude(cex, pin.or(custom), "`cex` excludes Clevis");
        self.exclude(cex, volume.filled("keyFile.source"), "`cex` excludes a `key_file`");
        for server in volume.list("clevis.tang") {
            if !is_http(server.text("url")) {
                self.report.error(server.at("url"), "a Tang server needs an http or https `url`");
            }
            self.require(server, "Tang server", "thumbprint");
            if server.has("advertisement")
                && serde_json::from_str::<serde_json::Value>(server.text("advertisement")).is_err()
            {
                self.report.error(server.at("advertisement"), "the `advertisement` is not JSON");
            }
        }
    }

    fn filesystem(&mut self, filesystem: &Node) {
        self.required_path(filesystem, "filesystem", "device");
        if let Some(path) = filesystem.filled("path") {
            self.path(path);
        }
        let format = filesystem.text("format");
        if let Some((_, longest)) = FORMATS.iter().find(|(known, _)| *known == format) {
            self.label(filesystem, format, *longest);
        } else if format.is_empty() {
            let settings = ["path", "label", "uuid", "wipeFilesystem", "options", "mountOptions"];
            if self.spec.is_v2() || settings.iter().any(|field| filesystem.has(field)) {
                self.require(filesystem, "filesystem", "format");
            }
        } else if format != "none" || self.spec < SpecVersion::V3_3 {
            self.report
                .error(
                    filesystem.at("format"),
                    format!("spec {} has no format `{format}`", self.spec),
                )
                .help("use ext4, xfs, btrfs, vfat or swap; spec 3.3.0 adds none");
        }
    }

    fn whole_disk(&mut self, filesystem: &Node, disk: &Node) {
        let (message, cause) = if disk.has("partitions") {
            ("the filesystem overwrites the disk's partitions", "partitions")
        } else if disk.has("wipeTable") && !filesystem.has("wipeFilesystem") {
            ("`wipe_table` wipes this filesystem, although `wipe_filesystem` is off", "wipeTable")
        } else {
            return;
        };
        self.warn(filesystem.at("device"), message).against(disk.at(cause));
    }

    fn named_filesystem(&mut self, filesystem: &Node) {
        match (filesystem.get("mount"), filesystem.get("path")) {
            (None, Some(path)) => self.path(path),
            (Some(mount), None) => {
                self.filesystem(mount);
                let Some(create) = mount.get("create") else { return };
                self.warn(create.place, "`create` is deprecated")
                    .help("use `wipe_filesystem` and `options`");
                let newer = mount.get("wipeFilesystem").or(mount.get("options"));
                self.exclude(
                    Some(create),
                    newer,
                    "`create` excludes `wipe_filesystem` and `options`",
                );
            }
            _ => {
                self.report.error(filesystem.place, "a filesystem needs either `mount` or `path`");
            }
        }
    }
}

fn is_guid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
