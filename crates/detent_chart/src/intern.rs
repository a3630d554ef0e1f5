//! Keeps one copy of each chart that has been loaded.
//!
//! A machine points at a `&'static` table, so a loaded one is never freed. That memory belongs to
//! the process and not to a registry, and so does the record of it.

use std::{
    any::{Any, TypeId},
    collections::{BTreeSet, HashMap},
    sync::{LazyLock, Mutex, PoisonError},
};

use detent_core::host::chart::Item;

/// What tells one registered function from another: its type, and its address if that can vary.
pub(crate) type Identity = (TypeId, usize);

/// A name that lives for ever.
pub(crate) fn name(text: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(text).copied().unwrap_or_else(|| {
        let kept = Box::leak(text.into());
        names.insert(kept);
        kept
    })
}

/// The `T` for a chart of this name, with these events, items and functions. `build` makes it the
/// first time.
pub(crate) fn chart<T: Any + Sync>(
    name: &'static str,
    events: &[String],
    items: Vec<Item<'static>>,
    functions: Vec<Identity>,
    build: impl FnOnce(&'static [&'static str], &[Item<'static>]) -> &'static T,
) -> &'static T {
    type Key = (TypeId, &'static str, Vec<&'static str>, Vec<Item<'static>>, Vec<Identity>);
    static CHARTS: LazyLock<Mutex<HashMap<Key, &'static (dyn Any + Sync)>>> =
        LazyLock::new(Mutex::default);
    let events = events.iter().map(|event| self::name(event)).collect();
    let mut charts = CHARTS.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = charts.entry((TypeId::of::<T>(), name, events, items, functions));
    let kept: &'static dyn Any =
        *entry.or_insert_with_key(|(_, _, events, items, _)| build(events.clone().leak(), items));
    kept.downcast_ref().expect("the type is part of the key")
}
