//! Mistakes in the macros stop the compiler, with a message that names the state.
//!
//! Each case is a small program given to `rustc`. Only our own words are compared, so the tests
//! do not depend on how a version of the compiler lays out its errors.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::LazyLock,
};

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/compile_errors");

const PRELUDE: &str = "
    use detent_core::prelude::*;
    states! { enum S { A, B, C, D, E, F, G, H, I } }
    events! { enum Input { Go, Jump(u32) } }
    impl Fsm for S { type Data = Plain<u32>; type Event = Input; }
    fn call(_: &mut u32, _: &mut Ctx<S>) {}
    fn ready(_: &u32, _: &Ctx<S>) -> bool { true }
";

fn rustc(source: &Path, out: &Path, args: &[&str]) -> Output {
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--cap-lints=allow"])
        .args(["--error-format=json", "-L", &deps().to_string_lossy(), "--out-dir"])
        .args([out, source])
        .args(args)
        .output()
        .expect("rustc runs")
}

/// Where cargo has put this test, and the macros.
fn deps() -> PathBuf {
    env::current_exe().unwrap().parent().unwrap().into()
}

/// The macros as they were last built.
fn macros() -> String {
    let files = fs::read_dir(deps()).unwrap().map(|entry| entry.unwrap().path());
    let libraries = files.filter(|file| {
        let name = file.file_name().unwrap().to_string_lossy();
        name.contains("detent_macros-") && name.ends_with(env::consts::DLL_SUFFIX)
    });
    let newest = libraries.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
    format!("--extern=detent_macros={}", newest.unwrap().display())
}

/// The argument that links the core, which is checked once with no features.
static CORE: LazyLock<String> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs");
    fs::create_dir_all(FOLDER).unwrap();
    let output = rustc(&source, FOLDER.as_ref(), &["--crate-name=detent_core", &macros()]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    format!("--extern=detent_core={FOLDER}/libdetent_core.rmeta")
});

/// The compiler's first error for this code, and the code that it underlines. `None` if it compiles.
fn first_error(code: &str) -> Option<(String, String)> {
    let folder = tempfile::tempdir().unwrap();
    let (source, text) = (folder.path().join("case.rs"), format!("{PRELUDE}{code}"));
    fs::write(&source, &text).unwrap();
    let output = rustc(&source, folder.path(), &[&CORE]);
    let errors = String::from_utf8_lossy(&output.stderr);
    (!output.status.success()).then(|| {
        let error: serde_json::Value =
            serde_json::from_str(errors.lines().next().unwrap()).unwrap();
        let spans = error["spans"].as_array().unwrap();
        let span = spans.iter().find(|span| span["is_primary"] == true).unwrap();
        let [start, end] =
            ["byte_start", "byte_end"].map(|key| span[key].as_u64().unwrap() as usize);
        let is_ours = span["file_name"].as_str().unwrap().ends_with("case.rs");
        (
            error["message"].as_str().unwrap().into(),
            if is_ours { &text[start..end] } else { "" }.into(),
        )
    })
}

#[track_caller]
fn fails(code: &str, message: &str) {
    let (error, _) = first_error(code).unwrap_or_else(|| panic!("this compiles: {code}"));
    assert!(error.contains(message), "for: {code}\nexpected: {message}\ngot: {error}");
}

fn table(body: &str) -> String {
    format!("table! {{ static DOOR: Table<S> {{ {body} }} }}")
}

#[track_caller]
fn tables_fail(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(body, message)| fails(&table(body), message));
}

fn nested(states: &str) -> String {
    let (outer, inner) = states.split_at(1);
    match inner.get(..1) {
        Some(child) => format!("{outer} {{ initial {child}; {} }}", nested(inner)),
        None => format!("{outer} {{}}"),
    }
}

#[test]
fn a_correct_table_compiles() {
    assert_eq!(first_error(&table("A { enter call; on Go when ready => B; } B {}")), None);
    assert_eq!(first_error(&table(&nested("ABCDEFGH"))), None);
}

