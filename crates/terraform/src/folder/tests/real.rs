//! What real folders do: installed releases, pools with no name, and the provider's environment.

use super::*;

const FABRIC_POOL: &str =
    "github.com/GoogleCloudPlatform/cloud-foundation-fabric//modules/gke-nodepool?ref=v19.0.0";

fn installed(source: &str, version: &str) -> String {
    json!({"Modules": [{"Key": "m", "Source": source, "Version": version, "Dir": ".terraform/modules/m"}]}).to_string()
}

#[test]
fn the_installed_release_is_read_while_the_pin_admits_it() {
    const SOURCE: &str = "terraform-google-modules/kubernetes-engine/google";
    let findings = |pin: &str, recorded_source: &str| {
        let call = format!(
            "module \"m\" {{\n source = \"{SOURCE}\"\n version = \"{pin}\"\n deletion_protection = false\n \
             project_id = \"p\"\n name = \"c\"\n region = \"us-east1\"\n network = \"n\"\n subnetwork = \"s\"\n \
             ip_range_pods = \"a\"\n ip_range_services = \"b\"\n}}\n"
        );
        Case::of(&call)
            .file(".terraform/modules/modules.json", &installed(recorded_source, "25.0.0"))
            .read()
            .findings
    };
    assert_eq!(findings("~> 21", SOURCE), ["main.tf:4 unknown-input"]);
    assert_eq!(findings(">= 30", SOURCE), [""; 0]);
    assert_eq!(findings("~> 21", "someone/else/google"), [""; 0]);
}

#[test]
fn a_release_older_than_any_known_is_evaluated_if_it_is_on_disk() {
    let call = format!("module \"m\" {{\n source = \"{FABRIC_POOL}\"\n}}\n");
    let files = cluster("") + &pool("name = \"from-disk\"");
    let recorded =
        || Case::of(&call).file(".terraform/modules/modules.json", &installed(FABRIC_POOL, ""));
    assert_eq!(
        recorded().file(".terraform/modules/m/main.tf", &files).read().names(Kind::NodePool),
        ["from-disk"]
    );
    assert!(recorded().read().findings.contains(&"main.tf:2 module-version-unknown".to_owned()));
}

fn unnamed(machines: &[(&str, &str)], live: &[(&str, &str)]) -> Case {
    let block = |(label, machine): &(&str, &str)| {
        pool(&format!("node_config {{ machine_type = \"{machine}\" }}"))
            .replace("\"n\"", &format!("\"{label}\""))
    };
    let live: Vec<_> = live
        .iter()
        .map(|(name, machine)| json!({"name": name, "config": {"machineType": machine}}))
        .collect();
    Case::cluster("", &machines.iter().map(block).collect::<String>())
        .live(json!({"nodePools": live}))
}

#[test]
fn unnamed_pools_keep_their_own_live_pool() {
    let (web, batch) = (("web", "e2-small"), ("batch", "e2-medium"));
    let names = |case: Case| case.read().names(Kind::NodePool);
    let new = names(unnamed(&[web, batch], &[]));
    assert_ne!(new[0], new[1]);
    // What gkeel named stays with its block, whatever the machines, and when the other block goes.
    let ours = [(&*new[0], batch.1), (&*new[1], web.1)];
    assert_eq!(names(unnamed(&[web, batch], &ours)), new);
    assert_eq!(names(unnamed(&[batch], &ours)), new[1..]);
    let theirs =
        [("terraform-20240101000000000001", batch.1), ("terraform-20240101000000000002", web.1)];
    assert_eq!(names(unnamed(&[web, batch], &theirs)), [theirs[1].0, theirs[0].0]);
    assert_eq!(names(unnamed(&[web, batch], &theirs[1..])), [theirs[1].0, &new[1]]);
}

#[test]
fn unnamed_pools_that_look_alike_need_the_state() {
    let live = [
        ("terraform-20240101000000000001", "e2-small"),
        ("terraform-20240101000000000002", "e2-small"),
    ];
    let case = || unnamed(&[("a", "e2-small"), ("b", "e2-small")], &live);
    assert!(case().read().all(Kind::NodePool).iter().all(|pool| pool.name.is_unknown()));
    let instances = [json!({"attributes": {"name": live[1].0}})];
    let state = json!({"version": 4, "resources": [{"type": "google_container_node_pool", "name": "a", "instances": instances}]});
    let mut with_state = case().file("state", &state.to_string());
    with_state.settings.state = Some("state".into());
    assert_eq!(with_state.read().names(Kind::NodePool), [live[1].0, live[0].0]);
}

#[test]
fn a_flag_outranks_the_environment_and_a_provider_block_both() {
    let place = |provider: &str, region: Option<&str>| {
        let main = format!("{provider}\n{}", cluster("").replace("location = \"us-east1\"", ""));
        let mut case = Case::default().file("main.tf", &main).variable("GOOGLE_PROJECT", "");
        for (name, value) in [
            ("GCLOUD_PROJECT", "second"),
            ("CLOUDSDK_CORE_PROJECT", "last"),
            ("GCLOUD_REGION", "us-west1"),
        ] {
            case = case.variable(name, value);
        }
        case.settings.provider.region = region.map(str::to_owned);
        let read = case.read();
        let id = read.all(Kind::Cluster)[0].shown_id();
        (format!("{} {}", id.project, id.location), read.spec.idle_flags.contains_key("--region"))
    };
    assert_eq!(place("", None).0, "second us-west1");
    assert_eq!(place("", Some("us-west2")), ("second us-west2".into(), false));
    assert_eq!(place(PROVIDER, Some("us-west2")), ("p us-east1".into(), true));
}

#[test]
fn a_forgotten_var_file_is_a_warning_when_planning() {
    let case = || value_of("var.note", "variable \"note\" {}");
    assert_eq!(case().planned().read().findings, [""; 0]);
    let with_file = || case().file("envs/prod.tfvars", "note = \"x\"");
    assert_eq!(with_file().planned().read().findings, ["main.tf:7 missing-required-input"]);
    assert_eq!(with_file().read().findings, [""; 0]);
}
