//! What is wrong with a file, and where.

use std::{fmt, ops::Range};

use detent_core::host::OneLine;

use crate::{
    limits::{MAX_BYTES, MAX_ERRORS},
    run::Run,
};

/// A range of bytes. Those of an included file are counted from a multiple of [`STRIDE`].
pub(crate) type Span = Range<usize>;

/// The positions of each file begin this far after those of the one before.
pub(crate) const STRIDE: usize = 2 * MAX_BYTES;

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// How grave a mistake is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The file is refused, or a claim is not proved.
    Error,
    /// The file loads, but may not say what was meant.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One mistake in a chart file. It prints on one line, as `file:line:column: error: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: Severity,
    file: String,
    line: usize,
    column: usize,
    span: Span,
    message: String,
    run: Option<Run>,
    states: Vec<String>,
}

impl Diagnostic {
    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The path of the file that it stands in, which may be an included one.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, counted from 1 in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The bytes of the file that are at fault. It is empty if the fault is the whole file's.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The cause and the cure, on one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The shortest run that shows it, if the checker found it and a run can.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// If the checker found it, the states and tags that its claim names, or else the state that it
    /// is about or whose rule it is about.
    pub fn states(&self) -> &[String] {
        &self.states
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { severity, file, line, column, message, .. } = self;
        write!(f, "{}:{line}:{column}: {severity}: {message}", OneLine(file))
    }
}

/// The mistakes in a chart file, in the order in which they stand. It prints a line for each.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Gives each mistake its file and line. `files` has the path and the content of each file.
    pub(crate) fn new<'f>(
        mut found: Vec<Found>,
        files: impl Iterator<Item = (&'f str, &'f [u8])>,
    ) -> Self {
        found.sort_by_key(|it| it.span.start);
        // A part that is used twice has its mistakes twice.
        found.dedup();
        let mut diagnostics = Self::default();
        let mut found = found.into_iter().peekable();
        for (index, (path, bytes)) in files.enumerate() {
            let marked = bytes.starts_with(BYTE_ORDER_MARK.as_bytes());
            let (mut at, mut line, mut column) =
                (if marked { BYTE_ORDER_MARK.len() } else { 0 }, 1, 1);
            while let Some(Found { severity, span, message, run, states }) =
                found.next_if(|it| it.span.start / STRIDE == index)
            {
                let span = span.start % STRIDE..span.end % STRIDE;
                let passed = bytes.get(at..span.start).unwrap_or_default();
                for c in String::from_utf8_lossy(passed).chars() {
                    (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
                }
                at = at.max(span.start);
                diagnostics.0.push(Diagnostic {
                    severity,
                    file: path.into(),
                    line,
                    column,
                    span,
                    message,
                    run,
                    states,
                });
            }
        }
        diagnostics
    }

    /// Each mistake.
    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.0.iter()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(index, diagnostic)| {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n" })
        })
    }
}

/// The same as `Display`, so that `unwrap` and `main` show it readably.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}

/// A mistake whose line is yet to be counted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Found {
    pub(crate) severity: Severity,
    pub(crate) span: Span,
    pub(crate) message: String,
    pub(crate) run: Option<Run>,
    pub(crate) states: Vec<String>,
}

impl Found {
    pub(crate) fn new(severity: Severity, span: &Span, message: impl fmt::Display) -> Self {
        let message = OneLine(message).to_string();
        Self { severity, span: span.clone(), message, run: None, states: Vec::new() }
    }
}

/// Gathers the mistakes while a chart is read.
#[derive(Clone, Default)]
pub(crate) struct Report {
    pub(crate) found: Vec<Found>,
    errors: usize,
}

impl Report {
    /// Past the limit the message is not even formatted, which spares the search for near names.
    pub(crate) fn error(&mut self, span: &Span, message: impl fmt::Display) {
        if !self.is_full() {
            self.errors += 1;
            self.add(Severity::Error, span, message);
        }
    }

    pub(crate) fn warn(&mut self, span: &Span, message: impl fmt::Display) {
        self.add(Severity::Warning, span, message);
    }

    fn add(&mut self, severity: Severity, span: &Span, message: impl fmt::Display) {
        self.found.push(Found::new(severity, span, message));
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors >= MAX_ERRORS
    }

    /// The value with the warnings, if there is a value and there are no errors.
    pub(crate) fn finish<'f, T>(
        mut self,
        files: impl Iterator<Item = (&'f str, &'f [u8])>,
        value: Option<T>,
    ) -> Result<(T, Diagnostics), Diagnostics> {
        let last = self.found.iter().map(|it| it.span.clone()).max_by_key(|span| span.start);
        if let Some(last) = last.filter(|_| self.is_full()) {
            let message = format!("stopped after {MAX_ERRORS} errors: fix these, and check again");
            self.add(Severity::Error, &last, message);
        }
        let diagnostics = Diagnostics::new(self.found, files);
        match value {
            Some(value) if self.errors == 0 => Ok((value, diagnostics)),
            _ => Err(diagnostics),
        }
    }
}
