use detent_chart::{Registry, check};
use detent_core::{History, prelude::*};

use crate::{
    guard::{Body, GOLDEN, Guard, Input, RON, registry},
    load, warnings,
};

#[test]
fn version_1_runs_as_written_in_both_formats() {
    for (path, text) in GOLDEN {
        let loaded = registry().load(path, text.as_bytes()).unwrap();
        assert_eq!((loaded.leak().name(), loaded.warnings().len()), (path, 0));
        let mut guard = Machine::new(loaded.leak()).with_memory();
        let body = &mut Body { distance: 30, ..Body::default() };

        guard.start(body).unwrap();
        assert_eq!(guard.current(), Some(Guard::Walk));
        guard.update(body, 2016);
        assert_eq!((guard.current(), guard.time_in_state_ms()), (Some(Guard::Rest), 16));
        assert_eq!(guard.due_in_ms(body), Some(300 - 16));

        assert!(!guard.send(body, Input::Hit(1)));
        assert!(guard.send(body, Input::Hit(50)));
        assert_eq!((guard.current(), guard.stack_depth()), (Some(Guard::Stunned), 1));
        guard.update(body, 800);
        assert_eq!((guard.current(), guard.stack_depth()), (Some(Guard::Rest), 0));

        body.distance = 1;
        guard.update(body, 1);
        guard.update(body, 1);
        guard.send(body, Input::Noise);
        assert_eq!((guard.current(), guard.current_name()), (None, Some("Attaque éclair")));

        body.distance = 30;
        guard.update(body, 5000);
        assert_eq!(guard.current(), Some(Guard::Rest));
        guard.request(body, "Cutscene").unwrap();
        guard.send(body, Input::Killed);
        assert_eq!(guard.current(), Some(Guard::Dead));
        assert_eq!(body.calls, ["walk", "shout", "walk", "sigh", "shout", "sigh", "fall"]);
    }
}

#[test]
fn both_kinds_of_history_are_told_apart() {
    let states = load("guard.fsm.ron", RON).states();
    let histories: Vec<_> = states.filter_map(|it| Some((it.name(), it.history()?))).collect();
    assert_eq!(histories, [("Calm", History::Shallow), ("Alert", History::Deep)]);
}

#[test]
fn a_file_can_invent_every_state() {
    states! { enum Anything {} }
    impl Fsm for Anything {
        type Data = Plain<u32>;
        type Event = ();
    }
    let text =
        br#"(states: [(name: "A", rules: [(after: 5, to: "B")]), (name: "B", update: "n")])"#;
    let registry = Registry::<Anything>::new().callback("n", |count, _| *count += 1);
    let mut machine = Machine::new(registry.load("a.fsm.ron", text).unwrap().leak());
    let mut count = 0;
    machine.start(&mut count).unwrap();
    (0..3).for_each(|_| machine.update(&mut count, 5));
    assert_eq!((machine.current_name(), count), (Some("B"), 2));
}

#[test]
fn a_table_and_its_functions_are_freed_with_the_last_handle() {
    let token = std::sync::Arc::new(());
    let kept = token.clone();
    let registry = registry().callback("fall", move |_, _| _ = &kept);
    let table = registry.load("guard.fsm.ron", RON.as_bytes()).unwrap().table();
    drop(registry);
    assert_eq!(std::sync::Arc::strong_count(&token), 2);
    drop(table);
    assert_eq!(std::sync::Arc::strong_count(&token), 1);
}

#[test]
fn registries_that_differ_do_not_share_a_table() {
    let text = r#"(states: [(name: "Dead", enter: "fall")])"#;
    let body = &mut Body::default();
    for registry in [registry(), registry().callback("fall", |body, _| body.calls.push("trip"))] {
        let table = registry.load("a.fsm.ron", text.as_bytes()).unwrap().leak();
        Machine::new(table).start(body).unwrap();
    }
    assert_eq!(body.calls, ["fall", "trip"]);
}

#[test]
fn a_registry_can_be_shared_between_threads() {
    let registry = registry();
    let load = || registry.load("shared.fsm.ron", RON.as_bytes()).unwrap().leak();
    let [a, b] = std::thread::scope(|scope| {
        [scope.spawn(load), scope.spawn(load)].map(|thread| thread.join().unwrap())
    });
    assert_eq!(a.diagram().dot(), b.diagram().dot());
}

#[test]
fn check_needs_no_registry_and_draws_the_same_chart() {
    for (path, text) in GOLDEN {
        let checked = check(path, text.as_bytes()).unwrap();
        assert_eq!(checked.diagram().dot(), load(path, text).diagram().dot());
    }
    assert!(check("a.fsm.ron", RON.replace("sigh", "unregistered").as_bytes()).is_ok());
    assert!(check("a.fsm.ron", RON.replace("to: \"Dead", "to: \"Gone").as_bytes()).is_err());
}

#[test]
fn a_misspelt_variant_is_a_warning() {
    assert_eq!(
        warnings("(states: [(name: Stuned), (name: Walk), (name: Talk)])"),
        [
            "1:18: warning: state `Stuned` is not a variant of `Guard`, so code can reach it only by \
          name; did you mean `Stunned`?"
        ]
    );
}

#[test]
fn a_save_fits_its_chart_however_the_path_was_spelt() {
    let machine = |path| Machine::new(load(path, RON)).with_memory();
    let mut saved = machine(r"ai\.\guard.fsm.ron");
    saved.start_in(&mut Body::default(), Guard::Rest).unwrap();
    let mut resumed = machine("ai/guard.fsm.ron");
    resumed.load(&saved.save()).unwrap();
    assert_eq!(resumed.current(), Some(Guard::Rest));
    assert!(machine("guard.fsm.ron").load(&saved.save()).is_err());
}
