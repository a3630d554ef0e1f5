//! What the component holds: little for most machines, and a box for the rest.

use detent_core::{
    Error, Fsm, Memory, Save, Table,
    host::{Core, Cursor, Layout, NONE, Note, Objects, Pace, Parts, Ring, Slot},
};

use super::named::SharedState;
use crate::{call::Call, state_ref::OwnedKey};

/// The table pointer is never null, so the two fit in 16 bytes.
#[derive(Clone)]
pub(crate) enum Storage<M: Fsm> {
    Small(Core<M>),
    Full(Box<Full<M>>),
}

/// In the order that an update reads it.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Full<M: Fsm> {
    pub(crate) cursor: Cursor,
    pub(crate) source: Source<M>,
    pub(crate) pace: Pace,
    pub(crate) recorder: Option<Box<Ring<Vec<Slot>>>>,
    /// A refusal that had no caller to return to. The next update logs it.
    pub(crate) mistake: Option<Box<Error>>,
    /// Events for the start of the next update.
    pub(crate) posted: Vec<M::Event>,
    /// It is a region whose state is not active.
    pub(crate) suspended: bool,
    /// A reload took away its state. It enters another as soon as its callbacks can run.
    pub(crate) reloaded: bool,
    pub(crate) logs: bool,
    pub(crate) memory: Memory,
}

#[derive(Clone)]
pub(crate) enum Source<M: Fsm> {
    Table(&'static Table<M>),
    Named(Box<Named<M>>),
    Waiting(Box<Waiting<M>>),
}

pub(crate) struct Named<M: Fsm>(pub(crate) Objects<dyn SharedState<M>>);

impl<M: Fsm> Named<M> {
    pub(crate) fn new(name: &str) -> Self {
        Self(Objects::new(name.into()))
    }
}

impl<M: Fsm> Clone for Named<M> {
    fn clone(&self) -> Self {
        let states = self.0.states.iter().map(|state| state.clone_box()).collect();
        Self(Objects { names: self.0.names.clone(), states })
    }
}

/// A machine whose table is known only by name so far.
#[derive(Clone)]
pub(crate) struct Waiting<M: Fsm> {
    /// No states, under the table's name.
    empty: Named<M>,
    /// What it is to become.
    pub(crate) save: Save,
    #[cfg(feature = "bevy_asset")]
    pub(crate) chart: Option<bevy_asset::Handle<crate::Chart<M>>>,
    pub(crate) deferred: Option<OwnedKey<M>>,
    /// Commands that came too early.
    pub(crate) calls: Vec<Call<M>>,
    /// The plugin has looked for its table, and will again when a chart loads.
    pub(crate) seen: bool,
}

impl<M: Fsm> Source<M> {
    #[inline]
    pub(crate) fn layout(&self) -> Layout<'_> {
        match self {
            Self::Table(table) => table.layout(),
            Self::Named(named) => named.0.names.layout(),
            Self::Waiting(waiting) => waiting.empty.0.names.layout(),
        }
    }
}

impl<M: Fsm> Full<M> {
    fn new(cursor: Cursor, source: Source<M>) -> Box<Self> {
        Box::new(Self {
            cursor,
            source,
            pace: Pace::NORMAL,
            recorder: None,
            mistake: None,
            posted: Vec::new(),
            suspended: false,
            reloaded: false,
            logs: false,
            memory: Memory::EMPTY,
        })
    }

    /// Whether an update has only the table to see to.
    #[inline(always)]
    pub(crate) fn is_ordinary(&self) -> bool {
        !(self.pace.paused | self.suspended | self.reloaded | self.logs)
            & (self.pace.speed == Pace::UNIT)
            & self.recorder.is_none()
            & self.mistake.is_none()
            & self.posted.is_empty()
    }

    #[inline]
    pub(crate) fn table(&self) -> Option<&'static Table<M>> {
        match self.source {
            Source::Table(table) => Some(table),
            _ => None,
        }
    }
}

impl<M: Fsm> Storage<M> {
    pub(crate) fn named(name: &str) -> Self {
        Self::Full(Full::new(
            Cursor::waiting_to_start(0),
            Source::Named(Box::new(Named::new(name))),
        ))
    }

    pub(crate) fn waiting_for(save: Save) -> Self {
        let pace = save.pace();
        let waiting = Waiting {
            empty: Named::new(save.table_name()),
            save,
            #[cfg(feature = "bevy_asset")]
            chart: None,
            deferred: None,
            calls: Vec::new(),
            seen: false,
        };
        let mut full = Full::new(Cursor::STOPPED, Source::Waiting(Box::new(waiting)));
        full.pace = pace;
        Self::Full(full)
    }

