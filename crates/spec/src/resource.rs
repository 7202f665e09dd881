//! One declared resource and how it is to be managed.

use std::sync::Arc;

use gkeel_kinds::{ClusterTie, Storage};

use crate::{ClusterId, FieldPath, Id, Kind, Node, Origin, PlaneId, PlaneTie, Value};

/// How a resource was written, for the few rules that depend on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Yaml,
    /// Plain Terraform resources.
    Provider,
    /// terraform-google-modules/kubernetes-engine.
    GkeModule,
    Fabric,
    Typhoon,
}

/// Whether a cluster comes with a list of its pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PoolList {
    /// A pool that was in the list goes when it is left out, if the Spec's coverage has no doubt.
    Listed,
    /// The configuration says nothing of the cluster's pools, so leaving one out says nothing.
    #[default]
    Unlisted,
}

/// What a configuration says of deletion protection. It is kept in the live resource's mark.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Protection {
    /// Whatever the mark says stays as it is.
    #[default]
    Unsaid,
    /// With the setting that says so.
    On(Origin),
    /// A written `false`, which alone lifts it.
    Off,
}

/// What a pool's `initialNodeCount`, or a group's `targetSize`, is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sizing {
    /// The live size is kept to it, unless the pool autoscales.
    #[default]
    Kept,
    CreationOnly,
}

/// What becomes of a live setting that the configuration leaves out, and that could be reset in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LeftOut {
    /// The reader has already said what absence means, as Terraform's readers do.
    #[default]
    Settled,
    /// It stays, and the plan lists it.
    Listed,
    /// It is reset.
    Reset,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub left_out: LeftOut,
    pub protection: Protection,
    /// A setting that forbids deleting the resource for as long as it is written, and leaves no mark.
    pub prevent_destroy: Option<Origin>,
    /// Fields that are sent at creation and never compared.
    pub ignore: Vec<FieldPath>,
    /// Dotted fields that are not sent when the body lacks them, but are kept at their zero value.
    pub zero_when_absent: Vec<&'static str>,
    /// Of a cluster.
    pub pools: PoolList,
    /// Of a cluster: the node config of a default pool that is removed as soon as the cluster exists.
    pub throwaway_config: Option<serde_json::Value>,
    /// Of a pool: it is declared by a document of its own, and not in its cluster's list.
    pub stands_alone: bool,
    /// Of a pool.
    pub sizing: Sizing,
    /// Of a pool: Terraform gave the live one a dash and four random hexadecimal digits.
    pub random_suffix: bool,
    /// Of a config map that GKE owns: only the written keys are managed, and it is never deleted.
    pub shared: bool,
    /// Of its labels only the written keys are managed, so those that others set stay.
    pub shares_labels: bool,
    /// The self-managed control plane that it belongs to.
    pub plane: Option<PlaneTie>,
}

impl Options {
    /// The setting by which the configuration forbids deleting or replacing the resource.
    pub fn protected_by(&self) -> Option<&Origin> {
        let marked = match &self.protection {
            Protection::On(setting) => Some(setting),
            Protection::Unsaid | Protection::Off => None,
        };
        self.prevent_destroy.as_ref().or(marked)
    }
}

/// The cluster that a resource is in, or was declared for.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterRef {
    pub project: Node,
    pub location: Node,
    pub name: Node,
}

impl ClusterRef {
    pub fn id(&self) -> Option<ClusterId> {
        Some(ClusterId {
            project: self.project.as_str()?.to_owned(),
            location: self.location.as_str()?.to_owned(),
            name: self.name.as_str()?.to_owned(),
        })
    }

    /// The cluster's path with unknown parts named. Two that are equal mean one cluster.
    pub fn shown_id(&self) -> ClusterId {
        ClusterId {
            project: label(&self.project),
            location: label(&self.location),
            name: label(&self.name),
        }
    }
}

