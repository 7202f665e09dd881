//! A sandbox with a client on it, and short ways to plan, apply and look.
//!
//! Tests are `#[tokio::test(start_paused = true)]`, so that every wait is over at once.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use gkeel_apply::{Agreed, Event, Interrupt, Options, Outcome};
use gkeel_cloud::{Cloud, Error, Reply, Transport};
use gkeel_diag::{Sources, Text};
use gkeel_engine::{Configuration, Job};
use gkeel_formats::Input;
use gkeel_live::Observed;
use gkeel_plan::{Goal, Plan, Settings};
use gkeel_sandbox::{Config, Faults, Request, Response, Sandbox};
use gkeel_spec::Spec;
use serde_json::Value as Json;
use tokio::sync::Notify;

/// The cluster that [`cluster`] declares. It is zonal, so a pool's size is its number of nodes.
pub const CLUSTER: &str = "projects/p/locations/us-east1-b/clusters/c";

/// A document for the cluster `c`, with the inside of its `spec` in flow style.
pub fn cluster(spec: &str) -> String {
    document("Cluster", "name: c, location: us-east1-b", spec)
}

/// The cluster `c` with these pools, each the inside of a flow mapping.
pub fn pools(pools: &[&str]) -> String {
    cluster(&format!("nodePools: [{{{}}}]", pools.join("}, {")))
}

/// A document in the project `p`. Several can be concatenated.
pub fn document(kind: &str, metadata: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: gkeel/v1\nkind: {kind}\nmetadata: {{project: p, {metadata}}}\nspec: {{{spec}}}\n"
    )
}

/// Stands between a client and the sandbox. It usually ends in [`Sandbox::handle`].
type Tap = Box<dyn FnMut(&Sandbox, Request) -> Response>;

struct Shared {
    sandbox: Rc<Sandbox>,
    tap: RefCell<Tap>,
}

struct Wire(Rc<Shared>);

impl Transport for Wire {
    fn send<'a>(
        &'a self,
        request: &'a gkeel_cloud::Request,
    ) -> LocalBoxFuture<'a, gkeel_cloud::Result<Reply>> {
        Box::pin(async move {
            let path = format!("/{}", request.endpoint_path());
            let request = Request::new(request.method.as_str(), &path, &request.body);
            let response = self.0.tap.borrow_mut()(&self.0.sandbox, request);
            // Others get their turn while a reply is on its way.
            tokio::task::yield_now().await;
            match response.is_lost() {
                true => Err(Error::NoReply { host: "the sandbox".into(), cause: "lost".into() }),
                false => Ok(Reply { status: response.status, body: response.body }),
            }
        })
    }
}

/// One user of a sandbox.
pub struct World {
    pub sandbox: Rc<Sandbox>,
    pub cloud: Cloud,
    /// The path of the cluster that [`World::pools`] and [`World::site`] look at.
    pub cluster: String,
    pub settings: Settings,
    pub options: Options,
    pub interrupt: Interrupt,
    shared: Rc<Shared>,
    planned_last: RefCell<(Spec, Goal)>,
}

/// What came of carrying out a plan. With an obstacle, nothing is tried.
pub struct Report {
    pub plan: Plan,
    pub outcomes: Vec<Outcome>,
    /// The progress and warnings of all steps.
    pub said: Vec<String>,
}

impl World {
    /// Operations take as long as they do at Google.
    pub fn new() -> Self {
        Self::open(Config { time_scale: Some(1.0), log: true, ..Config::default() })
    }

    pub fn open(config: Config) -> Self {
        Self::on(Rc::new(Sandbox::open(config).unwrap()))
    }

    /// Another user of this sandbox, with a connection and flags of their own.
    pub fn on(sandbox: Rc<Sandbox>) -> Self {
        let tap: RefCell<Tap> = RefCell::new(Box::new(Sandbox::handle));
        let shared = Rc::new(Shared { sandbox: sandbox.clone(), tap });
        let (settings, options, interrupt) = Default::default();
        let cloud = Cloud::new(Wire(shared.clone()));
        Self {
            sandbox,
            cloud,
            cluster: CLUSTER.to_owned(),
            settings,
            options,
            interrupt,
            shared,
            planned_last: RefCell::default(),
        }
    }

