//! All that Studio is told of one machine type, and all that it can do to one.

use std::{marker::PhantomData, mem};

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use detent_core::{Cause, Fsm, Status};
use detent_trace::studio::{
    Breakpoint, Census, GAME, Limits, Monitor, Note, Observation, Order, Place, Search, What,
    Writer, table_key,
};

use super::{
    census::{Activity, Count},
    entities::{name_of, number_of, numbered},
    tables::{Sources, Tables},
    watched::{FIRST, Watched},
};
use crate::{
    commands::MachineCommands,
    debug::RecordTransitions,
    machine::StateMachine,
    react::{Runtime, Seen},
};

/// What the machine types share: the frames being written, and what Studio has asked for.
#[derive(Default)]
pub(super) struct Report {
    pub(super) writer: Writer,
    /// The game's time at the end of this frame.
    pub(super) time_ms: u32,
    /// Those for which machines are listed.
    pub(super) searches: Vec<Search>,
    pub(super) limits: Limits,
    pub(super) breakpoints: Vec<Breakpoint>,
    /// Whether a breakpoint has been met in this frame.
    pub(super) has_hit: bool,
    /// Whether a table has been described since Studio last placed its breakpoints.
    pub(super) has_new_table: bool,
    is_attached: bool,
    sources: Sources,
}

impl Report {
    pub(super) fn begin(&mut self, writer: Writer) {
        (self.writer, self.is_attached) = (writer, true);
    }

    pub(super) fn end(&mut self) {
        let (sources, time_ms) = (mem::take(&mut self.sources), self.time_ms);
        *self = Self { sources, time_ms, ..Self::default() };
    }

    fn out(&mut self) -> (&mut Writer, u32) {
        (&mut self.writer, self.time_ms)
    }
}

/// A machine type, whichever it is. The last five are the steps at the end of a frame, in order.
pub(super) trait MachineType: Send + Sync {
    /// Has its machines tell of what they do.
    fn open(&self, world: &mut World);
    fn attach(&mut self);
    fn detach(&mut self, world: &mut World);

    /// Carries out an order, if that is for one of its machines.
    fn obey(&mut self, world: &mut World, report: &mut Report, order: &Order);
    /// Counts what has happened. Studio need not be attached.
    fn count(&mut self, world: &mut World, report: &mut Report);
    /// Looks for breakpoints in that.
    fn find_hit(&mut self, world: &World, report: &mut Report);
    /// Returns how many machines it has counted.
    fn take_census(&mut self, world: &mut World, report: &mut Report) -> u32;
    /// Tells what the watched machines have done, and where they are.
    fn follow(&mut self, world: &mut World, report: &mut Report);
}

pub(super) struct Studied<M> {
    tables: Tables,
    activity: Activity,
    watched: Watched,
    /// This frame's.
    seen: Vec<Seen>,
    marker: PhantomData<fn(M)>,
}

impl<M> Default for Studied<M> {
    fn default() -> Self {
        Self {
            tables: Tables::default(),
            activity: Activity::default(),
            watched: Watched::default(),
            seen: Vec::new(),
            marker: PhantomData,
        }
    }
}

impl<M: Fsm> MachineType for Studied<M> {
    fn open(&self, world: &mut World) {
        world.resource_mut::<Runtime<M>>().settings.has_studio = true;
    }

    fn attach(&mut self) {
        self.tables.described = 0;
        self.tables.all.iter_mut().for_each(|table| table.is_told = false);
    }

    fn detach(&mut self, world: &mut World) {
        self.watched = Watched::default();
        self.tables.all.iter_mut().for_each(|table| table.watched = 0);
        // Clones of watched machines are among them.
        let mut all = world.query_filtered::<&mut StateMachine<M>, Allow<Disabled>>();
        for mut machine in all.iter_mut(world) {
            set_watched(machine.bypass_change_detection(), false);
        }
    }

    fn obey(&mut self, world: &mut World, report: &mut Report, order: &Order) {
        let (Order::Watch { table, entity }
        | Order::Send { table, entity, .. }
        | Order::Request { table, entity, .. }) = *order
        else {
            return;
        };
        let entity = numbered(entity).filter(|_| self.tables.of_source(table).is_some());
        let Some(entity) = entity.filter(|&it| world.get::<StateMachine<M>>(it).is_some()) else {
            return;
        };
        self.pick(world, report, entity);
        match order {
            Order::Send { event, .. } => _ = world.entity_mut(entity).send_named::<M>(event),
            Order::Request { state, .. } => _ = world.entity_mut(entity).request::<M>(state),
            _ => {}
        }
    }

