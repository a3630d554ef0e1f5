//! The const code behind [`table!`](crate::table!): from the lines that it emits to a [`Table`].

use super::{Callback, Delay, Fsm, Function, Guard, Table, flat::Shortcut};
use crate::{
    Events,
    definition::{Definition, Fault, Faults, Item, NONE},
    table::{
        Array::Static, Buffers, Clause, Compiled, FormerName, Label, NO_INDEX, Node, Rule, Sizes,
        Tag, Texts, check, compile,
    },
};

/// An item of a definition with its function, or a part to include.
pub struct Line<M: Fsm> {
    /// Tells the macro where it was written.
    site: u16,
    item: Item<'static>,
    function: Function<'static, M>,
    part: Option<&'static Part<M>>,
}

#[expect(missing_docs, reason = "each makes a line of the kind that it is named for")]
impl<M: Fsm> Line<M> {
    pub const fn item(site: u16, item: Item<'static>) -> Self {
        Self::function(site, item, Function::Absent)
    }

    pub const fn function(site: u16, item: Item<'static>, function: Function<'static, M>) -> Self {
        Self { site, item, function, part: None }
    }

    pub const fn callback(site: u16, callback: Callback<M>, item: Item<'static>) -> Self {
        Self::function(site, item, Function::Callback(callback))
    }

    pub const fn guard(site: u16, guard: Guard<M>, item: Item<'static>) -> Self {
        Self::function(site, item, Function::Guard(guard))
    }

    pub const fn number(site: u16, number: Delay<M>, item: Item<'static>) -> Self {
        Self::function(site, item, Function::Number(number))
    }

    pub const fn include(site: u16, part: &'static Part<M>) -> Self {
        Self { part: Some(part), ..Self::item(site, Item::Seed) }
    }
}

/// States that tables of one machine type share. A state takes its contents from one with `use`.
///
/// Write one with [`table!`](crate::table!), as `static PATROL: Part<Guard> { ... }`. It is checked
/// with each table that uses it, so its rules may lead to that table's other states.
pub struct Part<M: Fsm>(#[doc(hidden)] pub &'static [Line<M>]);

impl<M: Fsm> core::fmt::Debug for Part<M> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Part<{}>", M::TYPE_NAME)
    }
}

impl<M: Fsm> Part<M> {
    /// How many items it has, with the parts that it includes.
    #[doc(hidden)]
    pub const fn item_count(&self) -> usize {
        let (mut lines, mut count) = (self.0, 0);
        while let [line, rest @ ..] = lines {
            count += if let Some(part) = line.part { part.item_count() } else { 1 };
            lines = rest;
        }
        count
    }
}

