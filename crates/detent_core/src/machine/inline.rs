//! The machine whose whole state is in its own bytes, for firmware and for any program.

use core::fmt;

use super::{MaybeMemory, MaybeQueue, MaybeRecorder, Memory, Queue};
use crate::{
    AsState, Error, ErrorKind, Fsm, LocalData, Me, Recorder, Recording, Status, Table,
    definition::NONE,
    engine::{Backlog, Cursor, View},
    trace::Ring,
    typed::{Command, Core, Posted},
};

/// A machine that runs a [`Table`] on a value of yours. It takes 12 bytes on a 32-bit chip.
///
/// It never allocates, and without `alloc` an optimised build of it links no panic. Read it through
/// [`Status`]. A table that nests states or has a stack needs memory, which [`machine!`](crate::machine!) gives it.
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
pub struct Machine<M: Fsm, S = (), R = (), Q = ()> {
    pub(super) core: Core<M>,
    pub(super) memory: S,
    pub(super) recorder: R,
    pub(super) queue: Q,
}

/// A [`Machine`] with just the memory and the queue that its table needs.
///
/// With `type`, the machine type and the table, it is the type of that machine, for a field or a task's
/// argument. That of a recorder or a trace may follow.
///
/// ```
/// use detent_core::{Recorder, prelude::*};
///
/// states! { enum Printer { Warming, Ready } }
/// events! { enum Job { Print(u32) } }
/// impl Fsm for Printer { type Data = Plain<()>; type Event = Job; }
/// table! {
///     static PRINTER: Table<Printer> {
///         queue 20;
///         Warming { hold Print; after 3000 ms => Ready; }
///         Ready {}
///     }
/// }
///
/// let mut printer: machine!(type Printer, PRINTER, Recorder<8>) = machine!(PRINTER).with_recorder();
/// printer.start(&mut ())?;
/// assert!((0..20).all(|page| printer.send(&mut (), Job::Print(page))));
/// # Ok::<(), detent_core::Error>(())
/// ```
#[macro_export]
macro_rules! machine {
    (type $machine:ty, $table:path) => {
        $crate::machine!(type $machine, $table, ())
    };
    (type $machine:ty, $table:path, $recorder:ty) => {
        $crate::Machine<
            $machine,
            $crate::Memory<{ $table.memory_bytes() }>,
            $recorder,
            $crate::Queue<<$machine as $crate::Fsm>::Event, { $table.queue_places() }>,
        >
    };
    ($table:path) => {
        $crate::Machine::new(&$table)
            .with_memory_of::<{ $table.memory_bytes() }>()
            .with_queue::<{ $table.queue_places() }>()
    };
}

impl<M: Fsm> Machine<M> {
    /// A machine that is not running yet.
    pub const fn new(table: &'static Table<M>) -> Self {
        Self { core: Core { cursor: Cursor::STOPPED, table }, memory: (), recorder: (), queue: () }
    }
}

impl<M: Fsm, R: Copy, Q: MaybeQueue<M::Event>> Machine<M, (), R, Q> {
    /// Adds the 68 bytes that a table needs if it nests states, or has a stack, `every`, ticks,
    /// chance or held events. For a table that needs more, starting is refused.
    pub const fn with_memory(self) -> Machine<M, Memory, R, Q> {
        self.with_memory_of()
    }

    /// Adds just the memory that a table needs: `.with_memory_of::<{ TABLE.memory_bytes() }>()`.
    pub const fn with_memory_of<const BYTES: usize>(self) -> Machine<M, Memory<BYTES>, R, Q> {
        let recorder = self.recorder;
        self.with(Memory::EMPTY, recorder)
    }
}

impl<M: Fsm, S: Copy, Q: MaybeQueue<M::Event>> Machine<M, S, (), Q> {
    /// Keeps the last `N` transitions and refusals, for [`recording`](Machine::recording).
    pub const fn with_recorder<const N: usize>(self) -> Machine<M, S, Recorder<N>, Q> {
        let memory = self.memory;
        self.with(memory, Recorder(Ring::new()))
    }
}

