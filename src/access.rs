//! What callbacks can reach in the ECS.

use std::{fmt, marker::PhantomData, time::Duration};

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    query::{IterQueryData, QueryItem},
    system::{ReadOnlySystemParam, SystemParam, SystemParamItem},
    world::CommandQueue,
};
use detent_core::{Access, Ctx, Fsm, Plain, Status, host::Pace};

use crate::{DespawnOnStateExit, StateMachine};

/// The `Data` of a machine type whose callbacks work on the ECS.
///
/// - `D` is query data: the entity's own components, which callbacks get as `me`. A component is
///   marked changed only when a callback writes to it. An entity that lacks one is not updated.
/// - `P` is a read-only system parameter, which callbacks get as `ctx.param`: resources, and
///   queries of other entities such as [`Others`]. To change those, use `ctx.commands()`.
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
}

/// A query of the entities that have no machine of type `M`.
///
/// It may read a component that `M`'s callbacks write, which Bevy refuses to a plain `Query`.
pub type Others<'w, 's, M, D, F = ()> = Query<'w, 's, D, (Without<StateMachine<M>>, F)>;

/// The value that a machine type with `Data = Plain<T>` works on, as a component.
///
/// Such a machine's callbacks get a plain `&mut T`, so this is marked changed whenever the machine
/// has more to do than count time.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlainData<T: Send + Sync + 'static>(pub T);

/// What all the machines of one update, or of one request, share.
pub struct Frame<'a> {
    pub(crate) delta: Duration,
    pub(crate) dt_ms: u32,
    pub(crate) entities: &'a Entities,
    pub(crate) allocator: &'a EntityAllocator,
}

/// The parts of [`EcsCtx`] that do not depend on the machine type.
pub struct Visit<'a> {
    pub(crate) entity: Entity,
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) queue: &'a mut CommandQueue,
    /// The machine's speed in thousandths, or 0 in a call that is not an update.
    pub(crate) speed: u32,
}

/// The part of [`Ctx`] that knows the ECS. `Ctx` dereferences to it: write `ctx.param`.
pub struct EcsCtx<'a, 'w, 's, P: SystemParam + 'static> {
    /// The read-only system parameter `P` of [`Ecs`].
    pub param: &'a SystemParamItem<'w, 's, P>,
    visit: Visit<'a>,
    /// Whether [`Self::commands`] has been called for this entity.
    has_commands: bool,
}

impl<P: SystemParam> EcsCtx<'_, '_, '_, P> {
    /// The entity that the machine is on.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.visit.entity
    }

    /// Commands, which are applied after the update in the same order at any thread count.
    #[inline]
    pub fn commands(&mut self) -> Commands<'_, '_> {
        self.has_commands = true;
        let Visit { frame, queue, .. } = &mut self.visit;
        Commands::new_from_entities(queue, frame.allocator, frame.entities)
    }

    /// The time of this update, at the machine's own speed and not rounded to milliseconds.
    /// Zero in a transition that was asked for from outside.
    #[inline]
    pub fn delta(&self) -> Duration {
        match self.visit.speed {
            Pace::UNIT => self.visit.frame.delta,
            speed => self.visit.frame.delta.saturating_mul(speed) / Pace::UNIT,
        }
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }
}

impl<P: SystemParam> fmt::Debug for EcsCtx<'_, '_, '_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EcsCtx").field("entity", &self.entity()).finish_non_exhaustive()
    }
}

/// More methods of a [`Ctx`] whose machine type works on the ECS.
pub trait EcsCtxExt {
    /// The time in the state that this callback belongs to, in seconds.
    fn time_in_state_secs(&self) -> f32;

    /// Spawns an entity that is despawned when the state that this callback belongs to is left.
    ///
    /// It needs [`FsmPlugin::with_scoped_entities`](crate::FsmPlugin::with_scoped_entities).
    fn spawn_scoped(&mut self, bundle: impl Bundle) -> Entity;
}

impl<M, D, P> EcsCtxExt for Ctx<'_, '_, '_, '_, M>
where
    M: Fsm<Data = Ecs<D, P>>,
    D: IterQueryData + 'static,
    P: ReadOnlySystemParam + 'static,
{
    #[inline]
    fn time_in_state_secs(&self) -> f32 {
        self.time_in_state().as_secs_f32()
    }

    fn spawn_scoped(&mut self, bundle: impl Bundle) -> Entity {
        let scope = match self.state() {
            Some(state) => DespawnOnStateExit::new::<M>(self.entity(), state),
            None => DespawnOnStateExit::new::<M>(self.entity(), self.state_name()),
        };
        let entity = self.commands().spawn(bundle).id();
        self.commands().queue(move |world: &mut World| scope.bind(world, entity));
        entity
    }
}

