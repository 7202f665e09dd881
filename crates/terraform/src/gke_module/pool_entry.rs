//! An entry of `node_pools`, read as the pinned release of the module reads it.

use std::rc::Rc;

use gkeel_spec::{Author, Node, Origin, Value};

use crate::builder::{Arguments, When};
use crate::inputs::Inputs;
use crate::value::{blocks, derived};

#[derive(Clone)]
pub struct PoolEntry<'a> {
    pub entry: &'a Node,
    pub windows: bool,
    /// The keys that the pinned release reads, in order.
    pub keys: Rc<[&'static str]>,
}

impl<'a> PoolEntry<'a> {
    /// An unknown list counts as one unknown entry.
    pub fn all(inputs: &'a Inputs) -> Vec<Self> {
        let keys: Rc<[_]> = inputs.module.pool_keys(inputs.version).collect();
        let lists = [(inputs.get("node_pools"), false), (inputs.get("windows_node_pools"), true)];
        let entries = lists.into_iter().flat_map(|(list, windows)| {
            blocks(list).iter().filter(|entry| !entry.is_null()).map(move |entry| (entry, windows))
        });
        entries.map(|(entry, windows)| Self { entry, windows, keys: Rc::clone(&keys) }).collect()
    }

    pub fn reads(&self, key: &str) -> bool {
        self.keys.binary_search(&key).is_ok()
    }

    /// Whether the entry holds a key that is read, even as null.
    pub fn has(&self, key: &str) -> When {
        When::of(self.entry, |entry| entry.as_map().is_some_and(|map| map.contains_key(key)))
            & self.reads(key)
    }

    /// A key's value. Null if the entry lacks it or the release does not read it.
    pub fn get(&self, key: &str) -> Node {
        // Most keys are not written, which is quicker to find than whether they are read.
        let value = self.written(key);
        if value.is_null() || self.reads(key) { value } else { Node::default() }
    }

    /// A key's value, whether or not the release reads it from every pool.
    pub fn written(&self, key: &str) -> Node {
        let Some(value) = self.entry.at(key) else { return Node::default() };
        let mut value = value.clone();
        value.origin.spelling = Some(key.into());
        value
    }

    /// Terraform's `lookup`, for a key that the release reads. Otherwise null.
    pub fn or(&self, key: &str, default: impl Into<Value>) -> Node {
        if !self.reads(key) || self.has(key) != When::No {
            return self.get(key);
        }
        let origin = Origin {
            span: self.entry.get("name").unwrap_or(self.entry).origin.anchor(),
            key: None,
            indirect: false,
            spelling: Some(key.into()),
            holder: self.entry.origin.holder.clone(),
            author: Author::ModuleDefault,
            secret: false,
        };
        Node::new(default, origin)
    }

    /// A key's value, or else another input's.
    pub fn or_else(&self, key: &str, other: &Node) -> Node {
        self.has(key).pick(self.get(key), other)
    }

    pub fn name(&self) -> Node {
        let name = self.get("name");
        When::filled(&name).pick(&name, derived(self.entry, Value::Unknown("name".into())))
    }

    pub fn autoscales(&self) -> When {
        When::on(&self.or("autoscaling", true))
    }

    /// Sets the arguments that have their key's name.
    pub fn pass(&self, block: &mut Arguments, keys: &[&str]) {
        keys.iter().for_each(|key| block.set(key, self.get(key)));
    }

    /// A key that holds a list as text with commas.
    pub fn split(&self, key: &str) -> Node {
        let given = self.get(key);
        let Some(text) = given.as_str() else { return given };
        derived(
            &given,
            text.split(',').map(|item| derived(&given, item.trim())).collect::<Vec<_>>(),
        )
    }
}
