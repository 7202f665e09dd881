//! `kind: ServiceAccount`: the account, and a member of a project's policy for each of its roles.

use gkeel_diag::Diagnostic;
use gkeel_diag::rule::NAME_INVALID;
use gkeel_spec::{Kind, Node, Resource, Value};

use super::decode::unreadable;
use super::{Document, Reader};

pub(super) fn read(reader: &mut Reader<'_>, document: &Document) {
    let mut body = reader.body(document);
    let roles = body.remove("roles").unwrap_or_default();
    let users = body.remove("workloadIdentityUsers").unwrap_or_default();
    let mut account = reader.resource(document, body);
    if let Some(id) = account.name.as_str().filter(|id| !is_account_id(id)) {
        let error =
            Diagnostic::error(NAME_INVALID, format!("`name` is {id:?}, which is no account id"))
                .at(account.name.origin.span)
                .help("use 6 to 30 lower-case letters, digits and dashes: the part before the `@`");
        reader.decoder.report(error);
        account.name = unreadable(account.name.origin);
    }
    account.name.value = match (&account.name.value, &account.project.value) {
        (Value::String(id), Value::String(project)) => {
            gkeel_spec::account_email(id, project).into()
        }
        (Value::String(id), _) => Value::Unknown(format!("{id}@project").into()),
        (unknown, _) => unknown.clone(),
    };
    let roles = roles.as_list().unwrap_or_default();
    let grants: Vec<_> = roles.iter().map(|role| grant(reader, &account, role)).collect();
    let users = super::grant::of_users(reader, &account, users);
    reader.add(account);
    reader.resources.extend(grants.into_iter().chain(users));
}

fn grant(reader: &mut Reader<'_>, account: &Resource, entry: &Node) -> Resource {
    let role = reader.required(entry, "role", "each of `roles` needs a `role`");
    let mut member = account.name.clone();
    if let Value::String(email) = &mut member.value {
        email.insert_str(0, "serviceAccount:");
    }
    let mut body = Node::new(Value::Null, entry.origin.clone());
    body.set("role", role);
    body.set("member", member);
    let project = entry.get("project").unwrap_or(&account.project).clone();
    Resource::new(Kind::IamMember, project, Node::default(), Node::default(), body)
}

fn is_account_id(id: &str) -> bool {
    (6..=30).contains(&id.len()) && gkeel_gke::name::is_well_formed(id)
}
