//! A self-managed control plane: its keys in Secret Manager, and its health.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::try_join;
use gkeel_keys::{BOOTSTRAP_RECEIPT, Keys, VERSION, receipt};
use gkeel_live::{COMPONENTS, Node, Plane, PlaneHealth, Pod};
use gkeel_spec::{PlaneFact, PlaneId};
use reqwest::{Client, Identity};
use serde_json::{Value as Json, json};

use crate::proxy::{self, ProxyUrl};
use crate::reply::ReplyShape;
use crate::request::escape;
use crate::{Cloud, Error, Method, Request, Result, Service, http};

const SYSTEM: &str = "api/v1/namespaces/kube-system";

impl Request {
    fn on_secret(plane: &PlaneId, method: Method, rest: &str) -> Self {
        let secret = plane.secret();
        Self::new(Service::Google(secret.kind.api()), method, secret.path(escape) + rest)
    }

    pub(crate) fn read_keys(plane: &PlaneId) -> Self {
        Self::on_secret(plane, Method::GET, &format!("/versions/{VERSION}:access"))
            .expecting(ReplyShape::With(&["/payload/data"]))
    }

    pub fn add_keys(plane: &PlaneId, encoded: &str) -> Self {
        Self::on_secret(plane, Method::POST, ":addVersion")
            .with_body(json!({"payload": {"data": BASE64_STANDARD.encode(encoded)}}))
            .expecting(ReplyShape::NAMED)
    }

    /// What makes a cluster forget a controller whose machine is gone: its receipt, and the pods and
    /// the object of each of its `nodes`.
    pub fn forget_controller(plane: &PlaneId, machine: &str, nodes: &[Node]) -> Vec<Self> {
        let delete = |path| Self::in_plane(plane, Method::DELETE, format!("{SYSTEM}/{path}"));
        let mut requests = vec![delete(format!("configmaps/{}", escape(&receipt(machine))))];
        for node in nodes.iter().filter(|node| node.instance() == machine) {
            let name = escape(node.name());
            requests.extend(
                COMPONENTS.map(|it| delete(format!("pods/{it}-{name}?gracePeriodSeconds=0"))),
            );
            requests.push(Self::forget_node(plane, node));
        }
        requests
    }

    pub fn forget_node(plane: &PlaneId, node: &Node) -> Self {
        Self::in_plane(plane, Method::DELETE, format!("api/v1/nodes/{}", escape(node.name())))
    }

    fn in_plane(plane: &PlaneId, method: Method, path: String) -> Self {
        Self::new(Service::Kubernetes(Plane::Own(plane.clone())), method, path)
    }
}

pub(crate) fn keys_in(plane: &PlaneId, reply: &Json) -> Result<Keys> {
    let stored = BASE64_STANDARD.decode(reply["payload"]["data"].as_str().unwrap_or_default());
    Keys::decode(&stored.unwrap_or_default()).map_err(|error| {
        Error::Settings(format!("cannot use version {VERSION} of {}: {error}", plane.secret()))
    })
}

/// The address of the API server, and a client that trusts it alone and acts as its administrator.
pub(crate) fn administrator(keys: &Keys, proxy: Option<&ProxyUrl>) -> Result<(String, Client)> {
    let pem = [keys.file("admin.crt"), keys.file("admin.key")].join("\n");
    let identity = Identity::from_pem(pem.as_bytes())
        .map_err(|_| Error::Settings("the cluster's admin key cannot be read".into()))?;
    let builder = http::trusting(proxy::builder(proxy)?, keys.file("ca.crt").as_bytes())?;
    Ok((keys.about().subject.server(), http::build(builder.identity(identity))?))
}

fn health(nodes: &[Node], pods: &[Pod], receipts: &[Json]) -> PlaneHealth {
    let ready_component = |pod: &Pod| {
        let node = nodes.iter().find(|node| pod.is_ready() && pod.spec.node_name == node.name())?;
        Some((node.instance().to_owned(), pod.metadata.labels.get("k8s-app")?.clone()))
    };
    let writer = |object: &Json| {
        Some(object["metadata"]["name"].as_str()?.strip_prefix(&receipt(""))?.to_owned())
    };
    let mut health = PlaneHealth {
        nodes: nodes.iter().map(|node| (node.instance().to_owned(), node.health())).collect(),
        bootstrapped: receipts.iter().filter_map(writer).collect(),
        has_cordons: nodes.iter().any(Node::is_cordoned_by_us),
        ..PlaneHealth::default()
    };
    for (machine, component) in pods.iter().filter_map(ready_component) {
        health.components.entry(machine).or_default().insert(component);
    }
    health
}

impl Cloud {
    /// None if they have not been made.
    pub async fn keys(&self, plane: &PlaneId) -> Result<Option<Keys>> {
        let reply = self.find(&Request::read_keys(plane)).await;
        let reply = reply
            .map_err(|error| error.doing(format!("cannot read the keys in {}", plane.secret())));
        reply?.map(|reply| keys_in(plane, &reply)).transpose()
    }

    /// Lets it reach a control plane whose keys are not in their secret yet.
    pub fn trust(&self, plane: &PlaneId, keys: &Keys) -> Result<()> {
        self.transport.trust(plane, keys)
    }

    /// The error is a sentence that says that the API server does not answer, and why.
    pub async fn plane_health(&self, plane: &PlaneId) -> Result<PlaneHealth, String> {
        let own = Plane::Own(plane.clone());
        let kubernetes = self.kubernetes(&own);
        let labelled = |collection: &str, apps: &[&str]| {
            let selector = escape(&format!("k8s-app in ({})", apps.join(",")));
            format!("{SYSTEM}/{collection}?labelSelector={selector}")
        };
        let (pods, receipts) =
            (labelled("pods", &COMPONENTS), labelled("configmaps", &[BOOTSTRAP_RECEIPT]));
        let (nodes, pods, receipts) = try_join!(
            kubernetes.nodes(),
            kubernetes.list(&pods, None),
            kubernetes.list(&receipts, None)
        )
        .map_err(|error| format!("the API server does not answer: {error}"))?;
        Ok(health(&nodes, &pods, &receipts))
    }

    /// No private key is in the answer.
    pub(crate) async fn plane_fact(&self, plane: &PlaneId, fact: PlaneFact) -> Result<Json> {
        Ok(match fact {
            PlaneFact::Keys => json!(self.keys(plane).await?.map(|keys| keys.summary())),
            PlaneFact::Health => json!(self.plane_health(plane).await),
        })
    }
}
