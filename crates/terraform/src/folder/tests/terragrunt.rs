//! Terragrunt units. The real program judges the merging of inputs, in the conformance suites.

use super::bucket::{state_at, with_outputs};
use super::*;

const ROOT: &str = r#"
remote_state {
  backend = "gcs"
  config  = { bucket = "b", prefix = path_relative_to_include() }
}
generate "provider" {
  path     = "provider.tf"
  contents = <<EOF
provider "google" {
  project      = "p"
  access_token = "${run_cmd("token")}"
}
EOF
}
"#;
const INCLUDE: &str = "include {\n path = find_in_parent_folders(\"root.hcl\")\n}\n";
const NETWORK: &str = r#"
variable "name" {}
resource "random_id" "r" { byte_length = 2 }
resource "google_compute_network" "n" { name = var.name }
output "id" { value = google_compute_network.n.id }
output "both" { value = { name = var.name, drawn = random_id.r.hex } }
"#;
const DEPENDENCY: &str = "dependency \"net\" {\n config_path = \"../net\"\n mock_outputs = { both = { drawn = \"mock\" } }\n}\n";

fn calling(source: &str, rest: &str) -> String {
    format!("{INCLUDE}terraform {{\n source = \"{source}\"\n}}\n{rest}")
}

/// A unit whose cluster has the input `note` as its description. `rest` starts on line 7.
fn unit(rest: &str) -> Case {
    let module = cluster("description = var.note")
        + "variable \"note\" {\n type = string\n default = \"default\"\n}\n";
    Case { at: "live/gke", ..Case::default() }
        .file("root.hcl", ROOT)
        .file("modules/gke/main.tf", &module)
        .file("modules/net/main.tf", NETWORK)
        .file(
            "live/net/terragrunt.hcl",
            &calling("../../modules//net", "inputs = { name = \"shared\" }"),
        )
        .file("live/gke/terragrunt.hcl", &calling("../../modules//gke", rest))
}

fn depending(note: &str) -> Case {
    unit(&format!("{DEPENDENCY}inputs = {{ note = {note} }}"))
}

/// None if it is unknown.
fn note(read: &Outcome) -> Option<&str> {
    read.spec.resources[0].body.get("description").unwrap().as_str()
}

#[test]
fn a_dependency_comes_from_its_files_and_then_from_its_state() {
    let read = depending("dependency.net.outputs.id").planned().read();
    assert_eq!(note(&read), Some("projects/p/global/networks/shared"));
    assert!(read.spec.queries.is_empty());

    let both = || depending("join(\" \", values(dependency.net.outputs.both))");
    let (offline, query) = (both().planned().read(), state_at("live/net/default.tfstate"));
    assert_eq!((note(&offline), offline.spec.queries.first()), (None, Some(&query)));
    let state = with_outputs(json!({"both": {"name": "old", "drawn": "ab12"}}));
    assert_eq!(note(&both().planned().answer(query, state).read()), Some("ab12 shared"));
}

#[test]
fn a_mock_serves_a_check_and_never_a_plan() {
    let drawn = || depending("dependency.net.outputs.both.drawn");
    assert_eq!(note(&drawn().read()), Some("mock"));
    let never_applied =
        drawn().planned().answer(state_at("live/net/default.tfstate"), Json::Null).read();
    assert_eq!(
        (note(&never_applied), &*never_applied.findings),
        (None, &["terragrunt.hcl:7 unreadable-input".to_owned()][..])
    );
    let skipped = DEPENDENCY.replace("config_path", "skip_outputs = true\n config_path");
    assert_eq!(
        note(
            &unit(&format!("{skipped}inputs = {{ note = dependency.net.outputs.both.name }}"))
                .planned()
                .read()
        ),
        None
    );
}

#[test]
fn a_module_that_is_not_on_disk_still_gives_what_follows_from_its_inputs() {
    let network = calling(
        "tfr:///terraform-google-modules/network/google?version=9.0.0",
        "inputs = { network_name = \"vpc\" }",
    );
    let read = depending("dependency.net.outputs.network_name")
        .file("live/net/terragrunt.hcl", &network)
        .planned()
        .read();
    assert_eq!(note(&read), Some("vpc"));
}

