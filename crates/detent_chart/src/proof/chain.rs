//! Notices when the transitions of one call go round in a circle.

use std::hash::{BuildHasher, Hash, Hasher};

use detent_core::host::{
    Position,
    search::{Instance, NO_SLOT, Slots, Trigger},
};
use foldhash::fast::FixedState;

use super::{
    formula::{Answers, Question, answer_to},
    path::{Mark, Path},
    zone::Variable,
};

/// What has happened so far in one call.
#[derive(Default)]
pub(super) struct Chain {
    events: Vec<Event>,
    /// How many steps have fired a rule, and whether the last one did.
    steps: usize,
    has_news: bool,
    /// A hash of the machine after each step, and how many events there had been.
    seen: Vec<(u64, usize)>,
    has_circled: bool,
    is_cut: bool,
}

#[derive(Clone, Copy)]
enum Event {
    Fired(u16),
    Answered(Question, bool),
    Drew,
}

impl Chain {
    pub(super) fn clear(&mut self) {
        self.events.clear();
        self.seen.clear();
        self.steps = 0;
        self.has_news = false;
        self.has_circled = false;
        self.is_cut = false;
    }

    pub(super) fn fired(&mut self, rule: u16) {
        self.events.push(Event::Fired(rule));
        self.has_news = true;
    }

    pub(super) fn answered(&mut self, question: Question, answer: bool) {
        self.events.push(Event::Answered(question, answer));
    }

    pub(super) fn drew(&mut self) {
        self.events.push(Event::Drew);
    }

    /// Whether the call ends here, between two steps. The engine would cut a circle somewhere, so
    /// the second time round the path forks at each step. The call found this many `clocks`.
    pub(super) fn is_cut(
        &mut self,
        instance: &Instance<'_>,
        answers: &Answers,
        clocks: Variable,
        path: &mut Path,
    ) -> bool {
        self.steps += usize::from(self.has_news);
        if !std::mem::take(&mut self.has_news) || self.is_cut || self.steps < 2 {
            return self.is_cut;
        }
        let hash = hash(instance, answers, clocks);
        match self.seen.iter().find(|it| it.0 == hash) {
            Some(_) if self.has_circled => self.is_cut = true,
            Some(&(_, start)) => {
                self.blame(start, instance, path);
                self.seen.clear();
                self.has_circled = true;
                path.action.is_loose = true;
            }
            None => self.is_cut = self.has_circled && path.either(),
        }
        self.seen.push((hash, self.events.len()));
        self.is_cut
    }

    /// The engine has cut a chain that is too long.
    pub(super) fn overflowed(&self, instance: &Instance<'_>, path: &mut Path) {
        if !self.has_circled {
            self.blame(0, instance, path);
        }
    }

    /// Marks the first rule of the chain from `start` on, unless it goes on only by luck or while
    /// a guard keeps changing its mind.
    fn blame(&self, start: usize, instance: &Instance<'_>, path: &mut Path) {
        let mut answers = Answers::new();
        let mut rules = Vec::new();
        for &event in &self.events[start..] {
            match event {
                Event::Fired(rule) => rules.push(rule),
                Event::Answered(question, answer)
                    if answer_to(question, &answers) != Some(!answer) =>
                {
                    answers.push((question, answer));
                }
                Event::Answered(..) | Event::Drew => return,
            }
        }
        let goes_on = |&index: &u16| {
            let rule = instance.chart().rule(index);
            rule.is_some_and(|it| matches!(it.trigger, Trigger::Always | Trigger::Done))
        };
        if let Some(rule) = rules.into_iter().filter(goes_on).min() {
            path.mark(Mark::Endless(rule));
        }
    }
}

/// A hash of all that decides how a call goes on. Clocks that began in it are all alike.
fn hash(instance: &Instance<'_>, answers: &Answers, clocks: Variable) -> u64 {
    let view = instance.view();
    let mut hasher = FixedState::default().build_hasher();
    for row in view.active_rows() {
        let ticks = view.memory.word(view.chart.node(row).ticks);
        (row, view.clock(row).min(u32::from(clocks) + 1), ticks).hash(&mut hasher);
    }
    // History comes first among what outlasts visits.
    let histories = (0..view.chart.labels.len()).map(|row| view.chart.node(row as u8).last_leaves);
    let lasting = histories.fold(NO_SLOT, u8::min).min(view.chart.memory.stack);
    (view.memory.get(usize::from(lasting)..), answers).hash(&mut hasher);
    instance.hash_work_left(&mut hasher);
    hasher.finish()
}
