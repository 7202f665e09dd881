//! Whether the APIs are enabled, whether the caller may make the plan's writes, and whether pods
//! have an identity to be given a role.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_plan::json::{at, is_zero, items, text};
use gkeel_plan::{Change, Step, Work};
use gkeel_spec::grant::is_in_pool_of;
use gkeel_spec::{Id, Kind, Probe};
use serde_json::Value as Json;

use crate::inquiry::Inquiry;

/// The APIs that must be on in the resource's own project. For IAM's and Pub/Sub's, the caller's may do.
const JUDGED_APIS: [&str; 5] = ["compute", "container", "dns", "gkebackup", "secretmanager"];
const ACT_AS: &str = "iam.serviceAccounts.actAs";

/// The steps that send something to one of Google's APIs, each with its change.
fn sending<'a>(inquiry: &Inquiry<'a>) -> impl Iterator<Item = (&'a Step, &'a Change)> + use<'a> {
    let plan = inquiry.plan;
    let sends = |step: &&Step| {
        matches!(
            step.work,
            Work::Create(_)
                | Work::Edit(_)
                | Work::Resize { .. }
                | Work::Delete { .. }
                | Work::Grant(_)
        )
    };
    plan.steps
        .iter()
        .filter(sends)
        .filter_map(|step| Some((step, plan.changes.get(*step.changes.first()?)?)))
}

pub fn apis(inquiry: &mut Inquiry<'_>) {
    let mut seen = BTreeSet::new();
    for (step, change) in sending(inquiry) {
        let service =
            |api| Id::new(Kind::Service, &step.id.project, "", &format!("{api}.googleapis.com"));
        let makes_nodes = step.id.kind.api() == "container" && matches!(step.work, Work::Create(_));
        let apis = [step.id.kind.api()].into_iter().chain(makes_nodes.then_some("compute"));
        for api in apis.filter(|api| JUDGED_APIS.contains(api)) {
            let id = service(api);
            // Enabling an API also enables those that it depends on, and only Google knows which.
            let may_be_brought = api == "compute" && inquiry.run.enables_an_api(&id.project);
            if seen.insert(id.clone())
                && !may_be_brought
                && inquiry.find(&id).is_some_and(|service| service["state"] == "DISABLED")
            {
                let Id { project, name, .. } = &id;
                let problem = format!("needs the API {name}, which is disabled in {project}");
                let help = format!(
                    "declare it as a `Service`, or run `gcloud services enable {name} --project {project}`"
                );
                inquiry.obstruct(change, "api-disabled", problem, help);
            }
        }
    }
}

/// The permission on the project that a step cannot do without. A resource that has an IAM policy of
/// its own may be changed by that, so for such a kind only the creation is listed. A kind that is not
/// listed is not checked: its permission may differ by scope, and a wrong one would block the apply.
fn permission(step: &Step) -> Option<String> {
    let verb = match &step.work {
        Work::Grant(grants) => {
            let is_on_project = grants.resource == format!("projects/{}", step.id.project);
            return is_on_project.then(|| "resourcemanager.projects.setIamPolicy".to_owned());
        }
        Work::Create(_) => "create",
        Work::Delete { .. } => "delete",
        _ => "update",
    };
    let kind = step.id.kind;
    Some(match (kind, verb) {
        (Kind::NodePool, _) => "container.clusters.update".to_owned(),
        (Kind::Nat, _) => "compute.routers.update".to_owned(),
        (Kind::Service, _) => "serviceusage.services.enable".to_owned(),
        (Kind::Cluster | Kind::Firewall, _)
        | (
            Kind::BackendService
            | Kind::BackupPlan
            | Kind::Instance
            | Kind::InstanceGroupManager
            | Kind::InstanceTemplate
            | Kind::Network
            | Kind::Router
            | Kind::Secret
            | Kind::ServiceAccount
            | Kind::Subnetwork
            | Kind::TargetPool
            | Kind::Topic,
            "create",
        ) => format!("{}.{}.{verb}", kind.api(), kind.collection()),
        // With a witness, it is a deleted role that is restored.
        (Kind::Role, "create") if step.witness.is_none() => "iam.roles.create".to_owned(),
        _ => return None,
    })
}

