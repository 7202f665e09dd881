// A VPC network.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 200,
    api: Api::COMPUTE,
    body: Some("compute.Network"),
    paths: &["projects/{project}/global/networks/{name}"],
    storage: Storage::Own(Calls::COMPUTE),
    mark: Mark::DescriptionAtCreation,
    cluster: ClusterTie::Beneath,
    references: &[
        needs(Kind::Cluster, "network", Kind::Network),
        needs(Kind::Cluster, "networkConfig.network", Kind::Network),
        needs(Kind::NodePool, "networkConfig.additionalNodeNetworkConfigs.network", Kind::Network),
        needs(Kind::Firewall, "network", Kind::Network),
        needs(Kind::InstanceTemplate, "properties.networkInterfaces.network", Kind::Network),
    ],
    known_later: None,
    loss: Disruption::Traffic,
    replacement: Replacement::Refused(FIXED),
    removal: Removal::WhenUnused,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "compute.Network",
        required_metadata: &["name"],
        optional_metadata: &["project"],
    }),
    terraform: Some(Terraform {
        types: &["google_compute_network"],
        managed: ManagedWhen::OnRequest,
        name: "name",
        location: None,
        attribute: "id",
        networks: &[],
        arguments: &[(
            "compute.Network",
            rows! {
                delete_default_routes_on_create, delete_bgp_always_compare_med,
                routing_mode => "routingConfig.routingMode",
                bgp_always_compare_med => "routingConfig.bgpAlwaysCompareMed",
                bgp_best_path_selection_mode => "routingConfig.bgpBestPathSelectionMode",
                bgp_inter_region_cost => "routingConfig.bgpInterRegionCost",
            },
        )],
        implied: implied! { "" { "autoCreateSubnetworks": ON } },
    }),
    sample: Sample {
        documents: &["kind: Network, metadata: {name: vpc}, spec: {mtu: 1500}"],
        update: ("1500", "1600"),
        lacks: &[],
    },
};

fn table() -> Table {
    Table::new([
        not_compared("name", GOOGLES),
        not_compared("params", CREATION_ONLY),
        marked_description(),
        // Without it Google would make a legacy network, which it no longer does.
        row("autoCreateSubnetworks").quirk(Demanded(false.into())),
        patched_alone("mtu").quirk(Chosen).implied(1460).effect(Disruption::Traffic),
        patched_alone("routingConfig").quirk(Merged),
        row("routingConfig.routingMode").implied("REGIONAL"),
        row("routingConfig.bgpBestPathSelectionMode").implied("LEGACY"),
        patched_alone("networkFirewallPolicyEnforcementOrder").implied("AFTER_CLASSIC_FIREWALL"),
        patched_alone("enableUlaInternalIpv6"),
        row("networkProfile").quirk(Link),
    ])
    .refusing_the_rest(Kind::Network, FIXED)
    .cutting(&[
        ("mtu", Cutting::Changed, "running machines keep the old MTU, and may lose large packets"),
        ("routingConfig.routingMode", Cutting::Narrowed, "other regions lose the learned routes"),
    ])
}
