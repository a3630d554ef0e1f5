//! Snapshots and saves of the component.

use detent_core::{Error, ErrorKind, Fsm, Save, Snapshot, Status, host::Missing};

use super::{StateMachine, Storage};

/// # Rollback and saves
///
/// Restoring and loading run no callback. State components, scoped entities and regions are brought
/// in line when the machine is inserted or, if it is changed in place, in the next
/// [`FsmSystems::Prepare`](crate::FsmSystems::Prepare).
impl<M: Fsm> StateMachine<M> {
    /// Everything about where the machine is, as plain data, for rollback.
    ///
    /// The fields of a named machine's states are not part of it: to roll those back, keep a clone.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.view(), self.0.pace())
    }

    /// Goes back to a snapshot of a machine with the same table. On an error, nothing changes.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.resume(|storage| snapshot.restore(storage.parts()))
    }

    /// Everything about where the machine is, by name. The component serializes as this.
    pub fn save(&self) -> Save {
        match self.0.waiting() {
            Some(waiting) => waiting.save.clone().with_pace(self.0.pace()),
            None if self.0.is_reloaded() && !self.is_running() => {
                Save::unstarted(self.table_name()).with_pace(self.0.pace())
            }
            None => Save::of(&self.view(), self.0.pace()),
        }
    }

    /// Resumes from a save of a table of the same name. If the save is in a state that no longer
    /// exists, the error names it and nothing changes.
    pub fn load(&mut self, save: &Save) -> Result<(), Error> {
        self.resume(|storage| save.load(storage.parts(), Missing::Refuse))
    }

    /// A machine that resumes from a save once it is on an entity. The component deserializes as this.
    ///
    /// The plugin finds its table by name, among those of
    /// [`FsmPlugin::with_table`](crate::FsmPlugin::with_table) and the chart files. If the save does
    /// not fit, that is logged, and the machine keeps the save and does not run.
    pub fn from_save(save: Save) -> Self {
        Self(Storage::waiting_for(save))
    }

    fn resume(
        &mut self,
        put: impl FnOnce(&mut Storage<M>) -> Result<detent_core::host::Pace, Error>,
    ) -> Result<(), Error> {
        if self.is_waiting() {
            return Err(ErrorKind::Waiting.into());
        }
        let pace = put(&mut self.0)?;
        self.0.forget_input();
        self.0.set_pace(pace);
        Ok(())
    }

    /// Puts `save` on the states of `template`, keeping this machine's recorder and the like.
    /// On an error, nothing changes.
    pub(crate) fn rebind(
        &mut self,
        mut template: Self,
        save: &Save,
        missing: Missing,
    ) -> Result<(), Error> {
        let pace = save.load(template.0.parts(), missing)?;
        let (old, new) = (self.0.full(), template.0.full());
        std::mem::swap(&mut old.source, &mut new.source);
        (old.cursor, old.memory, old.pace) = (new.cursor, new.memory, pace);
        self.0.shrink();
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
