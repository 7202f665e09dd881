//! Typed views of a cluster, a pool and a group in the API's JSON, whether live or about to be sent.

use serde_json::Value as Json;

use crate::json::{count, items};
use crate::machine::{self, Hardware, Machine};
use crate::shape::{Gpus, SSD_GIB, Shape};
use crate::{Status, Version, defaults, link, pool_name};

#[derive(Clone, Copy)]
pub struct ClusterView<'a>(pub &'a Json);

impl<'a> ClusterView<'a> {
    pub fn status(self) -> Status<'a> {
        Status::of(self.0)
    }

    pub fn is_autopilot(self) -> bool {
        self.0["autopilot"]["enabled"] == true
    }

    /// Whether node auto-provisioning is on.
    pub fn provisions_pools(self) -> bool {
        self.0["autoscaling"]["enableNodeAutoprovisioning"] == true
    }

    /// How many pods a node may hold, in a pool that does not say.
    pub fn max_pods_per_node(self) -> u64 {
        count(&self.0["defaultMaxPodsConstraint"]["maxPodsPerNode"])
            .unwrap_or(defaults::PODS_PER_NODE)
    }

    /// The control plane's version.
    pub fn version(self) -> Option<Version> {
        Version::of(&self.0["currentMasterVersion"])
    }

    /// Its pools, where they have not been taken out to stand alone.
    pub fn pools(self) -> impl Iterator<Item = PoolView<'a>> + Clone {
        items(&self.0["nodePools"]).iter().map(PoolView)
    }

    /// Whether Autopilot or auto-provisioning made the pool.
    pub fn made(self, pool: PoolView<'_>) -> bool {
        self.is_autopilot() || pool.0["autoscaling"]["autoprovisioned"] == true
    }
}

#[derive(Clone, Copy)]
pub struct PoolView<'a>(pub &'a Json);

