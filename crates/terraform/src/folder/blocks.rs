//! What sort of block a declaration is, and what reading one gives.

use gkeel_hcl::{Callee, Declaration, Mode, Name};
use gkeel_kinds::terraform::ManagedWhen;
use gkeel_spec::{Kind, Resource};

use crate::provider;

/// A resource, and the address of the block or module call that declares it.
pub struct Managed {
    pub address: Name,
    pub resource: Resource,
}

pub fn is_resource(declaration: &Declaration, types: &[&str]) -> bool {
    declaration.mode == Mode::Resource && types.contains(&&*declaration.kind)
}

/// The kind of a `resource` block, and when gkeel manages it.
pub fn management(declaration: &Declaration) -> Option<(Kind, ManagedWhen)> {
    let kind =
        provider::kind_of(&declaration.kind).filter(|_| declaration.mode == Mode::Resource)?;
    Some((kind, provider::terraform(kind)?.managed))
}

/// Whether a block is managed whatever refers to it.
pub fn is_primary(declaration: &Declaration) -> bool {
    matches!(management(declaration), Some((_, ManagedWhen::Always)))
        || declaration.call().is_some_and(|call| matches!(call.target, Callee::BuiltIn(_)))
}
