//! The keys of version 2 mean what the same lines of `table!` do.

use std::collections::BTreeSet;

use detent_core::{StateInfo, prelude::*};
use fastrand::Rng;

use crate::knight::{Body, GOLDEN, Input, Knight, PARTS, files, hurt, load, note, registry};

fn poisoned(body: &Body, _: &Ctx<Knight>) -> bool {
    body.poisoned
}

fn sees_foe(body: &Body, _: &Ctx<Knight>) -> bool {
    body.sees_foe
}

fn weak(body: &Body, _: &Ctx<Knight>) -> bool {
    body.health < 0.3
}

fn boredom(body: &Body, _: &Ctx<Knight>) -> u32 {
    body.boredom
}

fn tune_ms(body: &Body, _: &Ctx<Knight>) -> u32 {
    250 + body.boredom
}

macro_rules! loggers {
    ($($name:ident: $text:literal),*) => {$(
        fn $name(body: &mut Body, _: &mut Ctx<Knight>) {
            body.log.push($text.into());
        }
    )*};
}

loggers! { ouch: "ouchouch", hm: "hm", hop: "hop", run: "Run", walk: "Walk" }

table! {
    static PATROL: Part<Knight> {
        initial Out;
        any { on Light => Whistle; }
        Out { enter note; after 200 ms => Back; }
        Back { enter note; after 200 ms => Home; }
        Home { final; }
    }
}

table! {
    static KNIGHT: Table<Knight> {
        seed;
        queue 4;
        initial choose { when weak => Dead; else => Alive; };
        any { hold Jump for 100 ms; }

        Alive {
            initial Calm;
            on Damage do hurt, ouch;
            always when |body, _| body.health < 0.1 => Dead;
            every 1000 ms when poisoned do hurt;
            choose {
                when weak => Flee;
                when sees_foe && !(poisoned || in(Flee)) || in(Attacking) => Fight;
                else => Calm;
            }

            Calm {
                initial random { 1 => Rest; 1 do hm => Whistle; };
                Rest {
                    on Jump do hop;
                    after 100..500 ms => random { 3 => Patrol; boredom => Whistle; };
                }
                Whistle { after once tune_ms => Rest; }
                Patrol { done => Rest; use PATROL; }
            }
            Fight {
                initial Jab;
                hold Job;
                done => Fight, reenter;
                Jab {
                    tag Attacking;
                    on Light | Jump during 4..=9 ticks do note => Cross;
                    after 12 ticks => Spent;
                }
                Cross { tag Attacking; after 3 ticks => Spent; }
                Spent { final; }
            }
            Flee {
                parallel;
                enter note, run;
                exit note, walk;
                Legs { update note, note; }
                Voice {
                    initial Quiet;
                    Quiet { on Job => Cry; }
                    Cry { enter note; during 100..300 ms => Quiet; }
                }
            }
        }
        Dead { final; }
    }
}

/// All that can be seen of a machine after each of some random steps.
fn play(table: &'static Table<Knight>, seed: u64) -> Vec<String> {
    let (mut rng, mut machine) =
        (Rng::with_seed(seed), Machine::new(table).with_memory().with_queue::<4>());
    let body = &mut Body { health: 0.2 + rng.f32(), ..Body::default() };
    machine.set_seed(seed);
    machine.start(body).unwrap();
    let step = |_| {
        match rng.u8(..40) {
            0 => body.poisoned = rng.bool(),
            1 => body.sees_foe = rng.bool(),
            2 => body.boredom = rng.u32(..9),
            3 => body.health += 0.05,
            4..12 => {
                let events = [Input::Damage(rng.u32(..30)), Input::Light, Input::Jump, Input::Job];
                let is_taken = machine.send(body, rng.choice(events).unwrap());
                body.log.push(format!("taken: {is_taken}"));
            }
            _ => machine.update(body, rng.u32(..90)),
        }
        let active = machine.states().filter(StateInfo::is_active);
        let active: Vec<_> = active
            .map(|it| (it.name().replace("Patrol/", ""), machine.time_in_ms(it.name())))
            .collect();
        let held: Vec<_> = machine.held_events().collect();
        let rest = (
            machine.is_in("Attacking"),
            machine.is_finished(),
            machine.due_in_ms(body),
            body.health,
        );
        format!("{active:?} {held:?} {rest:?} {:?}", std::mem::take(&mut body.log))
    };
    (0..300).map(step).collect()
}

