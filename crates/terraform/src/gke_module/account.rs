//! The nodes' service account and the roles that the module grants.

use std::collections::BTreeSet;

use gkeel_spec::{Node, Query, Resource, Value, short_hash};
use serde_json::Value as Json;

use super::call::GkeCall;
use crate::ReaderState;
use crate::builder::When;
use crate::inputs::ModuleVersion;
use crate::provider::{self, account_email};
use crate::value::{blocks, compose, derived};

const SUFFIX_LENGTH: usize = 4;
const ACCOUNT_SUFFIX: &str = "the suffix of the GKE module's service account";

/// Works out which account the module makes, and which one the nodes run as.
pub fn resolve(call: &mut GkeCall<'_>, reading: &mut ReaderState<'_>) {
    call.account_id = id(call, reading);
    call.node_account = of_nodes(call);
}

/// The `account_id` of the account that the module makes. Null if it makes none.
fn id(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) -> Node {
    let (created, named) = (call.on("create_service_account"), call.filled("service_account_name"));
    if created != When::Yes || named != When::No {
        return created.then(call.get("service_account_name"));
    }
    compose([&call.cluster.name], |[name]| {
        let stem = format!("tf-gke-{}-", name.chars().take(15).collect::<String>());
        let hashed = short_hash(&call.cluster.shown_id().to_string(), SUFFIX_LENGTH);
        if call.live_cluster(reading).is_none() {
            reading.made_up.insert(ACCOUNT_SUFFIX.to_owned());
        }
        let suffix = live_suffix(call, &stem, &hashed, reading).unwrap_or(&hashed);
        format!("{stem}{suffix}")
    })
}

/// The suffix that Terraform drew for a live cluster's account.
///
/// The account's id holds only 15 characters of the cluster's name, which other clusters may share.
/// So no existing account is taken for that of a cluster that does not exist yet.
fn live_suffix<'r>(
    call: &GkeCall<'_>,
    stem: &str,
    hashed: &str,
    reading: &mut ReaderState<'r>,
) -> Option<&'r str> {
    let (live, pools) = reading.existing_cluster(&call.cluster.id()?)?;
    let domain = account_email(&call.cluster.project, &Node::of(""));
    let suffix = |email: &'r Json| {
        let suffix = email.as_str()?.strip_prefix(stem)?.strip_suffix(domain.as_str()?)?;
        (suffix.len() == SUFFIX_LENGTH).then_some(suffix)
    };
    let named_by_a_pool = |email: &&Json| {
        call.pools.iter().any(|pool| pool.get("service_account").as_str() == email.as_str())
    };
    let provisioned = &live["autoscaling"]["autoprovisioningNodePoolDefaults"]["serviceAccount"];
    let in_use = pools.iter().map(|pool| &pool.0["config"]["serviceAccount"]).chain([provisioned]);
    if let Some(found) = in_use.filter(|email| !named_by_a_pool(email)).find_map(suffix) {
        return Some(found);
    }
    let project = call.cluster.project.as_str()?.to_owned();
    let accounts = reading.ask(Query::ServiceAccounts { project })?.as_array()?;
    let is_for_it = |account: &&Json| {
        let title = account["displayName"].as_str().unwrap_or_default();
        title.starts_with(stem) || title.rsplit(' ').next() == call.cluster.name.as_str()
    };
    if accounts.iter().any(|account| suffix(&account["email"]) == Some(hashed)) {
        return None;
    }
    let mut found = accounts.iter().filter(is_for_it).filter_map(|it| suffix(&it["email"]));
    found.next().filter(|_| found.next().is_none())
}

fn of_nodes(call: &GkeCall<'_>) -> Node {
    let given = call.get("service_account");
    let left_to_module = When::is(given, "") | When::is(given, "create");
    let own = account_email(&call.cluster.project, &call.account_id);
    (left_to_module & call.on("create_service_account")).pick(own, given)
}