#[test]
fn an_id_that_does_not_fit_is_named() {
    fails("states! { enum T { Big = 255 } }", "the id of state `Big` does not fit");
    fails("states! { enum T { Last = 254, Next } }", "the id of state `Next` does not fit");
    fails("states! { enum T { Low = -1 } }", "the id of state `Low` does not fit");
    fails("states! { enum T { Wraps = 256 } }", "the id of state `Wraps` does not fit");
}

#[test]
fn an_enum_of_the_wrong_shape_is_explained() {
    fails("states! { enum T { Idle, Chase(u32) } }", "the states of `T` cannot carry data");
    fails("states! { enum T { Hurt { by: u8 } } }", "the states of `T` cannot carry data");
    fails("events! { enum T {} }", "For no events, write `type Event = ();`");
}

#[test]
fn a_mistake_in_the_list_of_states_is_named() {
    tables_fail(&[
        ("", "table `DOOR` has no states"),
        ("A {} B {} A {}", "state `A` is listed twice"),
        ("A { initial B; B {} } B {}", "state `B` is listed twice"),
        ("initial B; A {}", "table `DOOR` starts in `B`, which is not in the table"),
        ("stack 9; A {}", "table `DOOR` declares a stack deeper than 8"),
        ("A {} Closd {}", "`Closd`"),
    ]);
}

#[test]
fn a_mistake_in_nesting_is_named() {
    tables_fail(&[
        ("A { B {} }", "state `A` has children but no `initial`: name one, such as `B`"),
        ("A { initial C; B {} }", "state `A` has the initial state `C`, which is not its child"),
        ("A { initial C; B { initial C; C {} } }", "state `A` has the initial state `C`"),
        ("A { initial B; B { initial A; A {} } }", "state `A` lies inside itself"),
        ("A { history deep; }", "state `A` has history but no children"),
        (&nested("ABCDEFGHI"), "state `I` is more than 8 levels deep"),
    ]);
}

#[test]
fn a_mistake_in_a_rule_is_named() {
    tables_fail(&[
        ("A { on Go => B; }", "state `A` has a rule that goes to `B`, which is not in the table"),
        ("any { when ready => B; } A {}", "table `DOOR` has a rule that goes to `B`"),
        ("A { on Stop => A; }", "state `A` has a rule on `Stop`, which is not an event"),
        ("A { on Go => push A; }", "state `A` has a rule that pushes or pops"),
        ("A { when ready => A, carry; }", "state `A` has a rule with `carry` but no `after`"),
    ]);
}

#[test]
fn a_line_given_twice_is_named() {
    tables_fail(&[
        ("A { enter call; exit call; enter call; }", "state `A` has two `enter` lines"),
        ("A { update call; update call; }", "state `A` has two `update` lines"),
        ("A { exit call; exit call; }", "state `A` has two `exit` lines"),
        ("A { initial B; initial C; B {} C {} }", "state `A` has two `initial` lines"),
        ("A { initial B; history deep; history shallow; B {} }", "state `A` has two `history`"),
        ("initial A; initial B; A {} B {}", "table `DOOR` has two `initial` lines"),
    ]);
}

#[test]
fn a_line_that_cannot_be_read_is_explained() {
    tables_fail(&[
        ("A { on Input::Go => A; }", "in state `A`, cannot read an `on` rule"),
        ("A { on Go => A }", "a `;` even after the last line"),
        ("A { when ready => A }", "a `;` even after the last line"),
        ("A { after 1 ms => A }", "a `;` even after the last line"),
        ("A { when ready => S::A; }", "in state `A`, cannot read a `when` rule"),
        ("A { after 500us => A; }", "in state `A`, cannot read an `after` rule"),
        ("A { after 0.0005 s => A; }", "whole milliseconds"),
        ("A { after u32::MAX ms => A; }", "in parentheses"),
        ("A { on Go => A, again; }", "in state `A`, cannot read the option `again`"),
        ("A { on Go => A reenter; }", "in state `A`, cannot read `=> A reenter`"),
        ("A { history; }", "in state `A`, cannot read a `history` line"),
        ("A { initial S::B; B {} }", "in state `A`, cannot read an `initial` line"),
        ("A { entry call; }", "in state `A`, cannot read the line that starts with `entry`"),
        ("A { enter call }", "in state `A`, cannot read the line that starts with `enter`"),
        ("A { initial B; B {}, C {} }", "in state `A`, cannot read the line that starts with `,`"),
    ]);
}

