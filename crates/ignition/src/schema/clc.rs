//! The fields of Container Linux Config, apart from its `etcd` and `flannel` sections.

use super::Type::{Bool, Int, Joined, List, Object, Text};
use super::{Field, TEXTS, Type, field};
use crate::SpecVersion;

/// Most of spec 2 cannot tell a zero value from an unset one.
const fn plain(name: &'static str, ty: Type) -> Field {
    field(name, ty).omit_zero()
}

pub const CONFIG: Type = Object(&[
    plain("version", Int).sugar(),
    plain("variant", Text).sugar(),
    field("ignition", Object(IGNITION)),
    field("storage", Object(STORAGE)),
    field("systemd", Object(&[field("units", List(&UNIT))])),
    field("networkd", Object(&[field("units", List(&NETWORKD_UNIT))])),
    field("passwd", Object(&[field("users", List(&USER)), field("groups", List(&GROUP))])),
    field("docker", Object(&[field("flags", TEXTS)])).sugar(),
    field("update", Object(&[plain("group", Text), plain("server", Text)])).sugar(),
    field("locksmith", Object(LOCKSMITH)).sugar(),
]);

const IGNITION: &[Field] = &[
    field("config", Object(&[field("append", List(&REFERENCE)), field("replace", REFERENCE)])),
    field("timeouts", Object(&[field("http_response_headers", Int), field("http_total", Int)]))
        .since(SpecVersion::V2_1),
    field("security", Object(&[field("tls", Object(TLS))])).since(SpecVersion::V2_2),
];

const TLS: &[Field] = &[field("certificate_authorities", List(&REFERENCE))];
const REFERENCE: Type = Object(&[field("source", Text), VERIFICATION]);
const HASH: Type = Object(&[plain("function", Text), plain("sum", Text)]);
const VERIFICATION: Field = field("verification", Object(&[field("hash", HASH)]));

const STORAGE: &[Field] = &[
    field("disks", List(&DISK)),
    field("raid", List(&RAID)),
    field("filesystems", List(&FILESYSTEM)),
    field("files", List(&Joined(&[NODE, FILE]))),
    field("directories", List(&Joined(&[NODE, &[field("mode", Int)]]))).since(SpecVersion::V2_1),
    field("links", List(&Joined(&[NODE, &[plain("target", Text), plain("hard", Bool)]])))
        .since(SpecVersion::V2_1),
];

const OWNER: Type = Object(&[field("id", Int), plain("name", Text).since(SpecVersion::V2_1)]);

const NODE: &[Field] = &[
    plain("filesystem", Text),
    plain("path", Text),
    field("overwrite", Bool).since(SpecVersion::V2_2),
    field("user", OWNER),
    field("group", OWNER),
];

const FILE: &[Field] = &[
    field("mode", Int),
    plain("append", Bool).since(SpecVersion::V2_2),
    field("contents", CONTENTS),
];

const CONTENTS: Type = Object(&[
    plain("inline", Text).sugar().secret(),
    plain("local", Text).sugar(),
    field("remote", Object(&[plain("url", Text), plain("compression", Text), VERIFICATION]))
        .sugar(),
]);

const DISK: Type = Object(&[
    plain("device", Text),
    plain("wipe_table", Bool),
    field("partitions", List(&PARTITION)),
]);

const PARTITION: Type = Object(&[
    field("label", Text),
    plain("number", Int),
    plain("size", Text),
    plain("start", Text),
    plain("type_guid", Text),
    plain("guid", Text).since(SpecVersion::V2_1),
]);

const RAID: Type = Object(&[
    plain("name", Text),
    plain("level", Text),
    field("devices", TEXTS),
    plain("spares", Int),
    plain("options", TEXTS).since(SpecVersion::V2_2),
]);

const FILESYSTEM: Type = Object(&[plain("name", Text), field("path", Text), field("mount", MOUNT)]);

const MOUNT: Type = Object(&[
    plain("device", Text),
    plain("format", Text),
    field("create", Object(&[plain("force", Bool), field("options", TEXTS)])),
    plain("wipe_filesystem", Bool).since(SpecVersion::V2_1),
    field("label", Text).since(SpecVersion::V2_1),
    field("uuid", Text).since(SpecVersion::V2_1),
    plain("options", TEXTS).since(SpecVersion::V2_1),
]);

const UNIT_TEXT: &[Field] = &[plain("name", Text), plain("contents", Text)];
const DROPINS: Field = plain("dropins", List(&Object(UNIT_TEXT)));
const NETWORKD_UNIT: Type = Joined(&[UNIT_TEXT, &[DROPINS.since(SpecVersion::V2_2)]]);

const UNIT: Type = Joined(&[
    UNIT_TEXT,
    &[
        plain("enable", Bool),
        field("enabled", Bool).since(SpecVersion::V2_1),
        plain("mask", Bool),
        DROPINS,
    ],
]);

/// What a user has in `create` or, since spec 2.1, directly.
pub const USER_DETAILS: &[Field] = &[
    field("uid", Int),
    plain("gecos", Text),
    plain("home_dir", Text),
    plain("no_create_home", Bool),
    plain("primary_group", Text),
    plain("groups", TEXTS),
    plain("no_user_group", Bool),
    plain("system", Bool),
    plain("no_log_init", Bool),
    plain("shell", Text),
];

const USER: Type = Joined(&[
    &[
        plain("name", Text),
        field("password_hash", Text).secret(),
        field("ssh_authorized_keys", TEXTS),
        field("create", Object(USER_DETAILS)),
    ],
    USER_DETAILS,
]);

const GROUP: Type = Object(&[
    plain("name", Text),
    field("gid", Int),
    plain("password_hash", Text).secret(),
    plain("system", Bool),
]);

const LOCKSMITH: &[Field] = &[
    field("reboot_strategy", Text),
    field("window_start", Text),
    field("window_length", Text),
    field("group", Text),
    field("etcd_endpoints", Text),
    field("etcd_cafile", Text),
    field("etcd_certfile", Text),
    field("etcd_keyfile", Text),
];
