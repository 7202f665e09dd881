// A firewall rule of a VPC network.

use crate::vocabulary::*;

pub static KIND: Declaration = Declaration {
    rank: 50,
    api: Api::COMPUTE,
    body: Some("compute.Firewall"),
    paths: &["projects/{project}/global/firewalls/{name}"],
    storage: Storage::Own(Calls::COMPUTE),
    mark: Mark::Description,
    cluster: ClusterTie::Serves,
    references: &[
        mentions(Kind::Firewall, "sourceServiceAccounts", Kind::ServiceAccount),
        mentions(Kind::Firewall, "targetServiceAccounts", Kind::ServiceAccount),
    ],
    known_later: Some(KnownLater {
        once: Kind::Cluster,
        note: "made once the cluster exists, as it needs its addresses",
    }),
    loss: Disruption::Traffic,
    replacement: Replacement::Allowed,
    removal: Removal::Pruned,
    planner: Planner::Plain,
    table,
    document: Some(Document {
        spec: "compute.Firewall",
        required_metadata: &["name"],
        optional_metadata: &["project", "cluster"],
    }),
    terraform: Some(Terraform {
        types: &["google_compute_firewall"],
        managed: ManagedWhen::OnRequest,
        name: "name",
        location: None,
        attribute: "id",
        networks: &["network"],
        arguments: &[
            (
                "compute.Firewall",
                rows! {
                    allow => "allowed",
                    deny => "denied",
                    log_config => "logConfig" as Switch("enable"),
                    enable_logging => "logConfig.enable",
                },
            ),
            ("compute.Firewall_allowed", rows! { protocol => "IPProtocol", }),
            ("compute.Firewall_denied", rows! { protocol => "IPProtocol", }),
        ],
        implied: implied! {
            "" {
                "priority": int(1000), "logConfig.enable": OFF, "disabled": Zero,
                "sourceServiceAccounts": Zero, "sourceTags": Zero,
                "targetServiceAccounts": Zero, "targetTags": Zero,
            }
        },
    }),
    sample: Sample {
        documents: &[
            "kind: Firewall, metadata: {name: web}, spec: {network: default, priority: 900, \
            sourceRanges: [10.0.0.0/8], allowed: [{IPProtocol: tcp}]}",
        ],
        update: ("900", "800"),
        lacks: &[],
    },
};

const DROPPED: &str = "the rule stops applying to what is taken out of it";
const TARGETED: &str = "the rule stops applying to machines other than its targets";

fn table() -> Table {
    Table::new([
        not_compared("name", GOOGLES),
        marked_description(),
        immutable("network").quirk(Link),
        immutable("direction").implied("INGRESS"),
        not_compared("params", CREATION_ONLY),
        row("allowed.IPProtocol").quirk(CaseFree),
        row("denied.IPProtocol").quirk(CaseFree),
        row("logConfig").quirk(Unused("enable", false.into(), &["metadata"])),
    ])
    .patching(&[
        "allowed",
        "denied",
        "description",
        "destinationRanges",
        "disabled",
        "logConfig",
        "priority",
        "sourceRanges",
        "sourceServiceAccounts",
        "sourceTags",
        "targetServiceAccounts",
        "targetTags",
    ])
    .cutting(&[
        ("allowed", Cutting::Narrowed, DROPPED),
        ("denied", Cutting::Widened, "connections that the rule now denies are cut"),
        ("destinationRanges", Cutting::Thinned, DROPPED),
        ("destinationRanges", Cutting::On, "the rule stops applying to other destinations"),
        ("disabled", Cutting::On, "the rule stops applying"),
        ("sourceRanges", Cutting::Narrowed, DROPPED),
        ("sourceServiceAccounts", Cutting::Narrowed, DROPPED),
        ("sourceTags", Cutting::Narrowed, DROPPED),
        ("targetServiceAccounts", Cutting::Thinned, DROPPED),
        ("targetServiceAccounts", Cutting::On, TARGETED),
        ("targetTags", Cutting::Thinned, DROPPED),
        ("targetTags", Cutting::On, TARGETED),
    ])
}
