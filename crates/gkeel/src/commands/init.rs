//! `gkeel init`

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use gkeel_spec::region_of;
use gkeel_yaml::Tree;

use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::ProjectArg;
use crate::views::output;

/// Hidden, so that it is not read as part of the folder's configuration.
const SCHEMA_FILE: &str = ".gkeel.schema.json";

#[derive(clap::Args)]
pub struct Args {
    /// Where to write gkeel.yaml
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    /// The cluster's name
    #[arg(long, default_value = "my-cluster")]
    name: String,
    /// The cluster's region or zone
    #[arg(long, default_value = "us-central1")]
    location: String,
    /// Write a private cluster for production, with its APIs, network, NAT and accounts
    #[arg(long)]
    private: bool,
    #[command(flatten)]
    project: ProjectArg,
}

pub fn run(args: &Args) -> Ending {
    let path = args.folder.join("gkeel.yaml");
    let shown = path.strip_prefix(".").unwrap_or(&path).display();
    let project = args.project.resolve().unwrap_or_else(|| "my-project".to_owned());
    let written = fs::create_dir_all(&args.folder)
        .and_then(|()| gkeel_engine::write::create(&path, starter(args, &project).as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists if path.exists() => Error::new(format!("{shown} already exists"))
            .hint("edit it, or name another folder: `gkeel init DIR`"),
        _ => Error::caused_by(format!("cannot write {shown}"), &error),
    })?;
    // The schema only helps an editor, so one that is there already is left alone.
    let schema = format!("{}\n", gkeel_formats::json_schema());
    drop(gkeel_engine::write::create(&args.folder.join(SCHEMA_FILE), schema.as_bytes()));
    output::print(&format!("Wrote {shown}. Edit it, then run `gkeel check` and `gkeel plan`.\n"))?;
    Ok(ExitStatus::Success)
}

fn starter(args: &Args, project: &str) -> String {
    let scalar = |text: &str| Tree::from(text).to_yaml().trim_end().to_owned();
    let (name, location) = (scalar(&args.name), scalar(&args.location));
    let workload_pool = scalar(&format!("{project}.svc.id.goog"));
    if !args.private {
        return format!(
            include_str!("init.yaml.in"),
            schema = SCHEMA_FILE,
            name = name,
            project = scalar(project),
            location = location,
            workload_pool = workload_pool
        );
    }
    // An account's id has at most 30 characters.
    let stem: String = args.name.chars().take(24).collect();
    let nodes = format!("{}-nodes", stem.trim_end_matches('-'));
    format!(
        include_str!("init-private.yaml.in"),
        schema = SCHEMA_FILE,
        name = name,
        project = scalar(project),
        location = location,
        workload_pool = workload_pool,
        region = scalar(region_of(&args.location)),
        nodes = scalar(&nodes),
        app = scalar(&format!("{}-pods", stem.trim_end_matches('-'))),
    )
}
