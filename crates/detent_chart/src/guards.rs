//! The text of a guard: `!a && (b || in(Crouch))`.

use std::ops::Range;

use detent_core::{host::chart::Condition, limits::GUARD_PARTS};

use crate::{
    calls::parenthesized,
    chart::{Chart, Claim, Name},
    diagnostics::{Report, Span},
    files::Files,
    names::{NameSet, unquote},
};

/// Parentheses and `!`s inside one another.
const NESTING: usize = 16;

impl Chart {
    /// Takes apart each guard whose whole text is not the name of a `registered` one. If those are
    /// not known, text that cannot be read stays a name.
    pub(crate) fn parse_guards(
        &mut self,
        registered: Option<&NameSet<'_>>,
        files: &Files,
        report: &mut Report,
    ) {
        self.each_rule(|rule| {
            let [Condition::Function(whole)] = &rule.guard[..] else { return };
            if registered.is_some_and(|known| known.find(&whole.text).is_some()) {
                return;
            }
            match parse(whole, &|range| whole.part(range, files)) {
                // A lone name keeps the place of its quotes.
                Ok(parts) if matches!(&parts[..], [Condition::Function(name)] if name.text == whole.text) => {}
                Ok(parts) => rule.guard = parts,
                Err((span, cause)) => {
                    let text = &whole.text;
                    if registered.is_some() {
                        let message = format_args!("`{text:.60}` is neither a guard's name nor a combination of guards: {cause}");
                        report.error(&span, message);
                        rule.guard = Vec::new();
                        rule.has_errors = true;
                    } else {
                        let message = format_args!("`{text:.60}` loads only if a guard has that very name: {cause}");
                        report.warn(&span, message);
                    }
                }
            }
        });
        for claim in &mut self.claims {
            claim.parse(|whole, range| whole.part(range, files), report);
        }
    }
}

impl Claim {
    /// Takes its condition apart. `part` gives a range of a text its place.
    pub(crate) fn parse(
        &mut self,
        part: impl Fn(&Name, Range<usize>) -> Name,
        report: &mut Report,
    ) {
        let [Condition::Function(whole)] = &self.condition[..] else { return };
        self.condition =
            parse(whole, &|range| part(whole, range)).unwrap_or_else(|(span, cause)| {
                report.error(&span, format_args!("`{:.60}` cannot be read: {cause}", whole.text));
                Vec::new()
            });
    }
}

/// The parts of a guard, or where and why it cannot be read.
fn parse(
    whole: &Name,
    part: &dyn Fn(Range<usize>) -> Name,
) -> Result<Vec<Condition<Name>>, (Span, &'static str)> {
    let mut parser = Parser { whole, part, at: 0, parts: 0 };
    parser.all().map_err(|cause| (parser.name(parser.at, parser.at + 1).span, cause))
}

type Parsed = Result<Vec<Condition<Name>>, &'static str>;

struct Parser<'t> {
    whole: &'t Name,
    part: &'t dyn Fn(Range<usize>) -> Name,
    at: usize,
    parts: usize,
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.whole.text[self.at..]
    }

    fn name(&self, start: usize, end: usize) -> Name {
        (self.part)(start..end)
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
        operator: &Condition<Name>,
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
        if !self.rest().starts_with('(') {
            return Ok(vec![Condition::Function(self.name(start, start + word.len()))]);
        }
        let open = self.at;
        self.at = parenthesized(&self.whole.text, open)?.end;
        if !word.eq_ignore_ascii_case("in") {
            return Ok(vec![Condition::Function(self.name(start, self.at))]);
        }
        let mut state = self.name(open + 1, self.at - 1);
        state.text = unquote(&state.text).unwrap_or(state.text);
        state.in_guard = Some(open + 1..self.at - 1);
        Ok(vec![Condition::In(state)])
    }
}
