//! Functions on RFC 3339 timestamps.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::args::{Args, Function, Returned};

pub(super) const FUNCTIONS: &[Function] =
    &[("formatdate", 2..=2, formatdate), ("timeadd", 2..=2, timeadd), ("timecmp", 2..=2, timecmp)];

/// Not a `jiff::Zoned`, which cannot hold the common `9999-12-31T23:59:59Z`.
struct Moment {
    local: DateTime,
    offset: Offset,
}

impl Moment {
    fn parse(text: &str) -> Option<Self> {
        // jiff also takes ISO 8601's shorter forms, which Terraform refuses.
        let has = |at: usize, byte: u8| text.as_bytes().get(at) == Some(&byte);
        let has_zone = text.ends_with('Z') || has(text.len().checked_sub(3)?, b':');
        let pieces =
            Pieces::parse(text).ok().filter(|_| has(10, b'T') && has(16, b':') && has_zone)?;
        let local = pieces.date().to_datetime(pieces.time()?);
        Some(Self { local, offset: pieces.to_numeric_offset()? })
    }

    fn read(args: &Args, at: usize) -> Returned<Self> {
        let text = args.text(at)?;
        Ok(Self::parse(&text).ok_or_else(|| format!("{:?} is not an RFC 3339 time", &**text))?)
    }

    fn field(&self, verb: &str) -> Option<String> {
        let directive = match verb {
            "YYYY" => "%Y",
            "YY" => "%y",
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "Z" if self.offset.is_zero() => "Z",
            "ZZZ" if self.offset.is_zero() => "UTC",
            "Z" | "ZZZZZ" => "%:z",
            "ZZZ" | "ZZZZ" => "%z",
            _ => return None,
        };
        let mut time = BrokenDownTime::from(self.local);
        time.set_offset(Some(self.offset));
        time.to_string(directive).ok()
    }

    fn format(&self, layout: &str) -> Returned {
        let (mut out, mut quoted) = (String::new(), false);
        let mut chars = layout.chars().peekable();
        while let Some(c) = chars.next() {
            if c == '\'' && chars.next_if_eq(&c).is_none() {
                quoted = !quoted;
            } else if quoted || !c.is_ascii_alphabetic() {
                out.push(c);
            } else {
                let verb: String =
                    std::iter::successors(Some(c), |c| chars.next_if_eq(c)).collect();
                out +=
                    &self.field(&verb).ok_or_else(|| format!("`{verb}` is no part of a date"))?;
            }
        }
        if quoted { Err("a quote in the layout is never closed".into()) } else { Ok(out.into()) }
    }
}

fn formatdate(args: &Args) -> Returned {
    Moment::read(args, 1)?.format(&args.text(0)?)
}

/// Go's notation: `1h30m`, `-1.5s`. jiff's parser differs: it takes `1 hour`, and refuses `30m1h`.
fn duration(text: &str) -> Option<SignedDuration> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut seconds = (rest == "0").then_some(0.0);
    while !matches!(rest, "" | "0") {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let units = [
            ("ns", 1e-9),
            ("us", 1e-6),
            ("µs", 1e-6),
            ("ms", 1e-3),
            ("s", 1.0),
            ("m", 60.0),
            ("h", 3600.0),
        ];
        let (_, length) = units.into_iter().find(|(name, _)| *name == unit)?;
        *seconds.get_or_insert(0.0) += number.parse::<f64>().ok()? * length;
        rest = after;
    }
    SignedDuration::try_from_secs_f64(seconds? * if text.starts_with('-') { -1.0 } else { 1.0 })
        .ok()
}

fn timeadd(args: &Args) -> Returned {
    let moment = Moment::read(args, 0)?;
    let duration = duration(&args.text(1)?).ok_or("it needs a duration such as 1h30m")?;
    let local = moment.local.checked_add(duration).map_err(|_| "that time is out of range")?;
    Moment { local, ..moment }.format("YYYY-MM-DD'T'hh:mm:ssZ")
}

fn timecmp(args: &Args) -> Returned {
    let (a, b) = (Moment::read(args, 0)?, Moment::read(args, 1)?);
    let apart = a.offset.duration_since(b.offset);
    Ok((a.local.duration_since(b.local).cmp(&apart) as i64).into())
}
