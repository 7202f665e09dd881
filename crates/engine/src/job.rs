//! From a configuration to a plan that may be shown and agreed to.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::try_join_all;
use gkeel_check::Finding;
use gkeel_cloud::Cloud;
use gkeel_diag::{Diagnostic, RuleId};
use gkeel_live::{Observed, Survey};
use gkeel_plan::{Goal, Permission, Settings, Unchanged, first_needs, size_listings};
use gkeel_spec::{ClusterId, Kind, Resource, Spec};
use jiff::Timestamp;

use crate::narrowing::{Inventory, require_one};
use crate::{
    Cause, Configuration, Failure, Findings, Narrowing, Planned, ValidReading, freeze, gate,
    live_values, threads,
};

/// One `plan`, `apply` or `destroy`.
pub struct Job {
    pub cloud: Cloud,
    pub configuration: Configuration,
    pub goal: Goal,
    pub settings: Settings,
    /// The rules that are not enforced.
    pub allowed: Vec<RuleId>,
    pub narrowing: Narrowing,
}

impl Job {
    /// A sound plan. It may still have obstacles that forbid applying it.
    pub async fn plan(&self) -> Result<Planned, Failure> {
        let is_checked = self.goal == Goal::Converge && !self.configuration.is_stored();
        let check = |read: &Arc<ValidReading>| {
            let (own, allowed) = (read.clone(), self.allowed.clone());
            threads::start(
                &read.spec,
                move || if is_checked { own.check(&allowed) } else { Vec::new() },
            )
        };
        // The rules run beside the requests and the planner.
        let checking = Cell::new(None);
        let planned = match self.plan_narrowed(|read| checking.set(Some(check(read)))).await {
            // Mistakes in the files are worth knowing even when Google cannot be asked.
            Err(failure @ Failure { cause: Cause::Cloud(_), .. }) => {
                let offline = self.configuration.read_with(&Arc::default()).await?;
                return Err(Failure { findings: offline.show(check(&offline).await), ..failure });
            }
            other => other?,
        };
        require_named(&self.settings, &[&planned])?;
        require_one_grant_each(&self.settings.revoke, planned.spec())?;
        let findings = checking.take().unwrap_or_else(|| check(&planned.read)).await;
        let mut planned = self.judge(planned, findings)?;
        self.preflight(&mut planned).await?;
        // Whatever follows is done on the files as they were for this plan.
        planned.sources().disk.close();
        Ok(planned)
    }

    /// Refuses a plan that a rule or an obstacle spoils, and adds what is to be said of a sound one.
    pub(crate) fn judge(
        &self,
        mut planned: Planned,
        mut findings: Vec<Finding>,
    ) -> Result<Planned, Failure> {
        if self.goal == Goal::Converge && !self.configuration.is_stored() {
            findings = live_values::check_again(findings, &planned, &self.allowed);
        }
        gate::soften_unwritten(&mut findings, &planned);
        let mut findings = planned.read.show(findings);
        if !findings.diagnostics.iter().any(Diagnostic::is_error) {
            findings.diagnostics.extend(planned.errors(|obstacle| obstacle.reason.spoils_plan()));
        }
        if findings.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Failure { findings, ..Cause::Refused.into() });
        }
        findings.diagnostics.extend(crate::ignored::switches(&planned));
        planned.warnings = findings;
        freeze::mention(&mut planned, Timestamp::now());
        Ok(planned)
    }

    async fn plan_narrowed(
        &self,
        when_read: impl Fn(&Arc<ValidReading>),
    ) -> Result<Planned, Failure> {
        let Self { cloud, goal, narrowing, .. } = self;
        if narrowing.is_empty() && threads::is_large(&self.configuration.offline().spec) {
            return self.plan_large(when_read).await;
        }
        let (read, mut observed) =
            self.configuration.look_up(cloud, *goal, &[].into(), when_read).await?;
        cloud.observe(&mut observed, &narrowing.needs(&read.spec, *goal)).await?;
        let scope = narrowing.scope(&Inventory::new([(&read.spec, &observed)]), *goal)?;
        let settings = Settings { scope, ..self.settings.clone() };
        Ok(self.plan_read(cloud, read, observed, settings).await?)
    }

    /// Plans while the last pages of instance groups are on their way.
    async fn plan_large(&self, when_read: impl Fn(&Arc<ValidReading>)) -> Result<Planned, Failure> {
        let (cloud, goal) = (&self.cloud, self.goal);
        let settings = Settings { scope: None, ..self.settings.clone() };
        let listings = size_listings(&self.configuration.offline().spec, goal);
        let is_listed = Cell::new(listings.is_empty());
        let all_else = async {
            let (read, mut observed) =
                self.configuration.look_up(cloud, goal, &listings, when_read).await?;
            let mut needs = first_needs(&read.spec, goal);
            needs.retain(|it| !listings.contains(&it.listing()));
            cloud.observe(&mut observed, &needs).await?;
            let presume = || Unchanged::presume(&read.spec, &observed, &settings);
            let unchanged = (!is_listed.get()).then(presume).flatten();
            Ok::<_, Failure>((read, observed, unchanged))
        };
        let sizes = async {
            let mut groups = Observed::default();
            cloud.observe(&mut groups, &listings).await?;
            is_listed.set(true);
            Ok(groups)
        };
        let ((read, mut observed, unchanged), groups) = tokio::try_join!(biased; all_else, sizes)?;
        observed.merge(groups);
        let Some(plan) = unchanged.and_then(|it| it.confirm(&observed)) else {
            return Ok(self.plan_read(cloud, read, observed, settings).await?);
        };
        Ok(Planned {
            read,
            observed: Arc::new(observed),
            settings,
            plan,
            warnings: Findings::default(),
        })
    }

    /// From new observations, and with no rule run.
    pub(crate) async fn plan_again(
        &self,
        cloud: &Cloud,
        settings: Settings,
    ) -> Result<Planned, Failure> {
        let (read, observed) =
            self.configuration.look_up(cloud, self.goal, &[].into(), |_| ()).await?;
        Ok(self.plan_read(cloud, read, observed, settings).await?)
    }

    pub(crate) async fn plan_read(
        &self,
        cloud: &Cloud,
        read: Arc<ValidReading>,
        mut observed: Observed,
        settings: Settings,
    ) -> gkeel_cloud::Result<Planned> {
        let (spec, goal) = (&read.spec, self.goal);
        let mut plan = gkeel_apply::make_plan(cloud, spec, &mut observed, goal, &settings).await?;
        if goal == Goal::Destroy && find_unlisted(cloud, spec, &settings, &mut observed).await? {
            plan = gkeel_apply::make_plan(cloud, spec, &mut observed, goal, &settings).await?;
        }
        let (observed, warnings) = (Arc::new(observed), Findings::default());
        Ok(Planned { read, observed, settings, plan, warnings })
    }

    /// Plans again after a wait, such as the prompt. The fresh plan is the one to run, since it has
    /// today's sizes, but only if it does what was agreed.
    pub async fn look_again(&self, agreed: &Planned) -> Result<Planned, Failure> {
        let fresh = self.plan_again(&self.cloud, agreed.settings.clone()).await?;
        let departures = gkeel_plan::departures(&agreed.plan, &fresh.plan);
        if departures.is_empty() { Ok(fresh) } else { Err(Cause::Departed(departures).into()) }
    }
}

