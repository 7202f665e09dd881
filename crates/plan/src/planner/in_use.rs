//! Whether something that stays still needs a resource, which may then not be deleted.

use std::collections::{BTreeSet, HashMap};

use gkeel_gke::made;
use gkeel_kinds::{ClusterTie, Planner, Removal};
use gkeel_live::{Observed, Query, Survey};
use gkeel_spec::{Id, Kind, region_of};
use serde_json::Value as Json;

use super::builder::Builder;
use super::{simple, stored_in};
use crate::json::{items, text};
use crate::{Action, mark};

/// For resources of one kind, the live resources that need each, and that the plan so far leaves.
pub struct InUse {
    users: HashMap<Id, Vec<Id>>,
    going: BTreeSet<Id>,
}

/// The kind whose users keep this one. Nothing names a router, but it serves its network's machines.
fn used_as(kind: Kind) -> Kind {
    if kind.listed_with() == Kind::Router { Kind::Network } else { kind }
}

fn keepers(kind: Kind) -> impl Iterator<Item = Kind> {
    let is_machines = |keeper: Kind| keeper.declaration().planner != Planner::Plain;
    used_as(kind).keepers().filter(move |keeper| used_as(kind) == kind || is_machines(*keeper))
}

impl InUse {
    pub fn of(builder: &Builder<'_>, kind: Kind) -> Self {
        let deletions = builder.plan.changes.iter().filter(|it| it.action == Action::Delete);
        let going: BTreeSet<_> = deletions.map(|change| change.id.clone()).collect();
        let is_ground = kind.declaration().cluster == ClusterTie::Beneath;
        let mut users = HashMap::<_, Vec<_>>::new();
        for (user, live) in keepers(kind).flat_map(|keeper| builder.observed.all_of(keeper)) {
            let whole = user.cluster_id().map_or_else(|| stored_in(&user), |cluster| cluster.id());
            let goes = going.contains(&user) || going.contains(&whole);
            if goes
                || is_in_a_group(&user, live)
                || (is_ground && goes_by_itself(builder.observed, &user, live))
            {
                continue;
            }
            for used in
                user.referred(live).into_iter().chain(user.named_anywhere(used_as(kind), live))
            {
                users.entry(used).or_default().push(whole.clone());
            }
        }
        Self { users, going }
    }

    /// Whether a live resource must stay, in which case the plan says why.
    pub fn keeps<'a>(
        &self,
        builder: &mut Builder<'_>,
        id: &Id,
        projects: impl IntoIterator<Item = &'a String>,
    ) -> bool {
        let why = self.why_it_stays(builder, id, projects);
        why.map(|why| builder.keep(id, why)).is_some()
    }

    /// Its users are looked for in `projects`, and for a part of a network in all that share that.
    pub fn why_it_stays<'a>(
        &self,
        builder: &mut Builder<'_>,
        id: &Id,
        projects: impl IntoIterator<Item = &'a String>,
    ) -> Option<String> {
        let live = builder.observed.get(id)?;
        let for_good = match id.kind.declaration().removal {
            Removal::Never(why) => Some(why),
            Removal::Pruned | Removal::Destroyed | Removal::WhenUnused => {
                simple::cannot_become_ours(builder, id)
            }
        };
        if let Some(why) = for_good {
            return Some(why.to_owned());
        }
        let unlisted = unlisted_users(builder, id, projects.into_iter().cloned().collect());
        match self.user_of(builder, id) {
            Some(user) if user.kind == Kind::Cluster => Some(format!("cluster {user} uses it")),
            Some(user) => Some(format!("{user} uses it")),
            None => {
                self.own_account_of_users(id, live).or_else(|| peered(builder, id, live)).or_else(
                    || Some(format!("{} could not all be listed, and one may use it", unlisted?)),
                )
            }
        }
    }

    fn user_of(&self, builder: &Builder<'_>, id: &Id) -> Option<&Id> {
        if used_as(id.kind) == id.kind {
            return self.users.get(id)?.iter().min_by_key(|user| user.kind);
        }
        let router = builder.observed.get(&stored_in(id))?;
        let users = self.users.get(&id.resolve(Kind::Network, text(router, "network"))?)?;
        let live = builder.observed.get(id)?;
        let is_for_some = live["sourceSubnetworkIpRangesToNat"] == "LIST_OF_SUBNETWORKS"
            && live["sourceSubnetworkIpRangesToNat64"] != "ALL_IPV6_SUBNETWORKS";
        let listed = id.referred(live);
        let is_near = |it: &Id| it.location.is_empty() || region_of(&it.location) == id.location;
        let is_served = |subnet: &Id| {
            is_near(subnet) && (!is_for_some || listed.iter().any(|it| it.name == subnet.name))
        };
        users.iter().find(|user| {
            let mut subnets = self.subnets_of(user).peekable();
            is_near(user) && (subnets.peek().is_none() || subnets.any(is_served))
        })
    }

    fn subnets_of(&self, user: &Id) -> impl Iterator<Item = &Id> {
        let subnets = self.users.iter().filter(|(used, _)| used.kind == Kind::Subnetwork);
        subnets.filter(move |(_, users)| users.contains(user)).map(|(subnet, _)| subnet)
    }

    /// The users that a resource tells of itself: an address lists them, and a router holds them.
    fn own_account_of_users(&self, id: &Id, live: &Json) -> Option<String> {
        let goes =
            |link: &str| self.going.iter().any(|it| link.ends_with(&stored_in(it).to_string()));
        let mut users = items(&live["users"]).iter().filter_map(Json::as_str);
        if let Some(user) = users.find(|link| !goes(link)) {
            return Some(format!("{} uses it", gkeel_gke::link::path(user)));
        }
        if !items(&live["interfaces"]).is_empty() {
            return Some("it has interfaces for BGP sessions".to_owned());
        }
        id.kind.entries().find_map(|(kind, list)| {
            let names = items(&live[list]).iter().map(|entry| text(entry, "name"));
            let mut ids =
                names.map(|it| Id { kind, name: format!("{}/{it}", id.name), ..id.clone() });
            ids.find(|it| !self.going.contains(it))
                .map(|it| format!("the {kind} {} stays", it.name))
        })
    }
}

