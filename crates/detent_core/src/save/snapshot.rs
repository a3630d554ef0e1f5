use crate::{
    Error, ErrorKind, Memory,
    engine::{Cursor, Layout, NONE, Parts},
    limits::{DEPTH, HISTORY_STATES, STACK},
    pace::Pace,
    status::View,
};

const VERSION: u8 = 1;

/// Everything about where a machine is, as plain data: its active states and their clocks, the
/// previous state, the deferred request, history, the stack, pause and speed.
///
/// It is for rollback and for deep sleep, and fits only a table with the same name, states and
/// nesting as the one that it came from. To outlast changes to the table, use a `Save`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Snapshot {
    fingerprint: u32,
    cursor: Cursor,
    memory: Memory,
    pace: Pace,
}

impl Snapshot {
    /// The length of [`to_bytes`](Self::to_bytes).
    pub const BYTES: usize = 20 + 4 * (DEPTH - 1) + HISTORY_STATES + STACK;

    #[doc(hidden)]
    pub fn of(view: &View<'_>, pace: Pace) -> Self {
        let fingerprint = view.layout.shape.fingerprint;
        Self { fingerprint, cursor: view.cursor, memory: view.memory, pace }
    }

    /// Makes `parts` what this says, and returns the pace. On an error, nothing changes.
    #[doc(hidden)]
    pub fn restore(&self, parts: Parts<'_>) -> Result<Pace, Error> {
        if self.fingerprint != parts.layout.shape.fingerprint {
            return Err(ErrorKind::WrongTable.into());
        }
        let view = View { cursor: self.cursor, layout: parts.layout, memory: self.memory };
        if parts.layout.node(self.cursor.current).initial != NONE {
            return Err(ErrorKind::Corrupt.into());
        }
        put(&view, self.pace, parts)
    }

    /// The snapshot as bytes, the same on every platform, to keep in RTC memory or flash.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let Self { fingerprint, cursor, memory, pace } = self;
        let rows = [cursor.current, cursor.behind, cursor.deferred(), cursor.overflows];
        let words = [*fingerprint, cursor.time_ms, pace.speed].into_iter().chain(memory.clocks);
        let fields = ([VERSION, pace.paused.into()].into_iter())
            .chain(pace.remainder.to_le_bytes())
            .chain(rows)
            .chain(words.flat_map(u32::to_le_bytes))
            .chain(memory.history)
            .chain(memory.stack);
        let mut bytes = [0; Self::BYTES];
        bytes.iter_mut().zip(fields).for_each(|(place, byte)| *place = byte);
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Restoring checks it against the table, so
    /// memory that was never written is an error there if it is not one here.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.first().is_some_and(|&version| version != VERSION) {
            return Err(ErrorKind::UnknownVersion.into());
        }
        let [_, paused @ (0 | 1), rest @ ..] = bytes else { return Err(ErrorKind::Corrupt.into()) };
        if bytes.len() != Self::BYTES {
            return Err(ErrorKind::Corrupt.into());
        }
        let mut rest = rest.iter().copied();
        let remainder = u16::from_le_bytes(take(&mut rest));
        let [current, behind, deferred, overflows] = take(&mut rest);
        let [fingerprint, time_ms, speed, clocks @ ..]: [u32; 3 + DEPTH - 1] =
            core::array::from_fn(|_| u32::from_le_bytes(take(&mut rest)));
        let memory = Memory { clocks, history: take(&mut rest), stack: take(&mut rest) };

        let mut cursor = Cursor::waiting_to_start(behind);
        (cursor.time_ms, cursor.current, cursor.overflows) = (time_ms, current, overflows);
        cursor.set_deferred(deferred);
        Ok(Self {
            fingerprint,
            cursor,
            memory,
            pace: Pace { paused: *paused == 1, speed, remainder },
        })
    }
}

fn take<const N: usize>(bytes: &mut impl Iterator<Item = u8>) -> [u8; N] {
    core::array::from_fn(|_| bytes.next().unwrap_or(0))
}

/// Makes `parts` what `view` says, if that is a machine that the engine can run.
pub(super) fn put(view: &View<'_>, pace: Pace, parts: Parts<'_>) -> Result<Pace, Error> {
    if !is_possible(view) || u32::from(pace.remainder) >= Pace::UNIT {
        return Err(ErrorKind::Corrupt.into());
    }
    match parts.memory {
        Some(memory) => *memory = view.memory,
        None if parts.layout.shape.needs_memory() => return Err(ErrorKind::NeedsMemory.into()),
        None => {}
    }
    *parts.cursor = view.cursor;
    Ok(pace)
}

fn is_possible(&View { cursor, layout, memory }: &View<'_>) -> bool {
    let exists = |row| row == NONE || layout.name(row).is_some();
    let pushed = memory.stack().count();
    let depth = layout.node(cursor.current).depth;
    // A reload leaves a machine on a parent for a moment, with that parent's clock in memory.
    let clocks = usize::from(depth) + usize::from(layout.node(cursor.current).initial != NONE);

    [cursor.current, cursor.behind, cursor.deferred()].into_iter().chain(memory.stack).all(exists)
        && (cursor.is_running() || (cursor.time_ms == 0 && memory == Memory::EMPTY))
        && memory.clocks.iter().skip(clocks).all(|&clock| clock == 0)
        && pushed <= layout.shape.stack.into()
        && memory.stack.iter().skip(pushed).all(|&row| row == NONE)
        && (0..)
            .zip(memory.history)
            .all(|(slot, last)| last == NONE || is_history(layout, slot, last))
}

/// Whether `last` lies inside the state that has this history slot.
fn is_history(layout: Layout<'_>, slot: u8, last: u8) -> bool {
    layout.outwards(last).skip(1).any(|row| layout.node(row).history_slot == slot)
}
