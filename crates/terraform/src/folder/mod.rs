//! A Terraform folder as a [`Spec`].
//!
//! `gkeel-hcl` evaluates the language. [`host`] stands in for the providers and the known
//! modules, and [`managed`] picks the blocks that gkeel manages and reads them.

mod blocks;
mod bucket;
mod calls;
mod coverage;
mod defaults;
mod dependencies;
mod environment;
mod given;
mod guesses;
mod host;
mod logins;
mod managed;
mod nodes;
mod notes;
mod overlooked;
mod own_subnets;
mod random;
mod references;
mod secret;
mod source;
mod state;
#[cfg(test)]
mod tests;
mod unit;
mod unknowns;
mod unnamed;
mod unread;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gkeel_diag::rule::{
    EVALUATION_FAILED, LIMIT_EXCEEDED, TYPE_MISMATCH, VARIABLE_VALIDATION_FAILED,
};
use gkeel_diag::{Diagnostic, RuleId, Sources};
pub use gkeel_hcl::terragrunt::{FILE as TERRAGRUNT_FILE, is_unit as is_terragrunt_unit};
pub use gkeel_hcl::{Assignment, Inputs as Variables, is_configuration};
pub use gkeel_kinds::terraform::Group;
use gkeel_spec::{Answers, Coverage, Spec};

use blocks::Managed;
use bucket::States;
pub use environment::ProviderFlags;
use given::GivenValues;
use random::{Drawn, Draws, Matches};
use unknowns::Unknowns;
use world::{Setting, World};

use crate::ReaderState;

const ABOUT_VALUES: [RuleId; 3] = [EVALUATION_FAILED, TYPE_MISMATCH, VARIABLE_VALIDATION_FAILED];

/// What the command line says about a Terraform folder.
#[derive(Clone, Debug, Default)]
pub struct FolderSettings {
    pub variables: Variables,
    pub provider: ProviderFlags,
    /// The environment variables, for the provider's settings and for Terragrunt's `get_env`.
    pub environment: BTreeMap<String, String>,
    /// A state file or a `gs://` object, for values that the configuration cannot tell.
    pub state: Option<PathBuf>,
    /// References and the values that they are to have.
    pub set: Vec<(String, String)>,
    /// The groups of plain resources that gkeel is to take over from Terraform.
    pub manage: Vec<Group>,
}

pub struct Folder<'a> {
    pub path: &'a Path,
    pub settings: &'a FolderSettings,
    /// For resources that name no project and whose provider names none.
    pub project: Option<&'a str>,
    /// Replies to the [`Spec::queries`] of an earlier reading.
    pub answers: &'a Answers,
    /// Whether a sample will do. See [`Spec::is_sample`].
    pub may_sample: bool,
    /// Nothing will be planned from the reading, so Terragrunt's `mock_outputs` may serve.
    pub only_checking: bool,
}

