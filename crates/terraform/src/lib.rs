//! Terraform to Spec and back: plain resources and the known modules.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

pub mod builder;
pub mod export;
pub mod fabric;
pub mod folder;
pub mod gke_module;
pub mod inputs;
pub mod provider;
mod reading;
mod suggest;
#[cfg(test)]
mod testing;
pub mod typhoon;
pub mod value;

pub use reading::ReaderState;
