//! What a reference to another block gives: its own argument, something made from those, or a
//! look-up.

mod google;
mod lookups;
mod modules;
mod remote_state;
mod typhoon;

use std::path::Path;
use std::rc::Rc;

use gkeel_hcl::{Evaluator, Instance, Mode, Value};
pub use modules::output as module_output;
pub use remote_state::{REMOTE_STATE, remote_outputs};

use super::world::World;

/// A block that something refers to.
pub struct Block<'b, 'w> {
    pub world: &'b World<'w>,
    pub eval: &'b Evaluator<'b>,
    pub instance: &'b Rc<Instance>,
}

impl Block<'_, '_> {
    /// An argument that is written and not null.
    pub fn written(&self, name: &str) -> Option<Value> {
        self.eval.argument(self.instance, name).filter(|value| !value.is_null())
    }

    /// An attribute, as a reference to it would give it.
    pub fn get(&self, name: &str) -> Value {
        self.eval.attribute(self.instance, name)
    }

    fn text(&self, name: &str) -> Option<String> {
        self.text_of(&self.get(name))
    }

    /// A look-up sends this text, so a secret one must be hidden although no resource may hold it.
    fn text_of(&self, value: &Value) -> Option<String> {
        let (text, sources) = (value.to_text()?.to_string(), self.world.sources);
        if value.holds_secret() && !value.span.is_some_and(|span| sources.shows(span, &text)) {
            sources.add_secret(&text);
        }
        Some(text)
    }

    fn kind(&self) -> &str {
        &self.instance.declaration.kind
    }

    fn is_data(&self) -> bool {
        self.instance.declaration.mode == Mode::Data
    }
}

/// Fills each `{name}` in `template`. The result is placed where its last part is written.
fn fill(template: &str, part: impl Fn(&str) -> Value) -> Value {
    let pieces = template.split(['{', '}']).enumerate();
    let parts: Vec<_> =
        pieces.map(|(at, text)| if at % 2 == 0 { text.into() } else { part(text) }).collect();
    Value { span: parts.iter().rev().find_map(|part| part.span), ..Value::concat(&parts) }
}

pub fn attribute(block: &Block, name: &str) -> Option<Value> {
    let written = block.written(name);
    if block.instance.within.is_some() {
        return written;
    }
    if block.kind().starts_with("google_") {
        let written = written.filter(|value| name != "project" || value.as_str() != Some(""));
        return written
            .or_else(|| google::attribute(block, name))
            .or_else(|| lookups::attribute(block, name));
    }
    written.or_else(|| match (block.kind(), name) {
        ("terraform_data", "output") => block.written("input"),
        ("null_data_source", "outputs") => block.written("inputs"),
        ("template_file", "rendered") => {
            let template = block.written("template")?;
            let variables = block.written("vars").unwrap_or_else(|| Value::object::<&str>([]));
            let text = template.to_text().filter(|_| variables.as_map().is_some())?;
            Some(
                block.eval.render_text(&text, template.span?, variables).marked(template.sensitive),
            )
        }
        ("local_file" | "local_sensitive_file", "content") if block.is_data() => {
            let text = block.eval.file_text(Path::new(&block.text("filename")?)).ok()?;
            Some(Value::from(text).marked(block.kind() != "local_file"))
        }
        _ => None,
    })
}

/// The Google provider's functions, which take a part out of an id.
pub fn provider_function(name: &str, arguments: &[Value]) -> Option<Value> {
    let ([id], Some(("provider::google" | "provider::google-beta", function))) =
        (arguments, name.rsplit_once("::"))
    else {
        return None;
    };
    let id = id.as_str()?;
    let after = |collection: &str| gkeel_gke::link::segment_after(id, collection);
    let part = match function {
        "name_from_id" => Some(gkeel_gke::link::name(id)),
        "project_from_id" => after("projects"),
        "location_from_id" => after("locations"),
        "region_from_id" => after("regions"),
        "zone_from_id" => after("zones"),
        "region_from_zone" => Some(gkeel_spec::region_of(id)),
        _ => None,
    };
    part.map(Value::from)
}
