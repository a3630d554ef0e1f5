//! The update of one set of active states, as steps that a crowd can take together.
//!
//! A plan only finds the machines for which an update does something. The engine takes each of those
//! over where the plan left it, so no rule of behaviour is written here.

use alloc::vec::Vec;

use super::{
    Cursor, DynHost, Host, Instance, Pending, Resume, ResumeAt, Slots, View, choice::best,
    extensions::is_in, select::Search,
};
use crate::{
    Cause,
    definition::{Hook, Length, NONE, Unit},
    table::{Chart, Effect, NO_INDEX, NO_SLOT, Rule, Test, TimerSlots, Trigger},
};

/// Each rule is followed by those of the later regions, up to so many.
const MOST_LATER: usize = 16;

/// The steps of an update, once the clocks have advanced. Machines only ever go forwards in them.
#[derive(Debug)]
pub struct Plan {
    /// Where each machine begins.
    pub first: Next,
    /// The steps.
    pub steps: Vec<Step>,
    /// Until the current state's clock reaches this, an update only adds time.
    pub idle_ms: u32,
    /// The slots of the clocks that are in memory.
    clocks: Vec<u8>,
    /// For each of the first four words of memory, all ones if it is a clock. `None` if none is.
    first_clocks: Option<[u32; 4]>,
}

/// One question, and where each answer leads.
///
/// An answer is a number. 0 is no, and any other carries what the engine needs to go on.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The question.
    pub question: Question,
    /// Where a yes leads.
    pub if_true: Next,
    /// Where a no leads.
    pub if_false: Next,
    /// Whether the answer is to be kept until the machine reaches the engine.
    pub keeps_answer: bool,
    /// The state whose callback or rule it is.
    pub state: u8,
    /// The slot of that state's clock. [`NO_SLOT`] if it is the one in the cursor.
    clock: u8,
}

/// What a [`Step`] asks.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// Does this `update` callback ask for a transition, or this guard say yes?
    Function(u16),
    /// Has the state's clock reached what this function returns?
    Delay(u16),
    /// Has the state's clock reached this?
    After(u32),
    /// Has the engine count ticks and periods. The answer is no.
    Count,
    /// Asks the engine a clause that needs the machine's memory.
    Clause(Test),
    /// Does a branch of this `best` win whose target is not active? The answer is its index.
    Best(u16),
    /// Nothing: the answer is yes. No machine comes to such a step of a finished plan.
    Jump,
}

/// Where a machine goes from a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Next {
    /// To the step at this index.
    Step(usize),
    /// Nowhere: its update is over.
    Done,
    /// To the engine.
    Engine(Handover),
}

/// Why a machine goes to the engine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handover {
    /// This state's `update` has asked for something.
    Asked(u8),
    /// The clauses of this rule have passed. The second is as in [`ResumeAt::Rule`].
    Passed(u16, Option<u16>),
    /// The branch that is the answer has won.
    Won,
}

impl Handover {
    /// Where the engine is to go on, for a machine whose kept answer is this.
    #[inline(always)]
    pub fn resume(self, answer: u32, dt_ms: u32) -> Resume {
        let at = match self {
            Self::Asked(state) => {
                Pending::from_answer(answer).map_or(ResumeAt::AfterUpdate(state), ResumeAt::Asked)
            }
            Self::Passed(rule, next) => ResumeAt::Rule(rule, answer.wrapping_sub(1), next),
            Self::Won => ResumeAt::Rule(answer as u16, 0, None),
        };
        Resume { dt_ms, is_tick: false, at }
    }
}

impl Step {
    /// The step that runs a callback of `state`, and is a yes if that asks for a transition.
    pub(super) fn callback(chart: &Chart, state: u8, function: u16) -> Self {
        let (question, clock) = (Question::Function(function), chart.node(state).clock);
        Self {
            question,
            if_true: Next::Done,
            if_false: Next::Done,
            keeps_answer: false,
            state,
            clock,
        }
    }

