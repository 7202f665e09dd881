//! Removing what is declared and marked, users before what they use.

use std::collections::{BTreeSet, HashMap};

use gkeel_kinds::{ClusterTie, Planner, deletion_order};
use gkeel_spec::{Id, Kind};

use super::builder::{Builder, Chain};
use super::cluster::lost_with_cluster;
use super::deletion::{Users, removable, remove};
use super::iam::{self, Policies};
use super::in_use::InUse;
use super::lineage::{LivePool, claim};
use super::retirement::{LeavingPool, Retirement};
use super::{Declared, DeclaredCluster, Wanted, grant, plane, simple, workers};
use crate::{Action, Change, Disruption, Work, mark};

impl Builder<'_> {
    /// Whether the resource lies outside the one project in which deleting is allowed.
    pub fn is_outside(&self, id: &Id) -> bool {
        self.settings.only_project.as_ref().is_some_and(|project| *project != id.project)
    }
}

pub fn plan<'a>(builder: &mut Builder<'a>, everything: &Declared<'a>) {
    let mut inside = Vec::new();
    for Wanted { id, resource } in &everything.all {
        let serves = resource.cluster.as_ref().and_then(|cluster| cluster.id());
        let why = match serves.filter(|cluster| builder.is_outside(&cluster.id())) {
            _ if builder.is_outside(id) => {
                "it is outside the project that --project names".to_owned()
            }
            Some(cluster) if id.kind != Kind::IamMember => {
                format!("it serves {cluster}, which stays")
            }
            _ => {
                inside.push(*resource);
                continue;
            }
        };
        if builder.observed.get(id).is_some() {
            builder.keep(id, why);
        }
    }
    let declared = &Declared::new(inside);
    let mut users = Users::default();
    let mut clusters = HashMap::new();
    plane::destroy(builder, &mut users, declared, None);
    for kind in deletion_order() {
        plane::destroy(builder, &mut users, declared, Some(kind));
        // A family goes whole, in the turn of the kind that holds or uses the others.
        match (kind.declaration().planner, kind) {
            (Planner::Clusters, Kind::Cluster) => {
                simple::left_over(builder, declared);
                for family in &declared.clusters {
                    let (id, chain) = (family.id.id(), cluster(builder, &users, family));
                    let own = builder.observed.get(&id).map(|live| (&id, live));
                    for (id, live) in own.into_iter().chain(builder.observed.pools_of(&family.id)) {
                        users.add(id, live, &chain);
                    }
                    clusters.insert(&family.id, chain);
                }
            }
            (Planner::Workers, Kind::InstanceGroupManager) => {
                for ((_, name), parts) in &declared.workers {
                    worker_pool(builder, &mut users, name, parts);
                }
            }
            (Planner::Accounts, Kind::ServiceAccount) => {
                accounts(builder, &mut users, declared, everything);
            }
            (
                Planner::Plain
                | Planner::Accounts
                | Planner::Clusters
                | Planner::Workers
                | Planner::ControlPlanes,
                _,
            ) => {}
        }
        let in_use = InUse::of(builder, kind);
        for wanted in declared.plain(kind) {
            let Wanted { id, resource } = wanted;
            let goes_with_cluster = id.cluster.as_ref().is_some_and(|cluster| {
                declared.ids.contains(&cluster.id())
                    || builder.observed.get(&cluster.id()).is_none()
            });
            if goes_with_cluster || resource.options.shared {
                continue;
            }
            let cluster = resource.cluster.as_ref().and_then(|cluster| cluster.id());
            if kind.declaration().cluster == ClusterTie::Serves
                && let Some(chain) = cluster.and_then(|cluster| clusters.get(&cluster))
            {
                users.hold(id, chain);
            }
            if in_use.keeps(builder, id, [&id.project]) || grant::keeps_role(builder, declared, id)
            {
                continue;
            }
            if kind.declaration().cluster == ClusterTie::Beneath {
                let mut chain = builder.after_steps(|_| true);
                grant::revoke_with(builder, &mut chain, declared, id);
                users.hold(id, &chain);
            }
            remove(builder, &mut users, wanted);
        }
    }
    grant::destroy_the_rest(builder, declared, everything);
}

