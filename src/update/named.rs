//! The update of named machines. Their functions are on the heap, which is read fastest in the order of
//! the rows, so they form no groups. And their plan is always the same: the current state's `update`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::prelude::*;
use detent_core::host::{Handover, MachineCtx, Objects, Outbox, Pace, Pending, Reply, View};

use super::{crowd::Crowd, routes::Routes};
use crate::access::{Bridge, Caller, EcsFsm, Refusals};

/// By state, the routes that they have taken.
#[derive(Default)]
pub(super) struct Named(Vec<Routes>);

/// How far the update has come through some rows, and how many of those it has left alone.
#[derive(Default)]
struct Pass {
    begun: usize,
    left: usize,
}

impl Named {
    /// Updates those of `rows` that are named machines with nothing else to see to, and takes them out.
    pub(super) fn update<M: EcsFsm>(
        &mut self,
        crowd: &mut Crowd<'_, '_, '_, M>,
        rows: &mut Vec<u16>,
    ) {
        let mut pass = Pass::default();
        while pass.begun < rows.len() {
            let result = catch_unwind(AssertUnwindSafe(|| run(crowd, rows, &mut pass)));
            let row = rows[pass.begun - 1];
            match result {
                Ok(None) => {}
                Ok(Some((state, answer))) => crowd.go_on(row, |call| {
                    if answer != 0 || call.has_mail() {
                        self.routes(state).take_over(call, Handover::Asked(state), answer);
                    }
                }),
                Err(payload) => crowd.after_panic(row, payload),
            }
        }
        rows.truncate(pass.left);
    }

    fn routes(&mut self, state: u8) -> &mut Routes {
        let state = usize::from(state);
        if self.0.len() <= state {
            self.0.resize_with(state + 1, Routes::default);
        }
        &mut self.0[state]
    }
}

/// Goes on to a machine whose `update` asks for something or leaves something behind, and gives its
/// state and its answer.
#[inline(never)]
fn run<M: EcsFsm>(
    Crowd { block, param, buffers, context, .. }: &mut Crowd<'_, '_, '_, M>,
    rows: &mut [u16],
    pass: &mut Pass,
) -> Option<(u8, u32)> {
    let (mut block, mut refusals) = (block.reborrow(), Refusals(&mut buffers.refusals));
    while let Some(&row) = rows.get(pass.begun) {
        pass.begun += 1;
        let entity = block.entity(row);
        let Some((mut machine, mut item)) = block.get(row) else { continue };
        let machine = machine.bypass_change_detection();
        let random = machine.spare_random();
        let Some((named, dt_ms)) = machine.advance_named(context.clock.frame) else {
            rows[pass.left] = row;
            pass.left += 1;
            continue;
        };
        let (cursor, memory, Objects { names, states, .. }) = named;
        let chart = View::named::<M::Event>(*cursor, names, &[]).chart;
        let (state, time_ms) = (cursor.current, cursor.time_ms);
        let mut outbox = Outbox::new(&mut buffers.mailbox, Some(&mut refusals));
        outbox.names = Some(names);
        let caller = Caller::new(entity, &context.frame, &mut buffers.commands, Pace::UNIT);
        let machine = (cursor, chart, memory);
        let mut ctx =
            MachineCtx::in_update(machine, &mut outbox, (state, time_ms), (dt_ms, None), random)
                .with_env(M::Data::env(param.reborrow(), caller));
        states[usize::from(state)].update(M::Data::me(&mut item), &mut ctx);
        let reply = Reply::new(0, &ctx);
        let (answer, has_left_something) =
            (Pending::answer(reply.pending), reply.has_used_outbox || M::Data::has_commands(&ctx));
        if answer != 0 || has_left_something {
            return Some((state, answer));
        }
    }
    None
}
