//! What well-formed files are read as.

use gkeel_diag::{Encoding, Sources};
use gkeel_formats::{Input, Settings};
use gkeel_spec::{PoolList, Sizing};
use serde_json::json;

use crate::{cluster, document, findings, read, resources};

fn names(text: &str) -> Vec<String> {
    resources(text).iter().map(|resource| resource.shown_id().to_string()).collect()
}

#[test]
fn scalars_take_their_fields_types() {
    let read = resources(&cluster(
        "spec:
          initialClusterVersion: 1.30
          description: ~
          resourceLabels: {country: no, build: 007}
          maintenancePolicy: {window: {dailyMaintenanceWindow: {startTime: 03:00}}}
          nodePools:
            - name: 1e3
              config: {spot: yes, preemptible: 'false', diskSizeGb: '050', maxRunDuration: 1h30m}
              maxPodsConstraint: {maxPodsPerNode: 32.0}",
    ));
    let window = json!({"window": {"dailyMaintenanceWindow": {"startTime": "03:00"}}});
    let labels = json!({"country": "no", "build": "007"});
    assert_eq!(
        read[0].body.to_json(),
        json!({"name": "shop", "initialClusterVersion": "1.30", "resourceLabels": labels, "maintenancePolicy": window})
    );
    let config =
        json!({"spot": true, "preemptible": false, "diskSizeGb": 50, "maxRunDuration": "5400s"});
    assert_eq!(
        read[1].body.to_json(),
        json!({"name": "1e3", "config": config, "maxPodsConstraint": {"maxPodsPerNode": "32"}})
    );
}

#[test]
fn only_a_written_list_of_pools_is_complete() {
    for (spec, expected) in [
        ("{}", PoolList::Unlisted),
        ("{nodePools: }", PoolList::Unlisted),
        ("{initialNodeCount: 1}", PoolList::Unlisted),
        ("{nodePools: []}", PoolList::Listed),
    ] {
        assert_eq!(resources(&cluster(&format!("spec: {spec}")))[0].options.pools, expected);
    }
}

#[test]
fn an_autoscaled_pool_starts_at_its_minimum() {
    for (pool, expected) in [
        ("autoscaling: {enabled: true, minNodeCount: 2}", Some(2)),
        ("autoscaling: {enabled: true, minNodeCount: 2}, initialNodeCount: 5", Some(5)),
        ("autoscaling: {enabled: true, totalMinNodeCount: 4}", Some(2)),
        ("autoscaling: {enabled: true, totalMinNodeCount: 4, totalMaxNodeCount: 5}", Some(1)),
        ("autoscaling: {enabled: true, totalMinNodeCount: 4}, locations: [a]", Some(4)),
        ("autoscaling: {enabled: true, maxNodeCount: 4}", None),
    ] {
        let pool =
            resources(&cluster(&format!("spec: {{nodePools: [{{name: a, {pool}}}]}}"))).remove(1);
        assert_eq!(pool.body.get("initialNodeCount").and_then(|n| n.as_i64()), expected);
        assert_eq!(pool.options.sizing, Sizing::CreationOnly);
    }
}

#[test]
fn a_clusters_node_config_is_its_default_pool() {
    let read = resources(&cluster("spec: {initialNodeCount: 2, nodeConfig: {spot: true}}"));
    assert_eq!(read[0].body.to_json(), json!({"name": "shop"}));
    let pool = json!({"name": "default-pool", "initialNodeCount": 2, "config": {"spot": true}});
    assert_eq!(read[1].body.to_json(), pool);
}

#[test]
fn options_reach_the_cluster_and_its_pools() {
    let read = resources(&cluster(
        "options: {deletionProtection: on, ignore: [resourceLabels.team, nodePools.version]}\n\
         spec: {nodePools: [{name: a}]}",
    ));
    assert!(read[0].options.protected_by().is_some() && read[1].options.protected_by().is_none());
    assert_eq!(read[0].options.ignore, ["resourceLabels.team".into()]);
    assert_eq!(read[1].options.ignore, ["version".into()]);
}

