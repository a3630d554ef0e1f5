use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, npc::*};

#[derive(Component)]
struct Position(i32);

states! {
    enum Leader { Walk }
    enum Follower { Follow }
}

impl Fsm for Leader {
    type Data = Ecs<&'static mut Position>;
    type Event = ();
}

impl Fsm for Follower {
    type Data = Ecs<&'static mut Position, Others<'static, 'static, Follower, &'static Position>>;
    type Event = ();
}

table! {
    static LEADER: Table<Leader> { Walk { update |at, _| at.0 += 1; } }
    static FOLLOWER: Table<Follower> {
        Follow { update |at, ctx| at.0 = ctx.param.single().unwrap().0; }
    }
}

#[test]
fn an_entity_carries_machines_of_several_types() {
    let mut game = Game::new((plugin(), FsmPlugin::<Leader>::default()));
    let both = game.spawn((flat(), Trace::default(), StateMachine::new(&LEADER), Position(0)));
    game.steps(2, 0);
    game.entity(both).stop::<Leader>().request(Run);
    game.frame();
    assert_eq!((game.state(both), game.get::<Position>(both).unwrap().0), ("Run", 2));
}

#[test]
fn entities_of_one_type_run_different_tables() {
    let mut game = Game::new(plugin());
    let npcs = every_kind().map(|machine| game.npc(machine));
    game.frame();
    game.step(1000);
    assert_eq!(npcs.map(|npc| game.state(npc)), ["Idle", "Run", "Idle"]);
}

#[test]
fn one_type_can_be_ordered_after_another_and_read_what_it_wrote() {
    let (leaders, followers) = (FsmSystems::update_of::<Leader>, FsmSystems::update_of::<Follower>);
    for (order, behind) in [((leaders(), followers()), 0), ((followers(), leaders()), 1)] {
        let mut game =
            Game::new((FsmPlugin::<Leader>::default(), FsmPlugin::<Follower>::default()));
        game.configure_sets(Update, order.chain());
        game.spawn((StateMachine::new(&LEADER), Position(0)));
        let follower = game.spawn((StateMachine::new(&FOLLOWER), Position(0)));
        game.steps(5, 0);
        assert_eq!(game.get::<Position>(follower).unwrap().0, 5 - behind);
    }
}

#[test]
fn the_component_takes_40_bytes_bytes_at_most() {
    assert!(size_of::<StateMachine<Npc>>() <= 40);
    assert!(size_of::<StateMachine<Leader>>() <= 40);
}
