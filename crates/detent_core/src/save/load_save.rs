//! Loading a [`Save`]: its states as any form's are loaded, and then its events and commands.

use alloc::{string::String, vec::Vec};

use super::{
    by_name::{Save, SavedCall},
    data::SavedData,
    draft::Draft,
    load::{Cure, Loader, OnLoss},
};
use crate::{
    Error, ErrorKind, Events,
    definition::{NONE, Unit},
    engine::{HeldEvent, View},
    table::Chart,
};

/// What a save comes to on a table.
pub struct Loaded<E> {
    /// The machine.
    pub draft: Draft,
    /// The data of the held events, by their place in the queue.
    pub held: Vec<Option<E>>,
    /// The held events that its memory has no room for.
    pub spilled: Vec<(HeldEvent, Option<E>)>,
    /// The events for the next update: the kind of each, and its data.
    pub posted: Vec<(u8, Option<E>)>,
    /// The commands, with today's names of their states and events.
    pub commands: Vec<(SavedCall, String, Option<E>)>,
}

impl Save {
    /// What it makes of `machine`.
    #[doc(hidden)]
    pub fn load<E: Events>(
        &self,
        machine: &View<'_>,
        on_loss: OnLoss<'_, '_>,
    ) -> Result<Loaded<E>, Error> {
        let mut draft = Draft { pace: self.pace(), birth: self.birth, ..Draft::EMPTY };
        let mut loader = Loader::new(self, machine, &mut draft, on_loss);
        let chart = machine.chart;
        loader.load()?;
        loader.load_counters();
        loader.load_done();
        let mut held = alloc::vec![None; chart.memory.held_data.into()];
        let (mut spilled, mut posted, mut commands) = (Vec::new(), Vec::new(), Vec::new());
        for saved in &self.events {
            let Some((kind, data)) = loader.event::<E>(&saved.event, saved.data.as_ref())? else {
                continue;
            };
            let left =
                saved.left_ticks.zip(Some(Unit::Ticks)).or(saved.left_ms.zip(Some(Unit::Ms)));
            let event = HeldEvent { kind, left }.fitted_to(chart);
            // One that can no longer be held is offered once more.
            let can_be_held = saved.held
                && loader.draft.cursor.is_running()
                && chart.uses.holds
                && (data.is_none() || !held.is_empty());
            match can_be_held.then(|| loader.draft.queue(chart).push(event)) {
                Some(Some(at)) => {
                    held.iter_mut().skip(at).take(1).for_each(|place| place.clone_from(&data));
                }
                Some(None) if chart.memory.queue_grows => spilled.push((event, data)),
                _ => posted.push((kind, data)),
            }
        }
        for command in &self.commands {
            let (name, data) = match command.call {
                // One that names no event is refused when it is made, as it would have been.
                SavedCall::Send if command.data.is_none() => (
                    chart
                        .former_names(true)
                        .find(|it| it.1 == command.name)
                        .map_or(&*command.name, |it| chart.event_name(it.0)),
                    None,
                ),
                SavedCall::Send => match loader.event(&command.name, command.data.as_ref())? {
                    Some((kind, data)) => (chart.event_name(kind), data),
                    None => continue,
                },
                _ => (machine.name(loader.row(&command.name)).unwrap_or(&command.name), None),
            };
            commands.push((command.call, name.into(), data));
        }
        Ok(Loaded { draft: draft.checked(machine)?, held, spilled, posted, commands })
    }

    /// [`load`](Self::load) for an owner that has no place for anything to wait in but its queue.
    pub(crate) fn load_alone<E: Events>(&self, machine: &View<'_>) -> Result<Loaded<E>, Error> {
        let loaded = self.load(machine, &|_| Cure::Refuse)?;
        let spilled = loaded.spilled.iter().map(|(event, _)| event.kind);
        match spilled.chain(loaded.posted.iter().map(|&(kind, _)| kind)).next() {
            Some(kind) => Err(machine.chart.events.error(ErrorKind::QueueFull, kind)),
            None if loaded.commands.is_empty() => Ok(loaded),
            None => Err(ErrorKind::Waiting.into()),
        }
    }
}

impl Loader<'_, '_> {
    /// An event's kind and its data. `None` if it does not fit the chart, and may be forgotten.
    fn event<E: Events>(
        &self,
        name: &str,
        data: Option<&SavedData>,
    ) -> Result<Option<(u8, Option<E>)>, Error> {
        let Some(kind) = self.event_kind(name)? else { return Ok(None) };
        match data.and_then(|data| data.event(kind, name)) {
            None if E::has_data(kind) || data.is_some() => {
                self.lose(name, || Error::naming(ErrorKind::UnreadableData, name, [])).map(|_| None)
            }
            event => Ok(Some((kind, event))),
        }
    }
}

impl Chart {
    /// The states that `newer` has renamed without saying `was`, with their new names: each is the only
    /// child that went from its parent, and the only one that came stands in its place.
    pub fn renames<'c>(&'c self, newer: &'c Self) -> Vec<(&'c str, &'c str)> {
        let names =
            |chart: &'c Self| (0..NONE).map_while(move |row| Some((row, chart.state_name(row)?)));
        let children = |chart: &'c Self, parent| {
            names(chart).filter(move |&(row, _)| chart.parent(row) == parent)
        };
        let new_row = |name| {
            names(newer).chain(newer.former_names(false)).find(|it| it.1 == name).map(|it| it.0)
        };
        let mut renames = Vec::new();
        let mut parents = alloc::vec![(NONE, NONE)];
        while let Some((old, new)) = parents.pop() {
            let is_known = |row| names(self).any(|(_, name)| new_row(name) == Some(row));
            let gone: Vec<_> =
                children(self, old).enumerate().filter(|(_, it)| new_row(it.1).is_none()).collect();
            let came: Vec<_> =
                children(newer, new).enumerate().filter(|(_, it)| !is_known(it.0)).collect();
            if let ([(place, gone)], [(new_place, came)]) = (&gone[..], &came[..])
                && place == new_place
            {
                renames.push((gone.1, came.1));
                parents.push((gone.0, came.0));
            }
            parents
                .extend(children(self, old).filter_map(|(row, name)| Some((row, new_row(name)?))));
        }
        renames
    }
}
