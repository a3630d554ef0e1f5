//! Finding a machine's table by name: for a save, and for a chart that has loaded or changed.

use std::{collections::HashMap, sync::Arc};

use bevy_ecs::prelude::*;
use detent_core::{Error, ErrorKind, Fsm, Save, Status, Table, host::OneLine};

use crate::{machine::StateMachine, names, state_ref::OwnedKey};

/// The chart that an entity's waiting machine names: `Some(None)` while it loads, and `None` if the
/// name is no chart's.
pub(crate) type FindChart<M> = fn(&mut World, Entity, &str) -> Option<Option<Arc<Table<M>>>>;

pub(crate) struct Tables<M: Fsm> {
    /// By name, a machine to copy for each save of that name.
    templates: HashMap<String, StateMachine<M>>,
    pub(super) fallbacks: Arc<Fallbacks<M>>,
    pub(super) migration: Option<fn(&mut Save)>,
    pub(crate) find_chart: Option<FindChart<M>>,
    /// By name, the newest form of each chart file that machines have used.
    pub(crate) charts: HashMap<String, Arc<Table<M>>>,
}

impl<M: Fsm> Tables<M> {
    /// # Panics
    ///
    /// If two of the `templates` have one name and different states.
    pub(crate) fn new(
        templates: &[StateMachine<M>],
        fallbacks: Fallbacks<M>,
        migration: Option<fn(&mut Save)>,
    ) -> Self {
        let mut by_name = HashMap::new();
        for machine in templates {
            let (name, address) =
                (machine.table_name(), |it: &StateMachine<M>| it.table().map(std::ptr::from_ref));
            let other = by_name.insert(name.to_owned(), machine.clone());
            assert!(
                other.is_none_or(
                    |other| address(&other).is_some() && address(&other) == address(machine)
                ),
                "`FsmPlugin::<{}>` has two tables called `{}`, and a save finds its table by name: give one a `name \"...\";` line",
                M::TYPE_NAME,
                OneLine(name),
            );
            machine
                .table()
                .into_iter()
                .for_each(|table| names::add_chart::<M>(table.chart(), machine.static_chart()));
        }
        Self {
            templates: by_name,
            fallbacks: Arc::new(fallbacks),
            migration,
            find_chart: None,
            charts: HashMap::new(),
        }
    }

    /// The newer form of the machine's chart, if that has been reloaded since.
    #[inline]
    pub(crate) fn newer_table(&self, machine: &StateMachine<M>) -> Option<Arc<Table<M>>> {
        let table = machine.table().filter(|_| !self.charts.is_empty())?;
        self.charts.get(table.name()).filter(|&newest| !std::ptr::eq(table, &**newest)).cloned()
    }

    /// A new machine of a table that the plugin was given.
    pub(super) fn template(&self, name: &str) -> Result<StateMachine<M>, Error> {
        let known = self.templates.keys().map(String::as_str);
        self.templates
            .get(name)
            .cloned()
            .ok_or_else(|| Error::naming(ErrorKind::UnknownTable, name, known))
    }
}

/// Where a save goes whose state no longer exists: for the state of a name, or for any other.
pub(crate) type Fallbacks<M> = Vec<(Option<String>, OwnedKey<M>)>;

pub(super) fn fallback<'f, M: Fsm>(fallbacks: &'f Fallbacks<M>, lost: &str) -> Option<&'f str> {
    let find = |name| fallbacks.iter().rfind(|(of, _)| of.as_deref() == name);
    find(Some(lost)).or_else(|| find(None)).map(|(_, state)| state.key().name())
}
