//! One cluster's status, and what about it needs a person.

use std::time::Duration;

use gkeel_gke::{ClusterView, Condition, PoolView, Price, Prices, Status, Version, support};
use gkeel_live::Plane;
use gkeel_spec::{ClusterId, Id};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;
use serde_json::Value as Json;

use crate::cost::of_live_cluster;
use crate::fleet::lockstep::View;
use crate::freeze::Freeze;
use crate::selection::trouble;

/// How many days before the end of its support a version is a finding.
const NOTICE_DAYS: i32 = 60;
/// How many minors a pool may be behind its control plane.
const SKEW: u64 = 2;
/// A private control plane may never answer, and must not hold up the table.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// What is not known is none.
pub struct ClusterStatus {
    /// Of a GKE cluster, or of a self-managed control plane.
    pub id: Id,
    /// Google's word. None for a cluster that does not exist.
    pub status: Option<String>,
    pub channel: Option<String>,
    pub version: Option<String>,
    /// Of extended support on the channel that has it, and else of standard support.
    pub end_of_support: Option<Date>,
    /// Where GKE will take it next.
    pub upgrade_target: Option<String>,
    /// The last day of the freezes that are in force.
    pub frozen_until: Option<Date>,
    pub monthly: Option<Price>,
    pub pools: Vec<PoolStatus>,
    pub findings: Vec<Finding>,
    /// What could not be looked at.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolStatus {
    /// Its name in the configuration.
    pub name: String,
    pub live_name: String,
    pub machine_type: String,
    pub nodes: Option<i64>,
    pub version: Option<String>,
    pub status: String,
}

#[derive(Serialize)]
pub struct Finding {
    pub kind: Concern,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    /// Google reports a problem with the cluster or a pool.
    Condition,
    EndOfSupport,
    Skew,
    Freeze,
    Budget,
    Certificate,
    Undeclared,
    Missing,
}

fn text(value: &Json) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty() && !text.ends_with("UNSPECIFIED"))
        .map(str::to_owned)
}

