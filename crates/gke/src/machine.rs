//! What each Compute Engine machine family can have.
//!
//! Only confirmed refusals are listed. A family, disk type or GPU that is missing is never judged.

/// Local SSD counts by size: each row holds up to that many vCPUs (in the A series, GPUs).
type Counts = &'static [(u32, &'static [i64])];

#[derive(Clone, Copy)]
enum Ssd {
    Never,
    /// Fixed by the machine type, or not confirmed.
    Unjudged,
    /// Bundled with the `-lssd` types, and else never.
    OnlyLssd,
    Counted(Counts),
}

struct MachineFamily {
    name: &'static str,
    /// The starts of the boot disk types that it refuses.
    refused_disks: &'static [&'static str],
    ssd: Ssd,
    gpus: &'static [&'static str],
    /// Whether it has nested virtualization, where that is confirmed.
    nested: Option<bool>,
    /// Whether it always runs one thread on a core.
    single_threaded: bool,
}

const HYPERDISK: &[&str] = &["hyperdisk-balanced"];
const ANY_PD: &[&str] = &["pd-"];
const PD_STANDARD: &[&str] = &["pd-standard"];

const MOST: u32 = u32::MAX;
const N1: Counts = &[(MOST, &[1, 2, 3, 4, 5, 6, 7, 8, 16, 24])];
const N2: Counts = &[
    (11, &[1, 2, 4, 8, 16, 24]),
    (21, &[2, 4, 8, 16, 24]),
    (41, &[4, 8, 16, 24]),
    (81, &[8, 16, 24]),
    (MOST, &[16, 24]),
];
const N2D: Counts = &[
    (31, &[1, 2, 4, 8, 16, 24]),
    (63, &[2, 4, 8, 16, 24]),
    (95, &[4, 8, 16, 24]),
    (MOST, &[8, 16, 24]),
];
const C2: Counts = &[(8, &[1, 2, 4, 8]), (16, &[2, 4, 8]), (30, &[4, 8]), (60, &[8])];
const C2D: Counts = &[(16, &[1, 2, 4, 8]), (32, &[2, 4, 8]), (56, &[4, 8]), (112, &[8])];
const M3: Counts = &[(64, &[4, 8]), (128, &[8])];
const G2: Counts = &[(16, &[1]), (24, &[2]), (32, &[1]), (48, &[4]), (96, &[8])];
const A2: Counts = &[(1, &[1, 2, 4, 8]), (2, &[2, 4, 8]), (4, &[4, 8]), (16, &[8])];

const TESLA: &[&str] =
    &["nvidia-tesla-t4", "nvidia-tesla-p4", "nvidia-tesla-p100", "nvidia-tesla-v100"];
const A100: &[&str] = &["nvidia-tesla-a100", "nvidia-a100-80gb"];
const H100_AND_LATER: &[&str] =
    &["nvidia-h100-80gb", "nvidia-h100-mega-80gb", "nvidia-h200-141gb", "nvidia-b200"];

macro_rules! families {
    ($($name:ident $disks:expr, $ssd:expr, $gpus:expr, $nested:expr, $single:expr;)*) => {{
        use Ssd::*;
        &[$(MachineFamily {
            name: stringify!($name), refused_disks: $disks, ssd: $ssd, gpus: $gpus,
            nested: $nested, single_threaded: $single,
        }),*]
    }};
}

const FAMILIES: &[MachineFamily] = families! {
//       boot disks   local SSD     GPUs            nested       one thread
    e2   HYPERDISK,   Never,        &[],            Some(false), false;
    n1   HYPERDISK,   Counted(N1),  TESLA,          Some(true),  false;
    n2   &[],         Counted(N2),  &[],            Some(true),  false;
    n2d  &[],         Counted(N2D), &[],            Some(false), false;
    n4   ANY_PD,      Never,        &[],            Some(true),  false;
    n4d  ANY_PD,      Never,        &[],            Some(true),  false;
    n4a  &[],         Unjudged,     &[],            Some(false), false;
    c2   HYPERDISK,   Counted(C2),  &[],            Some(true),  false;
    c2d  HYPERDISK,   Counted(C2D), &[],            Some(false), false;
    c3   PD_STANDARD, OnlyLssd,     &[],            Some(true),  false;
    c3d  PD_STANDARD, OnlyLssd,     &[],            Some(false), false;
    c4   ANY_PD,      OnlyLssd,     &[],            Some(true),  false;
    c4d  ANY_PD,      OnlyLssd,     &[],            Some(false), false;
    c4a  ANY_PD,      OnlyLssd,     &[],            Some(false), true;
    t2d  &[],         Never,        &[],            Some(false), true;
    t2a  HYPERDISK,   Never,        &[],            Some(false), true;
    h3   PD_STANDARD, Never,        &[],            None,        true;
    m1   &[],         Unjudged,     &[],            Some(false), false;
    m2   &[],         Unjudged,     &[],            Some(false), false;
    m3   &[],         Counted(M3),  &[],            Some(false), false;
    m4   &[],         Unjudged,     &[],            Some(false), false;
    // Google's pages deny G2 `pd-standard`, but the GKE module's live test runs such a pool.
    g2   &[],         Counted(G2),  &["nvidia-l4"], None,        false;
    a2   &[],         Counted(A2),  A100,           None,        false;
    a3   &[],         Unjudged,     H100_AND_LATER, None,        false;
    a4   &[],         Unjudged,     H100_AND_LATER, None,        false;
};

