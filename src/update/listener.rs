//! Turns what the core tells of a machine into effects and records.

use detent_core::{
    Access, Error, Record,
    host::{Change, Layout, Note, Ring, Slot, Watch},
};

use super::sink::Effects;
use crate::{EcsAccess, EcsFsm, StateRef, runtime::Effect};

/// Which of a transition's effects anything listens to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub(crate) transitions: bool,
    pub(crate) states: bool,
}

pub(super) struct Listener<'a, M: EcsFsm> {
    pub(super) effects: &'a mut Effects<M>,
    recorder: Option<&'a mut Ring<Vec<Slot>>>,
    wanted: Wanted,
    logs: bool,
    curious: bool,
}

impl<'a, M: EcsFsm> Listener<'a, M> {
    #[inline(always)]
    pub(super) fn new(
        effects: &'a mut Effects<M>,
        wanted: Wanted,
        recorder: Option<&'a mut Ring<Vec<Slot>>>,
        logs: bool,
    ) -> Self {
        let curious = wanted.transitions | wanted.states | logs | recorder.is_some();
        Self { effects, recorder, wanted, logs, curious }
    }

    #[cold]
    fn log(&mut self, layout: Layout<'_>, change: Change, rule: Option<u16>) {
        self.effects.push(Effect::Log(Record::transition(layout, change, rule).to_string()));
    }

    #[cold]
    fn refused(&mut self, error: &Error, state: Option<StateRef<M>>) {
        self.effects.push(Effect::Refused(Box::new(error.clone()), state));
    }
}

impl<M: EcsFsm> Watch<M> for Listener<'_, M> {
    #[inline(always)]
    fn is_on(&self) -> bool {
        true
    }

    #[inline(always)]
    fn is_curious(&self) -> bool {
        self.curious
    }

    // Each caller knows the kind of note, so that only its arm is left.
    #[inline(always)]
    fn note<'a, 'w, 's>(
        &mut self,
        env: &mut <M::Data as Access>::Env<'a, 'w, 's>,
        layout: Layout<'_>,
        current: u8,
        note: Note<'_>,
    ) {
        if let Some(recorder) = &mut self.recorder {
            recorder.note(layout, current, note);
        }
        let state = |row| StateRef::new(layout, row);
        let news = match note {
            Note::Transition(change, rule) => {
                if self.logs {
                    self.log(layout, change, rule);
                }
                if self.wanted.transitions {
                    self.effects.push(Effect::Transition(
                        state(change.from),
                        state(change.to),
                        change.cause,
                    ));
                }
                return;
            }
            Note::Refused(error) => return self.refused(error, state(current)),
            Note::GuardRefused(_) => return,
            _ if !self.wanted.states => return,
            Note::Entering(..) => Some(Effect::Entering),
            Note::Entered(row, change) => {
                state(row).map(|it| Effect::Entered(it, state(change.from), change.cause))
            }
            Note::Exited(row, change) => {
                state(row).map(|it| Effect::Exited(it, state(change.to), change.cause))
            }
        };
        // A callback's commands come before the news of its state.
        self.effects.take_commands(M::Data::queue(env));
        if let Some(news) = news {
            self.effects.push(news);
        }
    }
}
