//! What a pod asks of a node's labels and name.

use gkeel_live::{Labels, Node, NodeSelector, Pod};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Selection<'a> {
    labels: &'a Labels,
    affinity: Option<&'a NodeSelector>,
}

impl<'a> Selection<'a> {
    pub fn of(pod: &'a Pod) -> Self {
        Self { labels: &pod.spec.node_selector, affinity: pod.required_affinity() }
    }

    pub fn admits(&self, node: &Node) -> bool {
        let labels = &node.metadata.labels;
        self.labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.affinity.is_none_or(|affinity| affinity.admits(node.name(), labels))
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.labels.keys().map(String::as_str).chain(keys_of(self.affinity))
    }
}

pub fn keys_of(selector: Option<&NodeSelector>) -> impl Iterator<Item = &str> {
    selector.into_iter().flat_map(NodeSelector::requirements).map(|it| it.key.as_str())
}
