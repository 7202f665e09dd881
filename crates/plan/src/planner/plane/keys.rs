//! The keys are made once. Running controllers cannot be given others, so every doubt is an obstacle.

use gkeel_ignition::data_url;
use gkeel_keys::{About, Keys};
use gkeel_spec::{Kind, Query};
use serde_json::Value as Json;

use super::DeclaredPlane;
use crate::json::{items, text};
use crate::planner::builder::Builder;
use crate::planner::grant::member_of;
use crate::planner::template::user_data;
use crate::planner::{Wanted, simple};
use crate::{Action, Change, FieldChange, Grants, PlaneWork, Work, mark};

const KEY_READER: &str = "roles/secretmanager.secretAccessor";

pub fn plan(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>) {
    let Some(secret @ Wanted { id, resource }) = family.parts(Kind::Secret).next() else { return };
    simple::plan(builder, secret);
    let mut work = Vec::new();
    match builder.stored_keys(&family.id) {
        Some(keys) => require_fit(builder, family, &keys.about),
        None => {
            let existing =
                resource.options.plane.as_ref().and_then(|tie| tie.existing_keys.as_ref());
            let existing = existing.and_then(|keys| Keys::decode(keys.as_bytes()).ok());
            require_right_keys(builder, family, existing.as_ref());
            let source = if existing.is_some() { "(from the state)" } else { "(new)" };
            work.push((
                FieldChange::new("keys", Json::Null, source),
                Work::Plane(PlaneWork::StoreKeys(family.subject())),
            ));
        }
    }
    let mut chain = builder.after(id);
    for account in family.parts(Kind::ServiceAccount) {
        let member = member_of(&account.id);
        let query = Query::policy(&id.to_string());
        let is_read = builder.observed.get(id).is_some() && builder.knows(query.clone());
        let policy = if is_read { builder.observed.answer(&query) } else { Json::Null.into() };
        let lets_it_read = |binding: &Json| {
            binding["role"] == KEY_READER
                && binding["condition"].is_null()
                && items(&binding["members"]).iter().any(|it| *it == member)
        };
        if !items(&policy["bindings"]).iter().any(lets_it_read) {
            chain.join(&builder.after(&account.id));
            let field = FieldChange::new("readers", Json::Null, member.as_str());
            let add = vec![KEY_READER.to_owned()];
            work.push((
                field,
                Work::Grant(Grants { resource: id.to_string(), member, add, remove: Vec::new() }),
            ));
        }
    }
    if work.is_empty() {
        return;
    }
    let is_creation = |change: &Change| change.id == *id && change.action == Action::Create;
    let change = builder.plan.changes.iter().position(is_creation).unwrap_or_else(|| {
        builder.change(
            Change::new(Action::Update, id.clone(), Vec::new()).at(resource.origin.anchor()),
        )
    });
    for (field, work) in work {
        builder.plan.changes[change].fields.push(field);
        builder.then(&mut chain, &[change], id, work);
    }
    builder.provide(id, &chain);
}

/// Whether the declaration is of the cluster that the stored keys belong to.
pub fn require_fit(builder: &mut Builder<'_>, family: &DeclaredPlane<'_, '_>, stored: &About) {
    let (mut wanted, made_for) = (family.subject(), &stored.subject);
    // For keys from another tool only the DNS address was verified, so only that is compared.
    if stored.is_imported {
        wanted.pod_range.clear();
        if wanted.dns_address() == made_for.dns_address() {
            wanted.service_range.clear();
        }
    }
    let difference = if wanted.host != made_for.host {
        format!("the name {}, and not {}", made_for.host, wanted.host)
    } else if wanted.members != made_for.members {
        format!("{} controllers, and not {}", made_for.members.len(), wanted.members.len())
    } else if wanted.service_range != made_for.service_range && !wanted.service_range.is_empty() {
        format!("the service range {}, and not {}", made_for.service_range, wanted.service_range)
    } else if wanted.pod_range != made_for.pod_range && !wanted.pod_range.is_empty() {
        format!("the pod range {}, and not {}", made_for.pod_range, wanted.pod_range)
    } else {
        return;
    };
    let help = "undo the edit, or make a new cluster under another name";
    family.refuse(
        builder,
        &family.resource.shown_id(),
        format!("its keys were made for {difference}"),
        help,
    );
}

/// For a secret that has no keys yet. `existing` are those of a state.
fn require_right_keys(
    builder: &mut Builder<'_>,
    family: &DeclaredPlane<'_, '_>,
    existing: Option<&Keys>,
) {
    let live = builder.live_controllers(&family.id);
    let (problem, help) = match existing {
        _ if live.is_empty() => return,
        _ if live.iter().any(|(_, body)| mark::is_ours(Kind::Instance, body)) => (
            "its controllers are running, but its keys are gone".to_owned(),
            "restore version 1 of the secret, or destroy the cluster and make it again",
        ),
        None => (
            "another tool made its controllers, and gkeel does not have their keys".to_owned(),
            "pass Terraform's state of the cluster once, with --state FILE and --adopt",
        ),
        Some(_) if live.len() != family.subject().members.len() => (
            format!("it has {} controllers, and their number cannot change", live.len()),
            "declare as many as there are",
        ),
        Some(keys) if !live.iter().all(|(_, body)| trusts(body, keys)) => (
            "the keys in the state are not those that its controllers trust".to_owned(),
            "pass the state of this very cluster",
        ),
        Some(keys) => {
            let subject = &keys.about().subject;
            let dns = subject.dns_address().map(|it| ("the DNS address", it.to_string()));
            let mut facts = [("the API server", subject.server())].into_iter().chain(dns);
            match facts.find(|(_, word)| !live.iter().all(|(_, body)| mentions(body, word))) {
                Some((what, word)) => (
                    format!("its controllers were not made with {what} {word}"),
                    "declare the DNS zone and the service range that the cluster was made with",
                ),
                None => {
                    return builder.require_adoption(&family.resource.shown_id(), family.resource);
                }
            }
        }
    };
    family.refuse(builder, &family.resource.shown_id(), problem, help);
}

/// Whether a file in a machine's user data holds the authority of these keys, as its kubeconfig does.
fn trusts(machine: &Json, keys: &Keys) -> bool {
    let own: Json = serde_json::from_str(keys.file(gkeel_keys::KUBECONFIG)).unwrap_or_default();
    mentions(machine, text(&own["clusters"][0]["cluster"], "certificate-authority-data"))
}

/// Whether a file in a machine's user data has this as a whole word.
fn mentions(machine: &Json, word: &str) -> bool {
    let config: Json = serde_json::from_str(user_data(machine)).unwrap_or_default();
    let files = items(&config["storage"]["files"]).iter();
    let mut contents = files.filter_map(|file| data_url::contents(&file["contents"]));
    let is_gap = |c: char| c.is_whitespace() || "\"'[],".contains(c);
    contents.any(|bytes| String::from_utf8_lossy(&bytes).split(is_gap).any(|it| it == word))
}
