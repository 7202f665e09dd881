//! Firewall rules that Google would refuse. A replacement deletes the live rule first.

use std::net::IpAddr;

use gkeel_spec::Dialect;
use ipnet::IpNet;

use super::names::{FORM, is_well_formed, stems_from_a_bad_name};
use crate::field::{Field, Text};
use crate::problem::Problem;
use crate::rule::rules;
use crate::subject::Subject;

const FIREWALLS: &str = "https://docs.cloud.google.com/firewall/docs/firewalls";

rules! {
    "Firewall rules";

    /// A rule's name is over 63 characters, or is not lower-case letters, digits and dashes.
    /// Google refuses it. A name starts with a letter and does not end in a dash.
    Error "firewall-name-invalid" on Firewall by name, from ["api"];
    Yaml: "{apiVersion: gkeel/v1, kind: Firewall, metadata: {name: deny_all}, spec: {denied: [{IPProtocol: all}]}}"
        => "{apiVersion: gkeel/v1, kind: Firewall, metadata: {name: deny-all}, spec: {denied: [{IPProtocol: all}]}}";

    /// The network's name is not one that a network can have.
    /// Google refuses the rule, and a live rule that it replaces is deleted by then.
    Error "firewall-network-invalid" on Firewall by network, from ["api"];
    Yaml: "{apiVersion: gkeel/v1, kind: Firewall, metadata: {name: deny}, spec: {network: global/networks/Green_Net, denied: [{IPProtocol: all}]}}"
        => "{apiVersion: gkeel/v1, kind: Firewall, metadata: {name: deny}, spec: {network: global/networks/green-net, denied: [{IPProtocol: all}]}}";

    /// A source or destination is not an address or a range, or IPv4 and IPv6 are mixed.
    /// Google refuses the rule. One rule holds ranges of one IP version.
    Error "firewall-range-invalid" on Firewall by ranges, from ["api", FIREWALLS];
    Firewall: "sourceRanges: [172.16.0.0/82]\nallowed: [{IPProtocol: tcp}]"
        => "sourceRanges: [172.16.0.0/28]\nallowed: [{IPProtocol: tcp}]";

    /// A protocol or a port is not one, or a protocol that has no ports is given some.
    /// Google refuses the rule. Only TCP, UDP and SCTP have ports, which go up to 65535.
    Error "firewall-traffic-invalid" on Firewall by traffic, from ["api", FIREWALLS];
    Firewall: "allowed: [{IPProtocol: tcp, ports: [\"80,443\"]}]"
        => "allowed: [{IPProtocol: tcp, ports: [\"80\", \"443\"]}]";

    /// A rule both allows and denies, or does neither.
    /// Google refuses it. Write two rules, and let their priorities decide.
    Error "firewall-action-invalid" on Firewall by action, from [FIREWALLS];
    Firewall: "allowed: [{IPProtocol: tcp}]\ndenied: [{IPProtocol: udp}]" => "allowed: [{IPProtocol: tcp}]";

    /// A priority is not from 0 to 65535.
    /// Google refuses the rule. The lowest number wins.
    Error "firewall-priority-invalid" on Firewall by priority, from ["api"];
    Firewall: "priority: 100000\ndenied: [{IPProtocol: all}]" => "priority: 65535\ndenied: [{IPProtocol: all}]";

    /// A tag is malformed, tags are mixed with service accounts, or an egress rule has either as its source.
    /// Google refuses the rule. It picks machines by tags or by accounts, never by both.
    Error "firewall-machines-invalid" on Firewall by machines, from ["api", FIREWALLS];
    Firewall: "direction: EGRESS\nsourceTags: [web]\nallowed: [{IPProtocol: tcp}]"
        => "direction: EGRESS\ntargetTags: [web]\nallowed: [{IPProtocol: tcp}]";
}

const ACTIONS: [&str; 2] = ["allowed", "denied"];
const TAGS: [&str; 2] = ["sourceTags", "targetTags"];
const ACCOUNTS: [&str; 2] = ["sourceServiceAccounts", "targetServiceAccounts"];
const PROTOCOLS: [&str; 8] = ["ah", "all", "esp", "icmp", "ipip", "sctp", "tcp", "udp"];
const WITH_PORTS: [&str; 6] = ["sctp", "tcp", "udp", "132", "6", "17"];
const LONGEST_NAME: usize = 63;

fn invalid<'a>(text: &Text<'a>, what: &str, help: &str) -> Problem<'a> {
    text.problem(format!("{:?} in {text} is not {what}", text.value)).help(help)
}

/// The first of these lists that has an entry.
fn filled<'a>(rule: &Subject<'a>, paths: &[&'a str]) -> Option<Field<'a>> {
    paths.iter().filter(|path| !rule.is_zero(path)).find_map(|path| rule.at(path))
}

fn network<'a>(rule: &Subject<'a>) -> Option<Problem<'a>> {
    let link = rule.text("network")?;
    let name = gkeel_gke::link::name(link.value);
    (!is_well_formed(name) || name.len() > LONGEST_NAME).then(|| invalid(&link, "a network", FORM))
}

