//! A checked table without its functions, and the questions that can be asked of its shape.

use super::{
    Array, Clause, Details, FormerName, Label, MemoryLayout, Node, Rule, Span, StateKind, Tag,
    Test, Texts,
};
use crate::{
    definition::{Hook, Length, NONE},
    limits::STACK,
};

/// Which optional parts of the language a chart uses.
#[derive(Clone, Copy, Debug)]
pub struct Uses {
    pub(crate) actions: bool,
    pub(crate) is_in: bool,
    pub(crate) always: bool,
    pub(crate) finals: bool,
    pub(crate) done: bool,
    pub(crate) choices: bool,
    pub(crate) scores: bool,
    /// An action on a branch of an `initial` choice.
    pub(crate) initial_actions: bool,
    pub random: bool,
    pub(crate) timers: bool,
    pub(crate) lasting_guards: bool,
    pub(crate) holds: bool,
    /// A `hold` with `latest`, or for ticks.
    pub(crate) buffers: bool,
    pub(crate) regions: bool,
}

impl Uses {
    pub(super) const NOTHING: Self = Self {
        actions: false,
        is_in: false,
        always: false,
        finals: false,
        done: false,
        choices: false,
        scores: false,
        initial_actions: false,
        random: false,
        timers: false,
        lasting_guards: false,
        holds: false,
        buffers: false,
        regions: false,
    };
}

/// Everything about a table but its functions. States are rows, in written order.
///
/// The first functions are the callbacks, [three for each row](Self::callback). Those of the rules
/// follow.
#[derive(Clone)]
pub struct Chart {
    pub labels: Array<Label>,
    /// Empty for a flat table.
    pub(crate) nodes: Array<Node>,
    /// The any-state rules, then those of each state.
    pub rules: Array<Rule>,
    pub(crate) clauses: Array<Clause>,
    pub(crate) tags: Array<Tag>,
    pub(super) former_names: Array<FormerName>,
    /// The row of each id.
    pub(super) rows: Array<u8>,
    /// The names of the states, those of the rules' functions, that of the table, and then the rest.
    pub(crate) texts: Texts,
    /// The names of the events, by kind.
    pub events: Texts,
    /// If it was made at run time, a copy for what may outlive its table, such as a message.
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub copy: Option<alloc::sync::Arc<Chart>>,
    /// If it was made at run time, a number that no other has had. Its address may be used again.
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub(super) serial: Option<usize>,
    /// Those that a chart file gives its states.
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub(crate) components: Array<super::StateComponent>,
    /// The index of the name that saves refer to.
    pub(crate) name: u16,
    /// A hash of the name, the states and their nesting, which give a snapshot its meaning.
    pub fingerprint: u32,
    /// The table as a whole, which has the any-state rules. It also stands in for absent nodes.
    pub root: Node,
    pub memory: MemoryLayout,
    pub uses: Uses,
    /// The state to start in. If a choice decides that, it is the row after the last.
    pub initial: u8,
    /// The depth of the stack.
    pub stack: u8,
    /// It has only states and callbacks.
    pub(crate) is_flat: bool,
    /// It is that of every named machine, whose states are elsewhere.
    pub(crate) is_named: bool,
    pub(crate) details: Details,
}

