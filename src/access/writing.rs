//! Callbacks that write more than their own entity.

use std::marker::PhantomData;

use bevy_ecs::{
    query::{IterQueryData, QueryItem},
    system::{SystemParam, SystemParamItem},
};
use detent_core::{Access, Fsm};

use super::{Bridge, Caller, EcsAccess, EcsCtx, ParamRef};

/// [`Ecs`](crate::Ecs) with a system parameter that callbacks can write: `ResMut`, a `MessageWriter`,
/// or a query of other entities. Guards still only read.
///
/// The machines of such a type are updated one at a time on one thread, oldest first or as
/// [`FsmPlugin::ordered_by`](crate::FsmPlugin::ordered_by) says. Each sees all that those before it did.
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// #[derive(Resource)]
/// struct Tokens(u32);
///
/// states! { enum Enemy { Wait, Attack } }
/// impl Fsm for Enemy {
///     type Data = EcsMut<(), ResMut<'static, Tokens>>;
///     type Event = ();
/// }
///
/// table! {
///     static ENEMY: Table<Enemy> {
///         Wait { when |_, ctx| ctx.param.0 > 0 => Attack; }
///         Attack { enter |_, ctx| ctx.param.0 -= 1; exit |_, ctx| ctx.param.0 += 1; }
///     }
/// }
/// ```
#[derive(Debug)]
pub struct EcsMut<D = (), P = ()>(PhantomData<fn(D, P)>);

impl<D: IterQueryData + 'static, P: SystemParam + 'static> Access for EcsMut<D, P> {
    type Me<'w, 's> = QueryItem<'w, 's, D>;
    type Env<'a, 'w: 'a, 's: 'a> = EcsCtx<'a, 'w, 's, P, &'a mut SystemParamItem<'w, 's, P>>;
    type Alone = std::convert::Infallible;

    // A kernel asks a guard of every machine before any of them acts on the answer.
    const HAS_KERNELS: bool = false;
    type Selection<'b, 'w: 'b, 's: 'b, M: Fsm> = ();
}

impl<D, P> EcsAccess for EcsMut<D, P>
where
    D: IterQueryData + 'static,
    P: for<'w, 's> SystemParam<Item<'w, 's>: Sync> + 'static,
{
}

impl<D: IterQueryData + 'static, P: SystemParam + 'static> Bridge for EcsMut<D, P> {
    type Query = D;
    type Param = P;

    const WRITES: bool = true;

    #[inline(always)]
    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, D>) -> &'i mut Self::Me<'w, 's> {
        item
    }

    #[inline(always)]
    fn env<'a, 'w: 'a, 's: 'a>(
        param: ParamRef<'a, SystemParamItem<'w, 's, P>>,
        caller: Caller<'a>,
    ) -> Self::Env<'a, 'w, 's> {
        let ParamRef::Exclusive(param) = param else {
            unreachable!("such a type is never updated in parallel")
        };
        EcsCtx::new(param, caller)
    }

    #[inline(always)]
    fn has_commands<'a, 'w: 'a, 's: 'a>(env: &Self::Env<'a, 'w, 's>) -> bool {
        env.caller.has_commands()
    }
}
