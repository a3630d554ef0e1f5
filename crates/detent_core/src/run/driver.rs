//! The loop that waits for a timeout, an event or a result, and hands it to the machine.

use core::{
    cell::{Cell, RefCell},
    convert::Infallible,
    future::{pending, poll_fn},
    pin::{Pin, pin},
    task::Poll,
};

use super::{
    Clock, Inbox, Work,
    work::{Rows, Shared},
};
use crate::{
    Error, Fsm, LocalData, Machine, MaybeMemory, MaybeQueue, MaybeRecorder, Me, Status,
    machine::Watched,
};

impl<'d, M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// Runs the machine until it has finished, and starts it first if it is not running.
    ///
    /// The future sleeps until the next timeout, the next event from `inbox`, or the result of the
    /// active states' [`work`](super::work()). Callbacks run only inside it. Work is dropped as soon
    /// as the transition that leaves its state is over, and its result is then never sent. While a
    /// state has an `update` callback or counts ticks, it updates every millisecond. While the queue of
    /// held events is full, it takes nothing from `inbox`, so that the sender waits.
    ///
    /// Dropping the future drops the work, and leaves the machine where it is, with its clocks up to
    /// date. It can then be saved, or run again, which begins the work anew.
    /// It is not `Send`. It fails only at the outset: if the machine cannot start, or `work` does
    /// not suit the table.
    pub async fn run(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        clock: impl Clock,
        mut inbox: impl Inbox<M::Event>,
        mut work: impl Work<M, Me<'d, 'd, M>>,
    ) -> Result<(), Error> {
        work.check(&self.view())?;
        let (data, is_touched) = (RefCell::new(data), Cell::new(false));
        let shared = Shared {
            data: &data,
            is_touched: &is_touched,
            chart: self.table().chart(),
            active: Cell::default(),
            exited: Cell::default(),
            result: RefCell::new(None),
        };
        let (time_us, machine) = (clock.now_us(), self);
        let mut driver = Driver {
            machine,
            shared: &shared,
            clock,
            time_us,
            due_ms: None,
            last: Wake::Data,
            is_waiting: false,
        };
        driver.call(
            |machine, data| if machine.is_running() { Ok(()) } else { machine.start(data) },
        )?;

        let mut work = pin!(work.serve(&shared));
        loop {
            let event = {
                let mut next = pin!(inbox.receive());
                loop {
                    if driver.machine.is_finished() {
                        return Ok(());
                    }
                    if let Some(event) = driver.step(work.as_mut(), next.as_mut()).await {
                        break event;
                    }
                }
            };
            if !driver.call(|machine, data| machine.send(data, event.clone())) {
                inbox.not_taken(event);
            }
        }
    }
}

/// What ended a wait.
#[derive(Clone, Copy, PartialEq)]
enum Wake {
    Time,
    Event,
    Result,
    /// Work has changed the data, and with it when the next update is due.
    Data,
}

struct Driver<'a, 'r, 'd, M, S, R, Q, C>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
    C: Clock,
{
    machine: &'a mut Machine<M, S, R, Q>,
    shared: &'a Shared<'r, M::Event, Me<'d, 'd, M>>,
    clock: C,
    /// The moment that the machine's clocks have reached.
    time_us: u64,
    /// When the next update is due, from `time_us`.
    due_ms: Option<u32>,
    last: Wake,
    /// False while the machine is in a call, which a panic may have left half done.
    is_waiting: bool,
}

/// Gives the machine the time that it has slept, short of anything that would then be due.
impl<M, S, R, Q, C> Drop for Driver<'_, '_, '_, M, S, R, Q, C>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
    C: Clock,
{
    fn drop(&mut self) {
        if !self.is_waiting {
            return;
        }
        let idle_ms = self.due_in_ms().map_or(u32::MAX, |due| due.saturating_sub(1));
        let dt_ms = self.take_ms(false).min(idle_ms);
        if dt_ms > 0 {
            self.call(|machine, data| machine.update(data, dt_ms));
        }
    }
}

