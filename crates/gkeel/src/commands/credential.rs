//! `gkeel credential`: the exec plugin that `gkeel kubeconfig` sets up.

use gkeel_cloud::{Cloud, Credentials, Endpoint, Environment, Google};
use gkeel_spec::PlaneId;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};

use crate::commands::run_async;
use crate::exit::{Ending, Error, ExitStatus};
use crate::views::output;

pub const API_VERSION: &str = "client.authentication.k8s.io/v1";
/// No token is handed out with less time left than this.
const VALIDITY: SignedDuration = SignedDuration::from_mins(3);

#[derive(clap::Args)]
pub struct Args {
    /// Act as this service account
    #[arg(long, value_name = "EMAIL")]
    impersonate_service_account: Option<String>,
    /// Give this self-managed cluster's admin certificate, and not Google's token
    #[arg(long, value_name = "PROJECT/NAME", value_parser = plane)]
    control_plane: Option<PlaneId>,
    /// Read its secret from URL/<api>/<version>/…; no credentials are loaded
    #[arg(
        long,
        value_name = "URL",
        requires = "control_plane",
        conflicts_with = "impersonate_service_account"
    )]
    endpoint: Option<String>,
}

fn plane(text: &str) -> Result<PlaneId, &'static str> {
    text.split_once('/')
        .map(|(project, name)| PlaneId::new(project, name))
        .ok_or("expected PROJECT/NAME")
}

/// The fields by which kubectl proves who it is.
async fn proof(args: &Args) -> Result<Json, Error> {
    let credentials =
        || Credentials::new(Environment::of_process(args.impersonate_service_account.clone()));
    let Some(plane) = &args.control_plane else {
        return Ok(json!({"token": credentials().token().await?.secret}));
    };
    let cloud = match &args.endpoint {
        Some(url) => Cloud::new(Endpoint::new(url)?),
        None => Cloud::new(Google::new(credentials(), None)?),
    };
    let keys = cloud.keys(plane).await?;
    let keys = keys.ok_or_else(|| Error::new(format!("{} holds no keys", plane.secret())))?;
    Ok(
        json!({"clientCertificateData": keys.file("admin.crt"), "clientKeyData": keys.file("admin.key")}),
    )
}

pub fn run(args: &Args) -> Ending {
    let mut status = run_async(proof(args))?;
    let asked = std::env::var("KUBERNETES_EXEC_INFO")
        .ok()
        .and_then(|info| serde_json::from_str::<Json>(&info).ok());
    let expiry = Timestamp::now().checked_add(VALIDITY).unwrap_or(Timestamp::MAX);
    status["expirationTimestamp"] = format!("{expiry:.0}").into();
    output::print_line(&json!({
        "apiVersion": asked.as_ref().and_then(|info| info["apiVersion"].as_str()).unwrap_or(API_VERSION),
        "kind": "ExecCredential",
        "status": status,
    }))?;
    Ok(ExitStatus::Success)
}
