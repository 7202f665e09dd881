//! Finds nodes for pods by kube-scheduler's filters.
//!
//! Where pods compete for room, the outcome depends on their order. So several orders are tried,
//! and a pod is refused only in the best of them.

mod board;
mod census;
mod peers;
mod room;
mod strategy;

use std::collections::HashSet;

use gkeel_live::{Namespace, Node, Pod};
use indexmap::{IndexMap, IndexSet};

use self::board::Board;
pub use self::peers::binding_spreads;
use self::peers::{Peers, Rules};
use self::strategy::Strategy;
use crate::fit::{Fit, Likeness};
use crate::load::{HostPort, Load};
use crate::misfit::Misfit;
use crate::storage::Storage;
use crate::{Future, Group};

#[derive(Clone)]
pub struct Problem<'a> {
    pub nodes: Vec<Occupied<'a>>,
    /// For each of the future's groups, the pods that run on every new node.
    pub daemons: Vec<Vec<&'a Pod>>,
    pub movers: Vec<Mover<'a>>,
    pub future: &'a Future,
    pub storage: &'a Storage<'a>,
    pub namespaces: &'a [Namespace],
}

#[derive(Clone)]
pub struct Occupied<'a> {
    pub node: &'a Node,
    pub residents: Vec<&'a Pod>,
    /// Movers that keep their room here until they restart.
    pub lingering: Vec<&'a Pod>,
}

/// A pod that needs a node.
#[derive(Clone, Copy)]
pub struct Mover<'a> {
    pub pod: &'a Pod,
    pub from: &'a Node,
}

pub struct Solution<'a> {
    /// The movers that got no node, by their positions.
    pub refused: Vec<(usize, Misfit<'a>)>,
    /// For each group, the nodes that its autoscaler added.
    pub grown: Vec<usize>,
}

/// All that placement knows of a pod. Replicas share one.
#[derive(PartialEq, Eq, Hash)]
struct Demand<'a> {
    /// The number of a mover's fit.
    fit: Option<usize>,
    load: Load<'a>,
    ports: Vec<HostPort<'a>>,
    rules: Rules,
    /// The tallies that count it.
    counted_in: Vec<usize>,
}

/// The kinds of node that a fit may go to. No pod can tell nodes of one kind apart, but by name.
struct Homes<'a> {
    kinds: Vec<usize>,
    /// Whether each node of those kinds must still be asked.
    names_nodes: bool,
    /// What the nearest of the other kinds says.
    refusal: Misfit<'a>,
}

/// A problem in numbers: the part of it that no placement changes.
struct Model<'a> {
    future: &'a Future,
    peers: Peers<'a>,
    fits: IndexSet<Fit<'a>>,
    /// One for each fit.
    homes: Vec<Homes<'a>>,
    demands: IndexSet<Demand<'a>>,
    /// The keys of the node labels that some pod looks at.
    keys: HashSet<&'a str>,
    kinds: IndexMap<Likeness<'a>, &'a Node>,
    /// For each group, its kind and the demands of its daemons.
    groups: Vec<(usize, Vec<usize>)>,
    /// The demand of each mover, and the node that it leaves.
    movers: Vec<(usize, &'a Node)>,
}

pub fn solve<'a>(problem: &Problem<'a>) -> Solution<'a> {
    let mut best = Solution { refused: Vec::new(), grown: vec![0; problem.future.groups.len()] };
    if problem.movers.is_empty() {
        return best;
    }
    let (model, residents) = Model::new(problem);
    let board = Board::new(&model, problem, &residents);
    for (attempt, strategy) in Strategy::ALL.into_iter().enumerate() {
        let solution = strategy.run(board.clone());
        if attempt == 0 || solution.refused.len() < best.refused.len() {
            best = solution;
        }
        if !best.refused.iter().any(|(_, refusal)| refusal.depends_on_others()) {
            break;
        }
    }
    best.refused.sort_unstable();
    best
}

