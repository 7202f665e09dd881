//! Keeping made-up values away from what is live.
//!
//! The folder is read once more, blind: with each made-up value unknown. Whatever comes out
//! differently was computed from a guess, by whichever expression or module.

use std::collections::{HashMap, HashSet};

use gkeel_diag::Diagnostic;
use gkeel_diag::rule::MISSING_REQUIRED_INPUT;
use gkeel_hcl::Name;
use gkeel_kinds::Storage;
use gkeel_spec::{FieldPath, Id, Kind, Node, Protection, Query, Resource, Sizing, Survey};

use super::blocks::Managed;
use super::coverage::known_start;
use super::random::Drawn;
use super::{Pass, notes};
use crate::ReaderState;

/// Makes each guessed field one that is sent at creation and never compared, and lets no guessed
/// name stand for a wish to delete or to make again.
pub fn confine(read: &mut Pass, mut blind: Pass, reading: &mut ReaderState<'_>) {
    let resources = || blind.managed.iter().map(|it| &it.resource);
    let by_id: HashMap<_, _> = resources().filter_map(|it| Some((it.id()?, it))).collect();
    let by_place: HashMap<_, _> = places(&blind.managed).into_iter().zip(resources()).collect();
    let declared: HashSet<_> = read.managed.iter().filter_map(|it| it.resource.id()).collect();
    let places = places(&read.managed);
    for (Managed { address, resource }, place) in read.managed.iter_mut().zip(places) {
        let named_alike = resource.id().and_then(|id| by_id.get(&id));
        let twin = named_alike.or(by_place.get(&place)).copied();
        ignore_guessed(resource, twin);
        if must_not_be_doubled(resource.kind) && named_alike.is_none() {
            let rival = rival(resource, twin, (&read.drawn, &declared), reading);
            reading.diagnostics.extend(rival.map(|rival| may_exist(address, resource, &rival)));
        }
    }
    read.spec.coverage = blind.spec.coverage;
    read.spec.guards = blind.spec.guards;
    read.spec.unmanaged = blind.spec.unmanaged;
    read.spec.queries.append(&mut blind.spec.queries);
    read.spec.notes.extend(notes::of_guesses(&read.guessed));
    read.spec.made_up.append(&mut read.guessed);
}

/// What tells each resource from the others while its name is unknown: its block, and its place there.
fn places(all: &[Managed]) -> Vec<(Name, Kind, usize)> {
    let mut counts = HashMap::new();
    let place = |Managed { address, resource }: &Managed| {
        let count = counts.entry((address.clone(), resource.kind)).or_insert(0);
        *count += 1;
        (address.clone(), resource.kind, *count)
    };
    all.iter().map(place).collect()
}

/// A resource with no twin exists only by a guess, so all of it is one.
fn ignore_guessed(resource: &mut Resource, twin: Option<&Resource>) {
    let Resource { body, options, .. } = resource;
    let Some(twin) = twin else {
        (options.sizing, options.protection) = (Sizing::CreationOnly, Protection::Unsaid);
        return options.ignore.push(FieldPath::default());
    };
    options.protection = twin.options.protection.clone();
    options.prevent_destroy.clone_from(&twin.options.prevent_destroy);
    let mut guessed = Vec::new();
    differences(Some(body), Some(&twin.body), &FieldPath::default(), &mut guessed);
    options.ignore.extend(guessed.into_iter().filter(|path| !path.is_under("name")));
    options.zero_when_absent.retain(|field| twin.options.zero_when_absent.contains(field));
    if twin.options.sizing == Sizing::CreationOnly {
        options.sizing = Sizing::CreationOnly;
    }
}

fn differences(
    own: Option<&Node>,
    twin: Option<&Node>,
    at: &FieldPath,
    found: &mut Vec<FieldPath>,
) {
    match (own.and_then(Node::as_map), twin.and_then(Node::as_map)) {
        (Some(own), Some(twin)) => {
            for key in own.keys().chain(twin.keys().filter(|key| !own.contains_key(*key))) {
                differences(own.get(key), twin.get(key), &at.join(key), found);
            }
        }
        // What is unknown either way is left alone already.
        _ if own == twin || own.is_some_and(Node::is_unknown) => {}
        _ => found.push(at.clone()),
    }
}

/// A cluster, and what `--manage` takes over and a project lists.
fn must_not_be_doubled(kind: Kind) -> bool {
    let is_listed = matches!(kind.declaration().storage, Storage::Own(_));
    kind == Kind::Cluster || (is_listed && kind.is_managed_on_request())
}

/// Describes an undeclared resource that another draw could have named, unless the guessed one is live.
fn rival(
    resource: &Resource,
    twin: Option<&Resource>,
    (drawn, declared): (&Drawn, &HashSet<Id>),
    reading: &mut ReaderState<'_>,
) -> Option<String> {
    let own = resource.id()?;
    let listing = reading.ask(Query::Survey(Survey::of(&own)))?;
    let paths = listing["paths"].as_array().into_iter().flatten();
    let mut live: Vec<_> = paths.filter_map(|path| Id::parse(own.kind, path.as_str()?)).collect();
    if live.contains(&own) {
        return None;
    }
    // With two random parts in the name, the text before the last of them is a guess too.
    let split = drawn.split(&own.name).filter(|split| drawn.split(split.before).is_none());
    let name_fits = |name: &str| match (twin.map(|twin| &twin.name), &split) {
        (Some(known), _) if !known.is_unknown() => known.as_str() == Some(name),
        (_, Some(split)) => split.counterpart(name).is_some(),
        (unknown, None) => name.starts_with(unknown.map_or("", known_start)),
    };
    let location = twin.and_then(|twin| twin.location.as_str());
    live.retain(|it| name_fits(&it.name) && location.is_none_or(|known| known == it.location));
    let noun = noun(own.kind);
    match live.iter().find(|it| !declared.contains(it)) {
        Some(found) if found.location.is_empty() => Some(format!("the live {noun} {}", found.name)),
        Some(found) => Some(format!("the live {noun} {} in {}", found.name, found.location)),
        None => (listing["complete"] != true).then(|| format!("a {noun} that could not be listed")),
    }
}

fn noun(kind: Kind) -> String {
    kind.as_str().to_lowercase()
}

fn may_exist(address: &str, resource: &Resource, rival: &str) -> Diagnostic {
    let message = format!(
        "the name or location of {address} comes from a random value with no state, and it may \
         be {rival}"
    );
    Diagnostic::error(MISSING_REQUIRED_INPUT, message)
        .at(resource.name.origin.anchor().or(resource.origin.anchor()))
        .help(format!(
            "give the random value with --state or --set; a new value makes a new {}",
            noun(resource.kind)
        ))
}
