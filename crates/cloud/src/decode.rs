//! Telling an API's own reply from what a proxy, a gateway or a broken connection put in its place.
//! Only the API can say that something is absent, empty or done.

use std::any::Any;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::task::spawn_blocking;

use crate::request::STORAGE;
use crate::{Error, Refusal, Reply, Request, Result, Service, groups};

/// A reply of more bytes is parsed on another thread, so that it holds up no other listing's next page.
const LARGE_REPLY: usize = 200_000;

/// No error quotes the reply, which could hold a secret.
pub(crate) async fn decode<T: DeserializeOwned + 'static>(
    request: &Request,
    reply: Reply,
) -> Result<T> {
    let lists_groups = request.path.contains("/aggregated/instanceGroupManagers");
    let (reply, json) = match reply.body.len() > LARGE_REPLY {
        true => (spawn_blocking(move || parse(reply, lists_groups)).await)
            .map_err(|_| Error::Foreign("a body that was not read to its end".into()))?,
        false => parse(reply, lists_groups),
    };
    let foreign = |what: &str| Error::Foreign(format!("status {} with {what}", reply.status));
    let is_success = (200..300).contains(&reply.status);
    let body = json.as_ref().unwrap_or(&Json::Null);
    let (error, is_absence) = (&body["error"], reply.status == 404);
    let is_googles = error["message"].is_string() && (!is_absence || error["code"] == 404);
    let (speaker, is_own_error) = match request.service {
        // It refuses a download in plain text. A state that seems absent is only taken to be unknown.
        Service::Google(STORAGE) => ("Google", true),
        Service::Google(_) => ("Google", is_googles),
        // Google's front end refuses for a control plane, but does not know what exists there.
        Service::Kubernetes(_) => {
            ("Kubernetes", body["kind"] == "Status" || (is_googles && !is_absence))
        }
    };
    // These statuses mean the same whoever gives them.
    if !is_success && (is_own_error || matches!(reply.status, 401 | 408 | 429 | 500..)) {
        return Err(Refusal::parse(speaker, reply.status, &reply.body).into());
    }
    match json {
        Err(_) if reply.body.is_empty() => Err(foreign("no body")),
        Err(_) => Err(foreign("a body that is not JSON")),
        Ok(json) if is_success && request.expects.fits(&json) => {
            typed(json).ok_or_else(|| foreign("a field of the wrong type"))
        }
        Ok(_) => Err(foreign("JSON of another shape")),
    }
}

fn parse(reply: Reply, lists_groups: bool) -> (Reply, serde_json::Result<Json>) {
    let skimmed = lists_groups.then(|| groups::skim(&reply.body)).flatten();
    let json = skimmed.map_or_else(|| serde_json::from_slice(&reply.body), Ok);
    (reply, json)
}

/// Where plain JSON is wanted it is handed over, since serde would build all of it again.
fn typed<T: DeserializeOwned + 'static>(json: Json) -> Option<T> {
    let mut json = Some(json);
    match (&mut json as &mut dyn Any).downcast_mut::<Option<T>>() {
        Some(plain) => plain.take(),
        None => serde_json::from_value(json?).ok(),
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use gkeel_live::Plane;
    use gkeel_spec::{Id, Kind};

    use super::*;
    use crate::{Class, Method};

    fn class(request: &Request, status: u16, body: &str) -> Option<Class> {
        let decoded = decode::<Json>(request, Reply { status, body: body.into() });
        decoded.now_or_never().unwrap().err().map(|e| e.class())
    }

    #[test]
    fn only_the_api_can_say_absent_or_done() {
        let id = Id::new(Kind::Cluster, "p", "r-1", "c");
        for request in
            [Request::read(&id), Request::delete(&id), Request::read_policy("projects/p").unwrap()]
        {
            for body in ["", "<html>", "{}", "[]", "null", r#"{"message": "no route"}"#] {
                for status in [200, 204, 302, 403, 404, 409] {
                    assert_eq!(
                        class(&request, status, body),
                        Some(Class::Unsure),
                        "{status} {body}"
                    );
                }
            }
        }
        let absent = r#"{"error": {"code": 404, "message": "Not found."}}"#;
        assert_eq!(class(&Request::read(&id), 404, absent), Some(Class::NotFound));
        assert_eq!(class(&Request::delete(&Id::new(Kind::Topic, "p", "", "t")), 200, "{}"), None);
    }

    #[test]
    fn only_a_status_says_that_a_kubernetes_object_is_absent() {
        let plane = Plane::Workers { project: "p".into() };
        let request = Request::new(Service::Kubernetes(plane), Method::GET, "api/v1/nodes/n");
        assert_eq!(class(&request, 404, r#"{"kind": "Status"}"#), Some(Class::NotFound));
        assert_eq!(class(&request, 404, "404 page not found"), Some(Class::Unsure));
    }
}
