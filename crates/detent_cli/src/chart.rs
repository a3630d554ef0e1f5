//! Reads a chart's files, and shows their mistakes under the source lines.

use std::{
    cell::Cell,
    collections::HashSet,
    env, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use detent_chart::{Checked, Diagnostic, Diagnostics, Files, Manifest, Severity};
use detent_core::host::OneLine;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);

/// Checks charts, and prints their errors and warnings to the standard error.
#[derive(Default)]
pub struct Checker {
    pub manifest: Option<Manifest>,
    pub assets: Option<PathBuf>,
    /// How many warnings it has printed.
    pub warnings: usize,
    /// How many claims it has proved.
    pub proved: usize,
    /// What it has printed. Charts that share a part share its mistakes.
    pub printed: HashSet<String>,
}

impl Checker {
    /// A chart file with the files that it includes.
    pub fn open(&self, path: &Path) -> Option<Files> {
        let assets = self.assets.clone().map_or_else(|| asset_folder(path), Ok);
        let files = assets.and_then(|assets| Files::open(path, assets));
        files.map_err(|error| complain(path, format_args!("cannot read the file: {error}"))).ok()
    }

    /// The chart, unless it has errors.
    pub fn check(&mut self, files: &Files) -> Option<Checked> {
        let checked =
            self.manifest.as_ref().map_or_else(|| files.check(), |it| files.check_with(it));
        self.print(files, checked.as_ref().map_or_else(|errors| errors, Checked::warnings));
        checked.ok()
    }

    /// Searches all that a chart can do. Returns whether its claims are proved.
    pub fn prove(&mut self, files: &Files, chart: &Checked, limit: u64) -> bool {
        let shown = Cell::new(Instant::now());
        let findings = chart.claims().limit(limit).check_with_progress(|progress| {
            if shown.get().elapsed() >= PROGRESS_EVERY {
                shown.set(Instant::now());
                let path = OneLine(files.path());
                let found = progress.configurations;
                let used = 100.0 * progress.used;
                anstream::eprintln!(
                    "{path}: searching: {found} configurations, {used:.0}% of the limit"
                );
            }
        });
        self.proved += findings.proved();
        self.print(files, &findings.in_files(files));
        findings.iter().all(|finding| finding.severity() != Severity::Error)
    }

    fn print(&mut self, files: &Files, diagnostics: &Diagnostics) {
        for diagnostic in diagnostics {
            if !self.printed.insert(diagnostic.to_string()) {
                continue;
            }
            self.warnings += usize::from(diagnostic.severity() == Severity::Warning);
            anstream::eprintln!("{diagnostic}");
            let file = files.iter().find(|&(path, _)| path == diagnostic.file());
            if let Some((_, bytes)) = file.filter(|_| !diagnostic.span().is_empty()) {
                anstream::eprintln!("{}", source_line(diagnostic, &String::from_utf8_lossy(bytes)));
            }
            if let Some(run) = diagnostic.run() {
                anstream::eprintln!("{run}");
            }
        }
    }
}

/// Prints an error that is a whole file's.
pub fn complain(path: &Path, message: impl std::fmt::Display) {
    anstream::eprintln!("{}: error: {}", OneLine(path.display()), OneLine(message));
}

/// The nearest folder called `assets` that holds the file, or else the current one, or else its own.
fn asset_folder(file: &Path) -> io::Result<PathBuf> {
    let folder = file.with_file_name(".").canonicalize()?;
    let current = env::current_dir()?.canonicalize()?;
    let named = folder.ancestors().find(|it| it.ends_with("assets"));
    Ok(named.or(folder.ancestors().find(|&it| it == current)).unwrap_or(&folder).into())
}

/// The line that a diagnostic is about, with the fault marked.
fn source_line(diagnostic: &Diagnostic, text: &str) -> String {
    /// Bytes taken on each side of the fault, since a whole file may be on one line.
    const AROUND: usize = 300;

    let span = diagnostic.span();
    let before = &text[text.floor_char_boundary(span.start.saturating_sub(AROUND))..span.start];
    let before = before.rsplit(['\n', '\u{feff}']).next().unwrap_or("");
    let rest = &text[span.start..text.floor_char_boundary(span.start + AROUND)];
    let rest = rest.split(['\r', '\n']).next().unwrap_or("");
    let (fault, after) = rest.split_at(rest.floor_char_boundary(span.len()));
    let [before, fault, after] = [before, fault, after].map(printable);
    let line = format!("{before}{fault}{after}");
    let fault = AnnotationKind::Primary.span(before.len()..before.len() + fault.len());

    let level =
        if diagnostic.severity() == Severity::Warning { Level::WARNING } else { Level::ERROR };
    let snippet = Snippet::source(line).line_start(diagnostic.line()).annotation(fault);
    Renderer::styled().render(&[Group::with_level(level).element(snippet)])
}

/// The renderer shows ASCII's control characters as pictures, but passes on most others.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii() { c.into() } else { OneLine(c).to_string() }).collect()
}
