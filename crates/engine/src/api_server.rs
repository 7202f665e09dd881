//! Finding the address at which kubectl reaches a named cluster, of GKE or self-managed.

use base64::prelude::{BASE64_STANDARD, Engine};
use gkeel_cloud::{Address, Cloud, Reach, Service};
use gkeel_live::{Observed, Query, Survey};
use gkeel_spec::{ClusterId, Id, Kind, Plane, PlaneId};

use crate::own_planes::marked;
use crate::{Cause, Failure, Selection, Target};

pub struct ApiServer {
    pub cluster: AnyCluster,
    pub address: Address,
}

pub enum AnyCluster {
    Gke(ClusterId),
    SelfManaged(PlaneId),
}

impl Selection {
    /// The selection must have a name. A GKE cluster goes before a self-managed one of that name.
    pub async fn api_server(
        &self,
        cloud: &Cloud,
        target: &Target,
        reach: Reach,
        warn: impl Fn(&str),
    ) -> Result<ApiServer, Failure> {
        let gke_listing = self.observe(cloud, &[], &warn).await;
        if let Ok(observed) = &gke_listing
            && let Some(server) = self.gke_server(observed, target, reach)?
        {
            return Ok(server);
        }
        // A project that has only self-managed clusters may not have GKE's API on.
        let unlisted = gke_listing.err();
        let Some(server) = self.self_managed_server(cloud, target, reach, &warn).await? else {
            return Err(unlisted.unwrap_or_else(|| self.not_found()));
        };
        if let Some(failure) = unlisted {
            let why = match failure.cause {
                Cause::Cloud(error) => format!(": {error}"),
                Cause::Other(problem) => format!(": {problem}"),
                _ => String::new(),
            };
            warn(&format!("this is the self-managed cluster, and GKE may have a namesake{why}"));
        }
        Ok(server)
    }

    fn gke_server(
        &self,
        observed: &Observed,
        target: &Target,
        reach: Reach,
    ) -> Result<Option<ApiServer>, Failure> {
        let found = self.clusters(observed);
        let Some(id) = found.first() else { return Ok(None) };
        if found.len() > 1 {
            let locations: Vec<_> = found.iter().map(|id| id.location.as_str()).collect();
            let problem =
                format!("there is a cluster {} in each of {}", id.name, locations.join(", "));
            return Err(Failure::new(problem).hint("choose one with --location"));
        }
        let address = observed.get(&id.id()).and_then(|live| Address::of(live, reach));
        let mut address = address.ok_or_else(|| Failure::new(reach.lack(id)))?;
        if let Target::Endpoint(url) = target {
            address.url = url_at_endpoint(url, Plane::Gke(id.clone()));
        }
        Ok(Some(ApiServer { cluster: AnyCluster::Gke(id.clone()), address }))
    }

    async fn self_managed_server(
        &self,
        cloud: &Cloud,
        target: &Target,
        reach: Reach,
        warn: impl Fn(&str),
    ) -> Result<Option<ApiServer>, Failure> {
        let name = self.name.as_deref().unwrap_or_default();
        let plane = PlaneId::new(&self.project, name);
        let keys = cloud.keys(&plane).await.unwrap_or_else(|error| {
            warn(&format!("it may be a self-managed cluster, but gkeel {error}"));
            None
        });
        let Some(keys) = keys else { return Ok(None) };
        self.require_location(cloud, name, &warn).await?;
        if reach == Reach::InternalIp {
            let problem = format!("{name} has no internal address");
            return Err(Failure::new(problem).hint("leave out --internal-ip"));
        }
        let url = match target {
            Target::Google | Target::GoogleAs(_) => keys.about().subject.server(),
            Target::Endpoint(url) => url_at_endpoint(url, Plane::Own(plane.clone())),
            Target::Sandbox(_) => {
                let problem =
                    "the embedded sandbox ends with this command, so kubectl could not reach it";
                let hint = "run `gkeel sandbox serve`, and pass its --endpoint";
                return Err(Failure::new(problem).hint(hint));
            }
        };
        let address = Address { url, authority: Some(BASE64_STANDARD.encode(keys.file("ca.crt"))) };
        Ok(Some(ApiServer { cluster: AnyCluster::SelfManaged(plane), address }))
    }

    /// Fails if the control plane `name` is seen in another location than the one that is asked for.
    /// Its keys do not say where it is, so this takes a listing.
    async fn require_location(
        &self,
        cloud: &Cloud,
        name: &str,
        warn: impl Fn(&str),
    ) -> Result<(), Failure> {
        let Some(asked) = &self.location else { return Ok(()) };
        let groups = Survey { kind: Kind::InstanceGroupManager, project: self.project.clone() };
        let mut observed = Observed::default();
        cloud.observe(&mut observed, &[Query::Survey(groups)].into()).await?;
        match marked(&observed, &self.project).find(|id| id.name == name) {
            Some(Id { location, .. }) if location != *asked => {
                return Err(Failure::new(format!(
                    "the self-managed cluster {name} is in {location}, and none was found in {asked}"
                )));
            }
            Some(_) => {}
            None => warn(&format!("it cannot be seen whether {name} is in {asked}")),
        }
        Ok(())
    }
}

/// Where an endpoint that stands in for every API serves a control plane.
fn url_at_endpoint(endpoint: &str, plane: Plane) -> String {
    format!("{endpoint}/{}", Service::Kubernetes(plane).endpoint_path())
}
