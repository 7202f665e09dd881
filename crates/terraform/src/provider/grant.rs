//! The provider's `…_iam_member` and `…_iam_binding` resources, as grants.
//!
//! A binding would also take the role from everyone else. gkeel only ever adds its members.

use gkeel_gke::link;
use gkeel_kinds::PolicyHolder;
use gkeel_spec::grant::{project_of, with_project};
use gkeel_spec::{Kind, Node, Resource, Value};

use super::{ResourceBlock, lifecycle};
use crate::ReaderState;
use crate::value::{compose, derived, supplied};

/// A grant has no name at Google, so it goes by `address`, which is its block's.
pub fn read(
    holder: &PolicyHolder,
    address: &str,
    block: &ResourceBlock<'_>,
    reading: &mut ReaderState<'_>,
) -> Resource {
    let resource = path(holder, block, reading);
    let members = match block.resource_type == holder.terraform {
        true => {
            let member = block.required("member", reading);
            derived(&member, vec![member.clone()])
        }
        false => match block.get("members") {
            Some(members) if members.as_list().is_some() => members.clone(),
            Some(_) => block.unknown("members"),
            None => derived(block.arguments, Vec::new()),
        },
    };
    let project = compose([&resource], |[path]| project_of(path).unwrap_or_default().to_owned());
    let mut body = Node::new(Value::Null, block.arguments.origin.clone());
    body.set("resource", resource);
    body.set("role", block.required("role", reading));
    body.set("members", members);
    let name = supplied(&block.arguments.origin, name_of(address));
    let mut grant = Resource::new(Kind::Grant, project, Node::default(), name, body);
    grant.dialect = block.dialect.clone();
    lifecycle::protect(&mut grant, block);
    let argument = if block.resource_type == holder.terraform { "member" } else { "members" };
    if block.lifecycle.ignores_whole(argument) {
        grant.options.ignore.push(argument.into());
    }
    grant
}

fn name_of(address: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    match address.chars().all(is_plain) {
        true => address.to_owned(),
        false => {
            let parts: Vec<_> =
                address.split(|c| !is_plain(c)).filter(|it| !it.is_empty()).collect();
            format!("{}-{}", parts.join("-"), gkeel_spec::short_hash(address, 4))
        }
    }
}

/// The path of what the role is granted on. The provider takes a path, a link, or a short name.
fn path(holder: &PolicyHolder, block: &ResourceBlock<'_>, reading: &mut ReaderState<'_>) -> Node {
    let project = block.project(reading);
    if holder.argument == "project" {
        return compose([&project], |[id]| {
            format!("projects/{}", id.trim_start_matches("projects/"))
        });
    }
    let given = block.required(holder.argument, reading);
    let Some(text) = given.as_str() else { return given };
    let collection = holder.path.rsplit('/').nth(1).unwrap_or_default();
    let path =
        match (link::project_path(text), holder.place, &text.split('/').collect::<Vec<_>>()[..]) {
            (Some(path), ..) => derived(&given, with_project(path)),
            (None, Some(argument), [_]) => {
                let place = block.place(argument, reading);
                compose([&project, &place, &given], |[project, place, name]| {
                    format!("projects/{project}/{argument}s/{place}/{collection}/{name}")
                })
            }
            (None, None, [project, place, ring, key]) => derived(
                &given,
                format!("projects/{project}/locations/{place}/keyRings/{ring}/cryptoKeys/{key}"),
            ),
            _ => given.clone(),
        };
    match path.as_str().is_none_or(|path| PolicyHolder::of(path) == Some(holder)) {
        true => path,
        false => derived(
            &given,
            Value::Unknown(format!("the full path in `{}`", holder.argument).into()),
        ),
    }
}