    pub async fn with(yaml: &str) -> Self {
        let world = Self::new();
        world.converge(yaml).await;
        world.writes();
        world
    }

    /// Sends this user's requests through `tap` from now on.
    pub fn tap(&self, tap: impl FnMut(&Sandbox, Request) -> Response + 'static) {
        *self.shared.tap.borrow_mut() = Box::new(tap);
    }

    /// From now on the sandbox shows these fields as `sandbox serve --rewrite` would.
    pub fn rewrite(&self, fields: &[&str]) {
        let rewrites = fields.iter().map(|field| field.parse().unwrap()).collect();
        self.sandbox.set_faults(Faults { rewrites, ..Faults::default() });
    }

    /// Reads the text, answering its look-ups. It must have no mistake.
    pub async fn read(&self, yaml: &str) -> gkeel_cloud::Result<Spec> {
        let input = Input::Stdin(Text { content: yaml.to_owned(), ..Text::default() });
        let mut settings = gkeel_formats::Settings::default();
        loop {
            let reading = gkeel_formats::read(&input, &settings, &Sources::default());
            assert!(!reading.has_errors(), "{yaml}\n{:#?}", reading.diagnostics);
            let queries = reading.spec.queries.iter().cloned();
            let open: BTreeSet<_> = queries.filter(|q| settings.answers.get(q).is_none()).collect();
            if open.is_empty() {
                return Ok(reading.spec);
            }
            let mut observed = Observed::default();
            let answers = self.cloud.answer(&open, &mut observed).await?;
            std::sync::Arc::make_mut(&mut settings.answers).add(answers);
        }
    }

    /// Every plan is audited.
    pub async fn try_plan(&self, spec: &Spec, goal: Goal) -> gkeel_cloud::Result<Plan> {
        self.planned_last.replace((spec.clone(), goal));
        let mut observed = Observed::default();
        let plan =
            gkeel_apply::make_plan(&self.cloud, spec, &mut observed, goal, &self.settings).await?;
        assert_eq!(gkeel_plan::audit(&plan), [], "{:#?}", steps(&plan));
        Ok(plan)
    }

    pub async fn plan_for(&self, yaml: &str, goal: Goal) -> Plan {
        self.try_plan(&self.read(yaml).await.unwrap(), goal).await.unwrap()
    }

    pub async fn plan(&self, yaml: &str) -> Plan {
        self.plan_for(yaml, Goal::Converge).await
    }

