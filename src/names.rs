//! The names that the tables of each machine type have, to tell a misspelt one from that of another table.
//!
//! `is_in` has no world at hand, so they are the process's.

use std::{
    any::TypeId,
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, PoisonError, RwLock, RwLockWriteGuard, Weak},
};

use detent_core::{
    Error, ErrorKind, Fsm,
    host::{Chart, NONE, OneLine, chart::is_near, is_chart_path},
};

/// Names can be made up at run time, so only so many are judged.
const MOST: usize = 256;

#[derive(Default)]
struct Known {
    statics: Vec<&'static Chart>,
    loaded: Vec<Weak<Chart>>,
    /// The states of named machines.
    named: BTreeSet<String>,
    /// The names that code has used, and that have been judged.
    used: BTreeSet<String>,
}

static TYPES: RwLock<BTreeMap<TypeId, Known>> = RwLock::new(BTreeMap::new());

thread_local! {
    static IS_STRICT: Cell<bool> = const { Cell::new(false) };
}

fn has<M: Fsm>(test: impl FnOnce(&Known) -> bool) -> bool {
    TYPES.read().unwrap_or_else(PoisonError::into_inner).get(&TypeId::of::<M>()).is_some_and(test)
}

fn types() -> RwLockWriteGuard<'static, BTreeMap<TypeId, Known>> {
    TYPES.write().unwrap_or_else(PoisonError::into_inner)
}

/// Adds a table's names. `kept` is its chart if that is never freed.
pub(crate) fn add_chart<M: Fsm>(chart: &Chart, kept: Option<&'static Chart>) {
    let copy = chart.copy.as_ref().map(Arc::downgrade);
    let is_known = |known: &Known| match &copy {
        Some(copy) => known.loaded.iter().any(|it| it.ptr_eq(copy)),
        None => known.statics.iter().any(|&it| std::ptr::eq(it, chart)),
    };
    if !has::<M>(is_known) {
        let mut types = types();
        let known = types.entry(TypeId::of::<M>()).or_default();
        known.loaded.retain(|chart| chart.strong_count() > 0);
        known.statics.extend(kept.filter(|_| copy.is_none()));
        known.loaded.extend(copy);
        known.used.iter().for_each(|name| warn_of_near_tags(chart, name, &known.used));
    }
}

pub(crate) fn add_named<M: Fsm>(name: &str) {
    if !has::<M>(|known| known.named.contains(name)) {
        types().entry(TypeId::of::<M>()).or_default().named.insert(name.into());
    }
}

/// Code has used `name` for a state or a tag. If no table has it, that is logged once.
pub(crate) fn check<M: Fsm>(name: &str) {
    if M::from_name(name).is_none() {
        judge::<M>(name, IS_STRICT.get());
    }
}

/// The same for a name that something is bound to. A variant counts too once there are chart files, since
/// an edit can take its state away. It is no panic, because a test may load only some of them.
pub(crate) fn check_bound<M: Fsm>(name: &str) {
    let is_file = |chart: &Weak<Chart>| chart.upgrade().is_some_and(|it| is_chart_path(it.name()));
    if M::from_name(name).is_none() {
        check::<M>(name);
    } else if has::<M>(|known| known.loaded.iter().any(is_file)) {
        judge::<M>(name, false);
    }
}

fn judge<M: Fsm>(name: &str, is_strict: bool) {
    let is_judged = |known: &Known| known.used.contains(name) || known.used.len() == MOST;
    if !is_strict && has::<M>(is_judged) {
        return;
    }
    let mut types = types();
    let known = types.entry(TypeId::of::<M>()).or_default();
    let loaded: Vec<_> = known.loaded.iter().filter_map(Weak::upgrade).collect();
    let charts = || known.statics.iter().copied().chain(loaded.iter().map(|chart| &**chart));
    let mut names: BTreeSet<&str> = known.named.iter().map(String::as_str).collect();
    for chart in charts() {
        names.extend(
            (0..NONE)
                .map_while(|row| chart.state_name(row))
                .chain(chart.all_tags().map(|(_, tag)| tag)),
        );
    }
    let error = (!names.contains(name)).then(|| Error::naming(ErrorKind::UnknownName, name, names));
    if error.is_none() && !known.used.contains(name) {
        loaded.iter().for_each(|chart| warn_of_near_tags(chart, name, &known.used));
    }
    known.used.insert(name.into());
    drop(types);
    if let Some(error) = error {
        assert!(!is_strict, "{}: {error}", M::TYPE_NAME);
        log::warn!("{}: {error}", M::TYPE_NAME);
    }
}

fn warn_of_near_tags(chart: &Chart, name: &str, used: &BTreeSet<String>) {
    let is_file = is_chart_path(chart.name());
    let tags = || chart.all_tags().map(|(_, tag)| tag);
    if is_file
        && !tags().any(|tag| tag == name)
        && let Some(tag) = tags().find(|&tag| is_near(tag, name) && !used.contains(tag))
    {
        let (path, tag, name) = (OneLine(chart.name()), OneLine(tag), OneLine(name));
        log::warn!(
            "`{path}` has the tag `{tag}`, and the code asks for `{name}`: if they are one, fix the spelling"
        );
    }
}

/// Does `work`, in which an unknown name is a panic.
pub(crate) fn strictly<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_STRICT.set(self.0);
        }
    }
    let _restore = Restore(IS_STRICT.replace(true));
    work()
}
