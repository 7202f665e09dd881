//! Calls to the modules that gkeel reads with built-in code.

use std::rc::Rc;

use gkeel_diag::rule::EVALUATION_FAILED;
use gkeel_diag::{Diagnostic, Span};
use gkeel_hcl::syntax::Body;
use gkeel_hcl::{BuiltIn, Data, Declaration, Evaluator, Installed, Instance, Value};
use gkeel_kinds::terraform::Group;
use gkeel_spec::Resource;

use super::nodes::{arguments_of, from_node};
use super::source::ModuleSource;
use super::world::{CallState, World};
use crate::gke_module::{self, Declared};
use crate::inputs::{Inputs, Module, ModuleVersion, Pin};
use crate::typhoon::cluster::{self, Treatment};
use crate::{ReaderState, fabric, typhoon};

/// With fewer calls, there is too little to read for a second core to help.
const MANY_CALLS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum ModuleFamily {
    Gke,
    Fabric,
    Typhoon,
    TyphoonCluster,
}

#[derive(Clone, Copy)]
pub struct Known<'a> {
    family: ModuleFamily,
    module: Module,
    pin: Pin<'a>,
}

impl<'a> Known<'a> {
    pub fn find(text: &'a str, version: Option<&'a str>, call: &Body) -> Option<Self> {
        let source = ModuleSource::parse(text);
        let (family, module) = match source.google_module() {
            Some("kubernetes-engine") => (ModuleFamily::Gke, Module::gke(source.folder)),

            _ if source.is_fabric() => (ModuleFamily::Fabric, Module::fabric(source.folder)),
            _ if source.is_typhoon()
                && let Some(module) = Module::typhoon_cluster(source.folder) =>
            {
                (ModuleFamily::TyphoonCluster, Some(module))
            }
            _ if source.is_typhoon() => (ModuleFamily::Typhoon, Module::typhoon(source.folder)),
            _ => (ModuleFamily::Typhoon, typhoon::local_copy(text, |it| call.expr(it).is_some())),
        };
        let pin = source.reference.map(Pin::Ref).or(version.map(Pin::Constraint));
        Some(Self { family, module: module?, pin: pin.unwrap_or(Pin::None) })
    }

    /// Terraform keeps to the release that `init` recorded for as long as the pin admits it.
    pub fn as_installed(self, source: &str, installed: Option<&'a Installed>) -> Self {
        let is_same =
            |recorded: &str| ModuleSource::parse(recorded).is_same(&ModuleSource::parse(source));
        let release = installed
            .filter(|it| it.source.as_deref().is_none_or(is_same))
            .and_then(|it| it.version.as_deref());
        let is_admitted =
            |release: &&str| ModuleVersion::parse(release).is_some_and(|it| self.pin.admits(it));
        Self { pin: release.filter(is_admitted).map_or(self.pin, Pin::Constraint), ..self }
    }

    /// A release from before those that gkeel knows is better read from its own files. Typhoon's are
    /// not, as gkeel would find nothing in them that it manages.
    pub fn is_too_old(&self) -> bool {
        matches!(self.family, ModuleFamily::Gke | ModuleFamily::Fabric)
            && self.module.is_newer_than(self.pin)
    }

    pub fn inputs(&self) -> Vec<(&'static str, bool)> {
        self.module.inputs_at(self.pin)
    }

    pub fn built_in(&self, call: &Body) -> BuiltIn {
        let names = call.attributes.keys().map(|name| &**name);
        let is_typhoon = self.family == ModuleFamily::Typhoon;
        BuiltIn {
            count_is_input: is_typhoon && typhoon::count_is_size(self.module, self.pin, names),
        }
    }

