//! The real Ignition judges our output and our merge. It knows specs up to 3.3.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use gkeel_diag::Sources;
use gkeel_ignition::{Document, Options, SpecVersion, Strictness, compile, data_url};
use serde_json::{Value as Json, json};

use crate::ignition_vectors::{comparable, vectors};
use crate::support::{program, read_json, stdout_of};

const PAIRS: u64 = 200;

/// What `ignition-validate` prints for a config that it accepts.
pub fn validate(config: &Json) -> String {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("config.ign"), config.to_string()).unwrap();
    let output = program("ignition-validate", home.path()).arg("config.ign").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{said}\n{config}");
    said
}

/// Runs stages of Ignition on a config. They write to `root` and `merged.json` in `home`.
pub fn run_stages(config: &Json, stages: &[&str], home: &Path) {
    fs::create_dir_all(home.join("root")).unwrap();
    fs::write(home.join("config.ign"), config.to_string()).unwrap();
    for stage in stages {
        let mut ignition = program("ignition", home);
        ignition.env("IGNITION_CONFIG_FILE", home.join("config.ign"));
        ignition.args(["-platform", "file", "-log-to-stdout", "-stage", stage]);
        for (flag, name) in [
            ("-root", "root"),
            ("-config-cache", "merged.json"),
            ("-state-file", "state"),
            ("-neednet", "neednet"),
        ] {
            ignition.arg(flag).arg(home.join(name));
        }
        stdout_of(&mut ignition);
    }
}

#[test]
fn every_vector_that_fits_spec_3_3_is_accepted() {
    let mut accepted = 0;
    for vector in vectors(&["output", "accept"]) {
        let compiled = vector.compile(Strictness::Lenient, Some(SpecVersion::V3_3));
        let Some(config) = compiled.config else {
            let mut errors = compiled.diagnostics.iter().filter(|it| it.is_error());
            let expected =
                |text: &str| text.contains(" spec 3.4.0") || text.contains(" spec 3.5.0");
            assert!(
                errors.all(|it| expected(&it.message)),
                "{}: {:?}",
                vector.name,
                compiled.diagnostics
            );
            continue;
        };
        let said = validate(config.json());
        assert!(said.is_empty() || !compiled.diagnostics.is_empty(), "{}: {said}", vector.name);
        accepted += 1;
    }
    println!("{accepted} configs accepted");
    assert!(accepted > 100);
}

#[test]
fn ignitions_merge_equals_ours_on_generated_pairs() {
    for seed in 0..PAIRS {
        let mut generator = Generator(Rng::with_seed(seed));
        let pair = [generator.config(), generator.config()];
        let documents =
            pair.clone().map(|json| Document::pieced("", &json.to_string(), Vec::new()));
        let options = Options { spec: Some(SpecVersion::V3_3), ..Options::default() };
        let ours = compile(&documents, options, &Sources::default());
        let ours = ours.config.unwrap_or_else(|| panic!("seed {seed}: {:?}", ours.diagnostics));

        let children =
            pair.map(|json| json!({"source": data_url::encode(json.to_string().as_bytes())}));
        let home = tempfile::tempdir().unwrap();
        let config = json!({"ignition": {"version": "3.3.0", "config": {"merge": children}}});
        run_stages(&config, &["fetch-offline"], home.path());
        let mut theirs = read_json(&home.path().join("merged.json"));
        theirs["ignition"]["version"] = "3.3.0".into();
        theirs["ignition"]["config"] = Json::Null;
        assert_eq!(comparable(ours.json()), comparable(&theirs), "seed {seed}");
    }
}

/// Makes valid configs from so few names that two of them meet in every list.
struct Generator(Rng);

impl Generator {
    /// One of `choices`, or null.
    fn maybe(&mut self, choices: Json) -> Json {
        let choices = choices.as_array().unwrap();
        choices.get(self.0.usize(..=choices.len())).cloned().unwrap_or_default()
    }

    fn flag(&mut self) -> Json {
        self.maybe(json!([true, false]))
    }

