//! A machine with its data and its clock, which tasks share, and the time that passes for it.

use core::{
    borrow::BorrowMut,
    cell::{Cell, RefCell},
    fmt,
    task::Waker,
};

use super::{
    Clock,
    clock::whole_ms,
    round::{Round, Running},
};
use crate::{
    Error, ErrorKind, Events, Fsm, LocalData, Machine, MaybeMemory, MaybeQueue, MaybeRecorder, Me,
    Status, engine::Position, machine::Input,
};

/// A [`Machine`] with its data and its clock. One task [runs](Self::run) it, and any task of the same
/// executor can [read](Self::read) it meanwhile.
///
/// All the time of the clock counts for the machine from [`new`](Self::new) on, whether or not it
/// is being run. The data is a value, or a `&mut` to one.
pub struct SharedMachine<T: HasEvents, D, C> {
    pub(super) machine: RefCell<T>,
    pub(super) clock: C,
    /// The moment that the machine's clocks have reached.
    pub(super) time_us: Cell<u64>,
    /// Whether the rules have been tried since the last change.
    pub(super) has_tried_rules: Cell<bool>,
    pub(super) is_being_run: Cell<bool>,
    /// That of the task which runs it.
    pub(super) waker: Cell<Option<Waker>>,
    pub(super) round: Round,
    waiting: [Cell<Option<T::Event>>; 2],
    pub(super) data: RefCell<D>,
}

/// Names the events of a [`Machine`].
pub trait HasEvents {
    type Event;
}

impl<M: Fsm, S, R, Q> HasEvents for Machine<M, S, R, Q> {
    type Event = M::Event;
}

