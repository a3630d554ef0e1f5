//! The `detent` command, run on files in a scratch folder.

use std::{fs, process::Command};

const RON: &str = include_str!("../../../tests/golden/chart-v1.fsm.ron");
const JSON: &str = include_str!("../../../tests/golden/chart-v1.fsm.json");
const OVEN: &str = include_str!("../../../tests/golden/chart-v3-claims.fsm.ron");
const OVEN_JSON: &str = include_str!("../../../tests/golden/chart-v3-claims.fsm.json");
const KNIGHT: &str = include_str!("../../../tests/golden/chart-v2.fsm.json");
const PATROL: &str = include_str!("../../../tests/golden/chart-v2-patrol.fsm.json");
const MANIFEST: &str = include_str!("../../../tests/golden/manifest-v1.json");

/// A chart that includes the patrol, with that and the manifest.
fn knight(text: &str) -> [(&str, &[u8]); 3] {
    let files =
        [("knight.fsm.json", text), ("chart-v2-patrol.fsm.json", PATROL), ("game.json", MANIFEST)];
    files.map(|(name, text)| (name, text.as_bytes()))
}

/// The exit code, the standard output and the standard error.
fn detent(arguments: &str, files: &[(&str, &[u8])]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_detent"));
    command.args(arguments.split(' ')).current_dir(&folder).env("NO_COLOR", "1");
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn good_files_exit_with_0() {
    let files = [("a.fsm.ron", OVEN.as_bytes()), ("b.fsm.json", OVEN_JSON.as_bytes())];
    let summary = "checked 2 files: 0 with errors, 0 warnings, 8 claims proved\n";
    assert_eq!(detent("check a.fsm.ron b.fsm.json", &files), (0, summary.into(), String::new()));
}

#[test]
fn a_mistake_is_shown_under_its_source_line() {
    let text = "\u{feff}(states: [(name: \"Idle\", rules: [(after: 5, to: \"Idel\")]),\r\n])";
    let (code, _, errors) = detent("check a.fsm.ron", &[("a.fsm.ron", text.as_bytes())]);
    let expected = "\
a.fsm.ron:1:49: error: state `Idle` has a rule that goes to `Idel`, which is not in the table: \
add it; did you mean `Idle`?
  |
1 | (states: [(name: \"Idle\", rules: [(after: 5, to: \"Idel\")]),
  |                                                 ^^^^^^
";
    assert_eq!((code, errors.as_str()), (1, expected));
}

#[test]
fn every_file_is_checked_whatever_is_wrong_with_the_others() {
    let huge = vec![b' '; 3 << 20];
    let files: [(_, &[u8]); _] =
        [("a.fsm.ron", b"\xff\xfe(\0"), ("b.fsm.json", &huge), ("c.fsm.ron", OVEN.as_bytes())];
    let (code, summary, errors) =
        detent("check gone.fsm.ron a.fsm.ron b.fsm.json c.fsm.ron", &files);
    assert_eq!(
        (code, summary.as_str()),
        (1, "checked 4 files: 3 with errors, 0 warnings, 4 claims proved\n")
    );
    for words in ["gone.fsm.ron: error: cannot read", "not UTF-8", "larger than 1 MiB"] {
        assert!(errors.contains(words), "{errors}");
    }
}

#[test]
fn warnings_fail_only_when_denied() {
    let text = OVEN.replace(", requested: true", "");
    for (arguments, expected) in [("check a.fsm.ron", 0), ("check --deny-warnings a.fsm.ron", 1)] {
        let (code, _, errors) = detent(arguments, &[("a.fsm.ron", text.as_bytes())]);
        assert_eq!(code, expected);
        assert!(errors.starts_with("a.fsm.ron:30:16: warning: state `Service`"), "{errors}");
    }
}

#[test]
fn a_claim_that_fails_is_shown_at_its_line_with_its_run() {
    let text = OVEN.replace(r#"(on: "Press", when: "in(Shut)", "#, r#"(on: "Press", "#);
    let (code, summary, errors) = detent("check a.fsm.ron", &[("a.fsm.ron", text.as_bytes())]);
    assert_eq!(
        (code, summary.as_str()),
        (1, "checked 1 file: 1 with errors, 0 warnings, 3 claims proved\n")
    );
    let run = "\
  1. the machine starts: it enters `Oven`, `Door`, `Shut`, `Heater`, `Off`
  2. `Pull` comes: it enters `Open`
  3. `Press` comes: it enters `Heating`
";
    assert!(
        errors.starts_with("a.fsm.ron:6:9: error: the claim `never in(Hot) && in(Open)` fails"),
        "{errors}"
    );
    assert!(errors.ends_with(run), "{errors}");
}

#[test]
fn a_claim_is_not_proved_past_the_limit() {
    let (code, _, errors) = detent("check --limit 0 a.fsm.ron", &[("a.fsm.ron", OVEN.as_bytes())]);
    assert_eq!((code, errors.matches("` is not proved").count()), (1, 4), "{errors}");
}

#[test]
fn a_source_line_is_cut_short_and_cannot_command_the_terminal() {
    let wide = "巡".repeat(5000);
    let text = format!("(/* {wide} */ states: [(name: \"\x1b[2J\", x: 1)] /* {wide} */)");
    let (code, _, errors) = detent("check a.fsm.ron", &[("a.fsm.ron", text.as_bytes())]);
    assert!(code == 1 && errors.len() < 1000 && errors.contains("␛[2J\", x: 1"), "{errors}");
}

#[test]
fn a_diagram_is_mermaid_unless_dot_is_asked_for() {
    let chart = detent_chart::check("a.fsm.ron", RON.as_bytes()).unwrap();
    let files = [("a.fsm.ron", RON.as_bytes())];
    assert_eq!(detent("diagram a.fsm.ron", &files), (0, chart.diagram().mermaid(), String::new()));
    assert_eq!(detent("diagram a.fsm.ron --format dot", &files).1, chart.diagram().dot());
}

#[test]
fn a_bad_file_gives_no_diagram() {
    let (code, diagram, errors) = detent("diagram a.fsm.json", &[("a.fsm.json", b"{}")]);
    assert!(code == 1 && diagram.is_empty() && errors.contains("has no states"), "{errors}");
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    assert_eq!(detent("check", &[]).0, 2);
    assert_eq!(detent("diagram a.fsm.ron --format png", &[]).0, 2);
}

#[test]
fn a_part_is_checked_and_drawn_as_part_of_the_chart_that_includes_it() {
    let summary = "checked 2 files: 0 with errors, 0 warnings\n";
    let checked = detent("check chart-v2-patrol.fsm.json ./knight.fsm.json", &knight(KNIGHT));
    assert_eq!(checked, (0, summary.into(), String::new()));
    let (code, _, errors) = detent("check chart-v2-patrol.fsm.json", &knight(KNIGHT));
    assert!(code == 1 && errors.contains("`Whistle`"), "{errors}");
    assert!(
        detent("diagram knight.fsm.json --format dot", &knight(KNIGHT)).1.contains("Patrol/Back")
    );
}

#[test]
fn a_mistake_in_a_shared_part_is_shown_once_under_its_own_line() {
    let chart = br#"(states: [(name: "A", include: "../p.fsm.ron")])"#;
    let files: [(_, &[u8]); _] =
        [("ai/a.fsm.ron", chart), ("ai/b.fsm.ron", chart), ("p.fsm.ron", b"(states: [(name: 1)])")];
    let (code, summary, errors) = detent("check ai/a.fsm.ron ai/b.fsm.ron", &files);
    assert_eq!((code, summary.as_str()), (1, "checked 2 files: 2 with errors, 0 warnings\n"));
    assert!(
        errors.starts_with("p.fsm.ron:1:18: error") && errors.contains("1 | (states: [(name: 1)])"),
        "{errors}"
    );
    assert_eq!(errors.matches("error").count(), 1);
}

#[test]
fn files_that_include_each_other_are_not_passed_over() {
    let [a, b] =
        ["b", "a"].map(|other| format!(r#"(states: [(name: "A", include: "{other}.fsm.ron")])"#));
    let (code, _, errors) = detent(
        "check a.fsm.ron b.fsm.ron",
        &[("a.fsm.ron", a.as_bytes()), ("b.fsm.ron", b.as_bytes())],
    );
    assert!(code == 1 && errors.contains("cycle"), "{errors}");
}

#[test]
fn an_include_stays_inside_the_folder_called_assets_or_the_one_given() {
    let files: [(_, &[u8]); _] = [
        ("assets/a.fsm.ron", br#"(states: [(name: "A", include: "../p.fsm.ron")])"#),
        ("p.fsm.ron", b"(states: [(name: B)])"),
    ];
    let (code, _, errors) = detent("check assets/a.fsm.ron", &files);
    assert!(code == 1 && errors.contains("leaves the asset folder"), "{errors}");
    assert_eq!(detent("check assets/a.fsm.ron --assets .", &files).0, 0);
    assert!(
        detent("check p.fsm.ron --assets assets", &files).2.contains("not inside the asset folder")
    );
    assert!(detent("check p.fsm.ron --assets gone", &files).2.contains("no such folder"));
}

#[test]
fn with_a_manifest_names_and_arguments_are_checked_too() {
    let check = "check knight.fsm.json --manifest game.json";
    assert_eq!(detent(check, &knight(KNIGHT)).0, 0);
    let text = KNIGHT.replace("(0.1)", "(low)");
    assert_eq!(detent("check knight.fsm.json", &knight(&text)).0, 0);
    let (code, _, errors) = detent(check, &knight(&text));
    assert!(
        code == 1 && errors.contains("takes a number") && errors.contains(" ^^^\n"),
        "{errors}"
    );

    let (code, summary, errors) =
        detent("check knight.fsm.json --manifest knight.fsm.json", &knight(JSON));
    assert!(code == 1 && summary.is_empty() && errors.contains("not a manifest"), "{errors}");
}

#[test]
fn names_and_paths_stay_text() {
    let hostile = ['\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}'];
    let name = String::from_iter(hostile);
    let text = format!("(states: [(name: \"{name}\", initial: \"{name}\", /* {name} */)])");
    let (code, _, errors) =
        detent(&format!("check a.fsm.ron {name}.fsm.ron"), &[("a.fsm.ron", text.as_bytes())]);
    assert!(code == 1 && errors.contains("cannot read") && errors.contains(" ^^^"), "{errors}");
    assert!(!errors.contains(hostile), "{errors:?}");
}

/// Whether the schema that `detent` prints for these arguments accepts a file.
fn validator(arguments: &str) -> impl Fn(&str) -> bool {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    let schema = serde_json::from_str(&detent(arguments, &knight(KNIGHT)).1).unwrap();
    compiler.add_resource("urn:chart", schema).unwrap();
    let schema = compiler.compile("urn:chart", &mut schemas).unwrap();
    move |text| schemas.validate(&serde_json::from_str(text).unwrap(), schema).is_ok()
}

#[test]
fn the_schema_accepts_the_golden_files_and_refuses_mistakes() {
    let (general, of_game) = (validator("schema"), validator("schema --manifest game.json"));
    assert!([JSON, KNIGHT, PATROL].into_iter().all(&general));
    assert!([KNIGHT, PATROL].into_iter().all(&of_game));
    for (old, new) in [
        ("\"final\"", "\"finel\""),
        ("true", "1"),
        ("1000", "-1"),
        ("4..=9 ticks", "soon"),
        ("12 ticks", "12 days"),
        ("\"name\": \"Dead\",", ""),
    ] {
        assert!(!general(&KNIGHT.replace(old, new)), "{new}");
    }
    for (old, new) in [("hurt", "hirt"), ("(0.1)", ""), ("|| in", "or in"), ("boredom", "hurt")] {
        let text = KNIGHT.replace(old, new);
        assert!(general(&text) && !of_game(&text), "{new}");
    }
}

const TRACE: &[u8] = include_bytes!("../../../tests/golden/trace_v1.bin");
const TRACE_TEXT: &str = include_str!("../../../tests/golden/trace_v1.txt");

#[test]
fn a_capture_is_printed_with_the_log_around_it() {
    let capture = [b"ESP-ROM:esp32c3\r\n", TRACE, b"\x1b[31mpanic\n"].concat();
    let expected = format!("| ESP-ROM:esp32c3\n{TRACE_TEXT}| \\u{{1b}}[31mpanic\n");
    assert_eq!(detent("trace a.bin", &[("a.bin", &capture)]), (0, expected, String::new()));

    let (code, each, _) = detent("trace --each a.bin", &[("a.bin", TRACE)]);
    assert!(code == 0 && each.lines().count() > TRACE_TEXT.lines().count(), "{each}");
}

#[test]
#[cfg(unix)]
fn a_board_on_a_port_is_asked_for_its_description() {
    use std::{
        io::{BufRead, BufReader},
        process::Stdio,
        time::Duration,
    };

    use detent_core::{TRACE_REQUEST, prelude::*};

    states! { enum Valve { Shut } }
    impl Fsm for Valve {
        type Data = Plain<()>;
        type Event = ();
    }
    table! { static VALVE: Table<Valve> { Shut {} } }

    let (mut line, port) = serial2::SerialPort::pair().unwrap();
    line.set_read_timeout(Duration::from_secs(60)).unwrap();
    let is_attached = std::cell::Cell::new(false);
    let sink = |frame: &[u8]| line.write_all(if is_attached.get() { frame } else { &[] }).unwrap();
    let mut valve = machine!(VALVE).with_trace_on_request(0, sink);
    valve.start(&mut ()).unwrap();
    valve.update(&mut (), 36_000_000);

    let port = std::os::fd::OwnedFd::from(port);
    let mut command = Command::new(env!("CARGO_BIN_EXE_detent"));
    let mut child =
        command.args(["trace", "/dev/fd/0"]).stdin(port).stdout(Stdio::piped()).spawn().unwrap();
    let mut request = [0];
    line.read_exact(&mut request).unwrap();
    is_attached.set(true);
    valve.trace().describe();
    valve.update(&mut (), 5);
    let lines: Vec<_> =
        BufReader::new(child.stdout.take().unwrap()).lines().take(2).flatten().collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(request, [TRACE_REQUEST]);
    assert_eq!(lines, ["-- lost 1 frame", "36000005 ms  now in Shut for 36000005 ms"]);
}

#[test]
fn what_is_no_capture_is_refused_with_the_cure() {
    let files: [(_, &[u8]); _] = [("log.txt", TRACE_TEXT.as_bytes()), ("empty.bin", b"")];
    for (file, words) in
        [("log.txt", "baud rate"), ("empty.bin", "`with_trace`"), ("gone.bin", "cannot read")]
    {
        let (code, _, errors) = detent(&format!("trace {file}"), &files);
        assert!(code == 1 && errors.starts_with(file) && errors.contains(words), "{errors}");
    }
}

#[test]
fn a_chart_is_printed_as_rust() {
    let chart = br#"(states: [(name: "Shut", rules: [(on: "Pull", when: "is free", to: "Open")]), (name: "Open")])"#;
    let files = [("back-door.fsm.ron", &chart[..])];
    let (code, source, errors) = detent("rust back-door.fsm.ron", &files);
    assert_eq!((code, errors.as_str()), (0, ""));
    for words in
        ["pub enum BackDoor {", "BACK_DOOR: Table<BackDoor>", "on Pull when is_free => Open;"]
    {
        assert!(source.contains(words), "{source}");
    }
    let (_, source, _) = detent("rust back-door.fsm.ron --machine Door --without-states", &files);
    assert!(source.contains("Table<Door>") && !source.contains("states!"), "{source}");
}

#[test]
fn a_chart_with_a_mistake_gives_no_rust() {
    let chart = br#"(states: [(name: "a b", rules: [(after: 1, to: "a-b")]), (name: "a-b")])"#;
    let (code, source, errors) = detent("rust a.fsm.ron", &[("a.fsm.ron", chart)]);
    assert_eq!((code, source.as_str()), (1, ""));
    assert!(errors.contains("would both be `a_b` in Rust: rename one"), "{errors}");
}

#[test]
fn the_shipped_charts_have_no_warnings_and_their_claims_are_proved() {
    let root = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let folders = ["assets", "assets/enemies", "examples/studio", "firmware/kettle"];
    let paths = folders
        .iter()
        .flat_map(|it| fs::read_dir(root.join(it)).unwrap())
        .map(|it| it.unwrap().path());
    let mut command = Command::new(env!("CARGO_BIN_EXE_detent"));
    command
        .args(["check", "--deny-warnings"])
        .args(paths.filter(|it| it.to_string_lossy().contains(".fsm.")));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.stdout.ends_with(b"claims proved\n"));
}