/// Whether it is a machine that a managed group made. The group's template, or the cluster, speaks for it.
fn is_in_a_group(id: &Id, live: &Json) -> bool {
    id.kind == Kind::Instance
        && items(&live["metadata"]["items"]).iter().any(|item| {
            item["key"] == "created-by" && text(item, "value").contains("/instanceGroupManagers/")
        })
}

/// Why a network stays for a peer, or a range for the services that were given their addresses from it.
fn peered(builder: &mut Builder<'_>, id: &Id, live: &Json) -> Option<String> {
    let (network, start) = match id.kind {
        Kind::Network => (id.clone(), ""),
        Kind::Address if live["purpose"] == "VPC_PEERING" => {
            (id.resolve(Kind::Network, text(live, "network"))?, "servicenetworking")
        }
        _ => return None,
    };
    builder.knows(Query::Resource(network.clone()));
    let peerings = items(&builder.observed.get(&network)?["peerings"]).iter();
    let name = peerings
        .map(|peering| text(peering, "name"))
        .find(|name| name.starts_with(start) && !made::starts_as_gkes(name))?;
    Some(format!("the peering {name} uses it"))
}

/// Whether Google deletes it along with its cluster, or with its network of automatic subnets.
pub fn goes_by_itself(observed: &Observed, id: &Id, live: &Json) -> bool {
    let network = id.resolve(Kind::Network, text(live, "network")).filter(|it| it.name == id.name);
    let is_automatic = id.kind == Kind::Subnetwork
        && network
            .and_then(|network| observed.get(&network))
            .is_some_and(|network| network["autoCreateSubnetworks"] == true);
    let is_gkes = id.kind.api() == "compute"
        // GKE makes no network or router, so such a name is a person's.
        && !matches!(id.kind.listed_with(), Kind::Network | Kind::Router)
        && !mark::is_ours(id.kind, live)
        && made::starts_as_gkes(&id.name)
        && (id.kind != Kind::Subnetwork || made::is_subnet(&id.name));
    is_automatic || is_gkes
}

/// Asks for every listing that could hold a user, and names the first that is not whole.
fn unlisted_users(builder: &mut Builder<'_>, id: &Id, mut projects: Vec<String>) -> Option<String> {
    let mut unlisted = None;
    let (own, observed) = (projects.len(), builder.observed);
    if id.kind.declaration().cluster == ClusterTie::Beneath && id.kind.api() == "compute" {
        let query = Query::ServiceProjects { host: id.project.clone() };
        builder.knows(query.clone());
        match observed.replies.get(&query) {
            Some(Json::Array(shared)) => {
                projects.extend(shared.iter().filter_map(Json::as_str).map(str::to_owned));
            }
            _ => unlisted = Some(format!("the projects that share the networks of {}", id.project)),
        }
    }
    for (index, project) in projects.iter().enumerate() {
        // Only the host project has subnets, routers and firewall rules.
        let is_there = |kind: &Kind| index < own || kind.declaration().cluster == ClusterTie::None;
        for kind in keepers(id.kind).map(Kind::listed_with).filter(is_there) {
            let survey = Survey { kind, project: project.clone() };
            if builder.knows(Query::Survey(survey.clone())) && !observed.is_complete(&survey) {
                unlisted.get_or_insert_with(|| match kind {
                    _ if kind == Kind::Cluster || index >= own => {
                        format!("the {} of {project}", kind.collection())
                    }
                    _ => format!("the project's {}", kind.collection()),
                });
            }
        }
    }
    unlisted
}