impl<'a> PoolView<'a> {
    pub fn status(self) -> Status<'a> {
        Status::of(self.0)
    }

    /// Its name in the cloud.
    pub fn name(self) -> &'a str {
        self.0["name"].as_str().unwrap_or_default()
    }

    /// Its name in the configuration, which a replacement keeps.
    pub fn declared_name(self) -> &'a str {
        self.label(pool_name::LABEL).unwrap_or_else(|| self.name())
    }

    /// A label of its nodes.
    pub fn label(self, key: &str) -> Option<&'a str> {
        self.0["config"]["labels"][key].as_str()
    }

    pub fn version(self) -> Option<Version> {
        Version::of(&self.0["version"])
    }

    pub fn autoscales(self) -> bool {
        self.0["autoscaling"]["enabled"] == true
    }

    /// Empty if it leaves them to its cluster.
    pub fn zones(self) -> impl Iterator<Item = &'a str> {
        items(&self.0["locations"]).iter().filter_map(Json::as_str)
    }

    /// The project, zone and name of each instance group behind it.
    pub fn groups(self) -> impl Iterator<Item = [&'a str; 3]> {
        let links = items(&self.0["instanceGroupUrls"]).iter().filter_map(Json::as_str);
        links.filter_map(|group| match *link::path(group).split('/').collect::<Vec<_>>() {
            [_, project, "zones", zone, _, name] => Some([project, zone, name]),
            _ => None,
        })
    }

    pub fn machine_type(self) -> &'a str {
        self.0["config"]["machineType"].as_str().unwrap_or(defaults::MACHINE_TYPE)
    }

    pub fn machine_family(self) -> &'a str {
        machine::family(self.machine_type())
    }

    pub fn is_arm(self) -> bool {
        machine::is_arm(self.machine_type())
    }

    pub fn has_gpus(self) -> bool {
        Hardware::Gpus.comes_with(self.machine_type())
            || self.0["config"]["accelerators"].get(0).is_some()
    }

    pub fn shape(self) -> Option<Shape> {
        Shape::of(self.machine_type()).ok()
    }

    /// Each node's GPUs: those that come with its machine type, or else those attached.
    pub fn gpus(self) -> Vec<Gpus<'a>> {
        let attached = items(&self.0["config"]["accelerators"]).iter().map(|entry| Gpus {
            model: entry["acceleratorType"].as_str().unwrap_or_default(),
            count: count(&entry["acceleratorCount"]).unwrap_or_default() as f64,
        });
        match self.shape().and_then(|shape| shape.gpus) {
            Some(bundled) => vec![bundled],
            None => attached.filter(|gpus| gpus.count > 0.0).collect(),
        }
    }

    /// The size of each node's boot disk, which has an older field and a newer one.
    pub fn disk_size_gb(self) -> u64 {
        let config = &self.0["config"];
        let sizes = [&config["diskSizeGb"], &config["bootDisk"]["sizeGb"]];
        let size = sizes.into_iter().filter_map(count).find(|size| *size > 0);
        size.unwrap_or(defaults::DISK_SIZE_GB.unsigned_abs())
    }

    pub fn disk_type(self) -> &'a str {
        let config = &self.0["config"];
        let types = [&config["diskType"], &config["bootDisk"]["diskType"]];
        let written = types.into_iter().filter_map(Json::as_str).find(|it| !it.is_empty());
        written.unwrap_or_else(|| machine::default_disk(self.machine_type()))
    }

    /// Whether Google may take its machines back, which a preemptible pool shares with Spot.
    pub fn is_spot(self) -> bool {
        ["spot", "preemptible"].iter().any(|key| self.0["config"][key] == true)
    }

    /// How many local SSDs each node asks for, whatever they are used for.
    pub fn local_ssds(self) -> u64 {
        let config = &self.0["config"];
        let others = [
            &config["localSsdCount"],
            &config["localNvmeSsdBlockConfig"]["localSsdCount"],
            &config["ephemeralStorageLocalSsdConfig"]["dataCacheCount"],
        ];
        others.into_iter().filter_map(count).fold(self.ephemeral_ssds(), u64::saturating_add)
    }

    /// How many local SSDs back the pods' ephemeral storage, counted in units of 375 GiB.
    /// Those that come with the machine type do, unless they are asked for as raw disks.
    pub fn ephemeral_ssds(self) -> u64 {
        let config = &self.0["config"];
        let bundled = self.shape().map_or(0, |shape| shape.local_ssd_gib / SSD_GIB);
        if bundled > 0 && config["localNvmeSsdBlockConfig"].is_null() {
            return bundled.into();
        }
        let asked = ["ephemeralStorageLocalSsdConfig", "ephemeralStorageConfig"];
        asked.iter().filter_map(|key| count(&config[key]["localSsdCount"])).max().unwrap_or(0)
    }

    pub(crate) fn has_one_thread_per_core_anyway(self) -> bool {
        self.is_arm()
            || Machine::parse(self.machine_type()).is_some_and(Machine::is_single_threaded)
    }

    pub fn is_windows(self) -> bool {
        let image = self.0["config"]["imageType"].as_str();
        image.is_some_and(|image| image.to_uppercase().starts_with("WINDOWS"))
    }

    /// Whether it uses GKE Sandbox, which has an older field and a newer one.
    pub fn is_sandboxed(self) -> bool {
        let kinds =
            ["sandboxType", "type"].map(|key| self.0["config"]["sandboxConfig"][key].as_str());
        kinds.into_iter().flatten().any(|kind| !kind.is_empty() && !kind.ends_with("UNSPECIFIED"))
    }
}

/// A managed instance group of Compute Engine.
#[derive(Clone, Copy)]
pub struct GroupView<'a>(pub &'a Json);

impl<'a> GroupView<'a> {
    /// The paths of the templates that it names. Those of its `versions` override its own, and come first.
    pub fn templates(self) -> impl Iterator<Item = &'a str> {
        let holders = items(&self.0["versions"]).iter().chain([self.0]);
        holders.filter_map(|holder| holder["instanceTemplate"].as_str()).map(link::path)
    }

    /// The path of the template from which it makes machines.
    pub fn template(self) -> Option<&'a str> {
        self.templates().next()
    }

    /// Whether it is doing nothing to any machine.
    pub fn is_stable(self) -> bool {
        self.0["status"]["isStable"] == true
    }
}

#[test]
fn a_groups_versions_override_its_own_template() {
    let link = |name| format!("https://www.googleapis.com/compute/v1/projects/p/global/{name}");
    let mut group = serde_json::json!({"instanceTemplate": link("old")});
    assert_eq!(GroupView(&group).template(), Some("projects/p/global/old"));
    group["versions"] = serde_json::json!([{"instanceTemplate": link("new")}]);
    assert_eq!(GroupView(&group).template(), Some("projects/p/global/new"));
    assert_eq!(GroupView(&group).templates().count(), 2);
}
