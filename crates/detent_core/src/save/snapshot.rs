//! The exact copy of a machine, and its bytes. `docs/reference/save-format.md` has their layout.

use super::{
    draft::{Birth, Draft},
    migrations::snapshot::{self as old, Reader},
};
use crate::{
    Error, ErrorKind,
    engine::{Backlog, View},
    limits::MEMORY,
    pace::{Lapse, Pace},
    text::Fnv,
};

const VERSION: u8 = 3;
/// The bytes before the memory, and those of the two parts that may follow it.
const HEAD: usize = 19;
const TIME: usize = 31;
const BACKLOG: usize = 17;

// The bits of the second byte. One is always set, so that memory which is all 3s is of no version.
const HAS_TIME: u8 = 1;
const HAS_BACKLOG: u8 = 2;
const MARK: u8 = 0x80;

/// An exact copy of a machine, for rollback and for deep sleep. `Q` is the machine's
/// [`Queue`](crate::Queue), if it has one.
///
/// It fits only the table that it came from. To outlast changes to the table, use a `Save`. Taking one
/// allocates only for events that wait, commands and the fields of named states.
///
/// ```
/// # use detent_core::prelude::*;
/// # states! { enum Blink { Off, On } }
/// # impl Fsm for Blink { type Data = Plain<()>; type Event = (); }
/// # table! { static BLINK: Table<Blink> { Off { after 500 ms => On; } On { after 500 ms => Off; } } }
/// let mut blink = machine!(BLINK);
/// blink.start(&mut ()).unwrap();
/// blink.update(&mut (), 200);
/// let before = blink.snapshot();
///
/// blink.update(&mut (), 400);
/// blink.restore(&before).unwrap();
/// assert_eq!(blink.time_in_ms(Blink::Off), Some(200));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Snapshot<Q = ()> {
    fingerprint: u32,
    /// The hash of the memory's layout, or 0 if that is as in version 1.
    layout: u32,
    draft: Draft,
    /// Whether it has more than its bytes can hold.
    has_more: bool,
    pub(crate) queue: Q,
    #[cfg(feature = "alloc")]
    rest: Option<crate::table::Shared<dyn Rest>>,
}

// Where threads can share a pointer, they can share a snapshot.
#[cfg(all(feature = "alloc", not(target_has_atomic = "ptr")))]
use core::any::{Any as MaybeSend, Any as MaybeSync};
#[cfg(feature = "alloc")]
#[cfg(target_has_atomic = "ptr")]
use core::marker::{Send as MaybeSend, Sync as MaybeSync};

/// What an owner with a heap keeps in a snapshot.
#[cfg(feature = "alloc")]
pub trait Rest: core::any::Any + MaybeSend + MaybeSync {
    /// The whole machine, by which snapshots are compared.
    fn save(&self) -> crate::Save;
}

#[cfg(feature = "alloc")]
const _: () = {
    impl PartialEq for dyn Rest {
        fn eq(&self, other: &Self) -> bool {
            self.save() == other.save()
        }
    }

    impl Eq for dyn Rest {}

    impl core::hash::Hash for dyn Rest {
        fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
            self.save().hash(state);
        }
    }

    use core::fmt;

    impl fmt::Debug for dyn Rest {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.save().fmt(f)
        }
    }
};

#[doc(hidden)]
impl<Q> Snapshot<Q> {
    /// A snapshot of `draft`, which is a copy of `machine`. `has_data` is by kind of event.
    pub fn new(draft: Draft, machine: &View<'_>, queue: Q, has_data: &[bool]) -> Self {
        Self {
            fingerprint: machine.fingerprint(),
            layout: machine.chart.memory.hash,
            draft,
            has_more: machine
                .held()
                .any(|event| has_data.get(usize::from(event.kind)) == Some(&true)),
            queue,
            #[cfg(feature = "alloc")]
            rest: None,
        }
    }

    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn with_rest(self, rest: impl Rest) -> Self {
        Self { has_more: true, rest: Some(crate::table::Shared::new(rest)), ..self }
    }

    /// What was kept with it. It is an error if another kind of owner kept that.
    #[cfg(feature = "alloc")]
    pub fn rest<R: Rest>(&self) -> Result<Option<&R>, ErrorKind> {
        self.rest
            .as_deref()
            .map(|rest| (rest as &dyn core::any::Any).downcast_ref().ok_or(ErrorKind::WrongTable))
            .transpose()
    }

    /// What it makes of `machine`.
    pub fn draft(&self, machine: &View<'_>) -> Result<Draft, ErrorKind> {
        // Named machines once all had the fingerprint 0.
        if self.fingerprint != machine.fingerprint()
            && !(machine.chart.is_named && self.fingerprint == 0)
        {
            return Err(ErrorKind::WrongTable);
        }
        let mut draft = match self.layout {
            layout if layout == machine.chart.memory.hash => self.draft,
            0 if !machine.chart.uses.regions => old::lay_out(&self.draft, machine)?,
            _ => return Err(ErrorKind::WrongTable),
        };
        draft.keep_seed_of(machine);
        draft.checked(machine)
    }
}

