//! Where a chart file lies, and where its includes may lead.

use detent_core::host::{
    chart::{SEPARATORS, split_source},
    is_chart_path, normalize_path,
};

/// Where a file is.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) path: String,
    /// How many folders lie between the asset folder and the file.
    pub(crate) depth: usize,
}

impl Place {
    /// That of a path which starts in the asset folder.
    pub(crate) fn new(path: &str) -> Self {
        let normal = normalize_path(path);
        let (source, inside) = split_source(&normal);
        let parts = inside.split('/').filter(|part| !matches!(*part, "" | "..")).count();
        // The first part of an address on the web is its host, which is no folder to step out of.
        let has_host = matches!(source, "http://" | "https://");
        Self { path: path.into(), depth: parts.saturating_sub(1 + usize::from(has_host)) }
    }

    /// Where `relative` leads from this file, or why it may not be followed.
    pub(crate) fn join(&self, relative: &str) -> Result<Self, &'static str> {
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
