//! The names of what GKE makes in a project for a cluster, and removes along with it.

/// How those of its firewall rules, templates, subnets and peerings start.
const STARTS: [&str; 4] = ["gke-", "gk3-", "k8s-", "k8s2-"];

pub fn starts_as_gkes(name: &str) -> bool {
    STARTS.iter().any(|start| name.starts_with(start))
}

/// People call a subnet `gke-subnet` too. GKE's own have a part of their cluster's id.
pub fn is_subnet(name: &str) -> bool {
    starts_as_gkes(name) && name.split('-').any(is_part_of_an_id)
}

/// Whether it names a secondary range as in `gke-shop-pods-b7f5ec42`.
pub fn is_range(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(stem, suffix)| {
        stem.starts_with("gke-")
            && (stem.ends_with("-pods") || stem.ends_with("-services"))
            && is_part_of_an_id(suffix)
    })
}

fn is_part_of_an_id(word: &str) -> bool {
    word.len() == 8 && word.bytes().all(|it| it.is_ascii_hexdigit())
}

#[test]
fn a_name_that_a_person_chose_is_not_taken_for_gkes() {
    assert!(is_subnet("gke-shop-b7f5ec42-pe-subnet") && !is_subnet("gke-subnet"));
    assert!(is_range("gke-shop-pods-b7f5ec42") && is_range("gke-shop-services-b7f5ec42"));
    assert!(!is_range("gke-shop-pods-mine"));
}
