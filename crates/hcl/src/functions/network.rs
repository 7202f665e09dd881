//! Functions on IP address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use num_bigint::BigInt;

use super::args::{Args, Function, MANY, Returned};
use crate::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("cidrsubnet", 3..=3, subnet),
    ("cidrsubnets", 1..=MANY, subnets),
    ("cidrhost", 2..=2, host),
    ("cidrnetmask", 1..=1, netmask),
    ("cidrcontains", 2..=2, contains),
];

fn range(args: &Args) -> Returned<IpNet> {
    let text = args.text(0)?;
    Ok(text.parse().map_err(|_| format!("{:?} is not a CIDR range", &**text))?)
}

fn integer(args: &Args, at: usize) -> Returned<BigInt> {
    Ok(args.number(at)?.as_integer().ok_or("it needs a whole number")?)
}

/// How many addresses a range with this prefix length has.
fn size(family: IpNet, prefix: u8) -> BigInt {
    BigInt::from(1) << (family.max_prefix_len() - prefix)
}

/// The address at `offset` in `range`, if it lies inside.
fn address(range: IpNet, offset: &BigInt) -> Returned<IpAddr> {
    let inside = u128::try_from(offset).ok().filter(|_| *offset < size(range, range.prefix_len()));
    let offset = inside.ok_or_else(|| format!("{range} has no room for that"))?;
    Ok(match range.network() {
        IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits() | offset as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() | offset).into(),
    })
}

fn longer_prefix(range: IpNet, bits: usize) -> Returned<u8> {
    let prefix = u8::try_from(bits).ok().and_then(|bits| range.prefix_len().checked_add(bits));
    let prefix = prefix.filter(|prefix| *prefix <= range.max_prefix_len());
    Ok(prefix.ok_or_else(|| format!("{range} cannot take {bits} more bits"))?)
}

fn subnet(args: &Args) -> Returned {
    let range = range(args)?;
    let prefix = longer_prefix(range, args.count(1)?)?;
    Ok(format!("{}/{prefix}", address(range, &(integer(args, 2)? * size(range, prefix)))?).into())
}

fn subnets(args: &Args) -> Returned {
    let (range, mut next) = (range(args)?, BigInt::ZERO);
    let subnets = (1..args.len()).map(|at| {
        let bits = Some(args.count(at)?).filter(|bits| *bits > 0).ok_or("it must add a bit")?;
        let prefix = longer_prefix(range, bits)?;
        let size = size(range, prefix);
        let start = (&next + &size - 1) / &size * &size;
        next = &start + size;
        Ok(format!("{}/{prefix}", address(range, &start)?))
    });
    subnets.collect::<Returned<Vec<_>>>().map(Value::list)
}

fn host(args: &Args) -> Returned {
    let (range, mut number) = (range(args)?, integer(args, 1)?);
    if number < BigInt::ZERO {
        number += size(range, range.prefix_len());
    }
    Ok(address(range, &number)?.to_string().into())
}

fn netmask(args: &Args) -> Returned {
    match range(args)? {
        IpNet::V4(range) => Ok(range.netmask().to_string().into()),
        IpNet::V6(_) => Err("an IPv6 range has no netmask".into()),
    }
}

fn contains(args: &Args) -> Returned {
    let (range, text) = (range(args)?, args.text(1)?);
    let inner = text.parse::<IpNet>().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from));
    let inner = inner.filter(|inner| inner.max_prefix_len() == range.max_prefix_len());
    Ok(range.contains(&inner.ok_or("it needs an address or a range of the same family")?).into())
}
