//! Resource blocks of the Google and Kubernetes providers, as the requests that they stand for.
//!
//! [`read`] takes one evaluated [`ResourceBlock`]. The module readers build blocks and come through here too,
//! so what the provider does is written down once.

mod cluster;
mod conflicts;
pub mod grant;
mod implied;
mod lifecycle;
mod links;
mod plain;
pub(crate) mod pool;
mod spelling;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod translate;

use gkeel_diag::{Diagnostic, rule};
use gkeel_kinds::terraform::Terraform;
use gkeel_spec::{ClusterRef, Dialect, Kind, Map, Node, Resource, Value};
pub use lifecycle::Lifecycle;
pub use links::{account_email, cluster_id, network_link, subnetwork_link};
pub use spelling::{fields_of, spelling};

use crate::ReaderState;
use crate::value::{argument, compose, derived, describe, supplied, to_text};

pub const CLUSTER: &str = "google_container_cluster";
pub const NODE_POOL: &str = "google_container_node_pool";
pub const BACKUP_PLAN: &str = "google_gke_backup_backup_plan";
pub const TOPIC: &str = "google_pubsub_topic";
pub const SERVICE_ACCOUNT: &str = "google_service_account";
pub const IAM_MEMBER: &str = "google_project_iam_member";
pub const FIREWALL: &str = "google_compute_firewall";
pub const CONFIG_MAP: &str = "kubernetes_config_map_v1";
/// Some keys of a config map that already exists.
pub const CONFIG_MAP_DATA: &str = "kubernetes_config_map_v1_data";

/// The kind that a resource type declares, if [`read`] knows the type.
pub fn kind_of(resource_type: &str) -> Option<Kind> {
    Kind::all().find(|kind| terraform(*kind).is_some_and(|it| it.types.contains(&resource_type)))
}

/// How a kind is written, if a provider has a resource for it.
pub fn terraform(kind: Kind) -> Option<&'static Terraform> {
    kind.declaration().terraform.as_ref()
}

/// The resource type that declares a kind.
pub fn type_of(kind: Kind) -> Option<&'static str> {
    terraform(kind)?.types.first().copied()
}

/// The arguments of the `provider` block that a resource falls back on. Null where not set.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    pub project: Node,
    /// Its `zone` or its `region`.
    pub location: Node,
    /// `default_labels`.
    pub labels: Node,
}

/// One instance of a `resource` block.
#[derive(Clone, Debug)]
pub struct ResourceBlock<'a> {
    pub resource_type: &'a str,
    /// A map, without meta-arguments. A nested block is a list of maps, or a bare map.
    /// Its origin is the block's.
    pub arguments: &'a Node,
    pub defaults: &'a Defaults,
    pub lifecycle: Lifecycle,
    pub dialect: Dialect,
    /// The cluster that it is in or serves, where the caller knows. It takes the place of a pool's
    /// `cluster`, `project` and `location`. A config map needs it.
    pub cluster: Option<ClusterRef>,
}

/// The resources that a block declares: one, or a cluster and then the pools inside its block.
///
/// Pools that cannot be counted come as one pool whose name is unknown.
pub fn read(block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) -> Vec<Resource> {
    let mut resources = match kind_of(block.resource_type) {
        Some(Kind::Cluster) => cluster::read(block, reading),
        Some(Kind::NodePool) => vec![pool::read(block, reading)],
        // It is named by its address, which only a folder knows.
        Some(Kind::Grant) => Vec::new(),
        Some(kind) => {
            Vec::from_iter(terraform(kind).map(|form| plain::read(kind, form, block, reading)))
        }
        None => Vec::new(),
    };
    for resource in &mut resources {
        resource.dialect = block.dialect.clone();
        resource.body.origin.secret = false;
    }
    if let Some(resource) = resources.first_mut() {
        lifecycle::protect(resource, block);
    }
    resources
}

impl<'a> ResourceBlock<'a> {
    /// A plain resource with no `lifecycle` block.
    pub fn new(resource_type: &'a str, arguments: &'a Node, defaults: &'a Defaults) -> Self {
        let (lifecycle, dialect) = (Lifecycle::default(), Dialect::Provider);
        Self { resource_type, arguments, defaults, lifecycle, dialect, cluster: None }
    }

    fn get(&self, path: &str) -> Option<&'a Node> {
        argument(self.arguments, path)
    }

    /// An argument that is part of the resource's identity: a string or an unknown.
    fn text(&self, path: &str, reading: &mut ReaderState<'_>) -> Option<Node> {
        let given = self.get(path)?;
        let mut text = match to_text(given) {
            Some(text) => derived(given, text),
            None if given.is_unknown() => given.clone(),
            None => {
                let message = format!("`{path}` must be a string, not {}", describe(given));
                let mismatch = Diagnostic::error(rule::TYPE_MISMATCH, message);
                reading.report(mismatch.at(given.origin.span));
                self.unknown(path)
            }
        };
        text.origin.spelling.get_or_insert_with(|| path.into());
        Some(text)
    }

    fn required(&self, path: &str, reading: &mut ReaderState<'_>) -> Node {
        self.text(path, reading).unwrap_or_else(|| {
            let message = format!("`{}` needs the argument `{path}`", self.resource_type);
            let missing = Diagnostic::error(rule::MISSING_REQUIRED_INPUT, message);
            reading.report(missing.at(self.arguments.origin.anchor()));
            self.unknown(path)
        })
    }

    fn project(&self, reading: &mut ReaderState<'_>) -> Node {
        self.text("project", reading)
            .unwrap_or_else(|| self.inherited(&self.defaults.project, "project"))
    }

    /// `region` and `zone` are what early providers called it.
    fn location(&self, reading: &mut ReaderState<'_>) -> Node {
        (["location", "region", "zone"].iter().find_map(|name| self.text(name, reading)))
            .unwrap_or_else(|| self.inherited(&self.defaults.location, "location"))
    }

    /// A region, which may be given as a link or left to the provider.
    fn place(&self, argument: &str, reading: &mut ReaderState<'_>) -> Node {
        let given = self.text(argument, reading);
        let region = given.unwrap_or_else(|| self.inherited(&self.defaults.location, argument));
        compose([&region], |[it]| gkeel_gke::link::name(it).to_owned())
    }

    fn inherited(&self, default: &Node, name: &str) -> Node {
        let usable = default.is_unknown() || default.as_str().is_some_and(|text| !text.is_empty());
        if usable { default.clone() } else { self.unknown(name) }
    }

    fn unknown(&self, name: &str) -> Node {
        supplied(&self.arguments.origin, Value::Unknown(name.into()))
    }

    /// Puts the provider's `default_labels` under the resource's own.
    fn add_default_labels(&self, body: &mut Node, field: &str) {
        let defaults = &self.defaults.labels;
        if defaults.is_unknown() {
            body.set(field, defaults.clone());
        }
        for (key, label) in defaults.as_map().into_iter().flatten() {
            if body.get(field).is_none() {
                body.set(field, derived(defaults, Map::default()));
            }
            let label = to_text(label).map_or_else(|| label.clone(), |text| derived(label, text));
            let labels = body.at_mut(field).and_then(Node::as_map_mut);
            if let Some(labels) = labels.filter(|_| !label.is_null()) {
                labels.entry(key.clone()).or_insert(label);
            }
        }
    }
}
