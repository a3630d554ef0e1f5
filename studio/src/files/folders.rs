//! The only way to the disk: chart files under the given paths, and their position files.

use std::{
    fmt, fs,
    io::{self, Read, Write},
    path::{Component, Path, PathBuf},
    time::{Duration, Instant},
};

use detent_chart::MAX_BYTES;
use detent_core::host::{is_chart_path, normalize_path};
use tempfile::NamedTempFile;
use walkdir::{DirEntry, WalkDir};

/// The files and folders that a search for charts looks at.
const MAX_ENTRIES: usize = 50_000;
/// How often the folders are searched.
const SEARCH: Duration = Duration::from_secs(1);
const POSITIONS: &str = ".positions.json";

/// Why a file cannot be read or written.
#[derive(Debug)]
pub enum FileError {
    NotAChart,
    Outside,
    Missing,
    Exists,
    Unlisted,
    TooLarge,
    NotUtf8,
    ReadOnly,
    NotAFile,
    Io(io::Error),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            io::ErrorKind::AlreadyExists => Self::Exists,
            _ => Self::Io(error),
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAChart => "a chart file's name ends in `.fsm.ron` or `.fsm.json`",
            Self::Outside => "it is outside the paths that Studio was started with",
            Self::Missing => "there is no such file",
            Self::Exists => "there is such a file already: choose another name",
            Self::Unlisted => {
                "Studio would not list it: begin no part of its name with a dot, and keep it out \
                 of `target`, `node_modules` and linked folders"
            }
            Self::TooLarge => "it is larger than 1 MiB: split it into several charts",
            Self::NotUtf8 => "it is not UTF-8: save it with that encoding",
            Self::ReadOnly => "it is read-only: check it out, or change its permissions",
            Self::NotAFile => "it is not a plain file",
            Self::Io(error) => return error.fmt(f),
        })
    }
}

/// The name of a chart's position file. It is hidden, since Bevy's `load_folder` fails on any other
/// file that has no loader.
pub fn positions_of(chart: &str) -> String {
    let (folder, name) = chart.split_at(chart.rfind('/').map_or(0, |at| at + 1));
    format!("{folder}.{name}{POSITIONS}")
}

/// The chart that a file has the positions of, if it is a position file.
pub fn chart_of(file: &str) -> Option<String> {
    let (folder, name) = file.split_at(file.rfind('/').map_or(0, |at| at + 1));
    Some(format!("{folder}{}", name.strip_prefix('.')?.strip_suffix(POSITIONS)?))
}

fn is_searched(name: &str) -> bool {
    !(name.starts_with('.') || name == "target" || name == "node_modules")
}

/// A chart file that may be read and written, or the file that has its positions.
pub struct Allowed(PathBuf);

pub struct Folders {
    /// The real paths of the folders and files that were given.
    roots: Vec<PathBuf>,
    /// Charts are named by their paths from here.
    base: PathBuf,
    /// When they were last searched, and what that found.
    found: Option<(Instant, (Vec<String>, bool))>,
}

impl Folders {
    pub fn new(paths: &[PathBuf]) -> Result<Self, (PathBuf, FileError)> {
        let real = |path: &PathBuf| path.canonicalize().map_err(|it| (path.clone(), it.into()));
        let roots: Vec<PathBuf> = paths.iter().map(real).collect::<Result<_, _>>()?;
        let common = |base: PathBuf, other: PathBuf| {
            base.ancestors().find(|it| other.starts_with(it)).unwrap_or(&base).to_owned()
        };
        let base = roots.iter().map(|root| asset_folder(root)).reduce(common).unwrap_or_default();
        Ok(Self { roots, base, found: None })
    }

    pub fn name(&self, path: &Path) -> Option<String> {
        Some(normalize_path(path.strip_prefix(&self.base).ok()?.to_str()?))
    }

    /// The folders in which a chart can be made.
    pub fn folders(&self) -> Vec<String> {
        self.roots.iter().filter(|root| root.is_dir()).filter_map(|root| self.name(root)).collect()
    }

    /// The names of the charts, and whether the search reached every folder.
    pub fn list(&mut self) -> (Vec<String>, bool) {
        let recent = self.found.take().filter(|(when, _)| when.elapsed() < SEARCH);
        let found = recent.unwrap_or_else(|| (Instant::now(), self.search()));
        self.found.insert(found).1.clone()
    }

    fn search(&self) -> (Vec<String>, bool) {
        let is_searched =
            |it: &DirEntry| it.depth() == 0 || is_searched(&it.file_name().to_string_lossy());
        let walk = |root| WalkDir::new(root).into_iter().filter_entry(is_searched).flatten();
        let mut entries = self.roots.iter().flat_map(walk);
        let names = entries.by_ref().take(MAX_ENTRIES).filter_map(|entry| self.name(entry.path()));
        let mut names: Vec<_> =
            names.filter(|name| self.chart(name).is_ok_and(|file| file.0.is_file())).collect();
        names.sort();
        names.dedup();
        (names, entries.next().is_none())
    }

