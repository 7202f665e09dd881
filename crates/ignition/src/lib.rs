//! Container Linux Config and Butane to Ignition, with merging and validation.
//!
//! Each document is decoded against a table of fields into a tree that has Ignition's names and
//! remembers where every value was written. Its sugar is expanded and it is validated alone. The
//! trees are then merged and validated again, so that a clash can name both of its sides.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod butane;
mod clc;
mod compile;
mod config;
mod convert;
pub mod data_url;
mod decode;
mod diff;
mod document;
mod files;
mod language;
mod merge;
mod parse;
mod report;
mod schema;
mod spec_version;
mod tree;
mod validate;

pub use clc::Platform;
pub use compile::{Compiled, Options, USER_DATA_LIMIT, compile, compile_for_image};
pub use config::Config;
pub use diff::{EntryAction, EntryChange, changes};
pub use document::Document;
pub use merge::merge_json;
pub use report::Strictness;
pub use spec_version::SpecVersion;
