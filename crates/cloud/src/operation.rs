//! Long-running operations, in the three shapes that Google's APIs give them.

use gkeel_gke::{Condition, NodeProgress};
use gkeel_kinds::Operations;
use gkeel_spec::{Id, Kind};
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use crate::request::escape;
use crate::rest::collection_of;
use crate::{Cloud, Error, Refusal, Request, Result, reply};

#[derive(Clone)]
pub struct Operation {
    pub name: String,
    shape: Operations,
    poll: Request,
}

#[derive(Debug)]
pub enum Progress {
    Running(Option<NodeProgress>),
    Done,
    Failed(Error),
}

impl Operation {
    /// The operation that a write of `id` started, if its API has any. Its URL is built from `id`,
    /// never from a link in the reply.
    pub fn started(id: &Id, reply: &Json) -> Option<Self> {
        let name = gkeel_gke::link::name(reply["name"].as_str()?);
        let shape = id.kind.declaration().api.operations?;
        // Service Usage keeps its operations outside any project.
        let is_global = reply["name"] == format!("operations/{name}");
        let collection = if is_global { "operations".to_owned() } else { operations_beside(id) };
        let path = format!("{collection}/{}", escape(name));
        let poll =
            Request::get(id.kind.api(), path).expecting(reply::ReplyShape::of_operation(shape));
        Some(Self { name: name.to_owned(), shape, poll })
    }

    /// An operation that is done may still have failed.
    pub fn progress(&self, state: &Json) -> Progress {
        let done = match self.shape {
            Operations::Gke | Operations::Compute => state["status"] == "DONE",
            Operations::Standard => state["done"] == true,
        };
        let failure =
            state.get("error").filter(|error| error.as_object().is_some_and(|e| !e.is_empty()));
        let old_style = state["statusMessage"]
            .as_str()
            .filter(|m| self.shape == Operations::Gke && !m.is_empty());
        match (failure, old_style) {
            _ if !done => Progress::Running(NodeProgress::of(state)),
            (Some(error), _) => failed(state, error),
            (_, Some(message)) => failed(state, &json!({"message": message})),
            _ => Progress::Done,
        }
    }
}

/// The operation's error, with whatever its conditions add to it.
fn failed(state: &Json, error: &Json) -> Progress {
    let mut refusal = Refusal::of(error);
    let lists = ["clusterConditions", "nodepoolConditions"].into_iter();
    for mut condition in lists.flat_map(|list| Condition::listed(&state[list])) {
        if refusal.message.contains(condition.message) {
            condition.message = "";
        }
        let words = condition.to_string();
        if !refusal.message.contains(&words) {
            refusal.message = format!("{} [condition: {words}]", refusal.message);
        }
    }
    Progress::Failed(refusal.into())
}

/// The collection of operations in a resource's own scope.
fn operations_beside(id: &Id) -> String {
    let kind = id.kind.listed_with();
    let collection = collection_of(&Id::new(kind, &id.project, &id.location, ""));
    format!("{}operations", collection.trim_end_matches(kind.collection()))
}

impl Cloud {
    /// None while the operation is not yet known where it is asked for.
    pub async fn poll(&self, operation: &Operation) -> Result<Option<Progress>> {
        Ok(self.find(&operation.poll).await?.map(|state| operation.progress(&state)))
    }

    /// The operations still running on a pool, or on a cluster and its pools.
    pub async fn running_on(&self, id: &Id) -> Result<Vec<Operation>> {
        let all = self.operations_on(id).await?;
        let running = all.iter().filter(|state| state["status"] != "DONE");
        Ok(running.filter_map(|state| Operation::started(id, state)).collect())
    }

    /// When the latest operation on a cluster or its pools ended, if GKE still lists one. For one
    /// that has not ended, that is now.
    pub async fn last_change_of(&self, cluster: &Id) -> Result<Option<Timestamp>> {
        let end = |state: &Json| state["endTime"].as_str()?.parse().ok();
        let all = self.operations_on(cluster).await?;
        Ok(all.iter().map(|state| end(state).unwrap_or_else(Timestamp::now)).max())
    }

    async fn operations_on(&self, id: &Id) -> Result<Vec<Json>> {
        let Some(cluster) = id.cluster_id().filter(|_| id.kind.api() == "container") else {
            return Ok(Vec::new());
        };
        let target = match id.kind {
            Kind::NodePool => format!("/clusters/{}/nodePools/{}/", cluster.name, id.name),
            _ => format!("/clusters/{}/", cluster.name),
        };
        let mut all =
            self.list(&Request::get("container", operations_beside(id)), "operations").await?;
        all.retain(|state| {
            format!("{}/", state["targetLink"].as_str().unwrap_or_default()).contains(&target)
        });
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(kind: Kind, location: &str, state: &Json) -> (String, String) {
        let operation = Operation::started(&Id::new(kind, "p", location, "x"), state).unwrap();
        let progress = match operation.progress(state) {
            Progress::Failed(error) => error.to_string(),
            other => format!("{other:?}"),
        };
        (operation.poll.path, progress)
    }

    #[test]
    fn done_with_an_error_is_failed_in_every_shape() {
        let cases = [
            (
                Kind::Cluster,
                "r-1",
                json!({"name": "o", "status": "DONE", "error": {"message": "no"}}),
                "locations/r-1",
            ),
            (
                Kind::Cluster,
                "r-1",
                json!({"name": "o", "status": "DONE", "statusMessage": "no"}),
                "locations/r-1",
            ),
            (
                Kind::Firewall,
                "",
                json!({"name": "o", "status": "DONE", "error": {"errors": [{"message": "no"}]}}),
                "global",
            ),
            (
                Kind::BackupPlan,
                "r-1",
                json!({"name": "a/b/o", "done": true, "error": {"message": "no"}}),
                "locations/r-1",
            ),
        ];
        for (kind, location, state, scope) in cases {
            let expected = (
                format!("projects/p/{scope}/operations/o"),
                "the operation failed; Google said: no".into(),
            );
            assert_eq!(outcome(kind, location, &state), expected);
        }
    }

    #[test]
    fn a_failure_quotes_what_its_conditions_add() {
        let state = json!({
            "name": "o", "status": "DONE", "error": {"code": 14, "message": "Try later."},
            "clusterConditions": [{"code": "GCE_STOCKOUT", "message": "Try later."}],
            "nodepoolConditions": [{"message": "No room."}, {"message": "Try later."}],
        });
        let said = outcome(Kind::Cluster, "r-1", &state).1;
        assert!(
            said.ends_with("Try later. [condition: GCE_STOCKOUT] [condition: No room.]"),
            "{said}"
        );
    }

    #[test]
    fn only_done_is_done() {
        assert_eq!(
            outcome(Kind::Cluster, "r-1", &json!({"name": "o", "status": "ABORTING"})).1,
            "Running(None)"
        );
        assert_eq!(outcome(Kind::BackupPlan, "r-1", &json!({"name": "o"})).1, "Running(None)");
        let done = outcome(Kind::TargetPool, "r-1", &json!({"name": "o", "status": "DONE"}));
        assert_eq!(done, ("projects/p/regions/r-1/operations/o".into(), "Done".into()));
    }
}
