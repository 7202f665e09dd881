//! The config that joins a machine to a Typhoon cluster, built as data.
//!
//! It is hashed into the name of every template. Any change here replaces every worker.

use gkeel_ignition::{SpecVersion, data_url};
use serde_json::{Value as Json, json};

use crate::Os;
use crate::kubelet::{CONFIGURATION, KUBECONFIG_PATH, Kubelet, SHUTDOWN_GRACE};

const CONTAINERD: &str = r#"version = 2
oom_score = -999

[plugins."io.containerd.grpc.v1.cri"]
enable_selinux = true

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true
"#;

/// The kernel modules that flannel and kube-proxy need.
const MODULES: (&str, &str) = ("/etc/modules-load.d/typhoon.conf", "br_netfilter\nnf_conntrack\n");

/// What Fedora CoreOS needs to run pods, and Flatcar comes with.
const FEDORA_FILES: [(&str, &str); 5] = [
    ("/etc/containerd/config.toml", CONTAINERD),
    MODULES,
    (
        "/etc/sysctl.d/reverse-path-filter.conf",
        "net.ipv4.conf.*.rp_filter=0\nnet.ipv4.conf.default.rp_filter=0\n",
    ),
    (
        "/etc/systemd/network/50-flannel.link",
        "[Match]\nOriginalName=flannel*\n\n[Link]\nMACAddressPolicy=none\n",
    ),
    (
        "/etc/systemd/system.conf.d/accounting.conf",
        "[Manager]\nDefaultBlockIOAccounting=yes\nDefaultCPUAccounting=yes\nDefaultMemoryAccounting=yes\n",
    ),
];

/// The kubeconfig and the SSH keys, which a user's own base gets too.
pub fn credentials(os: Os, kubeconfig: Option<&str>, ssh_keys: &[&str]) -> Json {
    let core = json!({"name": "core", "sshAuthorizedKeys": ssh_keys});
    json!({
        "ignition": version(os),
        "storage": kubeconfig.map(|text| json!({"files": [file(os, KUBECONFIG_PATH, text, 0o600)]})),
        "passwd": (!ssh_keys.is_empty()).then(|| json!({"users": [core]})),
    })
}

/// Files keep the paths that Typhoon gives them, since a snippet may replace one.
pub fn node(kubelet: &Kubelet<'_>) -> Json {
    let os = kubelet.os;
    let configuration = kubelet.configuration();
    let inhibitor = format!("[Login]\nInhibitDelayMaxSec={SHUTDOWN_GRACE}\n");
    let mut files = vec![
        (CONFIGURATION, configuration.as_str()),
        ("/etc/sysctl.d/max-user-watches.conf", "fs.inotify.max_user_watches=16184\n"),
        ("/etc/systemd/logind.conf.d/inhibitors.conf", &inhibitor),
    ];
    let (enabled, masked) = if os == Os::FedoraCoreOs {
        files.extend(FEDORA_FILES);
        ("containerd.service", "docker.service")
    } else {
        ("docker.service", "locksmithd.service")
    };
    let files: Json = files.into_iter().map(|(path, text)| file(os, path, text, 0o644)).collect();
    json!({
        "ignition": version(os),
        "storage": {"files": files},
        "systemd": {"units": [
            {"name": enabled, "enabled": true},
            {"name": masked, "mask": true},
            {"name": "kubelet.service", "enabled": true, "contents": kubelet.unit()},
        ]},
    })
}

/// For the machines of a `ControlPlane`. [`node`] leaves this to Flatcar's Docker, which from 27.3 on
/// does not load `br_netfilter`; to change that would replace the workers of other clusters.
pub fn modules(os: Os) -> Json {
    let (path, text) = MODULES;
    json!({"ignition": version(os), "storage": {"files": [file(os, path, text, 0o644)]}})
}

pub fn version(os: Os) -> Json {
    let spec = if os == Os::ContainerLinux { SpecVersion::V2_3 } else { SpecVersion::V3_4 };
    json!({"version": spec.to_string()})
}

pub fn file(os: Os, path: &str, text: &str, mode: u32) -> Json {
    let contents = json!({"source": data_url::encode(text.as_bytes()), "compression": ""});
    match os {
        Os::ContainerLinux => {
            json!({"filesystem": "root", "path": path, "mode": mode, "contents": contents})
        }
        _ => json!({"path": path, "mode": mode, "overwrite": true, "contents": contents}),
    }
}
