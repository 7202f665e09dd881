//! Reading a page of instance group managers. A fleet has very many, one for each pool and zone,
//! and only two of their fields are used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(borrow)]
    items: BTreeMap<String, &'a RawValue>,
    #[serde(flatten)]
    rest: Map<String, Json>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Zone {
    #[serde(skip_serializing_if = "Option::is_none")]
    instance_group_managers: Option<Vec<ZonalGroup>>,
    #[serde(flatten)]
    rest: Map<String, Json>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct ZonalGroup {
    name: String,
    self_link: String,
    target_size: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    instance_template: Option<String>,
}

/// The page, with only those fields of each zonal group. A worker pool's group is regional, and
/// stays whole. None if the page is anything else, such as an error.
pub(crate) fn skim(body: &[u8]) -> Option<Json> {
    let Page { items, mut rest } = serde_json::from_slice(body).ok()?;
    let read = |(scope, raw): (String, &RawValue)| {
        let json = match scope.starts_with("zones/") {
            true => serde_json::from_str::<Zone>(raw.get()).and_then(serde_json::to_value),
            false => serde_json::from_str(raw.get()),
        };
        Some((scope, json.ok()?))
    };
    rest.insert("items".to_owned(), items.into_iter().map(read).collect::<Option<_>>()?);
    Some(rest.into())
}

#[test]
fn only_the_unused_fields_of_zonal_groups_are_dropped() {
    let page = |zonal: &Json| {
        serde_json::json!({"nextPageToken": "t", "unreachables": ["zones/c"], "items": {
            "zones/a": {"instanceGroupManagers": [zonal]},
            "zones/b": {"warning": {"code": "UNREACHABLE"}},
            "zones/d": {"instanceGroupManagers": []},
            "regions/r": {"instanceGroupManagers": [{"name": "w", "description": "kept"}]},
        }})
    };
    let skimmed = |group: &Json| skim(page(group).to_string().as_bytes());
    let used = serde_json::json!({"name": "g", "selfLink": "l", "targetSize": 0});
    let mut whole = used.clone();
    whole["status"] = serde_json::json!({"isStable": true});
    assert_eq!(skimmed(&whole), Some(page(&used)));
    whole["targetSize"] = Json::Null;
    assert_eq!(skimmed(&whole), None);
}
