//! A file as the page has it: with no byte order mark, lines that end in `\n`, and positions in
//! UTF-16 units.

use std::ops::Range;

pub struct Shown<'a> {
    stored: &'a str,
    pub text: String,
    /// For each byte of `text` and for its end, the position in `stored`.
    origins: Vec<usize>,
    /// For each byte of `stored` and for its end, the position on the page.
    units: Vec<usize>,
}

impl<'a> Shown<'a> {
    pub fn new(stored: &'a str) -> Self {
        let (mut text, mut origins, mut units, mut unit) =
            (String::new(), Vec::new(), Vec::new(), 0);
        for (at, c) in stored.char_indices() {
            units.resize(at + c.len_utf8(), unit);
            if !((at == 0 && c == '\u{feff}') || (c == '\n' && stored[..at].ends_with('\r'))) {
                text.push(if c == '\r' { '\n' } else { c });
                origins.resize(text.len(), at);
                unit += c.len_utf16();
            }
        }
        origins.push(stored.len());
        units.push(unit);
        Self { stored, text, origins, units }
    }

    /// Where these bytes of the file are on the page.
    pub fn span(&self, bytes: &Range<usize>) -> [usize; 2] {
        [bytes.start, bytes.end].map(|at| self.units[at.min(self.stored.len())])
    }

    /// The file that would be shown as `new`. Only the stretch that differs is written afresh.
    pub fn stored(&self, new: &str) -> String {
        let bytes = |(c, _): (char, char)| c.len_utf8();
        let head: usize =
            self.text.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(bytes).sum();
        let backwards = self.text[head..].chars().rev().zip(new[head..].chars().rev());
        let tail: usize = backwards.take_while(|(a, b)| a == b).map(bytes).sum();
        let line_end =
            self.text.find('\n').map(|at| &self.stored[self.origins[at]..self.origins[at + 1]]);
        let middle = new[head..new.len() - tail].replace('\n', line_end.unwrap_or("\n"));
        let (start, end) = (self.origins[head], self.origins[self.text.len() - tail]);
        format!("{}{middle}{}", &self.stored[..start], &self.stored[end..])
    }
}
