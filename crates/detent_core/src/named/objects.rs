use alloc::{boxed::Box, string::String, vec::Vec};
use core::any::Any;

use super::{NamedState, Names};
use crate::{
    AsState, Ctx, Error, Fsm, Me,
    engine::{Calls, Cursor, Hook, NONE},
};

/// The states of a named machine. `S` is `dyn NamedState`, or a host's stricter trait.
pub struct Objects<S: ?Sized> {
    /// Their names.
    pub names: Names,
    /// The objects, by row.
    pub states: Vec<Box<S>>,
}

impl<S: ?Sized> Objects<S> {
    /// No states, for a machine that saves call `machine`.
    pub fn new(machine: String) -> Self {
        Self { names: Names::new(machine), states: Vec::new() }
    }

    /// Adds a state. With a cursor, also makes it current, with no callback.
    pub fn add<M: Fsm>(
        &mut self,
        name: impl AsState<M>,
        state: Box<S>,
        make_current: Option<&mut Cursor>,
    ) -> Result<(), Error> {
        let name = name.key().name();
        let row = self.names.add(name, M::from_name(name).map_or(NONE, M::id))?;
        self.states.push(state);
        if let Some(cursor) = make_current {
            cursor.move_to(row, 0);
        }
        Ok(())
    }

    /// The object under `name`, if it is a `T`. `as_any` is the upcast, which needs a known `S`.
    pub fn get<M: Fsm, T: Any>(
        &self,
        name: impl AsState<M>,
        as_any: fn(&S) -> &dyn Any,
    ) -> Option<&T> {
        let row = self.names.row(name.key().name())?;
        as_any(&self.states[usize::from(row)]).downcast_ref()
    }

    /// [`get`](Self::get), to change it.
    pub fn get_mut<M: Fsm, T: Any>(
        &mut self,
        name: impl AsState<M>,
        as_any: fn(&mut S) -> &mut dyn Any,
    ) -> Option<&mut T> {
        let row = self.names.row(name.key().name())?;
        as_any(&mut self.states[usize::from(row)]).downcast_mut()
    }
}

impl<M: Fsm, S: NamedState<M> + ?Sized> Calls<M> for &mut Vec<Box<S>> {
    fn call(
        &mut self,
        hook: Hook,
        row: u8,
        me: &mut Me<'_, '_, M>,
        ctx: &mut Ctx<'_, '_, '_, '_, M>,
    ) {
        let Some(state) = self.get_mut(usize::from(row)) else { return };
        match hook {
            Hook::Enter => state.enter(me, ctx),
            Hook::Update => state.update(me, ctx),
            Hook::Exit => state.exit(me, ctx),
        }
    }
}
