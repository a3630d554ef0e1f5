//! What is proved of the lamp's tables.

use detent_chart::Claims;
use lamp::{CONTACT, GESTURE, MODE};

#[test]
fn a_contact_settles() {
    Claims::of(&CONTACT)
        .leaves("Closing", "20 ms")
        .leaves("Opening", "20 ms")
        .can_reach("Open")
        .assert();
}

#[test]
fn a_gesture_ends() {
    Claims::of(&GESTURE)
        .leaves("Pressed", "800 ms")
        .leaves("Released", "250 ms")
        .can_reach("Ready")
        .assert();
}

#[test]
fn the_lamp_can_always_sleep_and_wake() {
    Claims::of(&MODE).can_reach("Asleep").can_reach("Blinking").leaves("Flash", "50 ms").assert();
}
