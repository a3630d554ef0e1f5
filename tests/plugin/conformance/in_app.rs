//! Scenarios on an entity of a Bevy `App`, which the plugin's own system updates.

use std::time::Duration;

use bevy_app::App;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use serde_json::Value;

use crate::conformance::{
    replay::{Host, Subject, report},
    scenario::{Kind, Op, Scenario},
    script::{Event, Script, Scripted, event, table},
};

every_id!(Id);

#[derive(Component)]
pub struct Actor(Script);

impl Fsm for Id {
    type Data = Ecs<&'static mut Actor>;
    type Event = Event;
}

impl Scripted for Id {
    fn script<'a>(me: &'a Me<Self>) -> &'a Script {
        &me.0
    }

    fn script_mut<'a>(me: &'a mut Me<Self>) -> &'a mut Script {
        &mut me.0
    }
}

pub struct Bevy;

impl Host for Bevy {
    fn subjects(&self, scenario: &Scenario) -> Vec<(&'static str, Box<dyn Subject>)> {
        let machine = match scenario.kind {
            Kind::Named => StateMachine::<Id>::named("recorded"),
            _ => StateMachine::new(table(scenario).build().unwrap()),
        };
        let actor = || (machine.clone(), Actor(Script::new(scenario)));
        let watching = FsmPlugin::default();
        vec![
            ("an app", Box::new(InApp::new(FsmPlugin::default(), actor()))),
            (
                "an app with events, messages and a recorder",
                Box::new(InApp::new(watching, (actor(), RecordTransitions::default()))),
            ),
        ]
    }
}

struct InApp {
    app: App,
    entity: Entity,
}

impl InApp {
    fn new(plugin: FsmPlugin<Id>, bundle: impl Bundle) -> Self {
        // With no `TimePlugin`, which would clamp the recordings' longest frames.
        let mut app = crate::game::app();
        app.add_plugins(plugin).init_resource::<Time>().update();
        let entity = app.world_mut().spawn(bundle).id();
        let mut this = Self { app, entity };
        // A machine starts by itself, and the recordings say when theirs do.
        this.perform(&Op::Reset);
        this
    }

    fn machine(&mut self) -> Mut<'_, StateMachine<Id>> {
        self.app.world_mut().get_mut(self.entity).unwrap()
    }
}

fn call(In((entity, op)): In<(Entity, Op)>, mut machines: Machines<Id>) -> bool {
    let result = match &op {
        Op::Start { state: None } => machines.start(entity),
        Op::Start { state: Some(state) } => machines.start_in(entity, state.key()),
        Op::Request { state } => machines.request(entity, state.key()),
        Op::Send { event: name } => machines.send(entity, event(name)).map(drop),
        Op::Restart => machines.restart(entity),
        Op::Reset => machines.reset(entity),
        other => panic!("`Machines` cannot do {other:?}"),
    };
    result.is_ok()
}

impl Subject for InApp {
    fn perform(&mut self, op: &Op) -> Option<bool> {
        match op {
            Op::Update { dt_ms } => {
                let dt = Duration::from_millis((*dt_ms).into());
                self.app.world_mut().resource_mut::<Time>().advance_by(dt);
                self.app.update();
                None
            }
            Op::Add(object) if object.make_current => {
                Some(self.machine().add_as_current(&object.state, object.clone()).is_ok())
            }
            Op::Add(object) => Some(self.machine().add(&object.state, object.clone()).is_ok()),
            Op::Delay { state } => Some(self.machine().defer(state.key()).is_ok()),
            _ => {
                let input = (self.entity, op.clone());
                Some(self.app.world_mut().run_system_cached_with(call, input).unwrap())
            }
        }
    }

    fn report(&mut self, kind: Kind) -> Value {
        report(&*self.machine(), kind)
    }

    fn script(&mut self) -> &mut Script {
        &mut self.app.world_mut().get_mut::<Actor>(self.entity).unwrap().into_inner().0
    }
}
