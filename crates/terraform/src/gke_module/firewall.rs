//! The firewall rules that the module can add for a cluster.

use gkeel_gke::link;
use gkeel_spec::{Node, Query, Resource};
use serde_json::Value as Json;

use super::call::GkeCall;
use crate::ReaderState;
use crate::builder::{Arguments, When, concat};
use crate::provider;
use crate::value::{blocks, compose, derived, to_int};

const EVERY_PROTOCOL: [&str; 6] = ["tcp", "udp", "icmp", "sctp", "esp", "ah"];
const READ_ONLY_PORT: &str = "10255";

pub fn declare(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) -> Vec<Resource> {
    let mut rules = Rules { call, reading, blocks: Vec::new() };
    let all = call.on("add_cluster_firewall_rules");
    if all != When::No {
        rules.egress(&all);
    }
    let webhooks = all | call.on("add_master_webhook_firewall_rules");
    if webhooks != When::No {
        rules.webhooks(&webhooks);
    }
    let shadow = call.on("add_shadow_firewall_rules");
    if shadow != When::No {
        rules.shadow(&shadow);
    }
    let Rules { blocks, reading, .. } = rules;
    if blocks.iter().any(|rule| rule.0.any(&Node::is_unknown)) {
        // Some values are known only once the cluster exists. Asking for it makes an apply
        // read the folder again after creating it.
        call.live_cluster(reading);
    }
    blocks.iter().flat_map(|rule| call.declare(provider::FIREWALL, &rule.0, reading)).collect()
}

struct Rules<'a, 'r> {
    call: &'a GkeCall<'a>,
    reading: &'a mut ReaderState<'r>,
    blocks: Vec<Arguments>,
}