    /// Whether the clock of its state is the one in the cursor.
    #[inline(always)]
    pub fn is_of_current_state(&self) -> bool {
        self.clock == NO_SLOT
    }

    /// The clock of its state.
    #[inline(always)]
    pub fn clock(&self, cursor: &Cursor, memory: &[u8]) -> u32 {
        if self.is_of_current_state() { cursor.time_ms } else { memory.word(self.clock) }
    }

    /// The answer of a timer of `length`, when its state's clock reads `time_ms`.
    #[inline(always)]
    pub fn timer_answer(time_ms: u32, length: u32) -> u32 {
        time_ms.checked_sub(length).map_or(0, |overshoot| overshoot.saturating_add(1))
    }

    /// The answer of its function, which has `returned` a number and left a request `pending`.
    #[inline(always)]
    pub fn function_answer(&self, returned: u32, pending: Option<Pending>, time_ms: u32) -> u32 {
        match self.question {
            Question::Delay(_) => Self::timer_answer(time_ms, returned),
            _ => returned | Pending::answer(pending),
        }
    }
}

impl Instance<'_> {
    /// This machine's answer to a step that only the engine can ask.
    pub(crate) fn ask(&mut self, host: &mut dyn Host, step: &Step) -> u32 {
        self.state = step.state;
        match step.question {
            Question::Count => {
                self.count_time::<true>();
                0
            }
            Question::Best(choice) => best(self, &mut DynHost::<true>(host), choice)
                .filter(|(_, branch)| !branch.is_at_target(self))
                .map_or(0, |(index, _)| index.into()),
            Question::Clause(test) if !self.test(&mut DynHost::<true>(host), &test) => 0,
            _ => self.timer_value.saturating_add(1),
        }
    }
}

impl Pending {
    /// The answer of an `update` callback that has left this in the slot.
    #[inline(always)]
    pub fn answer(pending: Option<Self>) -> u32 {
        pending.map_or(0, |pending| (pending.cause as u32) << 8 | u32::from(pending.target))
    }

    /// The reverse of that.
    #[inline(always)]
    pub fn from_answer(answer: u32) -> Option<Self> {
        let causes =
            [Cause::Request, Cause::Restart, Cause::Push, Cause::Pop, Cause::Chain, Cause::Stop];
        let cause = causes.into_iter().find(|&cause| cause as u32 == answer >> 8)?;
        Some(Self::new(answer as u8, cause))
    }
}

impl Plan {
    /// The plan for every machine that has the same chart and active states as `view`.
    pub fn new(view: &View<'_>) -> Self {
        let mut planner = Planner { view, steps: Vec::new(), labels: Vec::new() };
        if [NONE].into_iter().chain(view.active_rows()).any(|row| counts(view.chart, row)) {
            planner.push_in_line(NONE, Question::Count, None);
        }
        for row in view.active_rows().filter(|&row| view.chart.has_update(row)) {
            let question = Question::Function(Chart::callback(row, Hook::Update));
            planner.push_in_line(row, question, Some(Next::Engine(Handover::Asked(row))));
        }
        for trigger in [Trigger::Always, Trigger::Poll] {
            for (index, rule) in rules(view, Search::new(view, trigger)) {
                let next_rule = planner.label();
                planner.rule(index, rule, next_rule, next_rule);
                planner.bind(next_rule);
            }
        }
        planner.finish()
    }

    /// Whether it has a clock besides the current state's.
    pub fn has_clocks(&self) -> bool {
        !self.clocks.is_empty()
    }

    /// Adds time to the clocks of a machine that has this plan, and returns that of its current state.
    #[inline(always)]
    pub fn advance(&self, cursor: &mut Cursor, memory: &mut [u8], dt_ms: u32) -> u32 {
        for &slot in &self.clocks {
            memory.add(slot, dt_ms);
        }
        cursor.advance(dt_ms);
        cursor.time_ms
    }

