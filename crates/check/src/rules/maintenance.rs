//! Maintenance windows and exclusions.

use gkeel_gke::duration::seconds;
use jiff::Timestamp;

use crate::field::{Field, Text};
use crate::problem::Problem;
use crate::rule::{UNCONFIRMED, rules};
use crate::subject::Subject;

rules! {
    "Maintenance";

    /// A maintenance time is in the wrong form.
    /// A daily window starts at `HH:MM`; a recurring window or an exclusion takes RFC 3339. The GKE
    /// module makes a daily window unless it has both an end time and a recurrence.
    Error "maintenance-time-format" on Cluster by malformed_times, from ["api", "mod#2315"];
    Cluster: "maintenancePolicy: {window: {dailyMaintenanceWindow: {startTime: 3am}}}"
        => "maintenancePolicy: {window: {dailyMaintenanceWindow: {startTime: \"03:00\"}}}";

    /// A window or an exclusion does not end after it starts, or recurs more often than daily.
    /// GKE refuses it. A recurring window's end is that of its first occurrence.
    Error "maintenance-window-invalid" on Cluster by impossible_windows, from ["api"];
    Module: "maintenance_start_time = \"2026-01-03T22:00:00Z\"\nmaintenance_end_time = \"2026-01-03T04:00:00Z\"\n\
             maintenance_recurrence = \"FREQ=DAILY\""
        => "maintenance_start_time = \"2026-01-03T22:00:00Z\"\nmaintenance_end_time = \"2026-01-04T04:00:00Z\"\n\
            maintenance_recurrence = \"FREQ=DAILY\"";

    /// A recurring window gives under 48 hours in 92 days.
    /// GKE refuses it, and counts only stretches of four hours or more. Older pages of Google's say
    /// 32 days; the looser figure is used.
    Error "maintenance-availability" on Cluster by too_little_time, from ["gke:how-to/maintenance-window"];
    Module: "maintenance_start_time = \"2026-01-04T01:00:00Z\"\nmaintenance_end_time = \"2026-01-04T03:00:00Z\"\n\
             maintenance_recurrence = \"FREQ=WEEKLY;BYDAY=SU\""
        => "maintenance_start_time = \"2026-01-04T01:00:00Z\"\nmaintenance_end_time = \"2026-01-04T07:00:00Z\"\n\
            maintenance_recurrence = \"FREQ=WEEKLY;BYDAY=SA,SU\"";

    /// There are over 20 maintenance exclusions, or over 3 that block all upgrades.
    /// GKE refuses more. One with no scope blocks all upgrades. Those that have ended do not count.
    Error "maintenance-exclusion-limit" on Cluster by many_exclusions,
        from ["gke:concepts/maintenance-windows-and-exclusions"];
    Cluster: "maintenancePolicy:\n  window:\n    maintenanceExclusions:\n      \
              spring: {startTime: 2099-03-01T00:00:00Z, endTime: 2099-03-08T00:00:00Z}\n      \
              summer: {startTime: 2099-06-01T00:00:00Z, endTime: 2099-06-08T00:00:00Z}\n      \
              autumn: {startTime: 2099-09-01T00:00:00Z, endTime: 2099-09-08T00:00:00Z}\n      \
              winter: {startTime: 2099-12-01T00:00:00Z, endTime: 2099-12-08T00:00:00Z}"
        => "maintenancePolicy:\n  window:\n    maintenanceExclusions:\n      \
            winter: {startTime: 2099-12-01T00:00:00Z, endTime: 2099-12-08T00:00:00Z}";

    /// An exclusion ends after any version's support does, or blocks all upgrades for over 90 days.
    /// GKE holds upgrades back only until the cluster's minor version ends, some 14 months after its
    /// release, or 24 on the Extended channel.
    Warning "maintenance-exclusion-too-long" on Cluster by long_exclusions,
        from ["gke:concepts/maintenance-windows-and-exclusions", UNCONFIRMED];
    Cluster: "maintenancePolicy:\n  window:\n    maintenanceExclusions:\n      \
              hold: {endTime: 2099-01-01T00:00:00Z, maintenanceExclusionOptions: {scope: NO_MINOR_UPGRADES}}"
        => "maintenancePolicy:\n  window:\n    maintenanceExclusions:\n      \
            hold: {maintenanceExclusionOptions: {scope: NO_MINOR_UPGRADES, endTimeBehavior: UNTIL_END_OF_SUPPORT}}";

    /// An exclusion has a narrower scope than `NO_UPGRADES`, and the cluster is on no channel.
    /// GKE offers the other scopes only on a release channel.
    Error "exclusion-scope-needs-channel" on Cluster by scopes_without_channel,
        from ["gke:concepts/maintenance-windows-and-exclusions"];
    Cluster: "releaseChannel: {channel: UNSPECIFIED}\nmaintenancePolicy:\n  window:\n    maintenanceExclusions:\n      \
              sale: {maintenanceExclusionOptions: {scope: NO_MINOR_UPGRADES}}"
        => "releaseChannel: {channel: STABLE}\nmaintenancePolicy:\n  window:\n    maintenanceExclusions:\n      \
            sale: {maintenanceExclusionOptions: {scope: NO_MINOR_UPGRADES}}";
}

