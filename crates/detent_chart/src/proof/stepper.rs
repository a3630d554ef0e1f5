//! Runs the engine on a configuration, once for each path that a call can take.
//!
//! A configuration is a machine without the values of its clocks: its memory, the words of
//! [`Model::stay_slot`] and [`Model::cursor_slot`], and its current state. Its clocks are the variables
//! from 1 on, in the order of the active states.

use detent_core::host::{
    Cursor, NONE, Op, Position, View,
    chart::Unit,
    search::{Lasting, Slots, TimerSlots},
};
use smallvec::{SmallVec, smallvec};

use super::{
    budget::Budget,
    model::{LONGEST, Model, Slot, lengths},
    path::{Input, Mark, Path, Wait},
    stand_in::StandIn,
    timers::{HAS_FIRED, period},
    zone::{Bound, Variable, ZERO},
};
use crate::chart::ClaimKind;

/// How many updates an [`Input::Stutter`] has.
pub(super) const STUTTER: usize = 4;

/// What kind of search is made.
#[derive(Clone, Copy, Default)]
pub(super) struct Mode {
    /// The `leaves` claim that is judged, with updates that come on time.
    pub(super) leaves: Option<usize>,
    /// Whether only what a machine can certainly do is followed. That is all that it can do, but for
    /// periods that are drawn or read, and chains that are cut.
    pub(super) is_strict: bool,
}

/// Where a path ends.
pub(super) struct End<'a> {
    pub(super) path: &'a Path,
    /// `None` if the path was only to find something out.
    pub(super) configuration: Option<&'a [u8]>,
    /// The greatest value that matters of each of its clocks.
    pub(super) ceilings: &'a [i64],
    pub(super) has_moved: bool,
}

pub(super) struct Stepper<'a> {
    pub(super) model: &'a Model<'a>,
    pub(super) budget: &'a Budget<'a>,
    pub(super) mode: Mode,
    host: StandIn<'a>,
    machine: Vec<u8>,
    ceilings: Vec<i64>,
}

impl Model<'_> {
    /// The configuration of a machine that has not started.
    pub(super) fn stopped(&self) -> Vec<u8> {
        let mut configuration = vec![0; usize::from(self.cursor_slot()) + 4];
        configuration.push(NONE);
        configuration
    }

    pub(super) fn view<'v>(&'v self, configuration: &'v [u8]) -> View<'v> {
        let mut cursor = Cursor::STOPPED;
        cursor.time_ms = configuration.word(self.cursor_slot());
        cursor.current = configuration[configuration.len() - 1];
        View::new(cursor, self.chart, &configuration[..self.stay_slot().into()])
    }

    /// [`NONE`], which has the any-state rules, and then the active states.
    fn rows(&self, configuration: &[u8]) -> SmallVec<[u8; 64]> {
        let view = self.view(configuration);
        let mut rows = smallvec![NONE];
        for lane in 0..self.chart.root.lanes {
            let mut row = view.leaf(lane);
            while row != NONE
                && let node = self.chart.node(row)
                && node.lane == lane
            {
                rows.push(row);
                row = node.parent;
            }
        }
        rows
    }

    /// An `every` that has fired, and whose periods are yet to be taken off. A configuration with
    /// one lies within a call.
    pub(super) fn unfinished_beat(&self, configuration: &[u8]) -> Option<TimerSlots> {
        let rows = self.has_beats.then(|| self.rows(configuration))?;
        rows.into_iter().flat_map(|row| &self.states[usize::from(row)].slots).find_map(|slot| {
            match *slot {
                Slot::Beat(timer) if configuration.word(timer.progress) & HAS_FIRED != 0 => {
                    Some(timer)
                }
                _ => None,
            }
        })
    }
}

impl<'a> Stepper<'a> {
    pub(super) fn new(model: &'a Model<'a>, budget: &'a Budget<'a>, mode: Mode) -> Self {
        let host = StandIn::new(model, budget, mode.is_strict);
        Self { model, budget, mode, host, machine: Vec::new(), ceilings: Vec::new() }
    }

    /// One whose paths have notes.
    pub(super) fn with_notes(mut self) -> Self {
        self.host.path.notes = Some(Vec::new());
        self
    }

