//! A repository with one cluster in each folder: one `plan --recursive`, or `tofu plan` in each.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value as Json;

use super::lab::Lab;
use super::{LATENCY, SHORT_RUNS, interleaved, median};

const PLAN: &str = "plan --recursive --detailed-exitcode";
/// How many plans OpenTofu runs at a time.
const AT_ONCE: usize = 2;

pub fn compare(runs: usize, folders: usize) -> Result<()> {
    let lab = Lab::start(LATENCY)?;
    let members = tofu_folders(&lab, folders)?;
    let script = format!("ls | xargs -P {AT_ONCE} -I % \"$TOFU\" -chdir=% plan -detailed-exitcode");
    // It is the sum of many runs already.
    let tofu = median(runs.div_ceil(3), |_| lab.tofu_script(&members, &script))?;

    for project in 0..10 {
        for index in 0..folders {
            lab.member(&format!("all/fleet-{project}"), index)?;
        }
    }
    let (one, all) = (lab.path("all/fleet-0"), lab.path("all"));
    lab.gkeel(&all, "apply --recursive --yes")?;
    let [small, large] = interleaved(runs * SHORT_RUNS, [one, all], |it| lab.gkeel(it, PLAN))?;
    tofu.print(&format!("Unchanged plan, {folders} folders"), "OpenTofu, two at a time");
    small.print("", "gkeel, --recursive");
    tofu.print_ratio(small);
    large.print("Ten times the folders, in 10 projects", "gkeel, --recursive");
    large.print_ratio(small);
    Ok(())
}

/// An apply in each folder would take an hour, for the provider's pauses between polls. So one apply
/// makes all the clusters, and its state is dealt out to the folders.
fn tofu_folders(lab: &Lab, count: usize) -> Result<PathBuf> {
    const REPOSITORY: &str = "tofu/fleet-tofu";
    let mut calls = String::new();
    let mut members = Vec::new();
    for index in 0..count {
        members.push(lab.member(REPOSITORY, index)?);
        calls += &format!("module \"m{index}\" {{\n  source = \"../{REPOSITORY}/{index}\"\n}}\n");
    }
    let whole = lab.folder("whole", &calls)?;
    lab.tofu(&whole, "init -plugin-dir ../plugins")?;
    lab.tofu(&whole, &format!("apply -auto-approve -parallelism={}", 3 * count))?;
    let state: Json = serde_json::from_slice(&fs::read(whole.join("terraform.tfstate"))?)?;
    for (index, member) in members.iter().enumerate() {
        let mut own = state.clone();
        let (resources, module) = (own["resources"].as_array_mut(), format!("module.m{index}"));
        let resources = resources.context("the state has no resources")?;
        resources.retain(|resource| resource["module"] == module);
        resources
            .iter_mut()
            .filter_map(Json::as_object_mut)
            .for_each(|it| drop(it.remove("module")));
        fs::write(
            member.join("terraform.tfstate"),
            own.to_string().replace(&format!("{module}."), ""),
        )?;
        fs::copy(whole.join(".terraform.lock.hcl"), member.join(".terraform.lock.hcl"))?;
        fs::create_dir(member.join(".terraform"))?;
        std::os::unix::fs::symlink(
            whole.join(".terraform/providers"),
            member.join(".terraform/providers"),
        )?;
    }
    Ok(lab.path(REPOSITORY))
}
