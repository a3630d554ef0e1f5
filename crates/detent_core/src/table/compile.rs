//! Turns a checked definition into the arrays of a chart.

mod clauses;

use super::{
    Array, Chart, Clause, Details, Effect, FormerName, Label, MemoryLayout, NO_INDEX, NO_SLOT,
    Node, Rule, Span, Tag, Test, Texts, Trigger,
    layout::{Layout, first_timer_slot},
};
use crate::{
    Cause,
    definition::{
        Definition, Fault, Hook, Item, Length, NONE, RuleKind, RuleParts, Target, Timer, Tree,
    },
    text::Fnv,
};

/// Room for a chart's arrays, of its [`Sizes`](super::Sizes) and full of blanks.
pub(crate) struct Buffers<'b, 'a> {
    pub(crate) labels: &'b mut [Label],
    pub(crate) nodes: &'b mut [Node],
    pub(crate) rules: &'b mut [Rule],
    pub(crate) clauses: &'b mut [Clause],
    pub(crate) former_names: &'b mut [FormerName],
    pub(crate) texts: &'b mut [&'a str],
    pub(crate) tags: &'b mut [Tag],
    pub(crate) rows: &'b mut [u8],
    /// For each function, the position of its item. [`NO_INDEX`] for a callback that is absent.
    pub(crate) functions: &'b mut [u16],
}

/// A chart that still lacks its arrays, since const code cannot both write and lend them.
pub struct Compiled {
    name: u16,
    fingerprint: u32,
    root: Node,
    memory: MemoryLayout,
    uses: super::Uses,
    initial: u8,
    stack: u8,
    is_flat: bool,
    details: Details,
}

impl Compiled {
    #[expect(clippy::too_many_arguments, reason = "const code cannot take a struct of them apart")]
    pub(crate) const fn with_arrays(
        &self,
        labels: Array<Label>,
        nodes: Array<Node>,
        rules: Array<Rule>,
        clauses: Array<Clause>,
        tags: Array<Tag>,
        former_names: Array<FormerName>,
        rows: Array<u8>,
        texts: Texts,
        events: Texts,
    ) -> Chart {
        let Self { name, fingerprint, root, memory, uses, initial, stack, is_flat, details } =
            *self;
        Chart {
            labels,
            nodes,
            rules,
            clauses,
            tags,
            former_names,
            rows,
            texts,
            events,
            #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
            copy: None,
            #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
            serial: None,
            #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
            components: Array::Static(&[]),
            name,
            fingerprint,
            root,
            memory,
            uses,
            initial,
            stack,
            is_flat,
            is_named: false,
            details,
        }
    }
}

/// Fills `buffers` from a definition that has passed [`check`](super::check).
pub(crate) const fn compile<'a>(
    definition: Definition<'_, 'a>,
    buffers: Buffers<'_, 'a>,
) -> Result<Compiled, Fault<'a>> {
    let tree = Tree::new(definition);
    let layout = match Layout::new(&tree) {
        Ok(layout) => layout,
        Err(fault) => return Err(fault),
    };
    let texts = buffers.functions.len() - tree.len * (Hook::COUNT - 1);
    let mut compiler = Compiler {
        tree: &tree,
        out: buffers,
        texts,
        former_names: 0,
        rules: 0,
        clauses: 0,
        names: 0,
        tags: 0,
        slot: 0,
    };
    let name = compiler.text(definition.name);
    let (root, details) = compiler.state(NONE, layout.nodes[NONE as usize]);
    let mut fingerprint = Fnv::EMPTY.add(definition.name.as_bytes()).add(&[layout.stack]);
    let (mut row, mut histories) = (0, 0);
    while row < tree.len {
        let state = tree.state(row as u8);
        let (node, details) = compiler.state(row as u8, layout.nodes[row]);
        let has_update = compiler.out.functions[Chart::callback(row as u8, Hook::Update) as usize];
        compiler.out.texts[row] = state.name;
        compiler.out.labels[row] = Label {
            id: state.id,
            is_requested: state.is_requested,
            has_update: has_update != NO_INDEX,
            details,
        };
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
    memory.hash = compiler.layout_hash(&root, &memory);
    let Layout { uses, stack, is_flat, .. } = layout;
    Ok(Compiled {
        name,
        fingerprint: fingerprint.0,
        root,
        memory,
        uses,
        initial,
        stack,
        is_flat,
        details,
    })
}

