//! Versions 1 and 2 of a snapshot's bytes.

use crate::{
    ErrorKind,
    definition::NONE,
    engine::{Cursor, View},
    limits::MEMORY,
    pace::{Lapse, Pace},
    save::draft::Draft,
};

// Where version 1 has the history and the stack, which follow seven clocks.
const HISTORY: u8 = 28;
const STACK: u8 = 60;
const MEMORY_1: u8 = 68;
/// The length of the buffer that both were written to.
const BUFFER: usize = 258;

// The bits of the second byte. Version 1 has only the first.
const PAUSED: u8 = 1;
const ENTERING: u8 = 2;
const PAUSE_ENDS: u8 = 4;

/// The bytes that are yet to be read, of any version.
pub(in crate::save) struct Reader<'a>(pub(in crate::save) &'a [u8]);

impl Reader<'_> {
    pub(in crate::save) fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub(in crate::save) fn word(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    /// All of it but its clock.
    pub(in crate::save) fn cursor(&mut self) -> Option<Cursor> {
        Some(Cursor::from_rows(self.take()?, 0))
    }

    pub(in crate::save) fn memory(&mut self, len: u8) -> Option<[u8; MEMORY]> {
        let mut memory = [0; MEMORY];
        let places = memory.get_mut(..len.into())?;
        places
            .iter_mut()
            .zip(self.0.split_off(..len.into())?)
            .for_each(|(place, byte)| *place = *byte);
        Some(memory)
    }
}

/// Its fingerprint, its layout and its machine. It may fill a buffer of today's `length`.
pub(in crate::save) fn read(bytes: &[u8], length: usize) -> Result<(u32, u32, Draft), ErrorKind> {
    let (is_first, flags) = match *bytes {
        [1, flags @ 0..=PAUSED, ..] => (true, flags),
        [2, flags @ 0x80..=0x87, ..] => (false, flags),
        // The second stood for a snapshot that had not fitted.
        [1, ..] | [2, u8::MAX, ..] | [2] => return Err(ErrorKind::Corrupt),
        _ => return Err(ErrorKind::UnknownVersion),
    };
    let mut rest = Reader(bytes);
    let mut read = || {
        let [_, _] = rest.take()?;
        let remainder_us = u16::from_le_bytes(rest.take()?);
        let mut draft = Draft { cursor: rest.cursor()?, ..Draft::EMPTY };
        let fingerprint = rest.word()?;
        let time_ms = rest.word()?;
        let speed = rest.word()?;
        let (layout, [_, len]) =
            if is_first { (0, [0, MEMORY_1]) } else { (rest.word()?, rest.take()?) };
        let pause_left = Lapse::from_ms(if flags & PAUSE_ENDS == 0 { 0 } else { rest.word()? });
        draft.memory = rest.memory(len)?;
        let rows = draft.memory.iter_mut().take(MEMORY_1.into()).skip(HISTORY.into());
        rows.filter(|_| is_first).for_each(|row| *row = row.wrapping_add(1));
        draft.cursor.time_ms = time_ms;
        draft.pace = Pace {
            paused: flags & PAUSED != 0,
            pause_left,
            pause_ticks: 0,
            speed,
            fraction: remainder_us.saturating_mul(Lapse::PER_US),
        };
        draft.backlog.is_incomplete = flags & ENTERING != 0;
        (rest.0.is_empty() || [BUFFER, length].contains(&bytes.len())).then_some((
            fingerprint,
            layout,
            draft,
        ))
    };
    read().ok_or(ErrorKind::Corrupt)
}

/// Moves a memory from the one layout that version 1 had for every table, to that of `machine`.
pub(in crate::save) fn lay_out(old: &Draft, machine: &View<'_>) -> Result<Draft, ErrorKind> {
    let chart = machine.chart;
    let mut left = old.memory;
    let mut draft = Draft { memory: [0; MEMORY], ..*old };
    let mut shift = |from: u8, to: u8, len: u8| {
        let bytes = left.iter_mut().skip(from.into()).take(len.into());
        bytes
            .zip(draft.memory.iter_mut().skip(to.into()))
            .for_each(|(old, new)| *new = core::mem::take(old));
    };
    for row in chart.outwards(chart.parent(old.cursor.current)) {
        shift(
            (chart.outwards(chart.parent(row)).count() as u8).wrapping_mul(4),
            chart.node(row).clock,
            4,
        );
    }
    for (index, node) in (0..NONE).zip(chart.nodes.iter().filter(|node| node.history.is_some())) {
        shift(HISTORY.wrapping_add(index), node.last_leaves, 1);
    }
    shift(STACK, chart.memory.stack, chart.stack);
    if left == [0; MEMORY] { Ok(draft) } else { Err(ErrorKind::Corrupt) }
}