    /// [`advance`](Self::advance) for the clocks in a memory of just these bytes, with no loop.
    #[inline(always)]
    pub fn advance_small(&self, memory: &mut [u8; 16], dt_ms: u32) {
        if let Some(masks) = self.first_clocks {
            // All are read before any is written, so that the compiler can use one vector.
            let (words, _) = memory.as_chunks_mut::<4>();
            let sums: [u32; 4] = core::array::from_fn(|at| {
                u32::from_le_bytes(words[at]).saturating_add(dt_ms & masks[at])
            });
            words.copy_from_slice(&sums.map(u32::to_le_bytes));
        }
    }
}

/// Whether an update has something to count for a state.
fn counts(chart: &Chart, row: u8) -> bool {
    chart.node(row).ticks != NO_SLOT
        || chart.timers_of(row).any(|timer| timer.repeats)
        || chart.rules_of(row).any(|(_, rule)| chart.lasting(rule).is_some())
}

/// The rules that `search` tries if none of them fires.
fn rules<'v>(view: &View<'v>, mut search: Search) -> impl Iterator<Item = (u16, &'v Rule)> {
    let trigger = search.trigger;
    let states =
        core::iter::from_fn(move || search.next.inspect(|&state| search.step(view, state, false)));
    states
        .flat_map(|state| view.chart.rules_of(state))
        .filter(move |(_, rule)| rule.trigger == trigger && !rule.is_passed_over(view))
}

struct Planner<'v> {
    view: &'v View<'v>,
    /// Until it is finished, a [`Next::Step`] in them is the index of a label.
    steps: Vec<Step>,
    /// The step that each label stands before.
    labels: Vec<usize>,
}

