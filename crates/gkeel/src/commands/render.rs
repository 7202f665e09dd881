//! `gkeel render`

use std::collections::BTreeSet;

use gkeel_diag::Sources;
use gkeel_spec::{ClusterId, Kind, Resource};
use serde::Serialize;

use crate::exit::{Ending, ExitStatus};
use crate::flags::InputArgs;
use crate::views::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The output is JSON with or without this
    #[arg(long, value_parser = ["json"])]
    format: Option<String>,
}

#[derive(Serialize)]
struct Rendering {
    resources: Vec<Rendered>,
}

#[derive(Serialize)]
struct Rendered {
    kind: Kind,
    name: String,
    body: serde_json::Value,
    /// The fields that need a look-up, and so are not in `body`.
    deferred: Vec<String>,
}

pub fn run(args: &Args) -> Ending {
    let spec = args.input.read_offline(&Sources::default())?;
    spec.notes.iter().for_each(|note| output::note(&format!("{}\n", output::harmless(note))));
    let clusters =
        spec.of_kind(Kind::Cluster).map(|cluster| cluster.as_cluster_ref().shown_id()).collect();
    let sent = spec
        .resources
        .iter()
        .filter(|resource| !matches!(resource.kind, Kind::WorkerPool | Kind::ControlPlane));
    output::print_json(&Rendering {
        resources: sent.map(|resource| render(resource, &clusters)).collect(),
    })?;
    Ok(ExitStatus::Success)
}

fn render(resource: &Resource, clusters: &BTreeSet<ClusterId>) -> Rendered {
    let fields = resource.body.unknowns().into_iter().map(|(path, _)| path.to_string());
    let mut deferred: Vec<_> = fields.collect();
    let identity = [
        ("project", &resource.project),
        ("location", &resource.location),
        ("name", &resource.name),
    ];
    for (part, node) in identity {
        if node.is_unknown() && !deferred.iter().any(|field| field == part) {
            deferred.push(part.to_owned());
        }
    }
    let id = resource.shown_id();
    let with_cluster = id.cluster.as_ref().is_some_and(|cluster| clusters.contains(cluster));
    let body = gkeel_plan::mark::stamp(resource, with_cluster, resource.body.to_printable_json());
    Rendered { kind: resource.kind, name: id.to_string(), body, deferred }
}
