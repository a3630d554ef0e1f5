//! A machine as a host such as the plugin keeps it, which alone can reload.

use detent_core::{
    Error, Events, Save, SaveWithEvents, Snapshot,
    host::{
        Command, Cursor, Draft, Functions, Key, MachineMut, Mailbox, Missing, Outbox, Pace,
        Standalone, Trace, Tracer, View,
    },
    limits::MEMORY,
};

use crate::support::*;

struct Nobody;

impl Tracer for Nobody {
    fn trace(&mut self, _: &View<'_>, _: Trace<'_>) {}
}

pub struct Hosted<M: Fsm> {
    table: &'static Table<M>,
    pub cursor: Cursor,
    memory: [u8; MEMORY],
    held: Vec<Option<M::Event>>,
    pub pace: Pace,
    pub is_entering: bool,
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> Hosted<M> {
    pub fn new(table: &'static Table<M>) -> Self {
        Self {
            table,
            cursor: Cursor::waiting_to_start(table.chart().initial),
            memory: [0; MEMORY],
            held: vec![None; table.chart().memory.held_data.into()],
            pace: Pace::NORMAL,
            is_entering: false,
        }
    }

    fn inner(&mut self) -> MachineMut<'_, M> {
        let Self { table, cursor, memory, held, .. } = self;
        MachineMut { cursor, memory, held, functions: Functions::Table(table) }
    }

    pub fn call(&mut self, data: &mut T, command: Command<Key<M>, M::Event>) {
        let (mut machine, mailbox) = (self.inner(), &mut Mailbox::default());
        let mut nobody = Nobody;
        let mut outbox = Outbox::new(mailbox, Some(&mut nobody));
        let op = machine.prepare(command, &mut outbox).unwrap().unwrap();
        machine.run(op, Standalone::<M>(data), outbox);
    }

    pub fn snapshot(&self) -> Snapshot {
        let draft = Draft::of(&self.view(), self.pace, self.is_entering);
        Snapshot::new(draft, &self.view(), M::Event::HAS_DATA)
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.put(&snapshot.draft(&self.view())?, &[])
    }

    pub fn whole_save(&self) -> SaveWithEvents<M::Event> {
        let save = Save::of(&self.view(), self.pace, self.is_entering, M::Event::HAS_DATA);
        SaveWithEvents::new(save, self.held.iter().flatten())
    }

    pub fn put_save(
        &mut self,
        save: &SaveWithEvents<M::Event>,
        missing: Missing,
    ) -> Result<(), Error> {
        let loaded = save.load(&self.view(), missing)?;
        self.put(&loaded.draft, &loaded.held)
    }

    fn put(&mut self, draft: &Draft, held: &[Option<M::Event>]) -> Result<(), Error> {
        self.pace = draft.pace;
        self.is_entering = draft.is_entering;
        self.inner().put(draft, held)
    }

    /// Carries the machine over to `table` by name.
    pub fn reload(&mut self, table: &'static Table<M>) {
        let save = std::mem::replace(self, Self::new(table)).whole_save();
        self.put_save(&save, Missing::Reload).unwrap();
    }

    /// Enters what a reload has left to be entered.
    pub fn finish_reload(&mut self, data: &mut T) {
        if std::mem::take(&mut self.is_entering) {
            self.call(data, Command::FinishReload);
        }
    }
}

impl<M: Fsm> Status<M> for Hosted<M> {
    fn view(&self) -> View<'_> {
        View::new(self.cursor, self.table.chart(), &self.memory)
    }
}