impl Chart {
    /// The chart of the named machines that have these events.
    pub const fn named(events: &'static [&'static str]) -> Self {
        Self {
            labels: Array::Static(&[]),
            nodes: Array::Static(&[]),
            rules: Array::Static(&[]),
            clauses: Array::Static(&[]),
            tags: Array::Static(&[]),
            former_names: Array::Static(&[]),
            rows: Array::Static(&[]),
            texts: Texts::Static(&[]),
            events: Texts::Static(events),
            #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
            copy: None,
            #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
            serial: None,
            #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
            components: Array::Static(&[]),
            name: 0,
            fingerprint: 0,
            root: Node::ALONE,
            memory: MemoryLayout::NAMED,
            uses: Uses::NOTHING,
            initial: 0,
            stack: STACK as u8,
            is_flat: false,
            is_named: true,
            details: Details::NONE,
        }
    }

    /// A number that no other chart has, or has had.
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    #[inline]
    pub fn key(&self) -> usize {
        // Addresses are even.
        self.serial.map_or(core::ptr::from_ref(self).addr(), |serial| 2 * serial + 1)
    }

    /// Gives `hasher` all that decides what its machines do: its states, its rules and the names of
    /// their functions.
    #[cfg(feature = "alloc")]
    pub fn hash_behaviour(&self, hasher: &mut impl core::hash::Hasher) {
        use core::hash::Hash;

        (self.fingerprint, self.memory.hash, self.initial).hash(hasher);
        for node in self.nodes.iter() {
            (node.kind as u8, node.initial, node.history.map(|it| it as u8)).hash(hasher);
        }
        for rule in self.rules.iter() {
            (rule.trigger as u8, rule.effect as u8, rule.state, rule.target).hash(hasher);
            (rule.reenter, rule.carry, rule.acts).hash(hasher);
            self.clauses_of(rule).iter().for_each(|clause| clause.test.hash(hasher));
        }
        self.all_tags().for_each(|tag| tag.hash(hasher));
        self.events.iter().for_each(|event| event.hash(hasher));
        self.texts.iter().take(self.name.into()).for_each(|name| name.hash(hasher));
    }

    /// The name that saves refer to.
    pub const fn name(&self) -> &str {
        self.text(self.name)
    }

    const fn text(&self, index: u16) -> &str {
        if let Some(text) = self.texts.get(index as usize) { text } else { "" }
    }

    #[inline]
    pub fn state_name(&self, row: u8) -> Option<&str> {
        self.texts.get(row.into()).filter(|_| usize::from(row) < self.labels.len())
    }

    /// The name of the tag at this index.
    pub(crate) fn tag_name(&self, index: u16) -> &str {
        self.tags.get(usize::from(index)).map_or("", |tag| self.text(tag.name))
    }

    /// Each state's row with each of its tags.
    pub fn all_tags(&self) -> impl Iterator<Item = (u8, &str)> {
        self.tags.iter().map(|tag| (tag.row, self.text(tag.name)))
    }

    /// The former names of the events with their kinds, or else those of the states with their rows.
    pub fn former_names(&self, of_events: bool) -> impl Iterator<Item = (u8, &str)> {
        let names = self.former_names.iter().filter(move |former| former.is_event == of_events);
        names.map(|former| (former.of, self.text(former.name)))
    }

    /// The index of a state's callback.
    #[inline(always)]
    pub const fn callback(row: u8, hook: Hook) -> u16 {
        row as u16 * Hook::COUNT as u16 + hook as u16
    }

    /// The name of one of the rules' functions.
    pub fn function_name(&self, function: u16) -> &str {
        let index = usize::from(function).wrapping_sub(self.labels.len() * (Hook::COUNT - 1));
        self.texts.get(index).unwrap_or("")
    }

    /// The name of a kind of event.
    pub fn event_name(&self, kind: u8) -> &str {
        self.events.get(kind.into()).unwrap_or("")
    }

    /// The row of the variant with this discriminant.
    #[inline]
    pub(crate) fn row_of(&self, id: usize) -> Option<u8> {
        self.rows.get(id).copied().filter(|&row| row != NONE)
    }

    /// Whether a state has an `update` callback.
    #[inline]
    pub(crate) fn has_update(&self, row: u8) -> bool {
        self.labels.get(usize::from(row)).map_or(self.is_named, |label| label.has_update)
    }

    /// A state's node, or for [`NONE`] the table's.
    #[cfg_attr(optimize_for_size, inline(never))]
    #[cfg_attr(not(optimize_for_size), inline)]
    pub fn node(&self, row: u8) -> &Node {
        self.nodes.get(usize::from(row)).unwrap_or(&self.root)
    }

    #[inline]
    pub fn parent(&self, row: u8) -> u8 {
        self.node(row).parent
    }

    /// `row`, its parent, and so on outwards. Nothing for [`NONE`].
    #[inline]
    pub fn outwards(&self, mut row: u8) -> impl Iterator<Item = u8> {
        core::iter::from_fn(move || {
            let this = row;
            row = self.parent(this);
            (this != NONE).then_some(this)
        })
    }

    /// Whether the state `outer` is `inner` or one of its ancestors.
    #[inline]
    pub fn contains(&self, outer: u8, inner: u8) -> bool {
        let (above, below) = (self.node(outer), self.node(inner));
        outer == inner || below.order.wrapping_sub(above.order).wrapping_sub(1) < above.descendants
    }

    /// The child of `outer` that contains `inner`. [`NONE`] if `inner` is not inside it.
    #[inline]
    pub(crate) fn child_towards(&self, outer: u8, mut inner: u8) -> u8 {
        while inner != NONE && self.parent(inner) != outer {
            inner = self.parent(inner);
        }
        inner
    }

    /// The regions of a parallel state.
    pub(crate) fn regions(&self, parallel: u8) -> impl Iterator<Item = u8> {
        let next = |&region: &u8| Some(self.node(region).next_region).filter(|&row| row != NONE);
        core::iter::successors(Some(self.node(parallel).initial), next)
    }

    #[inline]
    pub fn rule(&self, index: u16) -> Option<&Rule> {
        self.rules.get(usize::from(index))
    }

    /// The rules that a state declares, with their indices. [`NONE`] declares the any-state rules.
    #[inline]
    pub fn rules_of(&self, row: u8) -> impl Iterator<Item = (u16, &Rule)> {
        siblings(&self.rules, self.node(row).rules)
    }

    /// The branches of a choice, with their indices.
    #[inline]
    pub fn branches(&self, choice: u16) -> impl Iterator<Item = (u16, &Rule)> {
        let end = self.rule(choice).map_or(0, |rule| rule.end);
        siblings(&self.rules, Span { start: choice.wrapping_add(1), end })
    }

    /// The first of a rule's tests that `find` gives something for.
    #[inline]
    pub(crate) fn find_test<T>(&self, rule: &Rule, find: impl Fn(&Test) -> Option<T>) -> Option<T> {
        self.clauses_of(rule).iter().find_map(|clause| find(&clause.test))
    }

    /// The `margin` of a `best`.
    pub fn margin(&self, rule: &Rule) -> u32 {
        let margin =
            self.find_test(rule, |test| if let Test::Margin(it) = *test { Some(it) } else { None });
        margin.unwrap_or(0)
    }

    /// The weight or the score of a branch.
    #[inline(always)]
    pub fn weight(&self, branch: &Rule) -> Option<Length<u16>> {
        if let Test::Weight(it) = self.clauses_of(branch).last()?.test { Some(it) } else { None }
    }

    /// A rule's clauses.
    #[inline]
    pub fn clauses_of(&self, rule: &Rule) -> &[Clause] {
        let Span { start, end } = rule.clauses;
        self.clauses.get(start.into()..end.into()).unwrap_or(&[])
    }

    /// A state's own tags.
    #[inline]
    pub fn tags_of(&self, row: u8) -> impl Iterator<Item = &str> {
        self.tags.iter().filter(move |tag| tag.row == row).map(|tag| self.text(tag.name))
    }

    /// Whether a state is final and at the top level, so that entering it finishes the machine.
    #[inline]
    pub fn finishes(&self, row: u8) -> bool {
        let node = self.node(row);
        node.kind == StateKind::Final && node.parent == NONE
    }

    /// The slots that tell apart machines with one current state: the leaves of the other regions,
    /// and the oldest held event.
    pub fn distinguishing_slots(&self) -> impl Iterator<Item = u8> + use<> {
        let first = self.memory.leaves;
        let leaves = (1..self.root.lanes).map(move |lane| first + lane - 1);
        leaves.chain(self.uses.holds.then_some(self.memory.held))
    }

    /// The rows of the states that have the tag with this id.
    pub(crate) fn tagged(&self, id: u16) -> impl Iterator<Item = u8> {
        self.tags.iter().filter(move |tag| tag.id == id).map(|tag| tag.row)
    }
}

/// The rules in `span`, without their branches.
#[inline]
fn siblings(rules: &[Rule], mut span: Span) -> impl Iterator<Item = (u16, &Rule)> {
    core::iter::from_fn(move || {
        let rule = rules.get(usize::from(span.start)).filter(|_| span.start < span.end)?;
        Some((core::mem::replace(&mut span.start, rule.end), rule))
    })
}

impl core::fmt::Debug for Chart {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Chart").field(&self.name()).finish()
    }
}
