//! A machine's birth number, and what shares a word with it.

use detent_core::{Fsm, Status, host::Birth};

use super::{Inline, KEEPS_SEED, SYNCED, StateMachine};

const FIRST_COUNT_BIT: u32 = 28;

/// What tells a machine from others, and one visit of a state from the next. A replica needs that to
/// see a re-entry, which may leave all else as it was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stamp {
    pub(crate) birth: u32,
    /// Two counts of two bits, which wrap. The lower is of the calls that entered a state at the top
    /// level, and the higher of the others that moved it.
    pub(crate) counts: u8,
}

impl Stamp {
    /// Whether a state at the top level has been entered since `earlier`.
    pub(crate) fn has_new_top(self, earlier: Self) -> bool {
        self.birth != earlier.birth || (self.counts ^ earlier.counts) & 3 != 0
    }
}

impl From<Birth> for Stamp {
    fn from(Birth(bits): Birth) -> Self {
        Self { birth: bits % KEEPS_SEED, counts: (bits / KEEPS_SEED) as u8 & 15 }
    }
}

impl From<Stamp> for Birth {
    fn from(Stamp { birth, counts }: Stamp) -> Self {
        Self(birth % KEEPS_SEED + u32::from(counts & 15) * KEEPS_SEED)
    }
}

/// # Its place among the others
impl<M: Fsm> StateMachine<M> {
    /// The highest birth number.
    pub(crate) const LAST_BIRTH: u32 = KEEPS_SEED - 1;

    /// Machines are numbered as they come onto entities, and all that goes over many machines goes in
    /// that order. It is 0 until then.
    #[inline(always)]
    pub(crate) fn birth(&self) -> u32 {
        self.inline().birth & Self::LAST_BIRTH
    }

    #[inline]
    pub(crate) fn set_birth(&mut self, birth: u32) {
        self.inline_mut().birth = self.inline().birth & !Self::LAST_BIRTH | birth;
    }

    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { birth: self.birth(), counts: (self.inline().birth >> FIRST_COUNT_BIT) as u8 }
    }

    pub(in crate::machine) fn set_stamp(&mut self, Stamp { birth, counts }: Stamp) {
        let flags = self.inline().birth & (SYNCED | KEEPS_SEED);
        self.inline_mut().birth = flags | birth | u32::from(counts) << FIRST_COUNT_BIT;
    }

    /// Counts a call that has moved it, for its [`Stamp`].
    #[inline(always)]
    pub(crate) fn count_move(&mut self, enters_top: bool) {
        let step = if enters_top { 1 } else { 4 } << FIRST_COUNT_BIT;
        self.inline_mut().birth = self.inline().birth.wrapping_add(step);
    }

    /// The number that its default seed comes from: its birth number, or one that it had before.
    #[inline(always)]
    pub(in crate::machine) fn seed_number(&self) -> u32 {
        let Inline { memory: [.., a, b, c, d], birth, .. } = *self.inline();
        if birth & KEEPS_SEED == 0 { self.birth() } else { u32::from_le_bytes([a, b, c, d]) }
    }

    /// Sets that, or with `None` makes it its birth number. False if there is no room.
    pub(in crate::machine) fn set_seed_number(&mut self, number: Option<u32>) -> bool {
        let size = usize::from(self.view().chart.memory.size);
        let inline = self.inline_mut();
        inline.birth &= !KEEPS_SEED;
        let (used, place) = inline.memory.split_at_mut(13);
        let number = number.filter(|_| size <= used.len());
        if let Some(number) = number {
            place.copy_from_slice(&number.to_le_bytes());
            inline.birth |= KEEPS_SEED;
        }
        number.is_some()
    }
}
