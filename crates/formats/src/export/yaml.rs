//! A Spec as gkeel's own documents, which read back to the same resources.

use std::collections::HashMap;

use gkeel_diag::Diagnostic;
use gkeel_diag::rule::UNSUPPORTED_INPUT;
use gkeel_kinds::ClusterTie;
use gkeel_schema::Type;
use gkeel_spec::grant::{Grant, workload_user};
use gkeel_spec::{
    ClusterId, Dialect, FieldPath, Id, Kind, LeftOut, Node, PoolList, Protection, Resource, Sizing,
    Spec, Value,
};
use gkeel_yaml::Tree;

use crate::API_VERSION;

/// Keys that come before the others, where no author chose an order.
const LEADING_KEYS: [&str; 3] = ["name", "key", "enabled"];

/// One document for each resource, but with pools inside their cluster's and roles inside their
/// account's. `spec` holds no secrets, and no unknowns but for projects, which are left out.
pub fn to_yaml(spec: &Spec) -> Result<String, Vec<Diagnostic>> {
    let mut file = File::new(spec);
    let mut documents = Vec::new();
    let mut errors = Vec::new();
    for resource in &spec.resources {
        match file.document(resource) {
            Ok(document) => documents.extend(document.as_ref().map(Tree::to_yaml)),
            Err(why) => {
                let message = format!(
                    "YAML cannot express the {} `{}`: {why}",
                    resource.kind,
                    resource.shown_id().name
                );
                errors.push(
                    Diagnostic::error(UNSUPPORTED_INPUT, message).at(resource.origin.anchor()),
                );
            }
        }
    }
    if errors.is_empty() { Ok(documents.join("---\n")) } else { Err(errors) }
}

struct File<'a> {
    /// The pools in each cluster's `nodePools`. A cluster that is not here has no such key.
    listed: HashMap<ClusterId, Vec<&'a Resource>>,
    /// The grants of each declared account, by its email.
    roles: HashMap<&'a str, Vec<&'a Resource>>,
    /// What else goes inside each document: a router's NATs, and an account's users.
    inside: HashMap<Id, Vec<&'a Resource>>,
    /// The names that no two of the declared clusters share.
    unambiguous: HashMap<String, Option<ClusterId>>,
}

impl<'a> File<'a> {
    fn new(spec: &'a Spec) -> Self {
        let mut file = Self {
            listed: HashMap::new(),
            roles: HashMap::new(),
            inside: HashMap::new(),
            unambiguous: HashMap::new(),
        };
        for cluster in spec.of_kind(Kind::Cluster) {
            let id = cluster.as_cluster_ref().shown_id();
            file.unambiguous
                .entry(id.name.clone())
                .and_modify(|it| *it = None)
                .or_insert(Some(id.clone()));
            if cluster.options.pools == PoolList::Listed {
                file.listed.insert(id, Vec::new());
            }
        }
        file.roles.extend(
            spec.of_kind(Kind::ServiceAccount)
                .filter_map(|it| Some((it.name.as_str()?, Vec::new()))),
        );
        let holders = spec
            .resources
            .iter()
            .filter(|it| it.kind == Kind::ServiceAccount || it.kind.entries().next().is_some());
        file.inside.extend(holders.map(|holder| (holder.shown_id(), Vec::new())));
        for resource in &spec.resources {
            file.holder(resource).into_iter().for_each(|held| held.push(resource));
        }
        file
    }

