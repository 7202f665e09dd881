//! A call's arguments, checked against the inputs that a known module has at the pinned version.
//!
//! Find the [`Module`] by its folder, [`Module::resolve`] the pin, then [`Inputs::read`].

mod convert;
mod sample;
mod table;
#[cfg(test)]
mod tests;
mod types;
mod version;

use std::sync::Arc;

use gkeel_diag::{Diagnostic, rule};
use gkeel_spec::{Author, Map, Node, Origin, Value};
use table::InputRow;
pub use table::Module;
pub use version::{ModuleVersion, Pin};

use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::suggest::did_you_mean;
use crate::value::supplied;

static NULL: Node = Node {
    value: Value::Null,
    origin: Origin {
        span: None,
        key: None,
        indirect: false,
        spelling: None,
        holder: None,
        author: Author::Tool,
        secret: false,
    },
};

/// Every input of one call, converted to its type and with defaults filled in.
///
/// Each value's origin has the input or attribute as its spelling and, below the top, the input as
/// its holder. A default has the call's span. A value in error is unknown.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub module: Module,
    pub version: ModuleVersion,
    /// A map, whose origin is the call's.
    pub values: Node,
}

impl Inputs {
    /// `arguments` is a map without `source`, `version` and the other meta-arguments.
    pub fn read(
        module: Module,
        version: ModuleVersion,
        arguments: &Node,
        reading: &mut ReaderState<'_>,
    ) -> Self {
        let call = &arguments.origin;
        let mut values = Map::with_capacity_and_hasher(160, Default::default());
        for row in module.inputs(version) {
            let given = arguments.as_map().and_then(|given| given.get(row.name));
            let value = match given.filter(|given| row.nullable || !given.is_null()) {
                Some(given) => convert::input(row.ty(), given, row.spelling(), reading),
                None => default(row, module, call, reading),
            };
            values.insert(row.name.to_owned(), value);
        }
        for (name, given) in arguments.as_map().into_iter().flatten() {
            if !values.contains_key(name) {
                reading.report(unknown_input(module, version, name, given));
            }
        }
        Self { module, version, values: Node::new(values, call.clone()) }
    }

    /// The value at a dotted path, or the unknown in its way. Null where there is none.
    pub fn get(&self, path: &str) -> &Node {
        self.values.at(path).unwrap_or(&NULL)
    }

    pub fn on(&self, path: &str) -> When {
        When::on(self.get(path))
    }

    pub fn filled(&self, path: &str) -> When {
        When::filled(self.get(path))
    }

    pub fn not_null(&self, path: &str) -> When {
        When::not_null(self.get(path))
    }

    /// Whether the pinned release is this one or a later one.
    pub fn since(&self, major: u16, minor: u16) -> bool {
        self.version >= ModuleVersion(major, minor, 0)
    }

    /// A value that the module always supplies.
    pub fn fixed(&self, value: impl Into<Value>) -> Node {
        supplied(&self.values.origin, value)
    }

    pub fn unknown(&self, what: impl AsRef<str>) -> Node {
        self.fixed(Value::Unknown(what.as_ref().into()))
    }

    pub fn arguments(&self) -> Arguments {
        Arguments::new(&self.values.origin)
    }

    /// Whether the module has this input at this version.
    pub fn has(&self, name: &str) -> bool {
        self.values.as_map().is_some_and(|values| values.contains_key(name))
    }
}

fn default(row: &InputRow, module: Module, call: &Origin, reading: &mut ReaderState<'_>) -> Node {
    let origin = Origin {
        span: call.anchor(),
        spelling: Some(Arc::clone(row.spelling())),
        author: Author::ModuleDefault,
        ..Origin::default()
    };
    let Some(default) = row.default() else {
        let message = format!("{module} needs the input `{}`", row.name);
        reading.report(Diagnostic::error(rule::MISSING_REQUIRED_INPUT, message).at(origin.span));
        return Node::new(Value::Unknown(row.name.into()), origin);
    };
    let default = Node::from_json(default, &origin);
    match default.value {
        Value::List(_) | Value::Map(_) => {
            convert::input(row.ty(), &default, row.spelling(), reading)
        }
        _ => default,
    }
}

fn unknown_input(module: Module, version: ModuleVersion, name: &str, given: &Node) -> Diagnostic {
    let message = format!("{module} has no input `{name}` at {version}");
    let unknown = Diagnostic::error(rule::UNKNOWN_INPUT, message).at(given.origin.place_of_key());
    if let Some(elsewhere) = module.where_else(name, version) {
        return unknown.help(elsewhere);
    }
    let known: Vec<_> = module.input_names(version).collect();
    did_you_mean(unknown, name, &known, given.origin.key)
}
