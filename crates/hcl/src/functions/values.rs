//! Conversions, sensitivity, and functions whose result differs from run to run.

use super::args::{Args, Function, Returned, Stop};
use crate::Value;
use crate::value::Type;

pub(super) const FUNCTIONS: &[Function] = &[
    ("tostring", 1..=1, |args| convert(args, &Type::String)),
    ("tonumber", 1..=1, |args| convert(args, &Type::Number)),
    ("tobool", 1..=1, |args| convert(args, &Type::Bool)),
    ("tolist", 1..=1, |args| convert(args, &Type::List(Type::Any.into()))),
    ("toset", 1..=1, |args| convert(args, &Type::Set(Type::Any.into()))),
    ("tomap", 1..=1, |args| convert(args, &Type::Map(Type::Any.into()))),
    ("sensitive", 1..=1, |args| Ok(args.eval.concealed(args.value(0)?.clone()))),
    ("nonsensitive", 1..=1, |args| Ok(Value { sensitive: false, ..args.value(0)?.clone() })),
    ("issensitive", 1..=1, |args| args.read(args.value(0)?, "", |v| Some(v.sensitive.into()))),
    ("ephemeralasnull", 1..=1, |args| args.value(0).cloned()),
    ("uuid", 0..=0, |_| unknowable("uuid()")),
    ("timestamp", 0..=0, |_| unknowable("timestamp()")),
    ("plantimestamp", 0..=0, |_| unknowable("plantimestamp()")),
    ("bcrypt", 1..=2, |_| unknowable("bcrypt()")),
    ("rsadecrypt", 2..=2, |_| unknowable("rsadecrypt()")),
];

fn convert(args: &Args, kind: &Type) -> Returned {
    let value = args.eval.whole(args.value(0)?);
    args.spend(usize::try_from(value.summary().weight).unwrap_or(usize::MAX))?;
    Ok(value.convert(kind)?)
}

pub(super) fn unknowable(what: &str) -> Returned {
    Err(Stop::Unknown(Value::unknown(what)))
}