    /// The provider that the module's resources use.
    fn provider(&self) -> &'static str {
        let is_beta = self.module.name.starts_with("beta") || self.module.name.starts_with("safer");
        if is_beta || self.family == ModuleFamily::Fabric { "google-beta" } else { "google" }
    }

    fn evaluate(&self, world: &World, eval: &Evaluator, call: &Rc<Instance>) -> CallState {
        let is_cluster = self.family == ModuleFamily::TyphoonCluster;
        let (written, arguments) =
            arguments_of(eval, call, if is_cluster { "cluster_name" } else { "name" });
        let defaults = world.defaults(eval, call, self.provider(), &arguments);
        let body = &call.declaration.body;
        let pinned_at = body.expr("version").or(body.expr("source")).map(|expr| expr.span);
        let (Self { module, pin, .. }, address) = (*self, &*call.address);
        // Keys are taken only from a state that the user has named.
        let has_keys = is_cluster && world.folder.settings.state.is_some();
        let state = has_keys.then(|| world.own_state(eval, address)).flatten();
        let reading = &mut *world.reading.borrow_mut();
        let reader = match self.family {
            ModuleFamily::Gke => gke_module::read,
            ModuleFamily::Fabric => fabric::read,

            ModuleFamily::Typhoon | ModuleFamily::TyphoonCluster => {
                let pieces = &|text: &str| pieces_of(&written, text).unwrap_or_default();
                let expression = &|name: &str| body.expr(name).map(|expr| expr.span);
                let source = pinned_at;
                if call
                    .declaration
                    .call()
                    .is_some_and(|it| !ModuleSource::parse(&it.source).is_typhoon())
                {
                    reading.report(typhoon::copy_is_not_read(source));
                }
                let call = typhoon::TyphoonCall {
                    module,
                    pin,
                    source,
                    address,
                    arguments,
                    defaults: &defaults,
                    expression,
                    pieces,
                };
                if !is_cluster {
                    return CallState::Read(typhoon::read(call, world.sources, reading));
                }
                let stored = &|inside: &str, name: &str| {
                    let value =
                        state.as_ref()?.attribute(&format!("{address}.{inside}"), "", name)?;
                    value.as_str().map(str::to_owned)
                };
                let treatment = treatment(world, eval);
                return CallState::Read(cluster::read(
                    call,
                    treatment,
                    stored,
                    world.sources,
                    reading,
                ));
            }
        };
        let mut of_pin = ReaderState::new(world.folder.answers);
        let version = module.resolve(pin, pinned_at, &mut of_pin);
        let (address, of_pin) = (address.to_owned(), of_pin.diagnostics);
        CallState::Evaluated(Box::new(move |reading| {
            reading.diagnostics.extend_from_slice(&of_pin);
            reader(
                &Inputs::read(module, version, &arguments, reading),
                &address,
                &defaults,
                reading,
            )
        }))
    }
}

/// Whether a block calls Typhoon's module for a whole cluster.
pub fn is_cluster_call(block: &Declaration) -> bool {
    let known =
        block.call().and_then(|it| Known::find(&it.source, it.version.as_deref(), &block.body));
    known.is_some_and(|known| known.family == ModuleFamily::TyphoonCluster)
}

/// Earlier releases managed the rest of such a folder and left its cluster alone, so it takes a flag.
pub fn treatment(world: &World, eval: &Evaluator) -> Treatment {
    let is_other =
        |block: &Declaration| super::blocks::is_primary(block) && !is_cluster_call(block);
    if world.folder.settings.manage.contains(&Group::ControlPlane)
        || !eval.declarations().iter().any(|it| is_other(it))
    {
        Treatment::Managed
    } else if world.folder.only_checking {
        Treatment::Checked
    } else {
        Treatment::Passed
    }
}

/// An output of a call to Typhoon's cluster module, if reading the call gives it.
pub fn cluster_output(
    world: &World,
    eval: &Evaluator,
    instance: &Rc<Instance>,
    name: &str,
) -> Option<Value> {
    with_declared(world, eval, instance, |it| it.outputs.get(name).map(from_node)).flatten()
}

