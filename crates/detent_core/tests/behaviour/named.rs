//! States as objects.

use crate::support::*;

#[test]
fn starting_at_a_name_fires_enter() {
    let (mut machine, mut log) = (NamedMachine::<State>::new("enemy"), Log::default());
    machine.add("Idle", Logged::default()).unwrap();
    assert_eq!(format!("{machine:?}"), "enemy: not running");
    machine.start_in(&mut log, "Idle").unwrap();
    assert_eq!(kind(machine.start_in(&mut log, "Idle")), ErrorKind::AlreadyRunning);
    assert_eq!(log.take(), "enter Idle");
}

#[test]
fn starting_enters_the_first_state_added() {
    let (mut machine, mut log) = (NamedMachine::<State>::new("enemy"), Log::default());
    assert_eq!(kind(machine.start(&mut log)), ErrorKind::UnknownState);
    machine.add("Chase", Logged::default()).unwrap();
    machine.add("Idle", Logged::default()).unwrap();
    machine.start(&mut log).unwrap();
    assert_eq!(kind(machine.start(&mut log)), ErrorKind::AlreadyRunning);
    assert_eq!(log.take(), "enter Chase");
}

#[test]
fn adding_as_current_is_silent() {
    let (mut machine, mut log) = named();
    machine.update(&mut Log::default(), 40);
    machine.add_as_current("Dead", Logged::default()).unwrap();
    assert_eq!(machine.state::<Logged>("Dead").unwrap().visits, 0);
    machine.update(&mut log, 16);
    assert_eq!(log.take(), "update Dead");
    assert_eq!(format!("{machine:?}"), "enemy: Dead (16 ms), from Idle");
}

#[test]
fn any_text_is_a_name_and_case_matters() {
    let (mut machine, mut log) = named();
    let names = ["idle", "", " ", "Game Over", "état\n終", "\0"];
    for name in names {
        machine.add(name, Logged::default()).unwrap();
    }
    for name in names {
        machine.request(&mut log, String::from(name)).unwrap();
        assert_eq!(machine.current_name(), Some(name));
    }
}

#[test]
fn a_duplicate_name_is_refused_and_the_first_state_stays() {
    let (mut machine, _) = named();
    let error = machine.add_as_current("Chase", Logged { visits: 9 }).unwrap_err();
    assert_eq!(error.to_string(), "duplicate state `Chase`: give each state a name of its own");
    assert_eq!(machine.state::<Logged>("Chase").unwrap().visits, 0);
    assert_eq!(machine.current_name(), Some("Idle"));
}

#[test]
fn a_256th_state_is_refused() {
    let (mut machine, mut log) = (NamedMachine::<State>::new("many"), Log::default());
    for number in 0..255 {
        machine.add_fn(number.to_string(), move |log, _| log.note(number)).unwrap();
    }
    let error = machine.add("255", Logged::default()).unwrap_err();
    assert_eq!((error.kind(), error.name()), (ErrorKind::TooManyStates, Some("255")));
    for number in 0..255 {
        machine.request(&mut log, number.to_string()).unwrap();
        machine.update(&mut log, 1);
        assert_eq!(log.take(), number.to_string());
    }
}

#[test]
fn naming_the_current_state_re_enters_it_by_every_route() {
    let (mut machine, mut log) = named();
    machine.request(&mut log, "Idle").unwrap();
    assert_eq!(log.take(), "exit Idle, enter Idle");

    machine.defer("Idle").unwrap();
    log.on("update Idle", asks!(request("Idle")));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "exit Idle, enter Idle, update Idle, exit Idle, enter Idle");
}

#[test]
fn an_unknown_name_offers_the_nearest_and_changes_nothing() {
    let (mut machine, mut log) = named();
    let error = machine.request(&mut log, "chace").unwrap_err();
    assert_eq!(
        error.to_string(),
        "unknown state `chace` (nearest: `Chase`): use a state that this machine has, or add it"
    );
    assert_eq!((&*log.take(), machine.current_name()), ("", Some("Idle")));
}

#[test]
fn a_refusal_that_a_state_ignored_can_be_taken_once() {
    let (mut machine, mut log) = named();
    log.on("update Idle", asks!(request("Atack")));
    machine.update(&mut log, 1);
    assert_eq!(machine.take_error().unwrap().nearest(), ["Attack"]);
    assert_eq!(machine.take_error(), None);
}

