//! Keeps the warnings and errors of Detent and of Bevy. Assets load on other threads, so the lines of
//! all tests are in one list, and a test finds its own by the name of a file.

use std::sync::Mutex;

use tracing::{Event, Level, Metadata, Subscriber, field::Field, span};

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Capture;

pub fn capture() {
    if log::set_logger(&Capture).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
        tracing::subscriber::set_global_default(Capture).unwrap();
    }
}

/// The lines so far that have `word`.
pub fn about(word: &str) -> Vec<String> {
    LINES.lock().unwrap().iter().filter(|line| line.contains(word)).cloned().collect()
}

#[track_caller]
pub fn assert_none_about(word: &str) {
    assert_eq!(about(word), [""; 0]);
}

impl log::Log for Capture {
    /// The checker's lines come whenever its thread gets to them, and have tests of their own.
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() != "bevy_detent::checker"
    }

    fn log(&self, record: &log::Record) {
        LINES.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

impl Subscriber for Capture {
    fn enabled(&self, metadata: &Metadata) -> bool {
        *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event) {
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| {
            LINES.lock().unwrap().push(format!("{value:?}"));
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