const RECURRING: &str = "maintenancePolicy.window.recurringWindow";
const RECURRING_BY_LENGTH: &str = "maintenancePolicy.window.recurringMaintenanceWindow";
const EXCLUSIONS: &str = "maintenancePolicy.window.maintenanceExclusions";
const SCOPE: &str = "maintenanceExclusionOptions.scope";
const PERIOD_DAYS: u32 = 92;
const LEAST_HOURS: f64 = 48.0;
const SHORTEST_STRETCH_HOURS: f64 = 4.0;
const LONGEST_FULL_EXCLUSION_DAYS: i64 = 90;
/// How far off the end of a version's support can be, counted from its first day on the Rapid channel.
const SUPPORT_DAYS: i64 = 550;
const EXTENDED_SUPPORT_DAYS: i64 = 850;
const MOST_EXCLUSIONS: usize = 20;
const MOST_FULL_EXCLUSIONS: usize = 3;

/// RFC 3339 and no more: the parser would also take a space, or no seconds.
fn instant(text: &str) -> Option<Timestamp> {
    let (date, time) = text.split_once('T')?;
    let zoned = time.ends_with('Z')
        || time.rsplit_once(['+', '-']).is_some_and(|(_, offset)| offset.len() == 5);
    (date.len() == 10 && time.get(5..6) == Some(":") && zoned).then(|| text.parse().ok())?
}

fn is_time_of_day(text: &str) -> bool {
    let within = |part: &str, most: u8| {
        part.bytes().all(|b| b.is_ascii_digit()) && part.parse().is_ok_and(|n: u8| n <= most)
    };
    text.split_once(':')
        .is_some_and(|(h, m)| h.len() <= 2 && m.len() == 2 && within(h, 23) && within(m, 59))
}

/// Everything that has a start and an end.
fn windows<'a>(cluster: &Subject<'a>) -> Vec<Field<'a>> {
    let first = cluster.at(RECURRING).and_then(|recurring| recurring.at("window"));
    first
        .into_iter()
        .chain(cluster.entries(EXCLUSIONS).iter().map(|exclusion| exclusion.with(())))
        .collect()
}

fn time<'a, T>(window: &Field<'a, T>, name: &'a str) -> Option<Field<'a, Timestamp>> {
    let text = window.text(name)?;
    Some(text.with(instant(text.value)?))
}

fn recurrence<'a>(cluster: &Subject<'a>) -> Option<Text<'a>> {
    cluster.first(&[RECURRING, RECURRING_BY_LENGTH])?.text("recurrence")
}

