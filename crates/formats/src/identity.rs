//! What every reader's resources must satisfy: names fit for a URL, each declared once.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use gkeel_diag::rule::{
    BACKUP_PLAN_NAME_INVALID, CLUSTER_NAME_INVALID, DUPLICATE_POOL_NAME, DUPLICATE_RESOURCE,
    LIMIT_EXCEEDED, NAME_INVALID, PLACEHOLDER_PROJECT, TYPHOON_NAME_INVALID,
};
use gkeel_diag::{Diagnostic, RuleId, Span, limits};
use gkeel_spec::{Dialect, Kind, Node, Resource, Spec, Value};

/// A role that is granted twice, or an API that is enabled twice, is dropped from `spec`, since that is no mistake.
pub(crate) fn verify(spec: &mut Spec) -> Vec<Diagnostic> {
    if let Some(excess) = spec.resources.get(limits::RESOURCES) {
        let message = format!("there are more resources than the limit of {}", limits::RESOURCES);
        let error = Diagnostic::error(LIMIT_EXCEEDED, message).at(excess.origin.anchor());
        spec.resources.clear();
        return vec![error];
    }
    let mut grants = HashSet::new();
    spec.resources.retain(|resource| {
        !matches!(resource.kind, Kind::IamMember | Kind::Service)
            || resource.id().is_none_or(|id| grants.insert(id))
    });
    let mut found: Vec<_> = spec.resources.iter_mut().filter_map(placeholder).collect();
    found.extend(spec.resources.iter().flat_map(unfit_parts));
    let mut places = HashSet::new();
    found.retain(|error| error.span.is_none_or(|span| places.insert(span)));
    found.extend(repeats(spec));
    found
}

/// Samples are published with `<project_id>`. Such a project is made unknown, as a missing one is.
fn placeholder(resource: &mut Resource) -> Option<Diagnostic> {
    let is_placeholder = |text: &&str| text.starts_with('<') && text.ends_with('>');
    let text = resource.project.as_str().filter(is_placeholder)?.to_owned();
    let cluster = resource.cluster.as_mut().map(|cluster| &mut cluster.project);
    for part in [&mut resource.project, &mut resource.name].into_iter().chain(cluster) {
        if part.as_str().is_some_and(|part| part.contains(&text)) {
            part.value = Value::Unknown("project".into());
        }
    }
    let warning = Diagnostic::warning(PLACEHOLDER_PROJECT, "the project is still a placeholder");
    Some(warning.at(resource.project.origin.span).help("put your project's id in its place"))
}

fn unfit_parts(resource: &Resource) -> impl Iterator<Item = Diagnostic> {
    let name_rule = match resource.kind {
        Kind::Cluster => CLUSTER_NAME_INVALID,
        Kind::BackupPlan => BACKUP_PLAN_NAME_INVALID,
        _ if resource.kind == Kind::WorkerPool || resource.worker_pool.is_some() => {
            TYPHOON_NAME_INVALID
        }
        _ => NAME_INVALID,
    };
    let is_entry = resource.kind.calls().is_none() && resource.kind.listed_with() != resource.kind;
    let own = (name_rule, [&resource.project, &resource.location, &resource.name]);
    let cluster =
        resource.cluster.iter().map(|c| (NAME_INVALID, [&c.project, &c.location, &c.name]));
    std::iter::once(own).chain(cluster).flat_map(move |(name_rule, [project, location, name])| {
        let place = [(project, "project"), (location, "location")];
        let place = place.map(|(part, what)| unfit(part, what, NAME_INVALID));
        // A name may be made of its project, as an account's email is.
        // An entry's name has its parent's in front.
        let own = name.as_str().and_then(|it| it.split_once('/')).filter(|_| is_entry);
        let own = own.map(|(_, own)| Node::new(own, name.origin.clone()));
        let name = unfit(own.as_ref().unwrap_or(name), "name", name_rule)
            .filter(|_| place.iter().all(Option::is_none));
        place.into_iter().chain([name]).flatten()
    })
}

fn unfit(part: &Node, what: &str, rule: RuleId) -> Option<Diagnostic> {
    let text = part.as_str()?;
    let fits = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~:@+".contains(c))
        && !text.chars().all(|c| c == '.');
    let input = part.origin.spelling.as_deref().unwrap_or(what);
    let shown = if part.origin.secret { gkeel_spec::REDACTED } else { text };
    (!fits).then(|| {
        Diagnostic::error(rule, format!("`{input}` is {shown:?}, which cannot be a {what}"))
            .at(part.origin.span)
            .help("use lower-case letters, digits and dashes")
    })
}

fn repeats(spec: &Spec) -> Vec<Diagnostic> {
    let mut first_places = HashMap::new();
    let mut repeated_clusters = HashSet::new();
    let mut found = Vec::new();
    for resource in spec.resources.iter().filter(|resource| is_comparable(resource)) {
        let place = resource.name.origin.span.or(resource.origin.anchor());
        match first_places.entry(resource.shown_id()) {
            Entry::Vacant(vacant) => drop(vacant.insert(place)),
            Entry::Occupied(first) => {
                let cluster = first.key().cluster_id();
                if cluster.as_ref().is_none_or(|cluster| !repeated_clusters.contains(cluster)) {
                    found.push(repeat(resource, place, *first.get()));
                }
                repeated_clusters.extend(cluster.filter(|_| resource.kind == Kind::Cluster));
            }
        }
    }
    found
}

/// Two unknown parts may differ, apart from the project that YAML leaves to the command line.
fn is_comparable(resource: &Resource) -> bool {
    let named = !resource.name.is_unknown() && !resource.location.is_unknown();
    resource.unknown_identity().is_none() || (resource.dialect == Dialect::Yaml && named)
}

fn repeat(resource: &Resource, place: Option<Span>, first: Option<Span>) -> Diagnostic {
    let id = resource.shown_id();
    let error = match &id.cluster {
        Some(cluster) if id.kind == Kind::NodePool => Diagnostic::error(
            DUPLICATE_POOL_NAME,
            format!("cluster `{}` has two pools with the `name` \"{}\"", cluster.name, id.name),
        ),
        _ => Diagnostic::error(DUPLICATE_RESOURCE, format!("{} {id} is declared twice", id.kind)),
    };
    let holder = resource.name.origin.holder.as_ref().map(|holder| format!(" in `{holder}`"));
    error
        .at(place)
        .label(first.filter(|_| first != place), "first declared here")
        .help(format!("rename or remove one of them{}", holder.unwrap_or_default()))
}
