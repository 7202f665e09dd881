//! Encodings and hashes.

use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use gkeel_diag::Encoding;
use gkeel_diag::limits::FILE_BYTES;
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::args::{Args, Function, Returned};
use super::files::bytes;
use super::values::unknowable;
use crate::syntax::decode_json;
use crate::{Data, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("jsonencode", 1..=1, |args| Ok(to_json(&args.deep(0)?).into())),
    ("jsondecode", 1..=1, jsondecode),
    ("csvdecode", 1..=1, csvdecode),
    ("base64encode", 1..=1, |args| base64(own(args)?)),
    ("base64decode", 1..=1, |args| utf8(decoded(args)?)),
    ("base64gzip", 1..=1, gzip),
    ("base64gunzip", 1..=1, gunzip),
    ("textencodebase64", 2..=2, textencode),
    ("textdecodebase64", 2..=2, textdecode),
    ("urlencode", 1..=1, urlencode),
    ("urldecode", 1..=1, urldecode),
    ("md5", 1..=1, |args| hex(Md5::digest(own(args)?))),
    ("sha1", 1..=1, |args| hex(Sha1::digest(own(args)?))),
    ("sha256", 1..=1, |args| hex(Sha256::digest(own(args)?))),
    ("sha512", 1..=1, |args| hex(Sha512::digest(own(args)?))),
    ("base64sha256", 1..=1, |args| base64(Sha256::digest(own(args)?))),
    ("base64sha512", 1..=1, |args| base64(Sha512::digest(own(args)?))),
    ("filebase64", 1..=1, |args| base64(bytes(args)?)),
    ("filemd5", 1..=1, |args| hex(Md5::digest(bytes(args)?))),
    ("filesha1", 1..=1, |args| hex(Sha1::digest(bytes(args)?))),
    ("filesha256", 1..=1, |args| hex(Sha256::digest(bytes(args)?))),
    ("filesha512", 1..=1, |args| hex(Sha512::digest(bytes(args)?))),
    ("filebase64sha256", 1..=1, |args| base64(Sha256::digest(bytes(args)?))),
    ("filebase64sha512", 1..=1, |args| base64(Sha512::digest(bytes(args)?))),
    ("uuidv5", 2..=2, uuidv5),
];

fn own(args: &Args) -> Returned<Vec<u8>> {
    Ok(args.text(0)?.as_bytes().to_vec())
}

fn hex(bytes: impl AsRef<[u8]>) -> Returned {
    Ok(hex::encode(bytes).into())
}

fn base64(bytes: impl AsRef<[u8]>) -> Returned {
    Ok(BASE64.encode(bytes).into())
}

fn decoded(args: &Args) -> Returned<Vec<u8>> {
    Ok(BASE64.decode(args.text(0)?.replace(['\r', '\n'], "")).map_err(|_| "that is not base64")?)
}

fn utf8(bytes: Vec<u8>) -> Returned {
    Ok(String::from_utf8(bytes).map_err(|_| "the result is not UTF-8")?.into())
}

