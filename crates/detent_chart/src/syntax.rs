//! RON and JSON as one kind of value, with positions.
//!
//! A value is parsed one level at a time. Its parts stay slices of the file, which is how their
//! positions are known, and why no file can drive the reader deeper than a chart goes.

use std::{borrow::Cow, fmt};

use detent_core::host::is_chart_path;
use serde::{
    Deserializer,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};

use crate::{
    diagnostics::{BYTE_ORDER_MARK, Report, Span},
    limits::MAX_BYTES,
};

/// A value, and where it stands.
pub(crate) struct Value<'s> {
    /// Of a list or a record, only the first character.
    pub(crate) span: Span,
    /// The position after all of it.
    pub(crate) end: usize,
    /// Whether it is written inside `Some(...)`.
    pub(crate) is_wrapped: bool,
    pub(crate) kind: Kind<'s>,
}

pub(crate) enum Kind<'s> {
    /// `null` or `None`.
    Nothing,
    Bool(bool),
    Number(f64),
    /// A string or, in RON, a bare word.
    Text(Cow<'s, str>),
    List(Vec<&'s str>),
    Record(Vec<(Cow<'s, str>, &'s str)>),
}

impl fmt::Display for Kind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("nothing"),
            Self::Bool(value) => write!(f, "`{value}`"),
            Self::Number(value) if value.abs() < 1e15 => write!(f, "the number {value}"),
            Self::Number(value) => write!(f, "the number {value:e}"),
            Self::Text(text) => write!(f, "the text `{text:.60}`"),
            Self::List(_) => f.write_str("a list"),
            Self::Record(_) => f.write_str("a set of keys"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Ron,
    Json,
}

/// The text of a file.
#[derive(Clone, Copy)]
pub(crate) struct Source<'s> {
    text: &'s str,
    format: Format,
    /// The position of its first byte.
    base: usize,
}

/// The offset of a syntax error in the slice that was parsed, and its cause.
type Failure = (usize, String);

impl<'s> Source<'s> {
    /// A file whose positions are counted from `base`, and its outermost value.
    pub(crate) fn open(
        path: &str,
        bytes: &'s [u8],
        base: usize,
        report: &mut Report,
    ) -> Option<(Self, Value<'s>)> {
        let source = Self::decode(path, bytes, base);
        let source =
            source.map_err(|(at, cause)| report.error(&(base + at..base + at), cause)).ok()?;
        let body = source.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source.text);
        if body.trim().is_empty() {
            report.error(&(base..base), "the file is empty: a chart needs a list of `states`");
            return None;
        }
        Some((source, source.parse(body, report)?))
    }

    fn decode(path: &str, bytes: &'s [u8], base: usize) -> Result<Self, Failure> {
        if !is_chart_path(path) {
            return Err((0, "a chart file's name ends in `.fsm.ron` or `.fsm.json`".into()));
        }
        if bytes.len() > MAX_BYTES {
            return Err((0, "the file is larger than 1 MiB: split it into several charts".into()));
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            (error.valid_up_to(), "the file is not UTF-8: save it with that encoding".into())
        })?;
        let is_ron = path.to_ascii_lowercase().ends_with(".ron");
        Ok(Self { text, format: if is_ron { Format::Ron } else { Format::Json }, base })
    }

    /// The outermost level of a slice of the file.
    pub(crate) fn parse(self, slice: &'s str, report: &mut Report) -> Option<Value<'s>> {
        let inner = if self.format == Format::Ron { inside_some(slice) } else { None };
        let slice = inner.unwrap_or(slice);
        let is_wrapped = inner.is_some();
        let parsed = match self.format {
            Format::Ron => parse_ron(slice),
            Format::Json => parse_json(slice),
        };
        match parsed {
            Ok((written, kind)) => {
                let span = self.span_of(written)?;
                let opens = matches!(kind, Kind::List(_) | Kind::Record(_));
                let end = span.end;
                let span = if opens { self.character(span.start) } else { span };
                Some(Value { span, end, is_wrapped, kind })
            }
            Err((offset, cause)) => {
                let start = self.span_of(slice).map_or(self.base, |span| span.start);
                report.error(&self.character(start + offset), cause);
                None
            }
        }
    }

    /// Where a slice lies, if it is one of the file.
    pub(crate) fn span_of(self, slice: &str) -> Option<Span> {
        let start = slice.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        (start + slice.len() <= self.text.len())
            .then(|| self.base + start..self.base + start + slice.len())
    }

    /// The text at `span`.
    pub(crate) fn slice(self, span: &Span) -> &'s str {
        self.text.get(span.start - self.base..span.end - self.base).unwrap_or("")
    }

    fn character(self, at: usize) -> Span {
        let start = self.text.floor_char_boundary(at - self.base);
        self.base + start..self.base + self.text.ceil_char_boundary(start + 1)
    }

    /// How this format writes a record with one key.
    pub(crate) fn example(self, key: &str, value: &str) -> String {
        match self.format {
            Format::Ron => format!("`({key}: {value})`"),
            Format::Json => format!("`{{\"{key}\": {value}}}`"),
        }
    }
}

/// What a `Some(...)` holds, if `slice` is one.
fn inside_some(slice: &str) -> Option<&str> {
    let mut parser = ron::Deserializer::from_str(slice).ok()?;
    parser.remainder().starts_with("Some").then_some(())?;
    let inner: Option<&ron::value::RawValue> = de::Deserialize::deserialize(&mut parser).ok()?;
    parser.end().ok().and(inner).map(ron::value::RawValue::get_ron)
}

