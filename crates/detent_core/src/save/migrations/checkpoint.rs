//! Version 1 of a checkpoint: how its head, its counters and its events differ from today's.

use crate::save::{counters::SavedCounter, saved::Head};

/// Reads one value, and moves on past it.
pub(in crate::save) fn take<'a, T: serde::Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

pub(in crate::save) fn head<'a>(bytes: &mut &'a [u8]) -> Option<Head<'a>> {
    let (table, previous, starts_in, deferred, overflows, random) = take(bytes)?;
    Some(Head { table, previous, starts_in, deferred, overflows, is_entering: false, random })
}

pub(in crate::save) fn counter<'a>(bytes: &mut &'a [u8]) -> Option<SavedCounter<'a>> {
    let (state, kind, index, value) = take(bytes)?;
    Some(SavedCounter { state, kind, index, value, rule: None })
}

/// An event's data was never stored, so one that carried any has no name here, and is left out.
pub(in crate::save) fn event<'a>(bytes: &mut &'a [u8]) -> Option<(&'a str, Option<u32>, &'a [u8])> {
    let (name, left_ms, had_data): (_, _, bool) = take(bytes)?;
    Some((if had_data { "" } else { name }, left_ms, &[]))
}