fn cluster(
    builder: &mut Builder<'_>,
    users: &Users,
    declared_cluster: &DeclaredCluster<'_>,
) -> Chain {
    let id = declared_cluster.id.id();
    let mut chain = users.of(&id);
    let Some(live) = builder.observed.get(&id) else { return chain };
    let mut pools = LivePool::all_of(builder.observed, &declared_cluster.id, live);
    let mut own = Vec::new();
    for wanted in &declared_cluster.pools {
        for pool in claim(wanted, &declared_cluster.pools, &mut pools) {
            removable(builder, &Wanted { id: pool.id.clone(), resource: wanted.resource });
            own.push(pool);
        }
    }
    let Some(resource) = declared_cluster.cluster else {
        let mut retirement = Retirement::new(&declared_cluster.id, &chain);
        for pool in own {
            let change = Change::new(Action::Delete, pool.id.clone(), Vec::new())
                .disrupting(Disruption::Nodes);
            let change = builder.change(change.note("its cluster stays, so it is drained first"));
            retirement.leaving_pools.push(LeavingPool { pool, change, dropped: true });
        }
        return retirement.plan(builder);
    };
    removable(builder, &Wanted { id: id.clone(), resource });
    builder.require_unprotected_contents(&id);
    let change =
        Change::new(Action::Delete, id.clone(), Vec::new()).disrupting(Disruption::Cluster);
    let mut changes = vec![builder.change(change.at(resource.origin.anchor()))];
    changes.extend(own.iter().chain(&pools).map(|pool| builder.change(lost_with_cluster(pool.id))));
    pools.iter().for_each(|pool| builder.require_unguarded(pool.id));
    for pool in pools.iter().filter(|pool| !mark::is_ours(Kind::NodePool, pool.body)) {
        builder.warn(pool.id, "gkeel did not create this pool, but it cannot outlive its cluster");
    }
    builder.then(&mut chain, &changes, &id, Work::Delete { drained: false });
    chain
}

fn worker_pool(builder: &mut Builder<'_>, users: &mut Users, name: &str, parts: &[Wanted<'_>]) {
    let mut groups = Chain::default();
    let old_groups = workers::old_groups(builder, name, parts);
    if let Some(group) = parts.iter().find(|part| part.id.kind == Kind::InstanceGroupManager) {
        old_groups.iter().for_each(|id| builder.require_unprotected(id, group.resource));
    }
    workers::delete_groups(builder, &mut groups, &old_groups);
    // A pool of the same name in another region shares the global parts.
    for kind in workers::order_of_parts().into_iter().rev() {
        for part in parts.iter().filter(|part| part.id.kind == kind) {
            if !InUse::of(builder, kind).keeps(builder, &part.id, [&part.id.project]) {
                users.hold(&part.id, &groups);
                let chain = remove(builder, users, part);
                if kind == Kind::InstanceGroupManager {
                    groups.join(&chain);
                }
            }
        }
    }
    for old in workers::old_templates(builder, name, parts, &old_groups) {
        simple::delete(builder, &mut groups.clone(), &old);
    }
}

/// An account loses its roles first. It may serve the clusters of every project in which it has one.
fn accounts(
    builder: &mut Builder<'_>,
    users: &mut Users,
    declared: &Declared<'_>,
    everything: &Declared<'_>,
) {
    let (in_use, policies) = (InUse::of(builder, Kind::ServiceAccount), Policies::new(builder));
    for wanted in declared.of_kind(Kind::ServiceAccount) {
        let id = &wanted.id;
        let roles = iam::declared_roles(everything, id);
        let projects = roles.iter().map(|role| &role.project).chain([&id.project]);
        if builder.observed.get(id).is_none() || in_use.keeps(builder, id, projects) {
            continue;
        }
        if let Some(role) = policies.of_account(id).find(|role| builder.is_outside(&role.id())) {
            let why = format!("it has a role in {}, which --project does not name", role.project);
            builder.keep(id, why);
            continue;
        }
        let mut roles: BTreeSet<_> =
            iam::granted_by_us(builder, &policies, id).into_iter().collect();
        roles.extend(
            policies.of_account(id).filter(|role| declared.ids.contains(&role.id())).cloned(),
        );
        let mut chain = users.of(id);
        iam::revoke(builder, &mut chain, &Vec::from_iter(roles));
        grant::revoke_with(builder, &mut chain, declared, id);
        users.replace(id, chain);
        remove(builder, users, wanted);
    }
}
