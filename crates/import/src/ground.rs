//! What lies around the clusters, kind by kind as each is declared: networks, accounts, roles, APIs.

use std::collections::BTreeSet;

use gkeel_kinds::terraform::Group;
use gkeel_kinds::{ClusterTie, Mark};
use gkeel_live::{Observed, Query, Survey};
use gkeel_plan::json::{items, text};
use gkeel_plan::mark::{self, DescriptionMark};
use gkeel_spec::{ClusterRef, Id, Kind, Node, Origin, Protection, Resource, Spec, account_email};
use serde_json::{Value as Json, json};

use crate::draft::Draft;
use crate::network::portable;

/// What is to be imported of a project, besides clusters.
pub struct Ground<'a> {
    pub project: &'a str,
    /// All of these.
    pub groups: &'a [Group],
    /// Whether what has gkeel's mark is imported, whatever its group.
    pub with_own: bool,
}

impl Ground<'_> {
    fn is_asked_for(&self, kind: Kind) -> bool {
        Group::of(kind).is_some_and(|group| self.groups.contains(&group))
    }

    fn kinds(&self) -> impl Iterator<Item = Kind> {
        Kind::all().filter(|kind| {
            let declaration = kind.declaration();
            let stands_alone = declaration.cluster != ClusterTie::Serves
                && declaration.mark != Mark::Nowhere
                && kind.is_managed_on_request();
            let is_listed = kind.listed_with().calls().is_some();
            is_listed && (self.is_asked_for(*kind) || (self.with_own && stands_alone))
        })
    }

    fn chosen<'o>(&self, observed: &'o Observed) -> Vec<(Id, &'o Json)> {
        let mut all: Vec<_> = self.kinds().flat_map(|kind| observed.all_of(kind)).collect();
        all.retain(|(id, live)| {
            let holder = id.entry().map_or_else(|| id.clone(), |entry| entry.parent);
            let is_ours = observed.get(&holder).is_some_and(|it| mark::is_ours(holder.kind, it));
            let is_googles = id.kind == Kind::ServiceAccount
                && id.name != account_email(&id.short_name(), self.project);
            (is_ours || self.is_asked_for(id.kind))
                && !is_googles
                && DescriptionMark::of(live).is_none_or(|note| note.worker_pool.is_none())
                && !gkeel_plan::goes_by_itself(observed, id, live)
        });
        all
    }

    /// The paths of the resources whose policies are imported.
    fn policy_holders(&self, observed: &Observed) -> Vec<String> {
        if !self.is_asked_for(Kind::Grant) {
            return Vec::new();
        }
        let can_hold =
            |id: &Id| Kind::Grant.references().any(|it| it.field == "resource" && it.to == id.kind);
        let ids = self.chosen(observed).into_iter().map(|(id, _)| id).filter(can_hold);
        [format!("projects/{}", self.project)]
            .into_iter()
            .chain(ids.map(|id| id.to_string()))
            .collect()
    }

    /// What must be looked at, as far as what has been seen tells.
    pub fn needs(&self, observed: &Observed) -> BTreeSet<Query> {
        let survey =
            |kind: Kind| Survey { kind: kind.listed_with(), project: self.project.to_owned() };
        let policies = self.policy_holders(observed).into_iter().map(|path| Query::policy(&path));
        self.kinds().map(survey).map(Query::Survey).chain(policies).collect()
    }

    pub fn add_to(&self, spec: &mut Spec, observed: &Observed) {
        for (Survey { kind, project }, outcome) in &observed.surveys {
            if let (true, Err(why)) = (self.is_asked_for(*kind), outcome) {
                spec.notes.push(format!(
                    "not all {} of project {project} could be listed: {why}",
                    kind.collection()
                ));
            }
        }
        for (id, live) in self.chosen(observed) {
            let resource = resource(&id, live, &mut spec.notes);
            spec.resources.push(resource);
        }
        for path in self.policy_holders(observed) {
            let bindings = observed.policy(&path).map_or(&[][..], |it| items(&it["bindings"]));
            if bindings.iter().any(|binding| !binding["condition"].is_null()) {
                spec.notes
                    .push(format!("the roles that {path} grants under a condition are left out"));
            }
            let plain = bindings.iter().filter(|binding| binding["condition"].is_null());
            plain.for_each(|binding| self.add_grants(spec, &path, binding));
        }
    }

    /// A role on the project is written with its account, if that is imported too.
    fn add_grants(&self, spec: &mut Spec, path: &str, binding: &Json) {
        let role = text(binding, "role");
        let new = |kind, name: Node, body: Json| {
            let body = Node::from_json(&body, &Origin::default());
            Resource::new(kind, Node::of(self.project), Node::default(), name, body)
        };
        let accounts: BTreeSet<_> = (spec.of_kind(Kind::ServiceAccount))
            .map(|it| format!("serviceAccount:{}", it.shown_id().name))
            .collect();
        let place: Vec<_> = path.split('/').skip(3).step_by(2).collect();
        // Google gives its own agents their roles.
        let members = items(&binding["members"]).iter().filter_map(Json::as_str);
        let members =
            members.filter(|it| !it.starts_with("deleted:") && !role.ends_with("erviceAgent"));
        let (own, others): (Vec<_>, Vec<_>) =
            members.partition(|it| place.is_empty() && accounts.contains(*it));
        for member in own {
            let body = json!({"role": role, "member": member});
            spec.resources.push(new(Kind::IamMember, Node::default(), body));
        }
        if !others.is_empty() {
            let place = place.iter().map(|part| part.split('@').next().unwrap_or(part));
            let name: Vec<_> = place.chain(role.trim_start_matches("roles/").split('/')).collect();
            let body = json!({"resource": path, "role": role, "members": others});
            spec.resources.push(new(Kind::Grant, Node::of(name.join("-")), body));
        }
    }
}

