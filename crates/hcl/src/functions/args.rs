//! A call's arguments. Reading one converts it, pays for the work, and stops at an unknown.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use gkeel_diag::Span;

use crate::eval::{Scope, failed};
use crate::{Data, Evaluator, Map, Number, Seq, SeqKind, Str, Value};

pub(super) type Returned<T = Value> = Result<T, Stop>;

/// A name, how many arguments it takes, and what it does.
pub(super) type Function = (&'static str, RangeInclusive<usize>, fn(&Args) -> Returned);

pub(super) const MANY: usize = usize::MAX;

/// Why a function has no result.
pub(super) enum Stop {
    Unknown(Value),
    Error(String),
}

impl<T: Into<String>> From<T> for Stop {
    fn from(problem: T) -> Self {
        Self::Error(problem.into())
    }
}

pub(super) struct Args<'a> {
    pub eval: &'a Evaluator<'a>,
    pub span: Span,
    pub scope: &'a Scope,
    values: &'a [Value],
    /// Something sensitive inside an argument went into the result.
    tainted: Cell<bool>,
}

impl<'a> Args<'a> {
    pub fn new(eval: &'a Evaluator, values: &'a [Value], span: Span, scope: &'a Scope) -> Self {
        Self { eval, span, scope, values, tainted: Cell::new(false) }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn all(&self) -> &'a [Value] {
        self.values
    }

    pub fn sensitive(&self) -> bool {
        self.tainted.get() || self.values.iter().any(|value| value.sensitive)
    }

    pub fn spend(&self, steps: usize) -> Returned<()> {
        let paid = self.eval.spend(steps as u64, Some(self.span));
        if paid { Ok(()) } else { Err(Stop::Unknown(failed())) }
    }

    /// Pays for a string before it is made.
    pub fn room(&self, bytes: usize) -> Returned<()> {
        if self.eval.afford_text(bytes, self.span) { Ok(()) } else { Err(Stop::Unknown(failed())) }
    }

    pub fn value(&self, at: usize) -> Returned<&'a Value> {
        self.values.get(at).ok_or_else(|| "it needs more arguments".into())
    }

    /// Reads an argument, or a part of one.
    pub fn read<'v, T>(
        &self,
        value: &'v Value,
        wanted: &str,
        read: impl FnOnce(&'v Value) -> Option<T>,
    ) -> Returned<T> {
        self.tainted.set(self.tainted.get() || value.sensitive);
        if value.is_unknown() {
            return Err(Stop::Unknown(value.clone()));
        }
        read(value).ok_or_else(|| format!("it needs {wanted}, not {}", value.describe()).into())
    }

    pub fn text_of(&self, value: &Value) -> Returned<Rc<Str>> {
        let text = self.read(value, "a string", Value::to_text)?;
        self.room(text.len()).map(|()| text)
    }

    pub fn text(&self, at: usize) -> Returned<Rc<Str>> {
        self.text_of(self.value(at)?)
    }

    pub fn number_of(&self, value: &Value) -> Returned<Number> {
        let number = self.read(value, "a number", Value::as_number)?;
        self.eval.spend(number.as_i64().map_or(Number::SLOW_STEPS, |_| 0), Some(self.span));
        Ok(number)
    }

    pub fn number(&self, at: usize) -> Returned<Number> {
        self.number_of(self.value(at)?)
    }

    pub fn int(&self, at: usize) -> Returned<i64> {
        self.read(self.value(at)?, "a whole number", Value::as_i64)
    }

    pub fn count(&self, at: usize) -> Returned<usize> {
        usize::try_from(self.int(at)?).map_err(|_| "it needs a number from 0 up".into())
    }

    /// A list, tuple or set, every element of which is to be visited.
    pub fn seq_of<'v>(&self, value: &'v Value) -> Returned<&'v Seq> {
        let seq = self.read(value, "a list or a set", Value::as_seq)?;
        self.spend(seq.len() / 2).map(|()| seq)
    }

    pub fn seq(&self, at: usize) -> Returned<&'a Seq> {
        self.seq_of(self.value(at)?)
    }

    /// A list or tuple. The caller pays for what it visits.
    pub fn ordered(&self, at: usize) -> Returned<&'a Seq> {
        let ordered = |value: &'a Value| value.as_seq().filter(|seq| seq.kind != SeqKind::Set);
        self.read(self.value(at)?, "a list", ordered)
    }

    pub fn texts(&self, at: usize) -> Returned<Vec<Rc<Str>>> {
        self.seq(at)?.iter().map(|item| self.text_of(item)).collect()
    }

    pub fn map(&self, at: usize) -> Returned<Rc<Map>> {
        let map =
            self.read(&self.eval.whole(self.value(at)?), "a map", |value| match &value.data {
                Data::Map(map) => Some(Rc::clone(map)),
                _ => None,
            })?;
        self.spend(map.len() / 2).map(|()| map)
    }

    /// A value that is to be visited throughout, so nothing in it may be unknown.
    pub fn known(&self, value: &Value) -> Returned<Value> {
        let value = self.eval.whole(value);
        if !self.eval.afford(&value) {
            return Err(Stop::Unknown(failed()));
        }
        self.tainted.set(self.tainted.get() || value.holds_secret());
        if let Some(unknown) = value.first_unknown() {
            return Err(Stop::Unknown(unknown.clone()));
        }
        if !value.summary().blocks {
            return Ok(value);
        }
        let children = value.children().map(|child| self.known(child));
        let children = children.collect::<Returned<Vec<_>>>()?;
        Ok(match &value.data {
            Data::Map(map) => Value::map(map.kind, map.keys().cloned().zip(children)),
            _ => Value::tuple(children),
        })
    }

    pub fn deep(&self, at: usize) -> Returned<Value> {
        self.known(self.value(at)?)
    }

    /// Converts values to the one type that they can share.
    pub fn unified(&self, values: impl IntoIterator<Item = Value>) -> Returned<Vec<Value>> {
        let all = Value::tuple(values);
        if !self.eval.afford(&all) {
            return Err(Stop::Unknown(failed()));
        }
        let kind = crate::value::Type::List(Box::new(crate::value::Type::Any));
        Ok(all.convert(&kind)?.children().cloned().collect())
    }
}

impl Args<'_> {
    /// Raises an error in a file that the call reads, pointing at both.
    pub fn refuse_file(&self, error: gkeel_diag::Diagnostic) -> Returned {
        if self.sensitive() {
            return Err("it cannot be read".into());
        }
        let call = Some(self.span).filter(|span| error.span != Some(*span));
        Ok(self.eval.raise(error.label(call, "read here")))
    }
}
