//! A transition that is the same for every machine with the same active states, worked out once.
//!
//! The engine makes it on a copy while its calls are noted, so no rule of behaviour is written here.

use alloc::vec::Vec;

use super::{
    Change, Cursor, DynHost, HeldOp, Host, Instance, Move, Pending, Position, Program, Resume,
    ResumeAt, Stage, Step, Trace, View,
    select::{Pick, Search},
};
use crate::{
    Cause,
    definition::NONE,
    limits::LEAVES,
    table::{Chart, Effect, NO_INDEX, NO_SLOT, StateKind, Trigger},
};

/// The exits, actions and enters from one leaf to one target.
#[derive(Debug)]
pub struct Route {
    /// Its record.
    pub step: Move,
    /// Its callbacks and actions in order, with those that the states lack.
    pub calls: Vec<RouteCall>,
    /// With regions, the active leaves after it.
    pub leaves: Option<[u8; LEAVES]>,
    carries: bool,
    /// Whether the states that it exits or enters keep anything in memory.
    pub touches_memory: bool,
}

/// One function of a [`Route`].
#[derive(Debug)]
pub struct RouteCall {
    /// Its index.
    pub function: u16,
    /// It as a kernel takes it.
    pub step: Step,
    /// When it runs.
    pub stage: Stage,
}

impl Route {
    /// The route that a machine takes from `at`. `None` if only the engine can tell what happens:
    /// several regions may move, the stack, history or a choice is on the way, or more work follows.
    pub(crate) fn new(
        program: &Program,
        mut cursor: Cursor,
        memory: &[u8],
        at: ResumeAt,
    ) -> Option<Self> {
        let chart = &program.chart;
        let pick = match at {
            ResumeAt::Asked(pending) => Pick::requested(pending),
            ResumeAt::Rule(index, _, next) if !chart.uses.regions || next == Some(NO_INDEX) => {
                let rule = chart.rule(index).filter(|it| it.effect == Effect::Go && !it.repeats)?;
                Pick { rule: index, ..Pick::requested(Pending::new(rule.target, rule.cause)) }
            }
            _ => return None,
        };
        if !has_one_way(chart, pick.pending) {
            return None;
        }
        let mut notes = Notes::default();
        let mut memory = memory.to_vec();
        let mut copy = Instance::new(&mut cursor, program, &mut memory);
        copy.take(&mut DynHost::<true>(&mut notes), Search::ENDED, &pick);
        let (&[step], view) = (&notes.moves[..], copy.view()) else { return None };
        let is_alike = notes.changes.iter().all(|&change| change == Some(step.enter));
        if !is_alike || !ends_the_call(view, &step) {
            return None;
        }
        let carries = chart.rule(pick.rule).is_some_and(|rule| rule.carry);
        let keeps = |row| {
            let node = chart.node(row);
            node.clock != NO_SLOT || node.visit.0 != node.visit.1
        };
        let touches_memory = chart.uses.regions
            || step.exits(chart).chain(step.enters(chart)).chain([NONE]).any(keeps);
        let leaves = (chart.root.lanes > 1).then(|| view.leaves_by_lane());
        Some(Self { step, calls: notes.calls, leaves, carries, touches_memory })
    }

    /// The index of its first `enter`, before which the machine [arrives](Self::arrive).
    #[inline]
    pub fn first_enter(&self) -> usize {
        self.calls.partition_point(|call| !matches!(call.stage, Stage::Enter(_)))
    }

    /// The time that the new states begin with, for a machine that goes on from `resume`.
    #[inline(always)]
    pub fn start_ms(&self, resume: impl FnOnce() -> Resume) -> u32 {
        if self.carries { resume().timer_value() } else { 0 }
    }

    /// Puts a machine in the new states.
    #[inline(always)]
    pub(crate) fn arrive(
        &self,
        cursor: &mut Cursor,
        program: &Program,
        memory: &mut [u8],
        start_ms: u32,
    ) {
        if self.touches_memory {
            Instance::new(cursor, program, memory).commit(&self.step, start_ms);
        } else {
            self.move_cursor(cursor, start_ms);
        }
    }

