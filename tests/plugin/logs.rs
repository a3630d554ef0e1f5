//! Keeps what Detent and Bevy log. A test sees the lines of its own thread, and finds those of other
//! threads, such as an asset loader's, by a word that only it uses.

use std::{
    cell::RefCell,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use tracing::{Event, Level, Metadata, Subscriber, field::Field, span};

thread_local!(static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });
static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// Whether the checker searches the tables that are used now.
pub static SEARCHES: AtomicBool = AtomicBool::new(false);
/// Its lines come whenever its thread gets to them, so they are kept apart.
pub static FINDINGS: Mutex<Vec<(std::thread::ThreadId, String)>> = Mutex::new(Vec::new());

struct Capture;

impl log::Log for Capture {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() != "bevy_detent::checker" || SEARCHES.load(Ordering::Relaxed)
    }

    fn log(&self, record: &log::Record) {
        let line = format!("{} {}", record.level(), record.args());
        if record.target() == "bevy_detent::checker" {
            return FINDINGS.lock().unwrap().push((std::thread::current().id(), line));
        } else if record.level() <= log::Level::Warn {
            WARNINGS.lock().unwrap().push(record.args().to_string());
        }
        LINES.with_borrow_mut(|lines| lines.push(line));
    }

    fn flush(&self) {}
}

impl Subscriber for Capture {
    fn enabled(&self, metadata: &Metadata) -> bool {
        *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event) {
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| {
            WARNINGS.lock().unwrap().push(format!("{value:?}"));
        });
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

pub fn capture() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        log::set_logger(&Capture).unwrap();
        log::set_max_level(log::LevelFilter::Info);
        tracing::subscriber::set_global_default(Capture).unwrap();
    });
}

/// The warnings and errors so far, of any thread, that have `word`.
pub fn about(word: &str) -> Vec<String> {
    WARNINGS.lock().unwrap().iter().filter(|line| line.contains(word)).cloned().collect()
}

#[track_caller]
pub fn assert_none_about(word: &str) {
    assert_eq!(about(word), [""; 0]);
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
pub fn assert_one(parts: &[&str]) {
    let lines = take();
    assert_eq!(lines.len(), 1, "{lines:#?}");
    for part in parts {
        assert!(lines[0].contains(part), "no {part:?} in {:?}", lines[0]);
    }
}
