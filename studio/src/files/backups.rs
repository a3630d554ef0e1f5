//! Drafts on disk, so that they outlast Studio. Each is one file in a folder of the user's own.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    draft::{Disk, Draft, Field},
    history::History,
};

const VERSION: u32 = 1;
/// The text that is stored for undo, and for redo.
const HISTORY_BYTES: usize = 2 << 20;
/// How long the history of a file is stored once nothing of it is unsaved.
const HISTORY_AGE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The stored form.
#[derive(Serialize, Deserialize)]
pub struct Backup {
    version: u32,
    /// The real path of the file.
    path: PathBuf,
    saved: String,
    text: String,
    #[serde(flatten)]
    history: History,
    field: Option<(Field, String)>,
}

impl Backup {
    pub fn new(path: &Path, draft: &Draft) -> Self {
        Self {
            version: VERSION,
            path: path.into(),
            saved: draft.saved.clone(),
            text: draft.text.clone(),
            history: draft.history.nearest(HISTORY_BYTES),
            field: draft.field.clone(),
        }
    }

    pub fn from_json(text: &str) -> io::Result<Self> {
        let version = serde_json::from_str::<serde_json::Value>(text)?["version"].as_u64();
        if version > Some(VERSION.into()) {
            return Err(io::Error::other("only a newer Studio can read it"));
        }
        Ok(serde_json::from_str(text)?)
    }

    pub fn into_draft(self) -> Draft {
        let Self { saved, text, history, field, .. } = self;
        Draft { text, saved, disk: Disk::Known, history, field }
    }
}

pub struct Backups {
    folder: PathBuf,
}

/// The right to write one file's backup. The system takes it back when Studio ends, however it does.
pub struct Lock {
    _file: File,
    backup: PathBuf,
}

impl Backups {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The real paths of the files that have backups. It deletes those that are only old history.
    pub fn paths(&self) -> Vec<PathBuf> {
        let path_in = |entry: fs::DirEntry| {
            let backup = Backup::from_json(&fs::read_to_string(entry.path()).ok()?).ok()?;
            let age = entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            if age > HISTORY_AGE && backup.text == backup.saved && backup.field.is_none() {
                fs::remove_file(entry.path()).ok()?;
                return None;
            }
            Some(backup.path)
        };
        fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(path_in).collect()
    }

    /// Takes the backup of the file at `path`, with what it has. `None` if another Studio holds it.
    pub fn lock(&self, path: &Path) -> io::Result<Option<(Lock, Option<Backup>)>> {
        // FNV-1a, which unlike the standard hasher is the same in every release.
        let bytes = path.as_os_str().as_encoded_bytes().iter();
        let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let backup = self.folder.join(format!("{hash:016x}.json"));
        let about = |error| io::Error::other(format!("{}: {error}", backup.display()));
        fs::create_dir_all(&self.folder).map_err(about)?;
        let file = File::create(backup.with_extension("lock")).map_err(about)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(about(error)),
        }
        let found =
            match fs::read_to_string(&backup) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                text => Some(text.and_then(|text| Backup::from_json(&text)).map_err(|error| {
                    about(io::Error::other(format!("{error}, so move it away")))
                })?),
            };
        Ok(Some((Lock { _file: file, backup }, found)))
    }
}

impl Lock {
    /// Replaces the backup in one step.
    pub fn write(&self, backup: &Backup) -> io::Result<()> {
        let folder = self.backup.parent().unwrap_or(&self.backup);
        let written = tempfile::NamedTempFile::new_in(folder).and_then(|mut file| {
            file.write_all(&serde_json::to_vec_pretty(backup)?)?;
            file.as_file().sync_data()?;
            Ok(file.persist(&self.backup).map(drop)?)
        });
        written.map_err(|error| io::Error::other(format!("{}: {error}", self.backup.display())))
    }
}
