//! The places at which a host may decide in place of clocks and chance. That is how the checker
//! takes the engine down every path. Without `alloc` none of it is compiled.

use super::{DynHost, Instance};
use crate::table::{Test, TimerSlots};

/// What a host that is told the reasons may decide. With no answer, the engine goes on as usual.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "no host is asked"))]
pub enum Decision<'a> {
    /// Is this clause of this rule true? 1 for yes.
    Clause(u16, &'a Test),
    /// What is this timer to keep for the visit, in place of what it would draw or read? Not 0.
    Length(&'a TimerSlots),
    /// Which branch of this `random` is drawn? No rule's index for none.
    Draw(u16),
    /// What is the score of this branch of `best`?
    Score(u16),
    /// Has the time of the held event at this place run out? 1 for yes.
    Expiry(usize),
    /// Any answer ends the call here, between two of its steps.
    Step,
    /// Only news: the clauses of this rule or branch have passed.
    Passed(u16),
}

impl Instance<'_> {
    #[inline(always)]
    pub(super) fn decided<const FULL: bool>(
        &mut self,
        _host: &mut DynHost<'_, FULL>,
        _decision: Decision<'_>,
    ) -> Option<u32> {
        #[cfg(feature = "alloc")]
        if self.is_traced::<FULL>() {
            return _host.decide(self, _decision);
        }
        None
    }

    /// Hashes what the call has yet to do. With the machine, that decides how the call goes on.
    #[cfg(feature = "alloc")]
    pub fn hash_work_left(&self, hasher: &mut impl core::hash::Hasher) {
        use core::hash::Hash;

        let notices = self.scratch.as_ref().map(|it| it.notices.get(it.waiting_notices.clone()));
        (self.always_is_due, self.next_held, notices).hash(hasher);
    }
}

#[cfg(feature = "alloc")]
impl super::Program {
    /// One for a chart alone, whose functions a host is to stand in for.
    pub fn of(chart: crate::table::Chart) -> Self {
        Self::new(chart, false)
    }

    /// Has the full engine do `op`, for a host that is told everything and may decide.
    pub fn run_with(
        &self,
        cursor: &mut super::Cursor,
        memory: &mut [u8],
        host: &mut dyn super::Host,
        op: super::Op,
    ) {
        let mut instance = Instance::new(cursor, self, memory);
        instance.is_traced = true;
        if let Some(run) = self.telling_engine() {
            run(&mut instance, host, op);
        }
    }
}
