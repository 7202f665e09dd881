//! The description of a pool, and its defaults.

use std::path::PathBuf;

use gkeel_ignition::Document;
use gkeel_spec::{Node, Resource, Value};
use serde_json::json;

use crate::Release;

/// The defaults that a pool shares with a control plane, which are Typhoon's.
pub(crate) const IMAGE: &str = "flatcar-stable";
pub(crate) const MACHINE_TYPE: &str = "n1-standard-1";
pub(crate) const DISK_SIZE_GB: i64 = 30;
pub(crate) const DISK_TYPE: &str = "pd-standard";
pub(crate) const SERVICE_CIDR: &str = "10.3.0.0/16";

#[derive(Debug)]
pub struct Pool {
    /// Of kind `WorkerPool`. Its location is the region, and its body is a document's `spec`.
    pub declared: Resource,
    pub texts: Texts,
}

/// What the body's `kubeconfig`, `base`, `snippets` and `filesDir` stand for, read from wherever they are.
#[derive(Debug, Default)]
pub struct Texts {
    pub kubeconfig: Option<String>,
    /// In place of the kubeconfig, while the control plane that gives it has no keys.
    pub awaited: Option<Node>,
    pub base: Option<Document>,
    pub snippets: Vec<Document>,
    pub files_dir: Option<PathBuf>,
}

impl Pool {
    /// The value at a dotted path of the body, or the unknown value that should hold it.
    pub(crate) fn get(&self, path: &str) -> Option<&Node> {
        self.declared.body.at(path)
    }

    pub(crate) fn fill_defaults(&mut self) {
        let current = Release::CURRENT.to_string();
        self.declared.fill_defaults(&[
            ("size", json!(1)),
            ("network", json!("default")),
            ("machineType", json!(MACHINE_TYPE)),
            ("image", json!(IMAGE)),
            ("diskSizeGb", json!(DISK_SIZE_GB)),
            ("diskType", json!(DISK_TYPE)),
            ("canIpForward", json!(true)),
            ("serviceCidr", json!(SERVICE_CIDR)),
            ("clusterDomain", json!("cluster.local")),
            ("kubeletVersion", json!(current)),
            ("layout", json!(current)),
            ("strict", json!(true)),
        ]);
    }
}

/// Text made from another value. It keeps that value's origin, and is unknown if that value is.
pub(crate) fn derived(from: &Node, make: impl FnOnce(&str) -> String) -> Node {
    let value = from.as_str().map_or_else(|| from.value.clone(), |text| Value::from(make(text)));
    Node::new(value, from.origin.clone())
}
