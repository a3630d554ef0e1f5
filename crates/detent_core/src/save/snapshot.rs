use super::Draft;
use crate::{
    Error, ErrorKind,
    definition::NONE,
    engine::{Cursor, Slots, View},
    limits::MEMORY,
    pace::{Lapse, Pace},
};

// Where version 1 has the history and the stack, which follow seven clocks.
const V1_HISTORY: usize = 28;
const V1_STACK: usize = 60;
const V1_BYTES: usize = 68;

/// The bytes that both versions begin with.
const HEAD: usize = 20;
/// What version 2 has after those, and before the memory.
const SECOND_HEAD: usize = 6;

// The bits of the second byte. Version 1 has only the first.
const PAUSED: u8 = 1;
const ENTERING: u8 = 2;
/// A word with what is left of the pause comes before the memory.
const PAUSE_ENDS: u8 = 4;
/// Always set in version 2, so that memory which is all 2s is of no version.
const MARK: u8 = 0x80;
/// The second byte of a snapshot that did not fit in `to_bytes`.
const TOO_LONG: u8 = u8::MAX;

/// Everything about where a machine is, as plain data: its active states and their clocks and
/// timers, the previous state, the deferred request, history, the stack, its random numbers, held
/// events, pause and speed. It takes 260 bytes.
///
/// It is for rollback and for deep sleep, and fits only a table with the same name, states and
/// nesting as the one that it came from. To outlast changes to the table, use a `Save`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Snapshot {
    fingerprint: u32,
    /// The hash of the memory's layout, or 0 if that is as in version 1.
    layout: u32,
    cursor: Cursor,
    pace: Pace,
    is_entering: bool,
    events_left_out: u8,
    memory: [u8; MEMORY],
}

impl Snapshot {
    /// The room that [`write_bytes`](Self::write_bytes) can need.
    pub const MAX_BYTES: usize = HEAD + SECOND_HEAD + size_of::<u32>() + MEMORY;

    /// A snapshot of `draft`, which is a copy of `machine`. `has_data` is by kind of event.
    #[doc(hidden)]
    pub fn new(mut draft: Draft, machine: &View<'_>, has_data: &[bool]) -> Self {
        let (mut queue, mut at, mut events_left_out) = (draft.queue(machine.chart), 0, 0);
        while let Some(event) = queue.get(at) {
            if has_data.get(usize::from(event.kind)) == Some(&true) {
                queue.remove(at);
                events_left_out += 1;
            } else {
                at += 1;
            }
        }
        let Draft { cursor, pace, is_entering, memory } = draft;
        let (fingerprint, layout) = (machine.fingerprint(), machine.chart.memory.hash);
        Self { fingerprint, layout, cursor, pace, is_entering, events_left_out, memory }
    }

    /// How many held events it does not have, because they carry data. To keep those too, keep a
    /// clone of the machine.
    pub fn events_left_out(&self) -> usize {
        self.events_left_out.into()
    }

    /// What it makes of `machine`.
    #[doc(hidden)]
    pub fn draft(&self, machine: &View<'_>) -> Result<Draft, ErrorKind> {
        let chart = machine.chart;
        // Named machines once all had the fingerprint 0.
        if self.fingerprint != machine.fingerprint() && !(chart.is_named && self.fingerprint == 0) {
            return Err(ErrorKind::WrongTable);
        }
        let Self { cursor, pace, is_entering, memory, .. } = *self;
        let mut draft = Draft { cursor, pace, is_entering, memory };
        match self.layout {
            layout if layout == chart.memory.hash => {}
            0 if !chart.uses.regions => self.move_from_version_1(&mut draft, machine),
            _ => return Err(ErrorKind::WrongTable),
        }
        draft.checked(machine)
    }

    /// Lays the memory out for a table that has since gained timers, a seed or held events.
    fn move_from_version_1(&self, draft: &mut Draft, machine: &View<'_>) {
        let (chart, old, new) = (machine.chart, &self.memory[..], &mut draft.memory[..]);
        new.fill(0);
        for row in chart.outwards(chart.parent(self.cursor.current)) {
            let depth = chart.outwards(chart.parent(row)).count() as u8;
            new.set_word(chart.node(row).clock, old.word(depth.wrapping_mul(4)));
        }
        for (index, node) in (0..NONE).zip(chart.nodes.iter().filter(|node| node.history.is_some()))
        {
            new.set_row(node.last_leaves, 0, old.row(V1_HISTORY as u8, index));
        }
        for index in 0..chart.stack {
            new.set_row(chart.memory.stack, index, old.row(V1_STACK as u8, index));
        }
    }

