//! The tallies' counts, and what the rules between pods make of them.

use std::collections::{HashMap, HashSet};

use gkeel_live::Node;

use super::Demand;
use super::peers::Peers;
use crate::fit::HOST_LABEL;
use crate::misfit::Misfit;

/// A node, with its number if it is yet to be made and so has no name of its own.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub node: &'a Node,
    pub serial: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Domain<'a> {
    Labelled(&'a str),
    NewNode(usize),
}

impl<'a> Place<'a> {
    fn domain(self, key: &str) -> Option<Domain<'a>> {
        match self.serial {
            Some(serial) if key == HOST_LABEL => Some(Domain::NewNode(serial)),
            _ => self.node.metadata.labels.get(key).map(|value| Domain::Labelled(value)),
        }
    }
}

#[derive(Clone, Default)]
struct Counts<'a> {
    pods: HashMap<Domain<'a>, u32>,
    /// At `n`, how many domains have more than `n` pods.
    above: Vec<usize>,
    /// Where a pod runs that must be apart from those counted here.
    shunned: HashSet<Domain<'a>>,
}

#[derive(Clone)]
pub struct Census<'a> {
    /// One for each tally.
    counts: Vec<Counts<'a>>,
    /// The domains of each scope.
    domains: Vec<HashSet<Domain<'a>>>,
}

impl<'a> Census<'a> {
    pub fn new(peers: &Peers<'a>) -> Self {
        Self {
            counts: vec![Counts::default(); peers.tallies.len()],
            domains: vec![HashSet::new(); peers.scopes.len()],
        }
    }

    pub fn add_node(&mut self, peers: &Peers<'a>, place: Place<'a>) {
        for (scope, domains) in peers.scopes.iter().zip(&mut self.domains) {
            domains.extend(place.domain(scope.key).filter(|_| scope.includes(place.node)));
        }
    }

    pub fn add_pod(&mut self, peers: &Peers<'a>, demand: &Demand<'a>, place: Place<'a>) {
        for id in &demand.counted_in {
            let (tally, counts) = (&peers.tallies[*id], &mut self.counts[*id]);
            let is_in_scope = tally.scope.is_none_or(|it| peers.scopes[it].includes(place.node));
            let Some(domain) = place.domain(tally.key).filter(|_| is_in_scope) else { continue };
            let pods = counts.pods.entry(domain).or_default();
            match counts.above.get_mut(*pods as usize) {
                Some(domains) => *domains += 1,
                None => counts.above.push(1),
            }
            *pods += 1;
        }
        for id in &demand.rules.apart {
            self.counts[*id].shunned.extend(place.domain(peers.tallies[*id].key));
        }
    }

    /// For a node that is not there yet, `coming` are the tallies that its daemons will count in.
    pub fn objection(
        &self,
        peers: &Peers<'a>,
        Demand { rules, counted_in, .. }: &Demand<'a>,
        place: Place<'a>,
        coming: &[usize],
    ) -> Option<Misfit<'a>> {
        let key = |id: usize| peers.tallies[id].key;
        let pods = |id: usize| {
            let counted = self.counts[id].pods.get(&place.domain(key(id))?);
            Some(counted.copied().unwrap_or(0) + u32::from(coming.contains(&id)))
        };
        let is_shunned = |id: usize| {
            place.domain(key(id)).is_some_and(|it| self.counts[id].shunned.contains(&it))
        };
        let clash = rules.apart.iter().find(|id| pods(**id) > Some(0));
        if let Some(id) = clash.or_else(|| counted_in.iter().find(|id| is_shunned(**id))) {
            return Some(Misfit::AntiAffinity(key(*id)));
        }

        // The first of some pods that must be with each other may go to any domain.
        let is_first = rules
            .together
            .iter()
            .all(|id| self.counts[*id].pods.is_empty() && counted_in.contains(id));
        let is_alone = |id: &&usize| pods(**id).is_none_or(|pods| pods == 0 && !is_first);
        if let Some(id) = rules.together.iter().find(is_alone) {
            return Some(Misfit::Affinity(key(*id)));
        }

        let uneven = rules.spread.iter().find(|rule| {
            let domains = peers.tallies[rule.tally].scope.map_or(0, |it| self.domains[it].len());
            let fewest = match domains < rule.min_domains {
                true => 0,
                false => self.counts[rule.tally].above.partition_point(|it| *it >= domains),
            };
            let own = u32::from(counted_in.contains(&rule.tally));
            pods(rule.tally).is_none_or(|it| (it + own) as usize > fewest + rule.max_skew as usize)
        });
        uneven.map(|rule| Misfit::Spread(key(rule.tally)))
    }
}
