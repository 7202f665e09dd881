//! What an export needs for the ground under a cluster: a block for each member of a grant, and
//! the order that no reference shows.

use gkeel_kinds::{ClusterTie, PolicyHolder};
use gkeel_spec::grant::{Grant, is_in_pool_of};
use gkeel_spec::{Id, Kind, Node, Resource};

use super::Export;
use super::hcl::{Body, Expression};
use crate::provider;

/// The provider has a resource for each member.
pub fn one_for_each_member(resource: &Resource) -> Vec<Resource> {
    let Some(grant) = Grant::of(resource).filter(|grant| grant.members.len() != 1) else {
        return vec![resource.clone()];
    };
    let (name, mut all) = (resource.shown_id().name, Vec::new());
    for member in grant.members {
        let mut single = resource.clone();
        single.name = Node::of(format!(
            "{}-{}",
            name.split('@').next().unwrap_or_default(),
            gkeel_spec::short_hash(member, 4)
        ));
        single.body.set("members", Node::of(vec![Node::of(member)]));
        all.push(single);
    }
    all
}

/// The one of its kind's resource types that suits the resource.
pub fn type_of(resource: &Resource) -> Option<&'static str> {
    if resource.kind == Kind::Grant {
        let path = resource.body.get("resource")?.as_str().unwrap_or("projects/unknown");
        return Some(PolicyHolder::of(path)?.terraform);
    }
    let types = provider::terraform(resource.kind)?.types.iter();
    let is_global = resource.location.as_str().is_none_or(str::is_empty);
    let global = types.copied().find(|it| is_global && it.contains("_global_"));
    global.or(provider::type_of(resource.kind))
}

/// The id by which the provider imports it, where that is not its path.
pub fn import_id(resource: &Resource) -> Option<String> {
    let id = resource.shown_id();
    if let Some(Grant { resource: path, role, members }) = Grant::of(resource) {
        let project = path.strip_prefix("projects/").filter(|rest| !rest.contains('/'));
        return Some(format!("{} {role} {}", project.unwrap_or(path), members.first()?));
    }
    match id.entry() {
        Some(entry) => Some(format!("{}/{}", entry.parent, entry.name)),
        None => (id.kind == Kind::Service).then(|| format!("{}/{}", id.project, id.name)),
    }
}

fn is_in_pool(grant: &Resource, project: &str) -> bool {
    Grant::of(grant)
        .is_some_and(|it| it.members.iter().any(|member| is_in_pool_of(project, member)))
}

impl Export {
    /// The attribute of a resource that is written too, or else `text`.
    pub(super) fn attribute_or(&self, id: Option<Id>, attribute: &str, text: &str) -> Expression {
        let address = id.and_then(|id| self.addresses.get(&id));
        address.map_or_else(
            || Expression::text(text),
            |it| Expression::Bare(format!("{it}.{attribute}")),
        )
    }

    pub(super) fn grant(&self, resource: &Resource) -> Body {
        let (mut block, id) = (Body::default(), resource.shown_id());
        let Some(Grant { resource: path, role, members }) = Grant::of(resource) else {
            return block;
        };
        let Some(holder) = PolicyHolder::of(path) else { return block };
        let mut value = if holder.argument == "project" { id.project.as_str() } else { path };
        if let Some(argument) = holder.place {
            block.set("project", Expression::text(&id.project));
            block.set(argument, Expression::text(path.split('/').nth(3).unwrap_or_default()));
            value = gkeel_gke::link::name(path);
        }
        let own =
            Id::parse(Kind::ServiceAccount, path).or_else(|| Id::parse(Kind::Subnetwork, path));
        block.set(holder.argument, self.attribute_or(own, "name", value));
        block.set("role", self.attribute_or(id.resolve(Kind::Role, role), "name", role));
        for member in members {
            let account = id.resolve(Kind::ServiceAccount, member);
            block.set("member", self.attribute_or(account, "member", member));
        }
        block
    }

    /// What must be there first although `resource` does not name it.
    pub(super) fn depends_on(
        &self,
        resource: &Resource,
        ground: &[&Resource],
    ) -> Option<Expression> {
        let project = |it: &Resource| it.shown_id().project;
        // What refers to another block waits for the APIs through that one.
        let id = resource.shown_id();
        let mut referred = id.referred(&resource.body.to_json());
        referred.extend(
            id.entry()
                .map(|entry| entry.parent)
                .into_iter()
                .chain(id.cluster.as_ref().map(|it| it.id())),
        );
        let is_root =
            !referred.iter().any(|it| it.project == id.project && self.addresses.contains_key(it));
        let is_first = |other: &&&Resource| match (resource.kind, other.kind) {
            (own, Kind::Service) => {
                is_root && own != Kind::Service && other.project == resource.project
            }
            (Kind::Cluster, Kind::Grant) => {
                !ground.iter().any(|it| it.kind == Kind::Cluster && is_in_pool(other, &project(it)))
            }
            (Kind::Cluster, Kind::Nat) => true,
            (Kind::Grant, Kind::Cluster) => is_in_pool(resource, &project(other)),
            _ => false,
        };
        let addresses =
            ground.iter().filter(is_first).filter_map(|it| self.addresses.get(&it.shown_id()));
        let addresses: Vec<_> = addresses.map(Expression::bare).collect();
        (!addresses.is_empty()).then_some(Expression::List(addresses))
    }
}

/// The resources that others may have to wait for. There are none in a file with no ground.
pub fn awaited<'a>(all: &[&'a Resource]) -> Vec<&'a Resource> {
    let is_ground = |it: &&Resource| {
        it.kind == Kind::Service || it.kind.declaration().cluster == ClusterTie::Beneath
    };
    let has_ground = all.iter().any(is_ground);
    all.iter()
        .copied()
        .filter(|it| has_ground && (is_ground(it) || it.kind == Kind::Cluster))
        .collect()
}
