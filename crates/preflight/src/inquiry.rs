//! What every check shares: the plan's writes, Google's answers, and the verdict so far.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gkeel_live::Observed;
use gkeel_plan::json::set;
use gkeel_plan::{Change, Obstacle, Plan, Reason, Remark};
use gkeel_spec::{Answers, Id, Probe, Query, Spec};
use serde_json::Value as Json;

use crate::run::{Run, Write, writes};

#[derive(Debug, Default)]
pub struct PreflightReport {
    pub obstacles: Vec<Obstacle>,
    pub warnings: Vec<Remark>,
    /// What could not be read, and so was not checked.
    pub notes: Vec<String>,
    /// While this is not empty, the verdict is unfinished.
    pub needs: BTreeSet<Query>,
}

pub struct Inquiry<'a> {
    pub spec: &'a Spec,
    pub observed: &'a Observed,
    pub plan: &'a Plan,
    /// This plan's own, in its order.
    pub writes: Rc<[Write<'a>]>,
    pub run: &'a Run<'a>,
    answers: &'a Answers,
    verdict: PreflightReport,
    /// For each topic, the first reason why it could not be read.
    unread: BTreeMap<&'static str, &'a str>,
}

impl<'a> Inquiry<'a> {
    pub fn new(
        spec: &'a Spec,
        observed: &'a Observed,
        plan: &'a Plan,
        run: &'a Run<'a>,
        answers: &'a Answers,
    ) -> Self {
        let (verdict, unread) = Default::default();
        Self { spec, observed, plan, answers, writes: writes(plan).into(), run, verdict, unread }
    }

    /// Google's answer, which is null for what does not exist. None if there is none, or none yet.
    pub fn ask(&mut self, probe: Probe) -> Option<&'a Json> {
        let (topic, is_off) = (probe.topic(), self.run.enables_an_api(probe.project()));
        let query = Query::Preflight(probe);
        match self.answers.get(&query) {
            // An API that the plan has yet to enable refuses every question, which is no news.
            Some(Json::String(_)) if is_off => {}
            Some(Json::String(cause)) => drop(self.unread.entry(topic).or_insert(cause)),
            Some(answer) => return Some(answer),
            None => drop(self.verdict.needs.insert(query)),
        }
        None
    }

    /// Whether it was asked, and Google refused or stayed silent.
    pub fn is_unanswered(&self, probe: Probe) -> bool {
        self.answers.get(&Query::Preflight(probe)).is_some_and(Json::is_string)
    }

    /// A resource as the run leaves it, if it is new or was observed.
    pub fn after(&self, id: &Id) -> Option<Json> {
        let created = self.run.writes_to(id).iter().find(|write| write.is_new);
        let mut body =
            created.map(|write| &*write.values).or_else(|| self.observed.get(id))?.clone();
        for edit in self.run.writes_to(id).iter().filter_map(|write| write.edit) {
            edit.values().iter().for_each(|(path, value)| set(&mut body, path, value.clone()));
        }
        Some(body)
    }

    /// The same, and Google is asked about what the run leaves alone. It is null if it will not exist.
    pub fn find(&mut self, id: &Id) -> Option<Json> {
        match self.after(id) {
            None if self.run.writes_to(id).is_empty() => {
                self.ask(Probe::Resource(id.clone())).cloned()
            }
            known => known,
        }
    }

    /// Blames `change` for a failure, once. `problem` goes on from the resource's name.
    pub fn obstruct(
        &mut self,
        change: &Change,
        rule: &'static str,
        problem: String,
        help: impl Into<String>,
    ) {
        let reason = Reason::Foreseen { rule, problem, help: help.into() };
        let obstacle = Obstacle { id: change.id.clone(), span: change.span, reason };
        if !self.verdict.obstacles.contains(&obstacle) {
            self.verdict.obstacles.push(obstacle);
        }
    }

    pub fn warn(&mut self, id: &Id, text: String) {
        let remark = Remark { id: id.clone(), text };
        if !self.verdict.warnings.contains(&remark) {
            self.verdict.warnings.push(remark);
        }
    }

    pub fn finish(mut self) -> PreflightReport {
        let note = |(topic, cause)| format!("the preflight could not check {topic}: {cause}");
        self.verdict.notes = self.unread.into_iter().map(note).collect();
        self.verdict
    }
}
