//! Finding a machine's table by name: for a save, and for a chart that has loaded or changed.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use detent_core::{Error, ErrorKind, Fsm, Status, host::Missing};

use super::{Effect, Runtime, mistakes};
use crate::{StateMachine, call::Call, state_ref::OwnedKey};

pub(crate) struct Tables<M: Fsm> {
    /// By name, a machine to copy for each save of that name.
    pub(crate) templates: HashMap<String, StateMachine<M>>,
    /// Where a save goes whose state no longer exists.
    pub(crate) fallback: Option<OwnedKey<M>>,
    /// The chart files that machines have used, by path. Holding them keeps them watched.
    #[cfg(feature = "bevy_asset")]
    pub(crate) charts: HashMap<String, crate::asset::UsedChart<M>>,
}

impl<M: Fsm> Tables<M> {
    pub(crate) fn new(templates: &[StateMachine<M>], fallback: Option<OwnedKey<M>>) -> Self {
        let by_name =
            templates.iter().map(|machine| (machine.table_name().to_owned(), machine.clone()));
        Self {
            templates: by_name.collect(),
            fallback,
            #[cfg(feature = "bevy_asset")]
            charts: HashMap::new(),
        }
    }

    /// Whether the machine runs a chart that has been reloaded since.
    pub(crate) fn is_outdated(&self, machine: &StateMachine<M>) -> bool {
        self.newer_table(machine).is_some()
    }

    fn newer_table(&self, machine: &StateMachine<M>) -> Option<&'static detent_core::Table<M>> {
        let table = machine.table()?;
        #[cfg(feature = "bevy_asset")]
        let newest = self.charts.get(table.name())?.table?;
        #[cfg(not(feature = "bevy_asset"))]
        let newest = table;
        (!std::ptr::eq(table, newest)).then_some(newest)
    }
}

/// Gives the entity's machine the table that it waits for, or the newer form of its chart.
pub(super) fn find_table<M: Fsm>(world: &mut World, entity: Entity) {
    let Some(machine) = world.get::<StateMachine<M>>(entity) else { return };
    let found = if machine.is_waiting() {
        resume::<M>(world, entity)
    } else if let Some(table) = world.resource::<Runtime<M>>().tables.newer_table(machine) {
        reload(world, entity, StateMachine::new(table))
    } else {
        Ok(())
    };
    if let Err(error) = found {
        mistakes::report::<M>(world, entity, None, &error);
    }
}

fn reload<M: Fsm>(
    world: &mut World,
    entity: Entity,
    template: StateMachine<M>,
) -> Result<(), Error> {
    let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) else { return Ok(()) };
    let machine = machine.bypass_change_detection();
    let (save, was_running) = (machine.save(), machine.is_running());
    machine.rebind(template, &save, Missing::Reload)?;

    let view = machine.view();
    let on_a_leaf = view.cursor.is_running()
        && view.layout.node(view.cursor.current).initial == detent_core::host::NONE;
    if was_running && !on_a_leaf {
        machine.0.full().reloaded = true;
        world.resource_mut::<Runtime<M>>().pending.push((entity, Effect::Call(Call::Reenter)));
    }
    Ok(())
}

fn resume<M: Fsm>(world: &mut World, entity: Entity) -> Result<(), Error> {
    let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) else { return Ok(()) };
    let save = machine.save();
    if let Some(waiting) = machine.bypass_change_detection().0.waiting_mut() {
        waiting.seen = true;
    }
    let Some(template) = template::<M>(world, entity, save.table_name())? else { return Ok(()) };

    let fallback = world.resource::<Runtime<M>>().tables.fallback.as_ref();
    let fallback = fallback.and_then(|state| template.view().layout.row(state.key()));
    let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) else { return Ok(()) };
    let Some(waiting) = machine.0.waiting() else { return Ok(()) };
    let (deferred, calls) = (waiting.deferred.clone(), waiting.calls.clone());
    machine.rebind(template, &save, fallback.map_or(Missing::Refuse, Missing::Use))?;

    let deferred = deferred.map_or(Ok(()), |state| machine.defer(state.key()));
    let calls = calls.into_iter().map(|call| (entity, Effect::Call(call)));
    world.resource_mut::<Runtime<M>>().pending.extend(calls);
    deferred
}

/// A new machine of the table called `name`. `None` while its chart is loading.
fn template<M: Fsm>(
    world: &mut World,
    entity: Entity,
    name: &str,
) -> Result<Option<StateMachine<M>>, Error> {
    #[cfg(feature = "bevy_asset")]
    if let Some(chart) = crate::asset::use_chart::<M>(world, entity, name) {
        return Ok(chart.map(StateMachine::new));
    }
    #[cfg(not(feature = "bevy_asset"))]
    let _ = entity;
    let templates = &world.resource::<Runtime<M>>().tables.templates;
    let known = templates.keys().map(String::as_str);
    templates
        .get(name)
        .cloned()
        .map(Some)
        .ok_or_else(|| Error::naming(ErrorKind::UnknownTable, name, known))
}
