//! A [`Machine`]'s snapshots, saves and checkpoints.

use super::{Machine, MaybeMemory, MaybeQueue, MaybeRecorder};
use crate::{Error, ErrorKind, Events, Fsm, LocalData, Snapshot, Status, pace::Pace, save::Draft};

impl<M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// Everything about where the machine is, as plain data.
    pub fn snapshot(&self) -> Snapshot {
        let view = self.view();
        Snapshot::new(Draft::of(&view, Pace::NORMAL, false), &view, M::Event::HAS_DATA)
    }

    /// Goes back to a snapshot of a machine with the same table. No callback runs.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let draft = snapshot.draft(&self.view())?;
        self.put(&draft, &[])
    }

    /// Everything about where the machine is, by name, to store with serde.
    #[cfg(feature = "alloc")]
    pub fn save(&self) -> crate::Save {
        crate::Save::of(&self.view(), Pace::NORMAL, false, M::Event::HAS_DATA)
    }

    /// [`save`](Self::save) with the data of the held events.
    #[cfg(feature = "alloc")]
    pub fn save_with_events(&self) -> crate::SaveWithEvents<M::Event> {
        crate::SaveWithEvents::new(self.save(), self.queue.places().iter().flatten())
    }

    /// Resumes from a save. No callback runs. If the save is in a state that the table no longer
    /// has, the error names it and nothing changes, so that you can start somewhere else.
    #[cfg(feature = "alloc")]
    pub fn load(&mut self, save: &crate::Save) -> Result<(), Error> {
        self.load_events(save, &[])
    }

    /// [`load`](Self::load) with the data of the held events.
    #[cfg(feature = "alloc")]
    pub fn load_with_events(
        &mut self,
        save: &crate::SaveWithEvents<M::Event>,
    ) -> Result<(), Error> {
        self.load_events(&save.save, &save.events)
    }

    #[cfg(feature = "alloc")]
    fn load_events(&mut self, save: &crate::Save, events: &[M::Event]) -> Result<(), Error> {
        let loaded = save.load(&self.view(), events, crate::save::Missing::Refuse)?;
        let (draft, held) = loaded.for_a_lone_machine(&self.view())?;
        self.put(&draft, &held)
    }

    /// Everything about where the machine is, by name, with your own `data` and under one checksum.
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
        crate::Checkpoint::write(&self.view(), M::Event::HAS_DATA, number, data, buffer)
    }

    /// The bytes that a [`checkpoint`](Self::checkpoint) needs now, besides your own data.
    #[cfg(feature = "checkpoint")]
    pub fn checkpoint_len(&self) -> usize {
        crate::Checkpoint::len_of(&self.view(), M::Event::HAS_DATA)
    }

    /// Resumes from a checkpoint, whose table may have changed since. No callback runs. If it is in
    /// a state that the table no longer has, that is an error and nothing changes.
    #[cfg(feature = "checkpoint")]
    pub fn load_checkpoint(&mut self, checkpoint: &crate::Checkpoint<'_>) -> Result<(), Error> {
        let draft = checkpoint.draft(&self.view(), M::Event::HAS_DATA)?;
        self.put(&draft, &[])
    }

    fn put(&mut self, draft: &Draft, held: &[Option<M::Event>]) -> Result<(), Error> {
        if draft.is_entering {
            return Err(ErrorKind::Corrupt.into());
        }
        self.inner().put(draft, held)
    }
}
