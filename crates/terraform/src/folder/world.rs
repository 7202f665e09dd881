//! What lies outside the language, as one evaluation of a folder knows it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use gkeel_diag::Sources;
use gkeel_hcl::terragrunt::Unit;
use gkeel_hcl::{Evaluator, Instance, Name, Value};
use gkeel_spec::Query;
use serde_json::Value as Json;

use super::Folder;
use super::bucket::{self, Need, Object, States};
use super::given::GivenValues;
use super::random::Draws;
use super::state::State;
use crate::ReaderState;
use crate::gke_module::Declared;

/// How far a call to a known module has been read.
pub enum CallState {
    Started,
    /// Its arguments are known, and what is left to do needs no evaluator.
    Evaluated(Box<dyn Fn(&mut ReaderState<'_>) -> Declared + Sync>),
    Read(Declared),
}

/// What all evaluations of one module have in common.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub folder: &'a Folder<'a>,
    pub sources: &'a Sources,
    pub given: &'a GivenValues,
    /// None for the module of another unit, which is read from its files alone.
    pub states: Option<&'a States<'a>>,
    pub unit: Option<&'a Unit>,
}

pub struct World<'a> {
    pub folder: &'a Folder<'a>,
    pub states: Option<&'a States<'a>>,
    pub unit: Option<&'a Unit>,
    /// Where the folder's own state is, once that has been worked out.
    own_object: RefCell<Option<Option<Object>>>,
    /// The provider's settings that were looked for outside the files.
    pub outside_settings: RefCell<BTreeSet<&'static str>>,
    pub sources: &'a Sources,
    pub given: &'a GivenValues,
    pub draws: Draws<'a>,
    /// Never borrowed while anything is being evaluated.
    pub reading: RefCell<ReaderState<'a>>,
    /// The calls to known modules, by address.
    pub calls: RefCell<HashMap<Name, CallState>>,
}

impl<'a> World<'a> {
    pub fn new(setting: Setting<'a>, draws: Draws<'a>) -> Self {
        let Setting { folder, sources, given, states, unit } = setting;
        Self {
            folder,
            states,
            unit,
            own_object: RefCell::default(),
            outside_settings: RefCell::default(),
            sources,
            given,
            draws,
            reading: ReaderState::new(folder.answers).into(),
            calls: RefCell::default(),
        }
    }

    /// The folder's files, or the unit's module.
    pub fn load(&self) -> Evaluator<'_> {
        let variables = &self.folder.settings.variables;
        let Some(unit) = self.unit else {
            return Evaluator::load(self.folder.path, variables, self, self.sources);
        };
        let mut variables = variables.clone();
        let of_unit = unit.environment.get("TF_WORKSPACE").and_then(Value::as_str);
        variables.workspace = variables.workspace.or(of_unit.map(str::to_owned));
        Evaluator::load_unit(unit, &variables, self, self.sources)
    }

    pub fn is_another_units(&self) -> bool {
        self.states.is_none()
    }

    /// The state that `--state` names, or else the one in the folder's bucket, to look for `reference`.
    pub fn own_state(&self, eval: &Evaluator, reference: &str) -> Option<Rc<State>> {
        if let Some(given) = &self.given.state {
            return Some(Rc::clone(given));
        }
        let states = self.states?;
        if self.own_object.borrow().is_none() {
            // A backend's settings may themselves refer to a block, which then has no state to go by.
            self.own_object.replace(Some(None));
            let named = self.folder.settings.state.as_deref().and_then(Object::at);
            let object = named.or_else(|| bucket::own_object(self.unit, eval, &self.sources.disk));
            self.own_object.replace(Some(object));
        }
        let object = self.own_object.borrow().clone()??;
        states.get(Need { object, reference: reference.to_owned(), block: None })
    }

    /// None until it has been answered, and for a thing that does not exist.
    pub fn ask(&self, query: Query) -> Option<&'a Json> {
        self.reading.borrow_mut().ask(query).filter(|answer| !answer.is_null())
    }

    /// Runs `look` without reporting mistakes or asking the cloud anything.
    pub fn peek<T>(&self, eval: &Evaluator, look: impl FnOnce() -> T) -> T {
        let asked = std::mem::take(&mut self.reading.borrow_mut().queries);
        let needs = self.states.map(|states| (states, states.needs.borrow().len()));
        let seen = eval.quietly(look);
        needs.into_iter().for_each(|(states, before)| states.needs.borrow_mut().truncate(before));
        self.reading.borrow_mut().queries = asked;
        seen
    }

    /// A setting of the instance's provider, which is `provider` unless the block names another.
    pub fn setting(
        &self,
        eval: &Evaluator,
        of: &Instance,
        provider: &str,
        name: &str,
    ) -> Option<Value> {
        let set = eval.provider_setting(of, provider, name);
        set.filter(|value| value.as_str() != Some("")).or_else(|| self.outside_setting(name))
    }
}
