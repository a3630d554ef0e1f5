//! The loop that asks one function of many machines. It is compiled anew for each function, which is
//! inlined in it.

use std::hint::cold_path;

use bevy_ecs::{prelude::*, system::SystemParamItem, world::CommandQueue};
use detent_core::{
    Ctx, Error, Fsm, Me,
    host::{
        Change, Chart, MachineCtx, Mailbox, Outbox, Pace, Question, Reply, Step, Trace, Tracer,
        View,
    },
};

use super::{
    bridge::{Bridge, ParamRef},
    ctx::{Caller, Frame},
    rows::Block,
};
use crate::machine::{FrameTime, StateMachine};

/// A yes: its place in the selection, and the answer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hit {
    pub(crate) place: u32,
    pub(crate) answer: u32,
}

/// How far a step has come through its selection.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// How many machines have been begun.
    pub(crate) begun: usize,
    pub(crate) hits: usize,
    /// The answer of the last machine begun, if the kernel stopped there because its callback sent an
    /// event, was refused or queued commands. It is not among the hits.
    pub(crate) stopped_at: Option<u32>,
}

impl Progress {
    /// Takes the answer of the last machine begun.
    #[inline(always)]
    fn note(&mut self, hits: &mut [Hit], answer: u32) {
        if answer != 0 {
            hits[self.hits] = Hit { place: self.begun as u32 - 1, answer };
            self.hits += 1;
        }
    }
}

/// One step for a selection of a block's machines.
pub struct Kernel<'b, 'w, 's, M: Fsm, A: Bridge> {
    pub(crate) block: Block<'b, (&'static mut StateMachine<M>, A::Query)>,
    pub(crate) selection: &'b [u16],
    pub(crate) chart: &'b Chart,
    pub(crate) step: Step,
    /// The transition that the function is part of.
    pub(crate) change: Option<Change>,
    pub(crate) time: FrameTime,
    pub(crate) frame: &'b Frame<'b>,
    pub(crate) param: &'b SystemParamItem<'w, 's, A::Param>,
    pub(crate) commands: &'b mut CommandQueue,
    pub(crate) mailbox: &'b mut Mailbox<M::Event>,
    pub(crate) refusals: &'b mut Vec<Error>,
    pub(crate) hits: &'b mut [Hit],
    pub(crate) progress: &'b mut Progress,
}

/// Keeps what a function is refused, until the kernel has stopped for it.
pub(crate) struct Refusals<'a>(pub(crate) &'a mut Vec<Error>);

impl Tracer for Refusals<'_> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        self.0.extend(trace.error(view));
    }
}

/// Progress that lives in registers, and is written back also if a callback panics.
struct Running<'a>(Progress, &'a mut Progress);

impl Drop for Running<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.1 = self.0;
    }
}

impl<M: Fsm<Data = A>, A: Bridge> Kernel<'_, '_, '_, M, A> {
    /// Goes on from `progress`, to the end of the selection or to a machine that has left something.
    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        function: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) {
        let Self { selection, chart, step, change, time, frame, param, .. } = *self;
        let (mut block, hits, commands) =
            (self.block.reborrow(), &mut *self.hits, &mut *self.commands);
        let mut refusals = Refusals(self.refusals);
        let mut outbox = Outbox::new(self.mailbox, Some(&mut refusals));
        let is_delay = matches!(step.question, Question::Delay(_));
        let mut running = Running(*self.progress, self.progress);
        let progress = &mut running.0;

        // With both ways out marked cold, the compiler inlines functions of about twice the usual size.
        loop {
            let Some(&row) = selection.get(progress.begun) else { return cold_path() };
            progress.begun += 1;
            let entity = block.entity(row);
            let Some((mut machine, mut item)) = block.get(row) else { continue };
            let machine = machine.bypass_change_detection();
            let (dt_ms, random) = (machine.dt_ms(time), machine.spare_random());
            let time_ms = machine.clock(&step);
            let (cursor, memory) = machine.cursor_and_memory();
            let machine = MachineCtx::in_update(
                (cursor, chart, memory),
                &mut outbox,
                (step.state, time_ms),
                (dt_ms, change),
                random,
            );
            let caller = Caller::new(entity, frame, commands, Pace::UNIT);
            let mut ctx = machine.with_env(A::env(ParamRef::Shared(param), caller));
            let reply = Reply::new(function(A::me(&mut item), &mut ctx), &ctx);
            let has_left_something = reply.has_used_outbox || A::has_commands(&ctx);
            if reply.answer == 0 && reply.pending.is_none() && !is_delay && !has_left_something {
                continue;
            }
            let answer = step.function_answer(reply.answer, reply.pending, time_ms);
            if has_left_something {
                progress.stopped_at = Some(answer);
                return cold_path();
            }
            progress.note(hits, answer);
        }
    }
}