#[test]
fn units_that_depend_on_each_other_come_to_an_end() {
    let back = "dependency \"gke\" { config_path = \"../gke\" }\ninputs = { name = try(dependency.gke.outputs.x, \"n\") }";
    let case = depending("dependency.net.outputs.both.name")
        .file("live/net/terragrunt.hcl", &calling("../../modules//net", back));
    assert_eq!(case.planned().read().names(Kind::Cluster), ["shop"]);
}

#[test]
fn what_is_not_run_is_unknown_and_is_named_only_where_it_is_needed() {
    for expression in ["run_cmd(\"x\")", "get_env(\"UNSET\")"] {
        let read = unit(&format!("inputs = {{ note = {expression} }}")).read();
        assert_eq!(note(&read), None);
        assert!(
            read.findings.contains(&"terragrunt.hcl:7 unsupported-input".to_owned()),
            "{:?}",
            read.findings
        );
        assert!(!read.findings.iter().any(|it| it.starts_with("root.hcl")), "{:?}", read.findings);
    }
    assert_eq!(
        unit("inputs = { other = run_cmd(\"x\") }").read().all(Kind::Cluster)[0].shown_id().project,
        "p"
    );
    assert_eq!(
        note(&unit("inputs = { note = try(get_env(\"UNSET\"), local.none, \"else\") }").read()),
        Some("else")
    );
}

#[test]
fn inputs_that_are_not_known_leave_no_variable_at_its_default() {
    assert_eq!(note(&unit("inputs = yamldecode(sops_decrypt_file(\"x\"))").read()), None);
    let arguments = "terraform {\n extra_arguments \"a\" {\n commands = [\"plan\"]\n optional_var_files = [run_cmd(\"x\")]\n }\n}";
    assert_eq!(note(&unit(arguments).read()), None);
}

#[test]
fn a_mistake_is_found_on_the_units_own_line() {
    let findings = |rest: &str| unit(rest).read().findings;
    assert_eq!(findings("inputs = {\n notes = \"x\"\n}"), ["terragrunt.hcl:8 unknown-input"]);
    assert_eq!(findings("input = {}"), ["terragrunt.hcl:7 syntax-error"]);
    assert_eq!(
        findings("inputs = { note = local.missing }"),
        ["terragrunt.hcl:7 undefined-reference"]
    );
    let inputs = "inputs = {\n project_id = \"p\"\n name = \"c\"\n region = \"us-east1\"\n network = \"n\"\n subnetwork = \"s\"\n \
                  ip_range_pods = \"a\"\n unrelated = 1\n zones = { a = 1 }\n}";
    let known =
        calling("tfr:///terraform-google-modules/kubernetes-engine/google?version=44.0.0", inputs);
    assert_eq!(
        unit("").file("live/gke/terragrunt.hcl", &known).read().findings,
        ["terragrunt.hcl:15 type-mismatch"]
    );
}

#[test]
fn a_cluster_module_that_is_not_downloaded_is_not_passed_over() {
    let remote = calling("git::https://example.com/modules.git//gke?ref=v1", "");
    let read = unit("").file("live/gke/terragrunt.hcl", &remote).read();
    assert_eq!(
        (read.findings, read.spec.coverage),
        (vec!["terragrunt.hcl:5 unreadable-input".to_owned()], gkeel_spec::Coverage::Unchecked)
    );
}

#[test]
fn prevent_destroy_protects_and_exclude_declares_nothing() {
    assert!(
        unit("prevent_destroy = true").read().all(Kind::Cluster)[0]
            .options
            .protected_by()
            .is_some()
    );
    let excluding = |action: &str| {
        unit(&format!("exclude {{\n if = true\n actions = [\"{action}\"]\n}}"))
            .read()
            .spec
            .resources
            .len()
    };
    assert_eq!((excluding("all"), excluding("destroy")), (0, 1));
}
