//! What the checker finds unasked.

use std::fmt;

use detent_core::host::{
    Chart, NONE, Position, View,
    search::{Effect, Rule, StateKind, Test, Trigger},
};

use super::{
    findings::{Subject, describe_rule},
    inquiry::{Goal, Inquiry, Verdict},
    model::Model,
    path::{Action, Mark},
    search::Options,
    stepper::Mode,
};
use crate::{chart::ClaimKind, run::Run};

pub(super) type Warning = (Subject, String, Option<Run>);

/// What looks like a mistake in the chart of an inquiry.
pub(super) fn all(inquiry: &Inquiry<'_>) -> Vec<Warning> {
    let model = inquiry.graph.stepper.model;
    let mut warner = Warner { inquiry, model, chart: model.chart, found: Vec::new() };
    // With no rules at all, it is plain that code makes every transition.
    if !model.chart.rules.is_empty() {
        if inquiry.search.is_complete {
            warner.unreachable_states();
            warner.dead_rules();
            warner.dead_ends();
            warner.clogged_queue();
        }
        inquiry.search.marks.keys().for_each(|&mark| warner.mark(mark));
    }
    warner.found
}

struct Warner<'i, 'a> {
    inquiry: &'i Inquiry<'a>,
    model: &'a Model<'a>,
    chart: &'a Chart,
    found: Vec<Warning>,
}

