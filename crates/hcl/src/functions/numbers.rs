//! Functions on numbers.

use num_rational::BigRational;
use num_traits::Signed;

use super::args::{Args, Function, MANY, Returned};
use crate::{Number, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("min", 1..=MANY, |args| finite(numbers(args, args.all())?.into_iter().min())),
    ("max", 1..=MANY, |args| finite(numbers(args, args.all())?.into_iter().max())),
    ("abs", 1..=1, |args| exact(args, BigRational::abs)),
    ("ceil", 1..=1, |args| exact(args, BigRational::ceil)),
    ("floor", 1..=1, |args| exact(args, BigRational::floor)),
    ("signum", 1..=1, |args| exact(args, BigRational::signum)),
    ("log", 2..=2, |args| approximate(args, |number, base| number.ln() / base.ln())),
    ("pow", 2..=2, |args| approximate(args, f64::powf)),
    ("parseint", 2..=2, parseint),
    ("sum", 1..=1, sum),
];

fn numbers(args: &Args, values: &[Value]) -> Returned<Vec<Number>> {
    values.iter().map(|value| args.number_of(value)).collect()
}

fn finite(number: Option<Number>) -> Returned {
    Ok(number.ok_or("the result is not a finite number")?.into())
}

fn exact(args: &Args, operation: fn(&BigRational) -> BigRational) -> Returned {
    finite(Number::from_ratio(operation(&args.number(0)?.ratio())))
}

fn approximate(args: &Args, operation: fn(f64, f64) -> f64) -> Returned {
    finite(Number::from_f64(operation(args.number(0)?.to_f64(), args.number(1)?.to_f64())))
}

fn parseint(args: &Args) -> Returned {
    let text = args.read(args.value(0)?, "a string", Value::as_str)?;
    let base = u32::try_from(args.int(1)?).ok().filter(|base| (2..=62).contains(base));
    let number = Number::parse_radix(text, base.ok_or("the base must be from 2 to 62")?);
    Ok(number.ok_or("that is not an integer in this base")?.into())
}

fn sum(args: &Args) -> Returned {
    let mut numbers = numbers(args, args.seq(0)?)?.into_iter();
    let first = numbers.next().ok_or("the list is empty")?;
    finite(numbers.try_fold(first, |sum, number| sum.plus(&number)))
}
