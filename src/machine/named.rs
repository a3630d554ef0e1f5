//! The methods of a machine whose states are objects.

use std::any::Any;

use detent_core::{
    AsState, Ctx, Error, ErrorKind, Fsm, Me, NamedState,
    host::{FromFn, SharedState},
};

use super::storage::StateMachine;

/// # Named machines
impl<M: Fsm> StateMachine<M> {
    /// A machine whose states are objects, which are added at any time and go by name.
    ///
    /// It starts in the first state added, and asking for its current state re-enters that.
    /// `name` is what saves refer to. States are `Clone`, so that an entity can be cloned.
    ///
    /// ```
    /// # use bevy_detent::prelude::*;
    /// states! { enum Music {} }
    /// impl Fsm for Music {
    ///     type Data = Ecs;
    ///     type Event = ();
    /// }
    ///
    /// #[derive(Clone)]
    /// struct Intro { bars_left: u32 }
    /// impl NamedState<Music> for Intro {
    ///     fn update(&mut self, _: &mut Me<Music>, ctx: &mut Ctx<Music>) {
    ///         self.bars_left -= 1;
    ///         if self.bars_left == 0 {
    ///             ctx.request("Theme");
    ///         }
    ///     }
    /// }
    ///
    /// let music = StateMachine::<Music>::named("music")
    ///     .with("Intro", Intro { bars_left: 4 })
    ///     .with_fn("Theme", |_, _| {});
    /// ```
    pub fn named(name: &str) -> Self {
        Self::with_no_states(name)
    }

    /// [`add`](Self::add) as a builder. A refusal is logged on the first update.
    #[must_use]
    pub fn with(mut self, name: impl AsState<M>, state: impl NamedState<M> + Clone + Sync) -> Self {
        let added = self.add(name, state);
        self.report_later(added);
        self
    }

    /// [`add_fn`](Self::add_fn) as a builder. A refusal is logged on the first update.
    #[must_use]
    pub fn with_fn(
        self,
        name: impl AsState<M>,
        update: impl FnMut(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>)
        + Clone
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.with(name, FromFn(update))
    }

    /// Adds a state. Names are case-sensitive; a duplicate, or a 256th state, is refused.
    pub fn add(
        &mut self,
        name: impl AsState<M>,
        state: impl NamedState<M> + Clone + Sync,
    ) -> Result<(), Error> {
        self.add_state(name, state, false)
    }

    /// Adds a state that has only an `update`.
    pub fn add_fn(
        &mut self,
        name: impl AsState<M>,
        update: impl FnMut(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>)
        + Clone
        + Send
        + Sync
        + 'static,
    ) -> Result<(), Error> {
        self.add(name, FromFn(update))
    }

    /// Adds a state and makes it current silently, with no `exit` and no `enter`.
    pub fn add_as_current(
        &mut self,
        name: impl AsState<M>,
        state: impl NamedState<M> + Clone + Sync,
    ) -> Result<(), Error> {
        self.add_state(name, state, true)
    }

    /// The object under `name`, if it is an `S`.
    pub fn state<S: NamedState<M>>(&self, name: impl AsState<M>) -> Option<&S> {
        (self.objects()?.get(name)? as &dyn Any).downcast_ref()
    }

    /// The object under `name`, if it is an `S`, to change.
    pub fn state_mut<S: NamedState<M>>(&mut self, name: impl AsState<M>) -> Option<&mut S> {
        (self.objects_mut()?.0.get_mut(name)? as &mut dyn Any).downcast_mut()
    }

    fn add_state(
        &mut self,
        name: impl AsState<M>,
        state: impl SharedState<M>,
        make_current: bool,
    ) -> Result<(), Error> {
        let is_waiting = self.is_waiting();
        let Some((objects, cursor)) = self.objects_mut().filter(|_| !is_waiting) else {
            return Err(Error::naming(ErrorKind::NotNamed, name.key().name(), []));
        };
        crate::names::add_named::<M>(name.key().name());
        objects.add(name, state, make_current.then_some(cursor))?;
        if make_current {
            self.set_synced(false);
        }
        Ok(())
    }
}
