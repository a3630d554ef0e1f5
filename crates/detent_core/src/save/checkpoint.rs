//! The form of a machine's state for flash: by name, checksummed, and with no heap.
//! `docs/firmware-formats.md` has its layout.

use core::marker::PhantomData;

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use serde::{Deserialize, Serialize};

use super::{
    Draft,
    load::{Loader, Missing},
    saved::{Head, Saved, SavedCounter},
};
use crate::{
    Error, ErrorKind,
    engine::{HeldEvent, View},
    pace::Pace,
};

const MAGIC: [u8; 3] = *b"DTC";
const VERSION: u8 = 1;
/// The magic and the version, the length, its complement, and the number.
const HEADER: usize = 16;
const CHECKSUM: usize = 4;

static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// A machine's state and some bytes of yours, for flash or RTC memory.
///
/// It has what a `Snapshot` has, but by name, so it still loads when states have been added,
/// reordered or nested differently. One checksum covers all of it. Write one with
/// [`Machine::checkpoint`](crate::Machine::checkpoint), and go on from one with
/// [`Machine::load_checkpoint`](crate::Machine::load_checkpoint).
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint<'a> {
    bytes: &'a [u8],
    number: u32,
    head: Head<'a>,
    active: List<'a, (&'a str, u32)>,
    leaves: List<'a, &'a str>,
    history: List<'a, (&'a str, &'a str)>,
    stack: List<'a, &'a str>,
    counters: List<'a, SavedCounter<'a>>,
    /// The name of each held event, the time that it has left, and whether it carried data.
    events: List<'a, (&'a str, Option<u32>, bool)>,
    data: &'a [u8],
}

impl<'a> Checkpoint<'a> {
    /// Reads the checkpoint at the start of `bytes`, which may be a whole page of flash.
    ///
    /// Memory that was never written, written in part, or damaged is [`ErrorKind::Corrupt`].
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let (bytes, version, number, body) = unwrap(bytes).ok_or(ErrorKind::Corrupt)?;
        if version != VERSION {
            return Err(ErrorKind::UnknownVersion.into());
        }
        Ok(Self::parse(bytes, number, body).ok_or(ErrorKind::Corrupt)?)
    }

    /// Of the slots that can be read, the one with the latest [`number`](Self::number), and its
    /// place in the list. Write the next checkpoint to another, so that a power cut leaves this one.
    ///
    /// Numbers may wrap. If none can be read, the error is the most telling of theirs.
    pub fn newest(slots: impl IntoIterator<Item = &'a [u8]>) -> Result<(usize, Self), Error> {
        let mut best: Result<(usize, Self), Error> = Err(ErrorKind::Corrupt.into());
        for (at, slot) in slots.into_iter().enumerate() {
            match (Self::read(slot), &best) {
                (Ok(it), Ok((_, best)))
                    if it.number.wrapping_sub(best.number).cast_signed() <= 0 => {}
                (Ok(it), _) => best = Ok((at, it)),
                (Err(error), Err(_)) if error.kind() != ErrorKind::Corrupt => best = Err(error),
                (Err(_), _) => {}
            }
        }
        best
    }

    /// All of it, to store.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The number that it was written with.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Your own bytes.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// The name of the table that it was taken from.
    pub fn table_name(&self) -> &'a str {
        self.head.table
    }

    /// The name of the current state. `None` if the machine was not running.
    pub fn current_name(&self) -> Option<&'a str> {
        self.leaves.iter().next()
    }

    /// The names of the held events that it does not have, because they carry data.
    pub fn events_left_out(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.events.iter().filter_map(|(name, _, has_data)| has_data.then_some(name))
    }

    fn parse(bytes: &'a [u8], number: u32, mut body: &'a [u8]) -> Option<Self> {
        let body = &mut body;
        let (table, previous, starts_in, deferred, overflows, random) = take(body)?;
        Some(Self {
            bytes,
            number,
            head: Head {
                table,
                previous,
                starts_in,
                deferred,
                overflows,
                is_entering: false,
                random,
            },
            active: List::take(body)?,
            leaves: List::take(body)?,
            history: List::take(body)?,
            stack: List::take(body)?,
            counters: List::take(body)?,
            events: List::take(body)?,
            data: body,
        })
    }

    /// `has_data` is by kind of event.
    pub(crate) fn write(
        machine: &View<'_>,
        has_data: &[bool],
        number: u32,
        data: &[u8],
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        let len = Self::len_of(machine, has_data).saturating_add(data.len());
        let (Some(bytes), Ok(len)) = (buffer.get_mut(..len), u32::try_from(len)) else {
            return Err(ErrorKind::BufferTooSmall.into());
        };
        let mut out = Writer { places: bytes, len: 0 };
        out.bytes(&MAGIC);
        out.bytes(&[VERSION]);
        [len, !len, number].iter().for_each(|word| out.bytes(&word.to_le_bytes()));
        out.machine(machine, has_data);
        out.bytes(data);
        let checksum = CRC.checksum(out.places.get(..out.len).unwrap_or(&[]));
        out.bytes(&checksum.to_le_bytes());
        Self::read(out.places)
    }

    pub(crate) fn len_of(machine: &View<'_>, has_data: &[bool]) -> usize {
        let mut out = Writer { places: &mut [], len: HEADER + CHECKSUM };
        out.machine(machine, has_data);
        out.len
    }

    /// What it makes of `machine`.
    pub(crate) fn draft(&self, machine: &View<'_>, has_data: &[bool]) -> Result<Draft, Error> {
        let chart = machine.chart;
        let mut draft = Loader::load(self, machine, Pace::NORMAL, Missing::Refuse)?.draft;
        for (name, left_ms, _) in self.events.iter().filter(|(.., had_data)| !had_data) {
            let kind = chart.events.iter().position(|known| known == name);
            let Some(kind) = kind.filter(|&kind| has_data.get(kind) != Some(&true)) else {
                let known = chart.events.iter();
                return Err(Error::naming(ErrorKind::UnknownEvent, name, known));
            };
            let event = HeldEvent { kind: kind as u8, left_ms };
            let full = chart.events.error(ErrorKind::QueueFull, event.kind);
            draft.queue(chart).push(event).ok_or(full)?;
        }
        Ok(draft.checked(machine)?)
    }
}

