//! The conditions of claims and assumptions, and the guards that they speak of.

use detent_core::host::{NONE, Position, View, chart::Condition, search::Test};
use indexmap::IndexSet;

use super::budget::Budget;
use crate::{chart::Name, names::NameSet};

/// A guard or a pattern with its arguments. Those that are written alike are one.
pub(super) type Question = u16;

/// What each has answered.
pub(super) type Answers = Vec<(Question, bool)>;

/// The text of each [`Question`], without the spaces outside its quotes.
#[derive(Clone, Default)]
pub(super) struct Questions(IndexSet<String>);

impl Questions {
    pub(super) fn add(&mut self, text: &str) -> Question {
        self.0.insert_full(without_spaces(text)).0 as Question
    }

    pub(super) fn has(&self, text: &str) -> bool {
        self.0.contains(&without_spaces(text))
    }
}

fn without_spaces(text: &str) -> String {
    let quoted = text.find(['"', '\'']).unwrap_or(text.len());
    text[..quoted].split_whitespace().chain([&text[quoted..]]).collect()
}

pub(super) enum Formula {
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    Says(Question),
    /// One of these states is active.
    In(Vec<u8>),
}

/// The name of each state and of each use of a tag, with its row.
pub(super) fn states_and_tags(view: View<'_>) -> impl Iterator<Item = (&str, u8)> {
    let states = (0..NONE).map_while(move |row| Some((view.name(row)?, row)));
    states.flat_map(move |(name, row)| {
        [name].into_iter().chain(view.chart.tags_of(row)).map(move |it| (it, row))
    })
}

impl Formula {
    /// Reads one operand of a condition that has no mistakes.
    pub(super) fn new(
        parts: &mut std::slice::Iter<'_, Condition<Name>>,
        view: View<'_>,
        questions: &mut Questions,
    ) -> Self {
        let part = parts.next().expect("each operator has its operands");
        let mut operand = || Self::new(parts, view, questions);
        match part {
            Condition::Not => Self::Not(operand().into()),
            Condition::And => Self::And([operand(), operand()].into()),
            Condition::Or => Self::Or([operand(), operand()].into()),
            Condition::Function(name) => Self::Says(questions.add(&name.text)),
            Condition::In(name) => {
                let meant = NameSet::new(states_and_tags(view).map(|it| it.0)).resolve(&name.text);
                let named = states_and_tags(view).filter(|it| Some(it.0) == meant);
                Self::In(named.map(|(_, row)| row).collect())
            }
        }
    }

    /// Whether one that is only about states is true of a machine.
    pub(super) fn holds(&self, view: &View<'_>) -> bool {
        self.value(view, &[]) == Ok(true)
    }

    pub(super) fn asks_for_a_state(&self) -> bool {
        match self {
            Self::Not(operand) => operand.asks_for_a_state(),
            Self::And(operands) | Self::Or(operands) => operands.iter().any(Self::asks_for_a_state),
            Self::Says(_) => false,
            Self::In(_) => true,
        }
    }

    /// Whether it is true, or a question that is yet to be answered.
    fn value(&self, view: &View<'_>, answers: &[(Question, bool)]) -> Result<bool, Question> {
        let joined = |[left, right]: &[Self; 2], decisive| match left.value(view, answers) {
            Ok(value) if value == decisive => Ok(decisive),
            Ok(_) => right.value(view, answers),
            open if right.value(view, answers) != Ok(decisive) => open,
            Err(_) => Ok(decisive),
        };
        match self {
            Self::Not(operand) => operand.value(view, answers).map(|value| !value),
            Self::And(operands) => joined(operands, false),
            Self::Or(operands) => joined(operands, true),
            Self::Says(question) => answer_to(*question, answers).ok_or(*question),
            Self::In(rows) => Ok(rows.iter().any(|&row| view.is_active(row))),
        }
    }
}

pub(super) fn answer_to(question: Question, answers: &[(Question, bool)]) -> Option<bool> {
    answers.iter().find(|it| it.0 == question).map(|it| it.1)
}

/// Whether the questions that are still open can be answered so that all `formulas` are true.
pub(super) fn can_hold(
    formulas: &[Formula],
    view: &View<'_>,
    answers: &mut Answers,
    budget: &Budget<'_>,
) -> bool {
    budget.spend(16 * formulas.len());
    let mut open = None;
    for formula in formulas {
        match formula.value(view, answers) {
            Ok(false) => return false,
            Ok(true) => {}
            Err(question) => open = open.or(Some(question)),
        }
    }
    let Some(question) = open.filter(|_| !budget.is_spent()) else { return true };
    [false, true].into_iter().any(|answer| {
        answers.push((question, answer));
        let can_hold = can_hold(formulas, view, answers, budget);
        answers.pop();
        can_hold
    })
}

/// The function that a clause asks, if it is a guard or a pattern.
pub(super) fn asked_by(test: Test) -> Option<u16> {
    if let Test::Guard(function) | Test::Pattern(function) = test { Some(function) } else { None }
}
