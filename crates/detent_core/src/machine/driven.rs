//! What [`run`](crate::run) needs of a [`Machine`] beyond its public calls.

use core::cell::Cell;

use super::{Machine, MaybeMemory, MaybeQueue, MaybeRecorder};
use crate::{
    ErrorKind, Fsm, LocalData, Me, Status,
    definition::{Hook, NONE},
    engine::{Op, Stage, Subject, Trace},
    typed::{AnyMailbox, Ctx, Data, MachineCtx, Posted, Reply, Standalone},
};

/// What a driver gives a machine.
pub(crate) enum Input<E> {
    Update(u32),
    /// An update that tries no rule, so that an event can go first.
    Time(u32),
    Event(E),
}

/// A set of states that have been exited, by row.
#[derive(Default)]
pub(crate) struct Exits([Cell<u32>; 8]);

impl Exits {
    fn add(&self, row: u8) {
        self.0[usize::from(row / 32)].update(|bits| bits | 1 << (row % 32));
    }

    pub(crate) fn has(&self, row: u8) -> bool {
        self.0[usize::from(row / 32)].get() & 1 << (row % 32) != 0
    }

    /// Empties it, and says whether it had any.
    pub(crate) fn clear(&self) -> bool {
        self.0.iter().fold(0, |any, bits| any | bits.take()) != 0
    }
}

/// A machine's data, and the set that its exits are added to.
struct NotingExits<'a, D>(D, &'a Exits);

impl<M: Fsm, D: Data<M>> Data<M> for NotingExits<'_, D> {
    #[inline(always)]
    fn lend(
        &mut self,
        machine: MachineCtx<'_, '_, M>,
        stage: Stage,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply {
        self.0.lend(machine, stage, function)
    }

    /// The functions of rules come after the callbacks, so they stand for rows that no state has.
    #[inline(always)]
    fn note_call(&mut self, function: u16) {
        let count = Hook::COUNT as u16;
        if let (Ok(row), true) =
            (u8::try_from(function / count), function % count == Hook::Exit as u16)
        {
            self.1.add(row);
        }
    }
}

impl<'d, M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// Gives it an input, and adds the states that it exits to `exits`. Returns whether an event was taken.
    #[inline(always)]
    pub(crate) fn give(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        input: Input<M::Event>,
        exits: &Exits,
    ) -> bool {
        let skips_rules = matches!(input, Input::Time(_));
        let (op, event) = match input {
            Input::Update(dt_ms) | Input::Time(dt_ms) => {
                if let Some(tracer) = self.recorder.tracer() {
                    tracer.advance(dt_ms);
                }
                (Op::Update(dt_ms), None)
            }
            Input::Event(event) => (Op::Event, Some(event)),
        };
        if self.takes_shortcut() {
            self.give_flat(data, op, exits);
            return false;
        }
        AnyMailbox::with(M::EVENTS_WAITING, |mailbox| {
            let mut run = |machine: &mut Self, mailbox: &mut AnyMailbox<M::Event>, op| {
                let data = NotingExits(Standalone::<M>(data), exits);
                machine.run_engine_on(data, op, mailbox, skips_rules).taken
            };
            #[cfg(any(feature = "alloc", feature = "checkpoint"))]
            if let Some(backlog) = self.take_backlog() {
                run(self, mailbox, Op::CatchUp(backlog));
            }
            if let Some(event) = event {
                mailbox.post(Posted::Variant(event));
            }
            run(self, mailbox, op)
        })
    }

    /// The shortcut tells of nothing, but a visit has ended if its clock has not just run on.
    fn give_flat(&mut self, data: &mut Me<'d, 'd, M>, op: Op, exits: &Exits) {
        let (Op::Update(dt_ms), before) = (op, self.core.cursor) else { return };
        self.core.perform(data, op);
        let after = self.core.cursor;
        if (after.current, after.time_ms) != (before.current, before.time_ms.saturating_add(dt_ms))
            || ![NONE, before.current].contains(&before.deferred())
        {
            exits.add(before.current);
        }
    }

    /// Whether it has finished or stopped.
    pub(crate) fn has_ended(&self) -> bool {
        !self.is_running() || self.is_finished()
    }

    /// False if a state would hold `event`, and the queue is full.
    pub(crate) fn has_room_for(&self, data: &mut Me<'d, 'd, M>, event: &M::Event) -> bool {
        self.ask_copy(data, Some(event), |instance, host, _| instance.has_room_for_event(host))
    }

    /// Tells the recorder that an event of this kind was never sent.
    pub(crate) fn note_dropped(&mut self, kind: u8) {
        if let Some(tracer) = self.recorder.tracer() {
            let trace = Trace::Dropped(ErrorKind::EventDropped, Subject::Event(kind));
            tracer.trace(&self.core.view(), trace);
        }
    }
}
