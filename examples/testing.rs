//! Tests of a table, with no `App` to set up. `cargo test --example testing` runs them as tests.

use bevy_detent::{TestRig, prelude::*};
use bevy_ecs::prelude::*;

#[derive(Component)]
struct Distance(f32);

#[derive(Resource)]
struct Speed(f32);

states! { enum Guard { Idle, Chase, Attack } }
events! { enum Sense { Noise } }

impl Fsm for Guard {
    type Data = Ecs<&'static mut Distance, Option<Res<'static, Speed>>>;
    type Event = Sense;
}

table! {
    static GUARD: Table<Guard> {
        Idle { on Noise => Chase; }
        Chase { update close_in; when in_reach => Attack; after 2000 ms => Idle; }
        Attack { after 500 ms => Idle; }
    }
}

fn close_in(distance: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    distance.0 -= ctx.param.as_ref().map_or(2.0, |speed| speed.0) * ctx.delta_secs();
}

fn in_reach(distance: &Me<Guard>, _: &Ctx<Guard>) -> bool {
    distance.0 < 1.0
}

#[cfg_attr(test, test)]
fn a_guard_gives_up_on_a_far_noise() {
    let mut guard = TestRig::new(&GUARD, Distance(50.0));
    guard.send(Sense::Noise);
    guard.advance_ms(2000);
    assert!(guard.is_in(Guard::Idle));
    assert_eq!(guard.recording().last().unwrap(), "2000 ms  Chase -> Idle: timeout 2000 ms");
}

#[cfg_attr(test, test)]
fn a_guard_attacks_what_steps_close() {
    let mut guard = TestRig::new(&GUARD, Distance(50.0));
    guard.request(Guard::Chase).advance_ms(1000);
    assert!((guard.get::<Distance>().unwrap().0 - 48.0).abs() < 0.01);
    guard.entity_mut().insert(Distance(0.5));
    assert!(guard.advance_frames(1).is_in(Guard::Attack));
    assert!(!guard.send(Sense::Noise), "an attack is not interrupted");
}

#[cfg_attr(test, test)]
fn a_fast_guard_gets_there() {
    let mut guard = TestRig::with_setup(&GUARD, Distance(50.0), |app| {
        app.insert_resource(Speed(100.0));
    });
    guard.request(Guard::Chase).advance_ms(500);
    assert!(guard.is_in(Guard::Attack), "{:#?}", guard.recording());
    println!("{}", guard.recording().join("\n"));
}

fn main() {
    a_guard_gives_up_on_a_far_noise();
    a_guard_attacks_what_steps_close();
    a_fast_guard_gets_there();
    println!("All three pass.");
}