/// `project`, `location` and `name` are strings or unknown, or null where the kind has none.
#[derive(Clone, Debug)]
pub struct Resource {
    pub kind: Kind,
    pub project: Node,
    pub location: Node,
    pub name: Node,
    /// Always set for a pool or config map; for other kinds, if they serve just one cluster.
    pub cluster: Option<ClusterRef>,
    /// The name of the worker pool that this is a part of.
    pub worker_pool: Option<Arc<str>>,
    /// In the API's shape and JSON types, without gkeel's marks.
    pub body: Node,
    pub options: Options,
    pub dialect: Dialect,
    /// The document, block or list entry that declares it.
    pub origin: Origin,
}

impl Resource {
    /// The origin of a value that gkeel supplies for it.
    pub fn supplied(&self) -> Origin {
        Origin { span: self.origin.anchor(), ..Origin::default() }
    }

    /// Gives each of these fields its default, unless the body has it.
    pub fn fill_defaults(&mut self, defaults: &[(&str, serde_json::Value)]) {
        for (field, default) in defaults {
            if self.body.at(field).is_none() {
                self.body.set(field, Node::from_json(default, &self.supplied()));
            }
        }
    }

    /// The control plane that this is, is a part of, or has joined.
    pub fn plane(&self) -> Option<PlaneId> {
        Some(PlaneId::new(self.project.as_str()?, &self.options.plane.as_ref()?.name))
    }

    /// Whether it only follows from another resource's declaration, and so is not exported.
    pub fn is_part(&self) -> bool {
        let plane = self.options.plane.as_ref().map(|tie| &tie.name);
        match self.kind {
            Kind::ControlPlane => false,
            // A control plane's first pool has its name.
            Kind::WorkerPool => plane.is_some() && plane == self.worker_pool.as_ref(),
            _ => self.worker_pool.is_some() || plane.is_some(),
        }
    }

    /// A YAML resource with default options, whose origin is its body's.
    pub fn new(kind: Kind, project: Node, location: Node, name: Node, body: Node) -> Self {
        Self {
            kind,
            project,
            location,
            name,
            cluster: None,
            worker_pool: None,
            origin: body.origin.clone(),
            body,
            options: Options::default(),
            dialect: Dialect::default(),
        }
    }

    /// A reference to this resource, which is a cluster.
    pub fn as_cluster_ref(&self) -> ClusterRef {
        let Self { project, location, name, .. } = self;
        ClusterRef { project: project.clone(), location: location.clone(), name: name.clone() }
    }

    /// Its body, and each part of its own name and of its cluster's.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let cluster = self.cluster.iter().flat_map(|c| [&c.project, &c.location, &c.name]);
        [&self.body, &self.project, &self.location, &self.name].into_iter().chain(cluster)
    }

    pub fn holds_secret(&self) -> bool {
        self.nodes().any(|node| node.any(&|part| part.origin.secret))
    }

    /// The first part of its identity that is unknown.
    pub fn unknown_identity(&self) -> Option<&Node> {
        let parent = self.parent().into_iter().flat_map(|c| [&c.project, &c.location, &c.name]);
        let own = [&self.project, &self.location, &self.name];
        own.into_iter().chain(parent).chain(self.grant()).find(|part| part.is_unknown())
    }

    /// Its identity, with each unknown part named in parentheses.
    pub fn shown_id(&self) -> Id {
        let name = match self.kind.declaration().storage {
            Storage::Member => self.grant().map(label).collect::<Vec<_>>().join(" "),
            _ => label(&self.name),
        };
        Id {
            kind: self.kind,
            project: label(&self.project),
            location: label(&self.location),
            cluster: self.parent().map(ClusterRef::shown_id),
            name,
        }
    }

    pub fn id(&self) -> Option<Id> {
        self.unknown_identity().is_none().then(|| self.shown_id())
    }

    fn parent(&self) -> Option<&ClusterRef> {
        self.cluster.as_ref().filter(|_| self.kind.declaration().cluster == ClusterTie::Inside)
    }

    pub(crate) fn grant(&self) -> impl Iterator<Item = &Node> {
        let is_member = matches!(self.kind.declaration().storage, Storage::Member);
        let fields: &[_] = if is_member { &["role", "member"] } else { &[] };
        fields.iter().filter_map(|field| self.body.get(field))
    }
}

fn label(part: &Node) -> String {
    match &part.value {
        Value::Unknown(what) => format!("({what})"),
        _ => part.as_str().unwrap_or_default().to_owned(),
    }
}