/// The `n2` of `n2-standard-4`. A custom type that names no family is an N1.
pub fn family(machine_type: &str) -> &str {
    match machine_type.split('-').next().unwrap_or_default() {
        "custom" => "n1",
        family => family,
    }
}

pub fn is_arm(machine_type: &str) -> bool {
    matches!(family(machine_type), "t2a" | "c4a" | "n4a" | "a4x")
}

pub fn is_shared_core(machine_type: &str) -> bool {
    machine_type.split('-').any(|part| matches!(part, "micro" | "small" | "medium"))
}

/// The newer families have no other network interface than gVNIC.
pub fn starts_without_gvnic(machine_type: &str) -> bool {
    matches!(family(machine_type), "e2" | "n1" | "n2" | "n2d" | "c2" | "c2d" | "t2d" | "a2")
}

pub fn has_tpus(machine_type: &str) -> bool {
    machine_type.starts_with("ct") || machine_type.starts_with("tpu")
}

/// The `4` of `ct5lp-hightpu-4t`.
pub fn tpu_chips(machine_type: &str) -> Option<u64> {
    machine_type.rsplit('-').next()?.strip_suffix('t')?.parse().ok()
}

/// The boot disk type that Google chooses for a machine type.
pub fn default_disk(machine_type: &str) -> &'static str {
    let refuses = Machine::parse(machine_type).is_some_and(|it| it.refuses_disk("pd-balanced"));
    // N4A starts on Hyperdisk too, though its refusal of other disks is not confirmed.
    if refuses || family(machine_type) == "n4a" { "hyperdisk-balanced" } else { "pd-balanced" }
}

/// What some machine types bring along without being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hardware {
    LocalSsds,
    Gpus,
}

impl Hardware {
    pub fn comes_with(self, machine_type: &str) -> bool {
        match (self, family(machine_type)) {
            (Self::LocalSsds, _) if machine_type.ends_with("-nolssd") => false,
            (_, "a3" | "a4" | "a4x") | (Self::Gpus, "a2" | "g2" | "g4") => true,
            (Self::LocalSsds, "z3") => true,
            (Self::LocalSsds, "a2") => machine_type.contains("ultragpu"),
            (Self::LocalSsds, _) => machine_type.contains("lssd"),
            (Self::Gpus, _) => false,
        }
    }
}

/// A machine type of a known family.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub name: &'a str,
    family: &'static MachineFamily,
}

impl<'a> Machine<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let family = match Some(family(name)).filter(|_| name.contains('-'))? {
            "f1" | "g1" => "n1",
            other => other,
        };
        Some(Self { name, family: FAMILIES.iter().find(|known| known.name == family)? })
    }

    pub fn refuses_disk(self, disk_type: &str) -> bool {
        let is_known = matches!(
            disk_type,
            "pd-standard" | "pd-balanced" | "pd-ssd" | "pd-extreme" | "hyperdisk-balanced"
        );
        is_known && self.family.refused_disks.iter().any(|start| disk_type.starts_with(start))
    }

    /// How many local SSDs it may be given, where that is known and is the user's to choose.
    pub fn ssd_counts(self) -> Option<&'static [i64]> {
        match self.family.ssd {
            _ if Hardware::LocalSsds.comes_with(self.name) => None,
            Ssd::Never | Ssd::OnlyLssd => Some(&[]),
            Ssd::Counted(rows) => {
                let size = self
                    .bundled_gpus()
                    .or_else(|| self.name.split('-').find_map(|part| part.parse().ok()))?;
                rows.iter().find(|(most, _)| size <= *most).map(|(_, counts)| *counts)
            }
            Ssd::Unjudged => None,
        }
    }

    /// The families that take a GPU, if this one does not.
    pub fn lacks_gpu(self, gpu: &str) -> Option<String> {
        let takers = FAMILIES.iter().filter(|family| family.gpus.contains(&gpu));
        let names: Vec<_> = takers.map(|family| family.name).collect();
        (!names.is_empty() && !names.contains(&self.family.name)).then(|| names.join(" or "))
    }

    /// The `8` of `a3-highgpu-8g`.
    pub fn bundled_gpus(self) -> Option<u32> {
        let count = self.name.rsplit('-').next()?.strip_suffix('g')?;
        count.parse().ok().filter(|_| self.name.starts_with('a'))
    }

    pub fn lacks_nested_virtualization(self) -> bool {
        self.family.nested == Some(false)
    }

    pub fn is_single_threaded(self) -> bool {
        self.family.single_threaded
    }

    pub fn has_no_whole_core(self) -> bool {
        is_shared_core(self.name) || self.name == "n1-standard-1"
    }
}