    /// Runs the plan that this user made last.
    pub async fn run(&self, plan: Plan) -> Report {
        let said = RefCell::new(Vec::new());
        let listen = |_, event: Event<'_>| {
            if let Event::Progress(text) | Event::Warning(text) = event {
                said.borrow_mut().push(text.to_owned());
            }
        };
        let (spec, goal) = self.planned_last.borrow().clone();
        let agreed = Agreed { spec: &spec, goal, settings: &self.settings, plan: &plan };
        let outcomes = match plan.obstacles.is_empty() {
            true => {
                gkeel_apply::apply(&self.cloud, agreed, &self.options, &self.interrupt, &listen)
                    .await
            }
            false => Vec::new(),
        };
        Report { plan, outcomes, said: said.take() }
    }

    pub async fn apply(&self, yaml: &str) -> Report {
        self.run(self.plan(yaml).await).await
    }

    /// The whole pipeline, as the command line has it.
    pub fn job(&self, yaml: &str, goal: Goal) -> Job {
        let configuration =
            Configuration::read(Input::Stdin(yaml.into()), Default::default(), &Default::default())
                .unwrap();
        let (cloud, settings) = (self.cloud.clone(), self.settings.clone());
        Job {
            cloud,
            configuration,
            goal,
            settings,
            allowed: Vec::new(),
            narrowing: Default::default(),
        }
    }

    /// An apply that goes on to verify its result.
    pub async fn finish(&self, yaml: &str) -> gkeel_engine::Report {
        let job = self.job(yaml, Goal::Converge);
        job.run(job.plan().await.unwrap(), &self.options, &self.interrupt, &|_| {}).await
    }

    pub async fn destroy(&self, yaml: &str) -> Report {
        self.run(self.plan_for(yaml, Goal::Destroy).await).await
    }

    /// An apply that must succeed, harm no pod, and leave nothing to do.
    pub async fn converge(&self, yaml: &str) -> Report {
        let harm = self.sandbox.harm().unwrap();
        let report = self.apply(yaml).await;
        assert_eq!(report.problems(), "", "{:#?}", steps(&report.plan));
        assert_eq!(self.sandbox.harm().unwrap(), harm);
        let rest = self.plan(yaml).await;
        assert!(rest.changes.is_empty() && rest.steps.is_empty(), "{:#?}", rest.changes);
        report
    }

    /// An apply that dies at the first write whose [`describe`]d form holds `words`, once the
    /// sandbox has carried that out.
    pub async fn crash_at(&self, yaml: &str, words: &'static str) {
        let died = Rc::new(Notify::new());
        let (signal, mut dead) = (died.clone(), false);
        self.tap(move |sandbox, request| {
            if dead {
                return Response::LOST;
            }
            dead = request.is_write() && describe(&request).contains(words);
            if dead {
                signal.notify_one();
            }
            sandbox.handle(request)
        });
        tokio::select! {
            biased;
            () = died.notified() => self.tap(Sandbox::handle),
            report = self.apply(yaml) => panic!("no write held {words}: {}", report.problems()),
        }
    }

    /// The [`describe`]d writes since the last call.
    pub fn writes(&self) -> Vec<String> {
        let log = self.sandbox.take_log().into_iter().map(|exchange| exchange.request);
        log.filter(Request::is_write).map(|request| describe(&request)).collect()
    }

    /// Reads `/API/VERSION/PATH` behind the client's back.
    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        self.sandbox.call("GET", path, &Json::Null).unwrap()
    }

    /// The live pools of the cluster `c`, oldest first.
    pub fn pools(&self) -> Vec<Json> {
        list(&self.get(&format!("/container/v1beta1/{}", self.cluster))["nodePools"])
    }

    pub fn pool_names(&self) -> Vec<String> {
        self.pools().iter().map(|pool| text(&pool["name"])).collect()
    }
}

impl Report {
    /// The obstacles and the failed or interrupted steps, a line each. Empty if all went well.
    pub fn problems(&self) -> String {
        let obstacles = self.plan.obstacles.iter().map(|o| format!("{}: {o}\n", o.reason.id()));
        let steps = self.plan.steps.iter().zip(&self.outcomes);
        let failures = steps.filter_map(|(step, outcome)| match outcome {
            Outcome::Done | Outcome::NotTried => None,
            Outcome::Failed(error) => Some(format!("{step}: {error}\n")),
            Outcome::Interrupted { .. } => Some(format!("{step}: interrupted\n")),
        });
        obstacles.chain(failures).collect()
    }

    #[track_caller]
    pub fn assert_fails(&self, words: &[&str]) {
        let problems = self.problems();
        assert!(words.iter().all(|word| problems.contains(word)), "{words:?} in: {problems}");
    }
}

/// `METHOD /path body`.
pub fn describe(request: &Request) -> String {
    let body = String::from_utf8_lossy(&request.body);
    format!("{} {} {body}", request.method, request.path_and_query)
}

pub fn steps(plan: &Plan) -> Vec<String> {
    plan.steps.iter().map(ToString::to_string).collect()
}

/// Each change as `action name`.
pub fn changes(plan: &Plan) -> Vec<String> {
    plan.changes.iter().map(|change| format!("{} {}", change.action, change.id.name)).collect()
}

/// The notes on all changes, a line each.
pub fn notes(plan: &Plan) -> String {
    plan.changes.iter().flat_map(|change| &change.notes).map(|note| format!("{note}\n")).collect()
}

pub fn list(value: &Json) -> Vec<Json> {
    value.as_array().cloned().unwrap_or_default()
}

pub fn text(value: &Json) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
