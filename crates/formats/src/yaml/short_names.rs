//! A short name refers to the document of that name, in whichever project that is.

use std::collections::BTreeSet;

use gkeel_diag::Diagnostic;
use gkeel_diag::rule::{NAME_INVALID, UNDEFINED_REFERENCE};
use gkeel_kinds::Reference;
use gkeel_spec::{Id, Kind, Node, Value, region_of};

use super::Reader;

/// A declared resource, and whether its project is known.
type Target = (Id, bool);

/// Writes out each short name that Google would not take, or would look for in the wrong place,
/// such as a network in a Shared VPC's host project.
pub(super) fn resolve(reader: &mut Reader<'_>) {
    let is_followed = |it: &&Reference| it.keeps || it.to == Kind::Role;
    let kinds: BTreeSet<_> =
        Kind::all().flat_map(Kind::references).filter(is_followed).map(|it| it.to).collect();
    let targets =
        reader.resources.iter().filter(|it| kinds.contains(&it.kind) && it.worker_pool.is_none());
    let targets: Vec<Target> = targets.map(|it| (it.shown_id(), it.id().is_some())).collect();
    for resource in &mut reader.resources {
        let mut referrer = None;
        let references = resource.kind.references().filter(is_followed);
        for reference in references.filter(|it| it.to == Kind::Role || !targets.is_empty()) {
            let referrer = referrer.get_or_insert_with(|| resource.shown_id());
            let path: Vec<_> = reference.field.split('.').collect();
            visit(&mut resource.body, &path, &mut |node| {
                reader.decoder.diagnostics.extend(write_out(node, reference, referrer, &targets));
            });
        }
    }
}

fn visit(node: &mut Node, path: &[&str], each: &mut impl FnMut(&mut Node)) {
    match (&mut node.value, path) {
        (Value::List(items), _) => items.iter_mut().for_each(|item| visit(item, path, each)),
        (Value::Map(map), [key, rest @ ..]) => {
            map.get_mut(*key).into_iter().for_each(|child| visit(child, rest, each));
        }
        (_, []) => each(node),
        _ => {}
    }
}

fn write_out(
    node: &mut Node,
    Reference { from, field, to, .. }: &Reference,
    referrer: &Id,
    targets: &[Target],
) -> Option<Diagnostic> {
    let is_role = *to == Kind::Role;
    let text = node.as_str().filter(|it| !it.contains(if is_role { "roles/" } else { "/" }))?;
    // The label of an account whose project is unknown starts with a parenthesis.
    let mut found: Vec<_> = targets
        .iter()
        .filter(|(id, _)| id.kind == *to && id.short_name().trim_start_matches('(') == text)
        .collect();
    // Of several, the nearest is meant: the one in the referrer's region, and then in its project.
    let nearness =
        |id: &Id| (id.location == region_of(&referrer.location), id.project == referrer.project);
    let best = found.iter().map(|(id, _)| nearness(id)).max();
    found.retain(|(id, _)| Some(nearness(id)) == best);
    match found[..] {
        [] if is_role => {
            let place = if *from == Kind::IamMember { "roles" } else { "role" };
            let error = Diagnostic::error(
                NAME_INVALID,
                format!("{text:?} in `{place}` is not a role's name"),
            );
            return Some(error.at(node.origin.span).help(format!("did you mean `roles/{text}`?")));
        }
        [] => {}
        // GKE takes such a name as it is, and a request to Compute Engine writes it out.
        [(id, _), ..] if to.api() == "compute" && id.project == referrer.project => {}
        [(id, true)] if *to == Kind::ServiceAccount => node.value = id.name.as_str().into(),
        [(id, true)] => node.value = id.to_string().into(),
        [(_, false)] => node.value = Value::Unknown("project".into()),
        _ => {
            let message =
                format!("`{field}` is {text:?}, and more than one {to} here has that name");
            let error = Diagnostic::error(UNDEFINED_REFERENCE, message);
            return Some(
                error.at(node.origin.span).help("give its full path, from `projects/` on"),
            );
        }
    }
    None
}