fn ranges<'a>(rule: &Subject<'a>) -> Vec<Problem<'a>> {
    let is_v6 = |text: &str| {
        let address = text.parse::<IpNet>().map(|range| range.addr()).or(text.parse::<IpAddr>());
        address.ok().map(|address| address.is_ipv6())
    };
    let all: Vec<_> = rule.texts("sourceRanges").chain(rule.texts("destinationRanges")).collect();
    let malformed = all.iter().filter(|range| is_v6(range.value).is_none());
    let help = "write one in each entry, such as \"10.0.0.0/8\"";
    let [v4, v6] = [false, true].map(|v6| all.iter().find(|range| is_v6(range.value) == Some(v6)));
    let mixed = v4.zip(v6).map(|(v4, v6)| {
        let message = format!("the rule mixes IPv4 and IPv6: {:?} and {:?}", v4.value, v6.value);
        v4.problem(message).and(v6).help("write one rule for each")
    });
    malformed.map(|range| invalid(range, "an address or a range", help)).chain(mixed).collect()
}

fn number<T: std::str::FromStr>(digits: &str) -> Option<T> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

fn traffic<'a>(rule: &Subject<'a>) -> Vec<Problem<'a>> {
    let is_port_range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        number::<u16>(first).zip(number(last)).is_some_and(|(first, last)| first <= last)
    };
    let mut problems = Vec::new();
    for entry in ACTIONS.into_iter().flat_map(|action| rule.items(action)) {
        let help = "write one in each entry, such as \"443\" or \"8000-8080\", up to 65535";
        let bad_ports = entry.texts("ports").filter(|port| !is_port_range(port.value));
        problems.extend(bad_ports.map(|port| invalid(&port, "a port or a range of ports", help)));
        if entry.is_zero("IPProtocol") {
            problems.push(entry.problem(format!("an entry of {entry} names no protocol")));
        }
        let Some(protocol) = entry.text("IPProtocol") else { continue };
        let name = protocol.value.to_ascii_lowercase();
        if !PROTOCOLS.contains(&&*name) && number::<u8>(&name).is_none() {
            let help = format!("use a number up to 255, or one of {}", PROTOCOLS.join(", "));
            problems.push(invalid(&protocol, "a protocol", &help));
        } else if !WITH_PORTS.contains(&&*name) && !entry.items("ports").is_empty() {
            let problem =
                protocol.problem(format!("the protocol {:?} has no ports", protocol.value));
            problems.push(problem.and_all(&entry.at("ports")).help("leave the ports out"));
        }
    }
    problems
}

fn action<'a>(rule: &Subject<'a>) -> Option<Problem<'a>> {
    if ACTIONS.iter().all(|action| rule.is_zero(action)) {
        return Some(rule.problem("the rule neither allows nor denies anything"));
    }
    let (allowed, denied) = (filled(rule, &["allowed"])?, filled(rule, &["denied"])?);
    let problem = allowed.problem(format!("a rule cannot have both {allowed} and {denied}"));
    Some(problem.and(&denied).help("write two rules"))
}

fn priority<'a>(rule: &Subject<'a>) -> Option<Problem<'a>> {
    let priority = rule.int("priority").filter(|it| u16::try_from(it.value).is_err())?;
    Some(priority.problem(format!("{priority} is {}, and must be from 0 to 65535", priority.value)))
}

fn malformed_name<'a>(rule: &Subject<'a>, name: &Text<'a>, what: &str) -> Option<Problem<'a>> {
    let is_valid = name.value.len() <= LONGEST_NAME && is_well_formed(name.value);
    let is_derived = rule.resource.dialect != Dialect::Yaml;
    let is_reported = is_derived && stems_from_a_bad_name(rule, name.value);
    let help = format!("{FORM}; use up to {LONGEST_NAME} characters");
    (!is_valid && !is_reported).then(|| invalid(name, what, &help))
}

fn name<'a>(rule: &Subject<'a>) -> Option<Problem<'a>> {
    malformed_name(rule, &rule.name()?, "a valid name")
}

fn machines<'a>(rule: &Subject<'a>) -> Vec<Problem<'a>> {
    let tags = TAGS.into_iter().flat_map(|path| rule.texts(path));
    let malformed = tags.filter_map(|tag| malformed_name(rule, &tag, "a network tag"));
    let mixed = filled(rule, &TAGS).zip(filled(rule, &ACCOUNTS)).map(|(tags, accounts)| {
        tags.problem(format!("a rule cannot have both {tags} and {accounts}")).and(&accounts)
    });
    let egress = rule.text("direction").filter(|direction| direction.value == "EGRESS");
    let sourced = egress.zip(filled(rule, &[TAGS[0], ACCOUNTS[0]])).map(|(egress, source)| {
        let problem = source.problem(format!("an egress rule cannot have {source}"));
        problem.and(&egress).help("the machines that send are the rule's targets")
    });
    malformed.chain(mixed).chain(sourced).collect()
}