#[test]
fn something_in_the_wrong_place_is_explained() {
    tables_fail(&[
        ("A {} B {}, C {}", "after state `B`, cannot read `,`"),
        ("A {} initial A;", "after state `A`, cannot read `initial`"),
        ("on Go => A; A {}", "at the top of the table, cannot read `on`"),
        ("A {} any { on Go => A; }", "`any { ... }` goes at the top of the table"),
        ("any { enter call; } A {}", "`any { ... }` holds only rules"),
        ("any { on Go -> A; } A {}", "in `any`, cannot read an `on` rule"),
    ]);
    fails("table! { const DOOR: Table<S> { A {} } }", "expected `static NAME: Table<");
}

#[test]
fn an_error_underlines_the_line_at_fault() {
    for (body, underlined) in [
        ("A { enter call; on Go => B; on Go => A; } C {}", "on Go => B"),
        (
            "A { on Go => A; } B { after 5 ms when ready => A, carry; on Stop => A; }",
            "on Stop => A",
        ),
        ("A {} B { initial A; C {} }", "initial A"),
        ("A {} B { C {} }", "B"),
        ("A { enter call; exit call; exit ready; }", "ready"),
        ("A { on Go => A; after 2 days => A; }", "after 2 days => A"),
        ("A { on Go => A, again; }", "again"),
        ("A { on Go => Closd; }", "Closd"),
        ("A { choose { when ready => A; else => B; } }", "else => B"),
        ("A { update call; when ready && call => A; }", "call"),
        ("stack 9; A {}", "stack 9"),
        ("", "DOOR"),
    ] {
        assert_eq!(first_error(&table(body)).unwrap().1, underlined, "{body}");
    }
}

/// Each case is a table, the line that its error underlines, and the cure that it names.
#[track_caller]
fn tables_fail_at(cases: &[(&str, &str, &str)]) {
    for (body, line, cure) in cases {
        let (error, underlined) = first_error(&table(body)).expect(body);
        assert!(underlined == *line && error.contains(cure), "{body}\n{underlined}\n{error}");
    }
}

/// The same, for a line of the state `A`, beside a state `B`.
#[track_caller]
fn lines_fail(cases: &[(&str, &str)]) {
    for (line, cure) in cases {
        tables_fail_at(&[(&format!("A {{ on Go => B; {line}; exit call; }} B {{}}"), line, cure)]);
    }
}

#[test]
fn a_rule_that_cannot_run_is_underlined_with_its_cure() {
    lines_fail(&[
        ("on Go", "give it a target or `do`"),
        ("always when ready do call", "give it one, or make it a `when` rule"),
        ("done => B", "move it to the parent of the final state"),
        ("on Go every 5 ms => B", "both `on` and `every`: make it two rules"),
        ("always after 5 ms => B", "keep one"),
        ("after 5 ms every 5 ms => B", "keep one"),
        ("every 0 ms do call", "period cannot be 0: make it 1 at least"),
        ("after 9..9 ms => B", "`after` is an empty span of time: widen it"),
        ("on Go during 9..4 ticks => B", "`during` is an empty span of time: widen it"),
        ("after 3 ticks => B, carry", "remove `carry`"),
        ("when in(Hidden) => B", "names no state and no tag of the table: add"),
        ("hold Go for 0 ms", "`for` is an empty span of time: widen it"),
        ("hold Stop", "use a variant of its `Event`"),
        ("tag Busy, B", "rename the tag"),
        ("parallel", "it needs children to be its regions: add some"),
        ("on Go => choose {}", "with no branches: add some"),
        ("hold Go for 1..2 s", "write `hold Event;`, `hold Event for 100 ms;` or"),
        ("on Go when ready for 1 s => B", "a `for` that no update can count"),
        ("every 5 do call", "with a unit"),
        ("when ready && => B", "write `when guard => Target;`"),
    ]);
}

