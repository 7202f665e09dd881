//! The client for Google Cloud and Kubernetes. It knows how to make a call, never why.
//!
//! Everything goes through a [`Transport`]: [`Google`] for the real thing, or an [`Endpoint`] that
//! stands in for every API at once.

mod client;
mod credentials;
mod decode;
mod endpoint;
mod error;
mod google;
mod groups;
mod http;
mod kubeconfig;
mod kubernetes;
mod log;
mod lookup;
mod observe;
mod operation;
mod patience;
mod plane;
mod probe;
mod proxy;
mod redact;
mod replacements;
mod reply;
mod request;
mod rest;
#[cfg(test)]
mod tests;
mod workloads;

pub use client::Cloud;
pub use credentials::{Credentials, Environment, Given, Token, gcloud_folder, variable};
pub use endpoint::Endpoint;
pub use error::{Class, Error, Refusal, Result};
pub use google::{Address, Google, Reach};
pub use kubeconfig::Kubeconfig;
pub use kubernetes::Kubernetes;
pub use log::{LOG_TARGET, SecretsPending};
pub use operation::{Operation, Progress};
pub use patience::{OUTAGE, QUIET, backoff};
pub use proxy::ProxyUrl;
pub use replacements::Replicas;
pub use request::{Method, Reply, Request, Service, Transport};
