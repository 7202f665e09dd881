//! The few Kubernetes calls that a drain needs. There are no watches.

use gkeel_live::{Budget, CORDON_ANNOTATION, Node, Plane, Pod};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::reply::ReplyShape;
use crate::request::escape;
use crate::{Cloud, Error, Method, Request, Result, Service};

const LEASES: &str = "apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
/// At 500 objects a page, several times what the largest cluster holds.
const MAX_PAGES: usize = 2_000;
/// How often a list is started again because the snapshot that its pages come from has expired.
const RESTARTS: usize = 3;

/// One control plane. Methods that return a [`Request`] only build it.
#[derive(Clone, Copy)]
pub struct Kubernetes<'a> {
    cloud: &'a Cloud,
    plane: &'a Plane,
}

#[derive(Deserialize)]
struct Page<T> {
    items: Option<Vec<T>>,
    #[serde(default)]
    metadata: Json,
}

impl Cloud {
    pub fn kubernetes<'a>(&'a self, plane: &'a Plane) -> Kubernetes<'a> {
        Kubernetes { cloud: self, plane }
    }
}

impl Kubernetes<'_> {
    fn request(self, method: Method, path: impl Into<String>) -> Request {
        Request::new(Service::Kubernetes(self.plane.clone()), method, path)
    }

    fn on_object(self, method: Method, path: impl Into<String>) -> Request {
        self.request(method, path).expecting(ReplyShape::KUBERNETES_OBJECT)
    }

    pub(crate) async fn list<T: DeserializeOwned + 'static>(
        self,
        path: &str,
        fields: Option<&str>,
    ) -> Result<Vec<T>> {
        let first = self
            .request(Method::GET, path)
            .expecting(ReplyShape::KubernetesPage)
            .query("limit", "500");
        let first =
            fields.iter().fold(first, |request, fields| request.query("fieldSelector", fields));
        let whole = async {
            for _ in 0..RESTARTS {
                match self.pages(&first).await {
                    Err(error) if error.refusal().is_some_and(|refusal| refusal.code == 410) => {}
                    other => return other,
                }
            }
            self.pages(&first).await
        };
        self.cloud.patience.mentioning(|| first.awaited(), whole).await
    }

    async fn pages<T: DeserializeOwned + 'static>(self, first: &Request) -> Result<Vec<T>> {
        let (mut all, mut next) = (Vec::new(), first.clone());
        for _ in 0..MAX_PAGES {
            let page: Page<T> = self.cloud.read(&next).await?;
            all.extend(page.items.into_iter().flatten());
            match page.metadata["continue"].as_str().filter(|token| !token.is_empty()) {
                Some(token) => next = first.clone().query("continue", token),
                None => return Ok(all),
            }
        }
        Err(Error::Endless)
    }

    pub async fn nodes(self) -> Result<Vec<Node>> {
        self.list("api/v1/nodes", None).await
    }

    pub async fn pods(self) -> Result<Vec<Pod>> {
        self.list("api/v1/pods", None).await
    }

    pub async fn pods_on(self, node: &str) -> Result<Vec<Pod>> {
        self.list("api/v1/pods", Some(&format!("spec.nodeName={node}"))).await
    }

    pub async fn budgets(self) -> Result<Vec<Budget>> {
        self.list("apis/policy/v1/poddisruptionbudgets", None).await
    }

    /// Cordons a node and says that gkeel did, or takes both back.
    pub fn cordon(self, node: &Node, cordoned: bool) -> Request {
        let annotations = json!({CORDON_ANNOTATION: cordoned.then_some("true")});
        let patch =
            json!({"metadata": {"annotations": annotations}, "spec": {"unschedulable": cordoned}});
        self.patch_node(node, patch)
    }

    /// Sets an annotation of a node, or removes it.
    pub fn annotate(self, node: &Node, key: &str, value: Option<&str>) -> Request {
        self.patch_node(node, json!({"metadata": {"annotations": {key: value}}}))
    }

    fn patch_node(self, node: &Node, patch: Json) -> Request {
        self.on_object(Method::PATCH, format!("api/v1/nodes/{}", escape(node.name())))
            .with_body(patch)
    }

    /// The pod's uid goes along, since a StatefulSet makes its next pod under the same name.
    pub fn evict(self, pod: &Pod) -> Request {
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.metadata.name, "namespace": pod.metadata.namespace},
            "deleteOptions": only(pod),
        });
        self.request(Method::POST, format!("{}/eviction", pod_path(pod))).with_body(eviction)
    }

    /// Deletes a pod whatever its budget says. It still gets its grace period.
    pub fn delete_pod(self, pod: &Pod) -> Request {
        self.request(Method::DELETE, pod_path(pod)).with_body(only(pod))
    }

    pub fn read_lease(self, name: &str) -> Request {
        self.on_object(Method::GET, format!("{LEASES}/{name}"))
    }

    /// Creates a lease, or replaces the one that was read as `previous` unless it has changed.
    pub fn write_lease(self, name: &str, spec: &Json, previous: Option<&Json>) -> Request {
        let mut lease = json!({
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": name, "namespace": "kube-system"},
            "spec": spec,
        });
        let Some(previous) = previous else {
            return self.on_object(Method::POST, LEASES).with_body(lease);
        };
        lease["metadata"]["resourceVersion"] = previous["metadata"]["resourceVersion"].clone();
        self.on_object(Method::PUT, format!("{LEASES}/{name}")).with_body(lease)
    }
}

fn pod_path(pod: &Pod) -> String {
    format!(
        "api/v1/namespaces/{}/pods/{}",
        escape(&pod.metadata.namespace),
        escape(&pod.metadata.name)
    )
}

fn only(pod: &Pod) -> Json {
    json!({"preconditions": {"uid": pod.metadata.uid}})
}
