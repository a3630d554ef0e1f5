//! Gives each state its lanes, and its places in a machine's memory.
//!
//! States that cannot be active together share their places, as the frames of a call stack do. So a
//! machine needs room only for its largest set of active states.

use super::{NO_SLOT, Node, StateKind, Uses};
use crate::{
    definition::{
        Condition, Fault, Hold, Item, Length, NONE, RuleKind, RuleParts, TableErrorKind, Target,
        Tree, Unit,
    },
    limits::{EVENTS_HELD, LEAVES, MEMORY, STACK, STATES},
};

/// The bytes of a clock, a count or a timer's slot.
pub(super) const WORD: usize = 4;
/// The bytes of the random numbers' state.
const SEED: usize = 8;

/// Where a machine keeps what does not belong to one state. Memory that is all zeros is empty.
#[derive(Clone, Copy, Debug)]
pub struct MemoryLayout {
    /// The bytes that a machine needs.
    pub size: u8,
    /// The bytes at the start that hold the random numbers' state: 8, or 0.
    pub(crate) seed: u8,
    /// The leaves of the lanes from 1 on.
    pub(crate) leaves: u8,
    /// The stack, oldest first.
    pub stack: u8,
    /// How many events can be held.
    pub queue: u8,
    /// Whether an owner with a heap may hold more, since the table does not say `queue`.
    pub(crate) queue_grows: bool,
    /// Their kinds, oldest first.
    pub(crate) held: u8,
    /// The milliseconds that each has left, if any are held for a time.
    pub held_ms: u8,
    /// The same in ticks.
    pub held_ticks: u8,
    /// The places for held events with data: as many as the queue has, or 0.
    pub held_data: u8,
    /// A hash of what lies where. It is never 0, which stands for the layout of version 1 of snapshots.
    pub(crate) hash: u32,
}

impl MemoryLayout {
    /// That of a named machine, which has only a stack.
    pub(crate) const NAMED: Self = Self {
        size: STACK as u8,
        seed: 0,
        leaves: NO_SLOT,
        stack: 0,
        queue: 0,
        queue_grows: true,
        held: NO_SLOT,
        held_ms: NO_SLOT,
        held_ticks: NO_SLOT,
        held_data: 0,
        hash: 1,
    };
}

/// The nodes of a checked definition, but for their rules.
pub(super) struct Layout {
    /// By row. The one at [`NONE`] is the table's.
    pub(super) nodes: [Node; STATES + 1],
    pub(super) memory: MemoryLayout,
    pub(super) uses: Uses,
    pub(super) stack: u8,
    /// It has only states and callbacks.
    pub(super) is_flat: bool,
    queue: usize,
    holds_for_ms: bool,
    holds_for_ticks: bool,
    holds_data: bool,
    next_order: u8,
}

impl Layout {
    pub(super) const fn new<'a>(tree: &Tree<'_, 'a>) -> Result<Self, Fault<'a>> {
        let mut layout = Self {
            nodes: [Node::ALONE; STATES + 1],
            memory: MemoryLayout::NAMED,
            uses: Uses::NOTHING,
            stack: 0,
            is_flat: true,
            queue: EVENTS_HELD,
            holds_for_ms: false,
            holds_for_ticks: false,
            holds_data: false,
            next_order: 0,
        };
        layout.survey(tree);
        let seed = if layout.uses.random { SEED } else { 0 };
        layout.memory.seed = seed as u8;

        let (lanes, end) = layout.place(tree, NONE, 0, seed);
        let (kind, row) = if lanes > LEAVES {
            (TableErrorKind::TooManyLeaves, layout.too_wide(tree, NONE))
        } else if layout.place_the_rest(tree, lanes, end) > MEMORY {
            (TableErrorKind::TooMuchMemory, NONE)
        } else {
            return Ok(layout);
        };
        let item = if row == NONE { None } else { Some(tree.state(row).start) };
        Err(Fault { kind, subject: tree.state(row).name, other: "", row, item })
    }

    /// The innermost state from `row` inwards that has too many lanes.
    const fn too_wide(&self, tree: &Tree<'_, '_>, row: u8) -> u8 {
        let mut child = tree.state(row).first_child;
        while child != NONE && self.nodes[child as usize].lanes as usize <= LEAVES {
            child = tree.state(child).next_sibling;
        }
        if child == NONE { row } else { self.too_wide(tree, child) }
    }

    /// Finds what the definition uses.
    const fn survey(&mut self, tree: &Tree<'_, '_>) {
        let (mut items, mut in_initial) = (tree.definition.items, false);
        while let [item, rest @ ..] = items {
            items = rest;
            match *item {
                Item::State { parent: None, .. }
                | Item::Stack(0)
                | Item::Initial(_)
                | Item::Requested
                | Item::Tag(_)
                | Item::Was(_)
                | Item::EventWas(..)
                | Item::Callback(..)
                | Item::Description(_) => continue,
                Item::Queue(places) => {
                    self.memory.queue_grows = false;
                    self.queue = if places > MEMORY { MEMORY + 1 } else { places };
                    continue;
                }
                Item::Stack(depth) => self.stack = depth as u8,
                Item::Seed => self.uses.random = true,
                Item::Final => self.uses.finals = true,
                Item::Parallel => self.uses.regions = true,
                Item::Hold(Hold { event, limit, is_latest }) => {
                    self.uses.holds = true;
                    self.holds_for_ms |= matches!(limit, Some((_, Unit::Ms)));
                    self.holds_for_ticks |= matches!(limit, Some((_, Unit::Ticks)));
                    self.uses.buffers |= is_latest || self.holds_for_ticks;
                    let has_data = tree.definition.event_has_data;
                    if let Some(kind) = tree.event(event) {
                        self.holds_data |=
                            (kind as usize) < has_data.len() && has_data[kind as usize];
                    }
                }
                Item::Rule(rule) => {
                    self.uses.always |= matches!(rule.kind, RuleKind::Always);
                    self.uses.done |= matches!(rule.kind, RuleKind::Done);
                    self.uses.choices |= rule.target.is_choice();
                    self.uses.random |= matches!(rule.target, Target::Random);
                    self.uses.scores |= matches!(rule.target, Target::Best);
                    if !matches!(rule.kind, RuleKind::Branch(_)) {
                        in_initial = matches!(rule.kind, RuleKind::Initial);
                    }
                }
                Item::Action(_) => {
                    self.uses.actions = true;
                    self.uses.initial_actions |= in_initial;
                }
                Item::Guard(Condition::In(_)) => self.uses.is_in = true,
                Item::For(..) => self.uses.lasting_guards = true,
                Item::Timer(timer) => {
                    self.uses.random |= matches!(timer.length, Length::Drawn(..));
                }
                _ => {}
            }
            self.is_flat = false;
        }
    }

