//! Turns a checked definition into the arrays of a chart.

use super::{
    Chart, Clause, Details, Effect, Label, MemoryLayout, NO_INDEX, NO_SLOT, Node, Rule, Span, Tag,
    Test, TimerSlots, Trigger,
    layout::{Layout, first_timer_slot, timer_slots},
};
use crate::{
    Cause,
    definition::{
        Condition, Definition, Fault, Faults, Hook, Item, Length, NONE, RuleKind, RuleParts,
        Target, Timer, Tree, Unit, Weight,
    },
    text::Fnv,
};

/// The lengths of a chart's arrays.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is the length of the array of that name in `Buffers`")]
pub struct Sizes {
    pub labels: usize,
    pub nodes: usize,
    pub rules: usize,
    pub clauses: usize,
    pub function_names: usize,
    pub tags: usize,
    pub rows: usize,
    pub functions: usize,
}

/// Adds the mistakes of `definition` to `faults`. If it has none, gives the size of its chart.
pub const fn check<'a>(
    definition: Definition<'_, 'a>,
    faults: &mut Faults<'_, 'a>,
) -> Option<Sizes> {
    let tree = Tree::new(definition);
    tree.check(faults);
    if !faults.is_empty() {
        return None;
    }
    match Layout::new(&tree) {
        Ok(layout) => Some(Sizes::of(&tree, layout.is_flat)),
        Err(fault) => {
            faults.add(fault);
            None
        }
    }
}

impl Sizes {
    /// Those of a chart with no states.
    pub const EMPTY: Self = Self {
        labels: 0,
        nodes: 0,
        rules: 0,
        clauses: 0,
        function_names: 0,
        tags: 0,
        rows: 0,
        functions: 0,
    };

    const fn of(tree: &Tree<'_, '_>, is_flat: bool) -> Self {
        let nodes = if is_flat { 0 } else { tree.len };
        let (mut sizes, mut items) =
            (Self { labels: tree.len, nodes, ..Self::EMPTY }, tree.definition.items);
        while let [item, rest @ ..] = items {
            match *item {
                Item::State { id, .. } if id != NONE && id as usize >= sizes.rows => {
                    sizes.rows = id as usize + 1;
                }
                Item::Tag(_) => sizes.tags += 1,
                Item::Rule(_) => sizes.rules += 1,
                Item::Hold(_, for_ms) => {
                    sizes.rules += 1;
                    sizes.clauses += 1 + for_ms.is_some() as usize;
                }
                _ => sizes.clauses += is_clause(item) as usize,
            }
            if !matches!(item, Item::Callback(..)) && item.function().is_some() {
                sizes.function_names += 1;
            }
            items = rest;
        }
        sizes.functions = sizes.labels * Hook::COUNT + sizes.function_names;
        sizes
    }
}

const fn is_clause(item: &Item<'_>) -> bool {
    use Item::{During, Guard, On, Pattern, Timer, Weight};
    matches!(item, On(_) | Pattern(_) | Timer(_) | During(_) | Guard(_) | Weight(_))
}

/// Room for a chart's arrays, of its [`Sizes`] and full of blanks.
pub(crate) struct Buffers<'b> {
    pub(crate) labels: &'b mut [Label],
    pub(crate) nodes: &'b mut [Node],
    pub(crate) rules: &'b mut [Rule],
    pub(crate) clauses: &'b mut [Clause],
    pub(crate) function_names: &'b mut [&'static str],
    pub(crate) tags: &'b mut [Tag],
    pub(crate) rows: &'b mut [u8],
    /// For each function, the position of its item. [`NO_INDEX`] for a callback that is absent.
    pub(crate) functions: &'b mut [u16],
}

/// A chart that still lacks its arrays, since const code cannot both write and lend them.
pub struct Compiled(Chart);

impl Compiled {
    pub(crate) const fn with_arrays(
        &self,
        labels: &'static [Label],
        nodes: &'static [Node],
        rules: &'static [Rule],
        clauses: &'static [Clause],
        function_names: &'static [&'static str],
        tags: &'static [Tag],
        rows: &'static [u8],
    ) -> Chart {
        Chart { labels, nodes, rules, clauses, function_names, tags, rows, ..self.0 }
    }
}