impl<'d, M, S, R, Q, D, C> SharedMachine<Machine<M, S, R, Q>, D, C>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
    D: BorrowMut<Me<'d, 'd, M>>,
    C: Clock,
{
    /// The machine may be running already, as it is after a checkpoint has been loaded.
    pub fn new(machine: Machine<M, S, R, Q>, data: D, clock: C) -> Self {
        Self {
            machine: RefCell::new(machine),
            time_us: Cell::new(clock.now_us()),
            clock,
            has_tried_rules: Cell::new(false),
            is_being_run: Cell::new(false),
            waker: Cell::new(None),
            round: Round::default(),
            waiting: [const { Cell::new(None) }; 2],
            data: RefCell::new(data),
        }
    }

    /// Shows `read` the machine, with its clocks up to date: to see where it is, to print its recording,
    /// or to write a checkpoint. Its work goes on.
    ///
    /// The machine's own callbacks are refused with [`ErrorKind::Busy`].
    pub fn read<V>(&self, read: impl FnOnce(&Machine<M, S, R, Q>) -> V) -> Result<V, Error> {
        self.catch_up(false);
        self.wake();
        Ok(read(&*self.machine.try_borrow().map_err(|_| ErrorKind::Busy)?))
    }

    /// Copies something out of the data, with a function that captures nothing.
    ///
    /// Code that has been given the data already is refused with [`ErrorKind::Busy`].
    pub fn read_data<V>(&self, read: fn(&Me<'d, 'd, M>) -> V) -> Result<V, Error> {
        Ok(read((*self.data.try_borrow().map_err(|_| ErrorKind::Busy)?).borrow()))
    }

    /// The machine and its data between two runs, to make any call but `update`.
    pub fn get_mut(&mut self) -> (&mut Machine<M, S, R, Q>, &mut D) {
        self.catch_up(false);
        self.has_tried_rules.set(false);
        (self.machine.get_mut(), self.data.get_mut())
    }

    /// Has the task that runs it work out its sleep again.
    fn wake(&self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    /// `None` if the machine or the data is in use further up the stack.
    #[inline(always)]
    pub(super) fn with<V>(
        &self,
        call: impl FnOnce(&mut Machine<M, S, R, Q>, &mut Me<'d, 'd, M>) -> V,
    ) -> Option<V> {
        let mut machine = self.machine.try_borrow_mut().ok()?;
        let mut data = self.data.try_borrow_mut().ok()?;
        Some(call(&mut machine, (*data).borrow_mut()))
    }

    /// When the next update is due, from `time_us`.
    #[inline(never)]
    pub(super) fn due_in_ms(&self) -> Option<u32> {
        self.with(|machine, data| machine.due_in_ms(data))?
    }

    /// The whole milliseconds that the machine is behind the clock, and whether it is by a fraction more.
    #[inline(never)]
    pub(super) fn behind_ms(&self) -> (u32, bool) {
        whole_ms(self.clock.now_us().saturating_sub(self.time_us.get()))
    }

    /// Gives the machine an input, and notes what the round must know of that.
    #[inline(never)]
    pub(super) fn give(&self, input: Input<M::Event>) -> bool {
        let given = self.with(|machine, data| {
            if let Input::Update(dt_ms) | Input::Time(dt_ms) = input {
                self.time_us.update(|us| us + u64::from(dt_ms) * 1000);
            }
            self.has_tried_rules.set(false);
            machine.give(data, input, &self.round.exits)
        });
        given == Some(true)
    }

    /// Lets the time pass in which nothing was due. The periods of an `every` whose guard said no must
    /// be used up before the data changes.
    pub(super) fn pass_idle_time(&self) {
        loop {
            let idle_ms = self.due_in_ms().map_or(u32::MAX, |due| due.saturating_sub(1));
            let dt_ms = self.behind_ms().0.min(idle_ms);
            let before = self.time_us.get();
            if dt_ms > 0 {
                self.give(Input::Update(dt_ms));
            }
            // One update holds 49 days at most.
            if dt_ms < u32::MAX || before == self.time_us.get() {
                return;
            }
        }
    }

    /// Brings the clocks up to date, and leaves what is due to the driver.
    ///
    /// Before an event they are rounded up, so that a state which it enters gets all of its time. That is
    /// not done if it would bring anything about early.
    fn catch_up(&self, rounds_up: bool) {
        self.pass_idle_time();
        let (mut dt_ms, has_fraction) = self.behind_ms();
        if rounds_up
            && has_fraction
            && self.due_in_ms().is_none_or(|due| due > dt_ms.saturating_add(1))
        {
            dt_ms += 1;
        }
        if dt_ms > 0 {
            self.give(Input::Time(dt_ms));
        }
    }
}

#[cfg(feature = "trace")]
impl<'d, M, S, W, Q, D, C> SharedMachine<Machine<M, S, crate::LiveTrace<W>, Q>, D, C>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    W: crate::TraceSink,
    Q: MaybeQueue<M::Event>,
    D: BorrowMut<Me<'d, 'd, M>>,
    C: Clock,
{
    /// Has its live trace [describe](crate::LiveTrace::describe) it. Its work goes on.
    ///
    /// The machine's own callbacks are refused with [`ErrorKind::Busy`].
    pub fn describe(&self) -> Result<(), Error> {
        self.catch_up(false);
        self.wake();
        let described = self.with(|machine, _| {
            machine.trace().describe();
            machine.end_call();
        });
        Ok(described.ok_or(ErrorKind::Busy)?)
    }
}

impl<'d, M, S, R, Q, D, C> Running<M::Event> for SharedMachine<Machine<M, S, R, Q>, D, C>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
    D: BorrowMut<Me<'d, 'd, M>>,
    C: Clock,
{
    fn round(&self) -> &Round {
        &self.round
    }

    fn active_row(&self, id: u8) -> Option<u8> {
        let machine = self.machine.try_borrow().ok()?;
        let view = machine.view();
        view.chart.row_of(id.into()).filter(|&row| view.is_active(row))
    }

    fn prepare_for_event(&self) {
        self.catch_up(true);
    }

    fn has_room_for(&self, event: &M::Event) -> bool {
        self.with(|machine, data| !machine.has_ended() && machine.has_room_for(data, event))
            == Some(true)
    }

    fn send(&self, event: M::Event) -> bool {
        self.round.has_called.set(true);
        self.give(Input::Event(event))
    }

    fn note_dropped(&self, event: &M::Event) {
        if R::IS_PRESENT {
            self.with(|machine, _| machine.note_dropped(event.kind()));
        }
    }

    fn waiting(&self, is_second: bool) -> &Cell<Option<M::Event>> {
        &self.waiting[usize::from(is_second)]
    }
}

impl<T: HasEvents + fmt::Debug, D, C> fmt::Debug for SharedMachine<T, D, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedMachine").field("machine", &self.machine).finish_non_exhaustive()
    }
}
