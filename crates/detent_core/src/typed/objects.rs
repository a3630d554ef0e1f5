//! States as objects, added at run time and addressed by name.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::any::Any;

use super::{Ctx, Fsm, Me};
use crate::{
    AsState, Error, Fields, Save,
    definition::{Hook, NONE},
    engine::Cursor,
    save::AnyFields,
    table::{Names, Shared},
};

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

    /// What a save does with the state's fields: `Fields::saved()` or `Fields::transient()`. A state that
    /// has fields and says neither fails the save.
    fn fields() -> Fields<Self>
    where
        Self: Sized,
    {
        Fields::undeclared()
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

/// A state that can be cloned, and shared between threads.
pub trait SharedState<M: Fsm>: NamedState<M> + Sync {
    /// A clone.
    fn clone_box(&self) -> Box<dyn SharedState<M>>;
}

impl<M: Fsm, S: NamedState<M> + Clone + Sync> SharedState<M> for S {
    fn clone_box(&self) -> Box<dyn SharedState<M>> {
        Box::new(self.clone())
    }
}

/// A state of any type: `dyn NamedState` or `dyn SharedState`.
pub trait AnyState<M: Fsm>: NamedState<M> {
    /// It, to find its own type again.
    fn as_any(&self) -> &dyn Any;
    /// The same, to change.
    fn as_any_mut(&mut self) -> &mut dyn Any;
}

macro_rules! any_state {
    ($($kind:ident),+) => {$(
        impl<M: Fsm> AnyState<M> for dyn $kind<M> {
            fn as_any(&self) -> &dyn Any {
                self
            }

            fn as_any_mut(&mut self) -> &mut dyn Any {
                self
            }
        }
    )+};
}
any_state!(NamedState, SharedState);

/// A kind of object that the state `S` can be kept as.
#[diagnostic::on_unimplemented(
    message = "`{S}` cannot be a state of this machine",
    note = "it must implement `NamedState`, and in a cloneable machine also `Clone` and `Sync`"
)]
pub trait Keeps<S> {
    /// The state as such an object.
    fn keep(state: S) -> Box<Self>;
}

impl<M: Fsm, S: NamedState<M>> Keeps<S> for dyn NamedState<M> {
    fn keep(state: S) -> Box<Self> {
        Box::new(state)
    }
}

impl<M: Fsm, S: SharedState<M>> Keeps<S> for dyn SharedState<M> {
    fn keep(state: S) -> Box<Self> {
        Box::new(state)
    }
}

/// The states of a named machine. `S` is `dyn NamedState` or `dyn SharedState`.
pub struct Objects<S: ?Sized> {
    /// Their names.
    pub names: Names,
    /// By row.
    pub states: Vec<Box<S>>,
    fields: Shared<Vec<AnyFields>>,
}

impl<S: ?Sized> Objects<S> {
    /// No states, for a machine that saves call `machine`.
    pub fn new(machine: String) -> Self {
        Self { names: Names::new(machine), states: Vec::new(), fields: Shared::default() }
    }

    /// Adds a state. With a cursor, also makes it current, with no callback.
    pub fn add<M: Fsm, T: NamedState<M>>(
        &mut self,
        name: impl AsState<M>,
        state: T,
        make_current: Option<&mut Cursor>,
    ) -> Result<(), Error>
    where
        S: Keeps<T>,
    {
        let name = name.key().name();
        let row = self.names.add(name, M::from_name(name).map_or(NONE, M::id))?;
        self.states.push(S::keep(state));
        Shared::make_mut(&mut self.fields).push(T::fields().0);
        if let Some(cursor) = make_current {
            cursor.move_to(row, 0);
        }
        Ok(())
    }

    /// Whether any state has fields.
    pub fn have_fields(&self) -> bool {
        self.fields.iter().any(|fields| !matches!(fields, AnyFields::None))
    }

    /// Adds the states' fields to a save.
    pub fn save_fields<M: Fsm>(&self, save: &mut Save)
    where
        S: AnyState<M>,
    {
        for ((row, state), fields) in (0..NONE).zip(&self.states).zip(&*self.fields) {
            let name = self.names.get(row).map_or("", |(name, _)| name);
            save.fields.extend(fields.save(name, state.as_any()).map(|data| (name.into(), data)));
        }
    }

    /// Gives the states their saved fields. On an error, nothing changes.
    pub fn load_fields<M: Fsm>(&mut self, save: &Save) -> Result<(), Error>
    where
        S: AnyState<M>,
    {
        for is_final in [false, true] {
            for (name, data) in &save.fields {
                let Some(row) = self.names.row(name).map(usize::from) else { continue };
                self.fields[row].load(
                    name,
                    data,
                    is_final.then(|| self.states[row].as_any_mut()),
                )?;
            }
        }
        Ok(())
    }

    /// The object under `name`.
    pub fn get<M: Fsm>(&self, name: impl AsState<M>) -> Option<&S> {
        Some(&self.states[usize::from(self.names.row(name.key().name())?)])
    }

    /// The object under `name`, to change.
    pub fn get_mut<M: Fsm>(&mut self, name: impl AsState<M>) -> Option<&mut S> {
        Some(&mut self.states[usize::from(self.names.row(name.key().name())?)])
    }
}

impl<M: Fsm> Objects<dyn SharedState<M>> {
    /// Gives the states the fields that they have in `copy`. Those added since stay as they are.
    pub fn restore(&mut self, copy: &Self) {
        for (row, state) in (0..NONE).zip(&copy.states) {
            if let Some(own) = copy.names.get(row).and_then(|(name, _)| self.names.row(name)) {
                self.states[usize::from(own)] = state.clone_box();
            }
        }
    }
}

impl<M: Fsm> Clone for Objects<dyn SharedState<M>> {
    fn clone(&self) -> Self {
        Self {
            names: self.names.clone(),
            fields: self.fields.clone(),
            states: self.states.iter().map(|state| state.clone_box()).collect(),
        }
    }
}

/// The objects as a table's functions.
pub trait ObjectList<M: Fsm> {
    /// Runs the method that a table would have at `index`.
    fn call(&mut self, index: u16, me: &mut Me<'_, '_, M>, ctx: &mut Ctx<'_, '_, '_, '_, M>)
    -> u32;
}

impl<M: Fsm, S: NamedState<M> + ?Sized> ObjectList<M> for Vec<Box<S>> {
    fn call(
        &mut self,
        index: u16,
        me: &mut Me<'_, '_, M>,
        ctx: &mut Ctx<'_, '_, '_, '_, M>,
    ) -> u32 {
        let (row, hook) = (usize::from(index) / Hook::COUNT, usize::from(index) % Hook::COUNT);
        match self.get_mut(row) {
            Some(state) if hook == Hook::Enter as usize => state.enter(me, ctx),
            Some(state) if hook == Hook::Update as usize => state.update(me, ctx),
            Some(state) => state.exit(me, ctx),
            None => {}
        }
        0
    }
}
