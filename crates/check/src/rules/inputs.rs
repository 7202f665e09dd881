//! Syntax and inputs. Most are found by the readers.

use gkeel_diag::{closest, surely_meant};
use gkeel_schema::Type;

use gkeel_spec::Kind;

use crate::field::{Field, is_open};
use crate::problem::Problem;
use crate::rule::{OWN, rules};
use crate::subject::Subject;

rules! {
    "Syntax and inputs";

    /// The YAML or HCL does not parse, or sets a key twice.
    /// Nothing can be planned from a file that has more than one reading, or none.
    Error "syntax-error", from ["hcl:syntax/configuration"];
    NodeConfig: "spot: true\nspot: false" => "spot: true";

    /// A field or argument that the API, the provider or this release of the module lacks.
    /// It is usually misspelt, at the wrong level, or newer than the pinned release.
    Error "unknown-input", from ["api", "source", "mod#1271"];
    NodeConfig: "machine_type: e2-standard-4" => "machineType: e2-standard-4";

    /// An input that has no default is left out.
    /// There is no value to send in its place.
    Error "missing-required-input", from ["source"];
    Cluster: "nodePools: [{initialNodeCount: 1}]" => "nodePools: [{name: web, initialNodeCount: 1}]";

    /// A value cannot be converted to its field's type.
    /// A number in quotes can be, and passes; a word or a unit cannot.
    Error "type-mismatch", from ["hcl:expressions/type-constraints"];
    NodeConfig: "diskSizeGb: 100GB" => "diskSizeGb: 100";

    /// A variable, local, module or cluster is referred to and not declared.
    /// It is usually misspelt, or declared in another folder.
    Error "undefined-reference", from ["hcl:expressions/references"];
    Module: "description = var.purpose" => "description = \"The web shop\"";

    /// A `validation` block is false, and no more exact rule covers it.
    /// Terraform stops before it plans. The block may be the module's or your own.
    Error "variable-validation-failed", from ["source"];
    Typhoon: "os_image = \"flatcar-lts\"" => "os_image = \"flatcar-stable\"";

    /// An object has an attribute that its declared type lacks.
    /// Terraform drops it without a word, so the setting has no effect.
    Warning "unknown-object-attribute", from ["hcl:expressions/type-constraints"];
    FabricAutopilot: "enable_features = { binary_authorisation = true }"
        => "enable_features = { binary_authorization = true }";

    /// An expression has no value.
    /// A function refused its arguments, an index is out of range, or values depend on each other.
    Error "evaluation-failed", from ["hcl:expressions"];
    Module: "description = [\"shop\"][1]" => "description = [\"shop\"][0]";

    /// A file cannot be read, or a PATH declares nothing.
    /// Carrying on would report success on a configuration that nobody looked at.
    Error "unreadable-input", from [OWN];
    Yaml: "{apiVersion: v1, kind: Namespace, metadata: {name: events}}"
        => "{apiVersion: gkeel/v1, kind: Topic, metadata: {name: events}}";

    /// An input is valid, but gkeel cannot honour it.
    /// Leaving it out silently would make something other than what the file describes.
    Error "unsupported-input", from [OWN];
    Cluster: "description: !env PURPOSE" => "description: The web shop";

    /// An input is past a limit on size, nesting, expansion or the number of resources.
    /// The limits keep a damaged or hostile file from using up time and memory.
    Error "limit-exceeded", from [OWN];
    Terraform: "resource \"google_container_cluster\" \"shop\" {\n  count = 1000000\n  name = \"shop-${count.index}\"\n}"
        => "resource \"google_container_cluster\" \"shop\" {\n  count = 2\n  name = \"shop-${count.index}\"\n}";

    /// One resource is declared twice.
    /// The two declarations would undo each other's changes.
    Error "duplicate-resource", from [OWN];
    Yaml: "- {apiVersion: gkeel/v1, kind: Topic, metadata: {name: events}}\n\
           - {apiVersion: gkeel/v1, kind: Topic, metadata: {name: events}}"
        => "- {apiVersion: gkeel/v1, kind: Topic, metadata: {name: events}}";

    /// Two inputs say the same thing in ways that cannot both hold.
    /// gkeel does not guess which one was meant.
    Error "conflicting-inputs", from ["api"];
    Cluster: "initialNodeCount: 1\nnodePools: [{name: web}]" => "nodePools: [{name: web, initialNodeCount: 1}]";

    /// Terraform's Google provider refuses two arguments together, or one without another.
    /// A dozen conflict with `enable_autopilot`, whatever their values. `plan` and `apply` only warn of
    /// this, since gkeel does not use the provider.
    Error "provider-arguments-conflict", from ["github:hashicorp/terraform-provider-google"];
    Terraform: "resource \"google_container_cluster\" \"shop\" {\n  name = \"shop\"\n  enable_autopilot = true\n  enable_shielded_nodes = true\n}"
        => "resource \"google_container_cluster\" \"shop\" {\n  name = \"shop\"\n  enable_autopilot = true\n}";

    /// A file sets a field that only Google sets.
    /// It is not sent. It usually comes from pasting a description of a live cluster.
    Warning "read-only-field", from ["api"];
    Cluster: "currentMasterVersion: \"1.34\"" => "initialClusterVersion: \"1.34\"";

    /// A project is still a placeholder, such as `<project_id>`.
    /// It counts as unknown, so the rest can be checked but nothing can be planned.
    Warning "placeholder-project", from [OWN];
    Yaml: "{apiVersion: gkeel/v1, kind: Topic, metadata: {name: events, project: <project_id>}}"
        => "{apiVersion: gkeel/v1, kind: Topic, metadata: {name: events, project: demo-project}}";

    /// An allow comment names a rule that does not exist.
    /// It allows nothing.
    Warning "unknown-rule", from [OWN];
    NodeConfig: "spot: true # gkeel: allow(spot-and-preemtible)" => "spot: true # gkeel: allow(spot-and-preemptible)";

    /// A value is not among those known for its field.
    /// Google refuses a misspelt one. It is only a warning because the lists grow.
    Warning "enum-value-invalid" where has_schema by unknown_enum_values, from ["api"];
    Cluster: "releaseChannel: {channel: regular}" => "releaseChannel: {channel: REGULAR}";
}

