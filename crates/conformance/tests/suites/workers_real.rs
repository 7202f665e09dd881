//! The real Ignition, kubelet and systemd judge what a worker is given. No machine is booted.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gkeel_diag::Sources;
use gkeel_formats::{Input, Settings};
use gkeel_ignition::{Document, Options, SpecVersion, compile};
use gkeel_spec::Kind;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::ignition_real::{run_stages, validate};
use crate::support::{program, stdout_of};

const IMAGES: [&str; 2] = ["flatcar-stable", "fedora-coreos-stable"];
/// The authority is `authority` in base64.
const KUBECONFIG: &str =
    "clusters:\n- cluster:\n    certificate-authority-data: \"YXV0aG9yaXR5\"\n# 100% $HOME\n";
const KEY: &str = "ssh-ed25519 AAAA \"quoted\" 100% $HOME";
const AWKWARD_LABEL: &str = "a=\"b\" 'c'\nExecStop=/x %i \\";
const SNIPPET: &str = "variant: fcos\nversion: 1.5.0\n\
    storage: {filesystems: [{device: /dev/sdb, format: xfs, path: /var/a-b, with_mount_unit: true}]}\n\
    systemd: {units: [{name: kubelet.service, dropins: [{name: a.conf, contents: \"[Service]\\nNice=1\"}]}]}";

/// A pool's user data, at the newest spec that the real programs know.
fn user_data(image: &str) -> Json {
    let pool = json!({
        "apiVersion": "gkeel/v1",
        "kind": "WorkerPool",
        "metadata": {"name": "w", "project": "p", "location": "us-east1"},
        "spec": {
            "clusterName": "c", "image": image, "cloudProvider": "external", "sshAuthorizedKeys": [KEY],
            "nodeLabels": [AWKWARD_LABEL], "nodeTaints": ["a=b:NoSchedule"],
            "kubeconfig": {"inline": KUBECONFIG}, "snippets": [{"inline": SNIPPET}],
        },
    });
    let sources = Sources::default();
    let reading =
        gkeel_formats::read(&Input::Stdin(pool.to_string().into()), &Settings::default(), &sources);
    assert!(!reading.has_errors(), "{:?}", reading.diagnostics);
    let template = reading.spec.of_kind(Kind::InstanceTemplate).next().unwrap().body.to_json();
    let text = template["properties"]["metadata"]["items"][0]["value"].as_str().unwrap();
    let options = Options { spec: Some(SpecVersion::V3_3), ..Options::default() };
    let compiled = compile(&[Document::pieced("", text, Vec::new())], options, &sources);
    compiled.config.unwrap().json().clone()
}

/// The tree that Ignition's files stage writes.
struct Machine(TempDir);

impl Machine {
    fn provision(image: &str) -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        fs::set_permissions(machine.0.path(), Permissions::from_mode(0o755)).unwrap();
        fs::create_dir_all(machine.path("/etc/selinux/t/contexts/files")).unwrap();
        let accounts =
            ["/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow"].map(|path| (path, ""));
        let policy = [
            ("/etc/selinux/config", "SELINUXTYPE=t\n"),
            ("/etc/selinux/t/contexts/files/file_contexts", "/.* <<none>>\n"),
        ];
        for (path, text) in accounts.into_iter().chain(policy) {
            fs::write(machine.path(path), text).unwrap();
        }
        run_stages(&user_data(image), &["fetch-offline", "files"], machine.0.path());
        machine
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join("root").join(path.trim_start_matches('/'))
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    fn program(&self, name: &str) -> Command {
        program(name, self.0.path())
    }
}

