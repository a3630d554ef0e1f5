use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

use super::{FromFn, NamedState, Objects};
use crate::{
    AsState, Ctx, Error, ErrorKind, Fsm, Memory, Plain, Recording, Save, Status,
    engine::{Cursor, Layout, NONE, Note, Op, Parts, Watch, drive, ops},
    fsm::Env,
    pace::Pace,
    recorder::{Ring, Slot},
    save::Missing,
    status::View,
};

/// A machine that owns its states as objects, which are added at any time and go by name.
///
/// It runs as a table does, except that asking for the current state re-enters it. Read it through
/// [`Status`]. In Bevy, use `StateMachine::named`.
///
/// ```
/// use detent_core::prelude::*;
///
/// // The enum lists the states that Rust code knows. Here there are none.
/// states! { enum Kettle {} }
/// impl Fsm for Kettle {
///     type Data = Plain<u32>;
///     type Event = ();
/// }
///
/// struct Heating { step: u32 }
/// impl NamedState<Kettle> for Heating {
///     fn update(&mut self, celsius: &mut u32, ctx: &mut Ctx<Kettle>) {
///         *celsius += self.step;
///         if *celsius >= 100 {
///             ctx.request("Done");
///         }
///     }
/// }
///
/// let mut kettle = NamedMachine::<Kettle>::new("kettle");
/// kettle.add("Heating", Heating { step: 80 })?;
/// kettle.add_fn("Done", |celsius, _| *celsius -= 1)?;
///
/// let mut celsius = 20;
/// kettle.start_in(&mut celsius, "Heating")?;
/// kettle.update(&mut celsius, 16);
/// assert_eq!(kettle.current_name(), Some("Done"));
/// # Ok::<(), detent_core::Error>(())
/// ```
pub struct NamedMachine<M: Fsm> {
    cursor: Cursor,
    memory: Memory,
    objects: Objects<dyn NamedState<M>>,
    log: Log,
}

struct Log {
    ring: Ring<Vec<Slot>>,
    error: Option<Error>,
}

impl<M: Fsm> Watch<M> for Log {
    fn is_on(&self) -> bool {
        true
    }

