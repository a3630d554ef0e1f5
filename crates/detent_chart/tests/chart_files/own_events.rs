//! Events that a file declares, and code sends by name.

use detent_core::{ErrorKind, prelude::*};

use crate::{
    assert_lines,
    knight::{Body, GOLDEN, Input, load, registry},
    lines,
};

const QUEST: &str = r#"(events: ["WolfKilled", "Paid"], states: [
    (name: "Hunt", hold: "Paid", rules: [(on: "WolfKilled", do: "heard", to: "Return"), (on: "Light", do: "kill")]),
    (name: "Return", rules: [(on: "Paid", to: "Done")]),
    (name: "Done"),
])"#;

fn quest(text: &str) -> &'static Table<crate::knight::Knight> {
    let registry = registry()
        .callback("kill", |_, ctx| ctx.send_named("WolfKilled").result().unwrap())
        .callback("heard", |body, ctx| {
            body.log.push(format!("{:?} {:?}", ctx.event_name(), ctx.event()));
        });
    registry.load("quest.fsm.ron", text.as_bytes()).unwrap().leak()
}

#[test]
fn code_sends_them_by_name() {
    for (path, text) in GOLDEN {
        let mut machine =
            Machine::new(load(path, text)).with_memory().with_seed(0).with_queue::<4>();
        let body = &mut Body { health: 1.0, ..Body::default() };
        machine.start(body).unwrap();
        assert_eq!(machine.send_named(body, "WolfKilled"), Ok(true));
        assert_eq!(body.log.last().unwrap(), "hurrah");
    }
}

#[test]
fn a_callback_sends_them_and_reads_their_names() {
    let (mut machine, body) =
        (Machine::new(quest(QUEST)).with_memory().with_seed(0), &mut Body::default());
    machine.start(body).unwrap();
    machine.send(body, Input::Light);
    assert_eq!(
        (machine.current_name(), &*body.log[0]),
        (Some("Return"), r#"Some("WolfKilled") None"#)
    );
}

#[test]
fn a_held_one_keeps_its_name_through_a_save_and_an_edit() {
    let (mut machine, body) =
        (Machine::new(quest(QUEST)).with_memory().with_seed(0), &mut Body::default());
    machine.start(body).unwrap();
    assert_eq!(machine.send_named(body, "Paid"), Ok(true));

    let edited =
        quest(&QUEST.replace(r#"["WolfKilled", "Paid"]"#, r#"["Paid", "New", "WolfKilled"]"#));
    let mut resumed = Machine::new(edited).with_memory().with_seed(0);
    resumed.load(&machine.save()).unwrap();
    resumed.send_named(body, "WolfKilled").unwrap();
    assert_eq!(resumed.current_name(), Some("Done"));
}

#[test]
fn an_unknown_name_is_refused_and_only_a_near_one_is_offered() {
    let (mut machine, body) =
        (Machine::new(quest(QUEST)).with_memory().with_seed(0), &mut Body::default());
    machine.start(body).unwrap();
    let [slip, far] =
        ["WolfKiled", "Choice"].map(|name| machine.send_named(body, name).unwrap_err());
    assert_eq!((slip.kind(), far.kind()), (ErrorKind::UnknownEvent, ErrorKind::UnknownEvent));
    assert!(slip.to_string().contains("(nearest: `WolfKilled`)"), "{slip}");
    assert!(!far.to_string().contains("nearest"), "{far}");
}

#[test]
fn one_that_is_a_variant_or_is_listed_twice_counts_once() {
    assert!(crate::same(
        quest(QUEST),
        quest(&QUEST.replace("\"Paid\"]", "\"Paid\", \"light\", \"Paid\"]"))
    ));
    assert!(!crate::same(quest(QUEST), quest(&QUEST.replace("\"Paid\"]", "\"Paid\", \"New\"]"))));
}

#[test]
fn with_the_variants_there_are_255_at_most() {
    let load = |count| {
        let events: String = (0..count).map(|n| format!("\ne{n},")).collect();
        registry()
            .load("a.fsm.ron", format!("(events: [{events}], states: [(name: A)])").as_bytes())
    };
    assert!(load(251).is_ok());
    assert_lines(&lines(&load(5000).unwrap_err()), "error", &[("253:1", "255 events at most")]);
}