/// The `N` items of a table, with its parts in their places, and what the checks made of them.
pub struct Lines<M: Fsm, const N: usize> {
    name: &'static str,
    items: [Item<'static>; N],
    functions: [Function<'static, M>; N],
    sites: [u16; N],
    len: usize,
    /// The size of its chart.
    pub sizes: Sizes,
    /// Its first mistake, and where that was written. A fault of the whole is at site 0.
    pub fault: Option<(Fault<'static>, u16)>,
}

impl<M: Fsm, const N: usize> Lines<M, N> {
    /// Expands and checks what the macro wrote.
    pub const fn new(name: &'static str, written: &Part<M>) -> Self {
        let mut lines = Self {
            name,
            items: [Item::Seed; N],
            functions: [Function::Absent; N],
            sites: [0; N],
            len: 0,
            sizes: Sizes::EMPTY,
            fault: None,
        };
        lines.add(written.0, None, None);
        let mut first = [None];
        if let Some(sizes) = check(lines.definition(), &mut Faults::new(&mut first)) {
            lines.sizes = sizes;
        }
        if let [Some(fault)] = first {
            lines.fault =
                Some((fault, if let Some(at) = fault.item { lines.sites[at] } else { 0 }));
        }
        lines
    }

    /// Adds lines, whose top-level states go `inside` a state. Those of a part have the `site` of
    /// its `use`.
    const fn add(
        &mut self,
        mut lines: &[Line<M>],
        inside: Option<&'static str>,
        site: Option<u16>,
    ) {
        let mut state = inside;
        while let [line, rest @ ..] = lines {
            lines = rest;
            let site = if let Some(site) = site { site } else { line.site };
            if let Some(part) = line.part {
                // The macro puts it last among its state's lines.
                self.add(part.0, state, Some(site));
                continue;
            }
            self.items[self.len] = line.item;
            if let Item::State { name, parent, .. } = &mut self.items[self.len] {
                state = Some(*name);
                if parent.is_none() {
                    *parent = inside;
                }
            }
            self.functions[self.len] = line.function;
            self.sites[self.len] = site;
            self.len += 1;
        }
    }

    const fn definition(&self) -> Definition<'_, 'static> {
        Definition {
            name: self.name,
            events: M::Event::NAMES,
            event_has_data: M::Event::HAS_DATA,
            items: &self.items,
        }
    }
}

/// What a [`Table`] points at. The lengths are its [`Sizes`], in order.
pub struct Arrays<
    M: Fsm,
    const LABELS: usize,
    const NODES: usize,
    const RULES: usize,
    const CLAUSES: usize,
    const FORMER: usize,
    const TEXTS: usize,
    const TAGS: usize,
    const ROWS: usize,
    const FUNCTIONS: usize,
> {
    labels: [Label; LABELS],
    nodes: [Node; NODES],
    rules: [Rule; RULES],
    clauses: [Clause; CLAUSES],
    former_names: [FormerName; FORMER],
    texts: [&'static str; TEXTS],
    tags: [Tag; TAGS],
    rows: [u8; ROWS],
    functions: [Function<'static, M>; FUNCTIONS],
}

impl<
    M: Fsm,
    const LABELS: usize,
    const NODES: usize,
    const RULES: usize,
    const CLAUSES: usize,
    const FORMER: usize,
    const TEXTS: usize,
    const TAGS: usize,
    const ROWS: usize,
    const FUNCTIONS: usize,
> Arrays<M, LABELS, NODES, RULES, CLAUSES, FORMER, TEXTS, TAGS, ROWS, FUNCTIONS>
{
    /// Compiles lines that have passed the checks.
    pub const fn new<const N: usize>(lines: &Lines<M, N>) -> (Self, Compiled) {
        let mut arrays = Self {
            labels: [Label::BLANK; LABELS],
            nodes: [Node::ALONE; NODES],
            rules: [Rule::BLANK; RULES],
            clauses: [Clause::BLANK; CLAUSES],
            former_names: [FormerName::BLANK; FORMER],
            texts: [""; TEXTS],
            tags: [Tag::BLANK; TAGS],
            rows: [NONE; ROWS],
            functions: [Function::Absent; FUNCTIONS],
        };
        let mut items = [NO_INDEX; FUNCTIONS];
        let Self { labels, nodes, rules, clauses, former_names, texts, tags, rows, .. } =
            &mut arrays;
        let functions = &mut items;
        let buffers =
            Buffers { labels, nodes, rules, clauses, former_names, texts, tags, rows, functions };
        let compiled = match compile(lines.definition(), buffers) {
            Ok(compiled) => compiled,
            Err(fault) => fault.fail(),
        };
        let mut index = 0;
        while index < FUNCTIONS {
            if items[index] != NO_INDEX {
                arrays.functions[index] = lines.functions[items[index] as usize];
            }
            index += 1;
        }
        (arrays, compiled)
    }

    /// The finished table, for an enum of `V` variants.
    pub const fn table<const V: usize>(&'static self, compiled: &Compiled) -> Table<M>
    where
        M: Fsm<PerState<Callback<M>> = [Callback<M>; V]>,
    {
        let Self { labels, nodes, rules, clauses, former_names, texts, tags, rows, functions } =
            self;
        let chart = compiled.with_arrays(
            Static(labels),
            Static(nodes),
            Static(rules),
            Static(clauses),
            Static(tags),
            Static(former_names),
            Static(rows),
            Texts::Static(texts),
            Texts::Static(M::Event::NAMES),
        );
        let shortcut = Shortcut::new(&chart, functions);
        Table::new(chart, functions, shortcut)
    }
}
