use detent_chart::{MAX_BYTES, check};

use crate::{errors, guard::RON, load};

/// A chart of size `limit` loads. One larger, and one absurdly larger, give one error.
#[track_caller]
fn assert_limit(limit: usize, absurd: usize, words: &str, chart: impl Fn(usize) -> String) {
    load("a.fsm.json", &chart(limit));
    for size in [limit + 1, absurd] {
        let errors = errors("a.fsm.json", chart(size));
        assert!(matches!(&errors[..], [error] if error.contains(words)), "{errors:#?}");
    }
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    format!("[{}]", (0..count).map(item).collect::<Vec<_>>().join(",\n"))
}

#[test]
fn a_file_has_a_mebibyte_at_most() {
    let chart = r#"{"states": [{"name": "A"}]}"#;
    let padded = |size| chart.to_owned() + &" ".repeat(size - chart.len());
    assert_limit(MAX_BYTES, 20 * MAX_BYTES, "larger than 1 MiB", padded);
}

#[test]
fn a_chart_has_255_states_at_most() {
    assert_limit(255, 20_000, "256:10: error: table `a.fsm.json` has more than 255", |count| {
        format!(r#"{{"states": {}}}"#, list(count, |n| format!(r#"{{"name": "s{n}"}}"#)))
    });
}

#[test]
fn a_chart_has_4096_rules_at_most() {
    assert_limit(4096, 20_000, "4097:1: error: table `a.fsm.json` has more than 4096", |count| {
        let rules = list(count, |n| format!(r#"{{"after": {n}, "to": "A"}}"#));
        format!(r#"{{"any": {rules}, "states": [{{"name": "A"}}]}}"#)
    });
}

#[test]
fn states_nest_8_levels_at_most() {
    assert_limit(8, 5_000, "`s9` is more than 8 levels deep", |levels| {
        let open = |n| format!(r#"{{"name": "s{n}", "initial": "s{}", "states": ["#, n + 1);
        let (open, close) = ((1..levels).map(open).collect::<String>(), "]}".repeat(levels - 1));
        format!(r#"{{"states": [{open}{{"name": "s{levels}"}}{close}]}}"#)
    });
}

#[test]
fn ron_can_hold_all_8_levels() {
    let leaf = "(name: s8, rules: [(after: Some(1), to: s1)])".to_owned();
    let nest = |inner, n| format!("(name: s{n}, initial: s{}, states: [{inner}])", n + 1);
    let table = load("a.fsm.ron", &format!("(states: [{}])", (1..8).rev().fold(leaf, nest)));
    assert_eq!(table.states().last().unwrap().depth(), 7);
}

#[test]
fn a_chart_has_32_histories_at_most() {
    assert_limit(32, 100, "more than 32 states with history", |count| {
        let states = list(count, |n| {
            let child = format!(r#""initial": "c{n}", "states": [{{"name": "c{n}"}}]"#);
            format!(r#"{{"name": "p{n}", "history": "deep", {child}}}"#)
        });
        format!(r#"{{"states": {states}}}"#)
    });
}

#[test]
fn a_name_has_255_characters_at_most() {
    assert_limit(255, 100_000, "a name of 255 characters at most", |length| {
        format!(r#"{{"states": [{{"name": "{}"}}]}}"#, "é".repeat(length))
    });
}

#[test]
fn a_chart_names_255_events_at_most() {
    let chart = |count| {
        let rules = list(count, |n| format!("(on: e{n}, to: A)"));
        check("a.fsm.ron", format!("(any: {rules}, states: [(name: A)])").as_bytes())
    };
    assert!(chart(255).is_ok());
    assert_eq!(
        chart(300).unwrap_err().to_string(),
        "a.fsm.ron:256:6: error: a machine type has 255 events at most: merge some"
    );
}

#[test]
fn absurd_nesting_does_not_overflow_the_stack() {
    let brackets = "[".repeat(200_000) + &"]".repeat(200_000);
    assert!(errors("a.fsm.json", format!(r#"{{"states": {brackets}}}"#))[0].contains("a state"));
    for value in [brackets, "(a:".repeat(200_000), "Some(".repeat(200_000)] {
        assert!(errors("a.fsm.ron", RON.replace("800", &value))[0].contains("nest too deeply"));
    }
}

#[test]
fn a_flood_of_errors_is_cut_off() {
    let errors = errors("a.fsm.json", format!(r#"{{"states": {}}}"#, list(5000, |_| "1".into())));
    assert_eq!(errors.len(), 201);
    assert!(errors[200].contains("stopped after 200 errors"));
}
