//! How long a device may sleep, and its counter as milliseconds.

use detent_core::TickClock;

use crate::support::*;

table! {
    static TABLE: Table<State> {
        A { initial A1; after 1000 ms => C; A1 { after 300 ms => A2; } A2 { after patience => A1; } }
        B { after 50 ms when ready => C; }
        C { on Go => A; when ready => D; after 5 ms => C; }
        D { update update; }
    }
}

#[test]
fn the_earliest_timeout_of_any_active_state_is_due() {
    let (mut machine, mut log) = started(&TABLE);
    log.patience_ms = 5000;
    machine.update(&mut log, 100);
    assert_eq!(machine.due_in_ms(&mut log), Some(200));
    machine.update(&mut log, 200);
    assert_eq!(machine.due_in_ms(&mut log), Some(700));
    log.patience_ms = 20;
    assert_eq!(machine.due_in_ms(&mut log), Some(20));
}

#[test]
fn a_machine_that_waits_for_input_is_never_due() {
    let (mut machine, mut log) = started(&TABLE);
    machine.request(&mut log, C).unwrap();
    assert_eq!(machine.due_in_ms(&mut log), None);
    log.ready = true;
    assert_eq!(machine.due_in_ms(&mut log), Some(0));
    machine.reset();
    assert_eq!(machine.due_in_ms(&mut log), None);
}

#[test]
fn a_guarded_timeout_is_due_once_and_then_waits_for_its_guard() {
    let (mut machine, mut log) = started(&TABLE);
    machine.request(&mut log, B).unwrap();
    assert_eq!(machine.due_in_ms(&mut log), Some(50));
    machine.update(&mut log, 50);
    assert_eq!(machine.due_in_ms(&mut log), None);
}

#[test]
fn an_update_callback_or_a_deferred_request_is_due_now() {
    let (mut machine, mut log) = flat();
    assert_eq!(machine.due_in_ms(&mut log), Some(0));
    machine.request(&mut log, X).unwrap();
    assert_eq!(machine.due_in_ms(&mut log), None);
    machine.defer(A).unwrap();
    assert_eq!(machine.due_in_ms(&mut log), Some(0));
}

#[test]
#[cfg(feature = "alloc")]
fn a_state_idles_until_the_first_thing_that_time_can_cause() {
    table! {
        static TABLE: Table<State> {
            any { after 900 ms => C; }
            A { initial A1; on Go => C; A1 { after 300 ms when ready => C; } A2 { on Go => C; } }
            B { initial B1; on Go => C; after (u32::MAX) ms => C; B1 {} }
            C { after patience => A; }
            D { update update; }
            X { after 200..400 ms => C; }
        }
    }
    let idle_ms = |state| {
        let mut machine = Machine::new(&TABLE).with_memory().with_seed(0);
        machine.start_in(&mut Log::default(), state).unwrap();
        detent_core::host::Plan::new(&machine.view()).idle_ms
    };
    assert_eq!([A1, A2, B1, C, D, X].map(idle_ms), [300, 900, 0, 0, 0, 200]);
}

#[test]
fn a_tick_clock_loses_no_fraction_across_wraps() {
    fn total<const HZ: u32, const BITS: u32>(seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mask = u32::MAX >> (32 - BITS);
        let (mut ticks, mut ms) = (0_u64, 0_u64);
        let mut clock = TickClock::<HZ, BITS>::new(mask - 3);
        for _ in 0..2000 {
            ticks += u64::from(rng.u32(..=mask) >> rng.u32(..BITS));
            ms += u64::from(clock.dt_ms((ticks as u32).wrapping_add(mask - 3) & mask));
            assert_eq!(ms, ticks * 1000 / u64::from(HZ));
        }
    }
    total::<32_768, 24>(1);
    total::<16_000_000, 32>(2);
    total::<1000, 16>(3);
    total::<7, 8>(4);
}

#[test]
fn a_tick_clock_saturates() {
    assert_eq!(TickClock::<1>::new(0).dt_ms(u32::MAX), u32::MAX);
}
