//! The state that Google reports for a cluster, a pool or a machine.

use serde_json::Value as Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status<'a> {
    Provisioning,
    Running,
    /// Of a pool: it has nodes, but fewer than it should.
    RunningWithError,
    /// Of a cluster: it needs its owner to put something right.
    Degraded,
    Reconciling,
    /// It is being deleted.
    Stopping,
    Error,
    /// Missing, or newer than this gkeel.
    Unknown(&'a str),
}

impl<'a> Status<'a> {
    pub fn of(live: &'a Json) -> Self {
        Self::parse(live["status"].as_str().unwrap_or_default())
    }

    pub fn parse(text: &'a str) -> Self {
        use Status::*;
        let known =
            [Provisioning, Running, RunningWithError, Degraded, Reconciling, Stopping, Error];
        known.into_iter().find(|status| status.as_str() == text).unwrap_or(Unknown(text))
    }

    /// Google's word for it.
    pub fn as_str(self) -> &'a str {
        match self {
            Self::Provisioning => "PROVISIONING",
            Self::Running => "RUNNING",
            Self::RunningWithError => "RUNNING_WITH_ERROR",
            Self::Degraded => "DEGRADED",
            Self::Reconciling => "RECONCILING",
            Self::Stopping => "STOPPING",
            Self::Error => "ERROR",
            Self::Unknown(text) => text,
        }
    }

    /// Google's explanation of the status: its first condition, or else the older `statusMessage`.
    pub fn message(live: &Json) -> Option<&str> {
        live["conditions"][0]["message"].as_str().or(live["statusMessage"].as_str())
    }
}

#[test]
fn a_new_status_keeps_its_text() {
    assert_eq!(Status::parse("RUNNING_WITH_ERROR"), Status::RunningWithError);
    assert_eq!(Status::parse("HIBERNATING").as_str(), "HIBERNATING");
    assert_eq!(Status::of(&Json::Null), Status::Unknown(""));
}
