//! A request apart from any host, and the trait that sends one.

use std::fmt::Write;

use futures_util::future::LocalBoxFuture;
use gkeel_keys::Keys;
use gkeel_live::Plane;
use gkeel_spec::PlaneId;
pub use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use crate::Result;
use crate::reply::ReplyShape;

/// Cloud Storage, of which only Terraform's state is read.
pub(crate) const STORAGE: &str = "storage";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Service {
    /// By its short name, such as `container`.
    Google(&'static str),
    Kubernetes(Plane),
}

/// Its body may hold secrets, so it has no `Debug`.
#[derive(Clone)]
pub struct Request {
    pub service: Service,
    pub method: Method,
    /// Escaped, from after the API's version on, with its query.
    pub path: String,
    /// Null for none.
    pub body: Json,
    pub(crate) expects: ReplyShape,
}

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
}

pub trait Transport {
    /// One attempt. Any HTTP status is a reply.
    fn send<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Reply>>;

    /// Takes note of a control plane's keys. Only a transport that dials control planes needs them.
    fn trust(&self, _: &PlaneId, _: &Keys) -> Result<()> {
        Ok(())
    }
}

/// Text as one segment of a path, or one value of a query.
pub(crate) fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@').remove(b':');
    match text {
        // URL parsers resolve these even when they are escaped. Escaped twice, they cannot change the path.
        "." | ".." => text.replace('.', "%252E"),
        _ => utf8_percent_encode(text, RESERVED).to_string(),
    }
}

pub(crate) fn version_of(api: &str) -> &'static str {
    if api == "container" { "v1beta1" } else { "v1" }
}

impl Request {
    pub fn new(service: Service, method: Method, path: impl Into<String>) -> Self {
        Self {
            service,
            method,
            path: path.into(),
            body: Json::Null,
            expects: ReplyShape::ANY_OBJECT,
        }
    }

    pub(crate) fn get(api: &'static str, path: impl Into<String>) -> Self {
        Self::new(Service::Google(api), Method::GET, path)
    }

    pub(crate) fn expecting(self, expects: ReplyShape) -> Self {
        Self { expects, ..self }
    }

    /// What someone who waits for its reply is waiting for.
    pub(crate) fn awaited(&self) -> String {
        let path = self.path.split('?').next().unwrap_or_default();
        match &self.service {
            Service::Google(api) => format!("the {api} API to answer {} {path}", self.method),
            Service::Kubernetes(plane) => format!("{plane} to answer {} {path}", self.method),
        }
    }

    #[must_use]
    pub fn with_body(self, body: Json) -> Self {
        Self { body, ..self }
    }

    #[must_use]
    pub fn query(mut self, key: &str, value: &str) -> Self {
        let separator = if self.path.contains('?') { '&' } else { '?' };
        let _ = write!(self.path, "{separator}{key}={}", escape(value));
        self
    }

    /// `<api>/<version>/…`, as it is sent to an endpoint that serves every API.
    pub fn endpoint_path(&self) -> String {
        format!("{}/{}", self.service.endpoint_path(), self.path)
    }

    /// Its address at Google, whatever the target. Each control plane has an address of its own,
    /// so these get a made-up host, and a path that names the cluster.
    pub(crate) fn canonical_url(&self) -> String {
        let path = self.endpoint_path();
        let (api, rest) = path.split_once('/').unwrap_or_default();
        match self.service {
            Service::Google("compute" | "dns" | STORAGE) => {
                format!("https://{api}.googleapis.com/{path}")
            }
            Service::Google(_) => format!("https://{api}.googleapis.com/{rest}"),
            Service::Kubernetes(_) => format!("https://{api}.invalid/{rest}"),
        }
    }

    /// Whether the server ignores a repeat of this very request.
    pub fn is_repeatable(&self) -> bool {
        self.path.contains("requestId=")
    }
}

impl Service {
    pub fn endpoint_path(&self) -> String {
        match self {
            Self::Google(api) => format!("{api}/{}", version_of(api)),
            Self::Kubernetes(Plane::Gke(cluster)) => {
                format!("kubernetes/v1/{}", cluster.id().path(escape))
            }
            Self::Kubernetes(Plane::Own(PlaneId { project, name })) => {
                format!("kubernetes/v1/projects/{}/controlPlanes/{}", escape(project), escape(name))
            }
            Self::Kubernetes(Plane::Workers { project }) => {
                format!("kubernetes/v1/projects/{}/workers", escape(project))
            }
        }
    }
}

#[test]
fn names_cannot_change_the_shape_of_a_url() {
    assert_eq!(escape("a/../b?c=d#e"), "a%2F..%2Fb%3Fc%3Dd%23e");
    assert_eq!(escape("nodes@example.com:p.iam"), "nodes@example.com:p.iam");
    assert_eq!(escape(".."), "%252E%252E");
}

#[test]
fn the_older_apis_repeat_their_names_in_the_path() {
    let url = |api| Request::get(api, "projects/p").canonical_url();
    assert_eq!(url("compute"), "https://compute.googleapis.com/compute/v1/projects/p");
    assert_eq!(url("dns"), "https://dns.googleapis.com/dns/v1/projects/p");
    assert_eq!(url(STORAGE), "https://storage.googleapis.com/storage/v1/projects/p");
    assert_eq!(url("iam"), "https://iam.googleapis.com/v1/projects/p");
}
