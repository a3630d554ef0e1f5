//! Finding a machine's table by name: for a save, and for a chart that has loaded or changed.

use std::{collections::HashMap, sync::Arc};

use bevy_ecs::prelude::*;
use detent_core::{Error, ErrorKind, Fsm, Status, Table, host::Missing};

use crate::{machine::StateMachine, state_ref::OwnedKey};

/// The chart that an entity's waiting machine names: `Some(None)` while it loads, and `None` if the
/// name is no chart's.
pub(crate) type FindChart<M> = fn(&mut World, Entity, &str) -> Option<Option<Arc<Table<M>>>>;

pub(crate) struct Tables<M: Fsm> {
    /// By name, a machine to copy for each save of that name.
    templates: HashMap<String, StateMachine<M>>,
    /// Where a save goes whose state no longer exists.
    fallback: Option<OwnedKey<M>>,
    pub(crate) find_chart: Option<FindChart<M>>,
    /// By name, the newest form of each chart file that machines have used.
    pub(crate) charts: HashMap<String, Arc<Table<M>>>,
}

impl<M: Fsm> Tables<M> {
    pub(crate) fn new(templates: &[StateMachine<M>], fallback: Option<OwnedKey<M>>) -> Self {
        let by_name =
            templates.iter().map(|machine| (machine.table_name().to_owned(), machine.clone()));
        Self { templates: by_name.collect(), fallback, find_chart: None, charts: HashMap::new() }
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

    pub(super) fn fallback(&self) -> Option<OwnedKey<M>> {
        self.fallback.clone()
    }
}

/// What to do with a save whose state no longer exists.
pub(super) fn missing<M: Fsm>(fallback: Option<&OwnedKey<M>>) -> Missing<'_> {
    fallback.map_or(Missing::Refuse, |state| Missing::Use(state.key().name()))
}
