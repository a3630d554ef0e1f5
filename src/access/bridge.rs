//! From what Bevy gives a system to what the core gives a callback.

use bevy_ecs::{
    query::{IterQueryData, QueryItem},
    system::{SystemParam, SystemParamItem},
};
use detent_core::{
    Access, Ctx, Fsm, Me,
    host::{Call, Reply},
};

use super::ctx::Caller;

/// The system parameter, as a turn has it.
pub enum Lent<'a, T> {
    /// Threads share it.
    ToRead(&'a T),
    ToWrite(&'a mut T),
}

impl<T> Lent<'_, T> {
    #[inline(always)]
    pub(crate) fn again(&mut self) -> Lent<'_, T> {
        match self {
            Self::ToRead(param) => Lent::ToRead(param),
            Self::ToWrite(param) => Lent::ToWrite(param),
        }
    }
}

/// A `Data` as query data and a system parameter.
pub trait Bridge: Access + Sized {
    type Query: IterQueryData + 'static;
    type Param: SystemParam + 'static;

    /// Whether callbacks write the parameter. If so, a crowd runs none of them.
    const WRITES: bool = false;

    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, Self::Query>) -> &'i mut Self::Me<'w, 's>;

    fn env<'a, 'w: 'a, 's: 'a>(
        param: Lent<'a, SystemParamItem<'w, 's, Self::Param>>,
        caller: Caller<'a>,
    ) -> Self::Env<'a, 'w, 's>;

    /// Whether the callback has asked for `Commands`.
    fn has_commands<'a, 'w: 'a, 's: 'a>(env: &Self::Env<'a, 'w, 's>) -> bool;

    /// Runs one function on one entity. The `bool` is whether it may have queued commands.
    #[inline(always)]
    fn run<'a, 'w: 'a, 's: 'a, M: Fsm<Data = Self>>(
        call: Call<'_, 'a, M>,
        item: &mut QueryItem<'_, '_, Self::Query>,
        param: Lent<'a, SystemParamItem<'w, 's, Self::Param>>,
        caller: Caller<'a>,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> (Reply, bool) {
        let mut has_commands = false;
        let reply = call.run(
            Self::me(item),
            Self::env(param, caller),
            #[inline(always)]
            |me, ctx| {
                let answer = function(me, ctx);
                has_commands = Self::has_commands(ctx);
                answer
            },
        );
        (reply, has_commands)
    }
}
