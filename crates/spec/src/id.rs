//! The identity of a resource in the cloud.

use std::fmt;

use gkeel_kinds::{Kind, Storage};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// Whether a location is a zone (`europe-west4-a`) and not a region (`europe-west4`).
pub fn is_zone(location: &str) -> bool {
    location.matches('-').count() >= 2
}

/// The region of a zone, or the region itself.
pub fn region_of(location: &str) -> &str {
    location.match_indices('-').nth(1).and_then(|(at, _)| location.get(..at)).unwrap_or(location)
}

/// A service account's address. A project may be scoped to a domain: `example.com:shop`.
pub fn account_email(id: &str, project: &str) -> String {
    match project.split_once(':') {
        Some((domain, project)) => format!("{id}@{project}.{domain}.iam.gserviceaccount.com"),
        None => format!("{id}@{project}.iam.gserviceaccount.com"),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClusterId {
    pub project: String,
    pub location: String,
    pub name: String,
}

impl ClusterId {
    /// Reads a cluster's path or link, in its `locations/` or its `zones/` form.
    pub fn parse(link: &str) -> Option<Self> {
        Id::parse(Kind::Cluster, link)?.cluster_id()
    }

    pub fn id(&self) -> Id {
        Id::new(Kind::Cluster, &self.project, &self.location, &self.name)
    }

    pub fn pool(&self, name: &str) -> Id {
        let pool = Id::new(Kind::NodePool, &self.project, &self.location, name);
        Id { cluster: Some(self.clone()), ..pool }
    }
}

impl fmt::Display for ClusterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id().fmt(f)
    }
}

/// It displays as the resource's path in its API.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id {
    pub kind: Kind,
    pub project: String,
    /// A region, a zone or a namespace. Empty for a global resource.
    pub location: String,
    /// The cluster that a pool or a config map is inside.
    pub cluster: Option<ClusterId>,
    /// For an IAM member, its role and its member with a space between. For an entry of a
    /// parent's list, `PARENT/KEY`.
    pub name: String,
}

impl Id {
    pub fn new(kind: Kind, project: &str, location: &str, name: &str) -> Self {
        let (project, location, name) = (project.to_owned(), location.to_owned(), name.to_owned());
        Self { kind, project, location, cluster: None, name }
    }

    /// The cluster that this is, or is inside.
    pub fn cluster_id(&self) -> Option<ClusterId> {
        let Self { project, location, name, .. } = self.clone();
        match self.kind {
            Kind::Cluster => Some(ClusterId { project, location, name }),
            _ => self.cluster.clone(),
        }
    }

    pub fn is_pool_of(&self, cluster: &ClusterId) -> bool {
        self.kind == Kind::NodePool && self.cluster.as_ref() == Some(cluster)
    }

    /// Enough of its name for a person: `cluster/pool` for a pool.
    pub fn short_name(&self) -> String {
        match (self.kind, &self.cluster) {
            (Kind::ConfigMap, Some(cluster)) => format!("{}/{self}", cluster.name),
            (_, Some(cluster)) => format!("{}/{}", cluster.name, self.name),
            (Kind::ServiceAccount | Kind::Grant, _) => {
                self.name.split('@').next().unwrap_or_default().to_owned()
            }
            (Kind::IamMember, _) => match self.name.split_once(" serviceAccount:") {
                Some((role, email)) => {
                    format!("{role} of {}", email.split('@').next().unwrap_or(email))
                }
                None => self.name.clone(),
            },
            _ => self.name.clone(),
        }
    }

    /// Reads a path or a link by the kind's templates. GKE's old `zones/` stands for `locations/`.
    pub fn parse(kind: Kind, link: &str) -> Option<Self> {
        kind.declaration().paths.iter().find_map(|template| {
            let start = template.split_inclusive('/').next()?;
            let mut given = link.get(link.find(start)?..)?.split('/');
            let (mut id, mut cluster) = (Self::new(kind, "", "", ""), None);
            for expected in template.split('/') {
                match (expected, given.next()?) {
                    ("{project}", text) => id.project = text.to_owned(),
                    ("{location}" | "{region}" | "{zone}", text) => id.location = text.to_owned(),
                    ("{cluster}", text) => cluster = Some(text.to_owned()),
                    ("{parent}", text) => id.name = format!("{text}/"),
                    ("{name}", text) => id.name += text,
                    ("locations", "zones") => {}
                    (fixed, text) => (fixed == text).then_some(())?,
                }
            }
            let (project, location) = (id.project.clone(), id.location.clone());
            id.cluster = cluster.map(|name| ClusterId { project, location, name });
            given.next().is_none().then_some(id)
        })
    }

    /// Its path in its API, with each part of its identity passed through `escape`.
    pub fn path(&self, escape: impl Fn(&str) -> String) -> String {
        let paths = self.kind.declaration().paths;
        let scope = match self.location.as_str() {
            "" => "/global/",
            zone if is_zone(zone) => "{zone}",
            _ => "{region}",
        };
        let template = paths.iter().find(|path| path.contains(scope)).or(paths.first());
        let entry = self.name.split_once('/').filter(|_| self.kind.calls().is_none());
        let (parent, name) = entry.unwrap_or(("", &self.name));
        let segments = template.unwrap_or(&"").split('/').map(|segment| match segment {
            "{project}" => escape(&self.project),
            "{location}" | "{region}" | "{zone}" => escape(&self.location),
            "{cluster}" => escape(self.cluster.as_ref().map_or("", |cluster| &cluster.name)),
            "{parent}" => escape(parent),
            "{name}" => escape(name),
            fixed => fixed.to_owned(),
        });
        segments.collect::<Vec<_>>().join("/")
    }

    /// Where it is, if it is an entry of another resource's list.
    pub fn entry(&self) -> Option<Entry<'_>> {
        let Storage::Entry { parent, list, key } = self.kind.declaration().storage else {
            return None;
        };
        let (parent_name, name) = self.name.split_once('/')?;
        let parent = Self::new(parent, &self.project, &self.location, parent_name);
        Some(Entry { parent, list, key, name })
    }
}

/// The place of a resource that is stored in another's list.
pub struct Entry<'a> {
    pub parent: Id,
    pub list: &'static str,
    /// The field that holds `name`.
    pub key: &'static str,
    pub name: &'a str,
}

impl Entry<'_> {
    pub fn find_in<'j>(&self, parent: &'j Json) -> Option<&'j Json> {
        parent[self.list].as_array()?.iter().find(|entry| entry[self.key] == self.name)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::ConfigMap => write!(f, "{}/{}", self.location, self.name),
            _ => f.write_str(&self.path(str::to_owned)),
        }
    }
}

#[test]
fn ids_display_as_api_paths() {
    let cluster = ClusterId::parse("https://x/v1/projects/p/zones/us-east1-b/clusters/c").unwrap();
    let pool = "projects/p/locations/us-east1-b/clusters/c/nodePools/n";
    assert_eq!(cluster.pool("n").to_string(), pool);
    let path = |kind, location| Id::new(kind, "p", location, "x").to_string();
    assert_eq!(path(Kind::Firewall, ""), "projects/p/global/firewalls/x");
    assert_eq!(path(Kind::TargetPool, "us-east1"), "projects/p/regions/us-east1/targetPools/x");
    assert_eq!(path(Kind::Topic, ""), "projects/p/topics/x");
    assert_eq!(region_of("us-east1-b"), "us-east1");
}
