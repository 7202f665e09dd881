//! A Spec as plain resources of the Google provider.

mod arguments;
mod cluster;
mod ground;
mod hcl;
mod provider_facts;

use std::collections::{HashMap, HashSet};

use arguments::Writer;
use gkeel_diag::{Diagnostic, rule};
use gkeel_kinds::{ClusterTie, Mark, Storage, table};
use gkeel_schema::Type;
use gkeel_spec::{Entry, FieldPath, Id, Kind, Node, Origin, Resource, Spec};
use hcl::{Body, Expression};

use crate::provider;

/// Formatted HCL, or an error for each thing that the provider cannot express.
///
/// `spec` holds no secrets, and no unknowns but for projects, which are then left to the provider.
/// `notes` gains each setting that is left out because it holds without an argument.
pub fn to_hcl(
    spec: &Spec,
    import_blocks: bool,
    notes: &mut Vec<String>,
) -> Result<String, Vec<Diagnostic>> {
    let resources: Vec<_> = spec
        .resources
        .iter()
        .filter(|it| !it.is_part())
        .flat_map(ground::one_for_each_member)
        .collect();
    let resources: Vec<_> = resources.iter().collect();
    let awaited = ground::awaited(&resources);
    let mut export = Export::new(&resources);
    let mut file = Body::default();
    for resource in resources {
        let Some(address) = export.addresses.get(&resource.shown_id()).cloned() else {
            let what = format!("{} `{}`", resource.kind, resource.shown_id().name);
            export.refuse(&resource.origin, format!("gkeel writes no resource for the {what}"));
            continue;
        };
        let mut block = match resource.kind {
            Kind::Grant => export.grant(resource),
            _ => export.resource(resource.clone(), notes),
        };
        export
            .depends_on(resource, &awaited)
            .into_iter()
            .for_each(|it| block.set("depends_on", it));
        file.add(format!("resource \"{}\"", address.replacen('.', "\" \"", 1)), block);
        if import_blocks {
            file.add("import", export.import(resource, &address));
        }
    }
    if !export.errors.is_empty() {
        return Err(export.errors);
    }
    file.blocks.insert(0, ("terraform".to_owned(), settings(export.needs_beta)));
    let mut text = String::new();
    file.write(0, &mut text);
    Ok(text)
}

#[derive(Default)]
struct Export {
    /// `TYPE.NAME`, for each resource that can be written.
    addresses: HashMap<Id, String>,
    needs_beta: bool,
    errors: Vec<Diagnostic>,
}

impl Export {
    fn new(resources: &[&Resource]) -> Self {
        let mut export = Self::default();
        let mut taken = HashSet::new();
        for resource in resources.iter().filter(|resource| resource.kind != Kind::ConfigMap) {
            let Some(resource_type) = ground::type_of(resource) else { continue };
            let id = resource.shown_id();
            let plain = format!("{resource_type}.{}", local_name(&id));
            let mut address = plain.clone();
            while !taken.insert(address.clone()) {
                address =
                    format!("{plain}_{}", gkeel_spec::short_hash(&format!("{id:?}{address}"), 4));
            }
            export.addresses.insert(id, address);
        }
        export
    }

    /// The expressions that stand for what it refers to, so that Terraform knows what comes first.
    fn references(&self, resource: &Resource) -> HashMap<(String, String), String> {
        let body = resource.body.to_json();
        let links =
            resource.shown_id().links(&body).into_iter().filter_map(|(reference, text, id)| {
                let argument = provider::table::snake_case(reference.field.rsplit('.').next()?);
                let attribute = match text.starts_with("serviceAccount:") {
                    true => "member",
                    false => provider::terraform(id.kind)?.attribute,
                };
                let expression = format!("{}.{attribute}", self.addresses.get(&id)?);
                Some(((argument, text.to_owned()), expression))
            });
        links.collect()
    }