    /// The snapshot of any table as bytes, written at the start of `buffer`. Keep those that it
    /// returns, or all of `buffer`. Where [`to_bytes`](Self::to_bytes) has room, they are the same.
    pub fn write_bytes<'b>(&self, buffer: &'b mut [u8; Self::MAX_BYTES]) -> &'b [u8] {
        buffer.fill(0);
        let len = self.write(buffer);
        buffer.get(..len).unwrap_or(&[])
    }

    fn write(&self, bytes: &mut [u8]) -> usize {
        let Self { fingerprint, cursor, pace, memory, .. } = self;
        let pause_left = (pace.pause_left.0 > 0).then(|| pace.pause_left.split().0.to_le_bytes());
        let flag = |is_set, bit| if is_set { bit } else { 0 };
        let flags = flag(pace.paused, PAUSED)
            | flag(self.is_entering, ENTERING)
            | flag(pause_left.is_some(), PAUSE_ENDS);
        let head = [2, flags | MARK]
            .into_iter()
            .chain((pace.fraction / Lapse::PER_US).to_le_bytes())
            .chain([cursor.current, cursor.previous_or_start, cursor.deferred(), cursor.overflows])
            .chain(
                [*fingerprint, cursor.time_ms, pace.speed].into_iter().flat_map(u32::to_le_bytes),
            );
        let mut places = bytes.iter_mut();
        let mut put = |bytes: &mut dyn Iterator<Item = u8>| {
            bytes.zip(&mut places).map(|(byte, place)| *place = byte).count()
        };
        let len = memory.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let second_head =
            self.layout.to_le_bytes().into_iter().chain([self.events_left_out, len as u8]);
        put(&mut head
            .chain(second_head)
            .chain(pause_left.into_iter().flatten())
            .chain(memory.iter().copied().take(len)))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) or [`write_bytes`](Self::write_bytes) wrote. Restoring
    /// checks it against the table, so memory that was never written is an error there if it is not
    /// one here.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (version, flags) = match *bytes {
            [2, TOO_LONG, ..] => return Err(ErrorKind::NeedsLongerBytes.into()),
            [version @ 1, flags @ 0..=PAUSED, ..] | [version @ 2, flags @ MARK..=0x87, ..] => {
                (version, flags)
            }
            [] | [2] | [1, ..] => return Err(ErrorKind::Corrupt.into()),
            _ => return Err(ErrorKind::UnknownVersion.into()),
        };
        let mut rest = bytes.iter().copied().skip(2);
        let remainder = u16::from_le_bytes(take(&mut rest));
        let [current, previous_or_start, deferred, overflows] = take(&mut rest);
        let [fingerprint, time_ms, speed] =
            core::array::from_fn(|_| u32::from_le_bytes(take(&mut rest)));
        let mut cursor = Cursor::waiting_to_start(previous_or_start);
        (cursor.time_ms, cursor.current, cursor.overflows) = (time_ms, current, overflows);
        cursor.replace_deferred(deferred);

        let (mut layout, mut events_left_out, mut len, mut start) = (0, 0, V1_BYTES as u8, HEAD);
        if version == 2 {
            layout = u32::from_le_bytes(take(&mut rest));
            [events_left_out, len] = take(&mut rest);
            start += SECOND_HEAD;
        }
        let mut pause_left_ms = 0;
        if flags & PAUSE_ENDS != 0 {
            pause_left_ms = u32::from_le_bytes(take(&mut rest));
            start += size_of::<u32>();
        }
        if usize::from(len) > MEMORY
            || ![start + usize::from(len), Self::MAX_BYTES].contains(&bytes.len())
        {
            return Err(ErrorKind::Corrupt.into());
        }
        let mut memory = [0; MEMORY];
        for (at, (place, byte)) in memory.iter_mut().zip(rest).take(len.into()).enumerate() {
            *place = byte.wrapping_add(u8::from(version == 1 && at >= V1_HISTORY));
        }
        let (pause_left, fraction) =
            (Lapse::from_ms(pause_left_ms), remainder.saturating_mul(Lapse::PER_US));
        let pace = Pace { paused: flags & PAUSED != 0, pause_left, speed, fraction };
        let is_entering = flags & ENTERING != 0;
        Ok(Self { fingerprint, layout, cursor, pace, is_entering, events_left_out, memory })
    }
}

fn take<const N: usize>(bytes: &mut impl Iterator<Item = u8>) -> [u8; N] {
    core::array::from_fn(|_| bytes.next().unwrap_or(0))
}

impl View<'_> {
    /// A named machine's states come and go, so its fingerprint is only of its name.
    fn fingerprint(&self) -> u32 {
        if self.chart.is_named {
            return crate::text::Fnv::EMPTY.add(self.table_name().as_bytes()).0;
        }
        self.chart.fingerprint
    }
}
