//! How a command ends: the one error type, and the exit codes.

use gkeel_engine::Findings;

/// Its number is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Success = 0,
    /// Something failed, or a finding was reported.
    Failure = 1,
    /// Of `plan --detailed-exitcode` alone.
    Changes = 2,
    Usage = 64,
    Interrupted = 130,
}

pub type Ending = Result<ExitStatus, Error>;

#[derive(Debug)]
pub struct Error {
    pub status: ExitStatus,
    /// Empty when all has been said already.
    pub message: String,
    pub hints: Vec<String>,
    /// The mistakes behind it. They are on standard error already, and a report may repeat them.
    pub findings: Findings,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        let (hints, findings) = Default::default();
        Self { status: ExitStatus::Failure, message: message.into(), hints, findings }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { status: ExitStatus::Usage, ..Self::new(message) }
    }

    /// Ends the command with nothing more printed.
    pub fn silent(status: ExitStatus) -> Self {
        Self { status, ..Self::new("") }
    }

    /// Says what was being attempted, followed by the chain of causes.
    pub fn caused_by(attempt: impl Into<String>, cause: &dyn std::error::Error) -> Self {
        Self::new(gkeel_engine::with_causes(attempt.into(), cause))
    }

    /// Names the next command, flag or permission.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}
