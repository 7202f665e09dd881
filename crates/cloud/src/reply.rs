//! The shapes of the APIs' replies.

use gkeel_kinds::Operations;
use serde_json::Value as Json;

/// What the API's reply to a successful request always holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReplyShape {
    /// An object with a value at each of these JSON pointers.
    With(&'static [&'static str]),
    /// A page of a Google listing with its entries under this key. An empty one is `{}`.
    Page(&'static str),
    /// A page of one of Compute Engine's collections. It names its `kind` even when it is empty.
    /// An aggregated one is also known by its scopes, such as `zones/us-east1-b`.
    ComputePage,
    KubernetesPage,
}

/// What a page may hold in place of entries.
const PAGE_KEYS: [&str; 5] = ["kind", "nextPageToken", "missingZones", "unreachable", "totalSize"];

impl ReplyShape {
    pub const ANY_OBJECT: Self = Self::With(&[]);
    pub const NAMED: Self = Self::With(&["/name"]);
    pub const KUBERNETES_OBJECT: Self = Self::With(&["/metadata/name"]);

    pub fn of_operation(operations: Operations) -> Self {
        match operations {
            Operations::Gke | Operations::Compute => Self::With(&["/name", "/status"]),
            Operations::Standard => Self::NAMED,
        }
    }

    pub fn fits(self, reply: &Json) -> bool {
        let Some(fields) = reply.as_object() else { return false };
        let is_list = |json: &Json| json.as_array().is_some_and(|all| all.iter().all(is_entry));
        let is_kind_of_list = reply["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match self {
            Self::With(pointers) => {
                pointers.iter().all(|at| reply.pointer(at).is_some_and(|value| !value.is_null()))
            }
            Self::Page(key) => fields.get(key).map_or_else(
                || fields.is_empty() || PAGE_KEYS.iter().any(|key| fields.contains_key(*key)),
                is_list,
            ),
            Self::ComputePage => {
                let items = fields.get("items");
                (is_kind_of_list || items.is_some_and(is_by_scope))
                    && items.is_none_or(|items| items.is_object() || is_list(items))
            }
            Self::KubernetesPage => {
                let items = fields.get("items");
                (is_kind_of_list || reply["metadata"].is_object())
                    && items.is_some_and(|items| items.is_null() || is_list(items))
            }
        }
    }
}

fn is_by_scope(items: &Json) -> bool {
    let is_scope = |(name, scope): (&String, &Json)| {
        matches!(name.split_once('/'), Some(("zones" | "regions", _))) && is_entry(scope)
    };
    items.as_object().is_some_and(|scopes| scopes.iter().any(is_scope))
}

fn is_entry(entry: &Json) -> bool {
    entry.as_object().is_some_and(|fields| !fields.is_empty())
}

#[test]
fn an_empty_list_must_be_written_as_its_api_writes_one() {
    let cases = [
        (ReplyShape::Page("clusters"), "{}", true),
        (ReplyShape::Page("clusters"), r#"{"missingZones": ["z"]}"#, true),
        (ReplyShape::Page("clusters"), r#"{"status": "ok"}"#, false),
        (ReplyShape::Page("clusters"), r#"{"clusters": "none"}"#, false),
        (ReplyShape::ComputePage, r#"{"kind": "compute#firewallList"}"#, true),
        (ReplyShape::ComputePage, "{}", false),
        (ReplyShape::ComputePage, r#"{"items": {"zones/z": {"addresses": []}}}"#, true),
        (ReplyShape::ComputePage, r#"{"items": {}}"#, false),
        (ReplyShape::ComputePage, r#"{"items": {"gateway": {"up": true}}}"#, false),
        (ReplyShape::KubernetesPage, r#"{"kind": "PodList", "items": []}"#, true),
        (ReplyShape::KubernetesPage, r#"{"kind": "PodList"}"#, false),
        (ReplyShape::KubernetesPage, r#"{"items": []}"#, false),
    ];
    for (shape, body, fits) in cases {
        assert_eq!(shape.fits(&serde_json::from_str(body).unwrap()), fits, "{shape:?} {body}");
    }
}
