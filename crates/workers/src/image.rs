//! Operating systems, and the images that hold them.

use gkeel_gke::link;
use gkeel_ignition::SpecVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Flatcar,
    FedoraCoreOs,
    /// CoreOS Container Linux, whose life ended in May 2020.
    ContainerLinux,
}

impl Os {
    /// A name is tested in this order, since `fedora-coreos` holds `coreos`.
    const ALL: [Self; 3] = [Self::FedoraCoreOs, Self::Flatcar, Self::ContainerLinux];

    /// Its `os` in a document, which its image families also start with.
    pub fn name(self) -> &'static str {
        match self {
            Self::Flatcar => "flatcar",
            Self::FedoraCoreOs => "fedora-coreos",
            Self::ContainerLinux => "coreos",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|os| os.name() == name)
    }

    /// The operating system that an image's name suggests.
    pub fn of_image(image: &str) -> Option<Self> {
        let name = link::name(image);
        Self::ALL.into_iter().find(|os| name.starts_with(os.name()))
    }

    /// The project that publishes it, and the channels that it has a family for.
    fn families(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Flatcar => ("kinvolk-public", &["stable", "beta", "alpha", "lts"]),
            Self::FedoraCoreOs => ("fedora-coreos-cloud", &["stable", "testing", "next"]),
            Self::ContainerLinux => ("coreos-cloud", &["stable", "beta", "alpha"]),
        }
    }

    /// Paths that people often write, and at which its image already has a file or a link.
    pub(crate) fn present_paths(self) -> &'static [&'static str] {
        match self {
            Self::FedoraCoreOs => &[
                "/etc/chrony.conf",
                "/etc/group",
                "/etc/hosts",
                "/etc/nsswitch.conf",
                "/etc/os-release",
                "/etc/passwd",
                "/etc/profile",
                "/etc/resolv.conf",
                "/etc/selinux/config",
                "/etc/ssh/sshd_config",
                "/etc/sudoers",
            ],
            Self::Flatcar => {
                &["/etc/flatcar/update.conf", "/etc/hosts", "/etc/os-release", "/etc/resolv.conf"]
            }
            Self::ContainerLinux => &[],
        }
    }

    /// The newest spec that an image's Ignition reads.
    pub(crate) fn newest_spec(self, image: &str) -> SpecVersion {
        match self {
            Self::ContainerLinux => SpecVersion::V2_3,
            Self::Flatcar if image.contains("flatcar-lts") => SpecVersion::V3_4,
            Self::Flatcar => SpecVersion::V3_5,
            Self::FedoraCoreOs => SpecVersion::V3_6,
        }
    }
}

/// The project and the channel of a public family such as `flatcar-stable`.
pub fn family(image: &str) -> Option<(&'static str, &str)> {
    let os = Os::of_image(image)?;
    let (project, channels) = os.families();
    let channel = image.strip_prefix(os.name())?.strip_prefix('-')?;
    channels.contains(&channel).then_some((project, channel))
}

/// The public families, for a hint.
pub fn live_families() -> impl Iterator<Item = String> {
    let of = |os: Os| os.families().1.iter().map(move |channel| format!("{}-{channel}", os.name()));
    of(Os::Flatcar).chain(of(Os::FedoraCoreOs))
}

/// What is sent for an image. A family stays a family, so that a newer image in it changes nothing.
pub fn link(image: &str) -> String {
    if let Some((project, _)) = family(image) {
        return format!("projects/{project}/global/images/family/{image}");
    }
    if let Some(path) = link::project_path(image) {
        return path.to_owned();
    }
    match image.split_once('/') {
        Some(("global", _)) => image.to_owned(),
        Some(("family", _)) | None => format!("global/images/{image}"),
        Some((project, name)) if family(name).is_some() => {
            format!("projects/{project}/global/images/family/{name}")
        }
        Some((project, name)) => format!("projects/{project}/global/images/{name}"),
    }
}
