//! Runs gkeel and OpenTofu in turn on one fleet against one sandbox, and prints a Markdown table.

mod folders;
mod forecast;
mod lab;
mod measure;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use self::lab::Lab;
use self::measure::Cost;
use crate::dist;
use crate::process::{isolated, succeed};

const LATENCY: &str = "--latency 50";
const TIME_SCALE: &str = "--time-scale 0.01";
/// The ways in which `xtask/fleet` is written.
const FORMS: [&str; 2] = ["plain", "module"];
const PLAN: &str = "plan --detailed-exitcode";
/// gkeel's runs are short, so it gets this many for each of OpenTofu's.
const SHORT_RUNS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// How often to run OpenTofu for each median
    #[arg(long, default_value = "3")]
    runs: std::num::NonZeroUsize,
    /// How many folders a project has, in the part `folders`
    #[arg(long, default_value = "50")]
    folders: std::num::NonZeroUsize,
    /// Set when this has built gkeel and started itself again, cut off from the network
    #[arg(long, hide = true)]
    isolated: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Check,
    Plan,
    Apply,
    Growth,
    Folders,
    Forecast,
}

pub fn run(args: &Args) -> Result<()> {
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    if !args.isolated {
        if parts.iter().any(|part| *part != Part::Forecast) {
            dist::release_binary()?;
        }
        if parts.contains(&Part::Forecast) {
            forecast::build()?;
        }
        let mut again = Command::new(std::env::current_exe()?);
        return succeed(&mut isolated(again.args(std::env::args_os().skip(1)).arg("--isolated"))?);
    }
    let runs = args.runs.get();
    measure::print_heading();
    for part in parts {
        match part {
            Part::Check => check(runs)?,
            Part::Plan => plans(runs)?,
            Part::Apply => apply(runs)?,
            Part::Growth => growth(runs)?,
            Part::Folders => folders::compare(runs, args.folders.get())?,
            Part::Forecast => forecast::compare(runs)?,
        }
    }
    Ok(())
}

fn median(runs: usize, run: impl FnMut(usize) -> Result<Cost>) -> Result<Cost> {
    Ok(Cost::median(&(0..runs).map(run).collect::<Result<Vec<_>>>()?))
}

/// The medians of workloads that are set against each other. Their runs alternate, since a machine's
/// speed drifts by more than some of them differ.
fn interleaved<Workload, const N: usize>(
    runs: usize,
    workloads: [Workload; N],
    run: impl Fn(&Workload) -> Result<Cost>,
) -> Result<[Cost; N]> {
    let mut costs = [const { Vec::new() }; N];
    for _ in 0..runs {
        for (workload, costs) in workloads.iter().zip(&mut costs) {
            costs.push(run(workload)?);
        }
    }
    Ok(costs.map(|costs| Cost::median(&costs)))
}

/// Prints OpenTofu's cost, and beside it gkeel's for each of [`FORMS`].
fn print_forms(task: &str, tofu: Cost, gkeel: [Cost; 2]) {
    tofu.print(task, "OpenTofu, plain");
    for (form, cost) in FORMS.into_iter().zip(gkeel) {
        cost.print("", &format!("gkeel, {form}"));
        tofu.print_ratio(cost);
    }
}

/// A folder with the fleet for each of [`FORMS`].
fn forms(lab: &Lab, clusters: usize) -> Result<[PathBuf; 2]> {
    let [plain, module] = FORMS.map(|form| lab.fleet(&format!("fleet-{form}"), form, clusters));
    Ok([plain?, module?])
}

fn check(runs: usize) -> Result<()> {
    let lab = Lab::start(LATENCY)?;
    let folder = lab.tofu_fleet("fleet-tofu", 1)?;
    let tofu = median(runs, |_| lab.tofu(&folder, "validate"))?;
    let gkeel = interleaved(runs * SHORT_RUNS, forms(&lab, 1)?, |it| lab.offline(it, "check"))?;
    print_forms("Check, 1 cluster", tofu, gkeel);
    Ok(())
}

fn plans(runs: usize) -> Result<()> {
    let (small, large) = (Lab::start(LATENCY)?, Lab::start(LATENCY)?);
    let (tofu_small, tofu_large) = (tofu_plan(&small, runs, 1)?, tofu_plan(&large, runs, 100)?);
    let applied = |lab, clusters| -> Result<_> {
        let folders = forms(lab, clusters)?;
        folders.iter().try_for_each(|folder| lab.gkeel(folder, "apply --yes").map(drop))?;
        Ok(folders.map(|folder| (lab, folder)))
    };
    let ([one, one_module], [plain, module]) = (applied(&small, 1)?, applied(&large, 100)?);
    let [one, one_module, plain, module] =
        interleaved(runs * SHORT_RUNS, [one, one_module, plain, module], |(lab, folder)| {
            lab.gkeel(folder, PLAN)
        })?;
    print_forms("Unchanged plan, 1 cluster", tofu_small, [one, one_module]);
    print_forms("Unchanged plan, 100 clusters", tofu_large, [plain, module]);
    plain.print_over(one, "Unchanged plan, gkeel alone", "100 clusters over 1, plain");
    module.print_over(plain, "", "module over plain, 100 clusters");
    Ok(())
}

fn tofu_plan(lab: &Lab, runs: usize, clusters: usize) -> Result<Cost> {
    let folder = lab.tofu_fleet("fleet-tofu", clusters)?;
    lab.tofu(&folder, "apply -auto-approve -parallelism=100")?;
    median(runs, |_| lab.tofu(&folder, "plan -detailed-exitcode"))
}

fn apply(runs: usize) -> Result<()> {
    // Few enough that OpenTofu's limit of ten operations at once does not hold it back.
    const CLUSTERS: usize = 3;
    let lab = Lab::start(&format!("{LATENCY} {TIME_SCALE}"))?;
    // Its time is long, and set by fixed pauses between polls, so it varies little.
    let tofu = median(runs.div_ceil(3), |run| {
        lab.tofu(&lab.tofu_fleet(&format!("fleet-tofu-{run}"), CLUSTERS)?, "apply -auto-approve")
    })?;
    let gkeel = median(runs, |run| {
        lab.gkeel(&lab.fleet(&format!("fleet-plain-{run}"), "plain", CLUSTERS)?, "apply --yes")
    })?;
    tofu.print(&format!("First apply, {CLUSTERS} clusters"), "OpenTofu, plain");
    gkeel.print("", "gkeel, plain");
    tofu.print_ratio(gkeel);
    Ok(())
}

/// One folder that calls a copy of the plain fleet for each project.
fn growth(runs: usize) -> Result<()> {
    let lab = Lab::start(LATENCY)?;
    let mut calls = Vec::new();
    for project in 0..10 {
        let name = format!("fleet-{project}");
        lab.fleet(&name, "plain", 100)?;
        calls.push(format!("module \"{name}\" {{\n  source = \"../{name}\"\n}}\n"));
    }
    let (one, all) = (lab.folder("one", &calls[0])?, lab.folder("all", &calls.concat())?);
    lab.gkeel(&all, "apply --yes")?;
    let [small, large] = interleaved(runs * SHORT_RUNS, [one, all], |it| lab.gkeel(it, PLAN))?;
    small.print("Growth of an unchanged plan", "gkeel, 100 clusters in 1 project");
    large.print("", "gkeel, 1,000 in 10 projects");
    large.print_ratio(small);
    Ok(())
}
