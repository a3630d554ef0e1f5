mod extras;

use core::fmt;

use self::extras::{MaybeMemory, MaybeRecorder};
use crate::{
    AsState, Cause, Error, ErrorKind, Fsm, Memory, Plain, Recorder, Recording, Snapshot, Status,
    Table,
    engine::{Core, Cursor, Goal, NONE, Note, Op, Parts, Watch, drive, ops},
    pace::Pace,
    recorder::Ring,
    states::Key,
    status::View,
};

/// A machine that runs a [`Table`] on a value of yours. It takes 12 bytes on a 32-bit chip.
///
/// It never allocates and never panics. Read it through [`Status`]. A table that nests states or
/// has a stack needs [`with_memory`](Self::with_memory).
///
/// ```
/// use detent_core::prelude::*;
///
/// states! { enum Blink { Off, On } }
/// impl Fsm for Blink {
///     type Data = Plain<bool>;
///     type Event = ();
/// }
/// table! {
///     static BLINK: Table<Blink> {
///         Off { enter |led, _| *led = false; after 500 ms => On, carry; }
///         On { enter |led, _| *led = true; after 500 ms => Off, carry; }
///     }
/// }
///
/// let mut led = false;
/// let mut machine = Machine::new(&BLINK);
/// machine.start(&mut led)?;
/// machine.update(&mut led, 520);
/// assert!(led);
/// assert_eq!(machine.due_in_ms(&mut led), Some(480));
/// # Ok::<(), detent_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Machine<M: Fsm, S = (), R = ()> {
    core: Core<M>,
    memory: S,
    recorder: R,
}

impl<M: Fsm> Machine<M> {
    /// A machine that is not running yet.
    pub const fn new(table: &'static Table<M>) -> Self {
        Self { core: Core { cursor: Cursor::STOPPED, table }, memory: (), recorder: () }
    }

    /// Adds the 68 bytes that a table needs if it nests states or has a stack.
    pub const fn with_memory(self) -> Machine<M, Memory> {
        Machine { core: self.core, memory: Memory::EMPTY, recorder: () }
    }
}

impl<M: Fsm, S: Copy> Machine<M, S> {
    /// Keeps the last `N` transitions and refusals, for [`recording`](Machine::recording).
    pub const fn with_recorder<const N: usize>(self) -> Machine<M, S, Recorder<N>> {
        Machine { core: self.core, memory: self.memory, recorder: Recorder(Ring::new()) }
    }
}

impl<M: Fsm, S: MaybeMemory, const N: usize> Machine<M, S, Recorder<N>> {
    /// What the machine did and refused lately, oldest first.
    pub fn recording(&self) -> Recording<'_> {
        self.recorder.0.recording(self.core.layout())
    }
}

