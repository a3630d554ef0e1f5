//! Keeps what is logged, by thread, so that each test sees only its own lines.

use std::cell::RefCell;

thread_local!(static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct Capture;

impl log::Log for Capture {
    /// The checker's lines come on other threads, and have tests of their own.
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() != "bevy_detent::checker"
    }

    fn log(&self, record: &log::Record) {
        LINES.with_borrow_mut(|lines| lines.push(format!("{} {}", record.level(), record.args())));
    }

    fn flush(&self) {}
}

pub fn capture() {
    if log::set_logger(&Capture).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
}

/// The lines since the last look.
pub fn take() -> Vec<String> {
    LINES.take()
}

#[track_caller]
pub fn assert_none() {
    assert_eq!(take(), [""; 0]);
}

/// Exactly one line has been logged, and it has all of `parts`.
#[track_caller]
#[allow(dead_code, reason = "not every binary that has this file uses it")]
pub fn assert_one(parts: &[&str]) {
    let lines = take();
    assert_eq!(lines.len(), 1, "{lines:#?}");
    for part in parts {
        assert!(lines[0].contains(part), "no {part:?} in {:?}", lines[0]);
    }
}