/// Checks what is the same in every version, and gives the whole, its version, its number and its body.
fn unwrap(bytes: &[u8]) -> Option<(&[u8], u8, u32, &[u8])> {
    let ([[magic @ .., version], len, complement, number], []) =
        bytes.get(..HEADER)?.as_chunks::<4>()
    else {
        return None;
    };
    let [len, complement, number] = [len, complement, number].map(|word| u32::from_le_bytes(*word));
    // A damaged length would move the checksum, which then proves nothing for certain.
    let whole = bytes.get(..usize::try_from(len).ok()?).filter(|_| len == !complement)?;
    let (covered, checksum) = whole.split_last_chunk::<CHECKSUM>()?;
    let is_sound = *magic == MAGIC && CRC.checksum(covered) == u32::from_le_bytes(*checksum);
    is_sound.then_some((whole, *version, number, covered.get(HEADER..)?))
}

impl Saved for Checkpoint<'_> {
    fn head(&self) -> Head<'_> {
        self.head
    }

    fn active(&self) -> impl Iterator<Item = (&str, u32)> {
        self.active.iter()
    }

    fn leaves(&self) -> impl Iterator<Item = &str> {
        self.leaves.iter()
    }

    fn history(&self) -> impl Iterator<Item = (&str, &str)> {
        self.history.iter()
    }

    fn stack(&self) -> impl Iterator<Item = &str> {
        self.stack.iter()
    }

    fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>> {
        self.counters.iter()
    }
}

fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

/// A sequence that stays in its bytes.
#[derive(Clone, Copy, Debug)]
struct List<'a, T> {
    len: u16,
    bytes: &'a [u8],
    item: PhantomData<fn() -> T>,
}

impl<'a, T: Deserialize<'a>> List<'a, T> {
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let list = Self { len: take(bytes)?, bytes, item: PhantomData };
        (0..list.len).all(|_| take::<T>(bytes).is_some()).then_some(list)
    }

    fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let mut bytes = self.bytes;
        (0..self.len).map_while(move |_| take(&mut bytes))
    }
}

/// Counts bytes, and keeps those that it has places for.
struct Writer<'b> {
    places: &'b mut [u8],
    len: usize,
}

impl Writer<'_> {
    fn bytes(&mut self, bytes: &[u8]) {
        let places = self.places.iter_mut().skip(self.len);
        places.zip(bytes).for_each(|(place, byte)| *place = *byte);
        self.len += bytes.len();
    }

    fn value(&mut self, value: &impl Serialize) {
        // Only a writer can fail for these types, and this one does not.
        _ = postcard::to_extend(value, &mut *self);
    }

    fn list<I: Iterator<Item: Serialize>>(&mut self, items: impl Fn() -> I) {
        self.value(&items().count());
        items().for_each(|item| self.value(&item));
    }

    fn machine(&mut self, machine: &View<'_>, has_data: &[bool]) {
        let Head { table, previous, starts_in, deferred, overflows, random, .. } = machine.head();
        self.value(&(table, previous, starts_in, deferred, overflows, random));
        self.list(|| Saved::active(machine));
        self.list(|| Saved::leaves(machine));
        self.list(|| machine.history());
        self.list(|| Saved::stack(machine));
        self.list(|| machine.counters());
        self.list(|| {
            machine.held().map(|HeldEvent { kind, left_ms }| {
                let has_data = has_data.get(usize::from(kind)) == Some(&true);
                (machine.chart.event_name(kind), left_ms, has_data)
            })
        });
    }
}

impl Extend<u8> for &mut Writer<'_> {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(|byte| self.bytes(&[byte]));
    }
}
