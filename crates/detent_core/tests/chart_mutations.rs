//! Damaged chart files. `STRESS` sets how many, and `STRESS_SEED` which.

#[path = "chart_files/guard.rs"]
mod guard;

use detent_core::{
    file::{Diagnostics, Severity, check},
    prelude::*,
};
use fastrand::Rng;

use guard::{Body, GOLDEN, Input, registry};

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

fn assert_placed(errors: &Diagnostics, bytes: &[u8]) {
    assert!(errors.iter().any(|error| error.severity() == Severity::Error));
    for error in errors {
        let (before, fault) = (&bytes[..error.span().start], &bytes[error.span()]);
        assert!(str::from_utf8(fault).is_ok(), "{error}");
        assert_eq!(error.line(), before.split(|&byte| byte == b'\n').count(), "{error}");
        assert!(!error.message().contains('\n'), "{error}");
    }
}

#[test]
fn damaged_files_never_panic_and_refused_or_repeated_ones_keep_no_memory() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (count, seed): (u64, u64) = (setting("STRESS", 600), setting("STRESS_SEED", 1));
    let (registry, mut rng, mut accepted) = (registry(), Rng::with_seed(seed), 0);
    // The first use of `ron` allocates a few bytes for good.
    for (path, text) in GOLDEN {
        registry.load(path, text.as_bytes()).unwrap();
    }

    for _ in 0..count {
        let (path, text) = GOLDEN[rng.usize(..2)];
        let bytes = mutate(text, &mut rng);
        let shown = String::from_utf8_lossy(&bytes);

        let placed = |errors| assert_placed(&errors, &bytes);
        let (checks, kept) = measure(|| check(path, &bytes).map_err(placed).is_ok());
        assert_eq!(kept, 0, "`check` kept memory for:\n{shown}");

        let load = || registry.load(path, &bytes).map(|loaded| loaded.table()).map_err(placed);
        let (loaded, kept) = measure(load);
        assert!(loaded.is_ok() || kept == 0, "a refused file kept memory:\n{shown}");
        if let Ok(table) = loaded {
            assert!(checks, "`check` refuses a file that loads:\n{shown}");
            assert_eq!(measure(|| std::ptr::eq(table, load().unwrap())), (true, 0), "{shown}");
            accepted += 1;

            let (mut machine, body) = (Machine::new(table).with_memory(), &mut Body::default());
            machine.start(body).unwrap();
            for event in [Input::Hit(50), Input::Noise, Input::Killed] {
                machine.update(body, rng.u32(..6000));
                machine.send(body, event);
            }
            assert!(machine.is_running(), "{shown}");
        }
    }
    println!("{accepted} of {count} files loaded");
    assert!(accepted > count / 100 && accepted < count / 2);
}
