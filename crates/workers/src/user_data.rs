//! A pool's Ignition config: its credentials, a base, and the snippets.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use gkeel_diag::{Diagnostic, Sources};
use gkeel_ignition::{
    Config, Document, Options, Platform, SpecVersion, Strictness, compile_for_image,
};
use gkeel_spec::Node;
use serde_json::Value as Json;

use crate::kubelet::Kubelet;
use crate::settings::ParsedSettings;
use crate::{Os, Pool, Release, base};

/// The fields that user data is made from.
const INPUTS: [&str; 11] = [
    "kubeconfig",
    "snippets",
    "base",
    "sshAuthorizedKeys",
    "image",
    "serviceCidr",
    "clusterDomain",
    "cloudProvider",
    "kubeletVersion",
    "nodeLabels",
    "nodeTaints",
];

pub enum UserData {
    Known(Config),
    /// It cannot be made yet, because this value is unknown.
    Unknown(Node),
}

/// What is known is compiled even when the rest is not, so that `check` still judges the snippets.
/// `controller` takes the place of a worker's base.
pub fn build(
    pool: &Pool,
    settings: &ParsedSettings,
    controller: Option<[Json; 2]>,
    sources: &Sources,
    found: &mut Vec<Diagnostic>,
) -> UserData {
    let os = settings.os.unwrap_or(Os::FedoraCoreOs);
    let newest = os.newest_spec(pool.declared.body.text("image"));
    let lenient = pool.get("strict").and_then(Node::as_bool) == Some(false);
    let options = Options {
        strictness: if lenient { Strictness::Lenient } else { Strictness::Provider },
        files_dir: pool.texts.files_dir.as_deref(),
        platform: Some(Platform::GCE),
        spec: (newest == SpecVersion::V2_3).then_some(newest),
        newest: Some(newest),
    };
    let compiled = compile_for_image(
        &documents(pool, settings, controller, os),
        os.present_paths(),
        options,
        sources,
    );
    found.extend(compiled.diagnostics);
    let mut inputs = INPUTS.iter().filter_map(|field| pool.get(field));
    let unknown = inputs.find_map(|input| Some(input.unknowns().first()?.1.clone()));
    let unknown = unknown.or_else(|| pool.texts.awaited.clone());
    let settled = settings.os.and(settings.kubelet).and(settings.dns).is_some();
    match (unknown, compiled.config) {
        (Some(unknown), _) => UserData::Unknown(unknown),
        (None, Some(config)) if settled => UserData::Known(config),
        _ => UserData::Unknown(Node::new(
            gkeel_spec::Value::Unknown("invalid".into()),
            pool.declared.supplied(),
        )),
    }
}

fn documents(
    pool: &Pool,
    settings: &ParsedSettings,
    controller: Option<[Json; 2]>,
    os: Os,
) -> Vec<Document> {
    let origin = pool.declared.origin.anchor();
    let mut keys = Vec::from_iter(pool.declared.body.texts("sshAuthorizedKeys"));
    let mut seen = HashSet::new();
    keys.retain(|key| !key.is_empty() && seen.insert(*key));
    let credentials = base::credentials(os, pool.texts.kubeconfig.as_deref(), &keys);
    let built = |config| Document::built("the base config", config, origin);
    let of_worker = || {
        let kubelet = Kubelet {
            os,
            version: settings.kubelet.unwrap_or(Release::CURRENT),
            dns: settings.dns.unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
            domain: pool.declared.body.text("clusterDomain"),
            cloud_provider: pool.declared.body.text("cloudProvider"),
            finds_own_address: false,
            role: "node.kubernetes.io/node",
            labels: Vec::from_iter(pool.declared.body.texts("nodeLabels")),
            taints: Vec::from_iter(pool.declared.body.texts("nodeTaints")),
        };
        built(base::node(&kubelet))
    };
    let base = match controller {
        Some(configs) => configs.map(built).into(),
        None => vec![pool.texts.base.clone().unwrap_or_else(of_worker)],
    };
    let needs_modules = pool.declared.options.plane.is_some() && pool.texts.base.is_none();
    [built(credentials)]
        .into_iter()
        .chain(base)
        .chain(needs_modules.then(|| built(base::modules(os))))
        .chain(pool.texts.snippets.iter().cloned())
        .collect()
}
