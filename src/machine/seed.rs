//! A machine's default seed, which comes from its birth number.

use detent_core::{
    Fsm, Status,
    host::{Fnv, random},
};

use super::storage::StateMachine;

impl<M: Fsm> StateMachine<M> {
    #[inline(always)]
    fn default_random(&self) -> u64 {
        u64::from(self.birth())
            | const { (Fnv::EMPTY.add(M::TYPE_NAME.as_bytes()).0 as u64 | 1) << 32 }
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

    pub(crate) fn set_spare_random(&mut self, state: u64) {
        if self.extras().is_some() || (state != 0 && state != self.default_random()) {
            self.extras_mut().random = state;
        }
    }

    /// Gives it another birth number. If it runs, it keeps the random numbers of the one that it had.
    pub(crate) fn renumber(&mut self, birth: u32) {
        let (before, has_drawn) = (self.spare_random(), self.is_running() && self.birth() != 0);
        self.set_birth(birth);
        if has_drawn && !self.view().chart.uses.random {
            self.set_spare_random(before);
        }
    }
}
