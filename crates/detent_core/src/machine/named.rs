//! The machine whose states are objects.

use alloc::{string::String, vec::Vec};
use core::{fmt, marker::PhantomData};

use super::MachineMut;
use crate::{
    AsState, Ctx, Error, Fsm, NamedState, Plain, Recording, Save, Snapshot, Status,
    engine::{Cursor, Trace, Tracer, View},
    limits::STACK,
    pace::{Lapse, Pace},
    save::{Draft, Rest},
    states::Key,
    trace::{Ring, Slot},
    typed::{
        AnyState, Command, FromFn, Functions, Keeps, Mailbox, Objects, Outbox, SharedState,
        Standalone,
    },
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
///
/// It is `Clone` if it was made with [`cloneable`](Self::cloneable).
pub struct NamedMachine<M: Fsm, O: ?Sized = dyn NamedState<M>> {
    cursor: Cursor,
    memory: [u8; STACK],
    /// Only its fraction is used, by [`Self::update_secs`].
    pace: Pace,
    objects: Objects<O>,
    log: Log,
    marker: PhantomData<fn(M)>,
}

/// The second parameter of a [`NamedMachine`] whose states are `Clone`.
pub type Cloneable<M> = dyn SharedState<M>;

#[derive(Clone)]
struct Log {
    ring: Ring<Vec<Slot>>,
    error: Option<Error>,
}

impl Tracer for Log {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        self.ring.note(view, trace);
        self.error = trace.error(view).or(self.error.take());
    }
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> NamedMachine<M> {
    /// A machine with no states. `name` is what saves refer to.
    pub fn new(name: impl Into<String>) -> Self {
        Self::empty(name.into())
    }
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> NamedMachine<M, Cloneable<M>> {
    /// [`new`](NamedMachine::new), for states that are `Clone`. The machine then is too, and
    /// has snapshots.
    pub fn cloneable(name: impl Into<String>) -> Self {
        Self::empty(name.into())
    }

    /// An exact copy of the machine, with its states' fields.
    pub fn snapshot(&self) -> Snapshot {
        let snapshot = Snapshot::new(self.draft(), &self.view(), (), &[]);
        if self.objects.have_fields() { snapshot.with_rest(self.clone()) } else { snapshot }
    }

    /// Goes back to a snapshot of a machine of the same name, whose states were added in the same
    /// order. No callback runs.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let copy = snapshot.rest::<Self>()?;
        self.put(&snapshot.draft(&self.view())?)?;
        if let Some(copy) = copy {
            self.objects.restore(&copy.objects);
        }
        Ok(())
    }
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> Rest for NamedMachine<M, Cloneable<M>> {
    fn save(&self) -> Save {
        self.save()
    }
}

impl<M: Fsm> Clone for NamedMachine<M, Cloneable<M>> {
    fn clone(&self) -> Self {
        Self { objects: self.objects.clone(), log: self.log.clone(), ..*self }
    }
}

impl<M: Fsm<Data = Plain<T>>, T: 'static, O: AnyState<M> + ?Sized> NamedMachine<M, O> {
    fn empty(name: String) -> Self {
        let log = Log { ring: Ring::with_capacity(0), error: None };
        Self {
            cursor: Cursor::STOPPED,
            memory: [0; _],
            pace: Pace::NORMAL,
            objects: Objects::new(name),
            log,
            marker: PhantomData,
        }
    }

    /// Keeps the last `capacity` transitions and refusals, for [`recording`](Self::recording).
    #[must_use]
    pub fn with_recorder(mut self, capacity: usize) -> Self {
        self.log.ring = Ring::with_capacity(capacity);
        self
    }

    /// Adds a state. Names are case-sensitive; a duplicate, or a 256th state, is refused.
    pub fn add<S: NamedState<M>>(&mut self, name: impl AsState<M>, state: S) -> Result<(), Error>
    where
        O: Keeps<S>,
    {
        self.objects.add(name, state, None)
    }

    /// Adds a state that has only an `update`.
    pub fn add_fn<F>(&mut self, name: impl AsState<M>, update: F) -> Result<(), Error>
    where
        F: FnMut(&mut T, &mut Ctx<'_, '_, '_, '_, M>) + Send + 'static,
        O: Keeps<FromFn<F>>,
    {
        self.add(name, FromFn(update))
    }

    /// Adds a state and makes it current silently, with no `exit` and no `enter`.
    /// [`start_in`](Self::start_in) is the usual way to begin.
    pub fn add_as_current<S: NamedState<M>>(
        &mut self,
        name: impl AsState<M>,
        state: S,
    ) -> Result<(), Error>
    where
        O: Keeps<S>,
    {
        self.objects.add(name, state, Some(&mut self.cursor))
    }

    /// The object under `name`, if it is an `S`.
    pub fn state<S: NamedState<M>>(&self, name: impl AsState<M>) -> Option<&S> {
        self.objects.get(name)?.as_any().downcast_ref()
    }

    /// The object under `name`, if it is an `S`, to change.
    pub fn state_mut<S: NamedState<M>>(&mut self, name: impl AsState<M>) -> Option<&mut S> {
        self.objects.get_mut(name)?.as_any_mut().downcast_mut()
    }

    /// Enters the first state added. Refused if the machine is running, or has no states.
    pub fn start(&mut self, data: &mut T) -> Result<(), Error> {
        self.call(data, Command::Start)
    }

    /// Enters `state`. Refused if the machine is running, or has no such state.
    pub fn start_in(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.call(data, Command::StartIn(state.key()))
    }

    /// Exits the current state and enters `state` now, even if they are the same. A machine that
    /// is not running starts. The error for an unknown name offers the nearest ones.
    pub fn request(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.call(data, Command::Request(state.key()))
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    /// The last of several wins.
    pub fn defer(&mut self, state: impl AsState<M>) -> Result<(), Error> {
        let (mut machine, log) = self.split();
        machine
            .defer(state.key())
            .inspect_err(|error| log.ring.note(&machine.view(), Trace::Refused(error)))
    }

    /// Lets `dt_ms` pass: runs a deferred request, advances the clock, and updates the current state.
    pub fn update(&mut self, data: &mut T, dt_ms: u32) {
        self.log.ring.advance(dt_ms);
        _ = self.call(data, Command::Update(dt_ms));
    }

    /// [`update`](Self::update) by seconds. Clocks count whole milliseconds, and what is left over is
    /// kept for the next call. A negative time, or NaN, is 0.
    pub fn update_secs(&mut self, data: &mut T, dt_secs: f32) {
        let us = (f64::from(dt_secs) * 1e6 + 0.5) as u64;
        let dt_ms = self.pace.scale(Lapse(us.saturating_mul(Lapse::PER_US.into())));
        self.update(data, dt_ms);
    }

    /// Exits the current state and enters it again. Does nothing if the machine is not running.
    pub fn restart(&mut self, data: &mut T) {
        _ = self.call(data, Command::Restart);
    }

    /// Remembers the current state and goes to `state`. The stack is 8 deep.
    pub fn push(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.call(data, Command::Push(state.key()))
    }

    /// Goes back to the state that the last push left.
    pub fn pop(&mut self, data: &mut T) -> Result<(), Error> {
        self.call(data, Command::Pop)
    }

    /// Exits the current state, and then does what [`reset`](Self::reset) does.
    /// Does nothing if the machine is not running.
    pub fn stop(&mut self, data: &mut T) {
        _ = self.call(data, Command::Stop);
    }

    /// Returns to not running with no callback. The states and the overflow count stay.
    pub fn reset(&mut self) {
        self.split().0.reset();
    }

    /// The last thing that the machine refused a state or dropped, once. A state that ignores the
    /// [`Answer`](crate::Answer) to a misspelt name would otherwise fail in silence.
    pub fn take_error(&mut self) -> Option<Error> {
        self.log.error.take()
    }

    /// What the machine did and refused lately. Empty without [`with_recorder`](Self::with_recorder).
    pub fn recording(&self) -> Recording<'_> {
        self.log.ring.recording(self.view())
    }

    /// All of the machine, by name, with the [fields](NamedState::fields) of its states.
    pub fn save(&self) -> Save {
        let mut save = Save::of::<M::Event>(&self.draft(), &self.view(), &[]);
        self.objects.save_fields(&mut save);
        save
    }

    /// Resumes from a save, once the states have been added. No callback runs. If the save is in
    /// a state that the machine lacks, the error names it and nothing changes.
    pub fn load(&mut self, save: &Save) -> Result<(), Error> {
        let loaded = save.load_alone::<M::Event>(&self.view())?;
        self.objects.load_fields(save)?;
        self.put(&loaded.draft)
    }

    fn draft(&self) -> Draft {
        Draft { pace: self.pace, ..Draft::of(&self.view()) }
    }

    fn put(&mut self, draft: &Draft) -> Result<(), Error> {
        self.pace.fraction = draft.pace.fraction;
        self.split().0.put(draft, &[])
    }

    fn split(&mut self) -> (MachineMut<'_, M>, &mut Log) {
        let Self { cursor, memory, objects: Objects { names, states, .. }, log, .. } = self;
        let functions = Functions::Objects(names, states);
        (MachineMut { cursor, memory, held: &mut [], functions }, log)
    }

    fn call(&mut self, data: &mut T, command: Command<Key<'_, M>, M::Event>) -> Result<(), Error> {
        let (mut machine, log) = self.split();
        let mailbox = &mut Mailbox::default();
        // What the caller is refused, it is told here and now, and `take_error` does not repeat.
        let op = machine.prepare(command, &mut Outbox::new(mailbox, None));
        let op = op.inspect_err(|error| log.ring.note(&machine.view(), Trace::Refused(error)))?;
        if let Some(op) = op {
            machine.run(op, Standalone::<M>(data), Outbox::new(mailbox, Some(log)));
        }
        Ok(())
    }
}

impl<M: Fsm, O: ?Sized> Status<M> for NamedMachine<M, O> {
    fn view(&self) -> View<'_> {
        View::named::<M::Event>(self.cursor, &self.objects.names, &self.memory)
    }
}

impl<M: Fsm, O: ?Sized> fmt::Debug for NamedMachine<M, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
