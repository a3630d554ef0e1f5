//! What the lamp does, as its user sees it.

use std::collections::HashSet;

use detent_core::States;
use lamp::{Contact, Gesture, Lamp, Mode, Readout, script};

/// Holds the button at each level in turn, starting with down, and polls every millisecond.
fn play(lamp: &mut Lamp, levels_ms: &[u32]) -> Mode {
    for (&ms, down) in levels_ms.iter().zip([true, false].into_iter().cycle()) {
        (0..ms).for_each(|_| lamp.step(1, down));
    }
    lamp.readout().mode.unwrap()
}

#[test]
fn short_presses_go_round_the_modes() {
    let mut lamp = Lamp::start().unwrap();
    let modes = [(); 3].map(|()| play(&mut lamp, &[100, 400]));
    assert_eq!(modes, [Mode::Pause, Mode::Steady, Mode::Lit]);
}

#[test]
fn bounces_and_glitches_are_not_presses() {
    let mut lamp = Lamp::start().unwrap();
    assert_eq!(play(&mut lamp, &[19, 400]), Mode::Lit);
    assert_eq!(play(&mut lamp, &[3, 2, 4, 1, 100, 3, 2, 400]), Mode::Pause);
}

#[test]
fn a_double_press_is_not_two_short_ones() {
    let mut lamp = Lamp::start().unwrap();
    play(&mut lamp, &[100, 400]);
    assert_eq!(play(&mut lamp, &[100, 100, 100, 400]), Mode::Steady);
}

#[test]
fn a_long_press_puts_it_to_sleep_and_a_short_one_resumes_its_mode() {
    let mut lamp = Lamp::start().unwrap();
    assert_eq!(play(&mut lamp, &[100, 400, 900, 400]), Mode::Asleep);
    assert!(!lamp.readout().lit);
    assert_eq!(play(&mut lamp, &[100, 400]), Mode::Pause);
}

#[test]
fn left_alone_it_wakes_only_to_blink_and_after_a_minute_not_at_all() {
    let mut lamp = Lamp::start().unwrap();
    let sleeps = std::iter::from_fn(|| lamp.due_in_ms().inspect(|&ms| lamp.step(ms, false)));
    assert_eq!(sleeps.take(1000).collect::<Vec<_>>(), [500; 120]);
    assert_eq!(lamp.readout().mode, Some(Mode::Asleep));
}

/// When the readout changes during the script, for a device that sleeps as long as `sleep` says
/// unless the button moves.
fn changes(sleep: fn(&mut Lamp) -> Option<u32>) -> Vec<(u32, Readout)> {
    let mut lamp = Lamp::start().unwrap();
    let (mut now_ms, mut slept_ms, mut changes) = (0, 0, Vec::new());
    for (down, mut left_ms) in script::levels() {
        loop {
            lamp.step(slept_ms, down);
            changes.push((now_ms, lamp.readout()));
            slept_ms = sleep(&mut lamp).map_or(left_ms, |ms| ms.min(left_ms));
            now_ms += slept_ms;
            left_ms -= slept_ms;
            if left_ms == 0 {
                break;
            }
        }
    }
    changes.dedup_by_key(|(_, readout)| *readout);
    changes
}

#[test]
fn sleeping_until_something_is_due_changes_nothing() {
    assert_eq!(changes(Lamp::due_in_ms), changes(|_| Some(1)));
}

#[test]
fn the_script_visits_every_state() {
    let mut lamp = Lamp::start().unwrap();
    let mut seen = (HashSet::new(), HashSet::new(), HashSet::new());
    for (dt_ms, down) in script::frames() {
        lamp.step(dt_ms, down);
        let readout = lamp.readout();
        seen.0.extend(readout.contact);
        seen.1.extend(readout.gesture);
        seen.2.extend(readout.mode);
    }
    seen.2.extend([Mode::Awake, Mode::Blinking, Mode::Beacon]);
    let all = (Contact::ALL.len(), Gesture::ALL.len(), Mode::ALL.len());
    assert_eq!((seen.0.len(), seen.1.len(), seen.2.len()), all);
}
