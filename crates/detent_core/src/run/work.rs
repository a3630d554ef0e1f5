//! The async work of states: begun when one is entered, and dropped when it is left.

use core::{
    cell::{Cell, RefCell},
    convert::Infallible,
    fmt,
    future::{pending, poll_fn},
    marker::PhantomData,
    pin::pin,
    task::Poll,
};

use crate::{
    Error, ErrorKind, Fsm, Me,
    engine::View,
    states::Key,
    table::{Chart, StateKind},
};

/// Async work for `states`, of which one at most can be active.
///
/// When one is entered, `run` is called with it and with the machine's data. What it gives, an
/// event or an `Option` of one, is sent to the machine. If the state is left first, the future is
/// dropped. It runs once in each visit.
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
pub struct Lent<'r, T> {
    data: &'r RefCell<&'r mut T>,
    is_touched: &'r Cell<bool>,
}

impl<T> Lent<'_, T> {
    /// Reads or changes the data. No callback runs meanwhile, and guards see the change afterwards.
    pub fn with<V>(&mut self, access: impl FnOnce(&mut T) -> V) -> V {
        self.is_touched.set(true);
        access(&mut self.data.borrow_mut())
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
    fn serve(&mut self, shared: &Shared<'_, M::Event, T>) -> impl Future<Output = Infallible>;
}

/// A set of states.
#[derive(Clone, Copy, Default)]
pub(super) struct Rows([u32; 8]);

impl Rows {
    #[must_use]
    pub(super) fn with(mut self, row: u8) -> Self {
        self.0[usize::from(row / 32)] |= 1 << (row % 32);
        self
    }

    pub(super) fn has(self, row: u8) -> bool {
        self.0[usize::from(row / 32)] & 1 << (row % 32) != 0
    }
}

/// What the driver and the work tell each other.
///
/// The driver polls all the work after each of its calls into the machine. So work that waits for a
/// change here needs no waker, and sees each `exited` once.
pub struct Shared<'r, E, T> {
    pub(super) data: &'r RefCell<&'r mut T>,
    pub(super) is_touched: &'r Cell<bool>,
    pub(super) chart: &'static Chart,
    pub(super) active: Cell<Rows>,
    /// The states that have been exited since the work was last polled. They may be active again.
    pub(super) exited: Cell<Rows>,
    /// A result that is yet to be sent, and the state that it belongs to.
    pub(super) result: RefCell<Option<(u8, E)>>,
}

impl<M: Fsm, T> Work<M, T> for () {
    fn check(&self, _: &View<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn serve(&mut self, _: &Shared<'_, M::Event, T>) -> impl Future<Output = Infallible> {
        pending()
    }
}

impl<M: Fsm, T, A: Work<M, T>, B: Work<M, T>> Work<M, T> for (A, B) {
    fn check(&self, machine: &View<'_>) -> Result<(), Error> {
        self.0.check(machine).and_then(|()| self.1.check(machine))
    }

    async fn serve(&mut self, shared: &Shared<'_, M::Event, T>) -> Infallible {
        let (mut a, mut b) = (pin!(self.0.serve(shared)), pin!(self.1.serve(shared)));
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

    async fn serve(&mut self, shared: &Shared<'_, M::Event, T>) -> Infallible {
        let states = self.states;
        let active = |&state: &M| {
            let row = shared.chart.row_of(state.id().into())?;
            shared.active.get().has(row).then_some((state, row))
        };
        loop {
            let (state, row) =
                poll_fn(|_| states.iter().find_map(active).map_or(Poll::Pending, Poll::Ready))
                    .await;
            let mut job = pin!(async {
                let mut data = Lent { data: shared.data, is_touched: shared.is_touched };
                let mut result =
                    (self.run)(state, &mut data).await.into().map(|event| (row, event));
                poll_fn(|_| {
                    let mut place = shared.result.borrow_mut();
                    *place = place.take().or_else(|| result.take());
                    Poll::<Infallible>::Pending
                })
                .await
            });
            // At the first poll, an exit is that of the visit before.
            let mut has_begun = false;
            poll_fn(|cx| {
                if core::mem::replace(&mut has_begun, true) && shared.exited.get().has(row) {
                    return Poll::Ready(());
                }
                job.as_mut().poll(cx).map(drop)
            })
            .await;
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
