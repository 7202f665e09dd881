//! Lists of one scope and of all, with pages and simple filters.

use serde_json::{Value, json};

use super::collection::Collection;
use super::{ComputeId, collection_prefix};
use crate::call::ApiCall;
use crate::cloud::SimulatedCloud;
use crate::error::{ApiError, ApiResult, Result, require};
use crate::json::{JsonPaths, listing};
use crate::paging::{Page, Paging};

pub const PAGING: Paging = Paging { size: "maxResults", token: "pageToken", usual: 500 };

/// One comparison of a field with a text, in which `*` stands for anything.
struct Filter {
    field: String,
    pattern: String,
    wanted: bool,
}

impl Filter {
    fn parse(text: &str) -> Result<Self> {
        let text = text.trim().trim_matches(['(', ')']);
        let signs = [(" eq ", true), (" ne ", false), ("!=", false), ("=", true), (":", true)];
        let filter = signs.into_iter().find_map(|(sign, wanted)| {
            let (field, pattern) = text.split_once(sign)?;
            let pattern = pattern.trim().trim_matches(['"', '\'']).replace(".*", "*");
            let simple = !pattern.contains(['(', ')', '[', '|', '"', '\\', '^', '$', '+', '?']);
            simple.then(|| Self { field: field.trim().to_owned(), pattern, wanted })
        });
        filter.ok_or_else(|| {
            ApiError::invalid(format!("The sandbox cannot read the filter '{text}'."))
        })
    }

    fn admits(&self, document: &str) -> bool {
        let document: Value = serde_json::from_str(document).unwrap_or_default();
        let mut parts = self.pattern.split('*');
        let mut rest = document.text(&self.field).strip_prefix(parts.next().unwrap_or_default());
        let last = parts.next_back();
        for part in parts {
            rest = rest.and_then(|rest| Some(rest.split_once(part)?.1));
        }
        self.wanted
            == rest.is_some_and(|rest| last.map_or(rest.is_empty(), |end| rest.ends_with(end)))
    }
}

fn page<'a>(cloud: &'a SimulatedCloud, call: &ApiCall, prefix: &str) -> Result<Page<'a, &'a str>> {
    let size = call.query(PAGING.size).and_then(|size| size.parse::<usize>().ok());
    require!(size.is_none_or(|size| size <= PAGING.usual), "maxResults must be at most 500.");
    let filter = call.query("filter").map(Filter::parse).transpose()?;
    let entries = cloud.store.scan(prefix);
    PAGING.page(
        cloud,
        call,
        entries.filter(|(_, text)| filter.as_ref().is_none_or(|f| f.admits(text))),
    )
}

pub fn scoped(
    cloud: &SimulatedCloud,
    call: &ApiCall,
    id: &ComputeId,
    collection: &Collection,
) -> ApiResult {
    let page = page(cloud, call, &id.key())?;
    let mut envelope = json!({"kind": format!("compute#{}List", collection.singular)});
    envelope.set("nextPageToken", page.next);
    Ok(listing(&envelope, "items", page.entries.into_iter().map(|(_, text)| text)))
}

pub fn aggregated(
    cloud: &SimulatedCloud,
    call: &ApiCall,
    project: &str,
    collection: &Collection,
) -> ApiResult {
    let prefix = collection_prefix(project, collection.plural);
    let page = page(cloud, call, &prefix)?;
    let scope_of = |key: &str| Some(key.strip_prefix(&prefix)?.rsplit_once('/')?.0.to_owned());
    let mut scopes = Vec::new();
    for entries in page.entries.chunk_by(|(one, _), (other, _)| scope_of(one) == scope_of(other)) {
        let scope = entries.first().and_then(|(key, _)| scope_of(key)).unwrap_or_default();
        let is_silent = |place: &String| scope.rsplit('/').next() == Some(place);
        let items = match cloud.faults.unreachable_scopes.iter().any(is_silent) {
            true => {
                json!({"warning": {"code": "UNREACHABLE", "message": "No answer."}}).to_string()
            }
            false => listing(&json!({}), collection.plural, entries.iter().map(|(_, text)| *text)),
        };
        scopes.push(format!("{}:{items}", json!(scope)));
    }
    let token = page.next.map(|token| format!(r#","nextPageToken":"{token}""#)).unwrap_or_default();
    let (kind, scopes) = (collection.singular, scopes.join(","));
    Ok(format!(r#"{{"kind":"compute#{kind}AggregatedList"{token},"items":{{{scopes}}}}}"#))
}
