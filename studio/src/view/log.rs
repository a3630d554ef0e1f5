//! A board's log, up to one moment.

use serde::Serialize;

use crate::model::{Cursor, Session};

/// The most lines that are shown.
const LINES: usize = 200;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Log<'a> {
    /// Oldest first.
    lines: Vec<LogLine<'a>>,
    /// How many more came before them, and after.
    earlier: usize,
    later: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct LogLine<'a> {
    serial: u64,
    time_ms: u64,
    text: &'a str,
}

impl<'a> Log<'a> {
    pub fn new(Session { log, .. }: &'a Session, at: Option<Cursor>) -> Self {
        let end = log.partition_point(|line| at.is_none_or(|at| line.time_ms <= at.time_ms));
        let earlier = end.saturating_sub(LINES);
        let lines = log.range(earlier..end);
        let lines =
            lines.map(|it| LogLine { serial: it.serial, time_ms: it.time_ms, text: &it.text });
        Self { lines: lines.collect(), earlier, later: log.len() - end }
    }
}
