//! One machine on the real engine, which tells Studio of itself as a game would.

use std::{
    collections::BTreeMap,
    sync::mpsc::{Receiver, Sender, channel},
};

use detent_core::{
    Cause, MaybeRecorder, Memory,
    host::{Pace, Trace, Tracer, View},
    limits::MEMORY,
    prelude::*,
};
use detent_trace::studio::{
    Breakpoint, Census, Counted, Description, GAME, List, Listed, Monitor, Note, Observation,
    Order, Place, What, Writer, leaves,
};

use super::stand_ins::{Simulated, Switches};

/// The time of one frame, which is one tick.
pub const FRAME_MS: u32 = 10;
const ENTITY: u64 = 0;
const NAME: &str = "Simulation";
/// The source of the machine. Its tables have those after it.
const MACHINE: u32 = GAME + 1;

struct Sights(Sender<Observation>);

impl Tracer for Sights {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        Observation::each(view, trace, |observation| _ = self.0.send(observation));
    }
}

impl MaybeRecorder for Sights {
    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        Some(self)
    }
}

type Traced = Machine<Simulated, Memory<MEMORY>, Sights>;

pub struct Run {
    pub switches: Switches,
    pub is_paused: bool,
    machine: Traced,
    observations: Receiver<Observation>,
    writer: Writer,
    monitor: Monitor,
    time_ms: u32,
    frames: u64,
    breakpoints: Vec<Breakpoint>,
    /// Of the table that it now runs.
    counts: BTreeMap<(Counted, u16), u64>,
}

fn machine(
    table: &'static Table<Simulated>,
    source: u32,
    writer: &mut Writer,
) -> (Traced, Receiver<Observation>) {
    let (sender, observations) = channel();
    let mut machine = Machine::new(table).with_memory_of().with_tracer(Sights(sender));
    machine.set_seed(fastrand::u64(..));
    writer.describe(&Description::new(source, &machine.view(), NAME, &[]));
    (machine, observations)
}

impl Run {
    /// Starts the machine, and leaves it paused.
    pub fn new(name: String, table: &'static Table<Simulated>, switches: Switches) -> Self {
        let mut writer = Writer::of_game(name);
        let (machine, observations) = machine(table, MACHINE + 1, &mut writer);
        let mut run = Self {
            monitor: Monitor::new(&mut writer, 0, (MACHINE, MACHINE + 1), ENTITY, NAME),
            switches,
            is_paused: true,
            machine,
            observations,
            writer,
            time_ms: 0,
            frames: 0,
            breakpoints: Vec::new(),
            counts: BTreeMap::new(),
        };
        run.restart();
        run
    }

    /// Begins again in the initial state. The timeline goes on.
    pub fn restart(&mut self) {
        self.machine.stop(&mut self.switches);
        self.machine.start(&mut self.switches).expect("it is stopped, and has the most memory");
        self.end_frame();
    }

    /// Carries the machine over to an edited chart. If its state is gone, it begins again.
    pub fn reload(&mut self, table: &'static Table<Simulated>) {
        if std::ptr::eq(table, self.machine.table()) {
            return;
        }
        let (save, source) = (self.machine.save(), self.monitor.table() + 1);
        self.write_census(0);
        self.counts.clear();
        (self.machine, self.observations) = machine(table, source, &mut self.writer);
        self.monitor.set_table(&mut self.writer, self.time_ms, source);
        match self.machine.load(&save) {
            Ok(()) => _ = self.end_frame(),
            Err(_) => self.restart(),
        }
    }

    pub fn obey(&mut self, order: Order) {
        // What the machine refuses is in its trace.
        match order {
            Order::Pause => self.is_paused = true,
            Order::Resume => self.is_paused = false,
            Order::Step => {
                self.is_paused = true;
                self.advance(1);
            }
            Order::Breakpoints(all) => self.breakpoints = all,
            Order::Send { event, .. } => _ = self.machine.send_named(&mut self.switches, &event),
            Order::Request { state, .. } => _ = self.machine.request(&mut self.switches, &*state),
            Order::Ping
            | Order::Watch { .. }
            | Order::Search(_)
            | Order::Limits(_)
            | Order::WaitForBreakpoints(_)
            | Order::Ready => return,
        }
        self.end_frame();
    }

    /// Runs this many frames, or up to a breakpoint.
    pub fn advance(&mut self, frames: u32) {
        for _ in 0..frames {
            (self.time_ms, self.frames) = (self.time_ms.wrapping_add(FRAME_MS), self.frames + 1);
            self.machine.update(&mut self.switches, FRAME_MS);
            if self.end_frame() {
                break;
            }
        }
    }

    /// Tells what the machine has done, and returns whether it has met a breakpoint.
    fn end_frame(&mut self) -> bool {
        let (time_ms, table, mut hit) = (self.time_ms, self.monitor.table(), None);
        for observation in self.observations.try_iter() {
            self.monitor.see(&mut self.writer, time_ms, observation);
            let (counted, place) = match observation {
                Observation::Entered(row) => {
                    ((Counted::Entered, row.into()), Some(Place::State(row)))
                }
                Observation::Record(
                    _,
                    What::Transition(_, Some(rule), _) | What::Stayed(rule, _),
                ) => ((Counted::Fired, rule), Some(Place::Rule(rule))),
                Observation::Record(from, What::Transition(change, ..))
                    if change.cause == Cause::Request =>
                {
                    ((Counted::Asked, u16::from_be_bytes([from, change.to])), None)
                }
                _ => continue,
            };
            *self.counts.entry(counted).or_default() += 1;
            let mut met =
                self.breakpoints.iter().filter(|it| (it.table, Some(it.place)) == (table, place));
            hit = hit.or(met.next().map(|breakpoint| breakpoint.id));
        }
        self.monitor.end_frame(&mut self.writer, time_ms, &self.machine.view(), Pace::UNIT);
        if let Some(id) = hit {
            self.writer.note(MACHINE, &Note::Hit { time_ms, id });
            self.is_paused = true;
        }
        hit.is_some()
    }

    fn write_census(&mut self, machines: u32) {
        let table = self.monitor.table();
        let leaves: Vec<u8> = leaves(self.machine.view()).map(|(row, _)| row).collect();
        let counts: Vec<_> =
            self.counts.iter().map(|(&(kind, at), &count)| (kind, (at, count))).collect();
        for part in counts.chunk_by(|a, b| a.0 == b.0).flat_map(|kind| kind.chunks(256)) {
            self.writer.note(table, &Note::Counts(part[0].0, part.iter().map(|it| it.1).collect()));
        }
        if machines > 0 {
            let present = leaves.iter().map(|&row| (row.into(), 1)).collect();
            self.writer.note(table, &Note::Counts(Counted::Present, present));
            let listed = Listed { entity: ENTITY, name: NAME.into(), leaves, figure: 0 };
            self.writer.note(table, &Note::Listed(List::Found, listed));
        }
        let census =
            Census { time_ms: self.time_ms, machines, found: machines, ..Census::default() };
        self.writer.note(table, &Note::Census(census));
    }

    /// The trace since this was last called, which ends with where the machine now is.
    pub fn take_trace(&mut self) -> Vec<u8> {
        self.write_census(1);
        let Self { time_ms, frames: number, is_paused, .. } = *self;
        self.writer.note(GAME, &Note::Frame { time_ms, number, is_paused });
        self.writer.take()
    }
}
