//! Finding out what is live: by project, with every listing in flight at once. A resource is read by
//! name only where its listing was refused or incomplete.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use gkeel_gke::link;
use gkeel_kinds::Listing;
use gkeel_live::{Observed, Query, Survey};
use gkeel_spec::{Answers, Id, Kind};
use serde_json::Value as Json;

use crate::client::{silent_places, take_list};
use crate::reply::ReplyShape;
use crate::request::escape;
use crate::rest::collection_of;
use crate::{Class, Cloud, Error, Method, Request, Result};

const IN_FLIGHT: usize = 64;

/// Something found out, ready to be written down.
type Entry = Box<dyn FnOnce(&mut Observed)>;

impl Cloud {
    /// Looks at whatever of `needs` is not yet covered.
    pub async fn observe(&self, observed: &mut Observed, needs: &BTreeSet<Query>) -> Result<()> {
        self.observe_while(observed, needs, |_, error| Err(error)).await
    }

    /// As [`Self::observe`], but goes on past what cannot be read. It returns those of `needs`, each
    /// with its error.
    pub async fn observe_each(
        &self,
        observed: &mut Observed,
        needs: &BTreeSet<Query>,
    ) -> BTreeMap<Query, Error> {
        let mut failed = BTreeMap::new();
        let note = |task: &Query, error| {
            failed.insert(task.clone(), error);
            Ok(())
        };
        drop(self.observe_while(observed, needs, note).await);
        let error_of = |need: &Query| failed.get(need).or_else(|| failed.get(&need.listing()));
        let open = needs.iter().filter(|need| !observed.covers(need));
        open.filter_map(|need| Some((need.clone(), error_of(need)?.clone()))).collect()
    }

    async fn observe_while(
        &self,
        observed: &mut Observed,
        needs: &BTreeSet<Query>,
        mut on_error: impl FnMut(&Query, Error) -> Result<()>,
    ) -> Result<()> {
        let mut tried = BTreeSet::new();
        // First the listings, and then by name what they left open.
        for _ in 0..2 {
            let open = needs.iter().filter(|need| !observed.covers(need));
            let tasks = open.map(|need| listing_first(need, observed));
            let tasks: Vec<_> = tasks.filter(|task| tried.insert(task.clone())).collect();
            let look = |task| async move { (task, self.look(task).await) };
            let mut looks = stream::iter(&tasks).map(look).buffer_unordered(IN_FLIGHT);
            while let Some((task, entry)) = looks.next().await {
                match entry {
                    Ok(entry) => entry(observed),
                    Err(error) => on_error(task, error)?,
                }
            }
        }
        Ok(())
    }

    /// As [`Self::observe`], and returns the answers in the form that a reader takes.
    pub async fn answer(
        &self,
        queries: &BTreeSet<Query>,
        observed: &mut Observed,
    ) -> Result<Answers> {
        self.observe(observed, queries).await?;
        Ok(observed.answers(queries))
    }

    async fn look(&self, need: &Query) -> Result<Entry> {
        let reply = |json| -> Entry {
            let query = need.clone();
            Box::new(move |observed| observed.replies.extend([(query, json)]))
        };
        Ok(match need.clone() {
            Query::Survey(survey) => {
                let (found, outcome) = self.survey(&survey).await?;
                Box::new(move |observed| {
                    found.into_iter().for_each(|(id, body)| observed.insert(id, body));
                    observed.surveys.insert(survey, outcome);
                })
            }
            Query::Resource(id) => match self.get_even_if_gone(&id).await? {
                Some(body) => Box::new(move |observed| observed.insert(id, body)),
                None => Box::new(move |observed| observed.absent.extend([id])),
            },
            Query::PolicyOf(path) => match self.policy(&path).await {
                Err(error) if error.class() == Class::NotFound => reply(Json::Null),
                policy => reply(policy?),
            },
            Query::ServiceProjects { host } => reply(self.service_projects(&host).await?),
            Query::Preflight(probe) => reply(self.probe(&probe).await),
            Query::Plane(plane, fact) => reply(self.plane_fact(&plane, fact).await?),
            Query::Zones { project } => reply(self.zones(&project).await?),
            Query::State { bucket, object } => reply(self.state(&bucket, &object).await?),
            Query::Project { project } => reply(self.project(&project).await?),
            Query::ServiceAccounts { project } => reply(self.all_accounts(&project).await?),
            Query::Subnetwork { project, region, name } => {
                reply(self.subnet(&project, &region, &name).await?)
            }
            Query::Policy { project } => {
                let policy = self.policy(&format!("projects/{project}")).await?;
                Box::new(move |observed| observed.policies.extend([(project, policy)]))
            }
            Query::ServerConfig { project, location }
            | Query::ServerConfigIfReadable { project, location } => {
                match self.server_config(&project, &location).await {
                    Ok(config) => Box::new(move |observed| {
                        observed.server_configs.extend([((project, location), config)])
                    }),
                    Err(error) if matches!(need, Query::ServerConfig { .. }) => return Err(error),
                    Err(error) => reply(error.to_string().into()),
                }
            }
            Query::Workloads(plane) => {
                let workloads = self.kubernetes(&plane).workloads().await;
                let workloads =
                    workloads.map_err(|error| format!("{plane} does not answer: {error}"));
                Box::new(move |observed| observed.workloads.extend([(plane, workloads)]))
            }
            Query::Nodes(plane) => {
                let nodes = self.kubernetes(&plane).nodes().await;
                let nodes = nodes.map_err(|error| format!("{plane} does not answer: {error}"));
                Box::new(move |observed| observed.nodes.extend([(plane, nodes)]))
            }
            Query::Backups(plan) => {
                let backups =
                    self.list(&Request::read_below(&plan, Method::GET, "backups"), "backups").await;
                let any = !backups
                    .map_err(|error| error.doing(format!("cannot list the backups of {plan}")))?
                    .is_empty();
                Box::new(move |observed| observed.has_backups.extend([(plan, any)]))
            }
        })
    }