    /// The list in another's document that `resource` belongs in. Options need a document of their own.
    fn holder(&mut self, resource: &Resource) -> Option<&mut Vec<&'a Resource>> {
        match resource.kind {
            Kind::NodePool if !resource.options.stands_alone && options(resource).is_none() => {
                self.listed.get_mut(&resource.cluster.as_ref()?.shown_id())
            }
            Kind::IamMember => self
                .roles
                .get_mut(resource.body.get("member")?.as_str()?.strip_prefix("serviceAccount:")?),
            Kind::Grant => self.inside.get_mut(&users(resource)?.0),
            _ => self.inside.get_mut(&resource.shown_id().entry()?.parent),
        }
    }

    fn document(&mut self, resource: &Resource) -> Result<Option<Tree>, &'static str> {
        if self.holder(resource).is_some() {
            return Ok(None);
        }
        if resource.kind == Kind::IamMember {
            return Err("only an account that is declared with it can hold a role");
        }
        if resource.shown_id().entry().is_some() {
            return Err("only what it is a part of can hold it, and that is not declared");
        }
        if resource.kind.declaration().document.is_none() {
            return Err("it has no document");
        }
        if resource.options.shared && resource.name.as_str() != Some("kube-dns") {
            return Err("only kube-dns can be managed key by key");
        }
        let mut entries = vec![
            ("apiVersion", API_VERSION.into()),
            ("kind", resource.kind.as_str().into()),
            ("metadata", self.metadata(resource)),
        ];
        entries.extend(options(resource).map(|options| ("options", options)));
        let spec = self.spec(resource);
        entries.extend((!spec.is_empty()).then_some(("spec", Tree::Map(spec))));
        Ok(Some(Tree::map(entries)))
    }

    fn metadata(&self, resource: &Resource) -> Tree {
        let text = |node: &Node| node.as_str().map(Tree::from);
        let mut name = text(&resource.name);
        let mut place =
            vec![("project", text(&resource.project)), ("location", text(&resource.location))];
        if resource.kind == Kind::ServiceAccount {
            name = resource.name.as_str().and_then(|it| it.split('@').next()).map(Tree::from);
        }
        match (resource.kind.declaration().cluster, &resource.cluster) {
            (ClusterTie::Inside, Some(cluster)) => {
                place = vec![
                    ("cluster", text(&cluster.name)),
                    ("project", text(&cluster.project)),
                    ("location", text(&cluster.location)),
                ];
                place.extend(
                    (resource.kind == Kind::ConfigMap)
                        .then(|| ("namespace", text(&resource.location))),
                );
            }
            (ClusterTie::Serves, Some(cluster)) => {
                place.push(("cluster", Some(self.reference(cluster.shown_id()))))
            }
            (ClusterTie::None | ClusterTie::Beneath | ClusterTie::Field(_), _) | (_, None) => {}
        }
        let entries = [("name", name)].into_iter().chain(place);
        Tree::map(entries.filter_map(|(key, value)| Some((key, value?))))
    }

    fn reference(&self, cluster: ClusterId) -> Tree {
        let by_name =
            self.unambiguous.get(&cluster.name).is_some_and(|it| it.as_ref() == Some(&cluster));
        Tree::String(if by_name { cluster.name } else { cluster.to_string() })
    }

    fn spec(&self, resource: &Resource) -> Vec<(String, Tree)> {
        let mut fields = fields(resource);
        fields.retain(|(name, _)| name != "name");
        match resource.kind {
            Kind::Cluster => {
                let pools = self.listed.get(&resource.as_cluster_ref().shown_id());
                let pools = pools
                    .map(|pools| pools.iter().map(|pool| Tree::Map(self::fields(pool))).collect());
                fields.extend(pools.map(|pools| ("nodePools".to_owned(), Tree::List(pools))));
            }
            Kind::ServiceAccount => {
                let grants = resource.name.as_str().and_then(|email| self.roles.get(email));
                let roles: Vec<_> =
                    grants.into_iter().flatten().map(|grant| role(grant, resource)).collect();
                fields.extend((!roles.is_empty()).then(|| ("roles".to_owned(), Tree::List(roles))));
            }
            kind if let ClusterTie::Field(field) = kind.declaration().cluster => {
                for ((_, value), cluster) in
                    fields.iter_mut().filter(|(name, _)| name == field).zip(&resource.cluster)
                {
                    *value = self.reference(cluster.shown_id());
                }
            }
            _ => {}
        }
        let inside = || self.inside.get(&resource.shown_id()).into_iter().flatten();
        let users = inside().filter_map(|grant| users(grant)).flat_map(|(_, users)| users);
        let mut lists = vec![("workloadIdentityUsers", users.map(Tree::from).collect::<Vec<_>>())];
        for (kind, list) in resource.kind.entries() {
            lists.push((list, inside().filter(|it| it.kind == kind).map(|it| entry(it)).collect()));
        }
        lists.retain(|(_, items)| !items.is_empty());
        fields.extend(lists.into_iter().map(|(name, items)| (name.to_owned(), Tree::List(items))));
        fields
    }
}

fn entry(resource: &Resource) -> Tree {
    let id = resource.shown_id();
    let name = id.entry().map(|entry| (entry.key.to_owned(), Tree::from(entry.name)));
    Tree::Map(name.into_iter().chain(fields(resource)).collect())
}

