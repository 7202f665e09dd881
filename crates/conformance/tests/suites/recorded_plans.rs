//! The planner against Google's real replies: what was created plans to nothing, and what was
//! updated is planned by a request that the API's schema accepts.

use std::collections::BTreeSet;

use gkeel_diag::Sources;
use gkeel_formats::{Input, Settings};
use gkeel_live::{Observed, Query};
use gkeel_plan::table::{self, UpdateMethod};
use gkeel_plan::{Action, Goal, Plan, Work};
use gkeel_schema::{Message, Type};
use gkeel_spec::{ClusterId, Id, Kind, Spec};
use serde_json::{Value as Json, json};

use crate::support::{cases, read_json};

pub struct Exchange {
    pub method: String,
    /// From `projects/` on, without the query.
    pub path: String,
    request: Json,
    pub response: Json,
}

/// The successful exchanges of each recording, by its name.
pub fn recordings() -> Vec<(String, Vec<Exchange>)> {
    let files = cases("recordings")
        .into_iter()
        .filter(|path| path.extension().is_some_and(|e| e == "json"));
    let exchange = |entry: &Json| Exchange {
        method: entry["method"].as_str().unwrap().to_owned(),
        path: gkeel_gke::link::path(entry["url"].as_str().unwrap())
            .split('?')
            .next()
            .unwrap()
            .to_owned(),
        request: entry["request"].clone(),
        response: entry["response"].clone(),
    };
    files
        .map(|path| {
            let all = read_json(&path)["exchanges"].take();
            let good = all.as_array().unwrap().iter().filter(|entry| entry["status"] == 200);
            (path.file_stem().unwrap().to_string_lossy().into_owned(), good.map(exchange).collect())
        })
        .collect()
}

fn id_of(path: &str) -> Option<Id> {
    let path = path.split(':').next()?;
    match path.split_once("/nodePools/") {
        Some((cluster, pool)) => Some(ClusterId::parse(cluster)?.pool(pool)),
        None => Some(ClusterId::parse(path)?.id()),
    }
}

fn first_read<'a>(exchanges: impl IntoIterator<Item = &'a Exchange>, id: &Id) -> Option<&'a Json> {
    let found = exchanges.into_iter().find(|e| e.method == "GET" && e.path == id.to_string());
    found.map(|exchange| &exchange.response)
}

#[derive(PartialEq)]
enum Scope {
    WholeFile,
    /// The body is only a part of the file, so nothing is off for being left out.
    OneSetting,
}

/// Plans `body`, read as a user's file, against `live`.
fn plan(id: &Id, body: &Json, live: &Json, scope: Scope) -> Plan {
    let mut metadata = json!({"name": id.name, "project": id.project, "location": id.location});
    let mut observed = Observed::default();
    if let Some(cluster) = &id.cluster {
        metadata["cluster"] = cluster.name.as_str().into();
        observed.insert(cluster.id(), json!({"currentMasterVersion": live["version"]}));
    }
    observed.insert(id.clone(), live.clone());
    let document =
        json!({"apiVersion": "gkeel/v1", "kind": id.kind, "metadata": metadata, "spec": body});
    let mut reading = gkeel_formats::read(
        &Input::Stdin(document.to_string().into()),
        &Settings::default(),
        &Sources::default(),
    );
    assert!(!reading.has_errors(), "{id}: {:?}", reading.diagnostics);
    if scope == Scope::OneSetting {
        reading.spec.resources.iter_mut().for_each(|pool| pool.options.zero_when_absent.clear());
    }
    add_groups(&mut observed);
    plan_against(&reading.spec, observed)
}

/// Gives each pool instance groups of the size that Google was told.
pub fn add_groups(observed: &mut Observed) {
    for pool in observed.resources.clone().values() {
        for group in gkeel_live::groups_of(pool) {
            observed.insert(group, json!({"targetSize": pool["initialNodeCount"]}));
        }
    }
}

/// Plans with adoption allowed, in a cloud that holds nothing else.
pub fn plan_against(spec: &Spec, mut observed: Observed) -> Plan {
    let settings = gkeel_plan::Settings { adopt: true, ..Default::default() };
    loop {
        let plan = gkeel_plan::plan(spec, &observed, Goal::Converge, &settings);
        for need in &plan.needs {
            match need {
                Query::Survey(survey) => observed.surveys.extend([(survey.clone(), Ok(()))]),
                Query::Workloads(plane) => {
                    observed.workloads.extend([(plane.clone(), Ok(Default::default()))])
                }
                other => panic!("the plan needs {other:?}"),
            }
        }
        if plan.needs.is_empty() {
            return plan;
        }
    }
}

