//! A checked table as the engine reads it: rows in place of names, and no types.

use super::outline::{Action, After, History, Outline};
use crate::engine::{NONE, Settle, settle_chart, settle_flat};

/// A state.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Its name.
    pub name: &'static str,
    /// Until this state's clock reaches this, an update with it current only adds time.
    pub quiet_ms: u32,
    /// Its rules, as a range of [`Shape::rules`].
    pub rules: (u16, u16),
    /// The discriminant of its variant, or [`NONE`].
    pub id: u8,
    /// Its parent.
    pub parent: u8,
    /// Its initial child. [`NONE`] for a leaf.
    pub initial: u8,
    /// How many ancestors it has.
    pub depth: u8,
    /// What it remembers.
    pub history: Option<History>,
    /// Where it remembers it.
    pub history_slot: u8,
    /// Whether it has an `update` callback.
    pub has_update: bool,
}

impl Node {
    /// A top-level leaf with no rules, which is what every state of a named machine is.
    pub const ALONE: Self = Self {
        name: "",
        quiet_ms: 0,
        rules: (0, 0),
        id: NONE,
        parent: NONE,
        initial: NONE,
        depth: 0,
        history: None,
        history_slot: NONE,
        has_update: true,
    };
}

/// A declared transition.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The name of its guard.
    pub guard: Option<&'static str>,
    /// The time that it waits for.
    pub after: Option<After<'static>>,
    /// The kind of event that it waits for. [`NONE`] if it is tried on every update.
    pub event: u8,
    /// What it does.
    pub action: Action,
    /// Where it goes. [`NONE`] for a pop.
    pub target: u8,
    /// Whether an active target is exited and entered.
    pub reenter: bool,
    /// Whether the entered states start at the overshoot.
    pub carry: bool,
}

impl Rule {
    pub(super) const BLANK: Self = Self {
        guard: None,
        after: None,
        event: NONE,
        action: Action::Go,
        target: NONE,
        reenter: false,
        carry: false,
    };
}

/// Everything about a table but its functions.
pub struct Shape {
    /// The name that saves refer to.
    pub name: &'static str,
    /// The states, by row.
    pub nodes: &'static [Node],
    /// The any-state rules, then those of each state.
    pub rules: &'static [Rule],
    /// The names of the events, by kind.
    pub events: &'static [&'static str],
    /// The row of each id.
    index: &'static [u8],
    /// The transition routine for this kind of table.
    pub(crate) settle: Settle,
    /// A hash of all that gives a snapshot its meaning. Rules are not part of that.
    pub fingerprint: u32,
    /// How many any-state rules there are.
    pub any_rules: u16,
    /// The state to start in.
    pub initial: u8,
    /// The depth of the stack.
    pub stack: u8,
    /// Whether any state has a parent.
    pub nested: bool,
    /// Whether it is flat, with no rules and no stack.
    plain: bool,
}

impl Shape {
    /// The shape that all named machines share.
    #[cfg(feature = "alloc")]
    pub(crate) const NAMED: Self = Self {
        name: "",
        nodes: &[],
        rules: &[],
        events: &[],
        index: &[],
        settle: settle_chart,
        plain: false,
        fingerprint: 0,
        any_rules: 0,
        initial: NONE,
        stack: crate::limits::STACK as u8,
        nested: false,
    };

    /// The row of the variant with this discriminant.
    #[inline]
    pub fn row_of(&self, id: u8) -> Option<u8> {
        self.row_at(id.into())
    }

    #[inline]
    pub(crate) fn row_at(&self, id: usize) -> Option<u8> {
        self.index.get(id).copied().filter(|&row| row != NONE)
    }

    /// Whether a machine needs a [`Memory`](crate::Memory) to run this.
    #[inline]
    pub const fn needs_memory(&self) -> bool {
        self.nested || self.stack > 0
    }

    /// Whether it has only states and callbacks.
    #[inline]
    pub const fn is_plain(&self) -> bool {
        self.plain
    }

    /// Puts together what [`Outline::fill`] wrote.
    pub(super) const fn new(
        outline: &Outline<'_, 'static>,
        nodes: &'static [Node],
        rules: &'static [Rule],
        index: &'static [u8],
    ) -> Self {
        let (mut row, mut nested) = (0, false);
        let mut fingerprint =
            hash(hash(HASH_SEED, outline.name.as_bytes()), &[outline.stack as u8]);
        while row < nodes.len() {
            let node = &nodes[row];
            nested |= node.parent != NONE;
            fingerprint = hash(fingerprint, node.name.as_bytes());
            fingerprint = hash(fingerprint, &[NONE, node.parent, node.history_slot]);
            row += 1;
        }
        let plain = !nested && outline.stack == 0 && rules.is_empty();
        Self {
            name: outline.name,
            nodes,
            rules,
            events: outline.events,
            index,
            settle: if plain { settle_flat } else { settle_chart },
            plain,
            fingerprint,
            any_rules: outline.any_rules as u16,
            initial: if outline.initial.is_some() {
                outline.row_or_none(outline.initial)
            } else {
                0
            },
            stack: outline.stack as u8,
            nested,
        }
    }
}

