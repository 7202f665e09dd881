//! The languages that a document can be written in.

use std::fmt;

use crate::SpecVersion;
use crate::butane::ButaneVersion;
use crate::schema::{self, Type};

#[derive(Clone, Copy, Debug)]
pub enum Language {
    Clc,
    Butane(ButaneVersion),
    /// Ignition's own JSON.
    Ignition(SpecVersion),
}

impl Language {
    /// The spec that it compiles to when alone.
    pub fn spec(self) -> SpecVersion {
        match self {
            Self::Clc => SpecVersion::V2_3,
            Self::Butane(dialect) => dialect.spec,
            Self::Ignition(spec) => spec,
        }
    }

    pub fn schema(self) -> Type {
        match self {
            Self::Clc => schema::clc::CONFIG,
            Self::Butane(dialect) => dialect.schema(),
            Self::Ignition(_) => schema::butane::CONFIG,
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clc => f.write_str("Container Linux Config"),
            Self::Butane(dialect) => write!(f, "Butane ({dialect})"),
            Self::Ignition(spec) => write!(f, "Ignition {spec}"),
        }
    }
}
