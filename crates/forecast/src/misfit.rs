//! Why no node takes a pod, and how to say so.

use std::collections::BTreeSet;

use gkeel_gke::added::{GPU, POOL_LABEL};
use gkeel_live::{Pod, Taint};

use crate::load::Load;
use crate::selection::Selection;
use crate::storage::Storage;

/// In the order in which a node is asked. The greatest is thus that of the node that came nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit<'a> {
    NoNode,
    Labels,
    Taint {
        key: &'a str,
        value: &'a str,
        effect: &'a str,
    },
    /// Each has the volume's position among those of the pod.
    Volume(usize),
    DiskType(usize),
    /// With the resource, where one alone is short.
    Room(Option<&'a str>),
    Port(u16),
    /// Each has its topology key.
    AntiAffinity(&'a str),
    Affinity(&'a str),
    Spread(&'a str),
}

impl Misfit<'_> {
    /// Whether it may not have come about, had other pods been placed otherwise.
    pub fn depends_on_others(&self) -> bool {
        *self >= Self::Room(None)
    }

    pub fn explain(&self, pod: &Pod, storage: &Storage<'_>) -> String {
        let volume = |position| storage.volumes_of(pod).nth(position);
        let name = |position| volume(position).map_or("", |it| it.metadata.name.as_str());
        match *self {
            Self::NoNode => "no node remains that is Ready and not cordoned".to_owned(),
            Self::Labels => explain_labels(pod),
            Self::Taint { key, value, effect } => {
                format!("it has no toleration for the taint {}", Taint::new(key, value, effect))
            }
            Self::Volume(it) => format!(
                "its volume {} is in a zone, or on a node, that no remaining pool has",
                name(it)
            ),
            Self::DiskType(it) => format!(
                "its volume {} is a {} disk, which the remaining machines cannot attach",
                name(it),
                volume(it).and_then(|it| storage.attachment(it).disk_type).unwrap_or_default()
            ),
            Self::Room(Some("pods")) => {
                "every node that suits it is at its limit of pods".to_owned()
            }
            Self::Room(Some(resource)) => {
                let amount = amount(resource, Load::requested(pod).amount(resource));
                format!("it requests {amount}, and no node that suits it has that much free")
            }
            Self::Room(None) => {
                "no node that suits it has room for all that it requests".to_owned()
            }
            Self::Port(port) => format!("its host port {port} is taken on every node with room"),
            Self::AntiAffinity(key) => {
                format!("anti-affinity by {key} keeps it off every node with room")
            }
            Self::Affinity(key) => {
                format!("no node with room is near the pods that it must be with (by {key})")
            }
            Self::Spread(key) => format!("no node with room keeps its spread over {key}"),
        }
    }
}

fn explain_labels(pod: &Pod) -> String {
    let keys: BTreeSet<_> = Selection::of(pod).keys().collect();
    if keys.len() == 1 && keys.contains(POOL_LABEL) {
        return format!(
            "it selects the old pool's name ({POOL_LABEL}); select {} instead",
            gkeel_gke::pool_name::LABEL
        );
    }
    let keys = Vec::from_iter(keys).join(", ");
    format!("no remaining node has the labels that it selects ({keys})")
}

fn amount(resource: &str, thousandths: i64) -> String {
    let units = thousandths as f64 / 1000.0;
    let is_bytes =
        matches!(resource, "memory" | "ephemeral-storage") || resource.starts_with("hugepages-");
    match resource {
        "cpu" => format!("{units} CPU"),
        GPU => format!("{units} GPU"),
        _ if is_bytes => format!("{} MiB of {resource}", (units / 1_048_576.0).ceil()),
        _ => format!("{units} of {resource}"),
    }
}