impl Folder<'_> {
    /// What the folder declares, as far as it can be read, and every independent finding.
    pub fn read(&self, sources: &Sources) -> (Spec, Vec<Diagnostic>) {
        let given = match GivenValues::load(self.settings, &sources.disk) {
            Ok(given) => given,
            Err(error) => return (Spec::default(), vec![*error]),
        };
        let states = States::new(self.answers);
        let setting =
            Setting { folder: self, sources, given: &given, states: Some(&states), unit: None };
        let (mut spec, mut diagnostics) = match sources.disk.entry(&self.path.join(TERRAGRUNT_FILE))
        {
            Ok(_) => unit::read(setting, |setting| self.read_module(setting)),
            Err(_) => self.read_module(setting),
        };
        if !self.only_checking && !states.needs.borrow().is_empty() {
            let unknowns = Unknowns::of(&spec);
            diagnostics.extend(states.settle(&mut spec, &unknowns));
        }
        if diagnostics.iter().any(Diagnostic::is_error) {
            spec.coverage = Coverage::Unchecked;
        }
        (spec, diagnostics)
    }

    fn read_module(&self, setting: Setting<'_>) -> (Spec, Vec<Diagnostic>) {
        let first = self.read_with_random_values(setting);
        let own = own_subnets::answers(&first.0, self.answers);
        if own.is_empty() {
            return first;
        }
        let mut answers = self.answers.clone();
        answers.add(own);
        let folder = Folder { answers: &answers, ..*self };
        folder.read_with_random_values(Setting { folder: &folder, ..setting })
    }

    fn read_with_random_values(&self, setting: Setting<'_>) -> (Spec, Vec<Diagnostic>) {
        let pass = |matches, blind| self.pass(World::new(setting, Draws::new(matches, blind)));
        let (none, mut matches) = (Matches::new(), Matches::new());
        let mut read = pass(&none, false);
        let mut asked = ReaderState::new(self.answers);
        if !read.drawn.is_empty() {
            matches = random::matches(&read.drawn, &read.managed, &mut asked);
        }
        if !matches.is_empty() {
            read = pass(&matches, false);
        }
        if !read.guessed.is_empty() {
            guesses::confine(&mut read, pass(&matches, true), &mut asked);
        }
        let Pass { mut spec, managed, mut diagnostics, .. } = read;
        spec.resources = managed.into_iter().map(|it| it.resource).collect();
        spec.queries.append(&mut asked.queries);
        diagnostics.append(&mut asked.diagnostics);
        (spec, diagnostics)
    }

    fn pass(&self, world: World) -> Pass {
        let eval = world.load();
        let mut blocks = eval.instances(blocks::is_primary);
        let is_sample = self.may_sample && managed::thin_out(&mut blocks);
        let groups = &self.settings.manage;
        let managed = managed::read(&world, &eval, &blocks, groups);
        let notes = notes::of(&eval, &managed, groups);
        if !self.only_checking {
            let forgotten =
                notes::forgotten_variables(&eval, &managed, self.path, &world.sources.disk);
            forgotten.into_iter().for_each(|warning| eval.report(warning));
            if !managed.is_empty() {
                overlooked::arguments(self.settings).into_iter().for_each(|it| eval.report(it));
            }
        }
        let logins = logins::of(&world, &eval, &managed, self.path, is_sample);
        // What is evaluated from here on is not managed, and has no use for a guess.
        let (drawn, guessed) = world.draws.finish();
        let gaps = coverage::gaps(&world, &eval, &managed, groups);
        let guards = coverage::guards(&world, &eval, &managed);
        let mut idle_flags = world.given.idle_flags(&eval);
        idle_flags.append(&mut world.idle_flags());
        idle_flags.extend(managed::idle_flags(&eval, groups));
        let may_read_state = world.unit.is_some()
            || eval.backend().is_some()
            || self.settings.state.is_some()
            || eval.declarations().iter().any(|block| &*block.kind == references::REMOTE_STATE);
        if eval.is_exhausted() {
            return Pass { diagnostics: eval.into_diagnostics(), ..Pass::default() };
        }
        let unmanaged =
            if is_sample { Vec::new() } else { managed::unmanaged(&world, &eval, &managed) };
        let was_cut_short = eval.is_exhausted();
        let has_no_cluster =
            groups.is_empty() && !eval.declarations().iter().any(|block| blocks::is_primary(block));
        // A unit says the same of its own module.
        let calls_its_module = world.unit.is_some_and(|unit| unit.call().is_some());
        let overlooked = match managed.is_empty() && !self.only_checking && !calls_its_module {
            true => overlooked::modules(&eval, self.path, &world.sources.disk),
            false => Vec::new(),
        };
        let mut diagnostics = eval.into_diagnostics();
        // The values of a folder that is not about clusters are not for gkeel to judge.
        diagnostics.retain(|found| !(has_no_cluster && ABOUT_VALUES.contains(&found.rule)));
        // Nor is it a mistake that what is not managed was too much to read.
        diagnostics.retain(|found| !(was_cut_short && found.rule == LIMIT_EXCEEDED));
        let reading = world.reading.into_inner();
        diagnostics.extend(reading.diagnostics.into_iter().chain(overlooked));
        let spec = Spec {
            coverage: Coverage::WholeExcept([gaps, reading.gaps].concat()),
            unmanaged,
            guards,
            queries: reading.queries,
            may_read_state,
            is_sample,
            made_up: reading.made_up,
            notes,
            logins,
            idle_flags,
            ..Spec::default()
        };
        Pass { spec, managed, diagnostics, drawn, guessed }
    }
}

/// One evaluation of the folder.
#[derive(Default)]
struct Pass {
    /// All but its resources.
    spec: Spec,
    managed: Vec<Managed>,
    diagnostics: Vec<Diagnostic>,
    drawn: Drawn,
    /// The references to random values that neither a state nor a live name gave.
    guessed: BTreeSet<String>,
}
