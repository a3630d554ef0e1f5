//! Reads a chart file, and shows its mistakes under their source lines.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use detent_core::file::{self, Checked, Diagnostic, Severity};

/// What came of reading a file.
pub struct Outcome {
    /// `None` if it has errors.
    pub chart: Option<Checked>,
    pub warnings: usize,
}

/// Prints the file's errors and warnings to the standard error.
pub fn read_chart(path: &Path) -> Outcome {
    let name = path.to_string_lossy();
    let bytes = match read(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            anstream::eprintln!("{name}: error: cannot read the file: {error}");
            return Outcome { chart: None, warnings: 0 };
        }
    };
    let checked = file::check(&name, &bytes);
    let diagnostics = checked.as_ref().map_or_else(|errors| errors, Checked::warnings);
    let text = String::from_utf8_lossy(&bytes);
    for diagnostic in diagnostics {
        anstream::eprintln!("{diagnostic}");
        if !diagnostic.span().is_empty() {
            anstream::eprintln!("{}", source_line(diagnostic, &text));
        }
    }
    let warnings = diagnostics.iter().filter(|it| it.severity() == Severity::Warning).count();
    Outcome { chart: checked.ok(), warnings }
}

/// One byte past the limit is enough to refuse a file of any size.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(file::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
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
    let line = &text[span.start - before.len()..span.start + rest.len()];
    let fault =
        AnnotationKind::Primary.span(before.len()..before.len() + span.len().min(rest.len()));

    let level =
        if diagnostic.severity() == Severity::Warning { Level::WARNING } else { Level::ERROR };
    let snippet = Snippet::source(line).line_start(diagnostic.line()).annotation(fault);
    Renderer::styled().render(&[Group::with_level(level).element(snippet)])
}
