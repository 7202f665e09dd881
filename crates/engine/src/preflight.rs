//! Asking Google what would make a plan fail, before it is shown.
//!
//! Only the plan that is shown gets this. The later ones are compared with it, or made when the apply
//! has already taken the quota and the addresses that it needs.

use std::collections::BTreeSet;

use gkeel_live::Observed;
use gkeel_plan::Goal;
use gkeel_preflight::{PreflightReport, Run};
use gkeel_spec::Answers;

use crate::{Failure, Job, Planned};

impl Job {
    /// The preflight of a plan that is applied alone.
    pub(crate) async fn preflight(&self, planned: &mut Planned) -> Result<(), Failure> {
        let verdicts =
            self.foresee(&[planned], &Run::new([(planned.spec(), &planned.plan)])).await?;
        verdicts.into_iter().for_each(|verdict| planned.heed(verdict));
        Ok(())
    }

    /// A verdict for each of `plans`, which are some of `run`'s. All their questions are in flight at once.
    pub(crate) async fn foresee(
        &self,
        plans: &[&Planned],
        run: &Run<'_>,
    ) -> Result<Vec<PreflightReport>, Failure> {
        // A plan under review is applied by another tool, with other rights.
        if self.goal != Goal::Converge || self.settings.skip_preflight || self.settings.review {
            return Ok(plans.iter().map(|_| PreflightReport::default()).collect());
        }
        let mut answers = Answers::default();
        // Each round answers all that was asked, and a plan has only so many questions.
        loop {
            let judge = |it: &&Planned| {
                gkeel_preflight::judge(
                    it.spec(),
                    &it.observed,
                    &it.plan,
                    run,
                    &self.settings,
                    &answers,
                )
            };
            let verdicts: Vec<_> = plans.iter().map(judge).collect();
            let needs: BTreeSet<_> = verdicts.iter().flat_map(|it| &it.needs).cloned().collect();
            if needs.is_empty() {
                return Ok(verdicts);
            }
            answers.add(self.cloud.answer(&needs, &mut Observed::default()).await?);
        }
    }
}

impl Planned {
    pub(crate) fn heed(
        &mut self,
        PreflightReport { obstacles, warnings, notes, .. }: PreflightReport,
    ) {
        self.plan.obstacles.extend(obstacles);
        self.plan.warnings.extend(warnings);
        self.plan.notes.extend(notes);
    }
}
