//! The checks on a table. They run at compile time for the macro, and at run time for the rest.

use core::fmt;

use super::outline::{Action, Outline, same};
use crate::limits::{DEPTH, HISTORY_STATES, RULES, STACK, STATES};

/// What is wrong with a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TableErrorKind {
    /// It has no states.
    Empty,
    /// It has more than 255 states.
    TooManyStates,
    /// It has more than 4,096 rules.
    TooManyRules,
    /// More than 32 of its states have history.
    TooManyHistories,
    /// It declares a stack deeper than 8.
    StackTooDeep,
    /// It starts in a state that it does not have.
    UnknownStart,
    /// A state is listed twice.
    DuplicateState,
    /// A state's parent is not in the table.
    UnknownParent,
    /// A state lies inside itself.
    ParentCycle,
    /// A state is more than 8 levels deep.
    TooDeep,
    /// A parent names no initial child.
    MissingInitial,
    /// A state's initial state is not its child.
    InitialNotChild,
    /// A state has history and no children.
    HistoryOnLeaf,
    /// A rule's target is not in the table.
    UnknownTarget,
    /// A rule waits for an event that the machine type does not have.
    UnknownEvent,
    /// A rule has no event, guard or time.
    NoTrigger,
    /// A rule has both an event and a time.
    EventAndTime,
    /// A rule says `carry` and has no time.
    CarryWithoutTime,
    /// A rule pushes or pops, and the table declares no stack.
    NoStack,
}

/// One mistake in an [`Outline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault<'a> {
    /// What is wrong.
    pub kind: TableErrorKind,
    /// The state at fault, or the table if it is the whole.
    pub subject: &'a str,
    /// The other name involved, or "".
    pub other: &'a str,
    /// The row at fault. `None` for the table and its any-state rules.
    pub row: Option<usize>,
    /// The rule at fault.
    pub rule: Option<usize>,
}

impl<'a> Fault<'a> {
    /// The message in pieces, since const code cannot format.
    const fn pieces(&self) -> [&'a str; 5] {
        use TableErrorKind::*;
        let (before, after) = match self.kind {
            Empty => ("` has no states: add at least one", ""),
            TooManyStates => ("` has more than 255 states: split it into several machines", ""),
            TooManyRules => ("` has more than 4096 rules: move shared rules to a parent", ""),
            TooManyHistories => ("` has more than 32 states with history: remove some", ""),
            StackTooDeep => ("` declares a stack deeper than 8: lower it", ""),
            UnknownStart => ("` starts in `", "`, which is not in the table: add it"),
            DuplicateState => ("` is listed twice: remove one, or rename it", ""),
            UnknownParent => ("` has the parent `", "`, which is not in the table: add it"),
            ParentCycle => ("` lies inside itself: break the cycle of parents", ""),
            TooDeep => ("` is more than 8 levels deep: flatten its parents", ""),
            MissingInitial => ("` has children but no `initial`: name one, such as `", "`"),
            InitialNotChild => {
                ("` has the initial state `", "`, which is not its child: name a child")
            }
            HistoryOnLeaf => ("` has history but no children: move `history` to its parent", ""),
            UnknownTarget => {
                ("` has a rule that goes to `", "`, which is not in the table: add it")
            }
            UnknownEvent => (
                "` has a rule on `",
                "`, which is not an event of this machine type: use a variant of its `Event`",
            ),
            NoTrigger => {
                ("` has a rule that nothing triggers: give it `on`, `when` or `after`", "")
            }
            EventAndTime => ("` has a rule with both `on` and `after`: make it two rules", ""),
            CarryWithoutTime => ("` has a rule with `carry` but no `after`: remove `carry`", ""),
            NoStack => ("` has a rule that pushes or pops: declare the depth of the `stack`", ""),
        };
        let noun = if self.row.is_some() { "state `" } else { "table `" };
        [noun, self.subject, before, if after.is_empty() { "" } else { self.other }, after]
    }

    /// Stops the compiler with this fault's message.
    pub(super) const fn fail(&self) -> ! {
        let pieces = self.pieces();
        let mut text = [0; 1024];
        let (mut piece, mut len) = (0, 0);
        while piece < pieces.len() {
            let bytes = pieces[piece].as_bytes();
            if len + bytes.len() <= text.len() {
                text.split_at_mut(len).1.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
                len += bytes.len();
            }
            piece += 1;
        }
        match core::str::from_utf8(text.split_at(len).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => unreachable!(),
        }
    }
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces().iter().try_for_each(|piece| write!(f, "{}", crate::recorder::OneLine(piece)))
    }
}

/// A walk over everything in an outline that can be wrong.
pub struct Faults<'o, 'a> {
    outline: &'o Outline<'o, 'a>,
    /// The state last checked. `None` before the first, which is the turn of the any-state rules.
    row: Option<usize>,
    rule: usize,
    rules_end: usize,
    began: bool,
    too_big: bool,
}

