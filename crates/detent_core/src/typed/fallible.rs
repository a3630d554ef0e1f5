//! What a callback may return, and how the output of `table!` calls one.

use super::{Ctx, Fsm, Me};

/// What a callback may return: nothing, or a `Result` whose error converts to the machine's event.
#[diagnostic::on_unimplemented(
    message = "a callback cannot return `{Self}`",
    note = "return nothing, or a `Result<(), E>` where `E: Into<Event>`; a closure that asks the machine for something needs braces and a `;`"
)]
pub trait Fallible<M: Fsm> {
    /// [Reports](Ctx::report) it, if it is an error.
    fn report_to(self, ctx: &mut Ctx<'_, '_, '_, '_, M>);
}

impl<M: Fsm> Fallible<M> for () {
    #[inline(always)]
    fn report_to(self, _: &mut Ctx<'_, '_, '_, '_, M>) {}
}

/// The type of `panic!()`, which has no name of its own yet.
type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

impl<M: Fsm> Fallible<M> for Never {
    fn report_to(self, _: &mut Ctx<'_, '_, '_, '_, M>) {}
}

impl<M: Fsm, E: Into<M::Event>> Fallible<M> for Result<(), E> {
    #[inline(always)]
    fn report_to(self, ctx: &mut Ctx<'_, '_, '_, '_, M>) {
        ctx.report(self);
    }
}

/// Runs a callback of a `table!`.
#[inline(always)]
pub fn call<M: Fsm, R: Fallible<M>>(
    callback: fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> R,
    me: &mut Me<'_, '_, M>,
    ctx: &mut Ctx<'_, '_, '_, '_, M>,
) {
    call_bound(callback, me, ctx);
}

/// Runs a callback that has captured what an event's pattern has bound.
#[inline(always)]
pub fn call_bound<M: Fsm, R: Fallible<M>>(
    callback: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> R,
    me: &mut Me<'_, '_, M>,
    ctx: &mut Ctx<'_, '_, '_, '_, M>,
) {
    callback(me, ctx).report_to(ctx);
}

/// The same for a guard, a weight or a score.
#[inline(always)]
pub fn ask_bound<M: Fsm, R>(
    function: impl FnOnce(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> R,
    me: &Me<'_, '_, M>,
    ctx: &Ctx<'_, '_, '_, '_, M>,
) -> R {
    function(me, ctx)
}
