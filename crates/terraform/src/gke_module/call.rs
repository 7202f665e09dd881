//! One call of the module: its variant, where its cluster is, and what is looked up for it.

use std::ops::Deref;

use gkeel_spec::{ClusterRef, Dialect, Node, Query, Resource, Value, region_of, short_hash};
use serde_json::Value as Json;

use super::pool_entry::PoolEntry;
use crate::ReaderState;
use crate::builder::When;
use crate::inputs::Inputs;
use crate::provider::{self, Defaults, ResourceBlock};
use crate::value::{blocks, compose, derived, supplied};

/// How many zones the module picks for a regional cluster that names none.
const PICKED_ZONES: usize = 3;

pub struct GkeCall<'a> {
    pub inputs: &'a Inputs,
    defaults: &'a Defaults,
    pub autopilot: bool,
    pub beta: bool,
    pub private: bool,
    pub update_variant: bool,
    pub cluster: ClusterRef,
    pub region: Node,
    pub network_project: Node,
    /// `node_pools`, then `windows_node_pools`.
    pub pools: Vec<PoolEntry<'a>>,
    /// The id of the service account that the module makes, if it makes one.
    pub account_id: Node,
    /// The email of the account that nodes run as, unless their pool names another.
    pub node_account: Node,
    /// The control plane's least version. Null leaves it to the release channel.
    pub version: Node,
}

impl Deref for GkeCall<'_> {
    type Target = Inputs;

    fn deref(&self) -> &Inputs {
        self.inputs
    }
}

impl<'a> GkeCall<'a> {
    /// The two account fields are left null, for `account::resolve` to fill in.
    pub fn new(inputs: &'a Inputs, defaults: &'a Defaults, reading: &mut ReaderState<'_>) -> Self {
        let get = |name| inputs.get(name);
        let or_unknown = |node: &Node, name: &str| {
            When::filled(node)
                .pick(node, supplied(&inputs.values.origin, Value::Unknown(name.into())))
        };
        let first_zone = blocks(get("zones")).first().cloned().unwrap_or_default();
        let location = When::on(get("regional"))
            .pick(or_unknown(get("region"), "region"), or_unknown(&first_zone, "zones"));
        let project = When::filled(get("project_id"))
            .pick(get("project_id"), or_unknown(&defaults.project, "project_id"));
        let variant = inputs.module.name;
        let mut call = Self {
            inputs,
            defaults,
            autopilot: variant.contains("autopilot"),
            beta: variant.contains("beta"),
            private: variant.contains("private"),
            update_variant: variant.contains("update-variant"),
            region: compose([&location], |[location]| region_of(location).to_owned()),
            network_project: When::filled(get("network_project_id"))
                .pick(get("network_project_id"), &project),
            cluster: ClusterRef { project, location, name: or_unknown(get("name"), "name") },
            pools: PoolEntry::all(inputs),
            account_id: Node::default(),
            node_account: Node::default(),
            version: Node::default(),
        };
        call.version = call.least_version(reading);
        call
    }

