//! Whether nodes that become private will have a way to pull images.

use gkeel_gke::link;
use gkeel_plan::json::{at, items, text};
use gkeel_spec::{Id, Kind, Probe, Resource};
use serde_json::Value as Json;

use crate::inquiry::Inquiry;
use crate::network::{network_of, subnet_of_pool};
use crate::nodes::is_private;

pub fn check(inquiry: &mut Inquiry<'_>) {
    for write in inquiry.writes.clone().iter() {
        let has_private_pool = *at(&write.values, "networkConfig.enablePrivateNodes") == true;
        let is_cluster = write.id.kind == Kind::Cluster;
        if !(if is_cluster { is_private(&write.values) } else { has_private_pool }) {
            continue;
        }
        let cluster = write.id.cluster_id().and_then(|id| inquiry.after(&id.id()));
        // The pools of a private cluster are no news, and nor is a successor.
        let is_news =
            |cluster: &Json| is_cluster || (!is_private(cluster) && write.change.id == write.id);
        let Some(cluster) = cluster.filter(is_news) else { continue };
        let pool = if is_cluster { &Json::Null } else { &*write.values };
        let Some((network, id)) =
            network_of(&write.id, &cluster).zip(subnet_of_pool(&write.id, pool, &cluster))
        else {
            continue;
        };
        let routers = inquiry
            .ask(Probe::Routers { project: id.project.clone(), region: id.location.clone() });
        let Some(subnet) = inquiry.find(&id).filter(|it| !it.is_null()) else { continue };
        // In a project whose API is yet to be enabled, a new network can have no router.
        let Some(routers) = routers.map(items).or(inquiry.run.creates(&network).then_some(&[]))
        else {
            continue;
        };
        let is_on_network = |router: &Json| link::name(text(router, "network")) == network.name;
        let mut live =
            routers.iter().filter(|it| is_on_network(it)).flat_map(|it| items(&it["nats"]));
        let has_nat = live.any(|nat| covers(nat, &id))
            || known(inquiry, Kind::Nat).any(|nat| may_serve(inquiry, nat, &network, &id));
        if !has_nat && subnet["privateIpGoogleAccess"] != true {
            let text = format!(
                "its nodes are private, and the subnet {} has neither Cloud NAT nor Private Google Access, \
                 so they may reach no registry to pull images from; declare a Router with a NAT",
                id.name
            );
            inquiry.warn(&write.change.id, text);
        }
    }
}

/// What any configuration of the run declares, whether gkeel manages it or not.
fn known<'a>(inquiry: &Inquiry<'a>, kind: Kind) -> impl Iterator<Item = &'a Resource> + use<'a> {
    inquiry.run.specs().flat_map(move |spec| spec.known(kind))
}

fn covers(nat: &Json, subnet: &Id) -> bool {
    nat["type"] != "PRIVATE"
        && (text(nat, "sourceSubnetworkIpRangesToNat").starts_with("ALL_")
            || items(&nat["subnetworks"])
                .iter()
                .any(|it| link::name(text(it, "name")) == subnet.name))
}

/// Whether a declared NAT serves the subnet, or may once its unknown values are known.
fn may_serve(inquiry: &Inquiry<'_>, nat: &Resource, network: &Id, subnet: &Id) -> bool {
    let Some(id) = nat.id().filter(|_| nat.body.unknowns().is_empty()) else { return true };
    let router = id
        .entry()
        .and_then(|entry| known(inquiry, Kind::Router).find(|it| it.shown_id() == entry.parent));
    let own_network = router.and_then(|router| router.body.get("network")?.as_str());
    (&id.project, &id.location) == (&subnet.project, &subnet.location)
        && own_network.is_none_or(|own| link::name(own) == network.name)
        && covers(&nat.body.to_json(), subnet)
}
