//! Times as files write them: `500`, `"1.5 s"`, `"12 ticks"`, `"1000..5000 ms"`.

use detent_core::host::chart::{Length, Timer, Unit, Window};

use crate::{
    chart::Name,
    diagnostics::Span,
    fields::{Field, Fields, whole},
    syntax::Kind,
};

/// The words for each unit, and how many milliseconds or ticks it is.
const UNITS: [(&[&str], Unit, u64); 5] = [
    (&["", "ms"], Unit::Ms, 1),
    (&["s", "sec", "second", "seconds"], Unit::Ms, 1000),
    (&["min", "minute", "minutes"], Unit::Ms, 60_000),
    (&["h", "hour", "hours"], Unit::Ms, 3_600_000),
    (&["tick", "ticks"], Unit::Ticks, 1),
];

/// What [`duration`] reads.
pub(crate) const DURATION: &str = "a time such as \"3 s\" or \"12 ticks\"";

/// One time, or a range of which either end may be missing.
enum Written {
    One(u32),
    Range { start: Option<u32>, end: Option<u32>, includes_end: bool },
}

fn parse(kind: &Kind<'_>) -> Option<(Written, Unit)> {
    if let Some(ms) = whole(kind, "ms") {
        return Some((Written::One(ms), Unit::Ms));
    }
    let Kind::Text(text) = kind else { return None };
    let text = text.trim().to_ascii_lowercase();
    let (numbers, word) =
        text.split_at(text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    let &(_, unit, scale) = UNITS.iter().find(|(words, ..)| words.contains(&word))?;
    let Some((start, end)) = numbers.split_once("..") else {
        return Some((Written::One(scaled(numbers, scale)?), unit));
    };
    let (end, includes_end) = end.strip_prefix('=').map_or((end, false), |end| (end, true));
    let bound = |text: &str| {
        if text.trim().is_empty() { Some(None) } else { scaled(text, scale).map(Some) }
    };
    Some((Written::Range { start: bound(start)?, end: bound(end)?, includes_end }, unit))
}

/// One time, in milliseconds or ticks.
pub(crate) fn duration(kind: &Kind<'_>) -> Option<(u32, Unit)> {
    if let (Written::One(length), unit) = parse(kind)? { Some((length, unit)) } else { None }
}

/// A decimal number times `scale`, if that is whole and fits.
fn scaled(number: &str, scale: u64) -> Option<u32> {
    let (whole, fraction) = number.trim().split_once('.').unwrap_or((number.trim(), ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    // Nothing is finer than the smallest unit, so a point there may be meant to mark thousands.
    if !(is_digits(whole) && is_digits(fraction)) || (scale == 1 && !fraction.is_empty()) {
        return None;
    }
    let digits: u64 = format!("{whole}{fraction}").parse().ok()?;
    let total = digits.checked_mul(scale)?;
    let divisor = 10_u64.checked_pow(fraction.len() as u32)?;
    total.is_multiple_of(divisor).then(|| u32::try_from(total / divisor).ok())?
}

impl<'s> Fields<'s, '_> {
    /// A rule's `after` and `every`.
    pub(crate) fn timers(
        &mut self,
        after: Option<Field<'s>>,
        every: Option<Field<'s>>,
        once: Option<Field<'s>>,
    ) -> Vec<(Timer<Name>, Span)> {
        let once = self.flag(once);
        let errors = self.report.errors();
        let fields = [(after, false), (every, true)].into_iter();
        let timers: Vec<_> = fields
            .filter_map(|(field, repeats)| self.timer(field?, repeats, once.is_some()))
            .collect();
        if let Some(span) = once.filter(|_| self.report.errors() == errors)
            && !timers.iter().any(|(timer, _)| matches!(timer.length, Length::ReadOnce(_)))
        {
            self.report.error(
                &span,
                "`once` goes with an `after` or `every` that names a delay: remove it",
            );
        }
        timers
    }

    fn timer(
        &mut self,
        field: Field<'s>,
        repeats: bool,
        is_once: bool,
    ) -> Option<(Timer<Name>, Span)> {
        let span = field.value.span.clone();
        if field.is_name() {
            let name = self.name(Some(field))?;
            let length = if is_once { Length::ReadOnce(name) } else { Length::Read(name) };
            return Some((Timer { length, unit: Unit::Ms, repeats }, span));
        }
        let (length, unit) = match parse(&field.value.kind) {
            Some((Written::One(length), unit)) => (Length::Fixed(length), unit),
            Some((Written::Range { start: Some(start), end: Some(end), includes_end }, unit)) => {
                (Length::Drawn(start, end.saturating_add(includes_end.into())), unit)
            }
            _ => {
                let expected = "whole milliseconds from 0 to 4294967295, a time such as \"1.5 s\", \
                                \"12 ticks\" or \"1000..5000 ms\", or the name of a delay";
                return self.refuse(&field, expected);
            }
        };
        self.warn_of_thousands(&field, " ms");
        Some((Timer { length, unit, repeats }, span))
    }

    pub(crate) fn window(&mut self, field: &Field<'s>) -> Option<Window> {
        let Some((Written::Range { start, end, includes_end }, unit)) = parse(&field.value.kind)
        else {
            return self.refuse(field, "a range such as \"100..300 ms\" or \"4..=9 ticks\"");
        };
        let first = start.unwrap_or(0);
        Some(match end {
            Some(end) if !includes_end => Window::excluding(first, end, unit),
            last => Window { first, last: last.unwrap_or(u32::MAX), unit },
        })
    }

    pub(crate) fn duration(&mut self, field: &Field<'s>) -> Option<(u32, Unit)> {
        self.warn_of_thousands(field, " ms");
        duration(&field.value.kind).or_else(|| self.refuse(field, DURATION))
    }
}