/// Fills `buffers` from a definition that has passed [`check`].
pub(crate) const fn compile(
    definition: Definition<'_, 'static>,
    buffers: Buffers<'_>,
) -> Result<Compiled, Fault<'static>> {
    let tree = Tree::new(definition);
    let layout = match Layout::new(&tree) {
        Ok(layout) => layout,
        Err(fault) => return Err(fault),
    };
    let mut compiler = Compiler {
        tree: &tree,
        out: buffers,
        rules: 0,
        clauses: 0,
        names: 0,
        tags: 0,
        slot: (0, 0),
    };
    let (root, details) = compiler.state(NONE, layout.nodes[NONE as usize]);
    let mut fingerprint = Fnv::EMPTY.add(definition.name.as_bytes()).add(&[layout.stack]);
    let (mut row, mut histories) = (0, 0);
    while row < tree.len {
        let state = tree.state(row as u8);
        let (node, details) = compiler.state(row as u8, layout.nodes[row]);
        let has_update = compiler.out.functions[Chart::callback(row as u8, Hook::Update) as usize];
        compiler.out.labels[row] =
            Label { name: state.name, id: state.id, has_update: has_update != NO_INDEX, details };
        if !layout.is_flat {
            compiler.out.nodes[row] = node;
        }
        if state.id != NONE {
            compiler.out.rows[state.id as usize] = row as u8;
        }
        let history = if node.history.is_some() { histories } else { NONE };
        histories += node.history.is_some() as u8;
        fingerprint = fingerprint.add(state.name.as_bytes()).add(&[NONE, node.parent, history]);
        row += 1;
    }
    let initial = match tree.state(NONE).initial {
        Some(name) => tree.row_or_none(name),
        None if root.chooses_initial => tree.len as u8,
        None => 0,
    };
    let mut memory = layout.memory;
    if memory.is_extended {
        memory.hash = compiler.layout_hash(&root, &memory);
    }
    Ok(Compiled(Chart {
        name: definition.name,
        events: definition.events,
        fingerprint: fingerprint.0,
        root,
        memory,
        uses: layout.uses,
        initial,
        stack: layout.stack,
        is_flat: layout.is_flat,
        is_named: false,
        details,
        ..Chart::NAMED
    }))
}

/// The chart of a definition, which is never freed, and the position of each function's item.
#[cfg(feature = "alloc")]
pub(crate) fn leak(
    definition: Definition<'_, 'static>,
) -> Result<(Chart, alloc::vec::Vec<u16>), Fault<'static>> {
    use alloc::vec;

    let mut first = [None];
    let sizes = check(definition, &mut Faults::new(&mut first));
    if let [Some(fault)] = first {
        return Err(fault);
    }
    let sizes = sizes.unwrap_or(Sizes::EMPTY);
    let labels = vec![Label::BLANK; sizes.labels].leak();
    let nodes = vec![Node::ALONE; sizes.nodes].leak();
    let rules = vec![Rule::BLANK; sizes.rules].leak();
    let clauses = vec![Clause::BLANK; sizes.clauses].leak();
    let function_names = vec![""; sizes.function_names].leak();
    let tags = vec![Tag::BLANK; sizes.tags].leak();
    let rows = vec![NONE; sizes.rows].leak();
    let mut items = vec![NO_INDEX; sizes.functions];
    let functions = &mut items[..];
    let buffers = Buffers { labels, nodes, rules, clauses, function_names, tags, rows, functions };
    let compiled = compile(definition, buffers)?;
    Ok((compiled.with_arrays(labels, nodes, rules, clauses, function_names, tags, rows), items))
}

struct Compiler<'c, 'b> {
    tree: &'c Tree<'c, 'static>,
    out: Buffers<'b>,
    // How many of each have been written.
    rules: usize,
    clauses: usize,
    names: usize,
    tags: usize,
    /// The next slot for a timer of this state, and the step to the one after.
    slot: (u8, u8),
}

impl Compiler<'_, '_> {
    /// Writes a state's rules, tags and callbacks.
    const fn state(&mut self, row: u8, mut node: Node) -> (Node, Details) {
        let (items, state) = (self.tree.definition.items, self.tree.state(row));
        let (first_rule, mut details) = (self.rules, Details::NONE);
        self.slot = first_timer_slot(&node);
        let mut at = state.start;
        while at < state.end {
            match items[at] {
                Item::Callback(hook, name) => {
                    self.out.functions[Chart::callback(row, hook) as usize] = at as u16;
                    details.name_callback(hook, name);
                }
                Item::Tag(name) => {
                    let id = if let Some(id) = self.tree.tag(name) { id as u16 } else { 0 };
                    self.out.tags[self.tags] = Tag { name, id, row };
                    self.tags += 1;
                }
                Item::Description(text) => details.describe(text),
                _ => {}
            }
            at = match RuleParts::read(items, at) {
                Some(rule) => self.rule(at, &rule, Rule { state: row, ..Rule::BLANK }),
                None => at + 1,
            };
        }
        // A state holds only what its own rules do not take, so its holds come last.
        at = state.start;
        while at < state.end {
            if let Item::Hold(event, for_ms) = items[at] {
                self.hold(row, event, for_ms);
            }
            at += 1;
        }
        node.rules = Span { start: first_rule as u16, end: self.rules as u16 };
        (node, details)
    }