impl<'a> Faults<'_, 'a> {
    /// [`Iterator::next`] for const code.
    pub(super) const fn next_fault(&mut self) -> Option<Fault<'a>> {
        let outline = self.outline;
        loop {
            let mut rule = None;
            let found = if !self.began {
                self.began = true;
                outline.check_whole()
            } else if self.too_big {
                return None;
            } else if self.rule < self.rules_end {
                rule = Some(self.rule);
                self.rule += 1;
                outline.check_rule(self.rule - 1)
            } else {
                let row = if let Some(row) = self.row { row + 1 } else { 0 };
                if row >= outline.states.len() {
                    return None;
                }
                self.row = Some(row);
                self.rules_end += outline.states[row].rules;
                outline.check_state(row)
            };
            if let Some((kind, other)) = found {
                let subject =
                    if let Some(row) = self.row { outline.states[row].name } else { outline.name };
                return Some(Fault { kind, subject, other, row: self.row, rule });
            }
        }
    }
}

impl<'a> Iterator for Faults<'_, 'a> {
    type Item = Fault<'a>;

    fn next(&mut self) -> Option<Fault<'a>> {
        self.next_fault()
    }
}

type Found<'a> = Option<(TableErrorKind, &'a str)>;

impl<'a> Outline<'_, 'a> {
    /// The first mistake of the whole, of each state and of each rule, in written order. An
    /// outline past the limit of states or of rules gives only that.
    pub const fn faults<'o>(&'o self) -> Faults<'o, 'a> {
        let too_big = self.states.len() > STATES || self.rules.len() > RULES;
        Faults {
            outline: self,
            row: None,
            rule: 0,
            rules_end: self.any_rules,
            began: false,
            too_big,
        }
    }

    const fn check_whole(&self) -> Found<'a> {
        let (mut row, mut histories) = (0, 0);
        while row < self.states.len() {
            histories += self.states[row].history.is_some() as usize;
            row += 1;
        }
        let kind = match self.initial {
            _ if self.states.is_empty() => TableErrorKind::Empty,
            _ if self.states.len() > STATES => TableErrorKind::TooManyStates,
            _ if self.rules.len() > RULES => TableErrorKind::TooManyRules,
            _ if histories > HISTORY_STATES => TableErrorKind::TooManyHistories,
            _ if self.stack > STACK => TableErrorKind::StackTooDeep,
            Some(initial) if self.row(initial).is_none() => {
                return Some((TableErrorKind::UnknownStart, initial));
            }
            _ => return None,
        };
        Some((kind, ""))
    }

    const fn check_state(&self, row: usize) -> Found<'a> {
        let state = &self.states[row];
        if let Some(parent) = state.parent
            && self.row(parent).is_none()
        {
            return Some((TableErrorKind::UnknownParent, parent));
        }

        let (mut above, mut levels) = (self.parent(row), 1);
        while let Some(ancestor) = above {
            if same(self.states[ancestor].name, state.name) {
                return Some((TableErrorKind::ParentCycle, ""));
            }
            if levels > self.states.len() {
                // It hangs off a cycle, which the members report.
                return None;
            }
            (above, levels) = (self.parent(ancestor), levels + 1);
        }
        if matches!(self.row(state.name), Some(first) if first != row) {
            return Some((TableErrorKind::DuplicateState, ""));
        }
        if levels == DEPTH + 1 {
            return Some((TableErrorKind::TooDeep, ""));
        }

        match (state.initial, self.child(state.name, None)) {
            (Some(initial), _) if self.child(state.name, Some(initial)).is_none() => {
                Some((TableErrorKind::InitialNotChild, initial))
            }
            (None, Some(child)) => Some((TableErrorKind::MissingInitial, child)),
            (None, None) if state.history.is_some() => Some((TableErrorKind::HistoryOnLeaf, "")),
            _ => None,
        }
    }

    /// The first child of `parent`, or its child called `name`.
    const fn child(&self, parent: &str, name: Option<&str>) -> Option<&'a str> {
        let mut row = 0;
        while row < self.states.len() {
            let state = &self.states[row];
            if matches!(state.parent, Some(its) if same(its, parent))
                && !matches!(name, Some(name) if !same(name, state.name))
            {
                return Some(state.name);
            }
            row += 1;
        }
        None
    }

    const fn check_rule(&self, index: usize) -> Found<'a> {
        let rule = &self.rules[index];
        if !matches!(rule.action, Action::Pop) && self.row(rule.target).is_none() {
            return Some((TableErrorKind::UnknownTarget, rule.target));
        }
        let kind = match (rule.event, rule.guard, rule.after) {
            (Some(event), ..) if self.event(event).is_none() => {
                return Some((TableErrorKind::UnknownEvent, event));
            }
            (None, None, None) => TableErrorKind::NoTrigger,
            (Some(_), _, Some(_)) => TableErrorKind::EventAndTime,
            (.., None) if rule.carry => TableErrorKind::CarryWithoutTime,
            _ if self.stack == 0 && !matches!(rule.action, Action::Go) => TableErrorKind::NoStack,
            _ => return None,
        };
        Some((kind, ""))
    }
}
