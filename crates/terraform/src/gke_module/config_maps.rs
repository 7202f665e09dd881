//! The config maps of kube-dns and ip-masq-agent.

use gkeel_spec::{Node, Origin, Resource, Value};

use super::call::GkeCall;
use crate::ReaderState;
use crate::builder::{Arguments, When};
use crate::provider::{CONFIG_MAP, CONFIG_MAP_DATA};
use crate::value::{blocks, to_text};

pub fn declare(call: &GkeCall<'_>, reading: &mut ReaderState<'_>) -> Vec<Resource> {
    let mut resources = Vec::new();
    let mut dns = block(call, call.fixed("kube-dns"));
    for (input, key) in
        [("stub_domains", "stubDomains"), ("upstream_nameservers", "upstreamNameservers")]
    {
        let given = call.get(input);
        let encoded = text_of(&[given], || format!("{}\n", given.to_json()));
        dns.set(&format!("data.{key}"), When::filled(given).then(encoded));
    }
    if dns.0.get("data").is_some() {
        resources.extend(call.declare(CONFIG_MAP_DATA, &dns.0, reading));
    }
    let masquerades = call.on("configure_ip_masq");
    if masquerades != When::No {
        let mut agent = block(call, masquerades.then(call.fixed("ip-masq-agent")));
        agent.set("data.config", masquerading(call));
        resources.extend(call.declare(CONFIG_MAP, &agent.0, reading));
    }
    resources
}

fn block(call: &GkeCall<'_>, name: Node) -> Arguments {
    let mut map = call.arguments();
    map.set("metadata.name", name);
    map.set("metadata.namespace", call.fixed("kube-system"));
    map
}

fn masquerading(call: &GkeCall<'_>) -> Node {
    let inputs @ [ranges, interval, link_local] =
        ["non_masquerade_cidrs", "ip_masq_resync_interval", "ip_masq_link_local"]
            .map(|name| call.get(name));
    text_of(&inputs, || {
        let text = |node| to_text(node).unwrap_or_default();
        let ranges = blocks(ranges).iter().map(text).collect::<Vec<_>>().join("\n  - ");
        let (interval, link_local) = (text(interval), text(link_local));
        format!(
            "nonMasqueradeCIDRs:\n  - {ranges}\nresyncInterval: {interval}\nmasqLinkLocal: {link_local}\n"
        )
    })
}

/// Text that is written from `inputs`. It is unknown or secret if any part of them is.
fn text_of(inputs: &[&Node], write: impl FnOnce() -> String) -> Node {
    let unknown = inputs.iter().find_map(|input| Some(input.unknowns().first()?.1.value.clone()));
    let secret = inputs.iter().any(|input| input.any(&|part| part.origin.secret));
    let origin = inputs.first().map(|input| input.origin.clone()).unwrap_or_default();
    Node::new(unknown.unwrap_or_else(|| Value::from(write())), Origin { secret, ..origin })
}
