//! The fields of each language, as tables.

pub mod butane;
pub mod clc;

use crate::SpecVersion;
use crate::report::Report;
use crate::tree::{Node, Value};

#[derive(Clone, Copy, Debug)]
pub enum Type {
    Bool,
    Int,
    Text,
    List(&'static Type),
    Object(&'static [Field]),
    /// An object with the fields of several tables.
    Joined(&'static [&'static [Field]]),
}

pub const TEXTS: Type = Type::List(&Type::Text);

impl Type {
    pub fn fields(self) -> impl Iterator<Item = &'static Field> {
        let (own, joined): (&[_], &[&[_]]) = match self {
            Self::Object(fields) => (fields, &[]),
            Self::Joined(tables) => (&[], tables),
            _ => (&[], &[]),
        };
        own.iter().chain(joined.iter().copied().flatten())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// As YAML spells it.
    pub name: &'static str,
    pub ty: Type,
    /// The first spec that has it. For sugar, the spec of the first Butane version that has it.
    pub since: SpecVersion,
    /// The compiler expands it; Ignition has no such field.
    pub sugar: bool,
    /// Its zero value is the same as leaving it out.
    pub omit_zero: bool,
    pub secret: bool,
}

pub const fn field(name: &'static str, ty: Type) -> Field {
    Field { name, ty, since: SpecVersion::V2_0, sugar: false, omit_zero: false, secret: false }
}

impl Field {
    pub const fn since(self, since: SpecVersion) -> Self {
        Self { since, ..self }
    }

    pub const fn sugar(self) -> Self {
        Self { sugar: true, ..self }
    }

    pub const fn omit_zero(self) -> Self {
        Self { omit_zero: true, ..self }
    }

    pub const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// As Ignition spells it: `size_mib` is `sizeMiB`.
    pub fn json_name(&self) -> String {
        let mut words = self.name.split('_');
        let mut name = words.next().unwrap_or_default().to_owned();
        for word in words.map(|word| if word == "mib" { "miB" } else { word }) {
            let mut letters = word.chars();
            name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
            name.extend(letters);
        }
        name
    }
}

/// Reports each field of a compiled config that `spec` does not have yet.
pub fn check_fits(node: &Node, ty: Type, spec: SpecVersion, report: &mut Report) {
    if let (Value::List(items), Type::List(ty)) = (&node.value, ty) {
        items.iter().for_each(|item| check_fits(item, *ty, spec, report));
    }
    for field in ty.fields() {
        let Some(value) = node.get(&field.json_name()) else { continue };
        // An empty `compression` is the compiler's own mark, and is left out where it cannot be.
        if field.since <= spec || (field.name == "compression" && value.is_zero()) {
            check_fits(value, field.ty, spec, report);
        } else {
            let Field { name, since, .. } = field;
            report.error(
                value.place,
                format!("`{name}` needs spec {since}, but the output is {spec}"),
            );
        }
    }
}
