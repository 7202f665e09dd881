//! What users do, one command after another.

use gkeel_sandbox::Faults;
use serde_json::json;

use super::Session;
use crate::cloud::{CLUSTERS, cluster, document};
use crate::harness::repository;

const BOTH: &[&str] = &["human", "json"];

/// Follows the lists of commands in the help itself, so that none can be missed.
pub fn help(user: &mut Session) {
    // The command that writes the manual pages is in no list.
    let mut commands = vec!["gkeel".to_owned(), "gkeel man".to_owned()];
    while let Some(command) = commands.pop() {
        let line = format!("{} --help", &command["gkeel".len()..]);
        let help = user.pin(&command.replace(' ', "-"), line.trim()).exits(0).stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let listed = listed.take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !matches!(*name, "" | "help"));
        commands.extend(names.map(|name| format!("{command} {name}")));
    }
    user.pin("bad-usage", "plan --prun");
}

/// Every kind, from nothing to live and back.
pub fn examples(user: &mut Session) {
    for entry in std::fs::read_dir(repository("examples")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        user.cloud.write(&name, std::fs::read(entry.path()).unwrap());
    }
    for name in ["account", "autopilot", "standard", "workers", "zonal"] {
        user.pin_plan(&format!("plan-{name}"), &format!("{name}.yaml"));
        user.pin(&format!("render-{name}"), &format!("render {name}.yaml"));
        user.pin(&format!("export-{name}"), &format!("export {name}.yaml --to terraform"));
    }
    user.pin_formats("capacity", "capacity standard.yaml", BOTH);
    user.pin_formats("cost", "cost", BOTH);
    user.pin("apply", "apply @ --yes");
    user.pin_plan("unchanged", "--detailed-exitcode");
    user.pin_formats("get", "get @ --project demo-project", BOTH);
    for name in ["apps", "batch", "shop"] {
        user.pin(&format!("import-{name}"), &format!("import {name} @ --project demo-project"));
    }
    user.pin("destroy", "destroy @ --yes");
}

fn pool(name: &str, config: &str) -> String {
    format!("{{name: {name}, initialNodeCount: 1, config: {{{config}}}}}")
}

/// A live cluster whose file then asks for an update, a replacement and a deletion.
pub fn changes(user: &mut Session) {
    let file = |team: &str, pools: &[String], role: &str, port: u16| {
        let spec = format!("resourceLabels: {{team: {team}}},\nnodePools: [{}]", pools.join(",\n"));
        let rule = format!(
            "network: projects/demo/global/networks/default, sourceRanges: [10.0.0.0/8],\n\
             allowed: [{{IPProtocol: tcp, ports: ['{port}']}}]"
        );
        cluster("shop", &spec)
            + &document("ServiceAccount", "name: gke-nodes", &format!("roles: [roles/{role}]"))
            + &document("Firewall", "name: hooks, cluster: shop", &rule)
    };
    let pools = [pool("web", ""), pool("jobs", ""), pool("old", "")];
    user.cloud.write("gkeel.yaml", file("red", &pools, "logging.logWriter", 8443));
    user.pin("unconfirmed", "apply @");
    user.pin("create-json", "apply @ --yes --format json");

    let pools = [pool("web", "machineType: e2-standard-8"), pool("jobs", "spot: true")];
    user.cloud.write("gkeel.yaml", file("blue", &pools, "monitoring.viewer", 9443));
    user.pin_plan("left-over", "--detailed-exitcode");
    user.pin_plan("prune", "--prune");
    user.pin("save", "plan @ --prune --out saved.plan");
    user.pin("apply-saved", "apply @ --yes --plan saved.plan");
    user.pin("stale", "apply @ --yes --plan saved.plan");
    user.pin("destroy-json", "destroy @ --yes --format json");
}

/// A cluster that someone else made is adopted, protected, and then asked for the impossible.
pub fn ownership(user: &mut Session) {
    let live = json!({"name": "shop", "nodePools": [{"name": "web", "initialNodeCount": 1}]});
    user.cloud.call("POST", CLUSTERS, &json!({"cluster": live}));
    let file = |spec: &str| cluster("shop", &format!("nodePools: [{}], {spec}", pool("web", "")));
    user.cloud.write("gkeel.yaml", file("resourceLabels: {team: red}"));
    user.pin_plan("foreign", "");
    user.pin_formats("refused", "apply @ --yes", BOTH);
    user.pin_plan("adopt", "--adopt");
    user.pin("apply-adopt", "apply @ --yes --adopt");

    user.cloud.write(
        "gkeel.yaml",
        file("resourceLabels: {team: red}") + "options: {deletionProtection: true}\n",
    );
    user.pin_plan("marks-alone", "");
    user.run("apply @ --yes").exits(0);
    user.pin_formats("protected", "destroy @ --yes", BOTH);

    user.cloud.write("gkeel.yaml", file("description: another"));
    user.pin_plan("replace-cluster", "");
}