fn part<'a>(recurrence: &'a str, name: &str) -> Option<&'a str> {
    let mut parts = recurrence.trim_start_matches("RRULE:").split(';');
    parts.find_map(|part| part.trim().strip_prefix(name)?.strip_prefix('='))
}

fn malformed_times<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |time: Text<'a>, form: &str, help: &str| {
        time.problem(format!("{time} is {:?}, which is not {form}", time.value)).help(help)
    };
    let daily = cluster.text("maintenancePolicy.window.dailyMaintenanceWindow.startTime");
    let daily = daily.filter(|start| !is_time_of_day(start.value)).map(|start| {
        problem(
            start,
            "a time of day",
            "write it as \"03:00\", in UTC; a date needs an end time and a recurrence too",
        )
    });
    let times = windows(cluster)
        .into_iter()
        .flat_map(|window| [window.text("startTime"), window.text("endTime")]);
    let malformed = times.flatten().filter(|time| instant(time.value).is_none());
    malformed
        .map(|time| problem(time, "an RFC 3339 time", "write it as \"2026-01-03T02:00:00Z\""))
        .chain(daily)
        .collect()
}

fn impossible_windows<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let backwards = |window: &Field<'a>| {
        let (start, end) = (time(window, "startTime")?, time(window, "endTime")?);
        let problem = || end.problem(format!("{end} is not after {start}")).and(&start);
        (end.value <= start.value)
            .then(|| problem().help("a window that passes midnight ends on the next date"))
    };
    let frequent = recurrence(cluster).and_then(|rule| {
        let frequency = part(rule.value, "FREQ")
            .filter(|f| matches!(*f, "HOURLY" | "MINUTELY" | "SECONDLY"))?;
        let problem =
            rule.problem(format!("{rule} has `FREQ={frequency}`, which GKE does not support"));
        Some(problem.help("use `FREQ=DAILY` or `FREQ=WEEKLY`"))
    });
    windows(cluster).iter().filter_map(backwards).chain(frequent).collect()
}

/// The most times that a daily or weekly rule can recur in the period.
fn occurrences(recurrence: &str) -> Option<u32> {
    let interval: u32 =
        part(recurrence, "INTERVAL").map_or(Some(1), |n| n.parse().ok().filter(|n| *n > 0))?;
    let days =
        part(recurrence, "BYDAY").map(|days| days.split(',').take(7).map(|_| 1).sum::<u32>());
    // Parts such as BYHOUR add occurrences, which could also join up.
    let others = recurrence.matches("BY").count() > usize::from(days.is_some());
    let weeks = |interval: u32| PERIOD_DAYS.div_ceil(interval.saturating_mul(7));
    match part(recurrence, "FREQ").filter(|_| !others)? {
        "DAILY" => Some(PERIOD_DAYS.div_ceil(interval).min(weeks(1) * days.unwrap_or(7))),
        "WEEKLY" => Some(weeks(interval) * days.unwrap_or(1)),
        _ => None,
    }
}

/// How many hours the recurring window lasts, and the fields that say so.
fn length<'a>(cluster: &Subject<'a>) -> Option<(f64, Vec<Field<'a>>)> {
    if let Some(length) =
        cluster.at(RECURRING_BY_LENGTH).and_then(|window| window.text("windowDuration"))
    {
        return Some((seconds(length.value)? / 3600.0, vec![length.with(())]));
    }
    let window = cluster.at(RECURRING)?.at("window")?;
    let (start, end) = (time(&window, "startTime")?, time(&window, "endTime")?);
    let hours = end.value.duration_since(start.value).as_secs_f64() / 3600.0;
    (hours > 0.0).then(|| (hours, vec![start.with(()), end.with(())]))
}