/// Where the parts of `text`, which is one of the strings in `value`, were written.
fn pieces_of(value: &Value, text: &str) -> Option<Vec<(usize, Span)>> {
    match &value.data {
        Data::String(own) => (***own == *text).then(|| own.pieces().collect()),
        _ => value.children().find_map(|child| pieces_of(child, text)),
    }
}

/// Evaluates a call's arguments, once.
pub fn evaluate(world: &World, eval: &Evaluator, instance: &Rc<Instance>) -> Option<()> {
    if !world.calls.borrow().contains_key(&instance.address) {
        let call = instance.declaration.call()?;
        let known = Known::find(&call.source, call.version.as_deref(), &instance.declaration.body)?;
        let known = known.as_installed(&call.source, call.installed.as_ref());
        world.calls.borrow_mut().insert(instance.address.clone(), CallState::Started);
        let state = known.evaluate(world, eval, instance);
        world.calls.borrow_mut().insert(instance.address.clone(), state);
    }
    Some(())
}

/// Reads with every core those of the `instances` that are calls whose arguments have been evaluated.
pub fn read_together(world: &World, instances: &[Rc<Instance>]) {
    let (mut calls, answers) = (world.calls.borrow_mut(), world.folder.answers);
    let (addresses, readers): (Vec<_>, Vec<_>) = (instances.iter())
        .filter_map(|instance| match calls.get(&instance.address)? {
            CallState::Evaluated(reader) => Some((&instance.address, reader)),
            CallState::Started | CallState::Read(_) => None,
        })
        .unzip();
    let results = gkeel_cores::map(&readers, MANY_CALLS, |reader| {
        let mut own = ReaderState::new(answers);
        (reader(&mut own), own)
    });
    for (address, (declared, own)) in addresses.into_iter().zip(results) {
        world.reading.borrow_mut().append(own);
        calls.insert(address.clone(), CallState::Read(declared));
    }
}

/// Reads a call once. Gives nothing while the call's own arguments are being evaluated.
fn with_declared<T>(
    world: &World,
    eval: &Evaluator,
    instance: &Rc<Instance>,
    take: impl FnOnce(&mut Declared) -> T,
) -> Option<T> {
    evaluate(world, eval, instance)?;
    read_together(world, std::slice::from_ref(instance));
    match world.calls.borrow_mut().get_mut(&instance.address)? {
        CallState::Started | CallState::Evaluated(_) => None,
        CallState::Read(declared) => Some(take(declared)),
    }
}

/// The provider that a call to a known module uses.
pub fn provider_of(instance: &Instance) -> Option<&'static str> {
    let call = instance.declaration.call()?;
    let known = Known::find(&call.source, call.version.as_deref(), &instance.declaration.body)?;
    Some(known.provider())
}

pub fn resources(world: &World, eval: &Evaluator, instance: &Rc<Instance>) -> Vec<Resource> {
    let take = |declared: &mut Declared| std::mem::take(&mut declared.resources);
    with_declared(world, eval, instance, take).unwrap_or_default()
}

pub fn output(
    world: &World,
    eval: &Evaluator,
    instance: &Rc<Instance>,
    name: &str,
) -> Option<Value> {
    let pick = |declared: &mut Declared| declared.outputs.as_map()?.get(name).map(from_node);
    let output = with_declared(world, eval, instance, pick);
    // The account is made before the cluster, so the cluster's inputs may depend on it.
    if output.is_none() && !name.starts_with("service_account") {
        let address = &instance.address;
        let message =
            format!("a cycle of references: an input of {address} needs its output `{name}`");
        eval.report(Diagnostic::error(EVALUATION_FAILED, message).at(instance.declaration.header));
    }
    // Nothing is looked up for another unit, so the suffix of its account would be a guess.
    let is_guess = world.is_another_units() && !world.reading.borrow().made_up.is_empty();
    output.flatten().filter(|_| !(is_guess && name.starts_with("service_account")))
}
