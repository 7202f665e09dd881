//! What a machine type is made of: vCPUs, memory, and the GPUs and SSDs that come with it.

mod series;

use series::SERIES;

use crate::machine;

/// The size of one local SSD, in all but a few storage-optimized types.
pub const SSD_GIB: u32 = 375;

/// The families in which users may choose the vCPUs and memory.
const CUSTOM_FAMILIES: [&str; 8] = ["e2", "n1", "n2", "n2d", "n4", "n4a", "n4d", "g2"];

/// A machine type's nominal size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// As the guest sees them: a shared-core E2 shows two.
    pub cpus: u32,
    pub memory_mib: u32,
    pub is_arm: bool,
    pub is_shared_core: bool,
    pub is_custom: bool,
    pub gpus: Option<Gpus<'static>>,
    pub local_ssd_gib: u32,
}

/// GPUs of one model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gpus<'a> {
    /// The accelerator type, such as `nvidia-l4`.
    pub model: &'a str,
    /// The smallest G4 types have a part of one.
    pub count: f64,
}

/// Why a name has no shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoShape {
    /// The family is not in the table. It may be newer than this release.
    UnknownFamily,
    /// The family had no such type when the table was made.
    NotInFamily,
}

impl Shape {
    pub fn of(machine_type: &str) -> Result<Self, NoShape> {
        Self::predefined(machine_type).or_else(|| Self::custom(machine_type)).ok_or_else(|| {
            match types_in(machine::family(machine_type)).next() {
                Some(_) => NoShape::NotInFamily,
                None => NoShape::UnknownFamily,
            }
        })
    }

    pub fn memory_gib(self) -> f64 {
        f64::from(self.memory_mib) / 1024.0
    }

    fn plain(machine_type: &str, cpus: u32, memory_mib: u32) -> Self {
        Self {
            cpus,
            memory_mib,
            is_arm: machine::is_arm(machine_type),
            is_shared_core: machine::is_shared_core(machine_type),
            is_custom: false,
            gpus: None,
            local_ssd_gib: 0,
        }
    }

    fn predefined(machine_type: &str) -> Option<Self> {
        let (series, at) = SERIES.iter().find_map(|it| Some((it, it.position(machine_type)?)))?;
        let size = *series.sizes.get(at)?;
        // The addition keeps a product such as 59/30 × 30 from rounding down to 58.
        let gib = series.gib_per_unit * f64::from(size) + 1e-6;
        let mib = if series.whole_gib { gib.floor() } else { gib } * 1024.0;
        let gpus = |(model, counts): (_, &[f64])| Some(Gpus { model, count: *counts.get(at)? });
        Some(Self {
            gpus: series.gpus.and_then(gpus),
            local_ssd_gib: series.ssds.get(at).map_or(0, |count| count * SSD_GIB),
            ..Self::plain(machine_type, series.cpus_per_unit * size, mib as u32)
        })
    }

    /// `[FAMILY-]custom-CPUS-MIB[-ext]`, or a shared core as in `e2-custom-small-3072`.
    fn custom(machine_type: &str) -> Option<Self> {
        let family = machine::family(machine_type);
        let name = machine_type.strip_prefix(&format!("{family}-")).unwrap_or(machine_type);
        let size = name.strip_prefix("custom-").filter(|_| CUSTOM_FAMILIES.contains(&family))?;
        let (cpus, mib) = size.strip_suffix("-ext").unwrap_or(size).split_once('-')?;
        let is_offered = |cpus: &u32| match family {
            "e2" if *cpus > 32 => false,
            "n1" if *cpus == 1 => true,
            "n4a" => *cpus > 0,
            _ => *cpus > 0 && cpus.is_multiple_of(2),
        };
        let is_shared = family == "e2" && machine::is_shared_core(cpus);
        let cpus = if is_shared { 2 } else { cpus.parse().ok().filter(is_offered)? };
        let mib = mib.parse().ok().filter(|mib| *mib > 0 && mib % 256 == 0)?;
        let gpus = match family {
            "g2" => Self::predefined(&format!("g2-standard-{cpus}"))?.gpus,
            _ => None,
        };
        Some(Self { is_custom: true, gpus, ..Self::plain(machine_type, cpus, mib) })
    }
}

/// The names of a family's predefined types, each series from small to large.
pub fn types_in(family: &str) -> impl Iterator<Item = String> {
    SERIES.iter().filter(move |it| machine::family(it.pattern) == family).flat_map(|it| it.names())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(machine_type: &str) -> Result<(u32, u32), NoShape> {
        Shape::of(machine_type).map(|shape| (shape.cpus, shape.memory_mib))
    }

    #[test]
    fn a_name_gives_its_size() {
        assert_eq!(size("n2-standard-8"), Ok((8, 32768)));
        assert_eq!(size("n1-highcpu-2"), Ok((2, 1843)));
        assert_eq!(size("c4-standard-2"), Ok((2, 7168)));
        assert_eq!(size("a2-highgpu-2g"), Ok((24, 174_080)));
        assert_eq!(size("custom-6-23040"), Ok((6, 23040)));
        assert_eq!(size("n2-custom-2-32768-ext"), Ok((2, 32768)));
        assert_eq!(size("e2-custom-small-3072"), Ok((2, 3072)));
        let gpus = Shape::of("g2-custom-24-110592").unwrap().gpus;
        assert_eq!(gpus, Some(Gpus { model: "nvidia-l4", count: 2.0 }));
    }

    #[test]
    fn the_name_of_each_type_tells_what_hardware_it_brings() {
        use machine::Hardware::{Gpus, LocalSsds};
        let disagrees = |name: &String| {
            let shape = Shape::of(name).unwrap();
            (LocalSsds.comes_with(name), Gpus.comes_with(name))
                != (shape.local_ssd_gib > 0, shape.gpus.is_some())
        };
        let names = SERIES.iter().flat_map(|series| series.names());
        assert_eq!(names.filter(disagrees).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn a_type_that_its_family_lacks_differs_from_an_unknown_family() {
        for name in
            ["e2-standard-3", "n2-standard-08", "c3-custom-4-8192", "n2-custom-2-1000", "e2"]
        {
            assert_eq!(size(name), Err(NoShape::NotInFamily), "{name}");
        }
        assert_eq!([size("n9-standard-4"), size("")], [Err(NoShape::UnknownFamily); 2]);
    }

    #[test]
    fn each_size_of_a_series_has_its_gpus_and_ssds() {
        for series in SERIES {
            let sizes = series.sizes.len();
            assert!([0, sizes].contains(&series.ssds.len()), "{}", series.pattern);
            assert!(series.gpus.is_none_or(|it| it.1.len() == sizes), "{}", series.pattern);
        }
    }
}
