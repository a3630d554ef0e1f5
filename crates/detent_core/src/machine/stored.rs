//! A [`Machine`]'s snapshots, saves and checkpoints.

use super::{Machine, MaybeMemory, MaybeQueue, MaybeRecorder};
use crate::{
    Error, ErrorKind, Events, Fsm, LocalData, Snapshot, Status, engine::Backlog, save::Draft,
};

impl<M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// An exact copy of the machine.
    pub fn snapshot(&self) -> Snapshot<Q> {
        Snapshot::new(self.draft(), &self.view(), self.queue.clone(), M::Event::HAS_DATA)
    }

    /// Goes back to a snapshot of a machine with the same table. No callback runs.
    pub fn restore(&mut self, snapshot: &Snapshot<impl MaybeQueue<M::Event>>) -> Result<(), Error> {
        let draft = snapshot.draft(&self.view())?;
        self.put(&draft, snapshot.queue.places())
    }

    /// All of the machine, by name, to store with serde.
    #[cfg(feature = "alloc")]
    pub fn save(&self) -> crate::Save {
        crate::Save::of(&self.draft(), &self.view(), self.queue.places())
    }

    /// Resumes from a save, whose table may have changed since. No callback runs until the next call.
    /// If the table has no place for something that was saved, the error names it and nothing changes.
    #[cfg(feature = "alloc")]
    pub fn load(&mut self, save: &crate::Save) -> Result<(), Error> {
        let loaded = save.load_alone(&self.view())?;
        self.put(&loaded.draft, &loaded.held)
    }

    /// All of the machine, by name, with your own `data` and under one checksum.
    /// It is written at the start of `buffer`, and needs no heap.
    ///
    /// Give each a higher `number` than the last, so that [`Checkpoint::newest`](crate::Checkpoint::newest)
    /// can choose between two slots.
    #[cfg(feature = "checkpoint")]
    pub fn checkpoint<'b>(
        &self,
        number: u32,
        data: &[u8],
        buffer: &'b mut [u8],
    ) -> Result<crate::Checkpoint<'b>, Error> {
        crate::Checkpoint::write(
            &(self.view(), self.backlog(), self.queue.places(), &self.table().checkpoint_parts),
            number,
            data,
            buffer,
        )
    }

    /// The bytes that a [`checkpoint`](Self::checkpoint) needs now, besides your own data.
    #[cfg(feature = "checkpoint")]
    pub fn checkpoint_len(&self) -> usize {
        crate::Checkpoint::len_of(&(
            self.view(),
            self.backlog(),
            self.queue.places(),
            &self.table().checkpoint_parts,
        ))
    }

    /// Resumes from a checkpoint, whose table may have changed since. It is loaded as a save is.
    #[cfg(feature = "checkpoint")]
    pub fn load_checkpoint(&mut self, checkpoint: &crate::Checkpoint<'_>) -> Result<(), Error> {
        let mut draft = Draft::EMPTY;
        let mut queue = Q::EMPTY;
        checkpoint.load(
            &self.view(),
            &self.table().checkpoint_parts,
            &mut draft,
            queue.places_mut(),
        )?;
        self.admit(&draft)?;
        draft.put(&mut self.core.cursor, self.memory.bytes_mut());
        self.queue = queue;
        self.resume(&draft);
        Ok(())
    }

    fn draft(&self) -> Draft {
        Draft { backlog: self.backlog(), ..Draft::of(&self.view()) }
    }

    fn put(&mut self, draft: &Draft, held: &[Option<M::Event>]) -> Result<(), Error> {
        self.admit(draft)?;
        self.inner().put(draft, held)?;
        self.resume(draft);
        Ok(())
    }

    /// Whether it can become what `draft` describes.
    fn admit(&self, draft: &Draft) -> Result<(), Error> {
        self.view().fits(self.queue.places().len())?;
        if self.memory.backlog().is_none() && draft.backlog != Backlog::EMPTY {
            return Err(ErrorKind::NeedsMemory.into());
        } else if draft.cursor.is_running() && draft.view(&self.view()).lacks_seed() {
            return Err(ErrorKind::NotSeeded.into());
        }
        Ok(())
    }

    /// It has just become that.
    fn resume(&mut self, draft: &Draft) {
        if let Some(backlog) = self.memory.backlog_mut() {
            *backlog = draft.backlog;
        }
        self.note_jump();
    }
}
