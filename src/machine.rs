//! The component: how it is stored, and what can be done to it without its entity.

mod component;
mod extras;
mod named;
mod saves;
mod seed;
mod storage;
mod submachine;
mod table_handle;

pub(crate) use self::{
    extras::{QueuedCommand, Task},
    storage::FrameTime,
};
pub use self::{storage::StateMachine, table_handle::TableHandle};
