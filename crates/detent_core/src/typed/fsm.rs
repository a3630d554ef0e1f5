use core::marker::PhantomData;

use super::Ctx;
use crate::{Events, States};

/// Makes an enum of states a machine type, by saying what its callbacks work on.
///
/// ```
/// use detent_core::prelude::*;
///
/// struct Led { lit: bool }
/// states! { enum Blink { Off, On } }
///
/// impl Fsm for Blink {
///     type Data = Plain<Led>;
///     type Event = ();
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a machine type",
    note = "add `impl Fsm for {Self} {{ type Data = ...; type Event = (); }}`"
)]
pub trait Fsm: States {
    /// What callbacks get as `me`: [`Plain<T>`] for a value of your own, [`Borrowed`](crate::Borrowed)
    /// for one with a lifetime, or `Ecs<...>` in Bevy.
    type Data: Access;
    /// The events that `on` rules match: an enum from [`events!`](crate::events), or `()`.
    type Event: Events;

    /// How many events the callbacks of a [`Machine`](crate::Machine) can leave waiting with
    /// [`Ctx::send`]: 8 by default, and 128 at most. In Bevy the queue grows as needed.
    ///
    /// They wait on the stack, so a machine with large events needs less of it
    /// if this is smaller. If no callback sends events, make it 0.
    const EVENTS_WAITING: usize = crate::limits::EVENTS_WAITING;
}

/// A kind of data that callbacks work on: [`Plain`] and [`Borrowed`](crate::Borrowed) here, and
/// `Ecs` in `bevy_detent`.
///
/// It is not meant to be implemented elsewhere.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the `Data` of a machine type",
    note = "write `Plain<{Self}>` for a value of your own, or `Ecs<...>` for Bevy's query data"
)]
pub trait Access: 'static {
    /// The first argument of a callback.
    type Me<'w, 's>;
    /// What [`Ctx`] dereferences to.
    type Env<'a, 'w: 'a, 's: 'a>;

    /// Whether tables get a kernel for each function that an update calls.
    #[doc(hidden)]
    const HAS_KERNELS: bool;

    /// The machines that a kernel runs over.
    #[doc(hidden)]
    type Selection<'b, 'w: 'b, 's: 'b, M: Fsm>;

    /// A kernel: asks `step` of each machine. It is compiled anew for each `step`, to inline it.
    #[doc(hidden)]
    fn run_kernel<M: Fsm<Data = Self>>(
        _selection: &mut Self::Selection<'_, '_, '_, M>,
        _step: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) {
    }

    /// Has a value only if a machine can do without a world around it. If not, callbacks are compiled
    /// with no code for that case, which keeps them small enough to be inlined in their kernels.
    #[doc(hidden)]
    type Alone: Copy;

    /// The `Env` of a machine that has no world around it, if there can be such a machine.
    #[doc(hidden)]
    fn standalone_env<'a, 'w: 'a, 's: 'a>() -> Option<(Self::Alone, Self::Env<'a, 'w, 's>)> {
        None
    }
}

/// Callbacks work on a `T`. Such a machine runs on a chip, in any program, and in Bevy.
#[derive(Debug)]
pub struct Plain<T>(PhantomData<fn(T)>);

impl<T: 'static> Access for Plain<T> {
    type Me<'w, 's> = T;
    type Env<'a, 'w: 'a, 's: 'a> = ();

    // The same table may be in firmware, which must not link them.
    const HAS_KERNELS: bool = false;
    type Selection<'b, 'w: 'b, 's: 'b, M: Fsm> = ();

    type Alone = ();

    #[inline(always)]
    fn standalone_env<'a, 'w: 'a, 's: 'a>() -> Option<((), Self::Env<'a, 'w, 's>)> {
        Some(((), ()))
    }
}

/// What the callbacks of machine type `M` work on: the `T` of [`Plain<T>`], or in Bevy the
/// entity's own components.
pub type Me<'w, 's, M> = <<M as Fsm>::Data as Access>::Me<'w, 's>;

pub(crate) type Env<'a, 'w, 's, M> = <<M as Fsm>::Data as Access>::Env<'a, 'w, 's>;

/// An `enter`, `update` or `exit` callback, or an action: `fn(me: &mut Me<M>, ctx: &mut Ctx<M>)`.
pub type Callback<M> = fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>);

/// A condition on a rule, which only reads: `fn(me: &Me<M>, ctx: &Ctx<M>) -> bool`.
pub type Guard<M> = fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> bool;

/// The milliseconds of an `after` or `every` rule, or the weight of a branch:
/// `fn(me: &Me<M>, ctx: &Ctx<M>) -> u32`.
pub type Delay<M> = fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> u32;
