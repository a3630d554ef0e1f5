//! Snapshots, saves and reloads of a resident machine.

use super::{Extras, Resident, Tenant};
use crate::{
    Error, Events, Fsm, Save, SaveWithEvents, Snapshot,
    engine::random,
    save::{Draft, Missing},
    typed::Posted,
};

impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Where it is, as plain data.
    pub fn snapshot(&self) -> Snapshot {
        let view = self.view();
        Snapshot::new(Draft::of(&view, self.pace(), self.is_entering()), &view, M::Event::HAS_DATA)
    }

    /// Goes back to a snapshot. On an error, nothing changes.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let draft = snapshot.draft(&self.view())?;
        self.put(&draft);
        Ok(())
    }

    /// Where it is by name, with the events that wait for its next update.
    pub fn save(&self) -> SaveWithEvents<M::Event> {
        let view = self.view();
        let mut save = Save::of(&view, self.pace(), self.is_entering(), M::Event::HAS_DATA);
        let (held, posted) = self.extras().map_or((&[][..], &[][..]), |it| (&it.held, &it.posted));
        for kind in posted.iter().map(Posted::kind) {
            save.post(
                view.chart.event_name(kind),
                M::Event::HAS_DATA.get(usize::from(kind)) == Some(&true),
            );
        }
        SaveWithEvents::new(
            save,
            held.iter().flatten().chain(posted.iter().filter_map(Posted::variant)),
        )
    }

    /// Resumes from a save. On an error, nothing changes.
    pub fn load(
        &mut self,
        save: &SaveWithEvents<M::Event>,
        missing: Missing<'_>,
    ) -> Result<(), Error> {
        let loaded = save.save.load(&self.view(), &save.events, missing)?;
        self.put(&loaded.draft);
        if !(loaded.held.is_empty() && loaded.posted.is_empty()) {
            let posted = loaded.posted.into_iter();
            let posted = posted.filter_map(|(kind, data)| {
                data.map(Posted::Variant).or_else(|| Posted::from_kind(kind))
            });
            self.change(|extras| (extras.held, extras.posted) = (loaded.held, posted.collect()));
        }
        Ok(())
    }

    /// Becomes `template` as it is after loading `save`, but keeps its recorder and the host's part.
    /// On an error, nothing changes.
    pub fn rebind(
        &mut self,
        mut template: Self,
        save: &SaveWithEvents<M::Event>,
        missing: Missing<'_>,
    ) -> Result<(), Error> {
        template.load(save, missing)?;
        if let Some(old) = core::mem::replace(self, template).boxed.and_then(|boxed| boxed.extras) {
            let Extras { recorder, tenant, .. } = *old;
            if recorder.is_some() || !tenant.is_blank() {
                self.change(|extras| (extras.recorder, extras.tenant) = (recorder, tenant));
            }
        }
        Ok(())
    }

    fn put(&mut self, draft: &Draft) {
        let own = random::state(self.view().memory);
        draft.put(
            &mut self.cursor,
            self.boxed.as_mut().map_or(&mut [], |boxed| boxed.memory.bytes()),
        );
        // What was stored before its table had chance has no random numbers, and a crowd does not
        // look for a running machine that lacks them.
        if self.is_running()
            && self.lacks_seed()
            && let Some(boxed) = &mut self.boxed
        {
            random::set_state(boxed.memory.bytes(), own);
        }
        self.forget_input(draft.is_entering);
        self.set_pace(draft.pace);
    }
}

impl<E: Events> SaveWithEvents<E> {
    /// It for a host that keeps it until its table comes.
    #[doc(hidden)]
    pub fn save_mut(&mut self) -> &mut Save {
        &mut self.save
    }

    /// Adds an event for the next update.
    #[doc(hidden)]
    pub fn post(&mut self, event: E) {
        let has_data = E::HAS_DATA.get(usize::from(event.kind())) == Some(&true);
        self.save.post(event.name(), has_data);
        self.events.extend(has_data.then_some(event));
    }

    /// Sets the random numbers.
    #[doc(hidden)]
    pub fn set_seed(&mut self, seed: u64) {
        self.save.set_random(random::seeded(seed));
    }
}
