//! Inputs of terraform-google-modules/kubernetes-engine that do not do what they seem to.
//!
//! What the module drops is not in the Spec, so its reader finds these.

use crate::rule::{OWN, rules};

rules! {
    "The GKE module's inputs";

    /// A pool has a key that this variant and release of the module never reads.
    /// `node_pools` is an untyped map, so Terraform accepts any key, and the setting has no effect.
    Warning "unknown-node-pool-key", from ["source", "mod#1639"];
    ModulePool: "max_node_count = 6" => "max_count = 6";

    /// A key of `node_pools_labels` or its siblings names no pool.
    /// Its labels, taints or tags reach no node. Besides pools' names, the keys are `all`,
    /// `default_values` and `default-node-pool`.
    Warning "unknown-pool-reference", from ["source"];
    Module: "node_pools = [{ name = \"batch-jobs\" }]\nnode_pools_tags = { batch_jobs = [\"batch\"] }"
        => "node_pools = [{ name = \"batch-jobs\" }]\nnode_pools_tags = { batch-jobs = [\"batch\"] }";

    /// A pool sets `node_count` while it autoscales.
    /// `autoscaling` is true by default, and then the pool runs 1 to 100 nodes in each zone.
    Warning "node-count-ignored", from ["source"];
    ModulePool: "node_count = 3" => "node_count = 3\nautoscaling = false";

    /// A pool sets limits that the module drops.
    /// With `autoscaling = false` it reads only `node_count`. A `total_*` key displaces its per-zone twin.
    Warning "autoscaling-limits-ignored", from ["source"];
    ModulePool: "autoscaling = false\nmax_count = 3" => "autoscaling = false\nnode_count = 3";

    /// `remove_default_node_pool` is set and `node_pools` is not.
    /// The default of `node_pools` is one pool, `default-node-pool`, which is still made.
    Warning "unwanted-default-pool", from ["mod#2393"];
    Module: "remove_default_node_pool = true" => "remove_default_node_pool = true\nnode_pools = []";

    /// A pool has upgrade keys that its `strategy` does not use.
    /// Surge keys count only under `SURGE`, and batch and soak keys only under `BLUE_GREEN`.
    Warning "upgrade-setting-ignored", from ["source"];
    ModulePool: "batch_node_count = 1" => "batch_node_count = 1\nstrategy = \"BLUE_GREEN\"";

    /// A pool has kubelet keys and no `cpu_manager_policy`.
    /// The module then sends `static`, where GKE's default is `none`, which changes how pods get CPUs.
    Warning "cpu-manager-implied-static", from ["source"];
    ModulePool: "pod_pids_limit = 4096" => "pod_pids_limit = 4096\ncpu_manager_policy = \"none\"";

    /// A pool has GPU keys and no `accelerator_count` above 0.
    /// The module drops them, and the nodes have no GPU.
    Warning "gpu-setting-ignored", from ["source"];
    ModulePool: "machine_type = \"n1-standard-4\"\naccelerator_type = \"nvidia-tesla-t4\""
        => "machine_type = \"n1-standard-4\"\naccelerator_type = \"nvidia-tesla-t4\"\naccelerator_count = 1";

    /// A private cluster's setting is dropped.
    /// The private endpoint and the control plane's range count only with `enable_private_nodes`,
    /// and the range not beside `private_endpoint_subnetwork`.
    Warning "private-setting-ignored", from ["source"];
    Module: "enable_private_nodes = false\nmaster_ipv4_cidr_block = \"172.16.0.0/28\""
        => "enable_private_nodes = true\nmaster_ipv4_cidr_block = \"172.16.0.0/28\"";

    /// `regional` is false and `zones` is empty.
    /// A zonal cluster's location is the first of `zones`, so Terraform fails.
    Error "zonal-without-zones", from ["source"];
    Module: "regional = false" => "regional = false\nzones = [\"europe-west4-a\"]";

    /// A pool sets `version` while it upgrades automatically.
    /// The module sends a pool's version only when its `auto_upgrade` is false.
    Warning "pool-version-ignored", from ["source", "mod#675"];
    Module: "node_pools = [{ name = \"web\", version = \"1.33\" }]"
        => "release_channel = \"UNSPECIFIED\"\nnode_pools = [{ name = \"web\", version = \"1.33\", auto_upgrade = false }]";

    /// Only one of `maintenance_recurrence` and `maintenance_end_time` is set.
    /// The module needs both for a recurring window, and otherwise makes a daily one.
    Warning "maintenance-recurrence-ignored", from ["source"];
    Module: "maintenance_recurrence = \"FREQ=WEEKLY;BYDAY=SA,SU\""
        => "maintenance_recurrence = \"FREQ=WEEKLY;BYDAY=SA,SU\"\nmaintenance_start_time = \"2026-01-03T02:00:00Z\"\n\
            maintenance_end_time = \"2026-01-03T08:00:00Z\"";

    /// A module is pinned to a release that gkeel does not know.
    /// It is read as the nearest one that gkeel does know, whose inputs and defaults may differ.
    Warning "module-version-unknown", from [OWN];
    Terraform: "module \"gke\" {\n  source = \"terraform-google-modules/kubernetes-engine/google\"\n  version = \"~> 999.0\"\n  \
                project_id = \"demo-project\"\n  name = \"shop\"\n  region = \"us-east1\"\n  network = \"default\"\n  subnetwork = \"default\"\n  \
                ip_range_pods = \"pods\"\n}"
        => "module \"gke\" {\n  source = \"terraform-google-modules/kubernetes-engine/google\"\n  version = \"~> 44.0\"\n  \
            project_id = \"demo-project\"\n  name = \"shop\"\n  region = \"us-east1\"\n  network = \"default\"\n  subnetwork = \"default\"\n  \
            ip_range_pods = \"pods\"\n}";
}