/// Reads by name each declared resource that its listing lacks, and says whether any was found.
/// An empty listing is `{}`, which a proxy can answer too, and IAM's lags behind. A creation would
/// find that out by its conflict, but `destroy` would report that nothing is left.
async fn find_unlisted(
    cloud: &Cloud,
    spec: &Spec,
    settings: &Settings,
    observed: &mut Observed,
) -> gkeel_cloud::Result<bool> {
    let is_chosen = |it: &&Resource| settings.scope.as_ref().is_none_or(|scope| scope.includes(it));
    let ids = spec.resources.iter().filter(is_chosen).filter_map(Resource::id);
    let ids = ids.map(|id| id.cluster.as_ref().map_or(id.clone(), ClusterId::id));
    let unlisted =
        ids.filter(|id| observed.get(id).is_none() && observed.is_complete(&Survey::of(id)));
    // An API is never disabled, and Compute Engine's listings name their kind even when empty.
    let unlisted: BTreeSet<_> =
        unlisted.filter(|id| id.kind != Kind::Service && id.kind.api() != "compute").collect();
    let replies = try_join_all(unlisted.iter().map(|id| async move {
        match cloud.get(id).await {
            // IAM refuses to say whether an account exists, so its listing has the last word.
            Err(error) if error.refusal().is_some_and(|refusal| refusal.code == 403) => Ok(None),
            reply => reply,
        }
    }));
    let found: Vec<_> =
        (unlisted.iter().zip(replies.await?)).filter_map(|(id, live)| Some((id, live?))).collect();
    let is_any = !found.is_empty();
    for (id, live) in found {
        observed.surveys.insert(Survey::of(id), Err(format!("it lacked {id}, which exists")));
        observed.insert(id.clone(), live);
    }
    Ok(is_any)
}

/// A name that fits two things does not say which of them may be deleted. A misspelt one must not
/// pass for a replacement that has been made.
pub(crate) fn require_named(settings: &Settings, plans: &[&Planned]) -> Result<(), Failure> {
    for name in &settings.replace_clusters {
        let declared = plans.iter().flat_map(|planned| planned.spec().of_kind(Kind::Cluster));
        let declared = declared.filter_map(|it| it.as_cluster_ref().id());
        let clusters: Vec<_> = declared.filter(|cluster| cluster.name == *name).collect();
        if clusters.len() > 1 {
            return Err(Cause::Ambiguous { name: name.clone(), clusters }.into());
        }
    }
    for name in &settings.replace {
        let named = plans.iter().flat_map(|planned| &planned.plan.named_for_replacement);
        let named: Vec<_> = named.filter(|(own, _)| own == name).map(|(_, id)| id).collect();
        require_one(&format!("--replace {name}"), &named)?;
        let permission = Permission::Replace(name.clone());
        if !plans.iter().any(|planned| planned.plan.permissions_used.contains(&permission)) {
            let problem =
                format!("--replace {name} names nothing live that this run could replace");
            return Err(Failure::new(problem)
                .hint("write CLUSTER/POOL or CLUSTER/controller-N; `gkeel get` lists them"));
        }
    }
    Ok(())
}

fn require_one_grant_each(names: &[String], spec: &Spec) -> Result<(), Failure> {
    for name in names {
        let ids = spec.of_kind(Kind::Grant).map(Resource::shown_id);
        let problem = match ids.filter(|id| id.name == *name || id.to_string() == *name).count() {
            1 => continue,
            0 => "no Grant",
            _ => "more than one Grant",
        };
        return Err(Failure::new(format!("--revoke {name} names {problem} of this configuration"))
            .hint("give its name, or its path as a plan in JSON shows it"));
    }
    Ok(())
}
