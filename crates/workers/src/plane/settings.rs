//! A control plane's defaults, and the settings that must be checked before anything is made of them.

use std::net::Ipv4Addr;

use gkeel_diag::{Diagnostic, RuleId, Sources, rule};
use gkeel_keys::Subject;
use gkeel_spec::{Node, Origin, PlaneId, Value};
use ipnet::Ipv4Net;
use serde_json::json;

use super::{Addon, Blueprint, ControlPlane};
use crate::pool::{DISK_SIZE_GB, DISK_TYPE, IMAGE, MACHINE_TYPE, SERVICE_CIDR};
use crate::settings::ParsedSettings;
use crate::user_data::{self, UserData};
use crate::{Os, Release};

/// The first release whose API server can admit anonymous callers to chosen paths alone.
const OLDEST_VERSION: Release = Release(1, 32, 0);
/// etcd gets slower with each member, and its makers advise no more.
const MOST_CONTROLLERS: i64 = 7;
/// Leaves room for `-controllers-` and the longest zone in a name of 63 characters.
const LONGEST_NAME: usize = 25;

impl ControlPlane {
    pub(super) fn fill_defaults(&mut self) {
        self.declared.fill_defaults(&[
            ("version", json!(Release::CURRENT.to_string())),
            ("image", json!(IMAGE)),
            ("networking", json!("flannel")),
            ("podCidr", json!("10.20.0.0/14")),
            ("serviceCidr", json!(SERVICE_CIDR)),
            ("serviceAccountIssuer", json!("https://kubernetes.default.svc.cluster.local")),
            ("controllers.count", json!(1)),
            ("controllers.machineType", json!(MACHINE_TYPE)),
            ("controllers.diskSizeGb", json!(DISK_SIZE_GB)),
            ("controllers.diskType", json!(DISK_TYPE)),
        ]);
    }

    /// What is unknown or wrong has a stand-in here, so that the snippets can still be judged.
    pub(super) fn blueprint(&mut self, found: &mut Vec<Diagnostic>) -> Blueprint {
        self.check(found);
        let settings = ParsedSettings::of(&self.machines("controllers", &[]), found);
        let id = self.declared.shown_id();
        let is_wanted = |addon: &Addon| {
            self.declared.body.texts("omit").all(|name| name != addon.name())
                && (*addon != Addon::Flannel || self.declared.body.text("networking") == "flannel")
        };
        Blueprint {
            name: id.name.clone(),
            secret: PlaneId::new(&id.project, &id.name).secret().to_string(),
            subject: Subject::of(&self.declared),
            os: settings.os.unwrap_or(Os::FedoraCoreOs),
            version: settings.kubelet.unwrap_or(Release::CURRENT),
            pod_range: self.declared.body.text("podCidr").to_owned(),
            dns: settings.dns.unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
            issuer: self.declared.body.text("serviceAccountIssuer").to_owned(),
            cloud_provider: self.declared.body.text("cloudProvider").to_owned(),
            addons: Addon::ALL.into_iter().filter(is_wanted).collect(),
            tolerations: self
                .declared
                .body
                .texts("daemonSetTolerations")
                .map(str::to_owned)
                .collect(),
            manifests: self.texts.manifests.clone(),
        }
    }

    /// Each controller's user data, which may be unknown.
    pub(super) fn user_data(
        &self,
        blueprint: &Blueprint,
        sources: &Sources,
        found: &mut Vec<Diagnostic>,
    ) -> Vec<Node> {
        let pool = self.machines("controllers", &self.texts.controller_snippets);
        let settings = ParsedSettings::of(&pool, &mut Vec::new());
        let unknowns = self.declared.body.unknowns().into_iter();
        let unknown = unknowns.filter(|(path, _)| !path.is_under("workers")).map(|(_, node)| node);
        let unknown = unknown.chain(self.declared.unknown_identity()).next();
        let build = |index| {
            let base = blueprint.controller(index);
            // The snippets are the same for all, and so is what is found in them.
            let found = if index == 0 { &mut *found } else { &mut Vec::new() };
            match (user_data::build(&pool, &settings, Some(base), sources, found), unknown) {
                (_, Some(unknown)) => unknown.clone(),
                (UserData::Unknown(unknown), _) => unknown,
                (UserData::Known(config), _) => Node::new(
                    config.json().to_string(),
                    Origin { secret: true, ..pool.declared.supplied() },
                ),
            }
        };
        (0..blueprint.subject.members.len()).map(build).collect()
    }

