//! A table as it was written, by name and not yet checked. The macro, the builder and chart files
//! all come down to this.

/// What a parent state remembers of its last visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum History {
    /// The child that it was in. Entry goes on down from there as usual.
    Shallow,
    /// The very leaf that it was in.
    Deep,
}

/// What a rule does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Go to the target.
    Go,
    /// Push the current state and go to the target.
    Push,
    /// Go back to the state last pushed.
    Pop,
}

/// How long an `after` rule waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum After<'a> {
    /// A fixed time.
    Ms(u32),
    /// The time that the function of this name returns.
    Read(&'a str),
}

/// A state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateSpec<'a> {
    /// The discriminant of its variant, or 255 for a state that the enum does not have.
    pub id: u8,
    /// Its name.
    pub name: &'a str,
    /// The state that it lies in.
    pub parent: Option<&'a str>,
    /// The child that it enters first.
    pub initial: Option<&'a str>,
    /// What it remembers.
    pub history: Option<History>,
    /// Whether it has an `update` callback.
    pub has_update: bool,
    /// How many of [`Outline::rules`] are its own.
    pub rules: usize,
}

impl<'a> StateSpec<'a> {
    /// A top-level leaf with no rules.
    pub const fn new(id: u8, name: &'a str) -> Self {
        Self { id, name, parent: None, initial: None, history: None, has_update: false, rules: 0 }
    }
}

/// A declared transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleSpec<'a> {
    /// The event that it waits for.
    pub event: Option<&'a str>,
    /// The name of its guard.
    pub guard: Option<&'a str>,
    /// The time that it waits for.
    pub after: Option<After<'a>>,
    /// What it does.
    pub action: Action,
    /// Where it goes. Ignored for [`Action::Pop`].
    pub target: &'a str,
    /// Whether an active target is exited and entered.
    pub reenter: bool,
    /// Whether the entered states start at the overshoot.
    pub carry: bool,
}

impl<'a> RuleSpec<'a> {
    /// A rule that nothing triggers yet.
    pub const fn new(action: Action, target: &'a str) -> Self {
        Self { event: None, guard: None, after: None, action, target, reenter: false, carry: false }
    }
}

/// A whole table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outline<'l, 'a> {
    /// The name that saves refer to.
    pub name: &'a str,
    /// The state to start in, if not the first.
    pub initial: Option<&'a str>,
    /// The depth of the stack.
    pub stack: usize,
    /// The states. Each one's position is its row.
    pub states: &'l [StateSpec<'a>],
    /// The any-state rules, then the rules of each state in turn.
    pub rules: &'l [RuleSpec<'a>],
    /// How many any-state rules there are.
    pub any_rules: usize,
    /// The names of the events.
    pub events: &'a [&'a str],
}

impl Outline<'_, '_> {
    /// The row of the first state with this name.
    pub(super) const fn row(&self, name: &str) -> Option<usize> {
        let mut row = 0;
        while row < self.states.len() {
            if same(self.states[row].name, name) {
                return Some(row);
            }
            row += 1;
        }
        None
    }

    /// The row of a state's parent.
    pub(super) const fn parent(&self, row: usize) -> Option<usize> {
        match self.states[row].parent {
            Some(parent) => self.row(parent),
            None => None,
        }
    }

    /// The kind of the event with this name.
    pub(super) const fn event(&self, name: &str) -> Option<usize> {
        let mut kind = 0;
        while kind < self.events.len() {
            if same(self.events[kind], name) {
                return Some(kind);
            }
            kind += 1;
        }
        None
    }
}

/// `==` for const code.
pub(super) const fn same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    if a.len() != b.len() {
        return false;
    }
    let mut at = a.len();
    while at > 0 && a[at - 1] == b[at - 1] {
        at -= 1;
    }
    at == 0
}
