//! Why the pipeline stopped before it changed anything, and what it had found by then.

use std::sync::Arc;

use gkeel_diag::{Diagnostic, Sources};
use gkeel_spec::{ClusterId, Gap};

/// Diagnostics, with the files that they point into.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Arc<Sources>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub findings: Findings,
    /// What the user can do about it.
    pub hints: Vec<String>,
    /// For a configuration in which nothing was found, what it may declare unseen.
    pub gaps: Box<[Gap]>,
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// The configuration cannot be read. The findings say why.
    Unreadable,
    /// A rule or an obstacle among the findings forbids the plan.
    Refused,
    Cloud(Box<gkeel_cloud::Error>),
    /// The name of a cluster to replace fits all of these.
    Ambiguous {
        name: String,
        clusters: Vec<ClusterId>,
    },
    /// The plan is no longer the one that was agreed, in these ways.
    Departed(Vec<String>),
    /// Any other cause, as a sentence.
    Other(String),
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Cause::Other(message.into()).into()
    }

    /// Says what was being attempted, followed by the chain of causes.
    pub(crate) fn caused_by(attempt: impl Into<String>, cause: &dyn std::error::Error) -> Self {
        Self::new(with_causes(attempt.into(), cause))
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

/// `message`, followed by `cause` and by whatever caused that.
pub fn with_causes(mut message: String, cause: &dyn std::error::Error) -> String {
    for cause in std::iter::successors(Some(cause), |cause| cause.source()) {
        let text = cause.to_string();
        if !message.ends_with(&text) {
            message = format!("{message}: {text}");
        }
    }
    message
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self { cause, findings: Findings::default(), hints: Vec::new(), gaps: Box::default() }
    }
}

impl From<gkeel_cloud::Error> for Failure {
    fn from(error: gkeel_cloud::Error) -> Self {
        Cause::Cloud(Box::new(error)).into()
    }
}