impl Planner<'_> {
    fn label(&mut self) -> Next {
        self.labels.push(usize::MAX);
        Next::Step(self.labels.len() - 1)
    }

    fn bind(&mut self, label: Next) {
        if let Next::Step(label) = label {
            self.labels[label] = self.steps.len();
        }
    }

    fn push(
        &mut self,
        state: u8,
        question: Question,
        if_true: Next,
        if_false: Next,
        keeps_answer: bool,
    ) {
        let clock = self.view.chart.node(state).clock;
        self.steps.push(Step { question, if_true, if_false, keeps_answer, state, clock });
    }

    /// Adds a step whose no leads to the next one.
    fn push_in_line(&mut self, state: u8, question: Question, if_true: Option<Next>) {
        let next = self.label();
        self.push(state, question, if_true.unwrap_or(next), next, true);
        self.bind(next);
    }

    fn jump(&mut self, to: Next) {
        self.push(NONE, Question::Jump, to, to, false);
    }

    /// Adds the clauses of a rule, which go to `fails` unless they lead to the step after them.
    fn clauses(&mut self, rule: &Rule, fails: Next) {
        let clauses = self.view.chart.clauses_of(rule);
        let labels: Vec<Next> = (0..=clauses.len()).map(|_| self.label()).collect();
        let label = |at: u16| {
            if at == NO_INDEX { fails } else { labels[usize::from(at - rule.clauses.start)] }
        };
        for (clause, &own) in clauses.iter().zip(&labels) {
            self.bind(own);
            self.clause(rule.state, &clause.test, label(clause.if_true), label(clause.if_false));
        }
        self.bind(label(rule.clauses.end));
    }

    /// Adds a rule or a branch, which goes to `fails` if it does not pass.
    fn rule(&mut self, index: u16, rule: &Rule, fails: Next, next_rule: Next) {
        self.clauses(rule, fails);
        if rule.effect == Effect::Choose {
            for (index, branch) in self.view.chart.branches(index) {
                let next_branch = self.label();
                self.rule(index, branch, next_branch, next_rule);
                self.bind(next_branch);
            }
            self.jump(fails);
        } else if rule.effect == Effect::Best && rule.cause != Cause::Timeout && fails == next_rule
        {
            // With no timer, the answer that is kept is free for the winner.
            self.push(rule.state, Question::Best(index), Next::Engine(Handover::Won), fails, true);
        } else if rule.is_at_target(self.view) {
            self.jump(next_rule);
        } else {
            let next = self.later_regions(index, rule);
            self.jump(Next::Engine(Handover::Passed(index, next)));
        }
    }

    /// Adds the rules that are still tried once `first` has passed, so that a machine for which none
    /// of them does can take a route. `None` if the engine must try them.
    fn later_regions(&mut self, index: u16, first: &Rule) -> Option<u16> {
        let is_plain = |rule: &Rule| rule.effect == Effect::Go && !rule.repeats;
        if !self.view.chart.uses.regions || first.cause == Cause::Always || !is_plain(first) {
            return None;
        }
        let mut search = Search::at(Trigger::Poll, first.state);
        search.step(self.view, first.state, true);
        let later: Vec<_> = rules(self.view, search).collect();
        // Only the first rule's answer is kept.
        if later.len() > MOST_LATER || later.iter().any(|(_, it)| !is_plain(it) || it.carry) {
            return None;
        }
        let start = self.steps.len();
        for (next, rule) in later {
            let fails = self.label();
            self.clauses(rule, fails);
            self.jump(Next::Engine(Handover::Passed(index, Some(next))));
            self.bind(fails);
        }
        self.steps[start..].iter_mut().for_each(|step| step.keeps_answer = false);
        Some(NO_INDEX)
    }

    fn clause(&mut self, state: u8, test: &Test, if_true: Next, if_false: Next) {
        let question = match *test {
            Test::Guard(function) => Question::Function(function),
            Test::AfterRead(function) => Question::Delay(function),
            Test::After(ms) => Question::After(ms),
            Test::Timer(TimerSlots {
                length: Length::Fixed(least) | Length::Drawn(least, _),
                unit: Unit::Ms,
                repeats: false,
                ..
            }) => {
                // So that the machine can idle until then.
                let next = self.label();
                self.push(state, Question::After(least), next, if_false, false);
                self.bind(next);
                Question::Clause(*test)
            }
            Test::In(_) | Test::HasTag(_) => {
                return self.jump(if is_in(self.view, test) { if_true } else { if_false });
            }
            Test::Not | Test::And | Test::Or | Test::Weight(_) | Test::Margin(_) => {
                return self.jump(if_true);
            }
            _ => Question::Clause(*test),
        };
        let is_timer = matches!(test, Test::After(_) | Test::AfterRead(_) | Test::Timer(_));
        self.push(state, question, if_true, if_false, is_timer);
    }

    /// Turns labels into steps, and follows the jumps.
    fn finish(mut self) -> Plan {
        let mut landings = alloc::vec![Next::Done; self.steps.len() + 1];
        for (at, step) in self.steps.iter_mut().enumerate().rev() {
            for next in [&mut step.if_true, &mut step.if_false] {
                if let Next::Step(label) = *next {
                    *next = landings[self.labels[label]];
                }
            }
            landings[at] =
                if matches!(step.question, Question::Jump) { step.if_true } else { Next::Step(at) };
        }

        let (mut next, mut idle_ms) = (landings[0], u32::MAX);
        while let Next::Step(at) = next
            && let Step { question: Question::After(ms), clock: NO_SLOT, if_false, .. } =
                self.steps[at]
        {
            (next, idle_ms) = (if_false, idle_ms.min(ms));
        }
        let clocks = self.view.active_rows().map(|row| self.view.chart.node(row).clock);
        let clocks: Vec<_> = clocks.filter(|&slot| slot != NO_SLOT).collect();
        let first_clocks =
            [0, 4, 8, 12].map(|slot| if clocks.contains(&slot) { u32::MAX } else { 0 });
        Plan {
            first_clocks: (!clocks.is_empty()).then_some(first_clocks),
            clocks,
            first: landings[0],
            steps: self.steps,
            idle_ms: if next == Next::Done { idle_ms } else { 0 },
        }
    }
}
