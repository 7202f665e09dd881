//! A resource with the relatives that rules look at.

use std::collections::HashMap;
use std::ops::Deref;
use std::time::SystemTime;

use gkeel_spec::{ClusterId, Dialect, Kind, Node, Resource, Spec};

use crate::field::{Field, Text};

/// It can be used as the resource's body, through `Deref`.
pub(crate) struct Subject<'a> {
    body: Field<'a>,
    /// A pool's cluster, if that is declared too.
    pub cluster: Option<Field<'a>>,
    /// A cluster's pools.
    pub pools: &'a [&'a Resource],
    /// Every subnet that the configuration declares, whether or not gkeel manages it.
    pub subnets: &'a [&'a Resource],
    /// False for a subnet that is only read for checking.
    pub is_managed: bool,
    pub now: SystemTime,
}

impl<'a> Deref for Subject<'a> {
    type Target = Field<'a>;

    fn deref(&self) -> &Field<'a> {
        &self.body
    }
}

pub(crate) fn for_each(spec: &Spec, now: SystemTime, mut visit: impl FnMut(&Subject<'_>)) {
    let clusters_with_pools = clusters_with_pools(spec);
    let subnets: Vec<_> = spec.known(Kind::Subnetwork).collect();
    let unmanaged = spec.unmanaged.iter().filter(|it| it.kind == Kind::Subnetwork);
    for (index, resource) in spec.resources.iter().chain(unmanaged).enumerate() {
        let relatives = family_key(resource).and_then(|key| clusters_with_pools.get(&key));
        // With unknown parts in their names, two clusters can share a key.
        let relatives = relatives.filter(|relatives| relatives.clusters.len() == 1);
        let (cluster, pools) = match relatives {
            Some(relatives) if resource.kind == Kind::Cluster => (None, &relatives.pools[..]),
            _ => (relatives.and_then(|relatives| relatives.clusters.first()), &[][..]),
        };
        let cluster = cluster.map(|cluster| Field::root(cluster));
        let (body, is_managed) = (Field::root(resource), index < spec.resources.len());
        visit(&Subject { body, cluster, pools, subnets: &subnets, is_managed, now });
    }
}

#[derive(Default)]
struct ClusterWithPools<'a> {
    clusters: Vec<&'a Resource>,
    pools: Vec<&'a Resource>,
}

fn clusters_with_pools(spec: &Spec) -> HashMap<ClusterId, ClusterWithPools<'_>> {
    let mut clusters_with_pools = HashMap::<_, ClusterWithPools<'_>>::new();
    for resource in &spec.resources {
        let Some(relatives) =
            family_key(resource).map(|key| clusters_with_pools.entry(key).or_default())
        else {
            continue;
        };
        let is_cluster = resource.kind == Kind::Cluster;
        if is_cluster { &mut relatives.clusters } else { &mut relatives.pools }.push(resource);
    }
    clusters_with_pools
}

fn family_key(resource: &Resource) -> Option<ClusterId> {
    let in_family = matches!(resource.kind, Kind::Cluster | Kind::NodePool);
    in_family.then(|| resource.shown_id().cluster_id())?
}

/// One setting's name in each way of writing a cluster, for where the user has not written it.
pub(crate) struct SettingNames {
    pub yaml: &'static str,
    pub provider: &'static str,
    pub module: &'static str,
    pub fabric: &'static str,
}

impl<'a> Subject<'a> {
    pub fn name(&self) -> Option<Text<'a>> {
        self.identity("name", &self.resource.name)
    }

    pub fn project(&self) -> Option<Text<'a>> {
        self.identity("project", &self.resource.project)
    }

    pub fn location(&self) -> Option<Text<'a>> {
        self.identity("location", &self.resource.location)
    }

    /// Its own name if it is a cluster, and else its cluster's.
    pub fn cluster_name(&self) -> Option<Text<'a>> {
        let name = self.resource.cluster.as_ref().map_or(&self.resource.name, |c| &c.name);
        self.identity("name", name)
    }

    fn identity(&self, key: &'static str, node: &'a Node) -> Option<Text<'a>> {
        self.child(key, node).as_text()
    }

    /// The cluster that this is, or is a pool of.
    pub fn own_cluster(&self) -> Option<&Field<'a>> {
        self.cluster.as_ref().or(Some(&self.body).filter(|_| self.resource.kind == Kind::Cluster))
    }

    pub fn autopilot(&self) -> Option<Field<'a>> {
        self.own_cluster()?.on("autopilot.enabled")
    }

    /// Whether it is certainly not Autopilot.
    pub fn is_standard(&self) -> bool {
        self.own_cluster().is_none_or(|cluster| cluster.is_zero("autopilot.enabled"))
    }

    /// A pool's node settings, or a cluster's for the pools that GKE makes in it.
    pub fn nodes(&self) -> Option<Field<'a>> {
        match self.resource.kind {
            Kind::WorkerPool => Some(self.body.clone()),
            Kind::ControlPlane => self.first(&["controllers"]),
            _ => self.first(&["config", "autoscaling.autoprovisioningNodePoolDefaults"]),
        }
    }

    pub fn spell(&self, words: &SettingNames) -> &'static str {
        match self.resource.dialect {
            Dialect::Yaml | Dialect::Typhoon => words.yaml,
            Dialect::Provider => words.provider,
            Dialect::GkeModule => words.module,
            Dialect::Fabric => words.fabric,
        }
    }
}
