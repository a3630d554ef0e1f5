//! The component's layout: 40 bytes that do for most machines, and boxes for the rest.

pub(super) mod birth;
pub(super) mod time;

use std::sync::Arc;

use detent_core::{
    Fsm, Status, Table,
    host::{Chart, Cursor, Functions, MachineMut, Objects, SharedState, View},
    limits::STACK,
};

use super::{
    extras::{Extras, Watchers},
    table_handle::TableHandle,
};
use crate::state_ref::{Label, NAMED};

/// A state machine of type `M` on an entity. An entity can carry one of each type.
///
/// It runs a [`Table`] ([`new`](Self::new)), a chart file (`from_chart`) or states that are
/// objects ([`named`](Self::named)), and starts by itself before its first update.
/// Read it through [`Status`]. There are three ways to move it from outside:
///
/// | When | How |
/// |---|---|
/// | Now | The [`Machines`](crate::Machines) system parameter |
/// | When commands are applied | [`MachineCommands`](crate::MachineCommands) |
/// | At the start of its next update | [`defer`](Self::defer) and [`post`](Self::post) |
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # states! { enum Mage { Idle, Casting } }
/// # impl Fsm for Mage { type Data = Ecs; type Event = (); }
/// table! { static MAGE: Table<Mage> { Idle {} Casting { after 2 s => Idle; } } }
///
/// fn spawn(mut commands: Commands) {
///     commands.spawn(StateMachine::new(&MAGE));
/// }
///
/// fn casters(mages: Query<&StateMachine<Mage>>) -> usize {
///     mages.iter().filter(|mage| mage.is_in(Mage::Casting)).count()
/// }
/// ```
///
/// The plugin marks it changed on a transition, and not when time passes. Removing or despawning
/// it runs no callback. A clone resumes where the original is.
///
/// It takes 40 bytes. It allocates only for a table that needs more than 17
/// [bytes of memory](Table::memory_bytes), named states, waiting events, pause, speed or a recorder,
/// or as a submachine.
#[cfg_attr(
    feature = "bevy_reflect",
    derive(bevy_reflect::Reflect),
    reflect(opaque, type_path = false, no_field_bounds, Clone, Debug)
)]
pub struct StateMachine<M: Fsm> {
    pub(super) cursor: Cursor,
    body: Body<M>,
}

/// Each variant has the [`Inline`] part, so that it shares a word with the tag.
#[derive(Clone)]
enum Body<M: Fsm> {
    Static(Inline, &'static Table<M>),
    Loaded(Inline, Arc<Table<M>>),
    Boxed(Inline, Box<Boxed<M>>),
}

#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
struct Inline {
    /// Enough for five levels of nesting, or two regions.
    memory: [u8; 17],
    /// See [`Pace::fraction`](detent_core::host::Pace::fraction).
    fraction: u16,
    /// The birth number, [`KEEPS_SEED`], [`SYNCED`], and in the bits above those the counts of a [`Stamp`].
    birth: u32,
}

/// The plugin has seen this value on its entity, and only transitions have moved it since.
const SYNCED: u32 = 1 << 27;
/// The last four bytes of the inline memory have the number that its default seed comes from.
const KEEPS_SEED: u32 = 1 << 26;

#[derive(Clone)]
struct Boxed<M: Fsm> {
    source: Source<M>,
    /// Empty if the inline bytes do.
    memory: Box<[u8]>,
    extras: Option<Box<Extras<M>>>,
}

#[derive(Clone)]
enum Source<M: Fsm> {
    Table(TableHandle<M>),
    Objects(Objects<dyn SharedState<M>>),
}

/// # Making one
impl<M: Fsm> StateMachine<M> {
    /// A machine that will start in the table's initial state.
    #[inline]
    pub fn new(table: impl Into<TableHandle<M>>) -> Self {
        let (table, inline) = (table.into(), Inline::default());
        let &Chart { initial, memory, .. } = table.chart();
        let body = match table {
            TableHandle::Static(table) => Body::Static(inline, table),
            TableHandle::Loaded(table) => Body::Loaded(inline, table),
        };
        let mut machine = Self { cursor: Cursor::waiting_to_start(initial), body };
        if usize::from(memory.size) > inline.memory.len() {
            machine.boxed_mut().memory = vec![0; memory.size.into()].into();
        }
        if memory.held_data > 0 {
            machine.extras_mut();
        }
        machine
    }

