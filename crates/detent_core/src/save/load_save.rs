//! Loading a [`Save`]: its states as any form's are loaded, and then its events.

use alloc::vec::Vec;

use super::{Draft, Missing, Save, load::Loader};
use crate::{
    Error, ErrorKind, Events,
    engine::{HeldEvent, View},
};

/// What a save comes to on a table.
pub struct Loaded<E> {
    pub draft: Draft,
    /// The data of the held events, by their place in the queue.
    pub held: Vec<Option<E>>,
    /// The events for the next update: the kind of each, and its data.
    pub posted: Vec<(u8, Option<E>)>,
}

impl<E> Loaded<E> {
    /// It for an owner that has no place for events to wait in but the queue.
    pub(crate) fn for_a_lone_machine(
        self,
        machine: &View<'_>,
    ) -> Result<(Draft, Vec<Option<E>>), Error> {
        match self.posted.first() {
            Some(&(kind, _)) => Err(machine.chart.events.error(ErrorKind::QueueFull, kind)),
            None => Ok((self.draft, self.held)),
        }
    }
}

impl Save {
    /// What it makes of `machine`. `data` is that of the events which it left out, if known.
    pub(crate) fn load<E: Events>(
        &self,
        machine: &View<'_>,
        data: &[E],
        missing: Missing<'_>,
    ) -> Result<Loaded<E>, Error> {
        let loader = Loader::load(self, machine, self.pace(), missing)?;
        let mut loaded = loader.load_events(data)?;
        loaded.draft = loaded.draft.checked(machine)?;
        Ok(loaded)
    }
}

impl Loader<'_, Save> {
    fn load_events<E: Events>(mut self, data: &[E]) -> Result<Loaded<E>, Error> {
        let (chart, mut data) = (self.machine.chart, data.iter());
        let (mut held, mut posted) = (alloc::vec![None; chart.memory.held_data.into()], Vec::new());
        for saved in &self.save.0.more.events {
            let data = if saved.has_data {
                data.next().filter(|data| data.name() == saved.event)
            } else {
                None
            };
            let kind = match chart.events.iter().position(|name| name == saved.event) {
                Some(kind) if data.is_some() || E::HAS_DATA.get(kind) != Some(&true) => kind as u8,
                _ if saved.has_data || self.is_lenient() => continue,
                _ => {
                    return Err(Error::naming(
                        ErrorKind::UnknownEvent,
                        &saved.event,
                        chart.events.iter(),
                    ));
                }
            };
            // One that can no longer be held is offered once more.
            let can_be_held = saved.held
                && self.draft.cursor.is_running()
                && (data.is_none() || !held.is_empty());
            let event = HeldEvent { kind, left_ms: saved.left_ms };
            match can_be_held.then(|| self.draft.queue(chart).push(event)).flatten() {
                Some(at) if data.is_some() => held[usize::from(at)] = data.cloned(),
                Some(_) => {}
                None => posted.push((kind, data.cloned())),
            }
        }
        Ok(Loaded { draft: self.draft, held, posted })
    }
}
