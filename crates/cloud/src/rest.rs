//! The URL and envelope of each call on each kind of resource.

use gkeel_kinds::{Create, Operations, Patch, PolicyHolder, PolicyRead};
use gkeel_live::Plane;
use gkeel_spec::{Id, Kind};
use serde_json::{Value as Json, json};

use crate::reply::ReplyShape;
use crate::request::escape;
use crate::{Error, Method, Request, Result, Service};

fn is_kubernetes(id: &Id) -> bool {
    id.kind.api() == "kubernetes"
}

fn path_of(id: &Id) -> String {
    format!("{}{}", if is_kubernetes(id) { "api/v1/" } else { "" }, id.path(escape))
}

pub(crate) fn collection_of(id: &Id) -> String {
    // A DNS record's path goes on after its name.
    let paths = id.kind.declaration().paths;
    let tail = paths.first().and_then(|path| path.rsplit_once('}')).unwrap_or_default().1;
    let path = path_of(id);
    path.strip_suffix(tail).and_then(|it| it.rsplit_once('/')).unwrap_or_default().0.to_owned()
}

/// A version 4 UUID, by which Compute Engine recognises a repeated request.
fn request_id() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

impl Request {
    fn on(id: &Id, method: Method, path: String) -> Self {
        let service = match &id.cluster {
            Some(cluster) if is_kubernetes(id) => Service::Kubernetes(Plane::Gke(cluster.clone())),
            _ => Service::Google(id.kind.api()),
        };
        Self::new(service, method, path)
    }

    fn write(id: &Id, method: Method, path: String, body: Json) -> Self {
        // With no operation, the reply may be `{}`, and only reading back shows what was done.
        let operations = id.kind.declaration().api.operations;
        let request = Self::on(id, method, path)
            .with_body(body)
            .expecting(operations.map_or(ReplyShape::ANY_OBJECT, ReplyShape::of_operation));
        if operations == Some(Operations::Compute) {
            request.query("requestId", &request_id())
        } else {
            request
        }
    }

    pub fn read(id: &Id) -> Self {
        let shape =
            id.kind.calls().map_or(ReplyShape::NAMED, |calls| ReplyShape::With(calls.always_has));
        Self::on(id, Method::GET, path_of(id)).expecting(shape)
    }

    /// A read of something below a resource, such as a group's `listErrors`.
    pub fn read_below(id: &Id, method: Method, name: &str) -> Self {
        Self::on(id, method, format!("{}/{name}", path_of(id)))
    }

    pub fn create(id: &Id, body: &Json) -> Self {
        let post = |body| Self::write(id, Method::POST, collection_of(id), body);
        match id.kind.calls().map_or(Create::Post, |calls| calls.create) {
            Create::Post => post(body.clone()),
            Create::PostUnder(key) => post(json!({key: body})),
            Create::PostWithQuery(parameter) => post(body.clone()).query(parameter, &id.name),
            Create::PostBeside { name, body: key } => {
                post(json!({name: id.short_name(), key: body}))
            }
            Create::Put => Self::write(id, Method::PUT, path_of(id), body.clone()),
            Create::Verb(verb) => Self::verb(id, verb, json!({})),
            Create::Kubernetes => {
                let labels = &body["metadata"]["labels"];
                let metadata = json!({"name": id.name, "namespace": id.location, "labels": labels});
                post(
                    json!({"apiVersion": "v1", "kind": id.kind.as_str(), "metadata": metadata, "data": body["data"]}),
                )
            }
        }
    }

    pub fn delete(id: &Id) -> Self {
        Self::write(id, Method::DELETE, path_of(id), Json::Null)
    }

    /// The update of a cluster or a pool.
    pub fn put(id: &Id, update: Json) -> Self {
        let body = if id.kind == Kind::Cluster { json!({"update": update}) } else { update };
        Self::write(id, Method::PUT, path_of(id), body)
    }

    pub fn patch(id: &Id, mut body: Json, mask: &[&str]) -> Self {
        let patch = |body| Self::write(id, Method::PATCH, path_of(id), body);
        let mask = mask.join(",");
        match id.kind.calls().map_or(Patch::None, |calls| calls.patch) {
            Patch::Merge | Patch::None => patch(body),
            Patch::MaskInQuery => patch(body).query("updateMask", &mask),
            Patch::MaskBeside { body: key, with_path } => {
                if with_path {
                    body["name"] = id.to_string().into();
                }
                patch(json!({key: body, "updateMask": mask}))
            }
        }
    }

    /// A `POST` to `resource:verb`.
    pub fn verb(id: &Id, verb: &str, body: Json) -> Self {
        Self::write(id, Method::POST, format!("{}:{verb}", path_of(id)), body)
    }

    /// A `POST` to a Compute Engine resource's `/action`.
    pub fn action(id: &Id, action: &str, body: Json) -> Self {
        let path = match action {
            // Named ports belong to the instance group behind the manager.
            "setNamedPorts" => path_of(id).replace("/instanceGroupManagers/", "/instanceGroups/"),
            _ => path_of(id),
        };
        Self::write(id, Method::POST, format!("{path}/{action}"), body)
    }

    /// Version 3 is asked for and written back, or conditional bindings would be lost.
    pub fn read_policy(path: &str) -> Result<Self> {
        let (request, read) = Self::on_policy(path, "getIamPolicy")?;
        let get = Self { method: Method::GET, ..request.clone() };
        Ok(match read {
            PolicyRead::PostWithBody => {
                request.with_body(json!({"options": {"requestedPolicyVersion": 3}}))
            }
            PolicyRead::Post => {
                request.with_body(json!({})).query("options.requestedPolicyVersion", "3")
            }
            PolicyRead::Get => get.query("options.requestedPolicyVersion", "3"),
            PolicyRead::Compute => get.query("optionsRequestedPolicyVersion", "3"),
        })
    }

    pub fn write_policy(path: &str, bindings: &Json, old: &Json) -> Result<Self> {
        let mut policy = json!({"version": 3, "bindings": bindings, "etag": old["etag"]});
        let (request, read) = Self::on_policy(path, "setIamPolicy")?;
        // Compute Engine has no mask that would spare these.
        if let (PolicyRead::Compute, Some(audits)) = (read, old.get("auditConfigs")) {
            policy["auditConfigs"] = audits.clone();
        }
        Ok(request.with_body(json!({"policy": policy})))
    }

    fn on_policy(path: &str, verb: &str) -> Result<(Self, PolicyRead)> {
        let unknown = || Error::Settings(format!("gkeel knows no IAM policy of {path}"));
        let holder = PolicyHolder::of(path).ok_or_else(unknown)?;
        let escaped: Vec<_> = path.split('/').map(escape).collect();
        let separator = if holder.read == PolicyRead::Compute { '/' } else { ':' };
        let path = format!("{}{separator}{verb}", escaped.join("/"));
        let request = Self::new(Service::Google(holder.api), Method::POST, path);
        Ok((request.expecting(ReplyShape::With(&["/etag"])), holder.read))
    }
}
