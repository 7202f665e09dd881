//! One step while it runs: what it may use, how it waits, and when it must stop.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use gkeel_cloud::{Cloud, OUTAGE, QUIET};
use gkeel_live::{Plane, WorkloadName};
use gkeel_plan::{Goal, Plan, Settings, Step, StepId, Work};
use gkeel_spec::{Kind, Spec};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};

use crate::error::{Result, may_still_run};
use crate::{Error, Event, Options};

/// How long an interrupted step may take to end, so that a reply on its way can name an operation.
pub const LAST_WORD: Duration = Duration::from_millis(500);

/// Asks a run to start nothing new, and to stop waiting.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(watch::Sender<bool>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.send_replace(true);
    }

    pub fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn raised(&self) {
        drop(self.0.subscribe().wait_for(|raised| *raised).await);
    }

    /// The result of `work`, unless the interrupt comes first.
    pub async fn unless<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.raised() => None,
            result = work => Some(result),
        }
    }
}

/// The plan that the user agreed to, and what it was made from.
#[derive(Clone, Copy)]
pub struct Agreed<'a> {
    pub spec: &'a Spec,
    pub goal: Goal,
    pub settings: &'a Settings,
    pub plan: &'a Plan,
}

/// What the steps of one run share.
pub struct Run<'a> {
    pub cloud: &'a Cloud,
    pub agreed: Agreed<'a>,
    pub options: &'a Options,
    pub interrupt: &'a Interrupt,
    pub report: &'a dyn Fn(StepId, Event<'_>),
    /// The name under which it holds leases.
    pub holder: String,
    /// The leases that it holds, and until when each is certainly its own.
    pub leases: RefCell<BTreeMap<Plane, Instant>>,
    /// Pods that a drain has stopped waiting for, and that end with their nodes.
    pub abandoned: RefCell<BTreeSet<String>>,
    /// Jobs and the like that a drain is done with, although its nodes still record their debts.
    pub repaid_tasks: RefCell<BTreeSet<(Plane, WorkloadName)>>,
    /// Held by a drain. Two at once under one control plane would each take a workload's quarter.
    pub drains: RefCell<BTreeMap<Plane, Rc<Mutex<()>>>>,
    /// Held while a policy or a parent's list is read and written back, so that the run does not
    /// race itself.
    pub policy: Mutex<()>,
    /// The service accounts that it has created, and when.
    pub new_accounts: RefCell<BTreeMap<String, Instant>>,
}

pub struct Task<'a> {
    pub run: &'a Run<'a>,
    pub index: StepId,
    pub step: &'a Step,
    /// Its own view of the client, which carries the deadline of its current wait.
    cloud: Cloud,
    pub pending: Cell<Pending>,
    /// Whether it has emptied a node, and seen the replacements Ready.
    pub has_moved_pods: Cell<bool>,
    started: Instant,
    said: RefCell<String>,
    /// What the client or a wait has last said that it waits for.
    awaited: watch::Sender<String>,
}

/// A write whose outcome is not known yet.
#[derive(Default)]
pub enum Pending {
    #[default]
    Nothing,
    /// It was sent, and got no sure answer.
    Request,
    Operation(String),
}

impl<'a> Task<'a> {
    pub fn new(run: &'a Run<'a>, index: StepId, step: &'a Step) -> Self {
        let awaited = watch::Sender::<String>::default();
        let sender = awaited.clone();
        let cloud = run.cloud.patient().telling(move |text| drop(sender.send_replace(text.into())));
        let (pending, has_moved_pods, said) = Default::default();
        Self {
            run,
            index,
            step,
            cloud,
            pending,
            has_moved_pods,
            started: Instant::now(),
            said,
            awaited,
        }
    }

    /// Does the work unless it is interrupted. If it ends early, it tells what may still be running.
    pub async fn perform(&self) -> Result {
        let cut_short = async {
            self.run.interrupt.raised().await;
            sleep(LAST_WORD).await;
        };
        let error = tokio::select! {
            biased;
            result = self.work() => match result {
                Ok(()) => return Ok(()),
                Err(error) => error,
            },
            () = cut_short => Error::Interrupted { operation: None },
            () = self.narrate() => Error::Interrupted { operation: None },
        };
        let operation = match self.pending.take() {
            Pending::Nothing => return Err(error),
            // The step has looked at the resource since, and says what it found.
            Pending::Request if matches!(error, Error::Overtaken(_)) => return Err(error),
            Pending::Request => None,
            Pending::Operation(name) => Some(name),
        };
        if !matches!(error, Error::Interrupted { .. }) {
            return Err(Error::Unresolved { cause: Box::new(error), operation });
        }
        if operation.is_none() {
            self.warn(&may_still_run(None));
        }
        Err(Error::Interrupted { operation })
    }