impl<Q> Snapshot<Q> {
    /// Writes it at the start of `buffer`. Keep the bytes that it returns, or all of `buffer`.
    ///
    /// It fails if the snapshot has more than plain bytes can hold, such as the data of a held event.
    pub fn write_bytes<'b>(
        &self,
        buffer: &'b mut [u8; Snapshot::MAX_BYTES],
    ) -> Result<&'b [u8], Error> {
        if self.has_more {
            return Err(ErrorKind::NeedsSave.into());
        }
        let Draft { cursor, pace, backlog, random, birth, memory } = &self.draft;
        let has_time = (*pace, *random, birth.0) != (Pace::NORMAL, 0, 0);
        let has_backlog = *backlog != Backlog::EMPTY;
        let flags =
            MARK | if has_time { HAS_TIME } else { 0 } | if has_backlog { HAS_BACKLOG } else { 0 };
        let used = memory.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        buffer.fill(0);
        let mut places = buffer.iter_mut();
        let mut len = 0;
        let mut put = |bytes: &[u8]| {
            len += bytes.iter().zip(&mut places).map(|(byte, place)| *place = *byte).count();
        };
        let [current, previous, deferred, overflows] = cursor.rows();
        put(&[VERSION, flags, current, previous, deferred, overflows, used as u8]);
        [self.fingerprint, self.layout, cursor.time_ms]
            .iter()
            .for_each(|word| put(&word.to_le_bytes()));
        put(memory.get(..used).unwrap_or(&[]));
        if has_time {
            put(&[pace.paused.into()]);
            put(&pace.fraction.to_le_bytes());
            [pace.speed, birth.0, pace.pause_ticks]
                .iter()
                .for_each(|word| put(&word.to_le_bytes()));
            [pace.pause_left.0, *random].iter().for_each(|word| put(&word.to_le_bytes()));
        }
        if has_backlog {
            [&backlog.unentered.0[..], &backlog.untold.0, &[backlog.is_incomplete.into()]]
                .into_iter()
                .for_each(put);
        }
        Ok(buffer.get(..len).unwrap_or(&[]))
    }
}

impl Snapshot {
    /// The room that [`write_bytes`](Self::write_bytes) can need.
    pub const MAX_BYTES: usize = HEAD + MEMORY + TIME + BACKLOG;

    /// Reads what [`write_bytes`](Self::write_bytes) wrote, in this release or an earlier one. Restoring
    /// checks it against the table, so memory that was never written is an error there if it is not one
    /// here.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (fingerprint, layout, draft) = match *bytes {
            [VERSION, MARK..=0x83, ..] => read(bytes).ok_or(ErrorKind::Corrupt)?,
            [] | [VERSION] => return Err(ErrorKind::Corrupt.into()),
            _ => old::read(bytes, Self::MAX_BYTES)?,
        };
        Ok(Self {
            fingerprint,
            layout,
            draft,
            has_more: false,
            queue: (),
            #[cfg(feature = "alloc")]
            rest: None,
        })
    }
}

fn read(bytes: &[u8]) -> Option<(u32, u32, Draft)> {
    let mut rest = Reader(bytes);
    let mut draft = Draft::EMPTY;
    let [_, flags] = rest.take()?;
    draft.cursor = rest.cursor()?;
    let [used] = rest.take()?;
    let fingerprint = rest.word()?;
    let layout = rest.word()?;
    draft.cursor.time_ms = rest.word()?;
    draft.memory = rest.memory(used)?;
    if flags & HAS_TIME != 0 {
        let paused = rest.take()? != [0];
        let fraction = u16::from_le_bytes(rest.take()?);
        let speed = rest.word()?;
        draft.birth = Birth(rest.word()?);
        let pause_ticks = rest.word()?;
        let pause_left = Lapse(u64::from_le_bytes(rest.take()?));
        draft.pace = Pace { paused, pause_left, pause_ticks, speed, fraction };
        draft.random = u64::from_le_bytes(rest.take()?);
    }
    if flags & HAS_BACKLOG != 0 {
        draft.backlog.unentered.0 = rest.take()?;
        draft.backlog.untold.0 = rest.take()?;
        draft.backlog.is_incomplete = rest.take()? != [0];
    }
    (rest.0.is_empty() || bytes.len() == Snapshot::MAX_BYTES).then_some((
        fingerprint,
        layout,
        draft,
    ))
}

impl View<'_> {
    /// A named machine's states come and go, so its fingerprint is only of its name.
    fn fingerprint(&self) -> u32 {
        if self.chart.is_named {
            Fnv::EMPTY.add(self.table_name().as_bytes()).0
        } else {
            self.chart.fingerprint
        }
    }
}
