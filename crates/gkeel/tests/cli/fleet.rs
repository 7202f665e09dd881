//! A fleet is observed by project, and an incomplete listing never passes for an absence.

use gkeel_sandbox::Faults;

use crate::cloud::Cloud;
use crate::harness::{Run, repository};

fn run(cloud: &Cloud, command: [&str; 2], form: &str, clusters: usize) -> Run {
    let (folder, size) =
        (repository(&format!("xtask/fleet/{form}")), format!("clusters={clusters}"));
    cloud.gkeel(&[command[0], command[1], &folder, "--var", &size]).exits(0)
}

/// The requests of a plan that finds nothing to change.
fn unchanged_plan(cloud: &Cloud, form: &str, clusters: usize) -> Vec<String> {
    cloud.server.sandbox().take_log();
    run(cloud, ["plan", "--detailed-exitcode"], form, clusters);
    let log = cloud.server.sandbox().take_log();
    log.into_iter().map(|exchange| exchange.request.path_and_query).collect()
}

fn takes_at_most_ten_requests(form: &str) {
    let cloud = Cloud::new();
    for clusters in [1, 20, 100] {
        run(&cloud, ["apply", "--yes"], form, clusters);
        let requests = unchanged_plan(&cloud, form, clusters);
        assert!(requests.len() <= 10, "{clusters} clusters took {requests:#?}");
    }
}

#[test]
fn an_unchanged_fleet_of_plain_resources_takes_at_most_ten_requests() {
    takes_at_most_ten_requests("plain");
}

#[test]
fn an_unchanged_fleet_of_module_calls_takes_at_most_ten_requests() {
    takes_at_most_ten_requests("module");
}

/// How many requests hold `part`, in an unchanged plan of four clusters under `faults`.
fn requests_under(faults: Faults, part: &str) -> usize {
    let cloud = Cloud::new();
    run(&cloud, ["apply", "--yes"], "plain", 4);
    cloud.server.sandbox().set_faults(faults);
    unchanged_plan(&cloud, "plain", 4).iter().filter(|path| path.contains(part)).count()
}

#[test]
fn every_page_is_read() {
    // Four clusters have three pools in three zones each.
    let faults = Faults { page_size: Some(5), ..Faults::default() };
    assert_eq!(requests_under(faults, "pageToken="), 36 / 5);
}

#[test]
fn groups_are_listed_once_though_the_sample_holds_no_worker_pool() {
    let cloud = Cloud::new();
    let fleet = std::fs::read_to_string(repository("xtask/fleet/module/main.tf")).unwrap();
    let workers = r#"
module "w" {
  source = "git::https://github.com/poseidon/typhoon//google-cloud/flatcar-linux/kubernetes/workers?ref=v1.31.0"
  name = "jobs"
  region = "europe-west4"
  network = "harbor"
  cluster_name = "harbor"
  ssh_authorized_key = "ssh-ed25519 AAAAexample ops@example.com"
  kubeconfig = "apiVersion: v1\nkind: Config\nclusters:\n- name: harbor\n  cluster: {server: 'https://harbor.example.com:6443'}\n"
}
provider "google" { project = "demo-project" }
"#;
    cloud.write("main.tf", fleet + workers);
    cloud.gkeel(&["plan", "--skip-preflight"]).exits(0);
    let log = cloud.server.sandbox().take_log();
    let paths = log.iter().map(|exchange| &exchange.request.path_and_query);
    assert_eq!(paths.filter(|it| it.contains("/aggregated/instanceGroupManagers")).count(), 1);
}

#[test]
fn a_cluster_in_a_missing_zone_is_read_by_name() {
    let faults = Faults { incomplete_listings: 1.0, ..Faults::default() };
    assert_eq!(requests_under(faults, "/clusters/fleet-"), 1);
}

#[test]
fn what_may_not_be_listed_is_read_by_name() {
    let denying =
        |permission: &str| Faults { denied: vec![permission.into()], ..Faults::default() };
    assert_eq!(requests_under(denying("container.clusters.list"), "/clusters/fleet-"), 4);
    let groups = denying("compute.instanceGroupManagers.list");
    assert_eq!(requests_under(groups, "/instanceGroupManagers/"), 4 * 3);
}
