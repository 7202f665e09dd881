//! Networks, subnets, routers, addresses, APIs, roles and grants, each by itself.

use gkeel_gke::link;
use gkeel_spec::{Kind, is_zone, region_of};

use super::names::invalid;
use crate::field::Text;
use crate::problem::Problem;
use crate::rule::rules;
use crate::subject::Subject;

rules! {
    "Networks, APIs and access";

    /// Something that clusters stand on, such as a network, a role or an API, has a name that it cannot have.
    /// Google refuses it. A role's name takes no dashes, and an API's is a domain name.
    Error "ground-name-invalid" where is_ground by name, from ["api"];
    Yaml: "{apiVersion: gkeel/v1, kind: Role, metadata: {name: cluster-reader}}"
        => "{apiVersion: gkeel/v1, kind: Role, metadata: {name: clusterReader}}";

    /// A subnet, router or address is placed in something other than a region.
    /// It serves all the zones of its region. A global address has no `location`.
    Error "location-not-a-region" where is_regional_ground by location, from ["api"];
    Yaml: "{apiVersion: gkeel/v1, kind: Address, metadata: {name: egress, location: us-east1-b}}"
        => "{apiVersion: gkeel/v1, kind: Address, metadata: {name: egress, location: us-east1}}";

    /// A subnet, router or NAT lacks a setting that a new one needs.
    /// Only one that exists already can do without it.
    Warning "ground-setting-missing" where needs_settings by missing, from ["api"];
    Yaml: "{apiVersion: gkeel/v1, kind: Router, metadata: {name: edge, location: us-east1}}"
        => "{apiVersion: gkeel/v1, kind: Router, metadata: {name: edge, location: us-east1}, spec: {network: vpc}}";

    /// A NAT has two settings that exclude each other.
    /// Google refuses addresses of your own with `AUTO_ONLY`, and dynamic ports with endpoint-independent mapping.
    Error "nat-settings-exclusive" on Nat by exclusive, from ["api", "https://docs.cloud.google.com/nat/docs/ports-and-addresses"];
    Yaml: "{apiVersion: gkeel/v1, kind: Router, metadata: {name: edge, location: us-east1}, spec: {network: vpc, nats: [\n  \
           {name: out, sourceSubnetworkIpRangesToNat: ALL_SUBNETWORKS_ALL_IP_RANGES, natIpAllocateOption: AUTO_ONLY, natIps: [egress]}]}}"
        => "{apiVersion: gkeel/v1, kind: Router, metadata: {name: edge, location: us-east1}, spec: {network: vpc, nats: [\n  \
           {name: out, sourceSubnetworkIpRangesToNat: ALL_SUBNETWORKS_ALL_IP_RANGES, natIpAllocateOption: MANUAL_ONLY, natIps: [egress]}]}}";

    /// A grant's member is of no type that IAM has.
    /// IAM refuses the policy. The types are written in camel case, as `serviceAccount:` is.
    Error "member-type-unknown" on Grant by members, from ["https://docs.cloud.google.com/iam/docs/principal-identifiers"];
    Yaml: "{apiVersion: gkeel/v1, kind: Grant, metadata: {name: viewers}, spec: {resource: projects/demo-project, role: roles/viewer, members: [groups:web@example.com]}}"
        => "{apiVersion: gkeel/v1, kind: Grant, metadata: {name: viewers}, spec: {resource: projects/demo-project, role: roles/viewer, members: [group:web@example.com]}}";
}

const LONGEST_NAME: usize = 63;
const ALLOCATION: &str = "natIpAllocateOption";
const SOURCES: &str = "sourceSubnetworkIpRangesToNat";
const MEMBER_TYPES: [&str; 11] = [
    "deleted",
    "domain",
    "group",
    "principal",
    "principalHierarchy",
    "principalSet",
    "projectEditor",
    "projectOwner",
    "projectViewer",
    "serviceAccount",
    "user",
];

fn is_ground(kind: Kind) -> bool {
    kind.is_managed_on_request()
        && kind.listed_with().calls().is_some()
        // Its name has a rule of its own.
        && kind != Kind::Firewall
}

fn is_regional_ground(kind: Kind) -> bool {
    is_ground(kind) && kind.calls().is_some() && kind.has_path_with("{region}")
}

