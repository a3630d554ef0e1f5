//! Random operations from systems, observers and callbacks, with every option on.
//!
//! `STRESS` is the number of seeds.

mod check;
mod machines;
mod operations;

use std::fmt::Debug;

use bevy_app::{PostUpdate, PreUpdate, Update};
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use self::{
    machines::{Body, Book, CHARTS, Hand},
    operations::{call_at_once, operate},
};
use crate::{bindings::reloads::Versions, game::Game, logs};

const FRAMES: usize = 30;

fn game() -> Game {
    let mut game = Versions::<Body>::game(machines::plugins(), &CHARTS);
    let early = |world: &mut World| operate(world, false);
    game.init_resource::<Book>()
        .add_systems(PreUpdate, (call_at_once, early).chain())
        .add_systems(
            Update,
            (early, call_at_once).chain().after(FsmSystems::Prepare).before(FsmSystems::Update),
        )
        .add_systems(PostUpdate, (call_at_once, |world: &mut World| operate(world, true)).chain())
        .add_observer(answer::<StateEntered<Body>>)
        .add_observer(answer::<StateExited<Body>>)
        .add_observer(answer::<StateEntered<Hand>>)
        .add_observer(answer::<StateExited<Hand>>)
        .add_observer(|_: On<StateEntered<Body>>, machines: Machines<Body>, book: Res<Book>| {
            call_at_once(machines, book);
        });
    game
}

fn answer<E: EntityEvent + Debug>(event: On<E>, book: Res<Book>, mut commands: Commands) {
    if book.may_answer() {
        let entity = event.event_target();
        book.pages().story.push(format!("  answering {:?}", event.event()));
        commands.queue(move |world: &mut World| operations::operate_near(world, entity));
    }
}

/// Prints what was done, if the test fails.
struct Witness(u64, Book);

impl Drop for Witness {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}:\n{}", self.0, self.1.pages().story.join("\n"));
        }
    }
}

#[test]
fn bindings_agree_with_the_states_after_each_frame_and_enters_and_exits_balance() {
    let seeds = std::env::var("STRESS").map_or(60, |seeds| seeds.parse().unwrap());
    let (mut game, mut checks) = (game(), 0);
    for seed in 0..seeds {
        let book = Book::new(seed);
        let _witness = Witness(seed, book.clone());
        game.insert_resource(book.clone());
        (0..3).for_each(|_| operations::spawn(game.world_mut()));
        for frame in 0..FRAMES {
            book.begin_frame(frame);
            game.step(50);
            checks += check::all(game.world_mut());
        }
        let entities: Vec<_> = book.pages().ledgers.keys().copied().collect();
        entities.into_iter().for_each(|entity| _ = game.world_mut().try_despawn(entity));
        check::all(game.world_mut());
        // So that a seed plays the same whichever came before.
        if !book.pages().reloads.is_multiple_of(CHARTS.len()) {
            Versions::<Body>::reload(game.world_mut());
        }
        game.steps(3, 0);
        logs::take();
    }
    assert!(checks > seeds as usize * FRAMES, "only {checks} entities could be checked in full");
}
