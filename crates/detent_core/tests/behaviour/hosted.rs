//! A machine as a host such as the plugin keeps it, which alone can reload.

use detent_core::{
    Error, Save, Snapshot,
    host::{
        Backlog, Command, Cure, Cursor, Draft, Functions, Key, MachineMut, Mailbox, OnLoss, Outbox,
        Pace, Standalone, Trace, Tracer, View,
    },
    limits::MEMORY,
};

use crate::support::*;

pub const REFUSE: OnLoss = &|_| Cure::Refuse;
pub const FORGET: OnLoss = &|_| Cure::Forget;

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
    pub backlog: Backlog,
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> Hosted<M> {
    pub fn new(table: &'static Table<M>) -> Self {
        Self {
            table,
            cursor: Cursor::waiting_to_start(table.chart().initial),
            memory: [0; MEMORY],
            held: vec![None; table.chart().memory.held_data.into()],
            pace: Pace::NORMAL,
            backlog: Backlog::EMPTY,
        }
    }

    fn inner(&mut self) -> MachineMut<'_, M> {
        let Self { table, cursor, memory, held, .. } = self;
        MachineMut { cursor, memory, held, functions: Functions::Table(table) }
    }

    pub fn call(&mut self, data: &mut T, command: Command<Key<M>, M::Event>) {
        if self.view().lacks_seed() {
            self.inner().set_seed(0);
        }
        let (mut machine, mailbox) = (self.inner(), &mut Mailbox::default());
        let mut nobody = Nobody;
        let mut outbox = Outbox::new(mailbox, Some(&mut nobody));
        let op = machine.prepare(command, &mut outbox).unwrap().unwrap();
        machine.run(op, Standalone::<M>(data), outbox);
    }

    fn draft(&self) -> Draft {
        let mut draft = Draft::of(&self.view());
        (draft.pace, draft.backlog) = (self.pace, self.backlog);
        draft
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.draft(), &self.view(), (), &[])
    }

    pub fn restore(&mut self, snapshot: &Snapshot, held: &Self) -> Result<(), Error> {
        self.put(&snapshot.draft(&self.view())?, &held.held)
    }

    pub fn save(&self) -> Save {
        Save::of(&self.draft(), &self.view(), &self.held)
    }

    pub fn put_save(&mut self, save: &Save, on_loss: OnLoss) -> Result<(), Error> {
        let loaded = save.load(&self.view(), on_loss)?;
        self.put(&loaded.draft, &loaded.held)
    }

    fn put(&mut self, draft: &Draft, held: &[Option<M::Event>]) -> Result<(), Error> {
        self.pace = draft.pace;
        self.backlog = draft.backlog;
        self.inner().put(draft, held)
    }

    /// Carries the machine over to `table` by name.
    pub fn reload(&mut self, table: &'static Table<M>) {
        let save = std::mem::replace(self, Self::new(table)).save();
        self.put_save(&save, FORGET).unwrap();
    }

    /// Enters what a reload has left to be entered.
    pub fn finish_reload(&mut self, data: &mut T) {
        let backlog = std::mem::take(&mut self.backlog);
        if backlog != Backlog::EMPTY {
            self.call(data, Command::CatchUp(backlog));
        }
    }
}

impl<M: Fsm> Status<M> for Hosted<M> {
    fn view(&self) -> View<'_> {
        View::new(self.cursor, self.table.chart(), &self.memory)
    }
}