pub fn changed_fields(plan: &Plan) -> impl Iterator<Item = String> {
    let changes = plan.changes.iter().filter(|change| change.action != Action::Adopt);
    changes.flat_map(|change| match change.fields.as_slice() {
        [] => vec![format!("{} {}", change.action, change.id)],
        fields => fields.iter().map(|field| field.path.to_string()).collect(),
    })
}

#[test]
fn every_recorded_creation_plans_to_nothing() {
    let (mut created, mut differing) = (0, BTreeSet::new());
    for (name, exchanges) in recordings() {
        for (index, exchange) in exchanges.iter().enumerate().filter(|(_, e)| e.method == "POST") {
            let request = &exchange.request;
            let Some(body) =
                request.get("cluster").filter(|c| c.is_object()).or(request.get("nodePool"))
            else {
                continue;
            };
            let id =
                id_of(&format!("{}/{}", exchange.path, body["name"].as_str().unwrap())).unwrap();
            let live = first_read(&exchanges[index..], &id)
                .unwrap_or_else(|| panic!("{name} never reads {id}"));
            let mut body = body.clone();
            if id.kind == Kind::Cluster && live["nodePools"][0]["name"] != "default-pool" {
                // The client deleted the default pool before it first read the cluster.
                body.as_object_mut()
                    .unwrap()
                    .retain(|key, _| key != "nodeConfig" && key != "initialNodeCount");
            }
            if live["clusterIpv4Cidr"] == "10.112.0.0/14" {
                // The recordings overwrite the pod range with this one.
                body["ipAllocationPolicy"].as_object_mut().unwrap().remove("clusterIpv4CidrBlock");
            }
            let plan = plan(&id, &body, live, Scope::WholeFile);
            assert!(
                plan.obstacles.iter().all(|o| !o.reason.spoils_plan()),
                "{name}: {:?}",
                plan.obstacles
            );
            differing.extend(changed_fields(&plan).map(|path| format!("{name}: {path}")));
            // An exact file would reset these, so Google must set none of them by itself.
            let undeclared = plan.undeclared.iter();
            differing.extend(undeclared.map(|(_, it)| format!("{name}: undeclared {}", it.path)));
            created += 1;
        }
    }
    println!("{created} recorded creations planned");
    assert!(created >= 60, "only {created} creations were found");
    // Google turns the driver on whatever the request says.
    let expected =
        ["containercluster-addon: addonsConfig.gcePersistentDiskCsiDriverConfig.enabled"];
    assert_eq!(Vec::from_iter(differing), expected);
}

/// The file that asks for what a recorded update asked for: the request read back through the table.
fn wish(id: &Id, exchange: &Exchange) -> (Id, Json) {
    let request = exchange.request.get("update").unwrap_or(&exchange.request);
    if let Some(pool) = request["desiredNodePoolId"].as_str() {
        let pool = id.cluster_id().unwrap().pool(pool);
        return (pool, json!({"autoscaling": request["desiredNodePoolAutoscaling"]}));
    }
    let verb = exchange.path.split_once(':').map(|(_, verb)| verb);
    let mut body = gkeel_spec::Node::default();
    for row in table::of(id.kind).rows() {
        let Some(route) = row.route() else { continue };
        let used = if let UpdateMethod::Verb(own) = route.call {
            verb == Some(own)
        } else {
            verb.is_none()
        };
        if let Some(value) =
            request.pointer(&format!("/{}", route.into.replace('.', "/"))).filter(|_| used)
        {
            body.set(&row.path, gkeel_spec::Node::from_json(value, &Default::default()));
        }
    }
    (id.clone(), body.to_json())
}

fn assert_fits(message: &Message, value: &Json) {
    for (name, value) in value.as_object().unwrap() {
        let field = message.field(name).filter(|field| !field.read_only);
        assert_type(&field.unwrap_or_else(|| panic!("{} takes no {name}", message.name)).ty, value);
    }
}

fn assert_type(ty: &Type, value: &Json) {
    match ty {
        Type::Message(message) => assert_fits(message, value),
        Type::List(ty) => value.as_array().unwrap().iter().for_each(|item| assert_type(ty, item)),
        Type::Map(ty) => value.as_object().unwrap().values().for_each(|item| assert_type(ty, item)),
        Type::Enum(values) => assert!(values.contains(&value.as_str().unwrap()), "{value}"),
        Type::Bool => assert!(value.is_boolean(), "{value}"),
        Type::Int32 | Type::Float => assert!(value.is_number(), "{value}"),
        _ => assert!(value.is_string(), "{value}"),
    }
}

