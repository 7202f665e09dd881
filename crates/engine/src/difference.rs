//! What still differs after an apply, and the `ignore` entry that would accept it.

use gkeel_apply::{Error, Outcome};
use gkeel_plan::{Action, Change, FieldChange, Obstacle, Plan, Reason};
use gkeel_spec::{Id, Resource};

use crate::planned::{Planned, how_to_ignore};

/// One thing that the next plan would change again, or could not.
#[derive(Clone, Debug)]
pub struct Difference {
    pub id: Id,
    pub field: Option<FieldChange>,
    /// What is wrong, with Google's value where there is one. Secrets are hidden.
    pub message: String,
    /// How to accept Google's value.
    pub help: Option<String>,
}

impl Difference {
    pub(crate) fn all_in(rest: &Planned) -> Vec<Self> {
        let changes = rest.plan.changes.iter().flat_map(|change| Self::of_change(change, rest));
        let obstacles = rest
            .plan
            .obstacles
            .iter()
            .filter(|it| it.reason.spoils_plan() || rest.plan.changes.is_empty());
        let obstacles = obstacles.map(|obstacle| Self::of_obstacle(obstacle, rest));
        changes.chain(obstacles).collect()
    }

    fn of_obstacle(obstacle: &Obstacle, planned: &Planned) -> Self {
        let field = match &obstacle.reason {
            Reason::FutileReplacement { field, .. } => Some((**field).clone()),
            _ => None,
        };
        let help = Some(planned.help(obstacle));
        Self { id: obstacle.id.clone(), field, message: obstacle.to_string(), help }
    }

    /// The differences for which replacements were undone, by `plan` itself or by one of its steps.
    pub(crate) fn of_undone(plan: &Plan, outcomes: &[Outcome], planned: &Planned) -> Vec<Self> {
        let mut fields: Vec<_> = plan.undone.iter().map(|(id, field)| (id, field)).collect();
        for (step, outcome) in plan.steps.iter().zip(outcomes) {
            if let Outcome::Failed(Error::Undone(own)) = outcome
                && let Some(change) = step.changes.first().and_then(|it| plan.changes.get(*it))
            {
                fields.extend(own.iter().map(|field| (&change.id, field)));
            }
        }
        let differs = |(id, field)| Self::of_field(id, field, planned.declaration(id));
        fields.into_iter().map(differs).collect()
    }

    fn of_change(change: &Change, rest: &Planned) -> Vec<Self> {
        let id = &change.id;
        let whole = match change.action {
            Action::Create if change.fields.is_empty() => "Google is still creating it",
            Action::Create => "it does not exist",
            Action::Delete => "it still exists",
            Action::Adopt => "it has no gkeel mark",
            _ if change.fields.is_empty() => "its replacement is not finished",
            Action::Update | Action::Replace => {
                let resource = rest.declaration(id);
                let differs = |field: &FieldChange| Self::of_field(id, field, resource);
                return change.fields.iter().map(differs).collect();
            }
        };
        vec![Self { id: id.clone(), field: None, message: whole.to_owned(), help: None }]
    }

    pub(crate) fn of_field(id: &Id, field: &FieldChange, resource: Option<&Resource>) -> Self {
        let path = &field.path;
        let is_setting = !path.is_under("status") && !path.to_string().contains("gkeel");
        Self {
            id: id.clone(),
            field: Some(field.clone()),
            message: field.at_google(),
            help: resource.filter(|_| is_setting).map(|resource| how_to_ignore(resource, field)),
        }
    }
}
