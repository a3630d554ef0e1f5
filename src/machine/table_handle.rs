//! How a machine keeps its table.

use std::{ops::Deref, sync::Arc};

use detent_core::{Fsm, Table};

/// A table as [`StateMachine::new`](super::StateMachine::new) takes it: `&TABLE` from `table!`, or the
/// `Arc` of a chart file.
#[derive(Clone, Debug)]
pub enum TableHandle<M: Fsm> {
    /// One that is never freed.
    Static(&'static Table<M>),
    /// One that is freed when nothing uses it any more.
    Loaded(Arc<Table<M>>),
}

impl<M: Fsm> From<&'static Table<M>> for TableHandle<M> {
    fn from(table: &'static Table<M>) -> Self {
        Self::Static(table)
    }
}

impl<M: Fsm> From<Arc<Table<M>>> for TableHandle<M> {
    fn from(table: Arc<Table<M>>) -> Self {
        Self::Loaded(table)
    }
}

impl<M: Fsm> Deref for TableHandle<M> {
    type Target = Table<M>;

    #[inline(always)]
    fn deref(&self) -> &Table<M> {
        match self {
            Self::Static(table) => table,
            Self::Loaded(table) => table,
        }
    }
}