#[test]
fn a_state_that_cannot_run_is_underlined_with_its_cure() {
    let inside = "put the final state inside it";
    tables_fail_at(&[
        ("A { final; on Go => A; }", "on Go => A", inside),
        ("A { final; hold Go; }", "hold Go", inside),
        ("A { final; B {} }", "final", inside),
        ("A { parallel; B { final; } C {} }", "final", inside),
        ("A { parallel; initial B; B {} C {} }", "initial B", "remove `initial`"),
        ("A { parallel; history deep; B {} }", "history deep", "give `history` to its regions"),
        ("queue 0; A { hold Go; }", "queue 0", "make room for one"),
        ("queue 60; A { hold Go for 5 ms; }", "DOOR", "a shorter `queue`"),
    ]);
    let regions: Vec<_> = (0..17).map(|number| format!("R{number}")).collect();
    let wide = format!(
        "states! {{ enum T {{ Outer, Wide, {} }} }}
        impl Fsm for T {{ type Data = Plain<()>; type Event = (); }}
        table! {{ static WIDE: Table<T> {{ Outer {{ initial Wide; Wide {{ parallel; {} {{}} }} }} }} }}",
        regions.join(", "),
        regions.join(" {} "),
    );
    let (error, underlined) = first_error(&wide).unwrap();
    assert!(underlined == "Wide" && error.contains("merge some regions"), "{underlined}: {error}");
}

#[test]
fn a_choice_that_cannot_run_is_underlined_with_its_cure() {
    let choose = "initial choose { when ready => B; }";
    let random = "initial random { 0 => B; (|n, _| *n) => B; }";
    let nested = "else => choose { else => A; }";
    tables_fail_at(&[
        (&format!("A {{ {choose} B {{}} }}"), choose, "end `choose` with an `else` branch"),
        (&format!("{random} B {{}}"), random, "a constant weight or score above 0"),
        ("A { initial choose { else => C; } B {} } C {}", "else => C", "name a child"),
        ("A { initial choose { else do call; } B {} }", "else do call", "must name a child"),
        ("A { always => choose { else do call; } }", "else do call", "give it one"),
        ("A { on Go => choose { else => A; 3 => A; } }", "3 => A", "`when guard => Target;`"),
        ("A { on Go => random { else => A; } }", "else => A", "`3 => Target;`"),
        ("A { on Go => random { 1 when ready => A; } }", "1 when ready => A", "can return 0"),
        (
            &format!("A {{ choose {{ {0} {0} {0} {nested} }}}}}} }} }}", "else => choose {"),
            nested,
            "flatten them",
        ),
    ]);
}

#[test]
fn a_mistake_in_a_part_is_underlined_where_it_is_used() {
    let parts = "table! {
        static WALK: Part<S> { initial B; B { on Go => C; } }
        static REST: Part<S> { D {} }
    }";
    for (body, line, cure) in [
        ("A { use WALK; }", "use WALK", "goes to `C`, which is not in the table: add it"),
        ("C { use WALK; } A { use self::WALK; }", "use self::WALK", "`B` is listed twice"),
        ("C { use WALK; use REST; }", "use REST", "give each part a child of its own"),
    ] {
        let (error, underlined) = first_error(&format!("{parts} {}", table(body))).unwrap();
        assert!(underlined == line && error.contains(cure), "{body}\n{underlined}\n{error}");
    }
}

#[test]
fn a_type_that_is_no_machine_is_explained() {
    let fsm = |items: &str| format!("states! {{ enum T {{ A }} }} impl Fsm for T {{ {items} }}");
    fails(&fsm("type Data = u32; type Event = ();"), "`u32` cannot be the `Data`");
    fails(&fsm("type Data = Plain<u32>; type Event = u8;"), "`u8` is not an enum of events");
    fails(
        "states! { enum T { A } } table! { static DOOR: Table<T> { A {} } }",
        "`T` is not a machine type",
    );
}
