//! An open file: what Studio has of it, and how that meets what another editor has saved.

use super::{FileError, shown::Shown};

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Draft {
    pub text: String,
    /// The file on disk from which `text` has come.
    pub saved: String,
    pub disk: Disk,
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

impl Draft {
    pub fn new(text: String) -> Self {
        Self { saved: text.clone(), text, disk: Disk::Known }
    }

    pub fn is_unsaved(&self) -> bool {
        self.text != self.saved || self.disk == Disk::Deleted
    }

    /// Takes note of the file on disk. If that has changed, it gives the text that has both its
    /// changes and the draft's, unless those clash.
    pub fn meet(&mut self, on_disk: Result<String, FileError>) -> Option<String> {
        let theirs = match on_disk {
            Ok(theirs) => theirs,
            Err(error) => {
                let is_deleted = matches!(error, FileError::Missing);
                self.disk =
                    if is_deleted { Disk::Deleted } else { Disk::Unreadable(error.to_string()) };
                return None;
            }
        };
        if theirs == self.saved {
            self.disk = Disk::Known;
            return None;
        }
        let merged = merge(&self.saved, &self.text, &theirs);
        match merged {
            Some(_) => (self.saved, self.disk) = (theirs, Disk::Known),
            None => self.disk = Disk::Conflict(theirs),
        }
        merged
    }

    /// The text with what was typed, which turned `before` into `after` on the page. If the file has
    /// changed under the user's hands in a way that clashes, that becomes a conflict.
    pub fn typed(&mut self, before: &str, after: &str) -> String {
        let shown = Shown::new(&self.text);
        let merged = merge(before, after, &shown.text);
        if merged.is_none() {
            self.saved = shown.stored(before);
        }
        shown.stored(merged.as_deref().unwrap_or(after))
    }
}

fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    match (ours == base, theirs == base || theirs == ours) {
        (true, _) => Some(theirs.into()),
        (_, true) => Some(ours.into()),
        _ => diffy::merge(base, ours, theirs).ok(),
    }
}
