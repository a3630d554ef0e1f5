//! Damaged chart files. `STRESS` sets how many, and `STRESS_SEED` which.

#[path = "chart_files/guard.rs"]
mod guard;
#[path = "chart_files/knight.rs"]
#[expect(dead_code, reason = "`load` is for the other tests")]
mod knight;

use detent_chart::{Diagnostics, Files, Registry, Severity};
use detent_core::{limits::MEMORY, prelude::*};
use fastrand::Rng;

const SCRAPS: &str = "( ) [ ] { } , : \" \\ ' // /* */ # r#\" b\" .. - 0 1e999 0.5 4294967295 9 \
                      true false null None Some( NaN () [] {} é 巡 \u{feff} \0 \n \r \\u{0} \\ud800";

/// The result of `work`, and the bytes that it leaves allocated.
fn measure<T>(work: impl FnOnce() -> T) -> (T, i64) {
    let mut result = None;
    let kept = allocation_counter::measure(|| result = Some(work())).bytes_current;
    (result.unwrap(), kept)
}

/// Damage to bytes mostly breaks the syntax. Damage to words and lines reaches the later checks.
fn mutate(text: &str, rng: &mut Rng) -> Vec<u8> {
    let by_word = rng.bool();
    let mut parts: Vec<&str> = if by_word {
        text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect()
    } else {
        text.split_inclusive('\n').collect()
    };
    for _ in 0..rng.usize(1..4) {
        let (at, other) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
        match rng.u8(..8) {
            0 => drop(parts.remove(at)),
            1 => parts.insert(at, parts[other]),
            2 => parts.insert(at, rng.choice(SCRAPS.split(' ').collect::<Vec<_>>()).unwrap()),
            _ => {
                let ending = parts[at].trim_end().chars().last().unwrap_or('\n');
                let alike = parts.iter().copied().filter(|it| it.trim_end().ends_with(ending));
                parts[at] = rng.choice(alike.collect::<Vec<_>>()).unwrap_or("");
            }
        }
    }
    let mut bytes = parts.concat().into_bytes();
    let at = rng.usize(..bytes.len());
    match rng.u8(..20) {
        0 => bytes.truncate(at),
        1 => bytes[at] = rng.u8(..),
        _ => {}
    }
    bytes
}

/// Damage inside one guard or call, which leaves the file's own syntax whole.
fn mutate_expression(text: &str, rng: &mut Rng) -> Vec<u8> {
    const PIECES: [&str; 22] = [
        "(",
        ")",
        "!",
        "&&",
        "||",
        "&",
        ",",
        "'",
        "\\\"",
        "\\\\",
        " ",
        "in(",
        "in(Calm)",
        "poisoned",
        "health_below(",
        "0.5",
        "-",
        "1e99",
        "Run",
        "巡",
        "\u{301}",
        "\\n",
    ];
    let mut parts: Vec<String> = text.split('"').map(String::from).collect();
    let expressions = (1..parts.len()).step_by(2).filter(|&at| parts[at].contains('('));
    let at = rng.choice(expressions.collect::<Vec<_>>()).unwrap();
    let mut pieces: Vec<String> = parts[at]
        .split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
        .map(String::from)
        .collect();
    for _ in 0..rng.usize(1..3) {
        let (at, piece) = (rng.usize(..pieces.len()), rng.choice(PIECES).unwrap());
        match rng.u8(..8) {
            0 => pieces[at].clear(),
            1 => pieces.insert(at, piece.repeat(rng.usize(..300))),
            2 | 3 => pieces[at] = piece.into(),
            _ => pieces.insert(at, piece.into()),
        }
    }
    parts[at] = pieces.concat();
    parts.join("\"").into_bytes()
}

fn assert_placed(errors: &Diagnostics, files: &Files) {
    assert!(errors.iter().any(|error| error.severity() == Severity::Error));
    for error in errors {
        let (_, bytes) = files.iter().find(|&(path, _)| path == error.file()).unwrap();
        let (before, fault) = (&bytes[..error.span().start], &bytes[error.span()]);
        assert!(str::from_utf8(fault).is_ok(), "{error}");
        assert_eq!(error.line(), before.split(|&byte| byte == b'\n').count(), "{error}");
        assert!(!error.message().contains('\n'), "{error}");
    }
}

/// Loads what `damage` makes, and runs those that load. Some must, and most must not.
fn stress<M: Fsm<Data = Plain<T>>, T: 'static>(
    registry: &Registry<M>,
    events: &[M::Event],
    new_body: impl Fn() -> T,
    damage: impl Fn(&mut Rng) -> Files,
) {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (count, seed): (u64, u64) = (setting("STRESS", 400), setting("STRESS_SEED", 1));
    let (mut rng, mut accepted) = (Rng::with_seed(seed), 0);
    for _ in 0..count {
        let files = damage(&mut rng);
        let shown: String = files.iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect();

        let placed = |errors| assert_placed(&errors, &files);
        let (checks, kept) = measure(|| files.check().map_err(placed).is_ok());
        assert_eq!(kept, 0, "`check` kept memory for:\n{shown}");

        let load = || registry.load_files(&files).map(|loaded| loaded.leak()).map_err(placed);
        let kept = measure(|| drop(registry.load_files(&files))).1;
        assert_eq!(kept, 0, "a file that was dropped kept memory:\n{shown}");
        if let Ok(table) = load() {
            assert!(checks, "`check` refuses a file that loads:\n{shown}");

            accepted += 1;

            let mut machine =
                Machine::new(table).with_memory_of::<MEMORY>().with_queue::<64>().with_seed(0);
            let body = &mut new_body();
            machine.start(body).unwrap();
            for event in events.iter().cycle().take(12) {
                machine.update(body, rng.u32(..6000));
                machine.send(body, event.clone());
            }
            assert!(machine.is_running(), "{shown}");
        }
    }
    println!("{accepted} of {count} files loaded");
    assert!(accepted > count / 100 && accepted < count / 2);
}

fn stress_knight(damage: impl Fn(&mut Rng) -> Files) {
    use knight::{Body, Input::*};
    let body = || Body { health: 0.5, sees_foe: true, ..Body::default() };
    stress(&knight::registry(), &[Light, Damage(15), Jump, Job], body, damage);
}

#[test]
fn damaged_files_never_panic_and_refused_or_repeated_ones_keep_no_memory() {
    use guard::{Body, GOLDEN, Input::*};
    stress(&guard::registry(), &[Hit(50), Noise, Killed], Body::default, |rng| {
        let (path, text) = GOLDEN[rng.usize(..2)];
        Files::new(path, &mutate(text, rng))
    });
}

#[test]
fn nor_do_damaged_files_of_version_2_or_their_parts() {
    stress_knight(|rng| {
        let format = rng.usize(..2);
        let ((path, text), (part_path, part)) = (knight::GOLDEN[format], knight::PARTS[format]);
        match rng.u8(..4) {
            0 => knight::files(path, text, &[(part_path, mutate(part, rng))]),
            _ => knight::files(path, mutate(text, rng), &knight::PARTS),
        }
    });
}

#[test]
fn nor_do_damaged_guards_and_arguments() {
    stress_knight(|rng| {
        let (path, text) = knight::GOLDEN[rng.usize(..2)];
        knight::files(path, mutate_expression(text, rng), &knight::PARTS)
    });
}
