//! The states of a definition by row, with their nesting, to look them up by name.

use super::{Definition, History, Item, RuleItem, RuleKind};
use crate::{
    limits::STATES,
    text::{Fnv, same},
};

/// The row of no state. Where it stands for the owner of something, it is the table as a whole.
pub const NONE: u8 = u8::MAX;

/// Twice the most states, so that the table of names stays half empty.
const SLOTS: usize = 512;

/// What a state, or the table, says about itself.
#[derive(Clone, Copy)]
pub(crate) struct TreeState<'a> {
    pub(crate) name: &'a str,
    pub(crate) id: u8,
    /// The positions of its own items.
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) parent: u8,
    pub(crate) first_child: u8,
    pub(crate) next_sibling: u8,
    pub(crate) initial: Option<&'a str>,
    pub(crate) has_initial_choice: bool,
    pub(crate) history: Option<History>,
    pub(crate) is_final: bool,
    pub(crate) is_requested: bool,
    pub(crate) is_parallel: bool,
}

impl<'a> TreeState<'a> {
    const fn new(name: &'a str, id: u8, start: usize) -> Self {
        Self {
            name,
            id,
            start,
            end: start,
            parent: NONE,
            first_child: NONE,
            next_sibling: NONE,
            initial: None,
            has_initial_choice: false,
            history: None,
            is_final: false,
            is_requested: false,
            is_parallel: false,
        }
    }

    pub(crate) const fn is_leaf(&self) -> bool {
        self.first_child == NONE
    }
}

/// An index of a definition. It holds only the first 255 states.
pub(crate) struct Tree<'l, 'a> {
    pub(crate) definition: Definition<'l, 'a>,
    /// How many states the definition has.
    pub(crate) len: usize,
    /// By row. The one at [`NONE`] is the table.
    states: [TreeState<'a>; STATES + 1],
    /// Rows by the hash of their name. A search would make compiling a large table slow.
    slots: [u8; SLOTS],
}

impl<'l, 'a> Tree<'l, 'a> {
    pub(crate) const fn new(definition: Definition<'l, 'a>) -> Self {
        let table = TreeState::new(definition.name, NONE, 0);
        let mut tree =
            Self { definition, len: 0, states: [table; STATES + 1], slots: [NONE; SLOTS] };
        tree.gather();
        if tree.len <= STATES {
            tree.link();
        }
        tree
    }

    const fn gather(&mut self) {
        let items = self.definition.items;
        let mut at = 0;
        let mut row = NONE as usize;
        while at < items.len() {
            match items[at] {
                Item::State { id, name, .. } => {
                    row = self.len;
                    self.len += 1;
                    if self.len > STATES {
                        return;
                    }
                    self.states[row] = TreeState::new(name, id, at);
                    let slot = self.slot(name);
                    if self.slots[slot] == NONE {
                        self.slots[slot] = row as u8;
                    }
                }
                Item::Initial(child) => self.states[row].initial = Some(child),
                Item::Rule(RuleItem { kind: RuleKind::Initial, .. }) => {
                    self.states[row].has_initial_choice = true;
                }
                Item::History(history) => self.states[row].history = Some(history),
                Item::Requested => self.states[row].is_requested = true,
                Item::Final => self.states[row].is_final = true,
                Item::Parallel => self.states[row].is_parallel = true,
                _ => {}
            }
            at += 1;
            self.states[row].end = at;
        }
    }

    /// Goes from the last state to the first, so that children come to be in written order.
    const fn link(&mut self) {
        let mut row = self.len;
        while row > 0 {
            row -= 1;
            let parent = match self.definition.items[self.states[row].start] {
                Item::State { parent: Some(parent), .. } => self.row_or_none(parent),
                _ => NONE,
            };
            self.states[row].parent = parent;
            self.states[row].next_sibling = self.states[parent as usize].first_child;
            self.states[parent as usize].first_child = row as u8;
        }
    }

    /// Where `name` is, or would go.
    const fn slot(&self, name: &str) -> usize {
        let mut slot = Fnv::EMPTY.add(name.as_bytes()).0 as usize % SLOTS;
        while self.slots[slot] != NONE && !same(self.states[self.slots[slot] as usize].name, name) {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }

    /// A state, or for [`NONE`] the table.
    pub(crate) const fn state(&self, row: u8) -> &TreeState<'a> {
        &self.states[row as usize]
    }

    /// The row of the first state with this name.
    pub(crate) const fn row_or_none(&self, name: &str) -> u8 {
        self.slots[self.slot(name)]
    }

    /// The kind of the event with this name.
    pub(crate) const fn event(&self, name: &str) -> Option<u8> {
        let mut kind = 0;
        while kind < self.definition.events.len() {
            if same(self.definition.events[kind], name) {
                return Some(kind as u8);
            }
            kind += 1;
        }
        None
    }

    /// How many [`Item::Tag`]s come before the first one with this name.
    pub(crate) const fn tag(&self, name: &str) -> Option<usize> {
        let (mut items, mut before) = (self.definition.items, 0);
        while let [item, rest @ ..] = items {
            if let Item::Tag(tag) = item {
                if same(tag, name) {
                    return Some(before);
                }
                before += 1;
            }
            items = rest;
        }
        None
    }
}