impl<M, T, S, R> Machine<M, S, R>
where
    M: Fsm<Data = Plain<T>>,
    T: 'static,
    S: MaybeMemory,
    R: MaybeRecorder + Watch<M>,
{
    /// The table that it runs.
    pub fn table(&self) -> &'static Table<M> {
        self.core.table
    }

    /// Enters the table's initial state. Refused if the machine is running.
    #[inline]
    pub fn start(&mut self, data: &mut T) -> Result<(), Error> {
        self.enter(data, ops::start, Ok(self.core.table.shape().initial))
    }

    /// Enters `state`. Refused if the machine is running, or the table has no such state.
    #[cfg_attr(optimize_for_size, inline(always))]
    #[cfg_attr(not(optimize_for_size), inline)]
    pub fn start_in(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.go(data, state.key(), Cause::Start, ops::start)
    }

    /// Goes to `state` now: the transition, and all that its callbacks ask for, are done when
    /// this returns. An active state stays as it is, and a machine that is not running starts.
    #[cfg_attr(optimize_for_size, inline(always))]
    #[cfg_attr(not(optimize_for_size), inline)]
    pub fn request(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.go(data, state.key(), Cause::Request, ops::request)
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    /// The last of several wins.
    #[inline]
    pub fn defer(&mut self, state: impl AsState<M>) -> Result<(), Error> {
        let deferred = self.parts().0.defer(state);
        self.noted(deferred)
    }

    /// Lets `dt_ms` pass: runs a deferred request, advances the clocks, runs the `update`
    /// callbacks, and then tries the `when` and `after` rules.
    #[inline]
    pub fn update(&mut self, data: &mut T, dt_ms: u32) {
        // A flat table needs no engine until a callback asks for something.
        if const { size_of::<(S, R)>() == 0 }
            && let Some(tick) = self.core.table.ticks.get(self.core.cursor.row_if_idle())
            && let Some(time_ms) = self.core.cursor.time_ms.checked_add(dt_ms)
        {
            self.core.cursor.time_ms = time_ms;
            if let Some(late) = self.core.tick(tick, data, (), dt_ms) {
                self.after_tick(data, late.goal, dt_ms);
            }
        } else {
            self.update_in_engine(data, dt_ms);
        }
    }

    #[cfg_attr(optimize_for_size, inline(always))]
    #[cfg_attr(not(optimize_for_size), inline(never))]
    fn update_in_engine(&mut self, data: &mut T, dt_ms: u32) {
        self.recorder.advance(dt_ms);
        self.basic(data, dt_ms, Cause::Deferred);
    }

    #[inline(never)]
    fn after_tick(&mut self, data: &mut T, goal: Option<Goal>, dt_ms: u32) {
        if let Some(goal) = goal {
            self.call(data, None, ops::resume, (goal, dt_ms));
        } else if !self.core.table.shape().is_plain() {
            self.core.cursor.time_ms -= dt_ms;
            self.update_in_engine(data, dt_ms);
        }
    }

    /// Offers `event` to the `on` rules: those of the current state, of each ancestor, and then
    /// the any-state rules. Returns whether one took it.
    pub fn send(&mut self, data: &mut T, event: M::Event) -> bool {
        self.call(data, Some(event), ops::send, 0)
    }

    /// Exits the current state and enters it again. Does nothing if the machine is not running.
    #[inline]
    pub fn restart(&mut self, data: &mut T) {
        self.basic(data, 0, Cause::Restart);
    }

    /// Remembers the current state and goes to `state`, which is re-entered if it is active.
    pub fn push(&mut self, data: &mut T, state: impl AsState<M>) -> Result<(), Error> {
        self.enter(data, ops::push, self.core.layout().resolve(state.key()))
    }

    /// Goes back to the state that the last push left.
    pub fn pop(&mut self, data: &mut T) -> Result<(), Error> {
        self.enter(data, ops::pop, Ok(NONE))
    }

    /// Exits the active states, and then does what [`reset`](Self::reset) does.
    /// Does nothing if the machine is not running.
    pub fn stop(&mut self, data: &mut T) {
        if self.is_running() {
            self.call(data, None, ops::stop, 0);
            self.reset();
        }
    }

    /// Returns to not running with no callback, and forgets all but the overflow count.
    #[inline]
    pub fn reset(&mut self) {
        self.parts().0.reset();
    }

    /// How long the device may sleep before [`update`](Self::update) has something to do.
    ///
    /// `Some(0)` means now, as it always does while an active state has an `update` callback.
    /// `None` means that only an input can move the machine: an event, or what a guard reads.
    /// Guards and delays are asked, and nothing changes.
    pub fn due_in_ms(&self, data: &mut T) -> Option<u32> {
        let mut copy = Machine { core: self.core, memory: self.memory, recorder: () };
        copy.call(data, None, ops::due, 0)
    }

    /// Everything about where the machine is, as plain data.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.view(), Pace::NORMAL)
    }

    /// Goes back to a snapshot of a machine with the same table. No callback runs.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        snapshot.restore(self.parts().0).map(drop)
    }

    /// Everything about where the machine is, by name, to store with serde.
    #[cfg(feature = "alloc")]
    pub fn save(&self) -> crate::Save {
        crate::Save::of(&self.view(), Pace::NORMAL)
    }

    /// Resumes from a save. No callback runs. If the save is in a state that the table no longer
    /// has, the error names it and nothing changes, so that you can start somewhere else.
    #[cfg(feature = "alloc")]
    pub fn load(&mut self, save: &crate::Save) -> Result<(), Error> {
        save.load(self.parts().0, crate::save::Missing::Refuse).map(drop)
    }

    /// Runs `call` for a variant, or `op` for a name.
    #[inline(always)]
    fn go(
        &mut self,
        data: &mut T,
        state: Key<'_, M>,
        call: Cause,
        op: Op<u32, ops::Refusal>,
    ) -> Result<(), Error> {
        let Key::Variant(variant) = state else {
            return self.enter(data, op, self.core.layout().resolve(state));
        };
        let Some(kind) = self.basic(data, variant.id().into(), call) else { return Ok(()) };
        let name = if kind == ErrorKind::UnknownState { variant.name() } else { "" };
        self.noted(Err(Error::about(kind, name)))
    }

    /// Runs a call that takes a state, if there is such a state.
    #[inline]
    fn enter(
        &mut self,
        data: &mut T,
        op: Op<u32, ops::Refusal>,
        row: Result<u8, Error>,
    ) -> Result<(), Error> {
        let result = row.and_then(|row| {
            self.call(data, None, op, row.into()).map_or(Ok(()), |kind| Err(kind.into()))
        });
        self.noted(result)
    }

    #[inline(always)]
    fn noted(&mut self, result: Result<(), Error>) -> Result<(), Error> {
        if let Err(error) = &result {
            let (layout, current) = (self.core.layout(), self.core.cursor.current);
            self.recorder.note(&mut (), layout, current, Note::Refused(error));
        }
        result
    }

    #[inline(always)]
    fn parts(&mut self) -> (Parts<'_>, &mut R) {
        let layout = self.core.layout();
        let parts = Parts { cursor: &mut self.core.cursor, layout, memory: self.memory.get_mut() };
        (parts, &mut self.recorder)
    }

    #[cfg_attr(optimize_for_size, inline(never))]
    #[cfg_attr(not(optimize_for_size), inline(always))]
    fn basic(&mut self, data: &mut T, arg: u32, call: Cause) -> ops::Refusal {
        self.drive(
            data,
            None,
            |run, host, (arg, call)| ops::by_id(run, host, call, arg),
            (arg, call),
        )
    }

    #[cfg_attr(optimize_for_size, inline(never))]
    #[cfg_attr(not(optimize_for_size), inline(always))]
    fn call<A, O>(&mut self, data: &mut T, event: Option<M::Event>, op: Op<A, O>, arg: A) -> O {
        self.drive(data, event, op, arg)
    }

    #[inline(always)]
    fn drive<A, O>(&mut self, data: &mut T, event: Option<M::Event>, op: Op<A, O>, arg: A) -> O {
        let table = self.core.table;
        let (parts, recorder) = self.parts();
        drive::<M, A, O>(parts, table, data, (), recorder, event, op, arg).0
    }
}

impl<M: Fsm, S: MaybeMemory, R> Status<M> for Machine<M, S, R> {
    #[inline]
    fn view(&self) -> View<'_> {
        View::new(self.core.cursor, self.core.layout(), self.memory.get())
    }
}

impl<M: Fsm, S: MaybeMemory, R> fmt::Debug for Machine<M, S, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
