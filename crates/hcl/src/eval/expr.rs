//! Expressions: constructors, loops, conditionals, and steps into a value.

use std::collections::BTreeMap;

use gkeel_diag::rule::EVALUATION_FAILED;
use gkeel_diag::{Diagnostic, Span};

use super::{Evaluator, Scope, failed};
use crate::syntax::{Attribute, Expr, ExprKind, For, Loop, Step};
use crate::value::{Data, Name, SeqKind, Type, Value};

/// The longest that an unknown's name gets by being spelt out.
pub(super) const LONGEST_NAME: usize = 300;

/// A value, or else the unknown that stands in for whatever needed it.
pub(crate) type Known<T> = Result<T, Value>;

pub(super) fn either(known: Known<Value>) -> Value {
    known.unwrap_or_else(|unknown| unknown)
}

impl Evaluator<'_> {
    pub(crate) fn eval(&self, expr: &Expr, scope: &Scope) -> Value {
        let span = expr.span;
        if !self.spend(1, Some(span)) {
            return failed();
        }
        let value = match &expr.kind {
            ExprKind::Literal(data) => data.clone().into(),
            ExprKind::Computed(value) => (**value).clone(),
            ExprKind::Invalid => failed(),
            ExprKind::Name(name) => self.reference(name, span, &[], scope),
            _ => self.within_depth(either(crate::with_stack(|| self.compound(expr, scope))), span),
        };
        value.or_at(span)
    }

    fn compound(&self, expr: &Expr, scope: &Scope) -> Known<Value> {
        Ok(match &expr.kind {
            ExprKind::Tuple(items) => Value::tuple(items.iter().map(|item| self.eval(item, scope))),
            ExprKind::Object(entries) => self.object(entries, scope)?,
            ExprKind::Template(parts) => self.template(parts, expr.span, scope),
            ExprKind::Traversal(root, steps) => match root.as_name() {
                Some(name) => self.reference(name, root.span, steps, scope),
                None => self.traverse(self.eval(root, scope), steps, scope),
            },
            ExprKind::Call(call) => crate::functions::call(self, call, expr.span, scope),
            ExprKind::Not(operand) => self.not(operand, scope)?,
            ExprKind::Negate(operand) => self.negate(operand, scope)?,
            ExprKind::Chain(first, rest) => self.chain(first, rest, scope),
            ExprKind::Conditional(all) => self.conditional(all, scope)?,
            ExprKind::For(each) => self.for_each(each, scope)?,
            ExprKind::Literal(_)
            | ExprKind::Computed(_)
            | ExprKind::Name(_)
            | ExprKind::Invalid => self.eval(expr, scope),
        })
    }

    pub(super) fn assigned(&self, attribute: &Attribute, scope: &Scope) -> Value {
        self.eval(&attribute.value, scope).under(Some(attribute.key), attribute.value.span)
    }

    /// Reads `value` with `read`, or raises that `role` must be `wanted`.
    pub(super) fn need<T>(
        &self,
        (value, span): (&Value, Span),
        (role, wanted): (&str, &str),
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Known<T> {
        if value.is_unknown() {
            return Err(value.without_shape());
        }
        let found = value.describe();
        read(value).ok_or_else(|| self.fail(span, format!("{role} must be {wanted}, not {found}")))
    }

    /// A condition's truth, and whether that is sensitive.
    pub(super) fn condition(&self, expr: &Expr, scope: &Scope) -> Known<(bool, bool)> {
        let value = self.eval(expr, scope);
        let truth = self.need((&value, expr.span), ("a condition", "a bool"), Value::as_bool)?;
        Ok((truth, value.sensitive))
    }

    /// An object's key, and the value that it was made from.
    fn key(&self, expr: &Expr, scope: &Scope) -> Known<(Name, Value)> {
        let value = self.eval(expr, scope);
        let text = self.need((&value, expr.span), ("a key", "a string"), Value::to_text)?;
        Ok((Name::from(&**text), value))
    }

    fn object(&self, entries: &[(Expr, Expr)], scope: &Scope) -> Known<Value> {
        let mut sensitive = false;
        let entry = |(key, item): &(Expr, Expr)| {
            let value = self.eval(item, scope).under(Some(key.span), item.span);
            let (name, key) = self.key(key, scope)?;
            sensitive |= key.sensitive;
            Ok((name, value))
        };
        let entries: Vec<Known<_>> = entries.iter().map(entry).collect();
        Ok(Value::object(entries.into_iter().collect::<Known<Vec<_>>>()?).marked(sensitive))
    }

    fn conditional(&self, [condition, then, otherwise]: &[Expr; 3], scope: &Scope) -> Known<Value> {
        let (truth, sensitive) = self.condition(condition, scope).inspect_err(|_| {
            [then, otherwise].iter().for_each(|branch| self.check_references(branch, scope));
        })?;
        let (taken, other) = if truth { (then, otherwise) } else { (otherwise, then) };
        self.check_references(other, scope);
        let value = self.eval(taken, scope).marked(sensitive);
        Ok(self.unified(&value, other, scope).unwrap_or(value))
    }

    /// Both results of a conditional take one type, so `true ? 1 : "a"` is `"1"`. The other one is
    /// evaluated only where it could matter and cannot set off a look-up.
    fn unified(&self, value: &Value, other: &Expr, scope: &Scope) -> Option<Value> {
        if !matches!(value.data, Data::Bool(_) | Data::Number(_) | Data::Seq(_) | Data::Map(_)) {
            return None;
        }
        let mut harmless = true;
        other.references(&mut |reference| {
            let root_variable = reference.root == "var" && self.is_given(reference.name, scope);
            harmless &= root_variable || scope.bound(reference.root).is_some();
        });
        let other = match other.kind {
            _ if harmless => self.attempt(other, scope).ok()?,
            ExprKind::Template(_) => "".into(),
            _ => return None,
        };
        let typed = !other.is_null() && self.afford(value) && self.afford(&other);
        value.convert(&typed.then(|| Type::common([value, &other]))??).ok()
    }

    /// The keys and elements of a collection, in Terraform's order.
    pub(super) fn entries(&self, collection: &Value, span: Span) -> Known<Vec<(Value, Value)>> {
        let whole = self.whole(collection);
        let iterable =
            |value: &Value| matches!(value.data, Data::Seq(_) | Data::Map(_)).then_some(());
        self.need((&whole, span), ("what is looped over", "a collection"), iterable)?;
        let key = |at: usize, item: &Value| match &whole.data {
            Data::Seq(seq) if seq.kind == SeqKind::Set => item.clone(),
            Data::Map(map) => {
                let name = map.get_index(at).map(|(name, _)| Data::from(&**name));
                Value { span: item.key, ..name.unwrap_or_default().into() }
            }
            _ => at.into(),
        };
        let entries = whole.children().enumerate().map(|(at, item)| {
            (key(at, item).marked(whole.sensitive), item.clone().marked(whole.sensitive))
        });
        let entries: Vec<_> = entries.collect();
        if self.spend(entries.len() as u64, Some(span)) { Ok(entries) } else { Err(failed()) }
    }

    /// One scope for each turn of a loop, and whether the collection is sensitive.
    pub(super) fn turns(
        &self,
        over: &Loop,
        scope: &Scope,
    ) -> Known<(impl Iterator<Item = Scope>, bool)> {
        let collection = self.eval(&over.collection, scope);
        let entries = self.entries(&collection, over.collection.span)?;
        let turns = entries.into_iter().map(move |(key, value)| {
            let inner = scope.clone().bind(&over.value, value);
            match &over.key {
                Some(name) => inner.bind(name, key),
                None => inner,
            }
        });
        Ok((turns, collection.sensitive))
    }

    fn for_each(&self, each: &For, scope: &Scope) -> Known<Value> {
        let (turns, mut sensitive) = self.turns(&each.over, scope)?;
        let mut items = Vec::new();
        let mut groups = BTreeMap::<Name, Vec<Value>>::new();
        for scope in turns {
            if let Some(condition) = &each.condition {
                let (keep, secret) = self.condition(condition, &scope)?;
                sensitive |= secret;
                if !keep {
                    continue;
                }
            }
            let value = self.eval(&each.value, &scope);
            let Some(key_expr) = &each.key else {
                items.push(value);
                continue;
            };
            let (name, key) = self.key(key_expr, &scope)?;
            sensitive |= key.sensitive;
            let group = groups.entry(name.clone()).or_default();
            if !group.is_empty() && !each.grouped {
                let name =
                    if sensitive { "the same key".to_owned() } else { format!("the key {name:?}") };
                let error = Diagnostic::error(EVALUATION_FAILED, format!("two items have {name}"));
                return Err(self.raise(error.at(key_expr.span).label(key.span, "the second one")));
            }
            group.push(value.under(key.span, each.value.span));
        }
        let entries = groups.into_iter().map(|(name, mut group)| match each.grouped {
            true => (name, Value::tuple(group)),
            false => (name, group.pop().unwrap_or_default()),
        });
        let whole = if each.key.is_some() { Value::object(entries) } else { Value::tuple(items) };
        Ok(whole.marked(sensitive))
    }

    pub(super) fn traverse(&self, from: Value, steps: &[Step], scope: &Scope) -> Value {
        steps.iter().fold(from, |value, step| {
            let sensitive = value.sensitive;
            let next = match step {
                Step::Attribute(name, span) => self.member(&value, name, *span),
                Step::Index(index) => either(self.index(&value, index, scope)),
                Step::Splat(steps) => self.splat(value, steps, scope),
            };
            next.marked(sensitive)
        })
    }

    /// An entry of a map, an attribute of a block, or an output of a module, if there is one.
    pub(crate) fn get(&self, value: &Value, name: &str) -> Option<Value> {
        match &value.data {
            Data::Map(map) => map.get(name).cloned(),
            Data::Block(handle) => self.block_member(*handle, name),
            Data::Unknown(what) => Some(self.part_of_unknown(value, what, format_args!(".{name}"))),
            _ => None,
        }
    }

    /// Names a part of an unknown after the whole, so that two parts do not look alike.
    fn part_of_unknown(&self, whole: &Value, what: &str, step: std::fmt::Arguments) -> Value {
        match what.len() < LONGEST_NAME && !what.contains(' ') {
            true => (self.host.given(format_args!("{what}{step}")))
                .unwrap_or_else(|| whole.with(Value::unknown(format!("{what}{step}")))),
            false => whole.clone(),
        }
    }

    fn member(&self, value: &Value, name: &str, span: Span) -> Value {
        self.get(value, name).unwrap_or_else(|| {
            let message = match &value.data {
                Data::Map(_) | Data::Block(_) => format!("there is no `{name}` in this value"),
                _ => format!("cannot read `{name}` of {}", value.describe()),
            };
            self.fail(span, message)
        })
    }

    fn index(&self, value: &Value, index: &Expr, scope: &Scope) -> Known<Value> {
        let key = self.eval(index, scope);
        let given = (&key, index.span);
        let text = || self.need(given, ("a key", "a string or a number"), Value::to_text);
        let found = match &value.data {
            Data::Seq(seq) if seq.kind != SeqKind::Set => {
                let at = self.need(given, ("an index", "a whole number"), Value::as_i64)?;
                usize::try_from(at).ok().and_then(|at| seq.get(at)).cloned()
            }
            Data::Map(_) | Data::Block(_) => self.get(value, &text()?),
            Data::Unknown(what) => Some(match &key.data {
                _ if key.sensitive => value.clone(),
                Data::Number(at) => self.part_of_unknown(value, what, format_args!("[{at}]")),
                Data::String(at) => {
                    self.part_of_unknown(value, what, format_args!("[{:?}]", &***at))
                }
                _ => value.clone(),
            }),
            _ => return Err(self.fail(index.span, format!("cannot index {}", value.describe()))),
        };
        let Some(found) = found else {
            let key =
                if key.sensitive { "that key".to_owned() } else { format!("`{}`", &**text()?) };
            return Err(self.fail(index.span, format!("this collection has nothing at {key}")));
        };
        Ok(found.marked(key.sensitive))
    }

    fn splat(&self, value: Value, steps: &[Step], scope: &Scope) -> Value {
        let from = |item: &Value| self.traverse(item.clone(), steps, scope);
        match &value.data {
            Data::Unknown(_) => value,
            Data::Null => Value::tuple([]),
            Data::Seq(seq) if !self.spend(seq.len() as u64, value.span) => failed(),
            Data::Seq(seq) if seq.kind == SeqKind::Tuple => Value::tuple(seq.iter().map(from)),
            Data::Seq(seq) => Value::list(seq.iter().map(from)),
            _ => Value::tuple([from(&value)]),
        }
    }
}
