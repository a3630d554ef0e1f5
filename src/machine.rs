//! The component: how it is stored, and what can be done to it without its entity.

mod component;
pub mod entities;
mod equality;
mod extras;
mod named;
#[cfg(feature = "serialize")]
mod packet;
mod saves;
mod seed;
mod storage;
mod submachine;
mod table_handle;

pub(crate) use self::{
    extras::{QueuedCommand, Task, Watchers},
    storage::{
        birth::Stamp,
        time::{FrameTime, PlainMachine},
    },
};
pub use self::{storage::StateMachine, table_handle::TableHandle};