/// The account and the `workloadIdentityUsers` that a grant amounts to, if it is no more than that.
fn users(grant: &Resource) -> Option<(Id, Vec<&str>)> {
    let grant = Grant::of(grant).filter(|_| options(grant).is_none())?;
    let account = grant.impersonated()?;
    let users = grant.members.iter().map(|member| workload_user(&account.project, member));
    let users = users.collect::<Option<_>>()?;
    Some((account, users))
}

fn role(grant: &Resource, account: &Resource) -> Tree {
    let role = Tree::from(grant.body.get("role").and_then(Node::as_str).unwrap_or_default());
    match grant.project.as_str().filter(|_| grant.project != account.project) {
        Some(project) => Tree::map([("role", role), ("project", project.into())]),
        None => role,
    }
}

fn autoscales(pool: &Resource) -> bool {
    pool.body.at("autoscaling.enabled").and_then(Node::as_bool) == Some(true)
}

fn options(resource: &Resource) -> Option<Tree> {
    let mut ignored = resource.options.ignore.clone();
    if ignored.contains(&FieldPath::default()) {
        let written = resource.body.as_map().into_iter().flatten().map(|(name, _)| name.as_str());
        let zeroed = resource
            .options
            .zero_when_absent
            .iter()
            .filter(|it| it.starts_with("config."))
            .map(|_| "config");
        ignored =
            written.chain(zeroed).filter(|name| *name != "name").map(FieldPath::from).collect();
    }
    let size = "initialNodeCount";
    if resource.options.sizing == Sizing::CreationOnly
        && !autoscales(resource)
        && resource.body.get(size).is_some()
    {
        ignored.push(size.into());
    }
    ignored.sort();
    ignored.dedup_by(|below, above| below.starts_with(above));
    let ignored: Vec<_> = ignored.iter().map(|path| Tree::String(path.to_string())).collect();
    // Leaving out a written `false` would keep a protection that the source lifts.
    let is_protected = resource.options.protected_by().is_some();
    let protection = (is_protected || resource.options.protection == Protection::Off)
        .then_some(("deletionProtection", Tree::Bool(is_protected)));
    let entries: Vec<_> = protection
        .into_iter()
        .chain((resource.options.left_out == LeftOut::Reset).then_some(("exact", Tree::Bool(true))))
        .chain((!ignored.is_empty()).then_some(("ignore", Tree::List(ignored))))
        .collect();
    (!entries.is_empty()).then(|| Tree::map(entries))
}

fn fields(resource: &Resource) -> Vec<(String, Tree)> {
    let mut body = resource.body.clone();
    if autoscales(resource) {
        // Left out, the size at creation is the minimum.
        let number = |path| body.at(path).and_then(Node::as_i64).unwrap_or_default();
        let (size, least) = (number("initialNodeCount"), number("autoscaling.minNodeCount"));
        match size == least && number("autoscaling.totalMinNodeCount") == 0 {
            true => drop(body.remove("initialNodeCount")),
            false => body.set("initialNodeCount", Node::of(size)),
        }
    }
    let ty = resource.kind.schema().map_or(Type::Any, Type::Message);
    let has_own_order = resource.dialect == Dialect::Yaml && resource.origin.anchor().is_some();
    match tree(&body, &ty, !has_own_order) {
        Tree::Map(fields) => fields,
        _ => Vec::new(),
    }
}

/// A 64-bit number is written as a number, though the APIs hold it as a string.
fn tree(node: &Node, ty: &Type, sort: bool) -> Tree {
    match (&node.value, ty, node.as_i64()) {
        (Value::String(_), Type::Int64, Some(number)) => Tree::Number(number.into()),
        (Value::List(items), ..) => {
            Tree::List(items.iter().map(|item| tree(item, ty.element(), sort)).collect())
        }
        (Value::Map(map), ..) => {
            let type_of = |key| match ty {
                Type::Map(values) => values,
                _ => ty.as_message().and_then(|it| it.field(key)).map_or(&Type::Any, |it| &it.ty),
            };
            let mut entries: Vec<_> = map
                .iter()
                .map(|(key, value)| (key.clone(), tree(value, type_of(key), sort)))
                .collect();
            if sort {
                entries.sort_by_cached_key(|(key, _)| {
                    (!LEADING_KEYS.contains(&key.as_str()), key.clone())
                });
            }
            Tree::Map(entries)
        }
        _ => Tree::from(&node.to_json()),
    }
}
