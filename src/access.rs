//! What callbacks can reach in the ECS.

mod bridge;
mod ctx;
mod ctx_ext;
mod kernel;
mod rows;
mod task;
mod writing;

use std::marker::PhantomData;

use bevy_ecs::{
    prelude::*,
    query::{IterQueryData, QueryItem},
    system::{ReadOnlySystemParam, SystemParam, SystemParamItem},
};
use detent_core::{Access, Ctx, Fsm, Me, Plain, host::Function};

pub(crate) use self::{
    bridge::{Bridge, ParamRef},
    ctx::{Caller, Frame},
    kernel::{Hit, Kernel, Progress, Refusals},
    rows::{Block, ByEntity, Rows},
    task::StateTask,
};
pub use self::{
    ctx::EcsCtx,
    ctx_ext::{EcsCtxExt, EcsTasks},
    writing::EcsMut,
};
use crate::machine::StateMachine;

/// The `Data` of a machine type whose callbacks work on the ECS.
///
/// - `D` is query data: the entity's own components, which callbacks get as `me`. A component is
///   marked changed only when a callback writes to it. An entity that lacks one is not updated.
/// - `P` is a read-only system parameter, which callbacks get as `ctx.param`: resources, and
///   queries of other entities such as [`Others`]. To change those, use `ctx.commands()`,
///   or [`EcsMut`].
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// #[derive(Component)]
/// struct Position(f32);
/// #[derive(Resource)]
/// struct Speed(f32);
///
/// states! { enum Walker { Walk } }
/// impl Fsm for Walker {
///     type Data = Ecs<&'static mut Position, Res<'static, Speed>>;
///     type Event = ();
/// }
///
/// fn walk(position: &mut Me<Walker>, ctx: &mut Ctx<Walker>) {
///     position.0 += ctx.param.0 * ctx.delta_secs();
/// }
/// ```
#[derive(Debug)]
pub struct Ecs<D = (), P = ()>(PhantomData<fn(D, P)>);

impl<D: IterQueryData + 'static, P: ReadOnlySystemParam + 'static> Access for Ecs<D, P> {
    type Me<'w, 's> = QueryItem<'w, 's, D>;
    type Env<'a, 'w: 'a, 's: 'a> = EcsCtx<'a, 'w, 's, P>;

    type Alone = std::convert::Infallible;

    const HAS_KERNELS: bool = true;
    type Selection<'b, 'w: 'b, 's: 'b, M: Fsm> = Kernel<'b, 'w, 's, M, Self>;

    #[inline(always)]
    fn run_kernel<M: Fsm<Data = Self>>(
        kernel: &mut Kernel<'_, '_, '_, M, Self>,
        step: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) {
        kernel.run(step);
    }
}

/// A query of the entities that have no machine of type `M`.
///
/// It may read a component that `M`'s callbacks write, which Bevy refuses to a plain `Query`.
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// #[derive(Component)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Player;
///
/// type Players = Others<'static, 'static, Wolf, &'static Position, With<Player>>;
///
/// states! { enum Wolf { Hunt } }
/// impl Fsm for Wolf {
///     type Data = Ecs<&'static mut Position, Players>;
///     type Event = ();
/// }
///
/// fn hunt(position: &mut Me<Wolf>, ctx: &mut Ctx<Wolf>) {
///     if let Ok(player) = ctx.param.single() {
///         position.0 += (player.0 - position.0).clamp(-1.0, 1.0);
///     }
/// }
/// ```
pub type Others<'w, 's, M, D, F = ()> = Query<'w, 's, D, (Without<StateMachine<M>>, F)>;

/// The value that a machine type with `Data = Plain<T>` works on, as a component.
///
/// Such a machine's callbacks get a plain `&mut T`, so this is marked changed whenever the machine
/// has more to do than count time.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlainData<T: Send + Sync + 'static>(pub T);

/// A `Data` that the plugin can run: [`Ecs`] with a read-only parameter, [`EcsMut`] or [`Plain`].
///
/// It is not meant to be implemented elsewhere.
#[diagnostic::on_unimplemented(
    message = "the plugin cannot run a machine type whose `Data` is `{Self}`",
    note = "threads share the second argument of `Ecs`, so it must be `Sync`"
)]
pub trait EcsAccess: Bridge<Param: for<'w, 's> SystemParam<Item<'w, 's>: Sync>> {
    /// Runs the function's own kernel. False if it has none.
    #[doc(hidden)]
    fn run_own_kernel<'b, 'w: 'b, 's: 'b, M: Fsm<Data = Self>>(
        _function: &Function<M>,
        _kernel: &mut Kernel<'b, 'w, 's, M, Self>,
    ) -> bool {
        false
    }
}

impl<D, P> EcsAccess for Ecs<D, P>
where
    D: IterQueryData + 'static,
    P: ReadOnlySystemParam + for<'w, 's> SystemParam<Item<'w, 's>: Sync> + 'static,
{
    #[inline]
    fn run_own_kernel<'b, 'w: 'b, 's: 'b, M: Fsm<Data = Self>>(
        function: &Function<M>,
        kernel: &mut Kernel<'b, 'w, 's, M, Self>,
    ) -> bool {
        function.run_kernel(kernel)
    }
}

impl<T: Send + Sync + 'static> EcsAccess for Plain<T> {}

impl<D: IterQueryData + 'static, P: ReadOnlySystemParam + 'static> Bridge for Ecs<D, P> {
    type Query = D;
    type Param = P;

    #[inline(always)]
    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, D>) -> &'i mut Self::Me<'w, 's> {
        item
    }

    #[inline(always)]
    fn env<'a, 'w: 'a, 's: 'a>(
        param: ParamRef<'a, SystemParamItem<'w, 's, P>>,
        caller: Caller<'a>,
    ) -> Self::Env<'a, 'w, 's> {
        match param {
            ParamRef::Shared(param) => EcsCtx::new(param, caller),
            ParamRef::Exclusive(param) => EcsCtx::new(&*param, caller),
        }
    }

    #[inline(always)]
    fn has_commands<'a, 'w: 'a, 's: 'a>(env: &Self::Env<'a, 'w, 's>) -> bool {
        env.caller.has_commands()
    }
}

impl<T: Send + Sync + 'static> Bridge for Plain<T> {
    type Query = &'static mut PlainData<T>;
    type Param = ();

    #[inline(always)]
    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, Self::Query>) -> &'i mut Self::Me<'w, 's> {
        &mut item.0
    }

    #[inline(always)]
    fn env<'a, 'w: 'a, 's: 'a>(
        _: ParamRef<'a, SystemParamItem<'w, 's, ()>>,
        _: Caller<'a>,
    ) -> Self::Env<'a, 'w, 's> {
    }

    #[inline(always)]
    fn has_commands<'a, 'w: 'a, 's: 'a>(_: &Self::Env<'a, 'w, 's>) -> bool {
        false
    }
}

/// A machine type that the plugin can run. Every [`Fsm`] whose `Data` is an [`EcsAccess`] is one.
pub trait EcsFsm: Fsm<Data: EcsAccess> {}

impl<M: Fsm<Data: EcsAccess>> EcsFsm for M {}

pub(crate) type QueryOf<M> = <<M as Fsm>::Data as Bridge>::Query;
pub(crate) type ParamOf<M> = <<M as Fsm>::Data as Bridge>::Param;
/// A machine with its callbacks' data.
pub(crate) type RowOf<M> = (&'static mut StateMachine<M>, QueryOf<M>);
