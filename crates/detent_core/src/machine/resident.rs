//! The machine that lives in a host's storage, as one of a crowd: little for most, a small box for
//! a table's memory, and another for what few machines have. `bevy_detent`'s component is one.

mod calls;
mod crowd;
mod options;
mod saves;

use alloc::{boxed::Box, vec::Vec};

pub use self::crowd::is_group;
use crate::{
    Fsm, Table,
    engine::{Cursor, Program, Tracer, View},
    pace::Pace,
    trace::{Ring, Slot},
    typed::{Mailbox, Objects, Posted, SharedState, Stored},
};

/// What a host keeps with a machine that has extras.
pub trait Tenant: Clone + Default {
    /// Whether the machine can be updated with a crowd, as far as this goes.
    fn is_ordinary(&self) -> bool;
    /// Whether it is as in a new machine, and so needs no extras.
    fn is_blank(&self) -> bool;
}

/// What a host lends a call besides the data.
pub struct Listener<'a, E> {
    /// It is empty between calls, so one serves many machines.
    pub mailbox: &'a mut Mailbox<E>,
    /// Is told what the machine does.
    pub tracer: &'a mut dyn Tracer,
    /// Whether it wants to be told of more than what is refused.
    pub is_traced: bool,
}

/// A machine of 24 bytes. `X` is the host's own part of its extras.
#[derive(Clone)]
pub struct Resident<M: Fsm, X> {
    cursor: Cursor,
    /// Its table, if it has one and is ordinary: then a crowd can update it with no look in a box.
    /// A machine that has no extras is ordinary.
    crowd_table: Option<&'static Table<M>>,
    boxed: Option<Box<Boxed<M, X>>>,
}

/// It fits a cache line, since a crowd with regions reads it on every frame.
#[derive(Clone)]
struct Boxed<M: Fsm, X> {
    memory: Stored,
    extras: Option<Box<Extras<M, X>>>,
}

#[derive(Clone)]
struct Extras<M: Fsm, X> {
    /// The data of the held events, by their place in the queue.
    held: Vec<Option<M::Event>>,
    source: Source<M>,
    pace: Pace,
    /// A reload has left states to be entered.
    is_entering: bool,
    /// Events for the start of the next update.
    posted: Vec<Posted<M::Event>>,
    recorder: Option<Box<Ring<Vec<Slot>>>>,
    tenant: X,
}

#[derive(Clone)]
enum Source<M: Fsm> {
    Table(&'static Table<M>),
    Objects(Box<Objects<dyn SharedState<M>>>),
}

impl<M: Fsm> Source<M> {
    #[inline]
    fn program(&self) -> &'static Program {
        match self {
            Self::Table(table) => &table.program,
            Self::Objects(_) => Program::named::<M::Event>(),
        }
    }
}

impl<M: Fsm, X: Tenant> Boxed<M, X> {
    fn new(program: &Program, cursor: &Cursor) -> Box<Self> {
        Box::new(Self { memory: Stored::new(program.chart.memory.size, cursor), extras: None })
    }
}

impl<M: Fsm, X: Tenant> Extras<M, X> {
    fn new(source: Source<M>) -> Box<Self> {
        Box::new(Self {
            held: alloc::vec![None; source.program().chart.memory.held_data.into()],
            source,
            pace: Pace::NORMAL,
            is_entering: false,
            posted: Vec::new(),
            recorder: None,
            tenant: X::default(),
        })
    }
}

/// # Making and reading one
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// A machine that is to start in the table's initial state.
    #[inline]
    pub fn new(table: &'static Table<M>) -> Self {
        let cursor = Cursor::waiting_to_start(table.chart().initial);
        let boxed = (table.memory_bytes() > 0).then(|| Boxed::new(&table.program, &cursor));
        let mut machine = Self { cursor, crowd_table: Some(table), boxed };
        if table.chart().uses.holds {
            // It is not ordinary while it holds an event.
            machine.change(|_| {});
        }
        machine
    }

    /// A machine whose states are objects. It is to start in the first that is added.
    pub fn named(name: &str) -> Self {
        let cursor = Cursor::waiting_to_start(0);
        let source = Source::Objects(Box::new(Objects::new(name.into())));
        let mut boxed = Boxed::new(source.program(), &cursor);
        boxed.extras = Some(Extras::new(source));
        Self { cursor, crowd_table: None, boxed: Some(boxed) }
    }

    /// Where it is.
    #[inline]
    pub fn view(&self) -> View<'_> {
        let (chart, names) = match (self.crowd_table, self.extras_unless_ordinary()) {
            (Some(table), _) if table.memory_bytes() == 0 => {
                return View::new(self.cursor, table.chart(), &[]);
            }
            (Some(table), _) | (_, Some(&Extras { source: Source::Table(table), .. })) => {
                (table.chart(), None)
            }
            _ => {
                (&Program::named::<M::Event>().chart, self.objects().map(|objects| &objects.names))
            }
        };
        let (memory, lag_ms) =
            self.boxed.as_ref().map_or((&[][..], 0), |boxed| boxed.memory.read(&self.cursor));
        View { lag_ms, names, ..View::new(self.cursor, chart, memory) }
    }

    /// The table that it runs. `None` for a named machine.
    #[inline]
    pub fn table(&self) -> Option<&'static Table<M>> {
        self.crowd_table.or_else(|| match self.extras()?.source {
            Source::Table(table) => Some(table),
            Source::Objects(_) => None,
        })
    }

    /// Whether it is in a state.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.cursor.is_running()
    }

    /// The host's part, if the machine has extras.
    #[inline]
    pub fn tenant(&self) -> Option<&X> {
        Some(&self.extras()?.tenant)
    }

    /// Changes the host's part.
    pub fn change_tenant<R>(&mut self, change: impl FnOnce(&mut X) -> R) -> R {
        self.change(|extras| change(&mut extras.tenant))
    }

    #[inline]
    fn extras(&self) -> Option<&Extras<M, X>> {
        self.boxed.as_ref()?.extras.as_deref()
    }

    /// For what an ordinary machine does not have, which spares it the look in its boxes.
    #[inline]
    fn extras_unless_ordinary(&self) -> Option<&Extras<M, X>> {
        if self.crowd_table.is_some() { None } else { self.extras() }
    }

    /// Its extras, for a change that does not decide whether it is ordinary.
    #[inline]
    fn extras_mut(&mut self) -> Option<&mut Extras<M, X>> {
        self.boxed.as_mut()?.extras.as_deref_mut()
    }

    /// Changes its extras, which it gets if it has none. They are kept from then on, so that a
    /// machine which often needs them does not often allocate.
    fn change<R>(&mut self, change: impl FnOnce(&mut Extras<M, X>) -> R) -> R {
        let table = || self.crowd_table.expect("a machine has a table or extras");
        let boxed = self.boxed.get_or_insert_with(|| Boxed::new(&table().program, &self.cursor));
        let result =
            change(boxed.extras.get_or_insert_with(|| Extras::new(Source::Table(table()))));
        self.review();
        result
    }

    /// Decides anew whether a crowd can update it.
    fn review(&mut self) {
        let Some(extras) = self.extras() else { return };
        let is_ordinary = !(extras.pace.paused || extras.is_entering)
            && extras.pace.speed == Pace::UNIT
            && extras.recorder.is_none()
            && extras.posted.is_empty()
            && extras.tenant.is_ordinary()
            && self.view().held().next().is_none();
        self.crowd_table = self.table().filter(|_| is_ordinary);
    }
}
