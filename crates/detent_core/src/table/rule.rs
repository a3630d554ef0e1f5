//! A rule as the engine reads it.

use super::Details;
use crate::{
    Cause,
    definition::{Length, NONE, Unit, Window},
};

/// The index of no rule, clause or function.
pub const NO_INDEX: u16 = u16::MAX;

/// A range of indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub(crate) start: u16,
    pub(crate) end: u16,
}

impl Span {
    pub(crate) const EMPTY: Self = Self { start: 0, end: 0 };
}

/// When a rule is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// For an event.
    Event,
    /// On each update.
    Poll,
    /// After each transition and event, and on each update.
    Always,
    /// When its state is done.
    Done,
    /// When its state is entered with no child named.
    Initial,
    /// By its choice.
    Branch,
}

/// What a rule does when it fires, besides its action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing.
    Stay,
    /// It goes to its target.
    Go,
    /// It remembers the current state, and goes to its target.
    Push,
    /// It goes back to the state last pushed.
    Pop,
    /// What its first branch does whose guard passes.
    Choose,
    /// What a branch does that is drawn by weight.
    Random,
    /// It keeps the event for later.
    Hold,
    /// What the branch with the highest score does.
    Best,
}

impl Effect {
    /// Its keyword, if it is a choice.
    pub const fn choice(self) -> Option<&'static str> {
        match self {
            Self::Choose => Some("choose"),
            Self::Random => Some("random"),
            Self::Best => Some("best"),
            _ => None,
        }
    }
}

/// A rule, a branch of a choice, or a held event.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// Its conditions.
    pub(crate) clauses: Span,
    /// The function of its action, or [`NO_INDEX`].
    pub(crate) action: u16,
    /// The choice that it is a branch of, or [`NO_INDEX`].
    pub choice: u16,
    /// The index after its last branch. Its branches follow it.
    pub(crate) end: u16,
    pub trigger: Trigger,
    pub effect: Effect,
    /// What its transition tells callbacks.
    pub cause: Cause,
    /// The state that declares it. [`NONE`] for an any-state rule.
    pub state: u8,
    pub target: u8,
    pub reenter: bool,
    pub carry: bool,
    /// It is an `every` rule, or a branch of one.
    pub(crate) repeats: bool,
    /// It, or a choice around it, has an action.
    pub(crate) acts: bool,
    pub(crate) details: Details,
}

impl Rule {
    pub(crate) const BLANK: Self = Self {
        clauses: Span::EMPTY,
        action: NO_INDEX,
        choice: NO_INDEX,
        end: 0,
        trigger: Trigger::Event,
        effect: Effect::Stay,
        cause: Cause::Event,
        state: NONE,
        target: NONE,
        reenter: false,
        carry: false,
        repeats: false,
        acts: false,
        details: Details::NONE,
    };
}

/// One step in deciding whether a rule fires.
///
/// A rule's clauses are a program of forward jumps. It passes if the program comes to the end of
/// them, and fails if it jumps to [`NO_INDEX`]. So `!`, `&&` and `||` are lazy, and need no stack.
#[derive(Clone, Copy, Debug)]
pub struct Clause {
    pub test: Test,
    pub(crate) if_true: u16,
    pub(crate) if_false: u16,
}

impl Clause {
    pub(crate) const BLANK: Self = Self { test: Test::And, if_true: 0, if_false: 0 };
}

/// What a `Clause` asks. A `u16` is the index of a function, unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Is the event of this kind?
    Event(u8),
    /// Does the event's data match?
    Pattern(u16),
    /// Has the state's clock reached this?
    After(u32),
    /// Has it reached what the function returns?
    AfterRead(u16),
    /// Has a timer run out that needs memory, or counts ticks?
    Timer(TimerSlots),
    /// Is the state's clock or count of ticks in the window?
    During(Window),
    /// Does the function say yes?
    Guard(u16),
    /// Is the state in this row active?
    In(u8),
    /// Is a state active that has the tag with this id?
    HasTag(u16),
    /// The guard has failed, so the count of its `for` in this slot ends. It is never true.
    Interrupt(u8),
    /// The guard has passed. Has it done so for long enough?
    Lasted(Lasting),

    // The rest are always true. They keep what was written, for those who read a chart.
    /// `!`. Its operand follows.
    Not,
    /// `&&`. Its operands follow.
    And,
    /// `||`. Its operands follow.
    Or,
    /// The weight or the score of a branch.
    Weight(Length<u16>),
    /// The `margin` of `best`.
    Margin(u32),
    /// For how long an event is held.
    HoldFor(u32, Unit),
    /// Only the newest event of its kind is held.
    Latest,
}

impl Test {
    /// Whether its no is news to a tracer. That a rule is for another event, or that its time has not
    /// come, is none.
    #[inline]
    pub(crate) fn is_worth_telling(&self, has_event: bool) -> bool {
        match self {
            Self::Guard(_) | Self::In(_) | Self::HasTag(_) | Self::Lasted(_) => true,
            Self::Pattern(_) | Self::During(_) => has_event,
            _ => false,
        }
    }

    /// If it only compares its state's clock or count of ticks with constants, the values at which its
    /// answer changes, and what they count.
    pub fn turning_points(&self) -> Option<([u32; 2], Unit)> {
        match *self {
            Self::After(ms) => Some(([ms; 2], Unit::Ms)),
            Self::During(window) => {
                Some(([window.first, window.last.wrapping_add(1)], window.unit))
            }
            _ => None,
        }
    }
}

/// The `for` of a guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lasting {
    pub length: u32,
    pub unit: Unit,
    /// Where it keeps one more than the time that the guard has passed for. 0 until it passes.
    pub slot: u8,
}

/// A timer, with its places in memory. One that it does not need is `NO_SLOT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimerSlots {
    pub length: Length<u16>,
    pub unit: Unit,
    pub repeats: bool,
    /// What was drawn or read for this visit. 0 until then.
    pub value: u8,
    /// For `every`, the time since its last period. For an `after` that stays, whether it has fired.
    pub progress: u8,
}
