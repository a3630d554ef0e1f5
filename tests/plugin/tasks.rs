//! Async work that belongs to a visit.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use bevy_detent::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_tasks::futures_lite::future::yield_now;

use crate::{game::Game, logs, npc::*};

/// A machine in `Idle` whose task reports a hit once the flag is set. The task holds a clone of it.
fn waiting() -> (Game, Entity, Arc<AtomicBool>) {
    let mut game = Game::new(plugin());
    let (npc, flag) = (game.npc(chart()), Arc::new(AtomicBool::new(false)));
    let once = std::sync::Mutex::new(Some(flag.clone()));
    game.on(npc, "enter Idle", move |ctx| {
        if let Some(flag) = once.lock().unwrap().take() {
            ctx.spawn_task(async move {
                while !flag.load(SeqCst) {
                    yield_now().await;
                }
                Hit
            });
        }
    });
    game.frame();
    (game, npc, flag)
}

#[track_caller]
pub fn wait(mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Sets the flag, and waits until the task has ended.
fn finish(flag: &Arc<AtomicBool>) {
    flag.store(true, SeqCst);
    wait(|| Arc::strong_count(flag) == 1);
}

fn wait_for_chase(game: &mut Game, npc: Entity) {
    wait(|| {
        game.frame();
        game.state(npc) != "Idle"
    });
    game.steps(3, 0);
    assert_eq!(game.state(npc), "Chase");
}

#[test]
fn the_result_comes_once_as_an_event() {
    let (mut game, npc, flag) = waiting();
    game.steps(3, 0);
    assert_eq!(game.state(npc), "Idle");
    finish(&flag);
    wait_for_chase(&mut game, npc);
    logs::assert_none();
}

#[test]
fn the_end_of_the_visit_cancels_the_task() {
    let endings: [fn(EntityWorldMut); 2] = [|mut npc| _ = npc.request(Run), |npc| npc.despawn()];
    for end in endings {
        let (mut game, npc, flag) = waiting();
        end(game.entity(npc));
        wait(|| Arc::strong_count(&flag) == 1);
    }
}

#[test]
fn a_later_visit_never_gets_the_result() {
    let (mut game, npc, flag) = waiting();
    finish(&flag);
    game.entity(npc).restart::<Npc>();
    game.steps(3, 0);
    assert_eq!(game.state(npc), "Idle");
}

#[test]
fn the_result_waits_for_a_disabled_entity() {
    let (mut game, npc, flag) = waiting();
    game.entity(npc).insert(Disabled);
    finish(&flag);
    game.steps(3, 0);
    game.entity(npc).remove::<Disabled>();
    wait_for_chase(&mut game, npc);
}

#[test]
fn a_copy_that_has_outlasted_its_task_begins_its_state_again() {
    states! { enum Door { Opening, Open } }
    events! { enum Motor { Stopped } }
    impl Fsm for Door {
        type Data = Ecs;
        type Event = Motor;
    }
    table! {
        static DOOR: Table<Door> {
            Opening { enter |_, ctx| ctx.spawn_task(async { Motor::Stopped }); on Stopped => Open; }
            Open {}
        }
    }
    let mut game = Game::new(FsmPlugin::<Door>::default().with_table(&DOOR));
    let door = game.spawn(StateMachine::new(&DOOR));
    game.frame();
    let early = game.machine::<Door>(door).clone();
    assert!(early.is_in(Door::Opening));
    let opens = |game: &mut Game, door| {
        wait(|| {
            game.frame();
            game.machine::<Door>(door).is_in(Door::Open)
        });
    };
    opens(&mut game, door);

    game.machine_mut::<Door>(door).restore(&early.snapshot()).unwrap();
    opens(&mut game, door);
    for copy in [StateMachine::from_save(early.save()), early] {
        let door = game.spawn(copy);
        opens(&mut game, door);
    }
    logs::assert_none();
}
