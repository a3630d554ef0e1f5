//! Snapshots and saves of the component.

use detent_core::{
    Error, ErrorKind, Fsm, Save, SaveWithEvents, Snapshot,
    host::{Missing, OneLine},
};

use super::StateMachine;

/// # Rollback and saves
///
/// Restoring and loading run no callback. State components, scoped entities and submachines follow when
/// the machine is inserted or, if it is changed in place, before its next call or update.
impl<M: Fsm> StateMachine<M> {
    /// Everything about where the machine is, as plain data, for rollback.
    ///
    /// The fields of a named machine's states are not part of it: to roll those back, keep a clone.
    pub fn snapshot(&self) -> Snapshot {
        self.0.snapshot()
    }

    /// Goes back to a snapshot of a machine with the same table. On an error, nothing changes.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.resume(|machine| machine.0.restore(snapshot))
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
        if self.has_queued_calls() {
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
            let mut save = self.0.save();
            if let Some(state) = self.start_of_each_visit() {
                save.save_mut().start_in(state);
            }
            return save;
        };
        let mut save = waiting.save.clone();
        *save.save_mut() = save.save().clone().with_pace(self.0.pace());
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
        self.resume(|machine| machine.0.load(save, Missing::Refuse))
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
        Self::waiting_for(save)
    }

    fn resume(&mut self, put: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        if self.is_waiting() {
            return Err(ErrorKind::Waiting.into());
        }
        put(self)?;
        self.unsettle();
        self.trust_restored_submachine();
        Ok(())
    }

    /// Puts its save on the states of `template`, keeping its recorder and the like. On an error,
    /// nothing changes.
    pub(crate) fn rebind(&mut self, template: Self, missing: Missing<'_>) -> Result<(), Error> {
        let deferred = self.change_waiting(|waiting| waiting.deferred.take()).flatten();
        let save = self.save_quietly();
        if let Err(error) = self.0.rebind(template.0, &save, missing) {
            self.change_waiting(|waiting| waiting.deferred = deferred);
            return Err(error);
        }
        if let Some(waiting) = self.stop_waiting() {
            self.keep_start_of_each_visit(save.save().starts_in());
            if let Some(seed) = waiting.default_seed.filter(|_| self.0.lacks_seed()) {
                self.0.set_seed(seed);
            }
        }
        self.unsettle();
        let deferred = deferred.map_or(Ok(()), |state| self.0.defer(state.key()));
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
