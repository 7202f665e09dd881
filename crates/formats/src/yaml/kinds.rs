//! From a document to its resource, for every kind that has no reader of its own.

use gkeel_diag::Diagnostic;
use gkeel_diag::rule::{
    CONFLICTING_INPUTS, MISSING_REQUIRED_INPUT, OWNERSHIP_LABEL_RESERVED, UNSUPPORTED_INPUT,
};
use gkeel_kinds::{ClusterTie, Create};
use gkeel_schema::Type;
use gkeel_spec::{FieldPath, Map, Node, Origin, Resource, Value, region_of};

use super::decode::unreadable;
use super::{Document, Reader};

impl Reader<'_> {
    /// The decoded `spec`, which is an empty map when there is none.
    pub(super) fn body(&mut self, document: &Document) -> Node {
        match document.entry("spec").zip(document.kind.schema()) {
            Some((entry, schema)) => self.decoder.entry(entry, &Type::Message(schema)),
            None => Node::new(Map::default(), document.origin.clone()),
        }
    }

    /// The document's own project, else the command line's, else an unknown.
    pub(super) fn project(&self, document: &Document) -> Node {
        document.metadata.at("project").cloned().unwrap_or_else(|| {
            let project = self.settings.project.as_deref();
            let value = project.map_or_else(|| Value::Unknown("project".into()), Value::from);
            Node::new(value, Origin { span: document.metadata.origin.key, ..Origin::default() })
        })
    }

    /// The resource that a document declares, with its options.
    pub(super) fn resource(&mut self, document: &Document, mut body: Node) -> Resource {
        let (kind, name) = (document.kind.kind, document.meta("name"));
        self.verify_name(body.remove("name"), &name);
        if kind.calls().is_some_and(|it| matches!(it.create, Create::Post | Create::PostUnder(_))) {
            body = with_name(body, &name);
        }
        let location = document.meta("location");
        let resource = Resource::new(kind, self.project(document), location, name, body);
        Resource { options: self.options(document), origin: document.origin.clone(), ..resource }
    }

    pub(super) fn add(&mut self, resource: Resource) {
        for path in ["labels", "resourceLabels", "config.labels", "config.resourceLabels"] {
            let labels = resource.body.at(path).and_then(Node::as_map).into_iter().flatten();
            for (key, label) in labels.filter(|(key, _)| key.starts_with("gkeel")) {
                let message = format!("the label `{key}` in `{path}` is reserved");
                let error = Diagnostic::error(OWNERSHIP_LABEL_RESERVED, message);
                let help =
                    "gkeel marks what it owns with keys that start with `gkeel`; use another";
                self.decoder.report(error.at(label.origin.anchor()).help(help));
            }
        }
        self.resources.push(resource);
    }

    fn verify_name(&mut self, in_spec: Option<Node>, name: &Node) {
        let Some(in_spec) = in_spec else { return };
        let short = in_spec.as_str().map(gkeel_gke::link::name);
        if short.zip(name.as_str()).is_some_and(|(short, name)| short != name) {
            let error = Diagnostic::error(CONFLICTING_INPUTS, "`spec.name` is not `metadata.name`")
                .at(in_spec.origin.span)
                .label(name.origin.span, "the name is given here")
                .help("remove `spec.name`");
            self.decoder.report(error);
        }
    }

    /// A field that must be there. If it is not, that is reported and it is unknown.
    pub(super) fn required(&mut self, holder: &Node, key: &str, message: &str) -> Node {
        holder.at(key).cloned().unwrap_or_else(|| {
            let error = Diagnostic::error(MISSING_REQUIRED_INPUT, message);
            self.decoder.report(error.at(holder.origin.anchor()));
            unreadable(holder.origin.clone())
        })
    }
}

pub(super) fn with_name(mut body: Node, name: &Node) -> Node {
    if let Some(map) = body.as_map_mut() {
        map.insert_before(0, "name".to_owned(), name.clone());
    }
    body
}