#[test]
fn with_no_current_state_update_does_nothing_and_a_deferred_request_waits() {
    let (mut machine, mut log) = named();
    machine.reset();
    machine.defer("Chase").unwrap();
    machine.update(&mut log, 1);
    machine.restart(&mut log);
    machine.stop(&mut log);
    assert_eq!((&*log.take(), machine.deferred_name()), ("", Some("Chase")));
    machine.add_as_current("Dead", Logged::default()).unwrap();
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "exit Dead, enter Chase, update Chase");
}

#[test]
fn a_states_own_data_lasts_and_is_reached_by_type() {
    struct Other;
    impl NamedState<State> for Other {
        fn update(&mut self, _: &mut Log, _: &mut Ctx<State>) {}
    }
    let (mut machine, mut log) = named();
    machine.state_mut::<Logged>("Idle").unwrap().visits += 10;
    machine.restart(&mut log);
    assert_eq!(machine.state::<Logged>("Idle").unwrap().visits, 12);
    assert!(machine.state::<Other>("Idle").is_none());
    assert!(machine.state::<Logged>("Flee").is_none());
}

#[test]
fn a_name_that_the_enum_has_is_also_that_variant() {
    let (mut machine, mut log) = named();
    assert_eq!(machine.current(), None);
    machine.add("B", Logged::default()).unwrap();
    machine.request(&mut log, B).unwrap();
    assert!(machine.current() == Some(B) && machine.is_in(B) && !machine.is_in("Idle"));
}

#[test]
fn chains_are_bounded_as_in_a_table() {
    let (mut machine, mut log) = named();
    log.on("enter Chase", asks!(request("Idle"), request("Attack")));
    log.on("enter Attack", asks!(request("Chase")));
    machine.request(&mut log, "Chase").unwrap();
    assert_eq!(log.take().matches("enter").count(), 8);
    assert_eq!((machine.current_name(), machine.overflows()), (Some("Attack"), 1));
    let error = machine.take_error().unwrap();
    assert_eq!((error.kind(), error.name()), (ErrorKind::Overflow, Some("Chase")));
}

#[test]
fn the_stack_is_eight_deep_and_stop_empties_it() {
    let (mut machine, mut log) = named();
    for _ in 0..8 {
        machine.push(&mut log, "Chase").unwrap();
    }
    assert_eq!(kind(machine.push(&mut log, "Attack")), ErrorKind::StackFull);
    machine.pop(&mut log).unwrap();
    assert_eq!(machine.stack_depth(), 7);
    log.take();
    machine.stop(&mut log);
    assert_eq!((&*log.take(), machine.stack_depth()), ("exit Chase", 0));
}

mod as_other_owners {
    use detent_core::prelude::*;

    states! { enum Fade {} }

    impl Fsm for Fade {
        type Data = Plain<f32>;
        type Event = ();
    }

    #[derive(Clone)]
    struct Counting(u32);

    impl NamedState<Fade> for Counting {
        fn update(&mut self, seconds: &mut f32, ctx: &mut Ctx<Fade>) {
            self.0 += 1;
            *seconds += ctx.delta_secs();
        }
    }

    #[test]
    fn a_clone_has_the_states_fields_and_goes_its_own_way() {
        let mut fade = NamedMachine::<Fade, _>::cloneable("fade");
        fade.add("In", Counting(0)).unwrap();
        fade.add_fn("Out", |_, _| {}).unwrap();
        fade.start(&mut 0.0).unwrap();
        fade.update(&mut 0.0, 10);

        let mut clone = fade.clone();
        clone.update(&mut 0.0, 10);
        fade.request(&mut 0.0, "Out").unwrap();
        let counts = [&fade, &clone].map(|it| it.state::<Counting>("In").unwrap().0);
        assert_eq!(
            (counts, clone.current_name(), clone.time_in_state_ms()),
            ([1, 2], Some("In"), 20)
        );
    }

    #[test]
    fn seconds_lose_no_fraction_even_across_a_snapshot() {
        let (mut fade, mut seconds) = (NamedMachine::<Fade, _>::cloneable("fade"), 0.0);
        fade.add_as_current("In", Counting(0)).unwrap();
        for _ in 0..640 {
            let before = fade.snapshot();
            fade.update_secs(&mut 0.0, 0.0004);
            fade.restore(&before).unwrap();
            fade.update_secs(&mut seconds, 1.0 / 64.0);
        }
        [f32::NAN, -1.0].into_iter().for_each(|dt| fade.update_secs(&mut seconds, dt));
        assert_eq!(fade.time_in_state_ms(), 10_000);
        assert!((seconds - 10.0).abs() < 0.001, "{seconds}");
    }
}
