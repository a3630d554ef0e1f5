//! The routes that the machines of one group have taken.

use detent_core::{
    Fsm,
    host::{Handover, ResumeAt, Route},
};

use crate::{access::EcsFsm, call::Call, machine::StateMachine};

/// The ways out of a set of active states that have been taken. `None` is one that only the engine can
/// take.
#[derive(Default)]
pub(super) struct Routes(Vec<(u64, Option<Route>)>);

impl Routes {
    #[inline(always)]
    pub(super) fn get<M: Fsm>(
        &mut self,
        key: u64,
        at: ResumeAt,
        machine: &mut StateMachine<M>,
    ) -> Option<&Route> {
        let known = self.0.iter().position(|(known, _)| *known == key);
        let place = known.unwrap_or_else(|| self.add(key, at, machine));
        self.0[place].1.as_ref()
    }

    /// What tells the ways apart.
    #[inline(always)]
    pub(super) fn key(handover: Handover, answer: u32) -> u64 {
        match handover {
            Handover::Asked(_) => answer.into(),
            Handover::Won => 1 << 32 | u64::from(answer),
            Handover::Passed(rule, next) => {
                2 << 32 | u64::from(next.unwrap_or(rule)) << 16 | u64::from(rule)
            }
        }
    }

    /// The route of a machine that its plan hands over with this `answer`.
    #[inline(always)]
    pub(super) fn of<M: Fsm>(
        &mut self,
        handover: Handover,
        answer: u32,
        machine: &mut StateMachine<M>,
    ) -> Option<&Route> {
        self.get(Self::key(handover, answer), handover.resume(answer, 0).at, machine)
    }

    #[cold]
    fn add<M: Fsm>(&mut self, key: u64, at: ResumeAt, machine: &mut StateMachine<M>) -> usize {
        self.0.push((key, machine.inner().route(at)));
        self.0.len() - 1
    }

    /// Does the rest of the update of a machine that its plan hands over with this `answer`.
    #[inline(always)]
    pub(super) fn take_over<M: EcsFsm>(
        &mut self,
        call: &mut Call<'_, '_, '_, M>,
        handover: Handover,
        answer: u32,
    ) {
        let resume = handover.resume(answer, call.dt_ms());
        match self.of(handover, answer, call.machine()) {
            Some(route) => call.follow(route, resume),
            None => _ = call.resume(resume),
        }
    }
}