    fn resource(&mut self, mut resource: Resource, notes: &mut Vec<String>) -> Body {
        let mut block = self.identity(&mut resource);
        let ignored = match resource.kind {
            Kind::Cluster => cluster::prepare_cluster(&mut resource, &mut block, notes),
            Kind::NodePool => cluster::prepare_pool(&mut resource, &mut block),
            // The provider would replace it to take gkeel's mark out of its description.
            kind if kind.declaration().mark == Mark::DescriptionAtCreation => vec!["description"],
            _ => Vec::new(),
        };
        let title = (resource.kind == Kind::Role).then(|| ("title", resource.name.clone()));
        let demanded = table::of(resource.kind).demanded();
        let demanded = demanded.map(|(field, it)| (field, Node::from_json(it, &Origin::default())));
        for (field, value) in demanded.chain(title) {
            if resource.body.at(field).is_none() {
                resource.body.set(field, value);
            }
        }
        let references = self.references(&resource);
        let mut writer = Writer::new(&references);
        if let Some(message) = resource.kind.schema() {
            let fields = writer.resource(message, resource.body.clone());
            block.attributes.extend(fields.attributes);
            block.blocks.extend(fields.blocks);
        } else {
            for (name, value) in resource.body.as_map().into_iter().flatten() {
                block.set(name, writer.expression(&Type::String, value, name));
            }
        }
        let Writer { needs_beta, lacking, .. } = writer;
        if needs_beta {
            block.attributes.insert(0, ("provider".to_owned(), Expression::bare("google-beta")));
            self.needs_beta = true;
        }
        for (field, value) in lacking {
            let message = format!(
                "the Google provider has no argument for `{field}` of the {} `{}`",
                resource.kind,
                resource.shown_id().name
            );
            self.refuse(&value.origin, message);
        }
        if resource.kind == Kind::Cluster {
            self.refuse_conflicts(&resource, &block);
        }
        let lifecycle = lifecycle(&resource, &ignored);
        if !lifecycle.is_empty() {
            block.add("lifecycle", lifecycle);
        }
        block
    }

    /// The arguments that say which resource it is.
    fn identity(&self, resource: &mut Resource) -> Body {
        let mut block = Body::default();
        let mut set = |name, part: &Node| {
            part.as_str().into_iter().for_each(|text| block.set(name, Expression::text(text)))
        };
        let Some(form) = provider::terraform(resource.kind) else { return block };
        match (resource.kind, resource.name.as_str()) {
            (Kind::ServiceAccount, Some(_)) => {
                set(form.name, &Node::of(resource.shown_id().short_name()))
            }
            _ if let Some(entry) = resource.shown_id().entry() => {
                set(form.name, &Node::of(entry.name))
            }
            _ => set(form.name, &resource.name),
        }
        set("project", &resource.project);
        let location = form.location.filter(|_| resource.location.as_str() != Some(""));
        location.into_iter().for_each(|argument| set(argument, &resource.location));
        if let Some(Entry { parent, .. }) = resource.shown_id().entry() {
            let (argument, name) = (parent.kind.as_str().to_lowercase(), parent.name.clone());
            block.set(&argument, self.attribute_or(Some(parent), "name", &name));
        }
        resource.body.remove("region");
        resource.body.remove("name");
        match (
            resource.kind.declaration().cluster,
            resource.cluster.as_ref().map(|cluster| cluster.shown_id()),
        ) {
            (ClusterTie::Inside, Some(cluster)) => {
                let declared = self.addresses.get(&cluster.id());
                block.set(
                    "cluster",
                    declared.map_or(Expression::Text(cluster.name), |it| {
                        Expression::Bare(format!("{it}.name"))
                    }),
                );
            }
            (ClusterTie::Field(field), Some(cluster)) => {
                resource.body.set(field, Node::of(cluster.to_string()))
            }
            (ClusterTie::None | ClusterTie::Serves | ClusterTie::Beneath, _) | (_, None) => {}
        }
        block
    }

    fn refuse_conflicts(&mut self, cluster: &Resource, block: &Body) {
        let name = cluster.shown_id().name;
        for (first, others) in
            provider_facts::CONFLICTS.iter().filter(|(first, _)| block.has(first))
        {
            for other in others.iter().filter(|other| block.has(other)) {
                let message = format!(
                    "the Google provider refuses `{other}` beside `{first}`, as the cluster `{name}` has them"
                );
                self.refuse(&cluster.origin, message);
            }
        }
        let windows =
            ["daily_maintenance_window", "recurring_window", "recurring_maintenance_window"];
        if block.has("maintenance_policy")
            && !windows.iter().any(|it| block.has(&format!("maintenance_policy.{it}")))
        {
            let message = format!(
                "the Google provider needs a window in the `maintenancePolicy` of the cluster `{name}`"
            );
            self.refuse(&cluster.origin, message);
        }
    }