impl<'a> Warner<'_, 'a> {
    fn name(&self, row: u8) -> &'a str {
        self.model.name(row)
    }

    fn rule(&self, index: u16) -> String {
        describe_rule(self.chart, index)
    }

    fn rows(&self) -> impl Iterator<Item = u8> + use<> {
        (0..self.chart.labels.len()).map(|row| row as u8)
    }

    fn children(&self, row: u8) -> impl Iterator<Item = u8> {
        self.rows().filter(move |&child| self.chart.parent(child) == row)
    }

    fn has(&self, mark: Mark) -> bool {
        self.inquiry.search.marks.contains_key(&mark)
    }

    fn is_ever_active(&self, row: u8) -> bool {
        row == NONE || self.has(Mark::Entered(row))
    }

    /// Warns of something that has been shown to happen.
    fn warn_if(&mut self, verdict: Verdict, subject: Subject, message: impl fmt::Display) {
        if let Verdict::Happens(run) = verdict {
            self.found.push((subject, message.to_string(), Some(run)));
        }
    }

    fn unreachable_states(&mut self) {
        for row in self.rows() {
            if !self.is_ever_active(row) && self.is_ever_active(self.chart.parent(row)) {
                let message = format!(
                    "state `{}` is unreachable: add a rule that leads to it or, if code asks for \
                     it, mark it `requested`",
                    self.name(row)
                );
                self.found.push((Subject::State(row), message, None));
            }
        }
    }

    fn dead_rules(&mut self) {
        for (index, rule) in (0..).zip(self.chart.rules.iter()) {
            let is_alive = |index: u16, rule: &Rule| {
                rule.trigger == Trigger::Initial || self.has(Mark::Fired(index))
            };
            let choice_is_alive =
                self.chart.rule(rule.choice).is_none_or(|it| is_alive(rule.choice, it));
            if self.is_ever_active(rule.state) && choice_is_alive && !is_alive(index, rule) {
                let message = format!("{} can never fire: {}", self.rule(index), self.cure(rule));
                self.found.push((Subject::Rule(index), message, None));
            }
        }
    }

    fn cure(&self, rule: &Rule) -> &'static str {
        let asks = |test: Test| matches!(test, Test::In(_) | Test::HasTag(_));
        let is_parallel = self.chart.node(rule.state).kind == StateKind::Parallel;
        let is_passed_over = rule.trigger != Trigger::Event
            && rule.target != NONE
            && !rule.reenter
            && rule.state != NONE
            && self.chart.contains(rule.target, rule.state);
        match rule.trigger {
            Trigger::Done if !self.can_be_done(rule.state) && is_parallel => {
                "give each of the state's regions a `final` child"
            }
            Trigger::Done if !self.can_be_done(rule.state) => "give the state a `final` child",
            _ if is_passed_over => "its target is always active, so add `reenter`",
            _ if rule.effect == Effect::Pop => {
                "push its state by a rule or, if code pushes it, mark it `requested`"
            }
            _ if self.chart.clauses_of(rule).iter().any(|it| asks(it.test)) => {
                "another rule goes first, or its guard is never true; if code asks for a state that \
                 it needs, mark that `requested`"
            }
            _ => {
                "another rule always goes first, or its guard or its time never comes; reorder the rules, or remove it"
            }
        }
    }

    fn can_be_done(&self, row: u8) -> bool {
        match self.chart.node(row).kind {
            StateKind::Parallel => self.children(row).all(|region| self.can_be_done(region)),
            _ => self.children(row).any(|it| self.chart.node(it).kind == StateKind::Final),
        }
    }

    /// Whether it is a mistake for a machine never to leave a leaf. Of a final one, its parent is
    /// judged.
    fn must_be_left(&self, leaf: u8) -> Option<u8> {
        let is_final = self.chart.node(leaf).kind == StateKind::Final;
        let row = if is_final { self.chart.parent(leaf) } else { leaf };
        let parent = self.chart.parent(row);
        let has_rival = self.chart.node(parent).kind != StateKind::Parallel
            && self.children(parent).count() > 1;
        (row != NONE && has_rival).then_some(row)
    }

    fn dead_ends(&mut self) {
        let mut judged: Vec<_> = self.rows().map(|leaf| self.must_be_left(leaf)).collect();
        judged.resize(256, None);
        let claims = &self.model.claims;
        for lane in 0..self.chart.root.lanes {
            let blame = |view: &View<'_>| {
                // To claim that a state can be reached from everywhere is to say that it may end there.
                let is_meant = claims
                    .iter()
                    .any(|(it, goal)| it.kind == ClaimKind::CanReach && goal.holds(view));
                judged[usize::from(view.leaf(lane))]
                    .filter(|_| !is_meant && !view.is_finished())
                    .map(u16::from)
            };
            let is_reached = |from: &View<'_>, action: &Action, to: &View<'_>| {
                // To be back by the end of the call is still to have been away.
                let is_elsewhere = |&mark: &Mark| matches!(mark, Mark::Entered(row) if from.chart.node(row).lane == lane && !from.is_active(row));
                from.leaf(lane) != to.leaf(lane) || action.marks.iter().any(is_elsewhere)
            };
            for (row, verdict) in
                self.inquiry.of_traps(&Goal { is_reached: &is_reached, blame: &blame })
            {
                let (row, name) = (row as u8, self.name(row as u8));
                let cure = match self.chart.node(row).is_leaf() {
                    true => "add a rule that leads out of it, or make it `final`",
                    false => "give it a `done` rule",
                };
                let message = format_args!(
                    "the machine can get stuck in `{name}`: {cure}; if code moves it on, mark the \
                     state that it asks for `requested`"
                );
                self.warn_if(verdict, Subject::State(row), message);
            }
        }
    }

    /// Events can come faster than any queue is emptied, so only one that stays full is a mistake.
    fn clogged_queue(&mut self) {
        let chart = self.chart;
        let places = usize::from(self.chart.memory.queue);
        if places == 0 {
            return;
        }
        let blame = |view: &View<'_>| {
            let oldest =
                Test::Event(view.held().next().filter(|_| view.held().count() == places)?.kind);
            let mut rules =
                [NONE].into_iter().chain(view.active_rows()).flat_map(|it| chart.rules_of(it));
            let holds = |rule: &Rule| {
                rule.effect == Effect::Hold && chart.clauses_of(rule)[0].test == oldest
            };
            rules.find(|(_, rule)| holds(rule)).map(|(index, _)| index)
        };
        let is_reached =
            |from: &View<'_>, _: &Action, to: &View<'_>| to.held().count() < from.held().count();
        for (rule, verdict) in
            self.inquiry.of_traps(&Goal { is_reached: &is_reached, blame: &blame })
        {
            let message = format!(
                "{} can fill the queue for good: add a rule that takes the event, or hold it `for` a time",
                self.rule(rule)
            );
            self.warn_if(verdict, Subject::Rule(rule), message);
        }
    }

    fn mark(&mut self, mark: Mark) {
        let (subject, message) = match mark {
            Mark::StackFull(rule) => (
                Subject::Rule(rule),
                format!(
                    "{} can find the stack full: leave what is pushed by `pop`, or keep the rule \
                     from firing there",
                    self.rule(rule)
                ),
            ),
            Mark::Endless(rule) => (
                Subject::Rule(rule),
                format!(
                    "{} is in a chain that may not end, so that the machine never rests: give one \
                     of its rules a guard that excludes the others, or a time",
                    self.rule(rule)
                ),
            ),
            Mark::Trade(first, second) => (
                Subject::Rule(second),
                format!(
                    "{} and {} can trade places on every update: list them in one `choose`, or \
                     make their guards exclude each other; if they do, say so with `assume`",
                    self.rule(first),
                    self.rule(second)
                ),
            ),
            Mark::ResumedDone(row) => (
                Subject::State(row),
                format!(
                    "the history of `{}` can resume it as already done: remove the `history`, or \
                     lead to its first child when it is to begin again",
                    self.name(row)
                ),
            ),
            _ => return,
        };
        let verdict = match mark {
            Mark::StackFull(_) if !self.model.requested.is_empty() => {
                let options = Options { until: Some(mark), by_rules_only: true };
                let budget = self.inquiry.graph.stepper.budget;
                Inquiry::new(self.model, budget, Mode::default(), options).of_mark(mark)
            }
            _ => self.inquiry.of_mark(mark),
        };
        self.warn_if(verdict, subject, message);
    }
}
