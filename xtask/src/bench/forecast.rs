//! The forecast beside the real kube-scheduler, and its growth with the size of a cluster.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gkeel_conformance::ControlPlane;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::measure::Cost;
use super::{SHORT_RUNS, interleaved, median};
use crate::process::{cargo, succeed, target_dir};

const PROGRAM: &str = "replace_all";
const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const REPLICAS: usize = 10;

pub fn build() -> Result<()> {
    let target = ["--package", "gkeel-forecast", "--example", PROGRAM];
    succeed(cargo().args(["build", "--release", "--locked"]).args(target))
}

pub fn compare(runs: usize) -> Result<()> {
    let runs = runs * SHORT_RUNS;
    let cluster = Cluster::write(200, 1_000)?;
    let scheduler = cluster.schedule()?;
    let whole = median(runs, |_| cluster.with_reading())?;
    scheduler.print("Placing 1,000 pods on 200 nodes", "kube-scheduler");
    whole.print("", "gkeel, with reading them");
    scheduler.print_ratio(whole);
    median(runs, |_| cluster.forecast_alone())?.print("", "gkeel, the forecast alone");

    let sizes = [Cluster::write(100, 3_000)?, Cluster::write(1_000, 30_000)?];
    let growth = |task, cost: fn(&Cluster) -> Result<Cost>| {
        let [small, large] = interleaved(runs, sizes.each_ref(), |cluster| cost(cluster))?;
        small.print(task, "gkeel, 3,000 pods on 100 nodes");
        large.print("", "gkeel, 30,000 on 1,000");
        large.print_ratio(small);
        Ok(())
    };
    growth("Growth of a forecast, with reading", Cluster::with_reading)?;
    growth("Growth of the forecast alone", Cluster::forecast_alone)
}

/// A folder with the files `nodes`, `running` and `waiting`. The last two hold the same pods.
struct Cluster {
    folder: TempDir,
    pods: usize,
}

impl Cluster {
    fn write(nodes: usize, pods: usize) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let running = (0..pods).map(|number| {
            let mut pod = pod(number);
            pod["spec"]["nodeName"] = format!("node-{}", number % nodes).into();
            pod
        });
        write(&folder.path().join("nodes"), (0..nodes).map(node))?;
        write(&folder.path().join("running"), running)?;
        write(&folder.path().join("waiting"), (0..pods).map(pod))?;
        Ok(Self { folder, pods })
    }

    fn program(&self) -> Command {
        let mut command = Command::new(target_dir().join("release/examples").join(PROGRAM));
        command.args(["nodes", "running"]).current_dir(self.folder.path());
        command
    }

    /// The cost of the whole program.
    fn with_reading(&self) -> Result<Cost> {
        Cost::of(&mut self.program())
    }

    /// The time that the program reports for the forecast within it.
    fn forecast_alone(&self) -> Result<Cost> {
        let seconds = String::from_utf8(self.program().output()?.stdout)?.trim().parse()?;
        Ok(Cost::of_time(Duration::from_secs_f64(seconds)))
    }

    /// The time from the first pod that a scheduler with default settings binds to the last. All
    /// pods are there before it starts.
    fn schedule(&self) -> Result<Cost> {
        let without = "ServiceAccount,TaintNodesByCondition";
        let mut plane = ControlPlane::start(self.folder.path(), without)?;
        plane.run("kubectl create --validate=false -f nodes -f waiting")?;
        let mut watch = plane.command(
            "kubectl get pods --watch --field-selector=spec.nodeName!= --output=name \
             --request-timeout=10m",
        );
        let mut watch = watch.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        plane.spawn("kube-scheduler --kubeconfig=admin --leader-elect=false --secure-port=0")?;
        let (mut bound, mut first) = (HashSet::new(), None);
        let names = BufReader::new(watch.stdout.take().context("no output")?).lines();
        for name in names.map_while(Result::ok) {
            first.get_or_insert_with(Instant::now);
            bound.insert(name);
            if bound.len() == self.pods {
                break;
            }
        }
        let time = first.map(|first| first.elapsed()).unwrap_or_default();
        watch.kill().and_then(|()| watch.wait())?;
        ensure!(bound.len() == self.pods, "the scheduler placed only {} pods", bound.len());
        Ok(Cost::of_time(time))
    }
}

/// One object at a time, since the kernel counts this process's peak memory as its children's too.
fn write(path: &Path, mut objects: impl Iterator<Item = Json>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    objects.try_for_each(|object| writeln!(file, "{object}"))?;
    Ok(file.flush()?)
}

/// Two pools in three zones. Thirty pods take about three quarters of a node's CPU.
fn node(number: usize) -> Json {
    let name = format!("node-{number}");
    let labels = json!({
        HOST: name,
        ZONE: format!("zone-{}", number % 3),
        "cloud.google.com/gke-nodepool": format!("pool-{}", number % 2),
        "tier": format!("tier-{}", number % 2),
    });
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
        "status": {
            "allocatable": {"cpu": "15890m", "memory": "57Gi", "pods": "110"},
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    })
}

/// Workloads come in 35 sizes. A quarter each keep apart, spread over zones, and select a pool.
fn pod(number: usize) -> Json {
    let workload = number / REPLICAS;
    let app = format!("app-{workload}");
    let requests = json!({
        "cpu": format!("{}m", 100 + workload % 7 * 100),
        "memory": format!("{}Mi", 256 + workload % 5 * 512),
    });
    let among = |key| json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key});
    let mut spec = match workload % 4 {
        0 => json!({"affinity": {"podAntiAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [among(HOST)],
        }}}),
        1 => {
            let mut spread = among(ZONE);
            (spread["maxSkew"], spread["whenUnsatisfiable"]) = (1.into(), "DoNotSchedule".into());
            json!({"topologySpreadConstraints": [spread]})
        }
        2 => json!({"nodeSelector": {"tier": "tier-0"}}),
        _ => json!({}),
    };
    spec["containers"] =
        json!([{"name": "main", "image": app, "resources": {"requests": requests}}]);
    let owner = json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": true,
    });
    let metadata = json!({
        "name": format!("{app}-{number}"), "namespace": "default",
        "labels": {"app": app}, "ownerReferences": [owner],
    });
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}
