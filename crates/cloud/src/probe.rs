//! Answering a preflight's questions. A plan can do without them, so none fails it or holds it up long.

use std::time::Duration;

use gkeel_spec::{Probe, is_zone, region_of};
use serde_json::{Value as Json, json};

use crate::client::silent_places;
use crate::lookup::below;
use crate::reply::ReplyShape;
use crate::request::escape;
use crate::{Class, Cloud, Error, Method, Request, Result, Service};

/// Time enough for a few retries.
const LONGEST: Duration = Duration::from_secs(10);

impl Cloud {
    /// The answer, null for what does not exist, or a text that says why there is none.
    pub(crate) async fn probe(&self, probe: &Probe) -> Json {
        match tokio::time::timeout(LONGEST, self.try_probe(probe)).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => error.to_string().into(),
            Err(_) => format!("Google gave no answer in {} seconds", LONGEST.as_secs()).into(),
        }
    }

    async fn try_probe(&self, probe: &Probe) -> Result<Json> {
        let compute =
            |rest: &str| below("compute", probe.project(), rest).expecting(ReplyShape::NAMED);
        let in_region = |region: &str, rest| compute(&format!("/regions/{}{rest}", escape(region)));
        Ok(match probe {
            Probe::Resource(id) => self.find(&Request::read(id)).await?.into(),
            Probe::Routers { region, .. } => {
                self.list(&in_region(region, "/routers"), "items").await?.into()
            }
            Probe::Quotas { region: Some(region), .. } => self.read(&in_region(region, "")).await?,
            Probe::Quotas { region: None, .. } => self.read(&compute("")).await?,
            Probe::Reservations { .. } => {
                let all = self
                    .in_every_zone(&compute("/aggregated/reservations"), "reservations")
                    .await?;
                all.into_iter().flat_map(|(_, reservations)| reservations).collect()
            }
            Probe::Image { name, .. } => {
                let name: Vec<_> = name.split('/').map(escape).collect();
                self.find(&compute(&format!("/global/images/{}", name.join("/")))).await?.into()
            }
            Probe::Offer { place, collection, name, .. } if is_zone(place) => {
                let path = format!("/zones/{}/{collection}/{}", escape(place), escape(name));
                self.find(&compute(&path)).await?.into()
            }
            Probe::Offer { place, collection, name, .. } => {
                let request = compute(&format!("/aggregated/{collection}"))
                    .query("filter", &format!("name = {name:?}"));
                let mut zones = self.in_every_zone(&request, collection).await?;
                zones.retain(|(zone, _)| region_of(zone) == place);
                if zones.is_empty() {
                    return Err(Error::Incomplete(vec![place.clone()]));
                }
                zones.into_iter().flat_map(|(_, all)| all).find(|it| it["name"] == **name).into()
            }
            Probe::Permissions { holder, permissions } => {
                let is_account = holder.contains("/serviceAccounts/");
                let service =
                    Service::Google(if is_account { "iam" } else { "cloudresourcemanager" });
                let path: Vec<_> = holder.split('/').map(escape).collect();
                let request = Request::new(
                    service,
                    Method::POST,
                    format!("{}:testIamPermissions", path.join("/")),
                );
                match self
                    .read::<Json>(&request.with_body(json!({"permissions": permissions})))
                    .await
                {
                    Err(error) if is_account && error.class() == Class::NotFound => Json::Null,
                    Ok(reply) if reply != json!({}) && !reply["permissions"].is_array() => {
                        return Err(Error::Foreign("it lists no permissions".to_owned()));
                    }
                    reply => reply?,
                }
            }
        })
    }

    /// Each zone of an aggregated listing, with its entries. Every zone must have answered.
    async fn in_every_zone(
        &self,
        request: &Request,
        collection: &str,
    ) -> Result<Vec<(String, Vec<Json>)>> {
        let (mut all, mut gaps) = (Vec::new(), Vec::new());
        let listed = self.pages(request, "items", |page| {
            gaps.extend(silent_places(&page));
            for (scope, held) in page["items"].as_object().into_iter().flatten() {
                let entries = held[collection].as_array().cloned().unwrap_or_default();
                all.push((gkeel_gke::link::name(scope).to_owned(), entries));
            }
        });
        listed.await?;
        if gaps.is_empty() { Ok(all) } else { Err(Error::Incomplete(gaps)) }
    }
}
