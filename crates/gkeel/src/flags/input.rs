//! The arguments of every command that reads a configuration.

use std::path::{Path, PathBuf};

use gkeel_diag::{Files, Sources, Text};
use gkeel_engine::Configuration;
use gkeel_formats::{Input, Reading, Settings};
use gkeel_spec::Spec;

use super::gcloud;
use super::terraform::TerraformArgs;
use crate::exit::{Error, ExitStatus};
use crate::views::{findings, output};

/// One configuration, and how to read it.
#[derive(clap::Args)]
pub struct InputArgs {
    /// A YAML or JSON file, a folder of them, a Terraform folder, or - for standard input
    #[arg(default_value = ".")]
    pub path: PathBuf,
    #[command(flatten)]
    pub read: ReadArgs,
}

#[derive(clap::Args)]
pub struct ReadArgs {
    #[command(flatten)]
    pub project: ProjectArg,
    #[command(flatten)]
    terraform: TerraformArgs,
}

#[derive(clap::Args)]
pub struct ProjectArg {
    /// The project to use where none is named [default: gcloud's]
    #[arg(long, value_name = "ID")]
    pub project: Option<String>,
}

impl ProjectArg {
    pub fn resolve(&self) -> Option<String> {
        self.project.clone().or_else(gcloud::default_project)
    }
}

impl ReadArgs {
    /// A configuration that is about to be looked up.
    pub fn configuration(&self, path: &Path) -> Result<Configuration, Error> {
        // A log must know every secret before the first reply, and a sample may lack some.
        let may_sample = !tracing::dispatcher::has_been_set();
        let settings = Settings { may_sample, ..self.settings() };
        Ok(Configuration::read(open_input(path)?, settings, &Files::default())?)
    }

    pub fn settings(&self) -> Settings {
        let project = self.project.project.iter().map(|_| "--project".to_owned());
        Settings {
            typed_flags: project.chain(self.terraform.typed.iter().cloned()).collect(),
            secrets: output::SECRETS.clone(),
            project: self.project.resolve(),
            terraform: self.terraform.settings(self.project.project.clone()),
            ..Settings::default()
        }
    }
}

impl InputArgs {
    pub fn configuration(&self) -> Result<Configuration, Error> {
        self.read.configuration(&self.path)
    }

    /// Reads the configuration once, with no look-ups. Its findings go to standard error.
    pub fn read_offline(&self, sources: &Sources) -> Result<Spec, Error> {
        accept(
            gkeel_formats::read(&open_input(&self.path)?, &self.read.settings(), sources),
            sources,
        )
    }
}

/// What a PATH argument stands for. For `-` this reads standard input, so call it once.
pub fn open_input(path: &Path) -> Result<Input, Error> {
    if path != Path::new("-") {
        return Ok(Input::Path(path.to_owned()));
    }
    let text = Text::from_reader(std::io::stdin().lock());
    text.map(Input::Stdin).map_err(|error| Error::caused_by("cannot read standard input", &error))
}

/// Shows a reading's findings on standard error, and fails if one of them is an error.
fn accept(reading: Reading, sources: &Sources) -> Result<Spec, Error> {
    output::note(&findings::human(&reading.diagnostics, sources));
    if reading.has_errors() {
        return Err(Error::silent(ExitStatus::Failure));
    }
    output::name_idle_flags(&reading.spec.idle_flags);
    Ok(reading.spec)
}