    pub(super) fn with_no_states(name: &str) -> Self {
        let source = Source::Objects(Objects::new(name.into()));
        let boxed = Box::new(Boxed { source, memory: Box::default(), extras: None });
        Self { cursor: Cursor::waiting_to_start(0), body: Body::Boxed(Inline::default(), boxed) }
    }
}

/// # Its parts
impl<M: Fsm> StateMachine<M> {
    /// The table that it runs. `None` for a named machine, and while it waits for its chart.
    #[inline]
    pub fn table(&self) -> Option<&Table<M>> {
        match &self.body {
            Body::Static(_, table) => Some(table),
            Body::Loaded(_, table) => Some(table),
            Body::Boxed(_, boxed) if let Source::Table(table) = &boxed.source => Some(table),
            Body::Boxed(..) => None,
        }
    }

    /// [`table`](Self::table), to keep or to give to another machine.
    pub fn table_handle(&self) -> Option<TableHandle<M>> {
        match &self.body {
            Body::Static(_, table) => Some(TableHandle::Static(table)),
            Body::Loaded(_, table) => Some(TableHandle::Loaded(table.clone())),
            Body::Boxed(_, boxed) if let Source::Table(table) = &boxed.source => {
                Some(table.clone())
            }
            Body::Boxed(..) => None,
        }
    }

    /// Its chart, if that is never freed.
    #[inline(always)]
    pub(crate) fn static_chart(&self) -> Option<&'static Chart> {
        match &self.body {
            Body::Static(_, table) => Some(table.chart()),
            Body::Boxed(_, boxed)
                if let Source::Table(TableHandle::Static(table)) = boxed.source =>
            {
                Some(table.chart())
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn label(&self, row: u8) -> Label {
        Label::new(&self.view(), self.static_chart(), row)
    }

    /// It as the core takes it, and who watches it.
    #[inline(always)]
    pub(crate) fn split(&mut self) -> (MachineMut<'_, M>, Option<&mut Watchers>) {
        let cursor = &mut self.cursor;
        let (Inline { memory, .. }, table): (_, &Table<M>) = match &mut self.body {
            Body::Static(inline, table) => (inline, table),
            Body::Loaded(inline, table) => (inline, table),
            Body::Boxed(inline, boxed) => {
                return Self::split_boxed(cursor, &mut inline.memory, boxed);
            }
        };
        let memory = memory.get_mut(..table.memory_bytes()).unwrap_or_default();
        (MachineMut { cursor, memory, held: &mut [], functions: Functions::Table(table) }, None)
    }

    #[inline(always)]
    fn split_boxed<'a>(
        cursor: &'a mut Cursor,
        inline: &'a mut [u8],
        boxed: &'a mut Boxed<M>,
    ) -> (MachineMut<'a, M>, Option<&'a mut Watchers>) {
        let size = match &boxed.source {
            Source::Table(table) => table.memory_bytes(),
            Source::Objects(_) => STACK,
        };
        let memory = if boxed.memory.is_empty() { &mut inline[..size] } else { &mut *boxed.memory };
        let functions = match &mut boxed.source {
            Source::Table(table) => Functions::Table(table),
            Source::Objects(Objects { names, states, .. }) => Functions::Objects(names, states),
        };
        let (held, watchers) = match boxed.extras.as_deref_mut() {
            Some(extras) => (&mut extras.held[..], Some(&mut extras.watchers)),
            None => (&mut [][..], None),
        };
        (MachineMut { cursor, memory, held, functions }, watchers)
    }

    #[inline(always)]
    pub(crate) fn inner(&mut self) -> MachineMut<'_, M> {
        self.split().0
    }

    /// All that a kernel's function can change of it.
    #[inline(always)]
    pub(crate) fn cursor_and_memory(&mut self) -> (&mut Cursor, &mut [u8]) {
        let memory = match &mut self.body {
            Body::Boxed(_, boxed) if !boxed.memory.is_empty() => &mut *boxed.memory,
            Body::Static(inline, _) | Body::Loaded(inline, _) | Body::Boxed(inline, _) => {
                &mut inline.memory
            }
        };
        (&mut self.cursor, memory)
    }

    pub(crate) fn objects(&self) -> Option<&Objects<dyn SharedState<M>>> {
        let Body::Boxed(_, boxed) = &self.body else { return None };
        if let Source::Objects(objects) = &boxed.source { Some(objects) } else { None }
    }

    pub(super) fn objects_mut(
        &mut self,
    ) -> Option<(&mut Objects<dyn SharedState<M>>, &mut Cursor)> {
        let Body::Boxed(_, boxed) = &mut self.body else { return None };
        let Source::Objects(objects) = &mut boxed.source else { return None };
        Some((objects, &mut self.cursor))
    }

