//! What the sandbox knows of one collection of Compute Engine.

use serde_json::Value;

use super::ComputeId;
use crate::cloud::SimulatedCloud;
use crate::error::Result;

pub struct Collection {
    pub plural: &'static str,
    /// The `kind` without its `compute#`.
    pub singular: &'static str,
    scopes: &'static [&'static str],
    pub patchable: bool,
    /// Fills in defaults and checks the result.
    pub finish: fn(&SimulatedCloud, &ComputeId, &mut Value) -> Result<()>,
}

impl Collection {
    pub const fn new(
        plural: &'static str,
        singular: &'static str,
        scopes: &'static [&'static str],
        finish: fn(&SimulatedCloud, &ComputeId, &mut Value) -> Result<()>,
    ) -> Self {
        Self { plural, singular, scopes, patchable: false, finish }
    }

    pub const fn patchable(self) -> Self {
        Self { patchable: true, ..self }
    }

    pub fn is_in(&self, scope: &str) -> bool {
        self.scopes.iter().any(|kind| scope.starts_with(kind))
    }

    /// The name of its message, if the schema has one.
    pub fn message(&self) -> Option<&'static str> {
        let (initial, rest) = self.singular.split_at_checked(1)?;
        Some(gkeel_schema::message(&format!("compute.{}{rest}", initial.to_uppercase()))?.name)
    }
}
