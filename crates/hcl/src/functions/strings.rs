//! Functions on strings.

use unicode_segmentation::UnicodeSegmentation;

use super::args::{Args, Function, MANY, Returned};
use crate::eval::Rendering;
use crate::{Data, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("join", 2..=MANY, join),
    ("split", 2..=2, split),
    ("lower", 1..=1, |args| recased(args, char::to_lowercase)),
    ("upper", 1..=1, |args| recased(args, char::to_uppercase)),
    ("title", 1..=1, title),
    ("substr", 3..=3, substr),
    ("startswith", 2..=2, |args| two(args, |text, part| text.starts_with(part).into())),
    ("endswith", 2..=2, |args| two(args, |text, part| text.ends_with(part).into())),
    ("strcontains", 2..=2, |args| two(args, |text, part| text.contains(part).into())),
    ("trim", 2..=2, |args| two(args, |text, cut| text.trim_matches(|c| cut.contains(c)).into())),
    ("trimprefix", 2..=2, |args| two(args, |s, cut| s.strip_prefix(cut).unwrap_or(s).into())),
    ("trimsuffix", 2..=2, |args| two(args, |s, cut| s.strip_suffix(cut).unwrap_or(s).into())),
    ("trimspace", 1..=1, |args| Ok(args.text(0)?.trim().into())),
    ("chomp", 1..=1, |args| Ok(args.text(0)?.trim_end_matches(['\r', '\n']).into())),
    ("strrev", 1..=1, |args| Ok(args.text(0)?.graphemes(true).rev().collect::<String>().into())),
    ("indent", 2..=2, indent),
];

fn two(args: &Args, operation: fn(&str, &str) -> Data) -> Returned {
    Ok(operation(&args.text(0)?, &args.text(1)?).into())
}

/// Go maps one character to one, so `ß` stays as it is.
fn recase<I: ExactSizeIterator<Item = char>>(c: char, case: fn(char) -> I) -> char {
    Some(case(c)).filter(|all| all.len() == 1).and_then(|mut all| all.next()).unwrap_or(c)
}

fn recased<I: ExactSizeIterator<Item = char>>(args: &Args, case: fn(char) -> I) -> Returned {
    Ok(args.text(0)?.chars().map(|c| recase(c, case)).collect::<String>().into())
}

fn title(args: &Args) -> Returned {
    let mut starts_word = true;
    let titled = |c: char| {
        let separates = c.is_whitespace() || c.is_ascii() && !c.is_alphanumeric() && c != '_';
        if std::mem::replace(&mut starts_word, separates) {
            recase(c, char::to_uppercase)
        } else {
            c
        }
    };
    Ok(args.text(0)?.chars().map(titled).collect::<String>().into())
}

fn join(args: &Args) -> Returned {
    let separator = args.text(0)?;
    let lists = (1..args.len()).map(|at| args.seq(at)).collect::<Returned<Vec<_>>>()?;
    let mut joined = Rendering::default();
    for (at, item) in lists.iter().flat_map(|list| list.iter()).enumerate() {
        joined.push(if at > 0 { &separator } else { "" });
        match item.is_unknown() {
            true => joined.push_unknown(item),
            false => joined.push(&args.text_of(item)?),
        }
        if joined.len() > gkeel_diag::limits::FILE_BYTES {
            args.room(joined.len())?;
        }
    }
    Ok(joined.finish(args.sensitive()))
}

fn split(args: &Args) -> Returned {
    let (separator, text) = (args.text(0)?, args.text(1)?);
    let parts =
        || text.split(&**separator).filter(|part| !separator.is_empty() || !part.is_empty());
    args.spend(parts().count())?;
    Ok(Value::list(
        parts().map(|part| Value { span: args.all().last().and_then(|v| v.span), ..part.into() }),
    ))
}

fn substr(args: &Args) -> Returned {
    let (text, offset) = (args.text(0)?, args.int(1)?);
    let from_end = || text.graphemes(true).count().saturating_sub(offset.unsigned_abs() as usize);
    let start = usize::try_from(offset).unwrap_or_else(|_| from_end());
    let length = usize::try_from(args.int(2)?).unwrap_or(usize::MAX);
    Ok(text.graphemes(true).skip(start).take(length).collect::<String>().into())
}

fn indent(args: &Args) -> Returned {
    let (width, text) = (args.count(0)?, args.text(1)?);
    args.room(width.saturating_mul(text.matches('\n').count().max(1)))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}
