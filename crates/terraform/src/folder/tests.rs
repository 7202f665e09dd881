//! Whole folders: what is managed, what references give, and what is asked of the cloud.

mod absence;
mod bucket;
mod guesses;
mod real;
mod terragrunt;

use gkeel_diag::Sources;
use gkeel_spec::{Answers, Kind, Query, Resource, Spec};
use serde_json::{Value as Json, json};

use super::{Folder, FolderSettings};
use crate::reading::live_cluster;

const PROVIDER: &str = "provider \"google\" {\n project = \"p\"\n region = \"us-east1\"\n}\n";

#[derive(Default)]
struct Case {
    files: Vec<(&'static str, String)>,
    settings: FolderSettings,
    answers: Answers,
    will_plan: bool,
    /// The folder that is read, below the one that holds the files.
    at: &'static str,
}

struct Outcome {
    spec: Spec,
    /// Each finding as `file:line rule`.
    findings: Vec<String>,
}

impl Case {
    fn of(main: &str) -> Self {
        Self::default().file("main.tf", main).file("provider.tf", PROVIDER)
    }

    /// A cluster with these arguments, and other blocks.
    fn cluster(arguments: &str, others: &str) -> Self {
        Self::of(&format!("{}{others}", cluster(arguments)))
    }

    fn file(mut self, name: &'static str, text: &str) -> Self {
        self.files.push((name, text.to_owned()));
        self
    }

    fn planned(self) -> Self {
        Self { will_plan: true, ..self }
    }

    fn variable(mut self, name: &str, value: &str) -> Self {
        self.settings.environment.insert(name.into(), value.into());
        self
    }

    fn answer(mut self, query: Query, answer: Json) -> Self {
        self.answers.add(Answers::from_iter([(query, answer)]));
        self
    }

    fn live(mut self, cluster: Json) -> Self {
        self.answers.add(live_cluster("projects/p/locations/us-east1/clusters/shop", cluster));
        self
    }

    fn read(mut self) -> Outcome {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in &self.files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        self.settings.state = self.settings.state.map(|file| folder.path().join(file));
        let (sources, Self { settings, answers, .. }) = (Sources::default(), &self);
        let (spec, found) = Folder {
            path: &folder.path().join(self.at),
            settings,
            project: None,
            answers,
            may_sample: false,
            only_checking: !self.will_plan,
        }
        .read(&sources);
        let place = |span| {
            let location = sources.locate(span).unwrap();
            format!("{}:{}", location.file.rsplit(['/', '\\']).next().unwrap(), location.line)
        };
        let findings =
            found.iter().map(|it| format!("{} {}", it.span.map_or("-".into(), place), it.rule));
        Outcome { findings: findings.collect(), spec }
    }
}

impl Outcome {
    /// The resources of a reading without findings.
    fn all(&self, kind: Kind) -> Vec<&Resource> {
        assert_eq!(self.findings, [""; 0]);
        self.spec.of_kind(kind).collect()
    }

    fn names(&self, kind: Kind) -> Vec<String> {
        self.all(kind).iter().map(|resource| resource.shown_id().name).collect()
    }