impl<'a> Model<'a> {
    /// Also returns the demands of each node's residents.
    fn new(problem: &Problem<'a>) -> (Self, Vec<Vec<usize>>) {
        let Problem { nodes, daemons, movers, future, storage, namespaces } = problem;
        let mut peers = Peers::new(namespaces);
        // Every tally must be known before any pod is counted.
        for pod in nodes.iter().flat_map(|it| &it.residents).chain(daemons.iter().flatten()) {
            peers.rules_of_resident(pod);
        }
        let rules: Vec<_> = movers.iter().map(|mover| peers.rules_of(mover.pod)).collect();
        let (fits, homes, demands, keys, kinds, groups, no_movers) = Default::default();
        let mut model =
            Self { future, peers, fits, homes, demands, keys, kinds, groups, movers: no_movers };

        for (Mover { pod, from }, rules) in movers.iter().zip(rules) {
            let (fit, _) = model.fits.insert_full(Fit::of(pod, storage, Some(from)));
            let demand = model.demand(pod, Some(fit), rules);
            model.movers.push((demand, from));
        }
        let residents = nodes.iter().map(|it| model.demands_of_residents(&it.residents)).collect();
        let topologies = model.peers.tallies.iter().map(|tally| tally.key);
        model.keys = model.fits.iter().flat_map(Fit::keys).chain(topologies).collect();
        for Occupied { node, .. } in nodes {
            model.kinds.entry(model.likeness(node)).or_insert(node);
        }
        for (Group { node, .. }, daemons) in future.groups.iter().zip(daemons) {
            let (kind, _) = model.kinds.insert_full(model.likeness(node), node);
            let daemons = model.demands_of_residents(daemons);
            model.groups.push((kind, daemons));
        }
        // A pool that can have no nodes is no home, and its objections would mislead.
        let mut is_real = vec![false; model.kinds.len()];
        let usable = future.groups.iter().filter(|it| it.can_have_nodes()).map(|it| &it.node);
        for node in nodes.iter().map(|it| it.node).chain(usable) {
            is_real[model.kind_of(node)] = true;
        }
        model.homes = model.fits.iter().map(|fit| model.homes_for(fit, &is_real)).collect();
        (model, residents)
    }

    fn likeness(&self, node: &'a Node) -> Likeness<'a> {
        Likeness::of(node, |key| self.keys.contains(key))
    }

    fn kind_of(&self, node: &'a Node) -> usize {
        self.kinds.get_index_of(&self.likeness(node)).unwrap_or_default()
    }

    fn demands_of_residents(&mut self, pods: &[&'a Pod]) -> Vec<usize> {
        let demand = |pod: &&'a Pod| {
            let rules = self.peers.rules_of_resident(pod);
            self.demand(pod, None, rules)
        };
        pods.iter().map(demand).collect()
    }

    fn demand(&mut self, pod: &'a Pod, fit: Option<usize>, rules: Rules) -> usize {
        let (load, ports) = (Load::requested(pod), HostPort::all_of(pod));
        let counted_in = self.peers.counting(pod);
        self.demands.insert_full(Demand { fit, load, ports, rules, counted_in }).0
    }

    fn homes_for(&self, fit: &Fit<'a>, is_real: &[bool]) -> Homes<'a> {
        let mut homes =
            Homes { kinds: Vec::new(), names_nodes: fit.names_nodes(), refusal: Misfit::NoNode };
        for (kind, node) in self.kinds.values().enumerate().filter(|(kind, _)| is_real[*kind]) {
            match fit.objection(node).filter(|_| !homes.names_nodes) {
                Some(refusal) => homes.refusal = homes.refusal.max(refusal),
                None => homes.kinds.push(kind),
            }
        }
        homes
    }

    /// A resident has none.
    fn homes_of(&self, demand: usize) -> Option<&Homes<'a>> {
        self.demands[demand].fit.map(|fit| &self.homes[fit])
    }
}
