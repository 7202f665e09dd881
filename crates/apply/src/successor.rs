//! Making sure that a successor is what the file asks for, while the old pool is still untouched.

use gkeel_plan::{autoscaler_stop, lasting_differences};
use gkeel_spec::Id;

use crate::Error;
use crate::error::Result;
use crate::task::Task;

impl Task<'_> {
    /// Deletes the step's pool, and fails, if the next plan would replace it too.
    pub async fn compare_successor(&self, declared: &Id) -> Result {
        let live = self.existing().await?;
        let resources = self.run.agreed.spec.of_kind(declared.kind);
        let resources = resources.filter(|resource| resource.shown_id() == *declared);
        let fields: Vec<_> = resources.flat_map(|it| lasting_differences(it, &live)).collect();
        if fields.is_empty() {
            return Ok(());
        }
        self.say("it does not match the file, so it is deleted again");
        for edit in autoscaler_stop() {
            self.edit(&edit).await?;
        }
        // The scheduler may have put pods on it already.
        Err(match self.delete(true).await {
            Ok(()) => Error::Undone(fields),
            Err(cause @ Error::Uncordoned(_)) => Error::NotUndone { fields, cause: cause.into() },
            Err(other) => other,
        })
    }
}
