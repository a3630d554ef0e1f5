//! The machine type of most tests. Its callbacks write down that they ran, and follow a script.

use std::sync::Arc;

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

pub use self::{Input::*, Npc::*};
use crate::game::{Game, Notes};

states! { pub enum Npc { Idle, Run, Attack, Dead, Calm, Alert, Chase, Menu } }
events! { pub enum Input { Jump(u32), Hit, Pause, Resume } }

impl Fsm for Npc {
    type Data = Ecs<&'static mut Trace>;
    type Event = Input;
}

table! {
    pub static FLAT: Table<Npc> {
        Idle { enter entered; update updated; exit exited; }
        Run { enter entered; update updated; exit exited; }
        Attack { enter entered; update updated; exit exited; }
        Dead { enter entered; update updated; exit exited; }
    }

    pub static CHART: Table<Npc> {
        stack 2;
        any { on Pause => push Menu; }

        Calm {
            enter entered; exit exited;
            initial Idle;
            history shallow;
            on Hit => Alert;

            Idle { enter entered; exit exited; on Jump => Run; after 1000 ms => Run; }
            Run { enter entered; exit exited; }
        }
        Alert {
            enter entered; update updated; exit exited;
            initial Chase;
            after 60_000 ms => Calm;

            Chase { enter entered; update updated; exit exited; on Hit => Attack; }
            Attack { enter entered; exit exited; after 500 ms => Chase; }
        }
        Menu { enter entered; exit exited; on Resume => pop; }
        Dead { enter entered; exit exited; }
    }
}

type Action = Arc<dyn Fn(&mut Ctx<Npc>) + Send + Sync>;

#[derive(Component, Clone, Default)]
pub struct Trace {
    pub calls: Vec<String>,
    script: Vec<(&'static str, Action)>,
}

impl Trace {
    pub fn add(&mut self, call: String) {
        self.calls.push(call);
    }
}

fn trace(hook: &str, me: &mut Me<Npc>, ctx: &mut Ctx<Npc>) {
    let call = format!("{hook} {}", ctx.state_name());
    me.script.iter().filter(|(when, _)| *when == call).for_each(|(_, action)| action(ctx));
    me.add(call);
}

pub fn entered(me: &mut Me<Npc>, ctx: &mut Ctx<Npc>) {
    trace("enter", me, ctx);
}

pub fn updated(me: &mut Me<Npc>, ctx: &mut Ctx<Npc>) {
    trace("update", me, ctx);
}

pub fn exited(me: &mut Me<Npc>, ctx: &mut Ctx<Npc>) {
    trace("exit", me, ctx);
}

/// A state of a named machine that counts its visits.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Visits(pub u32);

impl NamedState<Npc> for Visits {
    fn fields() -> Fields<Self> {
        Fields::saved()
    }

    fn enter(&mut self, me: &mut Me<Npc>, ctx: &mut Ctx<Npc>) {
        self.0 += 1;
        entered(me, ctx);
    }

    fn update(&mut self, me: &mut Me<Npc>, ctx: &mut Ctx<Npc>) {
        updated(me, ctx);
    }

    fn exit(&mut self, me: &mut Me<Npc>, ctx: &mut Ctx<Npc>) {
        exited(me, ctx);
    }
}

pub fn flat() -> StateMachine<Npc> {
    StateMachine::new(&FLAT)
}

pub fn chart() -> StateMachine<Npc> {
    StateMachine::new(&CHART)
}

/// The states of [`FLAT`], as objects.
pub fn named() -> StateMachine<Npc> {
    let names = ["Idle", "Run", "Attack", "Dead"];
    names.into_iter().fold(StateMachine::named("npc"), |all, name| all.with(name, Visits(0)))
}

/// One machine of each kind. All start in `Idle`, and have `Run`, `Attack` and `Dead`.
pub fn every_kind() -> [StateMachine<Npc>; 3] {
    [flat(), chart(), named()]
}

pub fn plugin() -> FsmPlugin<Npc> {
    FsmPlugin::default()
}

impl Game {
    /// A game with one machine that has started, and whose calls so far are forgotten.
    pub fn started(plugin: FsmPlugin<Npc>, machine: StateMachine<Npc>) -> (Self, Entity) {
        Self::new(plugin).with_npc(machine)
    }

    pub fn with_npc(mut self, machine: StateMachine<Npc>) -> (Self, Entity) {
        let npc = self.npc(machine);
        self.frame();
        self.calls(npc);
        (self, npc)
    }

    pub fn npc(&mut self, machine: StateMachine<Npc>) -> Entity {
        self.spawn((machine, Trace::default()))
    }

    /// Makes the callback `call`, such as "enter Idle", do `action`.
    pub fn on(
        &mut self,
        npc: Entity,
        call: &'static str,
        action: impl Fn(&mut Ctx<Npc>) + Send + Sync + 'static,
    ) {
        self.world_mut().get_mut::<Trace>(npc).unwrap().script.push((call, Arc::new(action)));
    }

    /// Makes the callback `call` request `state`.
    pub fn redirect(&mut self, npc: Entity, call: &'static str, state: Npc) {
        self.on(npc, call, move |ctx| drop(ctx.request(state)));
    }

    pub fn request(&mut self, npc: Entity, state: Npc) {
        self.entity(npc).request(state);
    }

    /// The callbacks that have run since the last look.
    pub fn calls(&mut self, npc: Entity) -> String {
        std::mem::take(&mut self.world_mut().get_mut::<Trace>(npc).unwrap().calls).join(", ")
    }

    /// [`calls`](Self::calls) without the updates.
    pub fn crossings(&mut self, npc: Entity) -> String {
        let mut trace = self.world_mut().get_mut::<Trace>(npc).unwrap();
        trace.calls.retain(|call| !call.starts_with("update"));
        self.calls(npc)
    }

    pub fn state(&self, npc: Entity) -> &str {
        self.machine::<Npc>(npc).current_name().unwrap_or("stopped")
    }

    pub fn clock(&self, npc: Entity) -> u32 {
        self.machine::<Npc>(npc).time_in_state_ms()
    }

    /// Writes down every enter and exit event.
    pub fn watch_events(&mut self) -> Notes {
        let notes = Notes::default();
        let (enters, exits) = (notes.clone(), notes.clone());
        self.add_observer(move |it: On<StateEntered<Npc>>| enters.add(format!("+{}", it.state)))
            .add_observer(move |it: On<StateExited<Npc>>| exits.add(format!("-{}", it.state)));
        notes
    }
}