    fn cluster(&self) -> Json {
        self.all(Kind::Cluster)[0].body.to_json()
    }
}

fn cluster(arguments: &str) -> String {
    format!(
        "resource \"google_container_cluster\" \"c\" {{\n name = \"shop\"\n location = \"us-east1\"\n \
         remove_default_node_pool = true\n {arguments}\n}}\n"
    )
}

fn pool(arguments: &str) -> String {
    format!(
        "resource \"google_container_node_pool\" \"n\" {{\n cluster = google_container_cluster.c.id\n {arguments}\n}}\n"
    )
}

/// What an expression gives among these blocks.
fn value_of(expression: &str, others: &str) -> Case {
    Case::cluster(&format!("description = {expression}"), others)
}

#[test]
fn each_declared_kind_gives_its_id() {
    let blocks = ["firewall", "router", "address", "global_address"]
        .map(|kind| format!("resource \"google_compute_{kind}\" \"it\" {{ name = \"n\" }}\n"));
    for (kind, path) in [
        ("firewall", "global/firewalls"),
        ("router", "regions/us-east1/routers"),
        ("address", "regions/us-east1/addresses"),
        ("global_address", "global/addresses"),
    ] {
        let read = value_of(&format!("google_compute_{kind}.it.id"), &blocks.concat()).read();
        assert_eq!(read.cluster()["description"], format!("projects/p/{path}/n"));
    }
}

#[test]
fn many_calls_are_read_as_each_would_be_alone() {
    let call = |label: &str, name: &str, more: &str| {
        format!(
            "module \"{label}\" {{\n source = \"terraform-google-modules/kubernetes-engine/google\"\n \
             name = {name}\n project_id = \"p\"\n region = \"us-east1\"\n network = \"n\"\n \
             subnetwork = \"s\"\n ip_range_pods = \"a\"\n ip_range_services = \"b\"\n {more}\n}}\n"
        )
    };
    let fleet = call("fleet", r#""c${count.index}""#, "count = 20");
    // It needs the output of a call that has been evaluated, and not yet read.
    let last = call("last", r#""after-${module.fleet[7].name}""#, "");
    let together = Case::of(&format!("{fleet}{last}")).read();
    let names = (0..20).map(|index| format!("c{index}")).chain(["after-c7".to_owned()]);
    assert_eq!(together.names(Kind::Cluster), Vec::from_iter(names.clone()));
    for (name, cluster) in names.zip(together.all(Kind::Cluster)) {
        let alone = Case::of(&call("one", &format!("{name:?}"), "")).read();
        assert_eq!(cluster.body.to_json(), alone.cluster());
        assert!(alone.spec.queries.is_subset(&together.spec.queries), "{name}");
    }
    let mistaken = call(
        "fleet",
        r#""c${count.index}""#,
        "count = 20\n regional = count.index == 13 ? \"maybe\" : true",
    );
    assert_eq!(Case::of(&mistaken).read().findings, ["main.tf:11 type-mismatch"]);
}

#[test]
fn references_resolve_from_the_other_blocks_arguments() {
    let others = r#"
      resource "google_compute_subnetwork" "s" {
        name = "nodes"
        secondary_ip_range { range_name = "pods" }
      }
      resource "google_kms_key_ring" "r" {
        name     = "ring"
        location = "us"
      }
      resource "google_kms_crypto_key" "k" {
        name     = "key"
        key_ring = google_kms_key_ring.r.id
      }
      data "google_project" "own" {}
      data "google_compute_subnetwork" "linked" { self_link = "projects/host/regions/r/subnetworks/shared" }
      module "vpc" {
        source       = "terraform-google-modules/network/google"
        project_id   = "host"
        network_name = "net"
        subnets = [for name in ["b", "a"] : { subnet_name = name, subnet_region = "r", subnet_ip = "10.0.0.0/24" }]
        secondary_ranges = { a = [{ range_name = "a-pods" }] }
      }"#;
    for (expression, expected) in [
        ("google_compute_subnetwork.s.id", "projects/p/regions/us-east1/subnetworks/nodes"),
        ("google_compute_subnetwork.s.secondary_ip_range[0].range_name", "pods"),
        ("google_kms_crypto_key.k.id", "projects/p/locations/us/keyRings/ring/cryptoKeys/key"),
        ("data.google_project.own.project_id", "p"),
        ("data.google_compute_subnetwork.linked.project", "host"),
        (
            "module.vpc.network_self_link",
            "https://www.googleapis.com/compute/v1/projects/host/global/networks/net",
        ),
        ("join(\",\", module.vpc.subnets_names)", "a,b"),
        ("module.vpc.subnets_secondary_ranges[0][0].range_name", "a-pods"),
        ("provider::google::name_from_id(module.vpc.subnets[\"r/b\"].id)", "b"),
    ] {
        let outcome = value_of(expression, others).read();
        assert_eq!(outcome.cluster()["description"], expected, "{expression}");
        assert!(outcome.spec.queries.is_empty());
    }
}

#[test]
fn only_what_a_managed_resource_needs_is_looked_up() {
    let others = r#"
      data "google_compute_zones" "here" {}
      data "google_project" "unused" {}
      output "number" { value = data.google_project.unused.number }"#;
    let case = || {
        Case::cluster("node_locations = slice(data.google_compute_zones.here.names, 0, 2)", others)
    };
    let query = Query::Zones { project: "p".into() };
    assert_eq!(case().read().spec.queries, [query.clone()].into());
    let zones =
        ["us-east1-d", "us-west1-a", "us-east1-b", "us-east1-c"].map(|name| json!({"name": name}));
    let answered = case().answer(query, json!(zones)).read();
    assert_eq!(answered.cluster()["locations"], json!(["us-east1-b", "us-east1-c"]));
    assert!(answered.spec.queries.is_empty());
}

#[test]
fn versions_are_looked_up_by_prefix() {
    let others = "data \"google_container_engine_versions\" \"v\" {\n location = \"l\"\n version_prefix = \"1.33.\"\n}";
    let query = Query::ServerConfig { project: "p".into(), location: "l".into() };
    let config = json!({"validMasterVersions": ["1.34.1", "1.33.5", "1.33.4"]});
    let case = value_of("data.google_container_engine_versions.v.latest_master_version", others);
    assert_eq!(case.answer(query, config).read().cluster()["description"], "1.33.5");
}

#[test]
fn an_account_and_its_roles_are_managed_only_if_a_pool_runs_as_it() {
    let others = r#"
      resource "google_service_account" "all" {
        for_each   = toset(["nodes", "app"])
        account_id = each.key
      }
      locals { emails = { for name, account in google_service_account.all : name => account.email } }
      resource "google_project_iam_member" "all" {
        for_each = local.emails
        project  = "p"
        role     = "roles/${each.key}"
        member   = "serviceAccount:${each.value}"
      }
      resource "google_service_account" "broken" { account_id = var.undeclared }
      resource "google_storage_bucket" "broken" { name = file("absent") }"#;
    let pool = pool("name = \"web\"\n node_config { service_account = local.emails.nodes }");
    let outcome = Case::cluster("", others).file("a.tf", &pool).read();
    assert_eq!(outcome.names(Kind::ServiceAccount), ["nodes@p.iam.gserviceaccount.com"]);
    assert_eq!(
        outcome.names(Kind::IamMember),
        ["roles/nodes serviceAccount:nodes@p.iam.gserviceaccount.com"]
    );
    assert_eq!(outcome.spec.resources[0].kind, Kind::Cluster);
    let note =
        "2 other resource blocks are not managed: google_service_account, google_storage_bucket.";
    assert_eq!(outcome.spec.notes, [note]);
}

#[test]
fn a_pool_finds_its_cluster_when_the_project_is_unknown() {
    let outcome = Case::cluster(
        "project = var.project",
        &(pool("name = \"web\"") + "variable \"project\" {}"),
    )
    .read();
    let cluster = outcome.all(Kind::Cluster)[0].as_cluster_ref().shown_id();
    assert_eq!(outcome.all(Kind::NodePool)[0].shown_id().cluster, Some(cluster));
    assert!(outcome.spec.notes[0].starts_with("No value for var.project:"));
}

#[test]
fn a_block_that_may_not_exist_has_no_identity() {
    let outcome = Case::cluster("count = var.on ? 1 : 0", "variable \"on\" {}").read();
    assert_eq!(outcome.all(Kind::Cluster)[0].id(), None);
}

#[test]
fn set_and_state_give_what_the_files_cannot() {
    let others = "data \"terraform_remote_state\" \"net\" {}\nresource \"google_compute_address\" \"a\" { count = 1 }";
    let mut case = value_of(
        "\"${data.terraform_remote_state.net.outputs.name} ${google_compute_address.a[0].address}\"",
        others,
    );
    case.settings.set =
        vec![("data.terraform_remote_state.net.outputs.name".into(), "shared".into())];
    case.settings.state = Some(std::path::PathBuf::from("state.json"));
    let state = json!({"version": 4, "resources": [{"mode": "managed", "type": "google_compute_address", "name": "a",
        "instances": [{"index_key": 0, "attributes": {"address": "10.0.0.9"}}]}]});
    assert_eq!(
        case.file("state.json", &state.to_string()).read().cluster()["description"],
        "shared 10.0.0.9"
    );
}

#[test]
fn a_random_suffix_is_the_live_pools_or_else_a_steady_hash() {
    let blocks = pool("name = \"web-${random_id.r.hex}\"")
        + "resource \"random_id\" \"r\" { byte_length = 2 }";
    let name = |live: &[&str]| {
        let pools: Vec<_> = live.iter().map(|name| json!({"name": name})).collect();
        Case::cluster("", &blocks)
            .live(json!({"nodePools": pools}))
            .read()
            .names(Kind::NodePool)
            .remove(0)
    };
    assert_eq!(name(&["web-9f3c", "web-large"]), "web-9f3c");
    assert_eq!((name(&[]).len(), name(&[])), (8, name(&["batch-9f3c"])));
    assert_eq!(name(&["web-9f3c", "web-0000"]), "(web-${random_id.r.hex})");
}

#[test]
fn shuffled_zones_are_left_to_the_live_cluster() {
    let shuffle =
        "resource \"random_shuffle\" \"z\" {\n input = [\"a\", \"b\", \"c\"]\n result_count = 2\n}";
    let outcome = Case::cluster("node_locations = sort(random_shuffle.z.result)", shuffle).read();
    assert_eq!(outcome.cluster()["locations"].as_array().unwrap().len(), 2);
    assert!(outcome.all(Kind::Cluster)[0].options.ignore.contains(&"locations".into()));
}

#[test]
fn lifecycle_settings_hold() {
    let lifecycle = "deletion_protection = false\n lifecycle {\n prevent_destroy = true\n ignore_changes = [resource_labels[\"a\"]]\n }";
    let outcome = Case::cluster(lifecycle, "").read();
    let options = &outcome.all(Kind::Cluster)[0].options;
    assert!(
        options.protected_by().is_some() && options.ignore.contains(&"resourceLabels.a".into())
    );
}

const GKE_MODULE: &str = r#"module "gke" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "~> 36.0"
  project_id = "p"
  region = "us-east1"
  network = "n"
  subnetwork = "s"
  ip_range_pods = "pods"
  ip_range_services = "services"
  node_pools = []
"#;

#[test]
fn a_pool_may_live_outside_its_clusters_module() {
    let main = format!("{GKE_MODULE} name = \"shop\"\n remove_default_node_pool = true\n}}\n");
    let outside =
        pool("name = \"web\"\n node_config { service_account = module.gke.service_account }");
    let outside = outside.replace("google_container_cluster.c.id", "module.gke.cluster_id");
    let outcome = Case::of(&main).file("a.tf", &outside).read();
    let pool = outcome.all(Kind::NodePool)[0];
    assert_eq!(
        pool.shown_id().to_string(),
        "projects/p/locations/us-east1/clusters/shop/nodePools/web"
    );
    assert_eq!(
        pool.body.to_json()["config"]["serviceAccount"],
        outcome.names(Kind::ServiceAccount)[0]
    );
}

#[test]
fn a_wrong_key_is_found_at_the_key_and_a_wrong_value_at_the_value() {
    let main = format!(
        "{GKE_MODULE} name = \"shop\"\n regionl = var.x\n regional = var.x\n}}\nvariable \"x\" {{}}"
    );
    let outcome = Case::of(&main).file("terraform.tfvars", "\nx = \"maybe\"").read();
    assert_eq!(outcome.findings, ["terraform.tfvars:2 type-mismatch", "main.tf:12 unknown-input"]);
}

#[test]
fn a_module_that_needs_its_own_output_is_a_cycle() {
    let outcome = Case::of(&format!("{GKE_MODULE} name = module.gke.name\n}}")).read();
    assert_eq!(outcome.findings, ["main.tf:1 evaluation-failed"]);
}

#[test]
fn a_grant_under_a_condition_stays_terraforms() {
    let others = r#"
      resource "google_service_account" "a" { account_id = "nodes" }
      resource "google_project_iam_member" "m" {
        role   = "roles/viewer"
        member = google_service_account.a.member
        condition { expression = "true" }
      }"#;
    let outcome = Case::cluster("", others)
        .file(
            "a.tf",
            &pool(
                "name = \"web\"\n node_config { service_account = google_service_account.a.email }",
            ),
        )
        .read();
    assert_eq!(
        (outcome.all(Kind::ServiceAccount).len(), outcome.all(Kind::IamMember).len()),
        (1, 0)
    );
    assert_eq!(
        outcome.spec.notes,
        ["1 other resource block is not managed: google_project_iam_member."]
    );
}

#[test]
fn an_empty_project_in_the_provider_is_no_project() {
    let main = cluster("") + &pool("name = \"web\"") + "provider \"google\" { project = \"\" }";
    assert!(
        Case::default().file("main.tf", &main).read().all(Kind::NodePool)[0].project.is_unknown()
    );
}

#[test]
fn the_defaults_of_a_module_without_a_cluster_are_not_judged() {
    let variable = "variable \"v\" {\n default = 0\n validation { condition = var.v > 0 }\n}";
    assert_eq!(Case::of(variable).read().findings, [""; 0]);
    assert_eq!(
        Case::of(variable).file("c.tf", &cluster("")).read().findings,
        ["main.tf:2 variable-validation-failed"]
    );
}

#[test]
fn a_pool_that_copies_an_unset_version_has_none() {
    let outcome = Case::cluster(
        "",
        &pool("name = \"web\"\n version = google_container_cluster.c.min_master_version"),
    )
    .read();
    assert_eq!(outcome.all(Kind::NodePool)[0].body.get("version"), None);
}
