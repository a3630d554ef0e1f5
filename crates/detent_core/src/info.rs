//! A machine's chart as read-only data, for inspectors and diagrams.

use core::fmt;

use crate::{
    Fsm, History, Table,
    engine::{Layout, NONE},
    table::{Action, After, Rule},
};

impl<M: Fsm> Table<M> {
    /// The states in written order. None of them [is active](StateInfo::is_active): for that, ask
    /// a machine with [`Status::states`](crate::Status::states).
    pub fn states(&'static self) -> impl Iterator<Item = StateInfo<'static>> + use<M> {
        Outlook::new(self.layout(), NONE).states()
    }

    /// The rules that hold in every state, in written order.
    pub fn any_rules(&'static self) -> impl Iterator<Item = RuleInfo<'static>> + use<M> {
        Outlook::new(self.layout(), NONE).rules(NONE)
    }
}

/// The states of a machine, and which of them is current.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub(crate) layout: Layout<'a>,
    current: u8,
}

impl<'a> Outlook<'a> {
    pub(crate) fn new(layout: Layout<'a>, current: u8) -> Self {
        Self { layout, current }
    }

    pub(crate) fn state(self, row: u8) -> Option<StateInfo<'a>> {
        Some(StateInfo { outlook: self, row, name: self.layout.name(row)? })
    }

    pub(crate) fn states(self) -> impl Iterator<Item = StateInfo<'a>> {
        (0..NONE).map_while(move |row| self.state(row))
    }

    /// The rules of a row, or the any-state rules for [`NONE`].
    pub(crate) fn rules(self, row: u8) -> impl Iterator<Item = RuleInfo<'a>> {
        self.layout.rules(row).map(move |(_, rule)| RuleInfo { outlook: self, rule })
    }
}

/// A state of a table or of a machine. It prints as its name.
///
/// ```
/// use detent_core::prelude::*;
///
/// states! { enum Light { Red, Green } }
/// impl Fsm for Light {
///     type Data = Plain<()>;
///     type Event = ();
/// }
/// table! {
///     static LIGHT: Table<Light> {
///         Red { after 3000 ms => Green; }
///         Green {}
///     }
/// }
///
/// let mut light = Machine::new(&LIGHT);
/// light.start(&mut ())?;
///
/// let mut text = String::new();
/// for state in light.states() {
///     let mark = if state.is_active() { "*" } else { "-" };
///     text += &format!("{}{mark} {state}\n", "  ".repeat(state.depth()));
///     for rule in state.rules() {
///         text += &format!("    {rule}\n");
///     }
/// }
/// assert_eq!(text, "* Red\n    after 3000 ms => Green\n- Green\n");
/// # Ok::<(), detent_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct StateInfo<'a> {
    outlook: Outlook<'a>,
    pub(crate) row: u8,
    name: &'a str,
}

impl<'a> StateInfo<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The state that it lies in. `None` at the top level.
    pub fn parent(&self) -> Option<Self> {
        self.outlook.state(self.outlook.layout.node(self.row).parent)
    }

    /// How many ancestors it has.
    pub fn depth(&self) -> usize {
        self.outlook.layout.node(self.row).depth.into()
    }

    /// The child that it enters first. `None` if it has no children.
    pub fn initial(&self) -> Option<Self> {
        self.outlook.state(self.outlook.layout.node(self.row).initial)
    }

    /// What it remembers of its last visit.
    pub fn history(&self) -> Option<History> {
        self.outlook.layout.node(self.row).history
    }

    /// Whether it is the machine's current state or one of its ancestors.
    pub fn is_active(&self) -> bool {
        self.outlook.layout.contains(self.row, self.outlook.current)
    }

    /// The rules that it declares, in written order.
    pub fn rules(&self) -> impl Iterator<Item = RuleInfo<'a>> + use<'a> {
        self.outlook.rules(self.row)
    }
}

impl fmt::Display for StateInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for StateInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StateInfo").field(&self.name).finish()
    }
}

/// A declared transition. It prints as its line in [`table!`](crate::table), such as
/// `on Hit when is_heavy => push Stunned`.
#[derive(Clone, Copy)]
pub struct RuleInfo<'a> {
    outlook: Outlook<'a>,
    rule: &'static Rule,
}

impl<'a> RuleInfo<'a> {
    /// Where it goes. `None` if it pops.
    pub fn target(&self) -> Option<StateInfo<'a>> {
        self.outlook.state(self.rule.target)
    }

    /// All of the rule but its target, such as `on Hit when is_heavy, push`.
    pub fn label(&self) -> impl fmt::Display + use<'a> {
        let this = *self;
        fmt::from_fn(move |f| {
            this.trigger(f)?;
            f.write_str(if this.rule.action == Action::Push { ", push" } else { "" })?;
            this.options(f)
        })
    }

    fn trigger(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let event = self.outlook.layout.shape.events.get(usize::from(self.rule.event));
        match (event, self.rule.after) {
            (Some(event), _) => write!(f, "on {event}")?,
            (None, Some(After::Ms(ms))) => write!(f, "after {ms} ms")?,
            (None, Some(After::Read(name))) => write!(f, "after {name}")?,
            (None, None) => return write!(f, "when {}", self.rule.guard.unwrap_or("")),
        }
        self.rule.guard.map_or(Ok(()), |guard| write!(f, " when {guard}"))
    }

    fn options(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.rule.reenter { ", reenter" } else { "" })?;
        f.write_str(if self.rule.carry { ", carry" } else { "" })
    }
}

impl fmt::Display for RuleInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trigger(f)?;
        let push = if self.rule.action == Action::Push { "push " } else { "" };
        write!(f, " => {push}{}", self.target().map_or("pop", |target| target.name))?;
        self.options(f)
    }
}

impl fmt::Debug for RuleInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RuleInfo({self})")
    }
}
