//! The nodes as they fill up.

use std::collections::BTreeMap;

use gkeel_live::Node;

use super::census::{Census, Place};
use super::room::Room;
use super::{Demand, Homes, Model, Problem};
use crate::fit::HOST_LABEL;
use crate::load::{Common, HostPort, Load, shortage};
use crate::misfit::Misfit;

#[derive(Clone)]
struct Host<'a> {
    place: Place<'a>,
    kind: usize,
    /// Its position among those of its kind.
    slot: usize,
    free: Load<'a>,
    ports: Vec<HostPort<'a>>,
}

impl<'a> Host<'a> {
    fn new(node: &'a Node, serial: Option<usize>, kind: usize) -> Self {
        let place = Place { node, serial };
        Self { place, kind, slot: 0, free: Load::allocatable(node), ports: Vec::new() }
    }

    fn take(&mut self, demand: &Demand<'a>) {
        self.free.take(&demand.load);
        self.ports.extend(&demand.ports);
    }
}

/// The hosts of one kind.
#[derive(Clone, Default)]
struct Row {
    hosts: Vec<usize>,
    room: Room,
    /// The demand that was last placed here, and its slot.
    last: Option<(usize, usize)>,
}

/// Which of the nodes that would take a pod gets it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    First,
    InTurn,
}

#[derive(Clone)]
pub struct Board<'m, 'a> {
    pub model: &'m Model<'a>,
    hosts: Vec<Host<'a>>,
    /// One for each kind.
    rows: Vec<Row>,
    census: Census<'a>,
    /// For each group, the hosts that the change itself makes.
    pub planned: Vec<Vec<usize>>,
    /// For each group, how many its autoscaler has added.
    pub grown: Vec<usize>,
    total_growth: BTreeMap<String, usize>,
    placed: usize,
}

impl<'m, 'a> Board<'m, 'a> {
    pub fn new(model: &'m Model<'a>, problem: &Problem<'a>, residents: &[Vec<usize>]) -> Self {
        let mut board = Self {
            model,
            hosts: Vec::new(),
            rows: vec![Row::default(); model.kinds.len()],
            census: Census::new(&model.peers),
            planned: Vec::new(),
            grown: vec![0; model.groups.len()],
            total_growth: model.future.total_growth.clone(),
            placed: 0,
        };
        for (occupied, residents) in problem.nodes.iter().zip(residents) {
            let mut host = Host::new(occupied.node, None, model.kind_of(occupied.node));
            occupied.lingering.iter().for_each(|pod| host.free.take(&Load::requested(pod)));
            board.add(host, residents);
        }
        for (number, group) in model.future.groups.iter().enumerate() {
            // Once one node is sure to stay empty, more make no difference.
            let nodes = group.planned.min(model.movers.len() + 1);
            let hosts = (0..nodes).map(|_| board.add_new(number)).collect();
            board.planned.push(hosts);
        }
        board
    }