    /// The chart file with this name, which need not exist. Symbolic links are followed first.
    pub fn chart(&self, name: &str) -> Result<Allowed, FileError> {
        if !is_chart_path(name) {
            return Err(FileError::NotAChart);
        }
        let is_plain = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        if !is_plain || normalize_path(name) != name {
            return Err(FileError::Outside);
        }
        let path = self.base.join(name);
        let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok());
        let existing = existing.ok_or(FileError::Outside)?;
        let mut real = existing.canonicalize()?;
        real.extend(path.strip_prefix(existing).map_err(|_| FileError::Outside)?);
        let is_allowed = self.roots.iter().any(|root| real.starts_with(root))
            && is_chart_path(&real.to_string_lossy());
        if is_allowed { Ok(Allowed(real)) } else { Err(FileError::Outside) }
    }

    /// The same for a chart file or a position file.
    pub fn file(&self, name: &str) -> Result<Allowed, FileError> {
        let Some(chart) = chart_of(name) else { return self.chart(name) };
        let Allowed(chart) = self.chart(&chart)?;
        let name = positions_of(&chart.file_name().unwrap_or_default().to_string_lossy());
        Ok(Allowed(chart.with_file_name(name)))
    }

    /// A position file that does not exist is empty.
    pub fn read(&self, name: &str) -> Result<String, FileError> {
        match self.file(name)?.read() {
            Err(FileError::Missing) if chart_of(name).is_some() => Ok(String::new()),
            text => text,
        }
    }

    /// Makes a chart file, unless there is one, or the search would not find it.
    pub fn create(&mut self, name: &str, text: &str) -> Result<(), FileError> {
        let (place, path) = (self.chart(name)?, self.base.join(name));
        let is_found_from = |root: &PathBuf| {
            let is_searched = |part: &std::ffi::OsStr| is_searched(&part.to_string_lossy());
            path.strip_prefix(root).is_ok_and(|rest| rest.iter().all(is_searched))
        };
        if place.0 != path || !self.roots.iter().any(is_found_from) {
            return Err(FileError::Unlisted);
        }
        place.written_beside(text)?.persist_noclobber(&place.0).map_err(|it| it.error)?;
        self.found = None;
        Ok(())
    }

    /// Gives all these files their texts, or none. An error comes with the name of its file.
    ///
    /// Each is replaced at one stroke, so that a reader sees all of the old text or all of the new,
    /// and only once all have been written beside their places.
    pub fn write_all(&self, texts: &[(String, String)]) -> Result<(), (String, FileError)> {
        let prepare = |name: &str, text: &str| {
            let place = self.file(name)?;
            let old = match place.read() {
                Err(FileError::Missing) => None,
                old => Some(old?),
            };
            let is_removed = text.is_empty() && chart_of(name).is_some();
            let new = Some(place.replacement(text)?).filter(|_| !is_removed);
            Ok((place, old, new))
        };
        let prepared =
            texts.iter().map(|(name, text)| prepare(name, text).map_err(|it| (name.clone(), it)));
        let prepared: Vec<_> = prepared.collect::<Result<_, _>>()?;

        let mut replaced = Vec::new();
        for ((name, _), (place, old, new)) in texts.iter().zip(prepared) {
            if let Err(error) = place.replace(new) {
                for (place, old) in replaced {
                    _ = Allowed::restore(&place, old);
                }
                return Err((name.clone(), error));
            }
            replaced.push((place, old));
        }
        Ok(())
    }
}

/// The nearest folder called `assets` that holds `root`, or else its own, as `detent check` has it.
fn asset_folder(root: &Path) -> PathBuf {
    let folder = if root.is_dir() { root } else { root.parent().unwrap_or(root) };
    folder.ancestors().find(|it| it.ends_with("assets")).unwrap_or(folder).into()
}

impl Allowed {
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// `None` if it does not exist.
    fn metadata(&self) -> Result<Option<fs::Metadata>, FileError> {
        match self.0.symlink_metadata().map_err(FileError::from) {
            Ok(metadata) if !metadata.is_file() => Err(FileError::NotAFile),
            Err(FileError::Missing) => Ok(None),
            metadata => metadata.map(Some),
        }
    }

    fn read(&self) -> Result<String, FileError> {
        self.metadata()?;
        let mut bytes = Vec::new();
        fs::File::open(&self.0)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_BYTES {
            return Err(FileError::TooLarge);
        }
        String::from_utf8(bytes).map_err(|_| FileError::NotUtf8)
    }

    /// A file that can take its place.
    fn replacement(&self, text: &str) -> Result<NamedTempFile, FileError> {
        let permissions = self.metadata()?.map(|metadata| metadata.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(FileError::ReadOnly);
        }
        let file = self.written_beside(text)?;
        permissions.map_or(Ok(()), |it| file.as_file().set_permissions(it))?;
        Ok(file)
    }

    /// With `None`, it deletes the file.
    fn replace(&self, new: Option<NamedTempFile>) -> Result<(), FileError> {
        match new {
            Some(new) => _ = new.persist(&self.0).map_err(|it| it.error)?,
            None => fs::remove_file(&self.0)?,
        }
        Ok(())
    }

    fn restore(&self, old: Option<String>) -> Result<(), FileError> {
        self.replace(old.map(|text| self.replacement(&text)).transpose()?)
    }

    fn written_beside(&self, text: &str) -> Result<NamedTempFile, FileError> {
        if text.len() > MAX_BYTES {
            return Err(FileError::TooLarge);
        }
        let folder = self.0.parent().ok_or(FileError::Outside)?;
        fs::create_dir_all(folder)?;
        // Made this way, it has the permissions of any new file.
        let mut file = tempfile::Builder::new().make_in(folder, |it| fs::File::create_new(it))?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}
