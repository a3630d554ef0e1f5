//! The loop that asks one function of many machines. It is compiled anew for each function, which is
//! inlined in it.

use std::hint::cold_path;

use bevy_ecs::{prelude::*, system::SystemParamItem, world::CommandQueue};
use detent_core::{
    Ctx, Fsm, Me, Table,
    host::{Mailbox, Pace, Port, Step, Tracer},
};

use super::{
    bridge::{Bridge, Lent},
    ctx::{Caller, Frame},
    rows::{BLOCK, Block},
};
use crate::machine::StateMachine;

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
    pub(crate) eventful: Option<u32>,
}

/// One step for a selection of a block's machines.
pub struct Kernel<'b, 'w, 's, M: Fsm, A: Bridge> {
    pub(crate) block: Block<'b, (&'static mut StateMachine<M>, A::Query)>,
    pub(crate) selection: &'b [u16],
    pub(crate) table: &'static Table<M>,
    pub(crate) step: Step,
    pub(crate) dt_ms: u32,
    pub(crate) frame: &'b Frame<'b>,
    pub(crate) param: &'b SystemParamItem<'w, 's, A::Param>,
    pub(crate) queue: &'b mut CommandQueue,
    pub(crate) mailbox: &'b mut Mailbox<M::Event>,
    pub(crate) tracer: &'b mut dyn Tracer,
    pub(crate) hits: &'b mut [Hit; BLOCK],
    pub(crate) progress: &'b mut Progress,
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
    /// Goes on from `progress`, to the end of the selection or to an eventful machine.
    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        function: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) {
        let Self { selection, table, step, dt_ms, frame, param, .. } = *self;
        let (mut block, hits, queue) = (self.block.reborrow(), &mut *self.hits, &mut *self.queue);
        let mut port = Port::new(self.mailbox, Some(&mut *self.tracer));
        let mut running = Running(*self.progress, self.progress);
        let progress = &mut running.0;

        // With both ways out marked cold, the compiler inlines functions of about twice the usual size.
        loop {
            let Some(&row) = selection.get(progress.begun) else { return cold_path() };
            let place = progress.begun as u32;
            progress.begun += 1;
            let entity = block.entity(row);
            let Some((mut machine, mut item)) = block.get(row) else { continue };
            let machine = &mut machine.bypass_change_detection().0;
            let call = machine.kernel_call(table, &step, dt_ms, &mut port);
            let caller = Caller::new(entity, frame, queue, Pace::UNIT);
            let (reply, has_commands) = A::run(
                call,
                &mut item,
                Lent::ToRead(param),
                caller,
                #[inline(always)]
                |me, ctx| function(me, ctx),
            );
            if reply.has_used_port || has_commands {
                progress.eventful = Some(reply.answer);
                return cold_path();
            }
            if reply.answer != 0 {
                hits[progress.hits % BLOCK] = Hit { place, answer: reply.answer };
                progress.hits += 1;
            }
        }
    }
}
