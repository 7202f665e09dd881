//! Following a cluster's reference to a subnet that the same configuration declares.

use gkeel_gke::link;
use gkeel_gke::link::segment_after;
use gkeel_spec::{Resource, region_of};

use crate::field::{Field, Text};
use crate::subject::Subject;

pub(crate) const SECONDARY: &str = "secondaryIpRanges";

/// The project that a reference names, or else its holder's own. An unknown one goes by its label.
pub(crate) fn project_of(reference: &Text<'_>) -> String {
    segment_after(reference.value, "projects")
        .map_or_else(|| reference.resource.shown_id().project, str::to_owned)
}

/// The declared subnets, in any region, that have the name and the project that `reference` gives.
pub(crate) fn namesakes<'a>(subject: &Subject<'a>, reference: &Text<'a>) -> Vec<&'a Resource> {
    let is_meant = |subnet: &&Resource| {
        subnet.name.as_str() == Some(link::name(reference.value))
            && subnet.shown_id().project == project_of(reference)
    };
    subject.subnets.iter().copied().filter(is_meant).collect()
}

/// The declared subnet that a cluster's or a pool's `reference` names.
pub(crate) fn named<'a>(subject: &Subject<'a>, reference: &Text<'a>) -> Option<Field<'a>> {
    let candidates = Some(namesakes(subject, reference)).filter(|all| !all.is_empty())?;
    let own = reference.resource.shown_id().location;
    let region = segment_after(reference.value, "regions").unwrap_or_else(|| region_of(&own));
    candidates.into_iter().find(|subnet| subnet.shown_id().location == region).map(Field::root)
}

/// The declared subnet of the cluster that `subject` is, or is a pool of.
pub(crate) fn of_cluster<'a>(subject: &Subject<'a>) -> Option<Field<'a>> {
    named(subject, &subject.own_cluster()?.text("subnetwork")?)
}

/// The block of a subnet's secondary range.
pub(crate) fn secondary<'a>(subnet: &Field<'a>, name: &str) -> Option<Text<'a>> {
    let is_named = |range: &Field<'a>| range.text("rangeName").is_some_and(|own| own.value == name);
    subnet.items(SECONDARY).into_iter().find(is_named)?.text("ipCidrRange")
}

/// A subnet's primary block, and then its secondary ones.
pub(crate) fn blocks<'a>(subnet: &Field<'a>) -> Vec<Text<'a>> {
    let holders = [subnet.clone()].into_iter().chain(subnet.items(SECONDARY));
    holders.filter_map(|holder| holder.text("ipCidrRange")).collect()
}
