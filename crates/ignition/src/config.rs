//! A finished config, and its JSON.

use serde_json::Value as Json;

use crate::tree::Node;
use crate::{SpecVersion, data_url};

/// A merged and validated Ignition config. It may hold secrets.
#[derive(Clone, Debug)]
pub struct Config {
    spec: SpecVersion,
    plain: Json,
    packed: Json,
}

impl Config {
    /// Contents are compressed only now, so that no snippet has inherited a `compression`.
    pub(crate) fn new(mut tree: Node, spec: SpecVersion) -> Self {
        tree.put("ignition.version", spec.to_string());
        let plain = tree.to_json();
        tree.walk_mut(&mut |node| pack(node, spec));
        Self { spec, plain, packed: tree.to_json() }
    }

    pub fn spec(&self) -> SpecVersion {
        self.spec
    }

    /// What a machine is given.
    pub fn json(&self) -> &Json {
        &self.packed
    }

    /// The same config with nothing compressed, which is the same whatever the compressor does.
    pub fn uncompressed(&self) -> &Json {
        &self.plain
    }
}

/// Shortens contents that the compiler embedded, which an empty `compression` marks.
fn pack(resource: &mut Node, spec: SpecVersion) {
    if resource.get("compression").and_then(Node::as_text) != Some("") {
        return;
    }
    if let Some(bytes) = data_url::decode(resource.text("source")).filter(|_| !spec.is_v2()) {
        let (source, compression) = data_url::shortest(&bytes, spec >= SpecVersion::V3_1);
        resource.put("source", source);
        resource.put("compression", compression);
    }
    if spec < SpecVersion::V3_1 {
        resource.take("compression");
    }
}
