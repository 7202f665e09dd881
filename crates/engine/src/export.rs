//! What an export looks up beyond the configuration's own look-ups.

use gkeel_cloud::Cloud;
use gkeel_formats::Format;
use gkeel_live::Observed;
use gkeel_spec::{Kind, Query, Spec};

use crate::{Failure, ValidReading};

impl ValidReading {
    /// The Spec, with each pool under the name that an export in `format` must give it.
    pub async fn with_live_pool_names(
        &self,
        format: Format,
        cloud: &Cloud,
        mut observed: Observed,
    ) -> Result<Spec, Failure> {
        let mut spec = self.spec.clone();
        let clusters = spec.of_kind(Kind::NodePool).filter_map(|pool| pool.cluster.as_ref()?.id());
        let clusters = cloud.answer(&clusters.map(Query::cluster).collect(), &mut observed).await?;
        gkeel_formats::name_pools_as_live(&mut spec, format, &clusters);
        Ok(spec)
    }
}
