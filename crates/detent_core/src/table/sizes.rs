//! How much room a definition's chart needs.

use super::layout::Layout;
use crate::definition::{Definition, Faults, Hook, Item, NONE, Tree};

/// The lengths of a chart's arrays.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is the length of the array of that name in `Buffers`")]
pub struct Sizes {
    pub labels: usize,
    pub nodes: usize,
    pub rules: usize,
    pub clauses: usize,
    pub former_names: usize,
    pub texts: usize,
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
    pub(crate) const EMPTY: Self = Self {
        labels: 0,
        nodes: 0,
        rules: 0,
        clauses: 0,
        former_names: 0,
        texts: 0,
        tags: 0,
        rows: 0,
        functions: 0,
    };

    const fn of(tree: &Tree<'_, '_>, is_flat: bool) -> Self {
        let nodes = if is_flat { 0 } else { tree.len };
        let mut sizes = Self { labels: tree.len, nodes, ..Self::EMPTY };
        let mut items = tree.definition.items;
        while let [item, rest @ ..] = items {
            match *item {
                Item::State { id, .. } if id != NONE && id as usize >= sizes.rows => {
                    sizes.rows = id as usize + 1;
                }
                Item::Tag(_) => sizes.tags += 1,
                Item::Was(_) | Item::EventWas(..) => sizes.former_names += 1,
                Item::Callback(..) | Item::Description(_) if cfg!(feature = "details") => {
                    sizes.texts += 1;
                }
                Item::Rule(_) => sizes.rules += 1,
                Item::For(..) => sizes.clauses += 2,
                Item::Hold(hold) => {
                    sizes.rules += 1;
                    sizes.clauses += 1 + hold.limit.is_some() as usize + hold.is_latest as usize;
                }
                _ => sizes.clauses += is_clause(item) as usize,
            }
            if !matches!(item, Item::Callback(..)) && item.function().is_some() {
                sizes.functions += 1;
            }
            items = rest;
        }
        sizes.texts += 1 + sizes.labels + sizes.functions + sizes.tags + sizes.former_names;
        sizes.functions += sizes.labels * Hook::COUNT;
        sizes
    }
}

const fn is_clause(item: &Item<'_>) -> bool {
    use Item::{Guard, Margin, On, Pattern, Timer, Weight};
    matches!(item, On(_) | Pattern(_) | Timer(_) | Guard(_) | Margin(_) | Weight(_))
        || item.clock_condition().is_some()
}
