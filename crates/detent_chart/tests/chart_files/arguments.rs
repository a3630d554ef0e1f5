//! Functions that take arguments from the file, and functions that capture.

use std::{
    fmt::Debug,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use detent_chart::{Arguments, Diagnostics, Registry};
use detent_core::prelude::*;

use crate::{
    assert_lines,
    knight::{Body, Gait, Knight, load, registry},
    lines,
};

/// What a function of `A` gets from `call`, which begins in column 1 of line 2.
fn given<A: Arguments + Debug>(call: &str) -> Result<String, Diagnostics> {
    let registry = Registry::<Knight>::new()
        .callback_with("f", |body, _, it: &A| body.log.push(format!("{it:?}")));
    let text = format!("(states: [(name: A, enter: r#\"\n{call}\"#)])");
    let body = &mut Body::default();
    Machine::new(registry.load("a.fsm.ron", text.as_bytes())?.leak()).start(body).unwrap();
    Ok(body.log.concat())
}

#[track_caller]
fn assert_refused<A: Arguments + Debug>(call: &str, position: &str, words: &str) {
    assert_lines(&lines(&given::<A>(call).unwrap_err()), "error", &[(position, words)]);
}

#[test]
fn each_type_gets_what_was_written() {
    assert_eq!(given::<f32>("f(0.3)").unwrap(), "0.3");
    assert_eq!(given::<(f64, f32)>("f(-1e3, 2)").unwrap(), "(-1000.0, 2.0)");
    assert_eq!(given::<(u8, i8, usize)>("f(255, -128, 1_000)").unwrap(), "(255, -128, 1000)");
    assert_eq!(given::<u64>("f(18446744073709551615)").unwrap(), u64::MAX.to_string());
    assert_eq!(given::<(bool, bool)>("f(true, FALSE)").unwrap(), "(true, false)");
    assert_eq!(given::<(Gait, Gait)>("f(Run, \"walk\")").unwrap(), "(Run, Walk)");
}

#[test]
fn text_keeps_all_that_stands_between_its_quotes() {
    for (call, text) in [
        ("f(run)", "run"),
        ("f('')", ""),
        (r#"f(" a, (b) && 'c' ")"#, " a, (b) && 'c' "),
        (r#"f('it\'s "so" \\')"#, r#"it's "so" \"#),
        (r"f('sfx\run.ogg')", r"sfx\run.ogg"),
        ("f('巡回 🙂')", "巡回 🙂"),
    ] {
        assert_eq!(given::<String>(call).unwrap(), format!("{text:?}"));
    }
}

#[test]
fn an_argument_that_does_not_fit_is_refused_where_it_stands() {
    assert_refused::<(u8, u8)>(
        "f(1, 256)",
        "2:6",
        "argument 2 of `f` takes a whole number from 0 to 255, not `256`",
    );
    for number in ["0.5", "-1", "1.000", "'1'", "1 000"] {
        assert_refused::<u32>(&format!("f({number})"), "2:3", "takes a whole number");
    }
    for number in ["NaN", "inf", "1e39", "30%", "0.3f", "low", "(1)"] {
        assert_refused::<f32>(&format!("f({number})"), "2:3", "takes a number such as 0.5");
    }
    for text in ["3", "a b", "“run”", "'a' 'b'", "g(1)"] {
        assert_refused::<String>(&format!("f({text})"), "2:3", "takes text in quotes");
    }
    assert_refused::<bool>("f(1)", "2:3", "`true` or `false`");
    assert_refused::<Gait>("f(Rnu)", "2:3", "takes `Walk` or `Run`, not `Rnu`");
}

#[test]
fn a_call_of_the_wrong_shape_is_refused_with_an_example() {
    assert_refused::<f32>("f", "1:28", "`f` takes 1 argument, not 0: write it as `f(0.5)`");
    assert_refused::<f32>("f(0,3)", "1:28", "takes 1 argument, not 2");
    assert_refused::<(String, u8)>("f(a)", "1:28", "write it as `f('text', 1)`");
    assert_refused::<f32>("f(1", "1:28", "a `)` is missing");
    assert_refused::<String>("f('a)", "1:28", "a closing quote is missing");
    assert_refused::<f32>("f(1), f(2)", "2:5", "write several as a list");
    assert_refused::<f32>("ff(1)", "1:28", "did you mean `f`?");
}

#[test]
fn a_column_is_right_behind_escapes_and_inside_a_guard() {
    let text = r#"{"states": [{"name": "A",
"enter": "say(\"a\\\"b\", x)", "rules": [{"to": "A",
"when": "poisoned(1) || !health_below(low)"}]}]}"#;
    let errors = lines(&registry().load("a.fsm.json", text.as_bytes()).unwrap_err());
    let expected =
        [("2:27", "not `x`"), ("3:10", "takes no arguments, not 1"), ("3:39", "not `low`")];
    assert_lines(&errors, "error", &expected);
}

#[test]
fn a_registered_function_may_capture() {
    let text = br#"(states: [(name: A, enter: ["count", "add(10)"])])"#;
    let counters = [(); 2].map(|()| Arc::new(AtomicU32::new(0)));
    for counter in &counters {
        let (first, second) = (counter.clone(), counter.clone());
        let registry = Registry::<Knight>::new()
            .callback("count", move |_, _| _ = first.fetch_add(1, Ordering::Relaxed))
            .callback_with("add", move |_, _, more: &u32| {
                _ = second.fetch_add(*more, Ordering::Relaxed);
            });
        let table = registry.load("a.fsm.ron", text).unwrap().leak();

        Machine::new(table).start(&mut Body::default()).unwrap();
    }
    assert_eq!(counters.map(|counter| counter.load(Ordering::Relaxed)), [11, 11]);
}

#[test]
fn a_guard_nests_16_deep_and_has_64_parts_at_most() {
    let load = |guard: String| {
        let text = format!("(states: [(name: A, rules: [(when: {guard:?}, do: note)])])");
        registry().load("a.fsm.ron", text.as_bytes()).map(drop).map_err(|errors| errors.to_string())
    };
    let nested = |depth| "(".repeat(depth) + "poisoned" + &")".repeat(depth);
    assert_eq!(load(nested(16)), Ok(()));
    assert_eq!(load(["poisoned"; 32].join("&&")), Ok(()));
    for (guard, words) in [
        (nested(17), "16 deep at most"),
        (nested(2000), "16 deep at most"),
        ("!".repeat(2000) + "poisoned", "16 deep at most"),
        (["poisoned"; 33].join("&&"), "64 conditions and operators"),
        (["poisoned"; 300].join("&&"), "64 conditions and operators"),
        (format!("health_below({})", nested(2000)), "takes a number"),
        (nested(100_000), "characters at most"),
    ] {
        let errors = load(guard).unwrap_err();
        assert!(errors.contains(words) && errors.lines().count() == 1, "{errors}");
    }
}

#[test]
fn a_function_with_arguments_has_a_kernel() {
    let text = r#"(states: [
        (name: A, update: "gait(Run)", rules: [(after: "seconds(1)", when: "health_below(0.5)", to: B)]),
        (name: B),
    ])"#;
    let table = load("a.fsm.ron", text);
    let functions = (0..20).map(|index| table.function(index));
    assert_eq!(functions.filter(|function| function.run_kernel(&mut ())).count(), 3);
}