/// A `Data` that the plugin can run: [`Ecs`] with a read-only parameter, or [`Plain`].
///
/// It is not meant to be implemented elsewhere.
#[diagnostic::on_unimplemented(
    message = "the plugin cannot run a machine type whose `Data` is `{Self}`",
    note = "threads share the second argument of `Ecs`, so it must be `Sync`"
)]
pub trait EcsAccess: Access {
    #[doc(hidden)]
    type Query: IterQueryData + 'static;
    #[doc(hidden)]
    type Param: ReadOnlySystemParam + for<'w, 's> SystemParam<Item<'w, 's>: Sync> + 'static;

    #[doc(hidden)]
    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, Self::Query>) -> &'i mut Self::Me<'w, 's>;

    #[doc(hidden)]
    fn env<'a, 'w: 'a, 's: 'a>(
        param: &'a SystemParamItem<'w, 's, Self::Param>,
        visit: Visit<'a>,
    ) -> Self::Env<'a, 'w, 's>;

    #[doc(hidden)]
    fn visit<'a, 'w: 'a, 's: 'a>(_env: &mut Self::Env<'a, 'w, 's>, _entity: Entity) {}

    #[doc(hidden)]
    fn has_commands<'a, 'w: 'a, 's: 'a>(_env: &Self::Env<'a, 'w, 's>) -> bool {
        false
    }

    #[doc(hidden)]
    fn queue<'e, 'a, 'w: 'a, 's: 'a>(
        env: &'e mut Self::Env<'a, 'w, 's>,
    ) -> Option<&'e mut CommandQueue>;
}

impl<D, P> EcsAccess for Ecs<D, P>
where
    D: IterQueryData + 'static,
    P: ReadOnlySystemParam + for<'w, 's> SystemParam<Item<'w, 's>: Sync> + 'static,
{
    type Query = D;
    type Param = P;

    #[inline]
    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, D>) -> &'i mut Self::Me<'w, 's> {
        item
    }

    #[inline]
    fn env<'a, 'w: 'a, 's: 'a>(
        param: &'a SystemParamItem<'w, 's, P>,
        visit: Visit<'a>,
    ) -> Self::Env<'a, 'w, 's> {
        EcsCtx { param, visit, has_commands: false }
    }

    #[inline]
    fn visit<'a, 'w: 'a, 's: 'a>(env: &mut Self::Env<'a, 'w, 's>, entity: Entity) {
        (env.visit.entity, env.has_commands) = (entity, false);
    }

    #[inline]
    fn has_commands<'a, 'w: 'a, 's: 'a>(env: &Self::Env<'a, 'w, 's>) -> bool {
        env.has_commands
    }

    #[inline]
    fn queue<'e, 'a, 'w: 'a, 's: 'a>(
        env: &'e mut Self::Env<'a, 'w, 's>,
    ) -> Option<&'e mut CommandQueue> {
        Some(env.visit.queue)
    }
}

impl<T: Send + Sync + 'static> EcsAccess for Plain<T> {
    type Query = &'static mut PlainData<T>;
    type Param = ();

    #[inline]
    fn me<'i, 'w, 's>(item: &'i mut QueryItem<'w, 's, Self::Query>) -> &'i mut Self::Me<'w, 's> {
        &mut item.0
    }

    #[inline]
    fn env<'a, 'w: 'a, 's: 'a>(
        _: &'a SystemParamItem<'w, 's, ()>,
        _: Visit<'a>,
    ) -> Self::Env<'a, 'w, 's> {
    }

    #[inline]
    fn queue<'e, 'a, 'w: 'a, 's: 'a>(
        _: &'e mut Self::Env<'a, 'w, 's>,
    ) -> Option<&'e mut CommandQueue> {
        None
    }
}

/// A machine type that the plugin can run. Every [`Fsm`] whose `Data` is an [`EcsAccess`] is one.
pub trait EcsFsm: Fsm<Data: EcsAccess> {}

impl<M: Fsm<Data: EcsAccess>> EcsFsm for M {}

pub(crate) type QueryOf<M> = <<M as Fsm>::Data as EcsAccess>::Query;
pub(crate) type ParamOf<M> = <<M as Fsm>::Data as EcsAccess>::Param;
