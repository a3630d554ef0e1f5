//! The text of a guard: `!a && (b || in(Crouch))`.

use alloc::vec::Vec;

use super::{
    chart::{Chart, Condition, Name},
    diagnostics::Report,
    names::tidy,
};
use crate::limits::GUARD_PARTS;

/// Parentheses and `!`s inside one another.
const NESTING: usize = 16;

impl Chart {
    /// Takes apart each guard whose whole text is not a name by `is_name`. One that cannot be read
    /// stays a name, and that is an error if `report` is given.
    pub(super) fn parse_guards(
        &mut self,
        is_name: impl Fn(&str) -> bool,
        source: &[u8],
        mut report: Option<&mut Report<'_>>,
    ) {
        if self.is_version_1 {
            return;
        }
        self.each_rule(|rule| {
            let [Condition::Function(whole)] = &rule.guard[..] else { return };
            if is_name(&whole.text) {
                return;
            }
            let written = source.get(whole.span.clone()).and_then(|bytes| str::from_utf8(bytes).ok());
            let offset = written.and_then(|written| written.find(&whole.text)).map(|at| whole.span.start + at);
            let mut parser = Parser { whole, offset, at: 0, parts: 0 };
            match (parser.all(), &mut report) {
                // A lone name keeps the place of its quotes.
                (Ok(parts), _) if matches!(&parts[..], [Condition::Function(name)] if name.text == whole.text) => {}
                (Ok(parts), _) => rule.guard = parts,
                (Err(cause), Some(report)) => {
                    let message = format_args!("`{:.60}` is neither a guard's name nor a combination of guards: {cause}", whole.text);
                    report.error(&parser.name(parser.at, parser.at + 1).span, message);
                    (rule.guard, rule.flawed) = (Vec::new(), true);
                }
                (Err(_), None) => {}
            }
        });
    }
}

type Parsed = Result<Vec<Condition>, &'static str>;

struct Parser<'t> {
    whole: &'t Name,
    /// Where the text is in the file, if it stands there as it is.
    offset: Option<usize>,
    at: usize,
    parts: usize,
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.whole.text[self.at..]
    }

    fn name(&self, start: usize, end: usize) -> Name {
        let text = &self.whole.text;
        let (start, end) = (text.floor_char_boundary(start), text.ceil_char_boundary(end));
        let span =
            self.offset.map_or(self.whole.span.clone(), |offset| offset + start..offset + end);
        Name { text: tidy(&text[start..end]), span }
    }

    /// Takes `symbol` if it is next.
    fn take(&mut self, symbol: &str) -> bool {
        self.at = self.whole.text.len() - self.rest().trim_start().len();
        let is_next = self.rest().starts_with(symbol);
        self.at += if is_next { symbol.len() } else { 0 };
        is_next
    }

    fn all(&mut self) -> Parsed {
        let parts = self.or(0)?;
        match self.rest().chars().next() {
            None => Ok(parts),
            Some(')') => Err("this `)` closes nothing"),
            Some(_) => Err("join guards with `&&` or `||`"),
        }
    }

    fn or(&mut self, depth: usize) -> Parsed {
        self.joined("||", &Condition::Or, |parser| {
            parser.joined("&&", &Condition::And, |parser| parser.operand(depth))
        })
    }

    fn joined(
        &mut self,
        symbol: &str,
        operator: &Condition,
        operand: impl Fn(&mut Self) -> Parsed,
    ) -> Parsed {
        let mut parts = Vec::new();
        loop {
            let next = operand(self)?;
            let has_more = self.take(symbol);
            parts.extend(has_more.then(|| operator.clone()).into_iter().chain(next));
            if !has_more {
                return Ok(parts);
            }
        }
    }

    fn operand(&mut self, depth: usize) -> Parsed {
        self.parts += 1;
        if depth > NESTING {
            return Err("parentheses and `!` may be 16 deep at most");
        } else if self.parts > GUARD_PARTS {
            return Err("a guard has 64 conditions and operators at most");
        }
        if self.take("!") {
            return Ok([Condition::Not].into_iter().chain(self.operand(depth + 1)?).collect());
        }
        if self.take("(") {
            let inner = self.or(depth + 1)?;
            return if self.take(")") { Ok(inner) } else { Err("a `)` is missing") };
        }
        let start = self.at;
        self.at += self.rest().find(['!', '&', '|', '(', ')']).unwrap_or(self.rest().len());
        let word = self.whole.text[start..self.at].trim_end();
        if word.is_empty() {
            return Err("a guard's name is missing here");
        }
        let (open, has_arguments) = (self.at, self.rest().starts_with('('));
        if has_arguments {
            self.at += closing(self.rest()).ok_or("a `)` is missing")? + 1;
        }
        Ok(alloc::vec![match word {
            "in" if has_arguments => Condition::In(self.name(open + 1, self.at - 1)),
            _ if has_arguments => Condition::Function(self.name(start, self.at)),
            _ => Condition::Function(self.name(start, start + word.len())),
        }])
    }
}

/// Where the parenthesis that `text` begins with is closed. Those in strings do not count.
fn closing(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    text.bytes().position(|byte| {
        match byte {
            _ if core::mem::take(&mut is_escaped) => {}
            b'\\' if in_string => is_escaped = true,
            b'"' => in_string = !in_string,
            b'(' if !in_string => depth += 1,
            b')' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}
