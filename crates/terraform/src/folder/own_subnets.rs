//! A data source, or the GKE module, may look up a subnet that gkeel is about to make or widen.
//! Terraform would read it after that change, so the declaration is the answer, and not what is live.

use std::net::Ipv4Addr;

use gkeel_spec::{Answers, Id, Kind, Query, Resource, Spec};
use serde_json::{Value as Json, json};

const SECONDARY: &str = "secondaryIpRanges";

/// The answers for the managed subnets that a reading looked up. `given` are those that it had.
pub fn answers(spec: &Spec, given: &Answers) -> Answers {
    let answer = |subnet: &Resource| {
        let id = subnet.id()?;
        let Id { project, location: region, name, .. } = id.clone();
        let query = Query::Subnetwork { project, region, name };
        if !spec.queries.contains(&query) && given.get(&query).is_none() {
            return None;
        }
        Some((query, as_google_would(&id, subnet)?))
    };
    spec.of_kind(Kind::Subnetwork).filter_map(answer).collect()
}

/// None if only Google knows its ranges.
fn as_google_would(id: &Id, subnet: &Resource) -> Option<Json> {
    let is_left_open = |field: &str| {
        subnet.options.ignore.iter().any(|it| it.is_under(field))
            || subnet.body.at(field).is_some_and(|node| !node.unknowns().is_empty())
    };
    if is_left_open("ipCidrRange") || is_left_open(SECONDARY) {
        return None;
    }
    let body = subnet.body.to_json();
    let start = |range: &Json| -> Option<Ipv4Addr> {
        range["ipCidrRange"].as_str()?.split_once('/')?.0.parse().ok()
    };
    let secondary = body[SECONDARY].as_array().cloned().unwrap_or_default();
    let gateway = Ipv4Addr::from_bits(start(&body)?.to_bits().checked_add(1)?);
    let network = body["network"].as_str().and_then(|it| id.resolve(Kind::Network, it));
    secondary.iter().all(|range| start(range).is_some()).then(|| {
        json!({
            "ipCidrRange": body["ipCidrRange"],
            "gatewayAddress": gateway.to_string(),
            "network": network.map(|it| format!("https://www.googleapis.com/compute/v1/{it}")),
            SECONDARY: secondary,
        })
    })
}
