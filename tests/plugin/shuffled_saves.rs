//! A save from any moment of any chart resumes exactly, in a table whose rows have moved.

use bevy_detent::{History, RuleDef, StateDef, TableBuilder, prelude::*};
use bevy_ecs::prelude::*;
use fastrand::Rng;

use crate::{game::Game, npc::*};

/// Variants, and states that only a table has.
const NAMES: [&str; 10] = ["Idle", "Run", "Attack", "Dead", "Calm", "a", "b", "c", "d", "é"];

fn rule(rng: &mut Rng) -> RuleDef<Npc> {
    let target = NAMES[rng.usize(..NAMES.len())];
    let rule = match rng.u8(..6) {
        0 => RuleDef::push(target),
        1 => RuleDef::pop(),
        2 => RuleDef::to(target).reenter(),
        3 => return RuleDef::to(target).after_ms(rng.u32(20..300)).carry(),
        _ => RuleDef::to(target),
    };
    match rng.u8(..3) {
        0 => rule.on("Hit"),
        1 => rule.on("Pause"),
        _ => rule.after_ms(rng.u32(20..300)),
    }
}

/// The chart of `seed`, with its rows in the order of `order`.
fn random_chart(seed: u64, order: u64) -> &'static Table<Npc> {
    let rng = &mut Rng::with_seed(seed);
    let parents: Vec<_> =
        (0..NAMES.len()).map(|at| (at > 1 && rng.bool()).then(|| rng.usize(..at))).collect();
    let state = |at: usize| {
        let mut state = StateDef::<Npc>::new(NAMES[at]).enter(entered).update(updated).exit(exited);
        if let Some(parent) = parents[at] {
            state = state.parent(NAMES[parent]);
        }
        if let Some(child) = parents.iter().position(|&parent| parent == Some(at)) {
            state = state.initial(NAMES[child]);
            if let Some(&history) = [History::Shallow, History::Deep].get(rng.usize(..3)) {
                state = state.history(history);
            }
        }
        (0..rng.u8(..3)).fold(state, |state, _| state.rule(rule(rng)))
    };
    let mut states: Vec<_> = (0..NAMES.len()).map(state).collect();
    Rng::with_seed(order).shuffle(&mut states);
    let table = Table::builder("random").initial(NAMES[0]).stack(3);
    states.into_iter().fold(table, TableBuilder::state).build().unwrap()
}

fn act(game: &mut Game, npc: Entity, rng: &mut Rng) {
    let state = NAMES[rng.usize(..NAMES.len())];
    match rng.u8(..16) {
        0 | 1 => _ = game.entity(npc).request::<Npc>(state),
        2 => _ = game.entity(npc).push::<Npc>(state),
        3 => _ = game.entity(npc).pop::<Npc>(),
        4 => _ = game.entity(npc).send::<Npc>(Hit),
        5 => _ = game.entity(npc).send::<Npc>(Pause),
        6 => game.machine_mut::<Npc>(npc).defer(state).unwrap(),
        7 => game.machine_mut::<Npc>(npc).set_speed(rng.f32() * 3.0),
        8 if rng.u8(..3) == 0 => game.machine_mut::<Npc>(npc).pause(),
        8 | 9 => game.machine_mut::<Npc>(npc).unpause(),
        10 if rng.u8(..5) == 0 => _ = game.entity(npc).stop::<Npc>(),
        _ => game.step(rng.u64(..150)),
    }
}

#[test]
fn a_save_from_a_random_step_makes_the_same_calls_in_a_shuffled_table() {
    let mut calls = 0;
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (mut old, npc) = Game::started(plugin(), StateMachine::new(random_chart(seed, 1)));
        (0..rng.u8(..40)).for_each(|_| act(&mut old, npc, &mut rng));
        old.calls(npc);
        let saved = ron::to_string(old.machine::<Npc>(npc)).unwrap();

        let mut new = Game::new(plugin().with_table(random_chart(seed, seed + 2)));
        new.frame();
        let loaded = new.npc(ron::from_str(&saved).unwrap());
        for step in 0..40 {
            act(&mut new, loaded, &mut rng.clone());
            act(&mut old, npc, &mut rng);
            let seen =
                |game: &mut Game, npc| (game.calls(npc), format!("{:?}", game.machine::<Npc>(npc)));
            let expected = seen(&mut old, npc);
            assert_eq!(seen(&mut new, loaded), expected, "seed {seed}, step {step}, from {saved}");
            calls += expected.0.matches("enter").count();
        }
    }
    assert!(calls > 1000, "only {calls} states were entered");
}
