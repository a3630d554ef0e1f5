//! Snapshots and saves of the component.

use detent_core::{
    Error, ErrorKind, Events, Fsm, Save, SaveWithEvents, Snapshot, Status,
    host::{Draft, Missing, OneLine, Posted, random},
};

use super::{
    extras::{Waiting, Watchers},
    storage::StateMachine,
};

/// # Rollback and saves
///
/// Restoring and loading run no callback. State components, scoped entities and submachines follow when
/// the machine is inserted or, if it is changed in place, before its next call or update.
impl<M: Fsm> StateMachine<M> {
    /// Everything about where the machine is, as plain data, for rollback.
    ///
    /// The fields of a named machine's states are not part of it: to roll those back, keep a clone.
    pub fn snapshot(&self) -> Snapshot {
        let view = self.view();
        Snapshot::new(Draft::of(&view, self.pace(), self.is_entering()), &view, M::Event::HAS_DATA)
    }

    /// Goes back to a snapshot of a machine with the same table. On an error, nothing changes.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.resume(|machine| machine.put(&snapshot.draft(&machine.view())?, &[]))
    }

    /// Everything about where the machine is, by name. The component serializes as this.
    ///
    /// If that leaves out the data of an event that waits, or a command that waits for a chart, it
    /// is logged.
    pub fn save(&self) -> Save {
        let save = self.save_with_events().save().clone();
        if let Some(event) = save.events_left_out().next() {
            log::warn!(
                "a save of a {} machine leaves out the event `{}`, which carries data: \
                 use `save_with_events`",
                M::TYPE_NAME,
                OneLine(event),
            );
        }
        save
    }

    /// [`save`](Self::save), with the data of the events that are held or posted.
    pub fn save_with_events(&self) -> SaveWithEvents<M::Event> {
        if self.queued_commands() > 0 {
            log::warn!(
                "a save of a {} machine leaves out the commands that wait for it to run: \
                 use `defer` or `post`, which are saved",
                M::TYPE_NAME,
            );
        }
        self.save_quietly()
    }

    pub(crate) fn save_quietly(&self) -> SaveWithEvents<M::Event> {
        let Some(waiting) = self.waiting() else {
            let view = self.view();
            let save = Save::of(&view, self.pace(), self.is_entering(), M::Event::HAS_DATA);
            let held = self.extras().into_iter().flat_map(|extras| extras.held.iter().flatten());
            let mut save = SaveWithEvents::new(save, held);
            for event in self.extras().into_iter().flat_map(|extras| &extras.posted) {
                match event {
                    Posted::Variant(event) => save.post(event.clone()),
                    Posted::Own(kind) => save.save_mut().post(view.chart.event_name(*kind), false),
                }
            }
            if let Some(state) = self.start_of_each_visit() {
                save.save_mut().start_in(state);
            }
            return save;
        };
        let mut save = waiting.save.clone();
        *save.save_mut() = save.save().clone().with_pace(self.pace());
        if let Some(state) = &waiting.deferred {
            save.save_mut().defer(state.key().name());
        }
        save
    }

    /// Resumes from a save of a table of the same name. If the save is in a state that no longer
    /// exists, the error names it and nothing changes.
    pub fn load(&mut self, save: &Save) -> Result<(), Error> {
        self.load_with_events(&save.clone().into())
    }

    /// [`load`](Self::load), for what [`save_with_events`](Self::save_with_events) gave.
    pub fn load_with_events(&mut self, save: &SaveWithEvents<M::Event>) -> Result<(), Error> {
        self.resume(|machine| machine.put_save(save, Missing::Refuse))
    }

    /// A machine that resumes from a save once it is on an entity. The component deserializes as this.
    ///
    /// The plugin finds its table by name, among those of
    /// [`FsmPlugin::with_table`](crate::FsmPlugin::with_table) and the chart files. If the save does
    /// not fit, that is logged, and the machine keeps the save and does not run.
    pub fn from_save(save: Save) -> Self {
        Self::from_save_with_events(save.into())
    }

    /// [`from_save`](Self::from_save), for what [`save_with_events`](Self::save_with_events) gave.
    pub fn from_save_with_events(save: SaveWithEvents<M::Event>) -> Self {
        let mut machine = Self::with_no_states(save.save().table_name());
        machine.inner().reset();
        machine.set_pace(save.save().pace());
        machine.extras_mut().waiting = Some(Box::new(Waiting {
            save,
            #[cfg(feature = "bevy_asset")]
            chart: None,
            deferred: None,
            default_seed: None,
            is_seen: false,
        }));
        machine
    }

    fn resume(&mut self, put: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        if self.is_waiting() {
            return Err(ErrorKind::Waiting.into());
        }
        put(self)?;
        self.set_synced(false);
        self.trust_restored_submachine();
        Ok(())
    }

    fn put(&mut self, draft: &Draft, held: &[Option<M::Event>]) -> Result<(), Error> {
        let own = random::state(self.view().memory);
        let mut machine = self.inner();
        machine.put(draft, held)?;
        // What was stored before its table had chance has no random numbers.
        if machine.cursor.is_running() && machine.view().lacks_seed() {
            random::set_state(machine.memory, own);
        }
        self.forget_input();
        if draft.is_entering {
            self.extras_mut().is_entering = true;
        }
        self.set_pace(draft.pace);
        Ok(())
    }

    fn put_save(
        &mut self,
        save: &SaveWithEvents<M::Event>,
        missing: Missing<'_>,
    ) -> Result<(), Error> {
        let loaded = save.load(&self.view(), missing)?;
        self.put(&loaded.draft, &loaded.held)?;
        for (kind, data) in loaded.posted {
            let event = data.map(Posted::Variant).or_else(|| Posted::from_kind(kind));
            self.extras_mut().posted.extend(event);
        }
        Ok(())
    }

    /// Puts its save on the states of `template`, keeping its recorder and the like. On an error,
    /// nothing changes.
    pub(crate) fn rebind(&mut self, mut template: Self, missing: Missing<'_>) -> Result<(), Error> {
        let deferred = self.waiting_mut().and_then(|waiting| waiting.deferred.take());
        let save = self.save_quietly();
        if let Err(error) = template.put_save(&save, missing) {
            self.waiting_mut()
                .into_iter()
                .for_each(|waiting| waiting.deferred.clone_from(&deferred));
            return Err(error);
        }
        template.set_birth(self.birth());
        let mut old = std::mem::replace(self, template);
        if let (machine, Some(Watchers { recorder: Some(ring), earlier_charts, .. })) = old.split()
            && machine.view().names.is_none()
        {
            ring.note_reload(machine.view().chart, earlier_charts);
        }
        let Some(old) = old.existing_extras() else { return Ok(()) };
        let waiting = old.waiting.take();
        old.posted.clear();
        old.is_entering = false;
        if old.needs_own_update() || old.submachine.is_some() {
            let own = self.extras_mut();
            own.commands = std::mem::take(&mut old.commands);
            own.submachine = old.submachine.take();
            own.mistake = old.mistake.take();
            own.watchers = std::mem::take(&mut old.watchers);
        }
        if let Some(waiting) = waiting {
            self.keep_start_of_each_visit(save.save().starts_in());
            if let Some(seed) = waiting.default_seed.filter(|_| self.view().lacks_seed()) {
                self.set_seed(seed);
            }
        }
        let deferred = deferred.map_or(Ok(()), |state| self.inner().defer(state.key()));
        self.report_later(deferred);
        Ok(())
    }
}

#[cfg(feature = "serialize")]
impl<M: Fsm> serde::Serialize for StateMachine<M> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.save().serialize(serializer)
    }
}

#[cfg(feature = "serialize")]
impl<'de, M: Fsm> serde::Deserialize<'de> for StateMachine<M> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Save::deserialize(deserializer).map(Self::from_save)
    }
}
