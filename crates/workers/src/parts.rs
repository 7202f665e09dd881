//! The group, and the health checks and load balancing around it. Their names are Typhoon's.

use gkeel_spec::{FieldPath, Kind, Node, Options, Resource, Sizing};
use serde_json::{Value as Json, json};

use crate::pool::derived;
use crate::{Pool, Release};

/// Where the cluster's ingress controller and its service proxy answer health checks.
pub const INGRESS_HEALTH_PORT: u16 = 10254;
pub const PROXY_HEALTH_PORT: u16 = 10256;
pub const PORTS: [(&str, u16); 2] = [("http", 80), ("https", 443)];
/// A group's surge must be at least its number of zones, which is three unless they are named.
const SURGE: usize = 3;

/// Every part of a pool, each after those that it refers to.
pub fn around(template: Resource, pool: &Pool, layout: Release) -> Vec<Resource> {
    let mut group = group(pool, &template, layout);
    let mut parts = vec![template];
    if layout.is_self_healing() {
        let check = proxy_check(pool);
        let mut policy =
            Node::from_json(&json!({"initialDelaySec": 300}), &pool.declared.supplied());
        policy.set("healthCheck", link_to(&check));
        group.body.set("autoHealingPolicies", only(policy));
        parts.push(check);
    }
    if layout.has_target_pool() {
        let check = ingress_check(pool, layout);
        let mut targets =
            named(pool, Kind::TargetPool, "worker-pool", &json!({"sessionAffinity": "NONE"}));
        targets.body.set("healthChecks", only(link_to(&check)));
        group.body.set("targetPools", only(link_to(&targets)));
        let ingress = layout.has_ingress().then(|| ingress(pool, &targets));
        parts.extend([check, targets]);
        parts.extend(ingress.into_iter().flatten());
    }
    parts.push(group);
    parts
}

fn group(pool: &Pool, template: &Resource, layout: Release) -> Resource {
    let zones = Vec::from_iter(pool.declared.body.texts("zones"));
    let (suffix, mut body) = match layout.is_self_healing() {
        false => ("worker-group", json!({})),
        true => (
            "worker",
            json!({"updatePolicy": {
                "type": "PROACTIVE",
                "minimalAction": "REPLACE",
                "maxSurge": {"fixed": SURGE.max(zones.len())},
                "maxUnavailable": {"fixed": 0},
            }}),
        ),
    };
    if !layout.has_ingress() {
        body["namedPorts"] = PORTS.map(|(name, port)| json!({"name": name, "port": port})).into();
    }
    if !zones.is_empty() {
        let zones: Json =
            zones.iter().map(|zone| json!({"zone": format!("zones/{zone}")})).collect();
        body["distributionPolicy"] = json!({"zones": zones});
    }
    let mut group = named(pool, Kind::InstanceGroupManager, suffix, &body);
    group
        .body
        .set("baseInstanceName", derived(&pool.declared.name, |name| format!("{name}-worker")));
    group.body.set("targetSize", pool.get("size").cloned().unwrap_or_default());
    if layout.has_versions() {
        let mut version = Node::from_json(&json!({"name": "default"}), &pool.declared.supplied());
        version.set("instanceTemplate", link_to(template));
        group.body.set("versions", only(version));
    } else {
        group.body.set("instanceTemplate", link_to(template));
    }
    if pool.declared.options.ignore.contains(&FieldPath::from("size")) {
        group.options.sizing = Sizing::CreationOnly;
        group.options.ignore.push("targetSize".into());
    }
    group
}

fn proxy_check(pool: &Pool) -> Resource {
    let body = json!({
        "type": "HTTP",
        "httpHealthCheck": {"port": PROXY_HEALTH_PORT, "requestPath": "/healthz", "proxyHeader": "NONE"},
        "checkIntervalSec": 30,
        "timeoutSec": 20,
        "healthyThreshold": 1,
        "unhealthyThreshold": 6,
    });
    named(pool, Kind::HealthCheck, "worker-health", &body)
}

fn ingress_check(pool: &Pool, layout: Release) -> Resource {
    let (suffix, failures) =
        if layout.has_ingress() { ("ingress-health", 4) } else { ("target-pool-health", 2) };
    let body = json!({
        "port": INGRESS_HEALTH_PORT,
        "requestPath": "/healthz",
        "checkIntervalSec": 5,
        "timeoutSec": 5,
        "healthyThreshold": 2,
        "unhealthyThreshold": failures,
    });
    named(pool, Kind::HttpHealthCheck, suffix, &body)
}

fn ingress(pool: &Pool, targets: &Resource) -> [Resource; 3] {
    let address = named(pool, Kind::Address, "ingress-ip", &json!({}));
    let [http, https] = PORTS.map(|(name, port)| {
        let body = json!({"portRange": port.to_string()});
        let mut rule = named(pool, Kind::ForwardingRule, &format!("worker-{name}-rule"), &body);
        rule.body.set("IPAddress", link_to(&address));
        rule.body.set("target", link_to(targets));
        rule
    });
    [address, http, https]
}

fn named(pool: &Pool, kind: Kind, suffix: &str, body: &Json) -> Resource {
    part(pool, kind, derived(&pool.declared.name, |name| format!("{name}-{suffix}")), body)
}

pub fn part(pool: &Pool, kind: Kind, name: Node, body: &Json) -> Resource {
    let declared = &pool.declared;
    let mut body = Node::from_json(body, &pool.declared.supplied());
    body.set("name", name.clone());
    let global = matches!(kind, Kind::HealthCheck | Kind::HttpHealthCheck);
    let location = if global { Node::default() } else { declared.location.clone() };
    Resource {
        worker_pool: declared.name.as_str().map(Into::into),
        options: Options {
            protection: declared.options.protection.clone(),
            prevent_destroy: declared.options.prevent_destroy.clone(),
            plane: declared.options.plane.clone(),
            ..Options::default()
        },
        dialect: declared.dialect.clone(),
        origin: declared.origin.clone(),
        ..Resource::new(kind, declared.project.clone(), location, name, body)
    }
}

fn only(item: Node) -> Node {
    let origin = item.origin.clone();
    Node::new(vec![item], origin)
}

fn link_to(part: &Resource) -> Node {
    link([&part.project, &part.location, &part.name], part.kind.collection())
}

/// The path of a resource, from its project, its region (null if it is global) and its name.
/// While the project is unknown the path is relative, which the API takes too.
pub fn link([project, region, name]: [&Node; 3], collection: &str) -> Node {
    if region.is_unknown() {
        return region.clone();
    }
    let project =
        project.as_str().map_or_else(String::new, |project| format!("projects/{project}/"));
    let scope =
        region.as_str().map_or_else(|| "global".to_owned(), |region| format!("regions/{region}"));
    derived(name, |name| format!("{project}{scope}/{collection}/{name}"))
}