/// Reads a document by its kind's declaration alone.
pub(super) fn read_plain(reader: &mut Reader<'_>, document: &Document) {
    let body = reader.body(document);
    let mut resource = reader.resource(document, body);
    let kind = resource.kind;
    resource.cluster = match kind.declaration().cluster {
        ClusterTie::None | ClusterTie::Beneath => None,
        ClusterTie::Inside => Some(reader.parent_cluster(document)),
        ClusterTie::Serves => {
            document.metadata.at("cluster").map(|name| reader.served_cluster(document, name))
        }
        ClusterTie::Field(field) => {
            let message = format!("a {kind} needs `spec.{field}`");
            let written = reader.required(&resource.body, field, &message);
            let cluster = reader.served_cluster(document, &written);
            let path = cluster.id().map(|id| id.to_string().into());
            let path = path.unwrap_or_else(|| Value::Unknown("project".into()));
            resource.body.set(field, Node::new(path, written.origin));
            if resource.location.is_null() {
                resource.location = cluster.location.clone();
                if let Some(location) = cluster.location.as_str() {
                    resource.location.value = region_of(location).into();
                }
            }
            Some(cluster)
        }
    };
    if let (Some(cluster), None) = (&resource.cluster, document.metadata.at("project")) {
        resource.project = cluster.project.clone();
    }
    if let Some(keys) = resource.body.remove("md5AuthenticationKeys") {
        keys.origin.span.into_iter().for_each(|span| reader.decoder.sources.conceal(span));
        let error =
            Diagnostic::error(UNSUPPORTED_INPUT, "gkeel does not manage the keys of BGP sessions");
        reader.decoder.report(error.at(keys.origin.place_of_key()));
    }
    let entries = take_entries(reader, &mut resource);
    reader.add(resource);
    reader.resources.extend(entries);
}

/// Makes a resource of each entry of a list such as a router's `nats`.
fn take_entries(reader: &mut Reader<'_>, parent: &mut Resource) -> Vec<Resource> {
    let mut entries = Vec::new();
    for (kind, list) in parent.kind.entries() {
        let written = parent.body.remove(list).unwrap_or_default();
        let mut options = parent.options.clone();
        options.ignore.retain(|path| path.segments() == [list]);
        options.ignore.fill(FieldPath::default());
        for mut body in written.as_list().unwrap_or_default().iter().cloned() {
            let mut name =
                reader.required(&body, "name", &format!("each of `{list}` needs a `name`"));
            body.remove("name");
            match (parent.name.as_str(), name.as_str()) {
                (Some(parent), Some(own)) => name.value = format!("{parent}/{own}").into(),
                _ => name = unreadable(name.origin),
            }
            let (options, origin) = (options.clone(), body.origin.clone());
            entries.push(Resource { kind, name, body, options, origin, ..parent.clone() });
        }
    }
    entries
}

pub(super) fn read_config_map(reader: &mut Reader<'_>, document: &Document) {
    let mut body = reader.body(document);
    if let Some(entry) = document.entry("data") {
        if let Some(other) = body.get("data") {
            let error =
                Diagnostic::error(CONFLICTING_INPUTS, "both `data` and `spec.data` are set");
            reader
                .decoder
                .report(error.at(entry.key_span).label(other.origin.key, "also set here"));
        }
        body.set("data", reader.decoder.entry(entry, &Type::Map(Box::new(Type::String))));
    }
    let mut map = reader.resource(document, body);
    let cluster = reader.parent_cluster(document);
    map.project = cluster.project.clone();
    map.location =
        document.metadata.at("namespace").cloned().unwrap_or_else(|| Node::of("default"));
    map.options.shared =
        (map.location.as_str(), map.name.as_str()) == (Some("kube-system"), Some("kube-dns"));
    map.cluster = Some(cluster);
    reader.add(map);
}