pub(super) fn day_of(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

impl ClusterStatus {
    pub(super) fn blank(id: Id) -> Self {
        Self {
            id,
            status: None,
            channel: None,
            version: None,
            end_of_support: None,
            upgrade_target: None,
            frozen_until: None,
            monthly: None,
            pools: Vec::new(),
            findings: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub(super) async fn look(
        id: &ClusterId,
        view: &View<'_>,
        prices: &Prices,
        now: Timestamp,
    ) -> Self {
        let found = view.observed.get(&id.id());
        let (live, pools) = (found.unwrap_or(&Json::Null), view.observed.pools_of(id));
        let pool = |(id, pool): &(&Id, &Json)| PoolStatus {
            name: PoolView(pool).declared_name().to_owned(),
            live_name: id.name.clone(),
            machine_type: PoolView(pool).machine_type().to_owned(),
            nodes: view.observed.node_count(pool),
            version: text(&pool["version"]),
            status: PoolView(pool).status().as_str().to_owned(),
        };
        let mut status = Self {
            status: found.map(|live| Status::of(live).as_str().to_owned()),
            channel: text(&live["releaseChannel"]["channel"]),
            version: text(&live["currentMasterVersion"]),
            monthly: found.map(|_| of_live_cluster(&view.observed, id, prices)),
            pools: pools.iter().filter(|_| !ClusterView(live).is_autopilot()).map(pool).collect(),
            ..Self::blank(id.id())
        };
        if found.is_none() {
            status.find(Concern::Missing, "a file declares it, and it does not exist");
            return status;
        }
        let (info, budgets) = tokio::join!(view.cloud.upgrade_info(id), holding_budgets(id, view));
        let info = info.unwrap_or_else(|error| {
            let note =
                "its next upgrade is not known, and its end of support is from gkeel's own list";
            status.notes.push(format!("{note}: {error}"));
            Json::Null
        });
        status.quote_google(&id.id(), live);
        pools.iter().for_each(|(id, pool)| status.quote_google(id, pool));
        status.judge_versions(live, &info, day_of(now));
        for freeze in Freeze::in_force(live, now) {
            let until = freeze.until.map(day_of).or(status.end_of_support);
            status.frozen_until = status.frozen_until.max(until);
            status.find(Concern::Freeze, freeze.to_string());
        }
        match budgets {
            Ok(names) => names.iter().for_each(|name| {
                let effect = "lets no pod be evicted, so it would hold up a node upgrade";
                status.find(Concern::Budget, format!("the disruption budget {name} {effect}"));
            }),
            Err(why) => status.notes.push(format!("its disruption budgets were not read: {why}")),
        }
        status
    }

    pub(super) fn find(&mut self, kind: Concern, message: impl Into<String>) {
        self.findings.push(Finding { kind, message: message.into() });
    }

    /// Being made, changed or deleted is no finding.
    fn quote_google(&mut self, id: &Id, live: &Json) {
        let is_busy = matches!(
            Status::of(live),
            Status::Provisioning | Status::Reconciling | Status::Stopping
        );
        let has_condition = Condition::listed(&live["conditions"]).next().is_some();
        if let Some(words) = trouble(id, live).filter(|_| !is_busy || has_condition) {
            self.find(Concern::Condition, words);
        }
    }

    fn judge_versions(&mut self, live: &Json, info: &Json, today: Date) {
        let Some(version) = ClusterView(live).version() else { return };
        let is_ahead = |target: &String| Version::parse(target).is_some_and(|it| it > version);
        let targets = ["minorTargetVersion", "patchTargetVersion"].map(|key| text(&info[key]));
        self.upgrade_target = targets.into_iter().flatten().find(is_ahead);

        // Google gives a plain date or a whole time.
        let date = |key: &str| info[key].as_str()?.split('T').next()?.parse::<Date>().ok();
        self.end_of_support = match self.channel.as_deref() {
            Some("EXTENDED") => date("endOfExtendedSupportTimestamp"),
            _ => {
                date("endOfStandardSupportTimestamp").or_else(|| support::end_of_standard(&version))
            }
        };
        if let Some(end) =
            self.end_of_support.filter(|end| (*end - today).get_days() <= NOTICE_DAYS)
        {
            let ends = if end < today { "ended" } else { "ends" };
            self.find(
                Concern::EndOfSupport,
                format!("support for 1.{} {ends} on {end}", version.minor()),
            );
        }

        let behind = self.pools.iter().filter_map(|pool| {
            let own = Version::parse(pool.version.as_deref()?)?.minor();
            let effect = match version.minor().checked_sub(own)? {
                0 => return None,
                1..SKEW => "",
                _ => ", which cannot go further until the pool is upgraded",
            };
            Some(format!(
                "pool {} is on 1.{own}, behind the control plane's 1.{}{effect}",
                pool.name,
                version.minor()
            ))
        });
        behind
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|message| self.find(Concern::Skew, message));
    }
}

/// The budgets that cover a pod and allow no eviction.
async fn holding_budgets(id: &ClusterId, view: &View<'_>) -> Result<Vec<String>, String> {
    let (plane, cloud) = (Plane::Gke(id.clone()), view.cloud.telling(|_| {}));
    let names = async {
        let mut budgets = cloud.kubernetes(&plane).budgets().await?;
        budgets.retain(|budget| budget.is_exhausted());
        // A budget that covers no pod also allows no disruption, but it holds up no upgrade.
        if !budgets.is_empty() {
            let pods = cloud.kubernetes(&plane).workloads().await?.pods;
            budgets.retain(|budget| pods.iter().any(|pod| pod.must_move() && budget.covers(pod)));
        }
        Ok::<_, gkeel_cloud::Error>(budgets.iter().map(|it| it.metadata.qualified_name()).collect())
    };
    match tokio::time::timeout(PATIENCE, names).await {
        Ok(names) => names.map_err(|error| error.to_string()),
        Err(_) => {
            Err(format!("its control plane did not answer in {} seconds", PATIENCE.as_secs()))
        }
    }
}
