//! The identities that the providers of the managed blocks act as.

use std::collections::HashSet;
use std::path::Path;

use gkeel_hcl::Evaluator;
use gkeel_spec::{Login, Node};

use super::blocks::{Managed, is_primary, is_resource};
use super::calls;
use super::nodes::to_node;
use super::world::World;
use crate::provider::{IAM_MEMBER, SERVICE_ACCOUNT, TOPIC};

/// A mistake in these settings is no finding, since a key file is seldom there when a folder is
/// only checked. It leaves the setting unknown. Call this last, so that it hushes no other mistake.
///
/// For a sample, every block counts that the whole reading might manage.
pub fn of(
    world: &World,
    eval: &Evaluator,
    all: &[Managed],
    folder: &Path,
    is_sample: bool,
) -> Vec<Login> {
    let managed: HashSet<_> = all.iter().filter_map(|it| it.resource.origin.span).collect();
    let mut logins = Vec::new();
    world.peek(eval, || {
        for instance in eval.instances(|it| {
            is_primary(it)
                || managed.contains(&it.header)
                || (is_sample && is_resource(it, &[SERVICE_ACCOUNT, TOPIC, IAM_MEMBER]))
        }) {
            let provider = calls::provider_of(&instance).unwrap_or("google");
            let setting = |name| {
                let value = eval.provider_setting(&instance, provider, name);
                value.map(|value| to_node(eval, &value)).filter(is_set).unwrap_or_default()
            };
            let login = Login {
                folder: folder.to_owned(),
                access_token: setting("access_token"),
                credentials: setting("credentials"),
                impersonate: setting("impersonate_service_account"),
                delegates: setting("impersonate_service_account_delegates"),
            };
            if !logins.contains(&login) {
                logins.push(login);
            }
        }
    });
    logins
}

/// The provider takes an empty value for none.
fn is_set(node: &Node) -> bool {
    node.as_str() != Some("") && node.as_list().is_none_or(|items| !items.is_empty())
}
