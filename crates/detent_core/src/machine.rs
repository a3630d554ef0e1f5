//! The ways to store a machine, and the one owner that they lend it to for each call.

mod dispatch;
mod driven;
mod inline;
mod inner;
#[cfg(feature = "alloc")]
mod named;
mod options;
mod stored;
mod traced;

pub(crate) use self::driven::{Exits, Input};
#[cfg(feature = "alloc")]
pub use self::named::{Cloneable, NamedMachine};
pub use self::{
    inline::Machine,
    inner::MachineMut,
    options::{MaybeMemory, MaybeQueue, MaybeRecorder, Memory, Queue},
};
