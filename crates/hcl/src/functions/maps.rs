//! Functions on maps and objects.

use std::collections::BTreeMap;

use super::args::{Args, Function, MANY, Returned};
use crate::value::Name;
use crate::{Data, MapKind, SeqKind, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("lookup", 2..=3, lookup),
    ("merge", 0..=MANY, merge),
    ("keys", 1..=1, |args| {
        column(args, |name, value| Value { span: value.key, ..(&**name).into() })
    }),
    ("values", 1..=1, |args| column(args, |_, value| value.clone())),
    ("zipmap", 2..=2, zipmap),
    ("transpose", 1..=1, transpose),
    // Terraform 0.11's way to write a map.
    ("map", 0..=MANY, pairs),
];

fn lookup(args: &Args) -> Returned {
    let keyed =
        |value| Some(value).filter(|v: &&Value| matches!(v.data, Data::Map(_) | Data::Block(_)));
    let (map, key) = (args.read(args.value(0)?, "a map", keyed)?, args.text(1)?);
    let found = args.eval.get(map, &key).or_else(|| args.all().get(2).cloned());
    found.ok_or_else(|| format!("there is no key {:?}", &**key).into())
}

fn merge(args: &Args) -> Returned {
    let given = args.all().iter().enumerate().filter(|(_, value)| !value.is_null());
    let maps = given.map(|(at, _)| args.map(at)).collect::<Returned<Vec<_>>>()?;
    let all_maps = !maps.is_empty() && maps.iter().all(|map| map.kind == MapKind::Map);
    let kind = if all_maps { MapKind::Map } else { MapKind::Object };
    Ok(Value::map(kind, maps.iter().flat_map(|map| map.iter().cloned())))
}

fn column(args: &Args, pick: fn(&Name, &Value) -> Value) -> Returned {
    let map = args.map(0)?;
    let kind = if map.kind == MapKind::Map { SeqKind::List } else { SeqKind::Tuple };
    Ok(Value::seq(kind, map.iter().map(|(name, value)| pick(name, value))))
}

fn entry(args: &Args, key: &Value, value: &Value) -> Returned<(Name, Value)> {
    Ok((Name::from(&**args.text_of(key)?), value.clone().under(key.span, args.span)))
}

fn zipmap(args: &Args) -> Returned {
    let (keys, values) = (args.seq(0)?, args.seq(1)?);
    if keys.len() != values.len() {
        return Err("the two lists differ in length".into());
    }
    let entries = keys.iter().zip(values.iter()).map(|(key, value)| entry(args, key, value));
    let kind = if values.kind == SeqKind::Tuple { MapKind::Object } else { MapKind::Map };
    Ok(Value::map(kind, entries.collect::<Returned<Vec<_>>>()?))
}

fn pairs(args: &Args) -> Returned {
    let (pairs, []) = args.all().as_chunks::<2>() else {
        return Err("it needs a value for each key".into());
    };
    let entries = pairs.iter().map(|[key, value]| entry(args, key, value));
    Ok(Value::map(MapKind::Map, entries.collect::<Returned<Vec<_>>>()?))
}

fn transpose(args: &Args) -> Returned {
    let mut owners = BTreeMap::<Name, Vec<Value>>::new();
    for (owner, items) in args.map(0)?.iter() {
        for item in args.seq_of(items)?.iter() {
            owners.entry(Name::from(&**args.text_of(item)?)).or_default().push((&**owner).into());
        }
    }
    Ok(Value::map(MapKind::Map, owners.into_iter().map(|(name, all)| (name, Value::list(all)))))
}
