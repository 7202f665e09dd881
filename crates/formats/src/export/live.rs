//! Pools whose name in the cloud is not the one that they are declared with.

use gkeel_gke::PoolView;
use gkeel_gke::pool_name::has_suffix;
use gkeel_spec::{Answers, Kind, Spec};

use super::Format;

/// Gives each pool the name by which `format` will find it among the live `clusters`' pools.
///
/// Terraform goes by the exact name. gkeel goes by its label, so YAML keeps a labelled pool's name.
pub fn name_pools_as_live(spec: &mut Spec, format: Format, clusters: &Answers) {
    for pool in spec.resources.iter_mut().filter(|resource| resource.kind == Kind::NodePool) {
        let suffixed = std::mem::take(&mut pool.options.random_suffix);
        let (Some(name), Some(id)) =
            (pool.name.as_str(), pool.cluster.as_ref().and_then(|it| it.id()))
        else {
            continue;
        };
        let pools = || clusters.pools_of(&id).into_iter().map(PoolView);
        let declared = pools().find(|live| live.declared_name() == name);
        let drawn = || pools().find(|live| suffixed && has_suffix(live.declared_name(), name));
        let found = declared.or_else(drawn).map(|live| match format {
            Format::Yaml => live.declared_name(),
            Format::Terraform { .. } => live.name(),
        });
        if let Some(found) = found {
            pool.name.value = found.into();
            pool.body.set("name", pool.name.clone());
        }
    }
}
