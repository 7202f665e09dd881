//! What the names and places of a control plane's parts follow from, and how one part is made.

use gkeel_gke::link;
use gkeel_keys::Subject;
use gkeel_spec::{
    Id, Kind, Node, Options, Origin, PlaneId, PlaneTie, Query, Resource, Survey, Value, region_of,
};
use serde_json::{Value as Json, json};

use super::Ask;
use crate::pool::derived;

pub struct Layout<'a> {
    pub declared: &'a Resource,
    pub name: &'a str,
    pub subject: Subject,
    /// The zone of each controller. It is unknown until the cloud has been asked.
    pub zones: Vec<Node>,
    pub has_live_controller: bool,
}

impl<'a> Layout<'a> {
    /// Fails with the first value that it cannot do without, and that is unknown.
    pub fn of(declared: &'a Resource, ask: Ask<'_>) -> Result<Self, Box<Node>> {
        let fields =
            ["dnsZone", "dnsZoneName", "controllers.count", "networking", "httpLoadBalancing"];
        let needed = fields.into_iter().filter_map(|field| declared.body.at(field));
        let mut needed = [&declared.name, &declared.location].into_iter().chain(needed);
        if let Some(unknown) = needed.find(|node| node.is_unknown()) {
            return Err(Box::new(unknown.clone()));
        }
        let name = declared.name.as_str().unwrap_or_default();
        let subject = Subject::of(declared);
        let mut layout =
            Self { declared, name, subject, zones: Vec::new(), has_live_controller: false };
        layout.place_controllers(ask);
        Ok(layout)
    }

    /// Controllers take the region's zones in turn. One that is live stays where it is, even if the
    /// region has gained a zone since.
    fn place_controllers(&mut self, ask: Ask<'_>) {
        let region = self.declared.location.as_str().unwrap_or_default();
        let project = self.declared.project.as_str().map(str::to_owned);
        let mut about = |query: &dyn Fn(String) -> Query| ask(query(project.clone()?));
        let all = about(&|project| Query::Zones { project }).unwrap_or_default();
        let listed = about(&|project| Query::Survey(Survey { kind: Kind::Instance, project }));
        let listed = listed.unwrap_or_default();

        let names = all.as_array().into_iter().flatten().filter_map(|zone| zone["name"].as_str());
        // A zone such as `us-central1-ai1a` has accelerators alone.
        let is_general = |zone: &&str| region_of(zone) == region && zone.len() == region.len() + 2;
        let mut zones: Vec<_> = names.filter(is_general).collect();
        zones.sort_unstable();
        let paths = listed["paths"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let live: Vec<_> = paths.filter_map(|path| Id::parse(Kind::Instance, path)).collect();
        for index in 0..self.subject.members.len() {
            let own = live.iter().find(|id| id.name == self.controller_name(index));
            self.has_live_controller |= own.is_some();
            let zone = match (own, zones.iter().cycle().nth(index)) {
                (Some(own), _) => own.location.as_str().into(),
                (None, Some(zone)) if listed["complete"] == true => (*zone).into(),
                (None, Some(_)) => {
                    Value::Unknown("the whole list of the project's machines".into())
                }
                (None, None) => {
                    Value::Unknown(format!("zone {} of {region}", index % 3 + 1).into())
                }
            };
            self.zones.push(Node::new(zone, self.supplied()));
        }
    }

    pub fn controller_name(&self, index: usize) -> String {
        PlaneId::controller_name(self.name, index)
    }

    /// The origin of what gkeel supplies.
    pub fn supplied(&self) -> Origin {
        self.declared.supplied()
    }

    pub fn get(&self, path: &str) -> Node {
        self.declared.body.at(path).cloned().unwrap_or_default()
    }

    pub fn list(&self, items: impl IntoIterator<Item = Node>) -> Node {
        Node::new(Vec::from_iter(items), self.supplied())
    }

    pub fn node(&self, json: &Json) -> Node {
        Node::from_json(json, &self.supplied())
    }

    /// A path in the project. While that is unknown the path is relative, which the API takes too.
    pub fn path(&self, rest: &str) -> String {
        let project = self.declared.project.as_str();
        project.map_or_else(|| rest.to_owned(), |project| format!("projects/{project}/{rest}"))
    }

    /// The path of a global part, from what follows the control plane's name in its own.
    pub fn global(&self, kind: Kind, suffix: &str) -> String {
        self.path(&format!("global/{}/{}{suffix}", kind.collection(), self.name))
    }

    pub fn in_zone(&self, zone: &Node, collection: &str, name: &Node) -> Node {
        let Some(zone) = zone.as_str() else { return zone.clone() };
        derived(name, |name| self.path(&format!("zones/{zone}/{collection}/{}", link::name(name))))
    }

    /// A global part whose name is the control plane's and then `suffix`.
    pub fn part(&self, kind: Kind, suffix: &str, body: &Json) -> Resource {
        self.placed(
            kind,
            Node::default(),
            self.node(&json!(format!("{}{suffix}", self.name))),
            body,
        )
    }

    pub fn placed(&self, kind: Kind, location: Node, name: Node, body: &Json) -> Resource {
        let declared = self.declared;
        let mut body = self.node(body);
        body.set("name", name.clone());
        Resource {
            options: Options {
                plane: Some(PlaneTie::to(self.name)),
                protection: declared.options.protection.clone(),
                prevent_destroy: declared.options.prevent_destroy.clone(),
                ..Options::default()
            },
            dialect: declared.dialect.clone(),
            origin: declared.origin.clone(),
            ..Resource::new(kind, declared.project.clone(), location, name, body)
        }
    }

    /// The record that gives `host` the address which is at `pointer` in the live `target`.
    pub fn record(&self, host: &str, target: &Resource, pointer: &str, ask: Ask<'_>) -> Resource {
        let live = target.id().and_then(|id| ask(Query::Resource(id)));
        let address = live.as_ref().and_then(|live| live.pointer(pointer)?.as_str());
        let unknown =
            || Value::Unknown(format!("the address of {}", target.shown_id().name).into());
        let address = Node::new(address.map_or_else(unknown, Value::from), self.supplied());
        let name = self.node(&json!(format!("{host}.")));
        let body = json!({"type": "A", "ttl": 300});
        let mut record = self.placed(Kind::DnsRecord, self.get("dnsZoneName"), name, &body);
        record.body.set("rrdatas", self.list([address]));
        record.options.plane = Some(PlaneTie { points_at: target.id(), ..PlaneTie::to(self.name) });
        record
    }
}
