//! The wording of errors: the engine's, the cloud's and clap's.

use anstyle::{AnsiColor, Style};
use gkeel_engine::{Cause, Failure, Findings};

use crate::exit::{Error, ExitStatus};
use crate::views::{findings, output};

impl Error {
    pub fn print(&self) {
        let line = |style: Style, label, text| {
            output::note(&format!("{style}{label}:{style:#} {}\n", output::harmless(text)));
        };
        if !self.message.is_empty() {
            line(AnsiColor::Red.on_default().bold(), "error", &self.message);
        }
        self.hints.iter().for_each(|hint| line(AnsiColor::Cyan.on_default().bold(), "hint", hint));
    }
}

pub fn show(findings: &Findings) {
    output::note(&findings::human(&findings.diagnostics, &findings.sources));
}

/// Shows the failure's findings, which come before the error itself.
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        show(&failure.findings);
        let error = match failure.cause {
            Cause::Unreadable => Self::silent(ExitStatus::Failure),
            Cause::Refused => Self::new("nothing was changed"),
            Cause::Other(message) => Self::new(message),
            Cause::Cloud(error) => (*error).into(),
            Cause::Ambiguous { name, clusters } => {
                let paths: Vec<_> = clusters.iter().map(ToString::to_string).collect();
                Self::usage(format!("--replace-cluster {name} fits {} clusters", clusters.len()))
                    .hint(format!("name one by its path: {}", paths.join(" or ")))
            }
            Cause::Departed(ways) => {
                let ways: String = ways.iter().map(|way| format!("\n  - {way}")).collect();
                Self::new(format!(
                    "things have changed since the plan was shown, so nothing was done:{ways}"
                ))
                .hint("run the command again to see the new plan")
            }
        };
        failure.hints.into_iter().fold(Self { findings: failure.findings, ..error }, Self::hint)
    }
}

impl From<gkeel_cloud::Error> for Error {
    fn from(error: gkeel_cloud::Error) -> Self {
        error.advice().into_iter().fold(Self::new(error.to_string()), Self::hint)
    }
}

/// clap words its own errors, and counts `--help` and `--version` among them.
impl From<clap::Error> for Error {
    fn from(error: clap::Error) -> Self {
        let text = error.render().ansi().to_string();
        if error.use_stderr() {
            output::note(&text);
            return Self::silent(ExitStatus::Usage);
        }
        output::print(&text).err().unwrap_or(Self::silent(ExitStatus::Success))
    }
}