#[test]
fn version_2_runs_as_the_same_table_does_in_both_formats() {
    let mut seen = String::new();
    for seed in 0..24 {
        let expected = play(&KNIGHT, seed);
        for (path, text) in GOLDEN {
            for (step, pair) in play(load(path, text), seed).iter().zip(&expected).enumerate() {
                assert_eq!(pair.0, pair.1, "{path}, seed {seed}, step {step}");
            }
        }
        seen.extend(expected);
    }
    // Final states that their parent leaves at once are never seen.
    let states =
        KNIGHT.states().map(|state| state.name()).filter(|it| !["Home", "Spent"].contains(it));
    for word in states.chain(["Jump", "Job", "hop", "hm", "ouchouch", "Run", "Walk"]) {
        assert!(seen.contains(&format!("\"{word}\"")), "no run came to {word}");
    }
}

#[test]
fn the_golden_files_have_no_warnings_and_draw_alike_with_and_without_a_registry() {
    let mut diagrams = BTreeSet::new();
    for (path, text) in GOLDEN {
        let files = files(path, text, &PARTS);
        let (loaded, checked) = (registry().load_files(&files).unwrap(), files.check().unwrap());
        assert_eq!(format!("{}{}", loaded.warnings(), checked.warnings()), "");
        let with_manifest = files.check_with(&registry().manifest()).unwrap();
        diagrams.extend([loaded.leak().diagram().dot(), with_manifest.diagram().dot()]);
        assert!(checked.diagram().dot().contains("Patrol/Back"));
    }
    assert_eq!(diagrams.len(), 1);
}

#[test]
fn descriptions_and_the_names_of_callbacks_reach_tools() {
    for (path, text) in GOLDEN {
        let table = load(path, text);
        let state = |name| table.states().find(|state| state.name() == name).unwrap();
        assert_eq!(table.description(), Some("A knight."));
        assert_eq!(state("Alive").description(), Some("Anything but dead."));
        assert_eq!(state("Alive").rules().next().unwrap().description(), Some("It stays."));
        assert_eq!(state("Flee").callbacks().next(), Some(("enter", "note, gait(Run)")));
    }
}

#[test]
fn a_file_may_use_every_key_whichever_version_it_gives() {
    let (path, text) = GOLDEN[0];
    for version in ["", "version: 1,"] {
        assert!(crate::same(load(path, text), load(path, &text.replace("version: 2,", version))));
    }
}

#[test]
fn the_whole_text_of_a_guard_or_callback_is_first_a_name() {
    let registry = registry()
        .guard("poisoned && sees_foe", |_, _| true)
        .guard("health_below(0.5)", |_, _| true)
        .callback("say(hi", |body, _| body.log.push("hello".into()));
    // Version 1 had only such names.
    let text = r#"(version: 1, states: [
        (name: A, rules: [(when: "poisoned && sees_foe", to: B)]),
        (name: B, rules: [(when: "!poisoned && health_below(0.5)", to: C)]),
        (name: C, enter: "say(hi"),
    ])"#;
    let mut machine = Machine::new(registry.load("a.fsm.ron", text.as_bytes()).unwrap().leak());
    let body = &mut Body { health: 1.0, ..Body::default() };
    machine.start(body).unwrap();
    (0..2).for_each(|_| machine.update(body, 1));
    assert_eq!(body.log, ["hello"]);
}

#[test]
fn guards_bind_as_they_do_in_rust() {
    for (a, b, c) in (0..8).map(|bits| (bits & 1 > 0, bits & 2 > 0, bits & 4 > 0)) {
        let registry = registry()
            .guard("a", move |_, _| a)
            .guard("b", move |_, _| b)
            .guard("c", move |_, _| c);
        for (guard, expected) in [
            ("a || b && c", a || b && c),
            ("a && b || c", a && b || c),
            ("!a && b", !a && b),
            ("!(a || b) || !!c", !(a || b) || c),
            ("(a || b) && (c)", (a || b) && c),
            ("a && b && c", a && b && c),
        ] {
            let text =
                format!("(states: [(name: A, rules: [(when: {guard:?}, to: B)]), (name: B)])");
            let mut machine =
                Machine::new(registry.load("a.fsm.ron", text.as_bytes()).unwrap().leak());
            machine.start(&mut Body::default()).unwrap();
            machine.update(&mut Body::default(), 1);
            assert_eq!(machine.is_in("B"), expected, "{guard} with {a} {b} {c}");
        }
    }
}