    /// Places a state and all inside it, from `lane` and `start` on. Returns how many lanes they
    /// take, and where their memory ends.
    const fn place(
        &mut self,
        tree: &Tree<'_, '_>,
        row: u8,
        lane: usize,
        start: usize,
    ) -> (usize, usize) {
        let state = tree.state(row);
        let mut node = Node {
            parent: state.parent,
            lane: lane as u8,
            history: state.history,
            chooses_initial: state.has_initial_choice,
            ..Node::ALONE
        };
        let mut end = start;
        if row != NONE {
            node.order = self.next_order;
            self.next_order += 1;
            node.initial = match state.initial {
                Some(child) => tree.row_or_none(child),
                None => state.first_child,
            };
            if tree.state(state.parent).is_parallel {
                node.next_region = state.next_sibling;
            }
            if !state.is_leaf() || lane > 0 {
                node.clock = end as u8;
                end += WORD;
            }
        }
        if state.is_final {
            node.kind = StateKind::Final;
        } else if state.is_parallel {
            node.kind = StateKind::Parallel;
        }

        let (counts_ticks, timer_bytes) = self.visit_needs(tree, row);
        if counts_ticks {
            node.ticks = end as u8;
        }
        let inside = end + WORD * counts_ticks as usize + timer_bytes;
        node.visit = (end as u8, inside as u8);

        let mut lanes = 0;
        let mut end = inside;
        let mut child = state.first_child;
        while child != NONE {
            if state.is_parallel {
                let (its_lanes, its_end) = self.place(tree, child, lane + lanes, end);
                lanes += its_lanes;
                end = its_end;
            } else {
                let (its_lanes, its_end) = self.place(tree, child, lane, inside);
                lanes = max(lanes, its_lanes);
                end = max(end, its_end);
            }
            child = tree.state(child).next_sibling;
        }
        lanes = max(lanes, 1);
        node.lanes = lanes as u8;
        if row != NONE {
            node.descendants = self.next_order - node.order - 1;
        }
        self.nodes[row as usize] = node;
        (lanes, end)
    }

    /// Whether a state's rules count ticks, and the bytes that their timers need.
    const fn visit_needs(&mut self, tree: &Tree<'_, '_>, row: u8) -> (bool, usize) {
        let items = tree.definition.items;
        let state = tree.state(row);
        let mut at = state.start;
        let mut counts_ticks = false;
        let mut bytes = 0;
        while at < state.end {
            let Some(rule) = RuleParts::read(items, at) else {
                at += 1;
                continue;
            };
            let (has_value, has_progress) = timer_slots(&rule, items);
            bytes +=
                WORD * (has_value as usize + has_progress as usize + rule.lasts.is_some() as usize);
            counts_ticks |= rule.counts_ticks;
            self.uses.timers |= rule.clock_conditions > 0;
            at = rule.end;
        }
        self.uses.timers |= counts_ticks || bytes > 0;
        (counts_ticks, bytes)
    }

    /// Places what outlasts visits after `end`, and returns the size of the whole.
    const fn place_the_rest(&mut self, tree: &Tree<'_, '_>, lanes: usize, mut end: usize) -> usize {
        let mut row = 0;
        while row < tree.len {
            let node = &mut self.nodes[row];
            if node.history.is_some() {
                node.last_leaves = end as u8;
                end += node.remembered() as usize;
            }
            row += 1;
        }

        self.memory.stack = end as u8;
        end += self.stack as usize;
        self.memory.leaves = end as u8;
        end += lanes - 1;
        if self.uses.holds {
            self.memory.queue = self.queue as u8;
            self.memory.held_data = if self.holds_data { self.queue as u8 } else { 0 };
            self.memory.held = end as u8;
            end += self.queue;
        }
        if self.holds_for_ms {
            self.memory.held_ms = end as u8;
            end += WORD * self.queue;
        }
        if self.holds_for_ticks {
            self.memory.held_ticks = end as u8;
            end += WORD * self.queue;
        }
        self.memory.size = end as u8;
        end
    }
}

/// Whether a rule's timer needs a slot for its value, and one for its progress.
pub(super) const fn timer_slots<'a>(rule: &RuleParts<'a>, items: &[Item<'a>]) -> (bool, bool) {
    let Some(timer) = rule.timer else { return (false, false) };
    let has_value = matches!(timer.length, Length::Drawn(..) | Length::ReadOnce(_));
    (has_value, timer.repeats || rule.can_stay(items))
}

/// The first slot of a state's timers.
pub(super) const fn first_timer_slot(node: &Node) -> u8 {
    node.visit.0 + if node.ticks == NO_SLOT { 0 } else { WORD as u8 }
}

const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
