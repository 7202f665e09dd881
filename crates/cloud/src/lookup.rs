//! Reading what gkeel does not manage: zones, subnets, projects, the whole list of accounts, and
//! Terraform's state.

use gkeel_spec::ClusterId;
use serde_json::Value as Json;

use crate::reply::ReplyShape;
use crate::request::{STORAGE, escape};
use crate::{Cloud, Error, Request, Result};

impl Cloud {
    pub async fn accounts(&self, project: &str) -> Result<Vec<Json>> {
        let request = Request::get("iam", format!("projects/{}/serviceAccounts", escape(project)));
        self.list(&request.query("pageSize", "100"), "accounts").await
    }

    /// GKE's `ClusterUpgradeInfo`.
    pub async fn upgrade_info(&self, cluster: &ClusterId) -> Result<Json> {
        let path = format!("{}:fetchClusterUpgradeInfo", cluster.id().path(escape));
        self.read(&Request::get("container", path)).await
    }

    pub(crate) async fn zones(&self, project: &str) -> Result<Json> {
        let zones = self.list(&below("compute", project, "/zones"), "items").await;
        looked_up(zones, format!("the zones of project {project}"))
    }

    pub(crate) async fn all_accounts(&self, project: &str) -> Result<Json> {
        looked_up(
            self.accounts(project).await,
            format!("the service accounts of project {project}"),
        )
    }

    pub(crate) async fn subnet(&self, project: &str, region: &str, name: &str) -> Result<Json> {
        let path = format!("/regions/{}/subnetworks/{}", escape(region), escape(name));
        let found = self.find(&below("compute", project, &path).expecting(ReplyShape::NAMED)).await;
        looked_up(found, format!("subnet {name}"))
    }

    /// The ids of a Shared VPC's service projects, or the reason why they may not be read.
    pub(crate) async fn service_projects(&self, host: &str) -> Result<Json> {
        match self.list(&below("compute", host, "/getXpnResources"), "resources").await {
            Ok(all) => Ok(all.iter().map(|project| project["id"].clone()).collect()),
            Err(error) => match error.refusal().map(|refusal| refusal.code) {
                // This is how Google says that the project is no host.
                Some(400) => Ok(Json::Array(Vec::new())),
                Some(403 | 404 | 501) => Ok(error.to_string().into()),
                _ => Err(error.doing(format!("cannot look up the service projects of {host}"))),
            },
        }
    }

    pub(crate) async fn project(&self, project: &str) -> Result<Json> {
        let request = below("cloudresourcemanager", project, "");
        let found = self.find(&request.expecting(ReplyShape::With(&["/projectId"]))).await;
        looked_up(found, format!("project {project}"))
    }

    /// The object, null if there is none, or why it cannot be had. A plan can go on without it.
    pub(crate) async fn state(&self, bucket: &str, object: &str) -> Result<Json> {
        let request = Request::get(STORAGE, format!("b/{}/o/{}", escape(bucket), escape(object)));
        match self.find(&request.query("alt", "media")).await {
            Ok(found) => Ok(found.into()),
            Err(error @ (Error::Credentials { .. } | Error::Settings(_))) => Err(error),
            Err(error) if error.refusal().is_some_and(|it| it.code == 401) => Err(error),
            Err(error) => Ok(error.to_string().into()),
        }
    }
}

pub(crate) fn below(api: &'static str, project: &str, rest: &str) -> Request {
    Request::get(api, format!("projects/{}{rest}", escape(project)))
}

fn looked_up(reply: Result<impl Into<Json>>, what: String) -> Result<Json> {
    reply.map(Into::into).map_err(|error| error.doing(format!("cannot look up {what}")))
}