    /// Some of `names`, in any order.
    fn some<'a>(&mut self, names: &[&'a str]) -> Vec<&'a str> {
        let mut names = names.to_vec();
        self.0.shuffle(&mut names);
        names.truncate(self.0.usize(..=names.len()));
        names
    }

    fn list(&mut self, names: &[&str], entry: impl Fn(&mut Self, &str) -> Json) -> Json {
        self.some(names).into_iter().map(|name| entry(self, name)).collect()
    }

    fn config(&mut self) -> Json {
        let arguments = self.some(&["quiet", "a=1", "b=2", "c"]);
        let (wanted, unwanted) = arguments.split_at(arguments.len() / 2);
        json!({
            "ignition": {"version": "3.3.0", "timeouts": {"httpTotal": self.maybe(json!([0, 9]))}},
            "kernelArguments": {"shouldExist": wanted, "shouldNotExist": unwanted},
            "storage": self.storage(),
            "systemd": {"units": self.list(&["a.service", "b.timer", "c.mount"], Self::unit)},
            "passwd": {
                "users": self.list(&["core", "ops", "ci"], Self::user),
                "groups": self.list(&["g", "h"], |it, name| json!({"name": name, "gid": it.maybe(json!([0, 7]))})),
            },
        })
    }

    fn storage(&mut self) -> Json {
        let [mut files, mut directories, mut links] = [vec![], vec![], vec![]];
        for path in self.some(&["/a", "/b", "/c", "/d", "/e"]) {
            let (mode, user) =
                (self.maybe(json!([0, 0o700])), json!({"id": self.maybe(json!([0, 7]))}));
            let data = |_: &mut Self, text: &str| json!({"source": format!("data:,{text}")});
            match self.0.u8(..4) {
                0 => {
                    directories.push(json!({"path": path, "mode": mode, "overwrite": self.flag()}))
                }
                1 => links.push(
                    json!({"path": path, "target": format!("/t{}", self.0.u8(..2)), "user": user}),
                ),
                _ => files.push(json!({
                    "path": path, "mode": mode, "user": user,
                    "contents": {"source": self.maybe(json!(["data:,", "data:,x"]))},
                    "append": self.list(&["p", "q"], data),
                })),
            }
        }
        json!({
            "files": files, "directories": directories, "links": links,
            "disks": self.list(&["/dev/a", "/dev/b"], Self::disk),
            "raid": self.list(&["r", "s"], |it, name| json!({
                "name": name, "level": "raid1", "spares": it.maybe(json!([0, 1])),
                "devices": ["/dev/r", format!("/dev/r{}", it.0.u8(..2))], "options": it.some(&["-x", "-y"]),
            })),
            "luks": self.list(&["l", "m"], |it, name| json!({
                "name": name, "device": "/dev/l", "clevis": {"tpm2": it.flag()}, "options": it.some(&["-x", "-y"]),
            })),
            "filesystems": self.list(&["/dev/f", "/dev/g"], |it, device| json!({
                "device": device, "format": "xfs", "label": it.maybe(json!(["", "x"])), "wipeFilesystem": it.flag(),
                "options": it.some(&["-x", "-y"]), "mountOptions": it.some(&["ro", "noatime"]),
            })),
        })
    }

    fn disk(&mut self, device: &str) -> Json {
        let partitions = self.list(&["1", "2", "x", "y"], |it, key| {
            let number = key.parse::<u8>().ok();
            let label = if number.is_some() { it.maybe(json!([format!("n{key}")])) } else { key.into() };
            json!({"number": number, "label": label, "sizeMiB": it.maybe(json!([0, 9])), "resize": it.flag()})
        });
        json!({"device": device, "wipeTable": self.flag(), "partitions": partitions})
    }

    fn unit(&mut self, name: &str) -> Json {
        let text = |it: &mut Self| it.maybe(json!(["", "[Install]\nA=1", "[Install]\nA=2"]));
        let dropins = self
            .list(&["1.conf", "2.conf"], |it, name| json!({"name": name, "contents": text(it)}));
        json!({"name": name, "enabled": self.flag(), "mask": self.flag(), "contents": text(self), "dropins": dropins})
    }

    fn user(&mut self, name: &str) -> Json {
        json!({
            "name": name, "shell": self.maybe(json!(["", "/bin/sh"])), "system": self.flag(),
            "groups": self.some(&["g", "h", "i"]), "sshAuthorizedKeys": self.some(&["k1", "k2", "k3"]),
        })
    }
}
