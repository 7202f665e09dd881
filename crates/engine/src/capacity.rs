//! The address ranges of a configuration, with the sizes that only the cloud can tell.

use gkeel_check::capacity::{self, Purpose, Range};
use gkeel_cloud::Cloud;
use gkeel_live::Observed;
use gkeel_spec::{Answers, Spec};

use crate::Failure;

pub struct Capacity<'a> {
    spec: &'a Spec,
    pub ranges: Vec<Range>,
}

impl<'a> Capacity<'a> {
    pub fn offline(spec: &'a Spec) -> Self {
        Self { spec, ranges: capacity::ranges(spec, &Answers::default()) }
    }

    /// Only a named pod range is worth asking for unbidden, so that literal ones need no account.
    pub fn needs_cloud(&self) -> bool {
        self.ranges.iter().any(|range| range.purpose == Purpose::Pods && range.query.is_some())
    }

    pub async fn look_up(&mut self, cloud: &Cloud) -> Result<(), Failure> {
        let queries = self.ranges.iter().filter_map(|range| range.query.clone()).collect();
        let subnets = cloud.answer(&queries, &mut Observed::default()).await?;
        self.ranges = capacity::ranges(self.spec, &subnets);
        Ok(())
    }
}
