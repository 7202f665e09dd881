//! `gkeel sandbox`

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use gkeel_sandbox::{BackgroundServer, Config, Exchange, Faults, Rewrite, Sandbox, ServerOptions};

use crate::exit::{Ending, Error};
use crate::views::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve the sandbox on loopback until interrupted. The first line printed is its URL
    Serve(ServeArgs),
}

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The folder that holds the state [default: none, the state is lost on exit]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Make operations take this many times their usual duration, and not finish at once
    #[arg(long, value_name = "FACTOR", value_parser = factor)]
    time_scale: Option<f64>,
    /// Delay every reply by this many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 0)]
    latency: u64,
    /// Print every request on standard error
    #[arg(long)]
    log: bool,
    #[command(flatten, next_help_heading = "Faults (a RATE is a chance from 0 to 1)")]
    faults: FaultArgs,
}

#[derive(clap::Args)]
struct FaultArgs {
    /// Decides which requests the faults strike
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Reply 429
    #[arg(long, value_name = "RATE", value_parser = rate)]
    throttled: Option<f64>,
    /// Reply 500, 502 or 503, half of the time after carrying the request out
    #[arg(long, value_name = "RATE", value_parser = rate)]
    server_errors: Option<f64>,
    /// Carry a write out, and close the connection with no reply
    #[arg(long, value_name = "RATE", value_parser = rate)]
    lost_replies: Option<f64>,
    /// Reply 200 with no body, half of the time after carrying the request out
    #[arg(long, value_name = "RATE", value_parser = rate)]
    empty_replies: Option<f64>,
    /// Reply with a gateway's 404 or 200, half of the time after carrying the request out
    #[arg(long, value_name = "RATE", value_parser = rate)]
    foreign_replies: Option<f64>,
    /// Reply 410 to a request for the next page of a Kubernetes list
    #[arg(long, value_name = "RATE", value_parser = rate)]
    expired_pages: Option<f64>,
    /// Answer nothing between these seconds after the start, such as 30..150
    #[arg(long, value_name = "FROM..TO", value_parser = seconds)]
    outage: Option<Range<Duration>>,
    /// Mark this zone or region UNREACHABLE in Compute Engine's aggregated lists
    #[arg(long, value_name = "PLACE")]
    unreachable_scope: Vec<String>,
    /// Reply 401
    #[arg(long, value_name = "RATE", value_parser = rate)]
    expired_tokens: Option<f64>,
    /// End an operation with an error
    #[arg(long, value_name = "RATE", value_parser = rate)]
    failed_operations: Option<f64>,
    /// Leave a location out of a cluster listing, and name it in missingZones
    #[arg(long, value_name = "RATE", value_parser = rate)]
    incomplete_listings: Option<f64>,
    /// Give no machines to pools of this machine type, or whose name starts so
    #[arg(long, value_name = "POOL")]
    stock_out: Vec<String>,
    /// Report this quota with so much free, as in N2_CPUS=24
    #[arg(long, value_name = "METRIC=FREE", value_parser = quota)]
    quota: Vec<(String, u32)>,
    /// Leave this machine type, GPU, disk type or image out of the catalogue, everywhere or in one zone
    #[arg(long, value_name = "[ZONE/]NAME")]
    not_offered: Vec<String>,
    /// Keep the new nodes of such pools from becoming Ready
    #[arg(long, value_name = "POOL")]
    never_ready: Vec<String>,
    /// Leave new pods on the nodes of such pools in ImagePullBackOff
    #[arg(long, value_name = "POOL")]
    failed_pulls: Vec<String>,
    /// Reply 403 where this permission is needed, such as container.clusters.list or compute.*
    #[arg(long, value_name = "PERMISSION")]
    deny: Vec<String>,
    /// Answer no Kubernetes request
    #[arg(long)]
    unreachable_control_planes: bool,
    /// Put at most this many items on a page
    #[arg(long, value_name = "N")]
    page_size: Option<usize>,
    /// Leave a field out of every reply, or show this value: pool.config.spot, cluster.status=ERROR
    #[arg(long, value_name = "FIELD[=VALUE]")]
    rewrite: Vec<Rewrite>,
    /// Neither list this version, such as 1.33, nor take it for a new cluster or pool
    #[arg(long, value_name = "VERSION")]
    withdrawn_version: Vec<String>,
}

impl FaultArgs {
    fn faults(&self) -> Faults {
        Faults {
            throttled: self.throttled.unwrap_or_default(),
            server_errors: self.server_errors.unwrap_or_default(),
            lost_replies: self.lost_replies.unwrap_or_default(),
            empty_replies: self.empty_replies.unwrap_or_default(),
            foreign_replies: self.foreign_replies.unwrap_or_default(),
            expired_pages: self.expired_pages.unwrap_or_default(),
            outage: self.outage.clone().unwrap_or_default(),
            unreachable_scopes: self.unreachable_scope.clone(),
            expired_tokens: self.expired_tokens.unwrap_or_default(),
            failed_operations: self.failed_operations.unwrap_or_default(),
            incomplete_listings: self.incomplete_listings.unwrap_or_default(),
            stock_out: self.stock_out.clone(),
            free_quotas: self.quota.clone(),
            not_offered: self.not_offered.clone(),
            never_ready: self.never_ready.clone(),
            failed_pulls: self.failed_pulls.clone(),
            denied: self.deny.clone(),
            revoked_tokens: Vec::new(),
            unreachable_control_planes: self.unreachable_control_planes,
            page_size: self.page_size,
            rewrites: self.rewrite.clone(),
            withdrawn_versions: self.withdrawn_version.clone(),
        }
    }
}

/// Reads the value of `--time-scale`.
pub fn factor(text: &str) -> Result<f64, &'static str> {
    let factor = text.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 0.0);
    factor.ok_or("expected a number that is not negative, such as 0.01")
}

fn quota(text: &str) -> Result<(String, u32), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(metric, free)| Some((metric.to_owned(), free.parse().ok()?)));
    parsed.ok_or("expected a quota and a whole number, as in N2_CPUS=24")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    factor(text).ok().filter(|rate| *rate <= 1.0).ok_or("expected a number from 0 to 1")
}

fn seconds(text: &str) -> Result<Range<Duration>, &'static str> {
    let time = |text: &str| text.parse().ok().map(Duration::from_secs);
    let range = text.split_once("..").and_then(|(from, to)| Some(time(from)?..time(to)?));
    range.filter(|range| !range.is_empty()).ok_or("expected rising seconds, such as 30..150")
}

pub fn run(Command::Serve(args): &Command) -> Ending {
    let config = Config {
        dir: args.dir.clone(),
        time_scale: args.time_scale,
        start: None,
        faults: args.faults.faults(),
        seed: args.faults.seed,
        log: args.log,
    };
    let sandbox = Arc::new(Sandbox::open(config).map_err(|error| Error::new(error.to_string()))?);
    let options = ServerOptions { port: args.port, latency: Duration::from_millis(args.latency) };
    let server = BackgroundServer::start(sandbox.clone(), options).map_err(|error| {
        Error::caused_by(format!("cannot listen on port {}", args.port), &error)
            .hint("`--port 0` takes a free one")
    })?;
    output::print(&format!("{}\n", server.url()))?;
    loop {
        std::thread::sleep(Duration::from_millis(100));
        for Exchange { request, status } in sandbox.take_log() {
            let line = format!("{status} {} {}\n", request.method, request.path_and_query);
            output::note(&output::harmless(&line));
        }
    }
}