    fn import(&mut self, resource: &Resource, address: &str) -> Body {
        let id = resource.shown_id();
        if resource.project.is_unknown() {
            let message =
                format!("an import block needs the project of the {} `{}`", id.kind, id.name);
            let error =
                Diagnostic::error(rule::MISSING_REQUIRED_INPUT, message).help("pass --project");
            self.errors.push(error.at(resource.origin.anchor()));
        }
        let mut block = Body::default();
        block.set("to", Expression::bare(address));
        block.set(
            "id",
            Expression::Text(match id.kind.declaration().storage {
                Storage::Member => format!("{} {}", id.project, id.name),
                _ => ground::import_id(resource).unwrap_or_else(|| id.to_string()),
            }),
        );
        block
    }

    fn refuse(&mut self, origin: &Origin, message: String) {
        let error = Diagnostic::error(rule::UNSUPPORTED_INPUT, message).at(origin.anchor());
        self.errors.push(error.help("take it out before the export, and manage it by other means"));
    }
}

/// An identifier that says which resource it is.
fn local_name(id: &Id) -> String {
    let name = match (id.kind, &id.cluster) {
        (Kind::NodePool, Some(cluster)) => format!("{}_{}", cluster.name, id.name),
        (Kind::IamMember, _) => {
            let (role, member) = id.name.split_once(' ').unwrap_or_default();
            let account = member.split([':', '@']).nth(1).unwrap_or_default();
            format!("{account}_{}", gkeel_gke::link::name(role))
        }
        _ => id.name.split('@').next().unwrap_or_default().to_owned(),
    };
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("_{name}") }
}

fn lifecycle(resource: &Resource, also_ignored: &[&str]) -> Body {
    let mut block = Body::default();
    let fields = &resource.options.ignore;
    let mut ignored: Vec<_> = also_ignored.iter().map(|name| (*name).to_owned()).collect();
    let widest = fields
        .iter()
        .filter(|path| !fields.iter().any(|other| other != *path && path.starts_with(other)));
    ignored.extend(widest.flat_map(|path| traversals(resource.kind, path)));
    ignored.sort();
    ignored.dedup();
    if fields.contains(&FieldPath::default()) {
        block.set("ignore_changes", Expression::bare("all"));
    } else if !ignored.is_empty() {
        block.set(
            "ignore_changes",
            Expression::List(ignored.into_iter().map(Expression::Bare).collect()),
        );
    }
    if resource.options.protected_by().is_some() {
        block.set("prevent_destroy", Expression::bare(true));
    }
    block
}

/// The arguments that make up a field, as `ignore_changes` writes them.
fn traversals(kind: Kind, path: &FieldPath) -> Vec<String> {
    let Some(message) = kind.schema() else { return Vec::new() };
    let dotted = path.segments().join(".");
    let argument = |field: &str| {
        let argument = provider::spelling(kind, field)?;
        let mut blocks = argument.match_indices('.').filter_map(|(at, _)| argument.get(..at));
        let exists =
            !blocks.any(provider_facts::is_lacking) && !provider_facts::is_lacking(&argument);
        exists.then(|| argument.replace('.', "[0]."))
    };
    let Some(field) = message.field_at(&dotted) else {
        let Some((key, map)) = path.segments().split_last() else { return Vec::new() };
        let is_text = message
            .field_at(&map.join("."))
            .is_some_and(|map| map.ty == Type::Map(Box::new(Type::String)));
        let index = if is_text { format!("[{}]", hcl::quoted(key, false)) } else { String::new() };
        return argument(&map.join(".")).map(|map| map + &index).into_iter().collect();
    };
    match (argument(&dotted), field.ty.as_message()) {
        (Some(argument), _) => vec![argument],
        (None, Some(inner)) => inner
            .fields()
            .iter()
            .flat_map(|field| traversals(kind, &path.join(field.name)))
            .collect(),
        (None, None) => Vec::new(),
    }
}

fn settings(needs_beta: bool) -> Body {
    let mut providers = Body::default();
    for name in ["google"].into_iter().chain(needs_beta.then_some("google-beta")) {
        let source = ("source".to_owned(), Expression::Text(format!("hashicorp/{name}")));
        providers.set(name, Expression::Map(vec![source]));
    }
    let mut settings = Body::default();
    settings.add("required_providers", providers);
    settings
}