    fn note<'a, 'w, 's>(
        &mut self,
        _: &mut Env<'a, 'w, 's, M>,
        layout: Layout<'_>,
        current: u8,
        note: Note<'_>,
    ) {
        self.ring.note(layout, current, note);
        if let Note::Refused(error) = note {
            self.error = Some(error.clone());
        }
    }
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> NamedMachine<M> {
    /// A machine with no states. `name` is what saves refer to.
    pub fn new(name: impl Into<String>) -> Self {
        let log = Log { ring: Ring::with_capacity(0), error: None };
        Self {
            cursor: Cursor::STOPPED,
            memory: Memory::EMPTY,
            objects: Objects::new(name.into()),
            log,
        }
    }

    /// Keeps the last `capacity` transitions and refusals, for [`recording`](Self::recording).
    #[must_use]
    pub fn with_recorder(mut self, capacity: usize) -> Self {
        self.log.ring = Ring::with_capacity(capacity);
        self
    }

    /// Adds a state. Names are case-sensitive; a duplicate, or a 256th state, is refused.
    pub fn add(&mut self, name: impl AsState<M>, state: impl NamedState<M>) -> Result<(), Error> {
        self.objects.add(name, Box::new(state), None)
    }

    /// Adds a state that has only an `update`.
    pub fn add_fn(
        &mut self,
        name: impl AsState<M>,
        update: impl FnMut(&mut T, &mut Ctx<'_, '_, '_, '_, M>) + Send + 'static,
    ) -> Result<(), Error> {
        self.add(name, FromFn(update))
    }

    /// Adds a state and makes it current silently, with no `exit` and no `enter`.
    /// [`start_in`](Self::start_in) is the usual way to begin.
    pub fn add_as_current(
        &mut self,
        name: impl AsState<M>,
        state: impl NamedState<M>,
    ) -> Result<(), Error> {
        self.objects.add(name, Box::new(state), Some(&mut self.cursor))
    }

    /// The object under `name`, if it is an `S`.
    pub fn state<S: NamedState<M>>(&self, name: impl AsState<M>) -> Option<&S> {
        self.objects.get(name, |state| state)
    }

    /// The object under `name`, if it is an `S`, to change.
    pub fn state_mut<S: NamedState<M>>(&mut self, name: impl AsState<M>) -> Option<&mut S> {
        self.objects.get_mut(name, |state| state)
    }

    /// Enters the first state added. Refused if the machine is running, or has no states.
    pub fn start(&mut self, data: &mut T) -> Result<(), Error> {
        let first = self.layout().name(0).map(|_| 0).ok_or(ErrorKind::UnknownState.into());
        self.enter(data, ops::start, first)
    }

    /// Enters `state`. Refused if the machine is running, or has no such state.
    pub fn start_in(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.enter(data, ops::start, self.layout().resolve(state.key()))
    }

    /// Exits the current state and enters `state` now, even if they are the same. A machine that
    /// is not running starts. The error for an unknown name offers the nearest ones.
    pub fn request(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.enter(data, ops::request, self.layout().resolve(state.key()))
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    /// The last of several wins.
    pub fn defer(&mut self, state: impl AsState<M>) -> Result<(), Error> {
        let deferred = self.parts().defer(state);
        self.noted(deferred)
    }

    /// Lets `dt_ms` pass: runs a deferred request, advances the clock, and updates the current state.
    pub fn update(&mut self, data: &mut T, dt_ms: u32) {
        self.log.ring.advance(dt_ms);
        self.call(data, ops::update, dt_ms);
    }

    /// Exits the current state and enters it again. Does nothing if the machine is not running.
    pub fn restart(&mut self, data: &mut T) {
        self.call(data, ops::restart, 0);
    }

    /// Remembers the current state and goes to `state`. The stack is 8 deep.
    pub fn push(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.enter(data, ops::push, self.layout().resolve(state.key()))
    }

    /// Goes back to the state that the last push left.
    pub fn pop(&mut self, data: &mut T) -> Result<(), Error> {
        self.enter(data, ops::pop, Ok(NONE))
    }

    /// Exits the current state, and then does what [`reset`](Self::reset) does.
    /// Does nothing if the machine is not running.
    pub fn stop(&mut self, data: &mut T) {
        if self.is_running() {
            self.call(data, ops::stop, 0);
            self.reset();
        }
    }

    /// Returns to not running with no callback. The states and the overflow count stay.
    pub fn reset(&mut self) {
        self.parts().reset();
    }

    /// The last thing that the machine refused a state or dropped, once. A state that ignores the
    /// [`Answer`](crate::Answer) to a misspelt name would otherwise fail in silence.
    pub fn take_error(&mut self) -> Option<Error> {
        self.log.error.take()
    }

    /// What the machine did and refused lately. Empty without [`with_recorder`](Self::with_recorder).
    pub fn recording(&self) -> Recording<'_> {
        self.log.ring.recording(self.layout())
    }

    /// Where the machine is, to store with serde. The objects' own fields are not part of it.
    pub fn save(&self) -> Save {
        Save::of(&self.view(), Pace::NORMAL)
    }

    /// Resumes from a save, once the states have been added. No callback runs. If the save is in
    /// a state that the machine lacks, the error names it and nothing changes.
    pub fn load(&mut self, save: &Save) -> Result<(), Error> {
        save.load(self.parts(), Missing::Refuse).map(drop)
    }

    fn layout(&self) -> Layout<'_> {
        self.objects.names.layout()
    }

    fn parts(&mut self) -> Parts<'_> {
        Parts {
            cursor: &mut self.cursor,
            layout: self.objects.names.layout(),
            memory: Some(&mut self.memory),
        }
    }

    fn enter(
        &mut self,
        data: &mut T,
        op: Op<u32, ops::Refusal>,
        row: Result<u8, Error>,
    ) -> Result<(), Error> {
        let result = row.and_then(|row| {
            self.call(data, op, row.into()).map_or(Ok(()), |kind| Err(kind.into()))
        });
        self.noted(result)
    }

    fn noted(&mut self, result: Result<(), Error>) -> Result<(), Error> {
        let layout = self.objects.names.layout();
        result.inspect_err(|error| {
            self.log.ring.note(layout, self.cursor.current, Note::Refused(error));
        })
    }

    fn call(&mut self, data: &mut T, op: Op<u32, ops::Refusal>, arg: u32) -> ops::Refusal {
        let Objects { names, states } = &mut self.objects;
        let parts = Parts {
            cursor: &mut self.cursor,
            layout: names.layout(),
            memory: Some(&mut self.memory),
        };
        drive::<M, _, _>(parts, states, data, (), &mut self.log, None, op, arg).0
    }
}

impl<M: Fsm> Status<M> for NamedMachine<M> {
    fn view(&self) -> View<'_> {
        View::new(self.cursor, self.objects.names.layout(), Some(&self.memory))
    }
}

impl<M: Fsm> fmt::Debug for NamedMachine<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
