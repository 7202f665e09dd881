//! `gkeel kubeconfig`

mod file;

use std::path::PathBuf;

use gkeel_cloud::Address;
use gkeel_engine::{AnyCluster, Target, write};
use gkeel_spec::{ClusterId, PlaneId};

use self::file::{default_path, existing, merged};
use crate::commands::run_async;
use crate::exit::{Ending, Error, ExitStatus};
use crate::flags::{Connection, ScopeArgs, TargetArgs};
use crate::views::output;

#[derive(clap::Args)]
pub struct Args {
    /// The cluster's name, or its full path
    name: String,
    #[command(flatten)]
    scope: ScopeArgs,
    /// The file to merge into [default: kubectl's]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Print a kubeconfig for this cluster alone, and change no file
    #[arg(long, conflicts_with = "kubeconfig")]
    print: bool,
    #[command(flatten)]
    target: TargetArgs,
}

struct Context {
    name: String,
    address: Address,
    /// For `gkeel credential`.
    flags: Vec<String>,
}

pub fn run(args: &Args) -> Ending {
    let Context { name, address, mut flags } = run_async(find(args))?;
    let account = args.target.impersonate_service_account.iter();
    flags.extend(account.map(|account| format!("--impersonate-service-account={account}")));
    let proxy = args.target.proxy()?;
    if args.print {
        output::print_data(merged(Vec::new(), &name, &address, proxy.as_ref(), &flags)?.to_yaml())?;
        return Ok(ExitStatus::Success);
    }
    let path = args.kubeconfig.clone().map_or_else(default_path, Ok)?;
    let config = merged(existing(&path)?, &name, &address, proxy.as_ref(), &flags)?;
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)
            .map_err(|e| Error::caused_by(format!("cannot create {}", folder.display()), &e))?;
    }
    write::replace(&path, config.to_yaml().as_bytes())?;
    output::print(&output::wrapped(
        "",
        &format!("The current context in {} is now {name}.", path.display()),
    ))?;
    Ok(ExitStatus::Success)
}

async fn find(args: &Args) -> Result<Context, Error> {
    let selection = args.scope.select(Some(&args.name))?;
    let Connection { cloud, target, .. } = &args.target.connect(&[]).await?;
    let found = selection.api_server(cloud, target, args.target.reach(), output::warn).await?;
    let (name, flags) = match found.cluster {
        AnyCluster::Gke(ClusterId { project, location, name }) => {
            (format!("gke_{project}_{location}_{name}"), Vec::new())
        }
        // No key is written: kubectl asks `gkeel credential`, which reads the secret each time.
        AnyCluster::SelfManaged(PlaneId { project, name }) => {
            let mut flags = vec![format!("--control-plane={project}/{name}")];
            if let Target::Endpoint(url) = target {
                flags.push(format!("--endpoint={url}"));
            }
            (format!("gkeel_{project}_{name}"), flags)
        }
    };
    Ok(Context { name, address: found.address, flags })
}
