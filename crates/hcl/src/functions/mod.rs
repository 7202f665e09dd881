//! The function library. Each submodule lists its functions in a table.

mod args;
mod collections;
mod encoding;
mod files;
mod format;
mod maps;
mod network;
mod numbers;
mod patterns;
mod strings;
mod terragrunt;
mod time;
mod values;
mod yaml;

use gkeel_diag::rule::EVALUATION_FAILED;
use gkeel_diag::{Diagnostic, Span, closest};

use args::{Args, Function, Stop};
pub(crate) use encoding::to_json;

use crate::eval::{Scope, failed};
use crate::syntax::{Call, Expr, ExprKind};
use crate::{Evaluator, Value};

fn library(eval: &Evaluator) -> impl Iterator<Item = &'static Function> + use<> {
    let tables = [
        maps::FUNCTIONS,
        collections::FUNCTIONS,
        strings::FUNCTIONS,
        format::FUNCTIONS,
        values::FUNCTIONS,
        numbers::FUNCTIONS,
        patterns::FUNCTIONS,
        encoding::FUNCTIONS,
        yaml::FUNCTIONS,
        files::FUNCTIONS,
        network::FUNCTIONS,
        time::FUNCTIONS,
        if eval.terragrunt.is_some() { terragrunt::FUNCTIONS } else { &[] },
    ];
    tables.into_iter().flatten()
}

pub(crate) fn call(eval: &Evaluator, call: &Call, span: Span, scope: &Scope) -> Value {
    let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
    match (name, call.arguments.as_slice()) {
        ("try", [_, ..]) => return first_that_works(eval, &call.arguments, scope),
        ("can", [expr]) => return can(eval, expr, scope),
        _ => {}
    }
    let values = match arguments(eval, call, scope) {
        Ok(values) => values,
        Err(unknown) => return unknown,
    };
    match library(eval).find(|(known, ..)| *known == name) {
        Some(function) => apply(function, &Args::new(eval, &values, span, scope)),
        None if name.starts_with("provider::") => (eval.host.function(name, &values))
            .unwrap_or_else(|| Value::unknown(format!("{name}()")))
            .marked(values.iter().any(Value::holds_secret)),
        None => {
            let message = format!("there is no function `{name}` that takes these arguments");
            let help = closest(name, library(eval).map(|(known, ..)| *known));
            let help = help.map(|meant| format!("did you mean `{meant}`?"));
            eval.raise(Diagnostic {
                help,
                ..Diagnostic::error(EVALUATION_FAILED, message).at(span)
            })
        }
    }
}

fn arguments(eval: &Evaluator, call: &Call, scope: &Scope) -> Result<Vec<Value>, Value> {
    let mut values: Vec<_> = call.arguments.iter().map(|expr| eval.eval(expr, scope)).collect();
    let Some(expr) = call.arguments.last().filter(|_| call.spread) else { return Ok(values) };
    let last = values.pop().unwrap_or_default();
    match last.as_seq() {
        Some(seq) if !eval.spend(seq.len() as u64, Some(expr.span)) => return Err(failed()),
        Some(seq) => values.extend(seq.iter().map(|item| item.clone().marked(last.sensitive))),
        None if last.is_unknown() => return Err(last),
        None => return Err(eval.fail(expr.span, "only a list can be spread with `...`")),
    }
    Ok(values)
}

fn apply((name, arity, run): &Function, args: &Args) -> Value {
    let outcome = match args.len() {
        given if arity.contains(&given) => run(args),
        given if given < *arity.start() => Err("it needs more arguments".into()),
        _ => Err("it takes fewer arguments".into()),
    };
    match outcome {
        Ok(value) if value.as_str().is_some_and(|text| args.room(text.len()).is_err()) => failed(),
        Ok(value) if name.ends_with("sensitive") => value,
        Ok(value) => value.marked(args.sensitive()),
        Err(Stop::Unknown(unknown)) => unknown.without_shape().marked(args.sensitive()),
        Err(Stop::Error(_)) if args.all().iter().any(Value::holds_secret) => {
            args.eval.fail(args.span, format!("{name}() fails on a sensitive argument"))
        }
        Err(Stop::Error(problem)) => args.eval.fail(args.span, format!("{name}(): {problem}")),
    }
}

fn first_that_works(eval: &Evaluator, candidates: &[Expr], scope: &Scope) -> Value {
    let mut last = Vec::new();
    for expr in candidates {
        match eval.attempt(expr, scope) {
            Ok(value) => return value,
            Err(errors) => last = errors,
        }
    }
    last.into_iter().map(|error| eval.raise(error)).last().unwrap_or_else(failed)
}

fn can(eval: &Evaluator, expr: &Expr, scope: &Scope) -> Value {
    let Ok(value) = eval.attempt(expr, scope) else { return false.into() };
    // What was computed from an unknown might have failed with the real value.
    let computed = !matches!(expr.kind, ExprKind::Traversal(..));
    let doubt = value.first_unknown().filter(|_| computed || value.is_unknown());
    doubt.map_or_else(|| true.into(), Value::without_shape)
}
