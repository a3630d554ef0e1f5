//! What can be wrong with a table, and the words for it.

use core::fmt;

use super::NONE;
use crate::text::OneLine;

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
    /// A rule says `carry` and has no `after` in milliseconds.
    CarryWithoutTime,
    /// A rule pushes or pops, and the table declares no stack.
    NoStack,
    /// Its guards, events, tags and other lines are more than 60,000 in all.
    TooLarge,
    /// A line that can be given only once is given twice.
    DuplicateLine,
    /// A rule has two of `on`, `after`, `every`, `always` and `done`.
    TwoTriggers,
    /// A rule has neither a target nor an action.
    NoEffect,
    /// An `always` rule has no target.
    AlwaysWithoutTarget,
    /// A `done` rule is not on a state with children.
    DoneWithoutChildren,
    /// A final state has children or rules, or is a region.
    FinalNotLeaf,
    /// A parallel state has no children, or has `initial` or history.
    BadParallel,
    /// More than 16 leaves can be active at once.
    TooManyLeaves,
    /// A tag has the name of a state.
    TagIsState,
    /// `in(...)` names neither a state nor a tag.
    UnknownStateOrTag,
    /// A guard has more than 64 conditions and operators.
    GuardTooLong,
    /// A choice has no branches, or a branch has what does not go with its choice.
    BadBranch,
    /// Choices lie more than 4 deep in one another.
    ChoiceTooDeep,
    /// An `initial` choice can have no branch to take.
    InitialCanBeEmpty,
    /// A range of time is empty.
    EmptyTime,
    /// It holds events, and its queue has no places.
    EmptyQueue,
    /// A machine of it would need more than [`limits::MEMORY`](crate::limits::MEMORY) bytes.
    TooMuchMemory,
    /// The period of an `every` rule can be 0.
    ZeroPeriod,
    /// A name given with `was` still names something, or is given twice.
    FormerNameInUse,
    /// `for` is not on a rule that has a guard and no trigger.
    MisplacedFor,
    /// A rule has a `margin`, and is not a `best`.
    MarginWithoutBest,
}

