//! The outputs of the units that a Terragrunt unit depends on.
//!
//! An output comes from the other unit's own files, with nothing looked up and nothing guessed. What
//! they cannot tell comes from its state or, only while checking, from the `mock_outputs`.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gkeel_diag::limits::MODULE_DEPTH;
use gkeel_diag::rule::{LIMIT_EXCEEDED, SYNTAX_ERROR, UNREADABLE_INPUT};
use gkeel_diag::{Diagnostic, Span};
use gkeel_hcl::terragrunt::{Dependency, Surroundings, Unit};
use gkeel_hcl::{Evaluator, Name, Value};
use gkeel_spec::Answers;

use super::Folder;
use super::bucket::{self, Need, Object};
use super::given::GivenValues;
use super::host::KnownModules;
use super::nodes::{from_node, map_parts, to_node};
use super::random::{Draws, Matches};
use super::secret::looks_secret;
use super::world::{Setting, World};

pub struct Dependencies<'a> {
    setting: Setting<'a>,
    /// None for a unit that cannot be read, and while it is being read.
    others: RefCell<HashMap<PathBuf, Option<Rc<Other>>>>,
    /// How many dependencies deep the unit is that asks. Only the first has flags, states and mocks.
    depth: Cell<usize>,
    mocked: RefCell<BTreeMap<String, Option<Span>>>,
}

struct Other {
    unit: Unit,
    /// Whether its inputs were all read, so that its files can be believed.
    is_sound: bool,
    state: Option<Object>,
    /// The names of its outputs, if its module is on disk.
    names: Option<Vec<Name>>,
    outputs: RefCell<HashMap<Name, Option<Value>>>,
}

/// After such an error, a default may have taken the place of something that was written.
fn hides_something(findings: &[Diagnostic]) -> bool {
    findings.iter().any(|it| {
        it.is_error() && [SYNTAX_ERROR, UNREADABLE_INPUT, LIMIT_EXCEEDED].contains(&it.rule)
    })
}

fn plain_output(eval: &Evaluator, name: &str) -> Option<Value> {
    Some(from_node(&to_node(eval, &eval.root_output(name)?)))
}

/// `own`, with each unknown in it taken from `other`, or else named after its reference.
fn completed(own: &Value, other: Option<&Value>, reference: &str) -> Value {
    match own.first_unknown() {
        None => own.clone(),
        Some(_) if own.is_unknown() => {
            other.cloned().unwrap_or_else(|| Value::unknown(reference)).marked(own.sensitive)
        }
        Some(_) => map_parts(own, |step, part| {
            let position = step.trim_matches(['[', ']']).parse::<usize>().ok();
            let twin = other.and_then(|other| match step.strip_prefix('.') {
                Some(name) => other.as_map()?.get(name),
                None => {
                    other.as_seq().filter(|it| it.len() == own.children().count())?.get(position?)
                }
            });
            let twin = twin.map(|it| it.clone().marked(other.is_some_and(|whole| whole.sensitive)));
            completed(part, twin.as_ref(), &format!("{reference}{step}"))
        }),
    }
}

