//! Google Cloud itself, and the control planes of its clusters.

use std::cell::RefCell;
use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::LocalBoxFuture;
use gkeel_keys::Keys;
use gkeel_live::Plane;
use gkeel_spec::{ClusterId, PlaneId};
use reqwest::Client;
use serde_json::Value as Json;

use crate::decode::decode;
use crate::plane::{administrator, keys_in};
use crate::proxy::{self, ProxyUrl, blame};
use crate::{Credentials, Error, Kubeconfig, Reply, Request, Result, Service, Transport, http};

pub struct Google {
    credentials: Credentials,
    client: Client,
    /// Set to serve every API from one URL.
    base: Option<String>,
    workers: Option<Kubeconfig>,
    reach: Reach,
    proxy: Option<ProxyUrl>,
    control_planes: RefCell<HashMap<ClusterId, (String, Client)>>,
    own_planes: RefCell<HashMap<PlaneId, (String, Client)>>,
}

/// Which of a control plane's addresses to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// The DNS name if it admits outside traffic or is all there is, else the cluster's endpoint.
    #[default]
    Best,
    Dns,
    InternalIp,
}

impl Reach {
    /// Says that a cluster has no such address.
    pub fn lack(self, id: &ClusterId) -> String {
        match self {
            Self::Best => format!("{id} has no endpoint yet"),
            Self::Dns => format!("{id} has no DNS endpoint"),
            Self::InternalIp => format!("{id} has no internal endpoint"),
        }
    }
}

/// Where a cluster's Kubernetes API is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub url: String,
    /// PEM in base64. The DNS endpoint has a public certificate, and needs none.
    pub authority: Option<String>,
}

impl Address {
    pub fn of(cluster: &Json, reach: Reach) -> Option<Self> {
        let endpoints = &cluster["controlPlaneEndpointsConfig"];
        let (dns, ip) = (&endpoints["dnsEndpointConfig"], &endpoints["ipEndpointsConfig"]);
        let prefers_dns = dns["allowExternalTraffic"] == true || ip["enabled"] == false;
        let host = match reach {
            Reach::Dns => &dns["endpoint"],
            Reach::Best if prefers_dns && dns["endpoint"].is_string() => &dns["endpoint"],
            Reach::Best => &cluster["endpoint"],
            Reach::InternalIp => ip
                .get("privateEndpoint")
                .unwrap_or(&cluster["privateClusterConfig"]["privateEndpoint"]),
        };
        let authority = cluster["masterAuth"]["clusterCaCertificate"].as_str();
        Some(Self {
            url: format!("https://{}", host.as_str().filter(|host| !host.is_empty())?),
            authority: authority.filter(|_| *host != dns["endpoint"]).map(str::to_owned),
        })
    }
}

impl Google {
    /// `workers` reaches the self-managed control plane, if its machines are to be drained.
    pub fn new(credentials: Credentials, workers: Option<Kubeconfig>) -> Result<Self> {
        let client = http::build(http::builder())?;
        let (base, reach, proxy, control_planes, own_planes) = Default::default();
        Ok(Self { credentials, client, base, workers, reach, proxy, control_planes, own_planes })
    }

    /// Says how control planes are reached. Google's own APIs are not affected. A kubeconfig's
    /// own proxy stands.
    #[must_use]
    pub fn reaching(mut self, reach: Reach, proxy: Option<ProxyUrl>) -> Self {
        if let Some(workers) = &mut self.workers {
            workers.proxy = workers.proxy.take().or_else(|| proxy.clone());
        }
        Self { reach, proxy, ..self }
    }

    /// Sends Google's calls to `base/<api>/<version>/…`, with credentials. For tests of those.
    #[must_use]
    pub fn served_from(mut self, base: &str) -> Self {
        self.credentials.serve_from(base);
        Self { base: Some(base.to_owned()), ..self }
    }

    async fn authorized(&self, client: &Client, url: &str, request: &Request) -> Result<Reply> {
        let token = self.credentials.token().await?;
        let mut prepared = http::prepare(client, url, request).bearer_auth(&token.secret);
        if let (Service::Google(_), Some(project)) = (&request.service, &token.quota_project) {
            prepared = prepared.header("x-goog-user-project", project);
        }
        let reply = http::send(prepared, Some(request)).await?;
        if reply.status == 401 {
            self.credentials.reject(&token).await;
        }
        Ok(reply)
    }

    async fn call_api(&self, request: &Request) -> Result<Reply> {
        let url = match &self.base {
            Some(base) => format!("{base}/{}", request.endpoint_path()),
            None => request.canonical_url(),
        };
        self.authorized(&self.client, &url, request).await
    }

