//! `yamldecode` and `yamlencode`.

use gkeel_diag::{Sources, Span};
use gkeel_yaml::{Node, Scalar, Style};

use super::args::{Args, Function, Returned};
use crate::{Data, Number, Value};

pub(super) const FUNCTIONS: &[Function] =
    &[("yamldecode", 1..=1, decode), ("yamlencode", 1..=1, encode)];

/// The column past which a quoted string is folded.
const WIDTH: usize = 80;

fn decode(args: &Args) -> Returned {
    let text = args.text(0)?;
    args.spend(text.len() / 8)?;
    let file = Sources::default().add("", &**text);
    let place = |span: Span| match text.whole_file() {
        Some(whole) => Span { file: whole.file, ..span },
        None => text.locate(span.range().start).unwrap_or(args.span),
    };
    let mut documents = gkeel_yaml::documents(&file);
    match (documents.next(), documents.next()) {
        (Some(Err(error)), _) => {
            let moved = gkeel_diag::Diagnostic::error(error.rule, error.message);
            args.refuse_file(moved.at(error.span.map_or(args.span, place)))
        }
        (Some(Ok(document)), None) => value_of(args, &document.root, &place),
        (None, _) => Ok(Value::default()),
        (Some(_), Some(_)) => Err("there is more than one document".into()),
    }
}

fn value_of(args: &Args, node: &Node, place: &dyn Fn(Span) -> Span) -> Returned {
    args.spend(1)?;
    let value = match &node.value {
        _ if node.is_null() => Value::default(),
        gkeel_yaml::Value::Scalar(scalar) => scalar_of(scalar, node.tag.as_deref()).into(),
        gkeel_yaml::Value::Sequence(items) => {
            let items = items.iter().map(|item| value_of(args, item, place));
            Value::tuple(items.collect::<Returned<Vec<_>>>()?)
        }
        gkeel_yaml::Value::Mapping(mapping) => {
            let entries = mapping.entries.iter().map(|entry| {
                let value = value_of(args, &entry.value, place)?;
                Ok((&*entry.key, Value { key: Some(place(entry.key_span)), ..value }))
            });
            Value::object(entries.collect::<Returned<Vec<_>>>()?)
        }
    };
    Ok(value.or_at(place(node.span)))
}

fn scalar_of(scalar: &Scalar, tag: Option<&str>) -> Data {
    let text = &*scalar.text;
    if tag.map_or(scalar.style != Style::Plain, |tag| tag == "!!str") {
        return text.into();
    }
    let based = |prefix, radix| Number::parse_radix(text.strip_prefix(prefix)?, radix);
    let number = || Number::parse(text).or_else(|| based("0x", 16)).or_else(|| based("0o", 8));
    let date = || {
        let is_date = text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok();
        is_date.then(|| format!("{text}T00:00:00Z").into())
    };
    let typed = scalar.as_bool().map(Data::from).or_else(|| number().map(Data::from)).or_else(date);
    typed.unwrap_or_else(|| text.into())
}

fn encode(args: &Args) -> Returned {
    let value = args.deep(0)?;
    let mut out = String::new();
    write(&value, 0, &mut out);
    if !out.ends_with('\n') {
        out.push('\n');
    }
    if matches!(value.data, Data::Null | Data::Bool(_) | Data::Number(_)) {
        out.push_str("...\n");
    }
    Ok(out.into())
}

fn new_line(indent: usize, out: &mut String) {
    if !out.ends_with('\n') {
        out.push('\n');
    }
    out.extend(std::iter::repeat_n(' ', indent));
}

/// Writes from the current position. Further lines start at `indent`.
fn write(value: &Value, indent: usize, out: &mut String) {
    match &value.data {
        Data::Seq(seq) if !seq.is_empty() => {
            for (at, item) in seq.iter().enumerate() {
                if at > 0 {
                    new_line(indent, out);
                }
                out.push_str("- ");
                write(item, indent + 2, out);
            }
        }
        Data::Map(map) if !map.is_empty() => {
            for (at, (key, item)) in map.iter().enumerate() {
                if at > 0 {
                    new_line(indent, out);
                }
                write_quoted(key, None, out);
                out.push(':');
                let inner = indent + if item.as_seq().is_some() { 0 } else { 2 };
                if item.children().next().is_some() {
                    new_line(inner, out)
                } else {
                    out.push(' ')
                }
                write(item, inner, out);
            }
        }
        Data::String(text) if fits_block(text) => write_block(text, indent.max(2), out),
        Data::String(text) => write_quoted(text, Some(indent.max(2)), out),
        _ => out.push_str(&super::encoding::to_json(value)),
    }
}

fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{A0}'..='\u{FFFD}')
        && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}')
}

fn fits_block(text: &str) -> bool {
    let printable = text.chars().all(|c| c == '\n' || is_printable(c));
    text.contains('\n') && printable && !text.contains(" \n") && !text.ends_with(' ')
}

fn write_block(text: &str, indent: usize, out: &mut String) {
    out.push_str(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
    out.push_str(match text.strip_suffix('\n') {
        None => "-\n",
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
        Some(_) => "\n",
    });
    for line in text.split_inclusive('\n') {
        out.extend(std::iter::repeat_n(' ', if line == "\n" { 0 } else { indent }));
        out.push_str(line);
    }
}

/// With `fold`, a space past the line's width becomes a break and that much indentation.
fn write_quoted(text: &str, fold: Option<usize>, out: &mut String) {
    out.push('"');
    let mut column = out.rsplit('\n').next().map_or(0, |line| line.chars().count());
    let mut after_space = true;
    for (at, c) in text.char_indices() {
        let rest = text.get(at + c.len_utf8()..).unwrap_or_default();
        let breaks = c == ' ' && !after_space && column > WIDTH && !rest.is_empty();
        let piece = match (c, fold) {
            (_, Some(indent)) if breaks => {
                new_line(indent, out);
                column = indent;
                if rest.starts_with(' ') { "\\".into() } else { String::new() }
            }
            ('"' | '\\', _) => format!("\\{c}"),
            ('\n' | '\r' | '\t', _) => c.escape_default().to_string(),
            _ if is_printable(c) => c.to_string(),
            (..='\u{FF}', _) => format!("\\x{:02X}", u32::from(c)),
            (..='\u{FFFF}', _) => format!("\\u{:04X}", u32::from(c)),
            _ => format!("\\U{:08X}", u32::from(c)),
        };
        column += piece.chars().count();
        out.push_str(&piece);
        after_space = c == ' ';
    }
    out.push('"');
}
