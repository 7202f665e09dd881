//! The names and addresses that a control plane's keys are made for.

use std::net::IpAddr;

use gkeel_spec::{Node, Resource};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

pub const API_PORT: u16 = 6443;

/// None of this can change once the keys are made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    /// The API server's name in DNS.
    pub host: String,
    /// The name in DNS of each member of etcd, in the order of the controllers.
    pub members: Vec<String>,
    pub service_range: String,
    /// It is in no certificate, but nodes keep their parts of it for good.
    pub pod_range: String,
}

impl Subject {
    pub fn new(name: &str, dns_zone: &str, controllers: usize, service_range: &str) -> Self {
        let zone = dns_zone.trim_end_matches('.');
        Self {
            host: format!("{name}.{zone}"),
            members: (0..controllers).map(|index| format!("{name}-etcd{index}.{zone}")).collect(),
            service_range: service_range.to_owned(),
            pod_range: String::new(),
        }
    }

    /// That of a declared `ControlPlane`. A setting that is unknown is empty, or one controller.
    pub fn of(plane: &Resource) -> Self {
        let text = |field| plane.body.text(field);
        let count = plane.body.at("controllers.count").and_then(Node::as_i64);
        let count = count.and_then(|count| u8::try_from(count).ok()).unwrap_or(1);
        Self {
            pod_range: text("podCidr").to_owned(),
            ..Self::new(&plane.shown_id().name, text("dnsZone"), count.into(), text("serviceCidr"))
        }
    }

    pub fn server(&self) -> String {
        format!("https://{}:{API_PORT}", self.host)
    }

    /// The address at which pods reach the API server: host 1 of the service range.
    pub(crate) fn service_address(&self) -> Option<IpAddr> {
        host(self.service_range.parse().ok()?, 1)
    }

    pub fn dns_address(&self) -> Option<IpAddr> {
        dns_address(self.service_range.parse().ok()?)
    }
}

/// Where a cluster's DNS answers: host 10 of the service range, if it is large enough.
pub fn dns_address(service_range: IpNet) -> Option<IpAddr> {
    host(service_range, 10)
}

fn host(range: IpNet, number: usize) -> Option<IpAddr> {
    range.hosts().filter(|host| *host != range.network()).nth(number - 1)
}