const HASH_SEED: u32 = 0x811c_9dc5;

/// FNV-1a. Stored snapshots hold its result, so it must never change.
const fn hash(mut state: u32, bytes: &[u8]) -> u32 {
    let mut at = 0;
    while at < bytes.len() {
        state = (state ^ bytes[at] as u32).wrapping_mul(0x0100_0193);
        at += 1;
    }
    state
}

impl Outline<'_, 'static> {
    /// The shape of an outline that has no [`faults`](Self::faults). It is never freed.
    #[cfg(feature = "alloc")]
    pub fn leak_shape(&self) -> Shape {
        let nodes = alloc::vec![Node::ALONE; self.states.len()].leak();
        let rules = alloc::vec![Rule::BLANK; self.rules.len()].leak();
        let index = alloc::vec![NONE; self.index_len()].leak();
        self.fill(nodes, rules, index);
        Shape::new(self, nodes, rules, index)
    }

    /// One more than the highest id.
    pub const fn index_len(&self) -> usize {
        let (mut row, mut len) = (0, 0);
        while row < self.states.len() {
            let id = self.states[row].id;
            if id != NONE && id as usize >= len {
                len = id as usize + 1;
            }
            row += 1;
        }
        len
    }

    const fn row_or_none(&self, name: Option<&str>) -> u8 {
        if let Some(name) = name
            && let Some(row) = self.row(name)
        {
            return row as u8;
        }
        NONE
    }

    /// Turns names into rows. The outline has no faults, and `index` is full of [`NONE`].
    pub(super) const fn fill(&self, nodes: &mut [Node], rules: &mut [Rule], index: &mut [u8]) {
        let mut at = 0;
        while at < rules.len() {
            let rule = &self.rules[at];
            let pops = matches!(rule.action, Action::Pop);
            let kind = if let Some(event) = rule.event { self.event(event) } else { None };
            rules[at] = Rule {
                guard: rule.guard,
                after: rule.after,
                event: if let Some(kind) = kind { kind as u8 } else { NONE },
                action: rule.action,
                target: if pops { NONE } else { self.row_or_none(Some(rule.target)) },
                reenter: rule.reenter,
                carry: rule.carry,
            };
            at += 1;
        }

        let (mut row, mut first_rule, mut histories) = (0, self.any_rules, 0);
        while row < nodes.len() {
            let state = &self.states[row];
            nodes[row] = Node {
                name: state.name,
                rules: (first_rule as u16, (first_rule + state.rules) as u16),
                id: state.id,
                parent: self.row_or_none(state.parent),
                initial: self.row_or_none(state.initial),
                history: state.history,
                history_slot: if state.history.is_some() { histories } else { NONE },
                has_update: state.has_update,
                ..Node::ALONE
            };
            if state.id != NONE {
                index[state.id as usize] = row as u8;
            }
            histories += state.history.is_some() as u8;
            first_rule += state.rules;
            row += 1;
        }

        let any_quiet = quiet_ms(rules, (0, self.any_rules as u16), u32::MAX);
        row = 0;
        while row < nodes.len() {
            let node = nodes[row];
            let mut quiet =
                if node.has_update { 0 } else { quiet_ms(rules, node.rules, any_quiet) };
            let mut above = node.parent;
            while above != NONE {
                let ancestor = nodes[above as usize];
                // An ancestor's rules go by its own clock, of which this state's says nothing.
                if ancestor.has_update || has_polled(rules, ancestor.rules) {
                    quiet = 0;
                }
                nodes[row].depth += 1;
                above = ancestor.parent;
            }
            nodes[row].quiet_ms = quiet;
            row += 1;
        }
    }
}

/// Whether any of a range of rules is tried on every update.
const fn has_polled(rules: &[Rule], (mut at, end): (u16, u16)) -> bool {
    while at < end && rules[at as usize].event != NONE {
        at += 1;
    }
    at < end
}

/// The earliest time at which one of a range of rules could fire on an update, or `latest`.
const fn quiet_ms(rules: &[Rule], (mut at, end): (u16, u16), mut latest: u32) -> u32 {
    while at < end {
        let rule = &rules[at as usize];
        let earliest = if let Some(After::Ms(ms)) = rule.after { ms } else { 0 };
        if rule.event == NONE && earliest < latest {
            latest = earliest;
        }
        at += 1;
    }
    latest
}
