//! Users' names, as the product writes them.

use core::fmt::{self, Write};

/// A user's text with the characters escaped that could break a line of a log, steer a terminal,
/// or reorder the text around them.
pub struct OneLine<T>(pub T);

impl<T: fmt::Display> fmt::Display for OneLine<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(Escaping(f), "{}", self.0)
    }
}

struct Escaping<'a, 'f>(&'a mut fmt::Formatter<'f>);

impl Write for Escaping<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|c| match c {
            c if is_unprintable(c) => c.escape_default().try_for_each(|c| self.0.write_char(c)),
            c => self.0.write_char(c),
        })
    }
}

fn is_unprintable(c: char) -> bool {
    let separates = matches!(c, '\u{2028}' | '\u{2029}');
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_no_character = matches!(c, '\u{fdd0}'..='\u{fdef}') || u32::from(c) & 0xfffe == 0xfffe;
    c.is_control() || separates || reorders || is_no_character
}

/// `parts`, with `separator` between them.
pub(crate) fn joined(
    parts: impl Iterator<Item: fmt::Display> + Clone,
    separator: &str,
) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let mut parts = parts.clone().enumerate();
        parts.try_for_each(|(at, part)| write!(f, "{}{part}", if at == 0 { "" } else { separator }))
    })
}

/// `==` for const code.
pub(crate) const fn same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    if a.len() != b.len() {
        return false;
    }
    let mut at = a.len();
    while at > 0 && a[at - 1] == b[at - 1] {
        at -= 1;
    }
    at == 0
}

/// The 32-bit FNV-1a hash. Stored snapshots hold its result, so it must never change.
#[derive(Clone, Copy)]
pub struct Fnv(pub u32);

impl Fnv {
    /// That of nothing.
    pub const EMPTY: Self = Self(0x811c_9dc5);

    /// It with more bytes.
    #[must_use]
    pub const fn add(self, mut bytes: &[u8]) -> Self {
        let mut state = self.0;
        while let [byte, rest @ ..] = bytes {
            state = (state ^ *byte as u32).wrapping_mul(0x0100_0193);
            bytes = rest;
        }
        Self(state)
    }
}
