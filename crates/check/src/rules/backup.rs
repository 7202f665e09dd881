//! Backup plans and upgrade notifications.

use std::collections::BTreeSet;

use super::names;
use crate::field::Field;
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::{SettingNames, Subject};

rules! {
    "Backup plans and notifications";

    /// A backup plan's name is over 63 characters, or is not lower-case letters, digits and dashes.
    /// Google refuses it. In Fabric the name is the plan's key.
    Error "backup-plan-name-invalid" on BackupPlan by plan_name, from ["api"];
    FabricAutopilot: "backup_configs = {\n  enable_backup_agent = true\n  backup_plans = { Daily_All = { region = \"europe-west4\", schedule = \"0 3 * * *\", retention_policy_days = 30 } }\n}"
        => "backup_configs = {\n  enable_backup_agent = true\n  backup_plans = { daily-all = { region = \"europe-west4\", schedule = \"0 3 * * *\", retention_policy_days = 30 } }\n}";

    /// Retention is outside 0 to 365 days, or the delete lock outside 0 to 90 or above retention.
    /// Google refuses the plan.
    Error "backup-retention-invalid" on BackupPlan by retention_bounds, from ["api"];
    BackupPlan: "retentionPolicy: {backupRetainDays: 7, backupDeleteLockDays: 30}"
        => "retentionPolicy: {backupRetainDays: 30, backupDeleteLockDays: 7}";

    /// Retention is over 360 times the schedule's interval.
    /// A plan may hold 360 backups: 15 days of hourly ones, or 360 days of daily ones.
    Error "backup-retention-too-long" on BackupPlan by too_many_backups, from ["api"];
    BackupPlan: "backupSchedule: {cronSchedule: 0 * * * *}\nretentionPolicy: {backupRetainDays: 30}"
        => "backupSchedule: {cronSchedule: 0 * * * *}\nretentionPolicy: {backupRetainDays: 15}";

    /// A backup plan has a schedule and no retention.
    /// Google documents retention as required with a schedule. Without it no backup is ever deleted.
    Warning "backup-schedule-without-retention" on BackupPlan by no_retention, from ["api", UNCONFIRMED];
    BackupPlan: "backupSchedule: {cronSchedule: 0 3 * * *}"
        => "backupSchedule: {cronSchedule: 0 3 * * *}\nretentionPolicy: {backupRetainDays: 30}";

    /// A backup schedule is not five cron fields.
    /// They are minute, hour, day of the month, month and day of the week.
    Warning "backup-schedule-invalid" on BackupPlan by malformed_schedule, from [UNCONFIRMED];
    BackupPlan: "backupSchedule: {cronSchedule: 0 0 3 * * *}\nretentionPolicy: {backupRetainDays: 30}"
        => "backupSchedule: {cronSchedule: 0 3 * * *}\nretentionPolicy: {backupRetainDays: 30}";

    /// The topic for upgrade notifications is not a full path.
    /// GKE documents it as `projects/PROJECT/topics/TOPIC`.
    Warning "notification-topic-format" on Cluster by topic_path, from ["api", UNCONFIRMED];
    Cluster: "notificationConfig: {pubsub: {enabled: true, topic: upgrades}}"
        => "notificationConfig: {pubsub: {enabled: true, topic: projects/demo-project/topics/upgrades}}";
}

const RETAIN: &str = "retentionPolicy.backupRetainDays";
const LOCK: &str = "retentionPolicy.backupDeleteLockDays";
const CRON: &str = "backupSchedule.cronSchedule";
const LONGEST_RETENTION: i64 = 365;
const LONGEST_LOCK: i64 = 90;
const MOST_BACKUPS: i64 = 360;
const MINUTES_A_DAY: i64 = 24 * 60;
const RETENTION: SettingNames = SettingNames {
    yaml: "`retentionPolicy.backupRetainDays`",
    provider: "`retention_policy.backup_retain_days`",
    module: "`retention_policy.backup_retain_days`",
    fabric: "`retention_policy_days`",
};

fn plan_name<'a>(plan: &Subject<'a>) -> Option<Problem<'a>> {
    names::invalid(&plan.name()?, "backup plan name", 63)
}