impl<M: Fsm, S: Copy, R: Copy> Machine<M, S, R> {
    /// Adds places for `N` held events, for a table that holds events which carry data. `N` is the
    /// table's `queue`, which is 8 by default. Events that carry none need only the memory.
    pub const fn with_queue<const N: usize>(self) -> Machine<M, S, R, Queue<M::Event, N>> {
        Machine {
            core: self.core,
            memory: self.memory,
            recorder: self.recorder,
            queue: Queue::EMPTY,
        }
    }
}

impl<M: Fsm, S: Copy, R: Copy, Q: MaybeQueue<M::Event>> Machine<M, S, R, Q> {
    pub(super) const fn with<S2, R2>(mut self, memory: S2, recorder: R2) -> Machine<M, S2, R2, Q> {
        // `const` code cannot move a field out of a value that may have a destructor.
        let core = self.core;
        let machine = Machine {
            core,
            memory,
            recorder,
            queue: core::mem::replace(&mut self.queue, Q::EMPTY),
        };
        core::mem::forget(self);
        machine
    }
}

impl<M: Fsm, S: MaybeMemory, const N: usize, Q> Machine<M, S, Recorder<N>, Q> {
    /// What the machine did and refused lately, oldest first.
    pub fn recording(&self) -> Recording<'_> {
        self.recorder.0.recording(self.view())
    }
}