pub fn declare(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) -> Vec<Resource> {
    let mut resources = Vec::new();
    let mut grants = fleet_grants(call, reading);
    if !call.account_id.is_null() {
        let mut account = call.arguments();
        account.set("project", &call.cluster.project);
        account.set("account_id", &call.account_id);
        account.set("display_name", When::from(call.since(44, 0)).then(&call.account_id));
        resources = call.declare(provider::SERVICE_ACCOUNT, &account.0, reading);
        grants.extend(node_grants(call));
    }
    let mut seen = BTreeSet::new();
    for Grant { project, role, email } in grants {
        let mut member = call.arguments();
        member.set("project", project);
        member.set("role", role);
        member.set("member", compose([&email], |[email]| format!("serviceAccount:{email}")));
        let granted = call.declare(provider::IAM_MEMBER, &member.0, reading);
        resources.extend(granted.into_iter().filter(|grant| seen.insert(grant.shown_id())));
    }
    resources
}

struct Grant {
    project: Node,
    role: Node,
    email: Node,
}

fn node_grants(call: &GkeCall<'_>) -> Vec<Grant> {
    let email = account_email(&call.cluster.project, &call.account_id);
    let grant =
        |project: &Node, role: Node| Grant { project: project.clone(), role, email: email.clone() };
    let role = |name: &str| call.fixed(format!("roles/{name}"));
    let own = [
        ("logging.logWriter", !call.since(29, 0)),
        ("monitoring.viewer", !call.since(29, 0)),
        ("container.nodeServiceAccount", call.since(29, 0) && !call.since(30, 0)),
        ("container.defaultNodeServiceAccount", call.since(30, 0)),
        (
            "monitoring.metricWriter",
            !call.since(29, 0) || (call.since(31, 1) && !call.since(36, 0)),
        ),
        ("stackdriver.resourceMetadata.writer", !call.since(29, 0) || call.since(31, 1)),
    ];
    let own = own.into_iter().filter(|(_, granted)| *granted).map(|(name, _)| role(name));
    let own = own.chain([call.get("monitoring_metric_writer_role").clone()]);
    let mut grants: Vec<_> = own.map(|role| grant(&call.cluster.project, role)).collect();

    let access = call.on("grant_registry_access");
    let streams = (call.on("enable_gcfs") | call.autopilot) & call.since(36, 0);
    let always_consumes = call.inputs.version == ModuleVersion(36, 0, 0);
    let registries = call
        .filled("registry_project_ids")
        .pick(call.get("registry_project_ids"), &call.cluster.project);
    for project in blocks(&registries) {
        grants.push(grant(project, access.then(role("storage.objectViewer"))));
        grants.push(grant(project, access.then(role("artifactregistry.reader"))));
        let consumes = streams.clone() & (access.clone() | always_consumes);
        grants.push(grant(project, consumes.then(role("serviceusage.serviceUsageConsumer"))));
    }
    grants.retain(|grant| !grant.role.is_null());
    grants
}

/// The roles that a fleet in another project needs in order to register the cluster.
fn fleet_grants(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) -> Vec<Grant> {
    let (granted, fleet) =
        (call.on("fleet_project_grant_service_agent"), call.get("fleet_project"));
    if granted == When::No {
        return Vec::new();
    }
    let host = When::filled(fleet).pick(fleet, &call.cluster.project);
    let query = host.as_str().map(|project| Query::Project { project: project.to_owned() });
    let number = query.and_then(|query| reading.ask(query)?["projectNumber"].as_str());
    let email = number.map_or(Value::Unknown("the number of `fleet_project`".into()), |number| {
        format!("service-{number}@gcp-sa-gkehub.iam.gserviceaccount.com").into()
    });
    let grant = |role: &str| Grant {
        project: call.cluster.project.clone(),
        role: granted.then(call.fixed(role)),
        email: derived(&host, email.clone()),
    };
    ["roles/gkehub.serviceAgent", "roles/gkehub.crossProjectServiceAgent"].map(grant).into()
}