/// Google refuses one step, and the steps that need it are not tried.
pub fn failure(user: &mut Session) {
    let denied = vec!["container.clusters.create".to_owned()];
    user.cloud.server.sandbox().set_faults(Faults { denied, ..Faults::default() });
    let pools = format!("nodePools: [{}, {}]", pool("web", ""), pool("jobs", ""));
    user.cloud.write("gkeel.yaml", cluster("shop", &pools));
    user.pin("foreseen", "apply @ --yes");
    user.pin_formats("denied", "apply @ --yes --skip-preflight", BOTH);
    user.pin("get-missing", "get shop @ --project demo");
}

const TERRAFORM: &str = r#"variable "machine" { default = "e2-standard-4" }
variable "token" {
  sensitive = true
  default   = "Okapi-Meadow"
}
module "gke" {
  source                   = "terraform-google-modules/kubernetes-engine/google"
  project_id               = "demo"
  name                     = "shop"
  region                   = "us-east1"
  network                  = "default"
  subnetwork               = "default"
  ip_range_pods            = "pods"
  ip_range_services        = "services"
  service_account_name     = "shop-nodes"
  remove_default_node_pool = true
  deletion_protection      = false
  add_cluster_firewall_rules = true
  node_pools               = [{ name = "web", machine_type = var.machine }]
}
resource "google_container_node_pool" "batch" {
  name       = "batch"
  cluster    = module.gke.cluster_id
  node_count = 1
  node_config {
    metadata = { disable-legacy-endpoints = "true", join = var.token }
  }
}
resource "google_storage_bucket" "assets" {
  name     = "assets"
  location = "US"
}
"#;

/// A module call, a plain resource, a secret, and a resource that is not gkeel's.
pub fn terraform(user: &mut Session) {
    user.cloud.write("main.tf", TERRAFORM);
    user.pin("check", "check");
    user.pin("render", "render");
    user.pin("export-offline", "export --to yaml");
    user.pin_plan("create", "");
    user.pin("apply", "apply @ --yes");
    user.pin_plan("update", "--var machine=e2-standard-8");
    user.cloud.write("main.tf", TERRAFORM.replace("var.token", "\"plain\""));
    user.pin("export", "export @ --to yaml");
    user.pin("destroy", "destroy @ --yes");
}

/// Several roots, of which one is broken for a while, rolled out in waves.
pub fn fleet(user: &mut Session) {
    let write = |user: &Session, machine: &str| {
        for name in ["dev", "prod"] {
            let pool = pool("web", &format!("machineType: {machine}"));
            let spec = format!("resourceLabels: {{env: {name}}}, nodePools: [{pool}]");
            user.cloud.write(&format!("{name}/gkeel.yaml"), cluster(name, &spec));
        }
    };
    write(user, "e2-standard-2");
    user.pin("waves", "apply @ --recursive --yes --wave env=dev");
    write(user, "e2-standard-4");
    user.cloud.write("broken/gkeel.yaml", cluster("broken", "nodePool: []"));
    user.pin_plan("plan", "--recursive");
}

/// One cluster that exists and one that does not. The version's support has ended, so that the
/// report does not change with the date.
pub fn status(user: &mut Session) {
    let old = format!("initialClusterVersion: '1.30', nodePools: [{}]", pool("web", ""));
    user.cloud.write("gkeel.yaml", cluster("shop", &old));
    user.run("apply @ --yes").exits(0);
    user.cloud.write("gkeel.yaml", cluster("shop", &old) + &cluster("new", &old));
    user.pin_formats("status", "status @", &["human", "json", "markdown"]);
}

pub fn diagnostics(user: &mut Session) {
    let counts = "autoscaling: {enabled: true, minNodeCount: 5, maxNodeCount: 2}";
    let rules = format!("nodePools: [\n  {{name: web, {counts}}},\n  {}]", pool("Jobs", ""));
    user.cloud.write("rules.yaml", cluster("shop", &rules));
    user.cloud.write("fields.yaml", cluster("a", "nodePool: [],\n  enableTpu: maybe"));
    user.cloud.write("syntax.yaml", "apiVersion: gkeel/v1\nkind: [Cluster\n");
    user.cloud.write("kind.yaml", document("Clutser", "name: a", ""));
    user.cloud.write("tf/main.tf", TERRAFORM.replace("node_count ", "node_cuont "));
    let line = "check rules.yaml fields.yaml syntax.yaml kind.yaml tf";
    user.pin_formats("check", line, &["human", "json", "sarif", "github"]);
    user.cloud.write("sound.yaml", cluster("a", &format!("nodePools: [{}]", pool("web", ""))));
    user.pin("advice", "check sound.yaml --advice");
    user.pin_plan("plan", "rules.yaml");
    user.pin("no-file", "check missing.yaml");
}

pub fn explanations(user: &mut Session) {
    user.pin("rules", "explain");
    for name in [
        "min-count-above-max",
        "network",
        "releaseChannel.channel",
        "nodePools.config.gcfsConfig",
        "nodePools.config.machineType",
        "nodePools.config.spot",
        "nodePools.config.machineTpye",
    ] {
        user.pin(&name.replace('.', "-"), &format!("explain {name}"));
    }
    user.pin("init", "init");
}
