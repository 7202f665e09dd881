//! Functions on lists and sets.

use unicode_segmentation::UnicodeSegmentation;

use super::args::{Args, Function, MANY, Returned, Stop};
use crate::{Data, Number, SeqKind, Value};

/// The most elements that OpenTofu lets `range` make.
const LONGEST_RANGE: usize = 1024;

pub(super) const FUNCTIONS: &[Function] = &[
    ("length", 1..=1, length),
    ("concat", 1..=MANY, concat),
    ("contains", 2..=2, |args| Ok(position(args, args.seq(0)?)?.is_some().into())),
    ("element", 2..=2, element),
    ("coalesce", 1..=MANY, coalesce),
    ("coalescelist", 1..=MANY, coalescelist),
    ("compact", 1..=1, compact),
    ("distinct", 1..=1, distinct),
    ("flatten", 1..=1, flatten),
    ("alltrue", 1..=1, |args| any_is(args, false).map(|found| (!found).into())),
    ("anytrue", 1..=1, |args| any_is(args, true).map(Value::from)),
    ("chunklist", 2..=2, chunklist),
    ("index", 2..=2, index),
    ("matchkeys", 3..=3, matchkeys),
    ("one", 1..=1, one),
    ("range", 1..=3, range),
    ("reverse", 1..=1, reverse),
    ("slice", 3..=3, slice),
    ("sort", 1..=1, sort),
    ("setunion", 1..=MANY, |args| combine(args, |inside| inside.contains(&true))),
    ("setintersection", 1..=MANY, |args| combine(args, |inside| !inside.contains(&false))),
    ("setsubtract", 2..=2, |args| combine(args, |inside| inside == [true, false])),
    ("setproduct", 2..=MANY, setproduct),
    // Terraform 0.11's way to write a list.
    ("list", 0..=MANY, |args| Ok(Value::list(args.all().iter().cloned()))),
];

fn length(args: &Args) -> Returned {
    let whole = args.eval.whole(args.value(0)?);
    let size = args.read(&whole, "a string or a collection", |value| match &value.data {
        Data::String(text) => args.room(text.len()).ok().map(|()| text.graphemes(true).count()),
        Data::Seq(seq) => Some(seq.len()),
        Data::Map(map) => Some(map.len()),
        _ => None,
    });
    size.map(Value::from)
}

fn concat(args: &Args) -> Returned {
    let lists = (0..args.len()).map(|at| args.ordered(at)).collect::<Returned<Vec<_>>>()?;
    args.spend(lists.iter().map(|list| list.len()).sum())?;
    let items = || lists.iter().flat_map(|list| list.iter().cloned());
    let all_lists = lists.iter().all(|list| list.kind == SeqKind::List);
    let unified = all_lists.then(|| args.unified(items()).ok()).flatten();
    Ok(unified.map_or_else(|| Value::tuple(items()), Value::list))
}

/// Where the second argument is among `items`.
fn position(args: &Args, items: &[Value]) -> Returned<Option<usize>> {
    let sought = args.deep(1)?;
    let found = items.iter().position(|item| item.compare(&sought).is_eq());
    match items.iter().find_map(Value::first_unknown) {
        Some(unknown) if found.is_none() => Err(Stop::Unknown(unknown.clone())),
        _ => Ok(found),
    }
}

fn index(args: &Args) -> Returned {
    args.deep(0)?;
    Ok(position(args, args.ordered(0)?)?.ok_or("the list does not hold that value")?.into())
}

fn element(args: &Args) -> Returned {
    let list = args.ordered(0)?;
    let at = args.int(1)?.checked_rem_euclid(list.len() as i64);
    Ok(at.and_then(|at| list.get(at as usize)).ok_or("the list is empty")?.clone())
}

fn coalesce(args: &Args) -> Returned {
    let is_set = |value: &&Value| !value.is_null() && value.as_str() != Some("");
    let first = args.all().iter().find(is_set).ok_or("every argument is null or empty")?;
    let among_text = args.all().iter().any(|value| value.as_str().is_some());
    if first.is_unknown() {
        return Err(Stop::Unknown(first.clone()));
    }
    Ok(first
        .to_text()
        .filter(|_| among_text)
        .map_or_else(|| first.clone(), |text| first.with(text)))
}

fn coalescelist(args: &Args) -> Returned {
    for (at, value) in args.all().iter().enumerate().filter(|(_, value)| !value.is_null()) {
        if !args.ordered(at)?.is_empty() {
            return Ok(value.clone());
        }
    }
    Err("every list is empty".into())
}

fn compact(args: &Args) -> Returned {
    let mut kept = Vec::new();
    for item in args.seq(0)?.iter().filter(|item| !item.is_null() && item.as_str() != Some("")) {
        kept.push(item.with(args.text_of(item)?));
    }
    Ok(Value::list(kept))
}

fn distinct(args: &Args) -> Returned {
    let whole = args.deep(0)?;
    let items = args.unified(args.seq_of(&whole)?.iter().cloned())?;
    let mut numbered: Vec<_> = items.into_iter().enumerate().collect();
    numbered.sort_by(|(_, a), (_, b)| a.compare(b));
    numbered.dedup_by(|(_, a), (_, b)| a.compare(b).is_eq());
    numbered.sort_by_key(|(at, _)| *at);
    Ok(Value::list(numbered.into_iter().map(|(_, item)| item)))
}

fn flatten(args: &Args) -> Returned {
    fn gather(args: &Args, list: &Value, into: &mut Vec<Value>) -> Returned<()> {
        for item in args.seq_of(list)?.iter() {
            args.spend(1)?;
            match item.data {
                Data::Seq(_) | Data::Unknown(_) => gather(args, item, into)?,
                _ => into.push(item.clone()),
            }
        }
        Ok(())
    }
    let mut items = Vec::new();
    gather(args, args.value(0)?, &mut items).map(|()| Value::tuple(items))
}

