//! The ways to store a machine, and the one owner that they lend it to for each call.

mod inline;
mod inner;
#[cfg(feature = "alloc")]
mod named;
mod options;
mod stored;
mod traced;

#[cfg(feature = "alloc")]
pub use self::named::{Cloneable, NamedMachine};
pub(crate) use self::traced::Watched;
pub use self::{
    inline::Machine,
    inner::MachineMut,
    options::{MaybeMemory, MaybeQueue, MaybeRecorder, Memory, Queue},
};
