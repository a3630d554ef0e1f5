//! The model: all that a table can say. `N` stands for a name, which in a chart file has a position.

/// A whole table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Definition<'l, 'a> {
    /// The name that saves refer to.
    pub name: &'a str,
    /// The names of the events, by kind.
    pub events: &'a [&'a str],
    /// Whether each kind of event carries data. Those past the end carry none.
    pub event_has_data: &'a [bool],
    /// What it says, in written order.
    pub items: &'l [Item<'a>],
}

/// One thing that a table says.
///
/// An item belongs to the last [`State`](Self::State) before it, or else to the table. The parts of
/// a rule follow its [`Rule`](Self::Rule) in the order in which they are listed here, and then come
/// its branches. An item that [has a function](Self::function) holds only that function's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item<'a> {
    /// The depth of the stack.
    Stack(usize),
    /// How many events can be held.
    Queue(usize),
    /// Callbacks can draw random numbers.
    Seed,

    /// A state. Its position among the states is its row.
    State {
        /// The discriminant of its variant, or 255 for a state that the enum does not have.
        id: u8,
        /// Its name.
        name: &'a str,
        /// The state that it lies in.
        parent: Option<&'a str>,
    },
    /// The child to enter first, or the state that the table starts in.
    Initial(&'a str),
    /// What the state remembers.
    History(History),
    /// The state is final.
    Final,
    /// The state's children are regions.
    Parallel,
    /// Code asks for the state.
    Requested,
    /// A name that the state shares with others.
    Tag(&'a str),
    /// A name that the state had in an earlier version.
    Was(&'a str),
    /// An event, and a name that it had in an earlier version.
    EventWas(&'a str, &'a str),
    /// One of the state's callbacks.
    Callback(Hook, &'a str),
    /// The state keeps an event that it does not take.
    Hold(Hold<&'a str>),

    /// A rule, or a branch of a choice.
    Rule(RuleItem<'a>),
    /// An event that triggers the rule. There may be several.
    On(&'a str),
    /// What the data of the event before this must look like.
    Pattern(&'a str),
    /// `after` or `every`.
    Timer(Timer<&'a str>),
    /// `during`.
    During(Window),
    /// A part of the guard. Operators come before their operands.
    Guard(Condition<&'a str>),
    /// `for`: how long the guard must have passed.
    For(u32, Unit),
    /// The `margin` of `best`.
    Margin(u32),
    /// The weight of a branch of `random`, or the score of one of `best`.
    Weight(Weight<&'a str>),
    /// What the rule does.
    Action(&'a str),

    /// Words for people, about the last state or rule, or else the table.
    Description(&'a str),
}

impl<'a> Item<'a> {
    /// The name of the function that goes with it, if one does.
    pub const fn function(&self) -> Option<&'a str> {
        match *self {
            Self::Callback(_, name)
            | Self::Pattern(name)
            | Self::Timer(Timer { length: Length::Read(name) | Length::ReadOnce(name), .. })
            | Self::Guard(Condition::Function(name))
            | Self::Weight(Weight::Read(name))
            | Self::Action(name) => Some(name),
            _ => None,
        }
    }

    /// What it counts, if it is a *clock condition*: a part of a rule, such as `during`, that asks only
    /// how long the rule's state has been active.
    pub(crate) const fn clock_condition(&self) -> Option<Unit> {
        match *self {
            Self::During(window) => Some(window.unit),
            _ => None,
        }
    }
}

/// How an event is held. `E` stands for the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hold<E> {
    /// The event.
    pub event: E,
    /// How long it is kept at most.
    pub limit: Option<(u32, Unit)>,
    /// Only the newest of its kind is kept.
    pub is_latest: bool,
}

/// What a parent state remembers of its last visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum History {
    /// The child that it was in. Entry goes on down from there as usual.
    Shallow,
    /// The very leaf that it was in, in each region.
    Deep,
}

/// Which of a state's callbacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hook {
    /// `enter`.
    Enter,
    /// `update`.
    Update,
    /// `exit`.
    Exit,
}

impl Hook {
    /// How many there are.
    pub const COUNT: usize = 3;
    /// Each, in the order of its number.
    pub const ALL: [Self; Self::COUNT] = [Self::Enter, Self::Update, Self::Exit];

    /// Its keyword.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Enter => "enter",
            Self::Update => "update",
            Self::Exit => "exit",
        }
    }
}

/// The head of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleItem<'a> {
    /// What kind of line it is.
    pub kind: RuleKind,
    /// Where it leads.
    pub target: Target<&'a str>,
    /// Whether an active target is exited and entered.
    pub reenter: bool,
    /// Whether the entered states start at the overshoot.
    pub carry: bool,
}

/// What kind of line a rule is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuleKind {
    /// It waits for an event if it names one, and is otherwise tried on each update.
    Ordinary,
    /// `always`.
    Always,
    /// `done`.
    Done,
    /// A choice of the child to enter first.
    Initial,
    /// A branch, inside this many choices.
    Branch(u8),
}

/// Where a rule leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target<N> {
    /// Nowhere: only its actions run.
    Stay,
    /// To a state.
    State(N),
    /// To a state, remembering the current one.
    Push(N),
    /// Back to the state last pushed.
    Pop,
    /// To its first branch whose guard passes.
    Choose,
    /// To a branch that is drawn by weight.
    Random,
    /// To the branch with the highest score.
    Best,
}

impl<N> Target<N> {
    /// The state that it names.
    pub const fn state(&self) -> Option<&N> {
        match self {
            Self::State(name) | Self::Push(name) => Some(name),
            _ => None,
        }
    }

    /// Whether it has branches.
    pub const fn is_choice(&self) -> bool {
        matches!(self, Self::Choose | Self::Random | Self::Best)
    }
}

/// What time is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Milliseconds.
    Ms,
    /// Updates of the machine.
    Ticks,
}

impl Unit {
    /// Its keyword.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Ms => "ms",
            Self::Ticks => "ticks",
        }
    }
}

/// The time that a rule waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timer<N> {
    /// How long.
    pub length: Length<N>,
    /// In what.
    pub unit: Unit,
    /// `every`, and not `after`.
    pub repeats: bool,
}

/// How long a timer runs. `F` stands for a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length<F> {
    /// Always this long.
    Fixed(u32),
    /// Drawn for each visit, from the first number up to but not including the second.
    Drawn(u32, u32),
    /// Read on each try.
    Read(F),
    /// Read as the visit begins.
    ReadOnce(F),
}

/// The times at which a rule is tried, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// The first.
    pub first: u32,
    /// The last.
    pub last: u32,
    /// What they count.
    pub unit: Unit,
}

impl Window {
    /// The window of `start..end`, which may be empty.
    pub const fn excluding(start: u32, end: u32, unit: Unit) -> Self {
        match end.checked_sub(1) {
            Some(last) => Self { first: start, last, unit },
            None => Self { first: 1, last: 0, unit },
        }
    }
}

/// A part of a guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition<N> {
    /// `!`, of one operand.
    Not,
    /// `&&`, of two.
    And,
    /// `||`, of two.
    Or,
    /// A function.
    Function(N),
    /// `in(...)`, of a state or a tag.
    In(N),
}

/// How likely a branch of `random` is, or how good one of `best`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Weight<N> {
    /// A constant.
    Fixed(u32),
    /// What a function returns.
    Read(N),
}
