//! `format` and `formatlist`.

use unicode_segmentation::UnicodeSegmentation;

use super::args::{Args, Function, MANY, Returned, Stop};
use super::encoding::to_json;
use crate::eval::Rendering;
use crate::{Data, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("format", 1..=MANY, |args| format(args, args.all().get(1..).unwrap_or_default())),
    ("formatlist", 1..=MANY, formatlist),
];

/// Rust's formatting takes no larger precision, and no `f64` has this many digits.
const MOST_DIGITS: usize = 1100;

/// `%[flags][width][.precision][[argument]]letter`
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    argument: Option<usize>,
    letter: char,
}

fn take<'a>(text: &mut &'a str, set: &str) -> &'a str {
    let (taken, rest) =
        text.split_at(text.len() - text.trim_start_matches(|c| set.contains(c)).len());
    *text = rest;
    taken
}

impl<'a> Verb<'a> {
    fn parse(text: &mut &'a str) -> Option<Self> {
        let number = |text: &mut &str| take(text, "0123456789").parse().ok();
        let flags = take(text, "0#-+ ");
        let width = number(text).unwrap_or(0);
        let precision = (!take(text, ".").is_empty()).then(|| number(text).unwrap_or(0));
        let argument = if take(text, "[").is_empty() { None } else { Some(number(text)?) };
        take(text, "]");
        let mut chars = text.chars();
        let letter = chars.next()?;
        *text = chars.as_str();
        Some(Self { flags, width, precision, argument, letter })
    }

    fn render(&self, args: &Args, value: &Value) -> Returned<String> {
        args.room(self.width.max(self.precision.unwrap_or(0)))?;
        let plain = !self.flags.contains('#');
        Ok(match (self.letter, &value.data) {
            ('v', Data::String(text)) if plain => self.pad("", text),
            ('v', Data::Number(number)) if plain => self.pad("", &general(number.to_f64(), None)),
            ('v', _) => self.pad("", &to_json(&args.known(value)?)),
            ('t', _) => args.read(value, "a bool", Value::as_bool)?.to_string(),
            ('s' | 'q', _) => {
                let text = args.text_of(value)?;
                let most = self.precision.filter(|most| *most > 0).unwrap_or(usize::MAX);
                let text: String = text.graphemes(true).take(most).collect();
                self.pad("", &if self.letter == 'q' { to_json(&text.into()) } else { text })
            }
            ('d' | 'b' | 'o' | 'x' | 'X', _) => self.signed(&self.integer(args, value)?),
            ('e' | 'E' | 'f' | 'g' | 'G', _) => {
                self.signed(&self.float(args.number_of(value)?.to_f64()))
            }
            (other, _) => return Err(format!("there is no verb `%{other}`").into()),
        })
    }

    fn integer(&self, args: &Args, value: &Value) -> Returned<String> {
        let int = args.number_of(value)?.as_integer().ok_or("it needs a whole number")?;
        let (radix, prefix) = match self.letter {
            'b' => (2, "0b"),
            'o' => (8, "0"),
            'd' => (10, ""),
            _ => (16, "0x"),
        };
        let digits = int.magnitude().to_str_radix(radix);
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        let sign = if int < 0.into() { "-" } else { "" };
        Ok(format!("{sign}{}{zeros}{digits}", if self.flags.contains('#') { prefix } else { "" }))
    }

    fn float(&self, number: f64) -> String {
        let precision = self.precision.map(|digits| digits.min(MOST_DIGITS));
        let places = precision.unwrap_or(6);
        match self.letter {
            'f' => format!("{number:.places$}"),
            'e' | 'E' => two_digit_exponent(&format!("{number:.places$e}")),
            _ => general(number, precision),
        }
    }

    fn signed(&self, number: &str) -> String {
        let number = if self.letter.is_uppercase() { number.to_uppercase() } else { number.into() };
        let positive = ["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or("");
        let (sign, digits) = number.strip_prefix('-').map_or((positive, &*number), |d| ("-", d));
        self.pad(sign, digits)
    }

    fn pad(&self, sign: &str, text: &str) -> String {
        let missing = self.width.saturating_sub(sign.len() + text.graphemes(true).count());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => format!("{sign}{text}{}", " ".repeat(missing)),
            (false, true) => format!("{sign}{}{text}", "0".repeat(missing)),
            (false, false) => format!("{}{sign}{text}", " ".repeat(missing)),
        }
    }
}

fn split_exponent(scientific: &str) -> (&str, i64) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (mantissa, exponent.parse().unwrap_or(0))
}

fn two_digit_exponent(scientific: &str) -> String {
    let (mantissa, exponent) = split_exponent(scientific);
    format!("{mantissa}e{exponent:+03}")
}

/// `%g`: scientific notation only for a large or a small exponent.
fn general(number: f64, digits: Option<usize>) -> String {
    let rounded = digits.and_then(|d| format!("{number:.*e}", d.max(1) - 1).parse().ok());
    let number: f64 = rounded.unwrap_or(number);
    let scientific = format!("{number:e}");
    let limit = digits.map_or(6, |digits| digits.max(1) as i64);
    match (-4..limit).contains(&split_exponent(&scientific).1) {
        true => number.to_string(),
        false => two_digit_exponent(&scientific),
    }
}

fn format(args: &Args, values: &[Value]) -> Returned {
    let pattern = args.text(0)?;
    let (mut rest, mut next, mut used) = (&**pattern, 0, 0);
    let mut result = Rendering::default();
    while let Some((text, after)) = rest.split_once('%') {
        result.push(text);
        rest = after;
        let verb = Verb::parse(&mut rest).ok_or("the format ends inside a verb")?;
        if verb.letter == '%' {
            result.push("%");
            continue;
        }
        next = verb.argument.unwrap_or(next + 1);
        used = used.max(next);
        let value = next.checked_sub(1).and_then(|at| values.get(at));
        match verb.render(args, value.ok_or("there are more verbs than arguments")?) {
            Ok(text) => result.push(&text),
            Err(Stop::Unknown(unknown)) => result.push_unknown(&unknown),
            Err(error) => return Err(error),
        }
        args.room(result.len())?;
    }
    if used < values.len() {
        return Err("there are more arguments than verbs".into());
    }
    result.push(rest);
    Ok(result.finish(args.sensitive()).or_at(args.span))
}

fn formatlist(args: &Args) -> Returned {
    let values = args.all().get(1..).unwrap_or_default();
    if let Some(unknown) = values.iter().find(|value| value.is_unknown()) {
        return Err(Stop::Unknown(unknown.clone()));
    }
    let mut lengths = values.iter().filter_map(Value::as_seq).map(|seq| seq.len());
    let length = lengths.next().unwrap_or(1);
    if lengths.any(|other| other != length) {
        return Err("the lists differ in length".into());
    }
    args.spend(length.saturating_mul(args.len()))?;
    let rows = (0..length).map(|at| {
        let pick =
            |value: &Value| value.as_seq().and_then(|seq| seq.get(at)).unwrap_or(value).clone();
        format(args, &values.iter().map(pick).collect::<Vec<_>>())
    });
    rows.collect::<Returned<Vec<_>>>().map(Value::list)
}
