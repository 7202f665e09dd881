//! What the caller knows and the language does not.

use std::fmt::Arguments;
use std::rc::Rc;

use crate::syntax::Body;
use crate::{BuiltIn, Evaluator, Installed, Instance, Value};

pub trait Host {
    /// Whether the host implements the module at `source`. No files are then read for it.
    fn built_in(&self, _source: &str, _version: Option<&str>, _call: &Body) -> Option<BuiltIn> {
        None
    }

    /// Whether the downloaded files of such a module are to be read all the same.
    fn prefers_files(
        &self,
        _source: &str,
        _version: Option<&str>,
        _installed: Option<&Installed>,
    ) -> bool {
        false
    }

    /// The inputs of such a module, each with whether it is a string, a number or a bool.
    fn built_in_inputs(&self, _source: &str, _version: Option<&str>) -> Vec<(&'static str, bool)> {
        Vec::new()
    }

    /// An attribute of a resource, a data source or a block inside one, or an output of a module
    /// that has no files. It is asked for once. `None` makes it unknown.
    fn attribute(&self, eval: &Evaluator, of: &Rc<Instance>, name: &str) -> Option<Value> {
        eval.argument(of, name).filter(|value| !value.is_null())
    }

    /// A value that stands in for an attribute, an output or a part of an unknown, by its full
    /// address: `module.vpc.subnets_names[0]`.
    fn given(&self, _reference: Arguments<'_>) -> Option<Value> {
        None
    }

    /// The result of `provider::NAME::FUNCTION(..)`. `None` makes it unknown.
    fn function(&self, _name: &str, _arguments: &[Value]) -> Option<Value> {
        None
    }
}

/// Knows nothing: a block's attributes are its written arguments.
pub struct NoHost;

impl Host for NoHost {}