    /// Writes the rule at `at` with its branches, and returns the position after them. `around` is
    /// what a branch has from its choice.
    const fn rule(&mut self, at: usize, parts: &RuleParts<'static>, around: Rule) -> usize {
        let (items, head, index) = (self.tree.definition.items, parts.head, self.rules);
        self.rules += 1;
        let (trigger, cause) = match head.kind {
            RuleKind::Ordinary if parts.has_event => (Trigger::Event, Cause::Event),
            RuleKind::Ordinary if parts.timer.is_some() => (Trigger::Poll, Cause::Timeout),
            RuleKind::Ordinary => (Trigger::Poll, Cause::Guard),
            RuleKind::Always => (Trigger::Always, Cause::Always),
            RuleKind::Done => (Trigger::Done, Cause::Done),
            RuleKind::Initial => (Trigger::Initial, Cause::Start),
            RuleKind::Branch(_) => (Trigger::Branch, around.cause),
        };
        let mut rule = Rule {
            trigger,
            cause,
            effect: match head.target {
                Target::Stay => Effect::Stay,
                Target::State(_) => Effect::Go,
                Target::Push(_) => Effect::Push,
                Target::Pop => Effect::Pop,
                Target::Choose => Effect::Choose,
                Target::Random => Effect::Random,
            },
            target: if let Some(name) = head.target.state() {
                self.tree.row_or_none(name)
            } else {
                NONE
            },
            reenter: around.reenter || head.reenter,
            carry: around.carry || head.carry,
            repeats: around.repeats || matches!(parts.timer, Some(Timer { repeats: true, .. })),
            acts: around.acts || parts.has_action,
            action: NO_INDEX,
            details: Details::NONE,
            ..around
        };
        self.parts(at + 1, parts, &mut rule);

        let mut next = parts.parts_end;
        while let Some(branch) = parts.branch(items, next) {
            next = self.rule(next, &branch, Rule { choice: index as u16, ..rule });
        }
        self.out.rules[index] = Rule { end: self.rules as u16, ..rule };
        parts.end
    }

    /// Writes a rule's clauses and its action.
    const fn parts(&mut self, mut at: usize, parts: &RuleParts<'static>, rule: &mut Rule) {
        let (items, start) = (self.tree.definition.items, self.clauses);
        while at < parts.parts_end {
            let next = self.clauses as u16 + 1;
            match items[at] {
                Item::On(_) => at = self.events(at) - 1,
                Item::Guard(_) => {
                    self.guard(at, (self.clauses + parts.guard_parts) as u16, NO_INDEX);
                    at += parts.guard_parts - 1;
                }
                Item::Timer(timer) => {
                    let test = self.timer(at, timer, timer_slots(parts, items));
                    self.clause(test, next, NO_INDEX);
                }
                Item::During(window) => self.clause(Test::During(window), next, NO_INDEX),
                Item::Weight(Weight::Fixed(weight)) => {
                    self.clause(Test::Weight(Length::Fixed(weight)), next, next);
                }
                Item::Weight(Weight::Read(_)) => {
                    let function = self.function(at);
                    self.clause(Test::Weight(Length::Read(function)), next, next);
                }
                Item::Action(_) => rule.action = self.function(at),
                Item::Description(text) => rule.details.describe(text),
                _ => {}
            }
            at += 1;
        }
        rule.clauses = Span { start: start as u16, end: self.clauses as u16 };
    }

    /// Writes the events from `at` on, of which any may match, and returns the position after them.
    const fn events(&mut self, mut at: usize) -> usize {
        let (items, mut end) = (self.tree.definition.items, at);
        while end < items.len() && matches!(items[end], Item::On(_) | Item::Pattern(_)) {
            end += 1;
        }
        let matched = (self.clauses + end - at) as u16;
        while at < end {
            let has_pattern = at + 1 < end && matches!(items[at + 1], Item::Pattern(_));
            let after = self.clauses as u16 + 1 + has_pattern as u16;
            let try_next = if after == matched { NO_INDEX } else { after };
            if let Item::On(event) = items[at] {
                let if_true = if has_pattern { after - 1 } else { matched };
                self.clause(Test::Event(self.event(event)), if_true, try_next);
            }
            if has_pattern {
                let function = self.function(at + 1);
                self.clause(Test::Pattern(function), matched, try_next);
            }
            at += 1 + has_pattern as usize;
        }
        end
    }