fn too_little_time<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let rule = recurrence(cluster)?;
    let (hours, bounds) = length(cluster)?;
    let total = hours * f64::from(occurrences(rule.value)?);
    let fault = match () {
        () if hours < SHORTEST_STRETCH_HOURS => "never gives four hours in a row".to_owned(),
        () if total < LEAST_HOURS => format!("gives {} hours in {PERIOD_DAYS} days", total.floor()),
        () => return None,
    };
    let names: Vec<_> = bounds.iter().map(ToString::to_string).collect();
    let problem =
        rule.problem(format!("{rule}, with the window of {}, {fault}", names.join(" and ")));
    Some(problem.and_all(&bounds).help("GKE needs 48 hours in 92 days, in stretches of four or more: lengthen the window, or add days"))
}

fn blocks_all(exclusion: &Text<'_>) -> bool {
    exclusion.is_zero(SCOPE) || exclusion.text(SCOPE).is_some_and(|s| s.value == "NO_UPGRADES")
}

fn long_exclusions<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |exclusion: &Text<'a>| {
        let (end, name) = (time(exclusion, "endTime")?, exclusion.value);
        let days_from = |start: Timestamp| end.value.duration_since(start).as_hours() / 24;
        let ahead =
            Some(days_from(Timestamp::try_from(cluster.now).ok()?)).filter(|it| *it >= 0)?;
        if blocks_all(exclusion) {
            let days = days_from(time(exclusion, "startTime")?.value);
            let message = format!("{name:?} blocks all upgrades for {days} days, up to its {end}");
            let help = "keep it to 90 days, or give it the scope `NO_MINOR_OR_NODE_UPGRADES`";
            return (days > LONGEST_FULL_EXCLUSION_DAYS).then(|| end.problem(message).help(help));
        }
        let is_extended =
            cluster.text("releaseChannel.channel").is_some_and(|it| it.value == "EXTENDED");
        let most = if is_extended { EXTENDED_SUPPORT_DAYS } else { SUPPORT_DAYS };
        let message = format!("the {end} of {name:?} is after the end of any version's support");
        let help = "end it sooner, or give it the end time behaviour `UNTIL_END_OF_SUPPORT`";
        (ahead > most).then(|| end.problem(message).help(help))
    };
    cluster.entries(EXCLUSIONS).iter().filter_map(problem).collect()
}

fn many_exclusions<'a>(cluster: &Subject<'a>) -> Option<Problem<'a>> {
    let now = Timestamp::try_from(cluster.now).ok();
    let ahead = |exclusion: &Text<'a>| match time(exclusion, "endTime") {
        Some(end) => Some(end.value) > now,
        None => exclusion.lacks("endTime"),
    };
    let pending: Vec<_> = cluster.entries(EXCLUSIONS).into_iter().filter(ahead).collect();
    let full = pending.iter().filter(|exclusion| blocks_all(exclusion)).count();
    let (count, which, most, help) = match (pending.len(), full) {
        (all, _) if all > MOST_EXCLUSIONS => {
            (all, "that have not ended", MOST_EXCLUSIONS, "remove or merge some")
        }
        _ if full > MOST_FULL_EXCLUSIONS => (
            full,
            "of scope `NO_UPGRADES`",
            MOST_FULL_EXCLUSIONS,
            "give some a narrower scope, such as `NO_MINOR_UPGRADES`",
        ),
        _ => return None,
    };
    let list = cluster.at(EXCLUSIONS)?;
    Some(
        list.problem(format!("{list} has {count} exclusions {which}, and may have {most}"))
            .help(help),
    )
}

fn scopes_without_channel<'a>(cluster: &Subject<'a>) -> Vec<Problem<'a>> {
    let problem = |exclusion: &Text<'a>| {
        let channel = cluster
            .text("releaseChannel.channel")
            .filter(|channel| channel.value == "UNSPECIFIED")?;
        let scope = exclusion.text(SCOPE).filter(|scope| scope.value != "NO_UPGRADES")?;
        let problem = scope.problem(format!(
            "{scope} {:?} needs a release channel, and {channel} is \"UNSPECIFIED\"",
            scope.value
        ));
        Some(problem.and(&channel).help("join a channel, or use the scope `NO_UPGRADES`"))
    };
    cluster.entries(EXCLUSIONS).iter().filter_map(problem).collect()
}
