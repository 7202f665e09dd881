//! Compute Engine: which request goes where, and how resources are named.

mod balancing;
mod catalog;
mod collection;
mod collections;
mod fields;
mod group_settings;
mod groups;
mod instances;
mod listing;
mod machines;
mod networks;
mod offers;
mod operations;
mod resources;
mod routers;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use collection::Collection;
pub use instances::{
    instance_names, put_gke_group, remove_gke_group, retry_starved_groups, settle_group,
};
pub use networks::admit_cluster;

use crate::call::ApiCall;
use crate::cloud::SimulatedCloud;
use crate::error::{ApiError, ApiResult, Result};
use crate::geography;
use crate::names::full_path;

const LINKS: &str = "https://www.googleapis.com/compute/v1";
const GROUPS: &str = "instanceGroupManagers";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ComputeId {
    project: String,
    /// `global`, `regions/R` or `zones/Z`.
    scope: String,
    collection: String,
    /// Empty for the collection as a whole.
    pub name: String,
}

impl ComputeId {
    pub fn zonal_group(project: &str, zone: &str, name: &str) -> Self {
        let (project, name) = (project.to_owned(), name.to_owned());
        Self { project, scope: format!("zones/{zone}"), collection: GROUPS.into(), name }
    }

    /// Reads a path from `projects/` on, and returns what follows the name too.
    fn split<'a>(path: &'a [&'a str]) -> Option<(Self, &'a [&'a str])> {
        let (project, scope, rest) = match path {
            ["projects", project, "global", rest @ ..] => (project, "global".to_owned(), rest),
            ["projects", project, kind @ ("regions" | "zones"), place, rest @ ..] => {
                let valid =
                    if *kind == "zones" { geography::is_zone } else { geography::is_region };
                (project, valid(place).then(|| format!("{kind}/{place}"))?, rest)
            }
            _ => return None,
        };
        let (collection, rest) = rest.split_first()?;
        let (name, rest) = rest.split_first().unwrap_or((&"", rest));
        let (project, collection, name) = ((*project).into(), (*collection).into(), (*name).into());
        Some((Self { project, scope, collection, name }, rest))
    }

    /// The resource that a URL or a partial path in this one refers to.
    fn referred(&self, link: &str) -> Result<Self> {
        let path = full_path(link, &self.project, "");
        let segments: Vec<_> = path.split('/').collect();
        let found =
            Self::split(&segments).filter(|(id, rest)| !id.name.is_empty() && rest.is_empty());
        found
            .map(|(id, _)| id)
            .ok_or_else(|| ApiError::invalid(format!("The URL '{link}' is malformed.")))
    }

    fn sibling(&self, collection: &str, name: &str) -> Self {
        Self { collection: collection.to_owned(), name: name.to_owned(), ..self.clone() }
    }

    fn path(&self) -> String {
        format!("projects/{}/{}/{}/{}", self.project, self.scope, self.collection, self.name)
    }

    pub fn link(&self) -> String {
        format!("{LINKS}/{}", self.path())
    }

    /// `region` or `zone`, and the link to it.
    fn place(&self) -> Option<(&str, String)> {
        let (kind, _) = self.scope.split_once("s/")?;
        Some((kind, format!("{LINKS}/projects/{}/{}", self.project, self.scope)))
    }

    fn location(&self) -> &str {
        crate::names::last_segment(&self.scope)
    }

    fn key(&self) -> String {
        format!(
            "{}{}/{}",
            collection_prefix(&self.project, &self.collection),
            self.scope,
            self.name
        )
    }

    /// What says that it was deleted, so that it is no longer taken to exist.
    fn tombstone(&self) -> String {
        format!("deleted/{}", self.path())
    }

    fn load(&self, cloud: &SimulatedCloud) -> Result<Value> {
        let missing =
            || ApiError::not_found(format!("The resource '{}' was not found", self.path()));
        cloud.store.get(&self.key()).or_else(|| catalog::presumed(cloud, self)).ok_or_else(missing)
    }
}

fn collection_prefix(project: &str, collection: &str) -> String {
    format!("compute/{project}/{collection}/")
}

pub fn route(cloud: &mut SimulatedCloud, call: &ApiCall) -> ApiResult {
    let path = call.path();
    if let Some(reply) = offers::route(&cloud.faults, call, &path) {
        return reply;
    }
    if let ("GET", ["projects", project, "aggregated", collection]) = (call.method, &*path) {
        let collection = Collection::find(collection).ok_or_else(|| call.no_such_method())?;
        return listing::aggregated(cloud, call, project, collection);
    }
    if let ("GET", ["projects", host, "getXpnResources"]) = (call.method, &*path) {
        return networks::service_projects(cloud, host);
    }
    if let Some(document) = catalog::route(&cloud.faults, call, &path) {
        return Ok(document.to_string());
    }
    let (id, rest) = ComputeId::split(&path).ok_or_else(|| call.no_such_method())?;
    let is_managed = id.scope.starts_with("regions")
        || cloud.store.contains(&id.sibling(GROUPS, &id.name).key());
    if id.collection == machines::UNMANAGED_GROUPS && is_managed {
        return groups::route_instance_group(cloud, call, &id, rest);
    }
    let collection =
        Collection::find(&id.collection).filter(|collection| collection.is_in(&id.scope));
    let collection = collection.ok_or_else(|| call.no_such_method())?;
    match (call.method, rest) {
        ("GET", []) if id.name.is_empty() => listing::scoped(cloud, call, &id, collection),
        ("GET", []) => Ok(id.load(cloud)?.to_string()),
        ("POST", ["wait"]) if id.collection == "operations" => Ok(id.load(cloud)?.to_string()),
        _ if id.collection == "operations" => Err(call.no_such_method()),
        (_, [verb @ ("getIamPolicy" | "setIamPolicy")]) if id.collection == "subnetworks" => {
            id.load(cloud)?;
            crate::projects::route_policy(cloud, call, &id.path(), verb)
        }
        _ if id.collection == machines::MACHINES => {
            machines::route_machine(cloud, call, &id, collection, rest)
        }
        _ if id.collection == machines::UNMANAGED_GROUPS => {
            machines::route_group(cloud, call, &id, collection, rest)
        }
        _ if id.collection == GROUPS => groups::route(cloud, call, &id, collection, rest),
        _ => resources::route(cloud, call, &id, collection, rest),
    }
}
