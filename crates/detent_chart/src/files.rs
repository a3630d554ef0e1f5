//! A chart file together with the files that it includes.

use std::{
    collections::VecDeque,
    fmt, fs,
    io::{self, Read},
    path::Path,
};

use detent_core::{host::normalize_path, limits::STATES};

use crate::{
    chart::Chart,
    diagnostics::{Report, STRIDE, Span},
    limits::MAX_BYTES,
    place::Place,
    read::read,
    syntax::Source,
};

/// A chart file and the files that it includes, for [`Registry::load_files`](crate::Registry::load_files).
///
/// [`open`](Self::open) reads them from disk. To get them from anywhere else, start with
/// [`new`](Self::new), and [`add`](Self::add) each file that is [`wanted`](Self::wanted).
///
/// ```
/// use detent_chart::Files;
///
/// let chart = br#"(states: [(name: "Patrol", include: "../parts/patrol.fsm.ron")])"#;
/// let mut files = Files::new("ai/guard.fsm.ron", chart);
/// while let Some(path) = files.wanted() {
///     assert_eq!(path, "parts/patrol.fsm.ron");
///     files.add(Ok::<_, std::io::Error>(br#"(states: [(name: "Walk")])"#));
/// }
/// assert!(files.check().is_ok());
/// ```
#[derive(Clone)]
pub struct Files {
    /// The chart's own comes first.
    pub(crate) files: Vec<File>,
    /// Each with the first `include` that names it.
    pub(crate) wanted: VecDeque<(Place, Span)>,
    /// The mistakes that show in each file by itself.
    pub(crate) report: Report,
}

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) place: Place,
    pub(crate) bytes: Vec<u8>,
    /// `None` if a mistake that has been reported leaves nothing to check.
    pub(crate) chart: Option<Chart>,
}

impl Files {
    /// Starts from the content of a chart file. `path` leads to it from the asset folder, and
    /// becomes the table's name.
    pub fn new(path: &str, bytes: &[u8]) -> Self {
        Self::at(Place::new(path), bytes)
    }

    /// Reads the chart file at `path`, and all that it includes, which must lie inside the folder
    /// `assets`. The table's name is `path` as it is given.
    ///
    /// It fails if the chart's own file cannot be read, or is not inside `assets`. An included file
    /// that cannot be read is one of the chart's mistakes.
    pub fn open(path: impl AsRef<Path>, assets: impl AsRef<Path>) -> io::Result<Self> {
        let (path, assets) = (path.as_ref(), assets.as_ref());
        let bytes = read_from_disk(path)?;
        let folder = path.with_file_name(".").canonicalize()?;
        let assets = assets.canonicalize()?;
        let depth =
            folder.ancestors().position(|ancestor| ancestor == assets).ok_or_else(|| {
                let message = format!("it is not inside the asset folder {}", assets.display());
                io::Error::new(io::ErrorKind::InvalidInput, message)
            })?;
        let mut files = Self::at(Place { path: path.to_string_lossy().into(), depth }, &bytes);
        while let Some(path) = files.wanted() {
            files.add(read_from_disk(Path::new(path)));
        }
        Ok(files)
    }

    fn at(place: Place, bytes: &[u8]) -> Self {
        let mut files =
            Self { files: Vec::new(), wanted: VecDeque::new(), report: Report::default() };
        files.push(place, bytes);
        files
    }

    /// The path of the next file that is included and has not been added.
    pub fn wanted(&self) -> Option<&str> {
        self.wanted.front().map(|(place, _)| place.path.as_str())
    }

    /// Adds the content of the file that is [`wanted`](Self::wanted), or why it cannot be read.
    /// More than [`MAX_BYTES`] and one need not be read.
    pub fn add(&mut self, content: Result<impl AsRef<[u8]>, impl fmt::Display>) {
        let Some((place, include)) = self.wanted.pop_front() else { return };
        match content {
            Ok(bytes) => self.push(place, bytes.as_ref()),
            Err(cause) => {
                let path = &place.path;
                let message =
                    format_args!("cannot read `{path}`: {cause}; fix the path, or add the file");
                self.report.error(&include, message);
                self.files.push(File { place, bytes: Vec::new(), chart: None });
            }
        }
        let bytes: usize = self.files.iter().map(|file| file.bytes.len()).sum();
        if bytes > MAX_BYTES || self.files.len() > STATES {
            let limit =
                if bytes > MAX_BYTES { "is larger than 1 MiB" } else { "has more than 255 states" };
            self.report.error(&include, past_limit(limit));
            self.wanted.clear();
            self.files[0].chart = None;
        }
    }

    /// The path and the content of each file, the chart's own first.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|file| (file.place.path.as_str(), file.bytes.as_slice()))
    }

    fn push(&mut self, place: Place, bytes: &[u8]) {
        let bytes = with_line_feeds(&bytes[..bytes.len().min(MAX_BYTES + 1)]);
        let source = Source::open(&place.path, &bytes, self.files.len() * STRIDE, &mut self.report);
        let mut chart = source.and_then(|(source, root)| read(source, root, &mut self.report));
        self.files.push(File { place: place.clone(), bytes, chart: None });

        let mut is_whole = true;
        let states = chart.iter_mut().flat_map(|chart| &mut chart.states);
        for include in states.flat_map(|state| &mut state.include) {
            match place.join(&include.text) {
                Ok(part) => {
                    include.text.clone_from(&part.path);
                    let is_wanted = self.wanted.iter().any(|(it, _)| it.path == part.path);
                    if !is_wanted && self.position(&part.path).is_none() {
                        self.wanted.push_back((part, include.span.clone()));
                    }
                }
                Err(cause) => {
                    self.report.error(&include.span, format_args!("`{}` {cause}", include.text));
                    is_whole = false;
                }
            }
        }
        if let Some(file) = self.files.last_mut().filter(|_| is_whole) {
            file.chart = chart;
        }
    }

    /// The path of the chart itself.
    pub fn path(&self) -> &str {
        &self.files[0].place.path
    }

    /// Which file has this path, in its one spelling.
    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        let is_own = normalize_path(self.path()) == path;
        if is_own { Some(0) } else { self.files.iter().position(|file| file.place.path == path) }
    }

    /// The text at `span`.
    pub(crate) fn written(&self, span: &Span) -> Option<&str> {
        let file = self.files.get(span.start / STRIDE)?;
        let start = span.start % STRIDE;
        str::from_utf8(file.bytes.get(start..start + span.len())?).ok()
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|(path, _)| path)).finish()
    }
}

/// One byte past the limit is enough to refuse a file of any size.
fn read_from_disk(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// If a file's lines end in a lone CR, gives them the LF that ends a comment. No position moves.
pub fn with_line_feeds(bytes: &[u8]) -> Vec<u8> {
    let count = |wanted: u8| bytes.iter().filter(|&&byte| byte == wanted).count();
    let ends_lines_with_cr = count(b'\r') > 2 * count(b'\n');
    bytes
        .iter()
        .map(|&byte| if ends_lines_with_cr && byte == b'\r' { b'\n' } else { byte })
        .collect()
}

pub(crate) fn past_limit(limit: &str) -> String {
    format!(
        "with all that it includes, the chart {limit}: include less, or split it into several machines"
    )
}
