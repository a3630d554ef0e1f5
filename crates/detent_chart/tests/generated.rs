//! A chart file as Rust source, which must behave as the file does when it is loaded.

use detent_chart::{Files, Registry, RustTable};
use detent_core::{Memory, prelude::*};
use fastrand::Rng;

const PATH: &str = "tests/charts/tea-urn.fsm.ron";

include!("charts/tea_urn.rs");

events! { #[expect(missing_docs, reason = "a test")] pub enum Input { Power, Pour, Menu, Reset } }

impl Fsm for TeaUrn {
    type Data = Plain<u32>;
    type Event = Input;
}

fn count(count: &mut u32, _: &mut Ctx<TeaUrn>) {
    *count += 1;
}

fn say(count: &mut u32, _: &mut Ctx<TeaUrn>, text: &str) {
    *count += text.len() as u32;
}

fn is_odd(count: &u32, _: &Ctx<TeaUrn>) -> bool {
    count % 2 == 1
}

fn above(count: &u32, _: &Ctx<TeaUrn>, least: u32) -> bool {
    count % 64 > least
}

#[expect(non_snake_case, reason = "`table!` would take this name for a constant")]
fn LUCK(count: &u32, _: &Ctx<TeaUrn>) -> u32 {
    count % 7 * 30
}

fn scaled(count: &u32, _: &Ctx<TeaUrn>, factor: f64) -> u32 {
    (f64::from(count % 200) * factor) as u32
}

fn registry() -> Registry<TeaUrn> {
    Registry::new()
        .callback("count", count)
        .callback_with("say", |me, ctx, text: &String| say(me, ctx, text))
        .guard("is odd", is_odd)
        .guard_with("above", |me, ctx, least: &u32| above(me, ctx, *least))
        .delay("LUCK", LUCK)
        .delay_with("scaled", |me, ctx, factor: &f64| scaled(me, ctx, *factor))
}

fn source(files: &Files) -> Result<String, String> {
    let chart = files.check().map_err(|errors| errors.to_string())?;
    RustTable::default().source(files, &chart).map_err(|errors| errors.to_string())
}

#[test]
fn the_source_that_this_test_compiles_is_what_the_file_gives() {
    let (files, compiled) = (Files::open(PATH, ".").unwrap(), include_str!("charts/tea_urn.rs"));
    assert!(source(&files).unwrap().lines().eq(compiled.lines()), "run `detent rust {PATH}`");
    let typed = files.check_with(&registry().manifest()).unwrap();
    assert!(RustTable::default().source(&files, &typed).unwrap().lines().eq(compiled.lines()));
}

/// After each call: the data, the active states by their place with their clocks, and what is due.
fn play(table: &'static Table<TeaUrn>, seed: u64) -> Vec<(u32, Vec<(usize, u32)>, Option<u32>)> {
    let mut rng = Rng::with_seed(seed);
    let (mut machine, mut data): (Machine<_, Memory<200>>, _) =
        (Machine::new(table).with_memory_of(), rng.u32(..64));
    machine.set_seed(seed);
    machine.start(&mut data).unwrap();
    let place = |name| table.states().position(|state| state.name() == name).unwrap();
    let step = |_| {
        match [Input::Power, Input::Pour, Input::Menu, Input::Reset].get(rng.usize(..12)) {
            Some(event) => _ = machine.send(&mut data, event.clone()),
            None => machine.update(&mut data, rng.u32(..80)),
        }
        let active = machine.active().map(|(name, ms)| (place(name.to_owned()), ms)).collect();
        (data, active, machine.due_in_ms(&mut data))
    };
    (0..100).map(step).collect()
}

#[test]
fn the_compiled_table_does_what_the_loaded_one_does() {
    let loaded = registry().load_files(&Files::open(PATH, ".").unwrap()).unwrap().leak();
    let mut is_visited = vec![false; loaded.states().count()];
    for seed in 0..100 {
        let steps = play(&TEA_URN, seed);
        assert_eq!(steps, play(loaded, seed), "seed {seed}");
        steps.iter().flat_map(|step| &step.1).for_each(|(place, _)| is_visited[*place] = true);
    }
    let missed = loaded.states().zip(is_visited).filter(|(_, is_visited)| !is_visited);
    // These last no call: two only decide, and the third makes its parent done.
    assert_eq!(
        missed.map(|(state, _)| state.name()).collect::<Vec<_>>(),
        ["Left/Check", "Right/Check", "Right/Boiled"]
    );
    assert_eq!(TEA_URN.description(), loaded.description());
}

#[test]
fn what_rust_cannot_say_is_an_error_at_its_place() {
    for (state, expected) in [
        (
            r#"(name: "A", enter: ["a b", "a-b"])"#,
            "1:38: error: `a-b` and `a b` would both be `a_b`",
        ),
        (r#"(name: "A", enter: "f(1); g()")"#, "1:30: error: `f(1); g()` is not a call in Rust"),
        (r#"(name: "A", enter: "f(a::b)")"#, "1:30: error: `f(a::b)` is not a call in Rust"),
    ] {
        let text = format!("(states: [{state}])");
        let errors = source(&Files::new("a.fsm.ron", text.as_bytes())).unwrap_err();
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn a_build_outside_a_build_script_or_of_a_missing_file_names_the_cure() {
    // Cargo sets `OUT_DIR` for the tests of a package that has a build script.
    let error = RustTable::default().build("gone.fsm.ron").unwrap_err().to_string();
    let cure =
        if std::env::var_os("OUT_DIR").is_some() { "package's folder" } else { "`build.rs`" };
    assert!(error.contains(cure), "{error}");
}

#[test]
fn only_what_the_compiler_takes_is_left_in_an_identifier() {
    let text = "(states: [(name: \"xⒶ\"), (name: \"e\u{301}t\u{e9}\"), (name: \"\u{903}a\")])";
    let source = source(&Files::new("a.fsm.ron", text.as_bytes())).unwrap();
    for variant in ["x_,", "\u{e9}t\u{e9},", "_\u{903}a,"] {
        assert!(source.lines().any(|line| line.trim() == variant), "no {variant} in {source}");
    }
}

#[test]
fn scores_lasting_guards_buffers_and_components_read_as_in_their_file() {
    let files = Files::open("../../tests/golden/chart-v3-scores.fsm.ron", "../..").unwrap();
    let source = source(&files).unwrap();
    for line in [
        "hold latest Jump for 6 ticks;",
        "best margin 3 {",
        "hunger => Eat;",
        "when is_lost for 2 s => Eat;",
        r#".with_state_component(ChartV3Scores::Eat, Clip("eat", 50))"#,
    ] {
        assert!(source.lines().any(|it| it.trim() == line), "no {line} in {source}");
    }
}

#[test]
fn every_shipped_chart_can_be_written_in_rust() {
    let mut count = 0;
    for folder in ["assets", "assets/enemies", "assets/version_2"] {
        for entry in std::fs::read_dir(format!("../../{folder}")).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                let source = source(&Files::open(&path, "../../assets").unwrap()).unwrap();
                assert!(!source.contains("|me, ctx|"), "{source}");
                count += 1;
            }
        }
    }
    assert!(count >= 9);
}
