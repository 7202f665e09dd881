//! The rules between pods: affinity, anti-affinity and spread.
//!
//! Each rule reads a tally, which counts certain pods in each domain of a topology. Rules that
//! count the same pods share one.

use std::collections::HashMap;

use gkeel_live::pod::{PodTerm, Spread, Toleration};
use gkeel_live::{LabelSelector, Labels, Namespace, Node, Pod};
use indexmap::IndexSet;

use crate::fit::untolerated;
use crate::index::Selectors;
use crate::selection::Selection;

/// Each number is that of a tally.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    pub apart: Vec<usize>,
    pub together: Vec<usize>,
    pub spread: Vec<SpreadRule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpreadRule {
    pub tally: usize,
    pub max_skew: u32,
    pub min_domains: usize,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Tally<'a> {
    /// A pod counts if it meets them all.
    matchers: Vec<Matcher<'a>>,
    pub key: &'a str,
    /// For a spread, the number of its scope.
    pub scope: Option<usize>,
}

/// The nodes that a spread takes into account.
#[derive(PartialEq, Eq, Hash)]
pub struct SpreadNodes<'a> {
    pub key: &'a str,
    all_keys: Vec<&'a str>,
    selection: Option<Selection<'a>>,
    tolerations: Option<&'a [Toleration]>,
}

impl SpreadNodes<'_> {
    pub fn includes(&self, node: &Node) -> bool {
        self.all_keys.iter().all(|key| node.metadata.labels.contains_key(*key))
            && self.selection.is_none_or(|selection| selection.admits(node))
            && self.tolerations.is_none_or(|it| untolerated(it, node).is_none())
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Matcher<'a> {
    /// With none, no pod matches.
    selector: Option<&'a LabelSelector>,
    same: Vec<(&'a String, &'a String)>,
    different: Vec<(&'a String, &'a String)>,
    own_namespace: Option<&'a str>,
    namespaces: &'a [String],
    namespace_selector: Option<&'a LabelSelector>,
}

fn labels_at<'a>(pod: &'a Pod, keys: &[String]) -> Vec<(&'a String, &'a String)> {
    keys.iter().filter_map(|key| pod.metadata.labels.get_key_value(key)).collect()
}

impl<'a> Matcher<'a> {
    fn of_term(pod: &'a Pod, term: &'a PodTerm) -> Self {
        let names_none = term.namespaces.is_empty() && term.namespace_selector.is_none();
        Self {
            selector: term.label_selector.as_ref(),
            same: labels_at(pod, &term.match_label_keys),
            different: labels_at(pod, &term.mismatch_label_keys),
            own_namespace: names_none.then_some(&pod.metadata.namespace),
            namespaces: &term.namespaces,
            namespace_selector: term.namespace_selector.as_ref(),
        }
    }

    fn of_spread(pod: &'a Pod, spread: &'a Spread) -> Self {
        let same = labels_at(pod, &spread.match_label_keys);
        // Here, unlike anywhere else, an empty selector counts no pod.
        let counts = |it: &&LabelSelector| **it != LabelSelector::default() || !same.is_empty();
        Self {
            selector: spread.label_selector.as_ref().filter(counts),
            same,
            different: Vec::new(),
            own_namespace: Some(&pod.metadata.namespace),
            namespaces: &[],
            namespace_selector: None,
        }
    }

    fn matches(&self, pod: &Pod, namespaces: &HashMap<&str, &Labels>) -> bool {
        let (labels, namespace) = (&pod.metadata.labels, &pod.metadata.namespace);
        let selects_namespace = |selector: &LabelSelector| match namespaces.get(&**namespace) {
            Some(labels) => selector.matches(labels),
            None => selector
                .matches(&[("kubernetes.io/metadata.name".into(), namespace.clone())].into()),
        };
        self.selector.is_some_and(|selector| selector.matches(labels))
            && self.same.iter().all(|(key, value)| labels.get(*key) == Some(value))
            && self.different.iter().all(|(key, value)| labels.get(*key) != Some(value))
            && (self.own_namespace == Some(namespace)
                || self.namespaces.contains(namespace)
                || self.namespace_selector.is_some_and(selects_namespace))
    }
}

