//! The file of `plan --out`.
//!
//! It holds the configuration as it was read, the changes that were shown, and a digest of what was
//! live. Applying it plans again, and goes ahead only if both come out the same. A configuration
//! with secrets, or with a login for Google Cloud, is not stored, but read again from its PATH.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gkeel_diag::{Secrets, Text};
use gkeel_plan::{Risk, Settings};
use gkeel_spec::{
    Author, ClusterId, ClusterRef, Coverage, Dialect, FieldPath, Guard, Id, Kind, LeftOut, Node,
    Options, Origin, PoolList, Protection, Resource, Sizing, Spec, Value, short_hash,
};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::hidden::{hide, holds_secret};
use crate::{ChangeRecord, Failure, Job, Narrowing, Planned, Target, write};

const VERSION: u64 = 1;
/// The fields that only describe the plan, so that a secret in them can be hidden.
const DESCRIPTIONS: [&str; 4] = ["changes", "coverage", "guards", "risks"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedPlan {
    gkeel_plan: u64,
    target: Target,
    settings: Settings,
    pub path: PathBuf,
    live_digest: String,
    changes: Vec<ChangeRecord>,
    resources: Option<Vec<SavedResource>>,
    /// The first release wrote none of the fields from here on.
    #[serde(default)]
    coverage: Option<Coverage>,
    #[serde(default)]
    guards: Vec<Guard>,
    #[serde(default)]
    risks: Option<BTreeSet<Risk>>,
    #[serde(default, skip_serializing_if = "Narrowing::is_empty")]
    narrowing: Narrowing,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedResource {
    id: Id,
    cluster: Option<ClusterId>,
    worker_pool: Option<String>,
    body: Json,
    /// Fields that could not be known, and so are left alone.
    unknown: Vec<FieldPath>,
    /// Switches that are off because the user did not set them.
    defaulted: Vec<FieldPath>,
    /// Whether the configuration forbids deleting it.
    protected: bool,
    /// What the configuration says of the protection in its mark, if anything.
    #[serde(default)]
    marked_protected: Option<bool>,
    #[serde(default)]
    stands_alone: bool,
    ignore: Vec<FieldPath>,
    zero_when_absent: Vec<String>,
    lists_all_pools: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    throwaway_config: Option<Json>,
    keeps_size: bool,
    random_suffix: bool,
    shared: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    shares_labels: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    exact: bool,
}

impl SavedPlan {
    pub fn new(
        planned: &Planned,
        target: &Target,
        job: &Job,
        path: &Path,
        secrets: &Secrets,
    ) -> Self {
        let sent =
            || planned.spec().resources.iter().filter(|resource| resource.kind != Kind::WorkerPool);
        let Spec { coverage, guards, logins, .. } = planned.spec();
        let has_secrets =
            sent().any(Resource::holds_secret) || holds_secret(&(coverage, guards), secrets);
        let names_login =
            target.identity().is_some() && !logins.iter().all(|login| login.is_empty());
        // Its parts are worked out from its keys and its addresses, which are looked up.
        let has_plane = sent().any(|resource| resource.options.plane.is_some());
        let is_storable =
            !has_plane && !has_secrets && !names_login && planned.plan.postponed.is_empty();
        Self {
            gkeel_plan: VERSION,
            target: target.absolute(),
            settings: job.settings.clone(),
            narrowing: job.narrowing.clone(),
            path: std::path::absolute(path)
                .ok()
                .filter(|_| path != "-")
                .unwrap_or_else(|| path.to_owned()),
            live_digest: live_digest(planned),
            changes: ChangeRecord::all_in(planned),
            resources: is_storable.then(|| sent().map(SavedResource::new).collect()),
            coverage: Some(planned.spec().coverage.clone()),
            guards: planned.spec().guards.clone(),
            risks: Some(planned.plan.risks.clone()),
        }
    }

    pub fn write(&self, file: &Path, secrets: &Secrets) -> Result<(), Failure> {
        let json = match holds_secret(self, secrets) {
            false => serde_json::to_vec_pretty(self),
            true => serde_json::to_value(self).and_then(|mut json| {
                DESCRIPTIONS
                    .iter()
                    .for_each(|field| json[field] = hide(json[field].take(), secrets));
                serde_json::to_vec_pretty(&json)
            }),
        };
        write::replace(
            file,
            &json.map_err(|error| Failure::caused_by("cannot save the plan", &error))?,
        )
    }

    #[expect(clippy::disallowed_methods, reason = "a plan may be larger than an input may")]
    pub fn read(file: &Path) -> Result<Self, Failure> {
        let name = file.display();
        let bytes = std::fs::read(file)
            .map_err(|error| Failure::caused_by(format!("cannot read {name}"), &error))?;
        let text = Text::decode(&bytes).unwrap_or_default();
        let json: Json = serde_json::from_str(&text.content).unwrap_or_default();
        let problem = match json["gkeelPlan"].as_u64() {
            Some(VERSION) => match serde_json::from_value(json) {
                Ok(saved) => return Ok(saved),
                Err(error) => format!("{name} is damaged: {error}"),
            },
            Some(version) => {
                format!("{name} is a plan of version {version}, which this gkeel cannot read")
            }
            None => format!("{name} is not a saved plan"),
        };
        Err(Failure::new(problem).hint("make one with `gkeel plan --out FILE`"))
    }

    /// The stored configuration, if it could be stored.
    pub fn spec(&self) -> Option<Spec> {
        let resources = self.resources.as_ref()?.iter().map(SavedResource::restore).collect();
        // An older plan is run only if it leads to the changes that it showed, deletions included.
        let coverage = self.coverage.clone().unwrap_or(Coverage::WholeExcept(Vec::new()));
        Some(Spec { resources, coverage, guards: self.guards.clone(), ..Spec::default() })
    }

    /// What was allowed when the plan was saved, and what is allowed `now`. It fails if the plan
    /// was made for another target.
    pub fn settings(&self, now: Settings, target: &Target) -> Result<Settings, Failure> {
        self.target.require_same(target)?;
        let then = self.settings.clone();
        if then.drain_workers && !now.drain_workers {
            return Err(
                Failure::new("the plan drains worker pools").hint("pass --drain-kubeconfig FILE")
            );
        }
        Ok(Settings {
            adopt: then.adopt || now.adopt,
            prune: then.prune || now.prune,
            replace_clusters: [then.replace_clusters, now.replace_clusters.clone()].concat(),
            replace: [then.replace, now.replace.clone()].concat(),
            allow_stranded_pods: then.allow_stranded_pods || now.allow_stranded_pods,
            keep_marks: self.predates_protection_marks(),
            ..now
        })
    }

    /// The part that the plan was made for. It fails if another is asked for `now`.
    pub fn narrowing(&self, now: &Narrowing) -> Result<Narrowing, Failure> {
        if now.is_empty() || *now == self.narrowing {
            return Ok(self.narrowing.clone());
        }
        Err(Failure::new("a saved plan is carried out as it was shown, so it cannot be narrowed")
            .hint("give --only and --selector to `gkeel plan --out`"))
    }

    fn predates_protection_marks(&self) -> bool {
        self.coverage.is_none()
    }

    /// Fails unless `planned` is the plan that was saved.
    pub fn verify(&self, planned: &Planned, secrets: &Secrets) -> Result<(), Failure> {
        let now = ChangeRecord::all_in(planned);
        let is_same = |now: &ChangeRecord, saved| match self.predates_protection_marks() {
            true => now.does_the_same_as_older(saved),
            false => now.does_the_same(saved, secrets),
        };
        let same_changes = now.len() == self.changes.len()
            && now.iter().zip(&self.changes).all(|(now, saved)| is_same(now, saved));
        let hidden = |risk: &Risk| hide(serde_json::json!(risk), secrets).to_string();
        let new_risk = self.risks.as_ref().and_then(|saved| {
            let saved: BTreeSet<_> = saved.iter().map(hidden).collect();
            planned.plan.risks.iter().find(|risk| !saved.contains(&hidden(risk)))
        });
        let what = match (live_digest(planned) == self.live_digest, same_changes, new_risk) {
            (true, true, None) => return Ok(()),
            (true, true, Some(risk)) => {
                format!("{} is now at risk: it {}", risk.workload, risk.text)
            }
            (true, false, _) => "it no longer leads to the same changes".to_owned(),
            (false, ..) => "what is live has changed since it was made".to_owned(),
        };
        let hint = match self.resources {
            Some(_) => "plan again",
            None => {
                "this plan reads its files again: give the same --var and --set flags, or plan again"
            }
        };
        Err(Failure::new(format!("the saved plan is stale: {what}; nothing was changed"))
            .hint(hint))
    }
}

/// Of the settings of every declared resource, and of the pools beside them.
fn live_digest(planned: &Planned) -> String {
    let (spec, observed) = (planned.spec(), &planned.observed);
    let scope = planned.settings.scope.as_ref();
    let chosen = spec.resources.iter().filter(|it| scope.is_none_or(|scope| scope.includes(it)));
    let mut ids: BTreeSet<_> = chosen.filter_map(Resource::id).collect();
    for cluster in ids.iter().filter_map(Id::cluster_id).collect::<BTreeSet<_>>() {
        ids.extend(observed.pools_of(&cluster).into_iter().map(|(id, _)| id.clone()));
        ids.insert(cluster.id());
    }
    let state = |id: &Id| {
        let live = observed.get(id)?;
        // Kinds that may hold secrets count by their version alone.
        let state = match id
            .kind
            .schema()
            .filter(|_| !matches!(id.kind, Kind::InstanceTemplate | Kind::Instance))
        {
            Some(schema) => gkeel_plan::json::writable(schema, live),
            None => live["metadata"]["resourceVersion"].clone(),
        };
        Some(format!("{id} {} {} {state}\n", live["createTime"], live["currentMasterVersion"]))
    };
    short_hash(&ids.iter().filter_map(state).collect::<String>(), 16)
}

impl SavedResource {
    fn new(resource: &Resource) -> Self {
        let options = &resource.options;
        let mut defaulted = Vec::new();
        collect_defaulted(&resource.body, &FieldPath::default(), &mut defaulted);
        Self {
            id: resource.shown_id(),
            cluster: resource.cluster.as_ref().and_then(ClusterRef::id),
            worker_pool: resource.worker_pool.as_deref().map(str::to_owned),
            body: resource.body.to_json(),
            unknown: resource.body.unknowns().into_iter().map(|(path, _)| path).collect(),
            defaulted,
            protected: options.protected_by().is_some(),
            marked_protected: match options.protection {
                Protection::On(_) => Some(true),
                Protection::Off => Some(false),
                Protection::Unsaid => None,
            },
            stands_alone: options.stands_alone,
            ignore: options.ignore.clone(),
            zero_when_absent: options
                .zero_when_absent
                .iter()
                .map(|path| (*path).to_owned())
                .collect(),
            lists_all_pools: options.pools == PoolList::Listed,
            throwaway_config: options.throwaway_config.clone(),
            keeps_size: options.sizing == Sizing::Kept,
            random_suffix: options.random_suffix,
            shared: options.shared,
            shares_labels: options.shares_labels,
            exact: options.left_out == LeftOut::Reset,
        }
    }

    fn restore(&self) -> Resource {
        let mut body =
            Node::from_json(&self.body, &Origin { author: Author::User, ..Origin::default() });
        let unknown = self
            .unknown
            .iter()
            .map(|path| (path, Value::Unknown("a value that was unknown".into())));
        for (path, value) in unknown.chain(self.defaulted.iter().map(|path| (path, false.into()))) {
            let place = path.segments().iter().try_fold(&mut body, |node, key| {
                Some(node.as_map_mut()?.entry(key.clone()).or_default())
            });
            place.into_iter().for_each(|place| *place = Node::of(value.clone()));
        }
        let text = |text: &String| Node::of(text.as_str());
        let Id { kind, project, location, name, .. } = &self.id;
        Resource {
            cluster: self.cluster.as_ref().map(|ClusterId { project, location, name }| {
                ClusterRef { project: text(project), location: text(location), name: text(name) }
            }),
            worker_pool: self.worker_pool.as_deref().map(Into::into),
            dialect: Dialect::default(),
            options: Options {
                protection: match self.marked_protected {
                    Some(true) => Protection::On(Origin::default()),
                    Some(false) => Protection::Off,
                    None => Protection::Unsaid,
                },
                prevent_destroy: self.protected.then(Origin::default),
                stands_alone: self.stands_alone,
                ignore: self.ignore.clone(),
                zero_when_absent: self
                    .zero_when_absent
                    .iter()
                    .map(|path| &*path.clone().leak())
                    .collect(),
                pools: if self.lists_all_pools { PoolList::Listed } else { PoolList::Unlisted },
                throwaway_config: self.throwaway_config.clone(),
                sizing: if self.keeps_size { Sizing::Kept } else { Sizing::CreationOnly },
                random_suffix: self.random_suffix,
                shared: self.shared,
                shares_labels: self.shares_labels,
                plane: None,
                left_out: if self.exact { LeftOut::Reset } else { LeftOut::Settled },
            },
            ..Resource::new(*kind, text(project), text(location), text(name), body)
        }
    }
}

fn collect_defaulted(node: &Node, at: &FieldPath, found: &mut Vec<FieldPath>) {
    if node.as_bool() == Some(false) && node.origin.author != Author::User {
        found.push(at.clone());
    }
    for (key, child) in node.as_map().into_iter().flatten() {
        collect_defaulted(child, &at.join(key), found);
    }
}
