//! The form of a machine's state for flash: by name, checksummed, and with no heap.
//! `docs/reference/firmware-formats.md` has its layout.

mod bytes;
mod parts;

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};

use self::bytes::{Reader, Writer};
pub(crate) use self::parts::Parts;
use super::{
    counters::SavedCounter,
    draft::Draft,
    load::{Cure, Loader},
    saved::{Entry, Head, List, Live, Saved},
};
use crate::{
    Error, ErrorKind,
    engine::{Backlog, View},
};

const MAGIC: [u8; 3] = *b"DTC";
const VERSION: u8 = 2;
/// The magic and the version, the length, its complement, and the number.
const HEADER: usize = 16;
const CHECKSUM: usize = 4;

/// What follows the head, in order.
const SECTIONS: [Section; 8] = [
    Section::States(List::Active),
    Section::States(List::Leaves),
    Section::States(List::History),
    Section::States(List::Stack),
    Section::Counters,
    Section::Events,
    Section::States(List::Unentered),
    Section::States(List::Done),
];
/// How many of those version 1 has.
const OLD_SECTIONS: usize = 6;

/// A count, and then that many of one thing.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    States(List),
    Counters,
    Events,
}

static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// A machine's state and some bytes of yours, for flash or RTC memory.
///
/// It is a save, by name, so it still loads when the table has changed. One checksum covers all of it. Write one with
/// [`Machine::checkpoint`](crate::Machine::checkpoint), and go on from one with
/// [`Machine::load_checkpoint`](crate::Machine::load_checkpoint).
///
/// ```
/// # use detent_core::Checkpoint;
/// # use detent_core::prelude::*;
/// # states! { enum Blink { Off, On } }
/// # impl Fsm for Blink { type Data = Plain<()>; type Event = (); }
/// # table! { static BLINK: Table<Blink> { Off { after 500 ms => On; } On { after 500 ms => Off; } } }
/// let mut blink = machine!(BLINK);
/// blink.start(&mut ()).unwrap();
/// blink.update(&mut (), 200);
/// let mut kept = [0; 128]; // in memory that survives a deep sleep
/// blink.checkpoint(0, b"yours", &mut kept).unwrap();
///
/// // On the next boot, after 300 ms:
/// let mut blink = machine!(BLINK);
/// blink.load_checkpoint(&Checkpoint::read(&kept).unwrap()).unwrap();
/// blink.update(&mut (), 300);
/// assert!(blink.is_in(Blink::On));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint<'a> {
    bytes: &'a [u8],
    number: u32,
    /// All between the header and the checksum.
    body: Reader<'a>,
    data: &'a [u8],
}

/// A machine, what a load has left it to do, the data of its held events, and its table's parts.
pub(crate) type Source<'a, E> = (View<'a>, Backlog, &'a [Option<E>], &'a Parts<E>);