    /// The IAM policy of a project, or of what lies at a path below one.
    pub async fn policy(&self, path: &str) -> Result<Json> {
        let policy = self.read(&Request::read_policy(path)?).await;
        policy.map_err(|error| match Query::policy(path) {
            Query::Policy { project } => {
                error.doing(format!("cannot read the IAM policy of project {project}"))
            }
            _ => error.doing(format!("cannot read the IAM policy of {path}")),
        })
    }

    async fn server_config(&self, project: &str, location: &str) -> Result<Json> {
        let path =
            format!("projects/{}/locations/{}/serverConfig", escape(project), escape(location));
        let shape = ReplyShape::With(&["/validMasterVersions"]);
        let config = self.read(&Request::get("container", path).expecting(shape)).await;
        config.map_err(|error| error.doing(format!("cannot read GKE's versions in {location}")))
    }

    /// What a listing holds, and why it is incomplete if it is.
    async fn survey(&self, survey: &Survey) -> Result<(Vec<(Id, Json)>, Result<(), String>)> {
        let mut found = Vec::new();
        let mut gaps = Vec::new();
        let mut has_unreadable_entry = false;
        let request = listing(survey);
        let listed = self.pages(&request, entries_key(survey.kind), |page| {
            gaps.extend(silent_places(&page));
            for entry in entries(survey.kind, page) {
                match identify(survey, entry) {
                    Some(resource) => found.push(resource),
                    None => has_unreadable_entry = true,
                }
            }
        });
        let outcome = match listed.await {
            Ok(()) if has_unreadable_entry => Err("an entry of the list cannot be read".to_owned()),
            Ok(()) if gaps.is_empty() => Ok(()),
            Ok(()) => Err(Error::Incomplete(gaps).to_string()),
            Err(error @ Error::Refused(_)) if error.refusal().is_some_and(|r| r.code != 401) => {
                Err(error.to_string())
            }
            Err(error) => {
                let Survey { kind, project } = survey;
                return Err(error
                    .doing(format!("cannot list the {} of project {project}", kind.collection())));
            }
        };
        Ok((found, outcome))
    }
}

fn listing_first(need: &Query, observed: &Observed) -> Query {
    match need {
        Query::Resource(id)
            if pages_of(id.kind.listed_with()).is_some()
                && !observed.surveys.contains_key(&Survey::of(id)) =>
        {
            Query::Survey(Survey::of(id))
        }
        other => other.clone(),
    }
}

/// The key of a listing's entries and the query that asks for it, if the kind has one of its own.
fn pages_of(kind: Kind) -> Option<(&'static str, &'static [(&'static str, &'static str)])> {
    match kind.calls()?.listing {
        Listing::Pages { key, query } => Some((key, query)),
        Listing::Inside(_) | Listing::Never => None,
    }
}

/// One request covers every place: `-` stands for any location, and Compute Engine aggregates.
fn listing(Survey { kind, project }: &Survey) -> Request {
    let has = |part| kind.has_path_with(part);
    let is_aggregated = has("{region}") || has("{zone}");
    let path = match is_aggregated {
        true => format!("projects/{}/aggregated/{}", escape(project), kind.collection()),
        false => {
            collection_of(&Id::new(*kind, project, if has("{location}") { "-" } else { "" }, ""))
        }
    };
    let own = pages_of(*kind).unwrap_or_default().1;
    let queries =
        own.iter().copied().chain(is_aggregated.then_some(("returnPartialSuccess", "true")));
    queries
        .fold(Request::get(kind.api(), path), |request, (name, value)| request.query(name, value))
}

fn entries(kind: Kind, mut page: Json) -> Vec<Json> {
    match page.get_mut("items").map(Json::take) {
        Some(Json::Array(items)) => items,
        Some(Json::Object(scopes)) => scopes
            .into_iter()
            .flat_map(|(_, mut scope)| take_list(&mut scope, kind.collection()))
            .collect(),
        _ => take_list(&mut page, entries_key(kind)),
    }
}

fn entries_key(kind: Kind) -> &'static str {
    pages_of(kind).unwrap_or_default().0
}

fn identify(Survey { kind, project }: &Survey, body: Json) -> Option<(Id, Json)> {
    let name = body["email"].as_str().or_else(|| body["name"].as_str().map(link::name))?;
    let path = link::path(body["selfLink"].as_str().or(body["name"].as_str())?);
    let location = match *path.split('/').collect::<Vec<_>>() {
        [_, _, "locations" | "regions" | "zones", location, ..] => location,
        _ => body["location"].as_str().unwrap_or_default(),
    };
    let id = Id::new(*kind, project, location, name);
    if *kind == Kind::InstanceGroupManager && gkeel_spec::is_zone(&id.location) {
        body["targetSize"].as_i64()?;
    }
    Some((id, body))
}