impl<'r> Rules<'_, 'r> {
    fn egress(&mut self, wanted: &When) {
        let call = self.call;
        let mut within = concat([&self.control_plane(), &self.nodes(), &self.pods()]);
        let tpus = wanted.clone() & call.on("enable_tpu");
        if tpus != When::No {
            let range = self.of_live_cluster("tpuIpv4CidrBlock", "");
            match call.since(19, 0) {
                true => self.add_egress(&tpus, "tpu-egress", concat([&range])),
                false => within = concat([&within, &range]),
            }
        }
        self.add_egress(wanted, "intra-cluster-egress", within);
    }

    fn add_egress(&mut self, wanted: &When, suffix: &str, ranges: Node) {
        let mut rule = self.rule(wanted, "gke", suffix, "EGRESS");
        rule.set("priority", self.call.get("firewall_priority"));
        rule.set("destination_ranges", ranges);
        rule.set("allow", self.traffic(&EVERY_PROTOCOL, &[]));
        self.blocks.push(rule);
    }

    fn webhooks(&mut self, wanted: &When) {
        let mut rule = self.rule(wanted, "gke", "webhooks", "INGRESS");
        rule.set("priority", self.call.get("firewall_priority"));
        rule.set("source_ranges", concat([&self.control_plane()]));
        rule.set("allow.protocol", self.call.fixed("tcp"));
        rule.set("allow.ports", self.call.get("firewall_inbound_ports"));
        self.blocks.push(rule);
    }

    /// Twins of GKE's own rules, which exist so that their traffic is logged.
    fn shadow(&mut self, wanted: &When) {
        let call = self.call;
        let (control_plane, nodes, pods) = (self.control_plane(), self.nodes(), self.pods());
        let any_port =
            concat([&self.traffic(&["icmp"], &[]), &self.traffic(&["udp", "tcp"], &["1-65535"])]);
        let kubelet = self.traffic(&["tcp"], &[READ_ONLY_PORT]);
        let priority = call.get("shadow_firewall_rules_priority");
        let logged = When::from(call.since(25, 0)).pick(
            call.get("shadow_firewall_rules_log_config.metadata"),
            call.fixed("INCLUDE_ALL_METADATA"),
        );
        let rule = |suffix, sources: &Node, verdict, traffic: &Node| {
            let mut rule = self.rule(wanted, "gke-shadow", suffix, "INGRESS");
            rule.set("priority", priority);
            rule.set("source_ranges", concat([sources]));
            rule.set(verdict, traffic);
            rule.set("log_config.metadata", &logged);
            rule
        };
        let mut rules = vec![
            rule("all", &pods, "allow", &self.traffic(&EVERY_PROTOCOL, &[])),
            rule("master", &control_plane, "allow", &self.traffic(&["tcp"], &["10250", "443"])),
            rule("vms", &nodes, "allow", &any_port),
        ];
        if call.since(25, 0) {
            let mut inside = rule("inkubelet", &pods, "allow", &kubelet);
            inside.set("source_tags", concat([&call.tag()]));
            if let Some(number) = to_int(priority) {
                inside.set("priority", derived(priority, number.saturating_sub(1)));
            }
            rules.extend([inside, rule("exkubelet", &call.fixed("0.0.0.0/0"), "deny", &kubelet)]);
        }
        self.blocks.extend(rules);
    }

    /// Starts a rule. If it is unknown whether the rule is wanted, its name is unknown too.
    fn rule(&self, wanted: &When, prefix: &str, suffix: &str, direction: &str) -> Arguments {
        let call = self.call;
        let length = if call.since(27, 0) { 36 } else { 25 };
        let name = compose([&call.cluster.name], |[name]| {
            format!("{prefix}-{}-{suffix}", name.chars().take(length).collect::<String>())
        });
        let mut rule = call.arguments();
        rule.set("name", wanted.then(name));
        rule.set("project", &call.network_project);
        rule.set("network", call.get("network"));
        rule.set("direction", call.fixed(direction));
        rule.set("target_tags", concat([&call.tag()]));
        rule
    }

    fn traffic(&self, protocols: &[&str], ports: &[&str]) -> Node {
        let call = self.call;
        let ports: Vec<_> = ports.iter().map(|port| call.fixed(*port)).collect();
        let block = |protocol: &&str| {
            let mut block = call.arguments();
            block.set("protocol", call.fixed(*protocol));
            block.set("ports", call.fixed(ports.clone()));
            block.0
        };
        call.fixed(protocols.iter().map(block).collect::<Vec<_>>())
    }

    /// The range that the control plane reaches the nodes from. It is never null: a rule with no
    /// source would be open to the world.
    fn control_plane(&mut self) -> Node {
        let call = self.call;
        if !call.private {
            return self.of_live_cluster("endpoint", "/32");
        }
        let (range, subnet) =
            (call.get("master_ipv4_cidr_block"), call.get("private_endpoint_subnetwork"));
        let private = call.on("enable_private_nodes") | !call.since(37, 0);
        match (private, When::filled(subnet) & call.since(35, 0), When::filled(range)) {
            (When::Yes, When::Yes, _) => self.primary_range(subnet),
            (When::Yes, When::No, When::Yes) => range.clone(),
            (When::No, ..) | (When::Yes, When::No, When::No) => self.nodes(),
            _ => call.unknown("the control plane's range"),
        }
    }

    fn nodes(&mut self) -> Node {
        self.primary_range(self.call.get("subnetwork"))
    }

    fn pods(&mut self) -> Node {
        let call = self.call;
        let of_pools =
            call.pools.iter().map(|pool| pool.get("pod_range")).filter(|_| call.since(25, 0));
        let of_pools = call.fixed(of_pools.collect::<Vec<_>>());
        let names =
            concat([call.get("ip_range_pods"), call.get("additional_ip_range_pods"), &of_pools]);
        let subnet = self.subnet(call.get("subnetwork"));
        let secondary = subnet.and_then(|subnet| subnet["secondaryIpRanges"].as_array());
        let mut ranges = Vec::new();
        for name in blocks(&names).iter().filter(|name| When::filled(name) != When::No) {
            let found = secondary
                .into_iter()
                .flatten()
                .find(|range| range["rangeName"].as_str() == name.as_str());
            let range = self.looked_up(found.and_then(|range| range["ipCidrRange"].as_str()), name);
            if !ranges.contains(&range) {
                ranges.push(range);
            }
        }
        When::from(ranges.is_empty())
            .pick(call.unknown("the range of the pods"), call.fixed(ranges))
    }

    fn primary_range(&mut self, subnet: &Node) -> Node {
        let range = self.subnet(subnet).and_then(|subnet| subnet["ipCidrRange"].as_str());
        self.looked_up(range, subnet)
    }

    fn subnet(&mut self, name: &Node) -> Option<&'r Json> {
        self.reading.ask(Query::Subnetwork {
            project: self.call.network_project.as_str()?.to_owned(),
            region: self.call.region.as_str()?.to_owned(),
            name: link::name(name.as_str()?).to_owned(),
        })
    }

    fn looked_up(&self, range: Option<&str>, name: &Node) -> Node {
        match (range, name.as_str().filter(|_| !name.origin.secret)) {
            (Some(range), _) => derived(name, range),
            (None, Some(name)) => self.call.unknown(format!("the addresses of `{name}`")),
            (None, None) => self.call.unknown("the addresses of a range"),
        }
    }

    /// Unknown until the cluster exists.
    fn of_live_cluster(&mut self, field: &str, suffix: &str) -> Node {
        match self.call.live_cluster(self.reading).and_then(|live| live[field].as_str()) {
            Some(value) => self.call.fixed(format!("{value}{suffix}")),
            None => self.call.unknown(format!("the cluster's {field}")),
        }
    }
}
