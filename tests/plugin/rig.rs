//! The test rig. The `testing` example has its ordinary uses.

use bevy_app::FixedUpdate;
use bevy_detent::{TestRig, prelude::*};
use bevy_time::{Fixed, Time};

use crate::npc::*;

#[test]
fn it_starts_with_no_update_and_advances_by_exactly_the_time_given() {
    let mut npc = TestRig::new(&FLAT, Trace::default()).with_frame_ms(400);
    assert_eq!(npc.recording(), ["0 ms  start in Idle"]);
    npc.advance_ms(1000).advance_frames(1);
    assert_eq!(npc.time_in_state_ms(), 1400);
    let calls = &npc.get::<Trace>().unwrap().calls;
    assert_eq!(
        calls[..],
        ["enter Idle", "update Idle", "update Idle", "update Idle", "update Idle"]
    );
}

#[test]
fn it_takes_any_machine_and_the_users_own_plugin() {
    let mut npc = TestRig::with_setup(chart().starting_in(Attack), Trace::default(), |app| {
        app.add_plugins(plugin().in_schedule(FixedUpdate))
            .insert_resource(Time::<Fixed>::from_hz(10.0));
    });
    assert_eq!(npc.advance_ms(499).time_in_state_ms(), 400);
    assert!(npc.advance_ms(1).is_in(Chase));
    assert!(!npc.send(Resume));
    assert_eq!(npc.transitions(), ["Attack", "Chase"]);
}

#[test]
#[should_panic(expected = "Npc machine refused: unknown state `Rnu`")]
fn a_refusal_is_a_panic() {
    TestRig::new(&FLAT, Trace::default()).request("Rnu");
}

#[test]
#[should_panic(expected = "every component of its `Data`")]
fn a_missing_component_is_a_panic() {
    TestRig::new(&FLAT, ());
}