    /// Once the step has taken a while, reports what it waits for. It lasts as long as the step.
    async fn narrate(&self) {
        let mut awaited = self.awaited.subscribe();
        tokio::time::sleep_until(self.started + QUIET).await;
        awaited.mark_changed();
        while awaited.changed().await.is_ok() {
            let text = awaited.borrow_and_update().clone();
            if !text.is_empty() {
                self.say(text);
            }
        }
    }

    async fn work(&self) -> Result {
        let _turn = match self.step.id.entry() {
            Some(_) => Some(self.run.policy.lock().await),
            None => None,
        };
        match &self.step.work {
            Work::Create(body) => self.create(body).await,
            Work::Edit(edit) => self.edit(edit).await,
            Work::Resize { from, to } => self.resize(*from, *to).await,
            Work::Delete { drained } => self.delete(*drained).await,
            Work::Settle if self.step.id.kind == Kind::InstanceGroupManager => {
                self.await_stable(true).await
            }
            Work::Settle => self.settle().await,
            Work::AwaitDeletion => self.await_deletion().await,
            Work::Grant(grants) => self.grant(grants).await,
            Work::LookAgain => self.look_again().await,
            Work::Compare { declared } => self.compare_successor(declared).await,
            Work::Plane(work) => self.work_on_plane(work).await,
            Work::Lock => self.lock().await,
            Work::AwaitNodes(count) => self.await_nodes(*count).await,
            Work::Drain { destinations } => {
                self.live().await?.iter().try_for_each(|live| self.require_as_planned(live))?;
                self.drain_pool(destinations).await
            }
            Work::Cordon => self.cordon_pool().await,
            Work::Uncordon => self.keep_nodes(|node| node.pool() == Some(&self.step.id.name)).await,
            Work::Roll(size) => self.roll(*size).await,
        }
    }

    pub fn cloud(&self) -> &Cloud {
        &self.cloud
    }

    /// The control plane that the step's nodes answer to.
    pub fn plane(&self) -> Plane {
        self.step.plane()
    }

    /// Reports what the step is doing, unless it has just said so.
    pub fn say(&self, text: impl Into<String>) {
        let text = text.into();
        // Whatever was waited for before is out of date, and must not be narrated later.
        self.awaited.send_if_modified(|awaited| {
            awaited.clear();
            false
        });
        if self.said.replace(text.clone()) != text {
            (self.run.report)(self.index, Event::Progress(&text));
        }
    }

    /// As [`Self::say`], but only once the step has taken five seconds.
    pub fn say_if_slow(&self, text: impl Into<String>) {
        self.awaited.send_replace(text.into());
    }

    pub fn warn(&self, text: &str) {
        (self.run.report)(self.index, Event::Warning(text));
    }

    /// Fails if nothing new may be started. If an outage has let the step's lease lapse, it waits
    /// until the lease is renewed, which succeeds only if nobody else has held it meanwhile.
    /// Returns whether it had to wait.
    pub async fn may_write(&self) -> Result<bool> {
        if self.run.interrupt.is_raised() {
            return Err(Error::Interrupted { operation: None });
        }
        let Some(plane) = &self.step.lease else { return Ok(false) };
        let (mut wait, mut waited) = (self.wait(OUTAGE), false);
        loop {
            let end = self.run.leases.borrow().get(plane).copied();
            match end {
                Some(end) if Instant::now() < end => return Ok(waited),
                Some(_) if !wait.is_over() => wait.pause_for("the lease to be renewed").await?,
                _ => return Err(Error::LeaseLost),
            }
            waited = true;
        }
    }

    pub async fn sleep(&self, duration: Duration) -> Result {
        tokio::select! {
            biased;
            () = self.run.interrupt.raised() => Err(Error::Interrupted { operation: None }),
            () = sleep(duration) => Ok(()),
        }
    }
}
