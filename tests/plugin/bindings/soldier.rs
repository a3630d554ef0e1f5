//! `Mv` walks or is armed, and `Gun` is its submachine while it is armed.

use std::sync::Arc;

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

pub use self::{Gun::*, Mv::*};
use crate::game::Game;

states! {
    pub enum Mv { Walk, Armed, Stand, Crouch, Hands, Jab, Smash }
    pub enum Gun { Ready, Fire }
}
events! { pub enum Order { Draw, Halt, Shout(#[allow(dead_code, reason = "it only has to be there")] u32) } }

impl Fsm for Mv {
    type Data = Ecs<&'static mut Diary>;
    type Event = Order;
}

impl Fsm for Gun {
    type Data = Ecs<(&'static mut Diary, &'static Holster)>;
    type Event = ();
}

table! {
    pub static MV: Table<Mv> {
        Walk { enter mv_enter; exit mv_exit; on Draw => Armed; }
        Armed { enter mv_enter; exit mv_exit; on Halt => Walk; }
    }

    /// It changes state each second.
    pub static TIMED: Table<Mv> {
        Walk { enter mv_enter; exit mv_exit; after 1000 ms => Armed; }
        Armed { enter mv_enter; exit mv_exit; after 1000 ms => Walk; }
    }

    pub static GUN: Table<Gun> {
        Ready { enter gun_enter; exit gun_exit; }
        Fire { enter gun_enter; exit gun_exit; }
    }
}

type Action = Arc<dyn Fn(&mut Ctx<Mv>) + Send + Sync>;

/// The callbacks that have run, and what some of `Mv`'s are to do.
#[derive(Component, Clone, Default)]
pub struct Diary {
    pub calls: Vec<String>,
    script: Vec<(&'static str, Action)>,
}

/// What `Gun`'s callbacks need.
#[derive(Component, Clone)]
pub struct Holster;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Speed(pub u32);

#[derive(Component)]
pub struct Glow;

fn note(sign: char, diary: &mut Me<Mv>, ctx: &mut Ctx<Mv>) {
    let call = format!("{sign}{}", ctx.state_name());
    diary.calls.push(call.clone());
    diary.script.iter().filter(|(when, _)| *when == call).for_each(|(_, action)| action(ctx));
}

pub fn mv_enter(diary: &mut Me<Mv>, ctx: &mut Ctx<Mv>) {
    note('+', diary, ctx);
}

pub fn mv_exit(diary: &mut Me<Mv>, ctx: &mut Ctx<Mv>) {
    note('-', diary, ctx);
}

pub fn gun_enter((diary, _): &mut Me<Gun>, ctx: &mut Ctx<Gun>) {
    diary.calls.push(format!("+{}", ctx.state_name()));
}

pub fn gun_exit((diary, _): &mut Me<Gun>, ctx: &mut Ctx<Gun>) {
    diary.calls.push(format!("-{}", ctx.state_name()));
}

pub fn mv() -> FsmPlugin<Mv> {
    FsmPlugin::default().with_table(&MV)
}

pub fn gun() -> FsmPlugin<Gun> {
    FsmPlugin::default().with_table(&GUN)
}

impl Game {
    /// A soldier that has started in `Walk`, and whose calls so far are forgotten.
    pub fn with_soldier(outer: FsmPlugin<Mv>) -> (Self, Entity) {
        let mut game = Self::new((outer.with_submachine::<Gun>(Armed), gun()));
        let soldier = game.soldier();
        game.frame();
        game.soldier_calls(soldier);
        (game, soldier)
    }

    pub fn soldier(&mut self) -> Entity {
        self.spawn((StateMachine::new(&MV), StateMachine::new(&GUN), Diary::default(), Holster))
    }

    /// Makes the callback `call`, such as "+Armed", do `action`.
    pub fn on_soldier(
        &mut self,
        soldier: Entity,
        call: &'static str,
        action: impl Fn(&mut Ctx<Mv>) + Send + Sync + 'static,
    ) {
        self.world_mut().get_mut::<Diary>(soldier).unwrap().script.push((call, Arc::new(action)));
    }

    /// The callbacks that have run since the last look.
    pub fn soldier_calls(&mut self, soldier: Entity) -> String {
        std::mem::take(&mut self.world_mut().get_mut::<Diary>(soldier).unwrap().calls).join(" ")
    }

    pub fn state_name<M: Fsm>(&self, soldier: Entity) -> Option<M> {
        self.machine::<M>(soldier).current()
    }

    pub fn speed(&self, soldier: Entity) -> Option<u32> {
        self.get::<Speed>(soldier).map(|speed| speed.0)
    }
}