/// The settings in an update request, without what only names or guards the resource.
fn settings_of(request: &Json) -> BTreeSet<&str> {
    let keys = request.as_object().unwrap().keys().map(String::as_str);
    keys.filter(|key| !["etag", "labelFingerprint", "name", "nodePoolId"].contains(key)).collect()
}

#[test]
fn every_recorded_update_is_planned_by_its_route_and_then_plans_to_nothing() {
    let (mut updates, mut routed, mut differing) = (0, 0, BTreeSet::new());
    let mut unplanned = Vec::new();
    for (name, exchanges) in recordings() {
        for (index, exchange) in exchanges.iter().enumerate() {
            let is_update = exchange.method == "PUT" || exchange.path.contains(":set");
            let Some(id) = id_of(&exchange.path).filter(|_| is_update) else { continue };
            let (id, body) = wish(&id, exchange);
            assert!(body.is_object(), "{name}: no route sends {}", exchange.request);
            let state = |mut exchanges: Box<dyn Iterator<Item = &Exchange> + '_>| {
                exchanges.find_map(|e| match id_of(&e.path).filter(|_| e.method == "GET")? {
                    read if read == id => Some(e.response.clone()),
                    read if Some(&read) == id.cluster.as_ref().map(ClusterId::id).as_ref() => e
                        .response["nodePools"]
                        .as_array()?
                        .iter()
                        .find(|pool| pool["name"] == *id.name)
                        .cloned(),
                    _ => None,
                })
            };
            updates += 1;
            let after = state(Box::new(exchanges[index..].iter()))
                .unwrap_or_else(|| panic!("{name} never reads {id} again"));
            let rest = plan(&id, &body, &after, Scope::OneSetting);
            differing.extend(changed_fields(&rest).map(|path| format!("{name}: {path}")));
            let Some(before) = state(Box::new(exchanges[..index].iter().rev())) else {
                unplanned.push(name.clone());
                continue;
            };
            let planned = plan(&id, &body, &before, Scope::OneSetting);
            assert_eq!(planned.obstacles, [], "{name}");
            let recorded = exchange.request.get("update").unwrap_or(&exchange.request);
            let own = planned
                .steps
                .iter()
                .filter(|step| planned.changes[step.changes[0]].action != Action::Adopt);
            if own.clone().next().is_none() {
                unplanned.push(name.clone());
            }
            for step in own {
                routed += 1;
                let request = match &step.work {
                    Work::Edit(edit) => edit.request(&before).unwrap(),
                    Work::Resize { to: size, .. } => {
                        assert_eq!(recorded["nodeCount"], *size);
                        continue;
                    }
                    other => panic!("{name}: {other:?}"),
                };
                match request.call {
                    UpdateMethod::ClusterUpdate => assert_fits(
                        gkeel_schema::message("container.ClusterUpdate").unwrap(),
                        &request.body,
                    ),
                    UpdateMethod::PoolUpdate => assert_fits(
                        gkeel_schema::message("container.UpdateNodePoolRequest").unwrap(),
                        &request.body,
                    ),
                    UpdateMethod::Verb("setAutoscaling") => {
                        assert_eq!(
                            request.body["autoscaling"]["maxNodeCount"],
                            recorded["desiredNodePoolAutoscaling"]["maxNodeCount"]
                        );
                        continue;
                    }
                    UpdateMethod::Verb(verb) => {
                        assert!(exchange.path.ends_with(verb), "{name}: {verb}")
                    }
                    other => panic!("{name}: {other:?}"),
                }
                assert_eq!(settings_of(&request.body), settings_of(recorded), "{name}");
            }
        }
    }
    println!("{updates} recorded updates; {routed} requests planned");
    let expected = [
        // The cluster is not read before its update.
        "containercluster-additionaliprangesconfigs",
        // One update differs only in a scope that Google adds, and in what it does not echo.
        "containercluster-autoscaling",
        // The client turns a switch off by sending `{}`. A file must say `enabled: false`.
        "containercluster-defaultcomputeclassconfig",
        // In each of these, one update sends what is live already.
        "containercluster-dnsendpoint-noipendpoint",
        "containercluster-maintenancepolicy",
    ];
    assert_eq!(unplanned, expected);
    assert_eq!(updates, 53, "`docs/verified.md` has this figure too");
    assert_eq!(Vec::from_iter(differing), [""; 0]);
}