#[test]
fn short_names_find_the_declared_cluster() {
    let text = [
        document("NodePool", "name: late, cluster: z", ""),
        document("BackupPlan", "name: daily", "spec: {cluster: z}"),
        document("Firewall", "name: hooks, cluster: z", ""),
        document("ConfigMap", "name: kube-dns, namespace: kube-system, cluster: z", "data: {a: 1}"),
        document("Cluster", "name: z, project: q, location: us-east1-b", ""),
    ];
    let path = "projects/q/locations/us-east1-b/clusters/z";
    let pool = format!("{path}/nodePools/late");
    let plan = "projects/q/locations/us-east1/backupPlans/daily";
    let rule = "projects/q/global/firewalls/hooks";
    assert_eq!(names(&text.concat()), [path, &pool, plan, rule, "kube-system/kube-dns"]);
    let read = resources(&text.concat());
    assert!(read[1..].iter().all(|r| r.cluster.as_ref().unwrap().shown_id().to_string() == path));
    assert_eq!(read[2].body.to_json(), json!({"cluster": path}));
    assert_eq!(read[4].body.to_json(), json!({"data": {"a": "1"}}));
    assert!(read[4].options.shared);
}

#[test]
fn roles_become_members() {
    let spec = "spec: {displayName: N, roles: [roles/a, {role: roles/b, project: q}, roles/a]}";
    let read = resources(&document("ServiceAccount", "name: gke-nodes", spec));
    let email = "gke-nodes@p.iam.gserviceaccount.com";
    let names: Vec<_> = read.iter().map(|resource| resource.shown_id().to_string()).collect();
    assert_eq!(names, [&format!("projects/p/serviceAccounts/{email}"), "projects/p", "projects/q"]);
    assert_eq!(read[0].body.to_json(), json!({"displayName": "N"}));
    let member = format!("serviceAccount:{email}");
    assert_eq!(read[2].body.to_json(), json!({"role": "roles/b", "member": member}));
}

#[test]
fn a_missing_project_is_unknown() {
    let input = Input::Stdin(cluster("").into());
    let reading = gkeel_formats::read(&input, &Settings::default(), &Sources::default());
    assert!(reading.diagnostics.is_empty() && reading.spec.resources[0].project.is_unknown());
}

#[test]
fn a_folder_is_read_in_any_encoding_past_other_tools_files() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    let topic = |name| document("Topic", &format!("name: {name}"), "").replace('\n', "\r\n");
    write("a.yml", &Encoding::Utf16 { big_endian: false, bom: true }.encode(&topic("a")));
    write("b.YAML", &Encoding::Utf8Bom.encode(&topic("b")));
    write("c.json", br#"[{"apiVersion": "gkeel/v1", "kind": "Topic", "metadata": {"name": "c"}}]"#);
    write("chart.yaml", b"a: {{ .Values.a }}");
    write("map.yaml", b"apiVersion: v1\nkind: ConfigMap\na: 1\na: 2");
    write(".hidden.yaml", topic("d").as_bytes());
    let input = Input::Path(folder.path().into());
    assert_eq!(findings(&input), [""; 0]);
    let read: Vec<_> = read(&input).0.spec.resources.iter().map(|r| r.shown_id().name).collect();
    assert_eq!(read, ["a", "b", "c"]);
}

#[test]
fn an_instant_is_sent_in_utc_however_it_is_written() {
    for time in ["2030-11-25T00:00:00Z", "2030-11-25 00:00:00+00:00", "2030-11-25T05:30:00+0530"] {
        let window = format!("{{recurringWindow: {{window: {{startTime: {time}}}}}}}");
        let read =
            resources(&cluster(&format!("spec: {{maintenancePolicy: {{window: {window}}}}}")));
        let sent = read[0].body.at("maintenancePolicy.window.recurringWindow.window.startTime");
        assert_eq!(sent.unwrap().as_str(), Some("2030-11-25T00:00:00Z"), "{time}");
    }
}
