//! The machine type of these tests, and ways to look at one.

use bevy_detent::{MachineFinished, StateRef, prelude::*};
use bevy_ecs::prelude::*;

pub use self::{Hero::*, Input::*};
use crate::game::{Game, Notes};

states! {
    pub enum Hero { Alive, Idle, Combo, Jab, Cross, Spent, Legs, Stand, Crouch, Gun, Ready, Reload, Dead }
}

events! {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub enum Input { Light, Duck, Fire, Hit, Kill, Job(u32) }
}

impl Fsm for Hero {
    type Data = Ecs<&'static mut Body>;
    type Event = Input;
}

#[derive(Component, Default)]
pub struct Body {
    pub is_hurt: bool,
    pub calls: Vec<String>,
}

/// A state component, with room for the data of a visit.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Mark(pub u32);

pub fn entered(body: &mut Me<Hero>, ctx: &mut Ctx<Hero>) {
    body.calls.push(format!("enter {}", ctx.state_name()));
}

pub fn exited(body: &mut Me<Hero>, ctx: &mut Ctx<Hero>) {
    body.calls.push(format!("exit {}", ctx.state_name()));
}

/// Notes the event or, with none, the periods that have ended.
pub fn note(body: &mut Me<Hero>, ctx: &mut Ctx<Hero>) {
    let note = ctx.event().map_or_else(|| format!("x{}", ctx.periods()), |it| format!("{it:?}"));
    body.calls.push(note);
}

pub fn roll(body: &mut Me<Hero>, ctx: &mut Ctx<Hero>) {
    body.calls.push(ctx.random(0..1_000_000_000).to_string());
}

pub fn is_hurt(body: &Me<Hero>, _: &Ctx<Hero>) -> bool {
    body.is_hurt
}

pub fn stamina(body: &Me<Hero>, _: &Ctx<Hero>) -> u32 {
    if body.is_hurt { 10 } else { 100 }
}

pub fn plugin() -> FsmPlugin<Hero> {
    FsmPlugin::default()
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn name(state: &Option<StateRef<Hero>>) -> &str {
    state.as_ref().map_or("-", StateRef::name)
}

impl Game {
    /// A game with one hero, whose first update has run and is forgotten.
    pub fn with_hero(plugin: FsmPlugin<Hero>, table: &'static Table<Hero>) -> (Self, Entity) {
        let mut game = Self::new(plugin.with_table(table));
        let hero = game.hero(StateMachine::new(table));
        game.frame();
        game.hero_calls(hero);
        game.moves();
        (game, hero)
    }

    pub fn hero(&mut self, machine: StateMachine<Hero>) -> Entity {
        self.spawn((machine, Body::default()))
    }

    pub fn send(&mut self, hero: Entity, events: impl IntoIterator<Item = Input>) {
        events.into_iter().for_each(|event| _ = self.entity(hero).send::<Hero>(event));
    }

    pub fn hurt(&mut self, hero: Entity) {
        self.entity(hero).get_mut::<Body>().unwrap().is_hurt = true;
    }

    pub fn leaves(&self, hero: Entity) -> String {
        list(self.machine::<Hero>(hero).leaves())
    }

    /// The active states, each with its clock.
    pub fn active(&self, hero: Entity) -> String {
        list(self.machine::<Hero>(hero).active().map(|(name, ms)| format!("{name} {ms}")))
    }

    pub fn held(&self, hero: Entity) -> String {
        list(self.machine::<Hero>(hero).held_events())
    }

    pub fn mark(&self, hero: Entity) -> Option<u32> {
        self.get::<Mark>(hero).map(|mark| mark.0)
    }

    /// The callbacks since the last look.
    pub fn hero_calls(&mut self, hero: Entity) -> String {
        list(std::mem::take(&mut self.entity(hero).get_mut::<Body>().unwrap().calls))
    }

    /// The messages since the last look.
    pub fn moves(&mut self) -> String {
        let messages = self.messages::<Hero>();
        list(
            messages
                .iter()
                .map(|it| format!("{} > {} ({})", name(&it.from), name(&it.to), it.cause)),
        )
    }

    /// The recorder's lines, without their times.
    pub fn recorded(&self, hero: Entity) -> Vec<String> {
        let text = self.machine::<Hero>(hero).recording().unwrap().to_string();
        text.lines().map(|line| line.split_once(" ms  ").unwrap().1.into()).collect()
    }

    /// What observers are told from now on.
    pub fn observe(&mut self) -> Notes {
        let notes = Notes::default();
        let [entries, exits, ends] = [(); 3].map(|()| notes.clone());
        self.add_observer(move |it: On<StateEntered<Hero>>| {
            entries.add(format!("{} from {}", it.state, name(&it.from)));
        })
        .add_observer(move |it: On<StateExited<Hero>>| {
            exits.add(format!("{} to {}", it.state, name(&it.to)));
        })
        .add_observer(move |it: On<MachineFinished<Hero>>| {
            ends.add(format!("finished in {}", it.state));
        });
        notes
    }

    /// Whether `act` marks the hero's machine as changed.
    pub fn changes(&mut self, hero: Entity, act: impl FnOnce(&mut Self)) -> bool {
        let tick = |game: &mut Self| game.machine_mut::<Hero>(hero).last_changed();
        let before = tick(self);
        self.world_mut().increment_change_tick();
        act(self);
        tick(self) != before
    }
}
