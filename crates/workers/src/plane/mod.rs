//! A self-managed control plane as Google Cloud resources. Their names are Typhoon's.
//!
//! A reader describes a [`ControlPlane`] with the fields of its document, whatever it read it from.

mod addons;
mod balancers;
mod blueprint;
mod components;
mod controller;
mod layout;
mod machines;
mod network;
mod objects;
mod settings;

use std::path::PathBuf;

pub use blueprint::{Addon, Blueprint};
use gkeel_diag::Sources;
use gkeel_ignition::Document;
use gkeel_keys::{Keys, Summary};
use gkeel_spec::{Kind, Node, PlaneFact, PlaneId, PlaneTie, Query, Resource, Value};
use serde_json::Value as Json;

use self::layout::Layout;
use crate::{Expansion, Pool, Texts};

/// Asks the cloud. It gives none until there is an answer, and null for what does not exist.
pub type Ask<'a> = &'a mut dyn FnMut(Query) -> Option<Json>;

pub struct ControlPlane {
    /// Of kind `ControlPlane`. Its location is the region, and its body is a document's `spec`.
    pub declared: Resource,
    pub texts: PlaneTexts,
    /// The keys in the state of the tool that made the cluster.
    pub existing_keys: Option<Keys>,
}

/// What the body's snippets, `manifests` and `filesDir` stand for.
#[derive(Debug, Default)]
pub struct PlaneTexts {
    pub controller_snippets: Vec<Document>,
    pub worker_snippets: Vec<Document>,
    pub manifests: Vec<String>,
    pub files_dir: Option<PathBuf>,
}

impl ControlPlane {
    /// Gives everything that is sent, and the kubeconfig by which other pools join.
    pub fn expand(mut self, sources: &Sources, ask: Ask<'_>) -> (Expansion, Node) {
        let mut diagnostics = Vec::new();
        self.fill_defaults();
        self.declared.options.plane = self.declared.name.as_str().map(PlaneTie::to);
        let blueprint = self.blueprint(&mut diagnostics);
        let layout = Layout::of(&self.declared, ask);
        let configs = self.user_data(&blueprint, sources, &mut diagnostics);

        let stored = self.declared.plane().and_then(|plane| stored_keys(&plane, ask));
        // Keys in a state are of no use once their cluster is gone.
        let is_live = layout.as_ref().is_ok_and(|layout| layout.has_live_controller);
        let imported = self.existing_keys.take().filter(|_| is_live && stored.is_none());
        let keys = stored.or(imported.as_ref().map(Keys::summary));
        let kubeconfig = kubeconfig(&self.declared, &self.declared.shown_id().name, keys);
        let mut pool = self.first_pool();
        pool.texts.take_kubeconfig(&kubeconfig);
        let workers = pool.expand(sources);
        diagnostics.extend(workers.diagnostics);

        let mut resources = vec![self.declared.clone()];
        match layout {
            Ok(layout) => {
                resources.extend(layout.network());
                resources.extend(layout.keys(imported.as_ref()));
                resources.extend(layout.controllers(&configs, ask));
                resources.extend(layout.balancers(ask));
                resources.extend(workers.resources);
            }
            // Nothing can be named, and this stands in so that a plan says why.
            Err(unknown) => resources.push(Resource {
                kind: Kind::Secret,
                name: *unknown,
                location: Node::default(),
                body: Node::default(),
                ..self.declared
            }),
        }
        (Expansion { resources, diagnostics }, kubeconfig)
    }

    /// A description of machines: the `shared` fields of the body, and all of those under `group`.
    fn machines(&self, group: &str, snippets: &[Document]) -> Pool {
        let (declared, mut body) =
            (&self.declared, Node::new(Value::Null, self.declared.body.origin.clone()));
        let mut copy = |from: &str, to: &str| {
            let Some(mut node) = declared.body.at(from).cloned() else { return };
            node.origin.spelling.get_or_insert_with(|| from.into());
            body.set(to, node);
        };
        let shared = ["image", "os", "sshAuthorizedKeys", "serviceCidr", "cloudProvider", "strict"];
        shared.into_iter().for_each(|field| copy(field, field));
        copy("version", "kubeletVersion");
        for (field, _) in declared.body.get(group).and_then(Node::as_map).into_iter().flatten() {
            copy(&format!("{group}.{field}"), field);
        }
        let (snippets, files_dir) = (snippets.to_vec(), self.texts.files_dir.clone());
        let declared = Resource { kind: Kind::WorkerPool, body, ..declared.clone() };
        let mut pool = Pool { declared, texts: Texts { snippets, files_dir, ..Texts::default() } };
        pool.fill_defaults();
        pool
    }

    fn first_pool(&self) -> Pool {
        let mut pool = self.machines("workers", &self.texts.worker_snippets);
        for field in ["clusterName", "network"] {
            pool.declared.body.set(field, self.declared.name.clone());
        }
        let ignored = &mut pool.declared.options.ignore;
        *ignored = Vec::from_iter((!ignored.is_empty()).then(|| "size".into()));
        pool
    }
}

impl Pool {
    /// Makes it join the control plane that its `controlPlane` names, if it names one. `declared`
    /// holds the other resources of its configuration.
    pub fn join(&mut self, declared: &[Resource], ask: Ask<'_>) {
        let Some(name) = self.get("controlPlane").cloned() else { return };
        self.declared.options.plane = name.as_str().map(PlaneTie::to);
        let keys = self.declared.plane().and_then(|plane| stored_keys(&plane, ask));
        let is_it = |it: &&Resource| {
            (it.kind, &it.name, &it.project) == (Kind::ControlPlane, &name, &self.declared.project)
        };
        let setting = |field| declared.iter().find(is_it)?.body.get(field).cloned();
        let range = keys.as_ref().map(|keys| keys.about.subject.service_range.as_str());
        let inherited = [
            ("clusterName", Some(name.clone())),
            ("network", Some(name.clone())),
            ("kubeletVersion", setting("version")),
            ("cloudProvider", setting("cloudProvider")),
            ("serviceCidr", setting("serviceCidr").or(range.map(Node::of))),
        ];
        for (field, value) in inherited {
            if let Some(value) = value.filter(|_| self.get(field).is_none()) {
                self.declared.body.set(field, value);
            }
        }
        let kubeconfig = kubeconfig(&self.declared, name.as_str().unwrap_or_default(), keys);
        self.texts.take_kubeconfig(&kubeconfig);
    }
}

impl Texts {
    fn take_kubeconfig(&mut self, kubeconfig: &Node) {
        self.kubeconfig = kubeconfig.as_str().map(str::to_owned);
        self.awaited = kubeconfig.is_unknown().then(|| kubeconfig.clone());
    }
}

fn stored_keys(plane: &PlaneId, ask: Ask<'_>) -> Option<Summary> {
    serde_json::from_value(ask(Query::Plane(plane.clone(), PlaneFact::Keys))?).ok()
}

fn kubeconfig(user: &Resource, plane: &str, keys: Option<Summary>) -> Node {
    let mut origin = gkeel_spec::Origin { span: user.origin.anchor(), ..Default::default() };
    origin.secret = keys.is_some();
    let unknown = || Value::Unknown(format!("the token of ControlPlane {plane}").into());
    Node::new(keys.map_or_else(unknown, |keys| keys.kubeconfig.into()), origin)
}