impl<'a> Checkpoint<'a> {
    /// Reads the checkpoint at the start of `bytes`, which may be a whole page of flash.
    ///
    /// Memory that was never written, written in part, or damaged is [`ErrorKind::Corrupt`].
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let (bytes, version, number, body) = unwrap(bytes).ok_or(ErrorKind::Corrupt)?;
        if !(1..=VERSION).contains(&version) {
            return Err(ErrorKind::UnknownVersion.into());
        }
        let body = Reader::new(body, version == 1);
        let data = skip_to(body, None).rest().ok_or(ErrorKind::Corrupt)?;
        Ok(Self { bytes, number, body, data })
    }

    /// Of the slots that can be read, the one with the latest [`number`](Self::number), and its
    /// place in the list. Write the next checkpoint to another, so that a power cut leaves this one.
    ///
    /// Numbers may wrap. If none can be read, the error is the most telling of theirs.
    pub fn newest(slots: impl IntoIterator<Item = &'a [u8]>) -> Result<(usize, Self), Error> {
        let mut best = None::<(usize, u32, &[u8])>;
        let mut error = ErrorKind::Corrupt;
        for (at, slot) in slots.into_iter().enumerate() {
            match Self::read(slot).map(|it| it.number) {
                Ok(number)
                    if best.is_none_or(|best| number.wrapping_sub(best.1).cast_signed() > 0) =>
                {
                    best = Some((at, number, slot));
                }
                Err(other) if other.kind() != ErrorKind::Corrupt => error = other.kind(),
                _ => {}
            }
        }
        let (at, _, slot) = best.ok_or(error)?;
        Ok((at, Self::read(slot)?))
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
        { self.body }.head().table
    }

    /// The name of the current state. `None` if the machine was not running.
    pub fn current_name(&self) -> Option<&'a str> {
        Some(self.entry_at(List::Leaves, 0)?.name)
    }

    /// Reads on from one of a section's things.
    fn seek(&self, section: Section, index: usize) -> Option<Reader<'a>> {
        let mut reader = skip_to(self.body, Some(section));
        // Version 1 ends early.
        if (reader.is_old && matches!(section, Section::States(List::Unentered | List::Done)))
            || index >= reader.count()
        {
            return None;
        }
        (0..index).for_each(|_| skip(&mut reader, section));
        Some(reader)
    }

    fn entry_at(&self, list: List, index: usize) -> Option<Entry<'a>> {
        Some(self.seek(Section::States(list), index)?.entry(list))
    }

    pub(crate) fn write<E>(
        source: &Source<'_, E>,
        number: u32,
        data: &[u8],
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        let mut out = Writer { places: buffer, len: HEADER };
        write_machine(&mut out, source)?;
        out.bytes(data);
        let end = core::mem::take(&mut out.len);
        let len = u32::try_from(end + CHECKSUM)
            .ok()
            .filter(|_| end + CHECKSUM <= out.places.len())
            .ok_or(ErrorKind::BufferTooSmall)?;
        let [a, b, c] = MAGIC;
        for word in [u32::from_le_bytes([a, b, c, VERSION]), len, !len, number] {
            out.bytes(&word.to_le_bytes());
        }
        let checksum = CRC.checksum(out.places.get(..end).unwrap_or(&[]));
        out.len = end;
        out.bytes(&checksum.to_le_bytes());
        Self::read(out.places)
    }

    pub(crate) fn len_of<E>(source: &Source<'_, E>) -> usize {
        let mut out = Writer { places: &mut [], len: HEADER + CHECKSUM };
        _ = write_machine(&mut out, source);
        out.len
    }

    /// Fills in `draft` with what it makes of `machine`. The data of its events goes to `held`.
    ///
    /// Each row is looked up in the chart and put where that has a place for it, so the draft needs no check.
    pub(crate) fn load<E>(
        &self,
        machine: &View<'_>,
        parts: &Parts<E>,
        draft: &mut Draft,
        held: &mut [Option<E>],
    ) -> Result<(), Error> {
        let mut loader = Loader::new(self, machine, draft, &|_| Cure::Refuse);
        loader.load()?;
        if let Some(counters) = parts.counters {
            (counters.load)(&mut loader);
        }
        if let Some(done) = parts.done {
            (done.load)(&mut loader);
        }
        let mut index = 0;
        while let Some(mut reader) = self.seek(Section::Events, index) {
            match (reader.event(), &parts.events) {
                (None, _) => {}
                (Some(event), Some(events)) => (events.load)(&mut loader, &event, held)?,
                (Some(_), None) => return Err(ErrorKind::QueueFull.into()),
            }
            index += 1;
        }
        Ok(())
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

/// Reads on from a section, or with none, from the user's bytes.
fn skip_to(mut reader: Reader<'_>, wanted: Option<Section>) -> Reader<'_> {
    reader.head();
    let sections = if reader.is_old { &SECTIONS[..OLD_SECTIONS] } else { &SECTIONS };
    for &section in sections.iter().take_while(|&&section| Some(section) != wanted) {
        (0..reader.count()).for_each(|_| skip(&mut reader, section));
    }
    reader
}

fn skip(reader: &mut Reader<'_>, section: Section) {
    match section {
        Section::States(list) => _ = reader.entry(list),
        Section::Counters => _ = reader.counter(),
        Section::Events => _ = reader.event(),
    }
}

fn write_machine<E>(
    out: &mut Writer<'_>,
    &(view, backlog, held, parts): &Source<'_, E>,
) -> Result<(), Error> {
    let live = Live { view, backlog };
    out.head(&live.head());
    for section in &SECTIONS {
        match (*section, parts) {
            (Section::States(List::Done), Parts { done: Some(part), .. })
            | (Section::Counters, Parts { counters: Some(part), .. }) => (part.write)(out, &live),
            (Section::States(list), _) if list != List::Done => {
                let mut count = 0;
                live.each(list, &mut |_| count += 1);
                out.number(count);
                live.each(list, &mut |entry| out.entry(list, &entry));
            }
            (Section::Events, Parts { events: Some(events), .. }) => {
                (events.write)(out, &view, held)?;
            }
            _ => out.number(0),
        }
    }
    Ok(())
}

impl Saved for Checkpoint<'_> {
    fn head(&self) -> Head<'_> {
        { self.body }.head()
    }

    fn entry(&self, list: List, index: usize) -> Option<Entry<'_>> {
        self.entry_at(list, index)
    }

    fn tells_done(&self) -> bool {
        !self.body.is_old
    }

    fn counter(&self, index: usize) -> Option<SavedCounter<'_>> {
        Some(self.seek(Section::Counters, index)?.counter())
    }
}