/// The value as written, without the comments before it, and what it is.
fn parse_ron(slice: &str) -> Result<(&str, Kind<'_>), Failure> {
    let failure = |error| ron_failure(slice, error);
    let mut parser = ron::Deserializer::from_str(slice).map_err(failure)?;
    let start = parser.remainder();
    let kind = parser.deserialize_any(Level(Format::Ron));
    let written = start[..start.len() - parser.remainder().len()].trim_end();
    let kind = kind.and_then(|kind| parser.end().map(|()| kind));
    match kind.map_err(|error| failure(parser.span_error(error)))? {
        // To ron, `()` and a bare word are both a unit.
        Kind::Record(keys) if keys.is_empty() => {
            let mut parser = ron::Deserializer::from_str(start).map_err(failure)?;
            Ok(match parser.deserialize_identifier(Level(Format::Ron)) {
                Ok(word @ Kind::Text(Cow::Borrowed(written))) if parser.end().is_ok() => {
                    (written, word)
                }
                _ => (written, Kind::Record(keys)),
            })
        }
        kind => Ok((written, kind)),
    }
}

fn ron_failure(slice: &str, error: ron::error::SpannedError) -> Failure {
    let line = line_start(slice, error.span.end.line);
    let column = slice[line..].char_indices().nth(error.span.end.col.saturating_sub(1));
    let cause = match error.code {
        ron::Error::ExceededRecursionLimit => {
            "brackets nest too deeply: states may be 8 levels deep at most".into()
        }
        ron::Error::ExpectedComma | ron::Error::Eof if column.is_none() => {
            "this is not valid RON: the file ends too early, so a bracket may be missing".into()
        }
        ron::Error::ExpectedComma => {
            "this is not valid RON: expected a comma or a closing bracket before this".into()
        }
        code => format!("this is not valid RON: {:.200}", code.to_string()),
    };
    (column.map_or(slice.len(), |(offset, _)| line + offset), cause)
}

fn parse_json(slice: &str) -> Result<(&str, Kind<'_>), Failure> {
    let mut parser = serde_json::Deserializer::from_str(slice);
    // Asked for any value, serde_json gives a number as a map if some other crate of the program
    // turns on its `arbitrary_precision`.
    let kind = if slice.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
        parser.deserialize_f64(Level(Format::Json))
    } else {
        parser.deserialize_any(Level(Format::Json))
    };
    match kind.and_then(|kind| parser.end().map(|()| kind)) {
        Ok(kind) => Ok((slice.trim(), kind)),
        Err(error) => {
            let line = error.line();
            let column = error.column();
            let text = error.to_string();
            let cause = text.strip_suffix(&format!(" at line {line} column {column}"));
            let offset = line_start(slice, line) + column.saturating_sub(1);
            let hint = match slice.as_bytes().get(offset) {
                _ if error.is_eof() => "",
                Some(b'/' | b'#') => " (JSON has no comments; RON does)",
                Some(b']' | b'}') if slice[..offset].trim_end().ends_with(',') => {
                    " (JSON allows no comma before a closing bracket)"
                }
                _ => "",
            };
            Err((offset, format!("this is not valid JSON: {}{hint}", cause.unwrap_or(&text))))
        }
    }
}

fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum()
}

/// Takes a value as the slice that it was written as.
struct Slice(Format);

impl<'s> DeserializeSeed<'s> for Slice {
    type Value = &'s str;

    fn deserialize<D: Deserializer<'s>>(self, parser: D) -> Result<&'s str, D::Error> {
        Ok(match self.0 {
            Format::Ron => {
                <&ron::value::RawValue as de::Deserialize>::deserialize(parser)?.get_ron()
            }
            Format::Json => {
                <&serde_json::value::RawValue as de::Deserialize>::deserialize(parser)?.get()
            }
        })
    }
}

/// Takes the outermost level of a value.
#[derive(Clone, Copy)]
struct Level(Format);

impl<'s> DeserializeSeed<'s> for Level {
    type Value = Kind<'s>;

    fn deserialize<D: Deserializer<'s>>(self, parser: D) -> Result<Kind<'s>, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'s> Visitor<'s> for Level {
    type Value = Kind<'s>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, a number, `true`, `false`, a list or a set of keys")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Kind<'s>, E> {
        Ok(Kind::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Kind<'s>, E> {
        Ok(Kind::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Kind<'s>, E> {
        Ok(Kind::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Kind<'s>, E> {
        Ok(Kind::Number(value))
    }

    fn visit_borrowed_str<E>(self, text: &'s str) -> Result<Kind<'s>, E> {
        Ok(Kind::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Kind<'s>, E> {
        Ok(Kind::Text(Cow::Owned(text.into())))
    }

    fn visit_none<E>(self) -> Result<Kind<'s>, E> {
        Ok(Kind::Nothing)
    }

    fn visit_some<D: Deserializer<'s>>(self, parser: D) -> Result<Kind<'s>, D::Error> {
        parser.deserialize_any(self)
    }

    fn visit_unit<E>(self) -> Result<Kind<'s>, E> {
        Ok(if self.0 == Format::Ron { Kind::Record(Vec::new()) } else { Kind::Nothing })
    }

    fn visit_seq<A: SeqAccess<'s>>(self, mut items: A) -> Result<Kind<'s>, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(Slice(self.0))? {
            list.push(item);
        }
        Ok(Kind::List(list))
    }

    fn visit_map<A: MapAccess<'s>>(self, mut entries: A) -> Result<Kind<'s>, A::Error> {
        let mut record = Vec::new();
        while let Some(key) = entries.next_key_seed(self)? {
            let Kind::Text(key) = key else {
                return Err(de::Error::custom("write keys as in `(name: \"Idle\")`"));
            };
            record.push((key, entries.next_value_seed(Slice(self.0))?));
        }
        Ok(Kind::Record(record))
    }
}