// The lifetime is the block's and not each method's, so that `Machine::update` can be a pointer.
impl<'d, M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// The table that it runs.
    pub fn table(&self) -> &'static Table<M> {
        self.core.table
    }

    /// [`set_seed`](Self::set_seed) as a builder.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.set_seed(seed);
        self
    }

    /// Sets its random numbers: the same seed gives the same ones, on every platform. A table that uses
    /// chance or says `seed` refuses to start without, and for any other this does nothing.
    pub fn set_seed(&mut self, seed: u64) {
        self.inner().set_seed(seed);
    }

    /// Enters the table's initial state. Refused if the machine is running.
    #[inline]
    pub fn start(&mut self, data: &mut Me<'d, 'd, M>) -> Result<(), Error> {
        self.go(data, Command::Start)
    }

    /// Enters `state`. Refused if the machine is running, or the table has no such state.
    #[cfg_attr(optimize_for_size, inline(always))]
    #[cfg_attr(not(optimize_for_size), inline)]
    pub fn start_in(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        state: impl AsState<M>,
    ) -> Result<(), Error> {
        self.go(data, Command::StartIn(state.key()))
    }

    /// Goes to `state` now: the transition, and all that its callbacks ask for, are done when
    /// this returns. An active state stays as it is, and a machine that is not running starts.
    #[cfg_attr(optimize_for_size, inline(always))]
    #[cfg_attr(not(optimize_for_size), inline)]
    pub fn request(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        state: impl AsState<M>,
    ) -> Result<(), Error> {
        self.go(data, Command::Request(state.key()))
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    /// The last of several wins.
    #[inline]
    pub fn defer(&mut self, state: impl AsState<M>) -> Result<(), Error> {
        let deferred = self.inner().defer(state.key());
        self.noted(deferred)
    }

    /// Lets `dt_ms` pass: runs a deferred request, advances the clocks, runs the `update`
    /// callbacks, and then tries the `when` and `after` rules.
    #[inline]
    pub fn update(&mut self, data: &mut Me<'d, 'd, M>, dt_ms: u32) {
        if Self::IS_BARE {
            return self.core.update(data, dt_ms);
        }
        if let Some(tracer) = self.recorder.tracer() {
            tracer.advance(dt_ms);
        }
        _ = self.call(data, Command::Update(dt_ms));
    }

    /// Offers `event` to the `on` rules: those of the current state, of each ancestor, and then
    /// the any-state rules. Returns whether one took it, or a state holds it.
    #[inline]
    pub fn send(&mut self, data: &mut Me<'d, 'd, M>, event: M::Event) -> bool {
        self.deliver(data, Posted::Variant(event))
    }

    /// Sends an event by name: one of a chart file's own, or a variant that carries no data.
    pub fn send_named(&mut self, data: &mut Me<'d, 'd, M>, name: &str) -> Result<bool, Error> {
        let event = Posted::named(&self.view(), name);
        let event = self.noted(event)?;
        Ok(self.deliver(data, event))
    }

    /// Makes `calls`, and gives an error if they end with the machine stopped by a failure that no rule
    /// answered, or if it dropped a transition in them:
    /// `machine.checked(|machine| machine.send(data, event))?`.
    /// It drops the ninth request of a chain, and cuts a loop after 1,000 steps.
    pub fn checked<V>(&mut self, calls: impl FnOnce(&mut Self) -> V) -> Result<V, Error> {
        // A count that has saturated could not rise.
        let before = self.core.cursor.overflows;
        let floor = before.min(u8::MAX - 1);
        self.core.cursor.overflows = floor;
        self.core.cursor.take_failure();
        let value = calls(self);
        let after = self.core.cursor.overflows;
        if after == floor {
            self.core.cursor.overflows = before;
        }
        self.take_failure()?;
        if after > floor { Err(ErrorKind::CutShort.into()) } else { Ok(value) }
    }

    /// The failure that has stopped it, if one has, once.
    pub(crate) fn take_failure(&mut self) -> Result<(), Error> {
        match self.core.cursor.take_failure() {
            Some(NONE) => Err(ErrorKind::NoSeed.into()),
            Some(kind) => {
                Err(self.core.table.chart().events.error(ErrorKind::UnhandledFailure, kind))
            }
            None => Ok(()),
        }
    }

    /// Exits the current state and enters it again. Does nothing if the machine is not running.
    #[inline]
    pub fn restart(&mut self, data: &mut Me<'d, 'd, M>) {
        _ = self.go(data, Command::Restart);
    }

    /// Exits an active state, such as an ancestor, and enters it again.
    pub fn reenter(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        state: impl AsState<M>,
    ) -> Result<(), Error> {
        self.call(data, Command::Reenter(state.key()))
    }

    /// Remembers the current state and goes to `state`, which is re-entered if it is active.
    pub fn push(&mut self, data: &mut Me<'d, 'd, M>, state: impl AsState<M>) -> Result<(), Error> {
        self.call(data, Command::Push(state.key()))
    }

    /// Goes back to the state that the last push left.
    pub fn pop(&mut self, data: &mut Me<'d, 'd, M>) -> Result<(), Error> {
        self.call(data, Command::Pop)
    }

    /// Exits the active states, and then does what [`reset`](Self::reset) does.
    /// Does nothing if the machine is not running.
    pub fn stop(&mut self, data: &mut Me<'d, 'd, M>) {
        if R::IS_PRESENT || !self.core.table.shortcut.is_flat {
            _ = self.call(data, Command::Stop);
        } else if self.is_running() {
            self.core.stop(data);
        }
    }

    /// Returns to not running with no callback, and forgets all but the overflow count and its
    /// random numbers.
    #[inline]
    pub fn reset(&mut self) {
        if let Some(backlog) = self.memory.backlog_mut() {
            *backlog = Backlog::EMPTY;
        }
        self.inner().reset();
        self.note_jump();
    }

    /// How long the device may sleep before [`update`](Self::update) has something to do.
    ///
    /// `Some(0)` means now, as it always does while an active state has an `update` callback or
    /// waits for ticks. A guard that says no and reads a clock is asked again in a millisecond. `None`
    /// means that only an input can move the machine: an event, or what a guard reads. Guards and delays
    /// are asked, and nothing changes.
    pub fn due_in_ms(&self, data: &mut Me<'d, 'd, M>) -> Option<u32> {
        match (self.rules_due_in_ms(data), self.recorder.due_in_ms()) {
            (Some(own), Some(other)) => Some(own.min(other)),
            (own, other) => own.or(other),
        }
    }

    /// When the machine itself is due.
    #[inline(never)]
    pub(crate) fn rules_due_in_ms(&self, data: &mut Me<'d, 'd, M>) -> Option<u32> {
        if self.backlog() != Backlog::EMPTY {
            return Some(0);
        }
        #[expect(
            clippy::redundant_closure_for_method_calls,
            reason = "the method has one lifetime"
        )]
        self.ask_copy(data, None, |instance, host, read| instance.due_in_ms(host, read))
    }
}

impl<M: Fsm, S: MaybeMemory, R, Q> Status<M> for Machine<M, S, R, Q> {
    #[inline]
    fn view(&self) -> View<'_> {
        View::new(self.core.cursor, self.core.table.chart(), self.memory.bytes())
    }
}

impl<M: Fsm, S: MaybeMemory, R, Q> fmt::Debug for Machine<M, S, R, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