fn everything_said(command: &mut Command) -> String {
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn ignition_accepts_both_bases_without_a_warning() {
    for image in IMAGES {
        assert_eq!(validate(&user_data(image)), "");
    }
}

#[test]
fn the_files_stage_writes_the_expected_tree() {
    let systems = [("docker", "locksmithd"), ("containerd", "docker")];
    for (image, (enabled, masked)) in IMAGES.into_iter().zip(systems) {
        let machine = Machine::provision(image);
        assert_eq!(machine.read("/etc/kubernetes/kubeconfig"), KUBECONFIG);
        let mode =
            machine.path("/etc/kubernetes/kubeconfig").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
        assert_eq!(machine.read("/home/core/.ssh/authorized_keys.d/ignition"), format!("{KEY}\n"));
        assert!(machine.read("/etc/kubernetes/kubelet.yaml").contains("10.3.0.10"));
        assert!(machine.read("/etc/sysctl.d/max-user-watches.conf").contains("=16184"));
        assert!(machine.read("/etc/systemd/logind.conf.d/inhibitors.conf").contains("=45s"));
        assert!(machine.read("/etc/systemd/system/kubelet.service.d/a.conf").contains("Nice=1"));
        let presets = machine.read("/etc/systemd/system-preset/20-ignition.preset");
        for unit in [enabled, "kubelet"] {
            assert!(presets.contains(&format!("enable {unit}.service")), "{presets}");
        }
        let mask = fs::read_link(machine.path(&format!("/etc/systemd/system/{masked}.service")));
        assert_eq!(mask.unwrap(), Path::new("/dev/null"));
        assert_eq!(machine.path("/etc/containerd/config.toml").exists(), enabled == "containerd");
    }
}

#[test]
fn the_kubelet_accepts_its_configuration() {
    let machine = Machine::provision(IMAGES[0]);
    let state = machine.0.path().join("kubelet");
    fs::create_dir(&state).unwrap();
    fs::set_permissions(&state, Permissions::from_mode(0o777)).unwrap();
    let request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout ca.key -out ca.crt";
    stdout_of(machine.program("openssl").args(request.split(' ')));
    // It has no mode that only validates, so it is given a lock that it cannot take.
    let mut kubelet = machine.program("setpriv");
    kubelet.args(["--reuid=65534", "--regid=65534", "--clear-groups", "kubelet"]);
    kubelet.arg("--config").arg(machine.path("/etc/kubernetes/kubelet.yaml"));
    kubelet.arg("--client-ca-file").arg(machine.0.path().join("ca.crt"));
    kubelet.arg("--root-dir").arg(&state).arg("--cert-dir").arg(&state);
    kubelet.arg(format!("--container-runtime-endpoint=unix://{}/none.sock", state.display()));
    kubelet.arg("--lock-file").arg(state.join("missing/stop"));
    let said = everything_said(&mut kubelet);
    assert!(
        said.contains("unable to acquire file lock") && !said.contains("strict decoding error"),
        "{said}"
    );
}

#[test]
fn systemd_accepts_the_units_and_reads_a_label_as_one_argument() {
    for image in IMAGES {
        let machine = Machine::provision(image);
        let verify = |level| {
            let mut command = machine.program("systemd-analyze");
            command.env("SYSTEMD_LOG_LEVEL", level).args([
                "verify",
                "--man=no",
                "--recursive-errors=no",
            ]);
            command.current_dir(machine.path("/etc/systemd/system"));
            everything_said(command.args(["./kubelet.service", "./var-a\\x2db.mount"]))
        };
        let said = verify("info");
        assert!(said.lines().all(|line| line.contains("is not executable")), "{said}");
        let dump = verify("debug");
        let label = r#" "--node-labels=a=\"b\" 'c'\nExecStop=/x %i \\" --register-with-taints="#;
        assert!(dump.contains(label), "{dump}");
    }
}

#[test]
fn the_unit_writes_the_clusters_authority() {
    let machine = Machine::provision(IMAGES[0]);
    let unit = machine.read("/etc/systemd/system/kubelet.service");
    let line = unit.lines().find(|line| line.contains("ca.crt")).unwrap();
    let script: String =
        serde_json::from_str(line.strip_prefix("ExecStartPre=/bin/sh -c ").unwrap()).unwrap();
    stdout_of(machine.program("sh").args(["-c", &script.replace("/etc/", "root/etc/")]));
    assert_eq!(machine.read("/etc/kubernetes/ca.crt"), "authority");
}
