//! Where findings point, how they merge, what they concern, and how they are allowed.

use gkeel_check::{ExampleFrame, Options};
use gkeel_diag::RuleId;
use gkeel_spec::{FieldPath, Kind};

use crate::{check, read, rules};

const TWO_POOLS: &str = "\
apiVersion: gkeel/v1
kind: Cluster
metadata: {name: shop, location: us-east1}
spec:
  nodePools:
  - name: a
    config:
      spot: true
      preemptible: true
  - name: b
    config: {preemptible: true,
      spot: true}
";

#[test]
fn the_later_line_is_the_findings_and_the_other_is_labelled() {
    let (findings, sources) = check(TWO_POOLS, &Options::default());
    let line = |span| sources.locate(span).unwrap().line;
    let lines = findings
        .iter()
        .map(|f| (line(f.diagnostic.span.unwrap()), line(f.diagnostic.labels[0].span)));
    assert_eq!(lines.collect::<Vec<_>>(), [(9, 8), (12, 11)]);
}

#[test]
fn one_cause_is_one_finding_that_concerns_every_resource_it_reaches() {
    let text = ExampleFrame::Cluster
        .around("nodePools: [{name: a, config: &c {diskSizeGb: 1}}, {name: b, config: *c}]");
    let (findings, _) = check(&text, &Options::default());
    let ids: Vec<_> =
        read(&text).0.spec.resources.iter().map(|resource| resource.shown_id()).collect();
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    let concerns = |index: usize, path: &str| finding.concerns(&ids[index], &path.into());
    assert!(concerns(1, "") && concerns(2, "config") && concerns(2, "config.diskSizeGb"));
    assert!(!concerns(0, "") && !concerns(1, "config.labels"));
}

#[test]
fn a_worker_pools_finding_concerns_its_template() {
    let text = ExampleFrame::WorkerPool.around("nodeLabels: [k8s.io/a=b]");
    let template = read(&text).0.spec.of_kind(Kind::InstanceTemplate).next().unwrap().shown_id();
    assert!(check(&text, &Options::default()).0[0].concerns(&template, &FieldPath::default()));
}

#[test]
fn the_more_exact_rule_speaks() {
    assert_eq!(
        rules(&ExampleFrame::NodeConfig.around("taints: [{key: a, effect: NoSchedule}]")),
        "taint-effect-invalid"
    );
    assert_eq!(
        rules(&ExampleFrame::Cluster.around("").replace("shop", "a b")),
        "cluster-name-invalid"
    );
}

#[test]
fn a_comment_covers_its_line_or_the_next_and_the_block_that_opens_there() {
    let comment = "# gkeel: allow(disk-too-small, spot-and-preemptible) on purpose";
    let left = |line: usize, trailing: bool| {
        let mut lines: Vec<_> = TWO_POOLS.lines().map(str::to_owned).collect();
        let own = &mut lines[line - 1];
        *own = if trailing { format!("{own} {comment}") } else { format!("{comment}\n\n{own}") };
        rules(&lines.join("\r\n")).split_whitespace().count()
    };
    assert_eq!(
        [1, 3, 4, 5, 6, 7, 8, 9, 10, 11].map(|line| left(line, true)),
        [2, 2, 0, 0, 1, 1, 1, 1, 1, 1]
    );
    assert_eq!([1, 3, 4, 6, 9].map(|line| left(line, false)), [0, 2, 0, 1, 1]);
    let other = TWO_POOLS.replace("shop", "other");
    assert_eq!(rules(&format!("{comment}\n---\n{TWO_POOLS}---\n{other}")).split(' ').count(), 2);
    assert_eq!(
        rules(&TWO_POOLS.replace("spec:", &format!("spec:\n  description: \" {comment}\"")))
            .split(' ')
            .count(),
        2
    );
}

#[test]
fn a_readers_error_cannot_be_allowed_unless_that_is_asked_for() {
    let text = ExampleFrame::Pool.around("confg: {} # gkeel: allow(unknown-input)");
    let options = Options { allow: vec![RuleId("unknown-input")], ..Options::default() };
    assert_eq!(check(&text, &options).0.len(), 1);
    assert_eq!(check(&text, &Options { allow_read_errors: true, ..options }).0.len(), 0);
}

#[test]
fn a_secret_is_not_judged() {
    let (mut reading, sources) = read(&ExampleFrame::NodeConfig.around("tags: [Secret_Tag]"));
    reading.spec.resources[1].body.at_mut("config.tags").unwrap().origin.secret = true;
    assert!(gkeel_check::check(&reading.spec, &[], &sources, &Options::default()).is_empty());
}

#[test]
fn every_rule_is_documented_once() {
    for rule in gkeel_check::groups().iter().flat_map(|group| group.rules) {
        assert_eq!(gkeel_check::find(rule.id.0).unwrap().summary(), rule.summary());
        assert!(rule.summary().ends_with('.') && rule.reason().ends_with('.'), "{}", rule.id);
        assert!(!rule.sources().is_empty() && rule.example.bad != rule.example.good, "{}", rule.id);
    }
}
