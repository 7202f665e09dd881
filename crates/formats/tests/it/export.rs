//! What is exported reads back as what went in.

use gkeel_formats::{Format, export};
use gkeel_spec::Spec;
use serde_json::Value as Json;

use super::*;

const TERRAFORM: Format = Format::Terraform { import_blocks: true };

fn exported(resources: Vec<Resource>, format: Format) -> Result<String, Vec<String>> {
    let done = export(Spec { resources, ..Spec::default() }, format);
    done.map(|it| it.text).map_err(|errors| errors.into_iter().map(|it| it.message).collect())
}

fn example(name: &str) -> Vec<Resource> {
    let path = format!("{}/../../examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
    resources(&std::fs::read_to_string(path).unwrap())
}

fn summary(resources: &[Resource]) -> Vec<String> {
    let line = |it: &Resource| {
        let (cluster, options) = (it.cluster.as_ref().map(|it| it.shown_id()), &it.options);
        let managed = (options.protected_by().is_some(), &options.ignore, options.pools);
        format!("{:?} {cluster:?} {managed:?} {}", it.shown_id(), it.body.to_json())
    };
    let mut lines: Vec<_> = resources.iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn the_examples_read_back_from_yaml() {
    for name in ["account", "autopilot", "standard", "zonal"] {
        let before = example(name);
        let text = exported(before.clone(), Format::Yaml).unwrap();
        assert_eq!(summary(&resources(&text)), summary(&before), "{name}");
    }
}

#[test]
fn a_pool_with_options_or_without_its_cluster_gets_its_own_document() {
    let text = cluster("spec: {nodePools: [{name: a}]}")
        + &document("NodePool", "name: b, cluster: shop", "options: {ignore: [version]}")
        + &document("NodePool", "name: c, cluster: other, location: us-east1", "");
    let before = resources(&text);
    let text = exported(before.clone(), Format::Yaml).unwrap();
    assert_eq!(text.matches("kind: NodePool").count(), 2);
    assert_eq!(summary(&resources(&text)), summary(&before));
}

#[test]
fn what_the_provider_lacks_is_named() {
    let spec = "spec: {alphaClusterFeatureGates: [A=true], workloadCertificates: {}, \
        addonsConfig: {kubernetesDashboard: {disabled: true}}, \
        autopilot: {enabled: true}, networkPolicy: {enabled: true}, \
        networkConfig: {ambientNetworkingConfig: {enabled: true}}}";
    let text = cluster(spec) + &document("ConfigMap", "name: m, cluster: shop", "");
    assert_eq!(
        exported(resources(&text), TERRAFORM).unwrap_err(),
        [
            "the Google provider has no argument for `alphaClusterFeatureGates` of the Cluster `shop`",
            "the Google provider has no argument for `networkConfig.ambientNetworkingConfig.enabled` \
             of the Cluster `shop`",
            "the Google provider refuses `network_policy` beside `enable_autopilot`, as the cluster \
             `shop` has them",
            "gkeel writes no resource for the ConfigMap `m`",
        ]
    );
}

#[test]
fn a_beta_field_selects_the_beta_provider() {
    let hcl = |config: &str| {
        let text = cluster(&format!("spec: {{nodePools: [{{name: a, config: {{{config}}}}}]}}"));
        exported(resources(&text), TERRAFORM).unwrap()
    };
    let off = resources(&cluster("spec: {addonsConfig: {kalmConfig: {enabled: false}}}"));
    assert!(!exported(off, TERRAFORM).unwrap().contains("google-beta"));
    assert!(!hcl("gcfsConfig: {enabled: true}").contains("google-beta"));
    assert!(hcl("ephemeralStorageConfig: {localSsdCount: 1}").contains("provider = google-beta"));
}

#[test]
fn a_secret_is_refused_and_not_shown() {
    for (field, format) in [("description", Format::Yaml), ("name", TERRAFORM)] {
        let mut secret = resources(&cluster("spec: {description: shop}"));
        secret[0].body.at_mut(field).unwrap().origin.secret = true;
        secret[0].name.origin.secret = field == "name";
        let errors = exported(secret, format).unwrap_err();
        assert!(
            errors[0].contains("sensitive") && (field != "name" || !errors[0].contains("shop"))
        );
    }
}

#[test]
fn a_pool_takes_the_name_that_its_format_finds_it_by() {
    let names = |format| {
        let text = cluster("spec: {nodePools: [{name: replaced}, {name: drawn}, {name: new}]}");
        let mut spec = Spec { resources: resources(&text), ..Spec::default() };
        spec.resources[2].options.random_suffix = true;
        let live = serde_json::json!({"nodePools": [{"name": "drawn-spot"}, {"name": "drawn-0a1b"},
            {"name": "replaced-77aa", "config": {"labels": {"gkeel-pool": "replaced"}}}]});
        let (id, mut observed) = (spec.resources[0].shown_id(), gkeel_live::Observed::default());
        observed.insert(id.clone(), live);
        let answers = observed.answers(&[gkeel_spec::Query::Resource(id)].into());
        gkeel_formats::name_pools_as_live(&mut spec, format, &answers);
        spec.resources[1..].iter().map(|pool| pool.shown_id().name).collect::<Vec<_>>()
    };
    assert_eq!(names(Format::Yaml), ["replaced", "drawn-0a1b", "new"]);
    assert_eq!(names(TERRAFORM), ["replaced-77aa", "drawn-0a1b", "new"]);
}

#[test]
fn the_examples_read_back_from_terraform() {
    for name in ["autopilot", "standard", "zonal"] {
        let before = example(name);
        let folder = tempfile::tempdir().unwrap();
        let hcl = exported(before.clone(), TERRAFORM).unwrap();
        std::fs::write(folder.path().join("main.tf"), hcl).unwrap();
        let mut settings = Settings::default();
        settings.terraform.manage.push(gkeel_formats::Group::Network);
        let input = Input::Path(folder.path().to_owned());
        let after = gkeel_formats::read(&input, &settings, &Default::default());
        assert_eq!(after.diagnostics, []);
        assert_eq!(after.spec.resources.len(), before.len(), "{name}");
        for wanted in &before {
            let found = after.spec.resources.iter().find(|it| it.shown_id() == wanted.shown_id());
            assert_holds(&found.unwrap().body.to_json(), &wanted.body.to_json(), name);
        }
    }
}

/// The provider adds its defaults, leaves out what is zero, and refers to a resource by its path.
fn assert_holds(found: &Json, wanted: &Json, at: &str) {
    let names = found.as_str().map(|path| path.rsplit('/').next());
    match wanted.as_object() {
        Some(fields) => {
            fields
                .iter()
                .for_each(|(name, it)| assert_holds(&found[name], it, &format!("{at}.{name}")));
        }
        None => assert!(
            found == wanted || names == Some(wanted.as_str()) || (found.is_null() && wanted == 0),
            "{at}: {found}, not {wanted}"
        ),
    }
}
