//! What a kind of document is, as its declaration says.

use gkeel_formats::{FieldGuide, reference_page};
use gkeel_kinds::terraform::Group;
use gkeel_kinds::{Mark, Removal};
use gkeel_spec::Kind;

use super::BOLD;
use super::field::{labelled, listing};

pub fn describe(topic: &str) -> Option<String> {
    let kind = Kind::all().find(|kind| kind.as_str() == topic)?;
    let declaration = kind.declaration();
    let document = declaration.document?;
    let optional = document.optional_metadata.iter().map(|key| format!("[{key}]"));
    let required = document.required_metadata.iter().map(|key| (*key).to_owned());
    // A document that stands for several resources has no mark and no deletion of its own.
    let is_sent = kind.calls().is_some();
    let rows = labelled([
        ("Metadata", Some(required.chain(optional).collect::<Vec<_>>().join(", "))),
        ("Mark", is_sent.then(|| mark(declaration.mark).to_owned())),
        ("Destroy", removal(declaration.removal).filter(|_| is_sent)),
        ("Terraform", terraform(kind)),
        ("Reference", reference_page(kind)),
    ]);
    let fields = listing(&Vec::from_iter(FieldGuide::of_spec(kind)));
    Some(format!("{BOLD}{kind}{BOLD:#}, a kind of document\n\n{rows}{fields}"))
}

fn mark(mark: Mark) -> &'static str {
    match mark {
        Mark::Labels(_) => "in its labels",
        Mark::Description => "in its description",
        Mark::DescriptionAtCreation => {
            "in its description, which is fixed: one that gkeel did not create is never deleted"
        }
        Mark::Parent => "in its parent's mark",
        Mark::Nowhere => "none: it has no place for one",
    }
}

fn removal(removal: Removal) -> Option<String> {
    match removal {
        Removal::Pruned | Removal::Destroyed => None,
        Removal::WhenUnused => Some("deletes it unless something that stays uses it".to_owned()),
        Removal::Never(why) => Some(format!("keeps it: {why}")),
    }
}

fn terraform(kind: Kind) -> Option<String> {
    let form = kind.declaration().terraform.as_ref()?;
    let group = Group::of(kind).filter(|_| kind.is_managed_on_request());
    let flag = group.map(|group| format!("; managed with --manage {}", group.as_str()));
    Some(form.types.join(", ") + &flag.unwrap_or_default())
}