    /// Writes the guard at `at`, which is to jump to `if_true` or `if_false`.
    const fn guard(&mut self, at: usize, if_true: u16, if_false: u16) {
        let Item::Guard(condition) = self.tree.definition.items[at] else { return };
        let next = self.clauses as u16 + 1;
        match condition {
            Condition::Function(_) => {
                let function = self.function(at);
                self.clause(Test::Guard(function), if_true, if_false);
            }
            Condition::In(name) => {
                let test = match (self.tree.row_or_none(name), self.tree.tag(name)) {
                    (NONE, Some(id)) => Test::HasTag(id as u16),
                    (row, _) => Test::In(row),
                };
                self.clause(test, if_true, if_false);
            }
            Condition::Not => {
                self.clause(Test::Not, next, next);
                self.guard(at + 1, if_false, if_true);
            }
            Condition::And | Condition::Or => {
                let left = self.guard_len(at + 1);
                let right = next + left as u16;
                if matches!(condition, Condition::And) {
                    self.clause(Test::And, next, next);
                    self.guard(at + 1, right, if_false);
                } else {
                    self.clause(Test::Or, next, next);
                    self.guard(at + 1, if_true, right);
                }
                self.guard(at + 1 + left, if_true, if_false);
            }
        }
    }

    /// The number of items of the operand at `at`.
    const fn guard_len(&self, at: usize) -> usize {
        let (mut len, mut missing) = (0, 1);
        while missing > 0
            && let Item::Guard(condition) = self.tree.definition.items[at + len]
        {
            (len, missing) = (len + 1, missing + condition.operands() - 1);
        }
        len
    }

    const fn timer(&mut self, at: usize, timer: Timer<'static>, needs: (bool, bool)) -> Test {
        let length = match timer.length {
            Length::Fixed(length) => Length::Fixed(length),
            Length::Drawn(start, end) => Length::Drawn(start, end),
            Length::Read(_) => Length::Read(self.function(at)),
            Length::ReadOnce(_) => Length::ReadOnce(self.function(at)),
        };
        match (length, timer.unit, needs) {
            (Length::Fixed(ms), Unit::Ms, (false, false)) => Test::After(ms),
            (Length::Read(function), Unit::Ms, (false, false)) => Test::AfterRead(function),
            (_, unit, (has_value, has_progress)) => Test::Timer(TimerSlots {
                length,
                unit,
                repeats: timer.repeats,
                value: self.take_slot(has_value),
                progress: self.take_slot(has_progress),
            }),
        }
    }

    const fn take_slot(&mut self, is_needed: bool) -> u8 {
        let (slot, step) = self.slot;
        if !is_needed {
            return NO_SLOT;
        }
        self.slot.0 += step;
        slot
    }

    const fn hold(&mut self, state: u8, event: &str, for_ms: Option<u32>) {
        let start = self.clauses as u16;
        self.clause(Test::Event(self.event(event)), start + 1, NO_INDEX);
        if let Some(ms) = for_ms {
            self.clause(Test::HoldFor(ms), start + 2, start + 2);
        }
        let clauses = Span { start, end: self.clauses as u16 };
        self.rules += 1;
        self.out.rules[self.rules - 1] =
            Rule { clauses, state, effect: Effect::Hold, end: self.rules as u16, ..Rule::BLANK };
    }

    /// A hash of all that gives the bytes of an extended memory their meaning. It is never 0.
    const fn layout_hash(&self, root: &Node, memory: &MemoryLayout) -> u32 {
        let mut hash = Fnv::EMPTY.add(&[memory.size, memory.seed, memory.queue, root.ticks]);
        let mut at = 0;
        while at < self.out.nodes.len() {
            let node = &self.out.nodes[at];
            hash = hash.add(&[node.lane, node.clock, node.ticks, node.visit.1, node.last_leaves]);
            at += 1;
        }
        at = 0;
        while at < self.out.clauses.len() {
            if let Test::Timer(timer) = self.out.clauses[at].test {
                let is_drawn = matches!(timer.length, Length::Drawn(..));
                hash =
                    hash.add(&[timer.value, timer.progress, is_drawn as u8, timer.repeats as u8]);
            }
            at += 1;
        }
        at = 0;
        while memory.queue > 0 && at < self.tree.definition.events.len() {
            hash = hash.add(self.tree.definition.events[at].as_bytes()).add(&[NONE]);
            at += 1;
        }
        hash.0 | 1
    }

    const fn event(&self, name: &str) -> u8 {
        if let Some(kind) = self.tree.event(name) { kind } else { NONE }
    }

    const fn clause(&mut self, test: Test, if_true: u16, if_false: u16) {
        self.out.clauses[self.clauses] = Clause { test, if_true, if_false };
        self.clauses += 1;
    }

    /// Gives the function of the item at `at` its index.
    const fn function(&mut self, at: usize) -> u16 {
        let index = self.tree.len * Hook::COUNT + self.names;
        if let Some(name) = self.tree.definition.items[at].function() {
            self.out.function_names[self.names] = name;
        }
        self.out.functions[index] = at as u16;
        self.names += 1;
        index as u16
    }
}
