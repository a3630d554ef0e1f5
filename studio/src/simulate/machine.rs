//! A machine that owns its table, so that the two are freed together.

use detent_chart::{Step, tools};
use detent_core::{
    Save,
    host::{
        Backlog, Command, Cure, Cursor, Draft, Functions, Key, MachineMut, Mailbox, Outbox,
        Standalone, Trace, Tracer, View,
    },
    limits::MEMORY,
    prelude::*,
};
use detent_trace::studio::Observation;

use super::stand_ins::{Simulated, Switches};

#[derive(Default)]
struct Sights(Vec<Observation>);

impl Tracer for Sights {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        Observation::each(view, trace, |observation| self.0.push(observation));
    }
}

pub struct Owner {
    table: Table<Simulated>,
    cursor: Cursor,
    memory: [u8; MEMORY],
    /// What a change of the chart has left to be entered.
    backlog: Backlog,
    sights: Sights,
}

impl Owner {
    /// One that has not started.
    pub fn new(table: Table<Simulated>) -> Self {
        let (backlog, sights) = Default::default();
        let mut owner =
            Self { table, cursor: Cursor::STOPPED, memory: [0; MEMORY], backlog, sights };
        owner.lend().0.set_seed(fastrand::u64(..));
        owner
    }

    pub fn view(&self) -> View<'_> {
        View::new(self.cursor, self.table.chart(), &self.memory)
    }

    /// What it has done since this was last called.
    pub fn take_observations(&mut self) -> Vec<Observation> {
        std::mem::take(&mut self.sights.0)
    }

    fn lend(&mut self) -> (MachineMut<'_, Simulated>, &mut Sights) {
        let Self { table, cursor, memory, sights, .. } = self;
        (MachineMut { cursor, memory, held: &mut [], functions: Functions::Table(table) }, sights)
    }

    /// What it refuses is among its observations.
    pub fn call(&mut self, switches: &mut Switches, command: Command<Key<'_, Simulated>, ()>) {
        let backlog = std::mem::take(&mut self.backlog);
        if backlog != Backlog::EMPTY {
            self.call(switches, Command::CatchUp(backlog));
        }
        let ((mut machine, sights), mailbox) = (self.lend(), &mut Mailbox::default());
        let mut outbox = Outbox::new(mailbox, Some(sights));
        if let Ok(Some(op)) = machine.prepare(command, &mut outbox) {
            machine.run(op, Standalone::<Simulated>(switches), outbox);
        }
    }

    /// The run must be of its chart, and it must have done the steps before since it was reset.
    pub fn replay(&mut self, step: &Step) {
        let Self { table, cursor, memory, sights, .. } = self;
        tools::replay(step, table.chart(), cursor, memory, sights);
    }

    /// Goes on from where `old` is, and returns whether its own chart allows that.
    pub fn take_over(&mut self, old: &Self) -> bool {
        let mut draft = Draft::of(&old.view());
        draft.backlog = old.backlog;
        let save = Save::of::<()>(&draft, &old.view(), &[]);
        let loaded = save.load::<()>(&self.view(), &|_| Cure::Refuse).ok();
        let Some(loaded) = loaded.filter(|it| it.spilled.is_empty()) else { return false };
        self.backlog = loaded.draft.backlog;
        self.lend().0.put(&loaded.draft, &loaded.held).is_ok()
    }
}