impl<'d, M, S, R, Q, C> Driver<'_, '_, 'd, M, S, R, Q, C>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
    C: Clock,
{
    /// Waits for one thing and deals with it. An event is returned, to be sent at once.
    async fn step(
        &mut self,
        work: Pin<&mut impl Future<Output = Infallible>>,
        next_event: Pin<&mut impl Future<Output = M::Event>>,
    ) -> Option<M::Event> {
        self.due_ms = self.due_in_ms();
        self.is_waiting = true;
        let (wake, event) = self.wait(work, next_event).await;
        (self.last, self.is_waiting) = (wake, false);
        let dt_ms = match wake {
            Wake::Data => return None,
            Wake::Time => self.take_ms(false),
            Wake::Event | Wake::Result => self.take_ms(true),
        };
        if dt_ms > 0 || wake == Wake::Time {
            self.call(|machine, data| machine.update(data, dt_ms));
        }
        if let Some((_, result)) =
            (wake == Wake::Result).then(|| self.shared.result.take()).flatten()
        {
            self.call(|machine, data| machine.send(data, result));
        }
        event
    }

    async fn wait(
        &self,
        mut work: Pin<&mut impl Future<Output = Infallible>>,
        mut next_event: Pin<&mut impl Future<Output = M::Event>>,
    ) -> (Wake, Option<M::Event>) {
        // What is due again straight after an update waits for the next millisecond.
        let wait_ms = self.due_ms.map(|ms| ms.max((self.last == Wake::Time).into()));
        let mut timer = pin!(async {
            let Some(ms) = wait_ms else { return pending().await };
            self.clock.sleep_until(self.time_us.saturating_add(u64::from(ms) * 1000)).await;
        });
        let (mut has_yielded, view) = (false, self.machine.view());
        let has_room =
            !view.chart.uses.holds || view.held().count() < view.chart.memory.queue.into();
        poll_fn(|cx| {
            _ = work.as_mut().poll(cx);
            self.shared.exited.take();
            // Other tasks get their turn, however busy this one is.
            if !core::mem::replace(&mut has_yielded, true) {
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            // Results and events take turns, so that neither can keep the other waiting.
            let has_result = self.shared.result.borrow().is_some();
            if has_room
                && (!has_result || self.last == Wake::Result)
                && let Poll::Ready(event) = next_event.as_mut().poll(cx)
            {
                return Poll::Ready((Wake::Event, Some(event)));
            }
            let wake = if has_result {
                Wake::Result
            } else if timer.as_mut().poll(cx).is_ready() {
                Wake::Time
            } else if self.shared.is_touched.take() && self.due_in_ms() != self.due_ms {
                Wake::Data
            } else {
                return Poll::Pending;
            };
            Poll::Ready((wake, None))
        })
        .await
    }

    fn due_in_ms(&self) -> Option<u32> {
        self.machine.due_in_ms(&mut self.shared.data.borrow_mut())
    }

    /// The milliseconds that the machine is behind the clock.
    ///
    /// Before an input they are rounded up, so that a state which it enters gets all of its time.
    /// That is not done if it would bring anything about early.
    fn take_ms(&mut self, is_for_input: bool) -> u32 {
        let behind_us = self.clock.now_us().saturating_sub(self.time_us);
        let rounded_up = behind_us.div_ceil(1000);
        let is_harmless = self.due_ms.is_none_or(|due| u64::from(due) > rounded_up);
        let ms = if is_for_input && is_harmless { rounded_up } else { behind_us / 1000 };
        self.time_us += ms * 1000;
        u32::try_from(ms).unwrap_or(u32::MAX)
    }

    /// Makes a call, and leaves word for the work of what it has changed.
    fn call<V>(
        &mut self,
        call: impl FnOnce(&mut Machine<M, S, Watched<'_>, Q>, &mut Me<'d, 'd, M>) -> V,
    ) -> V {
        let Shared { data, active, exited, result, .. } = self.shared;
        let note_exit = &mut |row| exited.set(exited.get().with(row));
        let value =
            self.machine.watching(note_exit, |machine| call(machine, &mut data.borrow_mut()));
        active.set(self.machine.view().active_rows().fold(Rows::default(), Rows::with));
        result.borrow_mut().take_if(|(row, _)| exited.get().has(*row));
        value
    }
}
