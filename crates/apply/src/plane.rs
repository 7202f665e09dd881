//! The steps of a self-managed control plane. Its keys exist only here and in their secret.

use gkeel_cloud::{Class, Method, Request};
use gkeel_gke::link;
use gkeel_keys::{Keys, Subject};
use gkeel_live::Plane;
use gkeel_plan::json::{items, text};
use gkeel_plan::{Expected, PlaneWork, quorum_doubt};
use gkeel_spec::PlaneId;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use crate::Error;
use crate::error::Result;
use crate::resource::IAM_LAG;
use crate::survey::existing_keys;
use crate::task::Task;

impl Task<'_> {
    pub async fn work_on_plane(&self, work: &PlaneWork) -> Result {
        let Plane::Own(plane) = &self.plane() else {
            return Err(Error::Overtaken("it belongs to no control plane".into()));
        };
        match work {
            PlaneWork::StoreKeys(subject) => self.store_keys(plane, subject).await,
            PlaneWork::AddMachines(paths) => self.add_machines(paths).await,
            PlaneWork::RequireQuorum(all) => {
                let health = self.cloud().plane_health(plane).await;
                let doubt = quorum_doubt(all, &self.step.id.name, &health);
                doubt.map_or(Ok(()), |doubt| {
                    Err(Error::Overtaken(format!("it was not replaced: {doubt}")))
                })
            }
            PlaneWork::Forget => self.forget(plane).await,
            PlaneWork::Await(expected) => self.await_plane(plane, expected).await,
        }
    }

    /// If another apply adds a version at the same moment, both go on with the first.
    async fn store_keys(&self, plane: &PlaneId, subject: &Subject) -> Result {
        let keys = match existing_keys(self.run.agreed.spec).find(|(own, _)| own == plane) {
            Some((_, keys)) => keys,
            None => Keys::generate(subject, Timestamp::now())
                .map_err(|error| gkeel_cloud::Error::Settings(error.to_string()))?,
        };
        self.write(async |_| {
            let stored = self.cloud().keys(plane).await?;
            Ok(stored.is_none().then(|| Request::add_keys(plane, &keys.encode())))
        })
        .await?;
        let are_stored = async || match self.cloud().keys(plane).await? {
            Some(stored) if stored.about().subject != *subject => {
                Err(Error::Overtaken("someone else has stored keys for other settings".into()))
            }
            stored => Ok(stored.is_some()),
        };
        self.read_back(IAM_LAG, "the secret has no keys", are_stored).await
    }

    async fn add_machines(&self, paths: &[String]) -> Result {
        let id = &self.step.id;
        let lacking = async || {
            let request = Request::read_below(id, Method::POST, "listInstances");
            let listed: Json =
                self.cloud().read(&request.with_body(json!({"instanceState": "ALL"}))).await?;
            let is_in = |path: &str| {
                items(&listed["items"]).iter().any(|it| link::path(text(it, "instance")) == path)
            };
            let missing = paths.iter().filter(|path| !is_in(path));
            let missing: Vec<_> = missing.map(|path| json!({"instance": path})).collect();
            Ok((!missing.is_empty())
                .then(|| Request::action(id, "addInstances", json!({"instances": missing}))))
        };
        self.write(async |_| lacking().await).await?;
        self.read_back(IAM_LAG, "the group does not list them", async || {
            Ok(lacking().await?.is_none())
        })
        .await
    }

    async fn forget(&self, plane: &PlaneId) -> Result {
        for request in Request::forget_controller(plane, &self.step.id.name, &self.nodes().await?) {
            self.delete_object(&request).await?;
        }
        Ok(())
    }

    pub async fn delete_object(&self, request: &Request) -> Result {
        self.may_write().await?;
        // A deletion says the same however often it is sent, so it is repeated as a read is.
        match self.cloud().read::<Json>(request).await {
            Err(error) if error.class() != Class::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    async fn await_plane(&self, plane: &PlaneId, expected: &Expected) -> Result {
        let mut wait = self.wait(self.run.options.ready_timeout);
        while let Some(what) = expected.lack(&self.cloud().plane_health(plane).await) {
            if wait.is_over() {
                return Err(Error::NotUp { waited: wait.elapsed(), what });
            }
            self.say(what);
            wait.pause().await?;
        }
        Ok(())
    }
}
