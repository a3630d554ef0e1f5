//! A chart file as Rust source, for a chip that cannot load one.

mod identifiers;
mod write;

use std::{
    env, fmt, fs, io,
    path::{Path, PathBuf},
};

use detent_core::host::OneLine;
use identifiers::stem;

use crate::{
    checked::Checked,
    diagnostics::{Diagnostics, Report},
    files::Files,
    proof::Claims,
};

/// Turns a chart file into a [`states!`](detent_core::states) and a [`table!`](detent_core::table!), as
/// `detent rust` does. In `build.rs`:
///
/// ```no_run
/// fn main() -> Result<(), detent_chart::BuildError> {
///     detent_chart::RustTable::default().build("charts/kettle.fsm.ron")
/// }
/// ```
///
/// Then `include!(concat!(env!("OUT_DIR"), "/kettle.rs"));` declares the enum `Kettle` and the
/// table `KETTLE`. Your code has the `impl Fsm`, the events, and a function for each that the file names.
#[derive(Clone, Debug, Default)]
pub struct RustTable {
    machine: Option<String>,
    has_own_states: bool,
    assets: Option<PathBuf>,
}

impl RustTable {
    /// Names the enum of states. The default is the file's name, as `Kettle` for `kettle.fsm.ron`.
    #[must_use]
    pub fn machine(self, name: &str) -> Self {
        Self { machine: Some(name.into()), ..self }
    }

    /// Leaves out the enum of states, which your code declares.
    #[must_use]
    pub fn without_states(self) -> Self {
        Self { has_own_states: true, ..self }
    }

    /// The folder that the chart and its included files lie in. The default is the package's.
    #[must_use]
    pub fn assets(self, folder: impl Into<PathBuf>) -> Self {
        Self { assets: Some(folder.into()), ..self }
    }

    /// The source for `chart`, which is what checking `files` gave. It fails if two names would be
    /// one identifier, or an argument cannot be written in Rust.
    pub fn source(&self, files: &Files, chart: &Checked) -> Result<String, Diagnostics> {
        let machine = self.machine.as_deref();
        let mut report = Report::default();
        let source =
            write::source(files.path(), &chart.chart, machine, self.has_own_states, &mut report);
        report.finish(files.iter(), Some(source)).map(|(source, _)| source)
    }

    /// For a build script: writes the source to `OUT_DIR`, as `kettle.rs` for `kettle.fsm.ron`. It
    /// gives Cargo the chart's warnings, with what a quick search finds, and has the script run again when a file changes.
    pub fn build(&self, path: impl AsRef<Path>) -> Result<(), BuildError> {
        let path = path.as_ref();
        let folder = env::var_os("OUT_DIR").ok_or(BuildError::NoBuildScript)?;
        let files = Files::open(path, self.assets.as_deref().unwrap_or(Path::new(".")))
            .map_err(|cause| BuildError::Read(path.into(), cause))?;
        files.iter().for_each(|(path, _)| println!("cargo::rerun-if-changed={}", OneLine(path)));
        let chart = files.check()?;
        let found = chart.claims().limit(Claims::QUICK).check().certain().in_files(&files);
        for warning in chart.warnings().iter().chain(&found) {
            println!("cargo::warning={}", OneLine(warning));
        }
        let source = self.source(&files, &chart)?;
        let out = Path::new(&folder).join(format!("{}.rs", stem(files.path())));
        fs::write(&out, source).map_err(|cause| BuildError::Write(out, cause))
    }
}

/// Why [`RustTable::build`] failed. `Debug` prints what `Display` does, so that `main` can return it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// Cargo has not set `OUT_DIR`.
    #[error("`OUT_DIR` is not set: call this from `build.rs`")]
    NoBuildScript,
    /// The chart file cannot be read, or is outside the [asset folder](RustTable::assets).
    #[error(
        "cannot read {path}: {1}; give its path from the package's folder, and if it lies outside, \
         set `assets`",
        path = OneLine(.0.display())
    )]
    Read(PathBuf, io::Error),
    /// The chart has mistakes.
    #[error(transparent)]
    Chart(#[from] Diagnostics),
    /// The source cannot be written.
    #[error("cannot write {path}: {1}", path = OneLine(.0.display()))]
    Write(PathBuf, io::Error),
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
