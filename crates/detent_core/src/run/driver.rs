//! The loop that gives a machine its work's results, its timeouts and its events, and then sleeps.

use core::{
    borrow::BorrowMut,
    cell::Cell,
    convert::Infallible,
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll},
};

use super::{Clock, Inboxes, SharedMachine, Work, round::Running};
use crate::{
    Error, ErrorKind, Fsm, LocalData, Machine, MaybeMemory, MaybeQueue, MaybeRecorder, Me, Status,
    machine::Input,
};

impl<'d, M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// [`SharedMachine::run`] for a machine that nothing else needs to reach, during the run or after it.
    pub async fn run<K>(
        self,
        data: &mut Me<'d, 'd, M>,
        clock: impl Clock,
        inbox: impl Inboxes<M::Event, K>,
        work: impl Work<M, Me<'d, 'd, M>>,
    ) -> Result<(), Error> {
        SharedMachine::new(self, data, clock).run(inbox, work).await
    }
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
    /// Runs the machine until it has finished, and starts it first if it is not running.
    ///
    /// The future sleeps until a result of the active states' [`work`](super::work()), a timeout, or an
    /// event from `inbox`, and gives them to the machine in that order. Work is dropped as soon as the
    /// call that leaves its state is over. While a state has an `update` callback, counts ticks or has a
    /// guard that reads a clock, it updates every millisecond.
    ///
    /// An event that a state would hold while the queue is full waits, and so do those behind it and
    /// their senders. Pass a pair of inboxes to let others by.
    ///
    /// Dropping the future drops the work, and loses no event and no time. The next run begins the work
    /// anew. The future is not `Send`.
    ///
    /// It fails if the machine cannot start or is being run already, if `work` does not suit the table,
    /// if a failure stops the machine, or with [`ErrorKind::InboxBlocked`] if only events that wait
    /// could make the room that they wait for.
    pub async fn run<K, I: Inboxes<M::Event, K>>(
        &self,
        mut inbox: I,
        mut work: impl Work<M, Me<'d, 'd, M>>,
    ) -> Result<(), Error> {
        if self.is_being_run.replace(true) {
            return Err(ErrorKind::Busy.into());
        }
        let _run = ClearOnDrop(&self.is_being_run);
        self.prepare_for_event();
        let started = self.with(|machine, data| {
            work.check(&machine.view())?;
            if machine.is_running() { Ok(()) } else { machine.start(data) }
        });
        started.ok_or(ErrorKind::Busy)??;
        // No work is begun for a state whose time ran out between two runs.
        self.update_if_due();

        let mut work = pin!(work.serve(self, &self.data));
        let mut inbox = pin!(inbox.serve(self));
        let mut timer = pin!(None);
        let mut deadline_us = None;
        poll_fn(|cx| {
            self.play_round(cx, work.as_mut(), inbox.as_mut());
            if let Some(end) = self.end(I::COUNT) {
                return Poll::Ready(end);
            }
            let next_us = self.wait_ms().map(|ms| self.time_us.get() + u64::from(ms) * 1000);
            if next_us != deadline_us {
                deadline_us = next_us;
                timer.set(next_us.map(|us| self.clock.sleep_until(us)));
            }
            // Other tasks get their turn between two rounds, however busy this one is.
            if self.round.has_called.get()
                || timer.as_mut().as_pin_mut().is_some_and(|timer| timer.poll(cx).is_ready())
            {
                deadline_us = None;
                timer.set(None);
                cx.waker().wake_by_ref();
            }
            self.waker.set(Some(cx.waker().clone()));
            Poll::Pending
        })
        .await
    }

    fn play_round(
        &self,
        cx: &mut Context<'_>,
        mut work: Pin<&mut dyn Future<Output = Infallible>>,
        inbox: Pin<&mut dyn Future<Output = Infallible>>,
    ) {
        let round = &self.round;
        round.has_called.set(false);
        round.has_work.set(false);
        round.blocked_inboxes.set(0);
        self.pass_idle_time();
        self.cancel(cx, work.as_mut());
        _ = work.as_mut().poll(cx);
        self.update_if_due();
        _ = inbox.poll(cx);
        self.cancel(cx, work);
    }

    /// Drops the work of the states that have been exited.
    fn cancel(&self, cx: &mut Context<'_>, work: Pin<&mut dyn Future<Output = Infallible>>) {
        let round = &self.round;
        round.is_cancelling.set(true);
        _ = work.poll(cx);
        round.is_cancelling.set(false);
        if round.exits.clear() {
            round.has_called.set(true);
        }
    }

    /// When to update, from `time_us`. What is due again straight after an update waits for the next
    /// millisecond.
    fn wait_ms(&self) -> Option<u32> {
        Some(self.due_in_ms()?.max(self.has_tried_rules.get().into()))
    }

    fn update_if_due(&self) {
        let (dt_ms, _) = self.behind_ms();
        if self.wait_ms().is_some_and(|ms| ms <= dt_ms) {
            self.give(Input::Update(dt_ms));
            self.has_tried_rules.set(true);
            self.round.has_called.set(true);
        }
    }

    /// What the run ends with, if it does.
    fn end(&self, inboxes: u8) -> Option<Result<(), Error>> {
        let round = &self.round;
        let is_blocked = round.blocked_inboxes.get() == inboxes
            && !round.has_called.get()
            && !round.has_work.get();
        self.with(|machine, data| {
            if machine.has_ended() {
                return Some(machine.take_failure());
            }
            let is_stuck = is_blocked && machine.rules_due_in_ms(data).is_none();
            is_stuck.then(|| Err(ErrorKind::InboxBlocked.into()))
        })?
    }
}

struct ClearOnDrop<'a>(&'a Cell<bool>);

impl Drop for ClearOnDrop<'_> {
    fn drop(&mut self) {
        self.0.set(false);
    }
}
