//! The versions at which clusters and pools are made. A version is a minimum, so one that Google no
//! longer offers becomes the oldest that it offers above it.

use gkeel_diag::Span;
use gkeel_gke::version::{self, Version};
use gkeel_live::Query;
use gkeel_spec::{Id, Resource};
use serde_json::Value as Json;

use super::builder::Builder;
use crate::json::{put, take, text};
use crate::{Action, Reason};

const OF_CLUSTER: &str = "initialClusterVersion";
const OF_POOL: &str = "version";

/// The control plane that a new pool joins.
pub struct ClusterRelease<'a> {
    pub version: Version,
    pub channel: &'a str,
}

/// The version that the file gives in `field`, and where it does.
fn written(resource: &Resource, field: &str) -> Option<(Version, Option<Span>)> {
    let node = resource.body.get(field)?;
    Some((Version::parse(node.as_str()?)?, node.origin.anchor().or(resource.origin.anchor())))
}

/// The server config for the resource of `change`. A creation can go ahead without it, since Google
/// then only refuses. Replacing a cluster cannot, since that refusal would follow the deletion.
fn server_config<'a>(builder: &mut Builder<'a>, change: usize) -> Option<&'a Json> {
    let (id, observed) = (builder.plan.changes[change].id.clone(), builder.observed);
    let cluster = id.cluster_id()?;
    let place = (cluster.project.clone(), cluster.location.clone());
    let need =
        Query::ServerConfigIfReadable { project: place.0.clone(), location: place.1.clone() };
    let cause = observed.replies.get(&need).and_then(Json::as_str);
    builder.knows(need);
    let config = observed.server_configs.get(&place);
    match cause.filter(|_| config.is_none()) {
        Some(cause)
            if id == cluster.id() && builder.plan.changes[change].action == Action::Replace =>
        {
            builder.obstruct(&id, None, Reason::VersionsUnreadable { cause: cause.to_owned() });
        }
        Some(cause) => builder.warn(&id, format!("its version is sent unchecked: {cause}")),
        None => {}
    }
    config
}

/// Puts an offered version in the `body` of a new cluster, where the file names one for it or for
/// one of its `pools`. Returns the version that the control plane will then have.
pub fn resolve_cluster<'a>(
    builder: &mut Builder<'_>,
    change: usize,
    cluster: &Resource,
    pools: impl Iterator<Item = &'a Resource>,
    body: &mut Json,
) -> Option<Version> {
    let own = written(cluster, OF_CLUSTER);
    let of_pools = pools.filter_map(|pool| written(pool, OF_POOL));
    let (minimum, span) = of_pools.chain(own.clone()).max_by(|a, b| a.0.cmp(&b.0))?;
    let config = server_config(builder, change)?;
    let channel = text(body, "releaseChannel.channel").to_owned();
    let by_google = match (&own, text(body, OF_CLUSTER)) {
        (Some(_), _) => None,
        (None, "latest") => version::offered(config, &channel).pop(),
        (None, _) => {
            version::default(config, if channel.is_empty() { "REGULAR" } else { &channel })
        }
    };
    if by_google.as_ref().is_some_and(|version| version.satisfies(&minimum)) {
        return by_google;
    }
    let Some(chosen) = version::for_new_cluster(config, &channel, &minimum) else {
        let newest = version::offered(config, &channel).pop();
        let newest = newest.map(|newest| format!("; the newest is {newest}")).unwrap_or_default();
        let place = match channel.as_str() {
            "" | "UNSPECIFIED" => "here".to_owned(),
            channel => format!("on the channel {channel}"),
        };
        let id = builder.plan.changes[change].id.clone();
        let why = format!("Google offers nothing that new {place}{newest}");
        refuse(builder, &id, span, &minimum, why);
        return None;
    };
    let note = if own.is_none_or(|(own, _)| own != minimum) {
        format!(
            "it is made at {chosen}, as a pool asks for {minimum} and cannot be newer than its control plane"
        )
    } else if chosen.is_named_by(&minimum) {
        return Some(chosen);
    } else {
        raised(&minimum, &chosen)
    };
    builder.plan.changes[change].notes.push(note);
    put(body, OF_CLUSTER, chosen.to_string());
    Some(chosen)
}

/// Turns the version in the `body` of a new pool, written or inherited, into an offered one.
pub fn resolve_pool(
    builder: &mut Builder<'_>,
    change: usize,
    pool: &Resource,
    body: &mut Json,
    control_plane: &ClusterRelease<'_>,
) {
    let ClusterRelease { version: newest, channel } = control_plane;
    let Some(minimum) = Version::of(&body[OF_POOL]) else { return };
    if let Some((own, span)) = written(pool, OF_POOL).filter(|(own, _)| !newest.satisfies(own)) {
        let id = builder.plan.changes[change].id.clone();
        let why = format!("a pool cannot be newer than its control plane ({newest})");
        return refuse(builder, &id, span, &own, why);
    }
    let chosen = if newest.is_named_by(&minimum) {
        newest.clone()
    } else {
        let Some(config) = server_config(builder, change) else { return };
        version::for_new_pool(config, channel, newest, &minimum)
    };
    if !chosen.is_named_by(&minimum) {
        builder.plan.changes[change].notes.push(raised(&minimum, &chosen));
    }
    // With no version a pool gets its control plane's, even when that is no longer on offer.
    if chosen == *newest {
        take(body, OF_POOL);
    } else {
        put(body, OF_POOL, chosen.to_string());
    }
}

fn raised(minimum: &Version, chosen: &Version) -> String {
    format!(
        "Google does not offer {minimum} for it, so it is made at {chosen}: a version is a minimum"
    )
}

fn refuse(builder: &mut Builder<'_>, id: &Id, span: Option<Span>, minimum: &Version, why: String) {
    builder.obstruct(id, span, Reason::VersionUnavailable { version: minimum.to_string(), why });
}