pub fn permissions(inquiry: &mut Inquiry<'_>) {
    // By the path of what they are held on, each with the first change that needs it.
    let mut needed = BTreeMap::<String, BTreeMap<String, &Change>>::new();
    for (step, change) in sending(inquiry) {
        if let Some(permission) = permission(step) {
            let on_project = needed.entry(format!("projects/{}", step.id.project)).or_default();
            on_project.entry(permission).or_insert(change);
        }
    }
    let makes_machines = |kind: Kind| kind.api() == "container" || kind == Kind::Instance;
    for write in inquiry.writes.iter().filter(|it| it.is_new && makes_machines(it.id.kind)) {
        let paths = [
            "config.serviceAccount",
            "autoscaling.autoprovisioningNodePoolDefaults.serviceAccount",
        ];
        let own = items(&write.values["serviceAccounts"]).iter().map(|it| text(it, "email"));
        let emails = paths.into_iter().map(|path| text(&write.values, path)).chain(own);
        let accounts = emails.filter_map(|email| write.id.resolve(Kind::ServiceAccount, email));
        for account in accounts.filter(|it| !inquiry.run.creates(it)) {
            needed
                .entry(account.to_string())
                .or_default()
                .entry(ACT_AS.to_owned())
                .or_insert(write.change);
        }
    }
    let may_be_granted = may_grant_to_caller(inquiry);
    for (holder, changes) in needed {
        let probe = Probe::Permissions {
            holder: holder.clone(),
            permissions: changes.keys().cloned().collect(),
        };
        let Some(answer) = inquiry.ask(probe) else { continue };
        let held = items(&answer["permissions"]);
        for (permission, change) in
            changes.into_iter().filter(|(own, _)| held.iter().all(|it| it != own))
        {
            let problem =
                format!("needs the permission {permission} on {holder}, which the caller lacks");
            if answer.is_null() {
                crate::network::obstruct_missing(
                    inquiry,
                    change,
                    &holder,
                    "create that first, or declare it here",
                );
            } else if may_be_granted {
                inquiry.warn(
                    &change.id,
                    format!("it {problem}, unless this plan's grants give it in time"),
                );
            } else {
                let help = "grant the caller a role that has it; if another account will apply, pass --skip-permission-check";
                inquiry.obstruct(change, "permission-missing", problem, help);
            }
        }
    }
}

/// Whether the run gives a role to anyone but an account that it makes, or a pod.
fn may_grant_to_caller(inquiry: &Inquiry<'_>) -> bool {
    inquiry.run.steps().any(|step| match &step.work {
        Work::Grant(grants)
            if !grants.add.is_empty() && !grants.member.contains(".svc.id.goog") =>
        {
            step.id
                .resolve(Kind::ServiceAccount, &grants.member)
                .is_none_or(|it| !inquiry.run.creates(&it))
        }
        _ => false,
    })
}

/// IAM refuses a pod as a member until its project has had a cluster with Workload Identity. Such a
/// cluster may be gone by now, so this is a warning.
pub fn identity_pools(inquiry: &mut Inquiry<'_>) {
    for (step, change) in sending(inquiry) {
        let Work::Grant(grants) = &step.work else { continue };
        let live = inquiry.observed.of_kind(Kind::Cluster).map(|(id, _)| id);
        let written = inquiry.run.steps().map(|it| &it.id).filter(|id| id.kind == Kind::Cluster);
        let clusters: Vec<_> =
            live.chain(written).filter(|id| is_in_pool_of(&id.project, &grants.member)).collect();
        let has_identity = |cluster: Json| {
            let switches = ["autopilot.enabled", "workloadIdentityConfig.workloadPool"];
            switches.into_iter().any(|path| !is_zero(at(&cluster, path)))
        };
        if let Some(Id { project, .. }) = clusters.first().filter(|_| !grants.add.is_empty())
            && !clusters.iter().any(|id| inquiry.after(id).is_none_or(has_identity))
        {
            let text = format!(
                "no cluster of {project} has Workload Identity, so Google may refuse its pods as \
                 members; give one a workload pool"
            );
            inquiry.warn(&change.id, text);
        }
    }
}
