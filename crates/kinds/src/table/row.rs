//! What a row of the change table can say.

use serde_json::Value as Json;

use crate::Disruption;
use gkeel_gke::ClusterView;
use gkeel_gke::machine::Hardware;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub path: String,
    pub how: Option<How>,
    pub effect: Option<Disruption>,
    pub phase: Phase,
    pub after_creation: Option<AfterCreation>,
    pub quirks: Vec<Quirk>,
    pub cuts: Vec<super::Cut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Routed(Route),
    /// A difference replaces the resource.
    Immutable,
    /// It is read at creation alone, or kept by Google, so it is not compared.
    NotCompared(&'static str),
    /// A difference is reported, with this reason, and nothing is changed.
    Unsupported(&'static str),
}

/// The request that carries a field's whole value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub call: UpdateMethod,
    /// The dotted path of the value in that request.
    pub into: &'static str,
    /// Routes with one batch name travel in one request.
    pub batch: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateMethod {
    /// `PUT` of a cluster, with a `ClusterUpdate`.
    ClusterUpdate,
    /// `PUT` of a pool.
    PoolUpdate,
    /// `POST` to the resource's `:verb`.
    Verb(&'static str),
    /// `POST` to a Compute Engine resource's `/action`.
    Action(&'static str),
    /// `PATCH` of the resource.
    Patch,
}

/// When a change is made, among those of one cluster or one pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    First,
    Version,
    Early,
    #[default]
    Ordinary,
    Last,
    /// A cluster's change that cuts something off, which waits until the pods have moved.
    Cutting,
    /// A cluster's change that must wait for its pools'.
    AfterPools,
}

/// A value that creation does not take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterCreation {
    /// It is left out, and set by an update.
    Always,
    /// This value is sent, and set by an update if it did not hold.
    When(bool),
}

/// The live clusters of which a quirk is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AppliesTo {
    Always,
    OnAutopilot,
    OnCloudDns,
    WithoutPublicEndpoint,
}

impl AppliesTo {
    pub fn holds(self, live: &Json) -> bool {
        match self {
            Self::Always => true,
            Self::OnAutopilot => ClusterView(live).is_autopilot(),
            Self::OnCloudDns => live["networkConfig"]["dnsConfig"]["clusterDns"] == "CLOUD_DNS",
            Self::WithoutPublicEndpoint => {
                live["privateClusterConfig"]["enablePrivateEndpoint"] == true
            }
        }
    }
}

