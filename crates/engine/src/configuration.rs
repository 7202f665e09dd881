//! A configuration, and the look-ups that make its unknown values known.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use gkeel_check::Finding;
use gkeel_cloud::{Cloud, SecretsPending};
use gkeel_diag::{Diagnostic, Files, RuleId, Sources};
use gkeel_formats::{Input, Settings};
use gkeel_live::Observed;
use gkeel_plan::Goal;
use gkeel_spec::{Answers, Coverage, Login, Query, Spec};

use crate::{Cause, Failure, Findings, threads};

/// One reading of a configuration. It has no error in it.
#[derive(Default)]
pub struct ValidReading {
    pub spec: Spec,
    pub warnings: Vec<Diagnostic>,
    pub sources: Arc<Sources>,
}

pub struct Configuration {
    /// None for one that a saved plan holds.
    files: Option<(Input, Settings)>,
    /// As it reads with no look-up answered. It may be a sample, until the whole has been read so.
    offline: RefCell<Arc<ValidReading>>,
    logins: Vec<Login>,
}

impl ValidReading {
    fn new(input: &Input, settings: &Settings, disk: &Files) -> Result<Self, Failure> {
        let sources = Arc::new(Sources::on(disk));
        let reading = gkeel_formats::read(input, settings, &sources);
        if let Some(path) = disk.missed() {
            let problem = format!(
                "the configuration now needs {}, which was not read for the plan that was shown",
                path.display()
            );
            return Err(Failure::new(problem).hint("run the command again"));
        }
        let has_errors = reading.has_errors();
        let read = Self { spec: reading.spec, warnings: reading.diagnostics, sources };
        // A sample is no basis for a report, nor for choosing between identities.
        if read.spec.is_sample && (has_errors || read.spec.logins.len() > 1) {
            return Self::new(input, &Settings { may_sample: false, ..settings.clone() }, disk);
        }
        match has_errors {
            true => {
                let findings = read.show(read.check(&[]));
                let gaps = match read.spec.coverage {
                    Coverage::WholeExcept(gaps) => gaps,
                    Coverage::Unchecked => Vec::new(),
                };
                Err(Failure { findings, gaps: gaps.into(), ..Cause::Unreadable.into() })
            }
            false => Ok(read),
        }
    }

    pub(crate) fn open_queries(&self, answers: &Answers) -> BTreeSet<Query> {
        self.spec.queries.iter().filter(|query| answers.get(query).is_none()).cloned().collect()
    }

    pub(crate) fn has_secrets(&self) -> bool {
        self.spec.may_read_state
            || self.spec.resources.iter().any(|it| it.body.any(&|node| node.origin.secret))
            || !self.sources.secrets().is_empty()
    }

    fn is_final(&self, answers: &Answers) -> bool {
        !self.spec.is_sample && self.open_queries(answers).is_empty()
    }

    /// The reader's warnings and the rules' findings, without those of the `allowed` rules.
    pub(crate) fn check(&self, allowed: &[RuleId]) -> Vec<Finding> {
        self.check_as(&self.spec, allowed)
    }

    /// The same, with `spec` in the place of what was read.
    pub(crate) fn check_as(&self, spec: &Spec, allowed: &[RuleId]) -> Vec<Finding> {
        let options = gkeel_check::Options { allow: allowed.to_vec(), ..Default::default() };
        gkeel_check::check(spec, &self.warnings, &self.sources, &options)
    }

    pub(crate) fn show(&self, findings: Vec<Finding>) -> Findings {
        let diagnostics = findings.into_iter().map(|finding| finding.diagnostic).collect();
        Findings { diagnostics, sources: self.sources.clone() }
    }
}

impl Configuration {
    /// If the settings allow a sample, a mistake in the rest is found by [`Self::look_up`].
    pub fn read(input: Input, settings: Settings, disk: &Files) -> Result<Self, Failure> {
        let offline = ValidReading::new(&input, &settings, disk)?;
        Ok(Self::new(offline, Some((input, Settings { may_sample: false, ..settings }))))
    }

    /// One that was read and checked when a plan was saved.
    pub fn stored(spec: Spec) -> Self {
        Self::new(ValidReading { spec, ..ValidReading::default() }, None)
    }

