//! A machine's default seed, which comes from its birth number.

use detent_core::{
    Fsm, Status,
    host::{Fnv, random},
};

use super::storage::StateMachine;

impl<M: Fsm> StateMachine<M> {
    /// The high half of its type's default seeds.
    const SEEDS: u64 = (Fnv::EMPTY.add(M::TYPE_NAME.as_bytes()).0 as u64 | 1) << 32;

    #[inline(always)]
    fn default_random(&self) -> u64 {
        Self::SEEDS | u64::from(self.seed_number())
    }

    /// Gives it the default seed, if its table uses chance and it has none. That waits until it runs, so
    /// that each copy of a machine which has not started gets its own.
    #[inline]
    pub(crate) fn ensure_seed(&mut self) {
        if self.view().lacks_seed() {
            let state = self.default_random();
            random::set_state(self.inner().memory, state);
        }
    }

    /// The state of its random numbers, if its table has no place for that.
    #[inline(always)]
    pub(crate) fn spare_random(&self) -> u64 {
        self.extras()
            .map(|extras| extras.random)
            .filter(|&own| own != 0)
            .unwrap_or(self.default_random())
    }

    /// The same as it is stored, which is 0 while it follows from the birth number.
    pub(super) fn stored_random(&self) -> u64 {
        Some(self.spare_random())
            .filter(|&state| state != Self::SEEDS | u64::from(self.birth()))
            .unwrap_or(0)
    }

    /// The same, or 0 while it is any machine's default seed.
    pub(super) fn own_random(&self) -> u64 {
        Some(self.spare_random()).filter(|state| state >> 32 != Self::SEEDS >> 32).unwrap_or(0)
    }

    /// A default seed takes no allocation if there is room, so that clones stay as quick as their original.
    pub(crate) fn set_spare_random(&mut self, state: u64) {
        let is_own = state == 0 || state == Self::SEEDS | u64::from(self.birth());
        let number = u32::try_from(state ^ Self::SEEDS).ok().filter(|_| !is_own);
        if self.set_seed_number(number) || is_own {
            self.existing_extras().into_iter().for_each(|extras| extras.random = 0);
        } else {
            self.extras_mut().random = state;
        }
    }

    /// Gives it another birth number. If it runs, it keeps the random numbers of the one that it had.
    pub(crate) fn renumber(&mut self, birth: u32) {
        let (before, has_drawn) =
            (self.spare_random(), self.is_running() && ![0, birth].contains(&self.birth()));
        self.set_birth(birth);
        if has_drawn && !self.view().chart.uses.random {
            self.set_spare_random(before);
        }
    }
}