fn retention_bounds<'a>(plan: &Subject<'a>) -> Vec<Problem<'a>> {
    let outside = |(path, most)| {
        let days = plan.int(path).filter(|days| !(0..=most).contains(&days.value))?;
        Some(
            days.problem(format!("{days} is {}, which Google does not allow", days.value))
                .help(format!("use 0 to {most}")),
        )
    };
    let mut found: Vec<_> = [(RETAIN, LONGEST_RETENTION), (LOCK, LONGEST_LOCK)]
        .into_iter()
        .filter_map(outside)
        .collect();
    if let (Some(retain), Some(lock), []) = (plan.positive(RETAIN), plan.int(LOCK), &found[..])
        && lock.value > retain.value
    {
        let message = format!("{lock} ({}) is above {retain} ({})", lock.value, retain.value);
        found.push(
            lock.problem(message)
                .and(&retain)
                .help("keep a backup at least as long as it is locked"),
        );
    }
    found
}

/// The values that a cron field with numbers below `limit` matches.
fn matched(field: &str, limit: i64) -> Option<BTreeSet<i64>> {
    let number = |text: &str| text.parse().ok().filter(|n| (0..limit).contains(n));
    let mut values = BTreeSet::new();
    for term in field.split(',') {
        let (range, step) = term.split_once('/').unwrap_or((term, "1"));
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (0, limit - 1),
            Some((first, last)) => (number(first)?, number(last)?),
            None if term.contains('/') => (number(range)?, limit - 1),
            None => (number(range)?, number(range)?),
        };
        values.extend((first..=last).step_by(step.parse().ok().filter(|step| *step > 0)?));
    }
    Some(values)
}

/// The minutes between runs of a schedule that runs every day, at even distances.
fn cron_interval(schedule: &str) -> Option<i64> {
    let [minutes, hours, "*", "*", "*"] = schedule.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (minutes, hours) = (matched(minutes, 60)?, matched(hours, 24)?);
    let runs: Vec<_> = hours
        .iter()
        .flat_map(|hour| minutes.iter().map(move |minute| hour * 60 + minute))
        .collect();
    let next_runs = runs.iter().skip(1).copied().chain([runs.first()? + MINUTES_A_DAY]);
    let mut gaps: BTreeSet<_> = next_runs.zip(&runs).map(|(next, run)| next - run).collect();
    gaps.pop_first().filter(|_| gaps.is_empty())
}

fn interval<'a>(plan: &Subject<'a>) -> Option<Field<'a, i64>> {
    match plan.text(CRON) {
        Some(cron) => Some(cron.with(cron_interval(cron.value)?)),
        None => plan.positive("backupSchedule.rpoConfig.targetRpoMinutes"),
    }
}

fn too_many_backups<'a>(plan: &Subject<'a>) -> Option<Problem<'a>> {
    let retain = plan.positive(RETAIN).filter(|days| days.value <= LONGEST_RETENTION)?;
    let minutes = interval(plan)?;
    let most = MOST_BACKUPS.saturating_mul(minutes.value) / MINUTES_A_DAY;
    (retain.value > most).then(|| {
        let message = format!(
            "{retain} is {}, which at this {minutes} keeps over {MOST_BACKUPS} backups",
            retain.value
        );
        retain
            .problem(message)
            .and(&minutes)
            .help(format!("keep them for at most {most} days, or back up less often"))
    })
}

fn no_retention<'a>(plan: &Subject<'a>) -> Option<Problem<'a>> {
    let cron = plan.text(CRON).filter(|_| plan.is_zero(RETAIN))?;
    let problem =
        cron.problem(format!("{cron} makes backups, and nothing says how long to keep them"));
    Some(problem.help(format!("set {}", plan.spell(&RETENTION))))
}

fn malformed_schedule<'a>(plan: &Subject<'a>) -> Option<Problem<'a>> {
    let cron = plan.text(CRON).filter(|cron| cron.value.split_whitespace().count() != 5)?;
    let problem =
        cron.problem(format!("{cron} is {:?}, which is not five cron fields", cron.value));
    Some(problem.help("every day at 03:00 is \"0 3 * * *\""))
}

fn topic_path<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let topic = cluster.text("notificationConfig.pubsub.topic")?;
    let segments: Vec<_> = topic.value.split('/').filter(|segment| !segment.is_empty()).collect();
    let is_path =
        matches!(segments[..], ["projects", _, "topics", _]) && !topic.value.starts_with('/');
    let project = cluster.resource.project.as_str().unwrap_or("PROJECT");
    (!is_path).then(|| {
        let problem =
            topic.problem(format!("{topic} is {:?}, which is not a topic's path", topic.value));
        problem.help(format!(
            "write \"projects/{project}/topics/{}\"",
            segments.last().unwrap_or(&"TOPIC")
        ))
    })
}
