//! Exports, judged by OpenTofu and the Google provider, and by what Terraform sent for their source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gkeel_formats::Format;
use gkeel_schema::{Message, Type};
use gkeel_spec::{Kind, Node, Resource, Spec, Value};
use serde_json::{Value as Json, json};

use crate::clients::Cloud;
use crate::support::{cases, gkeel, gkeel_binary, program, reference, stdout_of};

const NEEDS_A_LOOK_UP: &str = "pass --look-up";
const A_WORKER_POOL: &str = "writes no resource for the WorkerPool";

/// The inputs whose export the GA provider cannot judge, and what each gives instead.
const NOT_FOR_THE_GA_PROVIDER: &[(&str, &str)] = &[
    ("tgke-firewall", NEEDS_A_LOOK_UP),
    ("tgke-firewall-public", NEEDS_A_LOOK_UP),
    ("tgke-kube-dns-masquerade", "writes no resource for the ConfigMap `kube-dns`"),
    ("typhoon-fedora-coreos-gpu", A_WORKER_POOL),
    ("typhoon-flatcar-minimal", A_WORKER_POOL),
    ("workers.yaml", A_WORKER_POOL),
    ("zonal.yaml", "provider = google-beta"),
];

/// The parity cases that have no export as YAML, and why.
const NOT_FOR_YAML: &[(&str, &str)] =
    &[("tgke-firewall", NEEDS_A_LOOK_UP), ("tgke-firewall-public", NEEDS_A_LOOK_UP)];

fn name_of(input: &Path) -> String {
    input.file_name().unwrap().to_string_lossy().into_owned()
}

fn inputs() -> Vec<PathBuf> {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let examples = std::fs::read_dir(examples).unwrap().map(|entry| entry.unwrap().path());
    let examples = examples.filter(|path| path.extension().is_none_or(|it| it == "yaml"));
    examples.chain(cases("parity/create")).collect()
}

/// What it prints, or its errors.
fn export(home: &Path, input: &Path, to: &[&str]) -> Result<String, String> {
    let output = gkeel(home).arg("export").arg(input).arg("--to").args(to).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        status => {
            assert_eq!((status, output.stdout.len()), (Some(1), 0));
            Err(text(output.stderr))
        }
    }
}

/// Asserts that the inputs left over are the listed ones, and that each gave what the list says.
fn assert_listed(rest: &BTreeMap<String, String>, listed: &[(&str, &str)]) {
    let names: Vec<_> = listed.iter().map(|(name, _)| *name).collect();
    assert_eq!(rest.keys().collect::<Vec<_>>(), names, "{rest:#?}");
    for (name, expected) in listed {
        let given = rest[*name].split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(given.contains(expected), "{name}: {given}");
    }
}

pub fn save(folder: &Path, file: &str, text: &str) {
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join(file), text).unwrap();
}

/// Has OpenTofu validate the export of each input, all in one run, beside a root module that begins
/// with `root_text`. Those that fail to export or need the beta provider must be the `listed` ones.
pub fn assert_valid(inputs: &[PathBuf], root_text: &str, listed: &[(&str, &str)]) {
    let cloud = Cloud::start();
    let root = &cloud.home().join("export");
    std::fs::create_dir(root).unwrap();
    let (mut calls, mut rest) = (String::new(), BTreeMap::new());
    for input in inputs {
        let name = name_of(input);
        match export(root, input, &["terraform"]) {
            Ok(hcl) if hcl.contains("google-beta") => {
                save(&root.join(&name), "main.tf", &hcl);
                rest.insert(name, hcl);
            }
            Ok(hcl) => {
                save(&root.join(&name), "main.tf", &hcl);
                calls += &format!(
                    "module \"{}\" {{\n  source = \"./{name}\"\n}}\n",
                    name.replace('.', "_")
                );
            }
            Err(errors) => drop(rest.insert(name, errors)),
        }
    }
    save(root, "main.tf", &(root_text.to_owned() + &calls));
    cloud.tofu_init(root);
    stdout_of(&mut cloud.tofu(root, "validate"));
    stdout_of(&mut cloud.tofu(root, "fmt -check -diff -recursive"));
    assert_listed(&rest, listed);
}

#[test]
fn opentofu_accepts_the_export_of_every_example_and_case() {
    // Only the root module may have import blocks.
    let (home, source) = (tempfile::tempdir().unwrap(), reference("parity/create/tgke-minimal"));
    let imports = export(home.path(), &source, &["terraform", "--import-blocks"]).unwrap();
    assert_valid(&inputs(), &(imports + "\n"), NOT_FOR_THE_GA_PROVIDER);
}

#[test]
fn an_export_as_yaml_renders_what_terraform_sent() {
    let root = tempfile::tempdir().unwrap();
    let mut comparer = program("python3", root.path());
    comparer.arg(reference("parity/compare.py")).arg(gkeel_binary());
    let mut rest = BTreeMap::new();
    for case in cases("parity/create") {
        let folder = root.path().join(name_of(&case));
        match export(root.path(), &case, &["yaml"]) {
            Ok(yaml) => {
                save(&folder, "gkeel.yaml", &yaml);
                save(&folder, "kubeconfig", "apiVersion: v1\n");
                std::fs::copy(case.join("expected.json"), folder.join("expected.json")).unwrap();
                comparer.arg(folder);
            }
            Err(errors) => drop(rest.insert(name_of(&case), errors)),
        }
    }
    stdout_of(&mut comparer);
    assert_listed(&rest, NOT_FOR_YAML);
}

