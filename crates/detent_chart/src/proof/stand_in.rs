//! The host that the engine runs with in a search. It stands in for the chart's functions, and
//! forks the path wherever they could answer in more than one way.

use detent_core::{
    Cause, ErrorKind,
    host::{
        Chart, Move, Position, Trace,
        chart::{Length, Unit},
        search::{
            Decision, Effect, HeldOp, Host, Instance, NO_INDEX, Slots, StateKind, Test, Trigger,
        },
    },
};

use super::{
    budget::Budget,
    chain::Chain,
    formula::{Answers, Formula, Question, answer_to, asked_by, can_hold},
    model::Model,
    path::{Input, Mark, Note, Path},
    timers::Timers,
    zone::{Variable, ZERO},
};

pub(super) struct StandIn<'a> {
    model: &'a Model<'a>,
    budget: &'a Budget<'a>,
    is_strict: bool,
    pub(super) path: Path,
    chain: Chain,
    /// How many clocks the call found.
    clocks: Variable,
    /// The event that is sent, until the engine takes it.
    event: Option<u8>,
    /// What guards have said since the last callback, and patterns of this event.
    answers: Answers,
    patterns: Vec<Question>,
    /// How many of the held events were held before the call.
    pub(super) held_before: u8,
    /// The rules that have moved the machine in this call.
    pub(super) moved: Vec<u16>,
    /// Whether a function of the `best` being decided has given the winning score.
    has_winner: bool,
}

impl<'a> StandIn<'a> {
    pub(super) fn new(model: &'a Model<'a>, budget: &'a Budget<'a>, is_strict: bool) -> Self {
        Self {
            model,
            budget,
            is_strict,
            path: Path::default(),
            chain: Chain::default(),
            clocks: 0,
            event: None,
            answers: Vec::new(),
            patterns: Vec::new(),
            held_before: 0,
            moved: Vec::new(),
            has_winner: false,
        }
    }

    /// Begins a path, for a machine with this many clocks and held events.
    pub(super) fn begin(&mut self, input: Input, clocks: Variable, held: u8) {
        self.path.begin(input, clocks);
        self.clocks = clocks;
        self.held_before = held;
        self.event = input.event();
        self.answers.clear();
        self.begin_call();
    }

    pub(super) fn begin_call(&mut self) {
        self.chain.clear();
        self.moved.clear();
    }

    fn ask(&mut self, instance: &Instance<'_>, function: u16) -> bool {
        let question = self.model.questions[usize::from(function)];
        let answer = answer_to(question, &self.answers).unwrap_or_else(|| {
            self.budget.spend(8 + self.answers.len());
            let can_say = [false, true].map(|answer| {
                self.answers.push((question, answer));
                let can =
                    can_hold(&self.model.assumed, &instance.view(), &mut self.answers, self.budget);
                self.answers.pop();
                can
            });
            let answer = if can_say == [true; 2] { self.path.either() } else { can_say[1] };
            if can_say == [false; 2] {
                self.path.mark(Mark::Contradiction);
            }
            self.answers.push((question, answer));
            answer
        });
        self.chain.answered(question, answer);
        self.path.note(Note::Said(function, answer));
        answer
    }

    /// Something has happened that guards can see.
    fn forget(&mut self) {
        if self.path.action.input != Input::Stutter {
            self.answers.clear();
        }
    }

    fn draw(&mut self, instance: &Instance<'_>, choice: u16) -> u16 {
        let chart = self.model.chart;
        let weights = || weights(chart, choice).filter(|&(_, weight)| weight != Length::Fixed(0));
        let can_be_empty = weights().all(|(_, weight)| matches!(weight, Length::Read(_)));
        let ways = weights().count() as u32 + u32::from(can_be_empty);
        let drawn = weights().nth(self.path.fork(ways) as usize).map_or(NO_INDEX, |it| it.0);
        for (index, weight) in weights() {
            if let Length::Read(function) = weight {
                self.path.note(Note::Gave(function, u32::from(index == drawn).into()));
            }
        }
        self.path.note(Note::Drew(drawn));
        if ways > 1 {
            self.chain.drew();
        }
        self.passed(instance, drawn);
        drawn
    }

    /// What a branch's function gives as its score. One at most beats all else, and the rest give 0:
    /// that leads to every outcome that any scores could.
    fn score(&mut self, branch: u16) -> Option<u32> {
        let chart = self.model.chart;
        let choice = chart.rule(branch)?.choice;
        self.has_winner &= weights(chart, choice).next()?.0 != branch;
        let (_, Length::Read(function)) = weights(chart, choice).find(|it| it.0 == branch)? else {
            return None;
        };
        let fixed =
            weights(chart, choice).map(|(_, it)| if let Length::Fixed(it) = it { it } else { 0 });
        let to_beat = fixed.max()?.saturating_add(chart.margin(chart.rule(choice)?));
        let wins = !self.has_winner && self.path.either();
        let score = if wins { to_beat.saturating_add(1) } else { 0 };
        self.has_winner |= wins;
        self.path.note(Note::Gave(function, score.into()));
        self.chain.drew();
        Some(score)
    }

    /// Whether the time of a held event has run out. Those before it are still held.
    fn has_expired(&mut self, instance: &Instance<'_>, at: u8) -> bool {
        let model = self.model;
        let view = instance.view();
        let clock = |at: u8| view.memory.word(model.held_slot(at)) as Variable;
        let times = |at: u8| {
            let event = view.held().nth(at.into()).filter(|_| clock(at) != ZERO)?;
            model.hold_times.get(&event.kind)
        };
        // It outlasts an older one that is held for no longer.
        times(at).is_some_and(|own| (0..at).filter_map(times).all(|older| older.1 > own.0))
            && self.path.has_reached(clock(at), model.longest_hold)
    }

