//! A Spec as a file again, in either format.

mod live;
mod yaml;

use gkeel_diag::Diagnostic;
use gkeel_diag::rule::UNSUPPORTED_INPUT;
use gkeel_spec::{Author, Coverage, Dialect, Kind, Node, Pattern, PoolList, Resource, Spec, Value};
use gkeel_terraform::gke_module::LATEST_VERSION;
pub use live::name_pools_as_live;
pub use yaml::to_yaml;

const POOL_LABEL: &str = "The export lacks the node label `gkeel-pool`, and Terraform takes it off the \
     pools that gkeel labelled. If pods select it, add it to `node_config.labels` before Terraform applies";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Yaml,
    Terraform { import_blocks: bool },
}

#[derive(Clone, Debug)]
pub struct Exported {
    pub text: String,
    /// What the user has to know before using it.
    pub notes: Vec<String>,
}

/// Fails with an error for each thing that the format cannot say, that is unknown, or that is secret.
pub fn export(mut spec: Spec, format: Format) -> Result<Exported, Vec<Diagnostic>> {
    spec.resources.retain(|it| !it.is_part());
    if let Some(secret) = spec.resources.iter().find(|resource| has_secret_identity(resource)) {
        let message =
            format!("the name or place of a {} is sensitive, so it is not printed", secret.kind);
        return Err(vec![Diagnostic::error(UNSUPPORTED_INPUT, message).at(secret.origin.anchor())]);
    }
    let mut notes = open_doubtful_lists(&mut spec);
    let suffixed = spec.resources.iter().filter(|it| it.options.random_suffix);
    let suffixes = suffixed.map(|pool| format!("the suffix of the pool {}", pool.shown_id().name));
    let guesses: Vec<_> = spec.made_up.iter().cloned().chain(suffixes).collect();
    if !guesses.is_empty() {
        notes.push(format!(
            "These are made up or left out, so the export may not match what is live: {}. \
             For a cluster that exists, pass --look-up to get its names, and --state for other values",
            guesses.join(", ")
        ));
    }
    for note in spec.resources.iter_mut().flat_map(settle) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    let written = match format {
        Format::Yaml => to_yaml(&spec),
        Format::Terraform { import_blocks } => {
            let is_labelled = |pool: &Resource| import_blocks || pool.dialect == Dialect::Yaml;
            notes.extend(
                spec.of_kind(Kind::NodePool).any(is_labelled).then(|| POOL_LABEL.to_owned()),
            );
            gkeel_terraform::export::to_hcl(&spec, import_blocks, &mut notes)
        }
    };
    let mut errors: Vec<_> = spec.resources.iter().flat_map(unwritable).collect();
    match written {
        Ok(text) if errors.is_empty() => return Ok(Exported { text, notes }),
        Ok(_) => {}
        Err(more) => errors.extend(more),
    }
    Err(errors)
}

/// An export has no gaps, so a list of pools in it would drop those that the source did not show.
/// Returns a note on each gap.
fn open_doubtful_lists(spec: &mut Spec) -> Vec<String> {
    let Coverage::WholeExcept(gaps) = &spec.coverage else { return Vec::new() };
    let gaps = gaps.iter().map(|gap| (&gap.resources, gap.reason.as_str()));
    let guards = spec.guards.iter().map(|it| (&it.resources, "a block has `prevent_destroy`"));
    let declared: Vec<_> = spec.of_kind(Kind::NodePool).map(Pattern::of).collect();
    let doubts: Vec<_> = (gaps.chain(guards))
        .filter(|(unseen, _)| unseen.kind.is_none_or(|kind| kind == Kind::NodePool))
        .filter(|(unseen, _)| !declared.contains(unseen))
        .collect();
    let mut notes = Vec::new();
    for cluster in spec.resources.iter_mut().filter(|it| it.options.pools == PoolList::Listed) {
        let id = cluster.as_cluster_ref().shown_id();
        let doubt = doubts.iter().find(|(unseen, _)| unseen.cluster.iter().all(|it| *it == id));
        if let Some((_, reason)) = doubt {
            cluster.options.pools = PoolList::Unlisted;
            notes.push(format!("{} may have pools that the export lacks, as {reason}", id.name));
        }
    }
    notes
}

/// Puts what a file can say in place of what the reader left open. Returns a note on each liberty.
fn settle(resource: &mut Resource) -> Vec<String> {
    let mut notes = Vec::new();
    let body = &mut resource.body;
    for field in ["initialClusterVersion", "version"] {
        if let Some(version) =
            body.at_mut(field).filter(|it| it.value == Value::Unknown(LATEST_VERSION.into()))
        {
            version.value = "latest".into();
        }
    }
    if body.get("locations").is_some_and(|it| it.is_unknown() && it.origin.author == Author::Tool) {
        body.remove("locations");
        notes.push("the zones that the module draws at random are left to Google");
    }
    if body.at("kubeconfig.inline").is_some() {
        body.remove("kubeconfig");
        body.set("kubeconfig.file", Node::of("kubeconfig"));
        notes.push("a kubeconfig is never printed: save it as `kubeconfig` beside the export");
    }
    notes.into_iter().map(str::to_owned).collect()
}

fn has_secret_identity(resource: &Resource) -> bool {
    let cluster = resource.cluster.iter().flat_map(|it| [&it.project, &it.location, &it.name]);
    let own = [&resource.project, &resource.location, &resource.name];
    own.into_iter().chain(cluster).chain(resource.body.get("member")).any(|it| it.origin.secret)
}

fn unwritable(resource: &Resource) -> Vec<Diagnostic> {
    let error = |what: &str, node: &Node, problem: &str| {
        let message =
            format!("{what} of the {} `{}` {problem}", resource.kind, resource.shown_id().name);
        Diagnostic::error(UNSUPPORTED_INPUT, message)
            .at(node.origin.anchor().or(resource.origin.anchor()))
    };
    // A file may leave the project to whoever uses it.
    let parent =
        resource.cluster.iter().filter(|_| resource.kind == Kind::NodePool).map(|it| &it.name);
    let parts = [&resource.location, &resource.name].into_iter().chain(parent);
    let mut unknowns: Vec<_> = parts.map(|part| ("the name or place".to_owned(), part)).collect();
    unknowns.extend(
        resource.body.unknowns().into_iter().map(|(path, node)| (format!("`{path}`"), node)),
    );
    let mut errors = Vec::new();
    for (what, node) in unknowns {
        if let Value::Unknown(needed) = &node.value {
            let unknown = error(&what, node, &format!("is not known: it needs {needed}"));
            errors.push(
                unknown.help("pass --look-up, or give it with --project, --var, --set or --state"),
            );
        }
    }
    for (field, node) in resource.body.as_map().into_iter().flatten() {
        if node.any(&|part| part.origin.secret) {
            let secret = error(
                &format!("`{field}`"),
                node,
                "holds a sensitive value, which is never printed",
            );
            errors.push(
                secret.help("export with a stand-in for the value, and put it back afterwards"),
            );
        }
    }
    errors
}
