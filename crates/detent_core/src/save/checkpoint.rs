//! The form of a machine's state for flash: by name, checksummed, and with no heap.
//! `docs/firmware-formats.md` has its layout.

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use serde::Serialize;

use super::{
    counters::SavedCounter,
    draft::Draft,
    load::{Cure, Loader},
    migrations::checkpoint::{self as version_1, take},
    saved::{Head, Live, Saved},
};
use crate::{
    Error, ErrorKind, Events,
    codec::bytes::Each,
    engine::{Backlog, HeldEvent, View},
};

const MAGIC: [u8; 3] = *b"DTC";
const VERSION: u8 = 2;
/// The magic and the version, the length, its complement, and the number.
const HEADER: usize = 16;
const CHECKSUM: usize = 4;

static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// A machine's state and some bytes of yours, for flash or RTC memory.
///
/// It is a save, by name, so it still loads when the table has changed. One checksum covers all of it. Write one with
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
    /// The name of each held event, the time that it has left, and its data.
    events: List<'a, (&'a str, Option<u32>, &'a [u8])>,
    unentered: Option<List<'a, &'a str>>,
    done: Option<List<'a, &'a str>>,
    data: &'a [u8],
}

impl<'a> Checkpoint<'a> {
    /// Reads the checkpoint at the start of `bytes`, which may be a whole page of flash.
    ///
    /// Memory that was never written, written in part, or damaged is [`ErrorKind::Corrupt`].
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let (bytes, version, number, body) = unwrap(bytes).ok_or(ErrorKind::Corrupt)?;
        if !(1..=VERSION).contains(&version) {
            return Err(ErrorKind::UnknownVersion.into());
        }
        Ok(Self::parse(bytes, number, version == 1, body).ok_or(ErrorKind::Corrupt)?)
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

    fn parse(bytes: &'a [u8], number: u32, is_old: bool, mut body: &'a [u8]) -> Option<Self> {
        let body = &mut body;
        Some(Self {
            bytes,
            number,
            head: if is_old { version_1::head(body) } else { take(body) }?,
            active: List::take(body, take)?,
            leaves: List::take(body, take)?,
            history: List::take(body, take)?,
            stack: List::take(body, take)?,
            counters: List::take(body, if is_old { version_1::counter } else { take })?,
            events: List::take(body, if is_old { version_1::event } else { take })?,
            unentered: if is_old { None } else { Some(List::take(body, take)?) },
            done: if is_old { None } else { Some(List::take(body, take)?) },
            data: body,
        })
    }

    /// `held` is the data of the machine's held events.
    pub(crate) fn write<E: Events>(
        (view, backlog, held): (View<'_>, Backlog, &[Option<E>]),
        number: u32,
        data: &[u8],
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        let mut out = Writer { places: buffer, len: HEADER };
        out.machine(&Live { view, backlog }, held)?;
        out.bytes(data);
        let end = core::mem::take(&mut out.len);
        let len = u32::try_from(end + CHECKSUM)
            .ok()
            .filter(|_| end + CHECKSUM <= out.places.len())
            .ok_or(ErrorKind::BufferTooSmall)?;
        out.bytes(&MAGIC);
        out.bytes(&[VERSION]);
        [len, !len, number].iter().for_each(|word| out.bytes(&word.to_le_bytes()));
        let checksum = CRC.checksum(out.places.get(..end).unwrap_or(&[]));
        out.len = end;
        out.bytes(&checksum.to_le_bytes());
        Self::read(out.places)
    }

    pub(crate) fn len_of<E: Events>(
        (view, backlog, held): (View<'_>, Backlog, &[Option<E>]),
    ) -> usize {
        let mut out = Writer { places: &mut [], len: HEADER + CHECKSUM };
        _ = out.machine(&Live { view, backlog }, held);
        out.len
    }

    /// What it makes of `machine`. The data of its events goes to `held`.
    pub(crate) fn draft<E: Events>(
        &self,
        machine: &View<'_>,
        held: &mut [Option<E>],
    ) -> Result<Draft, Error> {
        let chart = machine.chart;
        let mut loader = Loader::load(self, machine, Draft::EMPTY, &|_| Cure::Refuse)?;
        for (name, left_ms, data) in self.events.iter().filter(|(name, ..)| !name.is_empty()) {
            let Some(kind) = loader.event_kind(name)? else { continue };
            let at = loader
                .draft
                .queue(chart)
                .push(HeldEvent { kind, left_ms })
                .ok_or(chart.events.error(ErrorKind::QueueFull, kind))?;
            if E::has_data(kind) || !data.is_empty() {
                let event = E::codec().and_then(|codec| (codec.from_bytes)(kind, data));
                let place = held.get_mut(usize::from(at)).ok_or(ErrorKind::NeedsQueue)?;
                *place = Some(event.ok_or(chart.events.error(ErrorKind::UnreadableData, kind))?);
            }
        }
        Ok(loader.draft.checked(machine)?)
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

    fn unentered(&self) -> impl Iterator<Item = &str> {
        self.unentered.iter().flat_map(List::iter).map(|name| name as &str)
    }

    fn done(&self) -> Option<impl Iterator<Item = &str>> {
        Some(self.done?.iter().map(|name| name as &str))
    }

    fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>> {
        self.counters.iter()
    }
}

/// A sequence that stays in its bytes.
#[derive(Clone, Copy, Debug)]
struct List<'a, T> {
    len: u16,
    bytes: &'a [u8],
    read: fn(&mut &'a [u8]) -> Option<T>,
}

impl<'a, T> List<'a, T> {
    fn take(bytes: &mut &'a [u8], read: fn(&mut &'a [u8]) -> Option<T>) -> Option<Self> {
        let list = Self { len: take(bytes)?, bytes, read };
        (0..list.len).all(|_| read(bytes).is_some()).then_some(list)
    }

    fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let Self { len, mut bytes, read } = *self;
        (0..len).map_while(move |_| read(&mut bytes))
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
        _ = postcard::to_extend(value, Each(|byte| self.bytes(&[byte])));
    }

    fn list<I: Iterator<Item: Serialize>>(&mut self, items: impl Fn() -> I) {
        self.value(&items().count());
        items().for_each(|item| self.value(&item));
    }

    fn machine<E: Events>(&mut self, live: &Live<'_>, held: &[Option<E>]) -> Result<(), Error> {
        self.value(&live.head());
        self.list(|| live.active());
        self.list(|| live.leaves());
        self.list(|| live.history());
        self.list(|| live.stack());
        self.list(|| live.counters());
        self.value(&live.view.held().count());
        for (at, HeldEvent { kind, left_ms }) in live.view.held().enumerate() {
            self.value(&(live.view.chart.event_name(kind), left_ms));
            let event = held.get(at).and_then(Option::as_ref).filter(|_| E::has_data(kind));
            self.event_data(event)
                .ok_or(live.view.chart.events.error(ErrorKind::UnwritableEvent, kind))?;
        }
        self.list(|| live.unentered());
        self.list(|| live.done().into_iter().flatten());
        Ok(())
    }

    fn event_data<E: Events>(&mut self, event: Option<&E>) -> Option<()> {
        let write = |out: &mut dyn FnMut(u8)| {
            event.map_or(Some(()), |event| (E::codec()?.to_bytes)(event, out))
        };
        let (mut len, mut first) = (0_usize, None);
        write(&mut |byte| (len, first) = (len + 1, first.or(Some(byte))))?;
        self.value(&len);
        // It can be read back only if serde numbers the variants as the table does.
        write(&mut |byte| self.bytes(&[byte])).filter(|()| first == event.map(E::kind))
    }
}