#[test]
fn a_looked_up_export_plans_to_nothing_against_its_source() {
    for case in cases("parity/create").iter().filter(|it| !name_of(it).starts_with("typhoon")) {
        let home = tempfile::tempdir().unwrap();
        let run = |arguments: &[&str], path: &Path| {
            stdout_of(gkeel(home.path()).args(arguments).arg(path).args(["--sandbox", "cloud"]))
        };
        run(&["apply", "--yes"], case);
        let has_config_maps = name_of(case) == "tgke-kube-dns-masquerade";
        for (to, file) in [("yaml", "gkeel.yaml"), ("terraform", "main.tf")] {
            if to == "yaml" || !has_config_maps {
                save(&home.path().join(to), file, &run(&["export", "--to", to], case));
                let plan: Json =
                    serde_json::from_str(&run(&["plan", "--format", "json"], Path::new(to)))
                        .unwrap();
                // Only a document can hold a pool's options, and the mark says where a pool is declared.
                let moved = json!([{"path": "config.labels.gkeel-scope", "from": "cluster", "to": "alone"}]);
                for change in plan["changes"].as_array().unwrap() {
                    assert!(
                        to == "yaml" && change["fields"] == moved,
                        "{}: {change}",
                        name_of(case)
                    );
                }
            }
        }
    }
}

#[test]
fn text_reaches_opentofu_unchanged() {
    let pieces = ["", "$", "%", "{", "}", "\"", "\\", "\n", "\t", "é🚢", "${x}", "%{if}", "for"];
    let texts = pieces
        .iter()
        .flat_map(|a| pieces.iter().flat_map(move |b| pieces.map(|c| format!("{a}{b}{c}"))));
    let labels: Json = texts.map(|text| (text.clone(), text)).collect();
    let hcl = to_hcl(Kind::Topic, "t", &json!({"labels": labels})).unwrap();
    let attribute = &hcl[hcl.find("  labels = {").unwrap()..];
    let root = tempfile::tempdir().unwrap();
    save(
        root.path(),
        "main.tf",
        &format!("locals {{\n{attribute}\noutput \"labels\" {{\n  value = local.labels\n}}\n"),
    );
    stdout_of(program("tofu", root.path()).args(["fmt", "-check"]));
    stdout_of(program("tofu", root.path()).args(["apply", "-auto-approve"]));
    let output = stdout_of(program("tofu", root.path()).args(["output", "-json", "labels"]));
    assert_eq!(serde_json::from_str::<Json>(&output).unwrap(), labels);
}

fn to_hcl(kind: Kind, name: &str, body: &Json) -> Option<String> {
    let body = Node::from_json(body, &<_>::default());
    let is_placed =
        kind.declaration().terraform.as_ref()?.location.is_some() || kind == Kind::NodePool;
    let location = if is_placed { "us-east1".into() } else { Value::Null };
    let name = &*if kind.calls().is_some() { name.to_owned() } else { format!("router/{name}") };
    let mut resource = Resource::new(kind, Node::of("p"), Node::of(location), Node::of(name), body);
    resource.cluster = (kind == Kind::NodePool).then(|| resource.as_cluster_ref());
    let spec = Spec { resources: vec![resource], ..Spec::default() };
    gkeel_formats::export(spec, Format::Terraform { import_blocks: false }).ok().map(|it| it.text)
}

/// For each writable field below `message`, a body that sets that field alone.
fn bodies(message: &'static Message) -> Vec<Json> {
    fn values(ty: &Type) -> Vec<Json> {
        match ty {
            Type::Message(message) => bodies(message),
            Type::List(item) => values(item).into_iter().map(|it| json!([it])).collect(),
            Type::Map(value) => values(value).into_iter().map(|it| json!({"k": it})).collect(),
            Type::Bool => vec![json!(true)],
            Type::Int32 | Type::Float => vec![json!(1)],
            Type::Enum(names) => vec![json!(names.last())],
            _ => vec![json!("1")],
        }
    }
    let fields = message.fields().iter().filter(|field| gkeel_formats::is_writable(field));
    let fields = fields.filter(|field| {
        !["nats", "nodePools", "nodeConfig", "initialNodeCount"].contains(&field.name)
    });
    fields
        .flat_map(|field| values(&field.ty).into_iter().map(|it| json!({field.name: it})))
        .collect()
}

#[test]
fn each_field_is_refused_or_gets_an_argument_that_the_provider_has() {
    let cloud = Cloud::start();
    let root = &cloud.home().join("export");
    std::fs::create_dir(root).unwrap();
    let is_googles = |kind: &Kind| kind.schema().is_some_and(|it| !it.name.starts_with("gkeel."));
    let all = (Kind::all().filter(is_googles))
        .flat_map(|kind| bodies(kind.schema().unwrap()).into_iter().map(move |it| (kind, it)));
    let exports = all
        .enumerate()
        .filter_map(|(index, (kind, body))| to_hcl(kind, &format!("r{index}"), &body));
    let blocks: Vec<_> = exports
        .filter(|hcl| !hcl.contains("google-beta"))
        .map(|hcl| hcl[hcl.find("resource").unwrap()..].to_owned())
        .collect();
    assert!(blocks.len() > 350, "{}", blocks.len());
    save(root, "main.tf", &blocks.concat());
    // A lone field lacks the arguments that go with it, so only the names are judged.
    cloud.tofu_init(root);
    let report = cloud.tofu(root, "validate -json").output().unwrap().stdout;
    let report: Json = serde_json::from_slice(&report).unwrap();
    let findings = report["diagnostics"].as_array().unwrap().iter();
    let wrong = findings.filter(|it| {
        ["Unsupported", "Incorrect", "Invalid expression", "unconfigurable"]
            .iter()
            .any(|kind| it["summary"].as_str().unwrap().contains(kind))
    });
    assert_eq!(wrong.map(|it| &it["detail"]).collect::<Vec<_>>(), [&Json::Null; 0]);
}
