//! The paths of chart files, which are text with `/` on every platform.
//!
//! A loaded table is named after its file, so a save may spell that name in another way.

use alloc::{format, string::String, vec::Vec};

/// The one spelling of a path: with `/` between its parts, and no empty part, `.` or needless `..`.
///
/// ```
/// use detent_core::host::normalize_path;
///
/// assert_eq!(normalize_path(r"ai\\old\..\.\guard.fsm.ron"), "ai/guard.fsm.ron");
/// assert_eq!(normalize_path("mods://ai//guard.fsm.ron"), "mods://ai/guard.fsm.ron");
/// ```
pub fn normalize_path(path: &str) -> String {
    let (source, path) = split_source(path);
    // Two separators begin the path of a network share.
    let root = "/".repeat(path.chars().take(2).take_while(|c| SEPARATORS.contains(c)).count());
    let mut parts = Vec::new();
    for part in path.split(SEPARATORS) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    format!("{source}{root}{}", parts.join("/"))
}

/// Whether a path ends as a chart file's does, in any letter case.
pub fn is_chart_path(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    path.ends_with(".fsm.ron") || path.ends_with(".fsm.json")
}

/// Whether two names of tables are spellings of one chart file's path.
pub(crate) fn is_same_chart(a: &str, b: &str) -> bool {
    is_chart_path(a) && normalize_path(a) == normalize_path(b)
}

/// What may stand between the parts of a path.
pub const SEPARATORS: [char; 2] = ['/', '\\'];

/// `mods://`, if the path begins with such a name, and the rest.
pub fn split_source(path: &str) -> (&str, &str) {
    path.split_at(path.find("://").map_or(0, |at| at + "://".len()))
}
