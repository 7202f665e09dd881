//! Butane's fields. Those that are not sugar are also the fields of Ignition's spec 3.

use super::Type::{Bool, Int, Joined, List, Object, Text};
use super::{Field, TEXTS, Type, field};
use crate::SpecVersion;

pub const CONFIG: Type = Object(SECTIONS);
pub const WITH_BOOT_DEVICE: Type = Joined(&[SECTIONS, BOOT]);

const SECTIONS: &[Field] = &[
    field("variant", Text).sugar(),
    field("version", Text).sugar(),
    field("ignition", Object(IGNITION)),
    field("storage", Object(STORAGE)),
    field("systemd", Object(&[field("units", List(&UNIT))])),
    field("passwd", Object(&[field("users", List(&USER)), field("groups", List(&GROUP))])),
    field(
        "kernel_arguments",
        Object(&[field("should_exist", TEXTS), field("should_not_exist", TEXTS)]),
    )
    .since(SpecVersion::V3_3),
];

const IGNITION: &[Field] = &[
    field("config", Object(&[field("merge", List(&REFERENCE)), field("replace", REFERENCE)])),
    field("timeouts", Object(&[field("http_response_headers", Int), field("http_total", Int)])),
    field("security", Object(&[field("tls", Object(TLS))])),
    field("proxy", Object(PROXY)).since(SpecVersion::V3_1),
];

const TLS: &[Field] = &[field("certificate_authorities", List(&REFERENCE))];

const PROXY: &[Field] = &[
    field("http_proxy", Text).secret(),
    field("https_proxy", Text).secret(),
    field("no_proxy", TEXTS),
];

const RESOURCE: &[Field] = &[
    field("source", Text),
    field("local", Text).sugar().since(SpecVersion::V3_1),
    field("http_headers", List(&Object(&[field("name", Text), field("value", Text).secret()])))
        .since(SpecVersion::V3_1),
    field("verification", Object(&[field("hash", Text)])),
];
const INLINE: Field = field("inline", Text).sugar().secret();
const COMPRESSION: Field = field("compression", Text);
const CONTENTS: Type = Joined(&[RESOURCE, &[INLINE, COMPRESSION]]);
const REFERENCE: Type =
    Joined(&[RESOURCE, &[INLINE.since(SpecVersion::V3_1), COMPRESSION.since(SpecVersion::V3_1)]]);

const STORAGE: &[Field] = &[
    field("disks", List(&DISK)),
    field("raid", List(&RAID)),
    field("luks", List(&LUKS)).since(SpecVersion::V3_2),
    field("filesystems", List(&FILESYSTEM)),
    field("files", List(&Joined(&[NODE, FILE]))),
    field("directories", List(&Joined(&[NODE, &[field("mode", Int)]]))),
    field("links", List(&Joined(&[NODE, &[field("target", Text), field("hard", Bool)]]))),
    field("trees", List(&TREE)).sugar().since(SpecVersion::V3_1),
];

const OWNER: Type = Object(&[field("id", Int), field("name", Text)]);

const NODE: &[Field] =
    &[field("path", Text), field("overwrite", Bool), field("user", OWNER), field("group", OWNER)];

const FILE: &[Field] =
    &[field("mode", Int), field("contents", CONTENTS), field("append", List(&CONTENTS))];

const TREE: Type = Object(&[
    field("local", Text),
    field("path", Text),
    field("file_mode", Int).since(SpecVersion::V3_6),
    field("dir_mode", Int).since(SpecVersion::V3_6),
    field("user", OWNER).since(SpecVersion::V3_6),
    field("group", OWNER).since(SpecVersion::V3_6),
]);

const DISK: Type = Object(&[
    field("device", Text),
    field("wipe_table", Bool),
    field("partitions", List(&PARTITION)),
]);

const PARTITION: Type = Object(&[
    field("label", Text),
    field("number", Int).omit_zero(),
    field("size_mib", Int),
    field("start_mib", Int),
    field("type_guid", Text),
    field("guid", Text),
    field("wipe_partition_entry", Bool),
    field("should_exist", Bool),
    field("resize", Bool).since(SpecVersion::V3_2),
]);

const RAID: Type = Object(&[
    field("name", Text),
    field("level", Text),
    field("devices", TEXTS),
    field("spares", Int),
    field("options", TEXTS),
]);

const FILESYSTEM: Type = Object(&[
    field("device", Text),
    field("format", Text),
    field("path", Text),
    field("wipe_filesystem", Bool),
    field("label", Text),
    field("uuid", Text),
    field("options", TEXTS),
    field("mount_options", TEXTS).since(SpecVersion::V3_1),
    field("with_mount_unit", Bool).sugar().since(SpecVersion::V3_1),
]);

const LUKS: Type = Object(&[
    field("name", Text),
    field("device", Text),
    field("key_file", CONTENTS),
    field("label", Text),
    field("uuid", Text),
    field("options", TEXTS),
    field("wipe_volume", Bool),
    field("clevis", Joined(&[PINS, &[field("custom", CUSTOM_PIN)]])),
    field("open_options", TEXTS).since(SpecVersion::V3_4),
    DISCARD,
    CEX,
]);
const DISCARD: Field = field("discard", Bool).since(SpecVersion::V3_4);
const CEX: Field = field("cex", Object(&[field("enabled", Bool)])).since(SpecVersion::V3_5);

const PINS: &[Field] = &[field("tang", List(&TANG)), field("tpm2", Bool), field("threshold", Int)];

const TANG: Type = Object(&[
    field("url", Text),
    field("thumbprint", Text),
    field("advertisement", Text).since(SpecVersion::V3_4),
]);

const CUSTOM_PIN: Type =
    Object(&[field("pin", Text), field("config", Text), field("needs_network", Bool)]);

const UNIT_TEXT: &[Field] = &[
    field("name", Text),
    field("contents", Text),
    field("contents_local", Text).sugar().since(SpecVersion::V3_4),
];

const UNIT: Type = Joined(&[
    UNIT_TEXT,
    &[field("enabled", Bool), field("mask", Bool), field("dropins", List(&Object(UNIT_TEXT)))],
]);

const ACCOUNT: &[Field] = &[
    field("name", Text),
    field("password_hash", Text).secret(),
    field("system", Bool),
    field("should_exist", Bool).since(SpecVersion::V3_2),
];

const USER: Type = Joined(&[
    ACCOUNT,
    &[
        field("ssh_authorized_keys", TEXTS),
        field("ssh_authorized_keys_local", TEXTS).sugar().since(SpecVersion::V3_4),
        field("uid", Int),
        field("gecos", Text),
        field("home_dir", Text),
        field("no_create_home", Bool),
        field("primary_group", Text),
        field("groups", TEXTS),
        field("no_user_group", Bool),
        field("no_log_init", Bool),
        field("shell", Text),
    ],
]);

const GROUP: Type = Joined(&[ACCOUNT, &[field("gid", Int)]]);

const BOOT: &[Field] = &[
    field("boot_device", Object(BOOT_DEVICE)).sugar(),
    field("grub", Object(&[field("users", List(&GRUB_USER))])).sugar().since(SpecVersion::V3_4),
];

const BOOT_DEVICE: &[Field] = &[
    field("layout", Text),
    field("luks", Joined(&[PINS, &[DISCARD, CEX, field("device", Text).since(SpecVersion::V3_5)]])),
    field("mirror", Object(&[field("devices", TEXTS)])),
];

const GRUB_USER: Type = Object(&[field("name", Text), field("password_hash", Text).secret()]);
