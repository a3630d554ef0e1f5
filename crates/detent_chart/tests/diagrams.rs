//! Diagrams, and the lists of states and rules that they are drawn from.
//!
//! `.ci/diagrams` draws the golden files with the real tools. `BLESS=1` writes them anew.

#[path = "diagrams/knight.rs"]
mod knight;

use std::fs;

use detent_chart::check;
use detent_core::{Diagram, prelude::*};

states! { enum Guard { Alive, Calm, Walk, Rest, Chase, Stunned, Dead } }
events! { enum Input { Hit, Noise, Killed, Cure } }

impl Fsm for Guard {
    type Data = Plain<()>;
    type Event = Input;
}

fn sees(_: &(), _: &Ctx<Guard>) -> bool {
    false
}

fn rest_ms(_: &(), _: &Ctx<Guard>) -> u32 {
    300
}

table! {
    static GUARD: Table<Guard> {
        stack 2;
        any { on Killed => Dead; on Cure => pop; }
        Alive {
            initial Calm;
            history deep;
            on Hit when sees => push Stunned;
            on Noise => Chase;
            Calm {
                initial Walk;
                history shallow;
                when sees => Chase;
                Walk { after 2000 ms => Rest, carry; }
                Rest { after rest_ms => Walk; on Hit => Calm, reenter; }
            }
            Chase { on Noise => Chase, reenter; on Hit => Chase, reenter; }
        }
        Stunned { after 800 ms when sees => pop; }
        Dead {}
    }
}

#[track_caller]
fn assert_golden(name: &str, diagram: &Diagram<'_>) {
    for (ending, text) in [("mmd", diagram.mermaid()), ("dot", diagram.dot())] {
        let path = format!("{}/../../tests/golden/{name}.{ending}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("BLESS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(&path).unwrap().replace("\r\n", "\n"), "{path}");
    }
}

#[test]
fn a_machine_is_drawn_with_its_active_states_and_what_the_recorder_saw() {
    let mut guard = Machine::new(&GUARD).with_memory().with_recorder::<16>();
    guard.start(&mut ()).unwrap();
    guard.update(&mut (), 2000);
    guard.send(&mut (), Input::Noise);
    guard.request(&mut (), Guard::Walk).unwrap();
    assert_golden("diagram-machine", &guard.diagram().with_recording(guard.recording()));
}

#[test]
fn a_named_machine_is_drawn_whatever_its_names() {
    let mut menu = NamedMachine::<Guard>::new("menu").with_recorder(8);
    for name in ["", " \"Main\" ", "<b>Options</b>"] {
        menu.add_fn(name, |_, _| {}).unwrap();
        menu.request(&mut (), name).unwrap();
    }
    menu.restart(&mut ());
    assert_golden("diagram-named", &menu.diagram().with_recording(menu.recording()));
}

#[test]
fn a_table_is_drawn_like_a_machine_that_is_not_running() {
    let mut guard = Machine::new(&GUARD).with_memory();
    assert_eq!(GUARD.diagram().mermaid(), guard.diagram().mermaid());
    guard.start(&mut ()).unwrap();
    assert_ne!(GUARD.diagram().mermaid(), guard.diagram().mermaid());
}

#[test]
fn a_seen_transition_is_drawn_once_and_only_between_states_that_exist() {
    let mut guard = Machine::new(&GUARD).with_memory().with_recorder::<16>();
    for state in [Guard::Walk, Guard::Dead, Guard::Walk, Guard::Dead, Guard::Rest] {
        guard.request(&mut (), state).unwrap();
    }
    let other = check("a.fsm.ron", b"(states: [(name: Dead), (name: Walk)])").unwrap();
    let text = other.diagram().with_recording(guard.recording()).mermaid();
    let seen: Vec<_> = text.lines().map(str::trim).filter(|it| it.contains("seen")).collect();
    assert_eq!(seen, [r#"s0 -.->|"seen: request"| s1"#, r#"s1 -.->|"seen: request"| s0"#]);
}

#[test]
fn an_inspector_can_list_the_states() {
    let mut guard = Machine::new(&GUARD).with_memory();
    guard.start_in(&mut (), Guard::Rest).unwrap();
    let listed: Vec<_> = (guard.states())
        .map(|it| (it.name(), it.parent().map(|it| it.name()), it.depth(), it.is_active()))
        .collect();
    let expected = [
        ("Alive", None, 0, true),
        ("Calm", Some("Alive"), 1, true),
        ("Walk", Some("Calm"), 2, false),
        ("Rest", Some("Calm"), 2, true),
        ("Chase", Some("Alive"), 1, false),
        ("Stunned", None, 0, false),
        ("Dead", None, 0, false),
    ];
    assert_eq!(listed, expected);
    assert!(GUARD.states().all(|state| !state.is_active()));
}

#[test]
fn a_rule_prints_as_it_was_written() {
    let rules = GUARD.any_rules().chain(GUARD.states().flat_map(|state| state.rules()));
    let expected = [
        "on Killed => Dead",
        "on Cure => pop",
        "on Hit when sees => push Stunned",
        "on Noise => Chase",
        "when sees => Chase",
        "after 2000 ms => Rest, carry",
        "after rest_ms => Walk",
        "on Hit => Calm, reenter",
        "on Noise => Chase, reenter",
        "on Hit => Chase, reenter",
        "after 800 ms when sees => pop",
    ];
    assert_eq!(rules.map(|rule| rule.to_string()).collect::<Vec<_>>(), expected);
    assert_eq!(Machine::new(&GUARD).any_rules().count(), 2);
}
