//! Finding the name that a reference means.

use std::fmt;

use detent_core::host::chart::{edits, is_near, nearest};
use unicode_normalization::UnicodeNormalization;

/// The valid names in some place.
pub(crate) struct NameSet<'a>(Vec<(&'a str, String)>);

impl<'a> NameSet<'a> {
    pub(crate) fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(|name| (name, fold(name))).collect())
    }

    /// The position of `written`, or else of the only name that differs from it just in letter
    /// case and surrounding spaces.
    pub(crate) fn find(&self, written: &str) -> Option<usize> {
        self.0.iter().position(|(name, _)| *name == written).or_else(|| {
            let written = fold(written);
            let mut alike = self.0.iter().enumerate().filter(|(_, (_, key))| *key == written);
            let (index, (first, _)) = alike.next()?;
            alike.all(|(_, (other, _))| other == first).then_some(index)
        })
    }

    /// The name that [`find`](Self::find) finds.
    pub(crate) fn resolve(&self, written: &str) -> Option<&'a str> {
        self.find(written).map(|index| self.0[index].0)
    }

    /// The position of the name that `written` looks like a typo for.
    pub(crate) fn typo(&self, written: &str) -> Option<usize> {
        let ranked = self.0.iter().map(|(name, _)| edits(written, name)).zip(0..);
        let (edits, index) = ranked.min()?;
        (edits <= (self.0[index].0.chars().count() / 3).clamp(1, 2)).then_some(index)
    }

    /// "; did you mean ...?" with the nearest names, or nothing if none is near.
    pub(crate) fn hint(&self, written: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let names = self.0.iter().map(|(name, _)| *name);
            let near = nearest(written, names.filter(|name| is_near(written, name)));
            for (index, name) in near.iter().enumerate() {
                write!(f, "{} `{name}`", if index == 0 { "; did you mean" } else { " or" })?;
            }
            f.write_str(if near.is_empty() { "" } else { "?" })
        })
    }
}

/// A name as it is kept. Its accents are composed, as they are in Rust's identifiers.
pub fn tidy(name: &str) -> String {
    name.trim().nfc().collect()
}

/// Full-width letters become plain ones. Case goes by way of upper, so that `ß` meets `SS`.
pub(crate) fn fold(name: &str) -> String {
    name.trim().nfkc().collect::<String>().to_uppercase().to_lowercase()
}

/// The length of the text in quotes that `text` begins with, or 0 if it begins with none.
pub(crate) fn quoted_length(text: &str) -> Result<usize, &'static str> {
    let Some(quote @ (b'"' | b'\'')) = text.bytes().next() else { return Ok(0) };
    let mut is_escaped = false;
    let inner = text.bytes().skip(1).position(|byte| {
        let closes = byte == quote && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    inner.map(|length| length + 2).ok_or("a closing quote is missing")
}

/// What stands between the quotes, if `written` is in quotes. A backslash escapes only a quote or
/// itself, since the file's own escapes have already been read, and so that paths keep theirs.
pub fn unquote(written: &str) -> Option<String> {
    quoted_length(written).ok().filter(|&length| length > 0 && length == written.len())?;
    let mut inner = written[1..written.len() - 1].chars().peekable();
    let mut text = String::new();
    while let Some(c) = inner.next() {
        text.push(
            inner.next_if(|next| c == '\\' && matches!(next, '\\' | '"' | '\'')).unwrap_or(c),
        );
    }
    Some(text)
}
