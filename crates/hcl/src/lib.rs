//! Evaluates a Terraform folder as OpenTofu would, without providers, state or a network.
//!
//! An [`Evaluator`] loads the folder and its modules, and then computes only what it is asked for,
//! one attribute at a time. What a provider would know comes from the caller's [`Host`]; what nobody
//! knows is [`Data::Unknown`], which flows through expressions. So does the result of an error, so
//! that one run finds every independent mistake.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod config;
mod eval;
mod functions;
mod host;
pub mod syntax;
pub mod terragrunt;
mod value;

use gkeel_diag::Span;

pub use config::{
    Assignment, BuiltIn, Callee, Declaration, Inputs, Installed, Mode, ModuleCall, Undeclared,
    is_configuration,
};
pub use eval::{Evaluator, Ignored, Instance, Lifecycle};
pub use host::{Host, NoHost};
pub use value::{Data, Field, Handle, Map, MapKind, Name, Number, Seq, SeqKind, Str, Type, Value};

/// Runs one level of a recursion whose depth the input decides.
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 * 1024, 4 * 1024 * 1024, level)
}

fn covers(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}