    /// A rule's clauses have passed, or a branch is drawn.
    fn passed(&mut self, instance: &Instance<'_>, index: u16) {
        let Some(rule) = self.model.chart.rule(index) else { return };
        // A branch does its job even if its target is active, by keeping the later ones from theirs.
        if rule.trigger == Trigger::Branch || rule.effect == Effect::Hold {
            self.path.mark(Mark::Fired(index));
        }
        if rule.effect == Effect::Push && instance.push(rule.target) == Err(ErrorKind::StackFull) {
            self.path.mark(Mark::StackFull(index));
        }
    }

    fn fired(&mut self, mut index: u16) {
        while let Some(rule) = self.model.chart.rule(index) {
            if rule.trigger != Trigger::Branch {
                self.path.mark(Mark::Fired(index));
                self.chain.fired(index);
            }
            index = rule.choice;
        }
    }

    fn moved(&mut self, instance: &Instance<'_>, step: &Move) {
        let chart = self.model.chart;
        self.budget.spend(24 + 2 * self.path.action.marks.len());
        self.fired(step.rule);
        self.moved.push(step.rule);
        for row in step.enters(chart) {
            self.path.mark(Mark::Entered(row));
            self.path.note(Note::Entered(row));
        }
        if self.model.assumed.iter().any(Formula::asks_for_a_state) {
            self.answers.clear();
        }

        let leaf = step.enter.to;
        let is_aimed_at = step.enter.cause == Cause::Pop
            || chart.rule(step.rule).is_some_and(|rule| rule.target == leaf)
            || [Input::Request(leaf), Input::Push(leaf)].contains(&self.path.action.input);
        let parent = chart.parent(leaf);
        let lane = chart.node(leaf).lane;
        if chart.node(leaf).kind == StateKind::Final
            && !is_aimed_at
            && chart.node(parent).initial != leaf
        {
            // One region may well be done before the others, but not the whole.
            let around = chart
                .outwards(parent)
                .take_while(|&row| chart.node(row).kind != StateKind::Parallel);
            let mut entered = around.take_while(|&row| row != step.kept_ahead);
            let remembers = |&row: &u8| {
                let node = chart.node(row);
                node.history.is_some()
                    && instance.memory.row(node.last_leaves, lane - node.lane) == leaf
            };
            entered
                .find(remembers)
                .into_iter()
                .for_each(|row| self.path.mark(Mark::ResumedDone(row)));
        }
    }
}

/// The branches of a `random` or a `best`, with their weights or scores.
fn weights(chart: &Chart, choice: u16) -> impl Iterator<Item = (u16, Length<u16>)> {
    chart.branches(choice).filter_map(|(index, branch)| Some((index, chart.weight(branch)?)))
}

impl Host for StandIn<'_> {
    fn call(&mut self, _: &mut Instance<'_>, function: u16) -> u32 {
        self.budget.spend(1);
        // Those past the states' callbacks are actions.
        if self.model.callbacks.get(usize::from(function)) != Some(&false) {
            self.forget();
        }
        0
    }

    fn open_event(&mut self) -> Option<u8> {
        self.event.take()
    }

    fn close_event(&mut self) {
        self.answers.retain(|(question, _)| !self.patterns.contains(question));
        self.patterns.clear();
    }

    fn waiting_events(&self) -> u16 {
        self.event.is_some().into()
    }

    fn held(&mut self, op: HeldOp) {
        if let HeldOp::Remove(at) = op {
            self.held_before -= u8::from(at < self.held_before.into());
        }
    }

    fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>) {
        match trace {
            Trace::Moved(step) => self.moved(instance, step),
            Trace::Stayed(rule, _) => self.fired(rule),
            Trace::Dropped(ErrorKind::Loop, _) => self.chain.overflowed(instance, &mut self.path),
            _ => {}
        }
    }

    fn decide(&mut self, instance: &mut Instance<'_>, decision: Decision<'_>) -> Option<u32> {
        self.budget.spend(4);
        let (model, is_strict) = (self.model, self.is_strict);
        match decision {
            Decision::Clause(_, Test::Event(_)) => None,
            Decision::Clause(_, test) if let Some(function) = asked_by(*test) => {
                if matches!(test, Test::Pattern(_)) {
                    self.patterns.push(model.questions[usize::from(function)]);
                }
                Some(self.ask(instance, function).into())
            }
            Decision::Clause(rule, test) => {
                // An update that comes on time begins the count of a guard that passes.
                if matches!(test, Test::Lasted(it) if it.unit == Unit::Ms && instance.memory.word(it.slot) == 0)
                    && self.path.action.input == Input::Glance
                {
                    self.moved.push(rule);
                }
                let mut timers = Timers { path: &mut self.path, instance, is_strict };
                timers.test(test, model.carries[usize::from(rule)]).map(u32::from)
            }
            Decision::Length(timer) => {
                Timers { path: &mut self.path, instance, is_strict }.begin_visit(timer)
            }
            Decision::Draw(choice) => Some(self.draw(instance, choice).into()),
            Decision::Score(branch) => self.score(branch),
            Decision::Expiry(at) => Some(self.has_expired(instance, at as u8).into()),
            Decision::Step => {
                self.chain.is_cut(instance, &self.answers, self.clocks, &mut self.path).then_some(1)
            }
            Decision::Passed(rule) => {
                self.passed(instance, rule);
                None
            }
        }
    }
}