/// A pod's spreads that a node can fail. The others are only wishes.
pub fn binding_spreads(pod: &Pod) -> impl Iterator<Item = &Spread> {
    let spreads = pod.spec.topology_spread_constraints.iter();
    spreads.filter(|spread| spread.when_unsatisfiable != "ScheduleAnyway")
}

#[derive(Default)]
pub struct Peers<'a> {
    pub tallies: IndexSet<Tally<'a>>,
    pub scopes: IndexSet<SpreadNodes<'a>>,
    selectors: Selectors<'a>,
    namespaces: HashMap<&'a str, &'a Labels>,
}

impl<'a> Peers<'a> {
    pub fn new(namespaces: &'a [Namespace]) -> Self {
        let labels = namespaces.iter().map(|it| (&*it.metadata.name, &it.metadata.labels));
        Self { namespaces: labels.collect(), ..Self::default() }
    }

    /// Of a pod that has its node, only the anti-affinity still holds.
    pub fn rules_of_resident(&mut self, pod: &'a Pod) -> Rules {
        let terms = pod.spec.affinity.pod_anti_affinity.required().iter();
        let apart =
            terms.map(|it| self.tally(vec![Matcher::of_term(pod, it)], &it.topology_key, None));
        Rules { apart: apart.collect(), ..Rules::default() }
    }

    pub fn rules_of(&mut self, pod: &'a Pod) -> Rules {
        let terms = pod.spec.affinity.pod_affinity.required();
        let all = || terms.iter().map(|term| Matcher::of_term(pod, term)).collect();
        Rules {
            together: terms.iter().map(|it| self.tally(all(), &it.topology_key, None)).collect(),
            spread: binding_spreads(pod).map(|spread| self.spread_rule(pod, spread)).collect(),
            ..self.rules_of_resident(pod)
        }
    }

    fn spread_rule(&mut self, pod: &'a Pod, spread: &'a Spread) -> SpreadRule {
        let honours_selection = spread.node_affinity_policy.as_deref() != Some("Ignore");
        let honours_taints = spread.node_taints_policy.as_deref() == Some("Honor");
        let (scope, _) = self.scopes.insert_full(SpreadNodes {
            key: &spread.topology_key,
            all_keys: binding_spreads(pod).map(|it| &*it.topology_key).collect(),
            selection: honours_selection.then(|| Selection::of(pod)),
            tolerations: honours_taints.then_some(&pod.spec.tolerations),
        });
        let matchers = vec![Matcher::of_spread(pod, spread)];
        SpreadRule {
            tally: self.tally(matchers, &spread.topology_key, Some(scope)),
            max_skew: spread.max_skew.max(1),
            min_domains: spread.min_domains.unwrap_or(1) as usize,
        }
    }

    fn tally(&mut self, matchers: Vec<Matcher<'a>>, key: &'a str, scope: Option<usize>) -> usize {
        let filed = matchers.first().and_then(|it| Some((it.own_namespace, it.selector?)));
        let (id, is_new) = self.tallies.insert_full(Tally { matchers, key, scope });
        if let Some((namespace, selector)) = filed.filter(|_| is_new) {
            self.selectors.insert(namespace, selector, id);
        }
        id
    }

    /// The tallies that count a pod. Every pod's rules must have been asked for first.
    pub fn counting(&self, pod: &'a Pod) -> Vec<usize> {
        let mut tallies = self.selectors.candidates(&pod.metadata);
        tallies.retain(|id| {
            self.tallies[*id].matchers.iter().all(|it| it.matches(pod, &self.namespaces))
        });
        tallies
    }
}