    /// A value that is refused is unknown from then on.
    fn check(&mut self, found: &mut Vec<Diagnostic>) {
        let services = self.declared.body.text("serviceCidr").parse::<Ipv4Net>().ok();
        let mut require = |field: &str,
                           rule: RuleId,
                           holds: &dyn Fn(&Node) -> bool,
                           problem: &str| {
            let node = match field {
                "name" => Some(&mut self.declared.name),
                _ => self.declared.body.at_mut(field),
            };
            let Some(node) = node.filter(|node| !node.is_unknown() && !holds(node)) else { return };
            let spelling = node.origin.spelling.as_deref().unwrap_or(field);
            found.push(
                Diagnostic::error(rule, format!("`{spelling}` {problem}")).at(node.origin.span),
            );
            node.value = Value::Unknown(field.into());
        };
        let text = |node: &Node| node.as_str().unwrap_or_default().to_owned();
        let range = |node: &Node| text(node).parse::<Ipv4Net>().ok();
        require(
            "name",
            rule::TYPHOON_NAME_INVALID,
            &|node| {
                let name = text(node);
                gkeel_gke::name::is_well_formed(&name) && name.len() <= LONGEST_NAME
            },
            &format!(
                "must be at most {LONGEST_NAME} lower-case letters, digits and dashes, and start with a letter"
            ),
        );
        require(
            "dnsZone",
            rule::NAME_INVALID,
            &|node| text(node).trim_end_matches('.').split('.').all(is_label),
            "must be a domain in lower case, such as k8s.example.com",
        );
        require(
            "dnsZoneName",
            rule::NAME_INVALID,
            &|node| is_label(&text(node)),
            "must be the name of a zone in Cloud DNS, such as k8s, and not its domain",
        );
        require(
            "controllers.count",
            rule::TYPE_MISMATCH,
            &|node| node.as_i64().is_some_and(|count| (1..=MOST_CONTROLLERS).contains(&count)),
            &format!("must be a whole number from 1 to {MOST_CONTROLLERS}"),
        );
        require(
            "version",
            rule::UNSUPPORTED_INPUT,
            &|node| Release::parse(&text(node)).is_none_or(|version| version >= OLDEST_VERSION),
            &format!("must be {OLDEST_VERSION} or later"),
        );
        require(
            "controllers.diskType",
            rule::UNSUPPORTED_INPUT,
            &|node| text(node) != "local-ssd",
            "cannot be a local SSD, since no machine boots from one",
        );
        require(
            "serviceAccountIssuer",
            rule::TYPE_MISMATCH,
            &|node| !text(node).trim().is_empty(),
            "must not be empty, since the API server does not start without it",
        );
        require(
            "cloudProvider",
            rule::UNSUPPORTED_INPUT,
            &|node| matches!(text(node).as_str(), "" | "external"),
            "must be `external`, since Kubernetes no longer has providers of its own",
        );
        require(
            "podCidr",
            rule::TYPE_MISMATCH,
            &|node| range(node).is_some_and(|pods| (8..24).contains(&pods.prefix_len())),
            "must be a range from /8 to /23, such as 10.20.0.0/14, since each node takes a /24",
        );
        require(
            "podCidr",
            rule::CONFLICTING_INPUTS,
            &|node| {
                range(node).zip(services).is_none_or(|(a, b)| !a.contains(&b) && !b.contains(&a))
            },
            "overlaps the range of the services",
        );
        if let Some(node) = self.declared.body.get("networking").filter(|node| !node.is_unknown())
            && node.as_str() != Some("flannel")
            && self.declared.body.get("manifests").is_none()
        {
            let plugin = match node.as_str() {
                Some("cilium") => {
                    "gkeel makes Cilium's firewall rules, but does not install Cilium"
                }
                _ => "gkeel installs no network plugin but flannel",
            };
            let message = format!("{plugin}, so a new cluster's nodes are not Ready until you do");
            let help = "install it with kubectl, give it as a ControlPlane's `manifests`, or choose flannel";
            found.push(
                Diagnostic::warning(rule::UNSUPPORTED_INPUT, message)
                    .at(node.origin.span)
                    .help(help),
            );
        }
    }
}

fn is_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        && text.trim_matches('-') == text
}
