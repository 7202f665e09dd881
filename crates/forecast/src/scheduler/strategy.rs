//! The orders in which pods are placed.

use std::cmp::Reverse;
use std::collections::HashMap;

use gkeel_live::Node;

use super::Solution;
use super::board::{Board, Choice};
use crate::misfit::Misfit;

/// How often pods are offered again to the heirs of their nodes, as a spread needs.
const ROUNDS_WITH_HEIRS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// The pods with the fewest choices go first, and fill one node after another.
    ChoosiestFirst,
    /// The pods that shared a node share a new one. So what fits now fits on like nodes, however
    /// tightly it is packed.
    AsBefore,
    LargestFirst(Choice),
}

impl Strategy {
    pub const ALL: [Self; 4] = [
        Self::ChoosiestFirst,
        Self::AsBefore,
        Self::LargestFirst(Choice::InTurn),
        Self::LargestFirst(Choice::First),
    ];

    pub fn run<'a>(self, mut board: Board<'_, 'a>) -> Solution<'a> {
        let mut waiting = self.order(&board);
        if self == Self::AsBefore {
            move_to_heirs(&mut board, &mut waiting);
        }
        let choice = if let Self::LargestFirst(choice) = self { choice } else { Choice::First };
        let mut refused = Vec::new();
        // A pod that is placed can open a domain to one that was refused. Each round but the last
        // places some pod.
        loop {
            let left = place_each(&mut board, &waiting, choice);
            let may_change = |(mover, refusal): &(usize, Misfit<'_>)| {
                let rules = &board.model.demands[board.model.movers[*mover].0].rules;
                left.len() < waiting.len()
                    && refusal.depends_on_others()
                    && !(rules.together.is_empty() && rules.spread.is_empty())
            };
            let (again, settled): (Vec<_>, Vec<_>) = left.iter().copied().partition(may_change);
            refused.extend(settled);
            if again.is_empty() {
                return Solution { refused, grown: board.grown };
            }
            waiting = again.into_iter().map(|(mover, _)| mover).collect();
        }
    }

    /// The movers' positions, with replicas side by side.
    fn order(self, board: &Board<'_, '_>) -> Vec<usize> {
        let (model, most) = (board.model, board.most_free());
        let rank = |number: usize| {
            let demand = &model.demands[number];
            let shares = demand.load.common.iter().zip(most);
            let size =
                shares.map(|(own, most)| *own as f64 / most.max(1) as f64).fold(0.0, f64::max);
            let is_free = demand.ports.is_empty()
                && demand.counted_in.is_empty()
                && demand.rules == Default::default();
            let choosiness = match self {
                Self::LargestFirst(_) => None,
                // A pod that must be with others comes after them.
                _ => Some((board.choices(number), is_free, !demand.rules.together.is_empty())),
            };
            (choosiness, Reverse((size * 1e6) as u64))
        };
        let mut replicas = vec![Vec::new(); model.demands.len()];
        model
            .movers
            .iter()
            .enumerate()
            .for_each(|(mover, (demand, _))| replicas[*demand].push(mover));
        let mut demands: Vec<_> =
            (0..replicas.len()).filter(|it| !replicas[*it].is_empty()).collect();
        demands.sort_by_cached_key(|demand| rank(*demand));
        demands.into_iter().flat_map(|demand| &replicas[demand]).copied().collect()
    }
}

/// Returns those that were refused.
fn place_each<'a>(
    board: &mut Board<'_, 'a>,
    movers: &[usize],
    choice: Choice,
) -> Vec<(usize, Misfit<'a>)> {
    let mut refused = Vec::new();
    let all = &board.model.movers;
    for replicas in movers.chunk_by(|one, next| all[*one].0 == all[*next].0) {
        for (position, mover) in replicas.iter().enumerate() {
            if let Err(refusal) = board.place(all[*mover].0, choice) {
                refused.extend(replicas[position..].iter().map(|mover| (*mover, refusal)));
                break;
            }
        }
    }
    refused
}

/// Gives each old node one new one, and moves what it can of its pods there.
fn move_to_heirs(board: &mut Board<'_, '_>, waiting: &mut Vec<usize>) {
    let mut heirs = HashMap::new();
    for _ in 0..ROUNDS_WITH_HEIRS {
        let before = waiting.len();
        waiting.retain(|mover| {
            let (demand, from) = board.model.movers[*mover];
            let heir = *heirs.entry(from.name()).or_insert_with(|| take_heir(board, demand, from));
            !heir.is_some_and(|heir| board.try_on(demand, heir))
        });
        if waiting.len() == before {
            return;
        }
    }
}

/// The new node most like `old`, of those that suit its choosiest pod.
fn take_heir(board: &mut Board<'_, '_>, demand: usize, old: &Node) -> Option<usize> {
    let (model, homes) = (board.model, board.model.homes_of(demand)?);
    let is_open = |group: &usize| {
        !board.planned[*group].is_empty() && homes.kinds.contains(&model.groups[*group].0)
    };
    let group = (0..model.groups.len()).filter(is_open).max_by_key(|group| {
        let new = &model.future.groups[*group].node;
        let labels = new.metadata.labels.iter();
        let shared = labels.filter(|(key, value)| old.metadata.labels.get(*key) == Some(value));
        (new.zone() == old.zone(), shared.count())
    })?;
    board.planned[group].pop()
}
