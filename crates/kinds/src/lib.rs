//! Everything that gkeel knows of a kind of resource, as plain data: one [`Declaration`] for each
//! file of `src/kinds`. The other crates read it, and name a kind only for what is particular to it.

mod calls;
mod declaration;
mod disruption;
mod policy;
mod references;
pub mod sample;
pub mod table;
pub mod terraform;

use std::fmt;
use std::sync::LazyLock;

pub use calls::{Api, Calls, Create, Listing, Operations, Patch, Storage};
pub use declaration::{
    ClusterTie, Declaration, Document, KnownLater, Mark, Planner, Reference, Removal, Replacement,
};
pub use disruption::Disruption;
use gkeel_schema::Message;
pub use policy::{PolicyHolder, PolicyRead};
pub use references::{creation_order, deletion_order};
use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($kind:ident $module:ident $file:literal,)*) => {
        $(mod $module {
            include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/kinds/", $file));
        })*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind)),* }
            }

            pub fn declaration(self) -> &'static Declaration {
                match self { $(Self::$kind => &$module::KIND),* }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

/// The words in which a kind's file is written.
mod vocabulary {
    pub use crate::declaration::{mentions, needs};
    pub use crate::sample::{self, Sample, Stage};
    pub use crate::table::row::*;
    pub use crate::table::{Cutting, Quirk::*, Table};
    pub use crate::terraform::{Absent::Zero, ManagedWhen, OFF, ON, Terraform, int, text};
    pub use crate::*;
}

impl Kind {
    /// By rank.
    pub fn all() -> impl Iterator<Item = Self> {
        static RANKED: LazyLock<Vec<Kind>> = LazyLock::new(|| {
            let mut kinds = Kind::ALL.to_vec();
            kinds.sort_by_key(|kind| kind.declaration().rank);
            kinds
        });
        RANKED.iter().copied()
    }

    /// The short name of its API: `container` for container.googleapis.com.
    pub fn api(self) -> &'static str {
        self.declaration().api.name
    }

    /// The path segment in front of its name.
    pub fn collection(self) -> &'static str {
        let path = self.declaration().paths.first().unwrap_or(&"");
        path.rsplit_once("/{").and_then(|(above, _)| above.rsplit('/').next()).unwrap_or_default()
    }

    /// Whether one of its paths has this part, such as `{region}`.
    pub fn has_path_with(self, part: &str) -> bool {
        self.declaration().paths.iter().any(|path| path.contains(part))
    }

    /// Whether its Terraform blocks are managed only with `--manage`.
    pub fn is_managed_on_request(self) -> bool {
        let form = self.declaration().terraform.as_ref();
        form.is_some_and(|it| it.managed == terraform::ManagedWhen::OnRequest)
    }

    /// The type of its body, where Google describes one.
    pub fn schema(self) -> Option<&'static Message> {
        gkeel_schema::message(self.declaration().body?)
    }

    /// The requests of a kind that is stored on its own.
    pub fn calls(self) -> Option<&'static Calls> {
        match &self.declaration().storage {
            Storage::Own(calls) => Some(calls),
            Storage::Entry { .. } | Storage::Member | Storage::Members | Storage::Parts => None,
        }
    }

    /// The field that makes Google refuse an update by `method` if it is stale.
    pub fn guard(self, method: table::UpdateMethod) -> Option<&'static str> {
        self.calls()?.guards.iter().find(|(own, _)| *own == method).map(|(_, field)| *field)
    }

    /// The kinds that are stored in its lists, each with the name of the list.
    pub fn entries(self) -> impl Iterator<Item = (Self, &'static str)> {
        Self::all().filter_map(move |kind| match kind.declaration().storage {
            Storage::Entry { parent, list, .. } if parent == self => Some((kind, list)),
            _ => None,
        })
    }

    /// Whether a reply describes something that does not count as existing, such as a deleted role.
    pub fn is_gone(self, live: &serde_json::Value) -> bool {
        table::of(self).gone().is_some_and(|(field, value)| live[field] == *value)
    }

    /// The kind whose listing holds this one: itself, unless it comes inside another.
    pub fn listed_with(self) -> Self {
        match self.declaration().storage {
            Storage::Entry { parent, .. }
            | Storage::Own(Calls { listing: Listing::Inside(parent), .. }) => parent,
            Storage::Own(_) | Storage::Member | Storage::Members | Storage::Parts => self,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
