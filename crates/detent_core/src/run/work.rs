//! The async work of states: begun when one is entered, and dropped when it is left.

use core::{
    borrow::BorrowMut,
    cell::RefCell,
    convert::Infallible,
    fmt,
    future::{pending, poll_fn},
    marker::PhantomData,
    pin::pin,
    task::{Poll, ready},
};

use super::round::Running;
use crate::{
    Error, ErrorKind, Fsm, Me,
    engine::View,
    states::Key,
    table::{Chart, StateKind},
};

/// Async work for `states`, of which one at most can be active.
///
/// When one is entered, `run` is called with it and with the machine's data. What it gives, an
/// event or an `Option` of one, is sent to the machine, ahead of any timeout or event that is due by
/// then. If the state is left first, the future is dropped. It runs once in each visit.
///
/// One closure serves all the states, so that they can share what it borrows, such as a radio.
pub fn work<'a, 'd, M, F, O>(states: &'a [M], run: F) -> StateWork<'a, M, F, O>
where
    M: Fsm,
    F: AsyncFnMut(M, &mut Lent<'_, Me<'d, 'd, M>>) -> O,
    O: Into<Option<M::Event>>,
{
    StateWork { states, run, output: PhantomData }
}

/// What [`work`] gives.
pub struct StateWork<'a, M, F, O> {
    states: &'a [M],
    run: F,
    output: PhantomData<fn() -> O>,
}

/// The machine's data, which async work can reach between its `await`s.
pub struct Lent<'r, T>(&'r Data<'r, T>);

type Data<'r, T> = RefCell<dyn BorrowMut<T> + 'r>;

impl<T> Lent<'_, T> {
    /// Reads or changes the data. No callback runs meanwhile, and guards see the change afterwards.
    pub fn with<V>(&mut self, access: impl FnOnce(&mut T) -> V) -> V {
        // The first try succeeds: no code that is given the data can get hold of a `Lent`. Unlike
        // `borrow_mut`, this links no panic.
        loop {
            if let Ok(mut data) = self.0.try_borrow_mut() {
                return access((*data).borrow_mut());
            }
        }
    }
}

/// The async work of a machine whose data is `T`: [`work`], `()` for none, or a pair, whose halves
/// run side by side. Pairs nest.
///
/// It is not meant to be implemented elsewhere.
pub trait Work<M: Fsm, T> {
    /// Whether it can be done for this machine.
    #[doc(hidden)]
    fn check(&self, machine: &View<'_>) -> Result<(), Error>;

    #[doc(hidden)]
    fn serve(
        &mut self,
        machine: &impl Running<M::Event>,
        data: &Data<'_, T>,
    ) -> impl Future<Output = Infallible>;
}

impl<M: Fsm, T> Work<M, T> for () {
    fn check(&self, _: &View<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn serve(
        &mut self,
        _: &impl Running<M::Event>,
        _: &Data<'_, T>,
    ) -> impl Future<Output = Infallible> {
        pending()
    }
}

impl<M: Fsm, T, A: Work<M, T>, B: Work<M, T>> Work<M, T> for (A, B) {
    fn check(&self, machine: &View<'_>) -> Result<(), Error> {
        self.0.check(machine).and_then(|()| self.1.check(machine))
    }

    async fn serve(&mut self, machine: &impl Running<M::Event>, data: &Data<'_, T>) -> Infallible {
        let mut a = pin!(self.0.serve(machine, data));
        let mut b = pin!(self.1.serve(machine, data));
        poll_fn(|cx| {
            _ = a.as_mut().poll(cx);
            b.as_mut().poll(cx)
        })
        .await
    }
}

impl<M, T, F, O> Work<M, T> for StateWork<'_, M, F, O>
where
    M: Fsm,
    F: AsyncFnMut(M, &mut Lent<'_, T>) -> O,
    O: Into<Option<M::Event>>,
{
    fn check(&self, machine: &View<'_>) -> Result<(), Error> {
        for (at, &state) in self.states.iter().enumerate() {
            let row = machine.resolve(Key::Variant(state))?;
            let mut earlier =
                self.states.iter().take(at).filter_map(|&it| machine.row(Key::Variant(it)));
            if earlier
                .any(|other| other != row && can_be_active_together(machine.chart, row, other))
            {
                return Err(machine.error_about(ErrorKind::SharedWork, row));
            }
        }
        Ok(())
    }

    async fn serve(&mut self, machine: &impl Running<M::Event>, data: &Data<'_, T>) -> Infallible {
        let round = machine.round();
        let is_paused = |row| round.is_cancelling.get() || round.exits.has(row);
        loop {
            let (state, row) = poll_fn(|_| {
                for &state in self.states {
                    if let Some(row) = machine.active_row(state.id()).filter(|&row| !is_paused(row))
                    {
                        return Poll::Ready((state, row));
                    }
                }
                Poll::Pending
            })
            .await;
            let mut lent = Lent(data);
            let mut job = pin!(Some((self.run)(state, &mut lent)));
            let mut result = Unsent { machine, event: None };
            poll_fn(|cx| {
                if is_paused(row) {
                    let is_over = round.is_cancelling.get() && round.exits.has(row);
                    return if is_over { Poll::Ready(()) } else { Poll::Pending };
                }
                if let Some(future) = job.as_mut().as_pin_mut() {
                    let output = future.poll(cx);
                    round.has_work.update(|has_work| has_work || output.is_pending());
                    result.event = ready!(output).into();
                    job.set(None);
                }
                if let Some(event) = &result.event {
                    machine.prepare_for_event();
                    if !round.exits.has(row) && machine.has_room_for(event) {
                        result.event.take().map(|event| machine.send(event));
                    }
                }
                Poll::Pending
            })
            .await;
        }
    }
}

/// A result that is yet to be sent. If it never is, the recorder is told.
struct Unsent<'m, E, R: Running<E>> {
    machine: &'m R,
    event: Option<E>,
}

impl<E, R: Running<E>> Drop for Unsent<'_, E, R> {
    fn drop(&mut self) {
        if let Some(event) = &self.event {
            self.machine.note_dropped(event);
        }
    }
}

fn can_be_active_together(chart: &Chart, a: u8, b: u8) -> bool {
    let around_both = chart.outwards(a).find(|&outer| chart.contains(outer, b));
    around_both.is_some_and(|it| it == a || it == b || chart.node(it).kind == StateKind::Parallel)
}

impl<M: fmt::Debug, F, O> fmt::Debug for StateWork<'_, M, F, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StateWork").field(&self.states).finish()
    }
}

impl<T> fmt::Debug for Lent<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lent").finish_non_exhaustive()
    }
}
