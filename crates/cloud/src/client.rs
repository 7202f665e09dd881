//! Sending requests: once, with retries, or page by page.

use std::cell::RefCell;
use std::rc::Rc;

use gkeel_spec::Id;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::time::{Instant, sleep};

use crate::decode::decode;
use crate::patience::Patience;
use crate::reply::ReplyShape;
use crate::{Class, Error, Request, Result, Service, Transport};

/// A bound against a server whose pages never end.
const MAX_PAGES: usize = 10_000;

#[derive(Clone)]
pub struct Cloud {
    pub(crate) transport: Rc<dyn Transport>,
    /// The services that have given a proper reply, so that their addresses are known to be right.
    answered: Rc<RefCell<Vec<Service>>>,
    pub(crate) patience: Patience,
}

impl Cloud {
    pub fn new(transport: impl Transport + 'static) -> Self {
        Self {
            transport: Rc::new(transport),
            answered: Rc::default(),
            patience: Patience::default(),
        }
    }

    /// The same client, with `listener` told of whatever takes over five seconds.
    #[must_use]
    pub fn telling(&self, listener: impl Fn(&str) + 'static) -> Self {
        let patience = Patience { listener: Some(Rc::new(listener)), ..self.patience.clone() };
        Self { patience, ..self.clone() }
    }

    /// The same client, with reads that outlast an outage of ten minutes.
    #[must_use]
    pub fn patient(&self) -> Self {
        let patience =
            Patience { outlasts: true, deadline: Rc::default(), ..self.patience.clone() };
        Self { patience, ..self.clone() }
    }

    /// Makes a patient client's reads go on until `deadline` instead. Returns the one before.
    pub fn replace_deadline(&self, deadline: Option<Instant>) -> Option<Instant> {
        self.patience.deadline.replace(deadline)
    }

    async fn attempt<T: DeserializeOwned + 'static>(&self, request: &Request) -> Result<T> {
        let reply = decode(request, self.transport.send(request).await?).await?;
        let mut answered = self.answered.borrow_mut();
        if !answered.contains(&request.service) {
            answered.push(request.service.clone());
        }
        Ok(reply)
    }

    /// One attempt. What to do after a failed write is the caller's business.
    pub async fn send<T: DeserializeOwned + 'static>(&self, request: &Request) -> Result<T> {
        self.patience.mentioning(|| request.awaited(), self.attempt(request)).await
    }

    /// Sends a request that may be repeated, until it gets an answer or patience runs out.
    pub async fn read<T: DeserializeOwned + 'static>(&self, request: &Request) -> Result<T> {
        let trouble = RefCell::new(String::new());
        let persist = async {
            let mut attempts = self.patience.attempts();
            loop {
                let error = match self.attempt(request).await {
                    Ok(reply) => return Ok(reply),
                    Err(error) => error,
                };
                trouble.replace(format!("; last time, {error}"));
                let has_answered = self.answered.borrow().contains(&request.service);
                sleep(attempts.pause_after(&error, has_answered).ok_or(error)?).await;
            }
        };
        self.patience.mentioning(|| request.awaited() + &trouble.borrow(), persist).await
    }

    /// As [`Self::read`], with none for what does not exist.
    pub async fn find(&self, request: &Request) -> Result<Option<Json>> {
        match self.read(request).await {
            Err(error) if error.class() == Class::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    pub async fn get(&self, id: &Id) -> Result<Option<Json>> {
        Ok(self.get_even_if_gone(id).await?.filter(|live| !id.kind.is_gone(live)))
    }

    /// As [`Self::get`], but also gives what Google keeps of a deleted role or a disabled API.
    pub async fn get_even_if_gone(&self, id: &Id) -> Result<Option<Json>> {
        let found = self.find(&Request::read(id)).await;
        found.map_err(|error| error.doing(format!("cannot read {} {id}", id.kind)))
    }

    /// Hands each page of a Google listing to `take`. Only a missing token ends it, never a short page.
    pub(crate) async fn pages(
        &self,
        request: &Request,
        key: &'static str,
        mut take: impl FnMut(Json),
    ) -> Result<()> {
        // What is listed below one of Compute Engine's resources names no kind.
        let is_compute_collection = request.service == Service::Google("compute")
            && !request.path.contains("/instanceGroupManagers/")
            && key == "items";
        let shape =
            if is_compute_collection { ReplyShape::ComputePage } else { ReplyShape::Page(key) };
        let first = request.clone().expecting(shape);
        let turn_pages = async {
            let mut page: Json = self.read(&first).await?;
            for _ in 0..MAX_PAGES {
                let token = page["nextPageToken"].as_str().filter(|token| !token.is_empty());
                let Some(next) = token.map(|token| first.clone().query("pageToken", token)) else {
                    take(page);
                    return Ok(());
                };
                // Yielding lets the next request leave before this page is worked through.
                let meanwhile = async {
                    tokio::task::yield_now().await;
                    take(page);
                };
                page = tokio::join!(self.read(&next), meanwhile).0?;
            }
            Err(Error::Endless)
        };
        self.patience.mentioning(|| request.awaited(), turn_pages).await
    }

    /// The entries under `key` of all pages. A listing that some place did not answer is an error.
    pub async fn list(&self, request: &Request, key: &'static str) -> Result<Vec<Json>> {
        let (mut all, mut gaps) = (Vec::new(), Vec::new());
        let listed = self.pages(request, key, |mut page| {
            gaps.extend(silent_places(&page));
            all.extend(take_list(&mut page, key));
        });
        listed.await?;
        if gaps.is_empty() { Ok(all) } else { Err(Error::Incomplete(gaps)) }
    }
}

/// The places that a page names as not having answered.
pub(crate) fn silent_places(page: &Json) -> Vec<String> {
    let named = ["missingZones", "unreachable", "unreachables"]
        .into_iter()
        .flat_map(|key| page[key].as_array().into_iter().flatten())
        .filter_map(Json::as_str);
    let scopes = page["items"].as_object().into_iter().flatten();
    let scopes = scopes.map(|(name, scope)| (name.as_str(), scope)).chain([("a place", page)]);
    // Each empty scope of an aggregated list has a warning too, but with another code.
    let warned = scopes.filter(|(_, scope)| {
        matches!(scope["warning"]["code"].as_str(), Some("UNREACHABLE" | "PARTIAL_SUCCESS"))
    });
    named.chain(warned.map(|(name, _)| name)).map(str::to_owned).collect()
}

pub(crate) fn take_list(page: &mut Json, key: &str) -> Vec<Json> {
    match page.get_mut(key).map(Json::take) {
        Some(Json::Array(items)) => items,
        _ => Vec::new(),
    }
}
