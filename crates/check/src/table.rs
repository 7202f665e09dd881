//! Rules as tables: each row says which settings Google does not take together.

use gkeel_gke::defaults;
use gkeel_spec::{Author, Value};

use crate::field::Field;
use crate::problem::Problem;
use crate::subject::{SettingNames, Subject};

type Path = &'static str;
type Words = &'static [&'static str];

/// A statement about a resource. It holds only where it is certain, so never of an unknown value.
#[derive(Clone, Copy)]
pub(crate) enum When {
    On(Path),
    /// A `false` that is sent.
    Off(Path),
    /// It is there, and is not false, 0 or empty.
    Filled(Path),
    /// It is left out, false, 0 or empty.
    Unset(Path),
    /// It is one of these words, in any case.
    Is(Path, Words),
    /// It is a word, and none of these.
    IsNot(Path, Words),
    StartsWith(Path, &'static str),
    /// It is a list that has one of these words.
    Lists(Path, Words),
    /// It is a list with entries, and this word is not among them.
    Omits(Path, &'static str),
    /// A pool's machine type, or else Google's default, passes the test.
    Machine(fn(&str) -> bool),
    /// It holds of fields that the user chose. Those that a tool always adds do not count.
    Chosen(&'static When),
    /// It holds of the cluster that this is, or is a pool of.
    OfCluster(&'static When),
    Any(&'static [When]),
    All(&'static [When]),
    /// A test that is no statement about one field, such as the way the resource was written.
    Holds(fn(&Subject<'_>) -> bool),
}

impl When {
    /// If it holds, the fields that make it so.
    pub fn evidence<'a>(&self, subject: &Subject<'a>, body: &Field<'a>) -> Option<Vec<Field<'a>>> {
        let word = |path, test: &dyn Fn(&str) -> bool| {
            Some(body.text(path).filter(|text| test(text.value))?.with(()))
        };
        let is_among =
            |words: Words, own: &str| words.iter().any(|it| it.eq_ignore_ascii_case(own));
        let field = match *self {
            Self::On(path) => body.on(path),
            Self::Off(path) => body.off(path),
            Self::Filled(path) => body.at(path).filter(|field| {
                !body.is_zero(path) && field.node.as_map().is_none_or(|map| !map.is_empty())
            }),
            Self::Unset(path) => return body.is_zero(path).then(|| Vec::from_iter(body.at(path))),
            Self::Is(path, words) => word(path, &|own| is_among(words, own)),
            Self::IsNot(path, words) => word(path, &|own| !is_among(words, own)),
            Self::StartsWith(path, start) => word(path, &|own| {
                own.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
            }),
            Self::Lists(path, words) => {
                body.texts(path).find(|it| is_among(words, it.value)).map(|it| it.with(()))
            }
            Self::Omits(path, entry) => body.at(path).filter(|list| {
                let (all, known) = (list.node.as_list().unwrap_or_default(), body.texts(path));
                !all.is_empty() && known.filter(|it| it.value != entry).count() == all.len()
            }),
            Self::Machine(test) if body.is_zero(MACHINE_TYPE) => {
                return test(defaults::MACHINE_TYPE).then(Vec::new);
            }
            Self::Machine(test) => word(MACHINE_TYPE, &test),
            Self::Chosen(inner) => {
                let is_chosen = |field: &Field<'_>| {
                    matches!(field.node.origin.author, Author::User | Author::ModuleDefault)
                };
                return inner.evidence(subject, body).filter(|all| all.iter().all(is_chosen));
            }
            Self::OfCluster(inner) => return inner.evidence(subject, subject.own_cluster()?),
            Self::Any(all) => return all.iter().find_map(|it| it.evidence(subject, body)),
            Self::All(all) => {
                let each = all.iter().map(|it| it.evidence(subject, body));
                return Some(each.collect::<Option<Vec<_>>>()?.concat());
            }
            Self::Holds(test) => return test(subject).then(Vec::new),
        };
        Some(vec![field?])
    }
}

pub(crate) const MACHINE_TYPE: &str = "config.machineType";

/// Something that settings depend on.
pub(crate) struct Need {
    /// Completes "X needs …".
    pub what: &'static str,
    pub is_missing: When,
    /// The setting that supplies it, where `what` does not say.
    pub supply: Option<&'static SettingNames>,
}

impl Need {
    pub const fn new(what: &'static str, is_missing: When) -> Self {
        Self { what, is_missing, supply: None }
    }

    pub const fn supplied_by(self, names: &'static SettingNames) -> Self {
        Self { supply: Some(names), ..self }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Constraint {
    /// Each of these settings needs it.
    Needs(&'static [When], &'static Need),
    /// None of these settings goes together with the last.
    Excludes(&'static [When], When),
}

/// The problems that a table finds: one for each setting at fault.
pub(crate) fn judge<'a>(rows: &[Constraint], subject: &Subject<'a>) -> Vec<Problem<'a>> {
    let mut found = Vec::new();
    for row in rows {
        let (settings, other) = match row {
            Constraint::Needs(settings, need) => (settings, &need.is_missing),
            Constraint::Excludes(settings, other) => (settings, other),
        };
        for own in settings.iter().filter_map(|setting| setting.evidence(subject, subject)) {
            let Some(others) = other.evidence(subject, subject) else { break };
            let Some(setting) = own.first() else { continue };
            let (name, beside) = (shown(setting), listed(&others));
            let (message, help) = match row {
                Constraint::Needs(_, need) => {
                    let instead = match need.is_missing {
                        _ if !others.is_empty() => format!(", and there is {beside}"),
                        When::Machine(_) => {
                            format!(", and the default is {}", defaults::MACHINE_TYPE)
                        }
                        _ => String::new(),
                    };
                    let supply = match need.supply {
                        Some(names) => format!("set {}", subject.spell(names)),
                        None => format!("give it {}", need.what),
                    };
                    (
                        format!("{name} needs {}{instead}", need.what),
                        format!("{supply}, or remove {setting}"),
                    )
                }
                Constraint::Excludes(..) => (
                    format!("{name} cannot be combined with {beside}"),
                    "keep one of the two".to_owned(),
                ),
            };
            found.push(
                setting.problem(message).and_all(own.iter().skip(1).chain(&others)).help(help),
            );
        }
    }
    found
}

/// A field's name, with its value unless that goes without saying.
fn shown(field: &Field<'_>) -> String {
    match &field.node.value {
        Value::String(text) => format!("{field} {text:?}"),
        Value::Bool(false) => format!("{field} set to false"),
        _ => field.to_string(),
    }
}

fn listed(fields: &[Field<'_>]) -> String {
    fields.iter().map(shown).collect::<Vec<_>>().join(" and ")
}

/// Declares a check that is a table.
macro_rules! table {
    ($name:ident: $($row:expr),+ $(,)?) => {
        fn $name<'a>(subject: &$crate::subject::Subject<'a>) -> Vec<$crate::problem::Problem<'a>> {
            const ROWS: &[$crate::table::Constraint] = &[$($row),+];
            $crate::table::judge(ROWS, subject)
        }
    };
}
pub(crate) use table;
