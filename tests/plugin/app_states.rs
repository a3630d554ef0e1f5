//! Bevy's `States` as a mirror of a machine.

use bevy_state::{app::StatesPlugin, prelude::*};

use self::Music::*;
use crate::{
    game::{Game, Notes},
    npc::*,
};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Music {
    #[default]
    Silence,
    Peace,
    Danger,
    Battle,
}

#[test]
fn it_follows_the_last_pair_that_is_active_and_runs_on_enter_once() {
    let pairs = [(Calm, Peace), (Alert, Danger), (Attack, Battle)];
    let mut game = Game::new((StatesPlugin, plugin().with_mirror(pairs)));
    let (notes, entries) = Notes::pair();
    game.init_state::<Music>().add_systems(OnEnter(Peace), move || entries.add("peace"));
    let npc = game.npc(chart());
    game.frame();
    let music = [Idle, Run, Chase, Attack, Dead, Idle].map(|state| {
        game.request(npc, state);
        game.frame();
        *game.world().resource::<State<Music>>().get()
    });
    assert_eq!(music, [Peace, Peace, Danger, Battle, Battle, Peace]);

    game.world_mut().resource_mut::<NextState<Music>>().set(Silence);
    game.steps(2, 0);
    assert_eq!(*game.world().resource::<State<Music>>().get(), Peace);
    assert_eq!(notes.take(), "peace, peace");
}

#[test]
fn the_order_of_the_plugins_changes_nothing() {
    let mut game = Game::new((plugin().with_mirror([(Calm, Peace)]), StatesPlugin));
    let (notes, entries) = Notes::pair();
    let exits = notes.clone();
    game.init_state::<Music>()
        .add_systems(OnEnter(Peace), move || entries.add("peace"))
        .add_systems(OnExit(Silence), move || exits.add("no more silence"));
    game.npc(chart());
    game.steps(2, 0);
    assert_eq!(notes.take(), "no more silence, peace");
}
