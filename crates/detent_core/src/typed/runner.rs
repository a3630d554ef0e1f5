//! Joins a machine's functions and data to the engine, for one call.

use super::{Access, Ctx, Fsm, Function, MachineCtx, Me, Outbox, Posted, Reply, Scope, Table};
use crate::engine::{
    Cursor, Failure, HeldOp, Host, Instance, Position, Program, Stage, Trace, View,
};
#[cfg(feature = "alloc")]
use {super::ObjectList, crate::table::Names};

/// An owner's way to what functions work on.
pub trait Data<M: Fsm> {
    /// Runs `function` on the data, with a [`Ctx`] made of `machine`.
    fn lend(
        &mut self,
        machine: MachineCtx<'_, '_, M>,
        stage: Stage,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply;

    /// The engine has come to this function, which the table may lack.
    #[inline(always)]
    fn note_call(&mut self, _function: u16) {}
}

/// The data of a machine that has no world around it.
pub struct Standalone<'d, 'w, 's, M: Fsm>(pub &'d mut Me<'w, 's, M>);

impl<M: Fsm> Data<M> for Standalone<'_, '_, '_, M> {
    #[inline(always)]
    fn lend(
        &mut self,
        machine: MachineCtx<'_, '_, M>,
        _: Stage,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply {
        let Some((_, env)) = M::Data::standalone_env() else { return Reply::NONE };
        let mut ctx = machine.with_env(env);
        let answer = function(self.0, &mut ctx);
        Reply::new(answer, &ctx)
    }
}

/// Where a machine's functions are.
pub enum Functions<'a, M: Fsm> {
    /// In a table.
    Table(&'a Table<M>),
    /// They are the methods of a named machine's states.
    #[cfg(feature = "alloc")]
    Objects(&'a Names, &'a mut (dyn ObjectList<M> + 'static)),
}

impl<'a, M: Fsm> Functions<'a, M> {
    #[inline(always)]
    pub(crate) fn program(&self) -> &'a Program {
        match *self {
            Self::Table(table) => &table.program,
            #[cfg(feature = "alloc")]
            Self::Objects(..) => Program::named::<M::Event>(),
        }
    }

    #[inline(always)]
    pub(crate) fn view<'v>(&'v self, cursor: Cursor, memory: &'v [u8]) -> View<'v> {
        match *self {
            Self::Table(table) => View::new(cursor, table.chart(), memory),
            #[cfg(feature = "alloc")]
            Self::Objects(names, _) => View::named::<M::Event>(cursor, names, memory),
        }
    }

    /// Lets functions find a named machine's states by name.
    #[inline(always)]
    pub(crate) fn lend_names(&self, _outbox: &mut Outbox<'a, M::Event>) {
        #[cfg(feature = "alloc")]
        if let Self::Objects(names, _) = *self {
            _outbox.names = Some(names);
        }
    }
}

/// The [`Host`] of every machine.
pub(crate) struct Runner<'a, M: Fsm, D> {
    pub(crate) functions: Functions<'a, M>,
    pub(crate) outbox: Outbox<'a, M::Event>,
    pub(crate) data: D,
}

impl<M: Fsm, D: Data<M>> Host for Runner<'_, M, D> {
    #[inline(always)]
    fn call(&mut self, instance: &mut Instance<'_>, index: u16) -> u32 {
        let Self { functions, outbox, data, .. } = self;
        data.note_call(index);
        let function = match functions {
            Functions::Table(table) => match table.function(index) {
                Function::Absent => return 0,
                function => function,
            },
            #[cfg(feature = "alloc")]
            Functions::Objects(..) => Function::Absent,
        };
        let scope = Scope {
            time_ms: instance.own_clock(),
            chart: instance.chart(),
            cursor: instance.cursor,
            memory: instance.memory,
            outbox,
            periods: instance.periods,
            state: instance.state,
            has_used_outbox: false,
            #[cfg(feature = "alloc")]
            random: 0,
        };
        let reply = data.lend(
            MachineCtx::new(scope, instance.dt_ms, instance.change),
            instance.stage,
            #[inline(always)]
            |me, ctx| match functions {
                Functions::Table(..) => function.call(me, ctx),
                #[cfg(feature = "alloc")]
                Functions::Objects(_, objects) => objects.call(index, me, ctx),
            },
        );
        if reply.pending.is_some() && !instance.has_failed() {
            instance.pending = reply.pending;
        }
        reply.answer
    }

    #[inline]
    fn open_event(&mut self) -> Option<u8> {
        self.outbox.mailbox.open_next().map(Posted::kind)
    }

    #[inline]
    fn close_event(&mut self) {
        self.outbox.mailbox.open = None;
    }

    #[inline]
    fn waiting_events(&self) -> u16 {
        self.outbox.mailbox.len().try_into().unwrap_or(u16::MAX)
    }

    #[inline]
    fn open_failure(&mut self) -> Option<Failure> {
        let (failure, event) = self.outbox.mailbox.failure.take()?;
        self.outbox.mailbox.open = event.map(Posted::Variant);
        Some(failure)
    }

    #[cfg(feature = "alloc")]
    fn spilled(&mut self) -> Option<&mut alloc::collections::VecDeque<crate::engine::HeldEvent>> {
        let growth = self.outbox.mailbox.growth.as_mut()?;
        growth.is_changed = true;
        Some(&mut growth.held.events)
    }

    #[inline]
    fn held(&mut self, op: HeldOp) {
        if let Functions::Table(table) = self.functions
            && let Some(move_held) = table.move_held
        {
            move_held(self.outbox.mailbox, self.outbox.held, table.chart().memory.queue, op);
        }
    }

    #[inline]
    fn opened_place(&mut self, _: usize) -> usize {
        self.outbox.mailbox.take_opened()
    }

    #[inline]
    fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>) {
        let view = self.outbox.view(instance.view());
        if let Some(tracer) = &mut self.outbox.tracer {
            tracer.trace(&view, trace);
        }
    }
}
