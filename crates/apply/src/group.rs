//! Managed instance groups: waiting until one is stable, and rolling one with drains.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_cloud::{Method, Request};
use gkeel_gke::{GroupView, link};
use gkeel_live::{CORDON_ANNOTATION, Node, Plane};
use gkeel_plan::is_member;
use serde_json::{Value as Json, json};

use crate::Error;
use crate::error::Result;
use crate::round::{Machine, Roll, Round, Worth, most_rounds};
use crate::task::Task;

/// Each round of a roll lists all machines and nodes, so a large group has larger batches, not more.
const MOST_BATCHES: usize = 20;

fn includes(machines: &[Machine], node: &Node) -> bool {
    machines.iter().any(|machine| machine.name() == node.instance())
}

impl Task<'_> {
    async fn machines(&self, group: &Json) -> Result<Vec<Machine>> {
        let wanted = GroupView(group).template();
        let request = Request::read_below(&self.step.id, Method::POST, "listManagedInstances");
        let machine = |entry: Json| Machine {
            link: link::path(entry["instance"].as_str().unwrap_or_default()).to_owned(),
            is_current: entry["version"]["instanceTemplate"].as_str().map(link::path) == wanted,
            is_idle: entry["currentAction"] == "NONE",
            // Until its Kubernetes node has been read.
            worth: Worth::NotReady,
        };
        Ok(self
            .cloud()
            .list(&request, "managedInstances")
            .await?
            .into_iter()
            .map(machine)
            .collect())
    }

    /// The group's errors about the machines that it is still working on.
    async fn errors(&self, group: &Json) -> Result<Vec<String>> {
        let entries = self
            .cloud()
            .list(&Request::read_below(&self.step.id, Method::GET, "listErrors"), "items")
            .await?;
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let machines = self.machines(group).await?;
        let is_open = |entry: &&Json| {
            let link = entry["instanceActionDetails"]["instance"].as_str().map(link::path);
            machines
                .iter()
                .any(|machine| !machine.is_idle && link.is_none_or(|link| link == machine.link))
        };
        let describe = |entry: &Json| {
            ["code", "message"]
                .map(|key| entry["error"][key].as_str().unwrap_or_default())
                .join(": ")
        };
        Ok(entries
            .iter()
            .filter(is_open)
            .map(describe)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect())
    }

    /// With `rolled`, every machine must also be on the group's template.
    pub async fn await_stable(&self, rolled: bool) -> Result {
        let mut wait = self.wait(self.run.options.ready_timeout);
        // Only a state that is new counts as progress, so a group that goes in circles runs out of time.
        let mut seen = BTreeSet::new();
        loop {
            let group = self.existing().await?;
            if GroupView(&group).is_stable()
                && (!rolled || group["status"]["versionTarget"]["isReached"] == true)
            {
                return Ok(());
            }
            let errors = self.errors(&group).await?;
            if !errors.is_empty() {
                return Err(Error::Unstable(errors));
            }
            let actions = &group["currentActions"];
            if seen.insert(actions.to_string()) {
                wait.renew();
            }
            let what = format!(
                "{} of {} machines are steady",
                actions["none"].as_i64().unwrap_or(0),
                group["targetSize"]
            );
            wait.pause_for_nodes(what).await?;
        }
    }

    /// Adds a batch of new machines, drains as many old or surplus ones, deletes those, and repeats.
    /// Each round starts from the live group, so it goes on wherever an earlier run stopped.
    pub async fn roll(&self, size: i64) -> Result {
        let size = usize::try_from(size).unwrap_or(0);
        let at_first = self.all_machines().await?.len();
        let batch = self.run.options.drain_concurrency.max(at_first.div_ceil(MOST_BATCHES));
        let roll = Roll::new(&self.existing().await?, size, batch);
        let mut deleted = Vec::new();
        for _ in 0..most_rounds(at_first, size) {
            let mut machines = self.all_machines().await?;
            self.appraise(&mut machines).await?;
            let going = match roll.next(&machines) {
                Round::GrowTo(target) => {
                    let [from, to] =
                        [machines.len(), target].map(|n| i64::try_from(n).unwrap_or(i64::MAX));
                    self.resize(from, to).await?;
                    continue;
                }
                Round::Remove(going) => going,
                Round::Done => Vec::new(),
            };
            let (machines, leaving): (Vec<_>, Vec<_>) =
                machines.into_iter().partition(|it| it.is_current && !going.contains(it));
            self.keep_nodes(|node| includes(&machines, node)).await?;
            if going.is_empty() {
                let is_listed = |node: &Node| includes(&machines, node) || includes(&leaving, node);
                return self.release_departed(is_listed, &deleted).await;
            }
            let needed = machines.len().min(size);
            self.await_ready(async || Ok(needed), |node| includes(&machines, node)).await?;
            self.remove(&going, &leaving).await?;
            deleted.extend(going);
        }
        Err(Error::Overtaken(
            "the group keeps changing, so its roll does not come to an end".into(),
        ))
    }

    /// With no cloud controller, a node outlives its machine, and gkeel's cordon on it would pass for
    /// an unfinished drain. It is deleted where gkeel may, and is sure that the machine is gone.
    async fn release_departed(
        &self,
        is_listed: impl Fn(&Node) -> bool,
        deleted: &[Machine],
    ) -> Result {
        let group = self.existing().await?;
        let has_departed = |node: &&Node| {
            node.is_cordoned_by_us() && is_member(&group, node.instance()) && !is_listed(node)
        };
        for node in self.nodes().await?.iter().filter(has_departed) {
            match self.plane() {
                Plane::Own(plane) if includes(deleted, node) => {
                    self.delete_object(&Request::forget_node(&plane, node)).await?;
                }
                _ => self.annotate(node, CORDON_ANNOTATION, None).await?,
            }
        }
        Ok(())
    }

    async fn appraise(&self, machines: &mut [Machine]) -> Result {
        let nodes = self.nodes().await?;
        let nodes: BTreeMap<_, _> = nodes.iter().map(|node| (node.instance(), node)).collect();
        for machine in machines {
            machine.worth = match nodes.get(machine.name()).filter(|node| node.is_ready()) {
                None => Worth::NotReady,
                Some(node) if node.is_cordoned_by_us() => Worth::Cordoned,
                Some(_) => Worth::Serving,
            };
        }
        Ok(())
    }

    /// The machines of the group once it is stable. A list that is shorter than the group would
    /// make a roll shrink it with no drain, so it is not believed.
    async fn all_machines(&self) -> Result<Vec<Machine>> {
        let mut wait = self.wait(self.run.options.ready_timeout);
        loop {
            self.await_stable(false).await?;
            let group = self.existing().await?;
            let (machines, size) = (self.machines(&group).await?, &group["targetSize"]);
            if size.as_u64().is_some_and(|size| size <= machines.len() as u64) {
                return Ok(machines);
            }
            wait.pause_for_nodes(format!("{} of {size} machines are listed", machines.len()))
                .await?;
        }
    }

    /// Drains and deletes `machines`. They are the first of all that are `leaving`.
    async fn remove(&self, machines: &[Machine], leaving: &[Machine]) -> Result {
        let links: Vec<_> = machines.iter().map(|machine| &machine.link).collect();
        let body = json!({"instances": links, "skipInstancesOnValidationError": true});
        let removed = self.write(async |_| {
            let is_leaving = |node: &Node| includes(leaving, node);
            self.drain(|node| includes(machines, node), is_leaving, async |_, _| Ok(())).await?;
            Ok(Some(Request::action(&self.step.id, "deleteInstances", body.clone())))
        });
        removed.await.map(drop)
    }
}