impl TableErrorKind {
    /// The words after the name of the state at fault, and those after the other name if any.
    const fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Empty => ("has no states: add at least one", ""),
            Self::TooManyStates => ("has more than 255 states: split it into several machines", ""),
            Self::TooManyRules => ("has more than 4096 rules: move shared rules to a parent", ""),
            Self::TooManyHistories => ("has more than 32 states with history: remove some", ""),
            Self::StackTooDeep => ("declares a stack deeper than 8: lower it", ""),
            Self::UnknownStart => ("starts in `", "`, which is not in the table: add it"),
            Self::DuplicateState => ("is listed twice: remove one, or rename it", ""),
            Self::UnknownParent => ("has the parent `", "`, which is not in the table: add it"),
            Self::ParentCycle => ("lies inside itself: break the cycle of parents", ""),
            Self::TooDeep => ("is more than 8 levels deep: flatten its parents", ""),
            Self::MissingInitial => ("has children but no `initial`: name one, such as `", "`"),
            Self::InitialNotChild => {
                ("has the initial state `", "`, which is not its child: name a child")
            }
            Self::HistoryOnLeaf => {
                ("has history but no children: move `history` to its parent", "")
            }
            Self::UnknownTarget => {
                ("has a rule that goes to `", "`, which is not in the table: add it")
            }
            Self::UnknownEvent => (
                "has a rule on `",
                "`, which is not an event of this machine type: use a variant of its `Event`",
            ),
            Self::NoTrigger => {
                ("has a rule that nothing triggers: give it `on`, `when` or `after`", "")
            }
            Self::EventAndTime => ("has a rule with both `on` and `", "`: make it two rules"),
            Self::CarryWithoutTime => {
                ("has a rule with `carry` but no `after` in milliseconds: remove `carry`", "")
            }
            Self::NoStack => (
                "has a rule that pushes or pops, but there is no stack: declare the depth of the `stack`",
                "",
            ),
            Self::TooLarge => {
                ("has more than 60000 conditions, events and other parts: split it", "")
            }
            Self::DuplicateLine => ("has two `", "` lines: keep one"),
            Self::TwoTriggers => {
                ("has a rule with two of `on`, `after`, `every`, `always` and `done`: keep one", "")
            }
            Self::NoEffect => {
                ("has a rule that goes nowhere and does nothing: give it a target or `do`", "")
            }
            Self::AlwaysWithoutTarget => {
                ("has an `always` rule with no target: give it one, or make it a `when` rule", "")
            }
            Self::DoneWithoutChildren => {
                ("has a `done` rule but no children: move it to the parent of the final state", "")
            }
            Self::FinalNotLeaf => ("is final, so it cannot ", ": put the final state inside it"),
            Self::BadParallel => ("is parallel, so ", " "),
            Self::TooManyLeaves => {
                ("can have more than 16 leaves active at once: merge some regions", "")
            }
            Self::TagIsState => {
                ("has the tag `", "`, which is the name of a state: rename the tag")
            }
            Self::UnknownStateOrTag => {
                ("has a guard `in(", ")`, which names no state and no tag of the table: add it")
            }
            Self::GuardTooLong => (
                "has a guard of more than 64 conditions and operators: make some of them a function",
                "",
            ),
            Self::BadBranch => ("has a choice ", " "),
            Self::ChoiceTooDeep => ("has choices more than 4 deep: flatten them", ""),
            Self::InitialCanBeEmpty => (
                "has an `initial` choice that can come up empty: end `choose` with an `else` branch, \
                 or give a branch a constant weight or score above 0",
                "",
            ),
            Self::EmptyTime => ("has a rule whose `", "` is an empty span of time: widen it"),
            Self::ZeroPeriod => {
                ("has an `every` rule, whose period cannot be 0: make it 1 at least", "")
            }
            Self::FormerNameInUse => (
                "says `was` of `",
                "`, which already stands for something: a name in a save must have one meaning, so remove one of the two",
            ),
            Self::MisplacedFor => (
                "has a `for` that no update can count: put it on a whole rule that has `when`, and no \
                 `on`, `after`, `every`, `always` or `done`",
                "",
            ),
            Self::MarginWithoutBest => {
                ("has a `margin` on a rule that is not a `best`: remove it", "")
            }
            Self::EmptyQueue => ("holds events, and its `queue` is 0: make room for one", ""),
            Self::TooMuchMemory => (
                "needs more than 228 bytes for each machine: use fewer regions, timers or levels \
                 at once, or a shorter `queue`",
                "",
            ),
        }
    }
}

/// One mistake in a [`Definition`](super::Definition).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault<'a> {
    /// What is wrong.
    pub kind: TableErrorKind,
    /// The state at fault, or the table if it is the whole.
    pub subject: &'a str,
    /// The other name involved, or "".
    pub other: &'a str,
    /// The row at fault. [`NONE`] for the table and its any-state rules.
    pub row: u8,
    /// The position of the item at fault. `None` if it is the whole table.
    pub item: Option<usize>,
}

impl<'a> Fault<'a> {
    /// The message in pieces, since const code cannot format.
    const fn pieces(&self) -> [&'a str; 6] {
        let (before, after) = self.kind.words();
        let noun = if self.row == NONE { "table `" } else { "state `" };
        let other = if after.is_empty() { "" } else { self.other };
        [noun, self.subject, "` ", before, other, after.trim_ascii_end()]
    }

    #[track_caller]
    pub(crate) const fn fail(&self) -> ! {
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

/// Stops the compiler with a fault's message, at the caller's line.
#[track_caller]
pub const fn fail(fault: &Fault<'_>) -> ! {
    fault.fail()
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces().iter().try_for_each(|piece| write!(f, "{}", OneLine(piece)))
    }
}

/// Room for the first mistakes of a definition.
pub struct Faults<'f, 'a> {
    places: &'f mut [Option<Fault<'a>>],
    count: usize,
}

impl<'f, 'a> Faults<'f, 'a> {
    /// Keeps as many as there are `places`.
    pub const fn new(places: &'f mut [Option<Fault<'a>>]) -> Self {
        Self { places, count: 0 }
    }

    pub(crate) const fn add(&mut self, fault: Fault<'a>) {
        if self.count < self.places.len() {
            self.places[self.count] = Some(fault);
        }
        self.count += 1;
    }

    pub(crate) const fn is_empty(&self) -> bool {
        self.count == 0
    }
}
