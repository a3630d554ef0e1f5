//! Joins a machine's functions and data to the engine, for one call.

use core::borrow::BorrowMut;

use super::{Access, Call, Ctx, Fsm, Function, Me, Port, Posted, Reach, Reply, Scope};
use crate::engine::{Engine, Full, HeldOp, Host, Instance, Position, Shared, Trace};
#[cfg(feature = "alloc")]
use crate::{
    Error,
    engine::{Op, Outcome},
    states::Key,
    typed::Command,
};

/// An owner's way to what functions work on.
pub trait Data<M: Fsm> {
    /// Passes `function` to [`Call::run`], with the data.
    fn lend(
        &mut self,
        call: Call<'_, '_, M>,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply;
}

/// The data of a machine that has no world around it.
pub(crate) struct Standalone<'d, 'w, 's, M: Fsm>(pub(crate) &'d mut Me<'w, 's, M>);

impl<M: Fsm> Data<M> for Standalone<'_, '_, '_, M> {
    #[inline(always)]
    fn lend(
        &mut self,
        call: Call<'_, '_, M>,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply {
        M::Data::standalone_env().map_or(Reply::NONE, |(_, env)| call.run(self.0, env, function))
    }
}

/// Where a machine's functions are.
pub(crate) enum Functions<'a, M: Fsm> {
    Table(&'static super::Table<M>, core::marker::PhantomData<&'a ()>),
    #[cfg(feature = "alloc")]
    Objects(&'a mut dyn super::objects::ObjectList<M>),
}

impl<M: Fsm> Functions<'_, M> {
    #[inline(always)]
    pub(crate) fn of(table: &'static super::Table<M>) -> Self {
        Self::Table(table, core::marker::PhantomData)
    }
}

/// The [`Host`] of every owner.
///
/// Functions are given the port's address. A runner that only borrows it can stay in registers.
pub(crate) struct Runner<'a, M: Fsm, D, P = Port<'a, <M as Fsm>::Event>> {
    pub(crate) functions: Functions<'a, M>,
    pub(crate) port: P,
    /// The data of the held events, by their place in the queue.
    pub(crate) held: &'a mut [Option<M::Event>],
    pub(crate) data: D,
}

impl<'a, M: Fsm, D: Data<M>, P: BorrowMut<Port<'a, M::Event>>> Host for Runner<'a, M, D, P> {
    #[inline(always)]
    fn call(&mut self, instance: &mut Instance<'_>, index: u16) -> u32 {
        let Self { functions, port, data, .. } = self;
        let function = match functions {
            Functions::Table(table, _) => match table.function(index) {
                None | Some(Function::Absent) => return 0,
                Some(function) => function,
            },
            #[cfg(feature = "alloc")]
            Functions::Objects(_) => &Function::Absent,
        };
        let scope = Scope {
            time_ms: instance.own_clock(),
            chart: instance.chart(),
            cursor: instance.cursor,
            memory: Reach::Lent(instance.memory),
            port: port.borrow_mut(),
            periods: instance.periods,
            state: instance.state,
            has_used_port: false,
        };
        let reply = data.lend(
            Call::new(scope, instance.dt_ms, instance.change),
            #[inline(always)]
            |me, ctx| match functions {
                Functions::Table(..) => function.call(me, ctx),
                #[cfg(feature = "alloc")]
                Functions::Objects(objects) => objects.call(index, me, ctx),
            },
        );
        if reply.pending.is_some() {
            instance.pending = reply.pending;
        }
        reply.answer
    }

    #[inline]
    fn open_event(&mut self) -> Option<u8> {
        self.port.borrow_mut().mailbox.open_next().map(Posted::kind)
    }

    #[inline]
    fn close_event(&mut self) {
        self.port.borrow_mut().mailbox.open = None;
    }

    fn waiting_events(&self) -> u8 {
        self.port.borrow().mailbox.len()
    }

    #[inline]
    fn held(&mut self, op: HeldOp) {
        if let Functions::Table(table, _) = self.functions
            && let Some(move_held) = table.move_held
        {
            move_held(self.port.borrow_mut().mailbox, self.held, op);
        }
    }

    #[inline]
    fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>) {
        let port = self.port.borrow_mut();
        let view = port.view(instance.view());
        if let Some(tracer) = &mut port.tracer {
            tracer.trace(&view, trace);
        }
    }
}

impl<'a, M: Fsm, D: Data<M>, P: BorrowMut<Port<'a, M::Event>>> Engine for Runner<'a, M, D, P> {
    const IS_FULL: bool = false;

    #[inline(always)]
    fn full(&mut self) -> Full<'_> {
        Shared(self)
    }
}

/// All that an owner lends for one call.
#[cfg(feature = "alloc")]
pub(crate) struct Parts<'a, M: Fsm, D> {
    pub(crate) instance: Instance<'a>,
    pub(crate) runner: Runner<'a, M, D>,
}

#[cfg(feature = "alloc")]
impl<M: Fsm, D: Data<M>> Parts<'_, M, D> {
    /// Makes a call from outside, which `perform` hands to a form of the engine.
    #[inline(always)]
    pub(crate) fn call(
        &mut self,
        command: Command<Key<'_, M>, M::Event>,
        perform: impl FnOnce(&mut Self, Op) -> Outcome,
    ) -> Result<Outcome, Error> {
        let view = self.runner.port.view(self.instance.view());
        match command.op(&view, self.runner.held.len()) {
            Ok(Some(op)) => {
                if let Command::Send(event) = command {
                    self.runner.port.mailbox.post(event);
                }
                Ok(perform(self, op))
            }
            Ok(None) => Ok(Outcome::default()),
            Err(error) => {
                self.runner.trace(&self.instance, Trace::Refused(&error));
                Err(error)
            }
        }
    }

    /// Whether the basic engine will do. That is compiled for this machine type, so that it calls the
    /// functions directly.
    #[inline(always)]
    pub(crate) fn is_basic(&self) -> bool {
        self.instance.program.is_basic && !self.instance.is_traced
    }

    /// Hands `op` to the quickest form of the engine that can do it.
    #[inline(always)]
    pub(crate) fn perform(&mut self, op: Op) -> Outcome {
        if self.is_basic() {
            self.instance.perform_apart(&mut self.runner, op)
        } else {
            self.perform_traced(op)
        }
    }

    /// Hands `op` to the form of the engine that tells the tracer.
    #[inline(always)]
    pub(crate) fn perform_traced(&mut self, op: Op) -> Outcome {
        self.instance.program.perform_traced(&mut self.instance, &mut self.runner, op)
    }
}