    fn count(&mut self, world: &mut World, report: &mut Report) {
        if self.tables.is_full {
            self.make_room(world, report);
        }
        let mut seen = mem::take(&mut self.seen);
        seen.clear();
        self.activity.advance(report.time_ms);
        mem::swap(&mut seen, &mut world.resource_mut::<Runtime<M>>().seen);
        for &Seen { entity, table, ref observation } in &seen {
            let Some(place) = self.tables.find(table).or_else(|| {
                let machine = world.get::<StateMachine<M>>(entity);
                let machine = machine.filter(|it| table_key(&it.view()) == table)?;
                self.tables.meet(machine, &mut report.sources)
            }) else {
                continue;
            };

            self.tables.all[place].count(observation);
            if let Observation::Record(_, What::Transition(change, ..)) = observation {
                let is_start = change.cause == Cause::Start;
                self.activity.count(entity, is_start);
                if is_start && report.is_attached {
                    self.watch_unasked(world, report, entity, place);
                }
            }
        }
        self.seen = seen;
        if report.is_attached {
            self.describe(report);
        }
    }

    fn find_hit(&mut self, world: &World, report: &mut Report) {
        for index in 0..self.seen.len() {
            let Seen { entity, table, observation } = self.seen[index];
            if let Some(place) = self.tables.find(table) {
                self.try_breakpoints(world, report, entity, place, &observation);
            }
        }
    }

    fn take_census(&mut self, world: &mut World, report: &mut Report) -> u32 {
        let mut all =
            world.query_filtered::<(Entity, &StateMachine<M>, Option<&Name>), Allow<Disabled>>();
        let mut recorded =
            world.query_filtered::<Entity, (With<StateMachine<M>>, With<RecordTransitions>)>();
        let Report { searches, limits, sources, .. } = report;
        let new_count = |table| Count::new(table, searches);
        let mut counts: Vec<_> = self.tables.all.iter().map(new_count).collect();
        // Enough of each table that some are not watched yet.
        let mut first = Vec::new();
        all.iter(world).for_each(|(entity, machine, name)| {
            let Some(place) = self.tables.meet(machine, sources) else { return };
            if place == counts.len() {
                counts.push(Count::new(&self.tables.all[place], searches));
            }
            let count = &mut counts[place];
            count.add(entity, machine, self.activity.per_second(entity), *limits);
            count.search((entity, machine, name), &self.tables.all[place], searches);
            if count.machines as usize <= 2 * FIRST {
                first.push((entity, place));
            }
        });

        self.describe(report);
        let machines = counts.iter().map(|count| count.machines).sum();
        for (table, count) in self.tables.all.iter_mut().zip(counts) {
            let is_empty = count.machines == 0;
            if !(mem::replace(&mut table.is_told, is_empty) && is_empty) {
                count.write::<M>(
                    world,
                    table,
                    &report.searches,
                    (&mut report.writer, report.time_ms),
                );
            }
        }
        for (entity, place) in first {
            self.watch_unasked(world, report, entity, place);
        }
        for entity in recorded.iter(world) {
            if self.watched.has_room_unasked() {
                self.watch(world, report, entity);
            }
        }
        machines
    }

    fn follow(&mut self, world: &mut World, report: &mut Report) {
        self.describe(report);
        let time_ms = report.time_ms;
        for index in 0..self.seen.len() {
            let Seen { entity, table, observation } = self.seen[index];
            if self.watched.has(entity)
                && let Some(place) = self.tables.find(table)
                && let Some(monitor) = self.monitor(report, entity, place)
            {
                monitor.see(&mut report.writer, time_ms, observation);
            }
        }

        for entity in self.watched.followers.keys().copied().collect::<Vec<_>>() {
            let Some(machine) = world.get::<StateMachine<M>>(entity) else {
                self.watched.remove(entity, true, &mut self.tables, report.out());
                continue;
            };
            let Some(place) = self.tables.meet(machine, &mut report.sources) else { continue };
            self.describe(report);
            let is_still = machine.stands_still() || world.entity(entity).contains::<Disabled>();
            let speed = if is_still { 0 } else { machine.pace().speed };
            if let Some(monitor) = self.monitor(report, entity, place) {
                monitor.set_name(&mut report.writer, name_of(world, entity));
                monitor.end_frame(&mut report.writer, time_ms, &machine.view(), speed);
            }
            // It may have been replaced by one that does not know.
            set_followed::<M>(world, entity, true);
        }
        for entity in mem::take(&mut self.watched.released) {
            set_followed::<M>(world, entity, self.watched.has(entity));
        }
    }
}

fn set_followed<M: Fsm>(world: &mut World, entity: Entity, is_followed: bool) {
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
        set_watched(machine.bypass_change_detection(), is_followed);
    }
}