/// How Google's copy of a value may differ from ours and yet be the same, or what a request needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Quirk {
    /// Upper and lower case are the same: `TCP` comes back as `tcp`.
    CaseFree,
    /// It names a resource, at any length: `vpc` is `projects/p/global/networks/vpc`, or its URL.
    Link,
    /// A bare size stands for any range of that size: `/20` comes back as `10.4.0.0/20`.
    Cidr,
    /// It is a time of day, whose leading zero does not count: `3:00` is `03:00`.
    Clock,
    /// It is a version, of which any later one will do: `1.31` is met by `1.32.2-gke.100`.
    Minimum,
    /// It is a description that may end in gkeel's mark: `Nodes` is `Nodes [gkeel/v1]`.
    Marked,
    /// The order of the list counts, which otherwise it does not: `[a, b]` differs from `[b, a]`.
    Ordered,
    /// These two values mean the same, as when Google answers with an enum value's newer name.
    Same(&'static str, &'static str),
    /// Its absence means this value: a firewall rule with no `direction` is `INGRESS`.
    Implied(Json),
    /// Leaving it empty lets Google choose: an `address` of `""` is met by any address. Enums and
    /// immutable fields behave so without this quirk.
    Chosen,
    /// Leaving it empty means off, although it is an enum or immutable: `accelerators: []` differs
    /// from a pool that has GPUs.
    Off,
    /// Google may fill it in, even inside a list that is compared whole: an entry of a group's
    /// `versions` comes back with a `targetSize`.
    Filled,
    /// Google works it out from other fields, so a pool's successor must not inherit it: a value
    /// that suited the old machine type may not suit the new one.
    Derived,
    /// The machine type may bring it along: an `a2` pool reports GPUs that nobody asked for.
    Bundled(Hardware),
    /// An empty message is not the same as none: `{}` switches off what absence leaves to Google.
    Presence,
    /// Google adds entries that are no difference. In a map their keys start with one of these, as
    /// the label `goog-gke-node` does with `goog-`. In a list they are one of these.
    Added(&'static [&'static str]),
    /// Google adds these entries to a list. Unlike those of `Added`, they do not follow from the
    /// pool's other settings, so a successor inherits them.
    Appended(&'static [&'static str]),
    /// Google may leave it out of a reply that has the field at this path: a placement's `type`
    /// beside its `policyName`.
    Unechoed(&'static str),
    /// A pool that lacks it has this value, unless its cluster has the setting at this path: no
    /// `gcfsConfig` is off, except in a cluster that streams images.
    UnlessInherited(Json, &'static str),
    /// Setting a field of one group clears the other groups: a backup plan that gains a
    /// `cronSchedule` loses its `rpoConfig`.
    OneOf(&'static [&'static [&'static str]]),
    /// While the first field has the given value, the listed fields mean nothing: with `enable`
    /// false, the `metadata` of a firewall rule's log is neither compared nor sent.
    Unused(&'static str, Json, &'static [&'static str]),
    /// Google keeps the value in two places and may return only the other one, at this path: a
    /// setting with an old and a new field is met by either.
    Twin(&'static str),
    /// It tells only how things began, and the field at this path tells how they are: a cluster's
    /// `network` is compared with `networkConfig.network`.
    Current(&'static str),
    /// Google returns it beside the field at this path, but refuses a request with both. Of an old
    /// and a new form of one setting, only the one that the user wrote is sent.
    Echo(&'static str),
    /// The request also needs the field at this path, even if that is unchanged, as when logging
    /// and monitoring can only be set together.
    With(&'static str),
    /// Google leaves alone the fields of this message that a request omits, so only those that change
    /// are sent. Without this quirk a message is replaced, and is sent whole.
    Merged,
    /// Google leaves this one field alone when a request omits it, and may refuse its own value of
    /// it, so it is sent only when it changes.
    SentIfChanged(AppliesTo),
    /// Google keeps the live entries whose keys start with one of these, and they are not sent back.
    Withheld(&'static [&'static str]),
    /// Google refuses to change it on such a cluster, for this reason.
    Fixed(AppliesTo, &'static str),
    /// It can be turned on or added to, and going back is as given: `retentionPolicy.locked` goes
    /// from false to true, and never back.
    OneWay(How),
    /// The request names only the entries to add, or, in this other field, those to remove: going
    /// from `[a]` to `[a, b]` sends `[b]`.
    Delta(Option<&'static str>),
    /// Others add named entries to this list too, as GKE adds ranges to a subnet. Those that are not
    /// written are no difference, and are sent back with every change.
    Shared,
    /// It is an address range that can only grow to one that contains it.
    Widens,
    /// Google takes the list at this path only beside this value, so going to another empties it.
    OnlyWith(&'static str, &'static str),
    /// Creation needs it, so this value is sent if it is not written.
    Demanded(Json),
    /// With this value in `deleted` or `state`, Google still answers for the resource, but it counts
    /// as absent.
    Gone(Json),
}

pub(crate) fn row(path: &str) -> Row {
    let path = path.to_owned();
    Row {
        path,
        how: None,
        effect: None,
        phase: Phase::default(),
        after_creation: None,
        quirks: Vec::new(),
        cuts: Vec::new(),
    }
}

pub(crate) fn routed(path: &str, call: UpdateMethod, into: &'static str) -> Row {
    Row { how: Some(How::Routed(Route { call, into, batch: None })), ..row(path) }
}

/// A field that Google changes by a patch of its own, and refuses beside any other.
pub(crate) fn patched_alone(path: &'static str) -> Row {
    routed(path, UpdateMethod::Patch, path)
}

pub(crate) fn immutable(path: &str) -> Row {
    Row { how: Some(How::Immutable), ..row(path) }
}

pub(crate) fn not_compared(path: &str, reason: &'static str) -> Row {
    Row { how: Some(How::NotCompared(reason)), ..row(path) }
}

pub(crate) fn unsupported(path: &str, reason: &'static str) -> Row {
    Row { how: Some(How::Unsupported(reason)), ..row(path) }
}

/// Labels, among which Google's and gkeel's own are no difference.
pub(crate) fn labels() -> Row {
    row("labels").quirk(Quirk::Added(&[gkeel_gke::added::RESOURCE_LABEL_PREFIX, "gkeel"]))
}

pub(crate) fn marked_description() -> Row {
    row("description").quirk(Quirk::Marked)
}

pub(crate) const NO_ROUTE: &str = "the API has no update for it, and does not call it immutable";
pub(crate) const GOOGLES: &str = "Google keeps it";
pub(crate) const IN_A_WORKER_POOL: &str = "it cannot be replaced while a worker pool uses it";
pub(crate) const FIXED: &str = "it is fixed at creation, and gkeel never replaces such a resource";
pub(crate) const IN_A_CONTROL_PLANE: &str = "it cannot be replaced while a control plane uses it";
pub(crate) const CREATION_ONLY: &str = "it is read only at creation";

impl Row {
    pub fn route(&self) -> Option<Route> {
        match self.how {
            Some(How::Routed(route)) => Some(route),
            _ => None,
        }
    }

    pub(crate) fn effect(self, effect: Disruption) -> Self {
        Self { effect: Some(effect), ..self }
    }

    pub(crate) fn phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    pub(crate) fn after_creation(self, after_creation: AfterCreation) -> Self {
        Self { after_creation: Some(after_creation), ..self }
    }

    pub(crate) fn batch(mut self, name: &'static str) -> Self {
        if let Some(How::Routed(route)) = &mut self.how {
            route.batch = Some(name);
        }
        self
    }

    pub(crate) fn quirk(mut self, quirk: Quirk) -> Self {
        self.quirks.push(quirk);
        self
    }

    pub(crate) fn implied(self, value: impl Into<Json>) -> Self {
        self.quirk(Quirk::Implied(value.into()))
    }

    /// While `enabled` is false, `fields` mean nothing.
    pub(crate) fn switch(self, fields: &'static [&'static str]) -> Self {
        self.quirk(Quirk::Unused("enabled", false.into(), fields))
    }
}