    /// The large form, which this becomes if it is small.
    pub(crate) fn full(&mut self) -> &mut Full<M> {
        if let Self::Small(core) = *self {
            *self = Self::Full(Full::new(core.cursor, Source::Table(core.table)));
        }
        match self {
            Self::Full(full) => full,
            Self::Small(_) => unreachable!("it was just replaced"),
        }
    }

    /// Goes back to the small form if nothing needs the large one.
    pub(crate) fn shrink(&mut self) {
        if let Self::Full(full) = self
            && let Some(table) = full.table()
            && !table.shape().needs_memory()
            && full.pace == Pace::NORMAL
            && full.is_ordinary()
        {
            *self = Self::Small(Core { cursor: full.cursor, table });
        }
    }

    #[inline]
    pub(crate) fn parts(&mut self) -> Parts<'_> {
        match self {
            Self::Small(core) => {
                Parts { layout: core.layout(), cursor: &mut core.cursor, memory: None }
            }
            Self::Full(full) => Parts {
                layout: full.source.layout(),
                cursor: &mut full.cursor,
                memory: Some(&mut full.memory),
            },
        }
    }

    /// Where the machine is, if it runs this very table.
    #[inline(always)]
    pub(crate) fn in_table(&self, table: &Table<M>) -> Option<(&Cursor, Option<&Memory>)> {
        match self {
            Self::Small(core) => std::ptr::eq(core.table, table).then_some((&core.cursor, None)),
            Self::Full(full) => {
                std::ptr::eq(full.table()?, table).then_some((&full.cursor, Some(&full.memory)))
            }
        }
    }

    #[inline]
    pub(crate) fn cursor(&self) -> Cursor {
        match self {
            Self::Small(core) => core.cursor,
            Self::Full(full) => full.cursor,
        }
    }

    pub(crate) fn pace(&self) -> Pace {
        match self {
            Self::Small(_) => Pace::NORMAL,
            Self::Full(full) => full.pace,
        }
    }

    pub(crate) fn set_pace(&mut self, pace: Pace) {
        if pace != self.pace() {
            self.full().pace = pace;
            self.shrink();
        }
    }

    /// Returns to not running, with no callback.
    pub(crate) fn reset(&mut self) {
        self.parts().reset();
        self.forget_input();
    }

    /// Drops what was waiting for the next turn.
    pub(crate) fn forget_input(&mut self) {
        if let Self::Full(full) = self {
            full.posted.clear();
            full.reloaded = false;
        }
    }

    /// Holds a region, ready to start when its state is next entered.
    pub(crate) fn suspend(&mut self) {
        let initial = self.initial();
        let full = self.full();
        full.suspended = true;
        if full.cursor.start() == NONE && !matches!(full.source, Source::Waiting(_)) {
            full.cursor.set_start(initial);
        }
    }

    #[inline]
    pub(crate) fn table(&self) -> Option<&'static Table<M>> {
        match self {
            Self::Small(core) => Some(core.table),
            Self::Full(full) => full.table(),
        }
    }

    /// The row to start in. A named machine's is the first state added.
    pub(crate) fn initial(&self) -> u8 {
        self.table().map_or(0, |table| table.shape().initial)
    }

    pub(crate) fn is_suspended(&self) -> bool {
        matches!(self, Self::Full(full) if full.suspended)
    }

    pub(crate) fn is_reloaded(&self) -> bool {
        matches!(self, Self::Full(full) if full.reloaded)
    }

    pub(crate) fn waiting(&self) -> Option<&Waiting<M>> {
        match self {
            Self::Full(full) if let Source::Waiting(waiting) = &full.source => Some(waiting),
            _ => None,
        }
    }

    pub(crate) fn waiting_mut(&mut self) -> Option<&mut Waiting<M>> {
        let Self::Full(full) = self else { return None };
        let Source::Waiting(waiting) = &mut full.source else { return None };
        Some(waiting)
    }

    pub(crate) fn record_refusal(&mut self, error: &Error) {
        if let Self::Full(full) = self
            && let Some(recorder) = &mut full.recorder
        {
            recorder.note(full.source.layout(), full.cursor.current, Note::Refused(error));
        }
    }

    /// Keeps the first error of a builder method, for the log.
    pub(crate) fn report_later(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.full().mistake.get_or_insert(Box::new(error));
        }
    }
}