    /// All that can be done to a configuration, but for what would be the same as another of them.
    pub(super) fn inputs(&self, configuration: &[u8]) -> Vec<Input> {
        let model = self.model;
        let view = self.model.view(configuration);
        let requested = model.requested.iter().copied();
        if !view.cursor.is_running() {
            return [Input::Start].into_iter().chain(requested.map(Input::Request)).collect();
        } else if model.unfinished_beat(configuration).is_some() {
            return vec![Input::Beat];
        }
        let mut is_taken = [false; 256];
        let mut may_trade = false;
        for row in model.rows(configuration) {
            let state = &model.states[usize::from(row)];
            state.events.iter().for_each(|&kind| is_taken[usize::from(kind)] = true);
            may_trade |= state.may_trade;
        }
        let kinds = 0..model.chart.events.iter().count();
        // An event that nothing takes still has the `always` rules tried.
        let ignored = kinds.clone().find(|&kind| !is_taken[kind]).filter(|_| model.has_always);
        let kinds = kinds.filter(|&kind| is_taken[kind]).chain(ignored);
        let mut inputs: Vec<_> = kinds.map(|kind| Input::Event(kind as u8)).collect();
        inputs.push(Input::Update);
        inputs.extend((may_trade && self.mode.leaves.is_none()).then_some(Input::Stutter));
        for row in requested {
            inputs.extend((!view.is_active(row)).then_some(Input::Request(row)));
            inputs.extend(view.push(row).is_ok().then_some(Input::Push(row)));
        }
        inputs.extend((!model.requested.is_empty() && view.pop().is_ok()).then_some(Input::Pop));
        inputs
    }