/// JSON as Go writes it, with the characters that matter in HTML escaped.
pub(crate) fn to_json(value: &Value) -> String {
    let quoted = |text: &str| {
        let json = serde_json::Value::from(text).to_string();
        let unsafe_in_html = ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter();
        unsafe_in_html.fold(json, |json, c| json.replace(c, &format!("\\u{:04x}", u32::from(c))))
    };
    match &value.data {
        Data::Null | Data::Unknown(_) | Data::Block(_) => "null".to_owned(),
        Data::Bool(value) => value.to_string(),
        Data::Number(number) => number.to_string(),
        Data::String(text) => quoted(text),
        Data::Seq(seq) => format!("[{}]", seq.iter().map(to_json).collect::<Vec<_>>().join(",")),
        Data::Map(map) => {
            let entries =
                map.iter().map(|(key, item)| format!("{}:{}", quoted(key), to_json(item)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
        }
    }
}

fn jsondecode(args: &Args) -> Returned {
    let text = args.text(0)?;
    args.spend(text.len() / 8)?;
    match decode_json(&text, args.span) {
        Ok(json) => Ok(args.eval.eval(&json, args.scope)),
        Err(error) => args.refuse_file(*error),
    }
}

fn csvdecode(args: &Args) -> Returned {
    let text = args.text(0)?;
    args.spend(text.len() / 2)?;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().map_err(|error| error.to_string())?.clone();
    let columns: std::collections::HashSet<_> = header.iter().collect();
    if header.is_empty() || columns.len() < header.len() {
        return Err("the first line must give each column a name of its own".into());
    }
    let rows = reader.records().map(|row| {
        let row = row.map_err(|error| error.to_string())?;
        Ok(Value::object(header.iter().zip(row.iter().map(Value::from))))
    });
    rows.collect::<Returned<Vec<_>>>().map(Value::list)
}

fn gzip(args: &Args) -> Returned {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    let text = own(args)?;
    args.spend(1000 + text.len() / 4)?;
    base64(encoder.write_all(&text).and_then(|()| encoder.finish()).map_err(|e| e.to_string())?)
}

fn gunzip(args: &Args) -> Returned {
    let (packed, mut bytes) = (decoded(args)?, Vec::new());
    let mut decoder = flate2::read::GzDecoder::new(&*packed).take(FILE_BYTES as u64 + 1);
    decoder.read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    utf8(bytes)
}

enum Charset {
    Unicode(Encoding),
    Latin1,
}

fn charset(args: &Args) -> Returned<Option<Charset>> {
    let utf16 = |big_endian, bom| Some(Charset::Unicode(Encoding::Utf16 { big_endian, bom }));
    Ok(match args.text(1)?.to_uppercase().as_str() {
        "UTF-8" => Some(Charset::Unicode(Encoding::Utf8)),
        "UTF-16" => utf16(true, true),
        "UTF-16BE" => utf16(true, false),
        "UTF-16LE" => utf16(false, false),
        "ISO-8859-1" | "LATIN1" => Some(Charset::Latin1),
        _ => None,
    })
}

fn textencode(args: &Args) -> Returned {
    let text = args.text(0)?;
    match charset(args)? {
        Some(Charset::Unicode(encoding)) => base64(encoding.encode(&text)),
        Some(Charset::Latin1) => {
            let bytes: Result<Vec<_>, _> = text.chars().map(u8::try_from).collect();
            base64(bytes.map_err(|_| "the encoding lacks one of the characters")?)
        }
        None => unknowable("textencodebase64()"),
    }
}

fn textdecode(args: &Args) -> Returned {
    let bytes = decoded(args)?;
    match charset(args)? {
        Some(Charset::Unicode(Encoding::Utf16 { big_endian, bom })) => {
            let named = if big_endian { encoding_rs::UTF_16BE } else { encoding_rs::UTF_16LE };
            let (text, malformed) = match bom {
                true => {
                    let (text, _, malformed) = named.decode(&bytes);
                    (text, malformed)
                }
                false => named.decode_without_bom_handling(&bytes),
            };
            if malformed { Err("that is not UTF-16".into()) } else { Ok(text.into_owned().into()) }
        }
        Some(Charset::Unicode(_)) => utf8(bytes),
        Some(Charset::Latin1) => Ok(encoding_rs::mem::decode_latin1(&bytes).into_owned().into()),
        None => unknowable("textdecodebase64()"),
    }
}

fn urlencode(args: &Args) -> Returned {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    Ok(utf8_percent_encode(&args.text(0)?, ESCAPED).to_string().replace(' ', "+").into())
}

fn urldecode(args: &Args) -> Returned {
    let text = args.text(0)?.replace('+', " ");
    if !text.split('%').skip(1).all(|rest| rest.get(..2).is_some_and(|b| hex::decode(b).is_ok())) {
        return Err("a `%` is not followed by two hexadecimal digits".into());
    }
    utf8(percent_decode_str(&text).collect())
}

fn uuidv5(args: &Args) -> Returned {
    let namespace = args.text(0)?;
    let standard = [("dns", 0), ("url", 1), ("oid", 2), ("x500", 4)];
    let digits = match standard.iter().find(|(name, _)| **name == **namespace) {
        Some((_, digit)) => format!("6ba7b81{digit}9dad11d180b400c04fd430c8"),
        None => namespace.trim_start_matches("urn:uuid:").replace(['-', '{', '}'], ""),
    };
    let prefix = hex::decode(digits).ok().filter(|bytes| bytes.len() == 16);
    let hasher = Sha1::new_with_prefix(prefix.ok_or("the namespace is not a UUID")?);
    let mut hash: [u8; 20] = hasher.chain_update(args.text(1)?.as_bytes()).finalize().into();
    hash[6] = hash[6] & 0x0F | 0x50;
    hash[8] = hash[8] & 0x3F | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&hash[part])).join("-").into())
}
