use bevy_app::Last;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{
    game::{Game, Notes},
    npc::*,
};

fn watch_changes<C: Component>(game: &mut Game) -> Notes {
    let (notes, seen) = Notes::pair();
    game.add_systems(Last, move |changed: Query<(), Changed<C>>| seen.add(changed.count()));
    game.frame();
    notes.take();
    notes
}

#[test]
fn a_machine_is_changed_by_a_transition_and_not_by_time() {
    for machine in every_kind() {
        let mut game = Game::new(plugin());
        let npc = game.spawn((machine, Trace::default(), RecordTransitions::default()));
        let changes = watch_changes::<StateMachine<Npc>>(&mut game);
        game.steps(2, 10);
        game.request(npc, Run);
        game.steps(2, 10);
        game.entity(npc).request::<Npc>("Nowhere").send::<Npc>(Resume);
        game.step(10);
        assert_eq!(changes.take(), "0, 0, 1, 0, 0");
    }
}

#[test]
fn a_reset_marks_the_machine_changed() {
    let mut game = Game::new(plugin());
    let npc = game.npc(flat());
    let changes = watch_changes::<StateMachine<Npc>>(&mut game);
    game.entity(npc).reset::<Npc>();
    game.steps(2, 10);
    assert_eq!(changes.take(), "1, 0");
}

#[test]
fn a_timeout_marks_the_machine_changed() {
    let mut game = Game::new(plugin());
    game.npc(chart());
    let changes = watch_changes::<StateMachine<Npc>>(&mut game);
    game.steps(3, 500);
    assert_eq!(changes.take(), "0, 1, 0");
}

#[derive(Component)]
struct Health(u32);

states! { enum Healer { Heal } }

impl Fsm for Healer {
    type Data = Ecs<&'static mut Health>;
    type Event = ();
}

table! {
    static HEALER: Table<Healer> {
        Heal { update |health, _| if health.0 < 10 { health.0 += 1 }; }
    }
}

#[test]
fn a_component_is_changed_only_when_a_callback_writes_it() {
    let mut game = Game::new(FsmPlugin::<Healer>::default());
    for health in [7, 8, 10] {
        game.spawn((StateMachine::new(&HEALER), Health(health)));
    }
    let changes = watch_changes::<Health>(&mut game);
    game.steps(3, 10);
    assert_eq!(changes.take(), "2, 1, 0");
}