fn resource(id: &Id, live: &Json, notes: &mut Vec<String>) -> Resource {
    let mut draft = Draft::new(id.kind, live);
    match DescriptionMark::split(text(live, "description")).0 {
        "" => draft.remove("description"),
        own => draft.put("description", own),
    }
    // GKE adds a range for each cluster that names none, and takes it away again.
    draft.retain("secondaryIpRanges", |range| !gkeel_gke::made::is_range(text(range, "rangeName")));
    for switch in [
        "allowSubnetCidrRoutesOverlap",
        "disabled",
        "enableFlowLogs",
        "encryptedInterconnectRouter",
        "logConfig.enable",
        "privateIpGoogleAccess",
    ] {
        draft.usual(switch, false);
    }
    let mut resource = draft.finish(id, notes);
    let mut body = resource.body.to_json();
    let links =
        id.links(&body).into_iter().filter(|(reference, ..)| reference.to.api() == "compute");
    let links: BTreeSet<_> = links.map(|(_, text, _)| text.to_owned()).collect();
    shorten(&mut body, &|text| {
        links.contains(text).then(|| portable(text, &id.project).to_owned())
    });
    resource.body = Node::from_json(&body, &Origin::default());
    if id.location.is_empty() {
        resource.location = Node::default();
    }
    resource.cluster = mark::served_cluster(id.kind, live).map(|cluster| ClusterRef {
        project: Node::of(cluster.project),
        location: Node::of(cluster.location),
        name: Node::of(cluster.name),
    });
    if mark::is_protected(id.kind, live) {
        resource.options.protection = Protection::On(Origin::default());
    }
    resource
}

fn shorten(value: &mut Json, shorter: &dyn Fn(&str) -> Option<String>) {
    match value {
        Json::String(text) => shorter(text).into_iter().for_each(|short| *text = short),
        Json::Array(items) => items.iter_mut().for_each(|item| shorten(item, shorter)),
        Json::Object(map) => map.values_mut().for_each(|item| shorten(item, shorter)),
        _ => {}
    }
}
