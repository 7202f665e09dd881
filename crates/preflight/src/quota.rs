//! Whether Compute Engine's quotas hold the machines that a plan adds.

use std::collections::{BTreeMap, BTreeSet};

use gkeel_gke::link;
use gkeel_gke::machine::Hardware;
use gkeel_plan::json::{at, items, text};
use gkeel_spec::{Probe, region_of};
use serde_json::Value as Json;

use crate::inquiry::Inquiry;
use crate::nodes::{Move, is_private, shortage};

pub fn check(inquiry: &mut Inquiry<'_>, moves: &[Move<'_>]) {
    // A project has quotas for each region, and a few for all of them.
    let mut scopes = BTreeMap::<_, Vec<_>>::new();
    for nodes in moves {
        for region in [Some(region_of(&nodes.id.location)), None] {
            scopes.entry((&nodes.id.project, region)).or_default().push(nodes);
        }
    }
    scopes.retain(|_, moves| moves.iter().any(|it| it.adds && it.count > Some(0)));
    for ((project, region), moves) in scopes {
        let probe = Probe::Quotas { project: project.clone(), region: region.map(str::to_owned) };
        let Some(answer) = inquiry.ask(probe) else { continue };
        let quotas = items(&answer["quotas"]);
        let metrics: BTreeSet<_> =
            moves.iter().flat_map(|it| takes(it, quotas).into_keys()).collect();
        // A project lists `IN_USE_ADDRESSES` too, but counts only global addresses under it.
        let applies = |metric: &str| {
            metrics.contains(metric) && metric.ends_with("_ALL_REGIONS") == region.is_none()
        };
        for quota in quotas.iter().filter(|it| applies(text(it, "metric"))) {
            let metric = text(quota, "metric");
            let Some((limit, used)) =
                quota["limit"].as_f64().filter(|it| *it >= 0.0).zip(quota["usage"].as_f64())
            else {
                continue;
            };
            // A machine whose shape is not known may free any amount.
            let each = |it: &Move<'_>| {
                let is_known =
                    it.adds || (it.pool["config"].is_object() && it.view().shape().is_some());
                is_known.then(|| takes(it, quotas).get(metric).copied().unwrap_or(0.0))
            };
            let Some(short) = shortage(&moves, each, limit, used) else { continue };
            let problem = format!(
                "needs {} more of the quota {metric} in {}{}, and {} of {limit} are free",
                short.needed,
                region.unwrap_or(project),
                short.when(),
                short.free,
            );
            let change = short.culprit.change;
            if may_use_reservation(inquiry, &moves) {
                inquiry.warn(
                    &change.id,
                    format!("it {problem}, unless a reservation holds its machines"),
                );
            } else {
                let help =
                    "raise the quota under IAM & Admin > Quotas, or use fewer or smaller machines";
                inquiry.obstruct(change, "quota-exceeded", problem, help);
            }
        }
    }
}

/// Reserved machines have had their quota taken already. Reservations are read only once a quota is short.
fn may_use_reservation(inquiry: &mut Inquiry<'_>, moves: &[&Move<'_>]) -> bool {
    moves.iter().filter(|it| it.adds).any(|nodes| {
        match text(&nodes.pool, "config.reservationAffinity.consumeReservationType") {
            "NO_RESERVATION" => false,
            "SPECIFIC_RESERVATION" => true,
            _ => {
                let all = inquiry.ask(Probe::Reservations { project: nodes.id.project.clone() });
                all.map(items).unwrap_or_default().iter().any(|it| {
                    region_of(link::name(text(it, "zone"))) == region_of(&nodes.id.location)
                        && text(it, "specificReservation.instanceProperties.machineType")
                            == nodes.view().machine_type()
                })
            }
        }
    })
}

/// What one machine takes at least, by the name of each quota. A scope has only some of them.
fn takes(nodes: &Move<'_>, quotas: &[Json]) -> BTreeMap<String, f64> {
    let pool = nodes.view();
    let is_spot = pool.is_spot();
    // Spot machines use the ordinary quota until the project is granted one for them.
    let or_spot = |ordinary: String, spot: String| {
        let is_granted =
            quotas.iter().any(|it| it["metric"] == *spot && it["limit"].as_f64() != Some(0.0));
        if is_spot && is_granted { spot } else { ordinary }
    };
    let mut taken = BTreeMap::from([("INSTANCES".to_owned(), 1.0)]);
    // The quota for a machine's own GPUs stands in for that of its CPUs.
    if let Some(shape) = pool.shape().filter(|_| !Hardware::Gpus.comes_with(pool.machine_type())) {
        let cpus = if shape.is_shared_core { 1.0 } else { f64::from(shape.cpus) };
        let metric = match pool.machine_family() {
            "e2" | "n1" | "f1" | "g1" => "CPUS".to_owned(),
            family => format!("{}_CPUS", family.to_uppercase()),
        };
        taken.insert(or_spot(metric, "PREEMPTIBLE_CPUS".to_owned()), cpus);
        taken.extend((!is_spot).then(|| ("CPUS_ALL_REGIONS".to_owned(), cpus)));
    }
    for gpus in pool.gpus() {
        let model = link::name(gpus.model).replace("tesla-", "").replace('-', "_").to_uppercase();
        taken.insert(
            or_spot(format!("{model}_GPUS"), format!("PREEMPTIBLE_{model}_GPUS")),
            gpus.count,
        );
        *taken.entry("GPUS_ALL_REGIONS".to_owned()).or_default() += gpus.count;
    }
    let metric = match link::name(pool.disk_type()) {
        "pd-standard" => Some("DISKS_TOTAL_GB"),
        "pd-balanced" | "pd-ssd" => Some("SSD_TOTAL_GB"),
        _ => None,
    };
    taken.extend(metric.map(|metric| (metric.to_owned(), pool.disk_size_gb() as f64)));
    if !at(&nodes.pool, "networkConfig.enablePrivateNodes")
        .as_bool()
        .unwrap_or_else(|| is_private(&nodes.cluster))
    {
        taken.insert("IN_USE_ADDRESSES".to_owned(), 1.0);
    }
    taken
}
