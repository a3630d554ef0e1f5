//! The component that makes an entity's machines follow those of another peer.

use bevy_ecs::prelude::*;
#[cfg(feature = "bevy_reflect")]
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

/// Marks an entity whose machines run elsewhere, such as on a server.
///
/// They run no rule, guard or callback, need none of their type's `Data`, and refuse calls. Their
/// clocks advance. When one is overwritten, observers, messages, state components and scoped entities
/// follow the difference, with the cause [`Replicated`](crate::Cause::Replicated). A state that came
/// and went in between is not announced.
///
/// Insert it with the machine or before it, so that the first states are announced too. Once it is
/// removed, the machines go on from where they are.
///
/// ```
/// # use bevy_detent::prelude::*;
/// # states! { enum Door { Shut, Open } }
/// # impl Fsm for Door { type Data = Ecs; type Event = (); }
/// # table! { static DOOR: Table<Door> { Shut { after 1 s => Open; } Open {} } }
/// # let mut server = bevy_app::App::new();
/// # let mut client = bevy_app::App::new();
/// # server.add_plugins(FsmPlugin::<Door>::default());
/// # client.add_plugins(FsmPlugin::<Door>::default());
/// let door = server.world_mut().spawn(StateMachine::new(&DOOR).starting_in(Door::Open)).id();
/// server.update();
///
/// let copy = server.world().get::<StateMachine<Door>>(door).unwrap().clone();
/// let replica = client.world_mut().spawn((copy, Replica));
/// assert!(replica.get::<StateMachine<Door>>().unwrap().is_in(Door::Open));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "bevy_reflect", derive(Reflect), reflect(Component, Default, Clone))]
pub struct Replica;
