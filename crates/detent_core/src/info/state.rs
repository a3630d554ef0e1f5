use core::fmt;

use super::RuleInfo;
use crate::{
    definition::{History, Hook, NONE},
    engine::{Position, View},
    table::{Details, Node, StateKind},
};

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
    view: View<'a>,
    pub(crate) row: u8,
    name: &'a str,
}

impl<'a> StateInfo<'a> {
    pub(crate) fn new(view: View<'a>, row: u8) -> Option<Self> {
        Some(Self { view, row, name: view.name(row)? })
    }

    pub(crate) fn all(view: View<'a>) -> impl Iterator<Item = Self> {
        (0..NONE).map_while(move |row| Self::new(view, row))
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The state that it lies in. `None` at the top level.
    pub fn parent(&self) -> Option<Self> {
        Self::new(self.view, self.node().parent)
    }

    /// How many ancestors it has.
    pub fn depth(&self) -> usize {
        self.view.chart.outwards(self.node().parent).count()
    }

    /// Whether it has no children.
    pub fn is_leaf(&self) -> bool {
        self.node().is_leaf()
    }

    /// The child that it enters first. `None` if it has no children, is parallel, or has an
    /// [`initial_choice`](Self::initial_choice).
    pub fn initial(&self) -> Option<Self> {
        let names_one = !self.is_parallel() && !self.node().chooses_initial;
        Self::new(self.view, self.node().initial).filter(|_| names_one)
    }

    /// The choice that decides which child it enters first.
    pub fn initial_choice(&self) -> Option<RuleInfo<'a>> {
        RuleInfo::initial_choice(self.view, self.row)
    }

    /// What it remembers of its last visit.
    pub fn history(&self) -> Option<History> {
        self.node().history
    }

    /// Whether all its children are active at once.
    pub fn is_parallel(&self) -> bool {
        self.node().kind == StateKind::Parallel
    }

    /// Whether its parent is done while it is active.
    pub fn is_final(&self) -> bool {
        self.node().kind == StateKind::Final
    }

    /// Its tags, in written order.
    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.view.chart.tags_of(self.row)
    }

    /// The components that a chart file gives it, such as `Clip("attack", 50)`.
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub fn components(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let row = self.row;
        self.view.chart.components().iter().filter(move |it| it.row == row).map(|it| &*it.text)
    }

    /// The value of type `C` among its [`components`](Self::components), whether or not it is active.
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub fn component<C: 'static>(&self) -> Option<&'a C> {
        let mut own = self.view.chart.components().iter().filter(|it| it.row == self.row);
        own.find_map(|it| it.value.downcast_ref())
    }

    /// The names that it had in earlier versions.
    pub fn former_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let own = self.row;
        self.view
            .chart
            .former_names(false)
            .filter_map(move |(row, name)| (row == own).then_some(name))
    }

    /// Its doc comment or `description`. Only the `details` feature keeps those.
    pub fn description(&self) -> Option<&'a str> {
        self.details().description(self.view.chart)
    }

    /// Its callbacks as they were written, such as `("enter", "aim, shout")`. Only the `details`
    /// feature keeps those, and a builder's callbacks have no names.
    pub fn callbacks(&self) -> impl Iterator<Item = (&'static str, &'a str)> + use<'a> {
        let details = self.details();
        let chart = self.view.chart;
        Hook::ALL
            .into_iter()
            .filter_map(move |hook| Some((hook.as_str(), details.callback(chart, hook)?)))
    }

    /// Whether the machine is in it.
    pub fn is_active(&self) -> bool {
        self.view.is_active(self.row)
    }

    /// The rules that it declares in written order, and then the events that it holds.
    pub fn rules(&self) -> impl Iterator<Item = RuleInfo<'a>> + use<'a> {
        RuleInfo::all(self.view, self.row)
    }

    fn node(&self) -> &'a Node {
        self.view.chart.node(self.row)
    }

    fn details(&self) -> Details {
        self.view
            .chart
            .labels
            .get(usize::from(self.row))
            .map_or(Details::NONE, |label| label.details)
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