    pub fn block<'b>(&'b self, resource_type: &'b str, arguments: &'b Node) -> ResourceBlock<'b> {
        let block = ResourceBlock::new(resource_type, arguments, self.defaults);
        ResourceBlock { dialect: Dialect::GkeModule, cluster: Some(self.cluster.clone()), ..block }
    }

    pub fn declare(
        &self,
        ty: &str,
        arguments: &Node,
        reading: &mut ReaderState<'_>,
    ) -> Vec<Resource> {
        provider::read(&self.block(ty, arguments), reading)
    }

    /// The first of `node_pools`, which the default pool copies, or else an empty entry.
    pub fn first_pool(&self) -> PoolEntry<'a> {
        self.pools.first().filter(|pool| !pool.windows).cloned().unwrap_or_else(|| {
            let keys = self.inputs.module.pool_keys(self.inputs.version).collect();
            PoolEntry { entry: self.inputs.get("node_pools"), windows: false, keys }
        })
    }

    pub fn auto_upgrade(&self, pool: &PoolEntry<'_>) -> Node {
        let channel = self.get("release_channel");
        let on_channel = match self.since(26, 0) {
            true => !When::is(channel, "UNSPECIFIED"),
            false => When::not_null(channel) & self.beta,
        };
        let default = (self.on("regional") | on_channel).to_node(channel);
        pool.or("auto_upgrade", default.value)
    }

    /// Whether a pool's version is left to auto-upgrade. Before v21.2, only an explicit
    /// `auto_upgrade` counted.
    pub fn leaves_version_open(&self, pool: &PoolEntry<'_>) -> When {
        When::on(&if self.since(21, 2) {
            self.auto_upgrade(pool)
        } else {
            pool.get("auto_upgrade")
        })
    }

    /// The network tag of all the cluster's nodes.
    pub fn tag(&self) -> Node {
        compose([&self.cluster.name], |[name]| format!("gke-{name}"))
    }

    /// The Workload Identity pool, `PROJECT.svc.id.goog`, or null if that feature is off.
    pub fn workload_pool(&self) -> Node {
        let given = self.get("identity_namespace");
        let own = compose([&self.cluster.project], |[project]| format!("{project}.svc.id.goog"));
        let pool = When::is(given, "enabled").pick(derived(given, own.value), given);
        (!When::is(given, "null")).then(pool)
    }

    /// The live cluster: None until it has been looked up, and `null` if it does not exist.
    pub fn live_cluster<'r>(&self, reading: &mut ReaderState<'r>) -> Option<&'r Json> {
        reading.ask(Query::cluster(self.cluster.id()?))
    }

    /// The provider's `node_locations`: a zonal cluster's other zones, or all of a regional one's.
    pub fn node_locations(&self, reading: &mut ReaderState<'_>) -> Node {
        let zones = self.get("zones");
        let Some(named) = zones.as_list().or(zones.is_null().then_some(&[])) else {
            return zones.clone();
        };
        let named = named.iter().filter(|zone| When::filled(zone) != When::No).cloned();
        let named: Vec<_> = named.collect();
        match self.on("regional") {
            When::No => derived(zones, named.get(1..).unwrap_or_default().to_vec()),
            When::Yes if named.is_empty() => match self.picked_zones(reading) {
                Some(picked) => {
                    self.fixed(picked.iter().map(|zone| self.fixed(*zone)).collect::<Vec<_>>())
                }
                None => self.unknown(format!("the zones of {}", self.cluster.shown_id().location)),
            },
            regional => regional.then(derived(zones, named)),
        }
    }

    /// The module draws three zones at random. A live cluster keeps those that it has.
    fn picked_zones<'r>(&self, reading: &mut ReaderState<'r>) -> Option<Vec<&'r str>> {
        let id = self.cluster.id()?;
        let live = self.live_cluster(reading)?;
        if !live.is_null() {
            return Some(live["locations"].as_array()?.iter().filter_map(Json::as_str).collect());
        }
        let all = reading.ask(Query::Zones { project: id.project.clone() })?.as_array()?;
        let up = all.iter().filter(|zone| zone["status"] != "DOWN");
        let names = up.filter_map(|zone| zone["name"].as_str());
        let mut zones: Vec<_> = names.filter(|zone| region_of(zone) == id.location).collect();
        zones.sort_by_cached_key(|zone| short_hash(&format!("{id}/{zone}"), 8));
        zones.truncate(PICKED_ZONES);
        zones.sort_unstable();
        Some(zones)
    }

    fn least_version(&self, reading: &mut ReaderState<'_>) -> Node {
        let (given, channel) = (self.get("kubernetes_version"), self.get("release_channel"));
        let latest = When::is(given, "latest");
        let no_channel =
            !When::not_null(channel) | (When::is(channel, "UNSPECIFIED") & self.since(22, 1));
        if (no_channel.clone() & latest.clone()).holds() {
            let newest = self.newest_version(reading).map(Value::from);
            return derived(given, newest.unwrap_or(Value::Unknown(super::LATEST_VERSION.into())));
        }
        (no_channel | (!latest & self.since(27, 0))).then(given)
    }

    fn newest_version<'r>(&self, reading: &mut ReaderState<'r>) -> Option<&'r str> {
        let project = self.cluster.project.as_str()?.to_owned();
        let location = self.cluster.location.as_str()?.to_owned();
        reading.ask(Query::ServerConfig { project, location })?["validMasterVersions"][0].as_str()
    }
}
