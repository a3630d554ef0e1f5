//! A chart file as Rust source, for a chip that cannot load one.

mod identifiers;
mod write;

use std::{
    env, fmt, fs, io,
    path::{Path, PathBuf},
};

use detent_core::host::OneLine;

use crate::{Checked, Diagnostics, Files, diagnostics::Report};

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
        let mut report = Report::default();
        let source = write::source(self, files.path(), &chart.chart, &mut report);
        report.finish(files, Some(source)).map(|(source, _)| source)
    }

    /// For a build script: writes the source to `OUT_DIR`, as `kettle.rs` for `kettle.fsm.ron`. It
    /// passes the chart's warnings on to Cargo, and has the script run again when a file changes.
    pub fn build(&self, path: impl AsRef<Path>) -> Result<(), BuildError> {
        let path = path.as_ref();
        let folder = env::var_os("OUT_DIR").ok_or(BuildError::NoBuildScript)?;
        let files = Files::open(path, self.assets.as_deref().unwrap_or(Path::new(".")))
            .map_err(|cause| BuildError::Read(path.into(), cause))?;
        files.iter().for_each(|(path, _)| println!("cargo::rerun-if-changed={}", OneLine(path)));
        let chart = files.check().map_err(BuildError::Chart)?;
        chart.warnings().iter().for_each(|warning| println!("cargo::warning={}", OneLine(warning)));
        let source = self.source(&files, &chart).map_err(BuildError::Chart)?;
        let out = Path::new(&folder).join(format!("{}.rs", stem(files.path())));
        fs::write(&out, source).map_err(|cause| BuildError::Write(out, cause))
    }
}

/// `kettle` for `charts/kettle.fsm.ron`.
fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}

/// Why [`RustTable::build`] failed. `Debug` prints what `Display` does, so that `main` can return it.
#[non_exhaustive]
pub enum BuildError {
    /// Cargo has not set `OUT_DIR`.
    NoBuildScript,
    /// The chart file cannot be read, or is outside the [asset folder](RustTable::assets).
    Read(PathBuf, io::Error),
    /// The chart has mistakes.
    Chart(Diagnostics),
    /// The source cannot be written.
    Write(PathBuf, io::Error),
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoBuildScript => f.write_str("`OUT_DIR` is not set: call this from `build.rs`"),
            Self::Read(path, cause) => {
                let cure =
                    "give its path from the package's folder, and if it lies outside, set `assets`";
                write!(f, "cannot read {}: {cause}; {cure}", OneLine(path.display()))
            }
            Self::Chart(diagnostics) => diagnostics.fmt(f),
            Self::Write(path, cause) => {
                write!(f, "cannot write {}: {cause}", OneLine(path.display()))
            }
        }
    }
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for BuildError {}
