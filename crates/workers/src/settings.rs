//! The settings that must be parsed and checked before anything is made of them.

use std::net::IpAddr;

use gkeel_diag::{Diagnostic, RuleId, Severity, closest, rule};
use gkeel_spec::{Node, is_zone, region_of};

use crate::{Os, Pool, Release, image};

/// Each is `None` if it is unknown or has been reported.
pub struct ParsedSettings {
    pub layout: Release,
    pub os: Option<Os>,
    pub kubelet: Option<Release>,
    pub dns: Option<IpAddr>,
}

impl ParsedSettings {
    pub fn of(pool: &Pool, found: &mut Vec<Diagnostic>) -> Self {
        let mut reader = SettingsParser { pool, found };
        reader.check_places();
        reader.check_count("size");
        reader.check_count("diskSizeGb");
        Self {
            layout: reader.release("layout").unwrap_or(Release::CURRENT),
            kubelet: reader.release("kubeletVersion"),
            os: reader.os(),
            dns: reader.dns(),
        }
    }
}

struct SettingsParser<'a> {
    pool: &'a Pool,
    found: &'a mut Vec<Diagnostic>,
}

impl SettingsParser<'_> {
    /// Reports an error about one value, which it names as the user spelt it.
    fn refuse(&mut self, rule: RuleId, node: &Node, field: &str, problem: &str) -> &mut Diagnostic {
        let spelling = node.origin.spelling.as_deref().unwrap_or(field);
        let error = Diagnostic::error(rule, format!("`{spelling}` {problem}"));
        self.found.push_mut(error.at(node.origin.span))
    }

    fn check_count(&mut self, field: &str) {
        let Some(node) = self.pool.get(field).filter(|node| !node.is_unknown()) else { return };
        if node.as_i64().is_none_or(|count| count < 0) {
            let problem = "must be a whole number, and not negative";
            self.refuse(rule::TYPE_MISMATCH, node, field, problem);
        }
    }

    fn check_places(&mut self) {
        let location = &self.pool.declared.location;
        let Some(region) = location.as_str() else { return };
        if is_zone(region) {
            let problem = format!("must be a region such as {}, not a zone", region_of(region));
            self.refuse(rule::TYPE_MISMATCH, location, "location", &problem);
            return;
        }
        for zone in self.pool.get("zones").and_then(Node::as_list).unwrap_or_default() {
            if zone.as_str().is_some_and(|zone| !is_zone(zone) || region_of(zone) != region) {
                let problem = format!("must hold zones of {region}");
                self.refuse(rule::CONFLICTING_INPUTS, zone, "zones", &problem);
            }
        }
    }

    fn release(&mut self, field: &str) -> Option<Release> {
        let node = self.pool.get(field)?;
        let release = Release::parse(node.as_str()?);
        if release.is_none() {
            self.refuse(rule::TYPE_MISMATCH, node, field, "must be a release such as v1.36.1");
        }
        release
    }

    fn os(&mut self) -> Option<Os> {
        let (node, image) = (self.pool.get("image")?, self.pool.declared.body.text("image"));
        let os = match self.pool.get("os") {
            Some(os) => Os::named(os.as_str()?),
            None => Os::of_image(node.as_str()?),
        };
        let families: Vec<_> = image::live_families().collect();
        let meant = closest(image, families.iter().map(String::as_str)).filter(|it| *it != image);
        let meant = meant.map(|meant| format!("did you mean `{meant}`?"));
        let (rule, severity, problem, help) = match (os, meant) {
            (Some(Os::ContainerLinux), _) => {
                let channel = image::family(image).map_or("stable", |(_, channel)| channel);
                let problem =
                    "is CoreOS Container Linux, which reached its end of life in May 2020";
                let help = format!("use `flatcar-{channel}`, its Flatcar replacement");
                (rule::WORKER_IMAGE_END_OF_LIFE, Severity::Warning, problem, help)
            }
            (Some(_), None) => return os,
            (Some(_), Some(meant)) => {
                let problem = "is no public family, so it is taken as an image of your project";
                (rule::WORKER_IMAGE_UNKNOWN, Severity::Warning, problem, meant)
            }
            (None, meant) => {
                let choices = format!(
                    "set `os` to flatcar or fedora-coreos, or use one of {}",
                    families.join(", ")
                );
                let problem = "is of no operating system that gkeel knows";
                (rule::WORKER_IMAGE_UNKNOWN, Severity::Error, problem, meant.unwrap_or(choices))
            }
        };
        let finding = self.refuse(rule, node, "image", problem);
        (finding.severity, finding.help) = (severity, Some(help));
        os
    }

    fn dns(&mut self) -> Option<IpAddr> {
        let node = self.pool.get("serviceCidr")?;
        let problem = match node.as_str()?.parse().map(gkeel_keys::dns_address) {
            Ok(Some(address)) => return Some(address),
            Ok(None) => "is too small to hold host 10, which is the cluster's DNS address",
            Err(_) => "is not a range such as 10.3.0.0/16",
        };
        let help = "give the service range of the cluster that the pool joins";
        self.refuse(rule::TYPHOON_SERVICE_CIDR, node, "serviceCidr", problem).help =
            Some(help.into());
        None
    }
}