    async fn control_plane(&self, id: &ClusterId) -> Result<(String, Client)> {
        if let Some(known) = self.control_planes.borrow().get(id) {
            return Ok(known.clone());
        }
        let request = Request::read(&id.id());
        let cluster: Json = decode(&request, self.call_api(&request).await?).await?;
        let address = Address::of(&cluster, self.reach);
        let address = address.ok_or_else(|| Error::Settings(self.reach.lack(id)))?;
        let mut builder = proxy::builder(self.proxy.as_ref())?;
        if let Some(authority) = address.authority {
            builder =
                http::trusting(builder, &BASE64_STANDARD.decode(authority).unwrap_or_default())?;
        }
        let client = http::build(builder)?;
        self.control_planes.borrow_mut().insert(id.clone(), (address.url.clone(), client.clone()));
        Ok((address.url, client))
    }

    /// It gets its administrator's certificate, and never Google's token.
    async fn call_own_plane(&self, id: &PlaneId, request: &Request) -> Result<Reply> {
        let known = self.own_planes.borrow().get(id).cloned();
        let (base, client) = match known {
            Some(known) => known,
            None => {
                let read = Request::read_keys(id);
                // A missing secret must not pass for a missing object of Kubernetes.
                let reply =
                    decode(&read, self.call_api(&read).await?).await.map_err(
                        |error| match error.may_pass() {
                            true => error,
                            false => Error::Settings(format!(
                                "cannot read the keys in {}: {error}",
                                id.secret()
                            )),
                        },
                    )?;
                let access = administrator(&keys_in(id, &reply)?, self.proxy.as_ref())?;
                self.own_planes.borrow_mut().entry(id.clone()).or_insert(access).clone()
            }
        };
        let url = format!("{base}/{}", request.path);
        let reply = http::send(http::prepare(&client, &url, request), Some(request)).await;
        reply.map_err(|error| blame(error, self.proxy.as_ref()))
    }

    async fn call_cluster(&self, id: &ClusterId, request: &Request) -> Result<Reply> {
        let (base, client) = self.control_plane(id).await?;
        let reply = self.authorized(&client, &format!("{base}/{}", request.path), request).await;
        if reply.is_err() {
            // The endpoint may have moved, as it does when a cluster is replaced or made private.
            self.control_planes.borrow_mut().remove(id);
        }
        reply.map_err(|error| blame(error, self.proxy.as_ref()))
    }
}

impl Transport for Google {
    fn trust(&self, plane: &PlaneId, keys: &Keys) -> Result<()> {
        self.own_planes
            .borrow_mut()
            .insert(plane.clone(), administrator(keys, self.proxy.as_ref())?);
        Ok(())
    }

    fn send<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Reply>> {
        match (&request.service, &self.workers) {
            (Service::Google(_), _) => Box::pin(self.call_api(request)),
            (Service::Kubernetes(Plane::Gke(id)), _) => Box::pin(self.call_cluster(id, request)),
            (Service::Kubernetes(Plane::Own(id)), _) => Box::pin(self.call_own_plane(id, request)),
            (Service::Kubernetes(_), Some(kubeconfig)) => kubeconfig.send(request),
            (Service::Kubernetes(plane), None) => {
                Box::pin(
                    async move { Err(Error::Settings(format!("no kubeconfig reaches {plane}"))) },
                )
            }
        }
    }
}

#[test]
fn the_dns_endpoint_is_used_where_it_is_open_and_needs_no_authority() {
    let mut cluster = serde_json::json!({
        "endpoint": "203.0.113.1",
        "masterAuth": {"clusterCaCertificate": "Q0E="},
        "controlPlaneEndpointsConfig": {
            "dnsEndpointConfig": {"endpoint": "c.example"},
            "ipEndpointsConfig": {"enabled": true, "privateEndpoint": "10.0.0.2"},
        },
    });
    let address =
        |cluster: &Json, reach| Address::of(cluster, reach).map(|a| (a.url, a.authority.is_some()));
    assert_eq!(address(&cluster, Reach::Best), Some(("https://203.0.113.1".into(), true)));
    assert_eq!(address(&cluster, Reach::InternalIp), Some(("https://10.0.0.2".into(), true)));
    cluster["controlPlaneEndpointsConfig"]["dnsEndpointConfig"]["allowExternalTraffic"] =
        true.into();
    assert_eq!(address(&cluster, Reach::Best), Some(("https://c.example".into(), false)));
}