    /// Puts a machine in the new states, on a route that does not [touch memory](Self::touches_memory).
    #[inline(always)]
    pub fn move_cursor(&self, cursor: &mut Cursor, start_ms: u32) {
        cursor.move_to(self.step.enter.to, start_ms);
    }
}

/// Whether the target alone says which states are entered.
fn has_one_way(chart: &Chart, pending: Pending) -> bool {
    let below = |&row: &u8| Some(chart.node(row).initial).filter(|&child| child != NONE);
    let mut way_down = core::iter::successors(Some(pending.target), below).map(|it| chart.node(it));
    !matches!(pending.cause, Cause::Push | Cause::Pop | Cause::Stop)
        && way_down.all(|node| {
            node.history.is_none() && !node.chooses_initial && node.kind != StateKind::Parallel
        })
}

/// Whether nothing follows from the move but what its callbacks ask for.
fn ends_the_call(after: View<'_>, step: &Move) -> bool {
    let (chart, leaf) = (after.chart, step.enter.to);
    let mut rules = after.active_rows().chain([NONE]).flat_map(|row| chart.rules_of(row));
    let mut timers = step.enters(chart).chain([NONE]).flat_map(|row| chart.timers_of(row));
    chart.node(leaf).kind != StateKind::Final
        && rules.all(|(_, rule)| rule.trigger != Trigger::Always)
        && timers.all(|timer| timer.value == NO_SLOT && !timer.repeats)
}

impl Instance<'_> {
    /// Makes the transition of `route`, from its call at index `next` on.
    #[inline(always)]
    pub(crate) fn follow(
        &mut self,
        host: &mut impl Host,
        route: &Route,
        next: usize,
        start_ms: u32,
    ) {
        self.change = Some(route.step.enter);
        let mut has_arrived = next > 0 && matches!(route.calls[next - 1].stage, Stage::Enter(_));
        for call in &route.calls[next..] {
            if matches!(call.stage, Stage::Enter(_)) && !core::mem::replace(&mut has_arrived, true)
            {
                route.arrive(self.cursor, self.program, self.memory, start_ms);
            }
            if self.has_failed() {
                core::hint::cold_path();
                match call.stage {
                    Stage::Exit(_) => {}
                    Stage::Enter(row) => {
                        return Instance::new(self.cursor, self.program, self.memory)
                            .stop_short::<true>(&route.step, row);
                    }
                    _ => continue,
                }
            }
            self.state = call.step.state;
            self.stage = call.stage;
            host.call(self, call.function);
        }
    }

    #[inline(never)]
    fn commit(&mut self, step: &Move, start_ms: u32) {
        self.record_history::<true>(step.exit.from, step.kept_behind);
        self.end_visits::<true>(step);
        self.begin_visits(step.lane(self.chart()), step, start_ms);
    }
}

/// A host that runs nothing, and notes what it is asked.
#[derive(Default)]
struct Notes {
    moves: Vec<Move>,
    calls: Vec<RouteCall>,
    /// What each of those is told.
    changes: Vec<Option<Change>>,
}

impl Host for Notes {
    fn call(&mut self, instance: &mut Instance<'_>, function: u16) -> u32 {
        let Instance { state, stage, change, .. } = *instance;
        self.changes.push(change);
        self.calls.push(RouteCall {
            function,
            step: Step::callback(instance.chart(), state, function),
            stage,
        });
        0
    }

    fn open_event(&mut self) -> Option<u8> {
        None
    }

    fn close_event(&mut self) {}

    fn open_failure(&mut self) -> Option<super::Failure> {
        None
    }

    fn waiting_events(&self) -> u16 {
        0
    }

    fn held(&mut self, _: HeldOp) {}

    fn trace(&mut self, _: &Instance<'_>, trace: Trace<'_>) {
        if let Trace::Moved(step) = trace {
            self.moves.push(*step);
        }
    }
}
