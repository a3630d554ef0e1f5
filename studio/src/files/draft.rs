//! An open file: what Studio has of it, and how that meets what another editor has saved.

use std::{
    hash::{Hash, Hasher},
    iter::repeat,
};

use serde::{Deserialize, Serialize};

use super::{
    FileError,
    history::History,
    merge::{Merge, Piece, Side},
    shown::Shown,
};
use crate::edit::Path;

pub struct Draft {
    pub text: String,
    /// The file on disk from which `text` has come.
    pub saved: String,
    pub disk: Disk,
    pub history: History,
    /// With the text that its path leads into.
    pub field: Option<(Field, String)>,
}

/// How the file on disk stands to a [`Draft`].
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Disk {
    /// It is as `saved` has it.
    Known,
    /// It has become this, which changes lines that the draft changes too.
    Conflict(String),
    Deleted,
    Unreadable(String),
}

/// What has been typed into a field of the form, and not entered yet.
#[derive(Clone, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Field {
    /// That of the record whose form it is.
    pub path: Path,
    pub label: String,
    pub text: String,
}

/// All that a page is shown of it.
impl Hash for Draft {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.text, &self.saved, &self.disk, self.history.revision()).hash(hasher);
    }
}

impl Draft {
    pub fn new(text: String) -> Self {
        let history = History::default();
        Self { saved: text.clone(), text, disk: Disk::Known, history, field: None }
    }

    pub fn is_edited(&self) -> bool {
        self.text != self.saved
    }

    /// Takes in the changes of the file on disk, unless they clash with the draft's.
    pub fn meet(&mut self, on_disk: Result<String, FileError>) {
        self.disk = match on_disk {
            Err(FileError::Missing) => Disk::Deleted,
            Err(error) => Disk::Unreadable(error.to_string()),
            Ok(theirs) if theirs == self.saved => Disk::Known,
            Ok(theirs) => match Merge::new(&self.saved, &self.text, &theirs).text() {
                Some(merged) => {
                    self.text = merged;
                    self.saved = theirs;
                    Disk::Known
                }
                None => Disk::Conflict(theirs),
            },
        };
    }

    /// The file on disk, and its pieces against the draft's, if they clash.
    pub fn conflict(&self) -> Option<(&String, Merge)> {
        let Disk::Conflict(theirs) = &self.disk else { return None };
        Some((theirs, Merge::new(&self.saved, &self.text, theirs)))
    }

    /// The text with what was typed, which turned `before` into `after` on the page. Lines that have
    /// changed on disk under the user's hands become a conflict.
    pub fn typed(&mut self, before: &str, after: &str) -> String {
        let shown = Shown::new(&self.text);
        let merge = Merge::new(before, after, &shown.text);
        if merge.text().is_none() {
            let as_seen = |it: &Piece| if it.is_clash() { &it.base } else { &it.theirs }.clone();
            let seen = shown.stored(&merge.0.iter().map(as_seen).collect::<String>());
            self.saved = Merge::new(&self.text, &seen, &self.saved).decided(repeat(Side::Theirs));
        }
        shown.stored(&merge.decided(repeat(Side::Mine)))
    }
}
