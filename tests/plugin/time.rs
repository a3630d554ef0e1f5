use std::time::Duration;

use bevy_app::FixedUpdate;
use bevy_detent::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_time::{Time, Virtual};

use crate::{
    game::{Game, Notes},
    logs,
    npc::*,
};

fn play(game: &mut Game, seconds: u32, fps: u32) {
    (0..seconds * fps).for_each(|_| game.step_by(Duration::from_secs(1) / fps));
}

#[test]
fn no_fraction_of_a_millisecond_is_lost_at_any_frame_rate() {
    for fps in [60, 64, 144, 5000] {
        let (mut game, nested) = Game::started(plugin(), chart().starting_in(Run));
        let [small, slow] = [(); 2].map(|()| game.npc(flat()));
        game.machine_mut::<Npc>(slow).set_speed(0.333);
        play(&mut game, 10, fps);
        let parent = game.machine(nested).time_in_ms(Calm).unwrap();
        for clock in [game.clock(small), game.clock(nested), parent] {
            assert!(clock.abs_diff(10_000) <= 1, "{clock} ms at {fps} frames a second");
        }
        assert!(game.clock(slow).abs_diff(3330) <= 1, "{} ms at {fps}", game.clock(slow));
    }
}

#[test]
fn fixed_update_gives_fixed_steps_whatever_the_frame_rate() {
    for fps in [10, 250] {
        let (mut game, npc) = Game::started(plugin().in_schedule(FixedUpdate), flat());
        play(&mut game, 10, fps);
        assert_eq!(game.clock(npc), 10_000);
        assert_eq!(game.calls(npc).matches("update").count(), 640);
    }
}

#[test]
fn paused_and_scaled_virtual_time_is_obeyed() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(0.25);
    game.steps(10, 10);
    assert_eq!(game.clock(npc), 25);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.steps(10, 10);
    assert_eq!(game.clock(npc), 25);
}

#[test]
fn a_paused_machine_stands_still_but_takes_requests() {
    for machine in every_kind() {
        let (mut game, npc) = Game::started(plugin(), machine);
        game.step(100);
        game.calls(npc);
        game.machine_mut::<Npc>(npc).pause();
        game.steps(3, 5000);
        assert_eq!((&*game.calls(npc), game.clock(npc)), ("", 100));

        game.request(npc, Run);
        game.machine_mut::<Npc>(npc).unpause();
        game.step(30);
        assert_eq!((game.state(npc), game.clock(npc)), ("Run", 30));
    }
}

#[test]
fn a_machines_speed_scales_its_clock_and_its_callbacks_time() {
    let (mut game, npc) = Game::started(plugin(), flat());
    let (notes, seen) = Notes::pair();
    game.on(npc, "update Idle", move |ctx| seen.add(format!("{} {:?}", ctx.dt_ms(), ctx.delta())));
    for speed in [1.0, 2.5, f32::NAN, -1.0] {
        game.machine_mut::<Npc>(npc).set_speed(speed);
        game.step(10);
    }
    assert_eq!(notes.take(), "10 10ms, 25 25ms, 0 0ns, 0 0ns");
    assert_eq!(game.clock(npc), 35);
}

#[test]
fn a_disabled_entity_stands_still() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.entity(npc).insert(Disabled);
    game.steps(3, 100);
    assert_eq!((&*game.calls(npc), game.clock(npc)), ("", 0));
    game.entity(npc).remove::<Disabled>();
    game.step(7);
    assert_eq!(game.clock(npc), 7);
    logs::assert_none();
}

#[test]
fn a_new_visit_starts_its_timeout_afresh() {
    let (mut game, npc) = Game::started(plugin(), chart().starting_in(Alert));
    game.steps(10, 1000);
    game.request(npc, Dead);
    game.step(1000);
    game.request(npc, Alert);
    game.steps(59, 1000);
    game.step(999);
    assert_eq!(game.state(npc), "Chase");
    game.step(1);
    assert_eq!(game.state(npc), "Idle");
}

table! {
    static BLINK: Table<Npc> {
        Idle { enter entered; after 500 ms => Run, carry; }
        Run { after 500 ms => Idle, carry; }
    }
}

#[test]
fn a_cycle_that_carries_does_not_drift() {
    let (mut game, npc) = Game::started(plugin(), StateMachine::new(&BLINK));
    game.steps(5883, 17);
    assert_eq!(game.calls(npc).matches("enter").count(), 100);
    assert_eq!((game.state(npc), game.clock(npc)), ("Idle", 5883 * 17 - 100_000));
}