/// Whether some element is `sought`. A null counts as false.
fn any_is(args: &Args, sought: bool) -> Returned<bool> {
    let mut outcome = Ok(false);
    for item in args.seq(0)?.iter() {
        match args.read(item, "bools", |item| item.as_bool().or(item.is_null().then_some(false))) {
            Ok(truth) if truth == sought => return Ok(true),
            Ok(_) => {}
            Err(stop) => outcome = Err(stop),
        }
    }
    outcome
}

fn chunklist(args: &Args) -> Returned {
    let items = args.unified(args.seq(0)?.iter().cloned())?;
    let size = Some(args.count(1)?).filter(|size| *size > 0).unwrap_or(usize::MAX);
    Ok(Value::list(items.chunks(size).map(|chunk| Value::list(chunk.iter().cloned()))))
}

fn matchkeys(args: &Args) -> Returned {
    let (values, keys, sought) = (args.seq(0)?, args.deep(1)?, args.deep(2)?);
    if values.len() != args.seq_of(&keys)?.len() {
        return Err("the values and the keys differ in length".into());
    }
    let all = args.unified(keys.children().chain(args.seq_of(&sought)?.iter()).cloned())?;
    let (keys, sought) = all.split_at(values.len());
    args.spend(keys.len() * sought.len() / 8)?;
    let is_sought = |key: &Value| sought.iter().any(|one| one.compare(key).is_eq());
    let kept = values.iter().zip(keys).filter(|(_, key)| is_sought(key));
    Ok(Value::list(args.unified(kept.map(|(value, _)| value.clone()))?))
}

fn one(args: &Args) -> Returned {
    match &**args.seq(0)? {
        [] => Ok(Value::default()),
        [only] => Ok(only.clone()),
        _ => Err("there is more than one element".into()),
    }
}

fn range(args: &Args) -> Returned {
    let zero = Number::Int(0);
    let (start, end) = match args.len() {
        1 => (zero.clone(), args.number(0)?),
        _ => (args.number(0)?, args.number(1)?),
    };
    let step = match args.len() {
        3 => args.number(2)?,
        _ => Number::Int(if end < start { -1 } else { 1 }),
    };
    let direction = step.cmp(&zero);
    if direction.is_eq() || start.cmp(&end) == direction {
        return Err("the step does not lead from the start to the limit".into());
    }
    let numbers = std::iter::successors(Some(start), |number| number.plus(&step));
    let numbers = numbers.take_while(|number| end.cmp(number) == direction);
    let numbers: Vec<_> = numbers.take(LONGEST_RANGE + 1).collect();
    args.spend(numbers.len())?;
    if numbers.len() > LONGEST_RANGE {
        return Err(format!("this makes more than the limit of {LONGEST_RANGE} elements").into());
    }
    Ok(Value::list(numbers))
}

fn ordered_like(kind: SeqKind, items: impl Iterator<Item = Value>) -> Value {
    Value::seq(kind.min(SeqKind::List), items)
}

fn reverse(args: &Args) -> Returned {
    let list = args.seq(0)?;
    Ok(ordered_like(list.kind, list.iter().rev().cloned()))
}

fn slice(args: &Args) -> Returned {
    let list = args.ordered(0)?;
    let part = list.get(args.count(1)?..args.count(2)?).ok_or("that is not a part of the list")?;
    args.spend(part.len())?;
    Ok(ordered_like(list.kind, part.iter().cloned()))
}

fn sort(args: &Args) -> Returned {
    let texts = args.seq(0)?.iter().zip(args.texts(0)?);
    let mut items: Vec<_> = texts.map(|(item, text)| item.with(text)).collect();
    items.sort_by(Value::compare);
    Ok(Value::list(items))
}

/// The elements that `keep` picks, given whether each argument holds them.
fn combine(args: &Args, keep: fn(&[bool]) -> bool) -> Returned {
    let sets = (0..args.len()).map(|at| args.deep(at).and_then(|_| args.seq(at)));
    let sets = sets.collect::<Returned<Vec<_>>>()?;
    let items = args.unified(sets.iter().flat_map(|set| set.iter().cloned()))?;
    args.spend(items.len() * sets.len() / 8)?;
    let owners = sets.iter().enumerate().flat_map(|(at, set)| std::iter::repeat_n(at, set.len()));
    let mut owned: Vec<_> = items.into_iter().zip(owners).collect();
    owned.sort_by(|(a, _), (b, _)| a.compare(b));
    let kept = owned.chunk_by(|(a, _), (b, _)| a.compare(b).is_eq()).filter_map(|same| {
        let holds = |at| same.binary_search_by_key(&at, |(_, owner)| *owner).is_ok();
        let inside: Vec<_> = (0..sets.len()).map(holds).collect();
        same.first().filter(|_| keep(&inside)).map(|(item, _)| item.clone())
    });
    Ok(Value::seq(SeqKind::Set, kept))
}

fn setproduct(args: &Args) -> Returned {
    let mut kind = SeqKind::List;
    let mut rows = vec![Vec::new()];
    for at in 0..args.len() {
        let factor = args.seq(at)?;
        kind = kind.max(factor.kind);
        args.spend(rows.len().saturating_mul(factor.len()).saturating_mul(at + 3))?;
        let items = args.unified(factor.iter().cloned())?;
        let extend = |row: &[Value], item| [row, std::slice::from_ref(item)].concat();
        rows =
            rows.iter().flat_map(|row| items.iter().map(move |item| extend(row, item))).collect();
    }
    Ok(Value::seq(kind, rows.into_iter().map(Value::tuple)))
}
