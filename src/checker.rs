//! In a debug build, searches each table once for its mistakes, and logs them.

use std::{
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
    thread,
};

use detent_chart::{Claims, Findings, Run, Severity};
use detent_core::{Fsm, Table, host::OneLine};
use log::Level;

/// Searches a table that a machine runs, unless that has been done.
pub(crate) fn search<M: Fsm>(table: &Table<M>) {
    if is_due(table) {
        let name = OneLine(table.name()).to_string();
        in_background(table, move |findings| {
            for finding in findings.iter() {
                log(
                    finding.severity(),
                    format_args!("`{name}`: {}", finding.message()),
                    finding.run(),
                );
            }
        });
    }
}

/// The same for a table that has just been loaded from `files`, whose lines it gives.
#[cfg(feature = "bevy_asset")]
pub(crate) fn search_file<M: Fsm>(table: &Table<M>, files: &detent_chart::Files) {
    if is_due(table) {
        let files = files.clone();
        in_background(table, move |findings| {
            findings.in_files(&files).iter().for_each(|it| log(it.severity(), it, it.run()));
        });
    }
}

fn is_due<M: Fsm>(table: &Table<M>) -> bool {
    // The findings are the same in every app, so they are told once to the process.
    static SEARCHED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    cfg!(debug_assertions)
        && log::log_enabled!(Level::Warn)
        && SEARCHED.lock().unwrap_or_else(PoisonError::into_inner).insert(table.chart().key())
}

fn in_background<M: Fsm>(table: &Table<M>, report: impl FnOnce(Findings) + Send + 'static) {
    let claims = Claims::of(table).limit(Claims::QUICK);
    // Bevy's pools may run on the main thread. Where there are no threads, as on the web, no search is made.
    _ = thread::Builder::new()
        .name("detent checker".into())
        .spawn(move || report(claims.check().certain()));
}

fn log(severity: Severity, message: impl std::fmt::Display, run: Option<&Run>) {
    let level = if severity == Severity::Error { Level::Error } else { Level::Warn };
    match run {
        Some(run) => log::log!(level, "{message}\n{run}"),
        None => log::log!(level, "{message}"),
    }
}