    #[inline]
    pub(crate) fn extras(&self) -> Option<&Extras<M>> {
        if let Body::Boxed(_, boxed) = &self.body { boxed.extras.as_deref() } else { None }
    }

    /// Its extras, if it has any, to change.
    #[inline]
    pub(crate) fn existing_extras(&mut self) -> Option<&mut Extras<M>> {
        if let Body::Boxed(_, boxed) = &mut self.body { boxed.extras.as_deref_mut() } else { None }
    }

    /// Its extras, which it gets if it has none. They are kept from then on, so that a machine which
    /// often needs them does not often allocate.
    pub(crate) fn extras_mut(&mut self) -> &mut Extras<M> {
        let held_places = self.view().chart.memory.held_data;
        self.boxed_mut().extras.get_or_insert_with(|| Box::new(Extras::new(held_places)))
    }

    fn boxed_mut(&mut self) -> &mut Boxed<M> {
        if !matches!(self.body, Body::Boxed(..))
            && let Some(table) = self.table_handle()
        {
            let boxed =
                Boxed { source: Source::Table(table), memory: Box::default(), extras: None };
            self.body = Body::Boxed(*self.inline(), Box::new(boxed));
        }
        let Body::Boxed(_, boxed) = &mut self.body else { unreachable!("it has just been boxed") };
        boxed
    }

    #[inline(always)]
    fn inline(&self) -> &Inline {
        let (Body::Static(inline, _) | Body::Loaded(inline, _) | Body::Boxed(inline, _)) =
            &self.body;
        inline
    }

    #[inline(always)]
    fn inline_mut(&mut self) -> &mut Inline {
        let (Body::Static(inline, _) | Body::Loaded(inline, _) | Body::Boxed(inline, _)) =
            &mut self.body;
        inline
    }
}

/// # What the update asks
impl<M: Fsm> StateMachine<M> {
    /// Whether the plugin has followed every change to it. It has not if the value is new, a clone, or
    /// has been restored or loaded.
    #[inline(always)]
    pub(crate) fn is_synced(&self) -> bool {
        self.inline().birth & SYNCED != 0
    }

    #[inline(always)]
    pub(crate) fn set_synced(&mut self, is_synced: bool) {
        self.inline_mut().birth =
            self.inline().birth & !SYNCED | if is_synced { SYNCED } else { 0 };
    }

    /// Its chart and memory, unless its update has more to see to than a group's plan does.
    #[inline(always)]
    pub(crate) fn as_group_member(&self) -> Option<(&Chart, &Cursor, &[u8])> {
        match &self.body {
            _ if !self.is_synced() => None,
            Body::Static(inline, table) => Some((table.chart(), &self.cursor, &inline.memory)),
            Body::Loaded(inline, table) => Some((table.chart(), &self.cursor, &inline.memory)),
            Body::Boxed(..) if self.extras().is_some_and(Extras::needs_own_update) => None,
            Body::Boxed(..) => {
                let View { chart, memory, names, .. } = self.view();
                // The chart that named machines have in the core is a constant, with no one address.
                Some((if names.is_some() { &NAMED } else { chart }, &self.cursor, memory))
            }
        }
    }
}

impl<M: Fsm> Clone for StateMachine<M> {
    #[inline]
    fn clone(&self) -> Self {
        let mut clone = Self { cursor: self.cursor, body: self.body.clone() };
        clone.set_synced(false);
        clone
    }
}

impl<M: Fsm> Status<M> for StateMachine<M> {
    fn lacks_name(&self, name: &str) {
        if !self.is_waiting() {
            crate::names::check::<M>(name);
        }
    }

    fn held_events(&self) -> impl Iterator<Item = &str> {
        let (view, spilled) =
            (self.view(), self.extras().into_iter().flat_map(|extras| &extras.spilled.events));
        view.held().chain(spilled.copied()).map(move |event| view.chart.event_name(event.kind))
    }

    #[inline(always)]
    fn view(&self) -> View<'_> {
        let (inline, boxed) = match &self.body {
            Body::Static(inline, table) => {
                return View::new(self.cursor, table.chart(), &inline.memory);
            }
            Body::Loaded(inline, table) => {
                return View::new(self.cursor, table.chart(), &inline.memory);
            }
            Body::Boxed(inline, boxed) => (&inline.memory, boxed),
        };
        let memory = if boxed.memory.is_empty() { inline } else { &*boxed.memory };
        match &boxed.source {
            Source::Table(table) => View::new(self.cursor, table.chart(), memory),
            Source::Objects(objects) => {
                View::named::<M::Event>(self.cursor, &objects.names, memory)
            }
        }
    }
}