fn needs_settings(kind: Kind) -> bool {
    let terraform = kind.declaration().terraform.as_ref().filter(|_| is_ground(kind));
    kind == Kind::Nat || terraform.is_some_and(|it| it.networks.contains(&"network"))
}

fn name<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    // A worker pool's address is named after the pool, and that name has a rule of its own.
    let name = subject.name().filter(|_| subject.resource.worker_pool.is_none())?;
    // A NAT's name has its router's in front.
    let name = name.with(link::name(name.value));
    let text = name.value;
    let problem = |what: &str| name.problem(format!("{name} is {text:?}, which is not {what}"));
    match subject.resource.kind {
        Kind::Role => {
            let fits = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
            (!text.chars().all(fits) || !(3..=64).contains(&text.len())).then(|| {
                problem("a valid name for a role")
                    .help("use 3 to 64 letters, digits, underscores and dots")
            })
        }
        Kind::Service => (!text.contains('.') || text.contains(char::is_uppercase)).then(|| {
            let api = text.split('.').next().unwrap_or(text).to_lowercase();
            problem("the name of an API").help(format!("did you mean `{api}.googleapis.com`?"))
        }),
        _ => invalid(&name, "name", LONGEST_NAME),
    }
}

fn location<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let place = subject.location().filter(|_| subject.resource.worker_pool.is_none())?;
    let help = match place.value {
        "global" if subject.resource.kind.has_path_with("/global/") => {
            "a global address has no location".to_owned()
        }
        "global" => "name a region".to_owned(),
        zone if is_zone(zone) => format!("write {:?}", region_of(zone)),
        _ => return None,
    };
    Some(place.problem(format!("{place} is {:?}, which is not a region", place.value)).help(help))
}

fn missing<'a>(subject: &Subject<'a>) -> Option<Problem<'a>> {
    let is = |path, value: &str| subject.text(path).is_some_and(|it| it.value == value);
    let kind = subject.resource.kind;
    let needs = match kind {
        Kind::Subnetwork => {
            let has_other_range =
                !subject.lacks("reservedInternalRange") || is("stackType", "IPV6_ONLY");
            vec![("network", true), ("ipCidrRange", !has_other_range)]
        }
        Kind::Nat => vec![
            (SOURCES, true),
            (ALLOCATION, !is("type", "PRIVATE")),
            ("natIps", is(ALLOCATION, "MANUAL_ONLY")),
            ("subnetworks", is(SOURCES, "LIST_OF_SUBNETWORKS")),
        ],
        _ => vec![("network", true)],
    };
    let lacking = needs.into_iter().filter(|(path, is_needed)| *is_needed && subject.lacks(path));
    let lacking: Vec<_> = lacking.map(|(path, _)| path).collect();
    let name = subject.name().filter(|_| !lacking.is_empty())?;
    let message = format!("a new {kind} needs `{}`", lacking.join("` and `"));
    Some(name.problem(message).help("add what is missing"))
}

fn exclusive<'a>(nat: &Subject<'a>) -> Vec<Problem<'a>> {
    let addresses = || {
        let automatic = nat.text(ALLOCATION).filter(|it| it.value == "AUTO_ONLY")?;
        let own = nat.texts("natIps").next()?;
        let problem = own.problem(format!("{own} names an address, and {automatic} is AUTO_ONLY"));
        Some(problem.and(&automatic).help("use MANUAL_ONLY, or name no address"))
    };
    let ports = || {
        let dynamic = nat.on("enableDynamicPortAllocation")?;
        let mapping = nat.on("enableEndpointIndependentMapping")?;
        let problem = dynamic.problem(format!("{dynamic} and {mapping} are both on"));
        Some(problem.and(&mapping).help("turn one of them off"))
    };
    addresses().into_iter().chain(ports()).collect()
}

fn members<'a>(grant: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |member: Text<'a>| {
        let (own, _) =
            member.value.split_once(':').filter(|(own, _)| !MEMBER_TYPES.contains(own))?;
        let problem = member.problem(format!("`{own}:` in {member} is not a type of member"));
        Some(problem.help("write `serviceAccount:EMAIL`, `group:EMAIL` or `user:EMAIL`"))
    };
    grant.texts("members").filter_map(problem).collect()
}