impl<'a> Dependencies<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        let (others, depth, mocked) = Default::default();
        Self { setting, others, depth, mocked }
    }

    /// The outputs that a mock stood in for, and where each mock is written.
    pub fn mocked(&self) -> BTreeMap<String, Option<Span>> {
        self.mocked.take()
    }

    fn is_first(&self) -> bool {
        self.depth.get() == 0
    }

    fn other(&self, of: &Dependency) -> Option<Rc<Other>> {
        let folder = of.folder.as_ref().filter(|_| self.depth.get() < MODULE_DEPTH)?;
        if let Some(known) = self.others.borrow().get(folder) {
            return known.clone();
        }
        self.others.borrow_mut().insert(folder.clone(), None);
        self.depth.update(|depth| depth + 1);
        let other = self.read(folder).map(Rc::new);
        self.depth.update(|depth| depth - 1);
        self.others.borrow_mut().insert(folder.clone(), other.clone());
        other
    }

    fn read(&self, folder: &Path) -> Option<Other> {
        let (unit, findings) = Unit::read(folder, self, &KnownModules, self.setting.sources);
        let unit = unit?;
        let ((state, names, outputs), is_whole) = self.evaluate(&unit, |world, eval| {
            let names = eval.output_names();
            let outputs =
                names.iter().flatten().map(|name| (name.clone(), plain_output(eval, name)));
            let outputs: HashMap<_, _> = outputs.collect();
            (bucket::own_object(world.unit, eval, &world.sources.disk), names, outputs)
        });
        let has_all_inputs = unit.inputs.rest.is_none() || unit.call().is_none();
        let is_sound = is_whole && has_all_inputs && !hides_something(&findings);
        Some(Other { unit, is_sound, state, names, outputs: outputs.into() })
    }

    /// What `look` finds in a unit's module, and whether all of that could be read.
    fn evaluate<T>(&self, unit: &Unit, look: impl FnOnce(&World, &Evaluator) -> T) -> (T, bool) {
        let (answers, given, matches) =
            (Answers::default(), GivenValues::default(), Matches::new());
        let mut settings = self.setting.folder.settings.clone();
        settings.variables.assignments.clear();
        let folder = Folder {
            path: &unit.folder,
            settings: &settings,
            answers: &answers,
            ..*self.setting.folder
        };
        let sources = self.setting.sources;
        let setting =
            Setting { folder: &folder, sources, given: &given, states: None, unit: Some(unit) };
        let world = World::new(setting, Draws::new(&matches, true));
        let eval = world.load();
        let found = look(&world, &eval);
        (found, !hides_something(&eval.into_diagnostics()))
    }

    fn of_files(&self, of: &Dependency, name: &str) -> Option<Value> {
        let other = self.other(of).filter(|other| other.is_sound)?;
        if other.names.is_none() && !other.outputs.borrow().contains_key(name) {
            let (output, _) = self.evaluate(&other.unit, |_, eval| plain_output(eval, name));
            other.outputs.borrow_mut().insert(name.into(), output);
        }
        other.outputs.borrow().get(name).cloned()?
    }

    /// All the outputs that may stand in for unknown ones.
    fn stand_ins(&self, of: &Dependency) -> Option<Value> {
        let states = self.setting.states.filter(|_| self.is_first())?;
        if self.setting.folder.only_checking {
            return of.mocks.clone();
        }
        let need = Need {
            object: self.other(of)?.state.clone()?,
            reference: of.reference.clone(),
            block: of.span,
        };
        Some(states.get(need)?.outputs())
    }

    fn with_flags(&self, reference: &str, value: Value) -> Value {
        if self.is_first() { self.setting.given.laid_over(reference, value) } else { value }
    }
}

impl Surroundings for Dependencies<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        let value = self.setting.folder.settings.environment.get(name)?;
        let is_secret = looks_secret(&name.to_lowercase());
        if is_secret {
            self.setting.sources.add_secret(value);
        }
        Some(Value::from(value.as_str()).marked(is_secret))
    }

    fn outputs(&self, of: &Dependency) -> Option<Value> {
        let keys = |all: Value| Some(all.as_map()?.keys().cloned().collect::<Vec<_>>());
        let names = match (
            self.other(of).and_then(|other| other.names.clone()),
            self.setting.folder.only_checking,
        ) {
            (Some(declared), true) => {
                [declared, self.stand_ins(of).and_then(keys).unwrap_or_default()].concat()
            }
            (Some(declared), false) => declared,
            (None, true) => return None,
            // The state of a unit that was destroyed says nothing of what it will give.
            (None, false) => self.stand_ins(of).and_then(keys).filter(|names| !names.is_empty())?,
        };
        let outputs =
            names.into_iter().filter_map(|name| Some((name.clone(), self.output(of, &name)?)));
        Some(self.with_flags(&of.reference, Value::object(outputs)))
    }

    fn output(&self, of: &Dependency, name: &str) -> Option<Value> {
        let reference = format!("{}.{name}", of.reference);
        let mut value = self.of_files(of, name).unwrap_or_else(|| Value::unknown(&*reference));
        if value.first_unknown().is_some() {
            let all = self.stand_ins(of);
            let stand_in = all.as_ref().and_then(|all| all.as_map()?.get(name));
            if let Some(mock) = stand_in.filter(|_| self.setting.folder.only_checking) {
                self.mocked.borrow_mut().insert(reference.clone(), mock.span);
            }
            value = completed(&value, stand_in, &reference);
        }
        Some(self.with_flags(&reference, value))
    }

    fn given(&self, reference: &str) -> Option<Value> {
        self.is_first().then(|| self.setting.given.set(format_args!("{reference}")))?
    }
}
