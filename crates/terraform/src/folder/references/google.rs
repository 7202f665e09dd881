//! The attributes of Google resources that follow from their arguments.

use gkeel_gke::link;
use gkeel_hcl::Value;
use gkeel_spec::region_of;

use super::super::defaults::inherited_location;
use super::{Block, fill};

pub const COMPUTE: &str = "https://www.googleapis.com/compute/v1/";

/// Each type whose `id` no declared kind gives, without `google_`, and that id.
/// A Compute Engine `self_link` is that id as a URL.
const IDS: &[(&str, &str)] = &[
    (
        "artifact_registry_repository",
        "projects/{project}/locations/{location}/repositories/{repository_id}",
    ),
    ("bigquery_dataset", "projects/{project}/datasets/{dataset_id}"),
    ("compute_disk", "projects/{project}/zones/{zone}/disks/{name}"),
    ("compute_image", "projects/{project}/global/images/{name}"),
    ("compute_node_group", "projects/{project}/zones/{zone}/nodeGroups/{name}"),
    ("compute_reservation", "projects/{project}/zones/{zone}/reservations/{name}"),
    ("compute_resource_policy", "projects/{project}/regions/{region}/resourcePolicies/{name}"),
    ("compute_storage_pool", "projects/{project}/zones/{zone}/storagePools/{name}"),
    ("kms_crypto_key", "{key_ring}/cryptoKeys/{name}"),
    ("kms_key_ring", "projects/{project}/locations/{location}/keyRings/{name}"),
    ("organization_iam_custom_role", "organizations/{org_id}/roles/{role_id}"),
    ("privateca_ca_pool", "projects/{project}/locations/{location}/caPools/{name}"),
    ("project", "projects/{project_id}"),
    ("project_iam_custom_role", "projects/{project}/roles/{role_id}"),
    ("project_service", "{project}/{service}"),
    ("secret_manager_secret", "projects/{project}/secrets/{secret_id}"),
    ("service_account", "projects/{project}/serviceAccounts/{email}"),
    ("storage_bucket", "{name}"),
];

pub fn attribute(block: &Block, name: &str) -> Option<Value> {
    let kind = block.kind().strip_prefix("google_")?;
    let made = |template: &str| Some(fill(template, |name| block.get(name)));
    let setting = |name| block.world.setting(block.eval, block.instance, "google", name);
    if let Some(part) = block.written("self_link").and_then(|link| part_of(&link, kind, name)) {
        return Some(part);
    }
    match (kind, name) {
        (_, "project") | ("project", "project_id") => {
            Some(setting("project").unwrap_or_else(|| Value::unknown("project")))
        }
        (_, "zone") | ("container_engine_versions", "location") => setting("zone"),
        ("container_cluster", "location") => {
            inherited_location(block.world, block.eval, block.instance)
        }
        (_, "region") => {
            setting("region").or_else(|| Some(region_of(setting("zone")?.as_str()?).into()))
        }
        ("service_account", "email") => {
            Some(email(&block.get("project"), &block.get("account_id")))
        }
        ("service_account" | "compute_default_service_account", "member") => {
            made("serviceAccount:{email}")
        }
        (
            "service_account" | "project_iam_custom_role" | "organization_iam_custom_role",
            "name",
        )
        | ("kms_crypto_key" | "kms_key_ring", "self_link") => made("{id}"),
        // The provider leaves these null if they are not written.
        ("container_cluster", "description" | "min_master_version" | "resource_labels")
            if !block.is_data() =>
        {
            Some(Value::default())
        }
        ("container_cluster", "self_link") => made("https://container.googleapis.com/v1/{id}"),
        (_, "self_link") if kind.starts_with("compute_") => {
            made(&format!("{COMPUTE}{}", id_of(kind)?))
        }
        (_, "id") => made(id_of(kind)?),
        _ => None,
    }
}

fn id_of(kind: &str) -> Option<&'static str> {
    IDS.iter().find(|(own, _)| *own == kind).map(|(_, id)| *id).or_else(|| {
        let declared = crate::provider::kind_of(&format!("google_{kind}"))?;
        let mut paths =
            declared.calls().into_iter().flat_map(|_| declared.declaration().paths).copied();
        let is_global = kind.contains("_global_");
        paths.find(|path| !path.contains("{cluster}") && (!is_global || path.contains("/global/")))
    })
}

/// An attribute of a data source that is given as a link.
fn part_of(link: &Value, kind: &str, name: &str) -> Option<Value> {
    let placeholder = format!("{{{name}}}");
    let from_end = id_of(kind)?.rsplit('/').position(|part| part == placeholder)?;
    Some(
        link.as_str()
            .and_then(|text| text.rsplit('/').nth(from_end))
            .map_or_else(|| link.clone(), |part| link.with(part)),
    )
}

/// A data source also takes the whole email, or the account's path, as its `account_id`.
pub fn email(project: &Value, id: &Value) -> Value {
    if let Some(email) = id.as_str().filter(|id| id.contains('@')) {
        return id.with(link::name(email));
    }
    let scoped = project.as_str().and_then(|project| project.split_once(':'));
    let domain =
        scoped.map_or_else(|| project.clone(), |(domain, own)| format!("{own}.{domain}").into());
    let part = |name: &str| if name == "id" { id.clone() } else { domain.clone() };
    Value { span: id.span, ..fill("{id}@{domain}.iam.gserviceaccount.com", part) }
}