    fn new_host(&self, group: usize) -> Host<'a> {
        let node = &self.model.future.groups[group].node;
        Host::new(node, Some(self.hosts.len()), self.model.groups[group].0)
    }

    fn add_new(&mut self, group: usize) -> usize {
        self.add(self.new_host(group), &self.model.groups[group].1)
    }

    fn add(&mut self, mut host: Host<'a>, residents: &[usize]) -> usize {
        let Model { peers, demands, .. } = self.model;
        self.census.add_node(peers, host.place);
        for resident in residents {
            host.take(&demands[*resident]);
            self.census.add_pod(peers, &demands[*resident], host.place);
        }
        let row = &mut self.rows[host.kind];
        host.slot = row.hosts.len();
        row.hosts.push(self.hosts.len());
        row.room.push(host.free.common);
        self.hosts.push(host);
        self.hosts.len() - 1
    }

    /// How many nodes there are of the kinds that a demand may go to. One that names its nodes
    /// counts as having none.
    pub fn choices(&self, demand: usize) -> usize {
        let homes = self.model.homes_of(demand).filter(|homes| !homes.names_nodes);
        // The one more stands for those that an autoscaler may add.
        homes.iter().flat_map(|it| &it.kinds).map(|kind| self.rows[*kind].hosts.len() + 1).sum()
    }

    /// The most of each resource that any node has, or could have, free.
    pub fn most_free(&self) -> Common {
        let new = (0..self.grown.len()).map(|group| self.new_host(group).free.common);
        let all = self.rows.iter().map(|row| row.room.most()).chain(new);
        all.fold(Common::default(), |most, it| std::array::from_fn(|at| most[at].max(it[at])))
    }

    /// Puts a pod on this very host, if it takes it.
    pub fn try_on(&mut self, demand: usize, host: usize) -> bool {
        let is_taken = self.unsuited(demand, &self.hosts[host]).is_none()
            && self.objection(demand, &self.hosts[host], &[]).is_none();
        if is_taken {
            self.put(demand, host);
        }
        is_taken
    }

    /// Puts a pod on some host. An autoscaler adds one only if none of those there takes it.
    pub fn place(&mut self, demand: usize, choice: Choice) -> Result<(), Misfit<'a>> {
        let homes = self.model.homes_of(demand).ok_or(Misfit::NoNode)?;
        let host = match self.find(demand, homes, choice) {
            Ok(host) => host,
            Err(refusal) => self.grow(demand, homes).map_err(|other| other.max(refusal))?,
        };
        self.put(demand, host);
        Ok(())
    }

    fn put(&mut self, demand: usize, host: usize) {
        let (host, wanted) = (&mut self.hosts[host], &self.model.demands[demand]);
        host.take(wanted);
        self.census.add_pod(&self.model.peers, wanted, host.place);
        let row = &mut self.rows[host.kind];
        row.room.set(host.slot, host.free.common);
        row.last = Some((demand, host.slot));
        self.placed += 1;
    }

    fn find(&self, demand: usize, homes: &Homes<'a>, choice: Choice) -> Result<usize, Misfit<'a>> {
        let turn =
            if choice == Choice::InTurn { self.placed % homes.kinds.len().max(1) } else { 0 };
        let mut nearest = homes.refusal;
        for kind in homes.kinds[turn..].iter().chain(&homes.kinds[..turn]) {
            let row = &self.rows[*kind];
            let found = match homes.names_nodes {
                true => self.ask_each(demand, row),
                false => self.search(demand, row, choice),
            };
            match found {
                Ok(host) => return Ok(host),
                Err(refusal) => nearest = nearest.max(refusal),
            }
        }
        Err(nearest)
    }

    fn ask_each(&self, demand: usize, row: &Row) -> Result<usize, Misfit<'a>> {
        let mut nearest = Misfit::NoNode;
        for number in &row.hosts {
            let host = &self.hosts[*number];
            match self.unsuited(demand, host).or_else(|| self.objection(demand, host, &[])) {
                None => return Ok(*number),
                Some(refusal) => nearest = nearest.max(refusal),
            }
        }
        Err(nearest)
    }

    /// Asks only the hosts that have room. A replica starts where the last one went.
    fn search(&self, demand: usize, row: &Row, choice: Choice) -> Result<usize, Misfit<'a>> {
        if row.hosts.is_empty() {
            return Err(Misfit::NoNode);
        }
        let request = &self.model.demands[demand].load.common;
        let start = match row.last {
            Some((_, slot)) if choice == Choice::InTurn => slot + 1,
            Some((last, slot)) if last == demand => slot,
            _ => 0,
        };
        let from = |start| {
            let next = |slot: &usize| row.room.first(slot + 1, request);
            std::iter::successors(row.room.first(start, request), next)
        };
        let mut nearest = Misfit::Room(shortage(&row.room.most(), request));
        for slot in from(start).chain(from(0).take_while(|slot| *slot < start)) {
            let host = row.hosts[slot];
            let Some(refusal) = self.objection(demand, &self.hosts[host], &[]) else {
                return Ok(host);
            };
            nearest = nearest.max(refusal);
            // The whole row is in one domain of every other topology.
            if let Misfit::AntiAffinity(key) | Misfit::Affinity(key) | Misfit::Spread(key) = refusal
                && key != HOST_LABEL
            {
                break;
            }
        }
        Err(nearest)
    }

    /// Adds a node that takes the pod. New pools grow first, and zones grow evenly.
    fn grow(&mut self, demand: usize, homes: &Homes<'a>) -> Result<usize, Misfit<'a>> {
        let groups = &self.model.future.groups;
        let may_grow = |number: &usize| {
            self.grown[*number] < groups[*number].growth
                && self.total_growth.get(&groups[*number].pool) != Some(&0)
                && homes.kinds.contains(&self.model.groups[*number].0)
        };
        let mut candidates: Vec<_> = (0..groups.len()).filter(may_grow).collect();
        candidates.sort_by_key(|number| (!groups[*number].is_new, self.grown[*number]));
        let mut nearest = Misfit::NoNode;
        for number in candidates {
            let (mut host, mut coming) = (self.new_host(number), Vec::new());
            for daemon in self.model.groups[number].1.iter().map(|it| &self.model.demands[*it]) {
                host.take(daemon);
                coming.extend(&daemon.counted_in);
            }
            match self.unsuited(demand, &host).or_else(|| self.objection(demand, &host, &coming)) {
                Some(refusal) => nearest = nearest.max(refusal),
                None => {
                    self.grown[number] += 1;
                    if let Some(left) = self.total_growth.get_mut(&groups[number].pool) {
                        *left -= 1;
                    }
                    return Ok(self.add_new(number));
                }
            }
        }
        Err(nearest)
    }

    fn unsuited(&self, demand: usize, host: &Host<'a>) -> Option<Misfit<'a>> {
        self.model.fits[self.model.demands[demand].fit?].objection(host.place.node)
    }

    /// What the pods that are there have against one more.
    fn objection(&self, demand: usize, host: &Host<'a>, coming: &[usize]) -> Option<Misfit<'a>> {
        let demand = &self.model.demands[demand];
        if let Some(resource) = host.free.lacks(&demand.load) {
            return Some(Misfit::Room(Some(resource)));
        }
        let is_taken = |port: &&HostPort<'a>| host.ports.iter().any(|it| it.clashes_with(port));
        if let Some(port) = demand.ports.iter().find(is_taken) {
            return Some(Misfit::Port(port.number));
        }
        self.census.objection(&self.model.peers, demand, host.place, coming)
    }
}
