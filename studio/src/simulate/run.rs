//! One machine on the real engine, which tells Studio of itself as a game would.

use std::collections::BTreeMap;

use detent_chart::{Call, Step};
use detent_core::{
    Cause,
    host::{Command, Key, Pace},
    prelude::*,
};
use detent_trace::studio::{
    Breakpoint, Census, Counted, Description, GAME, List, Listed, Monitor, Note, Observation,
    Order, Place, What, Writer, leaves,
};

use super::{
    machine::Owner,
    stand_ins::{Simulated, Switches},
};

/// The time of one frame, which is one tick.
pub const FRAME_MS: u32 = 10;
const ENTITY: u64 = 0;
const NAME: &str = "Simulation";
/// The source of the machine. Its tables have those after it.
const MACHINE: u32 = GAME + 1;

pub struct Run {
    pub switches: Switches,
    pub is_paused: bool,
    /// How many calls the machine has had, other than the steps of a run.
    pub calls: u64,
    machine: Owner,
    writer: Writer,
    monitor: Monitor,
    time_ms: u32,
    frames: u64,
    breakpoints: Vec<Breakpoint>,
    /// Of the table that it now runs.
    counts: BTreeMap<(Counted, u16), u64>,
}

fn described(table: Table<Simulated>, source: u32, writer: &mut Writer) -> Owner {
    let machine = Owner::new(table);
    writer.describe(&Description::new(source, &machine.view(), NAME, &[]));
    machine
}

impl Run {
    /// It is paused, and its machine has not started.
    pub fn new(name: String, table: Table<Simulated>, switches: Switches) -> Self {
        let mut writer = Writer::of_game(name);
        let machine = described(table, MACHINE + 1, &mut writer);
        Self {
            monitor: Monitor::new(&mut writer, 0, (MACHINE, MACHINE + 1), ENTITY, NAME),
            switches,
            is_paused: true,
            machine,
            calls: 0,
            writer,
            time_ms: 0,
            frames: 0,
            breakpoints: Vec::new(),
            counts: BTreeMap::new(),
        }
    }

    fn call(&mut self, command: Command<Key<'_, Simulated>, ()>) {
        self.calls += 1;
        self.machine.call(&mut self.switches, command);
    }

    /// Stops the machine, and has it forget its past. The timeline goes on.
    pub fn reset(&mut self) {
        self.call(Command::Stop);
        self.call(Command::Reset);
    }

    /// Begins again in the initial state.
    pub fn restart(&mut self) {
        self.reset();
        self.call(Command::Start);
        self.end_frame();
    }

    /// Carries the machine over to an edited chart. If its state is gone, it begins again.
    pub fn reload(&mut self, table: Table<Simulated>) {
        let source = self.monitor.table() + 1;
        self.write_census(0);
        self.counts.clear();
        let old = std::mem::replace(&mut self.machine, described(table, source, &mut self.writer));
        self.monitor.set_table(&mut self.writer, self.time_ms, source);
        if self.machine.take_over(&old) { _ = self.end_frame() } else { self.restart() }
    }

    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Pause => self.is_paused = true,
            Order::Resume => self.is_paused = false,
            Order::Step => {
                self.is_paused = true;
                self.advance(1);
            }
            Order::Breakpoints(all) => self.breakpoints = all,
            Order::Send { event, .. } => self.call(Command::SendNamed(Key::Name(&event))),
            Order::Request { state, .. } => self.call(Command::Request(Key::Name(&state))),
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
            self.count_frame(FRAME_MS);
            self.call(Command::Update(FRAME_MS));
            if self.end_frame() {
                break;
            }
        }
    }

    /// Does a step of a run, and returns whether it has met a breakpoint. The switches are left as
    /// the step has them.
    pub fn replay(&mut self, step: &Step) -> bool {
        if let Call::Update(ms) = step.call {
            self.count_frame(ms);
        }
        self.machine.replay(step);
        step.answers.iter().for_each(|answer| self.switches.set(answer.clone()));
        self.end_frame()
    }

    fn count_frame(&mut self, ms: u32) {
        (self.time_ms, self.frames) = (self.time_ms.wrapping_add(ms), self.frames + 1);
    }

    /// Tells what the machine has done, and returns whether it has met a breakpoint.
    fn end_frame(&mut self) -> bool {
        let (time_ms, table, mut hit) = (self.time_ms, self.monitor.table(), None);
        for observation in self.machine.take_observations() {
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_table_is_freed_by_an_edit_and_by_the_end_of_its_simulation() {
        let alive = Arc::new(());
        let table = |ms: u32| {
            let text = format!("(states: [(name: A, rules: [(after: {ms}, to: B)]), (name: B)])");
            let checked = detent_chart::check("a.fsm.ron", text.as_bytes()).unwrap();
            let mut table = Switches::default().table("a.fsm.ron", checked);
            table.attachment = Some(Box::new(Arc::clone(&alive)));
            table
        };
        let mut run = Run::new(NAME.into(), table(1), Switches::default());
        run.restart();
        (2..100).for_each(|ms| run.reload(table(ms)));
        assert_eq!(Arc::strong_count(&alive), 2);
        drop(run);
        assert_eq!(Arc::strong_count(&alive), 1);
    }
}
