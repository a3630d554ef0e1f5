//! From what Bevy gives a system to what the core gives a callback.

use bevy_ecs::{
    query::{IterQueryData, QueryItem},
    system::{SystemParam, SystemParamItem},
};
use detent_core::Access;

use super::ctx::Caller;

/// The system parameter, as a call has it.
pub enum ParamRef<'a, T> {
    /// Threads share it.
    Shared(&'a T),
    Exclusive(&'a mut T),
}

impl<T> ParamRef<'_, T> {
    #[inline(always)]
    pub(crate) fn shared(&self) -> &T {
        match self {
            Self::Shared(param) => param,
            Self::Exclusive(param) => param,
        }
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> ParamRef<'_, T> {
        match self {
            Self::Shared(param) => ParamRef::Shared(param),
            Self::Exclusive(param) => ParamRef::Exclusive(param),
        }
    }
}

/// A `Data` as query data and a system parameter.
pub trait Bridge: Access + Sized {
    type Query: IterQueryData + 'static;
    type Param: SystemParam + 'static;

    /// Whether callbacks write the parameter. If so, machines are updated one at a time.
    const WRITES: bool = false;

    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, Self::Query>) -> &'i mut Self::Me<'w, 's>;

    fn env<'a, 'w: 'a, 's: 'a>(
        param: ParamRef<'a, SystemParamItem<'w, 's, Self::Param>>,
        caller: Caller<'a>,
    ) -> Self::Env<'a, 'w, 's>;

    /// Whether the callback has asked for `Commands`.
    fn has_commands<'a, 'w: 'a, 's: 'a>(env: &Self::Env<'a, 'w, 's>) -> bool;
}
