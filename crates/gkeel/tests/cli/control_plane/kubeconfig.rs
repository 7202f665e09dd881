//! Which cluster `kubeconfig` takes when a name fits a self-managed one.

use serde_json::json;

use super::*;
use crate::harness::Run;

const SELF_MANAGED: &str = "current-context: gkeel_demo_harbor";

fn kubeconfig(cloud: &Cloud, flags: &[&str]) -> Run {
    cloud.gkeel(&[&["kubeconfig", "harbor", "--project", "demo", "--print"], flags].concat())
}

fn add_gke_namesake(cloud: &Cloud, zone: &str) {
    let clusters = format!("/container/v1beta1/projects/demo/locations/{zone}/clusters");
    cloud.call("POST", &clusters, &json!({"cluster": {"name": "harbor", "initialNodeCount": 1}}));
}

#[test]
fn a_self_managed_cluster_never_stands_in_for_a_namesake_unannounced() {
    let cloud = Cloud::holding(&plane(""));
    let alone = kubeconfig(&cloud, &[]).exits(0);
    assert!(alone.stdout.contains(SELF_MANAGED) && alone.stderr.is_empty(), "{alone:#?}");
    let elsewhere = kubeconfig(&cloud, &["--location", "us-west1-a"]).exits(1);
    assert!(says(&elsewhere.stderr, "harbor is in us-east1"), "{elsewhere:#?}");

    add_gke_namesake(&cloud, "us-west1-a");
    assert!(kubeconfig(&cloud, &[]).exits(0).stdout.contains("gke_demo_us-west1-a_harbor"));
    assert!(kubeconfig(&cloud, &["--location", "us-east1"]).exits(0).stdout.contains(SELF_MANAGED));

    add_gke_namesake(&cloud, "us-west1-b");
    assert!(says(&kubeconfig(&cloud, &[]).exits(1).stderr, "choose one with --location"));

    let warns_without = |permission: &str, flags: &[&str], phrases: &[&str]| {
        let denied = vec![permission.into()];
        cloud.server.sandbox().set_faults(Faults { denied, ..Faults::default() });
        let run = kubeconfig(&cloud, flags).exits(0);
        assert!(run.stdout.contains(SELF_MANAGED));
        assert!(phrases.iter().all(|phrase| says(&run.stderr, phrase)), "{run:#?}");
    };
    let list = "container.clusters.list";
    warns_without(list, &[], &["GKE may have a namesake", list]);
    warns_without("compute.*", &["--location", "us-east4"], &["whether harbor is in us-east4"]);
}
