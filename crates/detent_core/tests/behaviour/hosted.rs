//! A machine as a host such as the plugin keeps it, which alone can reload.

use detent_core::host::{
    Call, Command, Data, Listener, Mailbox, Missing, Reply, Resident, Tenant, Trace, Tracer, View,
};

use crate::support::*;

pub struct Hosted<M: Fsm>(pub Resident<M, Nothing>);

#[derive(Clone, Default)]
pub struct Nothing;

impl Tenant for Nothing {
    fn is_ordinary(&self) -> bool {
        true
    }

    fn is_blank(&self) -> bool {
        true
    }
}

impl Tracer for Nothing {
    fn trace(&mut self, _: &View<'_>, _: Trace<'_>) {}
}

struct Lent<'a, T>(&'a mut T);

impl<M: Fsm<Data = Plain<T>>, T: 'static> Data<M> for Lent<'_, T> {
    fn lend(&mut self, call: Call<M>, function: impl FnOnce(&mut T, &mut Ctx<M>) -> u32) -> Reply {
        call.run(self.0, (), function)
    }
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> Hosted<M> {
    pub fn new(table: &'static Table<M>) -> Self {
        Self(Resident::new(table))
    }

    pub fn call(&mut self, data: &mut T, command: Command<detent_core::host::Key<M>, M::Event>) {
        let listener =
            Listener { mailbox: &mut Mailbox::default(), tracer: &mut Nothing, is_traced: false };
        self.0.call(command, Lent(data), listener).unwrap();
    }

    /// Carries the machine over to `table` by name.
    pub fn reload(&mut self, table: &'static Table<M>) {
        let save = self.0.save();
        self.0.rebind(Resident::new(table), &save, Missing::Reload).unwrap();
    }

    /// Enters what a reload has left to be entered.
    pub fn finish_reload(&mut self, data: &mut T) {
        if self.0.is_entering() {
            self.call(data, Command::FinishReload);
        }
    }
}

impl<M: Fsm> Status<M> for Hosted<M> {
    fn view(&self) -> View<'_> {
        self.0.view()
    }
}