fn set_watched<M: Fsm>(machine: &mut StateMachine<M>, is_watched: bool) {
    if is_watched || machine.extras().is_some() {
        machine.extras_mut().watchers.studio = is_watched;
    }
}

impl<M: Fsm> Studied<M> {
    /// Tells Studio of the tables that are new to it.
    fn describe(&mut self, report: &mut Report) {
        let Tables { all, described, .. } = &mut self.tables;
        for table in &all[mem::replace(described, all.len())..] {
            report.writer.describe(&table.description);
            report.has_new_table = true;
        }
    }

    /// Forgets the tables that no machine runs, such as the earlier versions of a chart file.
    #[cold]
    fn make_room(&mut self, world: &mut World, report: &mut Report) {
        let mut all = world.query_filtered::<&StateMachine<M>, Allow<Disabled>>();
        let in_use = all.iter(world).map(|machine| table_key(&machine.view())).collect();
        let (ended, time_ms) = (self.tables.make_room(&in_use), report.time_ms);
        match ended {
            _ if !report.is_attached => {}
            None => {
                report.writer.note(GAME, &Note::TooManyTables { type_name: M::TYPE_PATH.into() });
            }
            Some(sources) => sources.into_iter().for_each(|source| {
                report.writer.note(source, &Note::Census(Census { time_ms, ..Census::default() }));
                report.writer.end(source, time_ms, true);
            }),
        }
    }

    /// That of a watched machine, which now runs the table at `place`.
    fn monitor(
        &mut self,
        report: &mut Report,
        entity: Entity,
        place: usize,
    ) -> Option<&mut Monitor> {
        let (monitor, now) =
            (self.watched.followers.get_mut(&entity)?, &mut self.tables.all[place]);
        if monitor.table() != now.source {
            let before = monitor.table();
            monitor.set_table(&mut report.writer, report.time_ms, now.source);
            now.watched += 1;
            self.tables.of_source(before)?.watched -= 1;
        }
        Some(monitor)
    }

    #[inline(never)]
    fn watch_unasked(&mut self, world: &World, report: &mut Report, entity: Entity, place: usize) {
        if self.watched.has_room_unasked()
            && !report.writer.is_full
            && (self.tables.all[place].watched < FIRST
                || world.get::<RecordTransitions>(entity).is_some())
        {
            self.watch(world, report, entity);
        }
    }

    fn pick(&mut self, world: &World, report: &mut Report, entity: Entity) {
        if !self.watched.has(entity) && self.watch(world, report, entity).is_some() {
            self.watched.pick(entity, &mut self.tables, report.out());
        }
    }

    /// Begins to follow a machine, unless that has been done. `None` if there is none to follow.
    fn watch(&mut self, world: &World, report: &mut Report, entity: Entity) -> Option<()> {
        let place = self.tables.meet(world.get::<StateMachine<M>>(entity)?, &mut report.sources)?;
        self.watch_in(place, report, entity, name_of(world, entity));
        Some(())
    }

    fn watch_in(&mut self, place: usize, report: &mut Report, entity: Entity, name: &str) {
        if !self.watched.has(entity) {
            self.describe(report);
            let table = &mut self.tables.all[place];
            let (sources, number) = ((report.sources.next(), table.source), number_of(entity));
            let monitor = Monitor::new(&mut report.writer, report.time_ms, sources, number, name);
            self.watched.followers.insert(entity, monitor);
            table.watched += 1;
        }
    }

    /// Only the first machine to meet a breakpoint in a frame is reported.
    #[inline(never)]
    fn try_breakpoints(
        &mut self,
        world: &World,
        report: &mut Report,
        entity: Entity,
        place: usize,
        observation: &Observation,
    ) {
        let met = match *observation {
            _ if report.has_hit => return,
            Observation::Entered(row) => Place::State(row),
            Observation::Record(_, What::Transition(_, Some(rule), _) | What::Stayed(rule, _)) => {
                Place::Rule(rule)
            }
            _ => return,
        };
        let table = self.tables.all[place].source;
        let is_met = |it: &&Breakpoint| {
            (it.table, it.place) == (table, met)
                && it.entity.is_none_or(|it| it == number_of(entity))
        };
        let Some(&Breakpoint { id, .. }) = report.breakpoints.iter().find(is_met) else { return };
        // It may have been despawned since, and its last frame is still worth telling.
        if !self.watched.has(entity) {
            self.watch_in(place, report, entity, name_of(world, entity));
            self.watched.pick(entity, &mut self.tables, report.out());
        }
        let source = self.watched.followers[&entity].source();
        report.writer.note(source, &Note::Hit { time_ms: report.time_ms, id });
        report.has_hit = true;
    }
}
