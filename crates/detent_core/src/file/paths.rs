//! The paths of chart files, which are text with `/` on every platform.

use alloc::{format, string::String, vec::Vec};

/// The one spelling of a path: with `/` between its parts, and no empty part, `.` or needless `..`.
///
/// ```
/// use detent_core::file::normalize_path;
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
    super::syntax::Format::of(path).is_some()
}

const SEPARATORS: [char; 2] = ['/', '\\'];

/// `mods://`, if the path begins with such a name, and the rest.
fn split_source(path: &str) -> (&str, &str) {
    path.split_at(path.find("://").map_or(0, |at| at + "://".len()))
}

/// Where a file is.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) path: String,
    /// How many folders lie between the asset folder and the file.
    pub(super) depth: usize,
}

impl Place {
    /// That of a path which starts in the asset folder.
    pub(super) fn new(path: &str) -> Self {
        let normal = normalize_path(path);
        let parts = split_source(&normal).1.split('/').filter(|part| !matches!(*part, "" | ".."));
        Self { path: path.into(), depth: parts.count().saturating_sub(1) }
    }

    /// Where `relative` leads from this file, or why it may not be followed.
    pub(super) fn join(&self, relative: &str) -> Result<Self, &'static str> {
        if relative.starts_with(SEPARATORS) || relative.contains(':') {
            return Err("is not relative: write the way to it from this file's folder");
        } else if !is_chart_path(relative) {
            return Err("is not a chart file: its name ends in `.fsm.ron` or `.fsm.json`");
        }
        let relative = normalize_path(relative);
        let up = relative.split('/').take_while(|&part| part == "..").count();
        let down = relative.matches('/').count() - up;
        let above = self.depth.checked_sub(up);
        let above = above.ok_or("leaves the asset folder: move that file into it")?;
        let folder = self.path.trim_end_matches(|c| !SEPARATORS.contains(&c));
        Ok(Self { path: normalize_path(&format!("{folder}{relative}")), depth: above + down })
    }
}
