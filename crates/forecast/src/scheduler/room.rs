//! The first of many nodes that has room, found without asking each.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::load::{Common, shortage};

/// A binary tree in an array. Its leaves hold what each node has free, and every other entry the
/// most of each resource below it.
#[derive(Clone, Default)]
pub struct Room {
    tree: Vec<Common>,
    nodes: usize,
    /// For a request, a slot before which none has room. The tree alone cannot skip full nodes if
    /// some have CPU left and others memory.
    full_before: RefCell<HashMap<Common, usize>>,
}

impl Room {
    fn leaves(&self) -> usize {
        self.tree.len() / 2
    }

    pub fn push(&mut self, free: Common) {
        if self.nodes == self.leaves() {
            let old = self.tree.split_off(self.leaves());
            self.tree = vec![Common::default(); (4 * old.len()).max(2)];
            old.into_iter().enumerate().for_each(|(slot, free)| self.set(slot, free));
        }
        self.set(self.nodes, free);
        self.nodes += 1;
    }

    pub fn set(&mut self, slot: usize, free: Common) {
        let mut entry = self.leaves() + slot;
        let has_grown = free.iter().zip(self.tree[entry]).any(|(now, before)| *now > before);
        // A node that is being pushed lies behind all that are known to be full.
        if has_grown && slot < self.nodes {
            self.full_before.get_mut().clear();
        }
        self.tree[entry] = free;
        while entry > 1 {
            entry /= 2;
            let (left, right) = (self.tree[2 * entry], self.tree[2 * entry + 1]);
            self.tree[entry] = std::array::from_fn(|place| left[place].max(right[place]));
        }
    }

    /// The most of each resource that any one node has free.
    pub fn most(&self) -> Common {
        self.tree.get(1).copied().unwrap_or_default()
    }

    /// The first slot from `start` on that has room for the request.
    pub fn first(&self, start: usize, request: &Common) -> Option<usize> {
        let mut full_before = self.full_before.borrow_mut();
        let known = full_before.entry(*request).or_default();
        let found = self.first_below(1, (0, self.leaves()), start.max(*known), request);
        // A search that began later says nothing of the slots that it left out.
        if start <= *known {
            *known = found.unwrap_or(self.nodes);
        }
        found
    }

    fn first_below(
        &self,
        entry: usize,
        (from, to): (usize, usize),
        start: usize,
        request: &Common,
    ) -> Option<usize> {
        if to <= start || from >= self.nodes || shortage(&self.tree[entry], request).is_some() {
            return None;
        }
        if to - from == 1 {
            return Some(from);
        }
        let middle = from.midpoint(to);
        self.first_below(2 * entry, (from, middle), start, request)
            .or_else(|| self.first_below(2 * entry + 1, (middle, to), start, request))
    }
}

#[test]
fn it_finds_what_asking_each_node_finds_while_nodes_come_fill_and_empty() {
    let amounts = |seed: i64| [seed * 7 % 11, seed * 5 % 13, 1, 0, 0];
    let (mut room, mut nodes) = (Room::default(), Vec::new());
    for step in 0..300 {
        if step % 8 == 0 {
            nodes.push(amounts(step));
            room.push(amounts(step));
        } else {
            let slot = step as usize * 17 % nodes.len();
            nodes[slot] = amounts(step * 3);
            room.set(slot, nodes[slot]);
        }
        for (start, cpu, memory) in (0..40).flat_map(|it| [(it, 9, 9), (it, 3, 12), (it, 11, 0)]) {
            let request = [cpu, memory, 1, 0, 0];
            let asked = (start..nodes.len()).find(|it| shortage(&nodes[*it], &request).is_none());
            assert_eq!(room.first(start, &request), asked);
        }
    }
}