/// With no likely candidate, up to this many values are listed.
const MOST_LISTED: usize = 8;

fn has_schema(kind: Kind) -> bool {
    kind.declaration().body.is_some()
}

fn unknown_enum_values<'a>(subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let mut found = Vec::new();
    if let Some(schema) = subject.resource.kind.schema() {
        walk(subject, schema, &mut found);
    }
    found
}

fn walk<'a>(
    holder: &Field<'a>,
    message: &'static gkeel_schema::Message,
    found: &mut Vec<Problem<'a>>,
) {
    for (key, node) in holder.node.as_map().into_iter().flatten().filter(|(_, node)| is_open(node))
    {
        let Some(field) = message.field(key) else { continue };
        let (Type::List(leaf) | Type::Map(leaf)) = &field.ty else {
            if matches!(field.ty, Type::Enum(_) | Type::Message(_)) {
                visit(&holder.child(key, node), &field.ty, found);
            }
            continue;
        };
        if matches!(**leaf, Type::Enum(_) | Type::Message(_)) {
            holder.items(key).iter().for_each(|item| visit(item, leaf, found));
            holder.entries(key).iter().for_each(|entry| visit(&entry.with(()), leaf, found));
        }
    }
}

fn visit<'a>(field: &Field<'a>, ty: &'static Type, found: &mut Vec<Problem<'a>>) {
    match ty {
        Type::Message(message) => walk(field, message, found),
        Type::Enum(known) => found.extend(unknown_value(field, known)),
        _ => {}
    }
}

fn unknown_value<'a>(field: &Field<'a>, known: &'static [&'static str]) -> Option<Problem<'a>> {
    let value =
        field.as_text().filter(|text| !text.value.is_empty() && !known.contains(&text.value))?;
    let choices = || known.iter().copied().filter(|one| !one.ends_with("_UNSPECIFIED"));
    let help = match closest(value.value, choices()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => {
            let more = if choices().count() > MOST_LISTED { ", and more" } else { "" };
            let listed: Vec<_> = choices().take(MOST_LISTED).collect();
            format!("the known values are `{}`{more}", listed.join("`, `"))
        }
    };
    let problem =
        value.problem(format!("{value} is {:?}, which is not a known value", value.value));
    Some(problem.help(help).fix(&value, surely_meant(value.value, choices())))
}