    fn new(offline: ValidReading, files: Option<(Input, Settings)>) -> Self {
        Self { files, logins: offline.spec.logins.clone(), offline: Arc::new(offline).into() }
    }

    pub fn logins(&self) -> &[Login] {
        &self.logins
    }

    pub(crate) fn is_stored(&self) -> bool {
        self.files.is_none()
    }

    /// As it reads with no look-up answered.
    pub fn offline(&self) -> Arc<ValidReading> {
        self.offline.borrow().clone()
    }

    /// The work of reading all of it with these answers, for any thread to do.
    pub(crate) fn reader(
        &self,
        answers: &Arc<Answers>,
    ) -> Option<impl Fn() -> Result<ValidReading, Failure> + Send + Sync + use<>> {
        let (input, settings) = self.files.clone()?;
        let settings = Settings { answers: answers.clone(), ..settings };
        let disk = self.offline().sources.disk.clone();
        Some(move || ValidReading::new(&input, &settings, &disk))
    }

    /// All of it, with these answers. It is read on another thread, so that requests go on.
    pub(crate) async fn read_with(
        &self,
        answers: &Arc<Answers>,
    ) -> Result<Arc<ValidReading>, Failure> {
        let offline = self.offline();
        let is_news = offline.spec.is_sample || !answers.is_empty();
        let Some(reader) = self.reader(answers).filter(|_| is_news) else { return Ok(offline) };
        let read = Arc::new(threads::start(&offline.spec, reader).await?);
        if answers.is_empty() {
            self.offline.replace(read.clone());
        }
        Ok(read)
    }

    /// A mistake beyond the sample must not stay hidden while Google does not answer.
    async fn read_whole_if_slow(&self) -> Result<Arc<ValidReading>, Failure> {
        tokio::time::sleep(Duration::from_secs(1)).await;
        self.read_with(&Arc::default()).await
    }

    /// Reads it again until every look-up is answered. What a plan for `goal` will need is looked
    /// at meanwhile, so `when_final` is given the last reading as soon as there is one. The caller sees to
    /// the listings of `apart`.
    pub async fn look_up(
        &self,
        cloud: &Cloud,
        goal: Goal,
        apart: &BTreeSet<Query>,
        when_final: impl Fn(&Arc<ValidReading>),
    ) -> Result<(Arc<ValidReading>, Observed), Failure> {
        let mut read = self.offline();
        let (mut answers, mut observed) = (Arc::<Answers>::default(), Observed::default());
        if read.is_final(&answers) {
            when_final(&read);
        }
        // A secret may be computed from an answer, and stand in a reply that came before it.
        let pending = read.has_secrets().then(SecretsPending::begin);
        // Each round but a sample's answers a new query, and a configuration has only so many.
        while !read.is_final(&answers) {
            let mut open = read.open_queries(&answers);
            let listings: BTreeSet<_> = open.iter().map(Query::listing).collect();
            let mut others = gkeel_plan::first_needs(&read.spec, goal);
            others.retain(|it| !apart.contains(&it.listing()));
            others
                .retain(|it| !listings.contains(&it.listing()) && !observed.covers(&it.listing()));
            let mut meanwhile = Observed::default();
            let next = async {
                cloud.observe(&mut observed, &open).await?;
                if read.spec.is_sample {
                    // The other blocks will ask about the other resources of the same listings.
                    let listed = observed.resources.keys().filter(|id| id.cluster.is_none());
                    let listed = listed.cloned().map(Query::Resource);
                    open.extend(listed.filter(|it| listings.contains(&it.listing())));
                }
                Arc::make_mut(&mut answers).add(cloud.answer(&open, &mut observed).await?);
                let next = self.read_with(&answers).await?;
                if next.is_final(&answers) {
                    when_final(&next);
                }
                Ok::<_, Failure>(next)
            };
            let rest = async { Ok(cloud.observe(&mut meanwhile, &others).await?) };
            let round = async { tokio::try_join!(next, rest) };
            (read, ()) = tokio::select! {
                biased;
                round = round => round?,
                Err(mistake) = self.read_whole_if_slow(), if read.spec.is_sample => return Err(mistake),
            };
            observed.merge(meanwhile);
        }
        pending.into_iter().for_each(SecretsPending::all_known);
        Ok((read, observed))
    }
}