/// The chart of a definition, which owns its arrays, and the position of each function's item.
#[cfg(feature = "alloc")]
pub fn owned_chart<'a>(
    definition: Definition<'_, 'a>,
) -> Result<(Chart, alloc::vec::Vec<u16>), Fault<'a>> {
    use alloc::vec;

    use super::{Array::Owned, Sizes, check};
    use crate::definition::Faults;

    let mut first = [None];
    let sizes = check(definition, &mut Faults::new(&mut first));
    if let [Some(fault)] = first {
        return Err(fault);
    }
    let sizes = sizes.unwrap_or(Sizes::EMPTY);
    let mut labels = vec![Label::BLANK; sizes.labels];
    let mut nodes = vec![Node::ALONE; sizes.nodes];
    let mut rules = vec![Rule::BLANK; sizes.rules];
    let mut clauses = vec![Clause::BLANK; sizes.clauses];
    let mut tags = vec![Tag::BLANK; sizes.tags];
    let mut former_names = vec![FormerName::BLANK; sizes.former_names];
    let mut rows = vec![NONE; sizes.rows];
    let mut texts = vec![""; sizes.texts];
    let mut items = vec![NO_INDEX; sizes.functions];
    let buffers = Buffers {
        labels: &mut labels,
        nodes: &mut nodes,
        rules: &mut rules,
        clauses: &mut clauses,
        tags: &mut tags,
        former_names: &mut former_names,
        rows: &mut rows,
        texts: &mut texts,
        functions: &mut items,
    };
    let chart = compile(definition, buffers)?.with_arrays(
        Owned(labels),
        Owned(nodes),
        Owned(rules),
        Owned(clauses),
        Owned(tags),
        Owned(former_names),
        Owned(rows),
        Texts::copy_of(&texts),
        Texts::copy_of(definition.events),
    );
    #[cfg(target_has_atomic = "ptr")]
    let chart = {
        use core::sync::atomic::{AtomicUsize, Ordering};
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let chart = Chart { serial: Some(MADE.fetch_add(1, Ordering::Relaxed)), ..chart };
        Chart { copy: Some(chart.clone().into()), ..chart }
    };
    Ok((chart, items))
}

struct Compiler<'c, 'b, 'a> {
    tree: &'c Tree<'c, 'a>,
    out: Buffers<'b, 'a>,
    // How many of each have been written.
    rules: usize,
    clauses: usize,
    names: usize,
    tags: usize,
    former_names: usize,
    texts: usize,
    /// The next slot for a timer of this state.
    slot: u8,
}

impl<'a> Compiler<'_, '_, 'a> {
    const fn text(&mut self, text: &'a str) -> u16 {
        self.out.texts[self.texts] = text;
        self.texts += 1;
        self.texts as u16 - 1
    }

    const fn detail(&mut self, details: &mut Details, hook: Option<Hook>, text: &'a str) {
        if cfg!(feature = "details") {
            details.set(hook, self.text(text));
        }
    }

    const fn former_name(&mut self, name: &'a str, of: u8, is_event: bool) {
        self.out.former_names[self.former_names] =
            FormerName { name: self.text(name), of, is_event };
        self.former_names += 1;
    }

    /// Writes a state's rules, tags and callbacks.
    const fn state(&mut self, row: u8, mut node: Node) -> (Node, Details) {
        let items = self.tree.definition.items;
        let state = self.tree.state(row);
        let first_rule = self.rules;
        let mut details = Details::NONE;
        self.slot = first_timer_slot(&node);
        let mut at = state.start;
        while at < state.end {
            match items[at] {
                Item::Callback(hook, name) => {
                    self.out.functions[Chart::callback(row, hook) as usize] = at as u16;
                    self.detail(&mut details, Some(hook), name);
                }
                Item::Tag(name) => {
                    let id = if let Some(id) = self.tree.tag(name) { id as u16 } else { 0 };
                    self.out.tags[self.tags] = Tag { name: self.text(name), id, row };
                    self.tags += 1;
                }
                Item::Was(name) => self.former_name(name, row, false),
                Item::EventWas(event, name) => self.former_name(name, self.event(event), true),
                Item::Description(text) => self.detail(&mut details, None, text),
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
            if let Item::Hold(hold) = items[at] {
                self.hold(row, hold);
            }
            at += 1;
        }
        node.rules = Span { start: first_rule as u16, end: self.rules as u16 };
        (node, details)
    }

    /// Writes the rule at `at` with its branches, and returns the position after them. `around` is
    /// what a branch has from its choice.
    const fn rule(&mut self, at: usize, parts: &RuleParts<'a>, around: Rule) -> usize {
        let items = self.tree.definition.items;
        let head = parts.head;
        let index = self.rules;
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
                Target::Best => Effect::Best,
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

    /// A hash of all that gives the bytes of memory their meaning. It is never 0.
    const fn layout_hash(&self, root: &Node, memory: &MemoryLayout) -> u32 {
        // A flat table has no nodes, and its hash is not to change when it gains a rule.
        if memory.size == 0 {
            return 1;
        }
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
            } else if let Test::Lasted(lasting) = self.out.clauses[at].test {
                hash = hash.add(&[lasting.slot, lasting.unit as u8]);
            }
            at += 1;
        }
        at = 0;
        while memory.queue > 0 && at < self.tree.definition.events.len() {
            hash = hash.add(self.tree.definition.events[at].as_bytes()).add(&[NONE]);
            at += 1;
        }
        if memory.held_ticks != NO_SLOT {
            hash = hash.add(&[memory.held_ticks]);
        }
        hash.0 | 1
    }
}
