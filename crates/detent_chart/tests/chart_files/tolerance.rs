//! Files as people save them. Tables are kept once for each meaning, so the same pointer means
//! the same chart.

use detent_core::prelude::*;

use crate::{
    errors,
    guard::{GOLDEN, Guard, JSON, RON},
    knight, load,
};

#[track_caller]
fn assert_same(path: &str, clean: &str, saved: &str) {
    assert_ne!(clean, saved);
    assert!(crate::same(load(path, clean), load(path, saved)), "{saved}");
}

#[test]
fn layout_and_encoding_marks_change_nothing() {
    for (path, text) in GOLDEN {
        let text = &text.replace("\r\n", "\n");
        assert_same(path, text, &format!("\u{feff}{text}"));
        assert_same(path, text, &format!("\n\n  {}", text.trim_end()));
        for (old, new) in [("\n", "\r\n"), ("\n", " \n\n"), ("  ", "\t"), ("é", "e\u{301}")] {
            assert_same(path, text, &text.replace(old, new));
        }
    }
}

#[test]
fn letter_case_and_spaces_around_a_word_change_nothing() {
    let words = ["states", "after", "version", "Calm", "Dead", "Hit", "deep", "shout", "rest_ms"];
    for (path, text) in GOLDEN {
        for word in words.into_iter().chain(["in_reach"]) {
            assert_same(path, text, &text.replace(word, &word.to_uppercase()));
        }
        for word in ["Calm", "Hit", "deep", "shout"] {
            assert_same(path, text, &text.replace(word, &format!(" {word}\u{a0}")));
        }
        assert_same(path, text, &text.replacen("Dead", "Ｄｅａｄ", 1));
        assert_same(path, text, &text.replacen("Attaque éclair", "ATTAQUE ÉCLAIR", 1));
    }
    assert_same("a.fsm.json", JSON, &JSON.replace("\"to\"", "\" To \""));
}

#[test]
fn numbers_and_flags_may_be_spelt_in_several_ways() {
    for (path, text) in GOLDEN {
        for time in ["800.0", "8e2", "\"800\"", "\"800 ms\"", "\" 800ms\""] {
            assert_same(path, text, &text.replace("800", time));
        }
        assert_same(path, text, &text.replace("true", "\"TRUE\""));
    }
    assert_same("a.fsm.ron", RON, &RON.replace("5000", "5_000"));
}

#[test]
fn json_may_have_its_keys_in_any_order_and_its_text_escaped() {
    let sorted = serde_json::from_str::<serde_json::Value>(JSON).unwrap().to_string();
    assert_same("a.fsm.json", JSON, &sorted);
    assert_same("a.fsm.json", JSON, &JSON.replace('é', "\\u00e9").replace("nam", "n\\u0061m"));
    assert_same("a.fsm.json", JSON, &JSON.replace("\"fall\"", "\"fall\", \"exit\": null"));
}

#[test]
fn ron_may_be_written_in_any_of_its_styles() {
    for (old, new) in [
        (": ", ": /* why */ "),
        (",\n", " // why\n,"),
        ("true)", "true,)"),
        ("\"Walk\"", "Walk /* bare */"),
        ("\"deep\"", "Deep"),
        ("\"fall\"", "Some(\"fall\"), exit: None"),
        ("(name:", "State(name:"),
        ("// Version", "#![enable(implicit_some)]\n// Version"),
        ("    version: 1,", ""),
    ] {
        assert_same("a.fsm.ron", RON, &RON.replace("\r\n", "\n").replace(old, new));
    }
    assert_same("a.fsm.ron", RON, &format!("{RON}// No line break follows."));
}

#[test]
fn names_may_be_in_any_script() {
    for (name, reference) in
        [("巡回", "巡回"), ("Покой", "ПОКОЙ"), ("Straße", "STRASSE"), ("🙂", "🙂")]
    {
        let text = format!(r#"(initial: "{reference}", states: [(name: "A"), (name: "{name}")])"#);
        let mut machine = Machine::new(load("a.fsm.ron", &text));
        machine.start(&mut Default::default()).unwrap();
        assert_eq!(machine.current_name(), Some(name));
    }
}

#[test]
fn a_reference_that_could_mean_two_states_is_not_guessed() {
    let chart = |start| format!("(initial: {start}, states: [(name: rest), (name: Rest)])");
    for (start, variant) in [("rest", None), ("Rest", Some(Guard::Rest))] {
        let mut machine = Machine::new(load("a.fsm.ron", &chart(start)));
        machine.start(&mut Default::default()).unwrap();
        assert_eq!((machine.current_name(), machine.current()), (Some(start), variant));
    }
    assert!(errors("a.fsm.ron", chart("REST"))[0].ends_with("did you mean `rest` or `Rest`?"));
}

#[test]
fn a_bare_word_may_have_any_comment_after_it_and_be_wrapped_in_some() {
    let text = &RON.replace("\r\n", "\n");
    for (old, new) in [
        ("to: \"Dead\"", "to: Dead // give up (for now)\n"),
        ("to: \"Dead\"", "to: Dead /* {} */"),
        ("\"deep\"", "Some(deep)"),
        ("\"deep\"", "Some( deep /* (all of it) */ )"),
    ] {
        assert_same("a.fsm.ron", text, &text.replace(old, new));
    }
    let table = load("a.fsm.ron", "(states: [(name: Someone)])");
    assert_eq!(table.states().next().unwrap().name(), "Someone");
}

#[test]
fn a_time_may_be_in_seconds_minutes_or_hours() {
    for (path, text) in GOLDEN {
        for (time, ms) in [("1.5 s", "1500"), ("2 min", "120000"), ("0.25H", "900000")] {
            assert_same(
                path,
                &text.replace("800", ms),
                &text.replace("800", &format!("\"{time}\"")),
            );
        }
    }
}

#[test]
fn lines_may_end_in_a_lone_carriage_return() {
    for (path, text) in GOLDEN {
        let saved = text.replace("\r\n", "\n").replace('\n', "\r");
        assert_same(path, text, &saved);
        assert_eq!(
            errors(path, saved.replace("800", "-1")),
            errors(path, text.replace("800", "-1"))
        );
    }
}

#[test]
fn json_may_name_its_schema() {
    assert_same(
        "a.fsm.json",
        JSON,
        &JSON.replacen('{', r#"{"$schema": "./chart.schema.json","#, 1),
    );
}

#[test]
fn the_keys_of_version_2_may_be_spelt_in_several_ways() {
    for (path, text) in knight::GOLDEN {
        let load = |text: &str| knight::load(path, text);
        for (old, new) in [
            ("\n", "\r\n"),
            ("100..500 ms", "0.1 .. 0.5 s"),
            ("100..500 ms", "100..=499"),
            ("4..=9 ticks", "4..10ticks"),
            ("12 ticks", "12 TICKS"),
            (" && ", "&&"),
            ("in(Attacking)", "IN( 'attacking' )"),
            ("health_below(0.3)", "Health_Below ( .30 )"),
            ("say('ouch', 2)", "say(ouch,2.0,)"),
            ("Run)", "'run')"),
            ("\"Jump\"", "\" jump \""),
            ("\"chart-v2-", "\"./old/../chart-v2-"),
        ] {
            assert!(text.contains(old), "{old}");
            assert!(crate::same(load(text), load(&text.replace(old, new))), "{new}");
        }
    }
}