    /// Calls `visit` at the end of each path from a configuration with this many clocks, until that
    /// says to stop or the budget is spent. After either, the stepper is of no more use.
    pub(super) fn paths(
        &mut self,
        from: &[u8],
        clocks: Variable,
        input: Input,
        mut visit: impl FnMut(End<'_>) -> bool,
    ) {
        let held = self.model.view(from).held().count() as u8;
        while !self.budget.is_spent() {
            self.budget.spend(40 + 6 * usize::from(self.model.chart.root.lanes));
            self.machine.clear();
            self.machine.extend_from_slice(from);
            self.host.begin(input, clocks, held);
            self.perform(input);
            let goes_on = !matches!(input, Input::Glance | Input::Stutter);
            if goes_on {
                self.renumber();
            }
            let path = &self.host.path;
            let ceilings = &self.ceilings[..];
            let configuration = goes_on.then_some(&self.machine[..]);
            let has_moved = !self.host.moved.is_empty();
            if !visit(End { path, configuration, ceilings, has_moved }) || !self.host.path.advance()
            {
                break;
            }
        }
    }

    /// The ways in which time can pass before an update.
    ///
    /// An update that is on time skips no millisecond at which the machine would have had to move.
    pub(super) fn waits(&mut self, from: &[u8], clocks: Variable) -> Vec<Wait> {
        if self.mode.leaves.is_none() {
            return vec![Wait::ANY];
        }
        // The values of the clocks at which it need not.
        let mut calm: Vec<Vec<Bound>> = Vec::new();
        self.paths(from, clocks, Input::Glance, |end| {
            let bounds = end.path.action.bounds.iter().filter(|it| it.left.max(it.right) <= clocks);
            if !end.has_moved {
                let mut bounds: Vec<_> = bounds.copied().collect();
                while let Some(both) = calm.last().and_then(|last| joined(last, &bounds)) {
                    calm.pop();
                    bounds = both;
                }
                calm.push(bounds);
            }
            true
        });
        // They are to hold from the first millisecond of the wait to the last but one.
        let wait = |bounds: Vec<Bound>| {
            let bounds = bounds.into_iter().map(|it| Bound { most: it.most + 1, ..it });
            let (before, after) = bounds.partition(|it| it.left == ZERO);
            Wait { before, after, ..Wait::ANY }
        };
        calm.into_iter().map(wait).chain([Wait::up_to(1)]).collect()
    }

    /// Takes one path.
    fn perform(&mut self, input: Input) {
        match input {
            Input::Beat => return self.beat(),
            Input::Stutter => return self.stutter(),
            Input::Update => self.time_stay(),
            _ => {}
        }
        self.call(input.op(&self.model.view(&self.machine), 0));
    }

    fn call(&mut self, op: Op) {
        let model = self.model;
        let mut cursor = model.view(&self.machine).cursor;
        let memory = &mut self.machine[..model.stay_slot().into()];
        model.program.run_with(&mut cursor, memory, &mut self.host, op);
        self.machine.set_word(model.cursor_slot(), cursor.time_ms);
        self.machine.pop();
        self.machine.push(cursor.current);

        let view = model.view(&self.machine);
        for (index, (claim, formula)) in model.claims.iter().enumerate() {
            if claim.kind == ClaimKind::Never && self.mode.leaves.is_none() && formula.holds(&view)
            {
                self.host.path.mark(Mark::Broken(index as u16));
            }
        }
    }

    /// The claim that is judged, its state and its time, if that state is active.
    fn stay(&self) -> Option<(usize, u32, Unit)> {
        let index = self.mode.leaves?;
        let (claim, state) = &self.model.claims[index];
        let ClaimKind::Leaves(length, unit) = claim.kind else { return None };
        state.holds(&self.model.view(&self.machine)).then_some((index, length, unit))
    }

    /// Notes whether this update finds that state active for too long.
    fn time_stay(&mut self) {
        let Some((claim, length, unit)) = self.stay() else { return };
        let slot = self.model.stay_slot();
        let path = &mut self.host.path;
        let stay = self.machine.word(slot);
        let overstays = match unit {
            Unit::Ms => path.has_reached(stay as Variable, i64::from(length) + 1),
            Unit::Ticks => stay == length,
        };
        if overstays {
            path.mark(Mark::Broken(claim as u16));
        } else if unit == Unit::Ticks {
            self.machine.add(slot, 1);
        }
    }

    fn beat(&mut self) {
        let timer = self.model.unfinished_beat(&self.machine).expect("it is among the inputs");
        let period = i64::from(period(&timer, &self.machine).expect("it has fired by a period"));
        let since = self.machine.word(timer.progress) as Variable;
        let path = &mut self.host.path;
        let rest = match path.has_reached(since, period) {
            true => u32::from(path.offset(since, -period, -period)) | HAS_FIRED,
            false => since.into(),
        };
        self.machine.set_word(timer.progress, rest);
    }

    /// Looks for two rules that fire in turn, twice each.
    fn stutter(&mut self) {
        let mut updates = Vec::new();
        while updates.len() < STUTTER
            && updates.last().is_none_or(|moved: &Vec<u16>| !moved.is_empty())
        {
            self.host.begin_call();
            self.call(Op::Update(0));
            updates.push(self.host.moved.clone());
        }
        self.host.path.action.marks.clear();
        if let [first, second, third, fourth] = &updates[..] {
            for &a in first.iter().filter(|rule| third.contains(rule)) {
                for &b in
                    second.iter().filter(|&&b| fourth.contains(&b) && self.model.may_trade(a, b))
                {
                    self.host.path.mark(Mark::Trade(a.min(b), a.max(b)));
                }
            }
        }
    }

    /// Makes the machine a configuration again: numbers its clocks, and forgets what cannot matter.
    fn renumber(&mut self) {
        let model = self.model;
        let stay = self.stay();
        let held = model.view(&self.machine).held().count() as u8;
        let rows = if model.has_slots { model.rows(&self.machine) } else { SmallVec::new() };
        self.ceilings.clear();
        let Self { host, machine, ceilings, .. } = self;
        let mut number = |path: &mut Path, word: u32, ceiling: i64| {
            path.action.clocks.push(word as Variable);
            ceilings.push(ceiling);
            ceilings.len() as u32 | (word & HAS_FIRED)
        };
        let path = &mut host.path;
        for &slot in rows.iter().flat_map(|&row| &model.states[usize::from(row)].slots) {
            let (Slot::Clock { at, .. }
            | Slot::Ticks { at, .. }
            | Slot::Lasting(Lasting { slot: at, .. })
            | Slot::Beat(TimerSlots { progress: at, .. })
            | Slot::TickBeat(TimerSlots { progress: at, .. })) = slot;
            let word = machine.word(at);
            let word = match slot {
                Slot::Clock { ceiling, .. } => ceiling.map_or(0, |it| number(path, word, it)),
                Slot::Beat(timer) => {
                    number(path, word, i64::from(longest_period(&timer)) + model.longest)
                }
                Slot::Ticks { ceiling, .. } => word.min(ceiling),
                Slot::Lasting(Lasting { length, unit: Unit::Ms, .. }) if word != 0 => {
                    number(path, word, length.into())
                }
                Slot::Lasting(Lasting { length, .. }) => word.min(length.saturating_add(1)),
                Slot::TickBeat(timer) => {
                    match period(&timer, machine).filter(|&it| it != LONGEST) {
                        Some(period) if word >= period => period + word % period,
                        Some(_) => word,
                        None => word.min(longest_period(&timer).saturating_mul(2)),
                    }
                }
            };
            machine.set_word(at, word);
        }
        for at in 0..held {
            let slot = model.held_slot(at);
            let longest = model.longest_hold;
            let word = match machine.word(slot) {
                0 => continue,
                clock if at < host.held_before => clock,
                // A new one starts ahead by as much as its time is short of the longest.
                ms => path.offset(ZERO, longest - i64::from(ms), longest - i64::from(ms)).into(),
            };
            machine.set_word(slot, number(path, word, longest));
        }
        let word = match (stay, machine.word(model.stay_slot())) {
            (Some((_, length, Unit::Ms)), word) => number(path, word, i64::from(length) + 1),
            (Some((_, _, Unit::Ticks)), word) => word,
            (None, _) => 0,
        };
        machine.set_word(model.stay_slot(), word);
        self.budget.spend(2 * rows.len());
    }
}

/// The longest period of an `every` that is written. A function's counts as the shortest.
fn longest_period(timer: &TimerSlots) -> u32 {
    let (least, most) = lengths(timer);
    if most == LONGEST { least } else { most }
}

/// The bounds of two paths as one, if they differ at most in the way that they took at one fork.
fn joined(a: &[Bound], b: &[Bound]) -> Option<Vec<Bound>> {
    let Some(at) = a.iter().zip(b).position(|(a, b)| a != b) else {
        return (a == b).then(|| a.into());
    };
    (a[at] == b[at].negated() && a[at + 1..] == b[at + 1..])
        .then(|| [&a[..at], &a[at + 1..]].concat())
}
