//! States as objects, added at run time and addressed by name.

mod machine;
mod names;
mod objects;

use core::any::Any;

pub use machine::NamedMachine;
pub use names::{Names, SharedName};
pub use objects::Objects;

use crate::{Ctx, Fsm, Me};

/// A state of a named machine: a value with fields of its own, which last between its visits.
///
/// Its methods are the callbacks of a table, and get the same [`Ctx`].
pub trait NamedState<M: Fsm>: Any + Send {
    /// Runs when the state is entered.
    fn enter(&mut self, me: &mut Me<'_, '_, M>, ctx: &mut Ctx<'_, '_, '_, '_, M>) {
        let _ = (me, ctx);
    }

    /// Runs on each update while the state is current.
    fn update(&mut self, me: &mut Me<'_, '_, M>, ctx: &mut Ctx<'_, '_, '_, '_, M>);

    /// Runs when the state is left.
    fn exit(&mut self, me: &mut Me<'_, '_, M>, ctx: &mut Ctx<'_, '_, '_, '_, M>) {
        let _ = (me, ctx);
    }
}

/// A closure as the `update` of a state.
#[derive(Clone)]
pub struct FromFn<F>(pub F);

impl<M: Fsm, F> NamedState<M> for FromFn<F>
where
    F: FnMut(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) + Send + 'static,
{
    fn update(&mut self, me: &mut Me<'_, '_, M>, ctx: &mut Ctx<'_, '_, '_, '_, M>) {
        (self.0)(me, ctx);
    }
}
