//! What a folder's files declare, before anything is evaluated.

mod folder;
mod inputs;
mod modules;
mod state_blocks;
mod unit;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;

use gkeel_diag::Span;
use indexmap::IndexMap;

pub use folder::is_configuration;
pub use inputs::{Assignment, Inputs};
pub(crate) use modules::Loader;
pub use state_blocks::Undeclared;

use crate::syntax::{Attribute, Block, Body};
use crate::value::{Name, Type};

/// How a call to a module that the host implements is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BuiltIn {
    /// `count` is an ordinary input, as it was before Terraform 0.13.
    pub count_is_input: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Resource,
    Data,
    Module,
    Provider,
}

/// A `resource`, `data`, `module` or `provider` block, with its overrides applied.
#[derive(Debug)]
pub struct Declaration {
    pub mode: Mode,
    /// A resource's type, a provider's name, or `module`.
    pub kind: Name,
    /// Of a provider, its alias or nothing.
    pub name: Name,
    pub header: Span,
    pub body: Rc<Body>,
    call: OnceCell<ModuleCall>,
}

impl Declaration {
    /// What a `module` block calls.
    pub fn call(&self) -> Option<&ModuleCall> {
        self.call.get()
    }

    pub(crate) fn module(&self) -> Option<&Rc<Module>> {
        match &self.call()?.target {
            Callee::Files(module) => Some(module),
            _ => None,
        }
    }

    /// Whether `count`, `for_each` or `enabled` decides how many instances it has.
    pub(crate) fn is_repeated(&self) -> bool {
        let has = |name| self.body.expr(name).is_some() && self.is_meta(name);
        has("count") || has("for_each") || self.has_lifecycle_setting("enabled")
    }

    pub fn has_lifecycle_setting(&self, name: &str) -> bool {
        self.body.blocks_of("lifecycle").any(|block| block.body.expr(name).is_some())
    }

    /// Whether an argument or a nested block speaks to Terraform, not to the provider or module.
    pub(crate) fn is_meta(&self, name: &str) -> bool {
        let target = self.call().map(|call| &call.target);
        match name {
            "count" => !matches!(target, Some(Callee::BuiltIn(BuiltIn { count_is_input: true }))),
            "for_each" | "depends_on" | "lifecycle" => true,
            "source" | "version" | "providers" => self.mode == Mode::Module,
            "provider" | "provisioner" | "connection" => self.mode != Mode::Module,
            _ => false,
        }
    }
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.mode {
            Mode::Data => "data.",
            Mode::Provider => "provider.",
            Mode::Resource | Mode::Module => "",
        };
        let dot = if self.name.is_empty() { "" } else { "." };
        write!(f, "{prefix}{}{dot}{}", self.kind, self.name)
    }
}

#[derive(Debug)]
pub struct ModuleCall {
    pub source: String,
    pub version: Option<String>,
    pub target: Callee,
    /// What `init` downloaded for it. The call may since have been edited.
    pub installed: Option<Installed>,
}

/// An entry of the record that `init` keeps.
#[derive(Clone, Debug)]
pub struct Installed {
    dir: PathBuf,
    pub source: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug)]
pub enum Callee {
    Files(Rc<Module>),
    BuiltIn(BuiltIn),
    /// It lives elsewhere and has not been downloaded.
    NotInstalled,
    /// An error has said why it cannot be read.
    Broken,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub block: Block,
    pub kind: OnceCell<Type>,
}

impl Variable {
    pub fn is_sensitive(&self) -> bool {
        let set = |flag| self.block.body.expr(flag).is_some_and(|value| value.is_true());
        set("sensitive") || set("ephemeral")
    }
}

/// The files of one folder.
#[derive(Debug, Default)]
pub struct Module {
    /// From the root module's folder.
    pub(crate) dir: PathBuf,
    pub(crate) variables: IndexMap<Name, Variable>,
    pub(crate) locals: IndexMap<Name, Attribute>,
    pub(crate) outputs: IndexMap<Name, Block>,
    /// In the order written.
    pub(crate) declarations: Vec<Rc<Declaration>>,
    pub(crate) backend: Option<Rc<Block>>,
    /// Its `removed` and `import` blocks.
    state_blocks: Vec<Block>,
    /// Places in `declarations`, by name.
    named: HashMap<Name, Vec<usize>>,
    /// A syntax error may have hidden a declaration.
    pub(crate) damaged: bool,
}

impl Module {
    fn declare(&mut self, mode: Mode, kind: Name, name: Name, header: Span, body: Rc<Body>) {
        self.named.entry(name.clone()).or_default().push(self.declarations.len());
        let call = OnceCell::new();
        self.declarations.push(Rc::new(Declaration { mode, kind, name, header, body, call }));
    }

    pub(crate) fn find(&self, mode: Mode, kind: &str, name: &str) -> Option<&Rc<Declaration>> {
        let named = self.named.get(name)?.iter().filter_map(|at| self.declarations.get(*at));
        named.into_iter().find(|found| found.mode == mode && &*found.kind == kind)
    }
}
